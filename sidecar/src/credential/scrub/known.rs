//! A bounded set of secrets that is searched in one pass, however many it holds.
//!
//! With token exchange there are thousands, of a kilobyte each, and more keep coming. An automaton over them would
//! take hundreds of megabytes and a rebuild for each. So a pattern is kept as its last few bytes, which say where it
//! may end, and a keyed hash, which says whether it does.

use std::{
    hash::BuildHasher,
    ops::Range,
    sync::{Arc, PoisonError, RwLock, RwLockReadGuard},
};

use foldhash::{HashMap, HashSet, quality::RandomState};

use super::{forms, short::Short};

/// From this length on, a secret is looked for anywhere.
pub const KEY_LIKE_BYTES: usize = 12;
/// The data is probed at every `STRIDE`th byte, so each pattern needs that many anchors.
const STRIDE: usize = 4;
const ANCHOR_BYTES: usize = 8;
const SLOT_BITS: u32 = 14;
/// At least this many of the secrets that were last added are known, and at most twice as many.
const GENERATION: usize = 2048;
/// Each of these takes passes of its own.
const SHORT_IN_GENERATION: usize = 32;
/// The lock is given up after this much data, so that a large response does not hold up a new token.
const BLOCK_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct Known {
    /// The newer first.
    generations: RwLock<[Generation; 2]>,
    hasher: RandomState,
}

#[derive(Default)]
struct Generation {
    secrets: HashSet<u64>,
    anchors: HashMap<[u8; ANCHOR_BYTES], Vec<Extent>>,
    /// By `slot`: whether some anchor has it. Far cheaper to ask than the map, and nearly always enough.
    slots: Vec<bool>,
    patterns: HashSet<u64>,
    short: Vec<Arc<Short>>,
}

/// How far a pattern reaches from the start of its anchor.
#[derive(PartialEq)]
struct Extent {
    before: u32,
    after: u32,
}

fn slot(anchor: &[u8; ANCHOR_BYTES]) -> usize {
    // Fibonacci hashing.
    (u64::from_le_bytes(*anchor).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - SLOT_BITS)) as usize
}

impl Known {
    fn read(&self) -> RwLockReadGuard<'_, [Generation; 2]> {
        self.generations.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_empty(&self) -> bool {
        self.read()[0].secrets.is_empty()
    }

    /// `lead` is the text before the value on the wire, such as `Bearer ` or `X-Key: `. Adding it again keeps it known.
    pub fn add(&self, value: &str, lead: &str) {
        let secret = self.hasher.hash_one((value, lead));
        if value.is_empty() || self.read()[0].secrets.contains(&secret) {
            return;
        }
        let [newer, older] = &mut *self.generations.write().unwrap_or_else(PoisonError::into_inner);
        if newer.secrets.len() == GENERATION || newer.short.len() == SHORT_IN_GENERATION {
            *older = std::mem::take(newer);
        }
        newer.secrets.insert(secret);
        let patterns = &forms::plain(value) | &forms::encoded(value);
        if value.len() < KEY_LIKE_BYTES || patterns.iter().any(|pattern| pattern.len() < ANCHOR_BYTES + STRIDE - 1) {
            return newer.short.push(Short::new(value, lead).into());
        }
        newer.slots.resize(1 << SLOT_BITS, false);
        for pattern in patterns {
            newer.patterns.insert(self.hasher.hash_one(pattern.as_slice()));
            for (before, anchor) in pattern.array_windows().enumerate().rev().take(STRIDE) {
                newer.slots[slot(anchor)] = true;
                let extent = Extent { before: before as u32, after: (pattern.len() - before) as u32 };
                let extents = newer.anchors.entry(*anchor).or_insert_with(|| Vec::with_capacity(1));
                if !extents.contains(&extent) {
                    extents.push(extent);
                }
            }
        }
    }

    pub(super) fn find(&self, data: &[u8], found: &mut Vec<Range<usize>>) {
        let short: Vec<_> = self.read().iter().flat_map(|generation| generation.short.clone()).collect();
        short.iter().for_each(|secret| secret.find(data, found));
        for start in (0..data.len()).step_by(BLOCK_BYTES) {
            for generation in self.read().iter().filter(|generation| !generation.anchors.is_empty()) {
                let anchors = data[start..].array_windows().enumerate().take(BLOCK_BYTES).step_by(STRIDE);
                for (offset, anchor) in anchors.filter(|(_, anchor)| generation.slots[slot(anchor)]) {
                    let Some(extents) = generation.anchors.get(anchor) else { continue };
                    found.extend(extents.iter().filter_map(|Extent { before, after }| {
                        let range = (start + offset).checked_sub(*before as usize)?..start + offset + *after as usize;
                        generation.patterns.contains(&self.hasher.hash_one(data.get(range.clone())?)).then_some(range)
                    }));
                }
            }
        }
    }
}
