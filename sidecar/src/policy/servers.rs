//! Where paths go: `baseUrl`, and the servers that operations name for themselves.

use std::{collections::HashMap, fmt};

use codemode_api::{CodemodeApiSpec, Problem, Reason};
use codemode_catalog::{Catalog, Value, placeholders};
use indexmap::IndexSet;
use url::Url;

use super::{
    origin::{Origins, same_origin},
    some_of, spelling,
};

/// Bounds on what one `servers` list expands to.
const MAX_URLS: usize = 256;
const MAX_URL_CHARACTERS: usize = 2048;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Base(Url);

impl Base {
    fn new(mut url: Url) -> Self {
        let _ = (url.set_username(""), url.set_password(None));
        url.set_query(None);
        url.set_fragment(None);
        Self(url)
    }

    pub fn url(&self) -> &Url {
        &self.0
    }

    /// The path, without a slash at its end.
    pub fn prefix(&self) -> &str {
        self.0.path().trim_end_matches('/')
    }
}

impl fmt::Display for Base {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.0.as_str().trim_end_matches('/'))
    }
}

pub struct Servers {
    /// The default, then one for each other allowed origin, then those of single operations.
    bases: IndexSet<Base>,
    general_count: usize,
    by_operation: HashMap<usize, usize>,
    /// Of all bases that have one, as lenient segments.
    prefixes: IndexSet<Vec<String>>,
}

/// The URLs of a `servers` list: with the variables' defaults, then with each other value of one variable.
fn expand(servers: Value) -> Vec<String> {
    let mut urls = Vec::new();
    for server in servers.items().take(MAX_URLS) {
        let variables = server.get("variables");
        let fill = |chosen: Option<(&str, &str)>| -> String {
            let value = |name| {
                chosen.filter(|(chosen, _)| *chosen == name).map_or(variables.get(name).get("default").text(), |c| c.1)
            };
            placeholders(server.get("url").text().trim())
                .flat_map(|(literal, name)| [literal, name.map_or("", value)])
                .flat_map(str::chars)
                .take(MAX_URL_CHARACTERS)
                .collect()
        };
        let choices = variables
            .entries()
            .flat_map(|(name, variable)| variable.get("enum").items().map(move |value| (name, value.text())));
        urls.extend(
            [None].into_iter().chain(choices.map(Some)).take(MAX_URLS.saturating_sub(urls.len()).max(1)).map(fill),
        );
    }
    urls
}

/// `https://host/v1`, `//host/v1`, a bare `host.tld/v1`, or else a path.
fn absolute(server: &str, scheme: &str) -> Option<Url> {
    let first = server.split('/').next().unwrap_or_default();
    let is_bare_host = !server.contains("://")
        && first.contains(['.', ':'])
        && first.starts_with(char::is_alphanumeric)
        && !is_version(first);
    let url = match server.strip_prefix("//") {
        Some(rest) => format!("{scheme}://{rest}"),
        None if is_bare_host => format!("{scheme}://{server}"),
        None => server.to_owned(),
    };
    Url::parse(&url).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

fn is_version(segment: &str) -> bool {
    segment.matches('.').count() < 3 && segment.trim_start_matches('v').chars().all(|c| c.is_ascii_digit() || c == '.')
}

/// The servers that a spec declares, relative ones taken from where the spec is.
pub fn declared_servers(catalog: &Catalog, location: &Url) -> Vec<Url> {
    let resolve = |server: String| absolute(&server, "https").or_else(|| location.join(&server).ok());
    expand(catalog.root().get("servers"))
        .into_iter()
        .filter_map(resolve)
        .filter(|url| url.scheme().starts_with("http"))
        .collect()
}

/// The allowed servers of a list, in order. A relative one is on `home` unless the spec's own host is allowed.
fn allowed(servers: Value, origins: &Origins, location: &Url, home: Option<&Url>) -> Vec<Base> {
    let home = home.unwrap_or(if origins.is_allowed(location) { location } else { &origins.allowed[0] });
    let resolve = |server: &String| match absolute(server, "https") {
        // A spec that says http: for a host that is allowed as https: still gives the prefix.
        Some(url) => {
            [Some(url.clone()), absolute(server, "http"), absolute(&server.replacen("http://", "//", 1), "https")]
                .into_iter()
                .flatten()
                .find(|url| origins.is_allowed(url))
        }
        None => home.join(if server.is_empty() { "/" } else { server }).ok().filter(|url| origins.is_allowed(url)),
    };
    expand(servers).iter().filter_map(resolve).map(Base::new).collect()
}

impl Servers {
    pub fn new(spec: &CodemodeApiSpec, origins: &Origins, catalog: &Catalog, location: &Url) -> Result<Self, Problem> {
        let chosen = Self::chosen(spec, origins)?;
        let declared = allowed(catalog.root().get("servers"), origins, location, None);
        let prefixes = declared.iter().map(|base| base.prefix().to_owned()).collect::<Vec<_>>();
        let mut bases = IndexSet::<Base>::new();
        for base in chosen.iter().chain(&declared).cloned().chain(origins.allowed.iter().cloned().map(Base)) {
            if !bases.iter().any(|known| same_origin(&known.0, &base.0)) {
                bases.insert(base);
            }
        }
        let (general_count, mut by_operation) = (bases.len(), HashMap::new());
        for operation in catalog.operations().filter(|operation| operation.value.get("servers").exists()) {
            let own = allowed(operation.value.get("servers"), origins, location, chosen.as_ref().map(|base| &base.0));
            by_operation.extend(own.into_iter().next().map(|base| (operation.index, bases.insert_full(base).0)));
        }
        let prefixes = bases.iter().map(Base::prefix).chain(prefixes.iter().map(String::as_str));
        let prefixes = prefixes.flat_map(spelling::readings).filter(|segments| !segments.is_empty()).collect();
        Ok(Self { bases, general_count, by_operation, prefixes })
    }

    /// `baseUrl`, which must be allowed.
    pub fn chosen(spec: &CodemodeApiSpec, origins: &Origins) -> Result<Option<Base>, Problem> {
        let check = |text: &String| {
            let refusal = || {
                format!(
                    "baseUrl {text} is not on an allowed host ({origins}). Add its scheme, host and port to allowedHosts, or change it."
                )
            };
            let url = Url::parse(text).ok().filter(|url| origins.is_allowed(url));
            url.map(Base::new).ok_or_else(|| Reason::BaseUrlNotAllowed.because(refusal()))
        };
        spec.base_url.as_ref().map(check).transpose()
    }

    pub fn base(&self, operation: Option<usize>) -> &Base {
        &self.bases[operation.and_then(|operation| self.by_operation.get(&operation).copied()).unwrap_or(0)]
    }

    /// Whether every path still goes where it went under `earlier`, or at least below one of its bases.
    pub fn stay_within(&self, earlier: &Self) -> bool {
        self.base(None) == earlier.base(None) && self.bases.is_subset(&earlier.bases)
    }

    /// Whether deny rules are still tried below every prefix that they were under `earlier`.
    pub fn keep_prefixes(&self, earlier: &Self) -> bool {
        earlier.prefixes.is_subset(&self.prefixes)
    }

    /// Whether any path may be below it, rather than only the operations that name it.
    pub fn is_general(&self, base: &Base) -> bool {
        self.bases.get_index_of(base).is_some_and(|index| index < self.general_count)
    }

    /// Each base that the URL lies below, with the rest of its path.
    pub fn containing<'u>(&self, url: &'u Url) -> impl Iterator<Item = (&Base, &'u str)> {
        let below = |base: &Base| {
            url.path().strip_prefix(base.prefix()).filter(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        self.bases.iter().filter(|base| same_origin(&base.0, url)).filter_map(move |base| Some((base, below(base)?)))
    }

    /// Whether some base on the URL's origin has no prefix.
    pub fn serves_root_of(&self, url: &Url) -> bool {
        self.bases.iter().any(|base| same_origin(&base.0, url) && base.prefix().is_empty())
    }

    /// Whoever writes `baseUrl` may count on its prefix, so the operations that leave it are named.
    pub fn warning(&self, spec: &CodemodeApiSpec, catalog: &Catalog) -> Option<String> {
        let chosen = spec.base_url.as_ref().map(|_| self.base(None))?;
        let leaves =
            |base: &Base| same_origin(&base.0, &chosen.0) && self.containing(&base.0).all(|(b, _)| b != chosen);
        let outside = catalog.operations().filter(|operation| leaves(self.base(Some(operation.index))));
        let outside = some_of(outside.map(|operation| operation.to_string()))?;
        Some(format!("These operations have a server of their own, outside baseUrl: {outside}"))
    }

    pub fn below_any_prefix<'s>(&self, segments: &'s [String]) -> impl Iterator<Item = &'s [String]> {
        self.prefixes.iter().filter_map(|prefix| segments.strip_prefix(prefix.as_slice()))
    }
}
