//! OAuth 2 access tokens: cached, renewed early and after a 401, and one renewal at a time.

mod grant;

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use codemode_api::{Credential, CredentialKind as Kind, Problem, Reason};
pub use grant::Client;
use secrecy::{ExposeSecret, SecretString};

use self::grant::Grant;
use super::{Context, Scrubber};
use crate::{lock, sha256_hex, store::Store};

const MAX_CACHED: usize = 1024;
/// A failing provider is not asked more often than this.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(1);
const MAX_QUICK_RENEWALS: u32 = 3;
const EARLY_RENEWAL_WAIT: Duration = Duration::from_millis(200);
const QUICK: Duration = Duration::from_secs(5);
const ROTATED: &str = "The OAuth provider rotates refresh tokens. The new one lives only in this pod's memory, so it cannot be shared by replicas and is lost on a restart. Use client credentials, or a provider setting that keeps the refresh token.";

pub struct Issued {
    pub token: SecretString,
    /// The caller's token, or a refresh token that only this pod has.
    source: Option<SecretString>,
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

    pub fn secrets(&self) -> impl Iterator<Item = &SecretString> {
        [&self.token].into_iter().chain(&self.source)
    }

    fn is_fresh(&self) -> bool {
        Instant::now() < self.renew_at && !self.is_discarded.load(Relaxed)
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
    /// Of the last grant that was the gate's own, and not a caller's, with a digest of the values that it used.
    trouble: Arc<Mutex<Option<(String, Problem)>>>,
}

fn digest(parts: [Option<&SecretString>; 3]) -> String {
    sha256_hex(parts.map(|part| part.map_or("", |part| part.expose_secret())).join("\n").as_bytes())
}

fn version(client: &Client) -> String {
    digest([Some(&client.id), client.secret.as_ref(), client.refresh_token.as_ref()])
}

/// A new client secret must not lose a refresh token that has been rotated.
fn session_key(client: &Client, subject: Option<&SecretString>) -> String {
    digest([Some(&client.id), client.refresh_token.as_ref().or(client.secret.as_ref()), subject])
}

impl Tokens {
    pub fn trouble(&self, credential: &Credential, store: &Store) -> Option<Problem> {
        let ((used, problem), client) = (lock(&self.trouble).clone()?, Client::read(credential, store).ok()?);
        [version(&client), session_key(&client, None)].contains(&used).then_some(problem)
    }

    pub async fn get(
        &self,
        credential: &Credential,
        context: Context<'_>,
        scrubber: &Scrubber,
    ) -> Result<Arc<Issued>, Problem> {
        let client = Client::read(credential, context.store)?;
        let no_token = || Reason::InvalidResource.because("TokenExchange needs a caller who presents a JWT.");
        let subject =
            (credential.kind == Kind::TokenExchange).then(|| context.caller.token.clone().ok_or_else(no_token));
        let subject = subject.transpose()?;
        let key = session_key(&client, subject.as_ref());
        let slot = {
            let mut sessions = lock(&self.sessions);
            if sessions.len() >= MAX_CACHED && !sessions.contains_key(&key) {
                sessions.retain(|_, session| Arc::strong_count(session) > 1);
            }
            sessions.entry(key).or_default().clone()
        };
        // While the provider fails, a token that one endpoint has refused may still do for the others.
        let was_refused = context.was_refused;
        let will_do = move |issued: &Issued| {
            Instant::now() < issued.expires_at && !(was_refused && issued.is_discarded.load(Relaxed))
        };
        let usable = lock(&slot.current).clone().filter(|issued| will_do(issued));
        let mut session = match (&usable, slot.session.clone().try_lock_owned()) {
            (_, Ok(session)) => session,
            (Some(issued), Err(_)) => return Ok(issued.clone()),
            (None, Err(_)) => slot.session.clone().lock_owned().await,
        };
        if let Some(issued) = session.issued.as_ref().filter(|issued| issued.is_fresh()) {
            return Ok(issued.clone());
        }
        let (clients, scrubber) = (context.clients.clone(), scrubber.clone());
        let (grant, trouble) =
            (Grant { credential: credential.clone(), client, subject, clients, scrubber }, self.trouble.clone());
        // In a task of its own: a call that ends meanwhile must not lose a rotated refresh token.
        let renewal = tokio::spawn(async move {
            if session.failure.as_ref().is_none_or(|(when, _)| when.elapsed() > PAUSE_AFTER_FAILURE) {
                session.renew(&grant).await;
                *lock(&slot.current) = session.issued.clone();
                if grant.subject.is_none() {
                    *lock(&trouble) = session.trouble(&grant.client);
                }
            }
            match &session.failure {
                Some((_, problem)) => session.issued.clone().filter(|old| will_do(old)).ok_or_else(|| problem.clone()),
                None => Ok(session.issued.clone().expect("it has not failed")),
            }
        });
        // A token that is still good waits only a moment for its successor.
        let patience = if usable.is_some() { EARLY_RENEWAL_WAIT } else { Duration::MAX };
        match tokio::time::timeout(patience, renewal).await {
            Ok(renewed) => renewed.expect("renewing does not panic"),
            Err(_) => Ok(usable.expect("only then is there a limit")),
        }
    }
}

impl Session {
    async fn renew(&mut self, grant: &Grant) {
        let granted = match grant.request(self.rotated_refresh_token.as_ref()).await {
            Ok(granted) => granted,
            Err(problem) => {
                self.failure = Some((Instant::now(), problem));
                return;
            }
        };
        self.rotated_refresh_token = granted.refresh_token.or(self.rotated_refresh_token.take());
        let refused =
            self.issued.as_ref().filter(|old| old.is_discarded.load(Relaxed) && old.issued_at.elapsed() <= QUICK);
        let expires_at = Instant::now() + granted.lifetime;
        let issued = Issued {
            token: granted.token,
            source: grant.subject.clone().or(self.rotated_refresh_token.clone()),
            renew_at: expires_at - (granted.lifetime / 4).min(Duration::from_secs(60)),
            expires_at,
            is_discarded: false.into(),
            issued_at: Instant::now(),
            refused_predecessors: refused.map_or(0, |old| old.refused_predecessors + 1),
        };
        (self.issued, self.failure) = (Some(issued.into()), None);
    }

    fn trouble(&self, client: &Client) -> Option<(String, Problem)> {
        let rotated = || (session_key(client, None), Reason::RefreshTokenRotated.because(ROTATED));
        let failure = self.failure.clone().map(|(_, problem)| (version(client), problem));
        failure.or_else(|| self.rotated_refresh_token.is_some().then(rotated))
    }
}
