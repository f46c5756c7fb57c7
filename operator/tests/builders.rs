//! What the builders make of the YAML that a user writes. `UPDATE_SNAPSHOTS=1 make test` rewrites the snapshots.

use std::{fs, path::Path};

use codemode_api::Manifest;
use codemode_operator::{Settings, children};

#[test]
fn children_match_their_snapshots() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    for (example, platform_user_ids) in [("in-cluster", false), ("autoscaled", true), ("kubernetes", false)] {
        let mut api = Manifest::parse(&fs::read(folder.join(format!("../examples/{example}.yaml"))).unwrap())
            .unwrap()
            .resources
            .remove(0);
        (api.metadata.namespace, api.metadata.uid) = (Some("agents".into()), Some("uid".into()));
        let settings = Settings {
            image: "localhost/codemode:dev".into(),
            image_pull_policy: "IfNotPresent".into(),
            image_pull_secrets: Vec::new(),
            platform_user_ids,
            operator_namespace: "codemode-system".into(),
        };
        let built =
            children(&api, &settings, api.spec.replicas.unwrap_or(1)).into_iter().filter_map(|(_, child)| child);
        let text: String = built.map(|child| format!("---\n{}", yaml_serde::to_string(&child).unwrap())).collect();
        let snapshot = folder.join(format!("tests/snapshots/{example}.yaml"));
        if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
            fs::write(&snapshot, &text).unwrap();
        }
        assert_eq!(text, fs::read_to_string(snapshot).unwrap(), "{example}");
    }
}
