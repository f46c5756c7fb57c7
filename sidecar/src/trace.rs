//! OpenTelemetry spans for calls and their requests. Without an endpoint they cost nothing.

use std::{collections::HashMap, fmt, sync::Arc};

use bytes::Bytes;
use codemode_protocol::Tool;
use http::HeaderMap;
use opentelemetry::{
    Context, KeyValue,
    propagation::TextMapPropagator,
    trace::{SpanKind, Status, TraceContextExt, Tracer as _, TracerProvider},
};
use opentelemetry_http::{HttpClient, HttpError};
use opentelemetry_otlp::{SpanExporter, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::{
    Resource,
    propagation::TraceContextPropagator,
    trace::{SdkTracer, SdkTracerProvider},
};
use tokio::{runtime::Handle, sync::watch};

use crate::gate::Keys;

#[derive(Default)]
pub struct Tracer(Option<(SdkTracerProvider, SdkTracer)>);

#[derive(Default)]
pub struct Span(Option<Context>);

/// Sends spans through the gate's own client, with its address checks, CA bundle and proxy.
struct Transport {
    keys: watch::Receiver<Arc<Keys>>,
    /// The exporter runs on a thread that has none.
    runtime: Handle,
}

impl fmt::Debug for Transport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Transport")
    }
}

#[async_trait::async_trait]
impl HttpClient for Transport {
    async fn send_bytes(&self, request: http::Request<Bytes>) -> Result<http::Response<Bytes>, HttpError> {
        let (clients, (head, body)) = (self.keys.borrow().clients.clone()?, request.into_parts());
        let request = clients.named.post(head.uri.to_string()).headers(head.headers).body(body);
        let sent = self.runtime.spawn(async move { clients.fetch(request).await }).await?;
        let (head, body) = sent.inspect_err(|error| tracing::warn!(error, "cannot send traces to otlpEndpoint"))?;
        Ok(http::Response::<reqwest::Body>::from(head).map(|_| body.into()))
    }
}

impl Tracer {
    pub fn new(endpoint: Option<&str>, name: &str, keys: watch::Receiver<Arc<Keys>>) -> anyhow::Result<Self> {
        let Some(endpoint) = endpoint else { return Ok(Self::default()) };
        let url = format!("{}/v1/traces", endpoint.trim_end_matches('/').trim_end_matches("/v1/traces"));
        let transport = Transport { keys, runtime: Handle::current() };
        let exporter = SpanExporter::builder().with_http().with_http_client(transport).with_endpoint(url).build()?;
        let resource = Resource::builder().with_service_name(format!("codemode-{name}")).build();
        let provider = SdkTracerProvider::builder().with_batch_exporter(exporter).with_resource(resource).build();
        let tracer = provider.tracer("codemode");
        Ok(Self(Some((provider, tracer))))
    }

    fn start(&self, kind: SpanKind, parent: impl FnOnce() -> (String, Context)) -> Span {
        Span(self.0.as_ref().map(|(_, tracer)| {
            let (name, parent) = parent();
            parent.with_span(tracer.span_builder(name).with_kind(kind).start_with_context(tracer, &parent))
        }))
    }

    pub fn call(&self, tool: Tool, traceparent: Option<&str>) -> Span {
        self.start(SpanKind::Server, || {
            let carrier: HashMap<_, _> =
                traceparent.map(|value| ("traceparent".to_owned(), value.to_owned())).into_iter().collect();
            (format!("tools/call {}", tool.name()), TraceContextPropagator::new().extract(&carrier))
        })
    }

    pub fn request(&self, call: &Span, method: &str, template: Option<&str>) -> Span {
        let name = || template.map_or(method.to_owned(), |template| format!("{method} {template}"));
        self.start(SpanKind::Client, || (name(), call.0.clone().unwrap_or_default()))
    }

    pub async fn flush(&self) {
        if let Some((provider, _)) = self.0.clone() {
            // It blocks until this runtime has sent the last spans.
            let _ = tokio::task::spawn_blocking(move || provider.shutdown()).await;
        }
    }
}

impl Span {
    /// `traceparent`, for the API.
    pub fn headers(&self) -> HeaderMap {
        let mut carrier = HashMap::new();
        self.0.iter().for_each(|context| TraceContextPropagator::new().inject_context(context, &mut carrier));
        carrier.retain(|_, value| !value.is_empty());
        HeaderMap::try_from(&carrier).unwrap_or_default()
    }

    pub fn finish(&self, attributes: &[(&'static str, &str)], failed: bool) {
        if let Some(span) = self.0.as_ref().map(Context::span) {
            span.set_attributes(attributes.iter().map(|(key, value)| KeyValue::new(*key, value.to_string())));
            span.set_status(if failed { Status::error("") } else { Status::Unset });
            span.end();
        }
    }
}
