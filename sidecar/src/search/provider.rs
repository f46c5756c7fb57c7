//! Remote embeddings: OpenAI's `/embeddings` and Gemini's `batchEmbedContents`.

use std::time::Duration;

use codemode_api::{Search, SearchProvider};
use codemode_catalog::search::{Vector, Vectors};
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use super::cache::Cache;
use crate::{gate::Serving, upstream::retry_delay};

const DEFAULT_BATCH: u32 = 16;
const RETRIES_FOR_INDEX: u32 = 6;
const QUERY_TIMEOUT: Duration = Duration::from_secs(5);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(30);

pub struct Provider {
    settings: Search,
    cache: Cache,
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Document,
    Query,
}

impl Provider {
    pub fn new(settings: &Search) -> Option<Self> {
        matches!(settings.provider, SearchProvider::OpenAi | SearchProvider::Gemini)
            .then(|| Self { settings: settings.clone(), cache: Cache::default() })
    }

    /// Keeps trying until every text has a vector.
    pub async fn vectors(&self, serving: &Serving) -> Vectors {
        loop {
            for batch in
                self.cache.missing(&serving.api).chunks(self.settings.batch_size.unwrap_or(DEFAULT_BATCH) as usize)
            {
                match self.embed(serving, batch, Purpose::Document, RETRIES_FOR_INDEX).await {
                    Ok(vectors) => {
                        batch.iter().zip(vectors).for_each(|(text, vector)| self.cache.insert(text.clone(), vector))
                    }
                    Err(error) => {
                        tracing::warn!(error, "the embedding provider failed; search ranks by keywords for now");
                        tokio::time::sleep(PAUSE_AFTER_FAILURE).await;
                        break;
                    }
                }
            }
            if let Some(vectors) = self.cache.vectors(&serving.api) {
                return vectors;
            }
        }
    }

    pub async fn embed_query(&self, serving: &Serving, text: &str) -> Option<Vector> {
        let outcome = tokio::time::timeout(QUERY_TIMEOUT, self.embed(serving, &[text.to_owned()], Purpose::Query, 2))
            .await
            .ok()?;
        outcome.inspect_err(|error| tracing::warn!(error, "the embedding provider failed")).ok()?.pop()
    }

    fn request(
        &self,
        serving: &Serving,
        texts: &[String],
        purpose: Purpose,
    ) -> Result<reqwest::RequestBuilder, String> {
        let Search { provider, url, model, dimensions, secret_ref, .. } = &self.settings;
        let key = secret_ref
            .as_ref()
            .map(|secret| serving.store.secret(&secret.name, secret.key()))
            .transpose()
            .map_err(|p| p.message)?;
        let base = |public| url.as_deref().unwrap_or(public).trim_end_matches('/');
        let (url, body, header, prefix) = if *provider == SearchProvider::Gemini {
            let model =
                format!("models/{}", model.as_deref().unwrap_or("gemini-embedding-001").trim_start_matches("models/"));
            let task = if purpose == Purpose::Query { "RETRIEVAL_QUERY" } else { "RETRIEVAL_DOCUMENT" };
            let requests = texts.iter().map(|text| {
                let mut request =
                    json!({ "model": model, "content": { "parts": [{ "text": text }] }, "taskType": task });
                dimensions.inspect(|size| request["outputDimensionality"] = json!(size));
                request
            });
            let url =
                format!("{}/{model}:batchEmbedContents", base("https://generativelanguage.googleapis.com/v1beta"));
            (url, json!({ "requests": requests.collect::<Vec<_>>() }), "x-goog-api-key", "")
        } else {
            let mut body = json!({ "model": model.as_deref().unwrap_or("text-embedding-3-small"), "input": texts, "encoding_format": "float" });
            dimensions.inspect(|size| body["dimensions"] = json!(size));
            (
                format!("{}/embeddings", base("https://api.openai.com/v1").trim_end_matches("/embeddings")),
                body,
                "authorization",
                "Bearer ",
            )
        };
        let request = serving.clients.named.post(url).header("content-type", "application/json").body(body.to_string());
        Ok(key.iter().fold(request, |request, key| request.header(header, format!("{prefix}{}", key.expose_secret()))))
    }

    async fn embed(
        &self,
        serving: &Serving,
        texts: &[String],
        purpose: Purpose,
        max_retries: u32,
    ) -> Result<Vec<Vector>, String> {
        let mut retries = 0;
        loop {
            let (head, body) = serving.clients.fetch(self.request(serving, texts, purpose)?).await?;
            let (status, answer): (_, Value) = (head.status(), serde_json::from_slice(&body).unwrap_or_default());
            if status.is_success() {
                return read_vectors(&answer)
                    .filter(|vectors| vectors.len() == texts.len())
                    .ok_or("its answer does not hold one vector for each text".to_owned());
            }
            // An error's message may quote the key, so only its code is kept.
            let code =
                ["status", "code", "type"].iter().find_map(|key| answer["error"][key].as_str()).unwrap_or_default();
            if !(status == 429 || status.is_server_error()) || code == "insufficient_quota" || retries == max_retries {
                return Err(format!("it answered {status} {code}"));
            }
            tokio::time::sleep(retry_delay(head.headers(), retries).min(PAUSE_AFTER_FAILURE * 2)).await;
            retries += 1;
        }
    }
}

fn read_vectors(answer: &Value) -> Option<Vec<Vector>> {
    let mut items: Vec<&Value> = answer["data"].as_array().or(answer["embeddings"].as_array())?.iter().collect();
    items.sort_by_key(|item| item["index"].as_u64());
    let vector = |item: &Value| {
        let components: Vec<f32> =
            serde_json::from_value(item.get("embedding").or(item.get("values"))?.clone()).ok()?;
        (!components.is_empty()).then(|| Vector::new(&components))
    };
    items.into_iter().map(vector).collect()
}
