//! A secret so short that ordinary data may hold it by chance. What stands around a match decides.

use std::ops::Range;

use memchr::memmem;

use super::forms::{self, MIN_BARE_BYTES, Patterns};

/// What may stand between a name and its value, as in `"X-Key": ["`.
const SEPARATORS: [char; 9] = [' ', '\t', '\n', '"', '\'', ':', '=', '[', '>'];
const MAX_SEPARATORS: usize = 32;

pub struct Short {
    plain: Patterns,
    encoded: Patterns,
    place: Place,
    is_number: bool,
}

enum Place {
    Anywhere,
    /// Not as part of a longer word or number.
    Alone,
    /// Only behind the text that leads it on the wire.
    Behind {
        name: String,
        is_separate: bool,
    },
}

impl Short {
    pub fn new(value: &str, lead: &str) -> Self {
        let (is_number, name) = (value.bytes().all(|byte| byte.is_ascii_digit()), lead.trim_end_matches(SEPARATORS));
        let (place, encoded) = match value.len() {
            ..MIN_BARE_BYTES => (
                Place::Behind { name: name.to_owned(), is_separate: name != lead },
                forms::encoded(&format!("{lead}{value}")),
            ),
            _ if is_number || value.chars().all(char::is_alphabetic) => (Place::Alone, forms::encoded(value)),
            _ => (Place::Anywhere, forms::encoded(value)),
        };
        Self { plain: forms::plain(value), encoded, place, is_number }
    }

    pub fn find(&self, data: &[u8], found: &mut Vec<Range<usize>>) {
        for (patterns, is_encoded) in [(&self.plain, false), (&self.encoded, true)] {
            for pattern in patterns {
                let matches = memmem::find_iter(data, pattern).map(|start| start..start + pattern.len());
                found.extend(matches.filter(|at| is_encoded || self.fits(&data[..at.start], data.get(at.end))));
            }
        }
    }

    fn fits(&self, before: &[u8], next: Option<&u8>) -> bool {
        let continues = |byte: &u8| match self.is_number {
            true => byte.is_ascii_digit(),
            false => byte.is_ascii_alphanumeric() || b"_-".contains(byte),
        };
        match &self.place {
            Place::Anywhere => true,
            _ if next.is_some_and(continues) => false,
            Place::Alone => !ends_in(before, continues),
            Place::Behind { name, is_separate } => {
                let gap = before.iter().rev().take(MAX_SEPARATORS);
                let gap = gap.take_while(|byte| SEPARATORS.contains(&char::from(**byte))).count();
                let Some(start) = before.len().checked_sub(gap + name.len()) else { return false };
                // CGI writes `X-Key` as `HTTP_X_KEY`.
                let fold = |byte: &u8| if *byte == b'_' { b'-' } else { byte.to_ascii_lowercase() };
                !name.is_empty()
                    && (gap > 0) == *is_separate
                    && before[start..before.len() - gap].iter().map(fold).eq(name.as_bytes().iter().map(fold))
                    && !ends_in(&before[..start], u8::is_ascii_alphanumeric)
            }
        }
    }
}

/// The letter of an escape such as `\n` does not count.
fn ends_in(text: &[u8], class: impl Fn(&u8) -> bool) -> bool {
    text.last().is_some_and(class) && !matches!(text, [.., b'\\', b'n' | b'r' | b't'])
}
