//! The pool of worker processes. In its life a worker serves one tool, one caller and one catalog.

mod supervisor;
mod worker;

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use codemode_protocol::{Setup, Tool};
pub use supervisor::{Sandbox, Supervisor};
pub use worker::{Frame, Worker, read_frame, write_frame};

use crate::{lock, metrics::METRICS, spec::Api};

/// About how long a worker needs to drop an isolate and make the next.
const PREPARATION: Duration = Duration::from_millis(2);
const IDLE_LIFETIME: Duration = Duration::from_secs(30);
/// Workers that belong to nobody yet, so that a new caller finds an isolate waiting.
const SPARES: usize = 2;

#[derive(Clone, PartialEq)]
pub struct Owner {
    pub tool: Tool,
    pub caller: Arc<str>,
}

struct Idle {
    worker: Worker,
    since: Instant,
}

#[derive(Default)]
struct State {
    /// The catalog that the workers below have mapped.
    generation: u64,
    spares: Vec<Worker>,
    /// The longest idle first.
    idle: Vec<(Owner, Idle)>,
    busy: usize,
}

pub struct Pool {
    pub supervisor: Supervisor,
    setup: Setup,
    max_workers: usize,
    calls_per_worker: u32,
    state: Mutex<State>,
}

/// A worker that is running a call. Unless it is given back, dropping this kills it.
pub struct Lease<'p> {
    pool: &'p Pool,
    owner: Owner,
    generation: u64,
    worker: Option<Worker>,
}

impl Pool {
    pub fn new(supervisor: Supervisor, setup: Setup, limits: &codemode_api::Limits) -> Self {
        let max_workers = limits.max_concurrent_calls as usize + SPARES;
        Self { supervisor, setup, max_workers, calls_per_worker: limits.calls_per_worker, state: Mutex::default() }
    }

    pub fn lease(&self, api: &Api, owner: Owner) -> std::io::Result<Lease<'_>> {
        let mut state = lock(&self.state);
        // A call that began before a refresh still gets the catalog that it began with.
        let worker = if state.generation == api.generation { state.take(&owner) } else { None };
        let worker = worker.map_or_else(|| self.spawn(api), Ok)?;
        state.busy += 1;
        let lease = Lease { pool: self, owner, generation: api.generation, worker: Some(worker) };
        self.replenish(&mut state, api);
        Ok(lease)
    }

    fn spawn(&self, api: &Api) -> std::io::Result<Worker> {
        Worker::spawn(&self.supervisor, api.image.clone(), &self.setup)
    }

    /// Retires workers that are stale, dead or long idle, and starts spares.
    pub fn tend(&self, api: &Api) {
        let mut state = lock(&self.state);
        if api.generation > state.generation {
            *state = State { generation: api.generation, busy: state.busy, ..State::default() };
        }
        state.idle.retain(|(_, idle)| idle.since.elapsed() < IDLE_LIFETIME && idle.worker.is_quiet());
        state.spares.retain(Worker::is_quiet);
        self.replenish(&mut state, api);
    }

    fn replenish(&self, state: &mut State, api: &Api) {
        while state.generation == api.generation && state.spares.len() < SPARES && self.supervisor.is_connected() {
            let Ok(spare) = self.spawn(api) else { break };
            state.spares.push(spare);
        }
        let surplus = (state.busy + state.idle.len()).saturating_sub(self.max_workers);
        state.idle.drain(..surplus.min(state.idle.len()));
        state.publish();
    }
}

impl State {
    /// Prefers the worker that was used last among those that are ready, so that the surplus ages out.
    fn take(&mut self, owner: &Owner) -> Option<Worker> {
        loop {
            let now = Instant::now();
            let mut own = self.idle.iter().enumerate().filter(|(_, (other, _))| other == owner);
            let ready = own.clone().rfind(|(_, (_, idle))| now - idle.since >= PREPARATION);
            // With few workers, one call after another would each wait for an isolate.
            let oldest = if own.clone().count() > SPARES { own.next() } else { None };
            let worker = match ready.or(oldest).map(|(index, _)| index) {
                Some(index) => self.idle.remove(index).1.worker,
                None => (!self.spares.is_empty()).then(|| self.spares.remove(0))?,
            };
            if worker.is_quiet() {
                return Some(worker);
            }
        }
    }

    fn publish(&self) {
        METRICS.workers.with_label_values(&["busy"]).set(self.busy as i64);
        METRICS.workers.with_label_values(&["idle"]).set((self.idle.len() + self.spares.len()) as i64);
    }
}

impl Lease<'_> {
    pub fn worker(&mut self) -> &mut Worker {
        self.worker.as_mut().expect("it is held until the lease ends")
    }

    /// For a worker that finished its call and left its connection in order.
    pub fn give_back(mut self) {
        let (mut worker, mut state) = (self.worker.take().expect("it is held until now"), lock(&self.pool.state));
        worker.calls += 1;
        if worker.calls < self.pool.calls_per_worker && self.generation == state.generation {
            state.idle.push((self.owner.clone(), Idle { worker, since: Instant::now() }));
        }
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.pool.state);
        state.busy -= 1;
        state.publish();
    }
}
