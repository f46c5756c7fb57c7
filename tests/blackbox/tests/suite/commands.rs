//! The command line.

use std::{
    io::{BufRead, BufReader, Write},
    path::Path,
    process::Stdio,
};

use codemode_blackbox::*;
use serde_json::{Value, json};

/// Whether it succeeded, its output and its errors.
fn run(arguments: &[&str]) -> (bool, String, String) {
    let output = binary().args(arguments).output().unwrap();
    (output.status.success(), String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

fn in_project(path: &str) -> String {
    format!("{}/../../{path}", env!("CARGO_MANIFEST_DIR"))
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

#[test]
fn the_demo_runs_and_ends() {
    let (succeeded, output, errors) = run(&["demo"]);
    assert!(succeeded, "{errors}");
    ["path: \"/orders\"", r#""looked_at":5,"ordered":"Frankenstein""#, "mcpServers"]
        .iter()
        .for_each(|part| assert_has(&output, part));
}

#[test]
fn generated_files_are_current() {
    for (what, path) in [
        ("crd", "crds/codemodeapis.yaml"),
        ("crd", "charts/codemode/files/crd.yaml"),
        ("reference", "docs/codemodeapi.md"),
    ] {
        assert!(
            run(&["generate", what]).1 == std::fs::read_to_string(in_project(path)).unwrap(),
            "{path} is stale; run `make generate`"
        );
    }
}

#[test]
fn check_refuses_what_the_cluster_refuses() {
    let folder = Folder::default();
    let cases: Vec<Value> =
        serde_json::from_str(&std::fs::read_to_string(in_project("tests/invalid-resources.json")).unwrap()).unwrap();
    for case in cases {
        let mut resource = json!({ "apiVersion": "codemode.dev/v1alpha1", "kind": "CodemodeApi", "metadata": { "name": case["name"].as_str().unwrap_or("a") },
            "spec": { "specUrl": "https://specs.invalid/a", "allowedHosts": ["api.invalid"] } });
        resource["spec"].as_object_mut().unwrap().extend(case["spec"].as_object().unwrap().clone());
        let (succeeded, _, errors) =
            run(&["check", "--offline", "-f", text(&folder.write("a.json", resource.to_string()))]);
        assert!(!succeeded, "{case}");
        assert_has(&errors, case["says"].as_str().unwrap());
    }
    for example in std::fs::read_dir(in_project("examples")).unwrap() {
        let (succeeded, _, errors) = run(&["check", "--offline", "-f", text(&example.unwrap().path())]);
        assert!(succeeded, "{errors}");
    }
}

#[test]
fn check_reads_a_manifest_as_people_write_it_and_lists_gets_that_write() {
    let folder = Folder::default();
    folder.write(
        "spec.json",
        openapi(json!({ "/auth.revoke": { "get": {} }, "/auth.test": { "get": {} }, "/chat.post": { "post": {} } }))
            .to_string(),
    );
    let manifest = "\u{feff}---\r\n# mine\r\n---\r\napiVersion: codemode.dev/v1alpha1\r\nkind: CodemodeApi\r\nmetadata: {name: no, name: chat}\r\nspec:\r\n  <<: {specUrl: 'file:spec.json'}\r\n  allowedHosts: [chat.invalid]\r\n  limits:\r\n  policy: {readOnly: yes}\r\n";
    let (succeeded, output, errors) = run(&["check", "-f", text(&folder.write("chat.yaml", manifest))]);
    assert!(succeeded, "{errors}");
    ["2 of 3 operations", "GET /auth.revoke"].iter().for_each(|part| assert_has(&output, part));
    assert!(!output.contains("auth.test"));
    assert_has(
        &run(&[
            "check",
            "-f",
            text(&folder.write("base.yaml", format!("{manifest}  baseUrl: https://other.invalid\r\n"))),
        ])
        .2,
        "not on an allowed host",
    );
}

#[test]
fn init_writes_a_manifest_that_check_accepts() {
    let (folder, mut description) = (Folder::default(), openapi(json!({})));
    description["info"]["title"] = json!("The Acme Shop API\n---\nkind: Pod");
    description["servers"] = json!([{ "url": "http://plain.invalid" }, { "url": "https://api.acme.invalid:8443/v1" }]);
    description["components"] =
        json!({ "securitySchemes": { "key": { "type": "apiKey", "in": "header", "name": "X-Key" } } });
    let (succeeded, manifest, notes) = run(&["init", text(&folder.write("spec.json", description.to_string()))]);
    assert!(succeeded, "{notes}");
    assert_has(&notes, "in the header \"X-Key\" to: api.acme.invalid:8443");
    assert_has(
        &run(&["check", "-f", text(&folder.write("api.yaml", manifest))]).1,
        "acme-shop: valid\n  0 of 0 operations are available, at https://api.acme.invalid:8443/v1",
    );
}

#[test]
fn spec_token_and_keys_come_from_loopback_only_if_an_allow_list_names_it() {
    let source = Mock::new(|_| Reply::json(openapi(json!({}))));
    let jwt = |jwt| json!({ "callers": { "type": "Jwt", "jwt": jwt } });
    let oauth = json!({ "type": "OAuth2ClientCredentials", "secretRef": { "name": "app" }, "tokenUrl": source.origin });
    for (field, settings) in [
        ("specUrl", json!({ "specUrl": source.origin })),
        ("tokenUrl", json!({ "secretRef": null, "credentials": [oauth] })),
        ("jwksUrl", jwt(json!({ "issuer": "me", "audience": "mcp", "jwksUrl": source.origin }))),
        ("issuer", jwt(json!({ "issuer": source.origin, "audience": "mcp" }))),
    ] {
        let setup = Setup::open(&source).secret("app", json!({ "clientId": "id", "clientSecret": "secret" }));
        let setup = setup.set(settings).set(json!({ "allowedHosts": ["api.invalid"] }));
        for command in ["serve", "check"] {
            let (succeeded, _, errors) = run(&[command, "-f", text(&setup.manifest())]);
            assert!(!succeeded && source.seen().is_empty(), "{command} with {field}");
            assert_has(&errors, &format!("{field} cannot be used: it is on loopback"));
            assert_has(&errors, &format!("Add {} to anonymousHosts", source.origin));
        }
        setup.set(json!({ "anonymousHosts": [source.origin] })).start();
        source.take();
    }
}

#[test]
fn init_allows_loopback_only_as_far_as_a_spec_there_needs() {
    let (folder, source) = (Folder::default(), Mock::new(|_| Reply::json(openapi(json!({})))));
    for (host, is_added) in [("api.invalid", true), ("http://localhost:1", false)] {
        let (succeeded, manifest, notes) = run(&["init", &source.origin, "--allow-host", host]);
        assert!(succeeded, "{notes}");
        assert_eq!([&manifest, &notes].map(|text| text.contains("anonymousHosts")), [is_added; 2]);
        assert_has(&run(&["check", "-f", text(&folder.write("api.yaml", manifest))]).1, "valid");
    }
}

#[test]
fn call_prints_the_result_and_fails_with_the_script() {
    let server = Setup::open(&Mock::ok()).start();
    assert_eq!(
        run(&["call", "execute", "--url", &server.url, "console.log('x'); 6 * 7"]),
        (true, "42\n".to_owned(), "Logs:\nx\n".to_owned())
    );
    let (succeeded, _, errors) = run(&["call", "search", "--url", &server.url, "throw 'no'"]);
    assert!(!succeeded && errors.contains("Uncaught no"));
    assert_has(&run(&["call", "search", "--url", &server.url, "--token", "wrong", "1"]).2, "CODEMODE_MCP_TOKEN");
}

#[test]
fn every_command_has_help_and_completions() {
    let completions = run(&["completions", "bash"]).1;
    for command in ["demo", "init", "check", "serve", "call", "tokens", "fetch-model", "operator", "gate", "sandbox"] {
        assert_has(&run(&[command, "--help"]).1, &format!("Usage: codemode {command}"));
        assert_has(&completions, command);
    }
}

#[test]
fn record_answers_from_examples_and_sends_nothing() {
    let api = Mock::ok();
    let answering = |media: Value| json!({ "responses": { "201": { "content": { "application/json": media } } } });
    let paths = json!({ "/a/{id}": { "post": answering(json!({ "examples": { "x": { "value": { "n": 7 } } } })), "get": answering(json!({ "schema": { "properties": { "s": { "enum": ["on"] } } } })) } });
    let server = Setup::new(&api, openapi(paths))
        .set(json!({ "secretRef": { "name": "not-yet" } }))
        .arguments(&["--record", "requests.jsonl"])
        .start();
    assert_eq!(
        server.request("method: 'POST', path: '/a/1', query: { q: 'é' }, body: { id: 2n ** 64n }").json(),
        json!({ "n": 7 })
    );
    assert_eq!(server.request("path: '/a/1'").json(), json!({ "s": "on" }));
    let expected = format!(
        r#"{{"method":"POST","url":"{}/a/1?q=%C3%A9","path":"/a/1","query":[["q","é"]],"operation":"POST /a/{{id}}","operationId":null,"headers":{{"content-type":"application/json"}},"body":{{"id":18446744073709551616}}}}"#,
        api.origin
    );
    assert_eq!(server.setup.folder.read("requests.jsonl").lines().next().unwrap(), expected);
    assert!(api.seen().is_empty());
}

#[test]
fn stdio_serves_from_flags_and_stops_a_cancelled_call() {
    let (api, folder) = (Mock::new(|_| Reply::status(204).after(20)), Folder::default());
    let (spec, secret) = (
        folder.write("spec.json", openapi(json!({ "/a": { "get": {} } })).to_string()),
        folder.write("token", "from-a-file\n"),
    );
    let mut command = binary();
    command.args([
        "serve",
        "--stdio",
        "--spec",
        text(&spec),
        "--allow-host",
        &api.origin,
        "--base-url",
        &format!("{}/v1", api.origin),
        "--secret-file",
        text(&secret),
    ]);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(std::fs::File::create(folder.path().join("log")).unwrap())
        .spawn()
        .unwrap();
    let (mut input, mut output) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    let mut send = |mut message: Value| {
        message["jsonrpc"] = json!("2.0");
        writeln!(input, "{message}").unwrap();
    };
    let call = |id: u32, code: &str| json!({ "id": id, "method": "tools/call", "params": { "name": "execute", "arguments": { "code": code } } });
    send(
        json!({ "id": 0, "method": "initialize", "params": { "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } } }),
    );
    assert_has(&output.next().unwrap().unwrap(), "codemode");
    send(json!({ "method": "notifications/initialized" }));
    send(call(1, "while (true) await api.request({ path: '/a' })"));
    let first = eventually("a request", || api.seen().pop());
    assert_eq!((first.target.as_str(), first.header("authorization")), ("/v1/a", "Bearer from-a-file"));
    send(json!({ "method": "notifications/cancelled", "params": { "requestId": 1 } }));
    eventually("the call to stop", || folder.read("log").contains(r#""outcome":"cancelled""#).then_some(()));
    send(call(2, "6 * 7"));
    assert!(output.any(|line| line.unwrap().contains(r#""text":"42""#)));
    drop(input);
    assert!(child.wait().unwrap().success());
}
