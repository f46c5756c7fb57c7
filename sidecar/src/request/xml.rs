//! An object as XML, by the schema's `xml` hints.

use codemode_catalog::Value;

use super::{BuildError, data::Data, invalid};

pub fn encode(data: &Data, schema: Option<Value>) -> Result<String, BuildError> {
    let root_name = schema.and_then(|schema| schema.get("xml").get("name").as_str().or(schema.reference_name()));
    let mut out = String::from(r#"<?xml version="1.0" encoding="UTF-8"?>"#);
    match (root_name, data.members()) {
        (Some(name), [(key, only)]) if key == name && !schema.is_some_and(|schema| schema.property(key).exists()) => {
            tagged(name, only, schema, &mut out)?
        }
        (Some(name), _) => tagged(name, data, schema, &mut out)?,
        (None, [(name, only)]) => tagged(name, only, schema.map(|schema| schema.property(name)), &mut out)?,
        (None, _) => {
            return invalid(
                "The spec gives this XML body no root element; send it as a string, or as { rootName: { … } }",
            );
        }
    }
    Ok(out)
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;").replace('\r', "&#13;")
}

fn hint<'d>(schema: Option<Value<'d>>, key: &str) -> Option<Value<'d>> {
    schema.map(|schema| schema.get("xml").get(key)).filter(|hint| hint.exists())
}

fn tag(name: &str, schema: Option<Value>) -> Result<String, BuildError> {
    let name = hint(schema, "name").map_or(name, Value::text);
    let name = hint(schema, "prefix").map_or(name.to_owned(), |prefix| format!("{}:{name}", prefix.text()));
    let is_valid = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || "_-.:".contains(c));
    if is_valid { Ok(name) } else { invalid(format!("{name:?} cannot be an XML name")) }
}

fn element(name: &str, data: &Data, schema: Option<Value>, out: &mut String) -> Result<(), BuildError> {
    match data {
        Data::Null => Ok(()),
        Data::List(items) if !hint(schema, "wrapped").is_some_and(Value::is_true) => {
            items.iter().try_for_each(|item| element(name, item, schema.map(|schema| schema.get("items")), out))
        }
        _ => tagged(name, data, schema, out),
    }
}

/// Exactly one element, whatever the data.
fn tagged(name: &str, data: &Data, schema: Option<Value>, out: &mut String) -> Result<(), BuildError> {
    let items_schema = schema.map(|schema| schema.get("items"));
    let (own_tag, mut content) = (tag(name, schema)?, String::new());
    *out += &format!("<{own_tag}");
    if let Some(namespace) = hint(schema, "namespace") {
        let prefix = hint(schema, "prefix").map(|prefix| format!(":{}", prefix.text())).unwrap_or_default();
        *out += &format!(" xmlns{prefix}=\"{}\"", escape(namespace.text()));
    }
    match data {
        Data::List(items) => items.iter().try_for_each(|item| {
            element(items_schema.and_then(Value::reference_name).unwrap_or(&own_tag), item, items_schema, &mut content)
        })?,
        Data::Map(members) => {
            for (key, member) in members {
                let property = schema.map(|schema| schema.property(key));
                match hint(property, "attribute").is_some_and(Value::is_true) {
                    true => *out += &format!(" {}=\"{}\"", tag(key, property)?, escape(&member.to_text())),
                    false => element(key, member, property, &mut content)?,
                }
            }
        }
        scalar => content = escape(&scalar.to_text()),
    }
    *out += &format!(">{content}</{own_tag}>");
    Ok(())
}
