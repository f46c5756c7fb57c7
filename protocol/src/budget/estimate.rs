//! Estimates tokens from the shape of text, erring high.
//!
//! Clients use many tokenizers and loading one costs tens of megabytes. They all split at the same seams (words,
//! groups of digits, runs of punctuation), so counting those is close enough. The CLI's tests compare with o200k_base.

/// No character is counted as cheaper than this, so a token budget is also a byte budget.
pub const MAX_BYTES_PER_TOKEN: usize = 8;

/// Costs are in parts of a token.
const TOKEN: usize = 24;

#[derive(Clone, Copy, PartialEq, Default)]
enum Class {
    #[default]
    Other,
    Lower,
    Upper,
    Digit,
    Space,
    JsonPunctuation,
}

#[derive(Default)]
struct Meter {
    previous: Class,
    run: usize,
    consonants: usize,
}

impl Meter {
    fn cost(&mut self, c: char) -> usize {
        let class = match c {
            'a'..='z' => Class::Lower,
            'A'..='Z' => Class::Upper,
            '0'..='9' => Class::Digit,
            ' ' => Class::Space,
            '"' | ':' | ',' | '{' | '}' | '[' | ']' => Class::JsonPunctuation,
            _ => Class::Other,
        };
        let continues = class == self.previous || (self.previous, class) == (Class::Upper, Class::Lower);
        self.run = if continues { self.run + 1 } else { 0 };
        let is_consonant = c.is_ascii_alphabetic() && !"aeiouAEIOU".contains(c);
        self.consonants = if is_consonant { self.consonants + 1 } else { 0 };
        let previous = std::mem::replace(&mut self.previous, class);
        match class {
            Class::Lower | Class::Upper if self.run == 0 => TOKEN,
            // Clusters of consonants and overlong words mark random text, which splits finely.
            Class::Lower | Class::Upper if self.consonants > 2 => TOKEN * 3 / 4,
            Class::Upper => TOKEN / 2,
            Class::Lower if self.run > 11 => TOKEN / 2,
            Class::Digit if self.run == 0 && previous == Class::Space => TOKEN * 2,
            Class::Digit | Class::JsonPunctuation if self.run.is_multiple_of(3) => TOKEN,
            Class::Other => [TOKEN, TOKEN, TOKEN * 3 / 2, TOKEN * 3][c.len_utf8() - 1],
            _ => TOKEN / MAX_BYTES_PER_TOKEN,
        }
    }
}

/// The longest prefix of `text` within `max_tokens`, as its length in bytes and its tokens.
pub(super) fn prefix_within(text: &str, max_tokens: usize) -> (usize, usize) {
    let (mut meter, mut spent) = (Meter::default(), 0);
    for (at, c) in text.char_indices() {
        let next = spent + meter.cost(c);
        if next > max_tokens.saturating_mul(TOKEN) {
            return (at, spent.div_ceil(TOKEN));
        }
        spent = next;
    }
    (text.len(), spent.div_ceil(TOKEN))
}

pub fn estimate_tokens(text: &str) -> usize {
    prefix_within(text, usize::MAX).1
}
