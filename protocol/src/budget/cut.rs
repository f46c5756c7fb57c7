//! Cuts what is over budget. JSON is cut by structure, stays valid, and says what is missing.

use std::{borrow::Cow, fmt};

use indexmap::IndexMap;
use serde::de::{Deserializer, IgnoredAny, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::estimate::{estimate_tokens, prefix_within};

/// Room for one marker, with its key and the brackets around it.
const MARKER_TOKENS: usize = 20;
/// A member that would get less than this is left out in favour of earlier ones.
const USEFUL_TOKENS: usize = 2 * MARKER_TOKENS;
/// Each level reads its part of the text again, so depth bounds the work.
const MAX_DEPTH: usize = 12;

/// The tokens of `text` if they are within the budget. Reads no further than the budget reaches.
fn tokens_within(text: &str, budget: usize) -> Option<usize> {
    let (length, tokens) = prefix_within(text, budget);
    (length == text.len()).then_some(tokens)
}

fn shortened(text: &str, keep: usize) -> String {
    format!("{}… [{} more characters]", &text[..keep], text[keep..].chars().count())
}

/// Borrows `text` if it fits.
pub fn fit_text(text: &str, budget: usize) -> Cow<'_, str> {
    match tokens_within(text, budget) {
        Some(_) => text.into(),
        None => shortened(text, prefix_within(text, budget.saturating_sub(MARKER_TOKENS)).0).into(),
    }
}

/// Borrows `json` if it fits.
pub fn fit_json(json: &str, budget: usize) -> Cow<'_, str> {
    fit(json, budget, 0)
}

fn fit(json: &str, budget: usize, depth: usize) -> Cow<'_, str> {
    if tokens_within(json, budget).is_some() {
        return json.into();
    }
    let room = budget.saturating_sub(MARKER_TOKENS);
    let cut = match json.as_bytes()[0] {
        _ if depth > MAX_DEPTH => None,
        b'[' => cut_array(json, room, depth),
        b'{' => cut_object(json, room, depth),
        b'"' => cut_string(json, room),
        _ => None,
    };
    cut.unwrap_or_else(|| format!("\"… {} more bytes\"", json.len())).into()
}

fn cut_string(json: &str, room: usize) -> Option<String> {
    let limit = prefix_within(json, room).0;
    // Backs out of an escape, or a pair of them, that the limit falls in.
    let (end, kept) = (limit.saturating_sub(12).max(1)..=limit)
        .rev()
        .find_map(|end| Some((end, serde_json::from_str::<String>(&format!("{}\"", json.get(..end)?)).ok()?)))?;
    let missing =
        serde_json::from_str::<String>(json).map_or(json.len() - end, |all| all[kept.len()..].chars().count());
    Some(format!("{}… [{missing} more characters]\"", &json[..end]))
}

/// Whole items are worth more than many broken ones, so only an item that could never fit is cut.
fn cut_array(json: &str, room: usize, depth: usize) -> Option<String> {
    let (items, count) = serde_json::Deserializer::from_str(json).deserialize_seq(FirstItems(room)).ok()?;
    let (mut kept, mut left) = (Vec::new(), room);
    for item in items.iter().map(|item| item.get()) {
        let Some(tokens) = tokens_within(item, left.saturating_sub(1)) else {
            if left >= USEFUL_TOKENS && left > room / 2 {
                kept.push(fit(item, left, depth + 1));
            }
            break;
        };
        left -= tokens + 1;
        kept.push(item.into());
    }
    if kept.len() < count {
        kept.push(format!("\"… {} more items\"", count - kept.len()).into());
    }
    Some(format!("[{}]", kept.join(",")))
}

/// Small members stay whole wherever they stand; large ones share what is left.
fn cut_object(json: &str, room: usize, depth: usize) -> Option<String> {
    let members: IndexMap<String, &RawValue> = serde_json::from_str(json).ok()?;
    let (mut kept, mut left, mut promised) = (Vec::new(), room, 0);
    for (key, value) in &members {
        let key = serde_json::to_string(key).ok()?;
        let key_tokens = estimate_tokens(&key) + 2;
        let tokens = tokens_within(value.get(), room).unwrap_or(usize::MAX);
        promised += tokens.min(USEFUL_TOKENS);
        if key_tokens + promised > left {
            break;
        }
        left -= key_tokens;
        kept.push((key, Cow::from(value.get()), tokens));
    }
    let mut by_size: Vec<_> = kept.iter_mut().collect();
    by_size.sort_by_key(|(_, _, tokens)| *tokens);
    let count = by_size.len();
    for (done, (_, value, tokens)) in by_size.into_iter().enumerate() {
        let share = (left / (count - done)).max(USEFUL_TOKENS);
        if *tokens > share {
            *value = fit(value, share, depth + 1).into_owned().into();
        }
        left = left.saturating_sub(estimate_tokens(value));
    }
    let mut parts: Vec<_> = kept.iter().map(|(key, value, _)| format!("{key}:{value}")).collect();
    if count < members.len() {
        parts.push(format!("\"…\":\"{} more keys\"", members.len() - count));
    }
    Some(format!("{{{}}}", parts.join(",")))
}

/// Keeps at most this many items of an array, and counts them all.
struct FirstItems(usize);

impl<'de> Visitor<'de> for FirstItems {
    type Value = (Vec<&'de RawValue>, usize);

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        while items.len() < self.0 {
            let Some(item) = seq.next_element()? else { break };
            items.push(item);
        }
        let mut count = items.len();
        while seq.next_element::<IgnoredAny>()?.is_some() {
            count += 1;
        }
        Ok((items, count))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn small_members_survive_a_huge_neighbour() {
        let text = json!({"items": (0..5000).collect::<Vec<_>>(), "total": 5000}).to_string();
        let cut: Value = serde_json::from_str(&fit_json(&text, 200)).unwrap();
        let items = cut["items"].as_array().unwrap();
        assert_eq!(cut["total"], 5000);
        assert_eq!(items[items.len() - 1], format!("… {} more items", 5001 - items.len()));
    }

    #[test]
    fn text_says_how_much_is_missing() {
        let cut = fit_text(&"é".repeat(1000), 100).into_owned();
        assert_eq!(cut, format!("{}… [920 more characters]", "é".repeat(80)));
    }

    fn random_value(rng: &mut fastrand::Rng, depth: u32) -> Value {
        let length = rng.usize(..if depth > 2 { 6 } else { 14 });
        match rng.u8(..if depth == 0 { 3 } else { 5 }) {
            0 => json!(rng.i64(..)),
            1 => Value::Null,
            2 => (0..rng.usize(..300))
                .map(|_| rng.choice("ab Z9\"\\\n\u{1}é漢😀".chars().collect::<Vec<_>>()).unwrap())
                .collect::<String>()
                .into(),
            3 => (0..length).map(|_| random_value(rng, depth - 1)).collect(),
            _ => Value::Object((0..length).map(|i| (format!("key{i}"), random_value(rng, depth - 1))).collect()),
        }
    }

    #[test]
    fn any_value_is_cut_to_valid_json_within_any_budget() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let (text, budget) = (random_value(&mut rng, 4).to_string(), rng.usize(40..1500));
            let cut = fit_json(&text, budget);
            serde_json::from_str::<Value>(&cut).unwrap();
            assert!(estimate_tokens(&cut) <= budget, "{} > {budget}: {cut}", estimate_tokens(&cut));
            assert_eq!(cut == text, !cut.contains('…'));
        }
    }
}
