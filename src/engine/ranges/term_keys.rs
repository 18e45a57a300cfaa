//! Makes one dense key of a formula and a term, so that a join on both looks its rows up in an array.

use std::sync::Arc;

use datafusion::arrow::array::{Array, AsArray, Int64Array, RecordBatch};
use datafusion::arrow::buffer::NullBuffer;
use datafusion::arrow::datatypes::{DataType, Int64Type};
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::error::Result;
use datafusion::logical_expr::{ColumnarValue, Expr, LogicalPlan, ScalarUDF, Volatility, create_udf};

/// No user can call a function of this name.
const NAME: &str = "key of term";

/// The key of a pair that is no term of any input. One side of a join has only terms, so it finds no partner.
const NO_TERM: i64 = -1;

/// The keys of the terms in the inputs of one range.
#[derive(Default)]
pub(super) struct TermKeys {
    first_formula: i64,
    /// For each formula from the first on, the key of its term 0, and one more than its highest term.
    spans: Vec<(i64, i64)>,
}

/// Stands for the key in a plan, until [`TermKeys::put_into`] gives it those of a range.
pub(super) fn key(formula: &Expr, term: &Expr) -> Expr {
    TermKeys::default().into_function().call(vec![formula.clone(), term.clone()])
}

impl TermKeys {
    /// `tables` are the rows of the tables of formulas, each with its columns of terms.
    pub(super) fn of<'a>(tables: impl Iterator<Item = (&'a RecordBatch, &'a [&'a str])>) -> TermKeys {
        let mut sizes = Vec::new();
        for (rows, term_columns) in tables {
            let integers = |name: &str| rows.column_by_name(name)?.as_primitive_opt::<Int64Type>();
            let Some(formulas) = integers("formula") else { continue };
            for terms in term_columns.iter().filter_map(|name| integers(name)) {
                let mut start = 0;
                for stretch in formulas.values().chunk_by(i64::eq) {
                    let highest = datafusion::arrow::compute::max(&terms.slice(start, stretch.len()));
                    sizes.extend(highest.map(|highest| (stretch[0], highest + 1)));
                    start += stretch.len();
                }
            }
        }
        sizes.sort_unstable();
        let first_formula = sizes.first().map_or(0, |(formula, _)| *formula);
        let mut spans = Vec::new();
        let mut next_key = 0;
        for of_formula in sizes.chunk_by(|one, other| one.0 == other.0) {
            let (formula, size) = of_formula[of_formula.len() - 1];
            spans.resize((formula - first_formula) as usize, (0, 0));
            spans.push((next_key, size));
            next_key += size;
        }
        TermKeys { first_formula, spans }
    }

    fn keys(&self, formulas: &Int64Array, terms: &Int64Array) -> Int64Array {
        let key = |(formula, &term): (&i64, &i64)| match self
            .spans
            .get(formula.wrapping_sub(self.first_formula) as usize)
        {
            Some(&(first_key, size)) if (0..size).contains(&term) => first_key + term,
            _ => NO_TERM,
        };
        let keys = formulas.values().iter().zip(terms.values()).map(key).collect();
        Int64Array::new(keys, NullBuffer::union(formulas.nulls(), terms.nulls()))
    }

    fn into_function(self) -> ScalarUDF {
        let keys = move |arguments: &[ColumnarValue]| {
            let columns = ColumnarValue::values_to_arrays(arguments)?;
            Ok(ColumnarValue::Array(Arc::new(
                self.keys(columns[0].as_primitive(), columns[1].as_primitive()),
            )))
        };
        create_udf(NAME, vec![DataType::Int64; 2], DataType::Int64, Volatility::Stable, Arc::new(keys))
    }

    /// `plan` with the keys that `find` gives, which is called only if a join needs them.
    pub(super) fn put_into(plan: &LogicalPlan, find: impl FnOnce() -> TermKeys) -> Result<LogicalPlan> {
        let function = std::cell::LazyCell::new(|| Arc::new(find().into_function()));
        let rewrite = |step| {
            let LogicalPlan::Join(mut join) = step else { return Ok(Transformed::no(step)) };
            for key in join.on.iter_mut().flat_map(|(left, right)| [left, right]) {
                if let Expr::ScalarFunction(call) = key
                    && call.name() == NAME
                {
                    call.func = Arc::clone(&function);
                }
            }
            Ok(Transformed::yes(LogicalPlan::Join(join)))
        };
        plan.clone().transform_up(rewrite).data()
    }
}
