//! Vectors by text, so that a refreshed spec embeds only what changed. Each model, with its size, has a cache of its own.

use std::{collections::HashMap, sync::Mutex};

use codemode_catalog::search::{Vector, Vectors, passages};

use crate::{lock, spec::Api};

#[derive(Default)]
pub struct Cache(Mutex<HashMap<String, Vector>>);

impl Cache {
    /// The texts of the API that have no vector yet. Vectors that it no longer needs are dropped.
    pub fn missing(&self, api: &Api) -> Vec<String> {
        let wanted: indexmap::IndexSet<String> = api.visible_operations().into_iter().flat_map(passages).collect();
        let mut known = lock(&self.0);
        known.retain(|text, _| wanted.contains(text));
        wanted.into_iter().filter(|text| !known.contains_key(text)).collect()
    }

    pub fn insert(&self, text: String, vector: Vector) {
        lock(&self.0).insert(text, vector);
    }

    /// `None` while any is missing.
    pub fn vectors(&self, api: &Api) -> Option<Vectors> {
        let known = lock(&self.0);
        let of = |operation| passages(operation).iter().map(|text| known.get(text).cloned()).collect();
        api.visible_operations().into_iter().map(of).collect::<Option<_>>().map(Vectors)
    }
}
