//! The gate: MCP in, HTTP out. It is the pod's only door, and the only holder of the credential.
//!
//! A call runs one way through the modules. `server` takes it from one of the `callers`. `call` runs it on one of the
//! `workers`. Each request of the script is built by `request`, cleared by `policy`, given its `credential` and sent
//! by `upstream`, and the response is scrubbed on its way back. Beside that, `spec` and `search` keep the catalog and
//! its index current, and `gate` holds it all together.
#![deny(unsafe_code)]

mod audit;
mod call;
mod callers;
mod credential;
mod gate;
mod metrics;
mod policy;
mod request;
mod search;
mod server;
mod spec;
mod store;
mod trace;
mod upstream;
mod workers;

pub use call::tools::definitions as tool_definitions;
pub use credential::infer as infer_credential;
pub use gate::{Options, Transport, run};
pub use policy::servers::declared_servers;
pub use search::download::fetch_model;
pub use spec::{Api, check_addresses, fetch_catalog, load_once};
pub use store::{Store, read_mounted};
pub use upstream::{address::names_loopback, client::builder as http_client};
pub use workers::Sandbox;

/// Locks a mutex whose data stays sound even if a holder panicked.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

/// Runs a job on another thread if it is long enough to hold up other calls.
async fn off_loop_if<T: Send + 'static>(is_long: bool, job: impl FnOnce() -> T + Send + 'static) -> T {
    if is_long { tokio::task::spawn_blocking(job).await.expect("the job does not panic") } else { job() }
}

fn sha256_hex(bytes: &[u8]) -> String {
    hex::encode(aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, bytes))
}

/// An error with its causes, on one line.
fn with_causes(error: impl std::error::Error + Send + Sync + 'static) -> String {
    format!("{:#}", anyhow::Error::new(error))
}
