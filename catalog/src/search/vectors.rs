//! Embeddings of operations, and their similarity to a query's.

use super::add_rescaled;

const PASSAGE_WEIGHTS: [f32; 2] = [6.0, 4.0];

/// A direction in eight-bit steps: a quarter of the memory, and no measurable loss in ranking.
#[derive(Clone)]
pub struct Vector {
    steps: std::sync::Arc<[i8]>,
    length: f32,
}

impl Vector {
    pub fn new(components: &[f32]) -> Self {
        let largest = components.iter().fold(f32::EPSILON, |largest, c| largest.max(c.abs()));
        let steps: std::sync::Arc<[i8]> = components.iter().map(|c| (c / largest * 127.0).round() as i8).collect();
        Self { length: (dot(&steps, &steps) as f32).sqrt().max(1.0), steps }
    }

    fn cosine(&self, other: &Self) -> f32 {
        dot(&self.steps, &other.steps) as f32 / (self.length * other.length)
    }
}

fn dot(a: &[i8], b: &[i8]) -> i32 {
    a.iter().zip(b).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum()
}

/// By operation: the vectors of its [`passages`](super::passages).
pub struct Vectors(pub Vec<Vec<Vector>>);

impl Vectors {
    pub(super) fn add_scores(&self, query: &Vector, scores: &mut [f32]) {
        for (passage, weight) in PASSAGE_WEIGHTS.into_iter().enumerate() {
            add_rescaled(scores, &self.0.iter().map(|own| own[passage].cosine(query)).collect::<Vec<_>>(), weight);
        }
    }
}
