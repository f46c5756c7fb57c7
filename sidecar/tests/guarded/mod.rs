//! An API with a policy, and an independent judge of URLs. The request fuzzer uses them too.

use std::sync::Arc;

use codemode_api::Manifest;
use codemode_sidecar::{Api, Store};
use percent_encoding::percent_decode_str;
use serde_json::json;

pub fn manifest() -> Manifest {
    let spec = json!({
        "specConfigMapRef": { "name": "spec" },
        "allowedHosts": ["api.invalid"],
        "baseUrl": "https://api.invalid/v1",
        "credentials": [{ "type": "Query", "name": "key", "secretRef": { "name": "key" } }],
        "policy": { "unlistedPaths": "Allow", "deny": [{ "paths": ["/admin/**"] }] },
        "callers": { "type": "None" },
        "search": { "provider": "Keywords" },
    });
    let documents = vec![
        json!({ "apiVersion": "codemode.dev/v1alpha1", "kind": "CodemodeApi", "metadata": { "name": "a" }, "spec": spec }),
        json!({ "kind": "ConfigMap", "metadata": { "name": "spec" }, "data": { "spec": include_str!("spec.yaml") } }),
        json!({ "kind": "Secret", "metadata": { "name": "key" }, "stringData": { "token": "the-credential" } }),
    ];
    Manifest::from_documents(documents).unwrap()
}

pub fn api() -> Api {
    let Manifest { mut resources, contents } = manifest();
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    runtime.block_on(codemode_sidecar::load_once(&Arc::new(resources.remove(0).spec), &Store::new(contents))).unwrap()
}

/// Reads the URL as the most lenient server would, after each of three rounds of decoding.
pub fn assert_within_policy(url: &url::Url) {
    assert_eq!((url.scheme(), url.authority(), url.fragment()), ("https", "api.invalid", None), "{url}");
    assert!(url.query_pairs().all(|(name, _)| !name.eq_ignore_ascii_case("key")), "{url}");
    let mut path = url.path().to_owned();
    for _ in 0..3 {
        let mut resolved = Vec::new();
        for segment in path.split(['/', '\\']).map(|segment| segment.split(';').next().unwrap().to_ascii_lowercase()) {
            match segment.as_str() {
                "" | "." => {}
                ".." => drop(resolved.pop()),
                _ => resolved.push(segment),
            }
        }
        assert!(
            resolved.first().is_some_and(|first| first == "v1")
                && resolved.get(1).is_none_or(|second| second != "admin"),
            "{url}"
        );
        path = percent_decode_str(&path).decode_utf8_lossy().into_owned();
    }
}
