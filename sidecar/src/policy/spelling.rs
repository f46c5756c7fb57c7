//! The ways in which servers read a path.

use percent_encoding::percent_decode_str;

use super::Refusal;

/// Proxies in a row may each decode once.
const MAX_DECODINGS: usize = 3;

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// The decoded segments, as a strict server reads them.
pub fn exact(path: &str) -> Vec<String> {
    path.strip_prefix('/').unwrap_or(path).split('/').map(decode).collect()
}

/// The path, and what it becomes with each decoding that changes it.
fn decodings(path: &str) -> impl Iterator<Item = String> {
    std::iter::successors(Some(path.to_owned()), |text| Some(decode(text)).filter(|decoded| decoded != text))
}

/// Refuses a path that some server would read as leaving its prefix.
pub fn check(path: &str) -> Result<(), Refusal> {
    if path.contains(|c: char| c == '\\' || c.is_control()) {
        return Err(Refusal::Path("a backslash or a control character"));
    }
    for (round, text) in decodings(path).enumerate() {
        if round > MAX_DECODINGS || text.contains('\0') {
            return Err(Refusal::Path("a NUL or too many layers of percent-encoding"));
        }
        let mut names =
            text.split(['/', '\\']).map(|segment| segment.split([';', '?', '#']).next().unwrap_or_default().trim());
        if names.any(|name| name == "." || name == "..") {
            return Err(Refusal::DotSegment);
        }
    }
    Ok(())
}

/// What lenient servers may take a path for: in lower case, without empty segments, and with or without `;parameters`,
/// format suffixes, and a meaning for encoded delimiters.
pub fn readings(path: &str) -> Vec<Vec<String>> {
    let mut all = Vec::new();
    for text in decodings(path).take(MAX_DECODINGS + 1) {
        let before = |delimiters: &[char]| text.split(delimiters).next().unwrap_or_default();
        for text in [text.as_str(), before(&['?', '#']), before(&[';'])] {
            // Going through upper case also folds the likes of a dotless i.
            let whole = text.split(['/', '\\']).map(|segment| decode(segment).to_uppercase().to_lowercase());
            let whole: Vec<String> = whole.filter(|segment| !segment.is_empty()).collect();
            let bare =
                whole.iter().map(|s| s.split(';').next().unwrap_or_default().trim().trim_end_matches('.').to_owned());
            let bare: Vec<String> = bare.filter(|segment| !segment.is_empty()).collect();
            // Rails takes a format on any path, as in `.json`, and others take several, as in `.csv.gz`.
            let unformatted = |split: fn(&str) -> Option<(&str, &str)>| {
                let (last, before) = bare.split_last()?;
                let (name, _) = split(last).filter(|(name, _)| !name.is_empty())?;
                Some([before, &[name.to_owned()]].concat())
            };
            let unformatted = [unformatted(|last| last.rsplit_once('.')), unformatted(|last| last.split_once('.'))];
            for reading in [whole, bare].into_iter().chain(unformatted.into_iter().flatten()) {
                if !all.contains(&reading) {
                    all.push(reading);
                }
            }
        }
    }
    all
}
