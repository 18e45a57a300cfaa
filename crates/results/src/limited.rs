//! A judged answer under a time limit, with its PAR-2. Tables, plots, predicates, trials and pages all get theirs here.

use crate::{Answer, Coverage, Judgement, Showing, Standing};

/// Which time an answer is given.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Clock {
    /// CPU time if the limit on that is the tighter one, and else wall time.
    #[default]
    OfLimit,
    Wall,
    Cpu,
}

/// A time limit, and what it is held against.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Cutoff {
    /// Without one, each answer stands under the limit of its own runs.
    pub seconds: Option<f64>,
    /// It limits CPU time, where that is known, and not wall time.
    pub is_of_cpu_time: bool,
    pub clock: Clock,
}

impl Cutoff {
    pub fn at(seconds: Option<f64>) -> Cutoff {
        Cutoff { seconds, ..Cutoff::default() }
    }
}

rows::row! {
    /// What the judge has said of some runs, whatever their time. Its columns are those of `outcomes`.
    #[derive(Debug, Clone, Copy)]
    pub struct Unlimited {
        pub result: Answer,
        pub judgement: Judgement,
        pub coverage: Coverage,
        pub seconds: Option<f64>,
        pub cpu_seconds: Option<f64>,
        pub time_limit: Option<f64>,
        pub cpu_limit: Option<f64>,
        pub correct_queries: Option<i64>,
        pub wrong_queries: Option<i64>,
    }
}

rows::row! {
    /// How many queries of a script were correct and wrong before some limit.
    #[derive(Debug, Clone, Copy, Default)]
    pub struct InTime {
        pub correct_in_time: Option<i64>,
        pub wrong_in_time: Option<i64>,
    }
}

/// An answer as it counts under one time limit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Limited {
    pub result: Answer,
    pub judgement: Judgement,
    pub coverage: Coverage,
    /// By its clock, and up to the limit.
    pub seconds: Option<f64>,
    pub cpu_seconds: Option<f64>,
    /// The limit on `seconds`.
    pub time_limit: Option<f64>,
    pub is_in_cpu_time: bool,
    /// A plain file is a script of one query.
    pub correct_queries: i64,
    pub wrong_queries: i64,
}

impl Unlimited {
    /// `None` if its runs say nothing of what would have happened under `cutoff`.
    ///
    /// ```
    /// use smtquery_results::{Answer, Coverage, Cutoff, InTime, Judgement, Unlimited};
    ///
    /// let after_seven_seconds = Unlimited {
    ///     result: Answer::Sat,
    ///     judgement: Judgement::Correct,
    ///     coverage: Coverage::One,
    ///     seconds: Some(7.0),
    ///     cpu_seconds: None,
    ///     time_limit: Some(10.0),
    ///     cpu_limit: None,
    ///     correct_queries: None,
    ///     wrong_queries: None,
    /// };
    /// let limited = after_seven_seconds.under(Cutoff::at(Some(5.0)), InTime::default()).unwrap();
    /// assert_eq!((limited.result, limited.judgement, limited.par2()), (Answer::Timeout, Judgement::Late, Some(10.0)));
    /// ```
    #[inline]
    pub fn under(&self, cutoff: Cutoff, in_time: InTime) -> Option<Limited> {
        let limited = self.in_wall_time(cutoff, in_time)?;
        let cpu_limit = self.cpu_limit.filter(|&cpu| limited.time_limit.is_none_or(|wall| cpu <= wall));
        let is_in_cpu_time =
            cutoff.clock == Clock::Cpu || (cutoff.clock == Clock::OfLimit && cpu_limit.is_some());
        let Some(cpu_seconds) = limited.cpu_seconds.filter(|_| is_in_cpu_time) else { return Some(limited) };
        Some(Limited {
            seconds: Some(cpu_seconds.min(cpu_limit.unwrap_or(f64::INFINITY))),
            time_limit: cpu_limit.or(limited.time_limit),
            is_in_cpu_time,
            ..limited
        })
    }

    #[inline]
    fn in_wall_time(&self, cutoff: Cutoff, in_time: InTime) -> Option<Limited> {
        let limit = cutoff.seconds.or(self.time_limit);
        let time = if cutoff.is_of_cpu_time { self.cpu_seconds.or(self.seconds) } else { self.seconds };
        let is_past_limit = limit.is_some() && time > limit;
        let is_timeout = self.result == Answer::Timeout;
        let had_lower_limit = self.time_limit.is_some() && self.time_limit < limit;
        if self.judgement == Judgement::Partial || (is_timeout && had_lower_limit) {
            return None;
        }
        let standing = self.judgement.standing();
        let as_it_is = Limited {
            result: self.result,
            judgement: self.judgement,
            coverage: self.coverage,
            seconds: self.seconds,
            cpu_seconds: self.cpu_seconds,
            is_in_cpu_time: false,
            // An imported timeout may have had any limit.
            time_limit: limit.filter(|_| !is_timeout || self.time_limit.is_some() || self.seconds >= limit),
            correct_queries: self.correct_queries.unwrap_or((standing == Standing::Correct).into()),
            wrong_queries: self.wrong_queries.unwrap_or((standing == Standing::Wrong).into()),
        };
        if !is_past_limit {
            return Some(as_it_is);
        }
        // Of an imported script we know how many answers came within its own limit, and not when.
        if self.coverage == Coverage::Counted {
            return (self.time_limit.is_some() && self.time_limit <= limit).then_some(as_it_is);
        }
        let share_in_time = limit.zip(time).map_or(1.0, |(limit, time)| limit / time);
        let wrong_queries = in_time.wrong_in_time.unwrap_or(0);
        Some(Limited {
            result: Answer::Timeout,
            judgement: match self.judgement {
                _ if wrong_queries > 0 => self.judgement,
                _ if is_timeout => Judgement::Timeout,
                _ => Judgement::Late,
            },
            seconds: limit,
            cpu_seconds: self.cpu_seconds.map(|seconds| seconds * share_in_time),
            correct_queries: in_time.correct_in_time.unwrap_or(0),
            wrong_queries,
            ..as_it_is
        })
    }
}

impl Limited {
    #[inline]
    pub fn standing(&self) -> Standing {
        self.judgement.standing()
    }

    #[inline]
    pub fn is_solved(&self) -> bool {
        self.judgement == Judgement::Correct
    }

    pub fn solved_in(&self) -> Option<f64> {
        self.seconds.filter(|_| self.is_solved())
    }

    /// Without a limit, that of an unsolved instance is unknown.
    #[inline]
    pub fn par2(&self) -> Option<f64> {
        self.solved_in()
            .or_else(|| self.time_limit.filter(|_| !self.is_solved()).map(|limit| par2(None, limit)))
    }

    pub fn showing(&self) -> Showing {
        Showing { answer: self.result, standing: self.standing(), seconds: self.seconds, spread: [None; 2] }
    }
}

/// The time of a solved instance, or else twice the limit.
pub fn par2(solved_in: Option<f64>, time_limit: f64) -> f64 {
    solved_in.unwrap_or(2.0 * time_limit)
}
