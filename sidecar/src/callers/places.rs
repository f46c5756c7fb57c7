//! A number of places of which no JWT caller can take more than half.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};

use super::Caller;
use crate::lock;

pub struct Places {
    all: Semaphore,
    count: usize,
    by_caller: Mutex<HashMap<Arc<str>, Arc<Semaphore>>>,
}

pub type Place<'p> = (OwnedSemaphorePermit, SemaphorePermit<'p>);

impl Places {
    pub fn new(count: usize) -> Self {
        Self { all: Semaphore::new(count), count, by_caller: Mutex::default() }
    }

    fn own(&self, caller: &Caller) -> Arc<Semaphore> {
        let mut by_caller = lock(&self.by_caller);
        if by_caller.len() == by_caller.capacity() {
            by_caller.retain(|_, own| Arc::strong_count(own) > 1);
        }
        // Without a JWT, everyone is the same caller.
        let share = if caller.token.is_some() { self.count.div_ceil(2) } else { self.count };
        by_caller.entry(caller.id.clone()).or_insert_with(|| Semaphore::new(share).into()).clone()
    }

    pub fn try_take(&self, caller: &Caller) -> Option<Place<'_>> {
        self.own(caller).try_acquire_owned().ok().zip(self.all.try_acquire().ok())
    }

    pub async fn take(&self, caller: &Caller) -> Option<Place<'_>> {
        self.own(caller).acquire_owned().await.ok().zip(self.all.acquire().await.ok())
    }
}
