//! A resource's status from what was observed. `Ready` rests on the Deployment alone; gates only add detail.

use codemode_api::{CodemodeApi, CodemodeApiStatus, MCP_PORT, Problem, Reason};
use k8s_openapi::{
    apimachinery::pkg::apis::meta::v1::{Condition, Time},
    jiff::Timestamp,
};
use kube::ResourceExt;

use crate::{build::API_LABEL, observe::Observed};

pub fn is_ready(status: &CodemodeApiStatus) -> bool {
    status.conditions.iter().any(|condition| condition.type_ == "Ready" && condition.status == "True")
}

pub fn status(
    api: &CodemodeApi,
    previous: &CodemodeApiStatus,
    observed: Result<Observed, Problem>,
    now: Timestamp,
) -> CodemodeApiStatus {
    let generation = api.metadata.generation;
    let unchanged = Some(previous).filter(|previous| previous.observed_generation == generation);
    let observed =
        observed.unwrap_or_else(|problem| Observed { wanted: 1, pod_problem: Some(problem), ..Observed::default() });
    let gate = observed.gate.as_ref();
    let told = gate.and_then(|gate| gate.problem.clone()).filter(|problem| !matches!(problem.reason, Reason::Starting));
    let problem = observed.pod_problem.or(told);
    // A restart or an upgrade rolls the pods too, but the same configuration is served throughout.
    let serves =
        observed.wanted > 0 && observed.available > 0 && (observed.is_rolled_out || unchanged.is_some_and(is_ready));
    let (summary, degradation) = match problem {
        _ if observed.wanted == 0 => {
            (Reason::ScaledToZero.because("There are no pods. Set replicas to 1 or more."), None)
        }
        problem if serves => (Reason::Serving.because("Calls are being served."), problem),
        Some(problem) => (problem, None),
        None => (Reason::Starting.because("The pods are not ready yet. If that lasts, the gate's log says why."), None),
    };
    let condition = |kind: &str, holds: bool, problem: Problem| {
        let status = if holds { "True" } else { "False" };
        let earlier = previous.conditions.iter().find(|earlier| earlier.type_ == kind && earlier.status == status);
        Condition {
            type_: kind.to_owned(),
            status: status.to_owned(),
            reason: format!("{:?}", problem.reason),
            message: problem.message.chars().take(1000).collect(),
            observed_generation: generation,
            last_transition_time: earlier.map_or(Time(now), |earlier| earlier.last_transition_time.clone()),
        }
    };
    let scheme = if api.spec.callers.tls_secret_ref.is_some() { "https" } else { "http" };
    let in_cluster =
        || format!("{scheme}://{}.{}.svc:{MCP_PORT}/mcp", api.name_any(), api.namespace().unwrap_or_default());
    CodemodeApiStatus {
        conditions: [condition("Ready", serves, summary)]
            .into_iter()
            .chain(degradation.map(|problem| condition("Degraded", true, problem)))
            .collect(),
        observed_generation: generation,
        url: Some(api.spec.callers.public_url.clone().unwrap_or_else(in_cluster)),
        operations: gate.and_then(|gate| gate.operations).or(unchanged.and_then(|previous| previous.operations)),
        spec_digest: gate
            .and_then(|gate| gate.spec_digest.clone())
            .or(unchanged.and_then(|previous| previous.spec_digest.clone())),
        replicas: observed.existing,
        selector: Some(format!("{API_LABEL}={}", api.name_any())),
    }
}

#[cfg(test)]
mod tests {
    use codemode_api::GateStatus;

    use super::*;

    fn summary(previous: &CodemodeApiStatus, generation: i64, observed: Observed) -> (CodemodeApiStatus, String) {
        let mut api = CodemodeApi::new("a", Default::default());
        api.metadata.generation = Some(generation);
        let status = status(&api, previous, Ok(observed), Timestamp::from_second(generation).unwrap());
        let words = status
            .conditions
            .iter()
            .map(|c| format!("{}={}:{}", c.type_, c.status, c.reason))
            .collect::<Vec<_>>()
            .join(" ");
        (status, words)
    }

    #[test]
    fn ready_follows_the_deployment_and_the_gate_only_explains() {
        let running = || Observed { wanted: 1, existing: 1, available: 1, is_rolled_out: true, ..Default::default() };
        let troubled = || Some(GateStatus { problem: Some(Reason::SpecInvalid.because("")), ..Default::default() });
        let (ready, words) = summary(&Default::default(), 1, running());
        assert_eq!(words, "Ready=True:Serving");
        assert_eq!(summary(&ready, 1, running()).0, ready);
        assert_eq!(summary(&ready, 1, Observed { is_rolled_out: false, ..running() }).1, "Ready=True:Serving");
        assert_eq!(
            summary(&ready, 1, Observed { gate: troubled(), ..running() }).1,
            "Ready=True:Serving Degraded=True:SpecInvalid"
        );
        assert_eq!(
            summary(&ready, 2, Observed { is_rolled_out: false, gate: troubled(), ..running() }).1,
            "Ready=False:SpecInvalid"
        );
        assert_eq!(summary(&ready, 1, Observed { available: 0, ..running() }).1, "Ready=False:Starting");
        assert_eq!(summary(&ready, 2, Observed::default()).1, "Ready=False:ScaledToZero");
    }
}
