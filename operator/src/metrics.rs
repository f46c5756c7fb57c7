//! The operator's Prometheus metrics, and its port for them and for probes.

use std::{convert::Infallible, sync::LazyLock};

use hyper::{Response, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use prometheus::*;
use tokio::net::TcpListener;

pub static METRICS: LazyLock<Metrics> =
    LazyLock::new(|| Metrics::register().expect("the names are valid and distinct"));

pub struct Metrics {
    pub reconciles: IntCounterVec,
    pub reconcile_seconds: Histogram,
    pub writes: IntCounterVec,
    pub leader: IntGauge,
}

impl Metrics {
    fn register() -> Result<Self> {
        Ok(Self {
            reconciles: register_int_counter_vec!("codemode_operator_reconciles_total", "Reconciles.", &["outcome"])?,
            reconcile_seconds: register_histogram!(
                "codemode_operator_reconcile_duration_seconds",
                "Time of reconciles."
            )?,
            writes: register_int_counter_vec!(
                "codemode_operator_writes_total",
                "Writes to the API server, without the lease.",
                &["kind"]
            )?,
            leader: register_int_gauge!("codemode_operator_leader", "1 on the replica that reconciles.")?,
        })
    }

    pub fn wrote(&self, kind: &str) {
        self.writes.with_label_values(&[kind]).inc();
    }
}

pub async fn serve(listener: TcpListener) {
    LazyLock::force(&METRICS);
    let service = service_fn(|request: hyper::Request<_>| async move {
        let (status, body) = match request.uri().path() {
            "/metrics" => (200, TextEncoder::new().encode_to_string(&gather()).unwrap_or_default()),
            "/healthz" | "/readyz" => (200, "ok\n".to_owned()),
            _ => (404, String::new()),
        };
        Ok::<_, Infallible>(
            Response::builder()
                .status(status)
                .header("content-type", TEXT_FORMAT)
                .body(body)
                .expect("a valid response"),
        )
    });
    loop {
        if let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(
                http1::Builder::new().timer(TokioTimer::new()).serve_connection(TokioIo::new(stream), service),
            );
        }
    }
}
