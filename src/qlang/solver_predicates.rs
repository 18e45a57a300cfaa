//! The predicates about what solvers said, as SQL on rows of `outcomes`.

pub(crate) struct SolverPredicate {
    pub(crate) name: &'static str,
    /// The solvers that it takes.
    pub(crate) parameters: &'static [&'static str],
    pub(crate) about: &'static str,
    /// `{0}` and `{1}` are the outcomes of the arguments; without arguments `{0}` is the verdict.
    pub(super) sql: &'static str,
    /// It depends on the verdict, and so on other solvers too.
    pub(super) judged: bool,
}

const fn said(name: &'static str, about: &'static str, sql: &'static str) -> SolverPredicate {
    SolverPredicate { name, parameters: &["solver"], about, sql, judged: false }
}

pub(crate) const SOLVER_PREDICATES: &[SolverPredicate] = &[
    said("isSAT", "The solver said sat", "{0}.result = 'sat'"),
    said("isUNSAT", "The solver said unsat", "{0}.result = 'unsat'"),
    said("isTimeout", "The solver reached the time limit", "{0}.result = 'timeout'"),
    said("hasValidModel", "The solver said sat and gave a valid model", "{0}.model_check = 'valid'"),
    SolverPredicate {
        judged: true,
        ..said("isCorrect", "The solver gave the verdict and no invalid model", "{0}.correct")
    },
    SolverPredicate {
        judged: true,
        ..said("isWrong", "The solver gave the opposite of the verdict, or an invalid model", "{0}.wrong")
    },
    SolverPredicate {
        name: "isFaster",
        parameters: &["a", "b"],
        about: "Solver a decided, and b took longer or did not decide",
        sql: "{0}.result IN ('sat', 'unsat') AND ({1}.result NOT IN ('sat', 'unsat') OR {1}.seconds > {0}.seconds)",
        judged: false,
    },
    SolverPredicate {
        name: "isDisputed",
        parameters: &[],
        about: "Some solver said sat and another unsat",
        sql: "{0}.disputed",
        judged: true,
    },
    SolverPredicate {
        name: "contradictsStatus",
        parameters: &[],
        about: "The verdict is the opposite of the file's `:status`",
        sql: "i.status IN ('sat', 'unsat') AND {0}.verdict <> i.status",
        judged: true,
    },
];
