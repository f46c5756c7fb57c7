//! OpenTelemetry spans for calls and their requests. Without an endpoint they cost nothing.

use std::collections::HashMap;

use codemode_protocol::Tool;
use http::HeaderMap;
use opentelemetry::{
    Context, KeyValue,
    propagation::TextMapPropagator,
    trace::{SpanKind, Status, TraceContextExt, Tracer as _, TracerProvider},
};
use opentelemetry_otlp::{SpanExporter, WithExportConfig};
use opentelemetry_sdk::{
    Resource,
    propagation::TraceContextPropagator,
    trace::{SdkTracer, SdkTracerProvider},
};

#[derive(Default)]
pub struct Tracer(Option<(SdkTracerProvider, SdkTracer)>);

#[derive(Default)]
pub struct Span(Option<Context>);

impl Tracer {
    pub fn new(endpoint: Option<&str>, name: &str) -> anyhow::Result<Self> {
        let Some(endpoint) = endpoint else { return Ok(Self::default()) };
        crate::upstream::address::check_literal(&endpoint.parse()?)?;
        // The exporter makes its own HTTP client, with the process's default.
        let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
        let url = format!("{}/v1/traces", endpoint.trim_end_matches('/').trim_end_matches("/v1/traces"));
        let exporter = SpanExporter::builder().with_http().with_endpoint(url).build()?;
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

    pub fn flush(&self) {
        self.0.iter().for_each(|(provider, _)| drop(provider.shutdown()));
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
