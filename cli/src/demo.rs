//! `codemode demo`: the whole path on loopback, against a bundled API.

mod bookshop;

use std::io::IsTerminal;

use anyhow::Result;
use codemode_api::Manifest;
use codemode_sidecar::Transport;
use serde_json::json;
use tokio::net::TcpListener;

use crate::{call::call, host, serve, source};

const SEARCH: &str = r#"async () => {
  const [best] = await searchEndpoints({ query: "order a book" });
  return describe(best.method, best.path);
}"#;

const EXECUTE: &str = r#"async () => {
  const books = await api.paginate({ method: "GET", path: "/books" }).toArray();
  const [cheapest] = books.sort((a, b) => a.price - b.price);
  const { data } = await api.request({ method: "POST", path: "/orders", body: { bookId: cheapest.id } });
  return { looked_at: books.length, ordered: cheapest.title, order: data };
}"#;

pub async fn run() -> Result<()> {
    let (api_token, caller_token) = (host::random_token()?, host::random_token()?);
    let (api, mcp) = (TcpListener::bind("127.0.0.1:0").await?, TcpListener::bind("127.0.0.1:0").await?);
    let (origin, url) = (format!("http://{}", api.local_addr()?), format!("http://{}/mcp", mcp.local_addr()?));
    tokio::spawn(bookshop::serve(api, api_token.clone()));

    let spec = json!({ "specUrl": format!("{origin}/openapi.yaml"), "allowedHosts": [origin], "secretRef": { "name": "bookshop" }, "search": { "provider": "Keywords" } });
    let secret = json!({ "kind": "Secret", "metadata": { "name": "bookshop" }, "stringData": { "token": api_token } });
    let Manifest { mut resources, contents } =
        Manifest::from_documents(vec![source::resource("bookshop", spec), secret])?;
    let read_store =
        serve::with_caller_token(&resources[0], Box::new(move || Some(contents.clone())), Some(caller_token.clone()));
    let options = serve::local(resources.remove(0), read_store, Transport::Http(mcp))?;
    let shutdown = options.shutdown.clone();
    let gate = tokio::spawn(codemode_sidecar::run(options));

    println!("A bookshop API is at {origin}. It demands a token, which only the gate holds.");
    println!("The JSON lines below are the gate's audit log.");
    for (tool, code) in [("search", SEARCH), ("execute", EXECUTE)] {
        println!("\n── {tool} ──\n{code}\n");
        println!("\n── result ──\n{}", call(&url, Some(&caller_token), tool, json!({ "code": code })).await?);
    }
    let server =
        json!({ "type": "http", "url": url, "headers": { "Authorization": format!("Bearer {caller_token}") } });
    println!("\n── settings for an MCP client ──\n{:#}", json!({ "mcpServers": { "bookshop": server } }));
    match std::io::stdout().is_terminal() {
        true => println!("\nServing until Ctrl-C."),
        false => shutdown.cancel(),
    }
    gate.await?
}
