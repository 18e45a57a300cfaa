//! SQL functions on the text of a regex, as `memberships.regex` has it.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, BooleanArray, Int64Array};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::DataType;
use datafusion::logical_expr::{ColumnarValue, ScalarUDF, Volatility, create_udf};
use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use rayon::prelude::*;
use smtlib::eval::Language;
use smtlib::{Formula, NodeId, Op, Sort, add_counts, read_term};

pub(crate) struct Measure {
    pub(crate) name: &'static str,
    pub(crate) about: &'static str,
    returns: DataType,
    of: fn(&Formula, NodeId) -> Option<i64>,
}

pub(crate) const MEASURES: [Measure; 6] = [
    Measure {
        name: "regex_size",
        about: "Nodes of the regex as a tree, literals included",
        returns: DataType::Int64,
        of: |formula, regex| Some(formula.occurrences([regex]).into_iter().fold(0, add_counts)),
    },
    Measure {
        name: "star_height",
        about: "Deepest nesting of `re.*`, `re.+` and `re.all`, as written",
        returns: DataType::Int64,
        of: star_height,
    },
    Measure {
        name: "nfa_states",
        about: "States of the partial-derivative (Antimirov) NFA from which a word is accepted; complement and intersection are determinised",
        returns: DataType::Int64,
        of: |formula, regex| Language::of(formula, regex)?.nfa_states().map(|states| states as i64),
    },
    Measure {
        name: "min_dfa_states",
        about: "States of the minimal DFA, without the dead state",
        returns: DataType::Int64,
        of: |formula, regex| Language::of(formula, regex)?.min_dfa_states().map(|states| states as i64),
    },
    Measure {
        name: "regex_is_empty",
        about: "No word matches",
        returns: DataType::Boolean,
        of: |formula, regex| Language::of(formula, regex)?.is_empty().map(i64::from),
    },
    Measure {
        name: "regex_is_finite",
        about: "Finitely many words match",
        returns: DataType::Boolean,
        of: |formula, regex| Language::of(formula, regex)?.is_finite().map(i64::from),
    },
];

pub(crate) const MATCHES: (&str, &str) = ("regex_matches", "The regex matches all of the text");

fn star_height(formula: &Formula, regex: NodeId) -> Option<i64> {
    let mut heights = Vec::new();
    for (op, children) in formula.ids().map(|id| formula.term(id)) {
        let inner = children.iter().map(|child| heights[child.index()]).max().unwrap_or(0);
        heights.push(inner + i64::from(matches!(op, Op::ReStar | Op::RePlus | Op::ReAll)));
    }
    heights.get(regex.index()).copied()
}

fn read(text: &str) -> Option<(Formula, NodeId)> {
    read_term(text).ok().filter(|(formula, term)| formula.sort(*term) == Sort::REGEX)
}

/// The function called `name`, if it is one of these.
pub(super) fn named(name: &str) -> Option<ScalarUDF> {
    if name == MATCHES.0 {
        return Some(create_udf(
            name,
            vec![DataType::Utf8View; 2],
            DataType::Boolean,
            Volatility::Immutable,
            Arc::new(matches),
        ));
    }
    let Measure { returns, of, .. } = MEASURES.into_iter().find(|measure| measure.name == name)?;
    let known = Mutex::new(HashMap::<String, Option<i64>>::default());
    let result = returns.clone();
    let measure = move |arguments: &[ColumnarValue]| {
        let arrays = ColumnarValue::values_to_arrays(arguments)?;
        let texts = arrays[0].as_string_view();
        // The lock is held throughout, so that no regex is measured twice; the work itself uses all cores.
        let mut known = known.lock();
        let new: HashSet<&str> = texts.iter().flatten().filter(|text| !known.contains_key(*text)).collect();
        let measure =
            |text: &str| (text.to_owned(), read(text).and_then(|(formula, regex)| of(&formula, regex)));
        known.extend(super::batches::on_all_cores(|| {
            Vec::from_iter(new).into_par_iter().with_max_len(16).map(measure).collect::<Vec<_>>()
        }));
        let values: Int64Array = texts.iter().map(|text| known[text?]).collect();
        Ok(cast(&values, &result)?.into())
    };
    Some(create_udf(name, vec![DataType::Utf8View], returns, Volatility::Immutable, Arc::new(measure)))
}

fn matches(arguments: &[ColumnarValue]) -> datafusion::error::Result<ColumnarValue> {
    let arrays = ColumnarValue::values_to_arrays(arguments)?;
    let regexes = arrays[0].as_string_view();
    let texts = arrays[1].as_string_view();
    let mut rows: HashMap<&str, Vec<(usize, &str)>> = HashMap::default();
    for (row, (regex, text)) in
        regexes.iter().zip(texts).enumerate().filter_map(|(row, (regex, text))| Some((row, regex.zip(text)?)))
    {
        rows.entry(regex).or_default().push((row, text));
    }
    let mut results = vec![None; arrays[0].len()];
    for (regex, rows) in rows {
        let mut language = None;
        for (row, text) in rows {
            language =
                language.or_else(|| read(regex).and_then(|(formula, regex)| Language::of(&formula, regex)));
            results[row] = language
                .as_mut()
                .and_then(|language| language.matches(&text.chars().map(u32::from).collect::<Vec<_>>()));
            // What a spent budget built is let go.
            language = language.filter(|_| results[row].is_some());
        }
    }
    Ok((Arc::new(BooleanArray::from(results)) as ArrayRef).into())
}
