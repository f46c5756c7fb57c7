//! Reads a response whole, decodes it, and scrubs it.

use std::{borrow::Cow, sync::Arc};

use codemode_catalog::is_json;
use encoding_rs::{Encoding, UTF_8};
use http::{HeaderMap, header};
use indexmap::IndexMap;
use serde::Serialize;
use url::Url;

use super::{SendError, Upstream, decode::decode, failure, memory::Room};
use crate::{credential::Scrubber, off_loop_if, policy::Cleared, request::is_range_header};

/// Session state, and what describes the transfer and not the body that the script gets.
const DROPPED: [&str; 6] =
    ["set-cookie", "set-cookie2", "content-encoding", "transfer-encoding", "connection", "keep-alive"];

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    Json,
    Text,
    Bytes,
}

#[derive(Default)]
pub struct Response {
    pub status: u16,
    pub headers: IndexMap<String, String>,
    pub body: Vec<u8>,
    /// `None` for an empty body.
    pub form: Option<Form>,
    pub was_scrubbed: bool,
    /// Held until the body has gone to the worker.
    pub room: Room,
}

/// With `as_text`, a textual body becomes UTF-8; without, every body stays bytes.
pub async fn receive(
    mut head: reqwest::Response,
    upstream: &Upstream<'_>,
    cleared: &Cleared,
    scrubber: Scrubber,
    as_text: bool,
) -> Result<Response, SendError> {
    let (memory, too_large) = (upstream.memory, || SendError::TooLarge(upstream.memory.max_body() >> 20));
    let mut response = Response { status: head.status().as_u16(), ..Response::default() };
    let (room, mut body) = (&mut response.room, Vec::new());
    let codings = codings(head.headers());
    let expected = head.content_length().unwrap_or(0) as usize;
    match codings.is_empty() {
        true => *room = Room::exactly(expected, memory).await.ok_or_else(too_large)?,
        false => room.grow_to(expected, memory).await.ok_or_else(too_large)?,
    }
    body.reserve_exact(expected);
    while let Some(chunk) = head.chunk().await.map_err(|error| failure(error, &scrubber))? {
        room.grow_to(body.len() + chunk.len(), memory).await.ok_or_else(too_large)?;
        body.extend_from_slice(&chunk);
    }
    let sent_length = body.len();
    if !codings.is_empty() && !body.is_empty() {
        let encoded = Arc::new((body, codings));
        body = loop {
            let (encoded, limit) = (encoded.clone(), room.size);
            match off_loop_if(room.is_large(), move || decode(&encoded.0, &encoded.1, limit)).await {
                Ok(Some(plain)) => break plain,
                Ok(None) => room.grow_to(limit + 1, memory).await.ok_or_else(too_large)?,
                Err(error) => {
                    return Err(SendError::Broken(
                        scrubber.scrub_text(format!("the response cannot be decompressed: {error}")),
                    ));
                }
            }
        };
    }
    let had_credential = !cleared.is_anonymous() && !upstream.slots.is_empty();
    if head.status() == 206
        && had_credential
        && is_slice(head.headers(), &cleared.draft().headers, [sent_length, body.len()])
    {
        return Err(SendError::Slice);
    }
    copy_headers(head.headers(), &scrubber, &mut response);
    let is_reachable = |target: Url| upstream.origins.is_allowed(&target) || upstream.origins.is_anonymous(&target);
    if head.status().is_redirection()
        && response.headers.get("location").is_some_and(|to| !cleared.draft().url.join(to).is_ok_and(is_reachable))
    {
        response.headers.shift_remove("location");
        // Such a body only repeats the address.
        body.clear();
    }
    Ok(off_loop_if(response.room.is_large(), move || response.with_body(body, &scrubber, as_text)).await)
}

/// Whether a 206 holds some bytes of a document, and so perhaps a piece of an echo. Some APIs page their items so.
fn is_slice(headers: &HeaderMap, asked: &HeaderMap, lengths: [usize; 2]) -> bool {
    let Some(range) = headers.get(header::CONTENT_RANGE) else {
        let media_type = headers.get(header::CONTENT_TYPE).map(|value| value.as_bytes().to_ascii_lowercase());
        return media_type.is_some_and(|name| name.starts_with(b"multipart/"))
            || asked.keys().any(|name| is_range_header(name.as_str()));
    };
    let range = String::from_utf8_lossy(range.as_bytes()).to_ascii_lowercase();
    let numbers: Vec<usize> = range.split([' ', '=', '-', '/']).filter_map(|part| part.parse().ok()).collect();
    match numbers[..] {
        [0, last, total] if last.checked_add(1) == Some(total) => false,
        // Whatever the unit is called, it is bytes if there are as many as it counts.
        [first, last, ..] if lengths.iter().any(|length| length.checked_sub(1) == last.checked_sub(first)) => true,
        _ => range.starts_with("bytes"),
    }
}

fn codings(headers: &HeaderMap) -> Vec<String> {
    let values =
        [header::CONTENT_ENCODING, header::TRANSFER_ENCODING].into_iter().flat_map(|name| headers.get_all(name));
    let listed = values.flat_map(|value| value.as_bytes().split(|byte| *byte == b','));
    let names = listed.map(|name| String::from_utf8_lossy(name).trim().to_ascii_lowercase());
    names
        .filter(|name| !["", "identity", "chunked", "aws-chunked", "binary", "none", "utf-8"].contains(&name.as_str()))
        .collect()
}

fn copy_headers(headers: &HeaderMap, scrubber: &Scrubber, response: &mut Response) {
    for (name, value) in headers.iter().filter(|(name, _)| !DROPPED.contains(&name.as_str())) {
        // As one line, since a short secret is known by the name before it.
        let line = [name.as_str().as_bytes(), b": ", value.as_bytes()].concat();
        let clean = scrubber.scrub(&line);
        response.was_scrubbed |= clean.is_some();
        let line = String::from_utf8_lossy(clean.as_ref().unwrap_or(&line));
        let (name, value) = line.split_once(": ").unwrap_or((&line, ""));
        response
            .headers
            .entry(name.to_owned())
            .and_modify(|known| *known += &format!(", {value}"))
            .or_insert(value.to_owned());
    }
}

impl Response {
    pub fn with_body(mut self, mut body: Vec<u8>, scrubber: &Scrubber, as_text: bool) -> Self {
        if body.is_empty() {
            return self;
        }
        let media_type = self.headers.get("content-type").map(|value| value.to_ascii_lowercase()).unwrap_or_default();
        let charset = media_type
            .split("charset=")
            .nth(1)
            .and_then(|rest| Encoding::for_label(rest.split(';').next()?.trim_matches([' ', '"']).as_bytes()));
        let marks = ["text/", "json", "/xml", "+xml", "yaml", "javascript", "urlencoded", "graphql"];
        let is_textual =
            marks.iter().any(|mark| media_type.split(';').next().is_some_and(|essence| essence.contains(mark)));
        // Before decoding too: under a false charset a secret would become other characters, which a script can undo.
        let clean = scrubber.scrub(&body);
        let encoding = if clean.is_some() {
            None
        } else {
            Encoding::for_bom(&body).filter(|_| is_textual).map(|(marked, _)| marked).or(charset)
        };
        self.was_scrubbed |= clean.is_some();
        body = clean.unwrap_or(body);
        let mut form = Form::Bytes;
        if as_text && (is_textual || media_type.is_empty()) {
            let (text, is_malformed) = encoding.unwrap_or(UTF_8).decode_with_bom_removal(&body);
            if !is_malformed && (is_textual || !text.contains('\0')) {
                let looks_like_json = media_type.is_empty() && text.trim_start().starts_with(['{', '[']);
                form = if is_json(&media_type) || media_type.contains("x-amz-json") || looks_like_json {
                    Form::Json
                } else {
                    Form::Text
                };
                if matches!(text, Cow::Owned(_)) || text.len() != body.len() {
                    let text = text.into_owned().into_bytes();
                    let clean = scrubber.scrub(&text);
                    self.was_scrubbed |= clean.is_some();
                    body = clean.unwrap_or(text);
                }
            }
        }
        (self.body, self.form) = (body, Some(form));
        self
    }
}
