//! What a long-running command needs of its process: a runtime, logs, signals and limits.

use std::io::IsTerminal;

use anyhow::{Context, Result};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tokio::{
    net::TcpListener,
    signal::unix::{SignalKind, signal},
};
use tokio_util::sync::CancellationToken;
use tracing::Level;
use tracing_subscriber::{filter::Targets, prelude::*};

/// One thread: the gate does little for each call, and hand-overs between threads would cost more than that. Long work
/// goes to blocking threads.
pub fn block_on<T>(command: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(command);
    // A thread may be blocked on standard input.
    runtime.shutdown_background();
    outcome
}

/// JSON, except on a terminal.
pub fn start_logs() {
    let level = std::env::var("CODEMODE_LOG").ok().and_then(|level| level.parse().ok()).unwrap_or(Level::INFO);
    // Libraries stay quiet at any level: their lines could hold a URL or a header with a secret in it.
    let filter = Targets::new().with_target("codemode", level).with_target("kube", Level::WARN);
    let format = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    let format =
        if std::io::stderr().is_terminal() { format.boxed() } else { format.json().flatten_event(true).boxed() };
    tracing_subscriber::registry().with(format.with_filter(filter)).init();
}

/// Cancelled by the first SIGTERM or SIGINT. A second one ends the process.
pub fn shutdown_signal() -> Result<CancellationToken> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let shutdown = CancellationToken::new();
    let trigger = shutdown.clone();
    tokio::spawn(async move {
        loop {
            tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
            if trigger.is_cancelled() {
                std::process::exit(1);
            }
            trigger.cancel();
        }
    });
    Ok(shutdown)
}

/// Each worker and each connection takes a descriptor, and the usual soft limit is 1024.
pub fn allow_many_descriptors() -> Result<()> {
    let (_, hard) = getrlimit(Resource::RLIMIT_NOFILE)?;
    Ok(setrlimit(Resource::RLIMIT_NOFILE, hard, hard)?)
}

/// Makes glibc give large buffers back at once. It would otherwise keep them, in one arena for each thread.
#[allow(unsafe_code, reason = "there is no safe binding")]
pub fn return_large_buffers() {
    // SAFETY: sets two parameters of the allocator, which takes its own lock.
    unsafe {
        nix::libc::mallopt(nix::libc::M_MMAP_THRESHOLD, 256 << 10);
        nix::libc::mallopt(nix::libc::M_TRIM_THRESHOLD, 4 << 20);
    }
}

/// The memory that this process and its children may use: the cgroup's limit, or else half of the machine's.
pub fn memory_bytes() -> u64 {
    let read = |path: &str| std::fs::read_to_string(path).unwrap_or_default();
    let machine = read("/proc/meminfo").split_whitespace().nth(1).and_then(|kilobytes| kilobytes.parse::<u64>().ok());
    let limits = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"]
        .map(|path| read(path).trim().parse().ok());
    limits.into_iter().chain([machine.map(|kilobytes| kilobytes * 512)]).flatten().min().unwrap_or(2 << 30)
}

pub async fn listen(address: &str, flag: &str) -> Result<TcpListener> {
    TcpListener::bind(address)
        .await
        .with_context(|| format!("cannot listen on {address}; choose another address with {flag}"))
}

pub fn random_token() -> Result<String> {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes).map_err(|error| anyhow::anyhow!("no randomness: {error}"))?;
    Ok(hex::encode(bytes))
}
