//! One tool call: admitted, run on a worker, and reported.

mod admission;
mod exchange;
mod ledger;
mod next_pages;
mod present;
mod questions;
mod receipt;
mod session;
pub mod tools;

use std::{sync::Mutex, time::Duration};

pub use admission::Admission;
use codemode_protocol::{MAX_CODE_BYTES, Tool, budget::fit_json};
use tokio::{sync::Semaphore, time::Instant};

use self::{ledger::Ledger, tools::Input};
use crate::{
    audit,
    callers::Caller,
    gate::{Gate, Serving},
    lock,
    metrics::METRICS,
    sha256_hex,
    trace::Span,
    upstream::memory::Share,
};

/// Why a call has no result. The text is for the model.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    Script(String),
    #[error("{0}")]
    Input(String),
    #[error("The code is larger than the limit of 256 KB. Send less.")]
    CodeSize,
    #[error("The code is nested too deeply for the parser's stack limit. Flatten it.")]
    Nesting,
    #[error("The server is not ready. {0}")]
    Unready(String),
    #[error("Rate limit: more than {0} calls a second (limits.callsPerSecond). Wait a moment, then try again.")]
    Rate(u32),
    #[error("The server is busy (limits.maxConcurrentCalls). Nothing was run; try again shortly.")]
    Busy,
    #[error("The call timed out after {0} ms (limits.timeoutMs). Do less in one call.")]
    Timeout(u32),
    #[error("The script ran out of memory: the limit is {0} MB (limits.memoryMb). Keep less data at once.")]
    Memory(u32),
    #[error(
        "The script was stopped: the calls in flight neared the sandbox's memory limit together, and it held the most. Keep less data at once, or try again."
    )]
    Evicted,
    #[error("The script went on making requests past the limit of {0} (limits.maxRequests).")]
    Requests(u32),
    #[error("A request's body is larger than {0} MB (limits.maxBodyMb).")]
    BodySize(u32),
    #[error(
        "The script's worker ended ({0}). An array too long for V8 can do that, whatever limits.memoryMb is; otherwise try again."
    )]
    Crashed(String),
    #[error("The script's worker broke the protocol and was stopped.")]
    Protocol,
}

impl Failure {
    /// For metrics and the audit log: the outcome, and the limit that was hit.
    fn labels(&self) -> (&'static str, Option<&'static str>) {
        match self {
            Self::Script(_) => ("error", None),
            Self::Input(_) => ("invalid", None),
            Self::CodeSize | Self::Nesting => ("invalid", Some("code_size")),
            Self::Unready(_) => ("unready", None),
            Self::Rate(_) => ("busy", Some("rate")),
            Self::Busy => ("busy", Some("queue")),
            Self::Timeout(_) => ("timeout", Some("timeout")),
            Self::Memory(_) => ("memory", Some("memory")),
            Self::Evicted => ("memory", Some("sandbox_memory")),
            Self::Requests(_) => ("error", Some("requests")),
            Self::BodySize(_) => ("error", Some("body_size")),
            Self::Crashed(_) | Self::Protocol => ("crashed", None),
        }
    }
}

pub struct Report {
    pub is_error: bool,
    /// The result, or the error.
    pub text: String,
    /// Logs and notices.
    pub aside: String,
}

/// Who calls what, as the audit log names it.
pub struct Invocation<'a> {
    pub tool: Tool,
    pub caller: &'a Caller,
    pub id: String,
    pub code_digest: Option<String>,
    span: Span,
    started: Instant,
    /// Stays as it begins if the client goes away first.
    outcome: &'static str,
    ledger: Mutex<Ledger>,
}

/// What the parts of a running call share.
struct Call<'a> {
    gate: &'a Gate,
    serving: &'a Serving,
    invocation: &'a Invocation<'a>,
    deadline: Instant,
    /// One request may always go, however many other calls have in flight.
    own_place: Semaphore,
    incoming: Share<'a>,
    responses: Share<'a>,
}

/// Dropping the future stops the script and its requests.
pub async fn run(
    gate: &Gate,
    tool: Tool,
    arguments: serde_json::Map<String, serde_json::Value>,
    caller: &Caller,
    traceparent: Option<&str>,
) -> Report {
    let input = Input::parse(tool, arguments);
    let mut invocation = Invocation {
        tool,
        caller,
        id: format!("{:016x}", getrandom::u64().unwrap_or_default()),
        code_digest: if let Ok(Input::Code(code)) = &input {
            Some(format!("sha256:{}", sha256_hex(code.as_bytes())))
        } else {
            None
        },
        span: gate.tracer.call(tool, traceparent),
        started: Instant::now(),
        outcome: "cancelled",
        ledger: Mutex::default(),
    };
    let result = admit_and_run(gate, &invocation, input).await;
    let (outcome, limit) = result.as_ref().map_or_else(Failure::labels, |_| ("ok", None));
    invocation.outcome = outcome;
    limit.inspect(|limit| METRICS.limit_hit(limit));
    let report = lock(&invocation.ledger).report(result, gate.spec.limits.max_response_tokens as usize);
    METRICS.result_bytes.with_label_values(&[tool.name()]).observe(report.text.len() as f64);
    report
}

async fn admit_and_run(
    gate: &Gate,
    invocation: &Invocation<'_>,
    input: Result<Input, String>,
) -> Result<String, Failure> {
    let (input, limits) = (input.map_err(Failure::Input)?, &gate.spec.limits);
    if matches!(&input, Input::Code(code) if code.len() > MAX_CODE_BYTES) {
        return Err(Failure::CodeSize);
    }
    let _turn = gate.admission.wait_for_turn(invocation.caller).await?;
    let serving = gate.serving().await.map_err(|problem| Failure::Unready(problem.message))?;
    let deadline = Instant::now() + Duration::from_millis(limits.timeout_ms.into());
    let call = Call {
        gate,
        serving: &serving,
        invocation,
        deadline,
        own_place: Semaphore::new(1),
        incoming: gate.incoming.share(),
        responses: gate.responses.share(),
    };
    let work = async {
        match input {
            Input::Code(code) => call.run_script(&code).await,
            Input::Find(query) => {
                let hits = call.find(query, true).await.map_err(Failure::Input)?;
                Ok(fit_json(&hits, limits.max_response_tokens as usize).into_owned())
            }
        }
    };
    tokio::time::timeout_at(deadline, work).await.unwrap_or(Err(Failure::Timeout(limits.timeout_ms)))
}

impl Call<'_> {
    fn ledger(&self) -> std::sync::MutexGuard<'_, Ledger> {
        lock(&self.invocation.ledger)
    }
}

impl Drop for Invocation<'_> {
    fn drop(&mut self) {
        let (tool, elapsed) = (self.tool.name(), self.started.elapsed());
        METRICS.calls.with_label_values(&[tool, self.outcome]).inc();
        METRICS.call_seconds.with_label_values(&[tool]).observe(elapsed.as_secs_f64());
        self.span.finish(&[("codemode.outcome", self.outcome)], self.outcome != "ok");
        let requests = lock(&self.ledger).requests;
        audit::write(self, elapsed, audit::Event::Call { outcome: self.outcome, requests });
    }
}
