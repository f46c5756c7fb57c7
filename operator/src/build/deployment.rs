//! The Deployment: a gate that mounts the Secrets, and a sandbox that mounts nothing but their socket.

use std::path::Path;

use codemode_api::{
    ADMIN_PORT, CodemodeApi, MAX_QUEUE_SECONDS, MCP_PORT, Resources,
    mounts::{self, CONFIG_FOLDER, Object, ROOT, SANDBOX_SOCKET},
};
use kube::ResourceExt;
use serde_json::{Value, json};

use super::{CONFIG_ANNOTATION, Kind, Settings, labels, overlay, selector};

const GATE_USER: u32 = 65532;
const SANDBOX_USER: u32 = 65533;
/// For the Service to drop the pod before the gate stops listening.
const PRE_STOP_SECONDS: u64 = 5;

pub fn deployment(api: &CodemodeApi, settings: &Settings, config_digest: &str) -> Value {
    let (spec, pod) = (&api.spec, api.spec.pod.clone().unwrap_or_default());
    let mut metadata = json!({ "labels": pod.labels, "annotations": pod.annotations });
    let annotations = json!({ CONFIG_ANNOTATION: config_digest, "kubectl.kubernetes.io/default-container": "gate" });
    overlay(&mut metadata, json!({ "labels": labels(api), "annotations": annotations }));
    let (volumes, mounts): (Vec<_>, Vec<_>) = volumes(api).into_iter().unzip();
    let spread = pod.topology_spread_constraints.iter().flatten().map(|constraint| {
        let mut constraint = json!(constraint);
        constraint.as_object_mut().expect("a constraint").entry("labelSelector").or_insert(selector(api));
        constraint
    });
    let own_pull_secrets = pod.image_pull_secrets.iter().flatten().map(|secret| &secret.name);
    let pull_secrets: std::collections::BTreeSet<_> =
        settings.image_pull_secrets.iter().chain(own_pull_secrets).collect();
    let non_empty = |items: Vec<Value>| Some(items).filter(|items| !items.is_empty());
    json!({ "spec": {
        "replicas": spec.replicas,
        "revisionHistoryLimit": 3,
        "selector": selector(api),
        "strategy": { "type": "RollingUpdate", "rollingUpdate": { "maxUnavailable": 0, "maxSurge": "25%" } },
        "template": { "metadata": metadata, "spec": {
            "automountServiceAccountToken": false,
            "enableServiceLinks": false,
            "serviceAccountName": spec.service_account.as_ref().map(|account| &account.name),
            "terminationGracePeriodSeconds": PRE_STOP_SECONDS + MAX_QUEUE_SECONDS + u64::from(spec.limits.timeout_ms).div_ceil(1000) + 5,
            "securityContext": { "runAsNonRoot": true, "seccompProfile": { "type": "RuntimeDefault" } },
            "containers": [gate(settings, &mounts, pod.gate_resources), sandbox(api, settings, &mounts[0], pod.sandbox_resources)],
            "volumes": volumes,
            "nodeSelector": pod.node_selector,
            "tolerations": pod.tolerations,
            "affinity": pod.affinity,
            "topologySpreadConstraints": non_empty(spread.collect()),
            "priorityClassName": pod.priority_class_name,
            "imagePullSecrets": non_empty(pull_secrets.into_iter().map(|name| json!({ "name": name })).collect()),
        } },
    } })
}

fn gate(settings: &Settings, mounts: &[Value], resources: Option<Resources>) -> Value {
    let defaults = json!({ "requests": { "cpu": "50m", "memory": "192Mi" }, "limits": { "memory": "768Mi" } });
    let mut container = container(settings, "gate", GATE_USER, defaults, resources);
    overlay(
        &mut container,
        json!({
            "args": ["gate"],
            "ports": [{ "name": "mcp", "containerPort": MCP_PORT }, { "name": "admin", "containerPort": ADMIN_PORT }],
            "readinessProbe": { "httpGet": { "path": "/readyz", "port": "admin" }, "periodSeconds": 1, "timeoutSeconds": 3, "failureThreshold": 2 },
            "livenessProbe": { "httpGet": { "path": "/healthz", "port": "admin" }, "periodSeconds": 10, "timeoutSeconds": 5, "failureThreshold": 6 },
            "lifecycle": { "preStop": { "sleep": { "seconds": PRE_STOP_SECONDS } } },
            "volumeMounts": mounts,
        }),
    );
    container
}

fn sandbox(api: &CodemodeApi, settings: &Settings, socket_mount: &Value, resources: Option<Resources>) -> Value {
    // One call must be able to reach its own limit.
    let limit = (api.spec.limits.memory_mb * 3).max(1024);
    let defaults =
        json!({ "requests": { "cpu": "100m", "memory": "128Mi" }, "limits": { "memory": format!("{limit}Mi") } });
    let mut container = container(settings, "sandbox", SANDBOX_USER, defaults, resources);
    overlay(&mut container, json!({ "args": ["sandbox", "--socket", SANDBOX_SOCKET], "volumeMounts": [socket_mount] }));
    container
}

fn container(settings: &Settings, name: &str, user: u32, mut resources: Value, own: Option<Resources>) -> Value {
    let own = json!(own.unwrap_or_default());
    // A default request could lie above the user's limit, and a default limit below the user's request.
    for (given, other) in [("limits", "requests"), ("requests", "limits")] {
        for (resource, amount) in own[given].as_object().into_iter().flatten() {
            let is_in_the_way = |default: &Value| (quantity(default) > quantity(amount)) == (other == "requests");
            if resources[other].get(resource).is_some_and(is_in_the_way) {
                resources[other][resource] = amount.clone();
            }
        }
    }
    overlay(&mut resources, own);
    let user = (!settings.platform_user_ids).then_some(user);
    json!({
        "name": name,
        "image": settings.image,
        "imagePullPolicy": settings.image_pull_policy,
        "env": [{ "name": "CODEMODE_MEMORY_BYTES", "valueFrom": { "resourceFieldRef": { "resource": "limits.memory", "divisor": "1" } } }],
        "resources": resources,
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "securityContext": {
            "runAsUser": user,
            "runAsGroup": user,
            "allowPrivilegeEscalation": false,
            "readOnlyRootFilesystem": true,
            "capabilities": { "drop": ["ALL"] },
        },
    })
}

/// Near enough to compare two quantities.
fn quantity(value: &Value) -> f64 {
    let text = value.as_str().unwrap_or_default();
    let (number, suffix) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    let power = suffix.chars().next().and_then(|unit| "m KMGTPE".find(if unit == 'k' { 'K' } else { unit }));
    number.parse().unwrap_or(0.0)
        * if suffix.ends_with('i') { 1024f64 } else { 1000f64 }.powi(power.map_or(0, |power| power as i32 - 1))
}

/// Each volume with the gate's mount of it. The first is the socket's.
fn volumes(api: &CodemodeApi) -> Vec<(Value, Value)> {
    let pair = |name: String, path: String, mut source: Value| {
        let mount =
            json!({ "name": name, "mountPath": path, "readOnly": source.get("emptyDir").is_none().then_some(true) });
        source["name"] = name.into();
        (source, mount)
    };
    let socket_folder = Path::new(SANDBOX_SOCKET).parent().expect("it is in a folder").display().to_string();
    let mut volumes = vec![
        pair("socket".to_owned(), socket_folder, json!({ "emptyDir": { "medium": "Memory", "sizeLimit": "1Mi" } })),
        pair(
            "config".to_owned(),
            format!("{ROOT}/{CONFIG_FOLDER}"),
            json!({ "configMap": { "name": Kind::ConfigMap.name(api) } }),
        ),
    ];
    // They are optional so that the pod starts, and its gate can say what is missing.
    for (index, object) in mounts::objects(&api.name_any(), &api.spec).into_iter().enumerate() {
        let (kind, source) = match &object {
            Object::Secret(name) => ("secret", json!({ "secret": { "secretName": name, "optional": true } })),
            Object::ConfigMap(name) => ("configmap", json!({ "configMap": { "name": name, "optional": true } })),
            Object::ServiceAccount => {
                let audience = api.spec.service_account.as_ref().map(|account| &account.audience);
                let token = json!({ "serviceAccountToken": { "path": "token", "expirationSeconds": 3600, "audience": audience } });
                let authority = json!({ "configMap": { "name": "kube-root-ca.crt", "optional": true } });
                ("serviceaccount", json!({ "projected": { "sources": [token, authority] } }))
            }
        };
        volumes.push(pair(format!("{kind}-{index}"), object.folder(), source));
    }
    volumes
}
