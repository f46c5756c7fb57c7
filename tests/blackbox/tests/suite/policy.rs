//! Nothing leaves the allowed origins, the prefix or the rules.

use codemode_blackbox::*;
use serde_json::{Value, json};

fn description() -> Value {
    openapi(json!({
        "/users": { "get": { "tags": ["users"], "summary": "List users" }, "post": { "tags": ["users"], "summary": "Create users" } },
        "/users/{id}": { "get": { "tags": ["users"] }, "delete": { "tags": ["users"], "operationId": "deleteUser" } },
        "/users/export": { "get": { "tags": ["admin"], "summary": "Export users" } },
        "/admin/keys": { "get": { "tags": ["admin"] } },
        "/orgs/{org}/repos": { "get": {} },
    }))
}

fn with_policy(api: &Mock, policy: Value) -> Server {
    Setup::new(api, description()).set(json!({ "policy": policy, "baseUrl": format!("{}/v1", api.origin) })).start()
}

/// Through each of the three ways to make a request.
#[track_caller]
fn assert_refused(server: &Server, method: &str, path: &str) {
    let options = json!({ "method": method, "path": path });
    let code = format!(
        "Promise.all([api.request({options}), api.paginate({options}).next(), fetch({}, {options})].map(p => p.then(() => 'sent', e => e.name)))",
        json!(path)
    );
    assert_eq!(server.execute(&code).json(), json!(["PolicyError", "PolicyError", "PolicyError"]), "{method} {path}");
}

#[test]
fn no_spelling_leaves_the_origin_or_the_prefix() {
    let (api, other) = (Mock::ok(), Mock::ok());
    let server = with_policy(&api, json!({ "unlistedPaths": "Allow" }));
    assert!(
        server.http.get(&other.origin).send().is_ok() && other.take().len() == 1,
        "the other mock must be reachable"
    );
    let (own, theirs) = (&api.origin, other.origin.trim_start_matches("http://"));
    let climbs = [
        "/../x",
        "/%2e%2e/x",
        "/.%2E/x",
        "/a/..%2f..%2fx",
        "/%252e%252e/x",
        "/..;/x",
        "/..\\x",
        "/%5c..%5cx",
        "/.\t./x",
        "/a%00",
    ]
    .map(str::to_owned);
    let leaves = [
        format!("//{theirs}/"),
        format!("http://{theirs}/v1"),
        format!("{own}@{theirs}/"),
        format!("{own}/x"),
        format!("{own}/v1x"),
        format!("{own}/v1/../x"),
        own.replace("http:", "https:") + "/v1",
        "file:///v1".to_owned(),
    ];
    climbs.iter().chain(&leaves).for_each(|path| assert_refused(&server, "GET", path));
    ["TRACE", "connect"].iter().for_each(|method| assert_refused(&server, method, "/users"));
    server.request("path: '/users/{id}', params: { id: '..' }").fails_with("Refused by the gate");
    for header in [
        "Host",
        "connection",
        "Transfer-Encoding",
        "X-Forwarded-For",
        "x_forwarded_host",
        "Forwarded",
        "X-HTTP-Method-Override",
        "X-Original-URL",
        "Proxy-Authorization",
        "Impersonate-User",
    ] {
        server.request(&format!("path: '/users', headers: {{ '{header}': 'x' }}")).fails_with("may not set the header");
    }
    assert!(api.seen().is_empty() && other.seen().is_empty());
    server.request(&format!("path: '@{theirs}/x'")).ok();
    assert_eq!(api.last().target, format!("/v1/@{theirs}/x"));
}

#[test]
fn a_redirect_is_never_followed_and_shows_only_a_reachable_target() {
    let (other, cdn) = (Mock::ok(), Mock::ok());
    let targets = [format!("{}/x?signature=1", other.origin), format!("{}/file", cdn.origin)];
    let api = Mock::new(move |seen| {
        let target = &targets[usize::from(seen.path() == "/download")];
        Reply::bytes("text/plain", format!("See {target}")).with_status(302).header("location", target)
    });
    let server = Setup::open(&api).set(json!({ "anonymousHosts": [cdn.origin] })).start();
    assert_eq!(
        server
            .execute("api.request({ path: '/away' }).catch(e => [e.status, e.headers.location ?? null, e.data])")
            .json(),
        json!([302, null, null])
    );
    assert!(other.seen().is_empty() && cdn.seen().is_empty());
    assert_eq!(server.execute("(await fetch((await fetch('/download')).headers.get('location'))).status").ok(), "200");
    assert_eq!((cdn.last().target.as_str(), cdn.last().header("authorization")), ("/file", ""));
    assert_refused(&server, "POST", &cdn.origin);
    server.request(&format!("path: '{}', body: 'x'", cdn.origin)).fails_with("no body");
    assert!(server.audit().iter().any(|line| line["anonymous"] == true && line["status"] == 200));
}

#[test]
fn a_deny_rule_holds_however_the_path_is_spelled() {
    let api = Mock::ok();
    for deny in [
        json!([{ "tags": ["admin"] }, { "operationIds": ["deleteUser"] }]),
        json!([{ "paths": ["/admin/**", "/users/export"] }, { "methods": ["delete"], "paths": ["/users/{id}"] }]),
    ] {
        let server = with_policy(&api, json!({ "deny": deny, "unlistedPaths": "Allow" }));
        for path in [
            "/admin/keys",
            "/ADMIN/Keys",
            "/admin/keys/",
            "/admin//keys",
            "/admin;a/keys;b=1",
            "/%61dmin/keys",
            "/admin%2Fkeys",
            "/admin/keys.json",
            "/admin/keys%3Fx",
            "/users/export",
            "/users/Export%20",
            "/users/export.csv",
        ] {
            assert_refused(&server, "GET", path);
        }
        assert_refused(&server, "HEAD", "/admin/keys");
        assert_refused(&server, "DELETE", "/users/7/");
        server
            .request("path: '/users/{id}', params: { id: 'export' }")
            .fails_with("Refused by the gate, not by the API: the request matches policy.deny[0]");
        server.request("method: 'POST', path: '/users/7', query: { _method: 'DELETE' }").fails_with("_method");
        for body in [
            "'_method=DELETE', contentType: 'application/x-www-form-urlencoded,x'",
            r#"'--b\r\nContent-Disposition: form-data;  NAME="_method"\r\n\r\nDELETE', contentType: 'multipart/form-data; boundary=b'"#,
            r#"'{"\\ud800":1,"_method":"DELETE"}'"#,
            "new URLSearchParams(), headers: { 'content-encoding': 'gzip' }",
        ] {
            server.request(&format!("method: 'POST', path: '/users/7', body: {body}")).fails_with("_method");
        }
        assert!(api.seen().is_empty());
        server.request("path: '/users/7'").ok();
        assert_eq!(api.take().len(), 1);
        let visible =
            server.search("Object.entries(spec.paths).map(([path, item]) => `${Object.keys(item)} ${path}`)").json();
        assert_eq!(visible, json!(["get,post /users", "get /users/{id}", "get /orgs/{org}/repos"]));
        assert!(!server.find(json!({ "query": "export users" })).ok().contains("export"));
        server.search("describe('GET', '/admin/keys')").fails_with("no operation");
    }
}

#[test]
fn allow_rules_admit_only_what_they_name() {
    let api = Mock::ok();
    let server = with_policy(
        &api,
        json!({ "allow": [{ "tags": ["users"], "methods": ["GET"] }, { "paths": ["/orgs/acme/**"] }] }),
    );
    for (method, path) in [
        ("POST", "/users"),
        ("GET", "/users/export"),
        ("GET", "/users/EXPORT"),
        ("GET", "/orgs/other/repos"),
        ("GET", "/orgs/acme/unlisted"),
    ] {
        assert_refused(&server, method, path);
    }
    assert!(api.seen().is_empty());
    ["/users/7", "/orgs/acme/repos"].iter().for_each(|path| drop(server.request(&format!("path: '{path}'")).ok()));
    assert_eq!(server.search("Object.keys(spec.paths)").json(), json!(["/users", "/users/{id}", "/orgs/{org}/repos"]));
    assert_eq!(server.tools()[1]["annotations"]["readOnlyHint"], true);
}

#[test]
fn neither_an_encoded_slash_nor_a_next_page_gets_round_the_allow_list() {
    let api = Mock::new(|_| Reply::json(json!({ "next": "/Admin" })));
    let paths = json!({ "/r/{a}": { "get": {} }, "/r/{a}/secrets": { "get": {} }, "/admin": { "get": {} } });
    let server = Setup::new(&api, openapi(paths))
        .set(json!({ "policy": { "allow": [{ "paths": ["/r/*", "/r/acme/secrets"] }] } }))
        .start();
    assert_refused(&server, "GET", "/r/other%2Fsecrets");
    server.execute("fetch((await api.request({ path: '/r/group%2Fproject' })).data.next)").fails_with("policy.allow");
    assert_eq!(api.seen().len(), 1);
}

#[test]
fn read_only_refuses_writes_in_any_disguise() {
    let api = Mock::ok();
    let server = with_policy(&api, json!({ "readOnly": true, "unlistedPaths": "Allow" }));
    ["POST", "put", "PATCH", "DELETE", "PURGE"].iter().for_each(|method| assert_refused(&server, method, "/users"));
    for disguise in [
        "'/users?_method=POST'",
        "'/users?a=1;%5FMETHOD=POST'",
        "'/users', query: { '.method': ['POST'] }",
        "'/users', body: { _method: 'POST' }",
        "'/users', body: new URLSearchParams('_method=POST')",
    ] {
        server.request(&format!("path: {disguise}")).fails_with("_method");
    }
    assert!(api.seen().is_empty());
    assert_eq!(server.search("Object.keys(spec.paths['/users'])").json(), json!(["get"]));
    assert_eq!(server.metric("codemode_refusals_total{reason=\"read_only\"}"), 15.0);
    assert_eq!(server.tools()[1]["annotations"]["readOnlyHint"], true);
    assert_eq!(
        with_policy(&api, json!({})).tools()[1]["annotations"],
        json!({ "readOnlyHint": false, "destructiveHint": true, "openWorldHint": true })
    );
}

#[test]
fn the_audit_log_has_decisions_and_no_data() {
    let api = Mock::new(|_| Reply::json(json!("private-response")));
    let server = with_policy(&api, json!({}));
    let code = "await api.request({ method: 'DELETE', path: '/users/7', query: { q: 'private-query' }, body: 'private-body' }); await api.request({ path: '/no' })";
    server.execute(code).fails_with("matches no operation");
    let (lines, digest) =
        (server.audit(), hex::encode(aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, code.as_bytes())));
    let pick =
        |line: &Value| json!(["audit", "operation", "decision", "status", "outcome"].map(|key| line[key].clone()));
    assert_eq!(
        lines.iter().map(pick).collect::<Value>(),
        json!([
            ["request", "deleteUser", "allowed", 200, null],
            ["request", null, "refused", null, null],
            ["call", null, null, null, "error"]
        ])
    );
    assert!(lines.iter().all(|line| line["caller"] == "token"
        && line["code_digest"] == format!("sha256:{digest}")
        && line["duration_ms"].is_f64()));
    assert!(!server.setup.folder.read("audit").contains("private"));
    assert_eq!(server.metric("codemode_upstream_requests_total{operation=\"deleteUser\",status_class=\"2xx\"}"), 1.0);
}
