//! Builds an object out of the members of others.

use super::{Document, Member, NodeId};

#[derive(Clone, Default)]
pub(crate) struct Draft(Vec<Member>);

impl Draft {
    /// The members of `source` whose key `keep` accepts.
    pub fn select(document: &Document, source: NodeId, keep: impl Fn(&str) -> bool) -> Self {
        let members = document.at(source).object_members().iter();
        Self(members.filter(|(key, _)| keep(document.key_text(*key))).copied().collect())
    }

    pub fn without(document: &Document, source: NodeId, dropped: &[&str]) -> Self {
        Self::select(document, source, |key| !dropped.contains(&key))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Sets a member, unless the value is absent.
    pub fn set(&mut self, document: &mut Document, key: &str, value: NodeId) {
        if value != NodeId::ABSENT {
            self.0.push((document.key(key), value));
        }
    }

    pub fn set_text(&mut self, document: &mut Document, key: &str, text: &str) {
        let value = document.string(text);
        self.set(document, key, value);
    }

    /// Sets a member to a nested object, unless that is empty.
    pub fn set_draft(&mut self, document: &mut Document, key: &str, value: Draft) {
        if !value.is_empty() {
            let value = value.finish(document);
            self.set(document, key, value);
        }
    }

    pub fn extend(&mut self, other: Draft) {
        self.0.extend(other.0);
    }

    pub fn finish(self, document: &mut Document) -> NodeId {
        document.object(self.0)
    }
}
