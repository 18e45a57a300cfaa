//! `has_match` and `match_count`. They search only the formulas that they are asked about, and each of those once.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use datafusion::arrow::array::{AsArray, Int64Array};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, Int64Type};
use datafusion::logical_expr::{ColumnarValue, ScalarUDF, Volatility, create_udf};
use foldhash::HashMap;
use patterns::Pattern;
use progress::DiagnosticKind;
use wording::counted;

use super::{HAS_MATCH, Searches, external};
use crate::engine::batches::on_all_cores;
use crate::error::{Error, Result};
use crate::store::{FormulaId, FormulaSet, NodeColumns, StoredTerms};

/// What is known of one pattern.
pub(super) struct Counts {
    pattern: Pattern,
    /// The formulas that may have a match, and have not been searched yet.
    open: FormulaSet,
    /// `None` stands for undecided. An unreadable formula has no entry.
    known: HashMap<FormulaId, Option<usize>>,
}

impl Searches {
    fn first_counts(&self, text: &str) -> Result<Counts> {
        let pattern = self.checked_pattern(text)?;
        let (open, formulas) =
            rayon::join(|| self.candidates(&pattern), || self.snapshot.readable_formulas());

        Ok(Counts {
            open: open?,
            known: formulas?.iter().map(|formula| (formula, Some(0))).collect(),
            pattern,
        })
    }

    /// How many terms of each of `formulas` the pattern `text` matches, up to `most`. It is `None` for one that is
    /// unreadable or undecided.
    pub(crate) fn counts(
        &self,
        text: &str,
        formulas: &[Option<FormulaId>],
        most: usize,
    ) -> Result<Vec<Option<usize>>> {
        // The lock is held throughout, so that no formula is searched twice; the work itself uses all cores.
        let mut all = self.counts.lock();
        let Counts { pattern, open, known } = match all.entry((text.into(), most)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(on_all_cores(|| self.first_counts(text))?),
        };
        let wanted: FormulaSet =
            formulas.iter().flatten().copied().filter(|&formula| open.contains(formula)).collect();
        let count = |terms: &StoredTerms| pattern.count(terms, terms.all(), most).ok();
        let found = self.each_formula(&wanted, NodeColumns::to_match(pattern), count)?;
        let undecided =
            Vec::from_iter(found.iter().filter(|(_, count)| count.is_none()).map(|&(formula, _)| formula));
        if !undecided.is_empty() {
            let formulas = counted(undecided.len(), "formula");
            self.progress.report(
                DiagnosticKind::LeftOut,
                &format!("`{text}` takes too many steps on {formulas}, and is undecided there"),
            );
            self.undecided.lock().extend(undecided);
        }
        open.remove_all(&wanted);
        known.extend(found);
        Ok(formulas.iter().map(|formula| *known.get(formula.as_ref()?)?).collect())
    }
}

pub(super) fn function(searches: Arc<Searches>, name: &str) -> ScalarUDF {
    let (returns, most) =
        if name == HAS_MATCH { (DataType::Boolean, 1) } else { (DataType::Int64, usize::MAX) };
    let result = returns.clone();

    let count = move |arguments: &[ColumnarValue]| -> Result<ColumnarValue> {
        let arrays = ColumnarValue::values_to_arrays(arguments)?;
        let formulas = arrays[0].as_primitive::<Int64Type>();
        let mut rows: HashMap<&str, Vec<usize>> = HashMap::default();
        for (row, text) in arrays[1].as_string_view().iter().enumerate() {
            text.into_iter().for_each(|text| rows.entry(text).or_default().push(row));
        }
        let ids = Vec::from_iter(formulas.iter().map(|id| id.map(FormulaId)));
        let mut counts = vec![None; ids.len()];
        for (text, rows) in rows {
            let found = searches.counts(text, &Vec::from_iter(rows.iter().map(|&row| ids[row])), most)?;
            rows.into_iter()
                .zip(found)
                .for_each(|(row, count)| counts[row] = count.map(|count| count as i64));
        }
        Ok(cast(&Int64Array::from(counts), &result).map_err(Error::from)?.into())
    };
    let parameters = vec![DataType::Int64, DataType::Utf8View];
    create_udf(
        name,
        parameters,
        returns,
        Volatility::Stable,
        Arc::new(move |arguments| count(arguments).map_err(external)),
    )
}
