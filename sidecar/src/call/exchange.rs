//! One request of a script, from its frame to its answer: build, clear, send, account.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytes::Bytes;
use codemode_catalog::Operation;
use indexmap::IndexMap;
use serde::Serialize;
use tokio::time::Instant;

use super::{Call, ledger::Write, next_pages, questions::Answer};
use crate::{
    audit,
    credential::Context,
    metrics::METRICS,
    policy::{Cleared, Refusal, is_read},
    request::{self, Asked, BuildError},
    trace::Span,
    upstream::{
        SendError, Upstream,
        response::{Form, Response},
    },
};

const SCRUBBED: &str =
    "A response held the API's credential. It was replaced by [REDACTED], so that data differs from what the API sent.";
const OWN_CREDENTIAL: &str =
    "The gate adds the credential; the script's own value for its header or parameter was left out.";

#[derive(Serialize)]
struct Head<'a> {
    status: u16,
    headers: &'a IndexMap<String, String>,
    url: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<Form>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    parameters: Option<Vec<&'a str>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    linked: bool,
}

/// Accounts for a request when it is dropped, so that one which is cut short is on record too.
struct Receipt<'a> {
    call: &'a Call<'a>,
    started: Instant,
    line: audit::Request,
    span: Span,
}

/// Counts a write for as long as it lives.
struct OpenWrite<'a>(&'a AtomicUsize);

impl Drop for OpenWrite<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

impl Call<'_> {
    pub(super) async fn exchange(&self, json: &str, payload: Bytes, open_writes: &AtomicUsize) -> Answer {
        let max_requests = self.gate.spec.limits.max_requests;
        self.ledger().requests += 1;
        if self.ledger().requests > max_requests {
            METRICS.limit_hit("requests");
            let message = format!(
                "One call may make {max_requests} requests (limits.maxRequests). Ask for larger pages, or go on in another call"
            );
            return Answer::error("LimitError", message, Some("requests"));
        }
        let mut receipt =
            Receipt { call: self, started: Instant::now(), line: audit::Request::default(), span: Span::default() };
        let (asked, cleared) = match self.clear(json, payload, &mut receipt.line) {
            Ok(both) => both,
            Err(BuildError::Refused(refusal)) => return receipt.refuse(refusal),
            Err(invalid) => return Answer::error("TypeError", invalid, None),
        };
        let _open = (!is_read(cleared.draft().method.as_str())).then(|| {
            open_writes.fetch_add(1, Relaxed);
            OpenWrite(open_writes)
        });
        match self.send(&cleared, !asked.fetch, &mut receipt).await {
            Ok(response) => {
                receipt.line.status = Some(response.status);
                self.present(&asked, &cleared, response)
            }
            Err(SendError::Refused(refusal)) => receipt.refuse(refusal),
            Err(error @ SendError::TooLarge(_)) => {
                METRICS.limit_hit("body_size");
                Answer::error("LimitError", error, Some("body_size"))
            }
            Err(error) => Answer::error("NetworkError", error, None),
        }
    }

    fn clear(&self, json: &str, payload: Bytes, line: &mut audit::Request) -> Result<(Asked, Cleared), BuildError> {
        let (api, asked) = (&self.serving.api, Asked::parse(json)?);
        let draft = request::build(api, &asked, payload)?;
        line.method = Some(draft.method.to_string());
        line.origin = Some(draft.url.origin().ascii_serialization());
        line.path = Some(draft.url.path().chars().take(512).collect());
        line.name(draft.operation.map(|index| api.catalog.operation(index)));
        let next_page_of = self.ledger().next_pages.get(draft.url.as_str()).copied();
        if draft.had_credential && next_page_of.is_none() && !asked.paging {
            self.ledger().notice(OWN_CREDENTIAL);
        }
        let cleared = api.policy.clear(&api.catalog, draft, next_page_of)?;
        line.name(self.operation(&cleared));
        (line.decision, line.anonymous) = (audit::Decision::Allowed, cleared.is_anonymous());
        Ok((asked, cleared))
    }

    fn operation(&self, cleared: &Cleared) -> Option<Operation<'_>> {
        cleared.operation().map(|index| self.serving.api.catalog.operation(index))
    }

    async fn send(&self, cleared: &Cleared, as_text: bool, receipt: &mut Receipt<'_>) -> Result<Response, SendError> {
        let (gate, serving, draft) = (self.gate, self.serving, cleared.draft());
        let _place = tokio::select! { biased; own = self.own_place.acquire() => own, shared = gate.admission.requests.acquire() => shared };
        if self.ledger().is_abandoned {
            return Err(SendError::NotSent("the script had failed".to_owned()));
        }
        receipt.span = gate.tracer.request(
            &self.invocation.span,
            draft.method.as_str(),
            self.operation(cleared).map(Operation::template),
        );
        let write = (!is_read(draft.method.as_str())).then(|| {
            let writes = &mut self.ledger().writes;
            writes.push(Write {
                request: format!("{} {}", draft.method, receipt.line.path.as_deref().unwrap_or_default()),
                status: None,
                was_sent: true,
            });
            writes.len() - 1
        });
        let upstream = Upstream {
            clients: &serving.clients,
            origins: &serving.api.policy.origins,
            memory: &gate.responses,
            credentials: &gate.credentials,
            slots: &serving.api.slots.0,
            context: Context { store: &serving.store, client: &serving.clients.named, caller: self.invocation.caller },
            deadline: self.deadline,
            propagated: receipt.span.headers(),
        };
        let result = match &gate.recorder {
            Some(recorder) => recorder.answer(draft, self.operation(cleared), as_text),
            None => upstream.send(cleared, as_text).await,
        };
        if let Some(index) = write {
            let write = &mut self.ledger().writes[index];
            write.status = result.as_ref().ok().map(|response| response.status);
            write.was_sent = matches!(result, Ok(_) | Err(SendError::Broken(_) | SendError::TooLarge(_)));
        }
        result
    }

    fn present(&self, asked: &Asked, cleared: &Cleared, response: Response) -> Answer {
        let (api, draft, operation) = (&self.serving.api, cleared.draft(), self.operation(cleared));
        if response.was_scrubbed {
            METRICS.scrubbed.inc();
            self.ledger().notice(SCRUBBED);
        }
        if let Some(operation) = operation.filter(|operation| operation.method == "GET") {
            let urls = next_pages::named_by(api, &draft.url, &response);
            self.ledger().next_pages.extend(urls.into_iter().map(|url| (url, operation.index)));
        }
        let paged = operation.filter(|_| asked.paging);
        let success = paged.and_then(|operation| Some(operation.value.get("responses").get(operation.response()?.0)));
        let head = Head {
            status: response.status,
            headers: &response.headers,
            url: draft.url.as_str(),
            body: response.form,
            hint: self.hint(cleared, &response),
            parameters: paged
                .map(|operation| operation.parameters("query").map(|parameter| parameter.get("name").text()).collect()),
            linked: success.is_some_and(|success| {
                success.get("headers").entries().any(|(name, _)| name.eq_ignore_ascii_case("link"))
            }),
        };
        Answer { json: serde_json::to_string(&head).expect("plain data"), body: response.body, room: response.room }
    }

    /// What the gate knows that may explain a status.
    fn hint(&self, cleared: &Cleared, response: &Response) -> Option<String> {
        let (api, draft) = (&self.serving.api, cleared.draft());
        match (response.status, self.operation(cleared)) {
            (304, _) => None,
            (300..400, _) => Some(match response.headers.get("location") {
                Some(location) => format!("Redirects are never followed. It points to {location}"),
                None => "Redirects are never followed, and this one does not point to an allowed host.".to_owned(),
            }),
            (429, _) => Some("The gate has retried for as long as this call's time allows.".to_owned()),
            (400..500, Some(operation)) => {
                let missing = request::missing_parameters(api, operation, draft);
                (!missing.is_empty())
                    .then(|| format!("The request lacks what the spec requires: {}.", missing.join(", ")))
            }
            (404 | 405, None) if !cleared.is_anonymous() && api.catalog.is_openapi() => {
                let (_, path) = api.policy.servers.containing(&draft.url).next()?;
                Some(format!(
                    "The path matches no operation. Nearest: {}",
                    api.policy.nearest(&api.catalog, draft.method.as_str(), path)
                ))
            }
            _ => None,
        }
    }
}

impl Receipt<'_> {
    fn refuse(&mut self, refusal: Refusal) -> Answer {
        (self.line.decision, self.line.reason) = (audit::Decision::Refused, Some(refusal.reason()));
        METRICS.refusals.with_label_values(&[refusal.reason()]).inc();
        Answer::error("PolicyError", format!("Refused by the gate, not by the API: {refusal}"), Some(refusal.reason()))
    }
}

impl Drop for Receipt<'_> {
    fn drop(&mut self) {
        let (line, elapsed) = (std::mem::take(&mut self.line), self.started.elapsed());
        if line.decision == audit::Decision::Allowed {
            let unnamed = if line.anonymous { "anonymous" } else { "unlisted" };
            METRICS.upstream_request(line.operation.as_deref().unwrap_or(unnamed), line.status, elapsed);
            let status = line.status.map(|status| status.to_string()).unwrap_or_default();
            self.span.finish(&[("http.response.status_code", &status)], line.status.is_none_or(|status| status >= 400));
        }
        audit::write(self.call.invocation, elapsed, audit::Event::Request(line));
    }
}
