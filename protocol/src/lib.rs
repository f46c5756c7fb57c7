//! What the gate and the sandbox agree on.
//!
//! The gate starts and kills workers with [`control`] orders, talks to each in [`frame`]s that carry a
//! [`ToWorker`] or a [`FromWorker`], and shares the catalog as an [`image`]. Both sides hold text to a [`budget`].
#![forbid(unsafe_code)]

pub mod budget;
pub mod control;
pub mod frame;
pub mod image;
mod message;

pub use message::{Ending, FromWorker, Question, Setup, ToWorker, Tool};

/// The most code that one call may send.
pub const MAX_CODE_BYTES: usize = 256 << 10;
