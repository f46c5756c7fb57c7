//! The reconciler: from each CodemodeApi to its Deployment, Service, configuration and caller token.
//!
//! `reconcile` is a list of steps. `build` and `status` are pure; `apply` and `observe` hold the client. The operator
//! reads no Secret and fetches no spec: what it knows of those, the gates tell it.
#![forbid(unsafe_code)]

mod apply;
mod build;
mod leader;
mod metrics;
mod observe;
mod reconcile;
mod status;
mod watch;

pub use build::{Settings, children};
use tokio_util::sync::CancellationToken;

pub struct Options {
    pub settings: Settings,
    /// Empty for all.
    pub namespaces: Vec<String>,
    /// This replica's name in the election.
    pub identity: String,
    pub admin: tokio::net::TcpListener,
    pub shutdown: CancellationToken,
}

pub async fn run(options: Options) -> anyhow::Result<()> {
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    let client = kube::Client::try_default().await?;
    tokio::spawn(metrics::serve(options.admin));
    let mut election = leader::Election::new(client.clone(), &options.settings.operator_namespace, options.identity);
    if options.shutdown.run_until_cancelled(election.win()).await.is_none() {
        return Ok(());
    }
    let scopes =
        if options.namespaces.is_empty() { vec![None] } else { options.namespaces.into_iter().map(Some).collect() };
    let controllers =
        scopes.into_iter().map(|namespace| watch::control(client.clone(), namespace, options.settings.clone()));
    tokio::select! {
        ended = futures::future::try_join_all(controllers) => drop(ended?),
        () = election.hold() => anyhow::bail!("lost the lease to another replica; restarting as a follower"),
        () = options.shutdown.cancelled() => {}
    }
    election.resign().await;
    Ok(())
}
