//! The gate's parts, and the loop that works out from them whether calls can be served.

use std::{path::PathBuf, sync::Arc, time::Duration};

use anyhow::Context;
use codemode_api::{CodemodeApi, CodemodeApiSpec, GateStatus, Problem, Reason, mounts::Contents};
use codemode_protocol::Setup;
use tokio::{net::TcpListener, sync::watch};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use crate::{
    audit,
    call::Admission,
    callers::Callers,
    credential::{self, Credentials},
    metrics::METRICS,
    search::Searcher,
    server,
    spec::{self, Api},
    store::Store,
    trace::Tracer,
    upstream::{client::Clients, memory::Memory, record::Recorder},
    workers::{Pool, Sandbox, Supervisor},
};

const STORE_POLL: Duration = Duration::from_millis(500);
/// How long a call waits for a gate that is starting, or for a sandbox that is restarting.
const PATIENCE: Duration = Duration::from_secs(codemode_api::MAX_QUEUE_SECONDS);

pub enum Transport {
    Http(TcpListener),
    Stdio,
}

pub struct Options {
    pub resource: CodemodeApi,
    /// Reads the Secrets and ConfigMaps afresh. `None` keeps the last reading.
    pub read_store: Box<dyn Fn() -> Option<Contents> + Send + Sync>,
    pub transport: Transport,
    pub admin: Option<TcpListener>,
    pub sandbox: Sandbox,
    /// What the gate may use; it keeps its buffers to a part of it.
    pub memory_bytes: usize,
    pub model_folder: Option<PathBuf>,
    pub record: Option<PathBuf>,
    /// Told of every change.
    pub status: watch::Sender<GateStatus>,
    pub shutdown: CancellationToken,
}

/// What follows from one reading of the store.
pub struct Keys {
    pub store: Store,
    pub clients: Result<Arc<Clients>, Problem>,
    pub tls: Result<Option<tokio_rustls::TlsAcceptor>, Problem>,
}

/// What a call works with from start to end.
pub struct Serving {
    pub api: Arc<Api>,
    pub store: Store,
    pub clients: Arc<Clients>,
}

pub struct Gate {
    pub name: String,
    pub namespace: Option<String>,
    pub spec: Arc<CodemodeApiSpec>,
    pub callers: Callers,
    pub admission: Admission,
    pub pool: Pool,
    pub credentials: Credentials,
    pub searcher: Searcher,
    pub tracer: Tracer,
    pub recorder: Option<Recorder>,
    /// For frames from workers, and for responses from the API. Were they one, each could wait for the other.
    pub incoming: Memory,
    pub responses: Memory,
    pub keys: watch::Sender<Arc<Keys>>,
    pub status: watch::Sender<GateStatus>,
    pub loaded: watch::Receiver<spec::State>,
    serving: watch::Sender<Result<Arc<Serving>, Problem>>,
}

/// Serves until `shutdown`, or the end of standard input, and then lets the calls in flight finish.
pub async fn run(options: Options) -> anyhow::Result<()> {
    let Options { resource, read_store, transport, memory_bytes, .. } = options;
    let (name, mut spec) = (resource.metadata.name.unwrap_or_default(), resource.spec);
    if matches!(transport, Transport::Stdio) {
        anyhow::ensure!(
            spec.credentials.iter().all(|credential| credential.kind != codemode_api::CredentialKind::TokenExchange),
            "TokenExchange trades the caller's JWT, and standard input carries none; serve over HTTP"
        );
        audit::move_to_stderr();
        spec.callers = codemode_api::Callers { kind: codemode_api::CallerKind::None, ..Default::default() };
    }
    let (spec, supervisor) = (Arc::new(spec), Supervisor::start(options.sandbox));
    let (store, (load, loaded)) =
        (watch::Sender::new(Store::new(read_store().unwrap_or_default())), watch::channel(spec::State::default()));
    let _loader = AbortOnDropHandle::new(tokio::spawn(spec::keep_current(spec.clone(), store.subscribe(), load)));
    // The sandbox and the spec start while the rest is set up.
    tokio::task::yield_now().await;

    let (limits, max_body) = (&spec.limits, (spec.limits.max_body_mb as usize) << 20);
    let setup = Setup {
        memory_mb: limits.memory_mb,
        max_tokens: limits.max_response_tokens,
        max_requests: limits.max_requests,
        catalog_global: spec.catalog_global_name.clone(),
        globals: serde_json::to_string(&spec.globals)?,
        prelude: spec.prelude.clone().unwrap_or_default(),
    };
    let recorder =
        options.record.map(|path| Recorder::open(&path).with_context(|| format!("cannot write to {}", path.display())));
    let keys = watch::Sender::new(Arc::new(Keys::new(&spec, store.borrow().clone())));
    let gate = Arc::new(Gate {
        callers: Callers::new(&name, &spec),
        admission: Admission::new(limits),
        pool: Pool::new(supervisor, setup, limits),
        credentials: Credentials::default(),
        searcher: Searcher::new(&spec.search, options.model_folder),
        tracer: Tracer::new(spec.otlp_endpoint.as_deref(), &name, keys.subscribe())
            .context("otlpEndpoint cannot be used")?,
        recorder: recorder.transpose()?,
        incoming: Memory::new(memory_bytes / 6, max_body),
        responses: Memory::new(memory_bytes / 2, max_body),
        keys,
        status: options.status,
        loaded,
        serving: watch::Sender::new(Err(starting())),
        namespace: resource.metadata.namespace,
        name,
        spec,
    });
    let _admin = options
        .admin
        .map(|listener| AbortOnDropHandle::new(tokio::spawn(server::admin::serve(gate.clone(), listener))));
    let _keeper = AbortOnDropHandle::new(tokio::spawn(gate.clone().keep_up(store, read_store)));
    let serve = async {
        match transport {
            Transport::Http(listener) => server::serve_http(gate.clone(), listener, options.shutdown).await,
            Transport::Stdio => server::serve_stdio(gate.clone(), options.shutdown).await,
        }
    };
    tokio::select! {
        () = serve => {}
        () = gate.pool.supervisor.failed() => anyhow::bail!("the sandbox cannot start, and scripts never run without it"),
    }
    gate.tracer.flush().await;
    Ok(())
}

fn starting() -> Problem {
    Reason::Starting.because("The spec is being loaded.")
}

impl Keys {
    fn new(spec: &CodemodeApiSpec, store: Store) -> Self {
        Self { clients: Clients::new(spec, &store).map(Arc::new), tls: server::tls_acceptor(spec, &store), store }
    }
}

impl Gate {
    /// Waits a while for what mends itself.
    pub async fn serving(&self) -> Result<Arc<Serving>, Problem> {
        let is_passing = |problem: &Problem| matches!(problem.reason, Reason::Starting | Reason::SandboxUnavailable);
        if self.serving.borrow().as_ref().is_err_and(is_passing) {
            let _ = tokio::time::timeout(
                PATIENCE,
                self.serving.subscribe().wait_for(|state| !state.as_ref().is_err_and(is_passing)),
            )
            .await;
        }
        self.serving.borrow().clone()
    }

    async fn keep_up(
        self: Arc<Self>,
        store: watch::Sender<Store>,
        read_store: Box<dyn Fn() -> Option<Contents> + Send + Sync>,
    ) {
        let (mut loaded, mut connected) = (self.loaded.clone(), self.pool.supervisor.connected.clone());
        let (mut poll, mut _indexer) = (tokio::time::interval(STORE_POLL), None);
        loop {
            let state = self.assess();
            if let Ok(serving) = &state {
                self.pool.tend(&serving.api);
                if !self
                    .serving
                    .borrow()
                    .as_ref()
                    .is_ok_and(|old| Arc::ptr_eq(&old.api, &serving.api) && old.store == serving.store)
                {
                    let (gate, serving) = (self.clone(), serving.clone());
                    _indexer =
                        Some(AbortOnDropHandle::new(tokio::spawn(async move { gate.searcher.index(serving).await })));
                }
            }
            self.publish(state);
            tokio::select! {
                Ok(()) = loaded.changed() => {}
                Ok(()) = connected.changed() => {}
                _ = poll.tick() => {
                    self.admission.tend();
                    if let Some(fresh) = read_store().map(Store::new).filter(|fresh| *fresh != *store.borrow()) {
                        self.keys.send_replace(Arc::new(Keys::new(&self.spec, fresh.clone())));
                        store.send_replace(fresh);
                    }
                }
            }
        }
    }

    fn assess(&self) -> Result<Arc<Serving>, Problem> {
        let (keys, loaded) = (self.keys.borrow().clone(), self.loaded.borrow().clone());
        let clients = keys.clients.clone()?;
        let api = loaded.api.ok_or_else(|| loaded.problem.unwrap_or_else(starting))?;
        self.credentials.learn(&self.spec, &api.slots, &keys.store);
        if self.recorder.is_none() {
            api.slots.0.iter().try_for_each(|credential| credential::check(credential, &keys.store))?;
        }
        keys.tls.as_ref().map_err(Problem::clone)?;
        self.callers.token(&keys.store)?;
        if !self.pool.supervisor.is_connected() {
            return Err(
                Reason::SandboxUnavailable.because("The sandbox is not running. If that lasts, its log says why.")
            );
        }
        Ok(Arc::new(Serving { api, store: keys.store.clone(), clients }))
    }

    fn publish(&self, state: Result<Arc<Serving>, Problem>) {
        let (loaded, store) = (self.loaded.borrow().clone(), self.keys.borrow().store.clone());
        let search_key = self.spec.search.secret_ref.as_ref().and_then(|key| store.secret(&key.name, key.key()).err());
        let trouble = self.credentials.trouble(&self.spec, &store).or(self.callers.trouble()).or(search_key);
        let status = GateStatus {
            ready: state.is_ok(),
            problem: state.as_ref().err().cloned().or(loaded.problem).or(trouble),
            operations: loaded.api.as_ref().map(|api| api.visible.len() as u32),
            spec_digest: loaded.api.as_ref().map(|api| api.version.digest.clone()),
            warnings: loaded.api.map(|api| api.warnings.clone()).unwrap_or_default(),
        };
        METRICS.ready.set(status.ready.into());
        METRICS.operations.set(status.operations.unwrap_or_default().into());
        let is_news = |problem: &&Problem| self.status.borrow().problem.as_ref() != Some(problem);
        if let Some(problem) = status
            .problem
            .as_ref()
            .filter(is_news)
            .filter(|p| !matches!(p.reason, Reason::Starting | Reason::SandboxUnavailable))
        {
            tracing::warn!(reason = ?problem.reason, ready = status.ready, "{problem}");
        }
        drop(self.serving.send_replace(state));
        self.status.send_replace(status);
    }
}
