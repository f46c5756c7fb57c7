//! A JSON-like graph in three flat vectors: a fraction of the memory and time of a tree of boxes.
//!
//! Nodes are shared, never copied, by YAML aliases, references and the conversions of `openapi`.

mod draft;
mod json;
mod parse;
mod value;
mod yaml;

pub(crate) use draft::Draft;
use indexmap::IndexSet;
pub use parse::parse_manifests;
pub use value::Value;

pub(crate) const MAX_DEPTH: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct NodeId(u32);

impl NodeId {
    /// What a missing member reads as.
    pub const ABSENT: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An interned string.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key(u32);

impl Key {
    /// The key of every array item.
    pub const ITEM: Self = Self(0);
    const REF: Self = Self(1);
}

pub(crate) type Member = (Key, NodeId);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    start: u32,
    end: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Node {
    Null,
    Bool(bool),
    /// Kept as JSON text, so that no digit is lost.
    Number(Span),
    String(Span),
    Array(Span),
    Object(Span),
    /// A resolved `$ref`. Its target is an array or an object.
    Ref {
        target: NodeId,
        name: Key,
    },
}

pub struct Document {
    nodes: Vec<Node>,
    members: Vec<Member>,
    text: String,
    keys: IndexSet<Box<str>, foldhash::fast::RandomState>,
    /// By key: where it last stood in `members`, which finds a repeated key without searching.
    last_use: Vec<u32>,
    /// Objects with a string `$ref`, since they were last taken.
    pub(crate) unresolved: Vec<NodeId>,
}

impl Default for Document {
    fn default() -> Self {
        Self {
            nodes: vec![Node::Null],
            members: Vec::new(),
            text: String::new(),
            keys: ["".into(), "$ref".into()].into_iter().collect(),
            last_use: vec![0; 2],
            unresolved: Vec::new(),
        }
    }
}

impl Document {
    pub(crate) fn at(&self, id: NodeId) -> Value<'_> {
        Value { document: self, id }
    }

    pub(crate) fn node(&self, id: NodeId) -> Node {
        self.nodes[id.index()]
    }

    pub(crate) fn replace(&mut self, id: NodeId, node: Node) {
        self.nodes[id.index()] = node;
    }

    pub(crate) fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub(crate) fn node_ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    pub(crate) fn member_count(&self) -> usize {
        self.members.len()
    }

    /// The members of an array or object. Does not follow a reference.
    pub(crate) fn members(&self, id: NodeId) -> &[Member] {
        match self.node(id) {
            Node::Array(span) | Node::Object(span) => &self.members[span.start as usize..span.end as usize],
            _ => &[],
        }
    }

    pub(crate) fn text(&self, span: Span) -> &str {
        &self.text[span.start as usize..span.end as usize]
    }

    pub(crate) fn key_text(&self, key: Key) -> &str {
        &self.keys[key.0 as usize]
    }

    pub(crate) fn known_key(&self, text: &str) -> Option<Key> {
        self.keys.get_index_of(text).map(|index| Key(index as u32))
    }

    pub(crate) fn key(&mut self, text: &str) -> Key {
        self.known_key(text).unwrap_or_else(|| {
            self.last_use.push(0);
            Key(self.keys.insert_full(text.into()).0 as u32)
        })
    }

    pub(crate) fn push(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        NodeId(self.nodes.len() as u32 - 1)
    }

    fn span(&mut self, text: &str) -> Span {
        let start = self.text.len() as u32;
        self.text.push_str(text);
        Span { start, end: self.text.len() as u32 }
    }

    pub(crate) fn string(&mut self, text: &str) -> NodeId {
        let span = self.span(text);
        self.push(Node::String(span))
    }

    pub(crate) fn edit_strings(&mut self, edit: impl Fn(&str) -> Option<String>) {
        for id in self.node_ids() {
            let edited = match self.node(id) {
                Node::String(span) => edit(self.text(span)).map(|text| Node::String(self.span(&text))),
                Node::Ref { target, name } => {
                    edit(self.key_text(name)).map(|name| Node::Ref { target, name: self.key(&name) })
                }
                _ => None,
            };
            edited.into_iter().for_each(|node| self.replace(id, node));
        }
    }

    fn number(&mut self, json: &str) -> NodeId {
        let span = self.span(json);
        self.push(Node::Number(span))
    }

    pub(crate) fn array(&mut self, items: impl IntoIterator<Item = NodeId>) -> NodeId {
        let start = self.members.len() as u32;
        self.members.extend(items.into_iter().map(|item| (Key::ITEM, item)));
        self.push(Node::Array(Span { start, end: self.members.len() as u32 }))
    }

    /// A repeated key keeps its first place and its last value, as in `JSON.parse`.
    pub(crate) fn object(&mut self, members: impl IntoIterator<Item = Member>) -> NodeId {
        let start = self.members.len();
        let mut is_reference = false;
        for (key, value) in members {
            let last = self.last_use[key.0 as usize] as usize;
            match self.members.get_mut(last) {
                Some(earlier) if last >= start && earlier.0 == key => earlier.1 = value,
                _ => {
                    self.last_use[key.0 as usize] = self.members.len() as u32;
                    self.members.push((key, value));
                }
            }
            if key == Key::REF {
                is_reference = matches!(self.node(value), Node::String(_));
            }
        }
        let id = self.push(Node::Object(Span { start: start as u32, end: self.members.len() as u32 }));
        if is_reference {
            self.unresolved.push(id);
        }
        id
    }
}
