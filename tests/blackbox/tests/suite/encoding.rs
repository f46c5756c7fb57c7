//! The bytes on the wire.

use codemode_blackbox::*;
use serde_json::{Value, json};

#[test]
fn parameters_follow_their_style() {
    let (list, map) = ("['a b', 'c,d']", "{ R: 1, G: 'x' }");
    let cases = [
        ("query", json!({}), list, "?p=a%20b&p=c%2Cd"),
        ("query", json!({ "explode": false }), list, "?p=a%20b,c%2Cd"),
        ("query", json!({}), map, "?R=1&G=x"),
        ("query", json!({ "explode": false }), map, "?p=R,1,G,x"),
        ("query", json!({ "style": "spaceDelimited" }), "[1, 2]", "?p=1%202"),
        ("query", json!({ "style": "pipeDelimited" }), "[1, 2]", "?p=1%7C2"),
        ("query", json!({ "style": "deepObject" }), "{ a: { b: [1] } }", "?p%5Ba%5D%5Bb%5D%5B0%5D=1"),
        (
            "query",
            json!({ "content": { "application/json": {} } }),
            "{ a: 2n ** 64n }",
            "?p=%7B%22a%22%3A18446744073709551616%7D",
        ),
        ("query", json!({ "allowReserved": true }), "'a/b:c&d#'", "?p=a/b:c%26d%23"),
        ("query", json!({}), "new Date(0)", "?p=1970-01-01T00%3A00%3A00.000Z"),
        ("query", json!({ "schema": { "type": "string" } }), "{ a: [1] }", "?p=%7B%22a%22%3A%5B1%5D%7D"),
        ("query", json!({}), "false", "?p=false"),
        ("query", json!({}), "''", "?p="),
        ("query", json!({}), "undefined", ""),
        ("path", json!({}), "'a/b?c#é%'", "/a%2Fb%3Fc%23%C3%A9%25"),
        ("path", json!({ "x-multi-segment": true }), "'a/b c'", "/a/b%20c"),
        ("path", json!({}), "0", "/0"),
        ("path", json!({}), list, "/a%20b,c%2Cd"),
        ("path", json!({ "explode": true }), map, "/R=1,G=x"),
        ("path", json!({ "style": "label", "explode": true }), "[1, 2]", "/.1.2"),
        ("path", json!({ "style": "matrix" }), "[1, 2]", "/;p=1,2"),
        ("path", json!({ "style": "matrix", "explode": true }), "[1, 2]", "/;p=1;p=2"),
    ];
    let path = |index: usize| format!("/{index}{}", if cases[index].0 == "path" { "/{p}" } else { "" });
    let paths = cases.iter().enumerate().map(|(index, (place, declaration, ..))| {
        let mut parameter = declaration.clone();
        (parameter["name"], parameter["in"]) = (json!("p"), json!(place));
        (path(index), json!({ "get": { "parameters": [parameter] } }))
    });
    let api = Mock::ok();
    let server = Setup::new(&api, openapi(paths.collect())).start();
    for (index, (place, _, value, expected)) in cases.iter().enumerate() {
        server
            .request(&format!(
                "path: '{}', {}: {{ p: {value} }}",
                path(index),
                if *place == "path" { "params" } else { "query" }
            ))
            .ok();
        assert_eq!(api.last().target, format!("/{index}{expected}"));
    }
    server.request("path: '/0?x=1%2B1&p=old', query: { p: 'new', f: { a: 1 } }, headers: { 'X-List': [1, 2], 'X-None': undefined }, includeAuthToken: false").ok();
    let seen = api.last();
    assert_eq!(
        (seen.target.as_str(), seen.header("x-list"), seen.header("x-none")),
        ("/0?x=1%2B1&p=new&f%5Ba%5D=1", "1,2", "")
    );
    assert_eq!(seen.header("authorization"), format!("Bearer {TOKEN}"));
    assert!(seen.header("user-agent").starts_with("codemode/"));
    server.request("path: '/0', query: new URLSearchParams([['a', '1'], ['a', '2']])").ok();
    assert_eq!(api.last().target, "/0?a=1&a=2");
}

fn taking(content: Value) -> Value {
    json!({ "post": { "requestBody": { "content": content } } })
}

#[test]
fn bodies_are_encoded_as_the_operation_says() {
    const FORM: &str = "application/x-www-form-urlencoded";
    let pet = json!({ "xml": { "name": "pet" }, "properties": { "id": { "xml": { "attribute": true } }, "tags": { "xml": { "wrapped": true }, "items": { "xml": { "name": "tag" } } } } });
    let api = Mock::ok();
    let paths = json!({
        "/json": taking(json!({ "application/xml": {}, "application/json": {} })),
        "/vendor": taking(json!({ "application/vnd.api+json": {} })),
        "/patch": taking(json!({ "application/json-patch+json": {}, "application/merge-patch+json": {} })),
        "/form": taking(json!({ FORM: { "encoding": { "expand": { "style": "deepObject", "explode": true } } } })),
        "/text": taking(json!({ "text/plain": {} })),
        "/xml": taking(json!({ "application/xml": { "schema": pet } })),
        "/raw": taking(json!({ "application/octet-stream": {} })),
    });
    let server = Setup::new(&api, openapi(paths)).start();
    for (options, media_type, body) in [
        ("'/json', body: { id: 2n ** 64n, é: [null] }", "application/json", r#"{"id":18446744073709551616,"é":[null]}"#.as_bytes()),
        ("'/json', body: false", "application/json", b"false"),
        ("'/json', body: 0", "application/json", b"0"),
        ("'/vendor', body: ''", "application/vnd.api+json", b"\"\""),
        ("'/json', body: JSON.stringify({ a: 1 })", "application/json", br#"{"a":1}"#),
        ("'/vendor', body: 'as is', rawBody: true", "application/vnd.api+json", b"as is"),
        ("'/json', body: { a: 1 }, contentType: 'application/x-own+json'", "application/x-own+json", br#"{"a":1}"#),
        ("'/json', body: { a: 1 }, headers: { 'Content-Type': 'application/x-www-form-urlencoded' }", FORM, b"a=1"),
        ("'/patch', body: { a: 1 }", "application/merge-patch+json", br#"{"a":1}"#),
        ("'/patch', body: []", "application/json-patch+json", b"[]"),
        ("'/form', body: { n: 'a&b', expand: ['x'], items: [{ price: 1 }], meta: { k: null }, l: [1, 2] }", FORM, b"n=a%26b&expand%5B0%5D=x&items%5B0%5D%5Bprice%5D=1&meta%5Bk%5D=&l=1&l=2"),
        ("'/form', body: new URLSearchParams('a=1&a=2')", FORM, b"a=1&a=2"),
        ("'/text', body: 'é\\n'", "text/plain", "é\n".as_bytes()),
        ("'/form', body: JSON.stringify({ a: 1 })", FORM, b"a=1"),
        ("'/form', body: null", "", b""),
        ("'/json', body: null", "application/json", b"null"),
        ("'/text', body: ''", "text/plain", b""),
        ("'/xml', body: '<a/>'", "application/xml", b"<a/>"),
        ("'/xml', body: { id: 1, name: '<&>', tags: ['a'] }", "application/xml", br#"<?xml version="1.0" encoding="UTF-8"?><pet id="1"><name>&lt;&amp;&gt;</name><tags><tag>a</tag></tags></pet>"#),
        ("'/raw', body: Uint8Array.of(9, 0, 255, 9).subarray(1, 3)", "application/octet-stream", &[0, 255]),
        ("'/raw', body: new Blob(['x'])", "application/octet-stream", b"x"),
    ] {
        server.request(&format!("method: 'POST', path: {options}")).ok();
        assert_eq!((api.last().header("content-type"), api.last().body.as_ref()), (media_type, body), "{options}: {}", api.last().text());
    }
    server.request("method: 'POST', path: '/json'").ok();
    assert_eq!((api.last().header("content-type"), api.last().header("content-length")), ("", "0"));
}

#[test]
fn multipart_carries_files_exactly() {
    let api = Mock::ok();
    let server = Setup::new(&api, openapi(json!({ "/up": taking(json!({ "multipart/form-data": { "encoding": { "raw": { "contentType": "image/png" } } } })) }))).start();
    let parts = |code: &str| {
        server.execute(code).ok();
        let seen = api.last();
        let boundary = seen.header("content-type").strip_prefix("multipart/form-data; boundary=").unwrap().to_owned();
        seen.body
            .iter()
            .map(|byte| *byte as char)
            .collect::<String>()
            .replace(&format!("--{boundary}"), "--")
            .replace("Content-Disposition: form-data; ", "")
            .replace("\r\n", "|")
    };
    assert_eq!(
        parts(
            "api.request({ method: 'POST', path: '/up', body: { n: 1, o: { a: 1 }, f: [new File(['x'], 'a\"\\r\\n.txt', { type: 'text/plain' })], raw: Uint8Array.of(0, 255) } })"
        ),
        "--|name=\"n\"||1|--|name=\"o\"|Content-Type: application/json||{\"a\":1}|--|name=\"f\"; filename=\"a%22%0D%0A.txt\"|Content-Type: text/plain||x|--|name=\"raw\"; filename=\"blob\"|Content-Type: image/png||\0ÿ|----|"
    );
    assert_eq!(
        parts(
            "const body = new FormData(); body.append('a', 1); body.append('a', new Blob(['y']), 'y.bin'); fetch('/up', { method: 'POST', body })"
        ),
        "--|name=\"a\"||1|--|name=\"a\"; filename=\"y.bin\"|Content-Type: application/octet-stream||y|----|"
    );
}

#[test]
fn vendors_ways_of_telling_operations_apart_are_followed() {
    let action = |name: &str| json!({ "get": { "operationId": name, "parameters": [{ "name": "Action", "in": "query", "required": true, "schema": { "enum": [name] } }] } });
    let google = json!({ "post": { "parameters": [{ "name": "$.xgafv", "in": "query" }] } });
    let api = Mock::ok();
    let server = Setup::new(
        &api,
        openapi(
            json!({ "/#Action=Add": action("Add"), "/#Action=List": action("List"), "/v1/{topic}:publish": google }),
        ),
    )
    .start();
    for (options, target, operation) in [
        ("path: '/#Action=List'", "/?Action=List", "List"),
        ("path: '/?Action=List'", "/?Action=List", "List"),
        ("path: '/', query: { Action: 'List' }", "/?Action=List", "List"),
        (
            "method: 'POST', path: '/v1/{topic}:publish', params: { topic: 'projects/p' }",
            "/v1/projects/p:publish",
            "POST /v1/{topic}:publish",
        ),
    ] {
        server.request(options).ok();
        assert_eq!(
            (api.last().target.as_str(), &server.audit().iter().rev().nth(1).unwrap()["operation"]),
            (target, &json!(operation))
        );
    }
}

#[test]
fn mistakes_are_named_and_nothing_is_sent() {
    let api = Mock::new(|_| Reply::status(422));
    let required = json!([{ "name": "since", "in": "query", "required": true }]);
    let paths = json!({ "/repos/{owner}/issues": { "get": { "parameters": required } }, "/users": taking(json!({ "application/json": { "schema": { "required": ["name"] } } })) });
    let server = Setup::new(&api, openapi(paths)).start();
    for (options, message) in [
        ("path: '/repos/{owner}/issues'", "{owner}"),
        ("path: '/repos/{owner}/issues', params: { owner: '' }", "{owner}"),
        ("path: '/repos/a/issues', params: { state: 1 }", "params.state"),
        ("path: '/users', data: {}", "Unknown option \"data\""),
        ("url: '/users'", "path"),
        ("path: '/repos/:owner/issues', params: { owner: 'zz' }", "fills no {owner}"),
        ("path: '/repos/{owner}/issues', params: { owner: Promise.resolve(1) }", "params.owner is a promise"),
        ("path: '/repos/a/issues', query: { n: NaN }", "query.n is NaN"),
        ("path: '/repos/a/issues', query: { ['k'.repeat(1e4)]: Array(1e4).fill(1) }", "longer than 64 KB"),
        ("path: '/' + '{a}'.repeat(5e3), params: { a: 'x'.repeat(1e4) }", "longer than 64 KB"),
        (
            "path: '/users', method: 'POST', contentType: 'multipart/form-data', body: { ['k'.repeat(1e4)]: Array(1e4).fill(1) }",
            "12 MB",
        ),
        ("path: '/repos/a/isues'", "Nearest: GET /repos/{owner}/issues"),
        ("path: '/users', method: 'DELETE'", "Nearest: POST /users"),
        ("path: '/users', method: 'POST', headers: { a: 'x\\r\\nb: y' }", "line break"),
    ] {
        server.request(options).fails_with(message);
    }
    assert!(api.seen().is_empty());
    assert_has(
        &server.request("path: '/repos/a/issues'").fails_with("API error 422:").text,
        "query parameter \"since\"",
    );
    server.request("method: 'POST', path: '/users', body: {}").fails_with("body field \"name\"");
}
