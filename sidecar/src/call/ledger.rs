//! What the gate knows of a call, whatever becomes of its worker: logs, notices and the writes that were sent.

use std::collections::HashMap;

use codemode_protocol::budget::{MAX_BYTES_PER_TOKEN, estimate_tokens, fit_text, log_share};

use super::{Failure, Report};

const MAX_NOTICES: usize = 12;

pub struct Write {
    pub request: String,
    /// `None` while it is unknown.
    pub status: Option<u16>,
    pub was_sent: bool,
}

#[derive(Default)]
pub struct Ledger {
    pub requests: u32,
    pub writes: Vec<Write>,
    /// URLs that responses named as their next page, each with that response's operation.
    pub next_pages: HashMap<String, usize>,
    /// Shown only if the call fails.
    pub suspicion: Option<String>,
    /// The script has ended, so answers have nowhere to go.
    pub is_closed: bool,
    /// The script has failed, so requests that have not left never will.
    pub is_abandoned: bool,
    logs: String,
    notices: Vec<String>,
}

impl Ledger {
    /// Returns false if the worker has sent more than it may.
    pub fn log(&mut self, line: &str, max_tokens: usize) -> bool {
        self.logs.extend([line, "\n"]);
        self.logs.len() <= (log_share(max_tokens) + 64) * MAX_BYTES_PER_TOKEN
    }

    pub fn notice(&mut self, text: impl Into<String>) {
        let text = fit_text(&text.into(), 150).into_owned();
        if self.notices.len() < MAX_NOTICES && !self.notices.contains(&text) {
            self.notices.push(text);
        }
    }

    pub fn report(&self, result: Result<String, Failure>, max_tokens: usize) -> Report {
        let logs = (!self.logs.is_empty()).then(|| format!("Logs:\n{}", self.logs.trim_end()));
        let mut aside: Vec<String> = logs.into_iter().chain(self.notices.iter().cloned()).collect();
        let (is_error, text) = match result {
            Ok(text) => (false, text),
            Err(failure) => {
                let explained = [Some(failure.to_string()), self.suspicion.clone()]
                    .into_iter()
                    .flatten()
                    .collect::<Vec<_>>()
                    .join("\n");
                let room = max_tokens.saturating_sub(estimate_tokens(&explained) + estimate_tokens(&aside.concat()));
                aside.splice(
                    ..0,
                    self.sent_writes().map(|writes| fit_text(&writes, room.max(max_tokens / 8)).into_owned()),
                );
                (true, explained)
            }
        };
        Report { is_error, text, aside: aside.join("\n") }
    }

    fn sent_writes(&self) -> Option<String> {
        let line = |write: &Write| match write.status {
            Some(status) => format!("\n{} → {status}", write.request),
            None => format!("\n{} → no answer; it may have taken effect", write.request),
        };
        let lines: Vec<String> = self.writes.iter().filter(|write| write.was_sent).map(line).collect();
        (!lines.is_empty()).then(|| {
            format!("Writes already sent ({}); do not repeat those that succeeded:{}", lines.len(), lines.concat())
        })
    }
}
