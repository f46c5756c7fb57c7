//! Undoes the escapes of JSON, URLs and HTML, and maps positions back.

use std::ops::Range;

/// Each escape in `data`: where it is, and the bytes that it stands for.
fn escapes(data: &[u8]) -> impl Iterator<Item = (Range<usize>, Unescaped)> {
    let mut done = 0;
    let mut marks = memchr::memchr3_iter(b'\\', b'%', b'&', data).peekable();
    let mut breaks = memchr::memchr2_iter(b'\r', b'\n', data).peekable();
    let starts = std::iter::from_fn(move || match (marks.peek(), breaks.peek()) {
        (Some(mark), Some(line_break)) if line_break < mark => breaks.next(),
        (Some(_), _) => marks.next(),
        (None, _) => breaks.next(),
    });
    starts.filter_map(move |start| {
        let (length, meaning) = (start >= done).then(|| read_escape(&data[start..]))??;
        done = start + length;
        Some((start..done, meaning))
    })
}

/// Up to four bytes, and how many.
type Unescaped = ([u8; 4], usize);

fn read_escape(text: &[u8]) -> Option<(usize, Unescaped)> {
    let number = |digits: &[u8], radix| {
        digits
            .iter()
            .try_fold(0u32, |sum, digit| sum.checked_mul(radix)?.checked_add((*digit as char).to_digit(radix)?))
    };
    let byte = |value: u32| ([value as u8, 0, 0, 0], 1);
    let character = |code: u32| {
        let mut bytes = [0; 4];
        let length = char::from_u32(code)?.encode_utf8(&mut bytes).len();
        Some((bytes, length))
    };
    // Line breaks stand for nothing: base64 is often wrapped, and no secret holds one.
    Some(match text {
        [b'\r' | b'\n', ..] => (1, ([0; 4], 0)),
        [b'\\', b'n' | b'r', ..] => (2, ([0; 4], 0)),
        [b'\\', literal @ (b'"' | b'\'' | b'\\' | b'/'), ..] => (2, byte((*literal).into())),
        [b'\\', b'x', rest @ ..] => (4, byte(number(rest.get(..2)?, 16)?)),
        [b'\\', b'u', rest @ ..] => match (number(rest.get(..4)?, 16)?, rest.get(4..10)) {
            (high @ 0xd800..0xdc00, Some([b'\\', b'u', low @ ..])) => {
                (12, character(0x10000 + ((high & 0x3ff) << 10 | number(low, 16)? & 0x3ff))?)
            }
            (code, _) => (6, character(code)?),
        },
        [b'%', rest @ ..] => (3, byte(number(rest.get(..2)?, 16)?)),
        [b'&', rest @ ..] => {
            let name = &rest[..rest.iter().take(10).position(|byte| *byte == b';')?];
            let code = match name {
                [b'#', b'x' | b'X', digits @ ..] => number(digits, 16)?,
                [b'#', digits @ ..] => number(digits, 10)?,
                _ => [("amp", '&'), ("lt", '<'), ("gt", '>'), ("quot", '"'), ("apos", '\'')]
                    .iter()
                    .find(|(known, _)| known.as_bytes() == name)?
                    .1
                    .into(),
            };
            (name.len() + 2, character(code)?)
        }
        _ => return None,
    })
}

/// The data with one layer of escapes undone, or `None` if it has none.
pub fn unescape(data: &[u8]) -> Option<Vec<u8>> {
    let mut escapes = escapes(data).peekable();
    escapes.peek()?;
    let (mut plain, mut done) = (Vec::with_capacity(data.len()), 0);
    for (range, (bytes, length)) in escapes {
        plain.extend_from_slice(&data[done..range.start]);
        plain.extend_from_slice(&bytes[..length]);
        done = range.end;
    }
    plain.extend_from_slice(&data[done..]);
    Some(plain)
}

/// Maps ranges of `unescape(data)` to the ranges of `data` that they came from.
pub fn to_escaped_positions(data: &[u8], mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    // An end stays before an escape that stands for nothing at the same place, and a start goes behind it.
    let mut bounds: Vec<_> =
        ranges.iter_mut().flat_map(|range| [(&mut range.start, true), (&mut range.end, false)]).collect();
    bounds.sort_unstable_by_key(|(position, is_start)| (**position, *is_start));
    let (mut escapes, mut removed) = (escapes(data).peekable(), 0);
    for (position, is_start) in bounds {
        while let Some((range, (_, length))) = escapes
            .next_if(|(range, (_, length))| range.start - removed < *position + usize::from(is_start && *length == 0))
        {
            removed += range.len() - length;
        }
        *position += removed;
    }
    ranges
}
