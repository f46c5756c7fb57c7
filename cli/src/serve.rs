//! `codemode serve`: the gate and the sandbox without a cluster.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use codemode_api::{
    CallerKind, CodemodeApi, GateStatus, Manifest,
    mounts::{Contents, Object, caller_token_secret},
};
use codemode_sidecar::{Options, Sandbox, Transport};
use serde_json::json;
use tokio::sync::watch;

use crate::{host, source};

const SECRET_FROM_FILE: &str = "secret-file";

#[derive(clap::Args)]
#[command(
    group(clap::ArgGroup::new("source").required(true).args(["file", "spec"])),
    after_help = "Callers present the token in CODEMODE_MCP_TOKEN, or else a new one that is printed."
)]
pub struct Arguments {
    /// A CodemodeApi with its Secrets and ConfigMaps, as `kubectl apply` takes them. Those are read again when they change
    #[arg(short, long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// Without a file: the spec's URL or path
    #[arg(long, requires = "allow_host")]
    spec: Option<String>,
    /// Without a file: an origin that gets the credential, such as api.example.com or http://localhost:3000
    #[arg(long, value_name = "HOST", conflicts_with = "file")]
    allow_host: Vec<String>,
    /// Without a file: the prefix of every path
    #[arg(long, value_name = "URL", conflicts_with = "file")]
    base_url: Option<String>,
    /// Without a file: a file that holds the API's token
    #[arg(long, value_name = "FILE", conflicts_with = "file")]
    secret_file: Option<PathBuf>,
    /// Where to serve MCP, at /mcp
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080", conflicts_with = "stdio")]
    listen: String,
    /// Where to serve /metrics, /healthz, /readyz and /status [default: 127.0.0.1:9090 if it is free; none with --stdio]
    #[arg(long, value_name = "ADDR")]
    admin_listen: Option<String>,
    /// Serve MCP on standard input and output
    #[arg(long)]
    stdio: bool,
    /// Send nothing: answer from the spec's examples, and append each request to FILE as a JSON line
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// A folder with the search model, which is otherwise downloaded once
    #[arg(long, value_name = "DIR", env = "CODEMODE_MODEL_DIR")]
    model_dir: Option<PathBuf>,
}

type ReadStore = Box<dyn Fn() -> Option<Contents> + Send + Sync>;

pub async fn run(arguments: Arguments) -> Result<()> {
    host::start_logs();
    let (resource, read_store) = match &arguments.file {
        Some(path) => from_manifest(path)?,
        None => from_flags(&arguments)?,
    };
    codemode_sidecar::check_addresses(&resource.spec)?;
    let admin = match &arguments.admin_listen {
        Some(address) => Some(host::listen(address, "--admin-listen").await?),
        None if arguments.stdio => None,
        None => host::listen("127.0.0.1:9090", "--admin-listen")
            .await
            .inspect_err(|error| tracing::warn!("no metrics: {error}"))
            .ok(),
    };
    let (transport, read_store) = if arguments.stdio {
        (Transport::Stdio, read_store)
    } else {
        let listener = host::listen(&arguments.listen, "--listen").await?;
        let scheme = if resource.spec.callers.tls_secret_ref.is_some() { "https" } else { "http" };
        let admin =
            admin.as_ref().map(|admin| admin.local_addr()).transpose()?.map(|address| format!("http://{address}"));
        tracing::info!(mcp = format!("{scheme}://{}/mcp", listener.local_addr()?), admin, "listening");
        let token = choose_caller_token(&resource, &read_store)?;
        (Transport::Http(listener), with_caller_token(&resource, read_store, token))
    };
    let options = Options {
        admin,
        model_folder: arguments.model_dir,
        record: arguments.record,
        ..local(resource, read_store, transport)?
    };
    codemode_sidecar::run(options).await
}

/// A gate with its sandbox as a child process. They share this machine's memory.
pub fn local(resource: CodemodeApi, read_store: ReadStore, transport: Transport) -> Result<Options> {
    host::allow_many_descriptors()?;
    host::return_large_buffers();
    let memory = host::memory_bytes();
    Ok(Options {
        resource,
        read_store,
        transport,
        admin: None,
        sandbox: Sandbox::Child(vec!["sandbox".to_owned(), format!("--memory-bytes={}", memory / 5 * 3)]),
        memory_bytes: (memory / 5 * 2).min(2 << 30) as usize,
        model_folder: None,
        record: None,
        status: watch::Sender::<GateStatus>::default(),
        shutdown: host::shutdown_signal()?,
    })
}

/// A pipe can be read only once, so what it gave stands.
fn rereading(
    path: &Path,
    first: Contents,
    read: impl Fn(&Path) -> Option<Contents> + Send + Sync + 'static,
) -> ReadStore {
    let version =
        |path: &Path| path.metadata().ok().filter(|file| file.is_file()).map(|file| (file.modified().ok(), file.len()));
    let (path, last) = (path.to_owned(), std::sync::Mutex::new((None, first)));
    Box::new(move || {
        let (mut last, now) = (last.lock().ok()?, version(&path));
        if now.is_some() && now != last.0 {
            *last = (now, read(&path).unwrap_or_else(|| last.1.clone()));
        }
        Some(last.1.clone())
    })
}

fn from_manifest(path: &Path) -> Result<(CodemodeApi, ReadStore)> {
    let Manifest { mut resources, contents } = source::read_manifest(path)?;
    ensure!(
        resources.len() == 1,
        "{} holds {} CodemodeApis; serve takes one, so split the file",
        path.display(),
        resources.len()
    );
    let read = |path: &Path| {
        Manifest::contents(&std::fs::read(path).ok()?)
            .inspect_err(|error| tracing::warn!("the changed manifest was not read: {error}"))
            .ok()
    };
    Ok((resources.remove(0), rereading(path, contents, read)))
}

fn token_secret(name: String, token: Vec<u8>) -> (Object, std::collections::BTreeMap<String, Vec<u8>>) {
    (Object::Secret(name), [("token".to_owned(), token)].into())
}

fn from_flags(arguments: &Arguments) -> Result<(CodemodeApi, ReadStore)> {
    let spec = json!({
        "specUrl": arguments.spec.as_deref().map(source::spec_url).transpose()?,
        "allowedHosts": arguments.allow_host,
        "baseUrl": arguments.base_url,
        "secretRef": arguments.secret_file.as_ref().map(|_| json!({ "name": SECRET_FROM_FILE })),
    });
    let resource = Manifest::from_documents(vec![source::resource("api", spec)])?.resources.remove(0);
    let Some(path) = &arguments.secret_file else { return Ok((resource, Box::new(|| Some(Contents::default())))) };
    let read = |path: &Path| {
        std::fs::read(path).map(|token| Contents([token_secret(SECRET_FROM_FILE.to_owned(), token)].into()))
    };
    let first = read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok((resource, rereading(path, first, move |path| read(path).ok())))
}

/// `None` if the manifest has the token's Secret, or no token is needed.
fn choose_caller_token(resource: &CodemodeApi, read_store: &ReadStore) -> Result<Option<String>> {
    let secret = Object::Secret(caller_token_secret(resource.metadata.name.as_deref().unwrap_or_default()));
    let given = std::env::var("CODEMODE_MCP_TOKEN").ok().filter(|token| !token.trim().is_empty());
    if given.is_some()
        || resource.spec.callers.kind != CallerKind::Token
        || read_store().is_some_and(|contents| contents.0.contains_key(&secret))
    {
        return Ok(given);
    }
    let token = host::random_token()?;
    eprintln!("Caller token (set CODEMODE_MCP_TOKEN to choose it): {token}");
    Ok(Some(token))
}

pub fn with_caller_token(resource: &CodemodeApi, read_store: ReadStore, token: Option<String>) -> ReadStore {
    let name = caller_token_secret(resource.metadata.name.as_deref().unwrap_or_default());
    Box::new(move || {
        let mut contents = read_store()?;
        contents.0.extend(token.clone().map(|token| token_secret(name.clone(), token.into_bytes())));
        Some(contents)
    })
}
