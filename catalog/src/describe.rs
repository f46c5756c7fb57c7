//! An operation as a short TypeScript signature.

use crate::{Operation, Value};

/// About how many characters a type may take before its deepest level is left out.
const REQUEST_CHARACTERS: usize = 2400;
const RESPONSE_CHARACTERS: usize = 1200;
const MAX_LEVELS: usize = 5;
/// Unions and arrays do not count as levels, so they need a bound of their own.
const MAX_NESTING: usize = 24;
const MAX_ENUM_VALUES: usize = 16;

pub fn describe(operation: Operation) -> String {
    let mut out = format!("// {}", operation.summary().replace(['\r', '\n'], " "));
    if operation.value.get("deprecated").is_true() {
        out += " (deprecated)";
    }
    out += &format!("\napi.request({{ method: {}, path: {}", quoted(operation.method), quoted(operation.path));
    for (place, option) in [("path", "params"), ("query", "query"), ("header", "headers")] {
        let fields = operation.parameters(place).map(|parameter| {
            let in_content = parameter.get("content").entries().next().map(|(_, media)| media.get("schema"));
            let schema = in_content.unwrap_or(parameter.get("schema"));
            let is_required = place == "path" || parameter.get("required").is_true();
            format!(
                "{}: {}",
                field_name(parameter.get("name").text(), is_required),
                type_within(schema, 400, "readOnly")
            )
        });
        let fields: Vec<String> = fields.collect();
        if !fields.is_empty() {
            out += &format!(",\n  {option}: {{ {} }}", fields.join("; "));
        }
    }
    if let Some((media_type, media)) = operation.request() {
        let name = field_name("body", operation.value.get("requestBody").get("required").is_true());
        out += &format!(",\n  {name}: {}", type_within(media.get("schema"), REQUEST_CHARACTERS, "readOnly"));
        let types: Vec<String> =
            operation.request_content().entries().map(|(media_type, _)| quoted(media_type)).collect();
        if media_type != "application/json" || types.len() > 1 {
            out += &format!(",\n  contentType?: {}", types.join(" | "));
        }
    }
    let (status, data) = match operation.response() {
        Some((status, Some((_, media)))) => {
            (status, type_within(media.get("schema"), RESPONSE_CHARACTERS, "writeOnly"))
        }
        Some((status, None)) => (status, "null".to_owned()),
        None => ("", "unknown".to_owned()),
    };
    let status = if status.parse::<u16>().is_ok() { status } else { "number" };
    out + &format!("\n}}): Promise<{{ status: {status}; data: {data} }}>")
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn field_name(name: &str, is_required: bool) -> String {
    let is_identifier =
        name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    (if is_identifier { name.to_owned() } else { quoted(name) }) + if is_required { "" } else { "?" }
}

/// The type to as many levels as fit. The first level is always written, so that no field goes unnamed.
fn type_within(schema: Value, characters: usize, hidden_by: &'static str) -> String {
    let render = |levels, fuel| {
        let mut writer = TypeWriter { hidden_by, fuel, ancestors: Vec::new() };
        let text = writer.schema(schema, levels);
        (text, writer.fuel > 0)
    };
    let mut best = render(1, 5000).0;
    for levels in 2..=MAX_LEVELS {
        let (text, is_whole) = render(levels, characters);
        if !is_whole || text.len() > characters || text == best {
            break;
        }
        best = text;
    }
    best
}

struct TypeWriter<'d> {
    /// Properties with this mark do not travel in this direction.
    hidden_by: &'static str,
    /// Schemas that may still be visited.
    fuel: usize,
    ancestors: Vec<Value<'d>>,
}

impl<'d> TypeWriter<'d> {
    fn schema(&mut self, schema: Value<'d>, levels: usize) -> String {
        self.fuel = self.fuel.saturating_sub(1);
        let repeats = self.ancestors.iter().any(|ancestor| ancestor.target() == schema.target());
        if self.fuel == 0 || repeats || self.ancestors.len() > MAX_NESTING {
            return object_name(schema);
        }
        self.ancestors.push(schema);
        let mut parts: Vec<String> = schema.get("allOf").items().map(|part| self.schema(part, levels)).collect();
        let choices = schema.get("oneOf").items().chain(schema.get("anyOf").items());
        let choices = joined(choices.map(|choice| self.schema(choice, levels)).collect(), " | ");
        let own = self.own_type(schema, levels);
        self.ancestors.pop();
        parts.extend([own, choices]);
        if parts.iter().any(|part| part != "object" && part != "unknown") {
            parts.retain(|part| part != "object");
        }
        parts.retain(|part| part != "unknown");
        if parts.len() > 1 {
            parts = parts.into_iter().map(grouped).collect();
        }
        joined(parts, " & ") + if schema.get("nullable").is_true() { " | null" } else { "" }
    }

    fn own_type(&mut self, schema: Value<'d>, levels: usize) -> String {
        let constant = Some(schema.get("const")).filter(|constant| constant.exists());
        let values = schema.get("enum").items().chain(constant).take(MAX_ENUM_VALUES + 1);
        let mut values: Vec<String> = values.map(|value| value.to_json(0).to_string()).collect();
        if let Some(overflow) = values.get_mut(MAX_ENUM_VALUES) {
            *overflow = "string /* more */".to_owned();
        }
        if !values.is_empty() {
            return joined(values, " | ");
        }
        joined(type_names(schema).into_iter().map(|name| self.named_type(schema, name, levels)).collect(), " | ")
    }

    fn named_type(&mut self, schema: Value<'d>, name: &str, levels: usize) -> String {
        match name {
            "integer" | "number" => "number".to_owned(),
            "file" => "Blob".to_owned(),
            "string" if schema.get("format").text() == "binary" => "Blob".to_owned(),
            "string" | "boolean" | "null" => name.to_owned(),
            "array" => grouped(self.schema(schema.get("items"), levels)) + "[]",
            "object" if levels == 0 => object_name(schema),
            "object" => self.object(schema, levels - 1),
            _ => "unknown".to_owned(),
        }
    }

    fn object(&mut self, schema: Value<'d>, levels: usize) -> String {
        let required: foldhash::HashSet<&str> = schema.get("required").items().map(Value::text).collect();
        let mut fields = Vec::new();
        for (name, property) in schema.get("properties").entries() {
            if !property.get(self.hidden_by).is_true() {
                fields.push(format!(
                    "{}: {}",
                    field_name(name, required.contains(name)),
                    self.schema(property, levels)
                ));
            }
        }
        if schema.get("additionalProperties").is_object() {
            fields.push(format!("[key: string]: {}", self.schema(schema.get("additionalProperties"), levels)));
        }
        if fields.is_empty() { "object".to_owned() } else { format!("{{ {} }}", fields.join("; ")) }
    }
}

/// The declared types, or the one that the schema's keywords imply.
pub(crate) fn type_names(schema: Value<'_>) -> Vec<&str> {
    let declared = schema.get("type");
    let names: Vec<&str> = declared.as_str().into_iter().chain(declared.items().map(Value::text)).collect();
    let implied = [("properties", "object"), ("additionalProperties", "object"), ("items", "array")];
    let implied = implied.into_iter().find(|(keyword, _)| schema.get(keyword).exists()).map(|(_, name)| name);
    if names.is_empty() { implied.into_iter().collect() } else { names }
}

fn object_name(schema: Value) -> String {
    schema.reference_name().map_or("object".to_owned(), |name| name.replace(|c: char| !c.is_alphanumeric(), "_"))
}

fn joined(parts: Vec<String>, separator: &str) -> String {
    let distinct: indexmap::IndexSet<String> = parts.into_iter().collect();
    if distinct.is_empty() { "unknown".to_owned() } else { Vec::from_iter(distinct).join(separator) }
}

/// In parentheses if it is a union or an intersection at its top level.
fn grouped(text: String) -> String {
    let mut depth = 0;
    let is_compound = text.chars().any(|c| {
        depth += i32::from(matches!(c, '{' | '(')) - i32::from(matches!(c, '}' | ')'));
        depth == 0 && matches!(c, '|' | '&')
    });
    if is_compound { format!("({text})") } else { text }
}
