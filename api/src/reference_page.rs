//! `docs/codemodeapi.md`, from the schema.

use serde_json::Value;

/// Kubernetes documents what is inside these.
const BORROWED: [&str; 7] =
    ["affinity", "tolerations", "topologySpreadConstraints", "imagePullSecrets", "from", "metricsFrom", "conditions"];

pub fn reference_page() -> String {
    let crd = crate::crd();
    let fields = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"];
    let mut page = include_str!("reference_intro.md").to_owned();
    for part in ["spec", "status"] {
        page += &format!("\n## {part}\n\n| Field | Type | Default | Meaning |\n|---|---|---|---|\n");
        rows(&fields[part], "", &mut page);
    }
    page
}

fn rows(schema: &Value, prefix: &str, page: &mut String) {
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        let (inner, list) = field.get("items").map_or((field, ""), |items| (items, "[]"));
        let is_required =
            schema["required"].as_array().is_some_and(|required| required.contains(&name.as_str().into()));
        let default = match &field["default"] {
            _ if is_required => "required".to_owned(),
            Value::Null | Value::Object(_) | Value::Array(_) => String::new(),
            value => format!("`{}`", value.to_string().trim_matches('"')),
        };
        let range = match (field["minimum"].as_f64(), field["maximum"].as_f64()) {
            (Some(low), Some(high)) => format!(" From {low} to {high}."),
            _ => String::new(),
        };
        let meaning = field["description"].as_str().unwrap_or_default().replace('\n', " ");
        let kind = if name.ends_with("Ref") { "reference" } else { inner["type"].as_str().unwrap_or_default() };
        *page += &format!("| `{prefix}{name}` | {kind}{list} | {default} | {meaning}{range} |\n");
        if !BORROWED.contains(&name.as_str())
            && !name.ends_with("Ref")
            && !["specCredential", "deny"].contains(&name.as_str())
        {
            rows(inner, &format!("{prefix}{name}{list}."), page);
        }
    }
}
