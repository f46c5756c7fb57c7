//! Who gets in, and how much each may do.

use std::{
    io::{Read, Write},
    net::TcpStream,
    sync::{Arc, Mutex},
    time::Duration,
};

use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair, KeyPair};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use codemode_blackbox::*;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use serde_json::{Value, json};

use crate::{
    credentials::{oauth, provider},
    scrubbing::request_log,
};

fn status_with(server: &Server, headers: &[(&str, &str)]) -> u16 {
    headers
        .iter()
        .fold(server.post("tools/list", json!({})), |request, (name, value)| request.header(*name, *value))
        .send()
        .unwrap()
        .status()
        .as_u16()
}

fn status_as(server: &Server, token: &str) -> u16 {
    status_with(server, &[("authorization", &format!("Bearer {token}"))])
}

#[test]
fn the_caller_token_is_required_and_can_be_rotated() {
    let mut server = Setup::open(&Mock::ok()).secret("test-mcp-token", json!({ "token": "first\n" })).start();
    assert_eq!(
        [status_with(&server, &[]), status_as(&server, ""), status_as(&server, "firs"), status_as(&server, "first")],
        [401, 401, 401, 200]
    );
    let behind_a_balancer = [("authorization", "bearer first"), ("host", "mcp.example.com")];
    assert_eq!(status_with(&server, &behind_a_balancer), 200);
    assert_eq!(status_with(&server, &[behind_a_balancer[0], ("origin", "https://page.example")]), 403);
    server.rotate("test-mcp-token", json!({ "token": "second" }));
    eventually("the new token", || (status_as(&server, "second") == 200).then_some(()));
    assert_eq!(status_as(&server, "first"), 401);
}

#[test]
fn without_authentication_host_and_origin_keep_pages_out() {
    let server = Setup::open(&Mock::ok())
        .set(json!({ "callers": { "type": "None", "allowedOrigins": ["https://App.example:443"] } }))
        .start();
    let statuses = [
        ("x", "y"),
        ("host", "test:8080"),
        ("origin", "https://app.example"),
        ("host", "rebound.example"),
        ("origin", "null"),
    ]
    .map(|header| status_with(&server, &[header]));
    assert_eq!(statuses, [200, 200, 200, 403, 403]);
    let preflight = server.http.request(http::Method::OPTIONS, &server.url).header("origin", "https://app.example");
    assert_eq!(preflight.send().unwrap().headers()["access-control-allow-origin"], "https://app.example");
}

struct Key(&'static str, EcdsaKeyPair);

impl Key {
    fn new(id: &'static str) -> Self {
        Self(id, EcdsaKeyPair::generate(&ECDSA_P256_SHA256_FIXED_SIGNING).unwrap())
    }

    fn jwk(&self) -> Value {
        let (x, y) = self.1.public_key().as_ref()[1..].split_at(32);
        json!({ "kty": "EC", "crv": "P-256", "kid": self.0, "x": BASE64_URL_SAFE_NO_PAD.encode(x), "y": BASE64_URL_SAFE_NO_PAD.encode(y) })
    }

    fn sign(&self, issuer: &Mock, changes: Value) -> String {
        let header = Header { kid: Some(self.0.to_owned()), ..Header::new(Algorithm::ES256) };
        jsonwebtoken::encode(
            &header,
            &claims(issuer, changes),
            &EncodingKey::from_ec_der(self.1.to_pkcs8v1().unwrap().as_ref()),
        )
        .unwrap()
    }
}

fn claims(issuer: &Mock, changes: Value) -> Value {
    let mut claims = json!({ "iss": issuer.origin, "aud": ["mcp"], "sub": "ada", "exp": 4_000_000_000u64, "k.io": { "groups": ["agents"] } });
    claims.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    claims.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    claims
}

fn issuer(keys: Arc<Mutex<Vec<Value>>>) -> Mock {
    Mock::new(move |seen| {
        Reply::json(
            json!({ "jwks_uri": format!("http://{}/keys", seen.header("host")), "keys": *keys.lock().unwrap() }),
        )
    })
}

fn with_jwt(api: &Mock, issuer: &Mock) -> Setup {
    let jwt = json!({ "issuer": issuer.origin, "audience": "mcp", "requiredClaims": { "k.io.groups": "agents" } });
    Setup::open(api).set(json!({ "callers": { "type": "Jwt", "jwt": jwt } }))
}

#[test]
fn a_jwt_must_be_right_in_every_part() {
    let (key, next) = (Key::new("one"), Key::new("two"));
    let published = Arc::new(Mutex::new(vec![key.jwk(), json!({ "kty": "oct", "kid": "shared", "k": "c2hhcmVk" })]));
    let issuer = issuer(published.clone());
    let server = with_jwt(&Mock::ok(), &issuer).start();
    for (changes, status) in [
        (json!({}), 200),
        (json!({ "iss": "https://other.invalid" }), 401),
        (json!({ "aud": "other" }), 401),
        (json!({ "aud": null }), 401),
        (json!({ "exp": 1 }), 401),
        (json!({ "exp": null }), 401),
        (json!({ "nbf": 3_999_999_999u64 }), 401),
        (json!({ "sub": null }), 401),
        (json!({ "sub": "" }), 401),
        (json!({ "k.io": { "groups": ["others"] } }), 403),
    ] {
        assert_eq!(status_as(&server, &key.sign(&issuer, changes.clone())), status, "{changes}");
    }
    assert_eq!(issuer.seen().len(), 2, "discovery and keys are fetched once");
    let unsigned = format!(
        "{}.{}.",
        BASE64_URL_SAFE_NO_PAD.encode(r#"{"alg":"none"}"#),
        BASE64_URL_SAFE_NO_PAD.encode(claims(&issuer, json!({})).to_string())
    );
    let symmetric = jsonwebtoken::encode(
        &Header::default(),
        &claims(&issuer, json!({})),
        &EncodingKey::from_secret(b"shared").unwrap(),
    )
    .unwrap();
    for forged in [unsigned, symmetric, Key::new("one").sign(&issuer, json!({})), CALLER_TOKEN.to_owned()] {
        assert_eq!(status_as(&server, &forged), 401);
    }
    published.lock().unwrap().push(next.jwk());
    eventually("the new key", || (status_as(&server, &next.sign(&issuer, json!({}))) == 200).then_some(()));

    let challenge =
        server.post("tools/list", json!({})).send().unwrap().headers()["www-authenticate"].to_str().unwrap().to_owned();
    let metadata = server.http.get(challenge.split('"').nth(3).unwrap()).send().unwrap().text().unwrap();
    let metadata: Value = serde_json::from_str(&metadata).unwrap();
    assert_eq!(
        (&metadata["resource"], &metadata["authorization_servers"]),
        (&json!(server.url), &json!([issuer.origin]))
    );
}

#[test]
fn each_caller_acts_as_themself_and_has_a_rate_of_their_own() {
    let (api, key, provider) = (request_log(), Key::new("one"), provider(|_| json!({})));
    let issuer = issuer(Arc::new(Mutex::new(vec![key.jwk()])));
    let server = oauth(with_jwt(&api, &issuer), "TokenExchange", &provider)
        .set(json!({ "limits": { "callsPerSecond": 3 } }))
        .start();
    let [ada, bob] = ["ada", "bob"].map(|name| key.sign(&issuer, json!({ "sub": name })));
    let call = |token: &str| server.call_as(token, "execute", json!({ "code": "api.request({ path: '/' })" }));
    [&ada, &bob, &ada].iter().for_each(|token| drop(call(token).ok()));
    assert_eq!(
        api.seen().iter().map(|seen| seen.header("authorization")).collect::<Vec<_>>(),
        [1, 2, 1].map(|number| format!("Bearer access-token-{number}"))
    );
    assert_has(
        &provider.last().text(),
        &format!(
            "grant_type=urn%3Aietf%3Aparams%3Aoauth%3Agrant-type%3Atoken-exchange&subject_token={bob}&subject_token_type="
        ),
    );
    assert_eq!(server.audit()[2]["caller"], "bob");
    eventually("the rate limit", || Some(call(&ada)).filter(|outcome| outcome.is_error))
        .fails_with("limits.callsPerSecond");
    let log = call(&bob).ok();
    assert!(log.contains("[REDACTED]") && !log.contains("access-token"), "nobody sees another's token: {log}");

    let over_stdio = binary()
        .args(["serve", "--stdio", "-f"])
        .arg(server.setup.manifest())
        .current_dir(server.setup.folder.path())
        .output();
    assert_has(&String::from_utf8(over_stdio.unwrap().stderr).unwrap(), "TokenExchange trades the caller's JWT");
}

#[test]
fn a_withdrawn_key_stops_working_and_an_outage_is_reported() {
    let (key, published) = (Key::new("one"), Arc::new(Mutex::new(Some(Vec::new()))));
    let served = published.clone();
    // It has only the metadata of RFC 8414.
    let issuer = Mock::new(move |seen| match (seen.path(), served.lock().unwrap().clone()) {
        ("/.well-known/oauth-authorization-server", _) => {
            Reply::json(json!({ "jwks_uri": format!("http://{}/keys", seen.header("host")) }))
        }
        ("/keys", Some(keys)) => Reply::json(json!({ "keys": keys })).header("cache-control", "public, max-age=2"),
        _ => Reply::status(500),
    });
    let (server, token) = (with_jwt(&Mock::ok(), &issuer).start(), key.sign(&issuer, json!({})));
    let after_expiry = |keys: Option<Vec<Value>>| {
        *published.lock().unwrap() = keys;
        std::thread::sleep(Duration::from_millis(2100));
        status_as(&server, &token)
    };
    let mut for_another_algorithm = key.jwk();
    for_another_algorithm["alg"] = json!("ES384");
    assert_eq!([key.jwk(), for_another_algorithm, key.jwk()].map(|jwk| after_expiry(Some(vec![jwk]))), [200, 401, 200]);
    assert_eq!(after_expiry(None), 200);
    let status = server.wait_for_problem(json!("CallerKeysUnreachable"));
    assert_has(status["problem"]["message"].as_str().unwrap(), "/keys, the answer is 500");
    *published.lock().unwrap() = Some(Vec::new());
    eventually("the key to be refused", || (status_as(&server, &token) == 401).then_some(()));
    server.wait_for_problem(Value::Null);
}

#[test]
fn a_challenge_says_what_is_wanted_and_where_the_metadata_is() {
    let key = Key::new("one");
    let issuer = issuer(Arc::new(Mutex::new(vec![key.jwk()])));
    let jwt = json!({ "issuer": issuer.origin, "audience": "mcp", "requiredClaims": { "scope": "read write" } });
    let callers = json!({ "type": "Jwt", "jwt": jwt, "publicUrl": "https://mcp.example" });
    let server = Setup::open(&Mock::ok()).set(json!({ "callers": callers })).start();
    let with_scope = |scope| key.sign(&issuer, json!({ "scope": scope }));
    assert_eq!([json!("write x read"), json!(["read", "write"])].map(|s| status_as(&server, &with_scope(s))), [200; 2]);
    for (token, error) in [(with_scope(json!("read")), "insufficient_scope"), ("x".to_owned(), "invalid_token")] {
        let answer = server.post("tools/list", json!({})).bearer_auth(token).send().unwrap();
        let metadata = "https://mcp.example/.well-known/oauth-protected-resource";
        assert_eq!(
            answer.headers()["www-authenticate"],
            format!(r#"Bearer realm="codemode", error="{error}", resource_metadata="{metadata}", scope="read write""#)
        );
    }
    let get = |end: &str| {
        let url = server.url.replace("/mcp", &format!("/.well-known/oauth-protected-resource{end}"));
        server.http.get(url).send().unwrap()
    };
    assert_has(&get("").text().unwrap(), r#""resource":"https://mcp.example""#);
    assert_eq!(get("/other").status(), 404);
}

#[test]
fn one_caller_cannot_fill_the_queue() {
    let (api, key) = (Mock::new(|_| Reply::status(204).after(2000)), Key::new("one"));
    let issuer = issuer(Arc::new(Mutex::new(vec![key.jwk()])));
    let server = with_jwt(&api, &issuer).set(json!({ "limits": { "maxConcurrentCalls": 1 } })).start();
    let call = |name: &str, code: &str| {
        server.call_as(&key.sign(&issuer, json!({ "sub": name })), "execute", json!({ "code": code }))
    };
    std::thread::scope(|scope| {
        (0..4).for_each(|_| drop(scope.spawn(|| call("ada", "api.request({ path: '/' })"))));
        eventually("a refusal", || server.audit().into_iter().find(|line| line["outcome"] == "busy"));
        assert_eq!(call("bob", "1").ok(), "1");
    });
}

#[test]
fn past_the_queue_the_answer_is_busy() {
    let api = Mock::new(|_| Reply::status(204).after(1500));
    let server = Setup::open(&api).set(json!({ "limits": { "maxConcurrentCalls": 1 } })).start();
    let outcomes: Vec<_> = std::thread::scope(|scope| {
        [(); 6].map(|()| scope.spawn(|| server.request("path: '/'"))).map(|call| call.join().unwrap())
    })
    .into();
    let busy = outcomes.iter().filter(|outcome| outcome.text.contains("busy")).count();
    assert!(busy > 0 && api.seen().len() >= 3 && busy + api.seen().len() == 6, "{outcomes:?}");
}

#[test]
fn large_and_slow_clients_are_cut_off() {
    let server = Setup::open(&Mock::ok()).start();
    server.execute(&" ".repeat(300_000)).fails_with("256 KB");
    let head = format!("POST /mcp HTTP/1.1\r\nhost: x\r\nauthorization: Bearer {CALLER_TOKEN}\r\n");
    let chunked = format!("{head}transfer-encoding: chunked\r\n\r\n");
    let openings = [
        (String::new(), ""),
        ("POST /mcp HTTP/1.1\r\nho".to_owned(), ""),
        (format!("{head}content-length: 100\r\n\r\n{{"), "HTTP/1.1 408"),
        (format!("{head}content-length: 3000000\r\nexpect: 100-continue\r\n\r\n"), "HTTP/1.1 413"),
        (format!("{chunked}300000\r\n{}", " ".repeat((2 << 20) + 1)), "HTTP/1.1 413"),
        (format!("{chunked}not a size\r\n"), "HTTP/1.1 400"),
    ];
    let sockets = openings.map(|(opening, expected)| {
        let mut socket = TcpStream::connect(server.url.split('/').nth(2).unwrap()).unwrap();
        socket.write_all(opening.as_bytes()).unwrap();
        (socket, expected)
    });
    for (mut socket, expected) in sockets {
        let mut answer = String::new();
        socket.set_read_timeout(Some(Duration::from_secs(40))).unwrap();
        socket.read_to_string(&mut answer).unwrap();
        assert_eq!(answer.get(..12).unwrap_or_default(), expected);
    }
}

#[test]
fn the_mcp_port_can_serve_tls() {
    let authority = Authority::default();
    let (certificate, key) = authority.issue();
    let setup = Setup::open(&Mock::ok())
        .trust(&authority.pem())
        .secret("tls", json!({ "tls.crt": certificate, "tls.key": key }));
    let mut server = setup.set(json!({ "callers": { "tlsSecretRef": { "name": "tls" } } })).start();
    assert!(server.url.starts_with("https://"));
    assert_eq!(server.search("1").ok(), "1");

    let (certificate, key) = Authority::default().issue();
    server.rotate("tls", json!({ "tls.crt": certificate, "tls.key": key }));
    let call = || server.post("ping", json!({})).header("connection", "close").send();
    eventually("a certificate that the client does not trust", || call().err().filter(reqwest::Error::is_connect));
}

#[test]
fn a_trace_continues_from_the_caller_to_the_api() {
    const TRACE: &str = "0af7651916cd43dd8448eb211c80319c";
    let authority = Authority::default();
    let (api, collector) = (Mock::ok(), Mock::start(Some(authority.server_config(false)), |_| Reply::status(200)));
    let mut server = Setup::open(&api).trust(&authority.pem()).set(json!({ "otlpEndpoint": collector.origin })).start();
    let call =
        server.post("tools/call", json!({ "name": "execute", "arguments": { "code": "api.request({ path: '/' })" } }));
    server.rpc(call.bearer_auth(CALLER_TOKEN).header("traceparent", format!("00-{TRACE}-b7ad6b7169203331-01")));
    let sent = api.last().header("traceparent").to_owned();
    assert!(sent.starts_with(&format!("00-{TRACE}-")) && !sent.contains("b7ad6b7169203331"), "{sent}");
    // The last spans leave as the gate shuts down.
    kill(Pid::from_raw(server.child.id() as i32), Signal::SIGTERM).unwrap();
    assert!(server.child.wait().unwrap().success());
    let export = collector.last();
    assert_eq!(export.target, "/v1/traces");
    [TRACE, "b7ad6b7169203331", sent.split('-').nth(2).unwrap(), &hex::encode("tools/call execute")]
        .iter()
        .for_each(|part| assert_has(&hex::encode(&export.body), part));
}
