//! Whether a new version of the spec may take over. It is remote, so it may not gain a script anything that the
//! resource withholds, nor send the credential elsewhere.

use codemode_api::{CodemodeApiSpec, Problem, Reason};
use codemode_catalog::Operation;
use url::Url;

use super::Api;
use crate::{
    policy::{Cleared, sample_path, some_of},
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
    if has_moved && rules().next().is_some() {
        return refuse(Reason::PolicyInvalid, "change the servers to which the policy's rules are relative");
    }
    let opened = old.catalog.operations().filter(|operation| rules().next().is_some() && opens(old, new, *operation));
    match some_of(opened.map(|operation| format!("{} {}", operation.method, operation.path))) {
        Some(opened) => refuse(Reason::PolicyInvalid, &format!("take {opened} out from under the policy")),
        None => Ok(()),
    }
}

/// Tries one request to the old operation under both. The rules are the same, but its tags and id may not be.
fn opens(old: &Api, new: &Api, operation: Operation) -> bool {
    let clear = |api: &Api| -> Option<Cleared> {
        let url = format!("{}{}", old.policy.servers.base(Some(operation.index)), sample_path(operation, false));
        let draft = Draft::bare(operation.method.parse().ok()?, Url::parse(&url).ok()?);
        api.policy.clear(&api.catalog, draft, None).ok()
    };
    let denying = |api: &Api, cleared: &Cleared| {
        cleared.operation().map(|index| api.policy.denying_in_part(api.catalog.operation(index))).unwrap_or_default()
    };
    match (clear(old), clear(new)) {
        (_, None) => false,
        (None, Some(_)) => true,
        (Some(before), Some(after)) => !denying(old, &before).is_subset(&denying(new, &after)),
    }
}
