//! Ranks operations by their words ([`Keywords`]) and by their meaning ([`Vectors`], from a [`Model`]).

mod bm25;
mod hit;
mod keywords;
mod model;
mod text;
mod vectors;

pub use hit::Hit;
pub use keywords::Keywords;
pub use model::{MODEL_FILE, Model, ModelError, TOKENIZER_FILE};
pub use text::{passages, words};
pub use vectors::{Vector, Vectors};

use crate::Operation;

/// Positions in `operations`, best first. The indexes are of the same operations in the same order.
///
/// Without vectors, only operations that share a word with the query are listed.
pub fn rank(
    operations: &[Operation],
    query: &str,
    keywords: &Keywords,
    meaning: Option<(&Vectors, &Vector)>,
) -> Vec<usize> {
    let (mut scores, shares_word) = keywords.scores(operations, query);
    if let Some((vectors, query)) = meaning {
        vectors.add_scores(query, &mut scores);
    }
    let mut order: Vec<usize> =
        (0..operations.len()).filter(|&position| meaning.is_some() || shares_word[position]).collect();
    order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    order
}

/// Adds a signal whose own scale means nothing: its best gets `weight`, and its worst 0.
fn add_rescaled(scores: &mut [f32], signal: &[f32], weight: f32) {
    let (low, high) = signal.iter().fold((f32::MAX, f32::MIN), |(low, high), &value| (low.min(value), high.max(value)));
    for (score, value) in scores.iter_mut().zip(signal) {
        *score += weight * (value - low) / (high - low).max(f32::EPSILON);
    }
}
