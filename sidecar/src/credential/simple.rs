//! The kinds of credential that send a stored value as it is.

use base64::{Engine, prelude::BASE64_STANDARD};
use codemode_api::{Credential, CredentialKind as Kind, Problem};
use http::header;
use secrecy::{ExposeSecret, SecretString};

use super::{
    scrub::{KEY_LIKE_BYTES, Known},
    secret_name, set_header,
};
use crate::store::Store;

/// With one of these, or one of a single character, the user name is the key.
const DUMMY_PASSWORDS: [&str; 3] = ["api_token", "x-oauth-basic", "api_key"];
/// Text of this length is no word, even without a digit.
const LONGER_THAN_WORDS: usize = 20;

/// The text that the credential sends, before any prefix or encoding.
pub fn value(credential: &Credential, store: &Store) -> Result<SecretString, Problem> {
    let (name, key) = (secret_name(credential), credential.secret_ref.as_ref().map_or("", |reference| reference.key()));
    match credential.kind {
        Kind::ServiceAccountToken => Ok(store.service_account("token")?.trim().into()),
        // One key may hold `user:password`, or an API key that goes in place of the user.
        Kind::Basic if store.has(name, key) && !store.has(name, "username") => {
            let value = store.secret(name, key)?;
            Ok(if value.expose_secret().contains(':') { value } else { format!("{}:", value.expose_secret()).into() })
        }
        Kind::Basic => store.login(name),
        _ => store.secret(name, key),
    }
}

fn prefix(credential: &Credential) -> String {
    let [name, prefix] = [&credential.name, &credential.prefix].map(|text| text.as_deref().unwrap_or_default());
    // A scheme such as `Token` is a word of its own, and YAML drops a space that is not quoted.
    let is_scheme = name.eq_ignore_ascii_case("authorization") && prefix.ends_with(char::is_alphanumeric);
    format!("{prefix}{}", if is_scheme { " " } else { "" })
}

pub fn basic(login: &SecretString) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(login.expose_secret()))
}

pub fn attach(credential: &Credential, store: &Store, request: &mut reqwest::Request) -> Result<(), Problem> {
    let secret = value(credential, store)?;
    let (value, name) = (secret.expose_secret(), credential.name.as_deref().unwrap_or_default());
    match credential.kind {
        Kind::Query => {
            request.url_mut().query_pairs_mut().append_pair(name, value);
            Ok(())
        }
        Kind::Cookie => add_cookie(request, &format!("{name}={value}")),
        Kind::Basic => set_header(request, "authorization", &basic(&secret)),
        Kind::Header if name.eq_ignore_ascii_case("cookie") => add_cookie(request, &(prefix(credential) + value)),
        Kind::Header => set_header(request, name, &(prefix(credential) + value)),
        _ => set_header(request, "authorization", &format!("Bearer {}", value.trim_start_matches("Bearer "))),
    }
}

fn add_cookie(request: &mut reqwest::Request, cookie: &str) -> Result<(), Problem> {
    let others = request.headers().get(header::COOKIE).map(|others| String::from_utf8_lossy(others.as_bytes()) + "; ");
    let all = format!("{}{cookie}", others.unwrap_or_default());
    set_header(request, "cookie", &all)
}

/// Makes the value known, and each part of it that an API may echo by itself.
pub fn learn(credential: &Credential, store: &Store, known: &Known) {
    let Ok(secret) = value(credential, store) else { return };
    let (value, name) = (secret.expose_secret(), credential.name.as_deref().unwrap_or_default());
    let lead = match (credential.kind, prefix(credential)) {
        (Kind::Basic, _) => return learn_login(value, known),
        (Kind::Query | Kind::Cookie, _) => format!("{name}="),
        (Kind::Header, prefix) if prefix.is_empty() => format!("{name}: "),
        (Kind::Header, prefix) => prefix,
        _ => "Bearer ".to_owned(),
    };
    known.add(value.strip_prefix(&lead).unwrap_or(value), &lead);
    // The Secret may hold a scheme or names too, as in `Token token="abc"` and `session=abc; lang=en`.
    for part in value.split([' ', ';', ',', '"', '&']) {
        let key = part.trim_end_matches('=').split_once('=').map_or(part, |(name, _)| &part[name.len() + 1..]);
        if key.len() >= KEY_LIKE_BYTES && !key.contains('@') {
            known.add(key, &lead);
        }
    }
    let encoded = value.strip_prefix("Basic ").or((lead == "Basic ").then_some(value));
    if let Some(login) = encoded.and_then(|encoded| String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()) {
        learn_login(&login, known);
    }
}

pub fn learn_login(login: &str, known: &Known) {
    known.add(login, "");
    known.add(&BASE64_STANDARD.encode(login), "Basic ");
    let Some((user, password)) = login.split_once(':') else { return };
    let is_dummy = password.len() <= 1 || DUMMY_PASSWORDS.contains(&password);
    known.add(if is_dummy { user } else { password.trim() }, "password: ");
    let is_word = user.len() < LONGER_THAN_WORDS && !user.contains(|c: char| c.is_ascii_digit());
    if user.len() >= KEY_LIKE_BYTES && !is_word && !user.contains('@') && password.len() < KEY_LIKE_BYTES {
        known.add(user, "");
    }
}
