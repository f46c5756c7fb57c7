//! From what a script asked for to the bytes of a request, encoded as its operation says.

mod body;
mod data;
mod fields;
mod headers;
mod multipart;
mod style;
mod target;
mod xml;

use bytes::Bytes;
use codemode_catalog::Operation;
use http::{HeaderMap, Method, header::CONTENT_ENCODING};
use serde::Deserialize;
use url::Url;

pub use self::fields::{each_member, lenient_name, parameter_names};
pub use self::headers::{can_carry_credential, is_range_header};
pub use self::style::ALL_BUT_UNRESERVED;
use self::{
    data::Data,
    fields::{any_field, is_form, is_method_override},
};
use crate::{policy::Refusal, spec::Api};

/// A larger body is not searched for what it lacks.
const MAX_EXPLAINED_BODY: usize = 64 << 10;

/// What `js/request.js` and `js/fetch.js` send.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Asked {
    method: Option<String>,
    path: String,
    params: Option<Data>,
    query: Option<Data>,
    headers: Option<Data>,
    content_type: Option<String>,
    raw_body: Option<bool>,
    kind: Option<body::Kind>,
    #[serde(default)]
    files: Vec<body::FileInfo>,
    /// The script wants to know how the operation pages.
    #[serde(default)]
    pub paging: bool,
    /// It came through `fetch`, which has no placeholders and takes bodies as they are.
    #[serde(default)]
    pub fetch: bool,
}

pub struct Draft {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Option<Bytes>,
    /// The operation that it was encoded for.
    pub operation: Option<usize>,
    /// It has, or may hide, a parameter that many frameworks take for the real method.
    pub overrides_method: bool,
    /// The script tried to set the credential's header or parameter, which was left out.
    pub had_credential: bool,
}

impl Draft {
    /// Without headers or a body.
    pub fn bare(method: Method, url: Url) -> Self {
        let headers = HeaderMap::new();
        Self { method, url, headers, body: None, operation: None, overrides_method: false, had_credential: false }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    Refused(#[from] Refusal),
}

fn invalid<T>(message: impl Into<String>) -> Result<T, BuildError> {
    Err(BuildError::Invalid(message.into()))
}

impl Asked {
    /// For the audit log, before anything is known to be valid.
    pub fn method_and_path(&self) -> (&str, &str) {
        (self.method.as_deref().unwrap_or("GET"), self.path.split(['?', '#']).next().unwrap_or_default())
    }

    pub fn parse(json: &str) -> Result<Self, BuildError> {
        serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json))
            .or_else(|error| invalid(error.to_string().split(" at line ").next().unwrap_or_default()))
    }
}

pub fn build(api: &Api, asked: &Asked, payload: Bytes) -> Result<Draft, BuildError> {
    let method = asked.method.as_deref().unwrap_or("GET").to_ascii_uppercase();
    let Some(method) = Method::from_bytes(method.as_bytes()).ok().filter(|m| m.as_str().len() <= 16) else {
        return invalid(format!("{method:?} is not an HTTP method"));
    };
    let (mut url, operation) = target::resolve(api, method.as_str(), asked)?;
    let mut had_credential = api.policy.origins.is_allowed(&url) && api.slots.strip_from_query(&mut url);
    let mut headers = headers::build(api, operation, asked, &url, &mut had_credential)?;
    let body = body::encode(operation, asked, payload, &mut headers)?;
    if body.as_ref().is_some_and(|body| body.len() > api.max_body) {
        return invalid(format!("The encoded body is larger than {} MB (limits.maxBodyMb)", api.max_body >> 20));
    }
    let any_field = |test: &dyn Fn(&str) -> bool| body.as_ref().is_some_and(|body| any_field(&headers, body, test));
    if is_form(&headers) && api.slots.has_parameter() && any_field(&|name| api.slots.is_parameter(name)) {
        return invalid("The gate adds the credential's parameter; leave it out of the form");
    }
    // Where no rule is written, the spec says what may be called, and so whether such a name is the API's own.
    let is_declared = |name: &str| {
        let field =
            |operation: Operation| operation.request().is_some_and(|(_, m)| m.get("schema").property(name).exists());
        operation.is_some_and(|operation| operation.parameter("query", name).is_some() || field(operation))
    };
    let overrides = |name: &str| is_method_override(name) && (api.policy.has_rules() || !is_declared(name));
    let overrides_method = parameter_names(url.query().unwrap_or_default().as_bytes()).any(|name| overrides(&name))
        || api.policy.minds_methods()
            && (any_field(&overrides) || is_form(&headers) && headers.contains_key(CONTENT_ENCODING));
    Ok(Draft { method, url, headers, body, operation: operation.map(|o| o.index), overrides_method, had_credential })
}

/// The required parameters and body fields that a request lacks.
pub fn missing_parameters(api: &Api, operation: Operation, draft: &Draft) -> Vec<String> {
    let in_query: Vec<String> = parameter_names(draft.url.query().unwrap_or_default().as_bytes()).collect();
    let is_named = |given: &str, name: &str| given == name || given.split('[').next() == Some(name);
    let mut missing = Vec::new();
    for place in ["query", "header"] {
        for name in operation.parameters(place).filter(|p| p.get("required").is_true()).map(|p| p.get("name").text()) {
            let is_given = match place {
                "query" => in_query.iter().any(|given| is_named(given, name)) || api.slots.is_parameter(name),
                _ => draft.headers.contains_key(name) || api.slots.is_header(name),
            };
            missing.extend((!is_given).then(|| format!("{place} parameter \"{name}\"")));
        }
    }
    match (&draft.body, operation.request()) {
        (None, _) if operation.value.get("requestBody").get("required").is_true() => missing.push("body".to_owned()),
        (Some(body), Some((_, media))) if body.len() <= MAX_EXPLAINED_BODY => {
            let schema = media.get("schema");
            let required = schema.get("required").items().map(|name| name.text());
            let is_absent = |name: &&str| {
                !any_field(&draft.headers, body, |given| is_named(given, name))
                    && !schema.property(name).get("readOnly").is_true()
            };
            missing.extend(required.filter(is_absent).map(|name| format!("body field \"{name}\"")));
        }
        _ => {}
    }
    missing
}
