//! The two tools: their definitions, which teach the whole contract in few tokens, and their input.

use codemode_api::CodemodeApiSpec;
use codemode_catalog::{Catalog, Operation, placeholders};
use codemode_protocol::{Tool, budget::estimate_tokens};
use serde_json::{Map, Value, json};

use crate::search::Query;

/// Text from the spec is cut to these, so that no spec can make the definitions grow.
const TITLE_TOKENS: usize = 16;
const EXAMPLE_TOKENS: usize = 44;

pub enum Input {
    Code(String),
    Find(Query),
}

impl Input {
    pub fn parse(tool: Tool, mut arguments: Map<String, Value>) -> Result<Self, String> {
        // Clients that must fill every field send the unused ones empty.
        arguments.retain(|_, value| !value.is_null() && value != "");
        // Models often quote numbers.
        if let Some(limit) = arguments.get("limit").and_then(|limit| limit.as_str()?.parse::<i64>().ok()) {
            arguments["limit"] = limit.into();
        }
        let asks_to_find = arguments.contains_key("query") || arguments.contains_key("tag");
        match (tool, arguments.remove("code")) {
            (Tool::Search, Some(_)) if asks_to_find => Err("Give one of code, query and tag.".to_owned()),
            (_, Some(Value::String(code))) => Ok(Self::Code(code)),
            (Tool::Search, None) if asks_to_find => serde_path_to_error::deserialize(Value::from(arguments))
                .map(Self::Find)
                .map_err(|error| error.to_string()),
            (Tool::Search, _) => {
                Err("Give query, tag, or code as a string such as \"async () => spec.info\".".to_owned())
            }
            (Tool::Execute, _) => {
                Err("Give code as a string: an async arrow function that calls api.request.".to_owned())
            }
        }
    }
}

/// The options of a request that runs on this spec as it is: the simplest read, or failing that the simplest request.
fn example<'c>(operations: impl Iterator<Item = Operation<'c>>) -> Option<(String, String)> {
    let blanks = |operation: Operation<'c>| placeholders(operation.template()).filter_map(|(_, name)| name);
    let cost = |operation: &Operation<'c>| {
        let required =
            operation.value.get("parameters").items().filter(|parameter| parameter.get("required").is_true());
        (
            operation.method != "GET",
            required.count() + blanks(*operation).count(),
            operation.path.len() < 2,
            operation.path.len(),
        )
    };
    let operation = operations.min_by_key(cost)?;
    let (method, path) = (json!(operation.method), json!(operation.path));
    let params: Map<_, _> =
        blanks(operation).map(|name| (name.trim_matches(['+', '*']).to_owned(), json!(1))).collect();
    let params = if params.is_empty() { String::new() } else { format!(",params:{}", Value::from(params)) };
    let both = (format!("{method},{path}"), format!("{{method:{method},path:{path}{params}}}"));
    // A write is no example to copy.
    (operation.method == "GET" && estimate_tokens(&both.1) <= EXAMPLE_TOKENS).then_some(both)
}

/// As `tools/list` gives them. `is_visible` says which operations policy leaves, by index.
pub fn definitions(
    spec: &CodemodeApiSpec,
    catalog: &Catalog,
    is_visible: &dyn Fn(usize) -> bool,
    can_write: bool,
) -> Vec<Value> {
    let visible = || catalog.operations().filter(|operation| is_visible(operation.index));
    let mut title =
        catalog.root().get("info").get("title").text().split_whitespace().take(8).collect::<Vec<_>>().join(" ");
    title.truncate(title.floor_char_boundary(80));
    while estimate_tokens(&title) > TITLE_TOKENS {
        title.pop();
    }
    let (title, global) = (if title.is_empty() { "the API" } else { &title }, &spec.catalog_global_name);
    let (search_example, execute_example) = match example(visible()) {
        Some((named, options)) => (format!("describe({named})"), format!("(await api.request({options})).data")),
        None if catalog.is_openapi() => {
            (format!("Object.keys({global}.paths).slice(0,9)"), format!("Object.keys({global}.paths).length"))
        }
        None => (format!("Object.keys({global})"), format!("Object.keys({global}).length")),
    };
    let shape = match catalog.is_openapi() {
        true => format!(
            "{global}: OpenAPI {{info,servers,tags,components,paths:{{[path]:{{[method]:{{summary,tags,parameters,requestBody,responses}}}}}}}}, $refs resolved"
        ),
        false => format!("{global}: a JSON document about the API"),
    };
    let search = format!(
        "Find operations of {title} ({}). Give query (plain words), tag, or code: an async arrow function with no network that can use\n\
         {shape}\n\
         describe(method,path): TypeScript signature\n\
         await searchEndpoints({{query|tag,method,limit}})\n\
         Example: async()=>{search_example}",
        visible().count()
    );
    let globals = match spec.globals.keys().map(String::as_str).collect::<Vec<_>>().join(", ") {
        names if names.is_empty() => names,
        names => format!(" Also: {names}."),
    };
    let execute = format!(
        "Call {title}{}. code is an async arrow function with search's globals and\n\
         await api.request({{method,path,params,query,headers,body,contentType}}): {{status,headers,data}}; params fills {{placeholders}}; non-2xx throws\n\
         for await(const item of api.paginate(sameOptions)): all pages\n\
         Auth is added. Return only what you need.{globals}\n\
         Example: async()=>{execute_example}",
        if can_write { "" } else { " (read-only)" },
    );
    let with_own = |text: String, own: &Option<String>| own.iter().fold(text, |text, own| format!("{text}\n{own}"));
    let text = json!({ "type": "string" });
    vec![
        json!({
            "name": Tool::Search.name(),
            "description": with_own(search, &spec.descriptions.search),
            "inputSchema": { "type": "object", "properties": { "query": text, "tag": text, "method": text, "limit": { "type": "integer" }, "code": text } },
            "annotations": { "readOnlyHint": true, "openWorldHint": false },
        }),
        json!({
            "name": Tool::Execute.name(),
            "description": with_own(execute, &spec.descriptions.execute),
            "inputSchema": { "type": "object", "properties": { "code": text }, "required": ["code"] },
            "annotations": { "readOnlyHint": !can_write, "destructiveHint": can_write, "openWorldHint": true },
        }),
    ]
}
