//! Keeps the sum of the gate's buffers under its container's limit.
//!
//! A small body needs no leave. A larger one waits for room in the next tier. Nothing in a tier ever waits for a lower
//! one, so waiting cannot deadlock, and huge responses cannot hold up ordinary ones.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub const FREE_BYTES: usize = 64 << 10;
const MEDIUM_BYTES: usize = 2 << 20;
/// A body, its decompressed form, and the scrubber's unescaped copies.
const COPIES: usize = 4;
const ROOMS_PER_CALL: usize = 4;

pub struct Memory {
    /// Each tier's largest body, and the bytes of bodies that it may still take.
    tiers: [(usize, Arc<Semaphore>); 2],
    pub max_body: usize,
}

impl Memory {
    pub fn new(budget: usize, max_body: usize) -> Self {
        let tier = |size: usize, share: usize| (size, Arc::new(Semaphore::new((share / COPIES).max(size))));
        Self { tiers: [tier(MEDIUM_BYTES.min(max_body), budget / 3), tier(max_body, budget / 3 * 2)], max_body }
    }
}

/// One call's part of the room for bodies of unknown size, so that its slow responses cannot take it all.
pub struct Share(Arc<Semaphore>);

impl Default for Share {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(ROOMS_PER_CALL)))
    }
}

/// Leave to hold a body of some size.
pub struct Room {
    pub size: usize,
    bytes: Option<OwnedSemaphorePermit>,
    turn: Option<OwnedSemaphorePermit>,
}

impl Default for Room {
    fn default() -> Self {
        Self { size: FREE_BYTES, bytes: None, turn: None }
    }
}

impl Room {
    /// Waits until a body of exactly `size` may be held.
    pub async fn exactly(size: usize, memory: &Memory) -> Option<Self> {
        if size <= FREE_BYTES {
            return Some(Self::default());
        }
        let (_, tier) = memory.tiers.iter().find(|(most, _)| size <= *most)?;
        Some(Self { size, bytes: tier.clone().acquire_many_owned(size as u32).await.ok(), turn: None })
    }

    /// Waits until `size` bytes may be held, with room to grow. `None` if they never may.
    pub async fn grow_to(&mut self, size: usize, memory: &Memory, share: &Share) -> Option<()> {
        if size > self.size {
            let (most, _) = memory.tiers.iter().find(|(most, _)| size <= *most)?;
            let turn = if self.turn.is_some() { self.turn.take() } else { share.0.clone().acquire_owned().await.ok() };
            *self = Self { turn, ..Self::exactly(*most, memory).await? };
        }
        Some(())
    }

    /// Whether work on the body is long enough to move off the event loop.
    pub fn is_large(&self) -> bool {
        self.bytes.is_some()
    }
}
