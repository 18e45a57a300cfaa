//! The verdict on one query, and the standing of each answer to it. The rules are those of "Judging" in the manual,
//! in their order there.

use crate::{Answer, ModelValidity, Track};

rows::words! {
    /// What a verdict rests on, the strongest first.
    Basis {
        Model = "model",
        Reference = "reference",
        Status = "status",
        Core = "core",
        Majority = "majority",
        Single = "single",
    }
}

rows::words! {
    /// What an answer is worth. Only a correct one counts as solved.
    #[derive(Default)]
    Standing {
        Correct = "correct",
        Wrong = "wrong",
        /// Others contradict it, and nothing settles that.
        Disputed = "disputed",
        #[default]
        Unsolved = "unsolved",
    }
}

/// What the runs of one setting of a solver say to one query.
#[derive(Debug, Clone, Copy, Default)]
pub struct Testimony {
    pub answer: Answer,
    /// The worst among its runs.
    pub model_check: Option<ModelValidity>,
    pub(crate) has_valid_model: bool,
    /// Its runs say both sat and unsat.
    pub(crate) flips: bool,
    /// Its runs differ, and some of them is wrong.
    pub is_unstable: bool,
    pub(crate) track: Option<Track>,
    pub(crate) has_refuted_core: bool,
    pub(crate) family: usize,
    /// The solver got a text that it may have misread, or that had lost something.
    pub(crate) is_of_doubtful_text: bool,
    /// It is the setting of its solver that ran last.
    pub(crate) is_current: bool,
}

/// What is known of one query apart from the answers to it.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Grounds<'a> {
    /// The known answers that were imported, one for each origin.
    pub(crate) references: &'a [Answer],
    pub(crate) status: Option<Answer>,
    /// A solver has found some of its assertions unsat, and one of another family agrees.
    pub(crate) has_confirmed_core: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Verdict {
    pub answer: Option<Answer>,
    pub basis: Option<Basis>,
    /// The answer as it would be if the query had no `:status`.
    pub without_status: Option<Answer>,
    pub contradicts_status: bool,
    /// Solvers say both sat and unsat: in their current settings, or in any if nothing settles it.
    pub is_disputed: bool,
}

impl Testimony {
    /// What repeated runs amount to. Where none of them decided, the answer is `undecided`.
    pub(crate) fn of_runs(
        runs: impl Iterator<Item = (Answer, Option<ModelValidity>)> + Clone,
        undecided: Answer,
    ) -> Testimony {
        let [sat, unsat] =
            Answer::DECIDED.map(|answer| runs.clone().filter(|&(said, _)| said == answer).count());
        let answer = match (sat, unsat) {
            (0, 0) => undecided,
            _ if sat >= unsat => Answer::Sat,
            _ => Answer::Unsat,
        };
        let mut checks = runs.clone().filter_map(|(_, check)| check);
        let model_check = checks.clone().max();
        let flips = sat > 0 && unsat > 0;
        Testimony {
            answer,
            model_check,
            has_valid_model: checks.any(|check| check == ModelValidity::Valid),
            flips,
            is_unstable: flips || (runs.count() > 1 && model_check == Some(ModelValidity::Invalid)),
            ..Testimony::default()
        }
    }

    /// Its model is invalid, or its answer is one that no file of its track has.
    fn is_refuted(&self) -> bool {
        let is_impossible = matches!(
            (self.track, self.answer),
            (Some(Track::UnsatCore), Answer::Sat) | (Some(Track::ModelValidation), Answer::Unsat)
        );
        is_impossible || self.model_check == Some(ModelValidity::Invalid)
    }

    fn says(&self, answer: Answer) -> bool {
        self.answer == answer || self.flips
    }

    pub(crate) fn standing(&self, verdict: &Verdict) -> Standing {
        match verdict.answer {
            _ if self.flips || self.is_refuted() || self.has_refuted_core => Standing::Wrong,
            _ if !self.answer.is_decided() => Standing::Unsolved,
            _ if self.track == Some(Track::ModelValidation) && !self.has_valid_model => Standing::Unsolved,
            Some(answer) if answer == self.answer => Standing::Correct,
            Some(_) => Standing::Wrong,
            None => Standing::Disputed,
        }
    }
}

impl Verdict {
    /// Evidence decides before opinion.
    pub(crate) fn of(testimonies: &[Testimony], grounds: Grounds) -> Verdict {
        let Grounds { references, status, has_confirmed_core } = grounds;
        let proven = by_model(testimonies).or_else(|| by_reference(references));
        let voted = by_core(has_confirmed_core).or_else(|| by_vote(testimonies));
        let (answer, basis) = proven.or(by_status(status, voted)).or(voted).unzip();
        let without_status = proven.or(voted).map(|(answer, _)| answer);
        let is_said =
            |word| testimonies.iter().any(|one| (one.is_current || answer.is_none()) && one.says(word));
        Verdict {
            answer,
            basis,
            without_status,
            contradicts_status: status.zip(without_status).is_some_and(|(status, other)| status != other),
            is_disputed: Answer::DECIDED.into_iter().all(is_said),
        }
    }
}

type Finding = Option<(Answer, Basis)>;

fn by_model(testimonies: &[Testimony]) -> Finding {
    testimonies.iter().any(|one| one.has_valid_model).then_some((Answer::Sat, Basis::Model))
}

/// Origins that contradict each other leave no reference.
fn by_reference(references: &[Answer]) -> Finding {
    let first = *references.first()?;
    references.iter().all(|&answer| answer == first).then_some((first, Basis::Reference))
}

/// Where the vote agrees with the status, the basis says how many solvers stand behind it.
fn by_status(status: Option<Answer>, voted: Finding) -> Finding {
    let status = status?;
    voted.is_none_or(|(answer, _)| answer != status).then_some((status, Basis::Status))
}

fn by_core(is_confirmed: bool) -> Finding {
    is_confirmed.then_some((Answer::Unsat, Basis::Core))
}

/// Each family has one vote, and abstains if it contradicts itself. An answer that is refuted has no say, and
/// answers to a doubtful text have one only where there are no others.
fn by_vote(testimonies: &[Testimony]) -> Finding {
    let mut voters: Vec<&Testimony> =
        testimonies.iter().filter(|one| one.answer.is_decided() && !one.is_refuted()).collect();
    if voters.iter().any(|voter| !voter.is_of_doubtful_text) {
        voters.retain(|voter| !voter.is_of_doubtful_text);
    }
    voters.sort_unstable_by_key(|voter| voter.family);
    let votes = |answer| {
        let families = voters.chunk_by(|a, b| a.family == b.family);
        families.filter(|family| family.iter().all(|member| member.answer == answer && !member.flips)).count()
    };
    let [sat, unsat] = Answer::DECIDED.map(votes);
    let basis = if sat + unsat == 1 { Basis::Single } else { Basis::Majority };
    (sat != unsat).then_some((if sat > unsat { Answer::Sat } else { Answer::Unsat }, basis))
}

#[cfg(test)]
mod tests;
