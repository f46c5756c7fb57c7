//! The HTTP clients. None follows a redirect, and all verify TLS and check addresses.

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

use codemode_api::{CodemodeApiSpec, CredentialKind, Problem, Reason, SecretRef};
use http::HeaderValue;
use reqwest::{Client, ClientBuilder};
use rustls::{
    ClientConfig, ConfigBuilder, RootCertStore,
    client::WantsClientCert,
    crypto::CryptoProvider,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use url::Url;

use super::address::{self, Reach, Resolver};
use crate::{
    credential,
    policy::{Refusal, origin::Origins},
    store::Store,
    with_causes,
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const SMALL_REQUEST_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_SMALL_BYTES: usize = 32 << 20;

static PUBLIC_ROOTS: LazyLock<RootCertStore> = LazyLock::new(|| {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    roots
});

pub type KeyPair = (Vec<CertificateDer<'static>>, PrivateKeyDer<'static>);

pub fn key_pair(secret: &SecretRef, store: &Store) -> Result<KeyPair, Problem> {
    let chain =
        CertificateDer::pem_slice_iter(store.secret_bytes(&secret.name, "tls.crt")?).collect::<Result<Vec<_>, _>>();
    let key = PrivateKeyDer::from_pem_slice(store.secret_bytes(&secret.name, "tls.key")?);
    chain.ok().zip(key.ok()).ok_or_else(|| bad_key_pair(secret, "one is not PEM"))
}

pub fn bad_key_pair(secret: &SecretRef, cause: impl std::fmt::Display) -> Problem {
    Reason::SecretInvalid.because(format!(
        "Secret {} must hold an X.509 v3 certificate in tls.crt and its private key in tls.key ({cause}).",
        secret.name
    ))
}

pub fn crypto() -> Arc<CryptoProvider> {
    rustls::crypto::aws_lc_rs::default_provider().into()
}

fn trusting(roots: impl Into<Arc<RootCertStore>>) -> ConfigBuilder<ClientConfig, WantsClientCert> {
    let builder = ClientConfig::builder_with_provider(crypto()).with_safe_default_protocol_versions();
    builder.expect("the provider has them").with_root_certificates(roots)
}

fn configured(mut tls: ClientConfig) -> ClientBuilder {
    tls.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    let builder = Client::builder().tls_backend_preconfigured(tls).connect_timeout(CONNECT_TIMEOUT);
    builder.user_agent(concat!("codemode/", env!("CARGO_PKG_VERSION")))
}

/// A client that trusts the public roots and has none of the gate's rules.
pub fn builder() -> ClientBuilder {
    configured(trusting(PUBLIC_ROOTS.clone()).with_no_client_auth())
}

pub struct Clients {
    /// For `allowedHosts` and OAuth's token endpoint (RFC 8705); the only one that shows a client certificate.
    pub identified: Client,
    /// For every other address that the resource names.
    pub named: Client,
    /// For hosts that match a wildcard.
    public: Client,
    is_proxied: bool,
}

impl Clients {
    pub fn new(spec: &CodemodeApiSpec, store: &Store) -> Result<Self, Problem> {
        address::check_sources(spec, &Origins::new(spec)?)?;
        let (roots, proxy) = (Arc::new(roots(spec, store)?), proxy(spec, store)?);
        let tls = || trusting(roots.clone());
        let certificate =
            spec.credentials.iter().filter(|credential| credential.kind == CredentialKind::ClientCertificate);
        let api_tls = match certificate.filter_map(|credential| credential.secret_ref.as_ref()).next() {
            Some(secret) => {
                let (chain, key) = key_pair(secret, store)?;
                tls().with_client_auth_cert(chain, key).map_err(|error| bad_key_pair(secret, error))?
            }
            None => tls().with_no_client_auth(),
        };
        let proxy_host = spec.proxy.as_ref().and_then(|proxy| Some(Url::parse(&proxy.url).ok()?.domain()?.to_owned()));
        let client = |tls, reach| {
            let builder = configured(tls)
                .redirect(reqwest::redirect::Policy::none())
                .no_proxy()
                .dns_resolver(Resolver { reach, proxy_host: proxy_host.clone() });
            let builder =
                proxy.iter().cloned().fold(builder, ClientBuilder::proxy).pool_idle_timeout(Duration::from_secs(30));
            builder.build().map_err(|error| Reason::InvalidResource.because(with_causes(error)))
        };
        Ok(Self {
            identified: client(api_tls, Reach::Private)?,
            named: client(tls().with_no_client_auth(), Reach::Private)?,
            public: client(tls().with_no_client_auth(), Reach::Public)?,
            is_proxied: proxy.is_some(),
        })
    }

    pub async fn for_url(&self, url: &Url, origins: &Origins) -> Result<&Client, Refusal> {
        let (client, reach) = match url {
            _ if origins.is_allowed(url) => (&self.identified, Reach::Private),
            _ if origins.is_named(url) => (&self.named, Reach::Private),
            _ => (&self.public, Reach::Public),
        };
        self.check(url, reach).await.map(|()| client)
    }

    /// Sends a request of the gate's own, such as for a token or for keys, and reads its answer.
    pub async fn fetch(&self, request: reqwest::RequestBuilder) -> Result<(reqwest::Response, Vec<u8>), String> {
        let (client, request) = request.timeout(SMALL_REQUEST_TIMEOUT).build_split();
        let request = request.map_err(explain)?;
        self.check(request.url(), Reach::Private).await.map_err(|refusal| refusal.to_string())?;
        let mut response = client.execute(request).await.map_err(explain)?;
        let body =
            read_within(&mut response, MAX_SMALL_BYTES).await.map_err(explain)?.ok_or("the answer is too large")?;
        Ok((response, body))
    }

    /// What the resolver cannot check as it connects: an address in the URL, and a name that a proxy resolves.
    pub async fn check(&self, url: &Url, reach: Reach) -> Result<(), Refusal> {
        address::check_literal(url).map_err(|forbidden| Refusal::Address(forbidden.to_string()))?;
        let Some(domain) = url.domain().filter(|_| self.is_proxied) else { return Ok(()) };
        // Behind a proxy, outside names often do not resolve at all.
        let outcome = Resolver { reach, proxy_host: None }.lookup(domain.to_owned()).await;
        outcome.err().and_then(|error| address::refusal_within(&*error)).map_or(Ok(()), Err)
    }
}

fn roots(spec: &CodemodeApiSpec, store: &Store) -> Result<RootCertStore, Problem> {
    let mut roots = PUBLIC_ROOTS.clone();
    let mut add = |pem: &[u8]| roots.add_parsable_certificates(CertificateDer::pem_slice_iter(pem).flatten()).0;
    if let Some(bundle) = &spec.ca_bundle_ref
        && add(store.config_map(bundle, "ca.crt")?) == 0
    {
        return Err(Reason::ConfigMapMissing
            .because(format!("ConfigMap {} holds no PEM certificate. Put the CA's in it.", bundle.name)));
    }
    if spec.callers.jwt.as_ref().is_some_and(|jwt| jwt.cluster_keys) {
        add(store.service_account("ca.crt")?.as_bytes());
    }
    Ok(roots)
}

fn proxy(spec: &CodemodeApiSpec, store: &Store) -> Result<Option<reqwest::Proxy>, Problem> {
    let Some(settings) = &spec.proxy else { return Ok(None) };
    let invalid = |why: String| Reason::InvalidResource.because(format!("proxy.url cannot be used: {why}."));
    let url = Url::parse(&settings.url).map_err(|error| invalid(error.to_string()))?;
    address::check_literal(&url).map_err(|error| invalid(error.to_string()))?;
    // A credential may cross plain HTTP to loopback only because that stays on this machine.
    let loopback = (!address::names_loopback(&url)).then_some(["localhost", "127.0.0.0/8", "::1"]);
    let direct: Vec<&str> =
        settings.no_proxy.iter().map(String::as_str).chain(loopback.into_iter().flatten()).collect();
    let mut proxy = reqwest::Proxy::all(url).map_err(|error| invalid(error.to_string()))?;
    if let Some(secret) = &settings.secret_ref {
        // `basic_auth` would put the login in a URL, and undo any percent sign in it.
        let login = HeaderValue::try_from(credential::basic(&store.login(&secret.name)?));
        let mut login = login.expect("base64 is a header value");
        login.set_sensitive(true);
        proxy = proxy.custom_http_auth(login);
    }
    Ok(Some(proxy.no_proxy(reqwest::NoProxy::from_string(&direct.join(",")))))
}

/// A query may hold a signature, so messages leave it out.
pub fn shown(url: &Url) -> &str {
    &url[..url::Position::AfterPath]
}

/// An error without its URL, which may hold a credential, and with the fix where a setting is the likely cause.
pub fn explain(error: reqwest::Error) -> String {
    let text = with_causes(error.without_url());
    let fix = [
        ("UnknownIssuer", "To trust a private CA, an administrator can set caBundleRef"),
        ("CaUsedAsEndEntity", "The server shows a CA's certificate as its own; it needs one with CA:FALSE"),
        ("tunnel error", "The proxy did not connect to this host; an administrator must check its rules and login"),
    ];
    match fix.iter().find(|(cause, _)| text.contains(cause)) {
        Some((_, fix)) => format!("{text}. {fix}"),
        None => text,
    }
}

/// Reads a whole body, or gives `None` as soon as it passes `limit`.
pub async fn read_within(response: &mut reqwest::Response, limit: usize) -> reqwest::Result<Option<Vec<u8>>> {
    let Some(expected) = Some(response.content_length().unwrap_or(0) as usize).filter(|length| *length <= limit) else {
        return Ok(None);
    };
    let mut body = Vec::with_capacity(expected);
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > limit {
            return Ok(None);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(Some(body))
}
