//! What a request must pass before MCP sees it: its origin, its host, its caller and its size.

use std::sync::Arc;

use codemode_api::CallerKind;
use http::{HeaderValue, Method, Request, StatusCode, header};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::{Body, Incoming};
use serde_json::json;
use tokio::sync::Semaphore;
use url::Url;

use super::{Reply, SLOW_CLIENT, mcp, reply};
use crate::{callers::Rejection, gate::Gate, metrics::METRICS, upstream::address::names_loopback};

const MAX_BODY_BYTES: usize = 2 << 20;
const SMALL_BODY_BYTES: u64 = 16 << 10;
const LARGE_BODIES_AT_ONCE: usize = 32;
const METADATA_PATH: &str = "/.well-known/oauth-protected-resource";

pub struct Door {
    gate: Arc<Gate>,
    mcp: mcp::Service,
    /// For reading bodies that are large, or of unknown size.
    large_bodies: Semaphore,
}

fn refuse(status: StatusCode, message: impl ToString) -> Reply {
    let body = json!({ "jsonrpc": "2.0", "error": { "code": -32600, "message": message.to_string() } });
    reply(status, "application/json", body.to_string())
}

fn text<B>(request: &Request<B>, name: header::HeaderName) -> Option<&str> {
    request.headers().get(name).map(|value| value.to_str().unwrap_or("?"))
}

impl Door {
    pub fn new(gate: Arc<Gate>) -> Self {
        Self { mcp: mcp::service(gate.clone()), large_bodies: Semaphore::new(LARGE_BODIES_AT_ONCE), gate }
    }

    pub async fn handle(&self, request: Request<Incoming>) -> Reply {
        if let Err(why) = self.check_browser(&request) {
            METRICS.rejected_callers.inc();
            return refuse(StatusCode::FORBIDDEN, why);
        }
        let cors = request.headers().get(header::ORIGIN).cloned().map(|origin| {
            let asked = request.headers().get(header::ACCESS_CONTROL_REQUEST_HEADERS).cloned();
            [
                (header::ACCESS_CONTROL_ALLOW_ORIGIN, origin),
                (header::ACCESS_CONTROL_ALLOW_HEADERS, asked.unwrap_or(HeaderValue::from_static("authorization"))),
                (header::ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static("www-authenticate")),
                (header::VARY, HeaderValue::from_static("origin")),
            ]
        });
        let mut response = match (request.uri().path(), &self.gate.spec.callers.jwt) {
            _ if request.method() == Method::OPTIONS && cors.is_some() => {
                reply(StatusCode::NO_CONTENT, "text/plain", "")
            }
            ("/mcp" | "/mcp/", _) => self.admit(request).await,
            (path, Some(jwt)) if path.starts_with(METADATA_PATH) => {
                let scopes: Vec<_> =
                    jwt.required_claims.get("scope").iter().flat_map(|scopes| scopes.split(' ')).collect();
                let mut metadata = json!({ "resource": self.own_url(&request), "authorization_servers": [jwt.issuer], "bearer_methods_supported": ["header"] });
                if !scopes.is_empty() {
                    metadata["scopes_supported"] = scopes.into();
                }
                reply(StatusCode::OK, "application/json", metadata.to_string())
            }
            _ => refuse(StatusCode::NOT_FOUND, "MCP is at /mcp"),
        };
        response.headers_mut().extend(cors.into_iter().flatten());
        response
    }

    /// Keeps out web pages, also those that have rebound their own name to this address.
    fn check_browser(&self, request: &Request<Incoming>) -> Result<(), &'static str> {
        let callers = &self.gate.spec.callers;
        let host = || Url::parse(&format!("http://{}", text(request, header::HOST)?)).ok();
        if let Some(origin) = text(request, header::ORIGIN) {
            let is_local = Url::parse(origin).is_ok_and(|origin| names_loopback(&origin))
                && host().is_some_and(|host| names_loopback(&host));
            if !is_local && !callers.allowed_origins.iter().any(|allowed| allowed.eq_ignore_ascii_case(origin)) {
                return Err("this Origin is not in callers.allowedOrigins");
            }
        }
        // With authentication a rebound page has no token, and checking the host would only break load balancers.
        if callers.kind == CallerKind::None
            && !host().is_some_and(|host| host.domain().is_none_or(|domain| self.is_own_name(domain)))
        {
            return Err("this Host is not the server's; if it is, set callers.publicUrl");
        }
        Ok(())
    }

    fn is_own_name(&self, domain: &str) -> bool {
        let Gate { name, namespace, spec, .. } = &*self.gate;
        let in_namespace = namespace.as_ref().and_then(|namespace| domain.strip_prefix(&format!("{name}.{namespace}")));
        let public = spec.callers.public_url.as_ref().and_then(|url| Url::parse(url).ok());
        domain == "localhost"
            || domain == name
            || in_namespace.is_some_and(|rest| ["", ".svc", ".svc.cluster.local"].contains(&rest))
            || public.is_some_and(|url| url.domain() == Some(domain))
    }

    fn own_url(&self, request: &Request<Incoming>) -> String {
        let callers = &self.gate.spec.callers;
        let is_secure = callers.tls_secret_ref.is_some()
            || request.headers().get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
        let as_reached = || {
            format!(
                "{}://{}/mcp",
                if is_secure { "https" } else { "http" },
                text(request, header::HOST).unwrap_or("localhost")
            )
        };
        callers.public_url.clone().unwrap_or_else(as_reached)
    }

    async fn admit(&self, request: Request<Incoming>) -> Reply {
        let keys = self.gate.keys.borrow().clone();
        let caller = match self
            .gate
            .callers
            .authenticate(text(&request, header::AUTHORIZATION), &keys.store, keys.clients.as_ref())
            .await
        {
            Ok(caller) => caller,
            Err(rejection) => return self.challenge(&request, rejection),
        };
        let (mut head, body) = request.into_parts();
        let read = async {
            let is_small = body.size_hint().upper().is_some_and(|size| size <= SMALL_BODY_BYTES);
            let _turn = if is_small { None } else { self.large_bodies.acquire().await.ok() };
            Limited::new(body, MAX_BODY_BYTES).collect().await
        };
        let body = match tokio::time::timeout(SLOW_CLIENT, read).await {
            Ok(Ok(body)) => body.to_bytes(),
            Ok(Err(_)) => return refuse(StatusCode::PAYLOAD_TOO_LARGE, "the request is larger than the limit of 2 MB"),
            Err(_) => return refuse(StatusCode::REQUEST_TIMEOUT, "the request's body took longer than 10 s"),
        };
        head.extensions.insert(caller);
        self.mcp.handle(Request::from_parts(head, Full::new(body))).await
    }

    /// RFC 6750, with the pointer of RFC 9728.
    fn challenge(&self, request: &Request<Incoming>, rejection: Rejection) -> Reply {
        METRICS.rejected_callers.inc();
        let (status, error) = match rejection {
            Rejection::NoToken => (StatusCode::UNAUTHORIZED, None),
            Rejection::InvalidToken(_) => (StatusCode::UNAUTHORIZED, Some("invalid_token")),
            Rejection::MissingClaim(_) => (StatusCode::FORBIDDEN, Some("insufficient_scope")),
            Rejection::Unavailable(_) => return refuse(StatusCode::SERVICE_UNAVAILABLE, rejection),
        };
        let mut challenge = r#"Bearer realm="codemode""#.to_owned();
        challenge.extend(error.map(|error| format!(r#", error="{error}""#)));
        if let (Some(_), Ok(url)) = (&self.gate.spec.callers.jwt, Url::parse(&self.own_url(request))) {
            let metadata = format!("{}{METADATA_PATH}{}", url.origin().ascii_serialization(), url.path());
            challenge += &format!(r#", resource_metadata="{}""#, metadata.replace('"', "%22"));
        }
        let mut response = refuse(status, rejection);
        response.headers_mut().extend(HeaderValue::from_str(&challenge).map(|value| (header::WWW_AUTHENTICATE, value)));
        response
    }
}
