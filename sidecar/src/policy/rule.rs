//! One rule of `policy.allow` or `policy.deny`.

use std::collections::HashSet;

use codemode_api::{Problem, Reason};
use codemode_catalog::{Catalog, Operation, Segment, nearest};

pub struct Rule {
    methods: Vec<String>,
    globs: Vec<Vec<Segment>>,
    /// A literal segment of each glob, if each has one. Most of a long list of rules are ruled out by these alone.
    anchors: Vec<String>,
    tags: Vec<String>,
    operation_ids: Vec<String>,
}

/// The spec is remote, so a name that it has dropped must not quietly turn a rule off.
pub fn denying(rules: &[codemode_api::Rule], catalog: &Catalog) -> Result<Vec<Rule>, Problem> {
    let tags: HashSet<&str> = catalog.operations().flat_map(Operation::tags).collect();
    let ids: HashSet<&str> = catalog.operations().map(Operation::id).collect();
    let compile = |(index, source): (usize, &codemode_api::Rule)| {
        for (what, names, known) in [("tag", &source.tags, &tags), ("operation id", &source.operation_ids, &ids)] {
            if let Some(name) = names.iter().find(|name| !known.contains(name.as_str())) {
                let similar = nearest(name, known.iter().map(|known| (known.to_string(), *known)), 3).join(", ");
                let message = format!(
                    "policy.deny[{index}] names the {what} {name}, which no operation has. Correct or remove it. Nearest: {similar}"
                );
                return Err(Reason::PolicyInvalid.because(message));
            }
        }
        let rule = Rule::new(source, str::to_lowercase);
        let is_by_name = !rule.tags.is_empty() || !rule.operation_ids.is_empty();
        let template = |operation: Operation| super::spelling::exact(&operation.template().to_lowercase());
        if is_by_name && !catalog.operations().any(|operation| rule.could_match(operation, &template(operation))) {
            return Err(Reason::PolicyInvalid
                .because(format!("policy.deny[{index}] matches no operation. Correct or remove it.")));
        }
        Ok(rule)
    };
    rules.iter().enumerate().map(compile).collect()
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

    pub fn matches(&self, method: &str, path: &[String], operation: Option<Operation>) -> bool {
        (self.anchors.is_empty() || self.anchors.iter().any(|anchor| path.contains(anchor)))
            && self.matches_by(method, path, operation, Segment::matches)
    }

    /// Whether some values for the operation's placeholders would match.
    pub fn could_match(&self, operation: Operation, template: &[String]) -> bool {
        self.matches_by(operation.method, template, Some(operation), |segment, text| {
            text.contains('{') || segment.matches(text)
        })
    }

    fn matches_by(
        &self,
        method: &str,
        path: &[String],
        operation: Option<Operation>,
        test: fn(&Segment, &str) -> bool,
    ) -> bool {
        fn empty_or_any<T>(list: &[T], test: impl FnMut(&T) -> bool) -> bool {
            list.is_empty() || list.iter().any(test)
        }
        let path = path.strip_suffix(&[String::new()]).unwrap_or(path);
        empty_or_any(&self.methods, |listed| listed == method || (method, listed.as_str()) == ("HEAD", "GET"))
            && empty_or_any(&self.globs, |glob| glob_matches(glob, path, test))
            && empty_or_any(&self.operation_ids, |id| operation.is_some_and(|operation| operation.id() == id))
            && empty_or_any(&self.tags, |tag| operation.is_some_and(|operation| operation.tags().any(|own| own == tag)))
    }
}

/// Backtracks only to the latest `**`, which is enough and keeps the time polynomial.
fn glob_matches(glob: &[Segment], path: &[String], test: fn(&Segment, &str) -> bool) -> bool {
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
