//! What a request must pass before MCP sees it: its origin, its host, its caller and its size.

use std::sync::Arc;

use codemode_api::CallerKind;
use http::{HeaderValue, Method, Request, StatusCode, header};
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Body, Incoming};
use serde_json::json;
use url::Url;

use super::{Reply, SLOW_CLIENT, mcp, reply};
use crate::{
    callers::{Places, Rejection},
    gate::Gate,
    metrics::METRICS,
    policy::origin::same_origin,
    upstream::address::names_loopback,
};

const MAX_BODY_BYTES: usize = 2 << 20;
const SMALL_BODY_BYTES: u64 = 16 << 10;
const LARGE_BODIES_AT_ONCE: usize = 32;
const METADATA_PATH: &str = "/.well-known/oauth-protected-resource";

pub struct Door {
    gate: Arc<Gate>,
    mcp: mcp::Service,
    /// For reading bodies that are large, or of unknown size.
    large_bodies: Places,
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
        Self { mcp: mcp::service(gate.clone()), large_bodies: Places::new(LARGE_BODIES_AT_ONCE), gate }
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
            (path, Some(jwt)) if request.method() == Method::GET && self.is_metadata(path) => {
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
            let is_allowed = |origin: Url| {
                let mut listed = callers.allowed_origins.iter().flat_map(|allowed| Url::parse(allowed));
                (names_loopback(&origin) && host().is_some_and(|host| names_loopback(&host)))
                    || listed.any(|allowed| same_origin(&allowed, &origin))
            };
            if !Url::parse(origin).is_ok_and(is_allowed) {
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

    /// Clients try the bare path too, and an Ingress may have rewritten the endpoint's.
    fn is_metadata(&self, path: &str) -> bool {
        let public = self.gate.spec.callers.public_url.as_ref().and_then(|url| Url::parse(url).ok());
        path.strip_prefix(METADATA_PATH).is_some_and(|rest| {
            ["", "/mcp"].contains(&rest.trim_end_matches('/')) || public.is_some_and(|public| public.path() == rest)
        })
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
        let too_large = || refuse(StatusCode::PAYLOAD_TOO_LARGE, "the request is larger than the limit of 2 MB");
        if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
            return too_large();
        }
        let read = async {
            let is_small = body.size_hint().upper().is_some_and(|size| size <= SMALL_BODY_BYTES);
            let _turn = if is_small { None } else { self.large_bodies.take(&caller).await };
            Limited::new(body, MAX_BODY_BYTES).collect().await
        };
        let body = match tokio::time::timeout(SLOW_CLIENT, read).await {
            Ok(Ok(body)) => body.to_bytes(),
            Ok(Err(error)) if error.is::<LengthLimitError>() => return too_large(),
            Ok(Err(_)) => return refuse(StatusCode::BAD_REQUEST, "the request's body is cut short or badly framed"),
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
        if let (Some(jwt), Ok(url)) = (&self.gate.spec.callers.jwt, Url::parse(&self.own_url(request))) {
            let path = if url.path() == "/" { "" } else { url.path() };
            let metadata = format!("{}{METADATA_PATH}{path}", url.origin().ascii_serialization());
            challenge += &format!(r#", resource_metadata="{}""#, metadata.replace('"', "%22"));
            challenge.extend(jwt.required_claims.get("scope").map(|scope| format!(", scope={}", json!(scope))));
        }
        let mut response = refuse(status, rejection);
        response.headers_mut().extend(HeaderValue::from_str(&challenge).map(|value| (header::WWW_AUTHENTICATE, value)));
        response
    }
}
