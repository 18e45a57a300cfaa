//! What one result adds to a score.

use results::{Answer, Clock, Cutoff, FormulaId, Limited, Scoring, Standing, Track};

use crate::error::Result;
use crate::extract::Job;
use crate::extract::standings::doubts::Signs;
use crate::extract::standings::members::Members;

rows::row! {
    /// The columns of an outcome that go into a score beside its standing.
    struct Scored {
        competition_track: Option<Track>,
        core_size: Option<i64>,
        reduction: Option<i64>,
    }
}

rows::row! {
    struct Judged {
        verdict: Option<Answer>,
    }
}

/// One solver on one formula.
pub(super) struct Points {
    pub(super) formula: FormulaId,
    pub(super) solver: usize,
    pub(super) limited: Limited,
    pub(super) signs: Signs,
    /// Otherwise it is only a result, since this kind of score is about another verdict.
    pub(super) counts: bool,
    scored: Scored,
}

impl Points {
    #[inline(always)]
    fn is_core(&self) -> bool {
        self.scored.competition_track == Some(Track::UnsatCore)
            && !self.limited.coverage.is_of_script()
            && self.limited.is_solved()
    }

    #[inline(always)]
    pub(super) fn correct(&self) -> i64 {
        if self.is_core() { self.scored.reduction.unwrap_or(0) } else { self.limited.correct_queries }
    }

    #[inline(always)]
    pub(super) fn is_wrong(&self) -> bool {
        self.limited.standing() == Standing::Wrong
    }

    #[inline(always)]
    pub(super) fn is_timed(&self) -> bool {
        self.limited.coverage.is_of_script() || self.limited.is_solved() || self.is_wrong()
    }

    /// The size of its core, if that is correct and its file has an unknown number of assertions.
    #[inline(always)]
    pub(super) fn unscored_core(&self) -> Option<Option<i64>> {
        (self.is_core() && self.scored.reduction.is_none()).then_some(self.scored.core_size)
    }

    /// Calls `visit` on those of each result on `members`. Millions may go by, so none is kept.
    pub(super) fn each(
        job: &Job,
        members: &Members,
        scoring: Scoring,
        time_limit: Option<f64>,
        mut visit: impl FnMut(&Points),
    ) -> Result<()> {
        let cutoff = Cutoff {
            seconds: [time_limit, scoring.deadline()].into_iter().flatten().reduce(f64::min),
            is_of_cpu_time: scoring == Scoring::Sequential,
            clock: Clock::Wall,
        };
        match scoring.verdict() {
            None => members.each_limited(
                job.engine,
                job.solvers,
                cutoff,
                |limited, (scored, signs), formula, solver| {
                    visit(&Points { formula, solver, limited, signs, counts: true, scored })
                },
            ),
            wanted => members.each_limited(
                job.engine,
                job.solvers,
                cutoff,
                |limited, ((scored, signs), Judged { verdict }), formula, solver| {
                    visit(&Points { formula, solver, limited, signs, counts: verdict == wanted, scored })
                },
            ),
        }
    }
}
