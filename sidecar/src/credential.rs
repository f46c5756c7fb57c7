//! Puts the credential on a cleared request, and says what must not come back.

mod aws;
mod oauth;
mod scrub;
mod simple;
mod slots;

use std::sync::Arc;

use codemode_api::{CodemodeApiSpec, Credential, CredentialKind as Kind, Problem, Reason};
use http::{HeaderName, HeaderValue};
pub use scrub::Scrubber;
use secrecy::ExposeSecret;
pub use simple::{attach, basic};
pub use slots::{Slots, infer};

use self::scrub::Known;
use crate::{callers::Caller, store::Store, upstream::client::Clients};

/// What outlives a request, a rotation and a new spec. An API may echo a value long after its use, and to any caller.
#[derive(Default)]
pub struct Credentials {
    tokens: oauth::Tokens,
    roles: aws::Roles,
    stored: Arc<Known>,
    /// Apart, so that no number of them pushes out a stored one.
    issued: Arc<Known>,
}

/// What signing needs from around it.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub store: &'a Store,
    /// For token endpoints.
    pub clients: &'a Arc<Clients>,
    pub caller: &'a Caller,
    /// The API has answered this request with 401, so the token that it had will not do.
    pub was_refused: bool,
}

/// What was put on one request.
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

fn is_oauth(credential: &Credential) -> bool {
    matches!(credential.kind, Kind::OAuth2ClientCredentials | Kind::OAuth2RefreshToken | Kind::TokenExchange)
}

/// Whether the store has all that a credential needs.
pub fn check(credential: &Credential, store: &Store) -> Result<(), Problem> {
    match credential.kind {
        _ if is_oauth(credential) => oauth::Client::read(credential, store).map(drop),
        Kind::AwsSigV4 => aws::check(credential, store),
        // It is read when the HTTP client is made.
        Kind::ClientCertificate => Ok(()),
        _ => simple::value(credential, store).map(drop),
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

/// Makes the stored values of `credentials` known, and those for the spec's server and the proxy.
fn learn(spec: &CodemodeApiSpec, credentials: &[Credential], store: &Store, known: &Known) {
    for credential in credentials.iter().chain(&spec.spec_credential) {
        let keys: &[&str] = match credential.kind {
            _ if is_oauth(credential) => &["clientSecret", "refreshToken"],
            Kind::AwsSigV4 => &["secretAccessKey", "sessionToken"],
            Kind::ClientCertificate => &[],
            _ => {
                simple::learn(credential, store, known);
                continue;
            }
        };
        let values = keys.iter().filter_map(|key| store.secret(secret_name(credential), key).ok());
        values.for_each(|value| known.add(value.expose_secret(), "secret: "));
    }
    let proxy_login = spec.proxy.as_ref().and_then(|proxy| store.login(&proxy.secret_ref.as_ref()?.name).ok());
    proxy_login.inspect(|login| simple::learn_login(login.expose_secret(), known));
}

/// For what a spec's server, or a proxy before it, may have written into the spec.
pub fn spec_scrubber(spec: &CodemodeApiSpec, store: &Store) -> Option<Scrubber> {
    let known = Known::default();
    learn(spec, &[], store, &known);
    (!known.is_empty()).then(|| Scrubber(vec![known.into()]))
}

impl Credentials {
    /// To be called before anything is sent with this store.
    pub fn learn(&self, spec: &CodemodeApiSpec, slots: &Slots, store: &Store) {
        learn(spec, &slots.0, store, &self.stored);
    }

    pub async fn sign(
        &self,
        credentials: &[Credential],
        context: Context<'_>,
        request: &mut reqwest::Request,
    ) -> Result<Signed, Problem> {
        let mut signed = Signed { scrubber: Scrubber(vec![self.stored.clone(), self.issued.clone()]), issued: None };
        // A signature covers the other credentials, so it comes last.
        let (signatures, others): (Vec<_>, Vec<_>) =
            credentials.iter().partition(|credential| credential.kind == Kind::AwsSigV4);
        for credential in others.into_iter().chain(signatures) {
            match credential.kind {
                Kind::ClientCertificate => {}
                Kind::AwsSigV4 => {
                    let (identity, own) = (self.roles.identity(credential, context).await?, Known::default());
                    let keys = [identity.secret_access_key()].into_iter().chain(identity.session_token());
                    keys.filter(|_| credential.role_arn.is_some()).for_each(|key| self.issued.add(key, ""));
                    own.add(&aws::sign(credential, identity, request)?, "Signature=");
                    signed.scrubber.0.push(own.into());
                }
                _ if is_oauth(credential) => {
                    let issued = self.tokens.get(credential, context, &signed.scrubber).await?;
                    issued.secrets().for_each(|secret| self.issued.add(secret.expose_secret(), "Bearer "));
                    set_header(request, "authorization", &format!("Bearer {}", issued.token.expose_secret()))?;
                    signed.issued = Some(issued);
                }
                _ => attach(credential, context.store, request)?,
            }
        }
        Ok(signed)
    }

    /// What the provider has shown to be wrong, now or in time, with the values that the store holds.
    pub fn trouble(&self, spec: &CodemodeApiSpec, store: &Store) -> Option<Problem> {
        self.tokens.trouble(spec.credentials.iter().find(|credential| is_oauth(credential))?, store)
    }
}
