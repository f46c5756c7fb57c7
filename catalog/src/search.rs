//! Ranks operations by a blend of keywords ([`Keywords`], BM25F) and meaning ([`Vectors`], from a [`Model`]).

mod hit;
mod keywords;
mod model;
mod text;
mod vectors;

pub use hit::Hit;
pub use keywords::Keywords;
pub use model::{MODEL_FILE, Model, ModelError, TOKENIZER_FILE};
pub use text::{Passages, passages, words};
pub use vectors::{Vector, Vectors};

use crate::Operation;

const KEYWORD_WEIGHT: f32 = 0.3;
const DEPRECATED_PENALTY: f32 = 0.05;

/// Positions in `operations`, best first. Both lists of scores are in the order of `operations`.
pub fn rank(operations: &[Operation], mut keywords: Vec<f32>, meaning: Option<Vec<f32>>) -> Vec<usize> {
    let mut order: Vec<usize> = (0..operations.len()).filter(|&i| meaning.is_some() || keywords[i] > 0.0).collect();
    rescale(&mut keywords);
    let mut scores = keywords;
    if let Some(mut meaning) = meaning {
        rescale(&mut meaning);
        for (score, similarity) in scores.iter_mut().zip(meaning) {
            *score = KEYWORD_WEIGHT * *score + (1.0 - KEYWORD_WEIGHT) * similarity;
        }
    }
    for (score, operation) in scores.iter_mut().zip(operations) {
        if operation.value.get("deprecated").is_true() {
            *score -= DEPRECATED_PENALTY;
        }
    }
    order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    order
}

fn rescale(scores: &mut [f32]) {
    let (low, high) = scores.iter().fold((f32::MAX, f32::MIN), |(low, high), &score| (low.min(score), high.max(score)));
    for score in scores {
        *score = (*score - low) / (high - low).max(f32::EPSILON);
    }
}
