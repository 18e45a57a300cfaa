//! The rows of `quantifiers`. They are read from `sources` when a query asks, so they cost an ingest nothing.

use results::FormulaId;
use smtlib::script::{self, Quantifier};

rows::row! {
    pub(crate) struct OfFormula {
        /// The formula.
        pub(crate) formula: FormulaId,
    }
}

rows::row! {
    /// One row for each quantifier as its author wrote it. They are read from `sources` for each query.
    pub(crate) struct QuantifierRow {
        /// Which quantifier of the file, from 1.
        position: usize,
        /// `forall` or `exists`.
        kind: String,
        /// Its line in the file.
        line: usize,
        /// Its `:qid`.
        qid: Option<String>,
        /// Its bound variables with their sorts.
        variables: String,
        /// How many those are.
        variable_count: usize,
        /// The value of each `:pattern`, one a line; NULL if it has none.
        patterns: Option<String>,
        /// How many those are.
        pattern_count: usize,
    }
}

impl QuantifierRow {
    pub(crate) fn all_of(file: &[u8]) -> Vec<QuantifierRow> {
        let text = smtlib::without_bom(file);
        let on_one_line = |bytes: &std::ops::Range<usize>| {
            Vec::from_iter(String::from_utf8_lossy(&text[bytes.clone()]).lines().map(str::trim)).join(" ")
        };
        let row = |(position, quantifier): (usize, Quantifier)| QuantifierRow {
            position,
            kind: if quantifier.is_universal { "forall" } else { "exists" }.into(),
            line: quantifier.line,
            qid: quantifier.qid(text).map(|qid| String::from_utf8_lossy(qid).into()),
            variables: on_one_line(&quantifier.variables),
            variable_count: script::elements(text, quantifier.variables.clone()).len(),
            patterns: quantifier.patterns.iter().map(on_one_line).reduce(|all, next| all + "\n" + &next),
            pattern_count: quantifier.patterns.len(),
        };
        (1..).zip(script::quantifiers(text)).map(row).collect()
    }
}
