//! What an operation's words, method and path say for it. `docs/performance.md` says how the weights were chosen.

use foldhash::{HashMap, HashMapExt};
use rust_stemmers::{Algorithm, Stemmer};

use super::{
    add_rescaled,
    bm25::Postings,
    text::{input_names, lead, output_names, path_words, prose, words},
};
use crate::Operation;

/// Of the summary, the description, the method and path, the tags and the id.
const FIELD_WEIGHTS: [f32; 5] = [2.0, 0.5, 1.0, 1.0, 1.0];
const TEXT_WEIGHT: f32 = 2.0;
const FIELD_NAMES_WEIGHT: f32 = 0.7;
/// "Create an issue" is all of one summary, and only half of "Create an issue comment".
const COVERAGE_WEIGHT: f32 = 2.0;
/// The shorter the path, the more central the operation.
const PATH_LENGTH_WEIGHT: f32 = 1.5;
const VERB_WEIGHT: f32 = 1.5;
/// A query that names something in particular must first look it up.
const LOOKUP_WEIGHT: f32 = 2.5;
const DEPRECATED_PENALTY: f32 = 0.5;

const STOP_WORDS: [&str; 40] = [
    "a", "an", "and", "are", "as", "at", "be", "by", "can", "do", "does", "for", "from", "has", "have", "how", "i",
    "in", "is", "it", "its", "me", "my", "of", "on", "or", "our", "that", "the", "their", "this", "to", "was", "we",
    "what", "which", "will", "with", "you", "your",
];

/// The first words of queries that ask for a method.
fn verbs(method: &str) -> &'static str {
    match method {
        "GET" => {
            "get list show find read view see what who which when where how is are give tell search download check fetch retrieve look"
        }
        "POST" => "create add new make open start send post submit write upload run",
        "PUT" => "update change edit set replace rename modify make mark add",
        "PATCH" => "update change edit set rename modify make close mark",
        "DELETE" => "delete remove drop erase revoke stop cancel",
        _ => "",
    }
}

fn content_words(text: &str) -> impl Iterator<Item = String> + use<> {
    words(text).into_iter().filter(|word| STOP_WORDS.binary_search(&word.as_str()).is_err())
}

pub struct Keywords {
    /// Stems and their numbers.
    terms: HashMap<String, usize>,
    text: Postings,
    inputs: Postings,
    outputs: Postings,
    titles: Postings,
    /// By operation: its score before any query, and whether it is a search.
    standing: Vec<(f32, bool)>,
}

impl Keywords {
    pub fn new(operations: &[Operation]) -> Self {
        let stemmer = Stemmer::create(Algorithm::English);
        let (mut terms, mut term_of_word) = (HashMap::new(), HashMap::new());
        let mut terms_of = |text: &str| -> Vec<usize> {
            let term = |word| {
                *term_of_word.entry(word).or_insert_with_key(|word: &String| {
                    let next = terms.len();
                    *terms.entry(stemmer.stem(word).into_owned()).or_insert(next)
                })
            };
            content_words(text).map(term).collect()
        };
        let (mut text, mut inputs, mut outputs, mut titles, mut standing) = (vec![], vec![], vec![], vec![], vec![]);
        for &operation in operations {
            let (summary, route) = (operation.value.get("summary").text(), operation.to_string());
            let (tags, path) = (operation.tags().collect::<Vec<_>>().join(" "), path_words(operation));
            text.push([summary, &prose(operation, 2000), &route, &tags, operation.id()].map(&mut terms_of));
            inputs.push([input_names(operation).flat_map(&mut terms_of).collect()]);
            outputs.push([output_names(operation).flat_map(&mut terms_of).collect()]);
            titles.push(terms_of(&format!("{} {}", lead(operation, 100), path.join(" "))));
            let penalty = if operation.value.get("deprecated").is_true() { DEPRECATED_PENALTY } else { 0.0 };
            let is_search =
                operation.method == "GET" && path.iter().chain(&words(summary)).any(|word| word == "search");
            standing.push((-PATH_LENGTH_WEIGHT * (path.len() as f32).ln_1p() - penalty, is_search));
        }
        let [inputs, outputs] = [inputs, outputs].map(|names| Postings::bm25(&names, [1.0]));
        Self {
            terms,
            text: Postings::bm25(&text, FIELD_WEIGHTS),
            inputs,
            outputs,
            titles: Postings::coverage(&titles),
            standing,
        }
    }

    /// By operation: its score, and whether its text has a word of the query.
    pub(super) fn scores(&self, operations: &[Operation], query: &str) -> (Vec<f32>, Vec<bool>) {
        let stemmer = Stemmer::create(Algorithm::English);
        let mut terms: Vec<usize> =
            content_words(query).filter_map(|word| self.terms.get(&*stemmer.stem(&word)).copied()).collect();
        terms.sort_unstable();
        terms.dedup();
        let verb = words(query).into_iter().next().unwrap_or_default();
        let is_name =
            |word: &str| word.starts_with(char::is_uppercase) && word.chars().nth(1).is_some_and(char::is_lowercase);
        let names_something = query.contains('"') || query.split_whitespace().skip(1).any(is_name);
        let score = |((operation, (standing, is_search)), coverage): ((&Operation, &(f32, bool)), f32)| {
            let is_asked_for = verbs(operation.method).split(' ').any(|known| known == verb);
            standing
                + COVERAGE_WEIGHT * coverage
                + VERB_WEIGHT * f32::from(is_asked_for)
                + LOOKUP_WEIGHT * f32::from(names_something && *is_search)
        };
        let mut scores: Vec<f32> =
            operations.iter().zip(&self.standing).zip(self.titles.scores(&terms)).map(score).collect();
        let text = self.text.scores(&terms);
        add_rescaled(&mut scores, &text, TEXT_WEIGHT);
        for names in [&self.inputs, &self.outputs] {
            add_rescaled(&mut scores, &names.scores(&terms), FIELD_NAMES_WEIGHT);
        }
        (scores, text.into_iter().map(|score| score > 0.0).collect())
    }
}
