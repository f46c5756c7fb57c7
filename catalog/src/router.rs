//! Finds the operations that a concrete path could mean, in time linear in the path.

use foldhash::HashMap;

use crate::{Catalog, Operation, is_multi_segment};

/// One segment of a path template, or of a glob.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Segment {
    Literal(String),
    /// The literal parts around one or more placeholders.
    Pattern(Vec<String>),
    /// Any number of segments.
    Many,
}

/// Splits a template into pairs of literal text and the placeholder that follows it.
pub fn placeholders(template: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    let mut rest = Some(template);
    std::iter::from_fn(move || {
        let text = rest.take()?;
        let split = text.split_once('{').and_then(|(before, after)| Some((before, after.split_once('}')?)));
        let Some((before, (name, after))) = split else { return Some((text, None)) };
        rest = Some(after);
        Some((before, Some(name)))
    })
}

impl Segment {
    pub fn parse(text: &str) -> Self {
        let decode = |part| percent_encoding::percent_decode_str(part).decode_utf8_lossy().into_owned();
        let mut parts: Vec<String> = placeholders(text).map(|(literal, _)| decode(literal)).collect();
        if parts.len() == 1 { Self::Literal(parts.remove(0)) } else { Self::Pattern(parts) }
    }

    pub fn matches(&self, text: &str) -> bool {
        match self {
            Self::Literal(literal) => literal == text,
            Self::Many => true,
            Self::Pattern(parts) => {
                let [first, middle @ .., last] = parts.as_slice() else { return false };
                let inside = text.strip_prefix(first.as_str()).and_then(|rest| rest.strip_suffix(last.as_str()));
                let skip = |rest: &'_ str, part: &String| rest.find(part.as_str()).map(|at| at + part.len());
                !text.is_empty()
                    && inside.is_some_and(|inside| {
                        middle.iter().try_fold(0, |at, part| Some(at + skip(&inside[at..], part)?)).is_some()
                    })
            }
        }
    }

    /// Whether some one segment matches both. It errs towards yes.
    pub fn overlaps(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Literal(text), segment) | (segment, Self::Literal(text)) => segment.matches(text),
            _ => true,
        }
    }

    /// Higher is more specific.
    fn rank(&self) -> usize {
        match self {
            Self::Literal(_) => usize::MAX,
            Self::Pattern(parts) => 1 + parts.iter().map(String::len).sum::<usize>(),
            Self::Many => 0,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Strictness {
    Exact,
    /// Templates are in lower case and have no empty segments; so must the paths be.
    Loose,
}

#[derive(Default)]
struct Branch {
    literals: HashMap<String, usize>,
    wildcards: indexmap::IndexMap<Segment, usize>,
    repeats: bool,
    operations: Vec<usize>,
}

pub struct Router {
    branches: Vec<Branch>,
    /// By operation: how specific each of its segments is.
    ranks: Vec<Vec<usize>>,
}

impl Router {
    pub fn new(catalog: &Catalog, strictness: Strictness) -> Self {
        let mut router = Self { branches: vec![Branch::default()], ranks: Vec::new() };
        for operation in catalog.operations() {
            let [single, multiple] = [false, true].map(|spread| template_segments(operation, strictness, spread));
            router.ranks.push(multiple.iter().map(Segment::rank).collect());
            for segments in (single != multiple).then_some(single).into_iter().chain([multiple]) {
                let end = segments.into_iter().fold(0, |at, segment| router.child(at, segment));
                router.branches[end].operations.push(operation.index);
            }
        }
        router
    }

    fn child(&mut self, parent: usize, segment: Segment) -> usize {
        let (next, repeats) = (self.branches.len(), segment == Segment::Many);
        let child = *match segment {
            Segment::Literal(text) => self.branches[parent].literals.entry(text).or_insert(next),
            wildcard => self.branches[parent].wildcards.entry(wildcard).or_insert(next),
        };
        if child == next {
            self.branches.push(Branch { repeats, ..Branch::default() });
        }
        child
    }

    /// The operations, of any method, whose template matches these decoded segments. The most specific is first.
    pub fn matches(&self, segments: &[impl AsRef<str>]) -> Vec<usize> {
        let mut active = vec![0];
        for text in segments.iter().map(AsRef::as_ref) {
            let mut next = Vec::new();
            for &at in &active {
                let branch = &self.branches[at];
                next.extend(branch.literals.get(text));
                next.extend(
                    branch.wildcards.iter().filter(|(segment, _)| segment.matches(text)).map(|(_, child)| child),
                );
                next.extend(branch.repeats.then_some(at));
            }
            next.sort_unstable();
            next.dedup();
            active = next;
        }
        let mut found: Vec<usize> = active.iter().flat_map(|&at| &self.branches[at].operations).copied().collect();
        found.sort_by(|&a, &b| self.ranks[b].cmp(&self.ranks[a]).then(a.cmp(&b)));
        found.dedup();
        found
    }

    /// Whether two operations are equally specific, so that a path which matches both could mean either.
    pub fn ties(&self, a: usize, b: usize) -> bool {
        self.ranks[a] == self.ranks[b]
    }
}

/// With `spread`, placeholders that may hold slashes span several segments.
pub fn template_segments(operation: Operation, strictness: Strictness, spread: bool) -> Vec<Segment> {
    let template = operation.template();
    let texts = template.strip_prefix('/').unwrap_or(template).split('/');
    let mut segments = Vec::new();
    for text in texts.filter(|text| strictness == Strictness::Exact || !text.is_empty()) {
        let mut segment = match strictness {
            Strictness::Exact => Segment::parse(text),
            Strictness::Loose => Segment::parse(&text.to_lowercase()),
        };
        if spread && placeholders(text).any(|(_, name)| name.is_some_and(|name| is_multi_segment(operation, name))) {
            // Text around the placeholder, as in `{+name}:cancel`, must be at the far end of several segments.
            let suffix = match &segment {
                Segment::Pattern(parts) => parts.last().filter(|last| !last.is_empty()).cloned(),
                _ => None,
            };
            segment = match suffix {
                Some(suffix) => {
                    segments.push(Segment::Many);
                    Segment::Pattern(vec![String::new(), suffix])
                }
                None => Segment::Many,
            };
        }
        segments.push(segment);
    }
    segments
}
