//! Whether a new version of the spec may take over. It is remote, so it may not gain a script anything that the
//! resource withholds, nor send the credential elsewhere.

use codemode_api::{CodemodeApiSpec, Problem, Reason, UnlistedPaths};
use http::Method;
use indexmap::IndexSet;
use url::Url;

use super::Api;
use crate::{
    policy::{Cleared, Refusal, sample_path, some_of},
    request::Draft,
};

pub fn check(spec: &CodemodeApiSpec, old: &Api, new: &Api) -> Result<(), Problem> {
    let refuse = |reason: Reason, harm: &str| {
        Err(reason.because(format!(
            "The new spec would {harm}, so it was not loaded. Review it; if the change is right, restart the pods."
        )))
    };
    let rules = || spec.policy.allow.iter().chain(&spec.policy.deny);
    let has_moved = !new.policy.servers.stay_within(&old.policy.servers);
    if old.slots != new.slots || (has_moved && spec.has_credential()) {
        return refuse(Reason::CredentialMoved, "move the credential to another header, parameter or server");
    }
    let denies_unlisted = spec.policy.unlisted_paths == UnlistedPaths::Allow && !spec.policy.deny.is_empty();
    if (has_moved && rules().next().is_some())
        || (denies_unlisted && !new.policy.servers.keep_prefixes(&old.policy.servers))
    {
        return refuse(Reason::PolicyInvalid, "change the servers to which the policy's rules are relative");
    }
    // The rules are the same, so only what they make of the spec's tags and ids can differ.
    if rules().all(|rule| rule.tags.is_empty() && rule.operation_ids.is_empty()) {
        return Ok(());
    }
    let operations = [old, new].into_iter().flat_map(|api| api.catalog.operations().map(move |found| (api, found)));
    let opened = operations.filter(|(api, operation)| {
        let base = api.policy.servers.base(Some(operation.index));
        let urls = IndexSet::from([false, true].map(|spread| format!("{base}{}", sample_path(*operation, spread))));
        urls.iter().flat_map(|url| Url::parse(url)).any(|url| opens(old, new, operation.method, &url))
    });
    let opened: IndexSet<_> = opened.map(|(_, operation)| operation.to_string()).collect();
    match some_of(opened.into_iter()) {
        Some(opened) => refuse(Reason::PolicyInvalid, &format!("take {opened} out from under the policy")),
        None => Ok(()),
    }
}

/// Tries one request under both. One that the old spec did not list at all may be for a new operation.
fn opens(old: &Api, new: &Api, method: &str, url: &Url) -> bool {
    let Ok(parsed) = method.parse::<Method>() else { return false };
    let decide = |api: &Api| api.policy.decide(&api.catalog, Draft::bare(parsed.clone(), url.clone()), None);
    let denying = |api: &Api, cleared: &Cleared| {
        cleared.operation().map(|index| api.policy.denying_in_part(api.catalog.operation(index))).unwrap_or_default()
    };
    match (decide(old), decide(new)) {
        (_, Err(_)) => false,
        (Err(refusal), Ok(_)) => {
            matches!(refusal, Refusal::Denied(_)) || old.policy.is_listed(&old.catalog, method, url)
        }
        (Ok(before), Ok(after)) => !denying(old, &before).is_subset(&denying(new, &after)),
    }
}
