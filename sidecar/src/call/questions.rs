//! Answers what a script asks of the gate.

use std::sync::atomic::AtomicUsize;

use bytes::Bytes;
use codemode_protocol::Question;
use serde::Deserialize;
use serde_json::json;

use super::Call;
use crate::{search::Query, upstream::memory::Room};

/// JSON in the shape of `Answer` in `js/types.d.ts`, and a response's body.
#[derive(Default)]
pub struct Answer {
    pub json: String,
    pub body: Vec<u8>,
    pub room: Room,
}

impl Answer {
    /// `name` becomes the name of the error that the script sees.
    pub fn error(name: &str, message: impl ToString, code: Option<&str>) -> Self {
        let mut error = json!({ "name": name, "message": message.to_string() });
        code.inspect(|code| error["code"] = (*code).into());
        Self { json: json!({ "error": error }).to_string(), ..Self::default() }
    }
}

#[derive(Deserialize)]
struct Named {
    method: String,
    path: String,
}

impl Call<'_> {
    pub(super) async fn answer(
        &self,
        question: Question,
        json: &str,
        payload: Bytes,
        open_writes: &AtomicUsize,
    ) -> Answer {
        let value = match question {
            Question::Request => return self.exchange(json, payload, open_writes).await,
            Question::Describe => self.describe(json),
            Question::SearchEndpoints => match serde_json::from_str(json) {
                Ok(query) => self.find(query, false).await,
                Err(error) => Err(format!("searchEndpoints takes {{ query | tag, method, limit }}: {error}")),
            },
        };
        match value {
            Ok(value) => Answer { json: format!("{{\"value\":{value}}}"), ..Answer::default() },
            Err(message) => Answer::error("TypeError", message, None),
        }
    }

    fn describe(&self, json: &str) -> Result<String, String> {
        let Named { method, path } = serde_json::from_str(json)
            .map_err(|_| r#"describe takes a method and a path, as in describe("GET", "/items")"#)?;
        let (api, method) = (&self.serving.api, method.to_ascii_uppercase());
        let operation = api.operation_named(&method, &path).or_else(|| {
            let (path, query) = path.split_once('?').unwrap_or((&path, ""));
            api.policy.find(&api.catalog, &method, path, query)
        });
        match operation.filter(|operation| api.policy.is_visible(operation.index)) {
            Some(operation) => Ok(json!(codemode_catalog::describe(operation)).to_string()),
            None => Err(format!(
                "There is no operation {method} {path}. Nearest: {}",
                api.policy.nearest(&api.catalog, &method, &path)
            )),
        }
    }

    /// The hits as JSON. Only the tool's own query may go to a remote provider: a script must have no way out.
    pub(super) async fn find(&self, query: Query, may_go_out: bool) -> Result<String, String> {
        let found = self.gate.searcher.find(self.serving, query, may_go_out).await?;
        found.notice.into_iter().for_each(|notice| self.ledger().notice(notice));
        Ok(found.hits)
    }
}
