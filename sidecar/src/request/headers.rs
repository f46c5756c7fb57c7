//! The headers that a script may set.

use codemode_catalog::Operation;
use http::{HeaderMap, HeaderName, HeaderValue};
use url::Url;

use super::{Asked, BuildError, data::Data, invalid, style, target};
use crate::{policy::Refusal, spec::Api};

/// Routing, framing, and what a proxy in front of the API would believe.
const FORBIDDEN: [&str; 35] = [
    "client-ip",
    "x-originating-ip",
    "fastly-client-ip",
    "x-azure-clientip",
    "x-azure-socketip",
    "remote-user",
    "remote-addr",
    "proxy",
    "x-scheme",
    "x-url-scheme",
    "front-end-https",
    "x-override-url",
    "host",
    "connection",
    "keep-alive",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
    "http2-settings",
    "expect",
    "forwarded",
    "via",
    "x-real-ip",
    "x-client-ip",
    "true-client-ip",
    "cf-connecting-ip",
    "x-cluster-client-ip",
    "x-host",
    "x-http-host-override",
    "x-rewrite-url",
    "x-http-method",
    "x-http-method-override",
    "x-method-override",
    "x-method",
];
/// The last lets a Kubernetes credential act as someone else.
const FORBIDDEN_PREFIXES: [&str; 8] =
    ["proxy-", "forwarded-", "x-remote-", "x-auth-request-", "x-forwarded", "x-original-", "x-envoy-", "impersonate-"];
/// The gate works these out itself.
const IGNORED: [&str; 2] = ["content-length", "accept-encoding"];
const MAX_HEADERS: usize = 100;

fn is_reserved_header(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    FORBIDDEN.contains(&name.as_str()) || FORBIDDEN_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

pub fn can_carry_credential(name: &str) -> bool {
    let is_ordinary = |name: HeaderName| !IGNORED.contains(&name.as_str()) && name != http::header::CONTENT_TYPE;
    !is_reserved_header(name) && name.parse().is_ok_and(is_ordinary)
}

pub fn is_range_header(name: &str) -> bool {
    ["range", "request-range", "x-range", "x-ms-range"].contains(&name.replace(['_', '.'], "-").as_str())
}

pub fn build(
    api: &Api,
    operation: Option<Operation>,
    asked: &Asked,
    url: &Url,
    had_credential: &mut bool,
) -> Result<HeaderMap, BuildError> {
    let (mut headers, given) = (HeaderMap::new(), target::object("headers", asked.headers.as_ref())?);
    if given.len() > MAX_HEADERS {
        return invalid(format!("A request may have {MAX_HEADERS} headers"));
    }
    let constants = target::constants(operation, &asked.path, "header");
    for (written, value) in constants.iter().chain(given).filter(|(_, value)| !matches!(value, Data::Null)) {
        let Ok(name) = HeaderName::from_bytes(written.as_bytes()) else {
            return invalid(format!("{written:?} is not a header name"));
        };
        // CGI-style servers read an underscore as a dash.
        let plain = name.as_str().replace(['_', '.'], "-");
        if is_reserved_header(&plain) {
            return Err(Refusal::Header(written.clone()).into());
        }
        let mut text =
            style::header_value(value, operation.and_then(|operation| operation.parameter("header", written)));
        if is_range_header(&plain)
            && text.to_ascii_lowercase().contains("bytes")
            && !api.slots.is_empty()
            && api.policy.origins.is_allowed(url)
        {
            return Err(Refusal::Range.into());
        }
        if plain == "cookie" {
            *had_credential |= api.slots.strip_from_cookies(&mut text);
        }
        *had_credential |= api.slots.is_header(&plain);
        if !api.slots.is_header(&plain) && !IGNORED.contains(&plain.as_str()) && (plain != "cookie" || !text.is_empty())
        {
            headers.insert(name, header_value(written, &text)?);
        }
    }
    Ok(headers)
}

pub fn header_value(name: &str, text: &str) -> Result<HeaderValue, BuildError> {
    HeaderValue::from_bytes(text.as_bytes())
        .or_else(|_| invalid(format!("The header {name} may not hold a line break or a control character")))
}
