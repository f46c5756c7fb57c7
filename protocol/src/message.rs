//! The messages on a worker's connection. Bulk data travels beside each as the frame's body.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Tool {
    Search,
    Execute,
}

impl Tool {
    pub fn name(self) -> &'static str {
        match self {
            Self::Search => "search",
            Self::Execute => "execute",
        }
    }
}

/// What holds for every call in a worker's life.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub memory_mb: u32,
    pub max_tokens: u32,
    pub max_requests: u32,
    pub catalog_global: String,
    /// A JSON object whose members become globals.
    pub globals: String,
    pub prelude: String,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum ToWorker {
    /// Always the first frame.
    Setup(Setup),
    /// The body is the code.
    Run(Tool),
    /// Answers [`FromWorker::Ask`] with JSON, and with a response's bytes as the body.
    Answer { id: u32, json: String },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Question {
    Request,
    SearchEndpoints,
    Describe,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum FromWorker {
    /// The body is a request's payload.
    Ask { id: u32, question: Question, json: String },
    /// Sent as it is written, so that a call that is killed keeps its logs.
    Log(String),
    /// A hint that helps only if the call goes on to fail.
    Suspicion(String),
    /// The body is the result, or the error.
    Done { failed: bool, notices: Vec<String> },
    /// The worker's last word, or the supervisor's on its behalf.
    Ended(Ending),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Ending {
    /// The call passed its own memory limit.
    OutOfMemory,
    /// All calls together neared the container's limit, and this one held the most.
    Evicted,
    /// The script kept asking without waiting for answers.
    Flood,
    /// The code is nested more deeply than the parser's stack allows.
    TooDeep,
    Signal(i32),
}
