//! The CRD: the schema of the types, with bounds and CEL rules laid over it.

use kube::CustomResourceExt;
use serde_json::{Value, json};

use crate::CodemodeApi;

const HOST: &str = r"([A-Za-z0-9_]([-A-Za-z0-9_.]*[A-Za-z0-9])?|\[[0-9A-Fa-f:.]+\])";
const PORT: &str = "(:([1-9][0-9]{0,3}|[1-5][0-9]{4}|6[0-4][0-9]{3}|65[0-4][0-9]{2}|655[0-2][0-9]|6553[0-5]))?";
const ON_LOOPBACK: &str = r"^http://(localhost|127\.[0-9.]+|\[::1\])([:/]|$)";
const CREDENTIALS: [&str; 2] = ["spec.credentials.*", "spec.specCredential"];
const SECRET_REFS: [&str; 6] = [
    "spec.secretRef",
    "spec.credentials.*.secretRef",
    "spec.specCredential.secretRef",
    "spec.proxy.secretRef",
    "spec.callers.tlsSecretRef",
    "spec.search.secretRef",
];
const CONFIG_MAP_REFS: [&str; 2] = ["spec.specConfigMapRef", "spec.caBundleRef"];
const RESERVED_GLOBALS: &str = "['api', 'fetch', 'describe', 'searchEndpoints', 'console', 'globalThis', 'undefined']";

/// The one rule that does not hold outside a cluster.
pub(crate) const NO_FILE_URL: &str =
    "a file: URL works only with `codemode serve`; in a cluster use https:// or specConfigMapRef";

pub fn crd() -> Value {
    let mut crd = serde_json::to_value(CodemodeApi::crd()).expect("a CRD is JSON");
    let mut schema = Schema(&mut crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]);
    schema.identity();
    schema.addresses();
    schema.credentials();
    schema.policy();
    schema.the_rest();
    crd
}

struct Schema<'s>(&'s mut Value);

fn matches(subject: &str, pattern: &str) -> String {
    format!("{subject}.matches({})", Value::from(pattern))
}

impl Schema<'_> {
    /// `path` has dots between properties, and `*` for a list's items.
    fn at(&mut self, path: &str) -> &mut Value {
        path.split('.').filter(|step| !step.is_empty()).fold(&mut *self.0, |schema, step| {
            let child = if step == "*" { schema.get_mut("items") } else { schema["properties"].get_mut(step) };
            child.unwrap_or_else(|| panic!("the schema has no {path}"))
        })
    }

    fn rule(&mut self, path: &str, rule: impl Into<String>, message: impl Into<String>) {
        let rules =
            self.at(path).as_object_mut().expect("a schema").entry("x-kubernetes-validations").or_insert(json!([]));
        rules.as_array_mut().expect("a list").push(json!({ "rule": rule.into(), "message": message.into() }));
    }

    /// The API server estimates a rule's cost from the bounds of what it reads.
    fn pattern(&mut self, path: &str, max_length: u32, pattern: &str, message: &str) {
        self.at(path)["maxLength"] = max_length.into();
        self.rule(path, matches("self", pattern), message);
    }

    fn max_items(&mut self, path: &str, count: u32) {
        self.at(path)["maxItems"] = count.into();
    }

    fn range(&mut self, path: &str, low: u32, high: u32) {
        let schema = self.at(path);
        schema["format"] = "int32".into();
        (schema["minimum"], schema["maximum"]) = (low.into(), high.into());
    }

    fn identity(&mut self) {
        self.0["properties"]["metadata"] = json!({ "type": "object", "properties": { "name": { "type": "string" } } });
        self.rule(
            "",
            matches("self.metadata.name", "^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$"),
            "the name becomes a Service's, so it takes at most 63 lower-case letters, digits and dashes, and starts with a letter",
        );
        let object_name = "^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$";
        for path in SECRET_REFS.iter().chain(&CONFIG_MAP_REFS).chain(&["spec.serviceAccount"]) {
            self.pattern(
                &format!("{path}.name"),
                253,
                object_name,
                "must be the name of an object in the same namespace",
            );
        }
    }

    fn addresses(&mut self) {
        let url = format!("https?://{HOST}{PORT}([/?][^\\s#]*)?");
        self.rule("spec", "has(self.specUrl) != has(self.specConfigMapRef)", "set one of specUrl and specConfigMapRef");
        self.pattern(
            "spec.specUrl",
            2048,
            &format!("^(file:.+|{url})$"),
            "must be an http:// or https:// URL with no login in it; for a login use specCredential",
        );
        self.rule("spec.specUrl", "!self.startsWith('file:')", NO_FILE_URL);
        self.pattern(
            "spec.specDigest",
            128,
            "^sha256:[0-9a-f]{64}$",
            "must be sha256: and 64 lower-case hexadecimal digits",
        );
        self.rule("spec.allowedHosts", "size(self) > 0", "list at least one host, such as api.example.com");
        self.pattern(
            "spec.allowedHosts.*",
            300,
            &format!("^(https?://)?{HOST}{PORT}/?$"),
            "must be host, host:port or http://host:port, with no wildcard or path; a path belongs in baseUrl",
        );
        self.pattern(
            "spec.anonymousHosts.*",
            300,
            &format!(r"^(https?://)?(\*\.[-A-Za-z0-9]+\.)?{HOST}{PORT}/?$"),
            "must be host, *.domain.tld, host:port or http://host:port",
        );
        self.pattern(
            "spec.callers.allowedOrigins.*",
            300,
            &format!("^https?://{HOST}{PORT}$"),
            "must be an origin such as https://app.example.com",
        );
        for path in ["spec.allowedHosts", "spec.anonymousHosts", "spec.callers.allowedOrigins"] {
            self.max_items(path, 64);
        }
        self.pattern(
            "spec.baseUrl",
            2048,
            &format!("^https?://{HOST}{PORT}(/[^\\s?#]*)?$"),
            "must be an http:// or https:// URL with no login or query",
        );
        self.max_items("spec.proxy.noProxy", 256);
        self.pattern(
            "spec.proxy.noProxy.*",
            300,
            r"^(\*|\.?[A-Za-z0-9_][-A-Za-z0-9_.]*|[0-9.]+/[0-9]+|[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*(/[0-9]+)?)$",
            "must be one domain (which covers its subdomains), address or CIDR range, with no scheme, port or wildcard",
        );
        let token_urls = CREDENTIALS.map(|path| format!("{path}.tokenUrl"));
        let others = [
            "spec.proxy.url",
            "spec.otlpEndpoint",
            "spec.search.url",
            "spec.callers.publicUrl",
            "spec.callers.jwt.jwksUrl",
        ];
        for path in token_urls.iter().map(String::as_str).chain(others) {
            self.pattern(path, 2048, &format!("^{url}$"), "must be an http:// or https:// URL with no login in it");
        }
    }

    fn credentials(&mut self) {
        self.max_items("spec.credentials", 8);
        let listed = |condition: &str| format!("(has(self.credentials) && self.credentials.exists(c, {condition}))");
        let is_plain = |url: &str| format!("({url}.startsWith('http://') && !{})", matches(url, ON_LOOPBACK));
        let plaintext = [
            format!("((has(self.secretRef) || {}) && self.allowedHosts.exists(h, {}))", listed("true"), is_plain("h")),
            listed(&format!("has(c.tokenUrl) && {}", is_plain("c.tokenUrl"))),
            format!(
                "(has(self.callers.jwt) && (has(self.callers.jwt.jwksUrl) ? {} : {}))",
                is_plain("self.callers.jwt.jwksUrl"),
                is_plain("self.callers.jwt.issuer")
            ),
            format!("(has(self.specCredential) && has(self.specUrl) && {})", is_plain("self.specUrl")),
            format!("(has(self.search.secretRef) && has(self.search.url) && {})", is_plain("self.search.url")),
        ];
        self.rule(
            "spec",
            format!("self.allowPlaintextCredential || !({})", plaintext.join(" || ")),
            "a credential or the callers' keys would travel over plain HTTP; use HTTPS, or set allowPlaintextCredential: true",
        );
        self.rule(
            "spec",
            format!("!(has(self.secretRef) && {})", listed("true")),
            "set secretRef or credentials, not both",
        );
        self.rule(
            "spec",
            format!("self.callers.type == 'Jwt' || !{}", listed("c.type == 'TokenExchange'")),
            "TokenExchange trades the caller's own token, so it needs callers.type: Jwt",
        );
        let uses_account = [
            listed("c.type == 'ServiceAccountToken' || has(c.roleArn)"),
            "(has(self.specCredential) && self.specCredential.type == 'ServiceAccountToken')".to_owned(),
            "(has(self.callers.jwt) && self.callers.jwt.clusterKeys)".to_owned(),
        ];
        self.rule(
            "spec",
            format!("has(self.serviceAccount) || !({})", uses_account.join(" || ")),
            "ServiceAccountToken, roleArn and clusterKeys need serviceAccount",
        );
        self.rule(
            "spec.credentials",
            "size(self.filter(c, !(c.type in ['Header', 'Query', 'Cookie', 'ClientCertificate']) || (c.type == 'Header' && has(c.name) && c.name.matches('(?i)^authorization$')))) <= 1",
            "only one credential can use the Authorization header",
        );
        self.rule(
            "spec.credentials",
            "self.all(a, !has(a.name) || size(self.filter(b, b.type == a.type && has(b.name) && b.name == a.name)) == 1)",
            "two credentials have the same type and name",
        );
        self.rule(
            "spec.specCredential",
            "self.type in ['Bearer', 'Header', 'Query', 'Cookie', 'Basic', 'ServiceAccountToken']",
            "must be of type Bearer, Header, Query, Cookie, Basic or ServiceAccountToken",
        );
        for path in CREDENTIALS {
            self.rule(
                path,
                "has(self.secretRef) != (self.type == 'ServiceAccountToken' || has(self.roleArn))",
                "needs secretRef, except with ServiceAccountToken or roleArn, which take none",
            );
            self.rule(
                path,
                "has(self.name) == (self.type in ['Header', 'Query', 'Cookie'])",
                "Header, Query and Cookie need a name, and other types take none",
            );
            self.rule(path, "!has(self.prefix) || self.type == 'Header'", "prefix is for type Header");
            self.rule(path, "has(self.roleArn) || has(self.tokenUrl) == (self.type in ['OAuth2ClientCredentials', 'OAuth2RefreshToken', 'TokenExchange'])", "OAuth 2 types and TokenExchange need a tokenUrl, and other types take none");
            self.rule(
                path,
                "self.type == 'AwsSigV4' ? has(self.region) && has(self.service) : !has(self.roleArn)",
                "AwsSigV4 needs region and service, and roleArn is for AwsSigV4",
            );
            self.pattern(
                &format!("{path}.name"),
                128,
                "^[-A-Za-z0-9_.$~]+$",
                "must be a name of letters, digits and - _ . $ ~",
            );
            self.pattern(&format!("{path}.prefix"), 128, "^[ -~]*$", "must be printable ASCII");
            self.pattern(&format!("{path}.region"), 64, "^[-a-z0-9]+$", "must be a region such as eu-west-1");
        }
    }

    fn policy(&mut self) {
        for list in ["spec.policy.allow", "spec.policy.deny"] {
            self.max_items(list, 2000);
            let any_list = ["methods", "paths", "tags", "operationIds"]
                .map(|field| format!("(has(self.{field}) && size(self.{field}) > 0)"));
            self.rule(&format!("{list}.*"), any_list.join(" || "), "a rule needs methods, paths, tags or operationIds");
            // Plain patterns, since the API server would price CEL over so many items too high.
            self.at(&format!("{list}.*.paths.*"))["pattern"] = r"^(/|\*\*)[^?#]*$".into();
            self.at(&format!("{list}.*.methods.*"))["pattern"] = "(?i)^(GET|HEAD|OPTIONS|POST|PUT|PATCH|DELETE|QUERY|TRACE|COPY|MOVE|LINK|UNLINK|PURGE|LOCK|UNLOCK|MKCOL|PROPFIND|PROPPATCH|REPORT|SEARCH|MERGE)$".into();
        }
        self.rule(
            "spec",
            "self.specFormat != 'Json' || self.policy.unlistedPaths == 'Allow'",
            "specFormat: Json has no operations, so it needs policy.unlistedPaths: Allow",
        );
        for (field, low, high) in [
            ("timeoutMs", 50, 3_600_000),
            ("memoryMb", 16, 4096),
            ("maxRequests", 0, 1_000_000),
            ("maxResponseTokens", 200, 10_000_000),
            ("maxBodyMb", 1, 256),
            ("maxConcurrentCalls", 1, 10_000),
            ("callsPerSecond", 1, 1_000_000_000),
            ("callsPerWorker", 1, 1_000_000_000),
        ] {
            self.range(&format!("spec.limits.{field}"), low, high);
        }
    }

    fn the_rest(&mut self) {
        self.rule("spec.callers", "has(self.jwt) == (self.type == 'Jwt')", "type: Jwt and jwt go together");
        self.rule(
            "spec.callers.jwt",
            "size(self.issuer) > 0 && size(self.audience) > 0",
            "issuer and audience must not be empty",
        );
        self.rule(
            "spec.callers.jwt",
            "has(self.jwksUrl) || self.clusterKeys || self.issuer.startsWith('http')",
            "the issuer is not a URL, so set jwksUrl",
        );
        self.pattern("spec.catalogGlobalName", 64, "^[A-Za-z_$][A-Za-z0-9_$]*$", "must be a JavaScript identifier");
        self.rule("spec.catalogGlobalName", format!("!(self in {RESERVED_GLOBALS})"), "is the name of another global");
        self.rule(
            "spec.search",
            "self.provider in ['OpenAi', 'Gemini'] || !(has(self.url) || has(self.model) || has(self.secretRef))",
            "url, model and secretRef are for the providers OpenAi and Gemini",
        );
        self.at("spec.callers.jwt.issuer")["maxLength"] = 2048.into();
        self.at("spec.prelude")["maxLength"] = 262_144.into();
        self.range("spec.search.batchSize", 1, 100);
        self.range("spec.search.dimensions", 1, 8192);
        self.range("spec.specRefreshSeconds", 0, 31_536_000);
        self.range("spec.replicas", 0, 10_000);
        for path in ["spec.pod.annotations", "spec.pod.labels"] {
            self.at(path)["maxProperties"] = 64.into();
        }
        // The admission policy checks this many.
        self.max_items("spec.pod.imagePullSecrets", 8);
        self.rule("spec.pod.annotations", "self.all(key, !key.contains('security.alpha.kubernetes.io') && !key.contains('security.beta.kubernetes.io'))", "annotations may not change seccomp or AppArmor");
    }
}
