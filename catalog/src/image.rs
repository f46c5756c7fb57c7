//! Writes the chunks that workers map. `codemode_protocol::image` describes the format.

mod shape;

use codemode_protocol::image::{
    self as format, Chunk, LINK_BASE, LINK_END, PathEntry, SKELETON_CHUNK, link, write_string,
};
use foldhash::HashMap;

use self::shape::Shapes;
use crate::{
    Catalog, Document,
    document::{Key, Node, NodeId},
    openapi::Entry,
};

/// Serialising every operation inlines about this much in all, which fits the default memory limit.
const TOTAL_ALLOWANCE: u64 = 20 << 20;
const ALLOWANCE_RANGE: (u64, u64) = (24 << 10, 512 << 10);
/// A shared string longer than this is written once.
const LONG_STRING: u32 = 1024;

/// The image of the catalog with only the operations that `visible` accepts, by index.
pub fn render_image(catalog: &Catalog, visible: impl Fn(usize) -> bool) -> Vec<u8> {
    let document = &catalog.document;
    let entries: Vec<&Entry> =
        catalog.entries.iter().enumerate().filter(|(i, _)| visible(*i)).map(|(_, e)| e).collect();
    let root = catalog.root().target();
    let shapes = Shapes::measure(document, entries.iter().map(|entry| entry.node).chain([root]));
    let allowance = fair_allowance(entries.iter().map(|entry| shapes.of(entry.node).inlined_bytes).collect());
    let components = catalog.root().get("components");
    let mut writer = Writer {
        document,
        shapes,
        allowance,
        tables: components.entries().map(|(_, table)| table).chain([components]).map(|table| table.target()).collect(),
        tags: catalog.root().get("tags").target(),
        hidden_tags: hidden_tags(catalog, &visible),
        text: Vec::new(),
        chunks: vec![Chunk::default(); 2],
        numbers: catalog.paths.map(|paths| (paths, (SKELETON_CHUNK, true))).into_iter().collect(),
        queue: Vec::new(),
        names: HashMap::default(),
    };
    let paths = writer.skeleton(&entries);
    // The root is wrapped, so that a document which is a bare scalar needs no special case.
    let start = writer.position();
    writer.tables.insert(root);
    writer.text.push(b'[');
    writer.open_member(root);
    writer.text.push(b']');
    writer.chunks[format::ROOT_CHUNK as usize].text = start..writer.position();
    while let Some((node, number, is_open)) = writer.queue.pop() {
        writer.chunk(node, number, is_open);
    }
    for (number, name) in std::mem::take(&mut writer.names) {
        let start = writer.position();
        write_string(&mut writer.text, name);
        writer.chunks[number as usize].name = start..writer.position();
    }
    format::assemble(writer.text, &writer.chunks, paths, allowance)
}

/// Those of `tags` that only hidden operations have.
fn hidden_tags(catalog: &Catalog, visible: impl Fn(usize) -> bool) -> foldhash::HashSet<NodeId> {
    let mut is_shown: HashMap<&str, bool> = HashMap::default();
    for operation in catalog.operations() {
        operation.tags().for_each(|tag| *is_shown.entry(tag).or_default() |= visible(operation.index));
    }
    let tags = catalog.root().get("tags").items();
    tags.filter(|tag| is_shown.get(tag.get("name").text()) == Some(&false)).map(|tag| tag.target()).collect()
}

/// The largest allowance for one operation that keeps the sum over all within the total.
fn fair_allowance(mut sizes: Vec<u32>) -> u32 {
    sizes.sort_unstable();
    let mut left = TOTAL_ALLOWANCE;
    for (done, &size) in sizes.iter().enumerate() {
        let share = left / (sizes.len() - done) as u64;
        if u64::from(size) > share {
            return share.clamp(ALLOWANCE_RANGE.0, ALLOWANCE_RANGE.1) as u32;
        }
        left -= u64::from(size);
    }
    ALLOWANCE_RANGE.1 as u32
}

struct Writer<'d> {
    document: &'d Document,
    shapes: Shapes,
    allowance: u32,
    /// Always open, since a script wants one member and not the rest.
    tables: foldhash::HashSet<NodeId>,
    tags: NodeId,
    hidden_tags: foldhash::HashSet<NodeId>,
    text: Vec<u8>,
    chunks: Vec<Chunk>,
    numbers: HashMap<NodeId, (u32, bool)>,
    queue: Vec<(NodeId, u32, bool)>,
    names: HashMap<u32, &'d str>,
}

impl Writer<'_> {
    fn position(&self) -> u32 {
        self.text.len() as u32
    }

    fn skeleton(&mut self, entries: &[&Entry]) -> Vec<PathEntry> {
        let (start, mut paths) = (self.position(), Vec::new());
        self.text.push(b'[');
        for (index, group) in entries.chunk_by(|a, b| a.path == b.path).enumerate() {
            self.comma(index);
            let key_start = self.position();
            write_string(&mut self.text, &group[0].path);
            let key = key_start..self.position();
            self.text.extend_from_slice(b",{");
            for (index, entry) in group.iter().enumerate() {
                self.comma(index);
                write_string(&mut self.text, &entry.method.to_ascii_lowercase());
                self.text.push(b':');
                self.container(entry.node, |writer, _, _, member| writer.open_member(member));
            }
            self.text.push(b'}');
            paths.push(PathEntry { item: key.end + 1..self.position(), key });
        }
        self.text.push(b']');
        self.chunks[SKELETON_CHUNK as usize].text = start..self.position();
        paths
    }

    fn chunk(&mut self, node: NodeId, number: u32, is_open: bool) {
        let start = self.position();
        if is_open {
            self.container(node, |writer, _, _, member| writer.open_member(member));
        } else {
            let mut sites = Vec::new();
            self.text.push(b'[');
            match self.big_integer(node) {
                // A string first and `true` last tell the reader to make a BigInt.
                Some(digits) => self.text.extend_from_slice(format!("\"{digits}\",true").as_bytes()),
                None => self.closed(node, &mut Vec::new(), &mut sites),
            }
            for (member, route) in sites {
                self.site(member, &route);
            }
            self.text.push(b']');
        }
        let end = self.position();
        let chunk = &mut self.chunks[number as usize];
        chunk.text = start..end;
        chunk.weight = if is_open { end - start } else { self.shapes.of(node).inlined_bytes };
    }

    fn site(&mut self, member: NodeId, route: &[Step]) {
        self.text.extend_from_slice(b",[");
        self.link(member);
        for step in route {
            self.text.push(b',');
            match step {
                Step::Key(key) => write_string(&mut self.text, self.document.key_text(*key)),
                Step::Index(index) => self.text.extend_from_slice(index.to_string().as_bytes()),
            }
        }
        self.text.push(b']');
    }

    fn comma(&mut self, index: usize) {
        if index > 0 {
            self.text.push(b',');
        }
    }

    /// Writes a scalar, or a container whose members `write_member` writes given their key and index.
    fn container(&mut self, node: NodeId, mut write_member: impl FnMut(&mut Self, Option<Key>, usize, NodeId)) {
        let document = self.document;
        let (is_object, [opening, closing]) = match document.node(node) {
            Node::Object(_) => (true, *b"{}"),
            Node::Array(_) => (false, *b"[]"),
            Node::String(span) => return write_string(&mut self.text, document.text(span)),
            Node::Number(span) => return self.text.extend_from_slice(document.text(span).as_bytes()),
            Node::Bool(value) => return self.text.extend_from_slice(if value { b"true" } else { b"false" }),
            Node::Null | Node::Ref { .. } => return self.text.extend_from_slice(b"null"),
        };
        self.text.push(opening);
        let mut index = 0;
        for &(key, member) in document.members(node) {
            if node == self.tags && self.hidden_tags.contains(&document.at(member).target()) {
                continue;
            }
            self.comma(index);
            if is_object {
                write_string(&mut self.text, document.key_text(key));
                self.text.push(b':');
            }
            write_member(self, is_object.then_some(key), index, member);
            index += 1;
        }
        self.text.push(closing);
    }

    fn closed(&mut self, node: NodeId, route: &mut Route, sites: &mut Vec<(NodeId, Route)>) {
        self.container(node, |writer, key, index, member| {
            route.push(key.map_or(Step::Index(index), Step::Key));
            // Examples are bulky and seldom read, so they stay behind their references.
            let is_examples = key.is_some_and(|key| writer.document.key_text(key) == "examples")
                && writer.document.at(member).entries().any(|(_, example)| example.reference().is_some());
            if is_examples {
                writer.tables.insert(member);
            }
            if is_examples || writer.needs_chunk(member) {
                sites.push((member, route.clone()));
                writer.text.push(b'0');
            } else {
                writer.closed(member, route, sites);
            }
            route.pop();
        });
    }

    fn open_member(&mut self, member: NodeId) {
        let value = self.document.at(member);
        let is_inline = match self.document.node(member) {
            Node::Number(_) => {
                !value.text().parse().is_ok_and(|n: f64| (LINK_BASE as f64..LINK_END as f64).contains(&n))
            }
            Node::Array(_) => value.items().all(|item| matches!(item.node(), Node::String(_))),
            Node::Object(_) | Node::Ref { .. } => false,
            _ => true,
        };
        if is_inline && !self.needs_chunk(member) {
            self.container(member, |writer, _, _, item| writer.container(item, |_, _, _, _| ()));
        } else {
            self.link(member);
        }
    }

    fn needs_chunk(&self, node: NodeId) -> bool {
        let shape = self.shapes.of(node);
        match self.document.node(node) {
            Node::Ref { .. } => true,
            Node::Array(_) | Node::Object(_) => shape.is_shared,
            Node::String(_) => shape.is_shared && shape.inlined_bytes > LONG_STRING,
            _ => self.big_integer(node).is_some(),
        }
    }

    fn big_integer(&self, node: NodeId) -> Option<&str> {
        let Node::Number(span) = self.document.node(node) else { return None };
        let text = self.document.text(span);
        let is_big = text.len() > 15
            && !text.contains(['.', 'e', 'E'])
            && !text.parse().is_ok_and(|number: i64| number.unsigned_abs() < 1 << 53);
        is_big.then_some(text)
    }

    fn link(&mut self, member: NodeId) {
        let value = self.document.at(member);
        let (node, shape) = (value.target(), self.shapes.of(value.target()));
        let (number, is_open) = *self.numbers.entry(node).or_insert_with(|| {
            let is_container = value.is_object() || value.is_array();
            let is_open = is_container && (self.tables.contains(&node) || !shape.fits(self.allowance));
            self.queue.push((node, self.chunks.len() as u32, is_open));
            self.chunks.push(Chunk::default());
            (self.chunks.len() as u32 - 1, is_open)
        });
        let mut flags = if is_open { link::OPEN } else { 0 };
        if let Some(name) = value.reference() {
            flags |= link::REFERENCE | if shape.is_endless() { link::ENDLESS } else { 0 };
            self.names.entry(number).or_insert(name);
        }
        let link = LINK_BASE + i64::from(number << link::FLAG_BITS | flags);
        self.text.extend_from_slice(link.to_string().as_bytes());
    }
}

/// The way from a chunk's top to one of its members.
type Route = Vec<Step>;

#[derive(Clone, Copy)]
enum Step {
    Key(Key),
    Index(usize),
}
