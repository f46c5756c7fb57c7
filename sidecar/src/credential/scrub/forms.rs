//! The fixed texts that an API may turn a secret into.

use std::collections::BTreeSet;

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};

use super::escapes::unescape;

/// Anything shorter turns up in ordinary data.
pub const MIN_BARE_BYTES: usize = 8;

pub type Patterns = BTreeSet<Vec<u8>>;

/// An API may encode what it was sent without first undoing the escapes, and may take UTF-8 for Latin-1.
fn as_received(text: &str) -> BTreeSet<String> {
    let json = serde_json::Value::from(text).to_string();
    let in_form = url::form_urlencoded::byte_serialize(text.as_bytes()).collect();
    [text.to_owned(), in_form, json[1..json.len() - 1].to_owned(), text.bytes().map(char::from).collect()].into()
}

/// Those in which it can still be read.
pub fn plain(text: &str) -> Patterns {
    let mut patterns = Patterns::new();
    for text in as_received(text) {
        // What the secret itself becomes if it happens to hold something like an escape.
        patterns.extend(unescape(text.as_bytes()).filter(|plain| plain.len() >= MIN_BARE_BYTES));
        patterns.extend([text.replace(' ', "+"), text.to_lowercase(), text.to_uppercase(), text].map(Vec::from));
    }
    patterns
}

pub fn encoded(text: &str) -> Patterns {
    let mut patterns = Patterns::new();
    for text in as_received(text) {
        patterns.extend([hex::encode(&text), hex::encode_upper(&text)].map(Vec::from));
        for offset in 0..3 {
            // The characters at both ends also depend on the neighbours, so they are left out.
            let encoded = BASE64_STANDARD_NO_PAD.encode([&[0; 2][..offset], text.as_bytes()].concat());
            let middle = &encoded[(offset * 8).div_ceil(6)..(offset + text.len()) * 8 / 6];
            patterns.extend([middle.to_owned(), middle.replace('+', "-").replace('/', "_")].map(Vec::from));
        }
        // Without its last byte this is part of the big-endian form too.
        let mut wide: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        wide.pop();
        patterns.insert(wide);
    }
    patterns.retain(|pattern| pattern.len() >= MIN_BARE_BYTES);
    patterns
}
