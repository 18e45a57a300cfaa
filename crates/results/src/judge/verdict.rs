//! The verdict on one query, and the judgement of each answer to it. The rules are those of "Judging" in the manual,
//! in their order there.

use crate::{Answer, Families, Input, Judgement, ModelValidity, Repetitions, Said, Track};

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

/// What the runs of one setting of a solver say to one query.
#[derive(Debug, Clone, Copy)]
pub(super) struct Testimony {
    pub answer: Answer,
    /// The worst among its runs.
    pub model_check: Option<ModelValidity>,
    has_valid_model: bool,
    /// Its runs say both sat and unsat.
    flips: bool,
    /// Its runs differ, and some of them is wrong.
    pub is_unstable: bool,
    track: Option<Track>,
    has_refuted_core: bool,
    family: usize,
    /// The solver got the original text of a file that it would misread.
    is_of_doubtful_text: bool,
    /// It is the setting of its solver that ran last.
    is_current: bool,
}

/// What is known of one query apart from the answers to it.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Grounds<'a> {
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
    /// What the answers `said` of `repetitions` amount to. Those that decide come first, and then the quickest.
    #[inline]
    pub(super) fn of(said: &[Said], repetitions: &Repetitions, families: &Families) -> Testimony {
        let run = repetitions.median();
        let answers = said.iter().map(|said| said.answer);
        let model_check = said.iter().filter_map(|said| said.model_check).max();
        let flips = Answer::DECIDED.iter().all(|&wanted| answers.clone().any(|answer| answer == wanted));
        Testimony {
            answer: Answer::commonest_decided(answers).unwrap_or(said[(said.len() - 1) / 2].answer),
            model_check,
            has_valid_model: said.iter().any(|said| said.model_check == Some(ModelValidity::Valid)),
            flips,
            is_unstable: flips || (said.len() > 1 && model_check == Some(ModelValidity::Invalid)),
            track: run.imported().and_then(|imported| imported.track),
            has_refuted_core: repetitions.runs.iter().any(|run| run.evidence.scored_core.is_refuted),
            family: families.number(&run.solver),
            is_of_doubtful_text: run.origin.input() == Some(Input::Original) && !repetitions.is_auto,
            is_current: repetitions.is_current,
        }
    }

    /// Why its answer is wrong whatever the verdict, if it is.
    fn refutation(&self) -> Option<Judgement> {
        match (self.track, self.answer) {
            _ if self.model_check == Some(ModelValidity::Invalid) => Some(Judgement::InvalidModel),
            (Some(Track::UnsatCore), Answer::Sat) | (Some(Track::ModelValidation), Answer::Unsat) => {
                Some(Judgement::AgainstTrack)
            }
            _ => None,
        }
    }

    fn says(&self, answer: Answer) -> bool {
        self.answer == answer || self.flips
    }

    pub(super) fn judgement(&self, verdict: &Verdict) -> Judgement {
        match verdict.answer {
            _ if let Some(refutation) = self.refutation() => refutation,
            _ if self.has_refuted_core => Judgement::RefutedCore,
            _ if self.flips => Judgement::AgainstItself,
            _ if let Some(undecided) = Judgement::of_undecided(self.answer) => undecided,
            _ if self.track == Some(Track::ModelValidation) && !self.has_valid_model => {
                Judgement::NoValidModel
            }
            Some(answer) if answer == self.answer => Judgement::Correct,
            Some(_) => Judgement::AgainstVerdict,
            None => Judgement::Disputed,
        }
    }
}

/// The testimonies on one query.
pub(super) trait Testimonies<'a>: Iterator<Item = &'a Testimony> + Clone {}

impl<'a, I: Iterator<Item = &'a Testimony> + Clone> Testimonies<'a> for I {}

impl Verdict {
    /// Evidence decides before opinion.
    pub(super) fn of<'a>(testimonies: impl Testimonies<'a>, grounds: Grounds) -> Verdict {
        let Grounds { references, status, has_confirmed_core } = grounds;
        let proven = by_model(testimonies.clone()).or_else(|| by_reference(references));
        let voted = by_core(has_confirmed_core).or_else(|| by_vote(testimonies.clone()));
        let (answer, basis) = proven.or(by_status(status, voted)).or(voted).unzip();
        let without_status = proven.or(voted).map(|(answer, _)| answer);
        let is_said =
            |word| testimonies.clone().any(|one| (one.is_current || answer.is_none()) && one.says(word));
        Verdict {
            answer,
            basis,
            without_status,
            contradicts_status: status.zip(without_status).is_some_and(|(status, other)| status != other),
            is_disputed: Answer::DECIDED.into_iter().all(is_said),
        }
    }

    /// A script of `count` queries has the verdict of its last query once all have one, on the weakest of their bases.
    pub(super) fn of_script(verdicts: &[Verdict], count: usize) -> Verdict {
        let of_last = |part: fn(&Verdict) -> Option<Answer>| {
            let is_whole = verdicts.len() >= count && verdicts.iter().all(|verdict| part(verdict).is_some());
            verdicts.last().and_then(part).filter(|_| is_whole)
        };
        let answer = of_last(|verdict| verdict.answer);
        Verdict {
            answer,
            basis: answer.and(verdicts.iter().filter_map(|verdict| verdict.basis).max()),
            without_status: of_last(|verdict| verdict.without_status),
            contradicts_status: verdicts.iter().any(|verdict| verdict.contradicts_status),
            is_disputed: verdicts.iter().any(|verdict| verdict.is_disputed),
        }
    }
}

type Finding = Option<(Answer, Basis)>;

fn by_model<'a>(mut testimonies: impl Testimonies<'a>) -> Finding {
    testimonies.any(|one| one.has_valid_model).then_some((Answer::Sat, Basis::Model))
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
fn by_vote<'a>(testimonies: impl Testimonies<'a>) -> Finding {
    let mut voters: Vec<&Testimony> =
        testimonies.filter(|one| one.answer.is_decided() && one.refutation().is_none()).collect();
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
