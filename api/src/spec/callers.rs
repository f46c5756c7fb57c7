use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::SecretRef;

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Callers {
    /// `Token`: the bearer token in the Secret `<name>-mcp-token`. `Jwt`: see `jwt`. `None`: anyone who can connect.
    #[serde(rename = "type", default)]
    pub kind: CallerKind,
    /// Which tokens to accept, for `Jwt`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jwt: Option<Jwt>,
    /// Origins of web pages that may call, such as `https://app.example.com`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allowed_origins: Vec<String>,
    /// The MCP endpoint as callers reach it, such as through an Ingress. It is shown in the status and in OAuth
    /// metadata, and with `None` its host is accepted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub public_url: Option<String>,
    /// Serves the MCP port over TLS (keys `tls.crt` and `tls.key`).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tls_secret_ref: Option<SecretRef>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum CallerKind {
    #[default]
    Token,
    Jwt,
    None,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Jwt {
    /// What `iss` must be.
    pub issuer: String,
    /// What `aud` must be or include.
    pub audience: String,
    /// Where the signing keys are. By default the issuer's OpenID configuration says.
    pub jwks_url: Option<String>,
    /// Takes the keys from this cluster's API server, for service-account tokens. Needs `serviceAccount`.
    #[serde(default)]
    pub cluster_keys: bool,
    /// Claims that must have these values. A list, or `scope`, must include the value. Dots reach into objects.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub required_claims: BTreeMap<String, String>,
}
