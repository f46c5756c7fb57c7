//! Everything that follows from one version of the spec. It never changes; a refresh makes another.

use std::{
    collections::HashMap,
    fs::File,
    io::Write,
    os::fd::OwnedFd,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use codemode_api::{CodemodeApiSpec, Problem, Reason};
use codemode_catalog::{Catalog, Operation, render_image};
use nix::{
    fcntl::{FcntlArg, SealFlag, fcntl},
    sys::memfd::{MFdFlags, memfd_create},
};

use super::source::{Loaded, Version};
use crate::{
    call::tools,
    credential::Slots,
    policy::Policy,
    request::{self, Asked},
    search::Index,
};

pub struct Api {
    pub catalog: Catalog,
    /// The operations that policy leaves, by index.
    pub visible: Vec<usize>,
    pub warnings: Vec<String>,
    pub(crate) version: Version,
    /// Rises with each one that is made.
    pub(crate) generation: u64,
    pub(crate) policy: Policy,
    pub(crate) slots: Slots,
    pub(crate) image: Arc<OwnedFd>,
    pub(crate) tools: Vec<rmcp::model::Tool>,
    pub(crate) index: Index,
    pub(crate) max_body: usize,
    by_path: HashMap<String, Vec<usize>>,
}

impl Api {
    pub(super) fn new(
        spec: &CodemodeApiSpec,
        Loaded { catalog, location, version, dangling }: Loaded,
    ) -> Result<Self, Problem> {
        static GENERATIONS: AtomicU64 = AtomicU64::new(1);
        let policy = Policy::new(spec, &catalog, &location)?;
        let is_visible = |index| policy.is_visible(index);
        let image = seal(&render_image(&catalog, is_visible));
        let image = image.map_err(|error| {
            Reason::SpecInvalid.because(format!("The catalog cannot be shared with the sandbox: {error}."))
        })?;
        let tools = tools::definitions(spec, &catalog, &is_visible, policy.could_write(&catalog))
            .into_iter()
            .map(|tool| serde_json::from_value(tool).expect("a tool"))
            .collect();
        let visible = (0..catalog.operations().len()).filter(|index| is_visible(*index)).collect();
        let mut by_path = HashMap::<_, Vec<_>>::new();
        catalog
            .operations()
            .for_each(|operation| by_path.entry(operation.path.to_owned()).or_default().push(operation.index));
        let mut warnings = policy.warnings.clone();
        if !dangling.is_empty() {
            let first: Vec<_> = dangling.iter().take(5).map(|name| &name[..name.floor_char_boundary(200)]).collect();
            warnings.push(format!(
                "{} dangling references stay as they are written: {}",
                dangling.len(),
                first.join(", ")
            ));
        }
        Ok(Self {
            visible,
            warnings,
            version,
            generation: GENERATIONS.fetch_add(1, Relaxed),
            slots: Slots::new(spec, &catalog),
            image: Arc::new(image),
            tools,
            index: Index::default(),
            max_body: (spec.limits.max_body_mb as usize) << 20,
            by_path,
            policy,
            catalog,
        })
    }

    /// The operation whose key in `paths` is exactly this.
    pub(crate) fn operation_named(&self, method: &str, path: &str) -> Option<Operation<'_>> {
        self.by_path
            .get(path)?
            .iter()
            .map(|index| self.catalog.operation(*index))
            .find(|operation| operation.method == method)
    }

    pub fn visible_operations(&self) -> Vec<Operation<'_>> {
        self.visible.iter().map(|index| self.catalog.operation(*index)).collect()
    }

    /// Where a script's request would go, if it would be sent at all.
    pub fn destination(&self, request_json: &str, payload: &[u8]) -> Option<url::Url> {
        let draft = request::build(self, &Asked::parse(request_json).ok()?, payload.to_vec().into()).ok()?;
        Some(self.policy.clear(&self.catalog, draft, None).ok()?.draft().url.clone())
    }

    pub fn base_url(&self) -> String {
        self.policy.servers.base(None).to_string()
    }
}

/// A file in memory that no holder can change, so that one worker cannot poison the others' catalog.
fn seal(bytes: &[u8]) -> std::io::Result<OwnedFd> {
    let mut file = File::from(memfd_create("catalog", MFdFlags::MFD_CLOEXEC | MFdFlags::MFD_ALLOW_SEALING)?);
    file.write_all(bytes)?;
    fcntl(
        &file,
        FcntlArg::F_ADD_SEALS(
            SealFlag::F_SEAL_WRITE | SealFlag::F_SEAL_GROW | SealFlag::F_SEAL_SHRINK | SealFlag::F_SEAL_SEAL,
        ),
    )?;
    Ok(file.into())
}
