//! The words of an operation.

use crate::{Operation, Value, placeholders};

const MAX_NAMES: usize = 128;
const NAMES_IN_PASSAGE: usize = 8;

/// Lower-case words, split at punctuation and at camelCase humps.
pub fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    for run in text.split(|c: char| !c.is_alphanumeric()).filter(|run| !run.is_empty()) {
        let (mut start, mut after_lower) = (0, false);
        for (at, c) in run.char_indices() {
            if after_lower && c.is_uppercase() {
                words.push(run[start..at].to_lowercase());
                start = at;
            }
            after_lower = c.is_lowercase();
        }
        words.push(run[start..].to_lowercase());
    }
    words
}

/// The start of a description, without HTML tags and the targets of Markdown links.
pub(super) fn prose(operation: Operation, max_bytes: usize) -> String {
    let (mut out, mut skip_until, mut previous) = (String::new(), None, ' ');
    let mut characters = operation.value.get("description").text().chars().peekable();
    while let Some(c) = characters.next().filter(|_| out.len() < max_bytes) {
        match (skip_until, c) {
            (Some(end), _) => skip_until = (c != end).then_some(end),
            (None, '<') if characters.peek().is_some_and(|next| next.is_alphabetic() || *next == '/') => {
                skip_until = Some('>');
                out.push(' ');
            }
            (None, '(') if previous == ']' => skip_until = Some(')'),
            (None, '[' | ']' | '`' | '*' | '#' | '>') => {}
            (None, _) => out.push(c),
        }
        previous = c;
    }
    out.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The summary, or else the start of the description.
pub(super) fn lead(operation: Operation, max_bytes: usize) -> String {
    match operation.value.get("summary").text() {
        "" => prose(operation, max_bytes),
        summary => summary[..summary.floor_char_boundary(max_bytes)].to_owned(),
    }
}

/// Without the placeholders.
pub(super) fn path_words(operation: Operation) -> Vec<String> {
    placeholders(operation.path).flat_map(|(literal, _)| words(literal)).collect()
}

fn property_names<'c>(body: Option<(&'c str, Value<'c>)>) -> impl Iterator<Item = &'c str> {
    let schemas = body.into_iter().map(|(_, media)| media.get("schema"));
    schemas.flat_map(|schema| schema.get("items").or(schema).properties()).map(|(name, _)| name)
}

/// Of the body's fields and the query's parameters.
pub(super) fn input_names(operation: Operation<'_>) -> impl Iterator<Item = &str> {
    property_names(operation.request())
        .chain(operation.parameters("query").map(|parameter| parameter.get("name").text()))
        .take(MAX_NAMES)
}

pub(super) fn output_names(operation: Operation<'_>) -> impl Iterator<Item = &str> {
    property_names(operation.response().and_then(|(_, body)| body)).take(MAX_NAMES)
}

/// The texts that stand for an operation in the space of meanings: what it is, and what it takes or gives.
pub fn passages(operation: Operation) -> [String; 2] {
    let tags = operation.tags().collect::<Vec<_>>().join(" ");
    let names = input_names(operation).chain(output_names(operation).filter(|_| operation.method == "GET"));
    let names: Vec<_> = names.take(NAMES_IN_PASSAGE).map(|name| words(name).join(" ")).collect();
    [
        format!("{} {} {} {tags}", operation.method, operation.path, lead(operation, 200)),
        format!("{}: {}", lead(operation, 80), names.join(", ")),
    ]
}
