//! `codemode init`: a first manifest for a spec.

use anyhow::{Context, Result};
use codemode_api::{Credential, CredentialKind, Manifest};
use codemode_catalog::{Catalog, search::words};
use serde_json::json;
use url::Url;

use crate::source;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  codemode init https://example.com/openapi.json > api.yaml")]
pub struct Arguments {
    /// The spec's URL or path
    spec: String,
    /// The resource's name [default: from the spec's title]
    #[arg(long)]
    name: Option<String>,
    /// An origin that gets the credential [default: the spec's first server]
    #[arg(long, value_name = "HOST")]
    allow_host: Vec<String>,
}

pub async fn run(arguments: Arguments) -> Result<()> {
    let (settings, catalog, location) = source::load_spec(&arguments.spec).await?;
    let name = arguments.name.unwrap_or_else(|| name_for(&catalog));
    let mut servers = codemode_sidecar::declared_servers(&catalog, &location);
    servers.sort_by_key(|server| server.scheme() != "https");
    let hosts = match arguments.allow_host {
        given if given.is_empty() => vec![
            servers.first().map(as_host).context("the spec names no server; say where the API is with --allow-host")?,
        ],
        given => given,
    };
    let (credential, secret) = (codemode_sidecar::infer_credential(&catalog), format!("{name}-token"));
    let (place, values) = match &credential {
        Credential { kind: CredentialKind::Basic, .. } => {
            ("as a basic login".to_owned(), json!({ "username": "REPLACE_ME", "password": "REPLACE_ME" }))
        }
        Credential { kind, name: Some(name), .. } => {
            (format!("in the {} {name:?}", format!("{kind:?}").to_lowercase()), json!({ "token": "REPLACE_ME" }))
        }
        _ => ("as a bearer token".to_owned(), json!({ "token": "REPLACE_ME" })),
    };
    let mut spec = json!({ "specUrl": settings.spec_url, "allowedHosts": hosts, "secretRef": { "name": secret } });
    let needs_spec_host = codemode_sidecar::check_addresses(&serde_json::from_value(spec.clone())?).is_err();
    let spec_host = settings.anonymous_hosts.first().filter(|_| needs_spec_host);
    if let Some(host) = spec_host {
        spec["anonymousHosts"] = json!([host]);
    }
    let documents = vec![
        json!({ "apiVersion": "v1", "kind": "Secret", "metadata": { "name": secret }, "stringData": values }),
        source::resource(&name, spec),
    ];
    Manifest::from_documents(documents.clone())?;
    // Text from the spec is only ever written as a YAML value or, in the notes, escaped.
    print!("{}", documents.iter().map(yaml_serde::to_string).collect::<Result<Vec<_>, _>>()?.join("---\n"));

    eprintln!("The credential will go {place} to: {}", hosts.join(", "));
    if let Some(host) = spec_host {
        eprintln!(
            "A spec on loopback needs an allow-list entry, so {host} is in anonymousHosts, where scripts can read it."
        );
    }
    let others: std::collections::BTreeSet<_> =
        servers.iter().map(as_host).filter(|host| !hosts.contains(host)).collect();
    if !others.is_empty() {
        eprintln!("The spec also names these, which are not allowed: {}", Vec::from_iter(others).join(", "));
    }
    let schemes = catalog.root().get("components").get("securitySchemes").entries();
    if let Some(flow) =
        schemes.map(|(_, scheme)| scheme.get("flows").get("clientCredentials")).find(|flow| flow.exists())
    {
        eprintln!(
            "It also offers OAuth client credentials at {:?}; for those, see `credentials` in the reference.",
            flow.get("tokenUrl").text()
        );
    }
    if location.scheme() == "file" {
        eprintln!("The file: URL works with `codemode serve`. For a cluster, change specUrl or use specConfigMapRef.");
    }
    eprintln!(
        "Next: replace REPLACE_ME (for a public API, remove secretRef), then `codemode serve -f FILE` or `kubectl apply -f FILE`."
    );
    Ok(())
}

fn as_host(server: &Url) -> String {
    server.origin().ascii_serialization().trim_start_matches("https://").to_owned()
}

fn name_for(catalog: &Catalog) -> String {
    let title = catalog.root().get("info").get("title").text().to_lowercase();
    let is_telling = |word: &String| {
        word.chars().all(|c| c.is_ascii_lowercase())
            && word.len() <= 20
            && !["api", "rest", "the", "swagger", "openapi"].contains(&word.as_str())
    };
    let chosen: Vec<_> = words(&title).into_iter().filter(is_telling).take(2).collect();
    if chosen.is_empty() { "api".to_owned() } else { chosen.join("-") }
}
