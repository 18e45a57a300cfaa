//! Expressions on what the judge has stored in `outcomes` and `query_outcomes`.

use datafusion::prelude::{Expr, ident, lit, when};
use results::{Answer, Standing};

use crate::error::Result;

/// Whether the column `result` holds one of `answers`.
pub(crate) fn is_answer(result: Expr, answers: &[Answer]) -> Expr {
    result.in_list(answers.iter().map(|answer| lit(answer.name())).collect(), false)
}

fn lacks_verdict() -> Expr {
    ident("verdict").is_null().and(is_answer(ident("result"), &Answer::DECIDED))
}

/// Whether [`judged_standing`] is `disputed`. Unlike a comparison with that word, it builds no column of texts.
pub(crate) fn is_unsettled() -> Expr {
    ident("correct").or(ident("wrong")).is_not_true().and(lacks_verdict())
}

/// The standing of a row of `outcomes` or `query_outcomes`, whatever its time.
pub(crate) fn judged_standing() -> Result<Expr> {
    Ok(when(ident("wrong"), lit(Standing::Wrong.name()))
        .when(ident("correct"), lit(Standing::Correct.name()))
        .when(lacks_verdict(), lit(Standing::Disputed.name()))
        .otherwise(lit(Standing::Unsolved.name()))?)
}
