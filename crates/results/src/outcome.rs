//! The runs of one setting of a solver on one formula, taken together.

use crate::judge::Testimony;
use crate::{Families, Input, Run, Standing, Verdict};

/// It becomes a row of `outcomes`, where the fields are described.
#[derive(Debug, Clone)]
pub struct Outcome<'a> {
    /// The run with the median time. It has the formula, the solver, the setting and the limits.
    pub median: &'a Run,
    pub testimony: Testimony,
    pub seconds: Option<f64>,
    pub cpu_seconds: Option<f64>,
    pub least_seconds: Option<f64>,
    pub most_seconds: Option<f64>,
    pub is_auto: bool,
    pub is_current: bool,
    pub is_latest_of_input: bool,
    pub verdict: Verdict,
    pub standing: Standing,
    /// `None` unless the runs cover a script query by query.
    pub correct_queries: Option<i64>,
    pub wrong_queries: Option<i64>,
    /// How many queries the script has, if the runs cover them and that is known.
    pub queries: Option<i64>,
    /// The assertions of the file less those of the core.
    pub reduction: Option<i64>,
    /// The runs that count.
    pub runs: Vec<&'a Run>,
    last_started: f64,
}

/// The time of a solved instance, or else twice the limit.
pub fn par2(solved_in: Option<f64>, time_limit: f64) -> f64 {
    solved_in.unwrap_or(2.0 * time_limit)
}

/// What makes runs of one solver comparable, apart from the text that they got.
fn setting(run: &Run) -> impl Ord {
    let limits = (run.rlimit, run.cpu_limit.map(f64::to_bits), run.query_limit.map(f64::to_bits));
    (&run.solver, run.mode, &run.version, &run.arguments, limits)
}

/// Keeps the runs for which `is_better` holds, if there are any.
fn prefer(runs: &mut Vec<&Run>, is_better: impl Fn(&Run) -> bool) {
    if runs.iter().any(|run| is_better(run)) {
        runs.retain(|run| is_better(run));
    }
}

fn latest<'o, 'a>(
    outcomes: impl DoubleEndedIterator<Item = &'o mut Outcome<'a>>,
) -> Option<&'o mut Outcome<'a>> {
    outcomes.rev().max_by(|a, b| a.last_started.total_cmp(&b.last_started))
}

impl<'a> Outcome<'a> {
    /// One for each setting and input of each solver among `runs`, not yet judged.
    pub(crate) fn of_all(runs: impl Iterator<Item = &'a Run>, families: &Families) -> Vec<Outcome<'a>> {
        let mut runs: Vec<&Run> = runs.filter(|run| !run.outdated).collect();
        runs.sort_by_key(|&run| (setting(run), run.input));
        let alike = runs.chunk_by(|a, b| (setting(a), a.input) == (setting(b), b.input));
        let mut outcomes: Vec<Outcome> = alike.map(|runs| Outcome::of(runs.into(), families)).collect();
        for of_setting in outcomes.chunk_by_mut(|a, b| setting(a.median) == setting(b.median)) {
            let were_auto =
                of_setting.iter_mut().filter_map(|one| std::mem::take(&mut one.is_auto).then_some(one));
            if let Some(latest) = latest(were_auto.collect::<Vec<_>>().into_iter()) {
                latest.is_auto = true;
            }
        }
        let solver = |outcome: &Outcome<'a>| (&outcome.median.solver, outcome.median.mode);
        for of_solver in outcomes.chunk_by_mut(|a, b| solver(a) == solver(b)) {
            if let Some(latest) = latest(of_solver.iter_mut().filter(|one| !one.median.needs_refresh)) {
                latest.is_current = true;
                latest.testimony.is_current = true;
            }
            for input in Input::ALL.iter().copied().map(Some).chain([None]) {
                if let Some(latest) = latest(of_solver.iter_mut().filter(|one| one.median.input == input)) {
                    latest.is_latest_of_input = true;
                }
            }
        }
        outcomes
    }

    /// The median gives the time, never the answer.
    fn of(mut runs: Vec<&'a Run>, families: &Families) -> Outcome<'a> {
        let has_valid_model = runs.iter().any(|run| run.has_valid_model());
        let is_auto = runs.iter().any(|run| run.is_auto);
        let last_started = runs.iter().map(|run| run.started).fold(f64::MIN, f64::max);
        prefer(&mut runs, |run| !run.needs_refresh);
        prefer(&mut runs, |run| !run.starved);
        // A run that gave up under tighter limits than another says nothing new.
        let limits = |run: &Run| (run.time_limit, run.memory_limit);
        let widest = runs.iter().map(|run| limits(run)).reduce(|a, b| if b > a { b } else { a });
        runs.retain(|run| run.result.is_decided() || Some(limits(run)) == widest);

        let time = |run: &Run| run.time().unwrap_or(f64::INFINITY);
        runs.sort_by(|a, b| {
            let decided_first = b.result.is_decided().cmp(&a.result.is_decided());
            decided_first.then(time(a).total_cmp(&time(b))).then(a.result.cmp(&b.result))
        });
        let median = runs[(runs.len() - 1) / 2];
        let upper = runs[runs.len() / 2];
        let middle = |time: fn(&Run) -> Option<f64>| {
            let above = time(upper).filter(|_| upper.result.is_decided());
            time(median).map(|below| below.midpoint(above.unwrap_or(below)))
        };
        let testimony = Testimony {
            has_valid_model,
            track: median.competition_track,
            has_refuted_core: runs.iter().any(|run| run.has_refuted_core),
            family: families.number(&median.solver),
            is_of_doubtful_text: median.needs_refresh || (median.input == Some(Input::Original) && !is_auto),
            ..Testimony::of_runs(runs.iter().map(|run| (run.result, run.model_check)), median.result)
        };
        // An imported timeout may have no time.
        let stand_in = median.time_limit.or(runs[0].time()).filter(|_| testimony.answer.is_decided());
        Outcome {
            median,
            testimony,
            seconds: middle(Run::time).or(stand_in),
            cpu_seconds: middle(|run| run.cpu_seconds),
            least_seconds: runs[0].time(),
            most_seconds: runs.iter().filter_map(|run| run.time()).reduce(f64::max),
            is_auto,
            is_current: false,
            is_latest_of_input: false,
            verdict: Verdict::default(),
            standing: Standing::Unsolved,
            correct_queries: median.correct_answers.or(median.lists_queries().then_some(0)),
            wrong_queries: runs
                .iter()
                .filter_map(|run| run.wrong_answers)
                .max()
                .or(median.lists_queries().then_some(0)),
            queries: None,
            reduction: None,
            runs,
            last_started,
        }
    }

    /// The standing under the time limit of its own runs. An imported answer may have come after that.
    pub fn standing_in_time(&self) -> Standing {
        let is_late = self.median.time_limit.is_some_and(|limit| self.seconds > Some(limit));
        if is_late { Standing::Unsolved } else { self.standing }
    }

    /// Under the time limit of its own runs. Without one, that of an unsolved instance is unknown.
    pub fn par2(&self) -> Option<f64> {
        let solved_in = self.seconds.filter(|_| self.standing_in_time() == Standing::Correct);
        self.median.time_limit.map(|limit| par2(solved_in, limit)).or(solved_in)
    }
}
