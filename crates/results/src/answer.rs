//! The answer of a solver, and all its spellings.

rows::words! {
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

    /// Itself, if it is sat or unsat.
    pub fn decided(self) -> Option<Answer> {
        self.is_decided().then_some(self)
    }

    /// sat or unsat, whichever more of `answers` are. A tie gives sat.
    pub(crate) fn commonest_decided(answers: impl Iterator<Item = Answer> + Clone) -> Option<Answer> {
        match Answer::DECIDED.map(|wanted| answers.clone().filter(|&answer| answer == wanted).count()) {
            [0, 0] => None,
            [sat, unsat] => Some(if sat >= unsat { Answer::Sat } else { Answer::Unsat }),
        }
    }

    /// The answer that `word` stands for in a result file, whatever its case.
    pub(crate) fn spelt(word: &str) -> Option<Answer> {
        let short = [("to", Answer::Timeout), ("mo", Answer::Memout), ("err", Answer::Error)];
        let mut spellings = Answer::ALL.iter().map(|&answer| (answer.name(), answer)).chain(short);
        spellings.find(|(spelling, _)| spelling.eq_ignore_ascii_case(word)).map(|(_, answer)| answer)
    }
}
