//! Keeps the sum of the gate's buffers under its container's limit.
//!
//! A small body needs no leave. A larger one waits for a place in the next tier. Nothing in a tier ever waits for a
//! lower one, so waiting cannot deadlock, and huge responses cannot hold up ordinary ones.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

const FREE_BYTES: usize = 64 << 10;
const MEDIUM_BYTES: usize = 2 << 20;
/// A body, its decompressed form, and the scrubber's unescaped copies.
const COPIES: usize = 4;

pub struct Memory {
    /// Each tier's largest body and its places.
    tiers: [(usize, Arc<Semaphore>); 2],
    pub max_body: usize,
}

impl Memory {
    pub fn new(budget: usize, max_body: usize) -> Self {
        let tier = |size: usize, share: usize| (size, Arc::new(Semaphore::new((share / (size * COPIES)).max(1))));
        Self { tiers: [tier(MEDIUM_BYTES.min(max_body), budget / 3), tier(max_body, budget / 3 * 2)], max_body }
    }
}

/// Leave to hold a body of some size.
pub struct Room {
    pub size: usize,
    place: Option<OwnedSemaphorePermit>,
}

impl Default for Room {
    fn default() -> Self {
        Self { size: FREE_BYTES, place: None }
    }
}

impl Room {
    /// Waits until `size` bytes may be held. Returns false if they never may.
    pub async fn grow_to(&mut self, size: usize, memory: &Memory) -> bool {
        if size > self.size {
            let Some((most, places)) = memory.tiers.iter().find(|(most, _)| size <= *most) else { return false };
            (self.size, self.place) = (*most, places.clone().acquire_owned().await.ok());
        }
        true
    }

    /// Whether work on the body is long enough to move off the event loop.
    pub fn is_large(&self) -> bool {
        self.place.is_some()
    }
}
