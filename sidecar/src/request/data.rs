//! A script's value. Unlike `serde_json::Value` it keeps every digit, and it can hold files.

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, de::Error};
use serde_json::value::RawValue;

/// `js/body.js` writes a file as an object with this key and the file's number.
const FILE_KEY: &str = "\0file";
const MAX_DEPTH: usize = 32;
const MAX_VALUES: usize = 100_000;

#[derive(Clone, Debug)]
pub enum Data {
    Null,
    Text(String),
    /// A number or a boolean, as JSON.
    Literal(String),
    List(Vec<Data>),
    Map(Vec<(String, Data)>),
    File(usize),
}

impl<'de> Deserialize<'de> for Data {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = <&RawValue>::deserialize(deserializer)?.get();
        if count_values(json) > MAX_VALUES {
            return Err(Error::custom(format!("has more than {MAX_VALUES} values")));
        }
        Self::parse(json, 0).map_err(D::Error::custom)
    }
}

/// Without building anything, which would take many times the text's size.
fn count_values(json: &str) -> usize {
    let (mut in_string, mut is_escaped) = (false, false);
    let separates = |byte: &u8| {
        in_string ^= *byte == b'"' && !is_escaped;
        is_escaped = *byte == b'\\' && !is_escaped;
        !in_string && matches!(byte, b',' | b'[' | b'{')
    };
    json.bytes().filter(separates).count()
}

impl Data {
    fn parse(json: &str, depth: usize) -> serde_json::Result<Self> {
        let child = |raw: &RawValue| Self::parse(raw.get(), depth + 1);
        Ok(match json.as_bytes()[0] {
            _ if depth > MAX_DEPTH => return Err(Error::custom(format!("nests deeper than {MAX_DEPTH} levels"))),
            b'n' => Self::Null,
            b'"' => Self::Text(serde_json::from_str(json)?),
            b'[' => Self::List(
                serde_json::from_str::<Vec<&RawValue>>(json)?.into_iter().map(child).collect::<Result<_, _>>()?,
            ),
            b'{' => {
                let members: IndexMap<String, &RawValue> = serde_json::from_str(json)?;
                match members.get(FILE_KEY) {
                    Some(number) => Self::File(serde_json::from_str(number.get())?),
                    None => Self::Map(
                        members
                            .into_iter()
                            .map(|(key, raw)| Ok((key, child(raw)?)))
                            .collect::<serde_json::Result<_>>()?,
                    ),
                }
            }
            _ => Self::Literal(json.to_owned()),
        })
    }

    /// About how long it is once every scalar is written under its whole name, which can be far longer than its JSON.
    pub fn spread_size(&self, name_length: usize) -> usize {
        match self {
            Self::List(items) => items.iter().map(|item| item.spread_size(name_length + 3)).sum(),
            Self::Map(members) => {
                members.iter().map(|(key, member)| member.spread_size(name_length + key.len() + 2)).sum()
            }
            Self::Text(text) | Self::Literal(text) => name_length + text.len(),
            Self::Null | Self::File(_) => name_length,
        }
    }

    pub fn members(&self) -> &[(String, Data)] {
        if let Self::Map(members) = self { members } else { &[] }
    }

    pub fn is_scalar(&self) -> bool {
        !matches!(self, Self::List(_) | Self::Map(_))
    }

    /// A scalar's text, or else JSON.
    pub fn to_text(&self) -> String {
        match self {
            Self::Null => String::new(),
            Self::Text(text) => text.clone(),
            other => other.to_json(&|_| String::new()),
        }
    }

    /// `file` gives the string that stands for a file.
    pub fn to_json(&self, file: &dyn Fn(usize) -> String) -> String {
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        match self {
            Self::Null => "null".to_owned(),
            Self::Text(text) => quoted(text),
            Self::Literal(json) => json.clone(),
            Self::File(number) => quoted(&file(*number)),
            Self::List(items) => {
                format!("[{}]", items.iter().map(|item| item.to_json(file)).collect::<Vec<_>>().join(","))
            }
            Self::Map(members) => {
                let members: Vec<_> =
                    members.iter().map(|(key, value)| format!("{}:{}", quoted(key), value.to_json(file))).collect();
                format!("{{{}}}", members.join(","))
            }
        }
    }
}
