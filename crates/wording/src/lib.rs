//! Counts and names in messages, so that all of them say such things in one way. It imports no other crate of ours.

/// `1 file`, `2 files`, `2 queries`.
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    match (count.try_into().unwrap_or_default(), noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (count, Some(stem)) if !stem.ends_with(['a', 'e', 'o']) => format!("{count} {stem}ies"),
        (count, _) => format!("{count} {noun}s"),
    }
}

/// A name without its case and underscores: `hasWEQ` is `has_weq`.
pub fn folded(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}

/// The one of `known` that `word` most likely is a slip for, if any is near.
pub fn nearest<S: AsRef<str>>(word: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    let wanted = folded(word);
    let likeness = |name: S| {
        let candidate = folded(name.as_ref());
        let edits = strsim::damerau_levenshtein(&wanted, &candidate);
        let shorter = wanted.len().min(candidate.len());
        let longer = wanted.len().max(candidate.len());
        let is_part = shorter >= 3 && (candidate.contains(&wanted) || wanted.contains(&candidate));
        let is_near = is_part || 3 * edits <= longer || (edits == 1 && longer > 1);
        let score = 1.0 - edits as f64 / longer.max(1) as f64 + strsim::jaro_winkler(&wanted, &candidate);
        is_near.then_some((score, name))
    };
    known.into_iter().filter_map(likeness).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

/// Says that `word` is no known `kind`, and which of the `known` is near it.
pub fn unknown<S: AsRef<str>>(kind: &str, word: &str, known: impl IntoIterator<Item = S>) -> String {
    let mut known = known.into_iter().peekable();
    if known.peek().is_none() {
        return format!("unknown {kind} `{word}`; there is none");
    }
    match nearest(word, known) {
        Some(nearest) => format!("unknown {kind} `{word}`; the nearest is `{}`", nearest.as_ref()),
        None => format!("unknown {kind} `{word}`"),
    }
}

/// `12 B`, `1.5 KiB`.
pub fn size_in_words(bytes: i64) -> String {
    let units = [(1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB")];
    let fitting = units.into_iter().find(|&(unit, _)| bytes >= unit);
    fitting.map_or_else(
        || format!("{bytes} B"),
        |(unit, name)| format!("{:.1} {name}", bytes as f64 / unit as f64),
    )
}

/// `seconds`, rounded up in the largest unit of which they are at least two.
pub fn duration_in_words(seconds: f64) -> String {
    let units = [(86_400.0, "day"), (3600.0, "hour"), (60.0, "minute")];
    let (length, unit) =
        units.into_iter().find(|(length, _)| seconds >= 2.0 * length).unwrap_or((1.0, "second"));
    counted((seconds / length).ceil() as u64, unit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_suggested_only_when_it_is_near() {
        let known = ["timeout", "memory", "isQuadratic", "Z3Seq", "CVC5"];
        for (word, expected) in [
            ("timout", Some("timeout")),
            ("is_qaudratic", Some("isQuadratic")),
            ("quadratic", Some("isQuadratic")),
            ("cvc4", Some("CVC5")),
            ("banana", None),
            ("OSTRICH", None),
        ] {
            assert_eq!(nearest(word, known), expected, "{word}");
        }
    }
}
