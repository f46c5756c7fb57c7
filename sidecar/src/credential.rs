//! Puts the credential on a cleared request, and says what must not come back.

mod aws;
mod oauth;
mod scrub;
mod slots;

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use codemode_api::{Credential, CredentialKind as Kind, Problem, Reason};
use http::{HeaderName, HeaderValue, header};
pub use scrub::Scrubber;
use secrecy::{ExposeSecret, SecretString};
pub use slots::{Slots, infer};

use self::scrub::Needle;
use crate::{callers::Caller, lock, store::Store, upstream::client::Clients};

/// An API may echo a value for a while after it was rotated.
const REMEMBERED_VALUES: usize = 24;
const KEY_LIKE_BYTES: usize = 12;
/// With one of these, the user name is the key.
const DUMMY_PASSWORDS: [&str; 3] = ["api_token", "x-oauth-basic", "api_key"];

/// What outlives a request, a rotation and a new spec: tokens that were issued, and values that were used.
#[derive(Default)]
pub struct Credentials {
    tokens: oauth::Tokens,
    roles: aws::Roles,
    used: Mutex<VecDeque<Arc<Needle>>>,
}

/// What signing needs from around it.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub store: &'a Store,
    /// For token endpoints.
    pub clients: &'a Arc<Clients>,
    pub caller: &'a Caller,
}

/// What was put on one request.
#[derive(Default)]
pub struct Signed {
    pub scrubber: Scrubber,
    issued: Option<Arc<oauth::Issued>>,
}

impl Signed {
    /// After a 401: whether another try would get a new token.
    pub fn discard_token(&self) -> bool {
        self.issued.as_ref().is_some_and(|issued| issued.discard())
    }
}

fn secret_name(credential: &Credential) -> &str {
    credential.secret_ref.as_ref().map_or("", |reference| &reference.name)
}

/// The text that a credential of a simple kind sends, before any prefix or encoding.
fn plain_value(credential: &Credential, store: &Store) -> Result<SecretString, Problem> {
    let (name, key) = (secret_name(credential), credential.secret_ref.as_ref().map_or("", |reference| reference.key()));
    match credential.kind {
        Kind::ServiceAccountToken => Ok(store.service_account("token")?.trim().into()),
        // One key may hold `user:password`, or an API key that goes in place of the user.
        Kind::Basic if store.secret_bytes(name, key).is_ok() && store.secret_bytes(name, "username").is_err() => {
            let value = store.secret(name, key)?;
            Ok(if value.expose_secret().contains(':') { value } else { format!("{}:", value.expose_secret()).into() })
        }
        Kind::Basic => {
            let (user, password) = (store.secret_or_empty(name, "username")?, store.secret_or_empty(name, "password")?);
            Ok(format!("{}:{}", user.expose_secret(), password.expose_secret()).into())
        }
        _ => store.secret(name, key),
    }
}

/// Whether the store has all that a credential needs.
pub fn check(credential: &Credential, store: &Store) -> Result<(), Problem> {
    match credential.kind {
        Kind::OAuth2ClientCredentials | Kind::OAuth2RefreshToken | Kind::TokenExchange => {
            oauth::Client::read(credential, store).map(drop)
        }
        Kind::AwsSigV4 => aws::check(credential, store),
        // It is read when the HTTP client is made.
        Kind::ClientCertificate => Ok(()),
        _ => plain_value(credential, store).map(drop),
    }
}

fn set_header(request: &mut reqwest::Request, name: &str, value: &str) -> Result<(), Problem> {
    let unusable = || Reason::SecretInvalid.because(format!("The credential cannot be sent in the header {name}."));
    let (name, mut value) =
        HeaderName::from_bytes(name.as_bytes()).ok().zip(HeaderValue::from_str(value).ok()).ok_or_else(unusable)?;
    value.set_sensitive(true);
    request.headers_mut().insert(name, value);
    Ok(())
}

/// Adds a credential of a simple kind. Returns its value, and the text that comes before it on the wire.
pub fn attach(
    credential: &Credential,
    store: &Store,
    request: &mut reqwest::Request,
) -> Result<(SecretString, String), Problem> {
    let secret = plain_value(credential, store)?;
    let (value, name) = (secret.expose_secret(), credential.name.as_deref().unwrap_or_default());
    let lead = match credential.kind {
        Kind::Query => {
            request.url_mut().query_pairs_mut().append_pair(name, value);
            format!("{name}=")
        }
        Kind::Cookie => {
            let others = request
                .headers()
                .get(header::COOKIE)
                .map(|others| format!("{}; ", String::from_utf8_lossy(others.as_bytes())));
            set_header(request, "cookie", &format!("{}{name}={value}", others.unwrap_or_default()))?;
            format!("{name}=")
        }
        Kind::Basic => {
            set_header(request, "authorization", &format!("Basic {}", BASE64_STANDARD.encode(value)))?;
            String::new()
        }
        Kind::Header => {
            let prefix = credential.prefix.as_deref().unwrap_or_default();
            // A scheme such as `Token` is a word of its own, and YAML drops a space that is not quoted.
            let is_scheme = name.eq_ignore_ascii_case("authorization") && prefix.ends_with(char::is_alphanumeric);
            let prefix = format!("{prefix}{}", if is_scheme { " " } else { "" });
            set_header(request, name, &format!("{prefix}{value}"))?;
            if prefix.is_empty() { format!("{name}: ") } else { prefix }
        }
        _ => {
            set_header(
                request,
                "authorization",
                &format!("Bearer {}", value.strip_prefix("Bearer ").unwrap_or(value)),
            )?;
            "Bearer ".to_owned()
        }
    };
    Ok((secret, lead))
}

impl Credentials {
    pub async fn sign(
        &self,
        credentials: &[Credential],
        context: Context<'_>,
        request: &mut reqwest::Request,
    ) -> Result<Signed, Problem> {
        let mut signed = Signed::default();
        // A signature covers the other credentials, so it comes last.
        let (signatures, others): (Vec<_>, Vec<_>) =
            credentials.iter().partition(|credential| credential.kind == Kind::AwsSigV4);
        for credential in others.into_iter().chain(signatures) {
            match credential.kind {
                Kind::ClientCertificate => {}
                Kind::AwsSigV4 => {
                    let identity = self.roles.identity(credential, context).await?;
                    self.remember(identity.secret_access_key(), "");
                    identity.session_token().inspect(|token| self.remember(token, ""));
                    signed
                        .scrubber
                        .add(Arc::new(Needle::new(&aws::sign(credential, identity, request)?, "Signature=")));
                }
                Kind::OAuth2ClientCredentials | Kind::OAuth2RefreshToken | Kind::TokenExchange => {
                    let issued = self.tokens.get(credential, context).await?;
                    set_header(request, "authorization", &format!("Bearer {}", issued.token.expose_secret()))?;
                    issued.needles.iter().for_each(|needle| signed.scrubber.add(needle.clone()));
                    signed.issued = Some(issued);
                }
                kind => {
                    let (secret, lead) = attach(credential, context.store, request)?;
                    let value = secret.expose_secret();
                    self.remember(value.strip_prefix(&lead).unwrap_or(value), &lead);
                    // The Secret may hold a scheme too, as in `Token abc`.
                    value
                        .rsplit_once(' ')
                        .filter(|(_, key)| key.len() >= KEY_LIKE_BYTES)
                        .inspect(|(_, key)| self.remember(key, ""));
                    if let (Kind::Basic, Some((user, password))) = (kind, value.split_once(':')) {
                        self.remember(&BASE64_STANDARD.encode(value), "Basic ");
                        let is_dummy = password.len() <= 1 || DUMMY_PASSWORDS.contains(&password);
                        self.remember(if is_dummy { user } else { password }, "password: ");
                        if user.len() >= KEY_LIKE_BYTES
                            && user.contains(|c: char| c.is_ascii_digit())
                            && !user.contains('@')
                            && password.len() < KEY_LIKE_BYTES
                        {
                            self.remember(user, "");
                        }
                    }
                }
            }
        }
        lock(&self.used).iter().for_each(|needle| signed.scrubber.add(needle.clone()));
        Ok(signed)
    }

    fn remember(&self, value: &str, lead: &str) {
        let mut used = lock(&self.used);
        let needle = used.iter().position(|needle| needle.is_for(value)).and_then(|known| used.remove(known));
        used.push_front(needle.unwrap_or_else(|| Arc::new(Needle::new(value, lead))));
        used.truncate(REMEMBERED_VALUES);
    }

    /// What the provider has shown to be wrong, now or in time.
    pub fn trouble(&self) -> Option<Problem> {
        self.tokens.trouble()
    }
}
