//! OpenAPI's `style` and `explode`.

use codemode_catalog::{Value, is_json};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::data::Data;

pub const ALL_BUT_UNRESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const KEEP_SLASHES: &AsciiSet = &ALL_BUT_UNRESERVED.remove(b'/');
/// What would end a value, or change it, stays escaped.
const KEEP_RESERVED: &AsciiSet = &KEEP_SLASHES
    .remove(b':')
    .remove(b'?')
    .remove(b'@')
    .remove(b'!')
    .remove(b'$')
    .remove(b'(')
    .remove(b')')
    .remove(b'*')
    .remove(b',')
    .remove(b'[')
    .remove(b']')
    .remove(b'=');

pub fn escape(text: &str) -> String {
    utf8_percent_encode(text, ALL_BUT_UNRESERVED).to_string()
}

/// A parameter that the spec gives as `content`, or a form field with a `contentType`, may be JSON in one piece.
fn as_declared(value: &Data, declaration: Option<Value>) -> Data {
    let media_type =
        declaration.map(|d| d.get("content").entries().next().map_or(d.get("contentType").text(), |(name, _)| name));
    let schema = declaration.map(|declaration| declaration.get("schema"));
    match media_type.is_some_and(is_json) && !matches!(value, Data::Text(_)) || wants_json_text(value, schema) {
        true => Data::Text(value.to_json(&|_| String::new())),
        false => value.clone(),
    }
}

/// Some APIs declare a string and mean JSON in it, as Slack's `blocks` and Docker's `filters` do.
pub fn wants_json_text(value: &Data, schema: Option<Value>) -> bool {
    let is_nested = match value {
        Data::List(items) => !items.iter().all(Data::is_scalar),
        other => !other.is_scalar(),
    };
    is_nested && schema.is_some_and(|schema| schema.get("type").text() == "string")
}

fn settings<'d>(declaration: Option<Value<'d>>, default: &'d str) -> (&'d str, bool) {
    let style = declaration.and_then(|declaration| declaration.get("style").as_str()).unwrap_or(default);
    (style, declaration.and_then(|declaration| declaration.get("explode").as_bool()).unwrap_or(style == "form"))
}

/// The escaped pieces of a value: items, `key=value` pairs if exploded, or else keys and values in turn.
fn pieces(value: &Data, explode: bool, escape: &dyn Fn(&str) -> String) -> Vec<String> {
    match value {
        Data::List(items) => {
            items.iter().filter(|item| !matches!(item, Data::Null)).map(|item| escape(&item.to_text())).collect()
        }
        Data::Map(members) => {
            let pairs = members.iter().map(|(key, value)| [escape(key), escape(&value.to_text())]);
            if explode { pairs.map(|pair| pair.join("=")).collect() } else { pairs.flatten().collect() }
        }
        scalar => vec![escape(&scalar.to_text())],
    }
}

pub fn path_value(name: &str, value: &Data, declaration: Option<Value>, is_multi_segment: bool) -> String {
    let (value, (style, explode)) = (as_declared(value, declaration), settings(declaration, "simple"));
    let set = if is_multi_segment { KEEP_SLASHES } else { ALL_BUT_UNRESERVED };
    let (pieces, name) = (pieces(&value, explode, &|text| utf8_percent_encode(text, set).to_string()), escape(name));
    match (style, explode, &value) {
        ("label", _, _) => format!(".{}", pieces.join(if explode { "." } else { "," })),
        ("matrix", true, Data::Map(_)) => format!(";{}", pieces.join(";")),
        ("matrix", _, _) => {
            format!(";{name}={}", pieces.join(&if explode { format!(";{name}=") } else { ",".to_owned() }))
        }
        _ => pieces.join(delimiter(style)),
    }
}

pub fn header_value(value: &Data, declaration: Option<Value>) -> String {
    pieces(&as_declared(value, declaration), settings(declaration, "simple").1, &str::to_owned).join(",")
}

fn delimiter(style: &str) -> &'static str {
    match style {
        "spaceDelimited" => "%20",
        "pipeDelimited" => "%7C",
        "tabDelimited" => "%09",
        _ => ",",
    }
}

/// Appends the escaped `name=value` pairs of a query parameter or a form field.
///
/// A plain object is spread into its members only where the spec says so; else it takes brackets, as most servers want.
pub fn pairs(name: &str, value: &Data, declaration: Option<Value>, out: &mut Vec<String>) {
    let (value, (style, explode)) = (as_declared(value, declaration), settings(declaration, "form"));
    let set =
        if declaration.is_some_and(|d| d.get("allowReserved").is_true()) { KEEP_RESERVED } else { ALL_BUT_UNRESERVED };
    let escape_value = |text: &str| utf8_percent_encode(text, set).to_string();
    let is_declared = declaration.is_some_and(|d| ["in", "style", "explode"].iter().any(|key| d.get(key).exists()));
    match &value {
        _ if style == "deepObject" => bracketed(name, &value, out),
        Data::List(items) if !items.iter().all(Data::is_scalar) => bracketed(name, &value, out),
        Data::Map(members) if is_declared && explode => {
            members.iter().for_each(|(key, member)| pairs(key, member, None, out))
        }
        Data::Map(members) if !is_declared || !members.iter().all(|(_, member)| member.is_scalar()) => {
            bracketed(name, &value, out)
        }
        _ => {
            let pieces = pieces(&value, false, &escape_value);
            let values = if explode || pieces.is_empty() { pieces } else { vec![pieces.join(delimiter(style))] };
            out.extend(values.iter().map(|value| format!("{}={value}", escape_name(name))));
        }
    }
}

/// OData's `$filter` is not recognised by every server when its sign is escaped.
fn escape_name(name: &str) -> String {
    escape(name).replace("%24", "$")
}

fn bracketed(name: &str, value: &Data, out: &mut Vec<String>) {
    flatten(name, value, &mut |name, scalar| out.push(format!("{}={}", escape_name(name), escape(&scalar.to_text()))));
}

/// Visits each scalar under its name with brackets, as in `items[0][price]`.
pub fn flatten(name: &str, value: &Data, visit: &mut dyn FnMut(&str, &Data)) {
    match value {
        Data::List(items) => {
            items.iter().enumerate().for_each(|(index, item)| flatten(&format!("{name}[{index}]"), item, visit))
        }
        Data::Map(members) => {
            members.iter().for_each(|(key, member)| flatten(&format!("{name}[{key}]"), member, visit))
        }
        scalar => visit(name, scalar),
    }
}
