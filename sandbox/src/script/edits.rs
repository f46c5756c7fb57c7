//! Changes to code that keep every line in its place, and the way back from a changed position.

use oxc_span::Span;

pub struct Edits {
    /// How far the parser's offsets are ahead of the code's.
    shift: usize,
    blanks: Vec<(usize, usize)>,
    insertions: Vec<(usize, String)>,
}

/// Spaces as wide as `text`, as V8 counts columns.
pub fn blanked(text: &str) -> String {
    text.encode_utf16().map(|unit| if unit == u16::from(b'\n') { '\n' } else { ' ' }).collect()
}

impl Edits {
    pub fn new(shift: usize) -> Self {
        Self { shift, blanks: Vec::new(), insertions: Vec::new() }
    }

    fn offset(&self, parsed: u32) -> usize {
        (parsed as usize).saturating_sub(self.shift)
    }

    pub fn blank(&mut self, span: Span) {
        self.blanks.push((self.offset(span.start), self.offset(span.end)));
    }

    /// `text` is ASCII on one line.
    pub fn insert(&mut self, at: u32, text: impl Into<String>) {
        self.insertions.push((self.offset(at), text.into()));
    }

    pub fn apply(&mut self, source: &str) -> String {
        self.insertions.sort_by_key(|(at, _)| *at);
        let mut is_blank = vec![false; source.len()];
        for &(start, end) in &self.blanks {
            is_blank[start..end].fill(true);
        }
        let (mut out, mut insertions) = (String::with_capacity(source.len() + 32), self.insertions.iter().peekable());
        for (at, c) in source.char_indices().chain([(source.len(), ' ')]) {
            while let Some((_, text)) = insertions.next_if(|(offset, _)| *offset <= at) {
                out += text;
            }
            match is_blank.get(at) {
                Some(true) => out += &blanked(c.encode_utf8(&mut [0; 4])),
                _ => out.push(c),
            }
        }
        out
    }

    /// The offset in `source` of a line and column, from 1, in the applied text.
    pub fn original_offset(&self, source: &str, line: usize, column: usize) -> Option<usize> {
        let start: usize = source.split_inclusive('\n').take(line.checked_sub(1)?).map(str::len).sum();
        let mut insertions = self.insertions.iter().skip_while(|(at, _)| *at < start).peekable();
        let mut passed = 0;
        for (at, c) in source[start..].char_indices() {
            while let Some((_, text)) = insertions.next_if(|(offset, _)| *offset <= start + at) {
                passed += text.len();
            }
            passed += c.len_utf16();
            if passed >= column || c == '\n' {
                return Some(start + at);
            }
        }
        None
    }
}
