//! What the API server does to a resource on `kubectl apply`, done offline with the same schema and rules.

use serde_json::Value;

use crate::rules::{NO_FILE_URL, crd};

/// Fills in defaults, and returns every mistake as `field: message`.
pub(crate) fn default_and_validate(resource: &mut Value) -> Vec<String> {
    let crd = crd();
    let schema = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
    let mut mistakes = Vec::new();
    conform(&schema["properties"]["spec"], &mut resource["spec"], "spec", &mut mistakes);
    if mistakes.is_empty()
        && let Err(errors) = kube_cel::Validator::new().validate(schema, resource, None)
    {
        let errors = errors.iter().filter(|error| error.message != NO_FILE_URL);
        mistakes.extend(errors.map(|error| match error.field_path.as_str() {
            "" => format!("metadata.name: {}", error.message),
            field => format!("{field}: {}", error.message),
        }));
    }
    mistakes
}

fn conform(schema: &Value, value: &mut Value, path: &str, mistakes: &mut Vec<String>) {
    // kubectl reads YAML 1.1, where these words are booleans.
    if let (Some("boolean"), Some(word)) = (schema["type"].as_str(), value.as_str()) {
        match word.to_ascii_lowercase().as_str() {
            "y" | "yes" | "on" => *value = true.into(),
            "n" | "no" | "off" => *value = false.into(),
            _ => {}
        }
    }
    if let Some(mistake) = mismatch(schema, value) {
        return mistakes.push(format!("{path}: {mistake}"));
    }
    match value {
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                conform(&schema["items"], item, &format!("{path}[{index}]"), mistakes);
            }
        }
        Value::Object(members) if schema["x-kubernetes-preserve-unknown-fields"] != true => {
            members.retain(|_, member| !member.is_null());
            let known = || schema["properties"].as_object().into_iter().flatten();
            for (name, property) in known().filter(|(_, property)| !property["default"].is_null()) {
                members.entry(name).or_insert(property["default"].clone());
            }
            let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
            mistakes.extend(
                required.filter(|name| !members.contains_key(*name)).map(|name| format!("{path}.{name}: is required")),
            );
            for (name, member) in members {
                match schema["properties"].get(name).or(schema.get("additionalProperties")) {
                    Some(property) => conform(property, member, &format!("{path}.{name}"), mistakes),
                    None => {
                        let nearest =
                            codemode_catalog::nearest(name, known().map(|(name, _)| (name.clone(), name.as_str())), 1);
                        mistakes.push(format!("{path}.{name}: unknown field; did you mean {}?", nearest.concat()));
                    }
                }
            }
        }
        _ => {}
    }
}

fn mismatch(schema: &Value, value: &Value) -> Option<String> {
    let (is_right_type, wanted) = match schema["type"].as_str()? {
        "object" => (value.is_object(), "a mapping"),
        "array" => (value.is_array(), "a list"),
        "string" => (value.is_string(), "text; put it in quotes"),
        "boolean" => (value.is_boolean(), "true or false"),
        _ => (value.is_i64(), "a whole number"),
    };
    if !is_right_type {
        return Some(format!("must be {wanted}"));
    }
    if let Some(choices) = schema["enum"].as_array().filter(|choices| !choices.contains(value)) {
        return Some(format!(
            "must be one of {}",
            choices.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", ")
        ));
    }
    if let Some(pattern) = schema["pattern"].as_str()
        && !regex::Regex::new(pattern).expect("the schema's own pattern").is_match(value.as_str()?)
    {
        return Some(format!("must match {pattern}"));
    }
    let (size, bound, unit) = match value {
        Value::Array(items) => (items.len() as f64, "maxItems", " items"),
        Value::Object(members) => (members.len() as f64, "maxProperties", " entries"),
        Value::String(text) => (text.chars().count() as f64, "maxLength", " characters"),
        _ => (value.as_f64()?, "maximum", ""),
    };
    let too_large =
        schema[bound].as_f64().filter(|most| size > *most).map(|most| format!("must be at most {most}{unit}"));
    too_large
        .or(schema["minimum"].as_f64().filter(|least| size < *least).map(|least| format!("must be at least {least}")))
}
