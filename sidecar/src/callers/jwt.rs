//! Callers who present a JWT.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use codemode_api::Jwt;
use jsonwebtoken::{
    AlgorithmFamily, DecodingKey, Validation,
    errors::ErrorKind,
    jwk::{Jwk, PublicKeyUse},
};
use serde_json::Value;
use url::Url;

use super::{Caller, Rejection};
use crate::{
    lock,
    store::Store,
    upstream::{address::check_referral, client::Clients},
};

const CLUSTER_KEYS_URL: &str = "https://kubernetes.default.svc/openid/v1/jwks";
const KEYS_LIFETIME: Duration = Duration::from_secs(300);
/// Tokens with made-up key ids must not turn the gate on the issuer.
const MIN_FETCH_INTERVAL: Duration = Duration::from_secs(2);
const CLOCK_SKEW_SECONDS: u64 = 30;

type Keys = Vec<(Option<String>, DecodingKey)>;

pub struct Verifier {
    settings: Jwt,
    keys: Mutex<Option<(Instant, Arc<Keys>)>>,
    /// Held while fetching. Has the time of the last try.
    last_fetch: Arc<tokio::sync::Mutex<Option<Instant>>>,
}

impl Verifier {
    pub fn new(settings: Jwt) -> Self {
        Self { settings, keys: Mutex::default(), last_fetch: Arc::default() }
    }

    pub async fn verify(
        self: &Arc<Self>,
        token: &str,
        store: &Store,
        clients: &Arc<Clients>,
    ) -> Result<Caller, Rejection> {
        let invalid = |why: &str| Rejection::InvalidToken(format!("the token {why}"));
        let header = jsonwebtoken::decode_header(token).map_err(|_| invalid("is not a signed JWT"))?;
        let is_named = |id: &Option<String>| header.kid.is_none() || id.is_none() || *id == header.kid;
        let keys = self.keys(|keys| keys.iter().any(|(id, _)| is_named(id)), store, clients).await?;
        let mut validation = Validation::new(header.alg);
        validation.set_issuer(&[&self.settings.issuer]);
        validation.set_audience(&[&self.settings.audience]);
        validation.set_required_spec_claims(&["exp", "iss", "aud", "sub"]);
        (validation.validate_nbf, validation.leeway) = (true, CLOCK_SKEW_SECONDS);
        let attempts = keys
            .iter()
            .filter(|(id, _)| is_named(id))
            .map(|(_, key)| jsonwebtoken::decode::<Value>(token, key, &validation));
        let claims = match attempts.reduce(Result::or).ok_or_else(|| invalid("is signed with an unknown key"))? {
            Ok(data) => data.claims,
            Err(error) => {
                return Err(invalid(match error.kind() {
                    ErrorKind::ExpiredSignature => "has expired",
                    ErrorKind::ImmatureSignature => "is not valid yet",
                    ErrorKind::InvalidIssuer => "is from another issuer",
                    ErrorKind::InvalidAudience => "is for another audience",
                    ErrorKind::MissingRequiredClaim(_) => "needs the claims exp, iss, aud and sub",
                    _ => "has no valid signature",
                }));
            }
        };
        if let Some((name, _)) =
            self.settings.required_claims.iter().find(|(name, wanted)| !has_claim(&claims, name, wanted))
        {
            return Err(Rejection::MissingClaim(name.clone()));
        }
        let subject = claims["sub"].as_str().ok_or_else(|| invalid("has no subject"))?;
        Ok(Caller { id: subject.into(), token: Some(token.into()) })
    }

    /// The cached keys, fetched anew if they are old or not `enough`. If that fails, the old ones keep serving.
    async fn keys(
        self: &Arc<Self>,
        enough: impl Fn(&Keys) -> bool,
        store: &Store,
        clients: &Arc<Clients>,
    ) -> Result<Arc<Keys>, Rejection> {
        let cached = lock(&self.keys).clone().filter(|(_, keys)| enough(keys));
        let mut last_fetch = match (&cached, self.last_fetch.clone().try_lock_owned()) {
            (Some((since, keys)), turn) if since.elapsed() < KEYS_LIFETIME || turn.is_err() => return Ok(keys.clone()),
            (_, Ok(turn)) => turn,
            (_, Err(_)) => self.last_fetch.clone().lock_owned().await,
        };
        if last_fetch.is_none_or(|when| when.elapsed() > MIN_FETCH_INTERVAL) {
            let (verifier, store, clients) = (self.clone(), store.clone(), clients.clone());
            // In a task of its own, so that a client cannot cut it short by hanging up.
            let fetch = tokio::spawn(async move {
                match verifier.fetch(&store, &clients).await {
                    Ok(keys) => *lock(&verifier.keys) = Some((Instant::now(), Arc::new(keys))),
                    Err(error) => tracing::warn!(error, "cannot fetch the issuer's keys"),
                }
                *last_fetch = Some(Instant::now());
            });
            if cached.is_none() {
                let _ = fetch.await;
            }
        }
        let keys = lock(&self.keys).clone().map(|(_, keys)| keys);
        keys.ok_or_else(|| {
            Rejection::Unavailable("the issuer's keys cannot be fetched; the gate's log says why".to_owned())
        })
    }

    async fn fetch(&self, store: &Store, clients: &Clients) -> Result<Keys, String> {
        let settings = &self.settings;
        let url = match &settings.jwks_url {
            Some(url) => url.clone(),
            None if settings.cluster_keys => CLUSTER_KEYS_URL.to_owned(),
            None => discover_keys(&settings.issuer, clients).await?.into(),
        };
        let mut request = clients.named.get(url);
        if settings.cluster_keys {
            request = request.bearer_auth(store.service_account("token").map_err(|problem| problem.message)?.trim());
        }
        let document = get_json(clients, request).await?;
        let listed = document["keys"].as_array().ok_or("the answer is not a JWK set")?;
        let parsed = listed.iter().filter_map(|key| serde_json::from_value::<Jwk>(key.clone()).ok());
        let signing = parsed.filter(|key| key.common.public_key_use != Some(PublicKeyUse::Encryption));
        // A shared secret in a public document would let anyone sign.
        let keys = signing.filter_map(|key| Some((key.common.key_id.clone(), DecodingKey::from_jwk(&key).ok()?)));
        Ok(keys.filter(|(_, key)| key.family() != AlgorithmFamily::Hmac).collect())
    }
}

async fn discover_keys(issuer: &str, clients: &Clients) -> Result<Url, String> {
    let discovery = Url::parse(&format!("{}/.well-known/openid-configuration", issuer.trim_end_matches('/')))
        .map_err(|error| format!("the issuer is not a URL: {error}"))?;
    let configuration = get_json(clients, clients.named.get(discovery.clone())).await?;
    let keys = configuration["jwks_uri"].as_str().and_then(|url| Url::parse(url).ok());
    let keys = keys.ok_or("the issuer names no jwks_uri; set jwksUrl")?;
    check_referral(&discovery, &keys).map_err(|what| format!("the issuer's jwks_uri is {what}; set jwksUrl"))?;
    Ok(keys)
}

async fn get_json(clients: &Clients, request: reqwest::RequestBuilder) -> Result<Value, String> {
    match clients.fetch(request).await? {
        (head, body) if head.status().is_success() => serde_json::from_slice(&body).map_err(|error| error.to_string()),
        (head, _) => Err(format!("it answered {}", head.status())),
    }
}

/// Keys may hold dots themselves, as `kubernetes.io` does.
fn claim<'v>(claims: &'v Value, name: &str) -> Option<&'v Value> {
    claims
        .get(name)
        .or_else(|| name.match_indices('.').find_map(|(at, _)| claim(claims.get(&name[..at])?, &name[at + 1..])))
}

fn has_claim(claims: &Value, name: &str, wanted: &str) -> bool {
    match claim(claims, name) {
        Some(Value::String(scopes)) if name == "scope" || name == "scp" => {
            wanted.split(' ').all(|w| scopes.split(' ').any(|scope| scope == w))
        }
        Some(Value::String(text)) => text == wanted,
        Some(Value::Array(items)) => items.iter().any(|item| item == wanted),
        Some(other) => serde_json::from_str::<Value>(wanted).is_ok_and(|wanted| wanted == *other),
        None => false,
    }
}
