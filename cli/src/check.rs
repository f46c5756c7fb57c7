//! `codemode check`: what the cluster would say of a manifest, and what its policy leaves of the spec.

use std::{path::PathBuf, sync::Arc};

use anyhow::{Context, Result};
use codemode_api::{CodemodeApiSpec, Reason};
use codemode_catalog::{Operation, search::words};
use codemode_sidecar::Store;

use crate::source;

const WRITING_VERBS: [&str; 44] = [
    "accept",
    "activate",
    "add",
    "approve",
    "archive",
    "assign",
    "ban",
    "cancel",
    "clear",
    "close",
    "create",
    "deactivate",
    "delete",
    "destroy",
    "disable",
    "enable",
    "end",
    "exchange",
    "invite",
    "join",
    "kick",
    "leave",
    "logout",
    "mark",
    "open",
    "publish",
    "purge",
    "reboot",
    "reject",
    "remove",
    "rename",
    "reset",
    "restart",
    "restore",
    "revoke",
    "send",
    "set",
    "start",
    "stop",
    "submit",
    "trigger",
    "uninstall",
    "unsubscribe",
    "update",
];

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

/// By the verb that begins its summary or the last part of its path, as in `/auth.revoke` or `/users/{id}/sendMail`.
fn looks_like_write(operation: Operation) -> bool {
    let action = operation
        .template()
        .trim_end_matches('/')
        .trim_end_matches(".json")
        .rsplit(['/', '.', ':'])
        .next()
        .unwrap_or_default();
    let first_word = |text| words(text).into_iter().next().unwrap_or_default();
    let (summary, action) =
        (first_word(operation.summary()), if action.starts_with('{') { String::new() } else { first_word(action) });
    let reads = ["get", "list", "retrieve", "return", "fetch", "check", "search", "show"]
        .contains(&summary.trim_end_matches('s'));
    operation.method == "GET"
        && !reads
        && [&summary, summary.trim_end_matches('s'), &action].iter().any(|word| WRITING_VERBS.contains(word))
}
