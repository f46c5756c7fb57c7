//! Removes echoes of a secret from whole, decompressed data.
//!
//! Encodings that turn a secret into other fixed text (base64, hex, UTF-16) become patterns. Escapes can touch any
//! subset of its characters, so for those the data is unescaped and searched again.

use std::{ops::Range, sync::Arc};

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use secrecy::{ExposeSecret, SecretString};

const REDACTED: &[u8] = b"[REDACTED]";
/// Anything shorter turns up in ordinary data, so it is only looked for behind what leads it on the wire.
const MIN_BARE_BYTES: usize = 8;
/// Such as a URL within JSON within JSON.
const ESCAPE_LAYERS: usize = 3;

pub struct Needle {
    value: SecretString,
    finder: AhoCorasick,
}

impl Needle {
    /// `lead` is the text before the value on the wire, such as `Bearer ` or `X-Key: `.
    pub fn new(value: &str, lead: &str) -> Self {
        let mut texts = vec![value.to_owned()];
        if value.len() < MIN_BARE_BYTES {
            let leads = [lead.to_owned(), lead.to_lowercase()];
            let as_json = |lead: &String| {
                [lead.clone(), lead.replace(": ", "\":\""), lead.replace(": ", "\": \""), lead.replace('=', "\":\"")]
            };
            texts = leads
                .iter()
                .flat_map(as_json)
                .map(|lead| lead + value)
                .filter(|text| !lead.is_empty() && text.len() > value.len())
                .collect();
        }
        // An API may encode what it was sent without first undoing the escapes.
        let escaped = |text: &String| {
            [
                url::form_urlencoded::byte_serialize(text.as_bytes()).collect(),
                serde_json::Value::from(text.as_str()).to_string().trim_matches('"').to_owned(),
            ]
        };
        let texts: std::collections::BTreeSet<String> = texts.iter().flat_map(escaped).chain(texts.clone()).collect();
        let patterns = texts.iter().flat_map(|text| forms(text)).filter(|pattern| pattern.len() > 2);
        let mut builder = AhoCorasick::builder();
        // A DFA for a long token would take megabytes.
        builder.match_kind(MatchKind::LeftmostLongest).kind(Some(AhoCorasickKind::ContiguousNFA));
        Self { value: value.into(), finder: builder.build(patterns).expect("a few short patterns") }
    }

    pub fn is_for(&self, value: &str) -> bool {
        self.value.expose_secret() == value
    }
}

fn forms(text: &str) -> Vec<Vec<u8>> {
    let mut forms = vec![
        text.to_owned(),
        text.replace(' ', "+"),
        text.to_lowercase(),
        text.to_uppercase(),
        hex::encode(text),
        hex::encode_upper(text),
    ];
    for offset in 0..3 {
        // The characters at both ends also depend on the neighbours, so they are left out.
        let encoded = BASE64_STANDARD_NO_PAD.encode([&[0; 2][..offset], text.as_bytes()].concat());
        let middle = &encoded[(offset * 8).div_ceil(6)..(offset + text.len()) * 8 / 6];
        if middle.len() >= MIN_BARE_BYTES {
            forms.extend([middle.to_owned(), middle.replace('+', "-").replace('/', "_")]);
        }
    }
    let mut forms: Vec<Vec<u8>> = forms.into_iter().map(String::into_bytes).collect();
    // Without its last byte this is part of the big-endian form too.
    forms.push(text.encode_utf16().flat_map(u16::to_le_bytes).take(text.encode_utf16().count() * 2 - 1).collect());
    // What the secret itself becomes if it happens to hold something like an escape.
    forms.extend(unescape(text.as_bytes()).filter(|plain| plain.len() >= MIN_BARE_BYTES));
    forms.sort();
    forms.dedup();
    forms
}

#[derive(Clone, Default)]
pub struct Scrubber(Vec<Arc<Needle>>);

impl Scrubber {
    pub fn add(&mut self, needle: Arc<Needle>) {
        self.0.push(needle);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The data without its secrets, or `None` if it has none.
    pub fn scrub(&self, data: &[u8]) -> Option<Vec<u8>> {
        let mut found = if self.0.is_empty() { Vec::new() } else { self.find(data, ESCAPE_LAYERS) };
        found.sort_unstable_by_key(|range| range.start);
        found.first()?;
        let (mut clean, mut done) = (Vec::with_capacity(data.len()), 0);
        for range in found {
            if range.start >= done {
                clean.extend_from_slice(&data[done..range.start]);
                clean.extend_from_slice(REDACTED);
            }
            done = done.max(range.end);
        }
        clean.extend_from_slice(&data[done..]);
        Some(clean)
    }

    pub fn scrub_text(&self, text: String) -> String {
        self.scrub(text.as_bytes()).map_or(text, |clean| String::from_utf8_lossy(&clean).into_owned())
    }

    fn find(&self, data: &[u8], layers: usize) -> Vec<Range<usize>> {
        let mut found: Vec<_> =
            self.0.iter().flat_map(|needle| needle.finder.find_iter(data)).map(|m| m.range()).collect();
        if let Some(plain) = (layers > 0).then(|| unescape(data)).flatten() {
            let inside = self.find(&plain, layers - 1);
            drop(plain);
            if !inside.is_empty() {
                found.extend(to_escaped_positions(data, inside));
            }
        }
        found
    }
}

/// Each escape in `data`: where it is, and the bytes that it stands for.
fn escapes(data: &[u8]) -> impl Iterator<Item = (Range<usize>, Unescaped)> {
    let mut done = 0;
    let mut marks = memchr::memchr3_iter(b'\\', b'%', b'&', data).peekable();
    let mut breaks = memchr::memchr2_iter(b'\r', b'\n', data).peekable();
    let starts = std::iter::from_fn(move || match (marks.peek(), breaks.peek()) {
        (Some(mark), Some(line_break)) if line_break < mark => breaks.next(),
        (Some(_), _) => marks.next(),
        (None, _) => breaks.next(),
    });
    starts.filter_map(move |start| {
        let (length, meaning) = (start >= done).then(|| read_escape(&data[start..]))??;
        done = start + length;
        Some((start..done, meaning))
    })
}

/// Up to four bytes, and how many.
type Unescaped = ([u8; 4], usize);

fn read_escape(text: &[u8]) -> Option<(usize, Unescaped)> {
    let number = |digits: &[u8], radix| {
        digits
            .iter()
            .try_fold(0u32, |sum, digit| sum.checked_mul(radix)?.checked_add((*digit as char).to_digit(radix)?))
    };
    let byte = |value: u32| ([value as u8, 0, 0, 0], 1);
    let character = |code: u32| {
        let mut bytes = [0; 4];
        let length = char::from_u32(code)?.encode_utf8(&mut bytes).len();
        Some((bytes, length))
    };
    // Line breaks stand for nothing: base64 is often wrapped, and no secret holds one.
    Some(match text {
        [b'\r' | b'\n', ..] => (1, ([0; 4], 0)),
        [b'\\', b'n' | b'r', ..] => (2, ([0; 4], 0)),
        [b'\\', literal @ (b'"' | b'\'' | b'\\' | b'/'), ..] => (2, byte((*literal).into())),
        [b'\\', b'x', rest @ ..] => (4, byte(number(rest.get(..2)?, 16)?)),
        [b'\\', b'u', rest @ ..] => match (number(rest.get(..4)?, 16)?, rest.get(4..10)) {
            (high @ 0xd800..0xdc00, Some([b'\\', b'u', low @ ..])) => {
                (12, character(0x10000 + ((high & 0x3ff) << 10 | number(low, 16)? & 0x3ff))?)
            }
            (code, _) => (6, character(code)?),
        },
        [b'%', rest @ ..] => (3, byte(number(rest.get(..2)?, 16)?)),
        [b'&', rest @ ..] => {
            let name = &rest[..rest.iter().take(10).position(|byte| *byte == b';')?];
            let code = match name {
                [b'#', b'x' | b'X', digits @ ..] => number(digits, 16)?,
                [b'#', digits @ ..] => number(digits, 10)?,
                _ => [("amp", '&'), ("lt", '<'), ("gt", '>'), ("quot", '"'), ("apos", '\'')]
                    .iter()
                    .find(|(known, _)| known.as_bytes() == name)?
                    .1
                    .into(),
            };
            (name.len() + 2, character(code)?)
        }
        _ => return None,
    })
}

/// The data with one layer of escapes undone, or `None` if it has none.
fn unescape(data: &[u8]) -> Option<Vec<u8>> {
    let mut escapes = escapes(data).peekable();
    escapes.peek()?;
    let (mut plain, mut done) = (Vec::with_capacity(data.len()), 0);
    for (range, (bytes, length)) in escapes {
        plain.extend_from_slice(&data[done..range.start]);
        plain.extend_from_slice(&bytes[..length]);
        done = range.end;
    }
    plain.extend_from_slice(&data[done..]);
    Some(plain)
}

/// Maps ranges of `unescape(data)` to the ranges of `data` that they came from.
fn to_escaped_positions(data: &[u8], mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    // An end stays before an escape that stands for nothing at the same place, and a start goes behind it.
    let mut bounds: Vec<_> =
        ranges.iter_mut().flat_map(|range| [(&mut range.start, true), (&mut range.end, false)]).collect();
    bounds.sort_unstable_by_key(|(position, is_start)| (**position, *is_start));
    let (mut escapes, mut removed) = (escapes(data).peekable(), 0);
    for (position, is_start) in bounds {
        while let Some((range, (_, length))) = escapes
            .next_if(|(range, (_, length))| range.start - removed < *position + usize::from(is_start && *length == 0))
        {
            removed += range.len() - length;
        }
        *position += removed;
    }
    ranges
}

#[cfg(test)]
mod tests {
    use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE};

    use super::*;

    fn scrubber(value: &str, lead: &str) -> Scrubber {
        Scrubber(vec![Arc::new(Needle::new(value, lead))])
    }

    #[test]
    fn only_the_secret_is_replaced() {
        let clean =
            scrubber("s3cr3t/t+k\"n", "").scrub_text(r#"{"a":"x\ny","b":"\ns3cr3t\/t\u002Bk\"n\n","c":"50%"}"#.into());
        assert_eq!(clean, r#"{"a":"x\ny","b":"\n[REDACTED]\n","c":"50%"}"#);
    }

    #[test]
    fn a_short_secret_is_removed_only_where_it_is_one() {
        let clean = scrubber("test", "Bearer ").scrub_text("a test of Bearer test".into());
        assert_eq!(clean, "a test of [REDACTED]");
        assert_eq!(scrubber("1", "X-Key: ").scrub_text(r#"{"id":1,"x-key":"1"}"#.into()).matches('1').count(), 1);
    }

    #[test]
    fn no_stack_of_encodings_gets_a_random_secret_through() {
        let mut rng = fastrand::Rng::with_seed(4);
        let escaped = |rng: &mut fastrand::Rng, text: &str| -> String {
            let way = rng.u8(..3);
            let escape = |c: char| match way {
                0 => format!("%{:02x}", c as u32),
                1 => format!("\\u{:04X}", c as u32),
                _ => format!("&#{};", c as u32),
            };
            text.chars()
                .map(|c| if "%\\&".contains(c) || rng.u8(..4) == 0 { escape(c) } else { c.to_string() })
                .collect()
        };
        for _ in 0..3000 {
            let secret: String = (0..rng.usize(12..60)).map(|_| rng.char('!'..='~')).collect();
            let (scrubber, filler) = (scrubber(&secret, ""), " ".repeat(rng.usize(..4)));
            let mut echo = format!("{filler}{secret}");
            echo = [echo.clone(), BASE64_STANDARD.encode(&echo), BASE64_URL_SAFE.encode(&echo)][rng.usize(..3)].clone();
            for _ in 0..rng.usize(..3) {
                echo = escaped(&mut rng, &echo);
            }
            let clean = scrubber.scrub_text(format!("before {echo} after"));
            assert!(
                clean.starts_with("before ") && clean.ends_with(" after") && clean.contains("[REDACTED]"),
                "{secret}: {clean}"
            );
            assert_eq!(scrubber.scrub(clean.as_bytes()), None);
        }
    }
}
