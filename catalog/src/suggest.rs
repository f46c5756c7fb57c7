/// The `count` candidates whose text is most like `wanted`, best first.
pub fn nearest<T>(wanted: &str, candidates: impl Iterator<Item = (String, T)>, count: usize) -> Vec<T> {
    // Longer text is nobody's typo, and would only cost time.
    let wanted = wanted[..wanted.floor_char_boundary(256)].to_lowercase();
    let mut scored: Vec<_> =
        candidates.map(|(text, item)| (strsim::sorensen_dice(&wanted, &text.to_lowercase()), item)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().take(count).map(|(_, item)| item).collect()
}
