//! The controller for one namespace, or for all: its watches and its caches.

use std::{collections::HashMap, sync::Arc, time::Duration};

use codemode_api::CodemodeApi;
use futures::StreamExt;
use kube::{
    Api, Client, Resource,
    api::DynamicObject,
    core::{DeserializeGuard, NamespaceResourceScope},
    runtime::{Controller, WatchStreamExt, controller, reflector, watcher},
};
use serde_json::json;

use crate::{
    build::{Kind, MANAGER, Settings},
    reconcile::{self, Context},
};

const CONCURRENCY: u16 = 16;
/// Small pages keep the first list from setting the operator's peak memory.
const PAGE_SIZE: u32 = 50;

/// A malformed resource becomes an error of its own, and does not stop the watch.
pub type Guarded = DeserializeGuard<CodemodeApi>;

pub async fn control(client: Client, namespace: Option<String>, settings: Settings) -> anyhow::Result<()> {
    let listing = watcher::Config::default().page_size(PAGE_SIZE);
    let (resources, writer) = reflector::store::<Guarded>();
    let changes =
        watcher(scoped(&client, &namespace), listing.clone()).default_backoff().modify(trim_metadata).reflect(writer);
    let mut controller = Controller::for_stream(changes.applied_objects(), resources.clone())
        .with_config(controller::Config::default().concurrency(CONCURRENCY).debounce(Duration::from_millis(50)));
    let mut children = HashMap::new();
    for kind in Kind::ALL {
        let (resource, ours) =
            (kind.resource(), listing.clone().labels(&format!("app.kubernetes.io/managed-by={MANAGER}")));
        let api = match &namespace {
            Some(namespace) => Api::<DynamicObject>::namespaced_with(client.clone(), namespace, &resource),
            None => Api::all_with(client.clone(), &resource),
        };
        let writer = reflector::store::Writer::new(resource.clone());
        children.insert(kind, writer.as_reader());
        let changes = watcher(api, ours).default_backoff().modify(trim_child).reflect(writer);
        controller = controller.owns_stream_with(changes.touched_objects(), resource);
    }
    let context = Arc::new(Context::new(client, settings, resources, children)?);
    let outcomes = controller.run(reconcile::reconcile, reconcile::retry, context);
    outcomes
        .for_each(|outcome| async {
            if let Err(controller::Error::QueueError(error)) = outcome {
                tracing::warn!(%error, "a watch failed and will be retried");
            }
        })
        .await;
    Ok(())
}

fn scoped<K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>>(
    client: &Client,
    namespace: &Option<String>,
) -> Api<K> {
    namespace.as_ref().map_or_else(|| Api::all(client.clone()), |namespace| Api::namespaced(client.clone(), namespace))
}

fn trim_metadata(object: &mut impl Resource) {
    (object.meta_mut().managed_fields, object.meta_mut().annotations) = (None, None);
}

/// Keeps what shows that a child has changed, and how a Deployment is doing.
pub fn trim_child(child: &mut DynamicObject) {
    trim_metadata(child);
    child.data =
        json!({ "replicas": child.data["spec"]["replicas"], "status": child.data["status"] }).to_string().into();
}
