//! Nothing leaves the allowed origins, the prefix or the rules.

use codemode_blackbox::*;
use serde_json::{Value, json};

fn description() -> Value {
    let mut description = openapi(json!({
        "/users": { "get": { "tags": ["users"], "summary": "List users" }, "post": { "tags": ["users"], "summary": "Create users" } },
        "/users/{id}": { "get": { "tags": ["users"] }, "delete": { "tags": ["users"], "operationId": "deleteUser" } },
        "/users/export": { "get": { "tags": ["admin"], "summary": "Export users" } },
        "/admin/keys": { "get": { "tags": ["admin"] } },
        "/orgs/{org}/repos": { "get": {} },
    }));
    description["tags"] = json!([{ "name": "admin" }, { "name": "users" }, { "name": "unused" }]);
    description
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
    server.request("path: '/users#/../../x'").fails_with("#fragment");
    for header in [
        "Host",
        "connection",
        "Transfer-Encoding",
        "X-Forwarded-For",
        "x_forwarded_host",
        "Forwarded",
        "X-HTTP-Method-Override",
        "X-Original-URL",
        "Forwarded-For",
        "X-Remote-Group",
        "Remote-User",
        "X-Auth-Request-User",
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
            "/users/export.msgpack",
            "/users/export.csv.gz",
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
            r#"'--b\r\nContent-Disposition: form-data; name*=UTF-8\'\'_method\r\n\r\nDELETE', contentType: 'multipart/form-data; boundary=b'"#,
            r#"'\ufeff{"_method":"DELETE"}', contentType: 'application/json', rawBody: true"#,
            r#"'--b\r\nContent-Disposition: form-data; name=_method\r\n\r\nDELETE', contentType: 'multipart/form-data; boundaryx=b; boundary=c'"#,
            "new URLSearchParams(), headers: { 'content-encoding': 'gzip' }",
        ] {
            server.request(&format!("method: 'POST', path: '/users/7', body: {body}")).fails_with("_method");
        }
        assert!(api.seen().is_empty());
        server.request("method: 'POST', path: '/users/7', body: '_method=DELETE', contentType: ''").ok();
        assert_eq!(api.last().header("content-type"), "text/plain; charset=utf-8");
        server.request(r#"method: 'POST', path: '/users', body: { page: new Blob(['--\nContent-Disposition: a; name="_method"; name*=b']) }"#).ok();
        assert_eq!(api.take().len(), 2);
        assert_eq!(server.search("spec.tags.map(tag => tag.name)").json(), json!(["users", "unused"]));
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
    let api = Mock::new(|_| Reply::status(204).header("link", "</Admin>; rel=next"));
    let paths = json!({ "/r/{a}": { "get": {} }, "/r/{a}/secrets": { "get": {} }, "/admin": { "get": {} } });
    let server = Setup::new(&api, openapi(paths))
        .set(json!({ "policy": { "allow": [{ "paths": ["/r/*", "/r/acme/secrets"] }] } }))
        .start();
    assert_refused(&server, "GET", "/r/other%2Fsecrets");
    server.execute("await fetch('/r/group%2Fproject'); await fetch('/Admin')").fails_with("policy.allow");
    assert_eq!(api.seen().len(), 1);
}

#[test]
fn a_stored_document_cannot_pose_as_a_page() {
    let api = Mock::new(|seen| Reply::json(json!({ "next": seen.query("to").unwrap_or_default() })));
    let paths =
        json!({ "/docs/{id}": { "get": {} }, "/me/notes": { "get": {} }, "/me/settings": { "get": {}, "put": {} } });
    let rules = json!([{ "paths": ["/docs/*", "/me/*"] }]);
    for (allow, path, next, is_followed) in [
        (json!([]), "/docs/1", "/internal/1", false),
        (json!([]), "/me/settings", "/internal/settings", false),
        (json!([]), "/me/notes", "/cursors/1", true),
        (rules.clone(), "/me/notes", "/internal;/notes", false),
        (rules.clone(), "/me/notes", "/cursors/1", false),
        (rules, "/me/notes", "/users/7/notes", true),
    ] {
        let server = Setup::new(&api, openapi(paths.clone())).set(json!({ "policy": { "allow": allow } })).start();
        server.execute(&format!("(await fetch((await api.request({{ path: '{path}?to={next}' }})).data.next)).status"));
        assert_eq!(api.last().path(), if is_followed { next } else { path });
    }
}

#[test]
fn a_deny_rule_may_be_written_with_the_prefix_but_bare_wildcards_do_not_match_it() {
    let api = Mock::ok();
    let paths = json!({ "/projects": { "get": {} }, "/{org}/{repo}": { "get": { "operationId": "repo" } }, "/a/b/c": { "get": { "tags": ["a"] } } });
    for deny in [
        json!([{ "operationIds": ["repo"] }, { "paths": ["/v1/a/**"], "tags": ["a"] }]),
        json!([{ "paths": ["/*/*"] }, { "paths": ["/{version}/a/**"] }]),
    ] {
        let policy = json!({ "deny": deny });
        let settings = json!({ "policy": policy, "baseUrl": format!("{}/v1", api.origin) });
        let server = Setup::new(&api, openapi(paths.clone())).set(settings).start();
        server.request("path: '/projects'").ok();
        ["/x/y", "/a/b/c"].iter().for_each(|path| assert_refused(&server, "GET", path));
        assert_eq!(server.search("Object.keys(spec.paths)").json(), json!(["/projects"]));
        assert_eq!(server.status()["warnings"], json!([]));
    }
}

#[test]
fn the_spec_and_the_annotations_show_just_what_can_be_done() {
    let file =
        json!({ "operationId": "put", "parameters": [{ "name": "path", "in": "path", "x-multi-segment": true }] });
    let paths = json!({ "/a": { "get": {} }, "/files/{path}": { "put": file }, "/invites/{token}": { "delete": {} } });
    let reads = json!({ "methods": ["GET"] });
    for (policy, shown, is_read_only) in [
        (json!({ "allow": [reads, { "paths": ["/files/docs/*"] }] }), "/a,/files/{path}", false),
        (json!({ "deny": [{ "paths": ["/**/*token*", "/files/**"] }] }), "/a,/invites/{token}", false),
        (
            json!({ "deny": [{ "operationIds": ["put"], "paths": ["/files/.ci/jobs/**"] }, { "methods": ["DELETE"] }] }),
            "/a,/files/{path}",
            false,
        ),
        (json!({ "allow": [reads], "unlistedPaths": "Allow" }), "/a", true),
        (json!({ "allow": [{ "paths": ["/a/**"] }], "unlistedPaths": "Allow" }), "/a", false),
    ] {
        let server = Setup::new(&Mock::ok(), openapi(paths.clone())).set(json!({ "policy": policy })).start();
        assert_eq!(server.search("Object.keys(spec.paths).join()").ok(), shown, "{policy}");
        assert_eq!(server.tools()[1]["annotations"]["readOnlyHint"], is_read_only, "{policy}");
    }
}

#[test]
fn a_rule_that_does_not_do_what_it_seems_to_is_reported() {
    let api = Mock::ok();
    let status = |policy| Setup::new(&api, description()).set(json!({ "policy": policy })).launch().settled();
    for (rule, says) in [
        (json!({ "paths": ["/admin**"] }), "** must be a whole segment"),
        (json!({ "operationIds": ["deleteUsr"] }), "Nearest: deleteUser"),
        (json!({ "tags": ["admin"], "methods": ["PUT"] }), "matches no operation"),
    ] {
        assert_has(status(json!({ "deny": [rule] }))["problem"]["message"].as_str().unwrap(), says);
    }
    let idle =
        status(json!({ "allow": [{ "tags": ["users"] }, { "tags": ["usres"] }], "deny": [{ "paths": ["/admn/**"] }] }));
    assert_has(idle["warnings"][0].as_str().unwrap(), "matches policy.allow[1], policy.deny[0];");

    let own = |url: &str| json!({ "get": { "servers": [{ "url": url }] } });
    let setup = Setup::new(&api, openapi(json!({ "/in": own("/v1/sub"), "/out": own("/v2") })));
    let status = setup.set(json!({ "baseUrl": format!("{}/v1", api.origin) })).start().status();
    assert_has(status["warnings"][0].as_str().unwrap(), "outside baseUrl: GET /out");
}

#[test]
fn a_method_override_cannot_reach_an_unlisted_operation() {
    let (api, cdn) = (Mock::ok(), Mock::ok());
    let own = json!({ "post": { "parameters": [{ "name": "_HttpMethod", "in": "query" }] } });
    let setup = Setup::new(&api, openapi(json!({ "/a": { "get": {} }, "/own": own })));
    let server = setup.set(json!({ "anonymousHosts": [cdn.origin] })).start();
    ["/a", &cdn.origin].iter().for_each(|path| assert_refused(&server, "GET", &format!("{path}?_method=DELETE")));
    server.request("method: 'POST', path: '/own?_HttpMethod=PATCH'").ok();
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

#[test]
fn every_attempt_is_audited_and_counted() {
    let cdn = Mock::new(|seen| match seen.path() {
        "/limited" => Reply::status(429).header("retry-after", "0"),
        _ => Reply::status(204),
    });
    let settings = json!({ "anonymousHosts": [cdn.origin], "limits": { "maxRequests": 4 } });
    let server = Setup::open(&Mock::ok()).set(settings).start();
    let paths = json!(["/u/a@b.c/../x", cdn.origin, format!("{}/limited", cdn.origin), "/late"]);
    server.execute(&format!("for (const path of {paths}) await api.request({{ path }}).catch(() => {{}})")).ok();
    server.search("1").ok();
    let pick = |line: &Value| json!(["tool", "path", "reason", "status", "requests"].map(|key| line[key].clone()));
    assert_eq!(
        server.audit().iter().map(pick).collect::<Value>(),
        json!([
            ["execute", "/u/a@b.c/../x", "path", null, null],
            ["execute", "/", null, 204, null],
            ["execute", "/limited", null, 429, null],
            ["execute", "/limited", null, 429, null],
            ["execute", null, "requests", null, null],
            ["execute", null, null, null, 5],
            ["search", null, null, null, 0],
        ])
    );
    assert_eq!(server.metric("codemode_upstream_requests_total{operation=\"anonymous\",status_class=\"4xx\"}"), 2.0);
}
