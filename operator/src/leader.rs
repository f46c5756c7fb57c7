//! Leader election on a Lease, with client-go's rules: expiry is judged by one's own clock, and every write is conditional.

use std::time::Duration;

use k8s_openapi::{api::coordination::v1::Lease, apimachinery::pkg::apis::meta::v1::MicroTime, jiff::Timestamp};
use kube::{Api, Client, api::PostParams};
use tokio::time::{Instant, sleep, timeout_at};

use crate::metrics::METRICS;

const NAME: &str = "codemode-operator";
const DURATION: Duration = Duration::from_secs(12);
/// A leader that cannot renew stops this soon, well before another may start.
const RENEW_DEADLINE: Duration = Duration::from_secs(9);
const RETRY: Duration = Duration::from_secs(2);

pub struct Election {
    leases: Api<Lease>,
    identity: String,
    /// The version of the Lease that was last seen, and since when.
    seen: (Option<String>, Instant),
}

impl Election {
    pub fn new(client: Client, namespace: &str, identity: String) -> Self {
        Self { leases: Api::namespaced(client, namespace), identity, seen: (None, Instant::now()) }
    }

    pub async fn win(&mut self) {
        while !self.claim_by(Instant::now() + RENEW_DEADLINE).await {
            sleep(RETRY).await;
        }
        METRICS.leader.set(1);
        tracing::info!("became the leader");
    }

    /// Returns when the lease is lost.
    pub async fn hold(&mut self) {
        let mut deadline = Instant::now() + RENEW_DEADLINE;
        while Instant::now() + RETRY < deadline {
            sleep(RETRY).await;
            let attempt = Instant::now();
            if self.claim_by(deadline).await {
                deadline = attempt + RENEW_DEADLINE;
            }
        }
    }

    /// Lets another replica take over at once. If that fails, the lease runs out.
    pub async fn resign(&self) {
        let Ok(mut lease) = self.leases.get(NAME).await else { return };
        if lease.spec.get_or_insert_default().holder_identity.take().as_ref() == Some(&self.identity) {
            let _ = self.leases.replace(NAME, &PostParams::default(), &lease).await;
        }
    }

    async fn claim_by(&mut self, deadline: Instant) -> bool {
        let outcome = timeout_at(deadline, self.claim()).await.unwrap_or(Ok(false));
        outcome.inspect_err(|error| tracing::warn!(%error, "cannot claim the lease")).unwrap_or(false)
    }

    async fn claim(&mut self) -> kube::Result<bool> {
        let mut lease = self.leases.get_opt(NAME).await?.unwrap_or_default();
        if lease.metadata.resource_version != self.seen.0 {
            self.seen = (lease.metadata.resource_version.clone(), Instant::now());
        }
        let (spec, now) = (lease.spec.get_or_insert_default(), Some(MicroTime(Timestamp::now())));
        match spec.holder_identity.as_deref() {
            Some(holder) if holder == self.identity => {}
            Some(holder) if !holder.is_empty() && self.seen.1.elapsed() < DURATION => return Ok(false),
            _ => {
                (spec.acquire_time, spec.lease_transitions) =
                    (now.clone(), Some(spec.lease_transitions.map_or(0, |count| count + 1)))
            }
        }
        (spec.holder_identity, spec.renew_time) = (Some(self.identity.clone()), now);
        spec.lease_duration_seconds = Some(DURATION.as_secs() as i32);
        match lease.metadata.name.replace(NAME.to_owned()) {
            Some(_) => self.leases.replace(NAME, &PostParams::default(), &lease).await?,
            None => self.leases.create(&PostParams::default(), &lease).await?,
        };
        Ok(true)
    }
}
