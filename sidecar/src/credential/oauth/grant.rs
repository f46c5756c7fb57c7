//! One request to a token endpoint: client credentials and refresh (RFC 6749), or token exchange (RFC 8693).

use std::{sync::Arc, time::Duration};

use codemode_api::{ClientAuthentication, Credential, CredentialKind as Kind, Problem, Reason};
use http::StatusCode;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use url::form_urlencoded;

use crate::{
    credential::{Scrubber, scrub::Known, secret_name},
    store::Store,
    upstream::client::Clients,
};

/// For a provider that gives no `expires_in`; a 401 renews sooner.
const ASSUMED_LIFETIME: u64 = 3600;
const MAX_QUOTED_CHARACTERS: usize = 300;

pub struct Client {
    pub id: SecretString,
    pub secret: Option<SecretString>,
    pub refresh_token: Option<SecretString>,
}

impl Client {
    pub fn read(credential: &Credential, store: &Store) -> Result<Self, Problem> {
        let name = secret_name(credential);
        Ok(Self {
            id: store.secret(name, "clientId")?,
            // Only a client that acts for itself must be confidential.
            secret: match credential.kind {
                Kind::OAuth2ClientCredentials => Some(store.secret(name, "clientSecret")?),
                _ => store.optional_secret(name, "clientSecret")?,
            },
            refresh_token: (credential.kind == Kind::OAuth2RefreshToken)
                .then(|| store.secret(name, "refreshToken"))
                .transpose()?,
        })
    }
}

pub struct Grant {
    pub credential: Credential,
    pub client: Client,
    /// The caller's token, for an exchange.
    pub subject: Option<SecretString>,
    pub clients: Arc<Clients>,
    pub scrubber: Scrubber,
}

pub struct Granted {
    pub token: SecretString,
    pub lifetime: Duration,
    /// If the provider has replaced the one that was sent.
    pub refresh_token: Option<SecretString>,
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
        let mut request = self.clients.identified.post(credential.token_url.as_deref().unwrap_or_default());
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

    pub async fn request(&self, rotated_refresh_token: Option<&SecretString>) -> Result<Granted, Problem> {
        let refresh_token = rotated_refresh_token.or(self.client.refresh_token.as_ref());
        let (sent, mut scrubber) = (Known::default(), self.scrubber.clone());
        refresh_token.into_iter().chain(&self.subject).for_each(|secret| sent.add(secret.expose_secret(), "token="));
        scrubber.0.push(sent.into());
        let failed = |why: &str, advice: &str| {
            let why: String = scrubber.scrub_text(why.to_owned()).chars().take(MAX_QUOTED_CHARACTERS).collect();
            let why = why.trim_end_matches([' ', '.']);
            Reason::SecretInvalid.because(format!("The gate could not get an access token: {why}. {advice}"))
        };
        let (head, body) = self
            .clients
            .fetch(self.form(refresh_token))
            .await
            .map_err(|why| failed(&why, "Try again later; if it lasts, an administrator must check tokenUrl."))?;
        let (status, answer): (_, Value) = (head.status(), serde_json::from_slice(&body).unwrap_or_default());
        let text = |key| answer[key].as_str().filter(|text| !text.is_empty());
        let Some(token) = text("access_token").filter(|_| status.is_success()) else {
            let said = [text("error"), text("error_description")].into_iter().flatten().collect::<Vec<_>>().join(": ");
            let advice = advice(status, text("error"), refresh_token.is_some());
            return Err(failed(&format!("the token endpoint answered {status} {said}"), advice));
        };
        if let Some(kind) = text("token_type").filter(|kind| ["dpop", "mac", "pop"].contains(&&*kind.to_lowercase())) {
            return Err(failed(&format!("it is of type {kind}"), "Only bearer tokens can be used."));
        }
        let seconds = answer["expires_in"].as_f64().map(|n| n as u64).or_else(|| text("expires_in")?.parse().ok());
        let is_new = |new: &&str| refresh_token.is_some_and(|old| old.expose_secret() != *new);
        Ok(Granted {
            token: token.into(),
            lifetime: Duration::from_secs(seconds.unwrap_or(ASSUMED_LIFETIME).min(ASSUMED_LIFETIME * 24)),
            refresh_token: text("refresh_token").filter(is_new).map(SecretString::from),
        })
    }
}

fn advice(status: StatusCode, error: Option<&str>, is_refresh: bool) -> &'static str {
    match error {
        _ if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS => {
            "The provider is unavailable; try again later."
        }
        Some("invalid_grant") if is_refresh => {
            "The refresh token has expired or was rotated; one that the provider rotates cannot be shared by replicas. An administrator must put a new one in the Secret."
        }
        None if status != StatusCode::UNAUTHORIZED => {
            "That is not JSON with an access_token or an error; an administrator must check tokenUrl."
        }
        _ => "An administrator must check the credential.",
    }
}
