//! Reading a document. References are followed, and what is missing reads as absent, so lookups chain.

use super::{Document, Member, Node, NodeId};

#[derive(Clone, Copy)]
pub struct Value<'d> {
    pub(crate) document: &'d Document,
    pub(crate) id: NodeId,
}

impl<'d> Value<'d> {
    /// The node itself, or the one that it refers to.
    pub(crate) fn target(self) -> NodeId {
        match self.document.node(self.id) {
            Node::Ref { target, .. } => target,
            _ => self.id,
        }
    }

    pub(crate) fn node(self) -> Node {
        self.document.node(self.target())
    }

    pub(crate) fn object_members(self) -> &'d [Member] {
        if self.is_object() { self.document.members(self.target()) } else { &[] }
    }

    /// The `$ref` through which this value was reached.
    pub fn reference(self) -> Option<&'d str> {
        match self.document.node(self.id) {
            Node::Ref { name, .. } => Some(self.document.key_text(name)),
            _ => None,
        }
    }

    /// The name under which a referenced value is defined, such as `Pet`.
    pub fn reference_name(self) -> Option<&'d str> {
        self.reference()?.rsplit('/').next()
    }

    pub fn exists(self) -> bool {
        self.id != NodeId::ABSENT
    }

    pub fn is_object(self) -> bool {
        matches!(self.node(), Node::Object(_))
    }

    pub fn is_array(self) -> bool {
        matches!(self.node(), Node::Array(_))
    }

    /// This value, or `other` if it is absent.
    pub fn or(self, other: Self) -> Self {
        if self.exists() { self } else { other }
    }

    pub fn get(self, key: &str) -> Self {
        let member = self.object_members().iter().find(|(k, _)| self.document.key_text(*k) == key);
        self.document.at(member.map_or(NodeId::ABSENT, |member| member.1))
    }

    /// A schema's properties, with those of its `allOf`.
    pub fn properties(self) -> impl Iterator<Item = (&'d str, Value<'d>)> {
        const MAX_PARTS: usize = 64;
        let mut parts = vec![self];
        let mut done = 0;
        while let Some(part) = parts.get(done).copied() {
            parts.extend(part.get("allOf").items().take(MAX_PARTS - parts.len()));
            done += 1;
        }
        parts.into_iter().flat_map(|part| part.get("properties").entries())
    }

    pub fn property(self, name: &str) -> Self {
        self.properties().find(|(key, _)| *key == name).map_or(self.document.at(NodeId::ABSENT), |(_, schema)| schema)
    }

    pub fn entries(self) -> impl Iterator<Item = (&'d str, Value<'d>)> + Clone {
        self.object_members().iter().map(move |(key, id)| (self.document.key_text(*key), self.document.at(*id)))
    }

    pub fn items(self) -> impl Iterator<Item = Value<'d>> + Clone {
        let members = if self.is_array() { self.document.members(self.target()) } else { &[] };
        members.iter().map(move |(_, id)| self.document.at(*id))
    }

    /// A string, or a number's digits: YAML makes numbers of unquoted versions, tags and names.
    pub fn as_str(self) -> Option<&'d str> {
        match self.node() {
            Node::String(span) | Node::Number(span) => Some(self.document.text(span)),
            _ => None,
        }
    }

    /// [`Self::as_str`], or the empty string.
    pub fn text(self) -> &'d str {
        self.as_str().unwrap_or_default()
    }

    pub fn as_bool(self) -> Option<bool> {
        match self.node() {
            Node::Bool(value) => Some(value),
            _ => self.as_str()?.parse().ok(),
        }
    }

    pub fn is_true(self) -> bool {
        self.as_bool() == Some(true)
    }

    /// A copy that inlines at most `references` levels of references, and names those below.
    pub fn to_json(self, references: usize) -> serde_json::Value {
        let references = match (self.reference(), references) {
            (Some(name), 0) => return serde_json::json!({ "$ref": name }),
            (Some(_), left) => left - 1,
            (None, left) => left,
        };
        match self.node() {
            Node::Null | Node::Ref { .. } => serde_json::Value::Null,
            Node::Bool(value) => value.into(),
            Node::Number(_) => serde_json::from_str(self.text()).unwrap_or_else(|_| self.text().into()),
            Node::String(_) => self.text().into(),
            Node::Array(_) => self.items().map(|item| item.to_json(references)).collect(),
            Node::Object(_) => self.entries().map(|(key, value)| (key, value.to_json(references))).collect(),
        }
    }
}
