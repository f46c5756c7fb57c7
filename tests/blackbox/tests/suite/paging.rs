//! `api.paginate` gets every item, or says that it could not tell.

use codemode_blackbox::*;
use serde_json::{Value, json};

/// Five items in pages of two, by whichever convention the path names.
fn pages(seen: &Seen) -> Reply {
    let number = |name| seen.query(name).and_then(|value| value.trim_start_matches("c").parse::<usize>().ok());
    let in_body = serde_json::from_slice::<Value>(&seen.body)
        .ok()
        .and_then(|body| body["start_cursor"].as_str()?[1..].parse().ok());
    let by_position = ["at", "cursor", "pageToken", "offset", "startAt", "starting_after", "after", "continue"]
        .into_iter()
        .find_map(number);
    let start = by_position
        .or(in_body)
        .or(number("page").map(|page| (page - usize::from(seen.path() != "/zero")) * 2))
        .unwrap_or(0);
    let items: Vec<_> = (start + 1..=5).take(2).map(|id| json!({ "id": id })).collect();
    let next = (start + 2 < 5).then_some(start + 2);
    let (cursor, moved) = (next.map(|next| format!("c{next}")), |path: &str| {
        next.map(|next| format!("http://{}{path}?at={next}", seen.header("host")))
    });
    Reply::json(match seen.path() {
        "/link" | "/repositories/7" => {
            let link = moved("/repositories/7").map(|url| format!("<{url}>; rel=\"next\", ")).unwrap_or_default();
            return Reply::json(items.into()).header("link", &format!("{link}</link>; rel=\"first\""));
        }
        "/odata" | "/unlisted" => json!({ "value": items, "@odata.nextLink": moved("/unlisted") }),
        "/hal" => {
            json!({ "_embedded": { "things": items }, "_links": { "next": moved("/hal").map(|href| json!({ "href": href })) } })
        }
        "/slack" => {
            json!({ "ok": true, "channels": items, "response_metadata": { "next_cursor": cursor.unwrap_or_default() } })
        }
        "/google" => json!({ "files": items, "nextPageToken": cursor }),
        "/kubernetes" => {
            json!({ "items": items, "metadata": cursor.map_or(json!({}), |cursor| json!({ "continue": cursor })) })
        }
        "/stripe" => json!({ "data": items, "has_more": next.is_some(), "url": "/stripe" }),
        "/jira" => json!({ "issues": items, "startAt": start, "total": 5 }),
        "/post" => json!({ "results": items, "next_cursor": cursor }),
        "/own" => json!({ "a": [0], "b": items, "x": { "y": cursor } }),
        "/airtable" => json!({ "records": items, "offset": cursor }),
        "/reddit" => json!({ "data": { "children": items, "after": cursor } }),
        "/paypal" => {
            json!({ "plans": items, "total_items": 5, "links": moved("/paypal").iter().map(|href| json!({ "rel": "next", "href": href })).collect::<Value>() })
        }
        "/header" => return Reply::json(items.into()).header("x-next-cursor", &cursor.unwrap_or_default()),
        "/more" => json!({ "items": items, "has_more": true }),
        "/stuck" => json!([{ "id": 1 }]),
        _ => items.into(),
    })
}

fn server(api: &Mock) -> Server {
    let declared = [
        ("google", "pageToken"),
        ("kubernetes", "continue"),
        ("stripe", "starting_after"),
        ("page", "page"),
        ("offset", "offset"),
        ("stuck", "page"),
        ("zero", "page"),
        ("airtable", "offset"),
        ("reddit", "after"),
    ];
    let others = ["link", "odata", "hal", "slack", "jira", "post", "own", "more", "bare", "paypal", "header"]
        .map(|name| (name, "limit"));
    let operation = |parameter| json!({ "parameters": [{ "name": parameter, "in": "query" }] });
    let paths = declared
        .into_iter()
        .chain(others)
        .map(|(name, parameter)| (format!("/{name}"), json!({ "get": operation(parameter), "post": { "requestBody": { "content": { "application/json": { "schema": { "properties": { "start_cursor": {} } } } } } } })));
    Setup::new(api, openapi(paths.collect())).start()
}

fn ids(server: &Server, options: &str) -> Outcome {
    server.execute(&format!(
        "const ids = []; for await (const item of api.paginate({{ {options} }})) ids.push(item.id); ids"
    ))
}

#[test]
fn every_convention_gives_every_item_under_the_default_policy() {
    let api = Mock::new(pages);
    let server = server(&api);
    let unaided = [
        "link",
        "odata",
        "hal",
        "slack",
        "google",
        "kubernetes",
        "stripe",
        "jira",
        "airtable",
        "reddit",
        "paypal",
        "header",
    ]
    .map(|name| format!("path: '/{name}'"));
    let aided = ["path: '/own', items: 'b', cursorPath: 'x.y', cursorParam: 'at'", "method: 'POST', path: '/post'"];
    for options in unaided.iter().map(String::as_str).chain(aided) {
        let outcome = ids(&server, options);
        assert_eq!(
            (outcome.text.as_str(), outcome.aside.as_str(), api.take().len()),
            ("[1,2,3,4,5]", "", 3),
            "{options}"
        );
    }
    // These end with an empty page.
    for options in [
        "path: '/page'",
        "path: '/zero'",
        "path: '/offset'",
        "path: '/bare', pageParam: 'page'",
        "path: '/bare', offsetParam: 'at'",
        "path: '/bare', cursorParam: 'at'",
    ] {
        let outcome = ids(&server, options);
        assert_eq!((outcome.text.as_str(), outcome.aside.as_str()), ("[1,2,3,4,5]", ""), "{options}");
        assert!(api.take().len() <= 5);
    }
    assert_eq!((ids(&server, "path: '/link', maxItems: 2").ok().as_str(), api.take().len()), ("[1,2]", 1));
    // The leave to follow a next page is for that URL, in that call.
    server.request("path: '/repositories/7?at=2'").fails_with("matches no operation");
    server.execute("await api.request({ path: '/link' }); await api.request({ method: 'DELETE', path: '/repositories/7?at=2' })").fails_with("matches no operation");
}

#[test]
fn it_never_stops_silently() {
    let api = Mock::new(pages);
    let server = server(&api);
    assert_has(&ids(&server, "path: '/bare'").aside, "cannot tell whether more pages exist");
    assert_has(&ids(&server, "path: '/stuck'").aside, "same page again");
    ids(&server, "path: '/more'").fails_with("the API has more");
    ids(&server, "path: '/own'").fails_with("several lists (a, b)");
}
