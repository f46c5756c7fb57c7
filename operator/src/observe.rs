//! How a resource's pods are doing: from the Deployment, from the pods, and from a gate if one can be reached.

use std::net::{IpAddr, SocketAddr};

use codemode_api::{ADMIN_PORT, CodemodeApi, GateStatus, Problem, Reason};
use k8s_openapi::api::{apps::v1::DeploymentStatus, core::v1::Pod};
use kube::{
    Api, ResourceExt,
    api::{DynamicObject, ListParams},
};
use serde::Deserialize;

use crate::{
    build::{self, API_LABEL, CONFIG_ANNOTATION},
    reconcile::Context,
};

const MAX_STATUS_BYTES: u64 = 64 << 10;
const PULL_FAILURES: [&str; 4] = ["ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName"];

/// What `watch::trim_child` keeps of a Deployment.
#[derive(Default, Deserialize)]
pub struct Rollout {
    pub replicas: i32,
    pub status: Option<DeploymentStatus>,
}

impl From<&DynamicObject> for Rollout {
    fn from(deployment: &DynamicObject) -> Self {
        serde_json::from_str(deployment.data.as_str().unwrap_or_default()).unwrap_or_default()
    }
}

#[derive(Default)]
pub struct Observed {
    pub wanted: i32,
    pub existing: i32,
    pub available: i32,
    /// Every pod is of the current template.
    pub is_rolled_out: bool,
    /// What keeps a pod from running.
    pub pod_problem: Option<Problem>,
    pub gate: Option<GateStatus>,
}

pub async fn observe(context: &Context, api: &CodemodeApi, deployment: &DynamicObject) -> kube::Result<Observed> {
    let Rollout { replicas: wanted, status } = deployment.into();
    let status = status.unwrap_or_default();
    let mut observed = Observed {
        wanted,
        existing: status.replicas.unwrap_or(0),
        available: status.available_replicas.unwrap_or(0),
        is_rolled_out: status.observed_generation == deployment.metadata.generation
            && status.updated_replicas == status.replicas,
        ..Observed::default()
    };
    if wanted == 0 {
        return Ok(observed);
    }
    let pods = Api::<Pod>::namespaced(context.client.clone(), &api.namespace().unwrap_or_default());
    let mut pods =
        pods.list(&ListParams::default().labels(&format!("{API_LABEL}={}", api.name_any())).match_any()).await?.items;
    let digest = build::digest(&build::config(api));
    pods.retain(|pod| {
        pod.metadata.deletion_timestamp.is_none() && pod.annotations().get(CONFIG_ANNOTATION) == Some(&digest)
    });
    let refusal = status.conditions.into_iter().flatten().find(|condition| condition.type_ == "ReplicaFailure");
    let refusal = refusal
        .map(|c| Reason::PodsFailing.because(format!("Pods cannot be created: {}", c.message.unwrap_or_default())));
    observed.pod_problem = pods.iter().find_map(pod_problem).or(refusal);
    // One that is not ready has the most to tell.
    let addressed =
        pods.iter().filter_map(|pod| Some((is_ready(pod), pod.status.as_ref()?.pod_ip.as_ref()?.parse().ok()?)));
    if let Some((_, address)) = addressed.min() {
        observed.gate = ask_gate(&context.http, address).await;
    }
    Ok(observed)
}

fn is_ready(pod: &Pod) -> bool {
    pod.status
        .iter()
        .flat_map(|status| status.conditions.iter().flatten())
        .any(|c| c.type_ == "Ready" && c.status == "True")
}

fn pod_problem(pod: &Pod) -> Option<Problem> {
    let status = pod.status.as_ref()?;
    let unscheduled = status.conditions.iter().flatten().find(|c| c.type_ == "PodScheduled" && c.status == "False");
    if let Some(condition) = unscheduled {
        let why = condition.message.as_deref().unwrap_or_default();
        return Some(Reason::PodsFailing.because(format!("A pod cannot be scheduled; check spec.pod. {why}")));
    }
    status.container_statuses.iter().flatten().find_map(|container| {
        match container.state.as_ref()?.waiting.as_ref()?.reason.as_deref()? {
            "ContainerCreating" | "PodInitializing" => None,
            reason if PULL_FAILURES.contains(&reason) => Some(Reason::ImagePullFailed.because(format!(
                "The image {} cannot be pulled. Check the chart's image values and the pull secrets.",
                container.image
            ))),
            reason => Some(Reason::PodsFailing.because(format!(
                "The {0} container is in {reason}. See kubectl logs {1} -c {0} --previous.",
                container.name,
                pod.name_any()
            ))),
        }
    })
}

async fn ask_gate(http: &reqwest::Client, address: IpAddr) -> Option<GateStatus> {
    let response = http.get(format!("http://{}/status", SocketAddr::new(address, ADMIN_PORT))).send().await.ok()?;
    response.content_length().filter(|length| *length <= MAX_STATUS_BYTES)?;
    serde_json::from_slice(&response.bytes().await.ok()?).ok()
}
