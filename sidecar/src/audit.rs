//! One JSON line for each call and each request. No field can hold a body, a query or a header.

use std::{
    io::Write,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    time::Duration,
};

use codemode_catalog::Operation;
use serde::Serialize;

use crate::call::Invocation;

static STDOUT_IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// For when standard output carries MCP.
pub fn move_to_stderr() {
    STDOUT_IS_TAKEN.store(true, Relaxed);
}

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    #[default]
    Invalid,
    Refused,
    Allowed,
}

#[derive(Clone, Default, Serialize)]
pub struct Request {
    pub method: Option<String>,
    pub origin: Option<String>,
    pub path: Option<String>,
    pub operation: Option<String>,
    pub anonymous: bool,
    pub decision: Decision,
    pub reason: Option<&'static str>,
    pub status: Option<u16>,
}

impl Request {
    pub fn name(&mut self, operation: Option<Operation>) {
        self.operation = operation.map(|operation| match operation.id() {
            "" => operation.to_string(),
            id => id.to_owned(),
        });
    }
}

#[derive(Serialize)]
#[serde(tag = "audit", rename_all = "lowercase")]
pub enum Event {
    Call { outcome: &'static str, requests: u32 },
    Request(Request),
}

#[derive(Serialize)]
struct Line<'a> {
    timestamp: jiff::Timestamp,
    #[serde(flatten)]
    event: Event,
    call: &'a str,
    caller: &'a str,
    tool: &'a str,
    code_digest: Option<&'a str>,
    duration_ms: f64,
}

pub fn write(invocation: &Invocation, duration: Duration, event: Event) {
    let line = Line {
        timestamp: jiff::Timestamp::now(),
        event,
        call: &invocation.id,
        caller: &invocation.caller.id,
        tool: invocation.tool.name(),
        code_digest: invocation.code_digest.as_deref(),
        duration_ms: duration.as_micros() as f64 / 1000.0,
    };
    let mut bytes = Vec::with_capacity(512);
    serde_json::to_writer(&mut bytes, &line).expect("plain data");
    bytes.push(b'\n');
    let _ = if STDOUT_IS_TAKEN.load(Relaxed) {
        std::io::stderr().write_all(&bytes)
    } else {
        std::io::stdout().write_all(&bytes)
    };
}
