use std::collections::BTreeMap;

use k8s_openapi::{
    api::{
        core::v1::{Affinity, LocalObjectReference, Toleration, TopologySpreadConstraint},
        networking::v1::NetworkPolicyPeer,
    },
    apimachinery::pkg::api::resource::Quantity,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct ServiceAccount {
    /// A service account in the same namespace.
    pub name: String,
    /// The token's audience, such as `sts.amazonaws.com`. By default the API server.
    pub audience: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PodSettings {
    /// Added to the pods.
    pub labels: Option<BTreeMap<String, String>>,
    /// Added to the pods.
    pub annotations: Option<BTreeMap<String, String>>,
    /// For the gate container. By default it requests 50m and 192Mi, with a limit of 768Mi.
    pub gate_resources: Option<Resources>,
    /// For the sandbox container. By default it requests 100m and 128Mi, with a limit of 1Gi.
    pub sandbox_resources: Option<Resources>,
    /// As in a Pod.
    pub node_selector: Option<BTreeMap<String, String>>,
    /// As in a Pod.
    pub tolerations: Option<Vec<Toleration>>,
    /// As in a Pod.
    pub affinity: Option<Affinity>,
    /// As in a Pod. One without a `labelSelector` selects this resource's pods.
    pub topology_spread_constraints: Option<Vec<TopologySpreadConstraint>>,
    /// As in a Pod.
    pub priority_class_name: Option<String>,
    /// As in a Pod.
    pub image_pull_secrets: Option<Vec<LocalObjectReference>>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
pub struct Resources {
    /// Laid over the default requests.
    pub requests: Option<BTreeMap<String, Quantity>>,
    /// Laid over the default limits. The container keeps its own use within the memory limit.
    pub limits: Option<BTreeMap<String, Quantity>>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
pub struct ServiceSettings {
    /// `ClusterIP`, `NodePort` or `LoadBalancer`.
    #[serde(rename = "type", default)]
    pub kind: ServiceKind,
    /// Added to the Service.
    pub annotations: Option<BTreeMap<String, String>>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, JsonSchema)]
pub enum ServiceKind {
    #[default]
    ClusterIP,
    NodePort,
    LoadBalancer,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NetworkPolicySettings {
    /// Who may reach the MCP port. By default the pods of the same namespace.
    pub from: Option<Vec<NetworkPolicyPeer>>,
    /// Who may reach the port of metrics and status, besides the operator.
    pub metrics_from: Option<Vec<NetworkPolicyPeer>>,
}
