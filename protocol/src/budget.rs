//! Holding text and JSON to a number of tokens.

mod cut;
mod estimate;

pub use cut::{fit_json, fit_text};
pub use estimate::{MAX_BYTES_PER_TOKEN, estimate_tokens};

/// The part of a call's budget that its logs may take.
pub fn log_share(max_tokens: usize) -> usize {
    max_tokens / 4
}
