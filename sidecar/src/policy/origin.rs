//! The allow-lists of origins: scheme, host and port.

use std::fmt;

use codemode_api::{CodemodeApiSpec, Problem, Reason};
use url::Url;

pub struct Origins {
    /// Never empty.
    pub allowed: Vec<Url>,
    anonymous: Vec<Url>,
    /// Each stands for its subdomains.
    anonymous_below: Vec<Url>,
}

fn parse(entry: &str) -> Result<Url, Problem> {
    let host = entry.replacen("*.", "", 1);
    let url = if host.contains("://") { host } else { format!("https://{host}") };
    Url::parse(&url).map_err(|error| Reason::InvalidResource.because(format!("{entry} is not a valid host: {error}.")))
}

pub fn same_origin(a: &Url, b: &Url) -> bool {
    (a.scheme(), a.host(), a.port()) == (b.scheme(), b.host(), b.port())
}

impl Origins {
    pub fn new(spec: &CodemodeApiSpec) -> Result<Self, Problem> {
        let anonymous =
            |is_wildcard| spec.anonymous_hosts.iter().filter(move |entry| entry.contains('*') == is_wildcard);
        Ok(Self {
            allowed: spec.allowed_hosts.iter().map(|entry| parse(entry)).collect::<Result<_, _>>()?,
            anonymous: anonymous(false).map(|entry| parse(entry)).collect::<Result<_, _>>()?,
            anonymous_below: anonymous(true).map(|entry| parse(entry)).collect::<Result<_, _>>()?,
        })
    }

    pub fn is_allowed(&self, url: &Url) -> bool {
        self.allowed.iter().any(|origin| same_origin(origin, url))
    }

    /// Those that an entry names outright, rather than through a wildcard.
    pub fn named(&self) -> impl Iterator<Item = &Url> {
        self.allowed.iter().chain(&self.anonymous)
    }

    pub fn is_named(&self, url: &Url) -> bool {
        self.named().any(|origin| same_origin(origin, url))
    }

    pub fn is_anonymous(&self, url: &Url) -> bool {
        let is_below = |parent: &Url| {
            let label = url.domain().zip(parent.domain()).and_then(|(domain, parent)| domain.strip_suffix(parent));
            (url.scheme(), url.port()) == (parent.scheme(), parent.port())
                && label.is_some_and(|l| l.len() > 1 && l.ends_with('.'))
        };
        !self.is_allowed(url) && (self.is_named(url) || self.anonymous_below.iter().any(is_below))
    }
}

impl fmt::Display for Origins {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let origins: Vec<_> = self.allowed.iter().map(|url| url.origin().ascii_serialization()).collect();
        f.write_str(&origins.join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_origin_is_its_scheme_host_and_port() {
        let origins = Origins::new(&CodemodeApiSpec {
            allowed_hosts: vec!["API.example.com".into(), "http://plain.example.com:8080".into()],
            anonymous_hosts: vec!["*.cdn.example".into()],
            ..Default::default()
        })
        .unwrap();
        for (url, allowed, anonymous) in [
            ("https://api.example.com:443/x", true, false),
            ("http://api.example.com/", false, false),
            ("http://api.example.com:443/", false, false),
            ("https://api.example.com:8443/", false, false),
            ("https://api.example.com.evil.example/", false, false),
            ("https://api.example.com@evil.example/", false, false),
            ("http://plain.example.com:8080/", true, false),
            ("https://a.b.cdn.example/", false, true),
            ("https://cdn.example/", false, false),
            ("https://badcdn.example/", false, false),
            ("http://a.cdn.example/", false, false),
        ] {
            let parsed = Url::parse(url).unwrap();
            assert_eq!((origins.is_allowed(&parsed), origins.is_anonymous(&parsed)), (allowed, anonymous), "{url}");
        }
    }
}
