//! A secret so short that ordinary data may hold it by chance. What stands around a match decides.

use std::ops::Range;

use memchr::memmem;

use super::forms::{self, MIN_BARE_BYTES, Patterns};

/// What may stand between a name and its value, as in `"X-Key": ["`.
const SEPARATORS: [char; 10] = [' ', '+', '\t', '\n', '"', '\'', ':', '=', '[', '>'];
const MAX_SEPARATORS: usize = 32;

pub struct Short {
    plain: Patterns,
    encoded: Patterns,
    place: Place,
    is_number: bool,
    /// The text that leads it on the wire, without the separators at its end.
    name: String,
    is_separate: bool,
}

enum Place {
    Anywhere,
    /// Behind its name, or else not as part of a longer word or number.
    Alone,
    BehindItsName,
}

impl Short {
    pub fn new(value: &str, lead: &str) -> Self {
        let (is_number, name) = (value.bytes().all(|byte| byte.is_ascii_digit()), lead.trim_end_matches(SEPARATORS));
        let is_word = value.chars().all(char::is_alphabetic)
            && [char::is_lowercase, char::is_uppercase].into_iter().any(|case| value.chars().skip(1).all(case));
        let place = match value.len() {
            ..MIN_BARE_BYTES => Place::BehindItsName,
            _ if is_number || is_word => Place::Alone,
            _ => Place::Anywhere,
        };
        // Within an encoding there is no telling what stands before it, so that is encoded with it.
        let leads = [lead.to_owned(), format!("{name}\":\""), format!("{name}\": \"")];
        let leads = leads.into_iter().flat_map(|lead| [lead.to_lowercase(), lead]).filter(|_| !name.is_empty());
        let encoded = match place {
            Place::BehindItsName => leads.flat_map(|lead| forms::encoded(&(lead + value))).collect(),
            _ => forms::encoded(value),
        };
        Self { plain: forms::plain(value), encoded, place, is_number, name: name.to_owned(), is_separate: name != lead }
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
        let goes_on = next.is_some_and(continues);
        match self.place {
            Place::Anywhere => true,
            Place::Alone => self.is_named_by(before) || !(goes_on || ends_in(before, continues)),
            Place::BehindItsName => self.is_named_by(before) && !goes_on,
        }
    }

    fn is_named_by(&self, before: &[u8]) -> bool {
        let gap = before.iter().rev().take(MAX_SEPARATORS);
        let gap = gap.take_while(|byte| SEPARATORS.contains(&char::from(**byte))).count();
        let Some(start) = before.len().checked_sub(gap + self.name.len()) else { return false };
        // CGI writes `X-Key` as `HTTP_X_KEY`.
        let fold = |byte: &u8| if *byte == b'_' { b'-' } else { byte.to_ascii_lowercase() };
        !self.name.is_empty()
            && (gap > 0) == self.is_separate
            && before[start..before.len() - gap].iter().map(fold).eq(self.name.as_bytes().iter().map(fold))
            && !ends_in(&before[..start], u8::is_ascii_alphanumeric)
    }
}

/// The letter of an escape such as `\n` does not count.
fn ends_in(text: &[u8], class: impl Fn(&u8) -> bool) -> bool {
    text.last().is_some_and(class) && !matches!(text, [.., b'\\', b'n' | b'r' | b't'])
}
