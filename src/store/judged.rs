//! Expressions on what the judge has stored in `outcomes` and `query_outcomes`.

use datafusion::prelude::{Expr, ident, lit, when};
use results::{Answer, Standing};

use crate::error::Result;

/// Whether the column `result` holds one of `answers`.
pub(crate) fn is_answer(result: Expr, answers: &[Answer]) -> Expr {
    result.in_list(answers.iter().map(|answer| lit(answer.name())).collect(), false)
}

/// Whether the column `standing` holds `wanted`.
pub(crate) fn has_standing(standing: Expr, wanted: Standing) -> Expr {
    standing.eq(lit(wanted.name()))
}

/// The standing of a row of `outcomes` or `query_outcomes`, whatever its time.
pub(crate) fn judged_standing() -> Result<Expr> {
    let is_open = is_answer(ident("result"), &Answer::DECIDED).and(ident("verdict").is_null());
    Ok(when(ident("wrong"), lit(Standing::Wrong.name()))
        .when(ident("correct"), lit(Standing::Correct.name()))
        .when(is_open, lit(Standing::Disputed.name()))
        .otherwise(lit(Standing::Unsolved.name()))?)
}
