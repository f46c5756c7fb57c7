//! To a script the spec is ordinary data, however it is stored.

use codemode_blackbox::*;
use serde_json::{Value, json};

fn reference(name: &str) -> Value {
    json!({ "$ref": format!("#/components/schemas/{name}") })
}

fn returning(schema: Value) -> Value {
    json!({ "get": { "responses": { "200": { "content": { "application/json": { "schema": schema } } } } } })
}

const SCHEMA: &str = "const schema = (path) => spec.paths[path].get.responses[200].content['application/json'].schema;";

fn server() -> Server {
    let mut description = openapi(json!({
        "/tree": returning(reference("Tree")),
        "/wide": returning(reference("Level0")),
        "/odd": returning(json!({ "allOf": [
            { "$ref": "#/components/schemas/a~1b%20c~0" },
            { "$ref": "#/components/schemas/Leaf", "description": "sibling" },
            reference("Missing"),
            reference("Loop"),
            { "$ref": "#leaf" },
        ] })),
        "/alias": { "$ref": "#/paths/~1items~1%7Bid%7D" },
        "/items/{id}": {
            "summary": "Shared",
            "parameters": [{ "name": "id", "in": "path" }, { "name": "q", "in": "query", "description": "shared" }],
            "get": { "operationId": "read", "deprecated": true, "security": [], "parameters": [{ "name": "q", "in": "query", "description": "own" }] },
            "query": {},
            "additionalOperations": { "COPY": { "x-number": -986_999_992 } },
        },
    }));
    description["components"] = json!({ "schemas": {
        "Tree": { "properties": { "children": { "items": reference("Tree") }, "leaf": reference("Leaf") } },
        "Leaf": { "$anchor": "leaf", "type": "string", "description": "é😀", "maximum": 9223372036854775807i64 },
        "a/b c~": { "properties": { "$ref": { "type": "string" }, "__proto__": reference("Leaf") } },
        "Loop": reference("Loop"),
        "Level30": { "type": "integer" },
    } });
    for level in 0..30 {
        let next = reference(&format!("Level{}", level + 1));
        description["components"]["schemas"][format!("Level{level}")] =
            json!({ "properties": { "a": next, "b": next, "c": next } });
    }
    Setup::new(&Mock::ok(), description).start()
}

#[test]
fn references_resolve_in_every_spelling() {
    let server = server();
    let text = server.search(&format!("{SCHEMA} schema('/odd').allOf")).ok();
    let leaf = |description| {
        format!(r#"{{"$anchor":"leaf","type":"string","description":"{description}","maximum":9223372036854775807}}"#)
    };
    let expected = format!(
        r##"[{{"properties":{{"$ref":{{"type":"string"}},"__proto__":{0}}}}},{1},{{"$ref":"#/components/schemas/Missing"}},{{"$ref":"#/components/schemas/Loop"}},{0}]"##,
        leaf("é😀"),
        leaf("sibling"),
    );
    assert_eq!(text, expected);
    assert_has(server.status()["warnings"][0].as_str().unwrap(), "#/components/schemas/Missing");
}

#[test]
fn operations_keep_their_fields_and_gain_those_of_their_path() {
    let server = server();
    assert_eq!(server.search("Object.keys(spec.paths['/alias'])").json(), json!(["get", "query", "copy"]));
    assert_eq!(
        server.search("spec.paths['/items/{id}'].get").json(),
        json!({ "operationId": "read", "deprecated": true, "security": [], "summary": "Shared",
            "parameters": [{ "name": "id", "in": "path" }, { "name": "q", "in": "query", "description": "own" }] })
    );
    assert_eq!(server.search("spec.paths['/alias'].copy['x-number']").ok(), "-986999992");
    assert_eq!(server.status()["operations"], 9);
}

#[test]
fn the_spec_behaves_as_plain_data() {
    let server = server();
    for (code, expected) in [
        ("let s = schema('/tree'); for (let i = 0; i < 1000; i++) s = s.properties.children.items; s === spec.components.schemas.Tree", json!(true)),
        ("Object.entries(schema('/tree').properties).map(([key, value]) => key + typeof value)", json!(["childrenobject", "leafobject"])),
        ("({ ...schema('/tree').properties }).leaf.type", json!("string")),
        ("['/tree' in spec.paths, '/no' in spec.paths, 'leaf' in schema('/tree').properties, spec.paths['/no'] ?? 0]", json!([true, false, true, 0])),
        ("const keys = []; spec.paths['/odd']; for (const key in spec.paths) keys.push(key); keys", json!(["/tree", "/wide", "/odd", "/alias", "/items/{id}"])),
        ("[Array.isArray(schema('/odd').allOf), Array.isArray(spec.tags), Array.isArray(schema('/tree'))]", json!([true, true, false])),
        ("spec.paths['/tree'].get.responses = 5; Object.keys(spec.paths); delete spec.paths['/odd']; [spec.paths['/tree'].get, Object.keys(spec.paths).length]", json!([{ "responses": 5 }, 4])),
        ("Object.freeze(schema('/tree').properties).leaf.type", json!("string")),
        (
            "const a = schema('/tree'); a.properties.leaf.type = 'changed'; const b = structuredClone(a); b.properties.leaf.description = 'copy';
             [b.properties.children.items === b, b.properties.leaf.type, a.properties.leaf.description]",
            json!([true, "changed", "é😀"]),
        ),
        ("Object.keys(structuredClone(spec).paths).length", json!(5)),
    ] {
        let outcome = server.search(&format!("{SCHEMA} [await (async () => {{ {} }})()]", with_return(code)));
        assert_eq!(outcome.json()[0], expected, "{code}");
    }
    assert_eq!(server.search("Object.keys(spec.paths).length").ok(), "5", "a change must not outlive its call");
}

fn with_return(code: &str) -> String {
    let (before, last) = code.rsplit_once(';').unwrap_or(("", code));
    format!("{before}; return ({last})")
}

#[test]
fn serialising_is_bounded_and_names_where_it_stops() {
    let server = server();
    let tree = server.search(&format!("{SCHEMA} schema('/tree')")).json();
    assert_eq!(tree["properties"]["children"]["items"], json!({ "$circular": "#/components/schemas/Tree" }));
    assert_eq!(tree["properties"]["leaf"]["type"], "string");
    let code = format!(
        "{SCHEMA} const text = JSON.stringify(spec.paths['/wide']); [text.length < 2e6, text.includes('$circular'), text.includes('\"$ref\":\"#/components/schemas/Level')]"
    );
    assert_eq!(server.search(&code).json(), json!([true, false, true]));
    assert_eq!(server.search("spec").json()["info"]["title"], "Test");
}

#[test]
fn an_unbounded_walk_over_a_cycle_fails_and_says_so() {
    let server = server();
    for walk in [
        "const walk = (o) => typeof o === 'object' && Object.values(o).forEach(walk); walk(schema('/tree'))",
        "const queue = [schema('/tree')]; for (let o; o = queue.pop(); ) if (typeof o === 'object') queue.push(...Object.values(o))",
        "for (let s = schema('/tree'); s; ) s = s.properties.children.items",
    ] {
        let outcome = server.search(&format!("{SCHEMA} {walk}")).fails_with("cycles of $refs");
        assert!(!outcome.text.contains("timed out"), "{outcome:?}");
    }
}

#[test]
fn describe_gives_a_typescript_signature() {
    let operation = json!({
        "summary": "Add one",
        "parameters": [{ "name": "id", "in": "path", "schema": { "type": "integer" } }, { "name": "sort-by", "in": "query", "schema": { "enum": ["a", "b"] } }],
        "requestBody": { "required": true, "content": { "application/json": { "schema": { "required": ["name"], "properties": {
            "id": { "readOnly": true }, "name": { "type": ["string", "null"] }, "tags": { "items": { "oneOf": [{ "type": "string" }, { "type": "number" }] } },
        } } } } },
        "responses": { "404": {}, "204": {} },
    });
    let server = Setup::new(&Mock::ok(), openapi(json!({ "/a/{id}": { "post": operation } }))).start();
    let expected = "// Add one\napi.request({ method: \"POST\", path: \"/a/{id}\",\n  params: { id: number },\n  query: { \"sort-by\"?: \"a\" | \"b\" },\n  body: { name: string | null; tags?: (string | number)[] }\n}): Promise<{ status: 204; data: null }>";
    assert_eq!(server.search("describe('post', '/a/7')").ok(), expected);
    server.search("describe('GET', '/a')").fails_with("Nearest: POST /a/{id}");
}
