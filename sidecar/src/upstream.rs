//! Sends a cleared request, with retries, and brings back a response that is safe to show a script.

pub mod address;
pub mod client;
mod decode;
pub mod memory;
pub mod record;
pub mod response;

use std::time::{Duration, SystemTime};

use codemode_api::{Credential, Problem};
use http::{HeaderMap, HeaderValue, StatusCode, header};
use tokio::time::Instant;

use self::{memory::Share, response::Response};
use crate::{
    credential::{Context, Credentials, Scrubber},
    policy::{Cleared, Refusal, is_read, origin::Origins},
};

const MAX_RETRIES: u32 = 4;
const FIRST_BACKOFF: Duration = Duration::from_millis(250);

#[derive(Debug, thiserror::Error)]
pub enum SendError {
    #[error(transparent)]
    Refused(Refusal),
    #[error(transparent)]
    Credential(Problem),
    #[error("The API answered 401. {0}")]
    NotRenewed(Problem),
    #[error("The request was not sent: {0}")]
    NotSent(String),
    #[error("The request failed, and may have reached the API: {0}")]
    Broken(String),
    #[error(
        "The API answered 206 with a range of bytes, which the gate withholds: it checks a response as a whole. Request all of it"
    )]
    Slice,
    #[error("The response is larger than {0} MB (limits.maxBodyMb). Ask for less of it, such as a smaller page")]
    TooLarge(usize),
}

pub struct Upstream<'a> {
    pub origins: &'a Origins,
    pub memory: &'a Share<'a>,
    /// Is told the status of an attempt that would be repeated and after how long, and says whether it may be.
    pub may_retry: &'a (dyn Fn(Option<u16>, Duration) -> bool + Sync),
    pub credentials: &'a Credentials,
    pub slots: &'a [Credential],
    pub context: Context<'a>,
    pub deadline: Instant,
    /// Trace headers.
    pub propagated: HeaderMap,
}

impl Upstream<'_> {
    pub async fn send(&self, cleared: &Cleared, as_text: bool) -> Result<Response, SendError> {
        let (draft, mut retries, mut context) = (cleared.draft(), 0, self.context);
        let client = self.context.clients.for_url(&draft.url, self.origins).await.map_err(SendError::Refused)?;
        let is_idempotent =
            is_read(draft.method.as_str()) || matches!(draft.method.as_str(), "PUT" | "DELETE" | "QUERY");
        loop {
            let mut request = reqwest::Request::new(draft.method.clone(), draft.url.clone());
            *request.headers_mut() = draft.headers.clone();
            *request.body_mut() = draft.body.clone().map(Into::into);
            request.headers_mut().insert(header::ACCEPT_ENCODING, HeaderValue::from_static(decode::ACCEPTED));
            if draft.body.as_ref().is_none_or(|body| body.is_empty())
                && matches!(draft.method.as_str(), "POST" | "PUT" | "PATCH")
            {
                // Some servers answer 411 without it.
                request.headers_mut().insert(header::CONTENT_LENGTH, HeaderValue::from(0));
            }
            let slots = if cleared.is_anonymous() { &[] } else { self.slots };
            let signed = self.credentials.sign(slots, context, &mut request).await.map_err(|problem| {
                if context.was_refused { SendError::NotRenewed(problem) } else { SendError::Credential(problem) }
            })?;
            if !cleared.is_anonymous() {
                request.headers_mut().extend(self.propagated.clone());
            }
            let wait = match client.execute(request).await {
                // A pooled connection may have been closed just as it was used.
                Err(error)
                    if retries == 0
                        && !error.is_connect()
                        && is_read(draft.method.as_str())
                        && (self.may_retry)(None, Duration::ZERO) =>
                {
                    Duration::ZERO
                }
                Err(error) => return Err(failure(error, &signed.scrubber)),
                Ok(head)
                    if head.status() == StatusCode::UNAUTHORIZED
                        && !context.was_refused
                        && signed.discard_token()
                        && (self.may_retry)(Some(401), Duration::ZERO) =>
                {
                    context.was_refused = true;
                    Duration::ZERO
                }
                Ok(head) => {
                    let is_transient = head.status() == 429 || (head.status() == 503 && is_idempotent);
                    let wait = (is_transient && retries < MAX_RETRIES).then(|| retry_delay(head.headers(), retries));
                    match wait.filter(|wait| {
                        *wait < self.deadline.saturating_duration_since(Instant::now()) * 9 / 10
                            && (self.may_retry)(Some(head.status().as_u16()), *wait)
                    }) {
                        Some(wait) => wait,
                        None => return response::receive(head, self, cleared, signed.scrubber, as_text).await,
                    }
                }
            };
            retries += 1;
            tokio::time::sleep(wait).await;
        }
    }
}

fn failure(error: reqwest::Error, scrubber: &Scrubber) -> SendError {
    if let Some(refusal) = address::refusal_within(&error) {
        return SendError::Refused(refusal);
    }
    let kind = if error.is_connect() { SendError::NotSent } else { SendError::Broken };
    kind(scrubber.scrub_text(client::explain(error)))
}

/// `Retry-After` in either of its forms, else a back-off with jitter.
pub fn retry_delay(headers: &HeaderMap, retries: u32) -> Duration {
    let asked = headers.get(header::RETRY_AFTER).and_then(|value| value.to_str().ok()).and_then(|text| {
        let until =
            || Some(httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
        text.trim().parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).or_else(until)
    });
    let jitter = f64::from(getrandom::u32().unwrap_or_default()) / f64::from(u32::MAX);
    asked.unwrap_or_else(|| (FIRST_BACKOFF * 2u32.pow(retries)).mul_f64(0.75 + jitter / 2.0))
}
