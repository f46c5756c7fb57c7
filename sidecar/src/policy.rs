//! Decides each request, on the URL that will really be sent. Only this module can make a [`Cleared`].

pub mod origin;
mod refusal;
mod review;
mod rule;
pub mod servers;
pub mod spelling;
mod suggest;

use codemode_api::{CodemodeApiSpec, Problem, UnlistedPaths};
use codemode_catalog::{Catalog, Operation, Router, Strictness};
use http::{HeaderMap, Method};
pub use refusal::Refusal;
pub use review::{sample_path, some_of};
use url::Url;

use self::{origin::Origins, rule::Rule, servers::Servers};
use crate::request::Draft;

/// A request that policy allows. It cannot be changed afterwards.
pub struct Cleared {
    draft: Draft,
    operation: Option<usize>,
    is_anonymous: bool,
}

impl Cleared {
    pub fn draft(&self) -> &Draft {
        &self.draft
    }

    pub fn operation(&self) -> Option<usize> {
        self.operation
    }

    pub fn is_anonymous(&self) -> bool {
        self.is_anonymous
    }
}

pub struct Policy {
    pub origins: Origins,
    pub servers: Servers,
    pub warnings: Vec<String>,
    read_only: bool,
    pub unlisted: UnlistedPaths,
    allow: Vec<Rule>,
    /// The same in lower case, for lenient readings.
    allow_leniently: Vec<Rule>,
    deny: Vec<Rule>,
    exact: Router,
    loose: Router,
    /// By operation: whether some request to it can be allowed.
    visible: Vec<bool>,
}

pub fn is_read(method: &str) -> bool {
    matches!(method, "GET" | "HEAD" | "OPTIONS")
}

/// Servers answer HEAD with their handler for GET.
fn serves(operation: Operation, method: &str) -> bool {
    operation.method == method || (method, operation.method) == ("HEAD", "GET")
}

/// Among operations with one template, the one whose marks the request has; failing that, the only one.
fn best_marked<'c>(ties: std::vec::IntoIter<Operation<'c>>, query: &str, headers: &HeaderMap) -> Option<Operation<'c>> {
    if let [only] = ties.as_slice() {
        return Some(*only);
    }
    let has = |(name, value): (&str, Option<&str>)| {
        let in_query = url::form_urlencoded::parse(query.as_bytes())
            .any(|pair| pair.0 == name && value.is_none_or(|value| pair.1 == value));
        in_query || headers.get(name).is_some_and(|given| value.is_none_or(|value| given == value))
    };
    ties.rev().filter(|operation| operation.marks().all(has)).max_by_key(|operation| operation.marks().count())
}

impl Policy {
    pub fn new(spec: &CodemodeApiSpec, catalog: &Catalog, location: &Url) -> Result<Self, Problem> {
        let origins = Origins::new(spec)?;
        let mut policy = Self {
            servers: Servers::new(spec, &origins, catalog, location)?,
            origins,
            read_only: spec.policy.read_only,
            unlisted: spec.policy.unlisted_paths,
            allow: spec.policy.allow.iter().map(|rule| Rule::new(rule, str::to_owned)).collect(),
            allow_leniently: spec.policy.allow.iter().map(|rule| Rule::new(rule, str::to_lowercase)).collect(),
            deny: spec.policy.deny.iter().map(|rule| Rule::new(rule, str::to_lowercase)).collect(),
            exact: Router::new(catalog, Strictness::Exact),
            loose: Router::new(catalog, Strictness::Loose),
            visible: Vec::new(),
            warnings: Vec::new(),
        };
        policy.warnings = policy.review(&spec.policy, catalog)?;
        policy.warnings.extend(policy.servers.warning(spec, catalog));
        policy.visible = catalog.operations().map(|operation| policy.could_allow(catalog, operation)).collect();
        Ok(policy)
    }

    pub fn has_rules(&self) -> bool {
        self.read_only || !self.allow.is_empty() || !self.deny.is_empty()
    }

    /// Whether a request could be refused for its method.
    pub fn minds_methods(&self) -> bool {
        self.has_rules() || self.unlisted == UnlistedPaths::Deny
    }

    pub fn has_allow_rules(&self) -> bool {
        !self.allow.is_empty()
    }

    pub fn is_visible(&self, operation: usize) -> bool {
        self.visible[operation]
    }

    /// The operation that a path below a server, with its query, most likely means.
    pub fn find<'c>(&self, catalog: &'c Catalog, method: &str, path: &str, query: &str) -> Option<Operation<'c>> {
        best_marked(self.likeliest(&self.exact, catalog, method, &spelling::exact(path)), query, &HeaderMap::new())
    }

    /// Whether the URL is that of some operation.
    pub fn is_listed(&self, catalog: &Catalog, method: &str, url: &Url) -> bool {
        let matches = |path| self.likeliest(&self.exact, catalog, method, &spelling::exact(path)).len() > 0;
        self.servers.containing(url).any(|(_, path)| matches(path))
    }

    /// The most specific match, and any that are just as specific.
    fn likeliest<'c>(
        &self,
        router: &Router,
        catalog: &'c Catalog,
        method: &str,
        segments: &[String],
    ) -> std::vec::IntoIter<Operation<'c>> {
        let matches = router.matches(segments).into_iter().map(|index| catalog.operation(index));
        let mut matches: Vec<_> = matches.filter(|operation| serves(*operation, method)).collect();
        if let Some(best) = matches.first().map(|best| best.index) {
            matches.retain(|operation| router.ties(best, operation.index));
            if matches.iter().any(|operation| operation.method == method) {
                matches.retain(|operation| operation.method == method);
            }
        }
        matches.into_iter()
    }

    /// `next_page_of` is the operation whose response named this very URL as its next page.
    pub fn clear(&self, catalog: &Catalog, draft: Draft, next_page_of: Option<usize>) -> Result<Cleared, Refusal> {
        self.decide(catalog, draft, next_page_of).map_err(|refusal| self.with_suggestions(catalog, refusal))
    }

    /// The same without suggestions, which take far longer.
    pub fn decide(&self, catalog: &Catalog, draft: Draft, next_page_of: Option<usize>) -> Result<Cleared, Refusal> {
        let (method, url) = (draft.method.as_str(), &draft.url);
        let is_anonymous = !self.origins.is_allowed(url);
        if is_anonymous && !self.origins.is_anonymous(url) {
            return Err(Refusal::Host {
                origin: url.origin().ascii_serialization(),
                allowed: self.origins.to_string(),
            });
        }
        self.check_method(method)?;
        spelling::check(url.path())?;
        if draft.overrides_method && (is_anonymous || self.minds_methods()) {
            return Err(Refusal::MethodOverride);
        }
        if is_anonymous {
            let is_plain_read = matches!(draft.method, Method::GET | Method::HEAD) && draft.body.is_none();
            return if is_plain_read {
                Ok(Cleared { draft, operation: None, is_anonymous })
            } else {
                Err(Refusal::AnonymousWrite)
            };
        }
        self.check_deny(catalog, method, url, url.path())?;
        let (path, operation) = self.locate(catalog, &draft)?;
        let operation = match (operation, next_page_of.filter(|_| draft.method == Method::GET)) {
            (None, Some(earlier)) => self.check_lenient_readings(catalog, method, path, &[]).map(|()| Some(earlier))?,
            (None, None) if self.unlisted == UnlistedPaths::Deny => {
                return Err(Refusal::Unlisted {
                    method: method.to_owned(),
                    path: path.to_owned(),
                    nearest: String::new(),
                });
            }
            _ => {
                self.check_allow(catalog, method, path)?;
                operation
            }
        };
        Ok(Cleared { draft, operation, is_anonymous })
    }

    /// The path below the server that the URL is on, and its operation.
    fn locate<'d>(&self, catalog: &Catalog, draft: &'d Draft) -> Result<(&'d str, Option<usize>), Refusal> {
        let mut unlisted = None;
        for (base, path) in self.servers.containing(&draft.url) {
            let is_general = self.servers.is_general(base);
            let ties = self.likeliest(&self.exact, catalog, draft.method.as_str(), &spelling::exact(path));
            let named = ties.clone().find(|operation| Some(operation.index) == draft.operation);
            let marked = best_marked(ties.clone(), draft.url.query().unwrap_or_default(), &draft.headers);
            let is_plainer =
                |named: &Operation| marked.is_some_and(|marked| marked.marks().count() > named.marks().count());
            let operation = named.filter(|named| !is_plainer(named)).or(marked).or(ties.as_slice().first().copied());
            match operation.filter(|operation| is_general || self.servers.base(Some(operation.index)) == base) {
                Some(operation) => return Ok((path, Some(operation.index))),
                None => unlisted = unlisted.or(is_general.then_some((path, None))),
            }
        }
        unlisted.ok_or_else(|| Refusal::OutsideBase(self.servers.base(None).to_string()))
    }

    fn check_method(&self, method: &str) -> Result<(), Refusal> {
        match method {
            "TRACE" | "TRACK" | "CONNECT" => Err(Refusal::Method(method.to_owned())),
            _ if self.read_only && !is_read(method) => Err(Refusal::ReadOnly(method.to_owned())),
            _ => Ok(()),
        }
    }

    /// Tries every way in which a server might read the whole path, below every known prefix.
    fn check_deny(&self, catalog: &Catalog, method: &str, origin: &Url, full_path: &str) -> Result<(), Refusal> {
        if self.deny.is_empty() {
            return Ok(());
        }
        for reading in spelling::readings(full_path) {
            // A rule or a template may be written with the prefix, if it has more than wildcards to go by.
            let whole = (reading.as_slice(), !self.servers.serves_root_of(origin));
            let paths: Vec<_> =
                self.servers.below_any_prefix(&reading).map(|path| (path, false)).chain([whole]).collect();
            let meanings = paths.iter().flat_map(|&(path, holds_prefix)| {
                let operations = self.loose.matches(path).into_iter().map(|index| catalog.operation(index));
                operations.filter(move |operation| !(holds_prefix && operation.template().starts_with("/{")))
            });
            let meanings: Vec<_> = meanings.filter(|meant| serves(*meant, method)).map(Some).chain([None]).collect();
            let applies = |rule: &Rule| {
                paths.iter().any(|&(path, holds_prefix)| {
                    meanings.iter().any(|meant| rule.matches_path(method, path, holds_prefix, *meant))
                })
            };
            if let Some(index) = self.deny.iter().position(applies) {
                return Err(Refusal::Denied(index));
            }
        }
        Ok(())
    }

    /// Whatever the path most likely means must be allowed, both as it is written and as a lenient server reads it.
    fn check_allow(&self, catalog: &Catalog, method: &str, path: &str) -> Result<(), Refusal> {
        if self.allow.is_empty() {
            return Ok(());
        }
        let segments = spelling::exact(path);
        let mut meanings: Vec<_> = self.likeliest(&self.exact, catalog, method, &segments).map(Some).collect();
        if meanings.is_empty() {
            meanings.push(None);
        }
        let is_allowed =
            |meant: Option<Operation>| self.allow.iter().any(|rule| rule.matches(method, &segments, meant));
        if !meanings.iter().copied().all(is_allowed) {
            return Err(Refusal::NotAllowed);
        }
        self.check_lenient_readings(
            catalog,
            method,
            path,
            &meanings.iter().flatten().map(|meant| meant.index).collect::<Vec<_>>(),
        )
    }

    /// A lenient server may take the path for an operation other than those that were `checked`.
    fn check_lenient_readings(
        &self,
        catalog: &Catalog,
        method: &str,
        path: &str,
        checked: &[usize],
    ) -> Result<(), Refusal> {
        for reading in spelling::readings(path).iter().filter(|_| !self.allow.is_empty()) {
            let is_allowed =
                |meant: Operation| self.allow_leniently.iter().any(|rule| rule.matches(method, reading, Some(meant)));
            if !self
                .likeliest(&self.loose, catalog, method, reading)
                .all(|meant| checked.contains(&meant.index) || is_allowed(meant))
            {
                return Err(Refusal::NotAllowed);
            }
        }
        Ok(())
    }
}
