//! `codemode call`: one tool call from a shell.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  codemode call search --query 'create an issue'\n  codemode call execute 'async () => (await api.request({ path: \"/user\" })).data'"
)]
pub struct Arguments {
    /// The tool to call
    #[arg(value_parser = ["search", "execute"])]
    tool: String,
    /// JavaScript, or - to read it from standard input
    #[arg(required_unless_present_any = ["query", "tag"])]
    code: Option<String>,
    /// For search: plain words, in place of code
    #[arg(long)]
    query: Option<String>,
    /// For search: a tag, in place of code
    #[arg(long)]
    tag: Option<String>,
    /// The server's MCP endpoint
    #[arg(long, env = "CODEMODE_URL", default_value = "http://127.0.0.1:8080/mcp")]
    url: String,
    /// The caller token
    #[arg(long, env = "CODEMODE_MCP_TOKEN", hide_env_values = true)]
    token: Option<String>,
}

pub async fn run(arguments: Arguments) -> Result<()> {
    let code = match arguments.code.as_deref() {
        Some("-") => Some(std::io::read_to_string(std::io::stdin())?),
        _ => arguments.code,
    };
    let input = json!({ "code": code, "query": arguments.query, "tag": arguments.tag });
    println!("{}", call(&arguments.url, arguments.token.as_deref(), &arguments.tool, input).await?);
    Ok(())
}

/// Returns the result. Logs and notices go to standard error.
pub async fn call(url: &str, token: Option<&str>, tool: &str, input: Value) -> Result<String> {
    // The server keeps no sessions, so one request is the whole exchange.
    let message =
        json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": tool, "arguments": input } });
    let request = codemode_sidecar::http_client().no_proxy().build()?.post(url).body(message.to_string());
    let request =
        request.header("content-type", "application/json").header("accept", "application/json, text/event-stream");
    let request = token.iter().fold(request, |request, token| request.bearer_auth(token.trim()));
    let response =
        request.send().await.with_context(|| format!("cannot reach {url}; start `codemode serve`, or give --url"))?;
    let status = response.status();
    let answer: Value = serde_json::from_slice(&response.bytes().await?).unwrap_or_default();
    let Some([result, asides @ ..]) = answer["result"]["content"].as_array().map(Vec::as_slice) else {
        let advice = if status == 401 { "; give --token or set CODEMODE_MCP_TOKEN" } else { "" };
        bail!("{url} answered {status}: {}{advice}", answer["error"]["message"].as_str().unwrap_or("not MCP"));
    };
    let text = |block: &Value| block["text"].as_str().unwrap_or_default().to_owned();
    asides.iter().for_each(|aside| eprintln!("{}", text(aside)));
    ensure!(answer["result"]["isError"] != true, "{}", text(result));
    Ok(text(result))
}
