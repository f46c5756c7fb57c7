//! An API that records what it is sent.

use std::{
    io,
    sync::{Arc, LazyLock, Mutex},
    time::Duration,
};

use bytes::Bytes;
use futures::StreamExt;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::{body::Frame, service::service_fn};
use hyper_util::{
    rt::{TokioExecutor, TokioIo},
    server::conn::auto,
};
use serde_json::Value;
use tokio::{net::TcpListener, runtime::Runtime};

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

#[derive(Clone, Debug)]
pub struct Seen {
    pub method: String,
    /// The path and query, as on the wire.
    pub target: String,
    pub version: http::Version,
    pub headers: http::HeaderMap,
    pub body: Bytes,
    /// Tells connections apart.
    pub client_port: u16,
}

impl Seen {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn path(&self) -> &str {
        self.target.split('?').next().unwrap()
    }

    pub fn query(&self, name: &str) -> Option<&str> {
        self.target.split(['?', '&']).skip(1).find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }
}

#[derive(Default)]
pub struct Reply {
    status: u16,
    headers: Vec<(String, String)>,
    body: Bytes,
    /// Chunks in place of the body, and the pause before each.
    stream: Option<(Box<dyn Iterator<Item = Bytes> + Send>, Duration)>,
    delay: Duration,
}

impl Reply {
    pub fn bytes(media_type: &str, body: impl Into<Bytes>) -> Self {
        Self { body: body.into(), ..Self::status(200) }.header("content-type", media_type)
    }

    pub fn json(value: Value) -> Self {
        Self::bytes("application/json", value.to_string())
    }

    pub fn status(status: u16) -> Self {
        Self { status, ..Self::default() }
    }

    /// Closes the connection without an answer.
    pub fn hang_up() -> Self {
        Self::default()
    }

    pub fn chunks(chunks: impl Iterator<Item = Bytes> + Send + 'static, pause: Duration) -> Self {
        Self { stream: Some((Box::new(chunks), pause)), ..Self::bytes("text/plain", "") }
    }

    pub fn with_status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn after(self, milliseconds: u64) -> Self {
        Self { delay: Duration::from_millis(milliseconds), ..self }
    }

    async fn send(
        self,
    ) -> io::Result<http::Response<http_body_util::combinators::UnsyncBoxBody<Bytes, std::convert::Infallible>>> {
        tokio::time::sleep(self.delay).await;
        let head = self
            .headers
            .iter()
            .fold(http::Response::builder().status(self.status), |head, (name, value)| head.header(name, value));
        let body = match self.stream {
            None => Full::new(self.body).boxed_unsync(),
            Some((chunks, pause)) => StreamBody::new(futures::stream::iter(chunks).then(move |chunk| async move {
                tokio::time::sleep(pause).await;
                Ok(Frame::data(chunk))
            }))
            .boxed_unsync(),
        };
        head.body(body).map_err(io::Error::other)
    }
}

/// It listens until the tests end.
pub struct Mock {
    pub origin: String,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl Mock {
    pub fn new(handler: impl Fn(&Seen) -> Reply + Send + Sync + 'static) -> Self {
        Self::start(None, handler)
    }

    /// Answers `{}` to everything.
    pub fn ok() -> Self {
        Self::new(|_| Reply::json(serde_json::json!({})))
    }

    pub fn start(tls: Option<rustls::ServerConfig>, handler: impl Fn(&Seen) -> Reply + Send + Sync + 'static) -> Self {
        let listener = RUNTIME.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let origin = format!("{}://{}", if tls.is_some() { "https" } else { "http" }, listener.local_addr().unwrap());
        let (seen, handler, tls) = (
            Arc::<Mutex<Vec<Seen>>>::default(),
            Arc::new(handler),
            tls.map(|tls| tokio_rustls::TlsAcceptor::from(Arc::new(tls))),
        );
        let log = seen.clone();
        RUNTIME.spawn(async move {
            while let Ok((stream, client)) = listener.accept().await {
                let (log, handler, tls) = (log.clone(), handler.clone(), tls.clone());
                let service = service_fn(move |request: http::Request<hyper::body::Incoming>| {
                    let (log, handler) = (log.clone(), handler.clone());
                    async move {
                        let (head, body) = request.into_parts();
                        let target = if head.version == http::Version::HTTP_2 {
                            head.uri.path_and_query().unwrap().to_string()
                        } else {
                            head.uri.to_string()
                        };
                        let body = body.collect().await.map_err(io::Error::other)?.to_bytes();
                        let seen = Seen {
                            method: head.method.to_string(),
                            target,
                            version: head.version,
                            headers: head.headers,
                            body,
                            client_port: client.port(),
                        };
                        log.lock().unwrap().push(seen.clone());
                        handler(&seen).send().await
                    }
                });
                stream.set_nodelay(true).unwrap();
                tokio::spawn(async move {
                    let server = auto::Builder::new(TokioExecutor::new());
                    match tls {
                        None => server.serve_connection(TokioIo::new(stream), service).await,
                        Some(tls) => server.serve_connection(TokioIo::new(tls.accept(stream).await?), service).await,
                    }
                });
            }
        });
        Self { origin, seen }
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }

    /// The requests so far, which are then forgotten.
    pub fn take(&self) -> Vec<Seen> {
        std::mem::take(&mut self.seen.lock().unwrap())
    }

    #[track_caller]
    pub fn last(&self) -> Seen {
        self.seen().pop().expect("the mock got no request")
    }
}
