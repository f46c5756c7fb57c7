//! One request of a script, from its frame to its answer: build, clear, send, account.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytes::Bytes;
use codemode_catalog::Operation;

use super::{Call, ledger::Write, questions::Answer, receipt::Receipt};
use crate::{
    audit,
    credential::Context,
    metrics::METRICS,
    off_loop_if,
    policy::{Cleared, is_read},
    request::{self, Asked, BuildError},
    upstream::{SendError, Upstream, memory::FREE_BYTES, response::Response},
};

const OWN_CREDENTIAL: &str =
    "The gate adds the credential; the script's own value for its header or parameter was left out.";

/// Counts a write for as long as it lives.
struct OpenWrite<'a>(&'a AtomicUsize);

impl Drop for OpenWrite<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

/// A password may hold slashes, so in a URL all up to the last `@` goes.
fn without_login(path: &str) -> &str {
    if path.contains("//") { path.rsplit('@').next().unwrap_or_default() } else { path }
}

impl Call<'_> {
    pub(super) async fn exchange(&self, json: &str, payload: Bytes, open_writes: &AtomicUsize) -> Answer {
        let max_requests = self.gate.spec.limits.max_requests;
        let mut receipt = Receipt::new(self);
        self.ledger().requests += 1;
        if self.ledger().requests > max_requests {
            METRICS.limit_hit("requests");
            (receipt.line.decision, receipt.line.reason) = (audit::Decision::Refused, Some("requests"));
            let message = format!(
                "One call may make {max_requests} requests (limits.maxRequests). Ask for larger pages, or go on in another call"
            );
            return Answer::error("LimitError", message, Some("requests"));
        }
        // Until it is known to be a read, it counts as a write.
        open_writes.fetch_add(1, Relaxed);
        let open = OpenWrite(open_writes);
        let (asked, cleared) = match self.clear(json, payload, &mut receipt.line).await {
            Ok(both) => both,
            Err(BuildError::Refused(refusal)) => return receipt.refuse(refusal),
            Err(invalid) => return Answer::error("TypeError", invalid, None),
        };
        let _open = Some(open).filter(|_| !is_read(cleared.draft().method.as_str()));
        match self.send(&cleared, !asked.fetch, &mut receipt).await {
            Ok(response) => {
                receipt.line.status = Some(response.status);
                self.present(&asked, &cleared, response)
            }
            Err(SendError::Refused(refusal)) => receipt.refuse(refusal),
            Err(error @ SendError::Slice) => {
                receipt.line.status = Some(206);
                Answer::error("PolicyError", error, Some("range"))
            }
            Err(error @ SendError::TooLarge(_)) => {
                METRICS.limit_hit("body_size");
                Answer::error("LimitError", error, Some("body_size"))
            }
            Err(error) => Answer::error("NetworkError", error, None),
        }
    }

    async fn clear(
        &self,
        json: &str,
        payload: Bytes,
        line: &mut audit::Request,
    ) -> Result<(Asked, Cleared), BuildError> {
        let (api, asked) = (&self.serving.api, Asked::parse(json)?);
        let (method, path) = asked.method_and_path();
        line.method = Some(method.chars().take(16).collect::<String>().to_ascii_uppercase());
        line.path = Some(without_login(path).chars().take(512).collect());
        let shared = api.clone();
        let (draft, asked) =
            off_loop_if(payload.len() > FREE_BYTES, move || (request::build(&shared, &asked, payload), asked)).await;
        let draft = draft?;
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

    pub(super) fn operation(&self, cleared: &Cleared) -> Option<Operation<'_>> {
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
            origins: &serving.api.policy.origins,
            memory: &self.responses,
            may_retry: &|status, wait| receipt.retry(status, wait),
            credentials: &gate.credentials,
            slots: &serving.api.slots.0,
            context: Context {
                store: &serving.store,
                clients: &serving.clients,
                caller: self.invocation.caller,
                was_refused: false,
            },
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
            write.was_sent =
                matches!(result, Ok(_) | Err(SendError::Broken(_) | SendError::Slice | SendError::TooLarge(_)));
        }
        result
    }
}
