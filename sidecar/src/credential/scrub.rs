//! Removes echoes of secrets from whole, decompressed data.
//!
//! Encodings that turn a secret into other fixed text (base64, hex, UTF-16) become patterns. Escapes can touch any
//! subset of its characters, so for those the data is unescaped and searched again.

mod escapes;
mod forms;
mod known;
mod short;

use std::{ops::Range, sync::Arc};

pub use known::{KEY_LIKE_BYTES, Known};

use self::escapes::{to_escaped_positions, unescape};

const REDACTED: &[u8] = b"[REDACTED]";
/// Such as a URL within JSON within JSON.
const ESCAPE_LAYERS: usize = 3;

/// It also finds the secrets that become known after it was made.
#[derive(Clone, Default)]
pub struct Scrubber(pub Vec<Arc<Known>>);

impl Scrubber {
    /// The data without its secrets, or `None` if it has none.
    pub fn scrub(&self, data: &[u8]) -> Option<Vec<u8>> {
        let is_idle = self.0.iter().all(|known| known.is_empty());
        let mut found = if is_idle { Vec::new() } else { self.find(data, ESCAPE_LAYERS) };
        found.sort_unstable_by_key(|range| range.start);
        found.first()?;
        let (mut clean, mut done, mut numbers) = (Vec::with_capacity(data.len()), 0, JsonNumbers::new(data));
        for mut range in found {
            if range.start >= done {
                let number = numbers.around(&range, done);
                let quote: &[u8] = if number.is_some() { b"\"" } else { b"" };
                range = number.unwrap_or(range);
                [&data[done..range.start], quote, REDACTED, quote].iter().for_each(|part| clean.extend(*part));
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
        let mut found = Vec::new();
        self.0.iter().for_each(|known| known.find(data, &mut found));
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

/// A secret of digits may come back as a JSON number, which must become a string for the rest to parse.
struct JsonNumbers<'d> {
    json: Option<&'d [u8]>,
    read: usize,
    is_in_string: bool,
}

impl<'d> JsonNumbers<'d> {
    fn new(data: &'d [u8]) -> Self {
        let is_json = matches!(data.trim_ascii_start().first(), Some(b'{' | b'['));
        Self { json: is_json.then_some(data), read: 0, is_in_string: false }
    }

    /// The number that `range` is part of, from `floor` on. Ranges must come in order.
    fn around(&mut self, range: &Range<usize>, floor: usize) -> Option<Range<usize>> {
        let json = self.json.filter(|json| json[range.clone()].iter().all(u8::is_ascii_digit))?;
        while self.read < range.start {
            self.is_in_string ^= json[self.read] == b'"';
            self.read += if json[self.read] == b'\\' { 2 } else { 1 };
        }
        let is_numeric = |byte: &&u8| b"0123456789.eE+-".contains(byte);
        (!self.is_in_string).then(|| {
            let before = json[floor..range.start].iter().rev().take_while(is_numeric).count();
            range.start - before..range.end + json[range.end..].iter().take_while(is_numeric).count()
        })
    }
}

#[cfg(test)]
mod tests {
    use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE, Engine};

    use super::*;

    fn scrubber(value: &str, lead: &str) -> Scrubber {
        let known = Known::default();
        known.add(value, lead);
        Scrubber(vec![known.into()])
    }

    #[test]
    fn only_the_secret_is_replaced() {
        let clean =
            scrubber("s3cr3t/t+k\"n", "").scrub_text(r#"{"a":"x\ny","b":"\ns3cr3t\/t\u002Bk\"n\n","c":"50%"}"#.into());
        assert_eq!(clean, r#"{"a":"x\ny","b":"\n[REDACTED]\n","c":"50%"}"#);
    }

    #[test]
    fn a_short_secret_is_removed_only_where_it_is_one() {
        // `<` and `>` mark what must go.
        for (value, lead, text) in [
            ("test", "Bearer ", "a test of Bearer <test>, bearer%20<test>, Bearer testers"),
            ("test", "Bearer ", "<QmVhcmVyIHRlc3>Q="),
            ("test", "key=", r#"[{"key":"testing-guide"},{"monkey":"test"},{"key":"<test>"},"?key=<test>&a=test"]"#),
            ("abc1234", "x-api-key: ", r#"{"X-Api-Key":["<abc1234>"],"HTTP_X_API_KEY": "<abc1234>","a":"abc1234"}"#),
            ("1", "X-Key: ", r#"{"id":1,"x-key":"<1>","X-Key":"10"}"#),
            ("abc", "tok", "tok<abc> abc"),
            ("12345678", "Bearer ", r#"{"id":9123456789,"echo":"key<12345678>"}"#),
            ("password", "", r#"{"password_policy":"passwords","a":"x\n<password>","b":"x\t<password>"}"#),
            ("pa55word", "", "x<pa55word>x"),
            ("qWxZrTyPlmN", "", "limit_<qWxZrTyPlmN>-expired"),
            ("qwxzrtyplmn", "key-", "key-<qwxzrtyplmn>"),
            ("abc1234", "X-Key: ", "a=X-Key%3A+<abc1234>"),
            ("abc1234", "X-Key: ", "eyJ<4LWtleSI6ImFiYzEyMz>QifQ=="),
            ("k9Z%41x7Qp2m", "", "<k9ZAx7Qp2m> <k9ZAx7Qp2m> <k9ZAx7Qp2m> <k9ZAx7Qp2m>"),
            ("pässwörd-geheim", "", "<pÃ¤sswÃ¶rd-geheim>"),
        ] {
            let parts = text.split(['<', '>']).enumerate();
            let expected: String = parts.map(|(at, part)| if at % 2 == 1 { "[REDACTED]" } else { part }).collect();
            assert_eq!(scrubber(value, lead).scrub_text(text.replace(['<', '>'], "")), expected);
        }
    }

    #[test]
    fn json_still_parses_when_the_secret_was_a_number() {
        let json = r#"{"a":"\",12345678,","b":12345678,"c":[-12345678.5,"12345678"]}"#;
        assert_eq!(
            scrubber("12345678", "").scrub_text(json.into()),
            r#"{"a":"\",[REDACTED],","b":"[REDACTED]","c":["[REDACTED]","[REDACTED]"]}"#
        );
    }

    #[test]
    fn the_latest_secrets_are_found_at_any_position_and_older_ones_are_let_go() {
        let (scrubber, token) = (scrubber("kept-in-use-throughout", ""), |n: usize| format!("{n}:token-of-a-caller"));
        for number in 0..5000 {
            scrubber.0[0].add(&token(number), "");
            scrubber.0[0].add("kept-in-use-throughout", "");
        }
        let latest: String = (3000..5000).map(|number| token(number) + &" ".repeat(number % 150)).collect();
        let clean = scrubber.scrub_text(latest + "kept-in-use-throughout");
        assert_eq!(clean.replace(' ', ""), "[REDACTED]".repeat(2001));
        assert_eq!(scrubber.scrub(token(0).as_bytes()), None);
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
            let secret: String = (0..rng.usize(9..60)).map(|_| rng.char('!'..='~')).collect();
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
