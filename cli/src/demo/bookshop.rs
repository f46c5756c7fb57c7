//! The demo's API.

use std::{convert::Infallible, sync::Arc};

use http::{Method, Request, Response};
use http_body_util::{BodyExt, Limited};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::net::TcpListener;

const PAGE_SIZE: usize = 3;
const BOOKS: [(&str, u32); 5] =
    [("Emma", 9), ("Moby-Dick", 14), ("Frankenstein", 7), ("Middlemarch", 12), ("Dracula", 8)];

pub async fn serve(listener: TcpListener, token: String) {
    let expected: Arc<str> = format!("Bearer {token}").into();
    while let Ok((stream, _)) = listener.accept().await {
        let expected = expected.clone();
        let service = service_fn(move |request: Request<Incoming>| {
            let is_known = request.headers().get("authorization").is_some_and(|given| given == &*expected);
            async move {
                let (status, body) = match request.uri().path() {
                    "/openapi.yaml" => (200, include_str!("bookshop.yaml").to_owned()),
                    _ if !is_known => (401, json!({ "error": "a bearer token is required" }).to_string()),
                    _ => answer(request)
                        .await
                        .map_or((404, json!({ "error": "no such book" }).to_string()), |(status, body)| {
                            (status, body.to_string())
                        }),
                };
                Ok::<_, Infallible>(
                    Response::builder()
                        .status(status)
                        .header("content-type", "application/json")
                        .body(body)
                        .expect("a valid response"),
                )
            }
        });
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

fn book(id: usize) -> Option<Value> {
    BOOKS.get(id.checked_sub(1)?).map(|(title, price)| json!({ "id": id, "title": title, "price": price }))
}

async fn answer(request: Request<Incoming>) -> Option<(u16, Value)> {
    match (request.method(), request.uri().path()) {
        (&Method::GET, "/books") => {
            let page = request
                .uri()
                .query()
                .and_then(|query| query.strip_prefix("page=")?.parse::<u16>().ok())
                .map_or(1, usize::from);
            let items: Vec<_> =
                (1..=BOOKS.len()).skip(page.saturating_sub(1) * PAGE_SIZE).take(PAGE_SIZE).filter_map(book).collect();
            Some((200, json!({ "items": items, "next_page": (page * PAGE_SIZE < BOOKS.len()).then_some(page + 1) })))
        }
        (&Method::GET, path) => Some((200, book(path.strip_prefix("/books/")?.parse().ok()?)?)),
        (&Method::POST, "/orders") => {
            let order: Value =
                serde_json::from_slice(&Limited::new(request.into_body(), 4096).collect().await.ok()?.to_bytes())
                    .ok()?;
            let (book, quantity) = (book(order["bookId"].as_u64()? as usize)?, order["quantity"].as_u64().unwrap_or(1));
            Some((
                201,
                json!({ "bookId": book["id"], "quantity": quantity, "total": book["price"].as_u64()?.saturating_mul(quantity) }),
            ))
        }
        _ => None,
    }
}
