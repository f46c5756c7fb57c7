//! The local model, and indexing with it at the lowest priority.

use std::{
    path::PathBuf,
    sync::{Arc, Mutex},
};

use anyhow::{Context, Result};
use codemode_catalog::search::{Model, Vector, Vectors};
use tokio::sync::{OnceCell, oneshot};

use super::{cache::Cache, download};
use crate::{lock, spec::Api};

const MAX_THREADS: usize = 4;

pub struct Local {
    folder: Option<PathBuf>,
    model: OnceCell<Arc<Model>>,
    cache: Arc<Cache>,
}

/// Runs a job on a thread that yields to every call. The job is told whether anyone still waits for it.
async fn in_background<T: Send + 'static>(
    job: impl FnOnce(&dyn Fn() -> bool) -> Result<T> + Send + 'static,
) -> Result<T> {
    let (sender, receiver) = oneshot::channel();
    std::thread::Builder::new().name("index".to_owned()).spawn(move || {
        // On Linux this is the calling thread's own priority, which the threads that it starts inherit.
        let _ = rustix::process::setpriority_process(None, 19);
        let result = job(&|| !sender.is_closed());
        let _ = sender.send(result);
    })?;
    receiver.await?
}

impl Local {
    pub fn new(folder: Option<PathBuf>) -> Self {
        Self { folder, model: OnceCell::new(), cache: Arc::default() }
    }

    async fn load(&self) -> Result<Arc<Model>> {
        let folder = match &self.folder {
            Some(folder) => folder.clone(),
            None => download::fetch_model(None).await?,
        };
        in_background(move |_| {
            Ok(Arc::new(Model::load(&folder).with_context(|| format!("no model in {}", folder.display()))?))
        })
        .await
    }

    pub async fn vectors(&self, api: &Arc<Api>) -> Result<Vectors> {
        let model = self.model.get_or_try_init(|| self.load()).await?;
        let (cache, own_api) = (self.cache.clone(), api.clone());
        let missing = Arc::new(Mutex::new(in_background(move |_| Ok(cache.missing(&own_api))).await?));
        let threads = (0..std::thread::available_parallelism()?.get().min(MAX_THREADS)).map(|_| {
            let (model, cache, missing) = (model.clone(), self.cache.clone(), missing.clone());
            in_background(move |is_wanted| {
                let next = || lock(&missing).pop().filter(|_| is_wanted());
                std::iter::from_fn(next)
                    .try_for_each(|text| Ok(model.embed(&text).map(|vector| cache.insert(text, vector))?))
            })
        });
        futures::future::try_join_all(threads).await?;
        let (cache, api) = (self.cache.clone(), api.clone());
        in_background(move |_| cache.vectors(&api).context("the spec changed meanwhile")).await
    }

    pub fn embed_query(&self, text: &str) -> Option<Vector> {
        self.model.get()?.embed(text).inspect_err(|error| tracing::warn!("{error}")).ok()
    }
}
