use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What the operator last saw.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CodemodeApiStatus {
    /// `Ready`, and `Degraded` while it serves despite a problem.
    #[serde(default)]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
    /// The generation that this status describes.
    pub observed_generation: Option<i64>,
    /// The MCP endpoint.
    pub url: Option<String>,
    /// How many operations agents can use.
    pub operations: Option<u32>,
    /// The digest of the description that is served.
    pub spec_digest: Option<String>,
    /// How many pods there are.
    #[serde(default)]
    pub replicas: i32,
    /// The label selector of the pods, for autoscalers.
    pub selector: Option<String>,
}

/// The reason of a condition.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub enum Reason {
    Serving,
    Starting,
    ScaledToZero,
    SecretMissing,
    SecretKeyMissing,
    SecretInvalid,
    ConfigMapMissing,
    CallerTokenMissing,
    CallerKeysUnreachable,
    SpecUnreachable,
    SpecInvalid,
    SpecDigestMismatch,
    BaseUrlNotAllowed,
    PolicyInvalid,
    CredentialMoved,
    RefreshTokenRotated,
    SandboxUnavailable,
    ImagePullFailed,
    PodsFailing,
    NameConflict,
    InvalidResource,
}

/// Why something cannot be served, and what to do about it.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Problem {
    pub reason: Reason,
    pub message: String,
}

impl Reason {
    pub fn because(self, message: impl Into<String>) -> Problem {
        Problem { reason: self, message: message.into() }
    }
}

/// The body of the gate's `/status`.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", default)]
pub struct GateStatus {
    pub ready: bool,
    /// Why it is not ready, or else what it serves in spite of.
    pub problem: Option<Problem>,
    pub operations: Option<u32>,
    pub spec_digest: Option<String>,
    pub warnings: Vec<String>,
}
