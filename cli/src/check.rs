//! `codemode check`: what the cluster would say of a manifest, and what its policy leaves of the spec.

use std::{path::PathBuf, sync::Arc};

use anyhow::{Context, Result};
use codemode_api::{CodemodeApiSpec, Reason};
use codemode_catalog::{Operation, search::words};
use codemode_sidecar::Store;

use crate::source;

const WRITING_VERBS: &str = "accept activate add approve archive assign ban cancel clear close completed create \
    deactivate delete destroy disable enable end exchange failed invite join kick leave \
    logout mark open publish purge push reboot reject remove rename request reset restart \
    restore revoke send set share start stop submit trigger uninstall unsubscribe update";
const READING_VERBS: &str = "check fetch get list retrieve return search show";

#[derive(clap::Args)]
pub struct Arguments {
    /// The manifest, or - for standard input
    #[arg(short, long, value_name = "FILE")]
    file: PathBuf,
    /// Never fetch a spec. By default a remote one is fetched only if there is a policy to check against it
    #[arg(long)]
    offline: bool,
}

pub async fn run(arguments: Arguments) -> Result<()> {
    let manifest = source::read_manifest(&arguments.file)?;
    let store = Store::new(manifest.contents);
    for resource in manifest.resources {
        let (name, spec) = (resource.metadata.name.unwrap_or_default(), Arc::new(resource.spec));
        codemode_sidecar::check_addresses(&spec).context(name.clone())?;
        let findings = against_spec(&spec, &store, arguments.offline).await.context(name.clone())?;
        println!("{name}: valid");
        findings.iter().for_each(|finding| println!("  {finding}"));
    }
    Ok(())
}

async fn against_spec(spec: &Arc<CodemodeApiSpec>, store: &Store, offline: bool) -> Result<Vec<String>> {
    let (url, policy) = (spec.spec_url.as_deref().unwrap_or_default(), &spec.policy);
    let has_policy = policy.read_only || !policy.allow.is_empty() || !policy.deny.is_empty();
    if url.starts_with("http") && (offline || !has_policy) {
        return Ok(vec!["the spec was not fetched".to_owned()]);
    }
    let api = match codemode_sidecar::load_once(spec, store).await {
        // The cluster may have what this machine lacks.
        Err(problem)
            if !url.starts_with("file:")
                && matches!(
                    problem.reason,
                    Reason::SpecUnreachable | Reason::ConfigMapMissing | Reason::SecretMissing
                ) =>
        {
            return Ok(vec![format!("warning: the policy was not checked against the spec. {problem}")]);
        }
        other => other?,
    };
    let mut findings = vec![format!(
        "{} of {} operations are available, at {}",
        api.visible.len(),
        api.catalog.operations().len(),
        api.base_url()
    )];
    findings.extend(api.warnings.iter().map(|warning| format!("warning: {warning}")));
    findings.extend(
        url.starts_with("file:")
            .then(|| "note: a file: URL works with `codemode serve`, and not in a cluster".to_owned()),
    );
    let suspects: Vec<_> = api
        .visible_operations()
        .into_iter()
        .filter(|operation| policy.read_only && looks_like_write(*operation))
        .collect();
    if !suspects.is_empty() {
        findings.push(format!(
            "warning: readOnly allows {} GETs that look like writes; add to policy.deny those that are:",
            suspects.len()
        ));
        findings.extend(suspects.iter().map(|operation| format!("  GET {}", operation.path)));
    }
    Ok(findings)
}

/// By the verb that begins its summary, else one in the last part of its path, as in `/auth.revoke`.
fn looks_like_write(operation: Operation) -> bool {
    let action = operation
        .template()
        .trim_end_matches('/')
        .trim_end_matches(".json")
        .rsplit(['/', '.', ':'])
        .next()
        .unwrap_or_default();
    let is_among = |verbs: &str, word: &str| verbs.split(' ').any(|verb| verb == word);
    let summary = words(operation.summary()).into_iter().next().unwrap_or_default();
    let action = if action.starts_with('{') { Vec::new() } else { words(action) };
    let mut verbs =
        [summary.as_str(), summary.trim_end_matches('s')].into_iter().chain(action.iter().map(String::as_str));
    let first_known = verbs.find(|word| is_among(READING_VERBS, word) || is_among(WRITING_VERBS, word));
    operation.method == "GET" && first_known.is_some_and(|word| is_among(WRITING_VERBS, word))
}
