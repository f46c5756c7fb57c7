//! Callers who present a JWT.

use std::sync::Arc;

use codemode_api::Jwt;
use jsonwebtoken::{Header, Validation, errors::ErrorKind};
use serde_json::Value;

use super::{
    Caller, Rejection,
    keys::{IssuerKeys, Key},
};
use crate::{store::Store, upstream::client::Clients};

const CLOCK_SKEW_SECONDS: u64 = 30;

pub struct Verifier {
    settings: Jwt,
    pub keys: Arc<IssuerKeys>,
}

impl Verifier {
    pub fn new(settings: Jwt) -> Self {
        Self { keys: IssuerKeys::new(settings.clone()).into(), settings }
    }

    pub async fn verify(&self, token: &str, store: &Store, clients: &Arc<Clients>) -> Result<Caller, Rejection> {
        let invalid = |why: &str| Rejection::InvalidToken(format!("the token {why}"));
        let header = jsonwebtoken::decode_header(token)
            .map_err(|_| invalid("is not a JWT signed with RSA, ES256, ES384 or EdDSA"))?;
        let verdict = match self.judge(token, &header, &self.keys.current(store, clients).await?) {
            // The issuer may have a new key.
            None => self.judge(token, &header, &self.keys.fresh(store, clients).await?),
            verdict => verdict,
        };
        let claims = verdict.unwrap_or(Err("is not signed with one of the issuer's keys")).map_err(invalid)?;
        if let Some((name, _)) =
            self.settings.required_claims.iter().find(|(name, wanted)| !has_claim(&claims, name, wanted))
        {
            return Err(Rejection::MissingClaim(name.clone()));
        }
        let subject = claims["sub"].as_str().filter(|subject| !subject.is_empty());
        Ok(Caller { id: subject.ok_or_else(|| invalid("has no subject"))?.into(), token: Some(token.into()) })
    }

    /// The claims, or what is wrong with them. `None` if none of the keys has signed it.
    fn judge(&self, token: &str, header: &Header, keys: &[Key]) -> Option<Result<Value, &'static str>> {
        let mut validation = Validation::new(header.alg);
        validation.set_issuer(&[&self.settings.issuer]);
        validation.set_audience(&[&self.settings.audience]);
        validation.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
        (validation.validate_nbf, validation.leeway) = (true, CLOCK_SKEW_SECONDS);
        keys.iter().filter(|key| key.suits(header)).find_map(|key| {
            let decoded = jsonwebtoken::decode::<Value>(token, &key.public, &validation);
            Some(match decoded.map_err(jsonwebtoken::errors::Error::into_kind) {
                Ok(data) => Ok(data.claims),
                Err(ErrorKind::ExpiredSignature) => Err("has expired"),
                Err(ErrorKind::ImmatureSignature) => Err("is not valid yet"),
                Err(ErrorKind::InvalidIssuer) => Err("is from another issuer"),
                Err(ErrorKind::InvalidAudience) => Err("is for another audience"),
                Err(ErrorKind::MissingRequiredClaim(_)) => Err("needs the claims exp, iss, aud and sub"),
                Err(_) => return None,
            })
        })
    }
}

/// Keys may hold dots themselves, as `kubernetes.io` does.
fn claim<'v>(claims: &'v Value, name: &str) -> Option<&'v Value> {
    claims
        .get(name)
        .or_else(|| name.match_indices('.').find_map(|(at, _)| claim(claims.get(&name[..at])?, &name[at + 1..])))
}

fn has_claim(claims: &Value, name: &str, wanted: &str) -> bool {
    let is_scope = name == "scope" || name == "scp";
    let has = |wanted: &str| match claim(claims, name) {
        Some(Value::String(scopes)) if is_scope => scopes.split(' ').any(|scope| scope == wanted),
        Some(Value::String(text)) => text == wanted,
        Some(Value::Array(items)) => items.iter().any(|item| item == wanted),
        Some(other) => serde_json::from_str::<Value>(wanted).is_ok_and(|wanted| wanted == *other),
        None => false,
    };
    if is_scope { wanted.split(' ').all(has) } else { has(wanted) }
}
