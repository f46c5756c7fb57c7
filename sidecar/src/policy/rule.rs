//! One rule of `policy.allow` or `policy.deny`.

use codemode_catalog::{Operation, Segment};

use super::is_read;

pub struct Rule {
    methods: Vec<String>,
    globs: Vec<Vec<Segment>>,
    /// A literal segment of each glob, if each has one. Most of a long list of rules are ruled out by these alone.
    anchors: Vec<String>,
    tags: Vec<String>,
    operation_ids: Vec<String>,
}

fn empty_or_any<T>(list: &[T], test: impl FnMut(&T) -> bool) -> bool {
    list.is_empty() || list.iter().any(test)
}

impl Rule {
    pub fn new(source: &codemode_api::Rule, fold_case: fn(&str) -> String) -> Self {
        let segment = |text: &str| if text == "**" { Segment::Many } else { Segment::parse(&text.replace('*', "{}")) };
        let glob = |text: &String| fold_case(text).split('/').filter(|part| !part.is_empty()).map(segment).collect();
        let globs: Vec<Vec<Segment>> = source.paths.iter().map(glob).collect();
        let anchor = |glob: &Vec<Segment>| {
            glob.iter()
                .rev()
                .find_map(|segment| if let Segment::Literal(text) = segment { Some(text.clone()) } else { None })
        };
        Self {
            methods: source.methods.iter().map(|method| method.to_ascii_uppercase()).collect(),
            anchors: globs.iter().map(anchor).collect::<Option<_>>().unwrap_or_default(),
            globs,
            tags: source.tags.clone(),
            operation_ids: source.operation_ids.clone(),
        }
    }

    /// Whether it depends on what the spec calls things.
    pub fn is_by_name(&self) -> bool {
        !self.tags.is_empty() || !self.operation_ids.is_empty()
    }

    pub fn could_match_unlisted_write(&self) -> bool {
        !self.is_by_name() && empty_or_any(&self.methods, |method| !is_read(method))
    }

    pub fn matches(&self, method: &str, path: &[String], operation: Option<Operation>) -> bool {
        self.matches_path(method, path, false, operation)
    }

    /// If the path `holds_prefix`, a glob of wildcards alone does not count: `/*/*` is not meant for `/v1/users`.
    pub fn matches_path(
        &self,
        method: &str,
        path: &[String],
        holds_prefix: bool,
        operation: Option<Operation>,
    ) -> bool {
        let path = path.strip_suffix(&[String::new()]).unwrap_or(path);
        empty_or_any(&self.anchors, |anchor| path.contains(anchor))
            && self.names(method, operation)
            && self.any_glob(holds_prefix, |glob| glob_matches(glob, path, |segment, text| segment.matches(text)))
    }

    /// Whether some values for the placeholders of the operation's `template` would match.
    pub fn could_match(&self, operation: Operation, template: &[Segment], holds_prefix: bool) -> bool {
        let template = template.strip_suffix(&[Segment::Literal(String::new())]).unwrap_or(template);
        self.names(operation.method, Some(operation)) && self.any_glob(holds_prefix, |glob| overlap(glob, template))
    }

    fn any_glob(&self, needs_text: bool, test: impl Fn(&[Segment]) -> bool) -> bool {
        let has_text = |segment: &Segment| match segment {
            Segment::Literal(_) => true,
            Segment::Pattern(parts) => parts.iter().any(|part| !part.is_empty()),
            Segment::Many => false,
        };
        empty_or_any(&self.globs, |glob| (!needs_text || glob.iter().any(has_text)) && test(glob))
    }

    fn names(&self, method: &str, operation: Option<Operation>) -> bool {
        empty_or_any(&self.methods, |listed| listed == method || (method, listed.as_str()) == ("HEAD", "GET"))
            && empty_or_any(&self.operation_ids, |id| operation.is_some_and(|operation| operation.id() == id))
            && empty_or_any(&self.tags, |tag| operation.is_some_and(|operation| operation.tags().any(|own| own == tag)))
    }
}

/// Whether some path matches both.
fn overlap(a: &[Segment], b: &[Segment]) -> bool {
    match [a, b].map(|segments| segments.contains(&Segment::Many)) {
        // Each takes up the other's middle, so only their ends must agree.
        [true, true] => {
            let is_fixed = |pair: &(&Segment, &Segment)| *pair.0 != Segment::Many && *pair.1 != Segment::Many;
            let (starts, ends) = (a.iter().zip(b), a.iter().rev().zip(b.iter().rev()));
            starts.take_while(is_fixed).chain(ends.take_while(is_fixed)).all(|(a, b)| a.overlaps(b))
        }
        [_, false] => glob_matches(a, b, Segment::overlaps),
        [false, true] => glob_matches(b, a, Segment::overlaps),
    }
}

/// Backtracks only to the latest `**`, which is enough and keeps the time polynomial.
fn glob_matches<T>(glob: &[Segment], path: &[T], test: impl Fn(&Segment, &T) -> bool) -> bool {
    let (mut in_glob, mut in_path, mut retry) = (0, 0, None);
    while in_path < path.len() {
        match (glob.get(in_glob), retry) {
            (Some(Segment::Many), _) => (in_glob, retry) = (in_glob + 1, Some((in_glob + 1, in_path))),
            (Some(segment), _) if test(segment, &path[in_path]) => (in_glob, in_path) = (in_glob + 1, in_path + 1),
            (_, Some((after, skipped))) => (in_glob, in_path, retry) = (after, skipped + 1, Some((after, skipped + 1))),
            (_, None) => return false,
        }
    }
    glob[in_glob..].iter().all(|segment| *segment == Segment::Many)
}
