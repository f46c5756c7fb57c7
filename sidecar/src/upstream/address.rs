//! Which addresses the gate connects to. The check is part of resolving, so the address checked is the one used.

use std::{
    error::Error,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
};

use codemode_api::{CodemodeApiSpec, Problem, Reason};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

use crate::policy::{Refusal, origin::Origins};

/// Cloud metadata services outside the link-local range: Alibaba, Azure and Oracle.
const METADATA_V4: [Ipv4Addr; 3] =
    [Ipv4Addr::new(100, 100, 100, 200), Ipv4Addr::new(168, 63, 129, 16), Ipv4Addr::new(192, 0, 0, 192)];
/// The first two groups of those of AWS, Google and Oracle.
const METADATA_V6: [[u16; 2]; 3] = [[0xfd00, 0xec2], [0xfd20, 0xce], [0xfd00, 0xc1]];

/// In rising order of what it takes to reach them.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Reach {
    Public,
    Private,
    Loopback,
    Never,
}

fn classify(address: IpAddr) -> Reach {
    match address {
        IpAddr::V4(v4) => match v4.octets() {
            [0, ..] | [169, 254, ..] | [224..=255, ..] => Reach::Never,
            _ if METADATA_V4.contains(&v4) => Reach::Never,
            [127, ..] => Reach::Loopback,
            [10, ..] | [172, 16..32, ..] | [192, 168, ..] | [100, 64..128, ..] | [198, 18..20, ..] | [192, 0, 0, _] => {
                Reach::Private
            }
            _ => Reach::Public,
        },
        IpAddr::V6(Ipv6Addr::LOCALHOST) => Reach::Loopback,
        IpAddr::V6(v6) => match v6.segments() {
            // Forms that carry an IPv4 address: mapped, compatible, NAT64 and 6to4.
            [0, 0, 0, 0, 0, 0 | 0xffff, high, low] | [0x64, 0xff9b, .., high, low] | [0x2002, high, low, ..] => {
                classify(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into())
            }
            [0xfe80..0xfec0 | 0xff00..=0xffff, ..] => Reach::Never,
            [first, second, ..] if METADATA_V6.contains(&[first, second]) => Reach::Never,
            [0x2000..0x4000, ..] => Reach::Public,
            _ => Reach::Private,
        },
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{host} is at {}", match .found {
    Reach::Never => "a link-local, metadata or reserved address, which is never allowed",
    Reach::Loopback => "a loopback address, which is allowed only when it is written as localhost or as that address",
    _ => "a private address, which a wildcard does not allow",
})]
pub struct Forbidden {
    host: String,
    found: Reach,
}

fn check(host: &str, address: IpAddr, reach: Reach) -> Result<(), Forbidden> {
    let found = classify(address);
    if found <= reach { Ok(()) } else { Err(Forbidden { host: host.to_owned(), found }) }
}

/// Whether the URL says outright that it is on loopback.
pub fn names_loopback(url: &Url) -> bool {
    literal(url).map_or(url.domain() == Some("localhost"), |address| classify(address) == Reach::Loopback)
}

fn literal(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(address.into()),
        Host::Domain(_) => None,
    }
}

/// An address in a URL never reaches the resolver. An administrator has named it, so it may be loopback.
pub fn check_literal(url: &Url) -> Result<(), Forbidden> {
    literal(url).map_or(Ok(()), |address| check(&address.to_string(), address, Reach::Loopback))
}

/// Where the spec, tokens and keys come from. These may be on loopback only if an allow-list names loopback.
pub fn check_sources(spec: &CodemodeApiSpec, origins: &Origins) -> Result<(), Problem> {
    let tokens = spec.credentials.iter().map(|credential| ("tokenUrl", credential.token_url.as_ref()));
    let keys = spec.callers.jwt.iter().map(|jwt| match &jwt.jwks_url {
        Some(url) => ("jwksUrl", Some(url)),
        None => ("issuer", (!jwt.cluster_keys).then_some(&jwt.issuer)),
    });
    for (field, url) in [("specUrl", spec.spec_url.as_ref())].into_iter().chain(tokens).chain(keys) {
        let Some(url) = url.and_then(|url| Url::parse(url).ok()) else { continue };
        let refuse = |why: String| Reason::InvalidResource.because(format!("{field} cannot be used: {why}."));
        check_literal(&url).map_err(|forbidden| refuse(forbidden.to_string()))?;
        if names_loopback(&url) && !origins.named().any(names_loopback) {
            return Err(refuse(format!(
                "it is on loopback, which the gate reaches only when allowedHosts or anonymousHosts names loopback. Add {} to anonymousHosts",
                url.origin().ascii_serialization()
            )));
        }
    }
    Ok(())
}

/// A URL that a server names, in a redirect or a document, may not be less safe than the server's own.
pub fn check_referral(from: &Url, to: &Url) -> Result<(), &'static str> {
    match to.scheme() {
        _ if to.authority().contains('@') => Err("a URL with a login"),
        _ if names_loopback(to) && !names_loopback(from) => Err("a loopback address"),
        "https" => Ok(()),
        "http" if from.scheme() == "http" => Ok(()),
        _ => Err("a URL that is not HTTPS"),
    }
}

/// Resolves names to addresses within its reach.
#[derive(Clone)]
pub struct Resolver {
    pub reach: Reach,
    /// It may be private even where the targets may not.
    pub proxy_host: Option<String>,
}

impl Resolver {
    /// One bad address refuses the name: a mixed answer is no accident.
    fn check_all(&self, host: &str, addresses: &[SocketAddr]) -> Result<(), Forbidden> {
        let reach = if self.proxy_host.as_deref() == Some(host) { Reach::Private } else { self.reach };
        let reach = if host == "localhost" && reach > Reach::Public { Reach::Loopback } else { reach };
        addresses.iter().try_for_each(|address| check(host, address.ip(), reach))
    }

    pub async fn lookup(self, host: String) -> Result<Vec<SocketAddr>, Box<dyn Error + Send + Sync>> {
        let addresses: Vec<_> = tokio::net::lookup_host((host.as_str(), 0)).await?.collect();
        self.check_all(&host, &addresses)?;
        Ok(addresses)
    }
}

impl Resolve for Resolver {
    fn resolve(&self, name: Name) -> Resolving {
        let lookup = self.clone().lookup(name.as_str().to_owned());
        Box::pin(async move { Ok(Box::new(lookup.await?.into_iter()) as Addrs) })
    }
}

pub fn refusal_within(error: &(dyn Error + 'static)) -> Option<Refusal> {
    let forbidden =
        std::iter::successors(Some(error), |error| (*error).source()).find(|error| error.is::<Forbidden>())?;
    Some(Refusal::Address(forbidden.to_string()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn addresses_are_classified_in_every_spelling() {
        for (reach, addresses) in [
            (
                Reach::Never,
                "169.254.169.254 169.254.0.1 0.0.0.0 100.100.100.200 168.63.129.16 224.0.0.1 255.255.255.255",
            ),
            (
                Reach::Never,
                ":: fe80::1 fd00:ec2::254 ::ffff:169.254.169.254 64:ff9b::a9fe:a9fe 2002:a9fe:a9fe:: ff02::1",
            ),
            (Reach::Loopback, "127.0.0.1 127.9.9.9 ::1 ::ffff:127.0.0.1"),
            (Reach::Private, "10.0.0.1 172.31.0.1 192.168.1.1 100.64.0.1 fd12::1 ::ffff:10.0.0.1"),
            (Reach::Public, "203.0.113.5 172.32.0.1 169.253.0.1 2001:db8::1"),
        ] {
            for address in addresses.split(' ') {
                assert_eq!(classify(address.parse().unwrap()), reach, "{address}");
            }
        }
    }

    #[test]
    fn a_name_reaches_only_as_far_as_its_entry_allows() {
        for (reach, host, answer, is_allowed) in [
            (Reach::Private, "api.example", "10.0.0.1", true),
            (Reach::Private, "api.example", "127.0.0.1", false),
            (Reach::Private, "api.example", "203.0.113.5 169.254.169.254", false),
            (Reach::Private, "localhost", "127.0.0.1 ::1", true),
            (Reach::Private, "localhost", "169.254.169.254", false),
            (Reach::Public, "a.cdn.example", "10.0.0.1", false),
            (Reach::Public, "a.cdn.example", "203.0.113.5", true),
        ] {
            let addresses: Vec<_> =
                answer.split(' ').map(|address| SocketAddr::new(address.parse().unwrap(), 0)).collect();
            assert_eq!(
                Resolver { reach, proxy_host: None }.check_all(host, &addresses).is_ok(),
                is_allowed,
                "{host} at {answer}"
            );
        }
    }

    #[test]
    fn a_metadata_address_in_a_url_is_refused_however_it_is_written() {
        for url in [
            "http://169.254.169.254/",
            "http://2852039166/",
            "http://0xa9.0xfe.0xa9.0xfe/",
            "http://[::ffff:a9fe:a9fe]/",
        ] {
            assert!(check_literal(&Url::parse(url).unwrap()).is_err(), "{url}");
        }
        assert!(check_literal(&Url::parse("http://127.0.0.1:8080/").unwrap()).is_ok());
    }

    #[test]
    fn a_source_is_on_loopback_only_if_an_allow_list_names_loopback() {
        let sources = |url: &str| {
            let jwt = |jwt| json!({ "callers": { "type": "Jwt", "jwt": jwt } });
            [
                json!({ "specUrl": url }),
                json!({ "credentials": [{ "type": "OAuth2ClientCredentials", "tokenUrl": url }] }),
                json!({ "credentials": [{ "type": "AwsSigV4", "roleArn": "role", "tokenUrl": url }] }),
                jwt(json!({ "issuer": "me", "audience": "you", "jwksUrl": url })),
                jwt(json!({ "issuer": "me", "audience": "you", "jwksUrl": url, "clusterKeys": true })),
                jwt(json!({ "issuer": url, "audience": "you" })),
            ]
        };
        for (urls, allowed, anonymous, is_allowed) in [
            (
                "http://127.0.0.1:1 https://LOCALHOST http://[::1] http://2130706433",
                "api.example",
                "cdn.example",
                false,
            ),
            ("http://127.0.0.1:1 https://localhost", "http://127.0.0.1:2", "cdn.example", true),
            ("http://127.0.0.1:1 https://localhost", "api.example", "localhost:2", true),
            ("https://id.example http://10.0.0.1", "api.example", "cdn.example", true),
            ("http://169.254.169.254", "http://127.0.0.1:2", "http://169.254.169.254", false),
        ] {
            for mut spec in urls.split(' ').flat_map(sources) {
                (spec["allowedHosts"], spec["anonymousHosts"]) = (json!([allowed]), json!([anonymous]));
                let parsed = serde_json::from_value(spec.clone()).unwrap();
                assert_eq!(check_sources(&parsed, &Origins::new(&parsed).unwrap()).is_ok(), is_allowed, "{spec}");
            }
        }
    }

    #[test]
    fn a_server_may_not_refer_to_somewhere_less_safe() {
        let from = Url::parse("https://specs.example/a").unwrap();
        for (to, is_allowed) in [
            ("https://cdn.example/a", true),
            ("http://cdn.example/a", false),
            ("file:///etc/hostname", false),
            ("https://127.0.0.1:9090/status", false),
            ("https://[::ffff:127.0.0.1]/", false),
            ("https://localhost/", false),
            ("https://user:password@cdn.example/", false),
        ] {
            assert_eq!(check_referral(&from, &Url::parse(to).unwrap()).is_ok(), is_allowed, "{to}");
        }
    }
}
