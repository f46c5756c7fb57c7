//! Loads the spec into an [`Api`], and keeps it current.

mod api;
mod source;
mod succession;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

pub use api::Api;
use codemode_api::{CodemodeApiSpec, Problem, Reason};
use codemode_catalog::Catalog;
use tokio::sync::watch;

use crate::{
    metrics::METRICS,
    policy::{origin::Origins, servers::Servers},
    store::Store,
    upstream::address::check_sources,
};

/// While there is nothing to serve.
const RETRY: Duration = Duration::from_secs(3);
/// While the last good spec serves.
const RETRY_AFTER_REFRESH: Duration = Duration::from_secs(60);

#[derive(Clone, Default)]
pub struct State {
    /// The last good one.
    pub api: Option<Arc<Api>>,
    pub problem: Option<Problem>,
    /// When it was last known to be current.
    pub checked: Option<Instant>,
}

/// The catalog alone, with the place that it came from.
pub async fn fetch_catalog(spec: &CodemodeApiSpec, store: &Store) -> Result<(Catalog, url::Url), Problem> {
    let loaded = source::load(spec, store, None).await?.expect("without a known version there is always a new one");
    Ok((loaded.catalog, loaded.location))
}

/// What can be checked of a resource without its spec.
pub fn check_addresses(spec: &CodemodeApiSpec) -> Result<(), Problem> {
    let origins = Origins::new(spec)?;
    check_sources(spec, &origins)?;
    Servers::chosen(spec, &origins).map(drop)
}

pub async fn load_once(spec: &Arc<CodemodeApiSpec>, store: &Store) -> Result<Api, Problem> {
    Ok(load(spec, store, None).await?.expect("without a known version there is always a new one"))
}

/// `None` if the spec is still that of `old`.
async fn load(spec: &Arc<CodemodeApiSpec>, store: &Store, old: Option<Arc<Api>>) -> Result<Option<Api>, Problem> {
    check_addresses(spec)?;
    let Some(loaded) = source::load(spec, store, old.as_ref().map(|old| &old.version)).await? else { return Ok(None) };
    let spec = spec.clone();
    let build = move || {
        let new = Api::new(&spec, loaded)?;
        old.iter().try_for_each(|old| succession::check(&spec, old, &new))?;
        Ok(Some(new))
    };
    tokio::task::spawn_blocking(build).await.expect("building does not panic")
}

pub async fn keep_current(spec: Arc<CodemodeApiSpec>, mut store: watch::Receiver<Store>, state: watch::Sender<State>) {
    loop {
        let (contents, old) = (store.borrow_and_update().clone(), state.borrow().api.clone());
        let outcome = load(&spec, &contents, old.clone()).await;
        let interval = (spec.spec_refresh_seconds > 0).then(|| Duration::from_secs(spec.spec_refresh_seconds.into()));
        let (label, wait) = match &outcome {
            Ok(Some(_)) => ("loaded", interval),
            Ok(None) => ("unchanged", interval),
            Err(_) if old.is_some() => ("failed", Some(interval.unwrap_or(Duration::MAX).min(RETRY_AFTER_REFRESH))),
            Err(problem) if problem.reason == Reason::SpecUnreachable => ("failed", Some(RETRY)),
            Err(_) => ("failed", Some(RETRY * 3)),
        };
        METRICS.spec_loads.with_label_values(&[label]).inc();
        state.send_modify(|state| match outcome {
            Ok(new) => {
                if let Some(api) = &new {
                    tracing::info!(operations = api.visible.len(), digest = api.version.digest, "loaded the spec");
                    api.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
                }
                *state = State { api: new.map(Arc::new).or(old), problem: None, checked: Some(Instant::now()) };
            }
            Err(problem) => state.problem = Some(problem),
        });
        // A change in the store may bring the spec itself, or what was missing to fetch it.
        let follows_store = label == "failed" || spec.spec_config_map_ref.is_some();
        tokio::select! {
            () = tokio::time::sleep(wait.unwrap_or_default()), if wait.is_some() => {}
            Ok(()) = store.changed(), if follows_store => {}
            else => return,
        }
    }
}
