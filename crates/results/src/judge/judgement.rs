//! What an answer is worth, and why.

use crate::Answer;

rows::words! {
    /// What an answer is worth. Only a correct one counts as solved.
    Standing {
        Correct = "correct",
        Wrong = "wrong",
        /// Others contradict it, and nothing settles that.
        Disputed = "disputed",
        Unsolved = "unsolved",
    }
}

rows::words! {
    /// A standing with its reason.
    ///
    /// The judge gives one to each answer, however long that took. Only a time limit makes one `Late`.
    ///
    /// ```
    /// use smtquery_results::{Judgement, Standing};
    ///
    /// assert_eq!(Judgement::InvalidModel.standing(), Standing::Wrong);
    /// assert_eq!(Judgement::InvalidModel.reason(), Some("invalid model"));
    /// ```
    Judgement {
        Correct = "correct",
        InvalidModel = "invalid model",
        /// A competition has found its core satisfiable.
        RefutedCore = "refuted core",
        /// No file of its track has this answer.
        AgainstTrack = "contradicts its track",
        /// Repeated runs say both sat and unsat.
        AgainstItself = "contradicts itself",
        AgainstVerdict = "contradicts the verdict",
        Disputed = "no verdict",
        Unknown = "unknown",
        Timeout = "timeout",
        Memout = "memout",
        Error = "error",
        /// Its track needs a valid model.
        NoValidModel = "no valid model",
        /// Some queries of its script have no correct answer.
        QueriesLeft = "queries left",
        /// The solver was not asked all queries of its script.
        Partial = "partial run",
        Late = "late",
    }
}

impl Judgement {
    #[inline]
    pub fn standing(self) -> Standing {
        use Judgement::*;
        match self {
            Correct => Standing::Correct,
            InvalidModel | RefutedCore | AgainstTrack | AgainstItself | AgainstVerdict => Standing::Wrong,
            Disputed => Standing::Disputed,
            Unknown | Timeout | Memout | Error | NoValidModel | QueriesLeft | Partial | Late => {
                Standing::Unsolved
            }
        }
    }

    /// Why it is not correct.
    pub fn reason(self) -> Option<&'static str> {
        (self != Judgement::Correct).then_some(self.name())
    }

    /// That of `answer`, unless it is sat or unsat.
    pub fn of_undecided(answer: Answer) -> Option<Judgement> {
        match answer {
            Answer::Sat | Answer::Unsat => None,
            Answer::Unknown => Some(Judgement::Unknown),
            Answer::Timeout => Some(Judgement::Timeout),
            Answer::Memout => Some(Judgement::Memout),
            Answer::Error => Some(Judgement::Error),
        }
    }
}
