//! The `CodemodeApi` resource: the one configuration language, in a cluster and out of it.
//!
//! The types are the schema, and their comments are the users' reference. `rules` adds what types cannot say, in CEL,
//! which the API server and [`Manifest`] both evaluate.
#![forbid(unsafe_code)]

mod manifest;
pub mod mounts;
mod reference_page;
mod rules;
mod spec;
mod status;
mod validate;

pub use manifest::{Manifest, ManifestError};
pub use reference_page::reference_page;
pub use rules::crd;
pub use spec::*;
pub use status::{CodemodeApiStatus, GateStatus, Problem, Reason};

pub const MCP_PORT: u16 = 8080;
pub const ADMIN_PORT: u16 = 9090;
/// How long a call may wait for its turn before it is told that the server is busy.
pub const MAX_QUEUE_SECONDS: u64 = 15;
