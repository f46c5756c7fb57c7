//! An API that echoes the credential does not leak it.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use codemode_blackbox::*;
use serde_json::json;

#[test]
fn no_echo_reaches_the_script() {
    let api = Mock::new(|seen| {
        let (echo, text) = (seen.header("authorization").to_owned(), |body: String| Reply::bytes("text/plain", body));
        match seen.path() {
            "/header" => Reply::status(200).header("x-echo", &echo),
            "/json" => Reply::json(json!({ "nested": json!({ "echo": echo }).to_string() })),
            "/error" => Reply::json(json!(echo)).with_status(401),
            "/percent" => text(echo.bytes().map(|byte| format!("%{byte:02x}")).collect()),
            "/gzip" => Reply::bytes("text/plain", gzip(echo.as_bytes())).header("content-encoding", "gzip"),
            "/chunks" => Reply::chunks(
                echo.into_bytes().into_iter().map(|byte| Bytes::from(vec![byte])),
                Duration::from_millis(1),
            ),
            "/utf16" => Reply::bytes(
                "text/plain; charset=utf-16le",
                echo.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
            ),
            "/mislabelled" => Reply::bytes("text/plain; charset=utf-16le", echo.repeat(2)),
            "/cursor" => text(BASE64_STANDARD.encode(format!(
                "a={}",
                TOKEN.replace('/', "%2F").replace('+', "%2B").replace('"', "%22").replace('&', "%26")
            ))),
            "/slice" => text(echo[..12].to_owned()).with_status(206).header("content-range", "bytes 0-11/30"),
            padding => text(BASE64_STANDARD.encode(format!("{padding}{echo}"))),
        }
    });
    let server = Setup::open(&api).start();
    let paths = [
        "/header",
        "/json",
        "/error",
        "/percent",
        "/gzip",
        "/chunks",
        "/utf16",
        "/mislabelled",
        "/cursor",
        "/",
        "/1",
        "/22",
    ];
    for path in paths {
        // Reversed, so that only scrubbing before the script can pass.
        let outcome = server.execute(&format!(
            "[...JSON.stringify(await api.request({{ path: '{path}' }}).catch(e => e))].reverse().join('')"
        ));
        let shown = outcome.text.chars().rev().collect::<String>().replace("\\u0000", "");
        assert!(shown.contains("[REDACTED]") && !shown.contains("9fQ2x"), "{path}: {shown}");
        assert_has(&outcome.aside, "[REDACTED]");
    }
    assert_eq!(server.metric("codemode_scrubbed_responses_total"), paths.len() as f64);
    server.request("path: '/json', headers: { Range: 'bytes=0-9' }").fails_with("range of bytes");
    server.request("path: '/slice', headers: { Range: 'x=0-11' }").fails_with("range of bytes");
    let public = [
        server.admin("/metrics"),
        server.admin("/status"),
        server.setup.folder.read("log"),
        server.setup.folder.read("audit"),
    ]
    .concat();
    assert!(!public.contains("9fQ2x") && !format!("{:?}", api.seen()).contains(CALLER_TOKEN));
}

#[test]
fn a_key_in_the_query_stays_out_of_errors_and_next_pages() {
    let api = Mock::new(|seen| match seen.query("page") {
        _ if seen.path() == "/dropped" => Reply::hang_up(),
        None => Reply::json(json!([1])).header("link", &format!("<{}&page=2>; rel=next", seen.target)),
        Some(_) => Reply::json(json!([2])),
    });
    let server = Setup::open(&api)
        .credentials(json!([{ "type": "Query", "name": "key", "secretRef": { "name": "api" } }]))
        .start();
    assert!(!server.request("path: '/dropped'").fails_with("request failed").text.contains("9fQ2x"));
    assert_eq!(server.execute("api.paginate({ path: '/list' }).toArray()").ok(), "[1,2]");
    assert_eq!(api.last().target, "/list?page=2&key=sk%2Flive%2B9fQ2x%22Lm4Zr%268Tb");
}

#[test]
fn the_key_within_a_larger_secret_is_scrubbed_too() {
    let api = Mock::new(|_| Reply::json(json!("api_token is 0123456789abcdef")));
    for (kind, values) in [
        ("Bearer", json!({ "token": "Token 0123456789abcdef" })),
        ("Basic", json!({ "username": "0123456789abcdef", "password": "api_token" })),
    ] {
        let server = Setup::open(&api)
            .credentials(json!([{ "type": kind, "secretRef": { "name": "api" } }]))
            .secret("api", values)
            .start();
        assert_eq!(server.request("path: '/'").ok(), "api_token is [REDACTED]");
    }
}

#[test]
fn a_short_secret_leaves_ordinary_data_alone() {
    let api = Mock::new(|seen| Reply::json(json!({ "name": "a test", "echo": seen.header("authorization") })));
    let server = Setup::open(&api).secret("api", json!({ "token": "test" })).start();
    assert_eq!(server.request("path: '/'").json(), json!({ "name": "a test", "echo": "[REDACTED]" }));
}
