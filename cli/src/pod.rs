//! The three commands that run in pods.

use std::{net::SocketAddr, path::PathBuf};

use anyhow::{Context, Result};
use codemode_api::{ADMIN_PORT, CodemodeApi, MCP_PORT, mounts};
use codemode_sidecar::{Sandbox, Transport};
use tokio::{net::TcpListener, sync::watch};

use crate::host;

#[derive(clap::Args)]
pub struct OperatorArguments {
    /// The image of the gate and the sandbox
    #[arg(long)]
    image: String,
    /// Its pull policy
    #[arg(long, default_value = "IfNotPresent")]
    image_pull_policy: String,
    /// A pull secret for every pod; it must exist in each resource's namespace
    #[arg(long = "image-pull-secret")]
    image_pull_secrets: Vec<String>,
    /// Leave user ids to the platform, as OpenShift requires
    #[arg(long)]
    platform_user_ids: bool,
    /// A namespace to serve [default: all]
    #[arg(long = "watch-namespace")]
    watch_namespaces: Vec<String>,
    /// The operator's own namespace, which holds its lease
    #[arg(long, env = "POD_NAMESPACE")]
    namespace: String,
    /// This replica's name in the election
    #[arg(long, env = "POD_NAME")]
    identity: String,
}

#[derive(clap::Args)]
pub struct GateArguments {
    /// The container's memory limit
    #[arg(long, env = "CODEMODE_MEMORY_BYTES")]
    memory_bytes: usize,
    /// Where the image has the search model
    #[arg(long, default_value = "/usr/share/codemode/model")]
    model_dir: PathBuf,
}

#[derive(clap::Args)]
pub struct SandboxArguments {
    /// Where to wait for the gate [default: standard input]
    #[arg(long)]
    socket: Option<PathBuf>,
    /// The container's memory limit
    #[arg(long, env = "CODEMODE_MEMORY_BYTES", required_unless_present = "self_test")]
    memory_bytes: Option<u64>,
    /// Confine this process as a worker, and show what it can no longer do
    #[arg(long)]
    self_test: bool,
}

/// On IPv6 as well, where the pod has it.
async fn listen_everywhere(port: u16) -> Result<TcpListener> {
    let addresses = [SocketAddr::from(([0; 8], port)), SocketAddr::from(([0; 4], port))];
    TcpListener::bind(&addresses[..]).await.with_context(|| format!("cannot listen on port {port}"))
}

pub async fn operator(arguments: OperatorArguments) -> Result<()> {
    host::start_logs();
    let OperatorArguments { image, image_pull_policy, image_pull_secrets, platform_user_ids, namespace, .. } =
        arguments;
    codemode_operator::run(codemode_operator::Options {
        settings: codemode_operator::Settings {
            image,
            image_pull_policy,
            image_pull_secrets,
            platform_user_ids,
            operator_namespace: namespace,
        },
        namespaces: arguments.watch_namespaces,
        identity: arguments.identity,
        admin: listen_everywhere(ADMIN_PORT).await?,
        shutdown: host::shutdown_signal()?,
    })
    .await
}

pub async fn gate(arguments: GateArguments) -> Result<()> {
    host::start_logs();
    host::allow_many_descriptors()?;
    host::return_large_buffers();
    let path = format!("{}/{}/{}", mounts::ROOT, mounts::CONFIG_FOLDER, mounts::CONFIG_FILE);
    let config =
        std::fs::read(&path).with_context(|| format!("cannot read {path}; outside a cluster use `codemode serve`"))?;
    let resource: CodemodeApi = serde_json::from_slice(&config)?;
    let objects = mounts::objects(resource.metadata.name.as_deref().unwrap_or_default(), &resource.spec);
    codemode_sidecar::run(codemode_sidecar::Options {
        resource,
        read_store: Box::new(move || Some(codemode_sidecar::read_mounted(&objects))),
        transport: Transport::Http(listen_everywhere(MCP_PORT).await?),
        admin: Some(listen_everywhere(ADMIN_PORT).await?),
        sandbox: Sandbox::Socket(mounts::SANDBOX_SOCKET.into()),
        memory_bytes: arguments.memory_bytes,
        model_folder: Some(arguments.model_dir),
        record: None,
        status: watch::Sender::default(),
        shutdown: host::shutdown_signal()?,
    })
    .await
}

pub fn sandbox(arguments: SandboxArguments) -> Result<()> {
    let Some(memory_bytes) = arguments.memory_bytes.filter(|_| !arguments.self_test) else {
        return codemode_sandbox::self_test::run();
    };
    host::allow_many_descriptors()?;
    codemode_sandbox::supervisor::run(codemode_sandbox::supervisor::Options { socket: arguments.socket, memory_bytes })
}
