//! Feeds `serde_json`'s parser into a document.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::{Document, Key, MAX_DEPTH, Member, Node, NodeId};
use crate::LoadError;

pub(super) fn parse(document: &mut Document, text: &str) -> Result<NodeId, LoadError> {
    let mut builder = Builder { document, open_members: Vec::new(), depth: 0 };
    let mut parser = serde_json::Deserializer::from_str(text);
    parser.disable_recursion_limit();
    match builder.deserialize(&mut parser).and_then(|root| parser.end().map(|()| root)) {
        Ok(root) => Ok(root),
        Err(_) if builder.depth > MAX_DEPTH => Err(LoadError::TooDeep),
        Err(error) => Err(LoadError::Syntax { format: "JSON", detail: error.to_string() }),
    }
}

struct Builder<'d> {
    document: &'d mut Document,
    /// The members so far of every container that is still open.
    open_members: Vec<Member>,
    depth: usize,
}

impl Builder<'_> {
    fn open<E: Error>(&mut self) -> Result<usize, E> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(E::custom("too deep")) } else { Ok(self.open_members.len()) }
    }
}

impl<'de> DeserializeSeed<'de> for &mut Builder<'_> {
    type Value = NodeId;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<NodeId, D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Builder<'_> {
    type Value = NodeId;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<NodeId, E> {
        Ok(self.document.push(Node::Null))
    }

    fn visit_bool<E>(self, value: bool) -> Result<NodeId, E> {
        Ok(self.document.push(Node::Bool(value)))
    }

    fn visit_i64<E>(self, value: i64) -> Result<NodeId, E> {
        Ok(self.document.number(&value.to_string()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<NodeId, E> {
        Ok(self.document.number(&value.to_string()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<NodeId, E> {
        Ok(self.document.number(&format!("{value:?}")))
    }

    fn visit_str<E>(self, value: &str) -> Result<NodeId, E> {
        Ok(self.document.string(value))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<NodeId, A::Error> {
        let start = self.open()?;
        while let Some(item) = seq.next_element_seed(&mut *self)? {
            self.open_members.push((Key::ITEM, item));
        }
        self.depth -= 1;
        Ok(self.document.array(self.open_members.drain(start..).map(|member| member.1)))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<NodeId, A::Error> {
        let start = self.open()?;
        while let Some(key) = map.next_key_seed(Interner(self.document))? {
            let value = map.next_value_seed(&mut *self)?;
            self.open_members.push((key, value));
        }
        self.depth -= 1;
        Ok(self.document.object(self.open_members.drain(start..)))
    }
}

struct Interner<'d>(&'d mut Document);

impl<'de> DeserializeSeed<'de> for Interner<'_> {
    type Value = Key;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Key, D::Error> {
        parser.deserialize_str(self)
    }
}

impl Visitor<'_> for Interner<'_> {
    type Value = Key;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E>(self, key: &str) -> Result<Key, E> {
        Ok(self.0.key(key))
    }
}
