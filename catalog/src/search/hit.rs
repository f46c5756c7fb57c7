//! What a search tells about an operation.

use serde::Serialize;

use crate::{Operation, Value, describe::type_names};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Hit<'c> {
    method: &'c str,
    path: &'c str,
    summary: &'c str,
    request: Option<Body<'c>>,
    response: Option<Response<'c>>,
    requires_auth: bool,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Body<'c> {
    content_type: Option<&'c str>,
    schema_type: Option<&'c str>,
}

#[derive(Serialize)]
struct Response<'c> {
    status: &'c str,
    #[serde(flatten)]
    body: Body<'c>,
}

impl<'c> Hit<'c> {
    pub fn new(operation: Operation<'c>, has_credential: bool) -> Self {
        let body = |(media_type, media): (&'c str, Value<'c>)| Body {
            content_type: Some(media_type),
            schema_type: schema_type(media.get("schema"), 4),
        };
        Self {
            method: operation.method,
            path: operation.path,
            summary: operation.summary(),
            request: operation.request().map(body),
            response: operation
                .response()
                .map(|(status, media)| Response { status, body: media.map(body).unwrap_or_default() }),
            requires_auth: operation.requires_auth().unwrap_or(has_credential),
        }
    }
}

fn schema_type(schema: Value<'_>, levels: usize) -> Option<&str> {
    type_names(schema).into_iter().find(|name| *name != "null").or_else(|| {
        let first_part = ["allOf", "oneOf", "anyOf"].iter().find_map(|keyword| schema.get(keyword).items().next())?;
        schema_type(first_part, levels.checked_sub(1)?)
    })
}
