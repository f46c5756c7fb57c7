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

pub struct Memory {
    tiers: [Tier; 2],
    max_body: usize,
}

struct Tier {
    largest_body: usize,
    capacity: usize,
    /// The bytes of bodies that it may still take.
    free: Arc<Semaphore>,
}

impl Memory {
    pub fn new(budget: usize, max_body: usize) -> Self {
        let tier = |largest_body: usize, share: usize| {
            let capacity = (share / COPIES).max(largest_body);
            Tier { largest_body, capacity, free: Semaphore::new(capacity).into() }
        };
        Self { tiers: [tier(MEDIUM_BYTES.min(max_body), budget / 3), tier(max_body, budget / 3 * 2)], max_body }
    }

    pub fn share(&self) -> Share<'_> {
        Share { memory: self, free: self.tiers.each_ref().map(|tier| Semaphore::new(tier.capacity / 2).into()) }
    }
}

/// One call's part: half of each tier, or one body. So its slow requests cannot hold up other calls.
pub struct Share<'m> {
    memory: &'m Memory,
    free: [Arc<Semaphore>; 2],
}

impl Share<'_> {
    pub fn max_body(&self) -> usize {
        self.memory.max_body
    }

    fn tier_for(&self, size: usize) -> Option<(&Tier, &Arc<Semaphore>)> {
        self.memory.tiers.iter().zip(&self.free).find(|(tier, _)| size <= tier.largest_body)
    }
}

/// Leave to hold a body of some size.
pub struct Room {
    pub size: usize,
    permits: Option<[OwnedSemaphorePermit; 2]>,
}

impl Default for Room {
    fn default() -> Self {
        Self { size: FREE_BYTES, permits: None }
    }
}

impl Room {
    /// Waits until a body of exactly `size` may be held.
    pub async fn exactly(size: usize, share: &Share<'_>) -> Option<Self> {
        if size <= FREE_BYTES {
            return Some(Self::default());
        }
        let (tier, own) = share.tier_for(size)?;
        let own = own.clone().acquire_many_owned(size.min(tier.capacity / 2) as u32).await.ok()?;
        Some(Self { size, permits: Some([own, tier.free.clone().acquire_many_owned(size as u32).await.ok()?]) })
    }

    /// Waits until `size` bytes may be held, with room to grow. `None` if they never may.
    pub async fn grow_to(&mut self, size: usize, share: &Share<'_>) -> Option<()> {
        if size > self.size {
            *self = Self::exactly(share.tier_for(size)?.0.largest_body, share).await?;
        }
        Some(())
    }

    /// Whether work on the body is long enough to move off the event loop.
    pub fn is_large(&self) -> bool {
        self.permits.is_some()
    }
}
