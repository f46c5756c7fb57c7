//! Makes the cluster match the built children, and writes nothing when it already does.

use std::collections::{BTreeMap, HashMap};

use codemode_api::{CallerKind, CodemodeApi, Problem, Reason, mounts::caller_token_secret};
use k8s_openapi::api::core::v1::Secret;
use kube::{
    Api, ResourceExt,
    api::{DeleteParams, DynamicObject, Patch, PatchParams, PostParams, Preconditions},
    runtime::reflector::ObjectRef,
};
use serde_json::{Value, json};

use crate::{
    build::{self, Kind, MANAGER},
    metrics::METRICS,
    reconcile::Context,
    watch::trim_child,
};

#[derive(Debug, thiserror::Error)]
pub enum ApplyError {
    /// It lasts until someone changes something.
    #[error(transparent)]
    Stalled(#[from] Problem),
    #[error(transparent)]
    Api(#[from] kube::Error),
}

/// Changes whenever someone edits a child, and not when only its status moves.
#[derive(PartialEq)]
struct Fingerprint {
    uid: Option<String>,
    generation: Result<i64, Option<String>>,
    labels: BTreeMap<String, String>,
}

impl From<&DynamicObject> for Fingerprint {
    fn from(child: &DynamicObject) -> Self {
        Self {
            uid: child.uid(),
            generation: child.metadata.generation.ok_or_else(|| child.resource_version()),
            labels: child.labels().clone(),
        }
    }
}

/// For each child: the digest of what was applied, and what the API server made of it.
#[derive(Default)]
pub struct Applied(HashMap<Kind, (String, Fingerprint)>);

fn is_owned(child: &DynamicObject, api: &CodemodeApi) -> bool {
    child.owner_references().iter().any(|owner| Some(&owner.uid) == api.metadata.uid.as_ref())
}

pub fn cached(context: &Context, api: &CodemodeApi, kind: Kind) -> Option<DynamicObject> {
    let reference = ObjectRef::new_with(&kind.name(api), kind.resource()).within(&api.namespace()?);
    context.children[&kind].get(&reference).filter(|child| is_owned(child, api)).map(|child| (*child).clone())
}

/// Returns the Deployment as it now stands.
pub async fn apply(
    context: &Context,
    api: &CodemodeApi,
    children: Vec<(Kind, Option<Value>)>,
    applied: &mut Applied,
) -> Result<DynamicObject, ApplyError> {
    let (mut due, mut deployment) = (Vec::new(), None);
    let objects = |kind: Kind| {
        Api::<DynamicObject>::namespaced_with(
            context.client.clone(),
            &api.namespace().unwrap_or_default(),
            &kind.resource(),
        )
    };
    // Every name is checked before anything is written, so a conflict leaves nothing half made.
    for (kind, desired) in children {
        let (name, known) = (kind.name(api), cached(context, api, kind));
        let Some(desired) = desired else {
            if let Some(surplus) = known {
                METRICS.wrote(&kind.resource().kind);
                let only_ours =
                    DeleteParams::default().preconditions(Preconditions { uid: surplus.uid(), resource_version: None });
                ignoring(404, objects(kind).delete(&name, &only_ours).await)?;
            }
            continue;
        };
        let digest = build::digest(&desired.to_string());
        let is_current =
            |child: &DynamicObject| applied.0.get(&kind).is_some_and(|last| last.0 == digest && last.1 == child.into());
        // The cache may lag, and does not hold what belongs to others.
        let live = match known.filter(is_current) {
            Some(known) => Some(known),
            None => objects(kind).get_opt(&name).await?.map(trimmed),
        };
        match live {
            Some(other) if !is_owned(&other, api) => {
                let message = format!(
                    "A {kind:?} named {name} already exists and does not belong to this resource. Delete it, or give the resource another name."
                );
                return Err(Reason::NameConflict.because(message).into());
            }
            Some(live) if is_current(&live) => deployment = Some(live).filter(|_| kind == Kind::Deployment),
            _ => due.push((kind, desired, digest)),
        }
    }
    for (kind, desired, digest) in due {
        if kind == Kind::Deployment {
            // Before the pods, since the kubelet is slow to deliver a Secret that comes after them.
            create_caller_token(context, api).await?;
        }
        METRICS.wrote(&kind.resource().kind);
        let live = match objects(kind)
            .patch(&kind.name(api), &PatchParams::apply(MANAGER).force(), &Patch::Apply(desired))
            .await
        {
            Err(kube::Error::Api(refusal)) if matches!(refusal.code, 400 | 403 | 422) => {
                return Err(Reason::InvalidResource
                    .because(format!("The API server refused the {kind:?}: {}", refusal.message))
                    .into());
            }
            other => trimmed(other?),
        };
        applied.0.insert(kind, (digest, (&live).into()));
        deployment = deployment.or(Some(live).filter(|_| kind == Kind::Deployment));
    }
    Ok(deployment.expect("there is always a Deployment, and it comes last"))
}

fn trimmed(mut child: DynamicObject) -> DynamicObject {
    trim_child(&mut child);
    child
}

fn ignoring<T>(code: u16, result: kube::Result<T>) -> kube::Result<()> {
    match result {
        Err(kube::Error::Api(status)) if status.code == code => Ok(()),
        other => other.map(drop),
    }
}

/// The operator may only create Secrets, so one that exists stays as it is.
pub async fn create_caller_token(context: &Context, api: &CodemodeApi) -> kube::Result<()> {
    if api.spec.callers.kind != CallerKind::Token {
        return Ok(());
    }
    let mut token = [0; 32];
    getrandom::fill(&mut token).expect("the system has randomness");
    let secret = json!({ "metadata": build::metadata(api, caller_token_secret(&api.name_any())), "stringData": { "token": hex::encode(token) } });
    let secrets = Api::<Secret>::namespaced(context.client.clone(), &api.namespace().unwrap_or_default());
    METRICS.wrote("Secret");
    ignoring(409, secrets.create(&PostParams::default(), &serde_json::from_value(secret).expect("a Secret")).await)
}
