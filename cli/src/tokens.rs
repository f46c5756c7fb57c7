//! `codemode tokens`: what a model must read before its first call, with code mode and without.

use std::collections::HashMap;

use anyhow::Result;
use codemode_catalog::{Operation, Value};
use serde_json::{Map, Value as Json, json};

use crate::source;

const MAX_LEVELS: usize = 8;
const MAX_SCHEMA_BYTES: usize = 16 << 10;
const BOUND: &str = "Full schemas cover parameters and the request body, not responses. Each has its $refs inlined to at most 8 levels, and no further once it passes 16 KB; deeper ones count as bare $refs.";

#[derive(clap::Args)]
pub struct Arguments {
    /// The spec's URL or path
    spec: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(arguments: Arguments) -> Result<()> {
    let (settings, catalog, _) = source::load_spec(&arguments.spec).await?;
    let tokenizer = tiktoken_rs::o200k_base()?;
    let count = |json: &Json| tokenizer.encode_ordinary(&json.to_string()).len();
    let code_mode = count(&codemode_sidecar::tool_definitions(&settings, &catalog, &|_| true, true).into());
    let mut inlined = Inlined::default();
    let (mut full, mut minimal) = (0, 0);
    for operation in catalog.operations() {
        full += count(&full_tool(operation, &mut inlined));
        minimal += count(&minimal_tool(operation));
    }
    let (endpoints, ratio) =
        (catalog.operations().len(), |tokens: usize| (tokens as f64 / code_mode as f64 * 10.0).round() / 10.0);
    if arguments.json {
        let tokens = json!({ "codeMode": code_mode, "fullSchemas": full, "minimalSchemas": minimal });
        let ratios = json!({ "fullSchemas": ratio(full), "minimalSchemas": ratio(minimal) });
        println!(
            "{:#}",
            json!({ "endpoints": endpoints, "tokenizer": "o200k_base", "tokens": tokens, "ratios": ratios, "bound": BOUND })
        );
        return Ok(());
    }
    println!("{endpoints} endpoints; tokens of the tool definitions (o200k_base)\n");
    for (way, tokens) in [
        ("code mode, 2 tools", code_mode),
        ("a tool for each, minimal schemas", minimal),
        ("a tool for each, full schemas", full),
    ] {
        println!("  {way:<34}{tokens:>12}{:>10}×", ratio(tokens));
    }
    println!("\n{BOUND}\nMinimal schemas have the summary and the names and types of required parameters.");
    Ok(())
}

/// Large specs use the same few schemas again and again.
#[derive(Default)]
struct Inlined<'c>(HashMap<&'c str, Json>);

impl<'c> Inlined<'c> {
    fn schema(&mut self, schema: Value<'c>) -> Json {
        let inline = || {
            let mut best = schema.to_json(0);
            for deeper in (1..=MAX_LEVELS).map(|levels| schema.to_json(levels)) {
                let is_last = deeper == best || deeper.to_string().len() > MAX_SCHEMA_BYTES;
                best = deeper;
                if is_last {
                    break;
                }
            }
            best
        };
        schema.reference().map_or_else(inline, |name| self.0.entry(name).or_insert_with(inline).clone())
    }
}

fn tool(operation: Operation, description: &str, properties: Map<String, Json>) -> Json {
    let name = if operation.id().is_empty() { operation.to_string() } else { operation.id().to_owned() };
    let required: Vec<_> = required_parameters(operation).map(|parameter| parameter.get("name").text()).collect();
    json!({ "name": name, "description": description, "inputSchema": { "type": "object", "properties": properties, "required": required } })
}

fn required_parameters(operation: Operation<'_>) -> impl Iterator<Item = Value<'_>> {
    operation.value.get("parameters").items().filter(|parameter| parameter.get("required").is_true())
}

fn full_tool<'c>(operation: Operation<'c>, inlined: &mut Inlined<'c>) -> Json {
    let mut properties = Map::new();
    for parameter in operation.value.get("parameters").items() {
        let mut schema = inlined.schema(parameter.get("schema"));
        if let (Some(schema), Some(description)) = (schema.as_object_mut(), parameter.get("description").as_str()) {
            schema.insert("description".to_owned(), description.into());
        }
        properties.insert(parameter.get("name").text().to_owned(), schema);
    }
    properties.extend(operation.request().map(|(_, media)| ("body".to_owned(), inlined.schema(media.get("schema")))));
    tool(operation, operation.value.get("description").as_str().unwrap_or(operation.summary()), properties)
}

fn minimal_tool(operation: Operation) -> Json {
    let typed = |parameter: Value| {
        (
            parameter.get("name").text().to_owned(),
            json!({ "type": parameter.get("schema").get("type").as_str().unwrap_or("string") }),
        )
    };
    let body = operation.request().map(|_| ("body".to_owned(), json!({ "type": "object" })));
    tool(operation, operation.summary(), required_parameters(operation).map(typed).chain(body).collect())
}

#[cfg(test)]
mod tests {
    use codemode_protocol::budget::estimate_tokens;

    #[test]
    fn the_budget_estimate_is_at_or_a_little_above_the_real_count() {
        let tokenizer = tiktoken_rs::o200k_base().unwrap();
        let mut rng = fastrand::Rng::with_seed(7);
        let mut random = |alphabet: &str| {
            (0..6000).map(|_| rng.choice(alphabet.chars().collect::<Vec<_>>()).unwrap()).collect::<String>()
        };
        for (name, text) in [
            ("prose", include_str!("../../api/src/reference_intro.md").to_owned()),
            ("schema", codemode_api::crd().to_string()),
            ("code", include_str!("../../sandbox/js/spec.js").to_owned()),
            ("base64", random("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/")),
            ("letters", random("abcdefghijklmnopqrstuvwxyz")),
            ("hex", random("0123456789abcdef")),
            ("numbers", random("0123456789,")),
            ("chinese", random("的一是不了人我在有他这中大来上国个到说们为子和你地出道也时年")),
            ("emoji", random("😀🎉🚀🦀")),
        ] {
            let (estimate, real) = (estimate_tokens(&text), tokenizer.encode_ordinary(&text).len());
            assert!(real <= estimate && estimate <= real * 2, "{name}: estimated {estimate}, really {real}");
        }
    }
}
