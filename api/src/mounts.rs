//! What a gate reads from the cluster, and where the operator mounts it.

use std::collections::{BTreeMap, BTreeSet};

use crate::{CallerKind, CodemodeApiSpec};

pub const ROOT: &str = "/etc/codemode";
/// Below [`ROOT`], in the operator's own ConfigMap.
pub const CONFIG_FOLDER: &str = "config";
pub const CONFIG_FILE: &str = "codemodeapi.json";
pub const SANDBOX_SOCKET: &str = "/run/codemode/sandbox.sock";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Object {
    Secret(String),
    ConfigMap(String),
    /// Has the keys `token` and `ca.crt`.
    ServiceAccount,
}

/// The keys and values of each object. It has no `Debug`, so that it cannot reach a log.
#[derive(Clone, Default, PartialEq)]
pub struct Contents(pub BTreeMap<Object, BTreeMap<String, Vec<u8>>>);

impl Object {
    pub fn folder(&self) -> String {
        match self {
            Self::Secret(name) => format!("{ROOT}/secrets/{name}"),
            Self::ConfigMap(name) => format!("{ROOT}/configmaps/{name}"),
            Self::ServiceAccount => format!("{ROOT}/serviceaccount"),
        }
    }
}

pub fn caller_token_secret(resource_name: &str) -> String {
    format!("{resource_name}-mcp-token")
}

/// Everything that a resource's gate needs. The chart's admission policy lists the same Secret fields.
pub fn objects(resource_name: &str, spec: &CodemodeApiSpec) -> BTreeSet<Object> {
    let of_credentials = spec.credentials.iter().chain(&spec.spec_credential).map(|credential| &credential.secret_ref);
    let others = [&spec.secret_ref, &spec.callers.tls_secret_ref, &spec.search.secret_ref];
    let secrets = of_credentials.chain(others).chain(spec.proxy.iter().map(|proxy| &proxy.secret_ref)).flatten();
    let caller_token = (spec.callers.kind == CallerKind::Token).then(|| caller_token_secret(resource_name));
    let config_maps = spec.spec_config_map_ref.iter().chain(&spec.ca_bundle_ref);
    (secrets.map(|secret| secret.name.clone()).chain(caller_token).map(Object::Secret))
        .chain(config_maps.map(|config_map| Object::ConfigMap(config_map.name.clone())))
        .chain(spec.service_account.iter().map(|_| Object::ServiceAccount))
        .collect()
}
