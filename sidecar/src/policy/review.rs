//! What the rules come to for a whole spec: what is left of it, and which rules do not do what they seem to.

use std::collections::HashSet;

use codemode_api::{Problem, Reason, UnlistedPaths};
use codemode_catalog::{
    Catalog, Operation, Segment, Strictness, is_multi_segment, nearest, placeholders, template_segments,
};

use super::{Policy, is_read, rule::Rule, spelling};

const MAX_LISTED: usize = 5;

/// A path of the operation, with values that only a wildcard matches. With `spread`, two where slashes may be.
pub fn sample_path(operation: Operation, spread: bool) -> String {
    let value = |name| if spread && is_multi_segment(operation, name) { "{}/{}" } else { "{}" };
    placeholders(operation.template()).flat_map(|(literal, name)| [literal, name.map_or("", value)]).collect()
}

/// The first few, for a message.
pub fn some_of(items: impl Iterator<Item = String>) -> Option<String> {
    let items: Vec<_> = items.collect();
    let more = items.len().checked_sub(MAX_LISTED).filter(|more| *more > 0).map(|more| format!(" and {more} more"));
    (!items.is_empty()).then(|| items[..items.len().min(MAX_LISTED)].join(", ") + &more.unwrap_or_default())
}

fn check_globs(list: &str, rules: &[codemode_api::Rule]) -> Result<(), Problem> {
    for (index, rule) in rules.iter().enumerate() {
        let is_mixed = |glob: &&String| glob.split('/').any(|segment| segment != "**" && segment.contains("**"));
        if let Some(glob) = rule.paths.iter().find(is_mixed) {
            return Err(Reason::PolicyInvalid.because(format!(
                "policy.{list}[{index}] has the path {glob}, but ** must be a whole segment, as in /admin/** or /**/*.json."
            )));
        }
    }
    Ok(())
}

/// The spec is remote, so a name that it has dropped must not quietly turn a deny rule off.
fn check_names(rules: &[codemode_api::Rule], catalog: &Catalog) -> Result<(), Problem> {
    let tags: HashSet<&str> = catalog.operations().flat_map(Operation::tags).collect();
    let ids: HashSet<&str> = catalog.operations().map(Operation::id).collect();
    for (index, rule) in rules.iter().enumerate() {
        for (what, names, known) in [("tag", &rule.tags, &tags), ("operation id", &rule.operation_ids, &ids)] {
            if let Some(name) = names.iter().find(|name| !known.contains(name.as_str())) {
                let similar = nearest(name, known.iter().map(|known| (known.to_string(), *known)), 3).join(", ");
                return Err(Reason::PolicyInvalid.because(format!(
                    "policy.deny[{index}] names the {what} {name}, which no operation has. Correct or remove it. Nearest: {similar}"
                )));
            }
        }
    }
    Ok(())
}

impl Policy {
    /// Refuses rules that cannot be trusted, and returns warnings of those that are only suspect.
    pub(super) fn review(&self, written: &codemode_api::Policy, catalog: &Catalog) -> Result<Vec<String>, Problem> {
        check_globs("allow", &written.allow).and(check_globs("deny", &written.deny))?;
        check_names(&written.deny, catalog)?;
        let unused = |rules: &[Rule]| if catalog.is_openapi() { Vec::from_iter(0..rules.len()) } else { Vec::new() };
        let (mut idle_allow, mut idle_deny) = (unused(&self.allow), unused(&self.deny));
        for operation in catalog.operations() {
            if idle_allow.is_empty() && idle_deny.is_empty() {
                break;
            }
            let (template, could_deny) =
                (template_segments(operation, Strictness::Exact, true), self.could_deny(operation));
            idle_allow.retain(|index| !self.allow[*index].could_match(operation, &template, false));
            idle_deny.retain(|index| !could_deny(&self.deny[*index]));
        }
        if let Some(index) = idle_deny.iter().find(|index| self.deny[**index].is_by_name()) {
            return Err(Reason::PolicyInvalid
                .because(format!("policy.deny[{index}] matches no operation. Correct or remove it.")));
        }
        let idle = idle_allow.iter().map(|index| format!("policy.allow[{index}]"));
        let idle = some_of(idle.chain(idle_deny.iter().map(|index| format!("policy.deny[{index}]"))));
        Ok(Vec::from_iter(idle.map(|rules| format!("No operation of the spec matches {rules}; check the spelling"))))
    }

    /// Whether some request to the operation can be allowed.
    pub(super) fn could_allow(&self, catalog: &Catalog, operation: Operation) -> bool {
        let (method, base) = (operation.method, self.servers.base(Some(operation.index)));
        let escapes_deny = |spread| {
            let path = format!("{}{}", base.prefix(), sample_path(operation, spread));
            self.check_deny(catalog, method, base.url(), &path).is_ok()
        };
        let is_open = |other: Operation| {
            let template = template_segments(other, Strictness::Exact, true);
            self.allow.iter().any(|rule| rule.could_match(other, &template, false))
        };
        let ties = || self.likeliest(&self.exact, catalog, method, &spelling::exact(&sample_path(operation, false)));
        (!self.read_only || is_read(method))
            && (self.deny.is_empty() || escapes_deny(false) || escapes_deny(true))
            && (self.allow.is_empty() || is_open(operation) && ties().all(is_open))
    }

    /// Tells whether a deny rule matches some path of the operation, with its server's prefix or without.
    fn could_deny<'c>(&self, operation: Operation<'c>) -> impl Fn(&Rule) -> bool + use<'c> {
        let below = template_segments(operation, Strictness::Loose, true);
        let prefix = self.servers.base(Some(operation.index)).prefix().to_lowercase();
        let whole: Vec<_> = prefix.split('/').skip(1).map(Segment::parse).chain(below.clone()).collect();
        move |rule| {
            rule.could_match(operation, &below, false)
                || (whole.len() > below.len() && rule.could_match(operation, &whole, true))
        }
    }

    /// The deny rules that name the operation, and match some of its paths.
    pub fn denying_in_part(&self, operation: Operation) -> HashSet<usize> {
        let could_deny = self.could_deny(operation);
        let applies = |rule: &Rule| rule.is_by_name() && could_deny(rule);
        (0..self.deny.len()).filter(|index| applies(&self.deny[*index])).collect()
    }

    /// Whether some request that is not a read can be allowed.
    pub fn could_write(&self, catalog: &Catalog) -> bool {
        let is_unlisted_open = self.unlisted == UnlistedPaths::Allow
            && (self.allow.is_empty() || self.allow.iter().any(Rule::could_match_unlisted_write));
        let is_open_write = |operation: Operation| self.is_visible(operation.index) && !is_read(operation.method);
        !self.read_only && (is_unlisted_open || catalog.operations().any(is_open_write))
    }
}
