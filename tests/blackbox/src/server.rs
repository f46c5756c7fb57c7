//! `codemode serve`, from a manifest.

use std::{
    fs::{self, File},
    process::Child,
    time::Duration,
};

use reqwest::blocking::{Client, RequestBuilder};
use serde_json::{Value, json};

use crate::{CALLER_TOKEN, Folder, Mock, TOKEN, assert_has, binary, eventually, openapi};

pub struct Setup {
    pub folder: Folder,
    spec: Value,
    objects: Vec<Value>,
    arguments: Vec<String>,
    trusted: Vec<reqwest::Certificate>,
}

impl Setup {
    /// With a bearer token, an empty spec, and unlisted paths allowed.
    pub fn open(api: &Mock) -> Self {
        Self::new(api, openapi(json!({}))).set(json!({ "policy": { "unlistedPaths": "Allow" } }))
    }

    /// With a bearer token and otherwise the defaults.
    pub fn new(api: &Mock, description: Value) -> Self {
        let folder = Folder::default();
        folder.write("spec", description.to_string());
        let spec = json!({ "specUrl": "file:spec", "allowedHosts": [api.origin], "secretRef": { "name": "api" } });
        Self { folder, spec, objects: Vec::new(), arguments: Vec::new(), trusted: Vec::new() }
            .secret("api", json!({ "token": format!("{TOKEN}\n") }))
    }

    pub fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        self.folder.write(name, content);
        self
    }

    /// Replaces top-level fields of the resource's spec.
    pub fn set(mut self, fields: Value) -> Self {
        self.spec.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self
    }

    pub fn credentials(self, credentials: Value) -> Self {
        self.set(json!({ "secretRef": null, "credentials": credentials }))
    }

    pub fn secret(mut self, name: &str, values: Value) -> Self {
        self.put_secret(name, values);
        self
    }

    fn put_secret(&mut self, name: &str, values: Value) {
        self.objects.retain(|object| object["metadata"]["name"] != name);
        self.objects.push(json!({ "kind": "Secret", "metadata": { "name": name }, "stringData": values }));
    }

    pub fn config_map(mut self, name: &str, values: Value) -> Self {
        self.objects.push(json!({ "kind": "ConfigMap", "metadata": { "name": name }, "data": values }));
        self
    }

    /// Makes the gate, and the tests' client, trust a CA.
    pub fn trust(mut self, pem: &str) -> Self {
        self.trusted.push(reqwest::Certificate::from_pem(pem.as_bytes()).unwrap());
        self.config_map("ca", json!({ "ca.crt": pem })).set(json!({ "caBundleRef": { "name": "ca" } }))
    }

    pub fn arguments(mut self, arguments: &[&str]) -> Self {
        self.arguments.extend(arguments.iter().map(|argument| argument.to_string()));
        self
    }

    pub fn manifest(&self) -> std::path::PathBuf {
        let resource = json!({ "apiVersion": "codemode.dev/v1alpha1", "kind": "CodemodeApi", "metadata": { "name": "test" }, "spec": self.spec });
        self.folder.write(
            "manifest.yaml",
            self.objects.iter().chain([&resource]).map(|document| format!("---\n{document}\n")).collect::<String>(),
        )
    }

    /// Does not wait for it to be ready.
    pub fn launch(self) -> Server {
        let mut command = binary();
        command
            .args(["serve", "--listen=127.0.0.1:0", "--admin-listen=127.0.0.1:0", "-f"])
            .arg(self.manifest())
            .args(&self.arguments);
        if self.objects.iter().any(|object| object["metadata"]["name"] == "test-mcp-token") {
            command.env_remove("CODEMODE_MCP_TOKEN");
        }
        let log = |name| File::create(self.folder.path().join(name)).unwrap();
        let mut child =
            command.current_dir(self.folder.path()).stdout(log("audit")).stderr(log("log")).spawn().unwrap();
        let listening: Value = eventually("the server to listen", || {
            assert!(child.try_wait().unwrap().is_none(), "it ended: {}", self.folder.read("log"));
            self.folder
                .read("log")
                .lines()
                .find_map(|line| serde_json::from_str(line).ok().filter(|line: &Value| line["mcp"].is_string()))
        });
        let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
        let http = Client::builder()
            .no_proxy()
            .tls_certs_only(self.trusted.clone())
            .timeout(Duration::from_secs(120))
            .build()
            .unwrap();
        let [url, admin] = ["mcp", "admin"].map(|key| listening[key].as_str().unwrap().to_owned());
        Server { setup: self, child, url, admin, http }
    }

    #[track_caller]
    pub fn start(self) -> Server {
        let server = self.launch();
        let status = server.settled();
        assert_eq!(status["ready"], true, "{status}");
        server
    }
}

pub struct Server {
    pub setup: Setup,
    pub child: Child,
    pub url: String,
    pub admin: String,
    pub http: Client,
}

#[derive(Debug)]
pub struct Outcome {
    pub is_error: bool,
    pub text: String,
    pub aside: String,
}

impl Outcome {
    #[track_caller]
    pub fn ok(self) -> String {
        assert!(!self.is_error, "{self:?}");
        self.text
    }

    #[track_caller]
    pub fn json(self) -> Value {
        let text = self.ok();
        serde_json::from_str(&text).unwrap_or_else(|_| panic!("not JSON: {text}"))
    }

    #[track_caller]
    pub fn fails_with(self, part: &str) -> Self {
        assert!(self.is_error, "expected a failure with {part:?}: {self:?}");
        assert_has(&self.text, part);
        self
    }
}

impl Server {
    /// Without a caller token.
    pub fn post(&self, method: &str, params: Value) -> RequestBuilder {
        let request = self
            .http
            .post(&self.url)
            .header("content-type", "application/json")
            .header("accept", "application/json, text/event-stream");
        request.body(json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string())
    }

    pub fn rpc(&self, request: RequestBuilder) -> Value {
        let text = request.send().unwrap().text().unwrap();
        let mut answer: Value = serde_json::from_str(&text).unwrap();
        assert!(answer["result"].is_object(), "{text}");
        answer["result"].take()
    }

    pub fn call_as(&self, token: &str, tool: &str, arguments: Value) -> Outcome {
        let result =
            self.rpc(self.post("tools/call", json!({ "name": tool, "arguments": arguments })).bearer_auth(token));
        let [text, aside] =
            [0, 1].map(|block| result["content"][block]["text"].as_str().unwrap_or_default().to_owned());
        Outcome { is_error: result["isError"] == true, text, aside }
    }

    pub fn search(&self, code: &str) -> Outcome {
        self.find(json!({ "code": code }))
    }

    pub fn find(&self, arguments: Value) -> Outcome {
        self.call_as(CALLER_TOKEN, "search", arguments)
    }

    pub fn execute(&self, code: &str) -> Outcome {
        self.call_as(CALLER_TOKEN, "execute", json!({ "code": code }))
    }

    /// Gives the response's `data`. `options` is the inside of an object literal.
    pub fn request(&self, options: &str) -> Outcome {
        self.execute(&format!("async () => (await api.request({{ {options} }})).data"))
    }

    pub fn tools(&self) -> Value {
        self.rpc(self.post("tools/list", json!({})).bearer_auth(CALLER_TOKEN))["tools"].take()
    }

    pub fn admin(&self, path: &str) -> String {
        self.http.get(format!("{}{path}", self.admin)).send().unwrap().text().unwrap()
    }

    pub fn status(&self) -> Value {
        serde_json::from_str(&self.admin("/status")).unwrap()
    }

    /// The status once it is ready or has a lasting problem.
    pub fn settled(&self) -> Value {
        let is_lasting = |reason: &str| !["Starting", "SandboxUnavailable"].contains(&reason);
        eventually("the server to settle", || {
            Some(self.status())
                .filter(|s| s["ready"] == true || s["problem"]["reason"].as_str().is_some_and(is_lasting))
        })
    }

    pub fn wait_for_problem(&self, reason: Value) -> Value {
        eventually(&format!("the problem {reason}"), || {
            Some(self.status()).filter(|status| status["problem"]["reason"] == reason)
        })
    }

    pub fn metric(&self, series: &str) -> f64 {
        self.admin("/metrics").lines().find_map(|line| line.strip_prefix(series)?.trim().parse().ok()).unwrap_or(0.0)
    }

    pub fn audit(&self) -> Vec<Value> {
        self.setup.folder.read("audit").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub fn rotate(&mut self, name: &str, values: Value) {
        self.setup.put_secret(name, values);
        self.setup.manifest();
    }

    pub fn supervisor(&self) -> i32 {
        children(self.child.id() as i32)[0]
    }

    pub fn workers(&self) -> Vec<i32> {
        children(self.supervisor())
    }
}

fn children(pid: i32) -> Vec<i32> {
    let listed = fs::read_to_string(format!("/proc/{pid}/task/{pid}/children")).unwrap();
    listed.split_whitespace().map(|child| child.parse().unwrap()).collect()
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = (self.child.kill(), self.child.wait());
    }
}
