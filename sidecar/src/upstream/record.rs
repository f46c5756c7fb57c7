//! `serve --record`: writes down each request, and answers it from the spec's examples.

use std::{fs::File, io::Write, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use codemode_catalog::{Operation, example_response, is_json};
use serde::Serialize;
use serde_json::{Value, value::RawValue};

use super::{SendError, response::Response};
use crate::{credential::Scrubber, request::Draft};

pub struct Recorder(File);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Line<'a> {
    method: &'a str,
    url: &'a str,
    path: &'a str,
    query: Vec<(String, String)>,
    operation: Option<String>,
    operation_id: Option<&'a str>,
    headers: serde_json::Map<String, Value>,
    /// JSON as it is, or text.
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    body_base64: Option<String>,
}

impl Recorder {
    pub fn open(path: &Path) -> std::io::Result<Self> {
        File::options().create(true).append(true).open(path).map(Self)
    }

    pub fn answer(&self, draft: &Draft, operation: Option<Operation>, as_text: bool) -> Result<Response, SendError> {
        let text = draft.body.as_ref().and_then(|body| str::from_utf8(body).ok());
        let sends_json =
            draft.headers.get("content-type").is_some_and(|value| is_json(value.to_str().unwrap_or_default()));
        let as_json = |text: &str| RawValue::from_string(text.replace(['\r', '\n'], " ")).ok().filter(|_| sends_json);
        let line = Line {
            method: draft.method.as_str(),
            url: draft.url.as_str(),
            path: draft.url.path(),
            query: draft.url.query_pairs().into_owned().collect(),
            operation: operation.map(|operation| operation.to_string()),
            operation_id: operation.map(Operation::id).filter(|id| !id.is_empty()),
            headers: draft
                .headers
                .iter()
                .map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into()))
                .collect(),
            body: text.and_then(|text| as_json(text).or_else(|| serde_json::value::to_raw_value(text).ok())),
            body_base64: draft.body.as_ref().filter(|_| text.is_none()).map(|body| BASE64_STANDARD.encode(body)),
        };
        let line = serde_json::to_string(&line).expect("plain data") + "\n";
        (&self.0)
            .write_all(line.as_bytes())
            .map_err(|error| SendError::NotSent(format!("it cannot be recorded: {error}")))?;

        let (status, example) = operation.map_or((404, None), example_response);
        let mut response = Response { status, ..Response::default() };
        let Some((media_type, value)) = example else { return Ok(response) };
        let media_type = if media_type.contains('*') { "application/json" } else { media_type };
        response.headers.insert("content-type".to_owned(), media_type.to_owned());
        let body = match value {
            // Examples of JSON are often written as text.
            Value::String(text) if !is_json(media_type) || serde_json::from_str::<&RawValue>(&text).is_ok() => text,
            other => other.to_string(),
        };
        Ok(response.with_body(body.into_bytes(), &Scrubber::default(), as_text))
    }
}
