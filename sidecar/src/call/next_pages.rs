//! The next-page URLs that a response names. Policy counts them as the response's own operation.

use codemode_api::UnlistedPaths;
use codemode_catalog::Operation;
use url::Url;

use crate::{
    policy::spelling,
    request::each_member,
    spec::Api,
    upstream::response::{Form, Response},
};

/// Where paging is described. Items are left alone: anyone may have written those.
const ENVELOPES: [&str; 9] =
    ["links", "_links", "link", "meta", "metadata", "paging", "pagination", "pages", "page_info"];
const MAX_URLS: usize = 4;
const MAX_URL_BYTES: usize = 8 << 10;

pub fn named_by(api: &Api, operation: Operation, base: &Url, response: &Response) -> Vec<String> {
    let mut found: Vec<String> = Vec::new();
    for link in response.headers.get("link").into_iter().flat_map(|links| links.split('<')) {
        if let Some((target, parameters)) = link.split_once('>') {
            let relations = parameters.to_ascii_lowercase();
            let relations =
                relations.split("rel=").nth(1).and_then(|rest| rest.split([';', ',']).next()).unwrap_or_default();
            found.extend(relations.split(['"', ' ']).any(|relation| relation == "next").then(|| target.to_owned()));
        }
    }
    let mentions_next =
        || ["next", "Next"].iter().any(|word| memchr::memmem::find(&response.body, word.as_bytes()).is_some());
    if api.policy.unlisted == UnlistedPaths::Deny && response.form != Some(Form::Text) && mentions_next() {
        let mut in_body = Vec::new();
        within(&response.body, 3, &mut in_body);
        let is_credible = |target: &String| base.join(target).is_ok_and(|target| is_credible(api, operation, &target));
        found.extend(in_body.into_iter().filter(is_credible));
    }
    let normalize = |target: &String| {
        let mut url = base.join(target).ok()?;
        url.set_fragment(None);
        api.slots.strip_from_query(&mut url);
        Some(url.into())
    };
    found.iter().filter(|target| target.len() <= MAX_URL_BYTES).take(MAX_URLS).filter_map(normalize).collect()
}

/// A body may be a document that a script has stored. So only a collection's counts, and under allow rules only if the
/// URL still names that collection, as `/users/7/messages` does for `/me/messages`.
fn is_credible(api: &Api, operation: Operation, target: &Url) -> bool {
    let word = |segment: &str| segment.split(['.', '(']).next().unwrap_or_default().to_lowercase();
    let collection = word(operation.template().trim_end_matches('/').rsplit('/').next().unwrap_or_default());
    let is_document = collection.starts_with('{')
        || ["PUT", "PATCH"].iter().any(|method| api.operation_named(method, operation.path).is_some());
    let names_it = |reading: &Vec<String>| reading.iter().any(|segment| word(segment) == collection);
    !is_document && (!api.policy.has_allow_rules() || spelling::readings(target.path()).iter().all(names_it))
}

fn within(json: &[u8], levels: usize, found: &mut Vec<String>) {
    each_member(json, |key, value| {
        let name: String = key.chars().filter(char::is_ascii_alphabetic).map(|c| c.to_ascii_lowercase()).collect();
        let ending = name
            .trim_start_matches("odata")
            .strip_prefix("next")
            .map(|rest| rest.trim_start_matches("page").trim_start_matches("records"));
        if value.get().len() <= MAX_URL_BYTES
            && found.len() < MAX_URLS
            && ending.is_some_and(|rest| ["", "url", "uri", "link", "href"].contains(&rest))
        {
            let value: serde_json::Value = serde_json::from_str(value.get()).unwrap_or_default();
            let target =
                [&value, &value["href"], &value["uri"], &value["link"]].into_iter().find_map(|target| target.as_str());
            found.extend(
                target.filter(|target| target.starts_with("http") || target.starts_with(['/', '?'])).map(str::to_owned),
            );
        } else if levels > 0 && ENVELOPES.contains(&key) {
            within(value.get().as_bytes(), levels - 1, found);
        }
    });
}
