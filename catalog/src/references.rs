//! Turns `$ref` objects into edges. Nothing is inlined, so cycles cost nothing.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};
use percent_encoding::percent_decode_str;
use url::Url;

use crate::{
    Document, LoadError,
    document::{Draft, Key, MAX_DEPTH, Node, NodeId},
};

/// References with siblings copy their target's members, so the total needs a bound of its own.
const MAX_MEMBERS: usize = 64 << 20;
/// Objects wider than this get an index.
const WIDE: usize = 32;

#[derive(Clone, Copy)]
struct Site {
    file: usize,
    /// The reference as the root file would write it.
    name: Key,
}

pub(crate) struct References {
    root: Url,
    /// Every file that is named, and its content once loaded. The root file is first.
    files: indexmap::IndexMap<Url, Option<NodeId>>,
    announced: usize,
    order: Vec<NodeId>,
    pending: HashMap<NodeId, Site>,
    in_progress: HashSet<NodeId>,
    indexes: HashMap<NodeId, HashMap<Key, NodeId>>,
    /// Schemas by their `$id`, and by `#` and their `$anchor`.
    named_schemas: Option<HashMap<String, NodeId>>,
    dangling: BTreeSet<String>,
}

impl References {
    pub fn new(root: &Url) -> Self {
        Self {
            root: root.clone(),
            files: [(root.clone(), None)].into(),
            announced: 1,
            order: Vec::new(),
            pending: HashMap::new(),
            in_progress: HashSet::new(),
            indexes: HashMap::new(),
            named_schemas: None,
            dangling: BTreeSet::new(),
        }
    }

    /// Notes the references of the file that was just parsed.
    pub fn add_file(&mut self, document: &mut Document, url: &Url, content: NodeId) {
        let own = self.files.insert_full(url.clone(), Some(content)).0;
        for id in std::mem::take(&mut document.unresolved) {
            let written = document.at(id).get("$ref").text();
            let (address, fragment) = written.split_at(written.find('#').unwrap_or(written.len()));
            let file = if address.is_empty() {
                own
            } else if let Ok(url) = url.join(address) {
                let entry = self.files.entry(url);
                let index = entry.index();
                entry.or_default();
                index
            } else {
                self.dangling.insert(written.to_owned());
                continue;
            };
            let name = match self.files.get_index(file) {
                Some((url, _)) if file != 0 => {
                    self.root.make_relative(url).unwrap_or_else(|| url.to_string()) + fragment
                }
                _ => fragment.to_owned(),
            };
            self.pending.insert(id, Site { file, name: document.key(&name) });
            self.order.push(id);
        }
    }

    /// The files that were named since the last time.
    pub fn take_wanted(&mut self) -> Vec<Url> {
        let start = std::mem::replace(&mut self.announced, self.files.len());
        self.files.keys().skip(start).cloned().collect()
    }

    /// Links every reference, and returns those that lead nowhere.
    pub fn link(mut self, document: &mut Document) -> Result<Vec<String>, LoadError> {
        for id in std::mem::take(&mut self.order) {
            self.resolve(document, id);
            if document.member_count() > MAX_MEMBERS {
                return Err(LoadError::TooLarge);
            }
        }
        Ok(self.dangling.into_iter().collect())
    }

    /// Links `id` if it is a pending reference, and returns the node that it then stands for.
    fn resolve(&mut self, document: &mut Document, id: NodeId) -> NodeId {
        if self.in_progress.len() < MAX_DEPTH
            && let Some(site) = self.pending.remove(&id)
        {
            self.in_progress.insert(id);
            let target = self.find(document, id, site).filter(|target| !self.in_progress.contains(target));
            self.in_progress.remove(&id);
            match target {
                Some(target) => connect(document, id, target, site.name),
                None => drop(self.dangling.insert(document.key_text(site.name).to_owned())),
            }
        }
        document.at(id).target()
    }

    fn find(&mut self, document: &mut Document, id: NodeId, site: Site) -> Option<NodeId> {
        let fragment = document.key_text(site.name).split_once('#').map_or("", |(_, fragment)| fragment).to_owned();
        let content = self.files[site.file];
        let found = content.and_then(|content| {
            let decoded = percent_decode_str(&fragment).decode_utf8_lossy();
            // A key may hold a literal percent sign that its author did not escape.
            self.follow(document, content, &decoded).or_else(|| self.follow(document, content, &fragment))
        });
        found.or_else(|| {
            let schemas = self.named_schemas.get_or_insert_with(|| named_schemas(document));
            let schema = *schemas.get(document.at(id).get("$ref").text())?;
            Some(self.resolve(document, schema))
        })
    }

    fn follow(&mut self, document: &mut Document, start: NodeId, pointer: &str) -> Option<NodeId> {
        let mut at = self.resolve(document, start);
        if pointer.is_empty() {
            return Some(at);
        }
        for step in pointer.strip_prefix('/')?.split('/') {
            let child = if document.at(at).is_array() {
                document.members(at).get(step.parse::<usize>().ok()?)?.1
            } else {
                self.member(document, at, document.known_key(&step.replace("~1", "/").replace("~0", "~"))?)?
            };
            at = self.resolve(document, child);
        }
        Some(at)
    }

    fn member(&mut self, document: &Document, object: NodeId, key: Key) -> Option<NodeId> {
        let members = document.members(object);
        if members.len() <= WIDE {
            return members.iter().find(|member| member.0 == key).map(|member| member.1);
        }
        self.indexes.entry(object).or_insert_with(|| members.iter().copied().collect()).get(&key).copied()
    }
}

fn connect(document: &mut Document, id: NodeId, mut target: NodeId, name: Key) {
    if document.members(id).len() > 1 && document.at(target).is_object() {
        let mut merged = Draft::without(document, target, &[]);
        merged.extend(Draft::without(document, id, &["$ref"]));
        target = merged.finish(document);
    }
    let node = match document.node(target) {
        Node::Array(_) | Node::Object(_) => Node::Ref { target, name },
        scalar => scalar,
    };
    document.replace(id, node);
}

fn named_schemas(document: &Document) -> HashMap<String, NodeId> {
    let mut schemas = HashMap::new();
    for (keyword, prefix) in [("$id", ""), ("$anchor", "#")] {
        if document.known_key(keyword).is_some() {
            let name = |id| Some((format!("{prefix}{}", document.at(id).get(keyword).as_str()?), id));
            // Later nodes may be merged copies, so the first of a name wins.
            schemas.extend(
                document.node_ids().rev().filter(|id| matches!(document.node(*id), Node::Object(_))).filter_map(name),
            );
        }
    }
    schemas
}
