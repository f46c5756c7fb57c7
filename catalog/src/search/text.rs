//! The words of an operation.

use crate::Operation;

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

/// The texts that stand for an operation in the space of meanings.
pub type Passages = [String; 2];

pub fn passages(operation: Operation) -> Passages {
    let tags: Vec<_> = operation.tags().collect();
    let summary = operation.value.get("summary").text();
    let lead = if summary.is_empty() { prose(operation, 200) } else { summary.to_owned() };
    let title = format!("{} {} {lead} {}", operation.method, words(operation.template()).join(" "), tags.join(" "));
    [title, format!("{summary}. {}", prose(operation, 200))]
}
