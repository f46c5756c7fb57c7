//! The gate's Prometheus metrics. `docs/metrics.md` lists them.

use std::{
    collections::HashSet,
    sync::{LazyLock, Mutex},
    time::Duration,
};

use prometheus::*;

use crate::lock;

/// Further operations are counted as `other`.
const MAX_OPERATION_LABELS: usize = 500;

pub static METRICS: LazyLock<Metrics> =
    LazyLock::new(|| Metrics::register().expect("the names are valid and distinct"));

pub struct Metrics {
    pub calls: IntCounterVec,
    pub call_seconds: HistogramVec,
    pub queue_seconds: Histogram,
    pub result_bytes: HistogramVec,
    pub workers: IntGaugeVec,
    limit_hits: IntCounterVec,
    requests: IntCounterVec,
    request_seconds: Histogram,
    pub refusals: IntCounterVec,
    pub rejected_callers: IntCounter,
    pub scrubbed: IntCounter,
    pub ready: IntGauge,
    pub operations: IntGauge,
    pub spec_age: Gauge,
    pub spec_loads: IntCounterVec,
    pub index_ready: IntGauge,
    operation_labels: Mutex<HashSet<String>>,
}

impl Metrics {
    fn register() -> Result<Self> {
        let seconds = || exponential_buckets(0.0005, 3.0, 12);
        let metrics = Self {
            calls: register_int_counter_vec!("codemode_calls_total", "Tool calls.", &["tool", "outcome"])?,
            call_seconds: register_histogram_vec!(
                "codemode_call_duration_seconds",
                "Time from a call's arrival to its answer.",
                &["tool"],
                seconds()?
            )?,
            queue_seconds: register_histogram!(
                "codemode_queue_wait_seconds",
                "Time that calls wait for their turn.",
                seconds()?
            )?,
            result_bytes: register_histogram_vec!(
                "codemode_result_size_bytes",
                "Size of results.",
                &["tool"],
                exponential_buckets(64.0, 4.0, 7)?
            )?,
            workers: register_int_gauge_vec!("codemode_workers", "Worker processes.", &["state"])?,
            limit_hits: register_int_counter_vec!(
                "codemode_limit_hits_total",
                "Times that a limit was reached.",
                &["limit"]
            )?,
            requests: register_int_counter_vec!(
                "codemode_upstream_requests_total",
                "Requests sent to the API.",
                &["operation", "status_class"]
            )?,
            request_seconds: register_histogram!(
                "codemode_upstream_duration_seconds",
                "Time of requests to the API, retries included.",
                seconds()?
            )?,
            refusals: register_int_counter_vec!(
                "codemode_refusals_total",
                "Requests that the gate refused.",
                &["reason"]
            )?,
            rejected_callers: register_int_counter!(
                "codemode_unauthorized_total",
                "MCP requests that were turned away."
            )?,
            scrubbed: register_int_counter!(
                "codemode_scrubbed_responses_total",
                "Responses from which a secret was removed."
            )?,
            ready: register_int_gauge!("codemode_ready", "1 while calls can be served.")?,
            operations: register_int_gauge!("codemode_spec_operations", "Operations that agents can use.")?,
            spec_age: register_gauge!(
                "codemode_spec_age_seconds",
                "Time since the spec was last loaded or found unchanged."
            )?,
            spec_loads: register_int_counter_vec!(
                "codemode_spec_loads_total",
                "Attempts to load the spec.",
                &["outcome"]
            )?,
            index_ready: register_int_gauge!("codemode_search_index_ready", "1 once search uses vectors.")?,
            operation_labels: Mutex::default(),
        };
        // A series that starts at zero lets `rate` see its first event.
        for labels in [["search", "ok"], ["search", "error"], ["execute", "ok"], ["execute", "error"]] {
            metrics.calls.with_label_values(&labels);
        }
        Ok(metrics)
    }

    pub fn limit_hit(&self, limit: &str) {
        self.limit_hits.with_label_values(&[limit]).inc();
    }

    pub fn upstream_request(&self, operation: &str, status: Option<u16>, elapsed: Duration) {
        let mut known = lock(&self.operation_labels);
        let has_label =
            known.contains(operation) || known.len() < MAX_OPERATION_LABELS && known.insert(operation.to_owned());
        let class = status.map_or("error".to_owned(), |status| format!("{}xx", status / 100));
        self.requests.with_label_values(&[if has_label { operation } else { "other" }, &class]).inc();
        self.request_seconds.observe(elapsed.as_secs_f64());
    }

    pub fn render(&self) -> String {
        TextEncoder::new().encode_to_string(&gather()).unwrap_or_default()
    }
}
