//! `multipart/form-data`, as browsers write it.

use bytes::Bytes;
use codemode_catalog::{Value, is_json};

use super::{BuildError, body::File, data::Data, headers::header_value, invalid, style};

struct Writer<'a> {
    out: Vec<u8>,
    boundary: String,
    files: &'a [File<'a>],
}

/// Adds the boundary to `media_type`.
pub fn encode(
    fields: &[(String, Data)],
    files: &[File],
    media: Option<Value>,
    media_type: &mut String,
) -> Result<Bytes, BuildError> {
    let mut random = [0; 16];
    getrandom::fill(&mut random).expect("the system has randomness");
    let mut writer = Writer { out: Vec::new(), boundary: format!("codemode-{}", hex::encode(random)), files };
    for (name, value) in fields {
        let encoding = media.map(|media| media.get("encoding").get(name));
        let schema = media.map(|media| media.get("schema").property(name));
        let is_binary =
            |schema: Value| schema.get("format").text() == "binary" || schema.get("contentMediaType").exists();
        let is_file = schema.is_some_and(|schema| is_binary(schema) || is_binary(schema.get("items")));
        // The spec may offer a list of types, or a range; neither can be sent.
        let declared = encoding.and_then(|e| {
            e.get("contentType").text().split(',').map(str::trim).find(|t| !t.is_empty() && !t.contains('*'))
        });
        let mut parts = Vec::new();
        match value {
            Data::Null => {}
            _ if encoding.is_some_and(|e| e.get("style").text() == "deepObject") => {
                style::flatten(name, value, &mut |name, scalar| parts.push((name.to_owned(), scalar.clone())));
            }
            Data::List(_) if encoding.is_some_and(|e| e.get("explode").as_bool() == Some(false)) => {
                parts.push((name.clone(), Data::Text(style::header_value(value, None))));
            }
            Data::List(items)
                if style::wants_json_text(value, schema)
                    || declared.is_some_and(is_json)
                        && items.iter().all(|item| matches!(item, Data::Text(_) | Data::Literal(_))) =>
            {
                parts.push((name.clone(), value.clone()));
            }
            Data::List(items) => parts.extend(items.iter().map(|item| (name.clone(), item.clone()))),
            other => parts.push((name.clone(), other.clone())),
        }
        for (name, value) in &parts {
            writer.part(name, value, declared, is_file)?;
        }
    }
    writer.out.extend_from_slice(format!("--{}--\r\n", writer.boundary).as_bytes());
    *media_type = format!("{}; boundary={}", media_type.split(';').next().unwrap_or_default(), writer.boundary);
    Ok(writer.out.into())
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A").replace('\\', "%5C"))
}

impl Writer<'_> {
    fn part(&mut self, name: &str, value: &Data, declared: Option<&str>, is_file: bool) -> Result<(), BuildError> {
        let (content, filename, media_type): (Bytes, _, _) = match value {
            Data::File(number) => {
                let Some(File { info, bytes }) = self.files.get(*number) else {
                    return invalid("The body's files are malformed");
                };
                let media_type = info.media_type.as_deref().or(declared).unwrap_or("application/octet-stream");
                (bytes.clone(), Some(info.name.as_deref().unwrap_or("blob")), Some(media_type))
            }
            Data::List(_) | Data::Map(_) => {
                let mut holds_file = false;
                style::flatten("", value, &mut |_, scalar| holds_file |= matches!(scalar, Data::File(_)));
                if holds_file {
                    return invalid(format!("body.{name} has a file inside it; make each file a field of its own"));
                }
                (value.to_text().into(), None, declared.or(Some("application/json")))
            }
            // Servers take a part for a file only if it has a file name.
            scalar => (scalar.to_text().into(), is_file.then_some(name), declared),
        };
        let mut head = format!("--{}\r\nContent-Disposition: form-data; name={}", self.boundary, quoted(name));
        head.extend(filename.map(|filename| format!("; filename={}", quoted(filename))));
        if let Some(media_type) = media_type {
            header_value("Content-Type", media_type)?;
            head += &format!("\r\nContent-Type: {media_type}");
        }
        for piece in [head.as_bytes(), b"\r\n\r\n", &content, b"\r\n"] {
            self.out.extend_from_slice(piece);
        }
        // A frame can name one file many times.
        if self.out.len() > self.files.iter().map(|file| file.bytes.len()).sum::<usize>() + (32 << 20) {
            return invalid("The body has too many parts");
        }
        Ok(())
    }
}
