//! Endpoint search. Keywords answer at once; vectors are built in the background and join in when they are ready.

mod cache;
pub mod download;
mod local;
mod provider;

use std::{
    path::PathBuf,
    sync::{Arc, OnceLock},
};

use codemode_api::SearchProvider;
use codemode_catalog::{
    Operation, nearest,
    search::{Hit, Keywords, Vector, Vectors, rank},
};
use serde::Deserialize;
use tokio::sync::Semaphore;

use self::{local::Local, provider::Provider};
use crate::{gate::Serving, metrics::METRICS, spec::Api};

const DEFAULT_LIMIT: usize = 10;
const RANKINGS_AT_ONCE: usize = 4;
const MAX_QUERY_BYTES: usize = 2000;
const METHODS: [&str; 9] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "TRACE", "QUERY"];
const KEYWORDS_ONLY: &str =
    "Ranked by keywords alone (BM25F): the index of meanings is not ready. Try the API's own words.";
const PROVIDER_FAILED: &str =
    "Ranked by keywords alone (BM25F): the embedding provider did not answer. Try the API's own words.";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Query {
    query: Option<String>,
    tag: Option<String>,
    method: Option<String>,
    limit: Option<i64>,
}

pub struct Found {
    /// As JSON.
    pub hits: String,
    pub notice: Option<String>,
}

/// Over an API's visible operations, in their order.
#[derive(Default)]
pub struct Index {
    keywords: OnceLock<Keywords>,
    local: OnceLock<Vectors>,
    remote: OnceLock<Vectors>,
}

pub struct Searcher {
    local: Option<Arc<Local>>,
    provider: Option<Provider>,
    /// Each ranking takes a thread.
    rankings: Semaphore,
}

impl Searcher {
    /// Without a folder, the model is downloaded to the user's cache.
    pub fn new(settings: &codemode_api::Search, model_folder: Option<PathBuf>) -> Self {
        let local = (settings.provider != SearchProvider::Keywords).then(|| Arc::new(Local::new(model_folder)));
        Self { local, provider: Provider::new(settings), rankings: Semaphore::new(RANKINGS_AT_ONCE) }
    }

    /// Builds the vectors of the API that is being served. Dropping the future stops the work.
    pub async fn index(&self, serving: Arc<Serving>) {
        let api = &serving.api;
        let publish = || {
            METRICS
                .index_ready
                .set(if self.provider.is_some() { &api.index.remote } else { &api.index.local }.get().is_some().into())
        };
        publish();
        let local = async {
            if let Some(local) =
                self.local.as_ref().filter(|_| api.index.local.get().is_none() && !api.visible.is_empty())
            {
                match local.vectors(api).await {
                    Ok(vectors) => drop(api.index.local.set(vectors)),
                    Err(error) => tracing::warn!("search ranks by keywords alone: {error:#}"),
                }
                publish();
            }
        };
        let remote = async {
            if let Some(provider) = self.provider.as_ref().filter(|_| api.index.remote.get().is_none()) {
                let _ = api.index.remote.set(provider.vectors(&serving).await);
                publish();
            }
        };
        tokio::join!(local, remote);
    }

    pub async fn find(&self, serving: &Serving, query: Query, may_go_out: bool) -> Result<Found, String> {
        let api = &serving.api;
        let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        let method = given(query.method).map(|method| method.to_ascii_uppercase());
        if let Some(method) =
            method.as_deref().filter(|m| !METHODS.contains(m) && !api.catalog.operations().any(|o| o.method == *m))
        {
            return Err(format!("{method} is not a method. Use one of {}.", METHODS.join(", ")));
        }
        let limit = usize::try_from(query.limit.unwrap_or(DEFAULT_LIMIT as i64))
            .ok()
            .filter(|limit| *limit > 0)
            .ok_or("limit must be 1 or more.")?;
        let (order, mut notice, is_listing) = match (given(query.query), given(query.tag)) {
            (Some(text), None) => {
                let (order, notice) = self
                    .by_meaning(serving, text[..text.floor_char_boundary(MAX_QUERY_BYTES)].to_owned(), may_go_out)
                    .await;
                (order, notice.map(str::to_owned), false)
            }
            (None, Some(tag)) => (by_tag(api, &tag)?, None, true),
            (None, None) => return Err("Give query or tag; both are empty.".to_owned()),
            _ => return Err("Give either query or tag, not both.".to_owned()),
        };
        let operations = order.into_iter().map(|position| api.catalog.operation(api.visible[position]));
        let mut matching =
            operations.filter(|operation| method.as_ref().is_none_or(|method| method == operation.method));
        let hits: Vec<_> =
            matching.by_ref().take(limit).map(|operation| Hit::new(operation, !api.slots.is_empty())).collect();
        if is_listing && let more @ 1.. = matching.count() {
            notice = Some(format!("{more} more operations have this tag; raise limit to see them."));
        }
        Ok(Found { hits: serde_json::to_string(&hits).expect("plain data"), notice })
    }

    async fn by_meaning(
        &self,
        serving: &Serving,
        text: String,
        may_go_out: bool,
    ) -> (Vec<usize>, Option<&'static str>) {
        let (api, mut local, mut notice) = (serving.api.clone(), self.local.clone(), KEYWORDS_ONLY);
        let mut remote: Option<Vector> = None;
        if let Some(provider) = self.provider.as_ref().filter(|_| may_go_out) {
            local = None;
            if api.index.remote.get().is_some() {
                (remote, notice) = (provider.embed_query(serving, &text).await, PROVIDER_FAILED);
            }
        }
        let expects_vectors = self.local.is_some();
        let _turn = self.rankings.acquire().await;
        let ranking = tokio::task::spawn_blocking(move || {
            let (operations, index) = (api.visible_operations(), &api.index);
            let keywords = index.keywords.get_or_init(|| Keywords::new(&operations));
            let (vectors, query) = match remote {
                Some(query) => (index.remote.get(), Some(query)),
                None => (index.local.get(), index.local.get().and(local).and_then(|local| local.embed_query(&text))),
            };
            let meaning = vectors.zip(query.as_ref());
            (rank(&operations, &text, keywords, meaning), (meaning.is_none() && expects_vectors).then_some(notice))
        });
        ranking.await.expect("ranking does not panic")
    }
}

fn by_tag(api: &Api, tag: &str) -> Result<Vec<usize>, String> {
    let operations = api.visible_operations();
    let has_tag = |position: &usize| operations[*position].tags().any(|own| own.eq_ignore_ascii_case(tag.trim()));
    let positions: Vec<usize> = (0..operations.len()).filter(has_tag).collect();
    if !positions.is_empty() {
        return Ok(positions);
    }
    let known: indexmap::IndexSet<&str> = operations.iter().copied().flat_map(Operation::tags).collect();
    match nearest(tag, known.into_iter().map(|known| (known.to_owned(), known)), 5).join(", ") {
        similar if similar.is_empty() => Err("This API has no tags. Use query.".to_owned()),
        similar => Err(format!("No operation has the tag {tag:?}. Nearest: {similar}")),
    }
}
