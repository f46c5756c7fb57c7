//! Search by query and tag, and the remote providers. The local model is tested with real data, by `make eval`.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use codemode_blackbox::*;
use serde_json::{Value, json};

fn description() -> Value {
    let json_of = |schema: Value| json!({ "content": { "application/json": { "schema": schema } } });
    openapi(json!({
        "/invoices": {
            "get": { "summary": "List invoices", "tags": ["Billing"], "security": [{}, { "key": [] }], "responses": { "200": json_of(json!({ "items": {} })) } },
            "post": { "summary": "Create an invoice", "tags": ["Billing"], "requestBody": json_of(json!({ "allOf": [{ "type": "object" }] })), "responses": { "400": {}, "201": {} } },
        },
        "/dogs": { "get": { "summary": "List dogs", "tags": ["Animals"], "security": [] } },
    }))
}

fn paths(outcome: Outcome) -> Vec<String> {
    outcome
        .json()
        .as_array()
        .unwrap()
        .iter()
        .map(|hit| format!("{} {}", hit["method"].as_str().unwrap(), hit["path"].as_str().unwrap()))
        .collect()
}

#[test]
fn hits_have_their_fields_and_input_is_checked() {
    let server = Setup::new(&Mock::ok(), description()).start();
    assert_eq!(
        server.find(json!({ "tag": "billing" })).json(),
        json!([
            { "method": "GET", "path": "/invoices", "summary": "List invoices", "request": null,
              "response": { "status": "200", "contentType": "application/json", "schemaType": "array" }, "requiresAuth": false },
            { "method": "POST", "path": "/invoices", "summary": "Create an invoice", "request": { "contentType": "application/json", "schemaType": "object" },
              "response": { "status": "201", "contentType": null, "schemaType": null }, "requiresAuth": true },
        ])
    );
    let outcome = server.find(json!({ "query": "creating invoices", "limit": 1 }));
    assert_has(&outcome.aside, "BM25F");
    assert_eq!(paths(outcome), ["POST /invoices"]);
    assert_eq!(
        paths(server.search("searchEndpoints({ query: 'creating invoices', method: 'get' })"))[0],
        "GET /invoices"
    );
    assert_has(&server.find(json!({ "tag": "Billing", "limit": 1 })).aside, "1 more");
    for (input, message) in [
        (json!({ "query": "a", "tag": "b" }), "not both"),
        (json!({ "query": "a", "code": "1" }), "one of"),
        (json!({ "tag": "Biling" }), "Nearest: Billing"),
        (json!({ "query": "a", "method": "FETCH" }), "not a method"),
        (json!({ "query": "a", "limit": 0 }), "limit"),
        (json!({}), "Give query"),
    ] {
        server.find(input).fails_with(message);
    }
    assert_eq!(server.metric("codemode_search_index_ready"), 0.0);
}

#[test]
fn the_examples_in_the_descriptions_run() {
    let only_writes = openapi(json!({ "/a": { "post": {} } }));
    for description in [description(), openapi(json!({ "/a'\"/{+id}": { "get": {} } })), only_writes] {
        let api = Mock::ok();
        let server = Setup::new(&api, description).start();
        for tool in server.tools().as_array().unwrap() {
            let example = tool["description"].as_str().unwrap().split("Example: ").nth(1).unwrap();
            server.call_as(CALLER_TOKEN, tool["name"].as_str().unwrap(), json!({ "code": example })).ok();
        }
        assert!(api.seen().iter().all(|seen| seen.method == "GET"));
    }
}

/// Speaks both providers' formats. Its first answer is a 429, and it knows that a puppy is a dog.
fn provider(is_down: Arc<AtomicBool>) -> Mock {
    let is_first = AtomicBool::new(true);
    Mock::new(move |seen| {
        if is_first.swap(false, Relaxed) || is_down.load(Relaxed) {
            return Reply::json(json!({ "error": { "code": 429, "status": "RESOURCE_EXHAUSTED" } }))
                .with_status(429)
                .header("retry-after", "0");
        }
        let body: Value = serde_json::from_slice(&seen.body).unwrap();
        let vector = |text: &Value| {
            if ["dog", "puppy"].iter().any(|word| text.as_str().unwrap().contains(word)) {
                [1.0, 0.0]
            } else {
                [0.0, 1.0]
            }
        };
        Reply::json(match body["input"].as_array() {
            Some(texts) => {
                json!({ "data": texts.iter().enumerate().rev().map(|(index, text)| json!({ "index": index, "embedding": vector(text) })).collect::<Value>() })
            }
            None => {
                json!({ "embeddings": body["requests"].as_array().unwrap().iter().map(|r| json!({ "values": vector(&r["content"]["parts"][0]["text"]) })).collect::<Value>() })
            }
        })
    })
}

#[test]
fn a_provider_ranks_the_tools_query_and_never_a_scripts() {
    for (name, path, header, key, query) in [
        (
            "OpenAi",
            "/v1/embeddings",
            "authorization",
            "Bearer provider-key",
            json!({ "model": "m", "input": ["puppy"], "encoding_format": "float", "dimensions": 2 }),
        ),
        (
            "Gemini",
            "/v1/models/m:batchEmbedContents",
            "x-goog-api-key",
            "provider-key",
            json!({ "requests": [{ "model": "models/m", "content": { "parts": [{ "text": "puppy" }] }, "taskType": "RETRIEVAL_QUERY", "outputDimensionality": 2 }] }),
        ),
    ] {
        let is_down = Arc::new(AtomicBool::new(false));
        let provider = provider(is_down.clone());
        let search = json!({ "provider": name, "url": format!("{}/v1", provider.origin), "model": "m", "dimensions": 2, "batchSize": 2, "secretRef": { "name": "key" } });
        let server = Setup::new(&Mock::ok(), description())
            .set(json!({ "search": search, "specRefreshSeconds": 1 }))
            .secret("key", json!({ "token": "provider-key" }))
            .start();
        eventually("the index", || (server.metric("codemode_search_index_ready") == 1.0).then_some(()));
        assert!(provider.take().len() > 2, "the texts go in batches");
        assert_eq!(paths(server.find(json!({ "query": "puppy" })))[0], "GET /dogs");
        let asked = provider.take().pop().unwrap();
        assert_eq!(
            (asked.path(), asked.header(header), serde_json::from_slice::<Value>(&asked.body).unwrap()),
            (path, key, query)
        );

        server.search("searchEndpoints({ query: 'smuggled' })").ok();
        assert!(provider.seen().is_empty());

        let mut grown = description();
        grown["paths"]["/cats"] = json!({ "get": { "summary": "List cats" } });
        server.setup.folder.write("spec", grown.to_string());
        eventually("the new index", || {
            (!provider.seen().is_empty() && server.metric("codemode_search_index_ready") == 1.0).then_some(())
        });
        assert!(provider.take().iter().all(|seen| seen.text().contains("cats") && !seen.text().contains("dogs")));

        is_down.store(true, Relaxed);
        let outcome = server.find(json!({ "query": "dogs" }));
        assert_has(&outcome.aside, "BM25F");
        assert_eq!(paths(outcome), ["GET /dogs"]);
    }
}
