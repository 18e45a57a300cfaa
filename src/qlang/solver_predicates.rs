//! The predicates about what solvers said, as expressions on their standings.

use datafusion::prelude::{Expr, lit};
use results::{Answer, Judgement, ModelValidity};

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
    pub(super) rivals: Rivals,
}

/// What a predicate gets of other solvers, after the outcomes of its arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rivals {
    Nothing,
    /// Whether one of them is `correct`, under one time limit for all.
    Successes,
    /// Whether one of them is `wrong`.
    Faults,
    /// Whether two of them give `opposite` answers.
    Answers,
}

const fn of_solver(name: &'static str, about: &'static str, holds: fn(&[Joined]) -> Expr) -> SolverPredicate {
    SolverPredicate { name, parameters: &["solver"], about, holds, judged: false, rivals: Rivals::Nothing }
}

const fn of_verdict(
    name: &'static str,
    about: &'static str,
    holds: fn(&[Joined]) -> Expr,
) -> SolverPredicate {
    SolverPredicate { parameters: &[], judged: true, ..of_solver(name, about, holds) }
}

fn said(solver: &Joined, answers: &[Answer]) -> Expr {
    solver.column("result").in_list(answers.iter().map(|answer| lit(answer.name())).collect(), false)
}

pub(crate) const SOLVER_PREDICATES: &[SolverPredicate] = &[
    of_solver("isSAT", "The solver said sat", |solvers| said(&solvers[0], &[Answer::Sat])),
    of_solver("isUNSAT", "The solver said unsat", |solvers| said(&solvers[0], &[Answer::Unsat])),
    of_solver("isTimeout", "The solver reached the time limit", |solvers| {
        said(&solvers[0], &[Answer::Timeout])
    }),
    of_solver("hasValidModel", "The solver said sat and gave a valid model", |solvers| {
        let is_valid = solvers[0].column("model_check").eq(lit(ModelValidity::Valid.name()));
        is_valid.and(solvers[0].column("reason").eq(lit(Judgement::Late.name())).is_not_true())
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
        parameters: &["a", "b"],
        judged: true,
        ..of_solver("isFaster", "Solver a is correct, and b took longer or is not correct", |solvers| {
            let [a, b] = [&solvers[0], &solvers[1]];
            let b_is_slower = b.column("seconds").gt(a.column("seconds"));
            a.column("correct").and(b_is_slower.or(!b.column("correct")))
        })
    },
    of_verdict("isDisputed", "Some solver said sat and another unsat", |verdict| {
        verdict[0].column("disputed")
    }),
    of_verdict(
        "contradictsStatus",
        "The file's `:status` is the opposite of what the verdict would be without it",
        |verdict| verdict[0].column("contradicts_status"),
    ),
    of_solver("isError", "The solver crashed or refused the file", |solvers| {
        said(&solvers[0], &[Answer::Error])
    }),
    of_solver(
        "isUnstable",
        "Repeated runs of the solver said both sat and unsat, or one gave an invalid model",
        |solvers| solvers[0].column("unstable"),
    ),
    SolverPredicate {
        judged: true,
        rivals: Rivals::Successes,
        ..of_solver(
            "onlySolvedBy",
            "`isCorrect` holds for the solver, and for no other with a result. `--solvers` narrows the others",
            |rows| rows[0].column("correct").and(rows[1].column("correct").is_not_true()),
        )
    },
    SolverPredicate {
        rivals: Rivals::Successes,
        ..of_verdict(
            "isUnsolved",
            "Solvers have results, and `isCorrect` holds for none. `--solvers` narrows them",
            |rivals| !rivals[0].column("correct"),
        )
    },
    SolverPredicate {
        rivals: Rivals::Faults,
        ..of_verdict(
            "hasWrongAnswer",
            "Some solver is wrong within its time limit. `--solvers` narrows them",
            |rivals| rivals[0].column("wrong"),
        )
    },
    SolverPredicate {
        rivals: Rivals::Answers,
        ..of_verdict(
            "solversDisagree",
            "Two solvers give opposite answers within their time limits. `--solvers` narrows them",
            |rivals| rivals[0].column("opposite"),
        )
    },
];
