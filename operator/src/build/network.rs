//! The Service and the NetworkPolicy.

use codemode_api::{ADMIN_PORT, CodemodeApi, MCP_PORT};
use serde_json::{Value, json};

use super::{MANAGER, Settings, selector};

/// It has the MCP port alone: a load balancer must not publish metrics and status.
pub fn service(api: &CodemodeApi) -> Value {
    let settings = api.spec.service.clone().unwrap_or_default();
    let protocol = if api.spec.callers.tls_secret_ref.is_some() { "https" } else { "http" };
    json!({
        "metadata": { "annotations": settings.annotations },
        "spec": {
            "type": settings.kind,
            "selector": selector(api)["matchLabels"],
            "ports": [{ "name": "mcp", "port": MCP_PORT, "targetPort": "mcp", "protocol": "TCP", "appProtocol": protocol }],
        },
    })
}

pub fn policy(api: &CodemodeApi, settings: &Settings) -> Option<Value> {
    let wanted = api.spec.network_policy.as_ref()?;
    let operator = json!({
        "namespaceSelector": { "matchLabels": { "kubernetes.io/metadata.name": settings.operator_namespace } },
        "podSelector": { "matchLabels": { "app.kubernetes.io/name": MANAGER } },
    });
    let watchers = wanted.metrics_from.iter().flatten().map(|peer| json!(peer)).chain([operator]).collect();
    let callers = wanted
        .from
        .as_ref()
        .map_or(vec![json!({ "podSelector": {} })], |peers| peers.iter().map(|peer| json!(peer)).collect());
    // To Kubernetes a rule with no peers admits everyone.
    let rules = [(MCP_PORT, callers), (ADMIN_PORT, watchers)]
        .into_iter()
        .filter(|(_, peers): &(_, Vec<Value>)| !peers.is_empty());
    let ingress: Vec<_> =
        rules.map(|(port, peers)| json!({ "from": peers, "ports": [{ "port": port, "protocol": "TCP" }] })).collect();
    Some(json!({ "spec": { "podSelector": selector(api), "policyTypes": ["Ingress"], "ingress": ingress } }))
}
