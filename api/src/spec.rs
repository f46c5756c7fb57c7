mod callers;
mod credential;
mod policy;
mod workload;

pub use callers::*;
pub use credential::*;
use kube::CustomResource;
pub use policy::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use workload::*;

use crate::CodemodeApiStatus;

/// An API that agents reach through two MCP tools, `search` and `execute`.
#[allow(clippy::duplicated_attributes, reason = "columns repeat their keys")]
#[derive(CustomResource, Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[kube(
    group = "codemode.dev",
    version = "v1alpha1",
    kind = "CodemodeApi",
    doc = "An API that agents reach through two MCP tools, `search` and `execute`.",
    namespaced,
    shortname = "cmapi",
    status = "CodemodeApiStatus",
    scale(
        spec_replicas_path = ".spec.replicas",
        status_replicas_path = ".status.replicas",
        label_selector_path = ".status.selector"
    ),
    printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].status"),
    printcolumn(name = "Reason", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].reason"),
    printcolumn(name = "Operations", type_ = "integer", json_path = ".status.operations"),
    printcolumn(name = "URL", type_ = "string", json_path = ".status.url"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[serde(rename_all = "camelCase")]
pub struct CodemodeApiSpec {
    /// Where the API's description is: Swagger 2.0 or OpenAPI 3, JSON or YAML, gzipped or not. `codemode serve` also
    /// takes a `file:` URL.
    pub spec_url: Option<String>,
    /// A ConfigMap that holds the description, in place of `specUrl`.
    pub spec_config_map_ref: Option<ConfigMapRef>,
    /// `OpenApi`, or `Json` to give scripts any document as it is. `Json` has no operations, so it needs
    /// `policy.unlistedPaths: Allow`.
    #[serde(default)]
    pub spec_format: SpecFormat,
    /// `sha256:…`, as `status.specDigest` shows it. A description with another digest is not loaded.
    pub spec_digest: Option<String>,
    /// How often to look for a new description; 0 for never. If that fails, the last good one keeps serving.
    #[serde(default = "number::<600>")]
    pub spec_refresh_seconds: u32,
    /// A credential for `specUrl` alone: `Bearer`, `Header`, `Query`, `Cookie`, `Basic` or `ServiceAccountToken`. It
    /// is not sent after a redirect.
    pub spec_credential: Option<Credential>,

    /// The origins that get the credential. `host` is HTTPS on port 443, `host:8443` pins another port, and plain
    /// HTTP must be written `http://host:port`. No wildcards.
    pub allowed_hosts: Vec<String>,
    /// Lets a credential travel over plain HTTP to more than loopback.
    #[serde(default)]
    pub allow_plaintext_credential: bool,
    /// Origins for GET and HEAD without the credential, such as a download CDN. `*.domain` matches subdomains that
    /// have public addresses.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub anonymous_hosts: Vec<String>,
    /// The prefix of every `path`. By default the description's first allowed server, else the first allowed host. An
    /// operation's own server wins if it is allowed.
    pub base_url: Option<String>,
    /// The API's token (key `token`). It is sent as the description's security scheme says, if there is just one simple
    /// one, else as a bearer token. Leave it out for a public API.
    pub secret_ref: Option<SecretRef>,
    /// Credentials of stated kinds, in place of `secretRef`. All are sent together.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub credentials: Vec<Credential>,
    /// PEM certificates (key `ca.crt`) to trust on top of the public roots, for every outgoing connection.
    pub ca_bundle_ref: Option<ConfigMapRef>,
    /// An HTTP proxy for every outgoing connection.
    pub proxy: Option<Proxy>,

    /// What scripts may ask of the API.
    #[serde(default)]
    pub policy: Policy,
    /// What one call, one caller and one pod may use.
    #[serde(default)]
    pub limits: Limits,
    /// Who may call the tools.
    #[serde(default)]
    pub callers: Callers,

    /// JSON values that scripts see as global variables.
    #[serde(default, skip_serializing_if = "serde_json::Map::is_empty")]
    #[schemars(schema_with = "any_object")]
    pub globals: serde_json::Map<String, serde_json::Value>,
    /// JavaScript that runs before each script, such as helper functions.
    pub prelude: Option<String>,
    /// The global under which scripts find the description.
    #[serde(default = "default_catalog_global")]
    pub catalog_global_name: String,
    /// Text added to the tools' descriptions.
    #[serde(default)]
    pub descriptions: Descriptions,
    /// How `search` ranks operations for a query.
    #[serde(default)]
    pub search: Search,
    /// The base URL of an OpenTelemetry collector's OTLP/HTTP receiver, such as `http://collector:4318`. Traces are
    /// sent only when it is set.
    pub otlp_endpoint: Option<String>,

    /// How many pods. Set it to scale this resource, by hand or with an autoscaler. Left out, the Deployment starts
    /// with one pod and its count is left to others.
    pub replicas: Option<i32>,
    /// A service account for the pods. Its token is given to the gate alone.
    pub service_account: Option<ServiceAccount>,
    /// Settings of the pods.
    pub pod: Option<PodSettings>,
    /// Settings of the Service.
    pub service: Option<ServiceSettings>,
    /// Creates a NetworkPolicy for traffic into the pods. Policies add up, so in a default-deny namespace this opens
    /// what it lists.
    pub network_policy: Option<NetworkPolicySettings>,
}

impl CodemodeApiSpec {
    pub fn has_credential(&self) -> bool {
        self.secret_ref.is_some() || !self.credentials.is_empty()
    }
}

fn number<const N: u32>() -> u32 {
    N
}

fn default_catalog_global() -> String {
    "spec".to_owned()
}

fn any_object(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({ "type": "object", "x-kubernetes-preserve-unknown-fields": true })
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum SpecFormat {
    #[default]
    OpenApi,
    Json,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct SecretRef {
    /// A Secret in the same namespace.
    pub name: String,
    /// The key, where one value is needed. By default `token`.
    pub key: Option<String>,
}

impl SecretRef {
    pub fn key(&self) -> &str {
        self.key.as_deref().unwrap_or("token")
    }
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct ConfigMapRef {
    /// A ConfigMap in the same namespace.
    pub name: String,
    /// The key. It may be left out if the ConfigMap has only one.
    pub key: Option<String>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Proxy {
    /// Such as `http://proxy.example.com:3128`.
    pub url: String,
    /// Domains (with their subdomains), addresses and CIDR ranges to reach directly, on any port.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub no_proxy: Vec<String>,
    /// The proxy's login (keys `username` and `password`).
    pub secret_ref: Option<SecretRef>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
pub struct Descriptions {
    /// Added to the description of `search`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub search: Option<String>,
    /// Added to the description of `execute`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub execute: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Search {
    /// `Local` blends keywords with the bundled embedding model, and `Keywords` does without it. `OpenAi` (any
    /// compatible endpoint) and `Gemini` embed the operations and the tool's queries remotely.
    #[serde(default)]
    pub provider: SearchProvider,
    /// The provider's base URL, if not its public one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The provider's model. By default `text-embedding-3-small` or `gemini-embedding-001`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// The length of vectors to ask the provider for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dimensions: Option<u32>,
    /// Texts in one request to the provider. By default 16.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub batch_size: Option<u32>,
    /// The provider's API key (key `token`).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret_ref: Option<SecretRef>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
pub enum SearchProvider {
    #[default]
    Local,
    Keywords,
    OpenAi,
    Gemini,
}
