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

/// Questions that a worker may have unanswered. It keeps the rest in its own memory.
pub const MAX_IN_FLIGHT: usize = 32;
/// A script may catch the error for `limits.maxRequests`, but it is stopped after asking this many more times.
pub const REQUESTS_PAST_LIMIT: u32 = 5000;

/// The most code that one call may send.
pub const MAX_CODE_BYTES: usize = 256 << 10;
