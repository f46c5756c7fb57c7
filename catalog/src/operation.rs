//! What an operation says about itself.

use std::fmt;

use crate::Value;

#[derive(Clone, Copy)]
pub struct Operation<'c> {
    /// Its place in the catalog.
    pub index: usize,
    /// In upper case.
    pub method: &'c str,
    /// The key in `paths`. Some descriptions put a query or a `#label` there to tell operations apart.
    pub path: &'c str,
    pub value: Value<'c>,
    pub(crate) root: Value<'c>,
}

/// Its method and path, as in `GET /users/{id}`.
impl fmt::Display for Operation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.method, self.path)
    }
}

impl<'c> Operation<'c> {
    /// The path without a query or label.
    pub fn template(self) -> &'c str {
        self.path.split(['?', '#']).next().unwrap_or_default()
    }

    /// What follows the template: the names, and perhaps values, that a request has when it means this operation.
    pub fn marks(self) -> impl Iterator<Item = (&'c str, Option<&'c str>)> {
        let marks =
            self.path.split(['?', '#']).skip(1).flat_map(|text| text.split('&')).filter(|mark| !mark.is_empty());
        marks.map(|mark| {
            mark.split_once('=')
                .map_or((mark, None), |(name, value)| (name, Some(value).filter(|value| !value.starts_with('{'))))
        })
    }

    pub fn id(self) -> &'c str {
        self.value.get("operationId").text()
    }

    pub fn tags(self) -> impl Iterator<Item = &'c str> {
        self.value.get("tags").items().filter_map(Value::as_str)
    }

    /// The summary, or else the start of the description.
    pub fn summary(self) -> &'c str {
        let summary = self.value.get("summary").text().trim();
        if !summary.is_empty() {
            return summary;
        }
        let line = self.value.get("description").text().trim().lines().next().unwrap_or_default();
        let sentence = line.split_inclusive(". ").next().unwrap_or_default().trim_end();
        &sentence[..sentence.floor_char_boundary(160)]
    }

    /// The parameters `in` one place.
    pub fn parameters(self, place: &str) -> impl Iterator<Item = Value<'c>> {
        self.value.get("parameters").items().filter(move |parameter| parameter.get("in").text() == place)
    }

    pub fn parameter(self, place: &str, name: &str) -> Option<Value<'c>> {
        self.parameters(place).find(|parameter| match parameter.get("name").text() {
            declared if place == "header" => declared.eq_ignore_ascii_case(name),
            declared => declared == name,
        })
    }

    /// The request body's media types and what the spec says of each.
    pub fn request_content(self) -> Value<'c> {
        self.value.get("requestBody").get("content")
    }

    /// The request body in its most convenient media type.
    pub fn request(self) -> Option<(&'c str, Value<'c>)> {
        preferred(self.request_content())
    }

    /// The status of the main successful response, and that response's body if it has one.
    pub fn response(self) -> Option<(&'c str, Option<(&'c str, Value<'c>)>)> {
        let responses = self.value.get("responses").entries();
        let rank = |status: &str| ["2", "3", "default"].iter().position(|prefix| status.starts_with(prefix));
        let (_, status, response) = responses
            .filter_map(|(status, response)| Some((rank(status)?, status, response)))
            .min_by_key(|(rank, status, _)| (*rank, *status))?;
        Some((status, preferred(response.get("content"))))
    }

    /// The security requirements in force; absent where the spec is silent.
    pub fn security(self) -> Value<'c> {
        self.value.get("security").or(self.root.get("security"))
    }

    pub fn requires_auth(self) -> Option<bool> {
        let mut alternatives = self.security().items().peekable();
        let required = alternatives.peek().is_some() && alternatives.all(|schemes| schemes.entries().next().is_some());
        self.security().is_array().then_some(required)
    }
}

fn preferred(content: Value<'_>) -> Option<(&str, Value<'_>)> {
    content.entries().min_by_key(|(media_type, _)| (!media_type.starts_with("application/json"), !is_json(media_type)))
}

pub fn is_json(media_type: &str) -> bool {
    let essence = media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    essence.ends_with("/json") || essence.ends_with("+json")
}

/// Whether the value of `{placeholder}` may hold slashes. OpenAPI has no word for it, so each vendor has its own.
pub fn is_multi_segment(operation: Operation, placeholder: &str) -> bool {
    let marks = ["x-multi-segment", "x-ms-skip-url-encoding", "allowReserved"];
    // Descriptions made from Google's discovery documents have lost the mark of `/v1/{+name}`.
    let is_resource_name = || {
        let before =
            operation.template().split(&format!("/{{{placeholder}}}")).next().and_then(|path| path.rsplit('/').next());
        before
            .and_then(|segment| segment.strip_prefix('v'))
            .is_some_and(|version| version.starts_with(|c: char| c.is_ascii_digit()))
    };
    placeholder.trim_matches(['+', '*']) != placeholder
        || (operation.parameter("query", "$.xgafv").is_some() && is_resource_name())
        || operation.parameter("path", placeholder).is_some_and(|p| marks.iter().any(|mark| p.get(mark).is_true()))
}
