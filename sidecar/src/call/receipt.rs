//! The account of one request: its audit line, its metrics and its span.

use std::{sync::Mutex, time::Duration};

use tokio::time::Instant;

use super::{Call, questions::Answer};
use crate::{audit, lock, metrics::METRICS, policy::Refusal, trace::Span};

/// Accounts for a request when it is dropped, so that one which is cut short is on record too.
pub struct Receipt<'a> {
    call: &'a Call<'a>,
    /// Of the current attempt.
    started: Mutex<Instant>,
    pub line: audit::Request,
    pub span: Span,
}

impl<'a> Receipt<'a> {
    pub(super) fn new(call: &'a Call<'a>) -> Self {
        Self { call, started: Instant::now().into(), line: audit::Request::default(), span: Span::default() }
    }

    /// An attempt that is repeated has a line of its own, and counts against the call's requests.
    pub fn retry(&self, status: Option<u16>, wait: Duration) -> bool {
        let has_room = self.call.ledger().requests < self.call.gate.spec.limits.max_requests;
        if has_room {
            self.call.ledger().requests += 1;
            self.record(audit::Request { status, ..self.line.clone() });
            *lock(&self.started) = Instant::now() + wait;
        }
        has_room
    }

    fn record(&self, line: audit::Request) {
        let elapsed = lock(&self.started).elapsed();
        if line.decision == audit::Decision::Allowed {
            let unnamed = if line.anonymous { "anonymous" } else { "unlisted" };
            METRICS.upstream_request(line.operation.as_deref().unwrap_or(unnamed), line.status, elapsed);
        }
        audit::write(self.call.invocation, elapsed, audit::Event::Request(line));
    }

    pub fn refuse(&mut self, refusal: Refusal) -> Answer {
        (self.line.decision, self.line.reason) = (audit::Decision::Refused, Some(refusal.reason()));
        METRICS.refusals.with_label_values(&[refusal.reason()]).inc();
        Answer::error("PolicyError", format!("Refused by the gate, not by the API: {refusal}"), Some(refusal.reason()))
    }
}

impl Drop for Receipt<'_> {
    fn drop(&mut self) {
        let line = std::mem::take(&mut self.line);
        let status = line.status.map(|status| status.to_string()).unwrap_or_default();
        self.span.finish(&[("http.response.status_code", &status)], line.status.is_none_or(|status| status >= 400));
        self.record(line);
    }
}
