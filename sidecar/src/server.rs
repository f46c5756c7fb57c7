//! The MCP port: connections, TLS and draining. `door` decides who gets through to `mcp`.

pub mod admin;
mod door;
mod mcp;

use std::{
    convert::Infallible,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use bytes::Bytes;
use codemode_api::{CodemodeApiSpec, Problem};
use http::{HeaderValue, Method, Response, StatusCode, header};
use http_body_util::{BodyExt, Full, combinators::BoxBody};
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
pub use mcp::serve_stdio;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
    sync::Semaphore,
    time::{sleep, timeout},
};
use tokio_rustls::TlsAcceptor;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use self::door::Door;
use crate::{
    gate::Gate,
    store::Store,
    upstream::client::{bad_key_pair, crypto, key_pair},
};

const MAX_CONNECTIONS: usize = 4096;
const MAX_HEAD_BYTES: usize = 64 << 10;
/// For the TLS handshake, the first request's head, and each body.
const SLOW_CLIENT: Duration = Duration::from_secs(10);
/// Longer than load balancers keep an idle connection, so that they close first.
const KEEP_ALIVE: Duration = Duration::from_secs(75);
/// Busy connections are told to close, which loses nothing, for this long before idle ones are closed under them.
const NOTICE: Duration = Duration::from_secs(1);

type Reply = Response<BoxBody<Bytes, Infallible>>;

fn reply(status: StatusCode, media_type: &'static str, body: impl Into<Bytes>) -> Reply {
    let response = Response::builder().status(status).header(header::CONTENT_TYPE, media_type);
    response.body(Full::new(body.into()).boxed()).expect("a valid response")
}

pub fn tls_acceptor(spec: &CodemodeApiSpec, store: &Store) -> Result<Option<TlsAcceptor>, Problem> {
    let Some(secret) = &spec.callers.tls_secret_ref else { return Ok(None) };
    let (chain, key) = key_pair(secret, store)?;
    let builder = rustls::ServerConfig::builder_with_provider(crypto()).with_safe_default_protocol_versions();
    let config = builder.and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key));
    Ok(Some(Arc::new(config.map_err(|error| bad_key_pair(secret, error))?).into()))
}

async fn accept(listener: &TcpListener) -> TcpStream {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => break stream,
            // Such as running out of descriptors, which passes.
            Err(_) => sleep(Duration::from_millis(50)).await,
        }
    }
}

fn connection_settings() -> http1::Builder {
    let mut settings = http1::Builder::new();
    settings.timer(TokioTimer::new()).header_read_timeout(KEEP_ALIVE).max_buf_size(MAX_HEAD_BYTES);
    settings
}

pub async fn serve_http(gate: Arc<Gate>, listener: TcpListener, shutdown: CancellationToken) {
    let (door, connections, places) =
        (Arc::new(Door::new(gate.clone())), TaskTracker::new(), Arc::new(Semaphore::new(MAX_CONNECTIONS)));
    while let Some(stream) = shutdown.run_until_cancelled(accept(&listener)).await {
        let (Ok(place), Ok(tls)) = (places.clone().try_acquire_owned(), gate.keys.borrow().tls.clone()) else {
            continue;
        };
        let (door, shutdown) = (door.clone(), shutdown.clone());
        let _ = stream.set_nodelay(true);
        connections.spawn(async move {
            match tls {
                None => serve_connection(stream, &door, &shutdown).await,
                Some(tls) => {
                    if let Ok(Ok(stream)) = timeout(SLOW_CLIENT, tls.accept(stream)).await {
                        serve_connection(stream, &door, &shutdown).await;
                    }
                }
            }
            drop(place);
        });
    }
    drop(listener);
    connections.close();
    connections.wait().await;
}

async fn serve_connection(stream: impl AsyncRead + AsyncWrite + Unpin, door: &Door, shutdown: &CancellationToken) {
    let has_spoken = &AtomicBool::new(false);
    let service = service_fn(|request: http::Request<_>| async move {
        has_spoken.store(true, Relaxed);
        let is_call = request.method() == Method::POST && request.uri().path().starts_with("/mcp");
        let mut response = door.handle(request).await;
        // Only a caller who was let in gets to keep a connection.
        if shutdown.is_cancelled()
            || !is_call
            || matches!(response.status().as_u16(), 401 | 403 | 404 | 408 | 413 | 503)
        {
            response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
        }
        Ok::<_, Infallible>(response)
    });
    let mut connection = std::pin::pin!(connection_settings().serve_connection(TokioIo::new(stream), service));
    let stays_silent = async {
        sleep(SLOW_CLIENT).await;
        (!has_spoken.load(Relaxed)).then_some(())
    };
    tokio::select! {
        _ = connection.as_mut() => return,
        Some(()) = stays_silent => return,
        () = async { shutdown.cancelled().await; sleep(NOTICE).await } => connection.as_mut().graceful_shutdown(),
    }
    if has_spoken.load(Relaxed) {
        let _ = connection.await;
    }
}
