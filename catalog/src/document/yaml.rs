//! Feeds YAML events into a document, by the YAML 1.2 core schema plus merge keys.
//!
//! An alias shares its anchor's node, and only the size that it would expand to is counted.

use std::collections::HashMap;

use granit_parser::{ErrorKind, Event, Parser, ScalarStyle};

use super::{Document, Key, MAX_DEPTH, Member, Node, NodeId};
use crate::{LoadError, MAX_BYTES};

/// A finished node, with its size and height once aliases are expanded.
#[derive(Clone, Copy)]
struct Built {
    id: NodeId,
    bytes: usize,
    height: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Expecting {
    Item,
    Key,
    Value(Key),
    Merge,
}

struct Open {
    anchor: usize,
    expecting: Expecting,
    members: Vec<Member>,
    /// Mappings under `<<`, in order of precedence.
    merged: Vec<NodeId>,
    bytes: usize,
    height: usize,
}

pub(super) fn parse(document: &mut Document, text: &str) -> Result<Vec<NodeId>, LoadError> {
    let syntax = |detail| LoadError::Syntax { format: "YAML", detail };
    let (mut roots, mut stack, mut anchors) = (Vec::new(), Vec::<Open>::new(), HashMap::<usize, Built>::new());
    let mut aliased_bytes = 0;
    for event in Parser::new_from_str_with_options(
        text,
        granit_parser::options! { block_nesting_limit: MAX_DEPTH, flow_nesting_limit: MAX_DEPTH },
    ) {
        let (event, span) = event.map_err(|error| match error.kind() {
            ErrorKind::RecursionLimitExceeded => LoadError::TooDeep,
            _ => syntax(error.to_string()),
        })?;
        let (built, anchor) = match event {
            Event::Scalar { value: text, style, anchor_id: anchor, tag, .. } => {
                let is_plain =
                    matches!(style, ScalarStyle::Plain { .. }) && tag.is_none_or(|tag| tag.suffix() != "str");
                if let Some(open) = stack.last_mut().filter(|open| open.expecting == Expecting::Key && anchor == 0) {
                    open.bytes += text.len();
                    let is_merge = is_plain && text == "<<";
                    open.expecting = if is_merge { Expecting::Merge } else { Expecting::Value(document.key(&text)) };
                    continue;
                }
                let id = if is_plain { plain_scalar(document, &text) } else { document.string(&text) };
                (Built { id, bytes: text.len() + 1, height: 0 }, anchor)
            }
            Event::Alias { anchor_id: anchor, .. } => {
                let inside = || syntax(format!("the alias on line {} is inside its own anchor", span.start.line()));
                let built = *anchors.get(&anchor).ok_or_else(inside)?;
                aliased_bytes += built.bytes;
                if aliased_bytes > MAX_BYTES {
                    return Err(LoadError::AliasBomb);
                }
                (built, 0)
            }
            Event::SequenceStart { anchor_id: anchor, .. } | Event::MappingStart { anchor_id: anchor, .. } => {
                if stack.len() == MAX_DEPTH {
                    return Err(LoadError::TooDeep);
                }
                let expecting =
                    if matches!(event, Event::MappingStart { .. }) { Expecting::Key } else { Expecting::Item };
                stack.push(Open { anchor, expecting, members: Vec::new(), merged: Vec::new(), bytes: 2, height: 0 });
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let open = stack.pop().expect("the parser balances its events");
                (Built { bytes: open.bytes, height: open.height + 1, id: close(document, &open) }, open.anchor)
            }
            _ => continue,
        };
        if stack.len() + built.height > MAX_DEPTH {
            return Err(LoadError::TooDeep);
        }
        if anchor != 0 {
            anchors.insert(anchor, built);
        }
        match stack.last_mut() {
            Some(open) => {
                add(document, open, built).map_err(|why| syntax(format!("line {}: {why}", span.start.line())))?
            }
            None if matches!(document.node(built.id), Node::Null) => {}
            None => roots.push(built.id),
        }
    }
    if roots.is_empty() { Err(LoadError::Empty) } else { Ok(roots) }
}

fn add(document: &mut Document, open: &mut Open, child: Built) -> Result<(), &'static str> {
    open.bytes += child.bytes;
    open.height = open.height.max(child.height);
    let value = document.at(child.id);
    match open.expecting {
        Expecting::Item => open.members.push((Key::ITEM, child.id)),
        Expecting::Key => {
            let key = value.as_str().ok_or("a key must be text; put it in quotes")?.to_owned();
            open.expecting = Expecting::Value(document.key(&key));
        }
        Expecting::Value(key) => {
            open.members.push((key, child.id));
            open.expecting = Expecting::Key;
        }
        Expecting::Merge => {
            match value.node() {
                Node::Object(_) => open.merged.push(child.id),
                Node::Array(_) => open.merged.extend(value.items().map(|item| item.id)),
                _ => return Err("`<<` takes a mapping or a list of mappings"),
            }
            open.expecting = Expecting::Key;
        }
    }
    Ok(())
}

fn close(document: &mut Document, open: &Open) -> NodeId {
    if open.expecting == Expecting::Item {
        return document.array(open.members.iter().map(|member| member.1));
    }
    // The last value of a key wins, so the weakest source goes first.
    let merged: Vec<Member> =
        open.merged.iter().rev().flat_map(|id| document.at(*id).object_members()).copied().collect();
    document.object(merged.into_iter().chain(open.members.iter().copied()))
}

fn plain_scalar(document: &mut Document, text: &str) -> NodeId {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => document.push(Node::Null),
        "true" | "True" | "TRUE" => document.push(Node::Bool(true)),
        "false" | "False" | "FALSE" => document.push(Node::Bool(false)),
        _ => match number_as_json(text) {
            Some(json) => document.number(&json),
            None => document.string(text),
        },
    }
}

fn number_as_json(text: &str) -> Option<String> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    if !unsigned.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
        return None;
    }
    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = text.strip_prefix(prefix) {
            return u64::from_str_radix(digits, radix).ok().map(|number| number.to_string());
        }
    }
    if unsigned.bytes().all(|byte| byte.is_ascii_digit()) {
        // Leading zeros mark a code such as a postcode, which a number would damage.
        let is_code = unsigned.len() > 1 && unsigned.starts_with('0');
        return (!is_code).then(|| text.trim_start_matches('+').to_owned());
    }
    let number = text.parse::<f64>().ok().filter(|number| number.is_finite())?;
    Some(if serde_json::from_str::<f64>(text).is_ok() { text.to_owned() } else { format!("{number:?}") })
}
