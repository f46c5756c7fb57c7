//! BM25F over numbered terms.

const K1: f32 = 1.2;
const B: f32 = 0.75;

/// By term: the documents that have it, each with its share of a score.
pub(super) struct Postings {
    by_term: Vec<Vec<(u32, f32)>>,
    documents: usize,
}

impl Postings {
    /// Each document is its fields' terms, and each field has a weight.
    pub fn bm25<const FIELDS: usize>(documents: &[[Vec<usize>; FIELDS]], weights: [f32; FIELDS]) -> Self {
        let count = documents.len() as f32;
        let mean_lengths: [f32; FIELDS] =
            std::array::from_fn(|field| documents.iter().map(|d| d[field].len()).sum::<usize>() as f32 / count);
        let mut postings = Self { by_term: Vec::new(), documents: documents.len() };
        for (position, document) in (0..).zip(documents) {
            for (field, terms) in document.iter().enumerate() {
                let frequency = weights[field] / (1.0 - B + B * terms.len() as f32 / mean_lengths[field]);
                terms.iter().for_each(|&term| postings.add(term, position, frequency));
            }
        }
        for posting in &mut postings.by_term {
            let holders = posting.len() as f32;
            let rarity = (1.0 + (count - holders + 0.5) / (holders + 0.5)).ln();
            posting.iter_mut().for_each(|(_, score)| *score = rarity * *score / (K1 + *score));
        }
        postings
    }

    /// Scores how much of each document a query covers, from 0 to 1, with rare terms counting for more.
    pub fn coverage(documents: &[Vec<usize>]) -> Self {
        let (mut postings, mut totals) =
            (Self { by_term: Vec::new(), documents: documents.len() }, vec![0.0; documents.len()]);
        for (position, terms) in (0..).zip(documents) {
            terms.iter().for_each(|&term| postings.add(term, position, 0.0));
        }
        for posting in &mut postings.by_term {
            let rarity = (1.0 + documents.len() as f32 / posting.len() as f32).ln();
            for (position, share) in posting {
                (*share, totals[*position as usize]) = (rarity, totals[*position as usize] + rarity);
            }
        }
        postings.by_term.iter_mut().flatten().for_each(|(position, share)| *share /= totals[*position as usize]);
        postings
    }

    fn add(&mut self, term: usize, position: u32, amount: f32) {
        if term >= self.by_term.len() {
            self.by_term.resize_with(term + 1, Vec::new);
        }
        match self.by_term[term].last_mut() {
            Some((last, sum)) if *last == position => *sum += amount,
            _ => self.by_term[term].push((position, amount)),
        }
    }

    /// `terms` must be distinct.
    pub fn scores(&self, terms: &[usize]) -> Vec<f32> {
        let mut scores = vec![0.0; self.documents];
        for &(position, score) in terms.iter().filter_map(|&term| self.by_term.get(term)).flatten() {
            scores[position as usize] += score;
        }
        scores
    }
}
