//! The Model Context Protocol, through `rmcp`: stateless over HTTP, or over standard input and output.

use std::sync::Arc;

use codemode_protocol::Tool;
use rmcp::{
    RoleServer, ServerHandler, ServiceExt,
    model::*,
    service::RequestContext,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
    },
};
use tokio_util::sync::CancellationToken;

use crate::{call, callers::Caller, gate::Gate};

/// The definitions change only with the spec.
const LIST_TTL_MS: u64 = 60_000;

type Context = RequestContext<RoleServer>;
pub type Service = StreamableHttpService<Handler, NeverSessionManager>;

#[derive(Clone)]
pub struct Handler(Arc<Gate>);

pub fn service(gate: Arc<Gate>) -> Service {
    // `door` checks the host and the origin.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts();
    StreamableHttpService::new(move || Ok(Handler(gate.clone())), Arc::default(), config)
}

pub async fn serve_stdio(gate: Arc<Gate>, shutdown: CancellationToken) {
    match Handler(gate).serve_with_ct(rmcp::transport::stdio(), shutdown).await {
        Ok(running) => drop(running.waiting().await),
        Err(error) => tracing::info!("the client left before it began: {error}"),
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_prompts().enable_tools().build())
            .with_server_info(Implementation::new("codemode", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(&self, _: Option<PaginatedRequestParams>, _: Context) -> Result<ListToolsResult, ErrorData> {
        // The tools are known as soon as the spec is, even while a Secret is missing.
        let known = self.0.loaded.borrow().api.clone();
        let api = match known {
            Some(api) => api,
            None => {
                self.0.serving().await.map_err(|problem| ErrorData::internal_error(problem.message, None))?.api.clone()
            }
        };
        let tools = ListToolsResult::with_all_items(api.tools.clone());
        Ok(tools.with_ttl_ms(LIST_TTL_MS).with_cache_scope(CacheScope::Private))
    }

    async fn call_tool(&self, request: CallToolRequestParams, context: Context) -> Result<CallToolResponse, ErrorData> {
        let unknown = || ErrorData::invalid_params("There is no such tool; the tools are search and execute.", None);
        let tool =
            [Tool::Search, Tool::Execute].into_iter().find(|tool| tool.name() == request.name).ok_or_else(unknown)?;
        let http = context.extensions.get::<http::request::Parts>();
        let caller =
            http.and_then(|http| http.extensions.get::<Caller>()).cloned().unwrap_or_else(|| Caller::shared("stdio"));
        let in_meta = context.meta.get("traceparent").and_then(|value| value.as_str());
        let traceparent = in_meta.or_else(|| http?.headers.get("traceparent")?.to_str().ok());
        let call = call::run(&self.0, tool, request.arguments.unwrap_or_default(), &caller, traceparent);
        let report =
            context.ct.run_until_cancelled(call).await.ok_or_else(|| ErrorData::internal_error("cancelled", None))?;
        let aside = (!report.aside.is_empty()).then_some(report.aside);
        let blocks = [report.text].into_iter().chain(aside).map(ContentBlock::text).collect();
        Ok(if report.is_error { CallToolResult::error(blocks) } else { CallToolResult::success(blocks) }.into())
    }

    // There is none of the rest. Some clients ask regardless, and take an error for a broken server.

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListPromptsResult, ErrorData> {
        Ok(ListPromptsResult::default().with_ttl_ms(LIST_TTL_MS).with_cache_scope(CacheScope::Private))
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListResourcesResult, ErrorData> {
        Ok(ListResourcesResult::default().with_ttl_ms(LIST_TTL_MS).with_cache_scope(CacheScope::Private))
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        Ok(ListResourceTemplatesResult::default().with_ttl_ms(LIST_TTL_MS).with_cache_scope(CacheScope::Private))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        Err(ErrorData::resource_not_found("There are no resources.", Some(serde_json::json!({ "uri": request.uri }))))
    }

    async fn complete(&self, _: CompleteRequestParams, _: Context) -> Result<CompleteResult, ErrorData> {
        Ok(CompleteResult::default())
    }

    #[allow(deprecated, reason = "earlier revisions have it")]
    async fn set_level(&self, _: SetLevelRequestParams, _: Context) -> Result<(), ErrorData> {
        Ok(())
    }
}
