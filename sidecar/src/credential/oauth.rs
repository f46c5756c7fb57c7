//! OAuth 2 access tokens: client credentials and refresh (RFC 6749), and token exchange (RFC 8693).

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use codemode_api::{ClientAuthentication, Credential, CredentialKind as Kind, Problem, Reason};
use secrecy::{ExposeSecret, SecretString};
use url::form_urlencoded;

use super::{Context, Scrubber, scrub::Needle, secret_name};
use crate::{lock, sha256_hex, store::Store, upstream::client::Clients};

const MAX_CACHED: usize = 1024;
/// For a provider that gives no `expires_in`; a 401 renews sooner.
const ASSUMED_LIFETIME: u64 = 3600;
/// A failing provider is not asked more often than this.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(1);
const MAX_QUICK_RENEWALS: u32 = 3;
const EARLY_RENEWAL_WAIT: Duration = Duration::from_millis(200);
const QUICK: Duration = Duration::from_secs(5);
const ROTATED: &str = "The OAuth provider rotates refresh tokens. The new one lives only in this pod's memory, so it cannot be shared by replicas and is lost on a restart. Use client credentials, or a provider setting that keeps the refresh token.";

pub struct Client {
    id: SecretString,
    secret: Option<SecretString>,
    refresh_token: Option<SecretString>,
}

impl Client {
    pub fn read(credential: &Credential, store: &Store) -> Result<Self, Problem> {
        let read = |key| store.secret(secret_name(credential), key);
        let secret = read("clientSecret");
        Ok(Self {
            id: read("clientId")?,
            // Only a client that acts for itself must be confidential.
            secret: if credential.kind == Kind::OAuth2ClientCredentials { Some(secret?) } else { secret.ok() },
            refresh_token: (credential.kind == Kind::OAuth2RefreshToken).then(|| read("refreshToken")).transpose()?,
        })
    }
}

pub struct Issued {
    pub token: SecretString,
    /// For the token, its predecessor, and all that went into getting it.
    pub needles: Vec<Arc<Needle>>,
    renew_at: Instant,
    expires_at: Instant,
    is_discarded: AtomicBool,
    issued_at: Instant,
    /// How many tokens before it were discarded soon after they were issued.
    refused_predecessors: u32,
}

impl Issued {
    /// Says whether it did. An endpoint that answers 401 to any token must not use up the provider's quota.
    pub fn discard(&self) -> bool {
        let is_worthwhile = self.refused_predecessors < MAX_QUICK_RENEWALS || self.issued_at.elapsed() > QUICK;
        self.is_discarded.fetch_or(is_worthwhile, Relaxed) || is_worthwhile
    }

    fn is_good_until(&self, limit: Instant) -> bool {
        Instant::now() < limit && !self.is_discarded.load(Relaxed)
    }
}

#[derive(Default)]
struct Session {
    issued: Option<Arc<Issued>>,
    rotated_refresh_token: Option<SecretString>,
    failure: Option<(Instant, Problem)>,
}

/// The token can be read while its session is busy renewing it.
#[derive(Default)]
struct Slot {
    current: Mutex<Option<Arc<Issued>>>,
    session: Arc<tokio::sync::Mutex<Session>>,
}

/// By a digest of what a token was granted for, so a rotated Secret or another caller starts afresh.
#[derive(Default)]
pub struct Tokens {
    sessions: Mutex<HashMap<String, Arc<Slot>>>,
    has_rotated: Arc<AtomicBool>,
    /// Of the last grant that was the gate's own, and not a caller's.
    failure: Arc<Mutex<Option<Problem>>>,
}

impl Tokens {
    pub fn trouble(&self) -> Option<Problem> {
        lock(&self.failure)
            .clone()
            .or_else(|| self.has_rotated.load(Relaxed).then(|| Reason::RefreshTokenRotated.because(ROTATED)))
    }

    pub async fn get(&self, credential: &Credential, context: Context<'_>) -> Result<Arc<Issued>, Problem> {
        let client = Client::read(credential, context.store)?;
        let subject = context.caller.token.clone().filter(|_| credential.kind == Kind::TokenExchange);
        let inputs = [Some(&client.id), client.refresh_token.as_ref().or(client.secret.as_ref()), subject.as_ref()];
        let key = sha256_hex(inputs.map(|input| input.map_or("", |input| input.expose_secret())).join("\n").as_bytes());
        let slot = {
            let mut sessions = lock(&self.sessions);
            if sessions.len() >= MAX_CACHED && !sessions.contains_key(&key) {
                sessions.retain(|_, session| Arc::strong_count(session) > 1);
            }
            sessions.entry(key).or_default().clone()
        };
        let usable = lock(&slot.current).clone().filter(|issued| issued.is_good_until(issued.expires_at));
        let mut session = match (&usable, slot.session.clone().try_lock_owned()) {
            (_, Ok(session)) => session,
            (Some(issued), Err(_)) => return Ok(issued.clone()),
            (None, Err(_)) => slot.session.clone().lock_owned().await,
        };
        if let Some(issued) = session.issued.as_ref().filter(|issued| issued.is_good_until(issued.renew_at)) {
            return Ok(issued.clone());
        }
        let grant = Grant {
            credential: credential.clone(),
            client,
            subject,
            clients: context.clients.clone(),
            has_rotated: self.has_rotated.clone(),
        };
        let last_failure = self.failure.clone();
        // In a task of its own: a call that ends meanwhile must not lose a rotated refresh token.
        let renewal = tokio::spawn(async move {
            if session.failure.as_ref().is_none_or(|(when, _)| when.elapsed() > PAUSE_AFTER_FAILURE) {
                let outcome = grant.request(&mut session).await;
                if grant.subject.is_none() {
                    *lock(&last_failure) = outcome.as_ref().err().cloned();
                }
                match outcome {
                    Ok(issued) => {
                        (session.issued, session.failure) = (Some(issued.clone()), None);
                        *lock(&slot.current) = Some(issued.clone());
                        return Ok(issued);
                    }
                    Err(problem) => session.failure = Some((Instant::now(), problem)),
                }
            }
            let still_good = session.issued.clone().filter(|issued| issued.is_good_until(issued.expires_at));
            still_good.ok_or_else(|| session.failure.clone().expect("it has just failed").1)
        });
        // A token that is still good waits only a moment for its successor.
        let patience = if usable.is_some() { EARLY_RENEWAL_WAIT } else { Duration::MAX };
        match tokio::time::timeout(patience, renewal).await {
            Ok(renewed) => renewed.expect("renewing does not panic"),
            Err(_) => Ok(usable.expect("only then is there a limit")),
        }
    }
}

struct Grant {
    credential: Credential,
    client: Client,
    subject: Option<SecretString>,
    clients: Arc<Clients>,
    has_rotated: Arc<AtomicBool>,
}

impl Grant {
    fn form(&self, refresh_token: Option<&SecretString>) -> reqwest::RequestBuilder {
        let (credential, client) = (&self.credential, &self.client);
        let mut form = form_urlencoded::Serializer::new(String::new());
        match (refresh_token, &self.subject) {
            (Some(token), _) => {
                form.extend_pairs([("grant_type", "refresh_token"), ("refresh_token", token.expose_secret())])
            }
            (_, Some(subject)) => form.extend_pairs([
                ("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"),
                ("subject_token", subject.expose_secret()),
                (
                    "subject_token_type",
                    credential.subject_token_type.as_deref().unwrap_or("urn:ietf:params:oauth:token-type:access_token"),
                ),
            ]),
            _ => form.append_pair("grant_type", "client_credentials"),
        };
        form.extend_pairs((!credential.scopes.is_empty()).then(|| ("scope", credential.scopes.join(" "))));
        form.extend_pairs(credential.audience.iter().map(|audience| ("audience", audience)));
        let mut request = self.clients.named.post(credential.token_url.as_deref().unwrap_or_default());
        match (&client.secret, credential.client_authentication) {
            (Some(secret), None | Some(ClientAuthentication::Basic)) => {
                // RFC 6749, section 2.3.1: both are form-encoded first.
                let [id, secret] = [&client.id, secret]
                    .map(|part| form_urlencoded::byte_serialize(part.expose_secret().as_bytes()).collect::<String>());
                request = request.basic_auth(id, Some(secret));
            }
            (secret, _) => {
                form.append_pair("client_id", client.id.expose_secret());
                form.extend_pairs(secret.iter().map(|secret| ("client_secret", secret.expose_secret())));
            }
        }
        request
            .header("content-type", "application/x-www-form-urlencoded")
            .header("accept", "application/json")
            .body(form.finish())
    }

    async fn request(&self, session: &mut Session) -> Result<Arc<Issued>, Problem> {
        let refresh_token = session.rotated_refresh_token.clone().or(self.client.refresh_token.clone());
        let needle = |secret: &SecretString, lead| Arc::new(Needle::new(secret.expose_secret(), lead));
        let mut needles: Vec<_> = self
            .client
            .secret
            .iter()
            .chain(&refresh_token)
            .chain(&self.subject)
            .map(|secret| needle(secret, ""))
            .collect();
        let failed = |why: String| {
            let mut scrubber = Scrubber::default();
            needles.iter().for_each(|needle| scrubber.add(needle.clone()));
            Reason::SecretInvalid.because(scrubber.scrub_text(format!("The gate could not get an access token: {why}")))
        };
        let (head, body) = self.clients.fetch(self.form(refresh_token.as_ref())).await.map_err(failed)?;
        let status = head.status();
        let answer: serde_json::Value = serde_json::from_slice(&body).unwrap_or_default();
        let Some(token) = answer["access_token"].as_str().filter(|token| status.is_success() && !token.is_empty())
        else {
            let [error, description] =
                ["error", "error_description"].map(|key| answer[key].as_str().unwrap_or_default());
            let advice = match error {
                "invalid_grant" if refresh_token.is_some() => {
                    "The refresh token has expired or was rotated; one that the provider rotates cannot be shared by replicas. An administrator must put a new one in the Secret."
                }
                _ => "An administrator must check the credential.",
            };
            return Err(failed(format!("the token endpoint answered {status} {error} {description}. {advice}")));
        };
        if let Some(kind) =
            answer["token_type"].as_str().filter(|kind| ["dpop", "mac", "pop"].contains(&&*kind.to_lowercase()))
        {
            return Err(failed(format!("it is of type {kind}, and only bearer tokens can be used.")));
        }
        if let (Some(new), Some(old)) = (answer["refresh_token"].as_str().filter(|new| !new.is_empty()), &refresh_token)
            && new != old.expose_secret()
        {
            needles.push(needle(session.rotated_refresh_token.insert(new.into()), ""));
            if !self.has_rotated.swap(true, Relaxed) {
                tracing::warn!("{ROTATED}");
            }
        }
        let seconds = answer["expires_in"]
            .as_f64()
            .map(|seconds| seconds as u64)
            .or_else(|| answer["expires_in"].as_str()?.parse().ok());
        let lifetime = Duration::from_secs(seconds.unwrap_or(ASSUMED_LIFETIME).min(ASSUMED_LIFETIME * 24));
        let (token, expires_at) = (SecretString::from(token), Instant::now() + lifetime);
        needles
            .extend(session.issued.iter().map(|old| &old.token).chain([&token]).map(|token| needle(token, "Bearer ")));
        let renew_at = expires_at - (lifetime / 4).min(Duration::from_secs(60));
        let refused =
            session.issued.as_ref().filter(|old| old.is_discarded.load(Relaxed) && old.issued_at.elapsed() <= QUICK);
        let refused_predecessors = refused.map_or(0, |old| old.refused_predecessors + 1);
        Ok(Arc::new(Issued {
            token,
            needles,
            renew_at,
            expires_at,
            is_discarded: false.into(),
            issued_at: Instant::now(),
            refused_predecessors,
        }))
    }
}
