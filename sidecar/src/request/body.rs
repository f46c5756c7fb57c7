//! Chooses a body's media type and encodes it.

use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use codemode_catalog::{Operation, Value, is_json};
use http::{HeaderMap, header::CONTENT_TYPE};
use serde::{Deserialize, de::IgnoredAny};

use super::{Asked, BuildError, data::Data, headers::header_value, invalid, multipart, style, xml};

const JSON: &str = "application/json";
const FORM: &str = "application/x-www-form-urlencoded";
const MULTIPART: &str = "multipart/form-data";
/// Structured data that is not sent as JSON is parsed here, at many times its size.
const MAX_STRUCTURED_BYTES: usize = 12 << 20;

const TOO_LARGE: &str = "The fields of a form or XML body may take 12 MB; send large content as a Blob";

/// What the script gave.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Json,
    Text,
    Bytes,
    /// `URLSearchParams`, as a list of pairs.
    Fields,
    /// `FormData`, as a list of pairs.
    Parts,
}

#[derive(Deserialize)]
pub struct FileInfo {
    pub name: Option<String>,
    #[serde(rename = "type")]
    pub media_type: Option<String>,
    size: usize,
}

pub struct File<'a> {
    pub info: &'a FileInfo,
    pub bytes: Bytes,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    Json,
    Form,
    Multipart,
    Xml,
    Other,
}

pub fn family(media_type: &str) -> Family {
    let essence = media_type.trim().split([';', ',', ' ', '\t']).next().unwrap_or_default().to_ascii_lowercase();
    match essence.as_str() {
        FORM => Family::Form,
        _ if is_json(&essence) => Family::Json,
        _ if essence.starts_with("multipart/") => Family::Multipart,
        _ if essence.ends_with("/xml") || essence.ends_with("+xml") => Family::Xml,
        _ => Family::Other,
    }
}

pub fn encode(
    operation: Option<Operation>,
    asked: &Asked,
    mut text: Bytes,
    headers: &mut HeaderMap,
) -> Result<Option<Bytes>, BuildError> {
    let Some(kind) = asked.kind else { return Ok(None) };
    let mut files = Vec::new();
    for info in asked.files.iter().rev() {
        let Some(start) = text.len().checked_sub(info.size) else { return invalid("The body's files are malformed") };
        files.push(File { info, bytes: text.split_off(start) });
    }
    files.reverse();
    let in_headers = headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    // Some servers read a body with no type as a form, so an empty one counts as not given.
    let is_type = |given: &&str| given.trim_start().starts_with(|c| c != ';' && c != ',');
    let given_type = asked.content_type.as_deref().filter(is_type).or(in_headers.filter(is_type));
    let offered: Vec<_> = operation.iter().flat_map(|operation| operation.request_content().entries()).collect();
    let offers = |wanted: &[Family]| offered.iter().any(|(name, _)| wanted.contains(&family(name)));
    let is_raw = asked.fetch || asked.raw_body == Some(true);
    let takes_only_fields = offers(&[Family::Form, Family::Multipart]) && !offers(&[Family::Json, Family::Other]);
    let kind = match kind {
        Kind::Json if text == "null" && !offers(&[Family::Json]) => return Ok(None),
        // The script stringified what it need not have.
        Kind::Text if takes_only_fields && !is_raw && given_type.is_none() && is_json_document(&text) => Kind::Json,
        other => other,
    };
    let mut media_type = given_type.unwrap_or_else(|| choose(kind, &text, &files, &offered)).to_owned();
    let media = offered.iter().find(|(name, _)| family(name) == family(&media_type)).map(|(_, media)| *media);
    let body = match (kind, family(&media_type)) {
        (Kind::Bytes, _) => files.pop().map(|file| file.bytes).unwrap_or_default(),
        // Text that starts like JSON was stringified by the script.
        (Kind::Text, Family::Json) if !is_raw && !starts_like_json(&text) => {
            serde_json::Value::from(String::from_utf8_lossy(&text)).to_string().into()
        }
        (Kind::Text, _) => text,
        (Kind::Json, Family::Json) if files.is_empty() => text,
        (_, family) => structured(kind, family, &text, &files, media, &mut media_type)?,
    };
    headers.insert(CONTENT_TYPE, header_value("Content-Type", &media_type)?);
    Ok(Some(body))
}

fn starts_like_json(text: &[u8]) -> bool {
    matches!(text.trim_ascii_start().first(), Some(b'{' | b'['))
}

fn is_json_document(text: &[u8]) -> bool {
    starts_like_json(text) && serde_json::from_slice::<IgnoredAny>(text).is_ok()
}

/// The offered media type that suits the value best.
fn choose<'a>(kind: Kind, text: &[u8], files: &'a [File], offered: &[(&'a str, Value)]) -> &'a str {
    use Family::*;
    let own_type = files.first().and_then(|file| file.info.media_type.as_deref());
    let (families, fallback): (&[Family], _) = match kind {
        Kind::Bytes
            if own_type.is_some_and(|own| offered.iter().any(|(name, _)| *name == own || name.contains('*'))) =>
        {
            (&[], own_type.unwrap_or_default())
        }
        Kind::Bytes => (&[Other, Xml, Json], own_type.unwrap_or("application/octet-stream")),
        Kind::Text if is_json_document(text) => (&[Json, Other], JSON),
        Kind::Text if text.trim_ascii_start().starts_with(b"<") => (&[Xml, Other, Json], "text/plain; charset=utf-8"),
        Kind::Text => (&[Other, Xml, Form, Json], "text/plain; charset=utf-8"),
        Kind::Json if files.is_empty() => (&[Json, Form, Multipart, Xml, Other], JSON),
        Kind::Json => {
            (&[Multipart, Json], if offered.iter().any(|(name, _)| *name == "*/*") { JSON } else { MULTIPART })
        }
        Kind::Parts if !files.is_empty() => (&[Multipart], MULTIPART),
        Kind::Parts => (&[Multipart, Form], MULTIPART),
        Kind::Fields => (&[Form, Multipart], FORM),
    };
    let concrete = offered.iter().map(|(name, _)| *name).filter(|name| !name.contains('*'));
    let ranked = concrete.filter_map(|name| Some((families.iter().position(|wanted| *wanted == family(name))?, name)));
    // Of the patch formats, JSON Patch is the one that is a list.
    let best =
        ranked.min_by_key(|(rank, name)| (*rank, *name != JSON, name.contains("json-patch") != text.starts_with(b"[")));
    best.map_or(fallback, |(_, name)| name)
}

fn structured(
    kind: Kind,
    family: Family,
    json: &Bytes,
    files: &[File],
    media: Option<Value>,
    media_type: &mut String,
) -> Result<Bytes, BuildError> {
    if json.len() > MAX_STRUCTURED_BYTES {
        return invalid(TOO_LARGE);
    }
    let mut data: Data = serde_json::from_slice(json).or_else(|error| invalid(format!("The body {error}")))?;
    if let (Kind::Fields | Kind::Parts, Data::List(pairs)) = (kind, &data) {
        let pair = |pair: &Data| {
            if let Data::List(pair) = pair { Some((pair.first()?.to_text(), pair.get(1)?.clone())) } else { None }
        };
        data = Data::Map(pairs.iter().filter_map(pair).collect());
    }
    if data.spread_size(0) > MAX_STRUCTURED_BYTES {
        return invalid(TOO_LARGE);
    }
    let encoding = |name: &str| media.map(|media| media.get("encoding").get(name)).filter(|encoding| encoding.exists());
    let base64 = |number: usize| files.get(number).map(|file| BASE64_STANDARD.encode(&file.bytes)).unwrap_or_default();
    Ok(match (family, &data) {
        (Family::Multipart, Data::Map(fields)) => return multipart::encode(fields, files, media, media_type),
        (Family::Json, _) => data.to_json(&base64).into(),
        _ if !files.is_empty() => {
            return invalid(format!(
                "{media_type} cannot carry files; use contentType \"{MULTIPART}\", or send the bytes alone"
            ));
        }
        (Family::Form, Data::Map(fields)) => {
            let mut pairs = Vec::new();
            for (name, value) in fields {
                let as_text = style::wants_json_text(value, media.map(|media| media.get("schema").property(name)))
                    .then(|| Data::Text(value.to_text()));
                style::pairs(name, as_text.as_ref().unwrap_or(value), encoding(name), &mut pairs);
            }
            pairs.join("&").into()
        }
        (Family::Form | Family::Multipart, _) => {
            return invalid(format!("A body of type {media_type} must be an object"));
        }
        (Family::Xml, _) => xml::encode(&data, media.map(|media| media.get("schema")))?.into(),
        (Family::Other, Data::List(items)) if media_type.contains("ndjson") || media_type.contains("jsonl") => {
            items.iter().map(|item| item.to_json(&base64) + "\n").collect::<String>().into()
        }
        (Family::Other, _) => data.to_text().into(),
    })
}
