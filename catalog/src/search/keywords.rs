//! BM25F over an operation's fields.

use foldhash::{HashMap, HashMapExt};
use rust_stemmers::{Algorithm, Stemmer};

use super::text::{prose, words};
use crate::Operation;

const K1: f32 = 1.2;
const B: f32 = 0.75;
const STOP_WORDS: [&str; 40] = [
    "a", "an", "and", "are", "as", "at", "be", "by", "can", "do", "does", "for", "from", "has", "have", "how", "i",
    "in", "is", "it", "its", "me", "my", "of", "on", "or", "our", "that", "the", "their", "this", "to", "was", "we",
    "what", "which", "will", "with", "you", "your",
];

/// Each field's weight and text.
fn fields(operation: Operation) -> [(f32, String); 5] {
    [
        (2.0, operation.value.get("summary").text().to_owned()),
        (0.5, prose(operation, 2000)),
        (1.0, format!("{} {}", operation.method, operation.path)),
        (1.0, operation.tags().collect::<Vec<_>>().join(" ")),
        (1.0, operation.id().to_owned()),
    ]
}

fn content_words(text: &str) -> impl Iterator<Item = String> + use<> {
    words(text).into_iter().filter(|word| STOP_WORDS.binary_search(&word.as_str()).is_err())
}

pub struct Keywords {
    terms: HashMap<String, usize>,
    /// By term: the operations that have it, each with its finished score.
    postings: Vec<Vec<(u32, f32)>>,
    count: usize,
}

impl Keywords {
    pub fn new(operations: &[Operation]) -> Self {
        let stemmer = Stemmer::create(Algorithm::English);
        let (mut terms, mut term_of_word) = (HashMap::new(), HashMap::new());
        let mut term = |word: String| {
            *term_of_word.entry(word).or_insert_with_key(|word: &String| {
                let next = terms.len();
                *terms.entry(stemmer.stem(word).into_owned()).or_insert(next)
            })
        };
        let documents: Vec<[(f32, Vec<usize>); _]> = operations
            .iter()
            .map(|operation| {
                fields(*operation).map(|(weight, text)| (weight, content_words(&text).map(&mut term).collect()))
            })
            .collect();
        let count = documents.len();
        let mean_length =
            |field: usize| documents.iter().map(|d| d[field].1.len()).sum::<usize>() as f32 / count as f32;
        let mean_lengths: Vec<f32> = (0..documents.first().map_or(0, |d| d.len())).map(mean_length).collect();
        let mut postings: Vec<Vec<(u32, f32)>> = vec![Vec::new(); terms.len()];
        for (position, document) in (0..).zip(&documents) {
            for ((weight, field), mean_length) in document.iter().zip(&mean_lengths) {
                let frequency = weight / (1.0 - B + B * field.len() as f32 / mean_length);
                for &term in field {
                    match postings[term].last_mut() {
                        Some((last, sum)) if *last == position => *sum += frequency,
                        _ => postings[term].push((position, frequency)),
                    }
                }
            }
        }
        for posting in &mut postings {
            let holders = posting.len() as f32;
            let rarity = (1.0 + (count as f32 - holders + 0.5) / (holders + 0.5)).ln();
            posting.iter_mut().for_each(|(_, score)| *score = rarity * *score / (K1 + *score));
        }
        Self { terms, postings, count }
    }

    pub fn scores(&self, query: &str) -> Vec<f32> {
        let stemmer = Stemmer::create(Algorithm::English);
        let mut terms: Vec<usize> =
            content_words(query).filter_map(|w| self.terms.get(&*stemmer.stem(&w)).copied()).collect();
        terms.sort_unstable();
        terms.dedup();
        let mut scores = vec![0.0; self.count];
        for &(position, score) in terms.into_iter().flat_map(|term| &self.postings[term]) {
            scores[position as usize] += score;
        }
        scores
    }
}
