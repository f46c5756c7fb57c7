//! Where the credential goes, which is also where a script may put nothing.

use codemode_api::{CodemodeApiSpec, Credential, CredentialKind as Kind};
use codemode_catalog::Catalog;
use url::Url;

use crate::request::{can_carry_credential, lenient_name, parameter_names};

const SIGV4_HEADERS: [&str; 3] = ["x-amz-date", "x-amz-security-token", "x-amz-content-sha256"];

/// The kind that a lone `secretRef` stands for: the spec's simple security scheme if it has just one, else bearer.
pub fn infer(catalog: &Catalog) -> Credential {
    let mut simple: Vec<Credential> = Vec::new();
    for (_, scheme) in catalog.root().get("components").get("securitySchemes").entries() {
        let kind = match (
            scheme.get("type").text(),
            scheme.get("in").text(),
            &*scheme.get("scheme").text().to_ascii_lowercase(),
        ) {
            ("apiKey", "header", _) => Kind::Header,
            ("apiKey", "query", _) => Kind::Query,
            ("apiKey", "cookie", _) => Kind::Cookie,
            ("http", _, "basic") => Kind::Basic,
            ("http", _, "bearer") => Kind::Bearer,
            _ => continue,
        };
        let name = scheme.get("name").as_str().filter(|_| matches!(kind, Kind::Header | Kind::Query | Kind::Cookie));
        let describes_bearer = scheme.get("description").text().to_ascii_lowercase().contains("bearer");
        // Swagger 2.0 has no bearer scheme, so specs write one as a key in this header.
        let credential = match name {
            Some(name) if kind == Kind::Header && name.eq_ignore_ascii_case("authorization") && describes_bearer => {
                Credential::default()
            }
            // The spec may not steer the credential into a header that routes or frames the request.
            Some(name) if kind == Kind::Header && !can_carry_credential(name) => continue,
            None | Some("") if !matches!(kind, Kind::Basic | Kind::Bearer) => continue,
            _ => Credential { kind, name: name.map(str::to_owned), ..Credential::default() },
        };
        let is_same = |known: &Credential| match (&known.name, &credential.name) {
            (Some(a), Some(b)) if known.kind == Kind::Header && kind == Kind::Header => a.eq_ignore_ascii_case(b),
            _ => *known == credential,
        };
        if !simple.iter().any(is_same) {
            simple.push(credential);
        }
    }
    if simple.len() == 1 { simple.remove(0) } else { Credential::default() }
}

#[derive(PartialEq)]
pub struct Slots(pub Vec<Credential>);

impl Slots {
    pub fn new(spec: &CodemodeApiSpec, catalog: &Catalog) -> Self {
        match &spec.secret_ref {
            Some(secret) => Self(vec![Credential { secret_ref: Some(secret.clone()), ..infer(catalog) }]),
            None => Self(spec.credentials.clone()),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn is_named(&self, kind: Kind, name: &str) -> bool {
        let own_names =
            self.0.iter().filter(|credential| credential.kind == kind).flat_map(|credential| &credential.name);
        own_names.into_iter().any(|own| lenient_name(own) == lenient_name(name))
    }

    /// `Authorization` counts whatever the kind, since an API may prefer it to the real credential.
    pub fn is_header(&self, name: &str) -> bool {
        let is_signed = self.0.iter().any(|c| c.kind == Kind::AwsSigV4)
            && SIGV4_HEADERS.iter().any(|h| h.eq_ignore_ascii_case(name));
        (!self.is_empty() && name.eq_ignore_ascii_case("authorization"))
            || is_signed
            || self.is_named(Kind::Header, name)
    }

    pub fn has_parameter(&self) -> bool {
        self.0.iter().any(|credential| credential.kind == Kind::Query)
    }

    pub fn is_parameter(&self, name: &str) -> bool {
        self.is_named(Kind::Query, name)
    }

    /// Returns whether there was anything to remove.
    pub fn strip_from_query(&self, url: &mut Url) -> bool {
        let is_credential = |pair: &&str| parameter_names(pair.as_bytes()).any(|name| self.is_parameter(&name));
        let (removed, kept): (Vec<_>, Vec<_>) = url.query().unwrap_or_default().split('&').partition(is_credential);
        let (was_present, kept) = (!removed.is_empty(), kept.join("&"));
        if was_present {
            url.set_query(Some(kept.as_str()).filter(|kept| !kept.is_empty()));
        }
        was_present
    }

    /// Returns whether there was anything to remove.
    pub fn strip_from_cookies(&self, cookies: &mut String) -> bool {
        let is_credential = |cookie: &&str| {
            let mut names = cookie.split([',', ' ']).flat_map(|part| parameter_names(part.as_bytes()));
            names.any(|name| self.is_named(Kind::Cookie, &name))
        };
        let (removed, kept): (Vec<_>, Vec<_>) = cookies.split(';').map(str::trim).partition(is_credential);
        let was_present = !removed.is_empty();
        *cookies = kept.join("; ");
        was_present
    }
}
