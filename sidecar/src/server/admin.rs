//! The port for probes, metrics and the operator.

use std::{convert::Infallible, sync::Arc};

use http::StatusCode;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::{net::TcpListener, sync::Semaphore};

use super::{MAX_CONNECTIONS, Reply, SLOW_CLIENT, accept, connection_settings, reply};
use crate::{gate::Gate, metrics::METRICS};

pub async fn serve(gate: Arc<Gate>, listener: TcpListener) {
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(place) = places.clone().acquire_owned().await {
        let (stream, gate) = (accept(&listener).await, gate.clone());
        let service =
            service_fn(move |request| std::future::ready(Ok::<_, Infallible>(answer(&gate, request.uri().path()))));
        let connection =
            connection_settings().header_read_timeout(SLOW_CLIENT).serve_connection(TokioIo::new(stream), service);
        tokio::spawn(async move { (connection.await, drop(place)) });
    }
}

fn answer(gate: &Gate, path: &str) -> Reply {
    let status = gate.status.borrow();
    match path {
        "/healthz" => reply(StatusCode::OK, "text/plain", "ok\n"),
        "/readyz" if status.ready => reply(StatusCode::OK, "text/plain", "ok\n"),
        "/readyz" => reply(
            StatusCode::SERVICE_UNAVAILABLE,
            "text/plain",
            status.problem.iter().map(|p| p.message.clone() + "\n").collect::<String>(),
        ),
        "/status" => reply(StatusCode::OK, "application/json", serde_json::to_string(&*status).expect("plain data")),
        "/metrics" => {
            METRICS.spec_age.set(gate.loaded.borrow().checked.map_or(0.0, |when| when.elapsed().as_secs_f64()));
            reply(StatusCode::OK, prometheus::TEXT_FORMAT, METRICS.render())
        }
        _ => reply(StatusCode::NOT_FOUND, "text/plain", "Try /healthz, /readyz, /status or /metrics.\n"),
    }
}
