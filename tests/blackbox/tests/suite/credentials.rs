//! Each kind of credential reaches the API as it should, and only from the gate.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use aws_lc_rs::{digest, hmac};
use codemode_blackbox::*;
use serde_json::{Value, json};

#[test]
fn several_kinds_go_together_and_a_script_cannot_override_them() {
    let api = Mock::ok();
    let from = |kind: &str, name: &str, key: &str| json!({ "type": kind, "name": name, "secretRef": { "name": "keys", "key": key } });
    let mut header = from("Header", "X-Api-Key", "h");
    header["prefix"] = json!("Key ");
    let credentials = json!([header, from("Query", "api_key", "q"), from("Cookie", "sid", "c"), { "type": "Basic", "secretRef": { "name": "keys" } }]);
    let values = json!({ "h": "header-value\r\n", "q": "query value", "c": "cookie-value", "username": "user", "password": " pass:word \n" });
    let server = Setup::open(&api).credentials(credentials).secret("keys", values).start();
    let own = "path: '/?API_KEY=mine', query: { api_key: ['mine'], a: 1 }, headers: { x_api_key: 'mine', 'X-API-KEY': 'mine', Authorization: 'mine', cookie: 'sid=mine; b=2' }";
    assert_has(&server.request(own).aside, "left out");
    let seen = api.last();
    assert!(!format!("{seen:?}").contains("mine"));
    assert_eq!(seen.target, "/?a=1&api_key=query+value");
    assert_eq!(
        ["x-api-key", "cookie", "authorization"].map(|name| seen.header(name)),
        ["Key header-value", "b=2; sid=cookie-value", "Basic dXNlcjogcGFzczp3b3JkIA=="]
    );
}

#[test]
fn a_lone_secret_follows_the_specs_one_simple_scheme() {
    let key = |place: &str, name: &str| json!({ "type": "apiKey", "in": place, "name": name });
    let oauth = json!({ "type": "oauth2", "flows": { "clientCredentials": { "tokenUrl": "https://other.invalid" } } });
    for (schemes, header, expected) in [
        (json!({ "a": key("header", "X-Key"), "b": oauth }), "x-key", "the-token"),
        (json!({ "a": { "type": "http", "scheme": "basic" } }), "authorization", "Basic dGhlLXRva2VuOg=="),
        (json!({ "a": key("header", "X-Key"), "b": key("query", "key") }), "authorization", "Bearer the-token"),
        (json!({ "a": key("header", "Host") }), "authorization", "Bearer the-token"),
        (json!({ "a": key("header", "API Key") }), "authorization", "Bearer the-token"),
        (json!({ "a": key("header", "Content-Length") }), "authorization", "Bearer the-token"),
        (json!({ "a": { "type": "apiKey", "in": "query" } }), "authorization", "Bearer the-token"),
        (json!({ "a": key("header", "X-Key"), "b": key("header", "x-key") }), "x-key", "the-token"),
        (json!({ "a": key("cookie", "sid") }), "cookie", "sid=the-token"),
        (json!({ "b": oauth }), "authorization", "Bearer the-token"),
    ] {
        let (api, mut description) = (Mock::ok(), openapi(json!({ "/": { "get": {} } })));
        description["components"] = json!({ "securitySchemes": schemes });
        Setup::new(&api, description).secret("api", json!({ "token": "the-token" })).start().request("path: '/'").ok();
        assert_eq!(api.last().header(header), expected, "{schemes}");
    }
}

#[test]
fn a_secret_that_is_missing_or_rotated_needs_no_restart() {
    let api = Mock::ok();
    let mut server = Setup::open(&api).set(json!({ "secretRef": { "name": "late" } })).launch();
    server.wait_for_problem(json!("SecretMissing"));
    server.request("path: '/'").fails_with("Secret late does not exist");
    server.rotate("late", json!({ "tokn": "first-token" }));
    assert_has(
        server.wait_for_problem(json!("SecretKeyMissing"))["problem"]["message"].as_str().unwrap(),
        "its keys are: tokn",
    );
    for token in ["first-token", "second-token"] {
        server.rotate("late", json!({ "token": token }));
        eventually(token, || {
            (!server.request("path: '/'").is_error && api.last().header("authorization") == format!("Bearer {token}"))
                .then_some(())
        });
    }
}

/// Issues `access-token-1`, `access-token-2` and so on.
pub fn provider(extra: impl Fn(usize) -> Value + Send + Sync + 'static) -> Mock {
    let count = AtomicUsize::new(0);
    Mock::new(move |_| {
        let number = count.fetch_add(1, Relaxed) + 1;
        let mut answer = extra(number);
        answer["access_token"] = json!(format!("access-token-{number}"));
        Reply::json(answer).after(30)
    })
}

pub fn oauth(setup: Setup, kind: &str, provider: &Mock) -> Setup {
    let credential =
        json!({ "type": kind, "tokenUrl": provider.origin, "scopes": ["a", "b"], "secretRef": { "name": "client" } });
    setup.credentials(json!([credential])).secret(
        "client",
        json!({ "clientId": "id", "clientSecret": "client secret", "refreshToken": "refresh-token-0" }),
    )
}

#[test]
fn client_credentials_are_fetched_once_and_renewed_after_a_401() {
    let provider = provider(|_| json!({ "expires_in": 3600 }));
    let api = Mock::new(|seen| {
        let is_revoked = seen.path() == "/revoked" && seen.header("authorization") == "Bearer access-token-1";
        Reply::json(json!(seen.header("authorization"))).with_status(if is_revoked || seen.path() == "/never" {
            401
        } else {
            200
        })
    });
    let server = oauth(Setup::open(&api), "OAuth2ClientCredentials", &provider).start();
    let many = |path| {
        server.execute(&format!("[...new Set(await Promise.all(Array.from({{ length: 10 }}, async () => (await api.request({{ path: '{path}' }})).data)))]"))
    };
    assert_eq!(many("/").json(), json!(["Bearer [REDACTED]"]));
    let asked = provider.take();
    assert_eq!(
        (asked.len(), asked[0].text().as_str(), asked[0].header("authorization")),
        (1, "grant_type=client_credentials&scope=a+b", "Basic aWQ6Y2xpZW50K3NlY3JldA==")
    );
    many("/revoked").ok();
    assert_eq!((provider.take().len(), api.last().header("authorization")), (1, "Bearer access-token-2"));
    api.take();
    server.request("path: '/never'").fails_with("API error 401");
    assert_eq!(api.seen().len(), 2);
    (0..20).for_each(|_| drop(server.request("path: '/never'")));
    assert!(provider.seen().len() < 10, "an endpoint that refuses every token must not drain the provider");
}

#[test]
fn a_refresh_token_is_renewed_early_and_its_rotation_is_reported() {
    let (api, provider) = (
        Mock::ok(),
        provider(|number| json!({ "expires_in": "1", "refresh_token": format!("refresh-token-{number}") })),
    );
    let mut server = oauth(Setup::open(&api), "OAuth2RefreshToken", &provider).start();
    eventually("a second token", || {
        (server.request("path: '/'").ok() == "{}" && api.last().header("authorization") == "Bearer access-token-2")
            .then_some(())
    });
    let grants: Vec<_> = provider.seen().iter().map(Seen::text).collect();
    assert_eq!(
        grants,
        [0, 1].map(|number| format!("grant_type=refresh_token&refresh_token=refresh-token-{number}&scope=a+b"))
    );
    assert_has(
        server.wait_for_problem(json!("RefreshTokenRotated"))["problem"]["message"].as_str().unwrap(),
        "cannot be shared by replicas",
    );
    server.rotate("client", json!({ "clientId": "id", "refreshToken": "a-lasting-token" }));
    server.wait_for_problem(Value::Null);
}

#[test]
fn a_token_outlives_its_provider_and_is_renewed_before_it_expires() {
    let count = AtomicUsize::new(0);
    let provider = Mock::new(move |_| match count.fetch_add(1, Relaxed) {
        0 => Reply::json(json!({ "access_token": "the-only-token", "expires_in": 12 })),
        _ => Reply::status(503),
    });
    let api = Mock::new(|seen| Reply::status(if seen.path() == "/refused" { 401 } else { 204 }));
    let server = oauth(Setup::open(&api), "OAuth2ClientCredentials", &provider).start();
    // Were it renewed only once it had expired, this request would fail.
    eventually("an early renewal", || (server.request("path: '/'").ok(), provider.seen().get(1).cloned()).1);
    server.request("path: '/refused'").fails_with("The API answered 401. The gate could not get an access token");
    assert_eq!(api.seen().iter().filter(|seen| seen.path() == "/refused").count(), 1);
    server.request("path: '/'").ok();
    let status = server.wait_for_problem(json!("SecretInvalid"));
    assert_has(status["problem"]["message"].as_str().unwrap(), "503 Service Unavailable. The provider is unavailable");
}

#[test]
fn a_client_may_be_public_or_authenticate_in_the_body() {
    for (kind, values, form) in [
        (
            "OAuth2RefreshToken",
            json!({ "clientId": "id", "refreshToken": "r" }),
            "refresh_token&refresh_token=r&audience=api&client_id=id",
        ),
        (
            "OAuth2ClientCredentials",
            json!({ "clientId": "id", "clientSecret": "a&b" }),
            "client_credentials&audience=api&client_id=id&client_secret=a%26b",
        ),
    ] {
        let provider = provider(|_| json!({}));
        let credential = json!({ "type": kind, "tokenUrl": provider.origin, "audience": "api", "clientAuthentication": "Body", "secretRef": { "name": "api" } });
        let server = Setup::open(&Mock::ok()).credentials(json!([credential])).secret("api", values).start();
        server.request("path: '/'").ok();
        assert_eq!(
            (provider.last().text(), provider.last().header("authorization")),
            (format!("grant_type={form}"), "")
        );
    }
    let setup = oauth(Setup::open(&Mock::ok()), "OAuth2RefreshToken", &Mock::ok());
    let values = json!({ "clientId": "id", "clientSecret": "two\nlines", "refreshToken": "r" });
    assert_has(&setup.secret("client", values).launch().settled().to_string(), "must be one line of text");
}

#[test]
fn a_signed_url_of_an_anonymous_host_keeps_its_parameters() {
    let cdn = Mock::ok();
    let server = Setup::open(&Mock::ok())
        .credentials(json!([{ "type": "Query", "name": "sig", "secretRef": { "name": "api" } }]))
        .set(json!({ "anonymousHosts": [cdn.origin] }))
        .start();
    server.execute(&format!("(await fetch('{}/f?sig=abc&x=1', {{ method: 'HEAD' }})).status", cdn.origin)).ok();
    assert_eq!((cdn.last().method.as_str(), cdn.last().target.as_str()), ("HEAD", "/f?sig=abc&x=1"));
}

#[test]
fn a_token_endpoints_error_is_shown_without_its_secrets() {
    let provider = Mock::new(|seen| {
        Reply::json(json!({ "error": "invalid_grant", "error_description": seen.text().repeat(1000) })).with_status(400)
    });
    let server = oauth(Setup::open(&Mock::ok()), "OAuth2RefreshToken", &provider).start();
    let text = server.request("path: '/'").fails_with("invalid_grant").text
        + &server.wait_for_problem(json!("SecretInvalid")).to_string();
    assert!(!text.contains("refresh-token-0") && text.len() < 2000, "{text}");
}

#[test]
fn sigv4_signs_the_request_as_it_is_sent() {
    check_signature("execute-api", "/a%20b/k=(1)", "/a%2520b/k%3D%281%29");
    check_signature("s3", "/a%20b/k%3D%281%29", "/a%20b/k%3D%281%29");
}

fn check_signature(service: &str, sent_path: &str, signed_path: &str) {
    let api = Mock::new(|seen| Reply::json(json!([seen.header("authorization"), seen.header("x-amz-security-token")])));
    let credential =
        json!({ "type": "AwsSigV4", "region": "eu-west-1", "service": service, "secretRef": { "name": "aws" } });
    let server = Setup::open(&api)
        .credentials(json!([credential]))
        .secret(
            "aws",
            json!({ "accessKeyId": "AKID", "secretAccessKey": "secret-key", "sessionToken": "session-token" }),
        )
        .start();
    let echo = server.request("method: 'POST', path: '/a b/k=(1)', query: { z: 1, a: 'x y' }, body: { n: 1 }").ok();
    assert_has(&echo, r#"Signature=[REDACTED]","[REDACTED]"]"#);
    assert_eq!(api.last().path(), sent_path);

    // Worked out again from AWS's description of the algorithm.
    let seen = api.last();
    let sha256 = |bytes: &[u8]| hex::encode(digest::digest(&digest::SHA256, bytes));
    let (time, names) = (
        seen.header("x-amz-date"),
        seen.header("authorization").split("SignedHeaders=").nth(1).unwrap().split(',').next().unwrap(),
    );
    let headers: String = names.split(';').map(|name| format!("{name}:{}\n", seen.header(name))).collect();
    let canonical = format!("POST\n{signed_path}\na=x%20y&z=1\n{headers}\n{names}\n{}", sha256(&seen.body));
    let scope = format!("{}/eu-west-1/{service}/aws4_request", &time[..8]);
    let to_sign = format!("AWS4-HMAC-SHA256\n{time}\n{scope}\n{}", sha256(canonical.as_bytes()));
    let sign = |key: Vec<u8>, text: &str| {
        hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), text.as_bytes()).as_ref().to_vec()
    };
    let signature = hex::encode(scope.split('/').chain([to_sign.as_str()]).fold(b"AWS4secret-key".to_vec(), sign));
    assert_eq!(
        seen.header("authorization"),
        format!("AWS4-HMAC-SHA256 Credential=AKID/{scope}, SignedHeaders={names}, Signature={signature}")
    );
    assert!(names.contains("host") && names.contains("x-amz-security-token"));
}

#[test]
fn a_client_certificate_goes_only_to_allowed_hosts_and_the_token_endpoint() {
    let authority = Authority::default();
    let mut answer = openapi(json!({}));
    answer["access_token"] = json!("a-bound-token");
    let [api, provider, anonymous] = [(); 3]
        .map(|()| answer.clone())
        .map(|answer| Mock::start(Some(authority.server_config(true)), move |_| Reply::json(answer.clone())));
    let oauth =
        json!({ "type": "OAuth2ClientCredentials", "tokenUrl": provider.origin, "secretRef": { "name": "tls" } });
    let (certificate, key) = authority.issue();
    let setup = Setup::open(&api)
        .trust(&authority.pem())
        .set(json!({ "specUrl": api.origin, "anonymousHosts": [anonymous.origin] }));
    let server = setup
        .credentials(json!([{ "type": "ClientCertificate", "secretRef": { "name": "tls" } }, oauth]))
        .secret("tls", json!({ "tls.crt": certificate, "tls.key": key, "clientId": "id", "clientSecret": "secret" }))
        .start();
    server.request("path: '/'").ok();
    assert!(server.request(&format!("path: '{}'", anonymous.origin)).is_error && anonymous.seen().is_empty());
}
