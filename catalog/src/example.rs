//! A plausible response to an operation, from the spec's examples or else from its schema.

use serde_json::{Map, Value as Json, json};

use crate::{Operation, Value, describe::type_names};

const MAX_LEVELS: usize = 6;
const MAX_VALUES: usize = 2000;

/// The status, and the media type and value of the body if there is one.
pub fn example_response(operation: Operation<'_>) -> (u16, Option<(&str, Json)>) {
    let Some((status, body)) = operation.response() else { return (200, None) };
    let body = body.map(|(media_type, media)| {
        let listed =
            media.get("examples").entries().map(|(_, example)| example.get("value").or(example.get("dataValue")));
        let written = [media.get("example")].into_iter().chain(listed).find(|example| example.exists());
        let value =
            written.map_or_else(|| invent(media.get("schema"), MAX_LEVELS, &mut { MAX_VALUES }), |v| v.to_json(2));
        (media_type, value)
    });
    (status.parse().unwrap_or(200), body)
}

fn invent(schema: Value, levels: usize, fuel: &mut usize) -> Json {
    let first_of = |keyword| schema.get(keyword).items().next();
    let single = ["example", "const", "default"].map(|keyword| schema.get(keyword)).into_iter().find(|v| v.exists());
    if let Some(written) = single.or(first_of("examples")).or(first_of("enum")) {
        return written.to_json(2);
    }
    if levels == 0 || *fuel == 0 {
        return Json::Null;
    }
    *fuel -= 1;
    let mut members = Map::new();
    for part in schema.get("allOf").items().chain(first_of("oneOf")).chain(first_of("anyOf")) {
        match invent(part, levels - 1, fuel) {
            Json::Object(more) => members.extend(more),
            Json::Null => {}
            other => return other,
        }
    }
    match type_names(schema).into_iter().find(|name| *name != "null") {
        Some("string") => json!("string"),
        Some("integer" | "number") => json!(0),
        Some("boolean") => json!(false),
        Some("array") => json!([invent(schema.get("items"), levels - 1, fuel)]),
        _ => {
            let properties = schema.get("properties").entries();
            members.extend(properties.map(|(name, property)| (name.to_owned(), invent(property, levels - 1, fuel))));
            members.into()
        }
    }
}
