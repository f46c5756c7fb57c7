//! A response as the script gets it, with what the gate can add from the spec.

use codemode_catalog::Operation;
use indexmap::IndexMap;
use serde::Serialize;

use super::{Call, next_pages, questions::Answer};
use crate::{
    metrics::METRICS,
    policy::Cleared,
    request::{self, Asked},
    upstream::response::{Form, Response},
};

const SCRUBBED: &str =
    "A response held the API's credential. It was replaced by [REDACTED], so that data differs from what the API sent.";

#[derive(Serialize)]
struct Head<'a> {
    status: u16,
    headers: &'a IndexMap<String, String>,
    url: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<Form>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
    #[serde(flatten)]
    paging: Option<Paging<'a>>,
}

/// What an operation declares that bears on paging.
#[derive(Serialize)]
struct Paging<'a> {
    /// Each query parameter, with its default or else its minimum.
    parameters: IndexMap<&'a str, Option<f64>>,
    /// The same for the body's fields.
    fields: IndexMap<&'a str, Option<f64>>,
    /// Its response has a `Link` header.
    linked: bool,
}

impl<'a> Paging<'a> {
    fn of(operation: Operation<'a>) -> Self {
        let start =
            |schema: codemode_catalog::Value| schema.get("default").or(schema.get("minimum")).text().parse().ok();
        let success = operation.response().map(|(status, _)| operation.value.get("responses").get(status));
        let fields = operation.request().into_iter().flat_map(|(_, media)| media.get("schema").properties());
        Self {
            parameters: operation
                .parameters("query")
                .map(|parameter| (parameter.get("name").text(), start(parameter.get("schema"))))
                .collect(),
            fields: fields.map(|(name, schema)| (name, start(schema))).collect(),
            linked: success.is_some_and(|success| {
                success.get("headers").entries().any(|(name, _)| name.eq_ignore_ascii_case("link"))
            }),
        }
    }
}

impl Call<'_> {
    pub(super) fn present(&self, asked: &Asked, cleared: &Cleared, response: Response) -> Answer {
        let (api, draft, operation) = (&self.serving.api, cleared.draft(), self.operation(cleared));
        if response.was_scrubbed {
            METRICS.scrubbed.inc();
            self.ledger().notice(SCRUBBED);
        }
        if let Some(operation) = operation.filter(|operation| operation.method == "GET") {
            let urls = next_pages::named_by(api, operation, &draft.url, &response);
            self.ledger().next_pages.extend(urls.into_iter().map(|url| (url, operation.index)));
        }
        let head = Head {
            status: response.status,
            headers: &response.headers,
            url: draft.url.as_str(),
            body: response.form,
            hint: self.hint(cleared, &response),
            paging: operation.filter(|_| asked.paging).map(Paging::of),
        };
        Answer { json: serde_json::to_string(&head).expect("plain data"), body: response.body, room: response.room }
    }

    /// What the gate knows that may explain a status.
    fn hint(&self, cleared: &Cleared, response: &Response) -> Option<String> {
        let (api, draft) = (&self.serving.api, cleared.draft());
        match (response.status, self.operation(cleared)) {
            (304, _) => None,
            (300..400, _) => Some(match response.headers.get("location") {
                Some(location) => format!("Redirects are never followed. It points to {location}"),
                None => "Redirects are never followed, and this one does not point to an allowed host.".to_owned(),
            }),
            (429, _) => Some(match response.headers.get("retry-after") {
                Some(wait) => format!(
                    "The API says Retry-After: {wait}. The gate retries only within a call's limits, so wait before the next call."
                ),
                None => "The gate has retried; wait before the next call.".to_owned(),
            }),
            (400..500, Some(operation)) => {
                let missing = request::missing_parameters(api, operation, draft);
                (!missing.is_empty())
                    .then(|| format!("The request lacks what the spec requires: {}.", missing.join(", ")))
            }
            (404 | 405, None) if !cleared.is_anonymous() && api.catalog.is_openapi() => {
                let (_, path) = api.policy.servers.containing(&draft.url).next()?;
                Some(format!(
                    "The path matches no operation. Nearest: {}",
                    api.policy.nearest(&api.catalog, draft.method.as_str(), path)
                ))
            }
            _ => None,
        }
    }
}
