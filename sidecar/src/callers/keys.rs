//! The signing keys of a JWT issuer, cached.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use codemode_api::{Jwt, Problem, Reason};
use jsonwebtoken::{
    AlgorithmFamily, DecodingKey, Header,
    jwk::{Jwk, PublicKeyUse},
};
use serde_json::{Value, json};
use tokio::{sync::OwnedMutexGuard, task::JoinHandle};
use url::Url;

use super::Rejection;
use crate::{
    lock,
    store::Store,
    upstream::{
        address::check_referral,
        client::{Clients, shown},
    },
};

const CLUSTER_KEYS_URL: &str = "https://kubernetes.default.svc/openid/v1/jwks";
/// The issuer's `max-age` may shorten it.
const LIFETIME: Duration = Duration::from_secs(300);
/// How long past their lifetime keys serve while the issuer cannot be reached.
const GRACE: Duration = Duration::from_secs(3600);
/// Made-up tokens must not turn the gate on the issuer.
const MIN_FETCH_INTERVAL: Duration = Duration::from_secs(2);

pub struct Key {
    id: Option<String>,
    algorithm: Option<Value>,
    pub public: DecodingKey,
}

impl Key {
    fn read(json: &Value) -> Option<Self> {
        let jwk = serde_json::from_value::<Jwk>(json.clone()).ok();
        let jwk = jwk.filter(|jwk| jwk.common.public_key_use != Some(PublicKeyUse::Encryption))?;
        // A shared secret in a public document would let anyone sign.
        let public = DecodingKey::from_jwk(&jwk).ok().filter(|key| key.family() != AlgorithmFamily::Hmac)?;
        Some(Self { id: jwk.common.key_id, algorithm: json.get("alg").cloned(), public })
    }

    pub fn suits(&self, header: &Header) -> bool {
        (header.kid.is_none() || self.id.is_none() || self.id == header.kid)
            && self.algorithm.as_ref().is_none_or(|only| *only == json!(header.alg))
    }
}

#[derive(Clone, Default)]
struct State {
    /// With the time at which they expire.
    keys: Option<(Arc<[Key]>, Instant)>,
    failure: Option<String>,
}

pub struct IssuerKeys {
    settings: Jwt,
    state: Mutex<State>,
    /// Held while fetching. Has the time of the last try.
    turn: Arc<tokio::sync::Mutex<Option<Instant>>>,
}

impl IssuerKeys {
    pub fn new(settings: Jwt) -> Self {
        Self { settings, state: Mutex::default(), turn: Arc::default() }
    }

    pub fn trouble(&self) -> Option<Problem> {
        let message =
            |why| format!("The issuer's keys cannot be fetched: {why}. Check callers.jwt.issuer, or set jwksUrl.");
        lock(&self.state).failure.as_ref().map(|why| Reason::CallerKeysUnreachable.because(message(why)))
    }

    /// Keys that have expired may have been withdrawn, so they serve only once the issuer is known to be failing.
    pub async fn current(self: &Arc<Self>, store: &Store, clients: &Arc<Clients>) -> Result<Arc<[Key]>, Rejection> {
        let State { keys, failure } = lock(&self.state).clone();
        match keys {
            Some((keys, expiry)) if Instant::now() < expiry => Ok(keys),
            Some((keys, expiry)) if failure.is_some() && expiry.elapsed() < GRACE => {
                drop(self.turn.clone().try_lock_owned().map(|turn| self.renew(turn, store, clients)));
                Ok(keys)
            }
            _ => self.fresh(store, clients).await,
        }
    }

    pub async fn fresh(self: &Arc<Self>, store: &Store, clients: &Arc<Clients>) -> Result<Arc<[Key]>, Rejection> {
        let _ = self.renew(self.turn.clone().lock_owned().await, store, clients).await;
        let usable = lock(&self.state).keys.clone().filter(|(_, expiry)| expiry.elapsed() < GRACE);
        let why = "the issuer's keys cannot be fetched; the resource's status says why";
        usable.map(|(keys, _)| keys).ok_or_else(|| Rejection::Unavailable(why.to_owned()))
    }

    /// In a task of its own, so that a client cannot cut it short by hanging up.
    fn renew(
        self: &Arc<Self>,
        mut turn: OwnedMutexGuard<Option<Instant>>,
        store: &Store,
        clients: &Arc<Clients>,
    ) -> JoinHandle<()> {
        let (this, store, clients) = (self.clone(), store.clone(), clients.clone());
        tokio::spawn(async move {
            if turn.is_none_or(|when| when.elapsed() >= MIN_FETCH_INTERVAL) {
                match this.fetch(&store, &clients).await {
                    Ok(keys) => *lock(&this.state) = State { keys: Some(keys), failure: None },
                    Err(why) => lock(&this.state).failure = Some(why),
                }
                *turn = Some(Instant::now());
            }
        })
    }

    async fn fetch(&self, store: &Store, clients: &Clients) -> Result<(Arc<[Key]>, Instant), String> {
        let settings = &self.settings;
        let url = match settings.jwks_url.as_deref().or(settings.cluster_keys.then_some(CLUSTER_KEYS_URL)) {
            Some(url) => Url::parse(url).map_err(|error| error.to_string())?,
            None => discover(&settings.issuer, clients).await?,
        };
        let token = settings.cluster_keys.then(|| store.service_account("token")).transpose();
        let (head, document) = get_json(clients, &url, token.map_err(|problem| problem.message)?).await?;
        let keys = document["keys"].as_array().ok_or("the answer is not a JWK set")?.iter().filter_map(Key::read);
        let directives = head.headers().get(http::header::CACHE_CONTROL).and_then(|value| value.to_str().ok());
        let mut directives = directives.unwrap_or_default().split(',');
        let max_age = directives.find_map(|directive| directive.trim().strip_prefix("max-age=")?.parse().ok());
        let lifetime = max_age.map_or(LIFETIME, Duration::from_secs).clamp(MIN_FETCH_INTERVAL, LIFETIME);
        Ok((keys.collect(), Instant::now() + lifetime))
    }
}

/// By OpenID Connect Discovery, else by RFC 8414.
async fn discover(issuer: &str, clients: &Clients) -> Result<Url, String> {
    let issuer = Url::parse(issuer).map_err(|error| format!("the issuer is not a URL: {error}"))?;
    let (path, [mut open_id, mut oauth]) = (issuer.path().trim_end_matches('/'), [issuer.clone(), issuer.clone()]);
    open_id.set_path(&format!("{path}/.well-known/openid-configuration"));
    oauth.set_path(&format!("/.well-known/oauth-authorization-server{path}"));
    let (_, metadata) = match get_json(clients, &open_id, None).await {
        Ok(found) => found,
        Err(why) => get_json(clients, &oauth, None).await.map_err(|_| why)?,
    };
    let keys = metadata["jwks_uri"].as_str().and_then(|url| Url::parse(url).ok()).ok_or("it names no jwks_uri")?;
    check_referral(&issuer, &keys).map_err(|what| format!("its jwks_uri is {what}"))?;
    Ok(keys)
}

async fn get_json(clients: &Clients, url: &Url, token: Option<&str>) -> Result<(reqwest::Response, Value), String> {
    let request = token.iter().fold(clients.named.get(url.clone()), |request, token| request.bearer_auth(token.trim()));
    let failed = |why: String| format!("at {}, {why}", shown(url));
    match clients.fetch(request).await.map_err(failed)? {
        (head, _) if !head.status().is_success() => Err(failed(format!("the answer is {}", head.status()))),
        (head, body) => Ok((head, serde_json::from_slice(&body).map_err(|_| failed("the answer is not JSON".into()))?)),
    }
}
