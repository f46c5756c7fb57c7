use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::number;

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Policy {
    /// Only GET, HEAD and OPTIONS.
    #[serde(default)]
    pub read_only: bool,
    /// If there are any, a request must match one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allow: Vec<Rule>,
    /// A request that matches one is refused, whatever `allow` says.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub deny: Vec<Rule>,
    /// `Allow` or `Deny` requests that match no operation. A next-page URL from a response counts as that response's
    /// operation.
    #[serde(default)]
    pub unlisted_paths: UnlistedPaths,
}

/// Matches when each of its lists has a match.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Rule {
    /// HTTP methods. `GET` includes `HEAD`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub methods: Vec<String>,
    /// Globs over the path below `baseUrl`, or below the operation's own server. `*` and `{name}` match within a
    /// segment, and the segment `**` any number of segments.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    /// Tags of operations.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// Ids of operations.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub operation_ids: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum UnlistedPaths {
    Allow,
    #[default]
    Deny,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Limits {
    /// How long one call may run.
    #[serde(default = "number::<30_000>")]
    pub timeout_ms: u32,
    /// The heap of one call. Its binary buffers may take as much again.
    #[serde(default = "number::<128>")]
    pub memory_mb: u32,
    /// Requests in one call.
    #[serde(default = "number::<200>")]
    pub max_requests: u32,
    /// What one call returns to the model, logs included.
    #[serde(default = "number::<6000>")]
    pub max_response_tokens: u32,
    /// One request's or response's body, after decompression.
    #[serde(default = "number::<32>")]
    pub max_body_mb: u32,
    /// Calls that run at once in one pod. Twice as many may wait; the rest are told that it is busy.
    #[serde(default = "number::<64>")]
    pub max_concurrent_calls: u32,
    /// Calls by one caller to one pod. All who share a token are one caller.
    #[serde(default = "number::<1000>")]
    pub calls_per_second: u32,
    /// Calls that a worker process serves before it is replaced. 1 gives each call a process of its own.
    #[serde(default = "number::<1000>")]
    pub calls_per_worker: u32,
}

impl Default for Limits {
    fn default() -> Self {
        serde_json::from_str("{}").expect("every limit has a default")
    }
}
