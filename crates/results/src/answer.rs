//! The answer of a solver, and all its spellings.

crate::words! {
    /// How a run ended.
    #[derive(Default)]
    Answer {
        Sat = "sat",
        Unsat = "unsat",
        Unknown = "unknown",
        Timeout = "timeout",
        Memout = "memout",
        #[default]
        Error = "error",
    }
}

impl Answer {
    pub const DECIDED: [Answer; 2] = [Answer::Sat, Answer::Unsat];

    pub fn is_decided(self) -> bool {
        Answer::DECIDED.contains(&self)
    }

    /// The answer that `word` stands for in a result file, whatever its case.
    pub(crate) fn spelt(word: &str) -> Option<Answer> {
        match word.to_ascii_lowercase().as_str() {
            "to" => Some(Answer::Timeout),
            "mo" => Some(Answer::Memout),
            "err" => Some(Answer::Error),
            other => Answer::named(other),
        }
    }
}
