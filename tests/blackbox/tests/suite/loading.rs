//! Specs load as people write and serve them, and stay current.

use std::sync::{Arc, Mutex};

use codemode_blackbox::*;
use serde_json::{Value, json};

const YAML: &str = "\
openapi: 3.0.0
info: {title: First, title: Last, version: 1.10}
x-base: &base {
a: 1, b: 2
}
x-values: [y, no, off, ~, 0x10, 007, 1e3, 2024-01-01, 340282366920938463463374607431768211456, !!str 5, {<<: *base, b: 3}]
paths:
  /a:
    get:
      description: |
        one
        two
      responses:
        200: {description: ok}
";

fn loading(bytes: impl AsRef<[u8]>) -> Setup {
    Setup::new(&Mock::ok(), json!({})).file("spec", bytes)
}

#[test]
fn yaml_reads_the_same_however_it_is_saved() {
    let windows = format!("\u{feff}{}", YAML.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [YAML.into(), windows.clone().into_bytes(), gzip(windows.as_bytes()), utf16] {
        assert_eq!(
            loading(bytes).start().search("[spec.info.title, spec['x-values'], spec.paths]").ok(),
            r#"["Last",["y","no","off",null,16,"007",1000,"2024-01-01",340282366920938463463374607431768211456,"5",{"a":1,"b":3}],{"/a":{"get":{"description":"one\ntwo\n","responses":{"200":{"description":"ok"}}}}}]"#
        );
    }
}

#[test]
fn what_is_not_a_usable_spec_is_refused_with_its_cause() {
    let bomb = (1..30).fold("a0: &a0 [xxxxxxxx]\n".to_owned(), |text, n| {
        text + &format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9))
    });
    for (bytes, message) in [
        (b"  \n".to_vec(), "is empty"),
        (b"<!DOCTYPE html><title>Sign in</title>".to_vec(), "is an HTML page"),
        (br#"{"message": "Not Found"}"#.to_vec(), "not an OpenAPI document"),
        (br#"{"openapi": "3.0.0", "paths": {"#.to_vec(), "not valid JSON"),
        (b"swagger: '1.2'".to_vec(), "has version 1.2"),
        ("[".repeat(100_000).into_bytes(), "256 levels"),
        (format!("a: {}", "[".repeat(100_000)).into_bytes(), "256 levels"),
        (bomb.into_bytes(), "aliases"),
        (gzip(&[b' '; 1 << 20]).repeat(257), "256 MB"),
    ] {
        let server = loading(bytes).launch();
        assert_eq!(server.settled()["problem"]["reason"], "SpecInvalid", "{message}");
        assert_has(&server.admin("/readyz"), message);
        server.search("1").fails_with(message);
    }
    loading(format!(r#"{{"openapi": "3.0.0", "x": {}{}}}"#, "[".repeat(255), "]".repeat(255))).start();
}

#[test]
fn swagger_is_converted() {
    let api = Mock::ok();
    let list = |name: &str, format: &str| json!({ "name": name, "in": "query", "type": "array", "items": { "type": "string" }, "collectionFormat": format });
    let description = json!({
        "swagger": "2.0", "host": api.origin.trim_start_matches("http://"), "basePath": "/v2",
        "definitions": { "Pet": { "properties": { "friend": { "$ref": "#/definitions/Pet" } } } },
        "parameters": { "pet": { "name": "pet", "in": "body", "required": true, "schema": { "$ref": "#/definitions/Pet" } } },
        "paths": {
            "/pets": {
                "get": { "parameters": [list("c", "csv"), list("s", "ssv"), list("t", "tsv"), list("p", "pipes"), list("m", "multi")] },
                "post": { "parameters": [{ "$ref": "#/parameters/pet" }] },
                "put": { "parameters": [{ "name": "tags", "in": "formData", "type": "array" }] },
                "patch": { "parameters": [{ "name": "photo", "in": "formData", "type": "file" }] },
            },
        },
        "x-ms-paths": { "/pets?op=count": { "get": {} } },
    });
    let server = Setup::new(&api, description).start();
    server.request("path: '/pets', query: { c: [1, 2], s: [1, 2], t: [1, 2], p: [1, 2], m: [1, 2] }").ok();
    assert_eq!(api.last().target, "/v2/pets?c=1,2&s=1%202&t=1%092&p=1%7C2&m=1&m=2");
    server.request("method: 'PUT', path: '/pets', body: { tags: ['a', 'b'] }").ok();
    assert_eq!(
        (api.last().header("content-type"), api.last().text().as_str()),
        ("application/x-www-form-urlencoded", "tags=a,b")
    );
    server.request("method: 'PATCH', path: '/pets', body: { photo: 'x' }").ok();
    assert_has(&api.last().text(), "name=\"photo\"; filename=");
    server.request("path: '/pets?op=count'").ok();
    assert_eq!(api.last().target, "/v2/pets?op=count");
    let schema = json!({ "properties": { "friend": { "$circular": "#/components/schemas/Pet" } } });
    assert_eq!(
        server.search("spec.paths['/pets'].post").json(),
        json!({ "requestBody": { "required": true, "content": { "application/json": { "schema": schema } } } })
    );
}

#[test]
fn other_files_are_read_only_below_the_specs_folder() {
    let root = "openapi: 3.0.0\npaths: {/a: {get: {$ref: 'ops/a.yaml'}}}\nx-outside: [{$ref: '../private.json'}, {$ref: 'link.json'}, {$ref: '..%2Fprivate.json'}]";
    let setup = loading("")
        .set(json!({ "specUrl": "file:api/root.yaml" }))
        .file("api/root.yaml", root)
        .file("private.json", r#"{"secret": 1}"#);
    let setup = setup
        .file("api/ops/a.yaml", "summary: {$ref: '../my%20words.json#/summary'}")
        .file("api/my words.json", r#"{"summary": "Found"}"#);
    std::os::unix::fs::symlink("../private.json", setup.folder.path().join("api/link.json")).unwrap();
    let found = setup.start().search("[spec.paths['/a'].get.summary, spec['x-outside'].map(Object.keys)]").json();
    assert_eq!(found, json!(["Found", [["$ref"], ["$ref"], ["$ref"]]]));
}

#[test]
fn a_spec_credential_stays_with_the_first_hop_and_references_with_the_origin() {
    let elsewhere = Mock::ok();
    let description =
        openapi(json!({ "/a": { "$ref": "a.json" }, "/b": { "$ref": format!("{}/b.json", elsewhere.origin) } }));
    let mirror = Mock::new(move |seen| {
        Reply::json(if seen.path() == "/v1/a.json" { json!({ "get": {} }) } else { description.clone() })
    });
    let target = format!("{}/v1/spec.json", mirror.origin);
    let home = Mock::new(move |_| Reply::status(302).header("location", &target));
    let settings = json!({ "specUrl": format!("{}/spec", home.origin), "specCredential": { "type": "Bearer", "secretRef": { "name": "reader" } } });
    let server = loading("").set(settings).secret("reader", json!({ "token": "reader-token" })).start();
    assert_eq!(server.status()["operations"], 1);
    assert_eq!(home.last().header("authorization"), "Bearer reader-token");
    assert_eq!(mirror.seen().iter().map(|seen| seen.header("authorization").to_owned()).collect::<Vec<_>>(), ["", ""]);
    assert!(elsewhere.seen().is_empty());
}

/// Serves whatever is in the mutex, with an ETag; `null` is an outage.
fn changing(first: Value) -> (Mock, Arc<Mutex<Value>>) {
    let current = Arc::new(Mutex::new(first));
    let served = current.clone();
    let host = Mock::new(move |seen| {
        let description = served.lock().unwrap().clone();
        let etag = format!("\"{}\"", description.to_string().len());
        match description {
            Value::Null => Reply::status(500),
            _ if seen.header("if-none-match") == etag => Reply::status(304),
            _ => Reply::json(description).header("etag", &etag),
        }
    });
    (host, current)
}

#[test]
fn a_refresh_swaps_the_spec_and_a_failed_one_keeps_the_last() {
    let (host, current) = changing(Value::Null);
    let server = loading("").set(json!({ "specUrl": host.origin, "specRefreshSeconds": 1 })).launch();
    server.wait_for_problem(json!("SpecUnreachable"));
    *current.lock().unwrap() = openapi(json!({ "/a": { "get": {} } }));
    eventually("a request with an ETag", || {
        (server.metric("codemode_spec_loads_total{outcome=\"unchanged\"}") > 0.0).then_some(())
    });
    assert!(!host.last().header("if-none-match").is_empty());
    *current.lock().unwrap() = openapi(json!({ "/a": { "get": {} }, "/b": { "get": {} } }));
    eventually("the new spec", || (server.search("Object.keys(spec.paths).length").ok() == "2").then_some(()));
    *current.lock().unwrap() = Value::Null;
    assert_eq!(server.wait_for_problem(json!("SpecUnreachable"))["ready"], true);
    assert_eq!(server.search("Object.keys(spec.paths).length").ok(), "2");
}

#[test]
fn a_refresh_cannot_loosen_policy_or_move_the_credential() {
    let (api, tagged) =
        (Mock::ok(), |tag: &str| openapi(json!({ "/a": { "get": {} }, "/b": { "get": { "tags": [tag] } } })));
    let (host, current) = changing(tagged("admin"));
    let settings =
        json!({ "specUrl": host.origin, "specRefreshSeconds": 1, "policy": { "deny": [{ "tags": ["admin"] }] } });
    let server = Setup::new(&api, json!({})).set(settings).start();
    *current.lock().unwrap() = tagged("renamed");
    assert_has(server.wait_for_problem(json!("PolicyInvalid"))["problem"]["message"].as_str().unwrap(), "tag admin");
    server.request("path: '/b'").fails_with("policy.deny[0]");
    let mut moved = tagged("admin");
    moved["components"] = json!({ "securitySchemes": { "key": { "type": "apiKey", "in": "query", "name": "q" } } });
    *current.lock().unwrap() = moved;
    server.wait_for_problem(json!("CredentialMoved"));
    let mut rebased = tagged("admin");
    rebased["servers"] = json!([{ "url": format!("{}/elsewhere", api.origin) }]);
    *current.lock().unwrap() = rebased;
    let failures = || server.metric("codemode_spec_loads_total{outcome=\"failed\"}");
    let before = failures();
    eventually("two more refusals", || (failures() >= before + 2.0).then_some(()));
    server.request("path: '/a'").ok();
    assert_eq!(api.last().target, "/a");
}

#[test]
fn a_refresh_cannot_take_one_operation_out_from_under_a_rule() {
    let tagged = |tag: &str| json!({ "get": { "tags": [tag] } });
    let first = json!({ "/keys/{id}": tagged("admin"), "/audit": tagged("admin"), "/{any}/list": tagged("open") });
    let admin = json!({ "tags": ["admin"] });
    for (policy, path, item) in [
        (json!({ "deny": [admin] }), "/keys/{id}", tagged("retagged")),
        (json!({ "deny": [admin], "unlistedPaths": "Allow" }), "/keys/{id}", json!({})),
        (
            json!({ "deny": [{ "tags": ["admin"], "paths": ["/keys/root", "/audit"] }] }),
            "/keys/{id}",
            tagged("retagged"),
        ),
        (json!({ "allow": [{ "tags": ["open"] }] }), "/keys/{id}", tagged("open")),
        (json!({ "allow": [{ "tags": ["open"] }], "unlistedPaths": "Allow" }), "/keys/root", tagged("open")),
    ] {
        let (host, current) = changing(openapi(first.clone()));
        let settings = json!({ "specUrl": host.origin, "specRefreshSeconds": 1, "policy": policy });
        let server = Setup::new(&Mock::ok(), json!({})).set(settings).start();
        current.lock().unwrap()["paths"]["/new"] = tagged("open");
        eventually("a harmless change", || (server.search("'/new' in spec.paths").ok() == "true").then_some(()));
        current.lock().unwrap()["paths"][path] = item;
        let status = server.wait_for_problem(json!("PolicyInvalid"));
        assert_has(status["problem"]["message"].as_str().unwrap(), &format!("take GET {path} out from under"));
        server.request("path: '/keys/root'").fails_with("Refused by the gate");
    }
}

#[test]
fn a_refresh_cannot_drop_a_prefix_below_which_deny_rules_hold() {
    let (api, mut first) = (Mock::ok(), openapi(json!({ "/admin": { "get": {} } })));
    first["servers"] = json!([{ "url": format!("{}/v1", api.origin) }]);
    let (host, current) = changing(first);
    let policy = json!({ "deny": [{ "paths": ["/admin"] }], "unlistedPaths": "Allow" });
    let settings = json!({ "specUrl": host.origin, "baseUrl": api.origin, "specRefreshSeconds": 1, "policy": policy });
    let server = Setup::open(&api).set(settings).start();
    current.lock().unwrap()["servers"] = json!([]);
    server.wait_for_problem(json!("PolicyInvalid"));
    server.request("path: '/v1/admin'").fails_with("policy.deny[0]");
}

#[test]
fn a_digest_pins_the_spec() {
    let digest =
        format!("sha256:{}", hex::encode(aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, YAML.as_bytes())));
    assert_eq!(loading(YAML).set(json!({ "specDigest": digest })).start().status()["specDigest"], digest);
    assert_eq!(
        loading(format!("{YAML}#")).set(json!({ "specDigest": digest })).launch().settled()["problem"]["reason"],
        "SpecDigestMismatch"
    );
}

#[test]
fn any_document_in_a_config_map_can_be_the_catalog() {
    let settings = json!({ "specUrl": null, "specConfigMapRef": { "name": "notes" }, "specFormat": "Json" });
    let api = Mock::ok();
    let server = Setup::open(&api)
        .set(settings)
        .config_map("notes", json!({ "any": r#"[{"route": "/x", "paths": 1}]"# }))
        .start();
    assert_eq!(server.search("spec").json(), json!([{ "route": "/x", "paths": 1 }]));
    assert_eq!(server.request("path: spec[0].route").ok(), "{}");
}

#[test]
fn servers_are_chosen_from_those_that_are_allowed() {
    let (api, uploads) = (Mock::ok(), Mock::ok());
    let mut description = openapi(json!({
        "/a": { "get": {} },
        "/b": { "servers": [{ "url": format!("{}/up", uploads.origin) }], "get": {}, "put": { "servers": [{ "url": "/own" }] } },
        "/c": { "get": { "servers": [{ "url": "https://other.invalid/x" }] } },
    }));
    let variables = json!({ "version": { "default": "v1" } });
    description["servers"] = json!([{ "url": "https://other.invalid" }, { "url": format!("{}/{{version}}/", api.origin), "variables": variables }]);
    let server = Setup::new(&api, description).set(json!({ "allowedHosts": [api.origin, uploads.origin] })).start();
    for options in ["path: '/a'", "path: '/b'", "method: 'PUT', path: '/b'", "path: '/c'"] {
        server.request(options).ok();
    }
    assert_eq!(api.seen().iter().map(|seen| seen.target.clone()).collect::<Vec<_>>(), ["/v1/a", "/own/b", "/v1/c"]);
    assert_eq!(uploads.last().target, "/up/b");
}
