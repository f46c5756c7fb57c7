//! Reads a description and the files that it refers to into one linked document.

use std::{borrow::Cow, io::Read};

use url::Url;

use crate::{Document, LoadError, document::NodeId, references::References};

/// The most that all files together may hold, after decompression.
pub const MAX_BYTES: usize = 256 << 20;
const MAX_FILES: usize = 10_000;
/// Files are asked for in groups, so that they can be fetched side by side within bounded memory.
const FILES_AT_ONCE: usize = 8;

/// A file's bytes, `None` if there is no such file, or why it could not be had for now.
pub type Fetched = Result<Option<Vec<u8>>, String>;

pub struct Loaded {
    pub(crate) document: Document,
    pub(crate) root: NodeId,
    /// References that lead nowhere. They stay in the document as they were written.
    pub dangling: Vec<String>,
}

impl Loaded {
    /// Replaces each text value, and each reference's name, for which `edit` gives another. Keys stay as they are.
    pub fn edit_strings(&mut self, edit: impl Fn(&str) -> Option<String>) {
        self.dangling.iter_mut().for_each(|name| edit(name).into_iter().for_each(|edited| *name = edited));
        self.document.edit_strings(edit);
    }
}

/// `location` is where `bytes` came from. `fetch` is only asked for files that a spec from there may reach.
pub fn load(bytes: &[u8], location: &Url, fetch: impl FnMut(&[Url]) -> Vec<Fetched>) -> Result<Loaded, LoadError> {
    let (mut document, mut room, mut fetch) = (Document::default(), MAX_BYTES, fetch);
    let root = parse_file(&mut document, bytes, &mut room)?;
    let mut references = References::new(location);
    references.add_file(&mut document, location, root);
    let mut file_count = 1;
    loop {
        let wanted: Vec<Url> = references.take_wanted().into_iter().filter(|url| may_reach(location, url)).collect();
        if wanted.is_empty() {
            break;
        }
        file_count += wanted.len();
        if file_count > MAX_FILES {
            return Err(LoadError::TooManyFiles(MAX_FILES));
        }
        for group in wanted.chunks(FILES_AT_ONCE) {
            for (url, fetched) in group.iter().zip(fetch(group)) {
                let failed = |reason| LoadError::File { file: url.path().to_owned(), reason };
                let Some(bytes) = fetched.map_err(failed)? else { continue };
                match parse_file(&mut document, &bytes, &mut room) {
                    Ok(file_root) => references.add_file(&mut document, url, file_root),
                    // Such as Markdown, or a server's page for missing files: the reference dangles.
                    Err(LoadError::Empty | LoadError::Html | LoadError::NotText | LoadError::Syntax { .. }) => {
                        document.unresolved.clear();
                    }
                    Err(error) => return Err(failed(error.to_string())),
                }
            }
        }
    }
    let dangling = references.link(&mut document)?;
    Ok(Loaded { document, root, dangling })
}

fn parse_file(document: &mut Document, bytes: &[u8], room: &mut usize) -> Result<NodeId, LoadError> {
    let mut bytes = Cow::Borrowed(bytes);
    if bytes.starts_with(&[0x1f, 0x8b]) {
        let mut plain = Vec::new();
        let result = flate2::read::MultiGzDecoder::new(&*bytes).take(*room as u64 + 1).read_to_end(&mut plain);
        result.map_err(|error| LoadError::Syntax { format: "gzip", detail: error.to_string() })?;
        bytes = plain.into();
    }
    *room = room.checked_sub(bytes.len()).ok_or(LoadError::TooLarge)?;
    Ok(document.parse(&bytes)?[0])
}

fn may_reach(root: &Url, file: &Url) -> bool {
    if root.scheme() != "file" {
        return (root.scheme(), root.authority()) == (file.scheme(), file.authority());
    }
    match (root.to_file_path(), file.to_file_path()) {
        (Ok(root), Ok(path)) => {
            let climbs = path.components().any(|part| part == std::path::Component::ParentDir);
            file.scheme() == "file" && !climbs && root.parent().is_some_and(|folder| path.starts_with(folder))
        }
        _ => false,
    }
}
