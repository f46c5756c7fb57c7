//! Gets the spec's files: from a URL, a ConfigMap or the disk.

use std::{io::Read, time::Duration};

use aws_lc_rs::digest::{Context, SHA256};
use codemode_api::{CodemodeApiSpec, Credential, Problem, Reason, SpecFormat};
use codemode_catalog::{Catalog, Fetched, LoadError, MAX_BYTES};
use http::{HeaderValue, StatusCode, header};
use url::Url;

use crate::{
    credential,
    policy::origin::{Origins, same_origin},
    store::Store,
    upstream::{
        address::{Reach, check_referral},
        client::{Clients, explain, read_within, shown},
    },
};

const MAX_REDIRECTS: usize = 5;
const FIRST_BYTE_TIMEOUT: Duration = Duration::from_secs(15);
const TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Clone)]
pub struct Version {
    /// Over the bytes of all files, in the order in which they were read.
    pub digest: String,
    /// Only for a spec in one file: it says nothing of the others.
    etag: Option<HeaderValue>,
}

pub struct Loaded {
    pub catalog: Catalog,
    pub location: Url,
    pub version: Version,
    pub dangling: Vec<String>,
}

struct File {
    bytes: Vec<u8>,
    /// After redirects.
    location: Url,
    etag: Option<HeaderValue>,
}

enum Miss {
    NotModified,
    Absent(String),
    TooLarge,
    Failed(String),
}

struct Source {
    root: Url,
    /// `None` for files on disk.
    clients: Option<Clients>,
    origins: Origins,
    credential: Option<Credential>,
    store: Store,
}

/// `None` if the spec is still the `known` version.
pub async fn load(spec: &CodemodeApiSpec, store: &Store, known: Option<&Version>) -> Result<Option<Loaded>, Problem> {
    let address = match &spec.spec_config_map_ref {
        Some(reference) => format!("configmap:{}", reference.name),
        None => spec.spec_url.clone().unwrap_or_default(),
    };
    let root = Url::parse(&address)
        .map_err(|error| Reason::InvalidResource.because(format!("specUrl is not a URL: {error}.")))?;
    let name = shown(&root).to_owned();
    let invalid = |error: LoadError| {
        let reason =
            if matches!(error, LoadError::File { .. }) { Reason::SpecUnreachable } else { Reason::SpecInvalid };
        reason.because(format!("The spec at {name} {error}."))
    };
    spec.spec_credential.iter().try_for_each(|credential| credential::check(credential, store))?;
    let clients = root.scheme().starts_with("http").then(|| Clients::new(spec, store)).transpose()?;
    let (origins, credential) = (Origins::new(spec)?, spec.spec_credential.clone());
    let source = Source { root: root.clone(), clients, origins, credential, store: store.clone() };
    let scrubber = source.clients.as_ref().and_then(|_| credential::spec_scrubber(spec, store));
    let file = match &spec.spec_config_map_ref {
        Some(reference) => {
            Ok(File { bytes: store.config_map(reference, "openapi.yaml")?.to_vec(), location: root, etag: None })
        }
        None => source.get(root, known.and_then(|known| known.etag.clone())).await,
    };
    let File { bytes, location, etag } = match file {
        Ok(file) => file,
        Err(Miss::NotModified) => return Ok(None),
        Err(Miss::TooLarge) => return Err(invalid(LoadError::TooLarge)),
        Err(Miss::Absent(why) | Miss::Failed(why)) => {
            return Err(Reason::SpecUnreachable.because(format!(
                "The spec at {name} cannot be read: {why}. Check specUrl, and that it can be reached from here."
            )));
        }
    };
    let (runtime, format, base) = (tokio::runtime::Handle::current(), spec.spec_format, location.clone());
    let parsed = tokio::task::spawn_blocking(move || {
        let (mut digest, mut is_one_file) = (Context::new(&SHA256), true);
        digest.update(&bytes);
        let loaded = codemode_catalog::load(&bytes, &base, |urls| {
            let files = runtime.block_on(futures::future::join_all(urls.iter().map(|url| source.get_part(url))));
            files.iter().flatten().flatten().for_each(|bytes| digest.update(bytes));
            is_one_file = false;
            files
        });
        drop(bytes);
        let mut loaded = loaded?;
        if let Some(scrubber) = scrubber {
            loaded.edit_strings(|text| Some(String::from_utf8_lossy(&scrubber.scrub(text.as_bytes())?).into_owned()));
        }
        let dangling = std::mem::take(&mut loaded.dangling);
        let catalog = if format == SpecFormat::Json { Catalog::plain(loaded) } else { Catalog::openapi(loaded)? };
        let version =
            Version { digest: format!("sha256:{}", hex::encode(digest.finish())), etag: etag.filter(|_| is_one_file) };
        Ok(Loaded { catalog, location, version, dangling })
    });
    let loaded = parsed.await.expect("parsing does not panic").map_err(invalid)?;
    let digest = &loaded.version.digest;
    if let Some(pinned) = spec.spec_digest.as_ref().filter(|pinned| *pinned != digest) {
        let message = format!(
            "The spec at {name} has the digest {digest}, not {pinned}. Review the change, then update specDigest."
        );
        return Err(Reason::SpecDigestMismatch.because(message));
    }
    Ok(known.is_none_or(|known| known.digest != *digest).then_some(loaded))
}

impl Source {
    async fn get_part(&self, url: &Url) -> Fetched {
        match self.get(url.clone(), None).await {
            Ok(file) => Ok(Some(file.bytes)),
            Err(Miss::Absent(_) | Miss::NotModified) => Ok(None),
            Err(Miss::TooLarge) => Err(LoadError::TooLarge.to_string()),
            Err(Miss::Failed(why)) => Err(format!("cannot be read: {why}")),
        }
    }

    async fn get(&self, url: Url, etag: Option<HeaderValue>) -> Result<File, Miss> {
        match &self.clients {
            Some(clients) => self.download(clients, url, etag).await,
            None => self.read(url),
        }
    }

    fn read(&self, location: Url) -> Result<File, Miss> {
        let absent = |error: std::io::Error| Miss::Absent(error.to_string());
        let path_of =
            |url: &Url| url.to_file_path().map_err(|()| Miss::Absent("it is not an absolute file:///path".to_owned()));
        let (path, root) = (path_of(&location)?, path_of(&self.root)?);
        // A symbolic link must not lead out of the spec's folder either.
        if path != root
            && !path
                .canonicalize()
                .map_err(absent)?
                .starts_with(root.with_file_name("").canonicalize().map_err(absent)?)
        {
            return Err(Miss::Absent("it lies outside the spec's folder".to_owned()));
        }
        let file = std::fs::File::open(path).map_err(absent)?;
        let size = file.metadata().map_err(absent)?.len() as usize;
        if size > MAX_BYTES {
            return Err(Miss::TooLarge);
        }
        let mut bytes = Vec::with_capacity(size + 1);
        file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(absent)?;
        Ok(File { bytes, location, etag: None })
    }

    async fn download(&self, clients: &Clients, mut url: Url, etag: Option<HeaderValue>) -> Result<File, Miss> {
        let failed = |error| Miss::Failed(explain(error));
        for hop in 0..=MAX_REDIRECTS {
            clients.check(&url, Reach::Private).await.map_err(|refusal| Miss::Failed(refusal.to_string()))?;
            let client = if self.origins.is_allowed(&url) { &clients.identified } else { &clients.named };
            let request = client
                .get(url.clone())
                .timeout(TIMEOUT)
                .header(header::ACCEPT, "application/json, application/yaml, */*");
            let mut request = request.build().map_err(failed)?;
            request.headers_mut().extend(etag.clone().map(|etag| (header::IF_NONE_MATCH, etag)));
            let credential = self.credential.as_ref().filter(|_| hop == 0 && same_origin(&url, &self.root));
            if let Some(credential) = credential {
                credential::attach(credential, &self.store, &mut request)
                    .map_err(|problem| Miss::Failed(problem.message))?;
            }
            let sent = tokio::time::timeout(FIRST_BYTE_TIMEOUT, client.execute(request)).await;
            let mut response =
                sent.map_err(|_| Miss::Failed("the server does not answer".to_owned()))?.map_err(failed)?;
            let answered = format!("the server answered {}", response.status());
            let target =
                response.headers().get(header::LOCATION).and_then(|target| url.join(target.to_str().ok()?).ok());
            match (response.status(), target) {
                (StatusCode::NOT_MODIFIED, _) if etag.is_some() => return Err(Miss::NotModified),
                (status, Some(target)) if status.is_redirection() => {
                    check_referral(&url, &target).map_err(|what| Miss::Failed(format!("it redirects to {what}")))?;
                    url = target;
                }
                (StatusCode::NOT_FOUND | StatusCode::GONE, _) => return Err(Miss::Absent(answered)),
                (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, _) => {
                    return Err(Miss::Failed(
                        answered
                            + match (&self.credential, credential) {
                                (None, _) => "; a private spec needs specCredential",
                                (_, Some(_)) => ", though specCredential was sent",
                                _ => "; specCredential does not follow a redirect, so give the final URL",
                            },
                    ));
                }
                (status, _) if status.is_success() => {
                    let bytes = read_within(&mut response, MAX_BYTES).await.map_err(failed)?.ok_or(Miss::TooLarge)?;
                    return Ok(File { bytes, location: url, etag: response.headers().get(header::ETAG).cloned() });
                }
                _ => return Err(Miss::Failed(answered)),
            }
        }
        Err(Miss::Failed(format!("it redirects more than {MAX_REDIRECTS} times")))
    }
}
