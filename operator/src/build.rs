//! The children of a resource. No client, clock or randomness.

mod deployment;
mod network;

use codemode_api::{CodemodeApi, CodemodeApiSpec, mounts::CONFIG_FILE};
use k8s_openapi::api::{
    apps::v1::Deployment,
    core::v1::{ConfigMap, Service},
    networking::v1::NetworkPolicy,
    policy::v1::PodDisruptionBudget,
};
use kube::{Resource, ResourceExt, api::ApiResource};
use serde_json::{Value, json};

pub const MANAGER: &str = "codemode-operator";
pub const API_LABEL: &str = "codemode.dev/api";
/// On the pods, so that a changed configuration rolls them.
pub const CONFIG_ANNOTATION: &str = "codemode.dev/config-digest";

/// What the installation decides for all resources.
#[derive(Clone)]
pub struct Settings {
    pub image: String,
    pub image_pull_policy: String,
    pub image_pull_secrets: Vec<String>,
    /// Leaves user ids to the platform, as OpenShift requires.
    pub platform_user_ids: bool,
    pub operator_namespace: String,
}

/// In the order in which they are applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    ConfigMap,
    Service,
    NetworkPolicy,
    PodDisruptionBudget,
    Deployment,
}

impl Kind {
    pub const ALL: [Self; 5] =
        [Self::ConfigMap, Self::Service, Self::NetworkPolicy, Self::PodDisruptionBudget, Self::Deployment];

    pub fn resource(self) -> ApiResource {
        match self {
            Self::ConfigMap => ApiResource::erase::<ConfigMap>(&()),
            Self::Service => ApiResource::erase::<Service>(&()),
            Self::NetworkPolicy => ApiResource::erase::<NetworkPolicy>(&()),
            Self::PodDisruptionBudget => ApiResource::erase::<PodDisruptionBudget>(&()),
            Self::Deployment => ApiResource::erase::<Deployment>(&()),
        }
    }

    pub fn name(self, api: &CodemodeApi) -> String {
        // Users may well keep the spec in a ConfigMap with the resource's own name.
        api.name_any() + if self == Self::ConfigMap { "-codemode" } else { "" }
    }
}

/// Each kind, and its object if there should be one. `replicas` is the count in force, whoever set it.
pub fn children(api: &CodemodeApi, settings: &Settings, replicas: i32) -> Vec<(Kind, Option<Value>)> {
    let config = config(api);
    let child = |kind: Kind| {
        let mut object = match kind {
            Kind::ConfigMap => json!({ "data": { CONFIG_FILE: config } }),
            Kind::Service => network::service(api),
            Kind::NetworkPolicy => network::policy(api, settings)?,
            Kind::PodDisruptionBudget => (replicas > 1).then(|| disruption_budget(api))?,
            Kind::Deployment => deployment::deployment(api, settings, &digest(&config)),
        };
        let ApiResource { api_version, kind: kind_name, .. } = kind.resource();
        overlay(
            &mut object,
            json!({ "apiVersion": api_version, "kind": kind_name, "metadata": metadata(api, kind.name(api)) }),
        );
        Some(without_nulls(object))
    };
    Kind::ALL.into_iter().map(|kind| (kind, child(kind))).collect()
}

/// The resource as the gate reads it, without what concerns only Kubernetes, so that scaling rolls nothing.
pub fn config(api: &CodemodeApi) -> String {
    let spec = CodemodeApiSpec { replicas: None, pod: None, service: None, network_policy: None, ..api.spec.clone() };
    let mut resource = CodemodeApi::new(&api.name_any(), spec);
    resource.metadata.namespace = api.namespace();
    let mut json = without_nulls(json!(resource));
    json["spec"]["globals"] = api.spec.globals.clone().into();
    json.to_string()
}

pub fn digest(text: &str) -> String {
    hex::encode(&aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, text.as_bytes()).as_ref()[..16])
}

pub fn metadata(api: &CodemodeApi, name: String) -> Value {
    json!({ "name": name, "namespace": api.namespace(), "labels": labels(api), "ownerReferences": [{
        "apiVersion": CodemodeApi::api_version(&()), "kind": CodemodeApi::kind(&()), "name": api.name_any(), "uid": api.uid(), "controller": true,
    }] })
}

fn labels(api: &CodemodeApi) -> Value {
    let name = api.name_any();
    json!({ "app.kubernetes.io/name": "codemode", "app.kubernetes.io/instance": name, "app.kubernetes.io/managed-by": MANAGER, API_LABEL: name })
}

fn selector(api: &CodemodeApi) -> Value {
    json!({ "matchLabels": { API_LABEL: api.name_any() } })
}

fn disruption_budget(api: &CodemodeApi) -> Value {
    json!({ "spec": { "selector": selector(api), "maxUnavailable": 1, "unhealthyPodEvictionPolicy": "AlwaysAllow" } })
}

/// Lays `top` over `base`, member by member.
fn overlay(base: &mut Value, top: Value) {
    match top {
        Value::Object(members) if base.is_object() => {
            members.into_iter().for_each(|(key, value)| overlay(&mut base[key], value))
        }
        Value::Null => {}
        other => *base = other,
    }
}

/// A null would claim a field for the operator.
fn without_nulls(value: Value) -> Value {
    match value {
        Value::Object(members) => members
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key, without_nulls(value)))
            .collect(),
        Value::Array(items) => items.into_iter().map(without_nulls).collect(),
        other => other,
    }
}
