//! The Rust libraries behind the web globals. A `None` becomes the standard's error in JavaScript.

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
};
use deno_core::op2;
use url::{Url, form_urlencoded, quirks};

/// As forgiving as `atob` must be.
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

#[op2]
#[buffer]
pub fn op_cm_encode(#[string] text: String) -> Vec<u8> {
    text.into_bytes()
}

#[op2]
#[string]
pub fn op_cm_decode(#[buffer] bytes: &[u8], #[string] label: &str, fatal: bool) -> Option<String> {
    let (text, malformed) = encoding_rs::Encoding::for_label(label.as_bytes())?.decode_with_bom_removal(bytes);
    (!(fatal && malformed)).then(|| text.into_owned())
}

#[op2]
#[string]
pub fn op_cm_to_base64(#[buffer] bytes: &[u8]) -> String {
    BASE64.encode(bytes)
}

#[op2]
#[buffer]
pub fn op_cm_from_base64(#[string] text: &str) -> Option<Vec<u8>> {
    BASE64.decode(text).ok()
}

/// Parses `href` against `base`, sets one part if `part` names one, and returns every part.
#[op2]
#[serde]
pub fn op_cm_url(
    #[string] href: &str,
    #[string] base: Option<String>,
    #[string] part: &str,
    #[string] value: &str,
) -> Option<Vec<String>> {
    let mut url = base.map_or_else(|| Url::parse(href), |base| Url::parse(&base)?.join(href)).ok()?;
    // The standard ignores a value that a part cannot take.
    match part {
        "protocol" => drop(quirks::set_protocol(&mut url, value)),
        "username" => drop(quirks::set_username(&mut url, value)),
        "password" => drop(quirks::set_password(&mut url, value)),
        "host" => drop(quirks::set_host(&mut url, value)),
        "hostname" => drop(quirks::set_hostname(&mut url, value)),
        "port" => drop(quirks::set_port(&mut url, value)),
        "pathname" => quirks::set_pathname(&mut url, value),
        "search" => quirks::set_search(&mut url, value),
        "hash" => quirks::set_hash(&mut url, value),
        _ => {}
    }
    use quirks::{hash, host, hostname, password, pathname, port, protocol, search, username};
    let parts = [quirks::href, protocol, username, password, host, hostname, port, pathname, search, hash];
    Some(parts.into_iter().map(|part| part(&url).to_owned()).chain([quirks::origin(&url)]).collect())
}

#[op2]
#[serde]
pub fn op_cm_parse_query(#[string] query: &str) -> Vec<(String, String)> {
    form_urlencoded::parse(query.as_bytes()).into_owned().collect()
}

#[op2]
#[string]
pub fn op_cm_write_query(#[serde] pairs: Vec<(String, String)>) -> String {
    form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
}

#[op2(fast)]
pub fn op_cm_random(#[buffer] bytes: &mut [u8]) {
    fill_random(bytes);
}

/// By the system call itself: in a static binary the usual crate reads a file instead, which workers cannot open.
pub fn fill_random(bytes: &mut [u8]) {
    // Up to this size the kernel always fills the whole buffer.
    for part in bytes.chunks_mut(256) {
        rustix::rand::getrandom(part, rustix::rand::GetRandomFlags::empty()).expect("the filter allows getrandom");
    }
}
