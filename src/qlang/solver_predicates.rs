//! The predicates about what solvers said, as expressions on rows of `outcomes`.

use datafusion::prelude::{Expr, lit};
use results::{Answer, ModelValidity};

use super::is_answer;
use super::selection::Joined;

pub(crate) struct SolverPredicate {
    pub(crate) name: &'static str,
    /// The solvers that it takes.
    pub(crate) parameters: &'static [&'static str],
    pub(crate) about: &'static str,
    /// It gets the outcomes of the arguments. Without arguments it gets the verdict.
    pub(super) holds: fn(&[Joined]) -> Expr,
    /// It depends on the verdict, and so on other solvers too.
    pub(super) judged: bool,
}

const fn of_solver(name: &'static str, about: &'static str, holds: fn(&[Joined]) -> Expr) -> SolverPredicate {
    SolverPredicate { name, parameters: &["solver"], about, holds, judged: false }
}

fn said(solver: &Joined, answers: &[Answer]) -> Expr {
    is_answer(solver.column("result"), answers)
}

pub(crate) const SOLVER_PREDICATES: &[SolverPredicate] = &[
    of_solver("isSAT", "The solver said sat", |solvers| said(&solvers[0], &[Answer::Sat])),
    of_solver("isUNSAT", "The solver said unsat", |solvers| said(&solvers[0], &[Answer::Unsat])),
    of_solver("isTimeout", "The solver reached the time limit", |solvers| {
        said(&solvers[0], &[Answer::Timeout])
    }),
    of_solver("hasValidModel", "The solver said sat and gave a valid model", |solvers| {
        solvers[0].column("model_check").eq(lit(ModelValidity::Valid.name()))
    }),
    SolverPredicate {
        judged: true,
        ..of_solver("isCorrect", "The solver gave the verdict and no invalid model", |solvers| {
            solvers[0].column("correct")
        })
    },
    SolverPredicate {
        judged: true,
        ..of_solver(
            "isWrong",
            "The solver gave the opposite of the verdict, or an invalid model",
            |solvers| solvers[0].column("wrong"),
        )
    },
    SolverPredicate {
        name: "isFaster",
        parameters: &["a", "b"],
        about: "Solver a decided, and b took longer or did not decide",
        holds: |solvers| {
            let (a, b) = (&solvers[0], &solvers[1]);
            let b_is_slower = b.column("seconds").gt(a.column("seconds"));
            said(a, &Answer::DECIDED).and(b_is_slower.or(!said(b, &Answer::DECIDED)))
        },
        judged: false,
    },
    SolverPredicate {
        name: "isDisputed",
        parameters: &[],
        about: "Some solver said sat and another unsat",
        holds: |verdict| verdict[0].column("disputed"),
        judged: true,
    },
    SolverPredicate {
        name: "contradictsStatus",
        parameters: &[],
        about: "The file's `:status` is the opposite of what the verdict would be without it",
        holds: |verdict| verdict[0].column("contradicts_status"),
        judged: true,
    },
];
