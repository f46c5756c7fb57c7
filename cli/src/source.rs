//! Where a command's resource comes from: a manifest, or a spec named on the command line.

use std::path::Path;

use anyhow::{Context, Result};
use codemode_api::{CodemodeApiSpec, Manifest};
use codemode_catalog::Catalog;
use serde_json::{Value, json};
use url::Url;

pub fn read_manifest(path: &Path) -> Result<Manifest> {
    let real_path = if path == Path::new("-") { Path::new("/dev/stdin") } else { path };
    let bytes = std::fs::read(real_path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut manifest = Manifest::parse(&bytes).with_context(|| path.display().to_string())?;
    for url in manifest.resources.iter_mut().filter_map(|resource| resource.spec.spec_url.as_mut()) {
        // `file:openapi.yaml` and `file://./openapi.yaml` are beside the manifest.
        let relative = url
            .strip_prefix("file:")
            .map(|rest| rest.strip_prefix("//").filter(|rest| rest.starts_with('.')).unwrap_or(rest));
        if let Some(relative) = relative.filter(|rest| !rest.starts_with('/')) {
            *url = file_url(path)?.join(relative)?.into();
        }
    }
    Ok(manifest)
}

fn file_url(path: &Path) -> Result<Url> {
    Url::from_file_path(std::path::absolute(path)?).ok().with_context(|| format!("{} is not a path", path.display()))
}

/// A URL as it is, and a path as a `file:` URL.
pub fn spec_url(location: &str) -> Result<String> {
    let is_url = ["http://", "https://", "file:"].iter().any(|scheme| location.starts_with(scheme));
    Ok(if is_url { location.to_owned() } else { file_url(Path::new(location))?.into() })
}

pub fn resource(name: &str, spec: Value) -> Value {
    json!({ "apiVersion": "codemode.dev/v1alpha1", "kind": "CodemodeApi", "metadata": { "name": name }, "spec": spec })
}

/// The entry that an allow-list needs for a spec that is served on this machine.
fn loopback_origin(url: &str) -> Option<String> {
    Url::parse(url).ok().filter(codemode_sidecar::names_loopback).map(|url| url.origin().ascii_serialization())
}

/// A public spec by itself, with the default settings for it and the place that it came from.
pub async fn load_spec(location: &str) -> Result<(CodemodeApiSpec, Catalog, Url)> {
    let url = spec_url(location)?;
    let spec = serde_json::from_value(
        json!({ "specUrl": url, "allowedHosts": [], "anonymousHosts": loopback_origin(&url).as_slice() }),
    )?;
    let (catalog, location) = codemode_sidecar::fetch_catalog(&spec, &Default::default()).await?;
    Ok((spec, catalog, location))
}
