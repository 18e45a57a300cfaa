//! What a campaign says once, at its end, of all its runs.

use std::collections::BTreeMap;

use progress::Progress;
use results::{Answer, ModelValidity, Purpose, Run};
use wording::counted;

/// So many refused settings of one solver are named.
const SHOWN_REFUSALS: usize = 5;

#[derive(Default)]
pub(crate) struct Summary {
    starved: usize,

    /// How many models went unchecked, by the reason.
    unchecked: BTreeMap<String, usize>,
    /// For each solver, in how many runs it refused each setting.
    refusals: BTreeMap<String, BTreeMap<String, usize>>,
    separate_queries: usize,
    /// Those of them that had been solved before, and the time that this saved.
    shared_queries: usize,
    saved_seconds: f64,
}

impl Summary {
    pub(crate) fn add(&mut self, run: &Run) {
        self.starved += usize::from(run.has_starved());
        if let Some(why) = &run.evidence.models.why_unchecked {
            let sat = run.queries().iter().filter(|query| query.result == Answer::Sat);
            let unchecked = sat.filter(|query| query.model_check <= Some(ModelValidity::Undecided));
            *self.unchecked.entry(why.clone()).or_default() += unchecked.count().max(1);
        }
        for refusal in run
            .local()
            .iter()
            .flat_map(|local| &local.refusals)
            .filter(|_| !run.purpose.is_aside())
            .flat_map(|refusals| refusals.lines())
        {
            *self.refusals.entry(run.solver.clone()).or_default().entry(refusal.into()).or_default() += 1;
        }
        for query in run.queries().iter().filter(|_| run.purpose == Purpose::SEPARATE) {
            self.separate_queries += 1;
            self.shared_queries += usize::from(query.is_shared);
            self.saved_seconds += if query.is_shared { query.seconds } else { 0.0 };
        }
    }

    pub(crate) fn tell(&self, progress: &Progress) {
        if self.separate_queries > 0 {
            progress.note(&format!(
                "{} of {} had been solved as the same problem before, which saved {:.1} s.",
                self.shared_queries,
                counted(self.separate_queries, "query"),
                self.saved_seconds
            ));
        }
        for (solver, refusals) in &self.refusals {
            let mut commonest: Vec<_> = refusals.iter().collect();
            commonest.sort_by_key(|&(_, &runs)| std::cmp::Reverse(runs));
            let line =
                |&(refusal, &runs): &(&String, &usize)| format!("\n  {refusal} ({})", counted(runs, "run"));
            progress.warn(&format!(
                "{solver} refused {} and went on without; `runs.refusals` has all{}",
                counted(refusals.len(), "setting"),
                commonest.iter().take(SHOWN_REFUSALS).map(line).collect::<String>()
            ));
        }
        for (why, &count) in &self.unchecked {
            progress.warn(&format!("{} went unchecked: {why}", counted(count, "model")));
        }
        if self.starved > 0 {
            progress.warn(&format!(
                "{} reached the wall limit with little CPU time. Such a run is marked `starved` and is done again \
                 next time; use fewer --jobs or a quieter machine",
                counted(self.starved, "run")
            ));
        }
    }
}
