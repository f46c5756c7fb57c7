//! Puts a description in the one form that the rest reads: OpenAPI 3, with each operation complete in itself.

mod swagger;

use foldhash::HashSet;

use crate::{
    Document, LoadError, Loaded, Operation, Value,
    document::{Draft, NodeId},
};

const METHODS: [&str; 9] = ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];

pub(crate) struct Entry {
    pub method: String,
    pub path: String,
    pub node: NodeId,
}

pub struct Catalog {
    pub(crate) document: Document,
    pub(crate) root: NodeId,
    /// Operations of the same path are adjacent.
    pub(crate) entries: Vec<Entry>,
    /// Stands for `paths` in the root; the operations themselves are in `entries`.
    pub(crate) paths: Option<NodeId>,
}

impl Catalog {
    /// Any document as it is, with no operations.
    pub fn plain(Loaded { document, root, .. }: Loaded) -> Self {
        Self { document, root, entries: Vec::new(), paths: None }
    }

    pub fn openapi(Loaded { mut document, root, .. }: Loaded) -> Result<Self, LoadError> {
        let source = document.at(root);
        let version = source.get("openapi").or(source.get("swagger")).as_str().ok_or(LoadError::NotOpenApi)?;
        let is_swagger = match version.split('.').next() {
            Some("2") => true,
            Some("3") => false,
            _ => return Err(LoadError::Version(version.to_owned())),
        };
        let mut entries = collect_operations(&mut document, root);
        let mut top = match is_swagger {
            true => swagger::convert(&mut document, root, &mut entries),
            false => Draft::without(&document, root, &["x-ms-paths"]),
        };
        let paths = document.object([]);
        top.set(&mut document, "paths", paths);
        let converted = top.clone().finish(&mut document);
        // Scripts are told that these exist.
        for (key, is_list) in [("info", false), ("servers", true), ("tags", true), ("components", false)] {
            if !document.at(converted).get(key).exists() {
                let empty = if is_list { document.array([]) } else { document.object([]) };
                top.set(&mut document, key, empty);
            }
        }
        let root = top.finish(&mut document);
        Ok(Self { document, root, entries, paths: Some(paths) })
    }

    pub fn is_openapi(&self) -> bool {
        self.paths.is_some()
    }

    pub fn root(&self) -> Value<'_> {
        self.document.at(self.root)
    }

    pub fn operation(&self, index: usize) -> Operation<'_> {
        let entry = &self.entries[index];
        Operation {
            index,
            method: &entry.method,
            path: &entry.path,
            value: self.document.at(entry.node),
            root: self.root(),
        }
    }

    pub fn operations(&self) -> impl ExactSizeIterator<Item = Operation<'_>> + Clone {
        (0..self.entries.len()).map(|index| self.operation(index))
    }
}

fn collect_operations(document: &mut Document, root: NodeId) -> Vec<Entry> {
    let tables = ["paths", "x-ms-paths"].map(|key| document.at(root).get(key));
    let mut by_path = indexmap::IndexMap::<String, Vec<(String, NodeId, NodeId)>>::new();
    for (path, item) in tables.into_iter().flat_map(Value::entries).filter(|(path, _)| !path.starts_with("x-")) {
        let standard = item.entries().filter(|(method, _)| METHODS.contains(method));
        for (method, operation) in standard.chain(item.get("additionalOperations").entries()) {
            if operation.is_object() {
                by_path.entry(path.to_owned()).or_default().push((method.to_ascii_uppercase(), item.id, operation.id));
            }
        }
    }
    let mut entries = Vec::new();
    for (path, operations) in by_path {
        for (method, item, operation) in operations {
            entries.push(Entry { method, path: path.clone(), node: inherit(document, item, operation) });
        }
    }
    entries
}

/// The operation with everything that its path item says for it.
fn inherit(document: &mut Document, item: NodeId, operation: NodeId) -> NodeId {
    let (own, shared) = (document.at(operation), document.at(item));
    let is_inherited = |key: &str| !METHODS.contains(&key) && key != "additionalOperations" && !own.get(key).exists();
    let mut draft = Draft::without(document, operation, &[]);
    draft.extend(Draft::select(document, item, is_inherited));
    if own.get("parameters").exists() && shared.get("parameters").exists() {
        let overridden: HashSet<_> = own.get("parameters").items().map(identity).collect();
        let inherited =
            shared.get("parameters").items().filter(|parameter| !overridden.contains(&identity(*parameter)));
        let all: Vec<NodeId> = inherited.chain(own.get("parameters").items()).map(|parameter| parameter.id).collect();
        let all = document.array(all);
        draft.set(document, "parameters", all);
    }
    draft.finish(document)
}

fn identity(parameter: Value<'_>) -> [&str; 3] {
    ["name", "in", "$ref"].map(|key| parameter.get(key).text())
}
