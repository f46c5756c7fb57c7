//! Whose turn it is: a rate for each caller, and a bounded queue for the pod.

use std::{num::NonZeroU32, sync::Arc, time::Duration};

use codemode_api::{Limits, MAX_QUEUE_SECONDS};
use governor::{DefaultKeyedRateLimiter, Quota};
use tokio::sync::{Semaphore, SemaphorePermit};

use super::Failure;
use crate::{
    callers::{Caller, Places},
    metrics::METRICS,
};

const WAITING_PER_RUNNING: usize = 2;
const REQUESTS_PER_RUNNING: usize = 4;

pub struct Admission {
    rates: DefaultKeyedRateLimiter<Arc<str>>,
    calls_per_second: u32,
    running: Semaphore,
    waiting: Places,
    /// Requests in flight, over all calls. Each holds buffers.
    pub(super) requests: Semaphore,
}

impl Admission {
    pub fn new(limits: &Limits) -> Self {
        let concurrency = limits.max_concurrent_calls as usize;
        Self {
            rates: DefaultKeyedRateLimiter::keyed(Quota::per_second(
                NonZeroU32::new(limits.calls_per_second).unwrap_or(NonZeroU32::MIN),
            )),
            calls_per_second: limits.calls_per_second,
            running: Semaphore::new(concurrency),
            waiting: Places::new(concurrency * WAITING_PER_RUNNING),
            requests: Semaphore::new((concurrency * REQUESTS_PER_RUNNING).max(codemode_protocol::MAX_IN_FLIGHT)),
        }
    }

    pub async fn wait_for_turn(&self, caller: &Caller) -> Result<SemaphorePermit<'_>, Failure> {
        self.rates.check_key(&caller.id).map_err(|_| Failure::Rate(self.calls_per_second))?;
        if let Ok(turn) = self.running.try_acquire() {
            METRICS.queue_seconds.observe(0.0);
            return Ok(turn);
        }
        let (_place, _timer) =
            (self.waiting.try_take(caller).ok_or(Failure::Busy)?, METRICS.queue_seconds.start_timer());
        let turn = tokio::time::timeout(Duration::from_secs(MAX_QUEUE_SECONDS), self.running.acquire()).await;
        turn.ok().and_then(Result::ok).ok_or(Failure::Busy)
    }

    /// Forgets callers who have gone quiet.
    pub fn tend(&self) {
        self.rates.retain_recent();
    }
}
