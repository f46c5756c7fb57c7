//! The top-level fields of an encoded body or query, however it was made, as a lenient server would read them.

use std::{borrow::Cow, fmt};

use http::{HeaderMap, header};
use memchr::memmem;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::body::{Family, family};

/// Some servers also split at semicolons.
pub fn parameter_names(query: &[u8]) -> impl Iterator<Item = String> {
    query.split(|byte| *byte == b';').flat_map(url::form_urlencoded::parse).map(|(name, _)| name.into_owned())
}

/// PHP, for one, turns dots and spaces into underscores.
pub fn lenient_name(name: &str) -> String {
    name.split(['[', '\0']).next().unwrap_or_default().trim_start().to_lowercase().replace(['.', ' ', '-'], "_")
}

pub fn is_method_override(name: &str) -> bool {
    let names = [
        "_method",
        "__method",
        "_httpmethod",
        "$httpmethod",
        "x_http_method_override",
        "x_http_method",
        "x_method_override",
    ];
    names.contains(&lenient_name(name).as_str())
}

/// Whether servers read the body's fields as they read the query's.
pub fn is_form(headers: &HeaderMap) -> bool {
    matches!(family(&media_type(headers)), Family::Form | Family::Multipart)
}

fn media_type(headers: &HeaderMap) -> Cow<'_, str> {
    String::from_utf8_lossy(headers.get(header::CONTENT_TYPE).map_or(&[], |value| value.as_bytes()))
}

pub fn any_field(headers: &HeaderMap, body: &[u8], test: impl Fn(&str) -> bool) -> bool {
    match family(&media_type(headers)) {
        Family::Form => parameter_names(body).any(|name| test(&name)),
        Family::Multipart => {
            part_names(body, &delimiter(&media_type(headers))).any(|name| name.is_none_or(|name| test(&name)))
        }
        _ => {
            let mut found = false;
            each_member(body, |name, _| found |= test(name));
            found
        }
    }
}

/// What begins a part, as any server would read the media type: so much of the boundary as is beyond doubt.
fn delimiter(media_type: &str) -> String {
    let lower = media_type.to_ascii_lowercase();
    // A boundary may hold the word itself, but an earlier mention or a second setting leaves servers a choice.
    let mut mentions = lower.match_indices("boundary").map(|(at, word)| &media_type[at + word.len()..]);
    let first = mentions.next().and_then(|rest| rest.strip_prefix('='));
    let only = first.filter(|_| !mentions.any(|rest| rest.trim_start().starts_with(['=', '*'])));
    let boundary = only.unwrap_or_default().trim_start_matches('"');
    format!("--{}", boundary.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').next().unwrap_or_default())
}

/// From whatever may be a part's headers. `None` for a name in an encoding that forms must not use (RFC 7578), which
/// could be any.
fn part_names<'b>(body: &'b [u8], delimiter: &'b str) -> impl Iterator<Item = Option<String>> + 'b {
    let mut done = 0;
    let blocks = memmem::find_iter(body, delimiter).filter_map(move |start| {
        let rest = body.get(start..).filter(|_| start >= done)?;
        done = start + memmem::find(rest, b"\r\n\r\n").unwrap_or(rest.len());
        Some(&body[start..done])
    });
    blocks.flat_map(|block| {
        let is_name = |at: &usize| {
            let word = block[..*at].trim_ascii_end().last_chunk::<5>();
            word.is_some_and(|word| word[1..].eq_ignore_ascii_case(b"name") && b":; \t".contains(&word[0]))
        };
        memchr::memchr2_iter(b'=', b'*', block).filter(is_name).map(|at| {
            let mut words = block[at + 1..block.len().min(at + 256)]
                .split(|byte| b"\"';\r\n".contains(byte))
                .filter(|word| !word.trim_ascii().is_empty());
            (block[at] == b'=').then(|| String::from_utf8_lossy(words.next().unwrap_or_default()).replace('\\', ""))
        })
    })
}

/// Visits the members of a JSON object as far as it is valid, and keeps none of them.
pub fn each_member<'j>(json: &'j [u8], visit: impl FnMut(&str, &'j RawValue)) {
    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
    let _ = serde_json::Deserializer::from_slice(json).deserialize_map(Members(visit));
}

struct Members<F>(F);

impl<'j, F: FnMut(&str, &'j RawValue)> Visitor<'j> for Members<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'j>>(mut self, mut map: A) -> Result<(), A::Error> {
        while let Some((key, value)) = map.next_entry::<&RawValue, _>()? {
            // A key that is not Unicode must not hide the keys after it.
            self.0(&String::deserialize(key).unwrap_or_default(), value);
        }
        Ok(())
    }
}
