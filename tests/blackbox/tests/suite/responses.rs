//! What comes back, and when a request is tried again.

use std::{
    io::Write,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use codemode_blackbox::*;
use serde_json::json;

#[test]
fn bodies_arrive_exactly() {
    let api = Mock::new(|seen| match seen.path() {
        "/bytes" => Reply::bytes("application/pdf;charset=ISO-8859-1", (0..=255).collect::<Vec<u8>>()),
        "/big" => Reply::bytes(
            "application/json",
            r#"{"id":9007199254740993,"n":-12345678901234567890123,"f":0.1234567890123456789,"s":"9007199254740993"}"#,
        ),
        "/latin" => Reply::bytes("text/plain; charset=ISO-8859-1", vec![0xe9]),
        "/marked" => Reply::bytes("application/problem+json", "\u{feff}[1]"),
        "/broken" => Reply::bytes("application/json", "{oops"),
        "/empty" => Reply::bytes("application/json", ""),
        "/error" => Reply::json(json!({ "why": "no" }))
            .with_status(403)
            .header("x-id", "1")
            .header("x-id", "2")
            .header("set-cookie", "s=1"),
        _ => Reply::status(204),
    });
    let server = Setup::open(&api).start();
    assert_eq!(server.execute("const { data } = await api.request({ path: '/bytes' }); data instanceof Uint8Array && data.length == 256 && data.every((b, i) => b == i)").ok(), "true");
    for (path, expected) in
        [("/latin", "é"), ("/marked", "[1]"), ("/broken", "{oops"), ("/empty", "null"), ("/none", "null")]
    {
        assert_eq!(server.request(&format!("path: '{path}'")).ok(), expected);
    }
    let code = "const { data } = await api.request({ path: '/big' }); await api.request({ method: 'PUT', path: '/{id}', params: { id: data.id }, query: { n: data.n }, body: data }); data";
    let text = server.execute(code).ok();
    assert_eq!(
        text,
        r#"{"id":9007199254740993,"n":-12345678901234567890123,"f":0.12345678901234568,"s":"9007199254740993"}"#
    );
    assert_eq!((api.last().target.as_str(), api.last().text()), ("/9007199254740993?n=-12345678901234567890123", text));
    let caught = server.execute("api.request({ path: '/error' }).catch(e => [e.message, e.status, e.data, e.headers['x-id'], 'set-cookie' in e.headers])").json();
    assert_eq!(caught, json!([r#"API error 403: {"why":"no"}"#, 403, { "why": "no" }, "1, 2", false]));
    let fetched = format!(
        "const r = await fetch('{}/error'); [r.ok, r.status, r.headers.get('X-Id'), await r.json(), (await (await fetch('/bytes')).arrayBuffer()).byteLength]",
        api.origin
    );
    assert_eq!(server.execute(&fetched).json(), json!([false, 403, "1, 2", { "why": "no" }, 256]));
}

#[test]
fn many_large_requests_and_responses_cross_without_blocking_each_other() {
    let server = Setup::open(&Mock::new(|seen| Reply::bytes("text/plain", seen.body.clone()))).start();
    let code = "const body = 'x'.repeat(3 << 18); const all = await Promise.all(Array.from({ length: 60 }, () => api.request({ method: 'PUT', path: '/', body }))); all.every(r => r.data === body)";
    assert_eq!(server.execute(code).ok(), "true");
}

#[test]
fn every_content_coding_is_decoded() {
    let api = Mock::new(|seen| {
        let (text, coding, level) =
            (json!(["é".repeat(200_000)]).to_string(), &seen.path()[1..], flate2::Compression::fast());
        let mut body = Vec::new();
        match coding {
            "gzip" => body = gzip(text.as_bytes()),
            "deflate" => flate2::write::ZlibEncoder::new(&mut body, level).write_all(text.as_bytes()).unwrap(),
            "DEFLATE" => flate2::write::DeflateEncoder::new(&mut body, level).write_all(text.as_bytes()).unwrap(),
            "br" => brotli::CompressorWriter::new(&mut body, 4096, 1, 20).write_all(text.as_bytes()).unwrap(),
            "gzip,zstd" => body = zstd::encode_all(&*gzip(text.as_bytes()), 1).unwrap(),
            _ => body = zstd::encode_all(text.as_bytes(), 1).unwrap(),
        }
        Reply::bytes("application/json", body).header("content-encoding", coding)
    });
    let server = Setup::open(&api).start();
    for coding in ["gzip", "deflate", "DEFLATE", "br", "zstd", "gzip,zstd"] {
        assert_eq!(
            server
                .execute(&format!("(await api.request({{ path: '/{coding}' }})).data[0] === 'é'.repeat(200000)"))
                .ok(),
            "true",
            "{coding}"
        );
    }
    server.request("path: '/unheard-of'").fails_with("content coding");
}

#[test]
fn only_what_is_safe_is_tried_again() {
    let count = AtomicUsize::new(0);
    let api = Mock::new(move |seen| match seen.path() {
        "/later" => Reply::status(429).header("retry-after", "3600"),
        "/dropped" => Reply::hang_up(),
        _ if seen.method == "POST" && seen.path() == "/503" => Reply::status(503).header("retry-after", "0"),
        _ if count.fetch_add(1, Relaxed) % 3 == 2 => Reply::status(204),
        "/429" => Reply::status(429).header("retry-after", "Thu, 01 Jan 1970 00:00:00 GMT"),
        _ => Reply::status(503),
    });
    let server = Setup::open(&api).start();
    for (method, path, attempts, failure) in [
        ("POST", "/429", 3, None),
        ("GET", "/503", 3, None),
        ("POST", "/503", 1, Some("API error 503")),
        ("GET", "/later", 1, Some("API error 429")),
        ("POST", "/dropped", 1, Some("may have reached the API")),
        ("DELETE", "/dropped", 1, Some("may have reached the API")),
    ] {
        let outcome = server.request(&format!("method: '{method}', path: '{path}'"));
        match failure {
            Some(message) => drop(outcome.fails_with(message)),
            None => drop(outcome.ok()),
        }
        assert_eq!(api.take().len(), attempts, "{method} {path}");
    }
    assert_eq!(
        server.audit().iter().filter(|line| line["audit"] == "request").count(),
        10,
        "each attempt is on record"
    );
}

#[test]
fn tls_is_verified_and_connections_are_shared_over_http2() {
    let authority = Authority::default();
    let api = Mock::start(Some(authority.server_config(false)), |_| Reply::status(204));
    Setup::open(&api).start().request("path: '/'").fails_with("certificate");
    assert!(api.seen().is_empty());
    let server = Setup::open(&api).trust(&authority.pem()).start();
    (0..3).for_each(|_| drop(server.request("path: '/'").ok()));
    let seen = api.seen();
    assert!(
        seen.len() == 3
            && seen
                .iter()
                .all(|request| request.version == http::Version::HTTP_2 && request.client_port == seen[0].client_port)
    );
}

#[test]
fn a_proxy_carries_the_requests() {
    let (api, proxy) = (Mock::ok(), Mock::new(|seen| Reply::json(json!(seen.header("proxy-authorization")))));
    let start = |api: &Mock, no_proxy: &[&str]| {
        let settings =
            json!({ "proxy": { "url": proxy.origin, "noProxy": no_proxy, "secretRef": { "name": "proxy" } } });
        Setup::open(api).set(settings).secret("proxy", json!({ "username": "u", "password": "p%41" })).start()
    };
    assert_eq!(start(&api, &[]).request("path: '/a'").ok(), "Basic [REDACTED]");
    assert_eq!(
        (proxy.last().target, proxy.last().header("proxy-authorization")),
        (format!("{}/a", api.origin), "Basic dTpwJTQx")
    );
    let direct = Mock::ok();
    start(&direct, &["127.0.0.0/8"]).request("path: '/a'").ok();
    assert_eq!((direct.seen().len(), proxy.take().len()), (1, 1));

    // This proxy answers the CONNECT and then does not speak TLS.
    let secure = Mock::start(Some(Authority::default().server_config(false)), |_| Reply::status(204));
    start(&secure, &[]).request("path: '/a'").fails_with("not sent");
    let tunnel = proxy.last();
    assert_eq!(
        [&tunnel.method, tunnel.header("proxy-authorization"), tunnel.header("authorization")],
        ["CONNECT", "Basic dTpwJTQx", ""]
    );
    assert!(api.seen().is_empty());
}
