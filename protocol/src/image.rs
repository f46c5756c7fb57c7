//! The catalog as workers map it: ASCII JSON in chunks that an isolate parses as a script reaches them.
//!
//! Chunks name each other by *links*, integers from [`LINK_BASE`] up that hold a chunk's number and [`link`] flags.
//! A *closed* chunk is small even with its references inlined. Its text is `[value, site…]`, each site being
//! `[link, key…]`, and all are filled in on load. An *open* chunk is one object or array whose members may be links,
//! which are followed on access. The *skeleton* is `[path, item, …]`, with each operation in the open form.
//!
//! Layout: the text, the chunk table, the path table sorted by path, then a trailer. Numbers are little-endian `u32`s.

use std::ops::Range;

/// Far from any number that documents use. One that does is moved to a chunk of its own. With nine digits, V8
/// parses links on its fast path.
pub const LINK_BASE: i64 = -987_000_000;
pub const LINK_END: i64 = LINK_BASE + (1 << 29);

pub mod link {
    /// The link stands for a `$ref`, so serialising may stop there.
    pub const REFERENCE: u32 = 1;
    /// A cycle of references can be reached from the target.
    pub const ENDLESS: u32 = 2;
    pub const OPEN: u32 = 4;
    pub const FLAG_BITS: u32 = 3;
}

pub const ROOT_CHUNK: u32 = 0;
/// Holds the skeleton; `spec.paths` links to it.
pub const SKELETON_CHUNK: u32 = 1;

#[derive(Clone, Debug, Default)]
pub struct Chunk {
    pub text: Range<u32>,
    /// The `$ref` that reaches it, as a JSON string.
    pub name: Range<u32>,
    /// Bytes that it adds to serialised output: with everything inlined if it is closed, else its own.
    pub weight: u32,
}

/// Where one path and its item lie within the skeleton.
pub struct PathEntry {
    /// The path as a JSON string.
    pub key: Range<u32>,
    pub item: Range<u32>,
}

const CHUNK_WORDS: usize = 5;
const PATH_WORDS: usize = 4;
const TRAILER_WORDS: usize = 3;

/// Appends the tables to the text.
pub fn assemble(mut text: Vec<u8>, chunks: &[Chunk], mut paths: Vec<PathEntry>, allowance: u32) -> Vec<u8> {
    paths.sort_by(|a, b| slice(&text, a.key.start, a.key.end).cmp(slice(&text, b.key.start, b.key.end)));
    let chunk_words = chunks.iter().flat_map(|c| [c.text.start, c.text.end, c.name.start, c.name.end, c.weight]);
    let path_words = paths.iter().flat_map(|p| [p.key.start, p.key.end, p.item.start, p.item.end]);
    let trailer = [chunks.len() as u32, paths.len() as u32, allowance];
    text.extend(chunk_words.chain(path_words).chain(trailer).flat_map(u32::to_le_bytes));
    text
}

fn slice(bytes: &[u8], start: u32, end: u32) -> &[u8] {
    &bytes[start as usize..end as usize]
}

/// Writes `text` as a JSON string of ASCII alone, which V8 can parse in place.
pub fn write_string(out: &mut Vec<u8>, text: &str) {
    let start = out.len();
    serde_json::to_writer(&mut *out, text).expect("writing to memory");
    if text.is_ascii() {
        return;
    }
    let quoted = String::from_utf8(out.split_off(start)).expect("JSON is UTF-8");
    for unit in quoted.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => out.push(byte),
            _ => out.extend_from_slice(format!("\\u{unit:04x}").as_bytes()),
        }
    }
}

/// A view of an image. It comes from the gate, which workers trust.
#[derive(Clone, Copy)]
pub struct Image<'a> {
    bytes: &'a [u8],
    chunks: &'a [[[u8; 4]; CHUNK_WORDS]],
    paths: &'a [[[u8; 4]; PATH_WORDS]],
    /// Bytes of referenced content that serialising one operation may inline.
    pub allowance: u32,
}

impl<'a> Image<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let (rest, trailer) = bytes.as_rchunks::<4>().1.split_last_chunk::<TRAILER_WORDS>().expect("an image");
        let [chunk_count, path_count, allowance] = trailer.map(u32::from_le_bytes);
        let (rest, paths) = rest.split_at(rest.len() - path_count as usize * PATH_WORDS);
        let chunks = &rest[rest.len() - chunk_count as usize * CHUNK_WORDS..];
        Self { bytes, chunks: chunks.as_chunks().0, paths: paths.as_chunks().0, allowance }
    }

    fn chunk(self, id: u32) -> [u32; CHUNK_WORDS] {
        self.chunks.get(id as usize).map_or([0; CHUNK_WORDS], |words| words.map(u32::from_le_bytes))
    }

    pub fn chunk_count(self) -> u32 {
        self.chunks.len() as u32
    }

    pub fn text(self, id: u32) -> &'a [u8] {
        let [start, end, ..] = self.chunk(id);
        slice(self.bytes, start, end)
    }

    pub fn name(self, id: u32) -> &'a [u8] {
        let [_, _, start, end, _] = self.chunk(id);
        slice(self.bytes, start, end)
    }

    pub fn weight(self, id: u32) -> u32 {
        self.chunk(id)[4]
    }

    /// One path's item, so that a lookup need not parse the whole skeleton.
    pub fn path_item(self, path: &str) -> Option<&'a [u8]> {
        let mut wanted = Vec::new();
        write_string(&mut wanted, path);
        let part = |start, end| slice(self.bytes, u32::from_le_bytes(start), u32::from_le_bytes(end));
        let found = self.paths.binary_search_by(|entry| part(entry[0], entry[1]).cmp(&wanted)).ok()?;
        Some(part(self.paths[found][2], self.paths[found][3]))
    }
}
