//! The operations that a mistaken request may have meant.

use codemode_catalog::{Catalog, Operation};

use super::{Policy, Refusal};

/// Comparing text is slow, so only this many, which share the most segments with the path, are compared.
const SHORTLIST: usize = 300;

impl Policy {
    pub(super) fn with_suggestions(&self, catalog: &Catalog, mut refusal: Refusal) -> Refusal {
        if let Refusal::Unlisted { method, path, nearest } = &mut refusal {
            *nearest = self.nearest(catalog, method, path);
        }
        refusal
    }

    /// The visible operations most like a request, as text.
    pub fn nearest(&self, catalog: &Catalog, method: &str, path: &str) -> String {
        let path = &path[..path.floor_char_boundary(256)];
        let given: Vec<&str> = path.split('/').collect();
        let distance = |operation: &Operation| {
            let segments = operation.template().split('/');
            let (count, foreign) = segments.fold((0usize, 0), |(count, foreign), segment| {
                (count + 1, foreign + usize::from(!segment.starts_with('{') && !given.contains(&segment)))
            });
            foreign + count.abs_diff(given.len())
        };
        let mut visible: Vec<_> = catalog.operations().filter(|operation| self.is_visible(operation.index)).collect();
        visible.sort_by_cached_key(distance);
        let candidates = visible.into_iter().take(SHORTLIST).map(|operation| {
            // With the request's own values in its placeholders, a near miss looks near.
            let filled = operation.template().split('/').enumerate().map(|(index, segment)| match given.get(index) {
                Some(value) if segment.starts_with('{') => *value,
                _ => segment,
            });
            let (filled, blanks) = (filled.collect::<Vec<_>>().join("/"), operation.template().matches('{').count());
            let verb = if operation.method == method { "" } else { " !" };
            (format!("{filled}{verb}{}", "#".repeat(blanks)), operation)
        });
        let nearest = codemode_catalog::nearest(path, candidates, 3);
        nearest.iter().map(|operation| operation.to_string()).collect::<Vec<_>>().join(", ")
    }
}
