//! Who is calling.

mod jwt;
mod keys;
mod places;

use std::sync::Arc;

use codemode_api::{CallerKind, CodemodeApiSpec, Problem, Reason, mounts::caller_token_secret};
pub use places::Places;
use secrecy::{ExposeSecret, SecretString};
use subtle::ConstantTimeEq;

use crate::{sha256_hex, store::Store, upstream::client::Clients};

#[derive(Clone)]
pub struct Caller {
    /// A JWT's subject, or one name for all who share a way in.
    pub id: Arc<str>,
    /// A JWT, for token exchange.
    pub token: Option<SecretString>,
}

impl Caller {
    pub fn shared(id: &str) -> Self {
        Self { id: id.into(), token: None }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Rejection {
    #[error("send the caller token as Authorization: Bearer TOKEN")]
    NoToken,
    #[error("{0}")]
    InvalidToken(String),
    #[error("the token lacks the required claim {0}")]
    MissingClaim(String),
    #[error("callers cannot be checked: {0}")]
    Unavailable(String),
}

pub struct Callers {
    kind: CallerKind,
    secret_name: String,
    verifier: Option<jwt::Verifier>,
}

impl Callers {
    pub fn new(name: &str, spec: &CodemodeApiSpec) -> Self {
        Self {
            kind: spec.callers.kind,
            secret_name: caller_token_secret(name),
            verifier: spec.callers.jwt.clone().map(jwt::Verifier::new),
        }
    }

    /// The shared token, if that is the way in.
    pub fn token(&self, store: &Store) -> Result<Option<SecretString>, Problem> {
        let token = (self.kind == CallerKind::Token).then(|| store.secret(&self.secret_name, "token")).transpose();
        token.map_err(|problem| match problem.reason {
            Reason::SecretMissing => Reason::CallerTokenMissing
                .because(format!("Secret {} is missing. The operator makes a new one.", self.secret_name)),
            _ => problem,
        })
    }

    pub fn trouble(&self) -> Option<Problem> {
        self.verifier.as_ref()?.keys.trouble()
    }

    pub async fn authenticate(
        &self,
        authorization: Option<&str>,
        store: &Store,
        clients: Result<&Arc<Clients>, &Problem>,
    ) -> Result<Caller, Rejection> {
        if self.kind == CallerKind::None {
            return Ok(Caller::shared("anonymous"));
        }
        let bearer = authorization
            .and_then(|value| value.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        let presented = bearer.ok_or(Rejection::NoToken)?.1.trim();
        let unavailable = |problem: &Problem| Rejection::Unavailable(format!("{:?}", problem.reason));
        if let Some(verifier) = &self.verifier {
            return verifier.verify(presented, store, clients.map_err(unavailable)?).await;
        }
        let expected = self.token(store).map_err(|problem| unavailable(&problem))?;
        // Digests have one length, so not even that of the token shows in the timing.
        let digest = |token: &str| sha256_hex(token.as_bytes()).into_bytes();
        match expected.is_some_and(|expected| digest(expected.expose_secret()).ct_eq(&digest(presented)).into()) {
            true => Ok(Caller::shared("token")),
            false => Err(Rejection::InvalidToken("the caller token is wrong".to_owned())),
        }
    }
}
