//! An API that echoes the credential does not leak it.

use std::{sync::Mutex, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use codemode_blackbox::*;
use serde_json::json;

use crate::credentials::{oauth, provider};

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
fn a_range_cannot_fetch_an_echo_in_pieces() {
    let answer = |seen: &Seen| {
        let reply = Reply::bytes("text/plain", "twelve bytes").with_status(206);
        match seen.header("x-answer") {
            "" => reply,
            "several" => Reply::bytes("multipart/byteranges; boundary=b", "--b").with_status(206),
            range => reply.header("content-range", range),
        }
    };
    let (api, cdn) = (Mock::new(answer), Mock::new(answer));
    let server = Setup::open(&api).set(json!({ "anonymousHosts": [cdn.origin] })).start();
    let ask = |origin: &str, range: &str, answer: &str| {
        server.request(&format!("path: '{origin}/', headers: {{ range: {range}, 'x-answer': '{answer}' }}"))
    };
    ask("", "'bytes=0-11'", "").fails_with("may not ask for a range of bytes");
    assert!(api.seen().is_empty());
    for (range, answer) in [
        ("'x=0-11'", "bytes 0-11/30"),
        ("'0-11'", "0-11/30"),
        ("'0-11'", ""),
        ("null", "bytes 5-16/*"),
        ("null", "several"),
    ] {
        ask("", range, answer).fails_with("which the gate withholds");
    }
    // Pages of items, and a whole document.
    for (range, answer) in
        [("'0-1'", "0-1/30"), ("'items=0-1'", "items 0-1/*"), ("null", ""), ("null", "bytes 0-11/12")]
    {
        assert_eq!(ask("", range, answer).ok(), "twelve bytes");
    }
    assert_eq!(ask(&cdn.origin, "'bytes=0-11'", "bytes 0-11/30").ok(), "twelve bytes");

    let write = server.request("method: 'POST', path: '/made', headers: { 'x-answer': 'bytes 0-11/30' }");
    assert_has(&(write.text + &write.aside), "POST /made");
    let line = server.audit().into_iter().find(|line| line["method"] == "POST").unwrap();
    assert_eq!((&line["decision"], &line["status"]), (&json!("allowed"), &json!(206)));
}

#[test]
fn the_key_within_a_larger_secret_is_scrubbed_too() {
    const KEY: &str = "0123456789abcdef";
    let api = Mock::new(|_| Reply::json(json!(format!("api_token for preferred_language is {KEY}"))));
    let token = |value: String| json!({ "token": value });
    for (kind, name, values) in [
        ("Bearer", None, token(format!("Token {KEY}"))),
        ("Basic", None, json!({ "username": KEY, "password": "api_token" })),
        ("Basic", None, json!({ "username": KEY, "password": "xx" })),
        ("Basic", None, json!({ "username": "bob", "password": format!("{KEY} \n") })),
        ("Header", Some("Cookie"), token(format!("session={KEY}; preferred_language=en"))),
        ("Cookie", Some("a"), token(format!("b; csrf={KEY}"))),
        ("Header", Some("Authorization"), token(format!("Token token=\"{KEY}\""))),
        ("Header", Some("Authorization"), token(format!("Basic {}", BASE64_STANDARD.encode(format!("bob:{KEY}"))))),
    ] {
        let server = Setup::open(&api)
            .credentials(json!([{ "type": kind, "name": name, "secretRef": { "name": "api" } }]))
            .secret("api", values.clone())
            .start();
        assert_eq!(server.request("path: '/'").ok(), "api_token for preferred_language is [REDACTED]", "{values}");
    }
}

/// Answers with every `Authorization` that it has been sent, as a request log does.
pub fn request_log() -> Mock {
    let log = Mutex::new(Vec::new());
    Mock::new(move |seen| {
        log.lock().unwrap().push(seen.header("authorization").to_owned());
        Reply::json(json!(*log.lock().unwrap())).with_status(if seen.path() == "/refused" { 401 } else { 200 })
    })
}

#[test]
fn earlier_tokens_and_secrets_stay_scrubbed() {
    let (api, provider) = (request_log(), provider(|_| json!({})));
    let mut server = oauth(Setup::open(&api), "OAuth2ClientCredentials", &provider).start();
    (0..2).for_each(|_| drop(server.request("path: '/refused'")));
    server.rotate("client", json!({ "clientId": "id", "clientSecret": "another secret" }));
    let log =
        eventually("a fourth token", || Some(server.request("path: '/'").ok()).filter(|_| provider.seen().len() == 4));
    assert!(log.contains("Bearer [REDACTED]") && !log.contains("access-token"), "{log}");

    let api = request_log();
    let mut server = Setup::open(&api).start();
    server.request("path: '/'").ok();
    server.rotate("api", json!({ "token": "the-next-token" }));
    let log = eventually("the next token", || {
        Some(server.request("path: '/'").ok()).filter(|_| api.last().header("authorization").contains("next"))
    });
    assert!(!log.contains("9fQ2x") && !log.contains("next"), "{log}");
}

#[test]
fn a_secret_is_scrubbed_from_the_spec_and_from_anonymous_hosts_before_its_first_use() {
    let other = Mock::new(|seen| {
        let mut description = openapi(json!({}));
        description["info"]["description"] = json!(format!("from {}", seen.target));
        Reply::json(if seen.path() == "/spec" { description } else { json!(TOKEN) })
    });
    let settings = json!({
        "specUrl": format!("{}/spec", other.origin),
        "specCredential": { "type": "Query", "name": "key", "secretRef": { "name": "spec" } },
        "anonymousHosts": [other.origin],
    });
    let server = Setup::open(&Mock::ok()).set(settings).secret("spec", json!({ "token": "key/of/the/spec" })).start();
    assert_eq!(server.search("spec.info.description").ok(), "from /spec?key=[REDACTED]");
    assert_eq!(server.request(&format!("path: '{}'", other.origin)).ok(), "[REDACTED]");
}

#[test]
fn scrubbing_a_spec_leaves_its_structure_and_its_rules_alone() {
    let yaml =
        "openapi: 3.0.0\ninfo:\n  title: password was used\npaths:\n  /password: { post: { operationId: reset } }";
    let (api, host) = (Mock::ok(), Mock::new(move |_| Reply::bytes("text/yaml", yaml)));
    let settings = json!({
        "specUrl": host.origin,
        "specCredential": { "type": "Bearer", "secretRef": { "name": "spec" } },
        "policy": { "deny": [{ "operationIds": ["reset"] }], "unlistedPaths": "Allow" },
    });
    let server = Setup::open(&api).set(settings).secret("spec", json!({ "token": "password" })).start();
    assert_eq!(server.search("spec.info.title").ok(), "[REDACTED] was used");
    server.request("method: 'POST', path: '/password'").fails_with("policy.deny[0]");
}

#[test]
fn a_short_secret_is_known_by_its_header() {
    let api = Mock::new(|seen| Reply::status(204).header("x-key", seen.header("x-key")).header("x-other", "abc1234"));
    let server = Setup::open(&api)
        .credentials(json!([{ "type": "Header", "name": "X-Key", "secretRef": { "name": "api" } }]))
        .secret("api", json!({ "token": "abc1234" }))
        .start();
    let headers = server.execute("(await api.request({ path: '/' })).headers").json();
    assert_eq!([&headers["x-key"], &headers["x-other"]], ["[REDACTED]", "abc1234"]);
}

#[test]
fn a_short_secret_leaves_ordinary_data_alone() {
    let api = Mock::new(|seen| Reply::json(json!({ "name": "a test", "echo": seen.header("authorization") })));
    let server = Setup::open(&api).secret("api", json!({ "token": "test" })).start();
    assert_eq!(server.request("path: '/'").json(), json!({ "name": "a test", "echo": "Bearer [REDACTED]" }));
}
