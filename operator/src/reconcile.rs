//! One pass over one resource.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use codemode_api::{CodemodeApi, CodemodeApiStatus, Reason};
use k8s_openapi::jiff::Timestamp;
use kube::{
    Api, Client, Resource, ResourceExt,
    api::{DynamicObject, Patch, PatchParams},
    runtime::{
        controller::Action,
        events::{Event, EventType, Recorder},
        reflector::Store,
    },
};
use serde_json::json;

use crate::{
    apply::{self, Applied, ApplyError},
    build::{self, Kind, MANAGER, Settings},
    metrics::METRICS,
    observe::{Observed, Rollout, observe},
    status,
    watch::Guarded,
};

/// Gates cannot be watched, so they are asked: often while something is wrong, else now and then.
const POLL_UNREADY: Duration = Duration::from_secs(3);
const POLL_READY: Duration = Duration::from_secs(20);
/// Longer than the kubelet takes to deliver a Secret.
const TOKEN_RETRY: Duration = Duration::from_secs(120);

/// What spares writes. Losing it, as a restart does, costs one write of each child.
#[derive(Default)]
struct Memory {
    applied: Applied,
    /// As last written, with the version of the resource that it was worked out from; the cache may lag behind it.
    status: Option<(Option<String>, CodemodeApiStatus)>,
    token_created: Option<Instant>,
}

pub struct Context {
    pub client: Client,
    /// For the gates' `/status`.
    pub http: reqwest::Client,
    pub children: HashMap<Kind, Store<DynamicObject>>,
    resources: Store<Guarded>,
    settings: Settings,
    events: Recorder,
    /// By the resource's UID.
    memories: Mutex<HashMap<Option<String>, Memory>>,
}

impl Context {
    pub fn new(
        client: Client,
        settings: Settings,
        resources: Store<Guarded>,
        children: HashMap<Kind, Store<DynamicObject>>,
    ) -> reqwest::Result<Self> {
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).redirect(reqwest::redirect::Policy::none());
        let http = http.timeout(Duration::from_secs(1)).pool_max_idle_per_host(0).build()?;
        Ok(Self {
            events: Recorder::new(client.clone(), MANAGER.into()),
            client,
            http,
            children,
            resources,
            settings,
            memories: Mutex::default(),
        })
    }

    fn remember(&self, uid: Option<String>, memory: Memory) {
        let mut memories = self.memories.lock().expect("no holder panics");
        memories.insert(uid, memory);
        if memories.len() > 2 * self.resources.len() {
            let alive: std::collections::HashSet<_> =
                self.resources.state().iter().map(|resource| resource.uid()).collect();
            memories.retain(|uid, _| alive.contains(uid));
        }
    }
}

pub async fn reconcile(resource: Arc<Guarded>, context: Arc<Context>) -> kube::Result<Action> {
    if resource.meta().deletion_timestamp.is_some() {
        return Ok(Action::await_change());
    }
    let _timer = METRICS.reconcile_seconds.start_timer();
    let mut memory = context.memories.lock().expect("no holder panics").remove(&resource.uid()).unwrap_or_default();
    let outcome = match &resource.0 {
        Ok(api) => serve(&context, api, &mut memory).await,
        Err(invalid) => {
            let api = CodemodeApi { metadata: invalid.metadata.clone(), spec: Default::default(), status: None };
            let problem =
                Reason::InvalidResource.because(format!("The resource cannot be read: {}. Correct it.", invalid.error));
            report(&context, &api, Err(problem), &mut memory).await.map(|_| Action::await_change())
        }
    };
    context.remember(resource.uid(), memory);
    METRICS.reconciles.with_label_values(&[if outcome.is_ok() { "ok" } else { "error" }]).inc();
    outcome
}

pub fn retry(resource: Arc<Guarded>, error: &kube::Error, _: Arc<Context>) -> Action {
    tracing::warn!(namespace = resource.namespace(), name = resource.name_any(), %error, "the reconcile failed and will be retried");
    Action::requeue(POLL_UNREADY)
}

async fn serve(context: &Context, api: &CodemodeApi, memory: &mut Memory) -> kube::Result<Action> {
    let scaled_by_others =
        || apply::cached(context, api, Kind::Deployment).map(|deployment| Rollout::from(&deployment).replicas);
    let children = build::children(api, &context.settings, api.spec.replicas.or_else(scaled_by_others).unwrap_or(1));
    let observed = match apply::apply(context, api, children, &mut memory.applied).await {
        Ok(deployment) => Ok(observe(context, api, &deployment).await?),
        Err(ApplyError::Stalled(problem)) => Err(problem),
        Err(ApplyError::Api(error)) => return Err(error),
    };
    let (is_stalled, is_idle) = (observed.is_err(), observed.as_ref().is_ok_and(|observed| observed.wanted == 0));
    let told = observed.iter().flat_map(|observed| &observed.gate).flat_map(|gate| &gate.problem).next();
    if told.is_some_and(|problem| problem.reason == Reason::CallerTokenMissing)
        && memory.token_created.is_none_or(|when| when.elapsed() > TOKEN_RETRY)
    {
        apply::create_caller_token(context, api).await?;
        memory.token_created = Some(Instant::now());
    }
    Ok(match report(context, api, observed, memory).await? {
        _ if is_idle => Action::await_change(),
        is_ready if is_ready || is_stalled => Action::requeue(POLL_READY),
        _ => Action::requeue(POLL_UNREADY),
    })
}

/// Writes the status and its events if it has changed. Returns whether the resource is ready.
async fn report(
    context: &Context,
    api: &CodemodeApi,
    observed: Result<Observed, codemode_api::Problem>,
    memory: &mut Memory,
) -> kube::Result<bool> {
    let written =
        memory.status.clone().filter(|(version, _)| *version == api.resource_version() || api.status.is_none());
    let previous = written.map(|(_, status)| status).or(api.status.clone()).unwrap_or_default();
    let now = Timestamp::from_second(Timestamp::now().as_second()).expect("it was valid");
    let status = status::status(api, &previous, observed, now);
    if status != previous {
        let resources = Api::<Guarded>::namespaced(context.client.clone(), &api.namespace().unwrap_or_default());
        METRICS.wrote("Status");
        resources
            .patch_status(&api.name_any(), &PatchParams::default(), &Patch::Merge(json!({ "status": status })))
            .await?;
        memory.status = Some((api.resource_version(), status.clone()));
    }
    for condition in status
        .conditions
        .iter()
        .filter(|new| !previous.conditions.iter().any(|old| (&old.type_, &old.reason) == (&new.type_, &new.reason)))
    {
        let is_normal = ["Serving", "Starting", "ScaledToZero"].contains(&condition.reason.as_str());
        let type_ = if is_normal { EventType::Normal } else { EventType::Warning };
        let event = Event {
            type_,
            reason: condition.reason.clone(),
            note: Some(condition.message.clone()),
            action: "Reconcile".to_owned(),
            secondary: None,
        };
        METRICS.wrote("Event");
        if let Err(error) = context.events.publish(&event, &api.object_ref(&())).await {
            tracing::warn!(%error, "cannot record an event");
        }
    }
    Ok(status::is_ready(&status))
}
