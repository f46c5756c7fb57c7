//! From a file's bytes to nodes.

use super::{Document, NodeId, json, yaml};
use crate::LoadError;

impl Document {
    /// Adds each document of a JSON or YAML file.
    pub(crate) fn parse(&mut self, bytes: &[u8]) -> Result<Vec<NodeId>, LoadError> {
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        if malformed {
            return Err(LoadError::NotText);
        }
        match text.trim_start().chars().next() {
            None => Err(LoadError::Empty),
            Some('<') => Err(LoadError::Html),
            Some('/') => Err(LoadError::Syntax {
                format: "JSON",
                detail: "it starts with a comment, which JSON does not allow".to_owned(),
            }),
            Some('{' | '[') => {
                let known_references = self.unresolved.len();
                match json::parse(self, &text) {
                    // YAML in flow style starts like JSON.
                    Err(error @ LoadError::Syntax { .. }) => {
                        self.unresolved.truncate(known_references);
                        yaml::parse(self, &text).map_err(|_| error)
                    }
                    result => result.map(|root| vec![root]),
                }
            }
            Some(_) => yaml::parse(self, &text),
        }
    }
}

/// The documents of a manifest file, read by the same rules as specs.
pub fn parse_manifests(bytes: &[u8]) -> Result<Vec<serde_json::Value>, LoadError> {
    let mut document = Document::default();
    let roots = document.parse(bytes)?;
    Ok(roots.into_iter().map(|root| document.at(root).to_json(0)).collect())
}
