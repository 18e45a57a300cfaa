//! Cuts a script down to a core that proves alone.

use std::collections::BTreeSet;

use progress::DiagnosticKind;
use results::{Answer, CoreCheck, Purpose};
use smtlib::script::Layout;
use wording::counted;

use super::core::{check_core, cores};
use crate::options::ProcessLimits;
use crate::session::{Asking, Session};
use crate::{Problem, Result, RunOptions, Runner, Solver};

/// After so many runs, the search for assertions to add back keeps those that are left.
const MOST_RUNS_TO_ADD_BACK: usize = 100;

/// One unsat query as a script of its own, which the solver proves.
pub struct Cut {
    /// Counted from 1.
    pub query: usize,
    pub script: Vec<u8>,
    /// The line in the file of each assertion and assumption that it has.
    pub lines: Vec<usize>,
    /// How many the query has.
    pub premises: usize,
    /// How many of those were not in the solver's core.
    pub added_back: usize,
    /// It was to be minimal, and the solver did not decide some attempt to leave out one more.
    pub may_shrink: bool,
    pub check: CoreCheck,
}

impl Cut {
    /// What a user should know of how it came about.
    pub fn remarks(&self) -> Vec<String> {
        let added = (self.added_back > 0).then(|| {
            format!(
                "the solver's core did not prove alone, so {} came back",
                counted(self.added_back, "assertion")
            )
        });
        let open = self.may_shrink.then(|| {
            "it may not be minimal, since the solver did not decide each smaller one within the limits".into()
        });
        added.into_iter().chain(open).collect()
    }
}

/// Asks one solver about parts of one query.
struct Prover<'a, 'r> {
    session: &'a mut Session<'r>,
    solver: &'a Solver,
    problem: &'a Problem,
    layout: &'a Layout<'a>,
    query: usize,
    limits: ProcessLimits,
}

impl Prover<'_, '_> {
    fn script(&self, premises: &BTreeSet<usize>) -> Vec<u8> {
        self.layout.alone(self.query, |premise| premises.contains(&premise))
    }

    /// With the seconds that it took.
    fn answer(&mut self, premises: &BTreeSet<usize>) -> Result<(Answer, f64)> {
        let asking = Asking { rlimit: self.session.options.rlimit, ..Asking::within(self.limits) };
        let part = self.problem.with_text(&self.script(premises));
        let (_, conversation) = self.session.adapt_and_converse(self.solver, &part, asking)?;
        Ok((conversation.first_answer(), conversation.reply.seconds))
    }

    /// Takes out of `kept`, which proves, what it can of `spare`: half of those at a time, then quarters, and so on.
    /// Says whether leaving out any one of the rest is known to give sat.
    fn leave_out(
        &mut self,
        kept: &mut BTreeSet<usize>,
        mut spare: Vec<usize>,
        mut runs_left: usize,
    ) -> Result<bool> {
        let mut size = spare.len();
        loop {
            size = size.div_ceil(2).max(1);
            let mut are_all_sat = true;
            let mut has_shrunk = false;
            for chunk in spare.chunks(size) {
                let Some(fewer_runs) = runs_left.checked_sub(1) else { return Ok(false) };
                runs_left = fewer_runs;
                let smaller =
                    kept.iter().copied().filter(|premise| chunk.binary_search(premise).is_err()).collect();
                match self.answer(&smaller)?.0 {
                    Answer::Unsat => (*kept, has_shrunk) = (smaller, true),
                    answer => are_all_sat &= answer == Answer::Sat,
                }
            }
            spare.retain(|premise| kept.contains(premise));
            // What was sat stays so with fewer assertions. What the solver did not decide, it may decide now.
            if size == 1 && (are_all_sat || !has_shrunk) {
                return Ok(are_all_sat);
            }
        }
    }

    /// `None` if the solver does not even prove the whole query. With quantifiers its `core` may lack an assertion
    /// that only held a trigger.
    fn cut(&mut self, core: BTreeSet<usize>, is_minimal: bool) -> Result<Option<Cut>> {
        let all = self.layout.premises_at(self.query);
        let mut kept = core.clone();
        if self.answer(&kept)?.0 != Answer::Unsat {
            kept.extend(&all);
            let (Answer::Unsat, seconds) = self.answer(&kept)? else { return Ok(None) };
            // A part that takes much longer than the whole is not worth waiting for.
            let limits = self.limits;
            self.limits.seconds = limits.seconds.min(2.0 * seconds + 0.5);
            let spare = all.iter().copied().filter(|premise| !core.contains(premise)).collect();
            self.leave_out(&mut kept, spare, MOST_RUNS_TO_ADD_BACK)?;
            self.limits = limits;
        }
        let spare = Vec::from_iter(kept.iter().copied());
        let may_shrink = is_minimal && !self.leave_out(&mut kept, spare, usize::MAX)?;
        let script = self.script(&kept);
        let (check, _) =
            check_core(self.session, self.solver, &self.problem.with_text(&script), self.limits.seconds)?;
        let added_back = kept.difference(&core).count();
        Ok(Some(Cut {
            query: self.query + 1,
            script,
            lines: kept.iter().map(|&premise| self.layout.premises[premise].line).collect(),
            premises: all.len(),
            added_back,
            may_shrink,
            check,
        }))
    }
}

impl Runner<'_> {
    /// The core of the first query as a script, after one run. It is not checked, and may not prove alone.
    pub fn bare_core(
        &self,
        solver: &Solver,
        problem: &Problem,
        options: &RunOptions,
    ) -> Result<Option<Vec<u8>>> {
        let options = options.for_purpose(Purpose::Core);
        let layout = Layout::of(problem.script.text());
        let (_, cores) = cores(&mut Session::new(self, &options), solver, problem, &layout)?;
        Ok(cores.get(&0).map(|core| layout.alone(0, |premise| core.contains(&premise))))
    }

    /// A cut of each query that `solver` proves. The verifiers check it. Nothing is stored. `name` is that of the
    /// script.
    pub fn cuts(
        &self,
        solver: &Solver,
        problem: &Problem,
        name: &str,
        options: &RunOptions,
        is_minimal: bool,
    ) -> Result<Vec<Cut>> {
        let options = options.for_purpose(Purpose::Core);
        let mut session = Session::new(self, &options);
        let layout = Layout::of(problem.script.text());
        let (conversation, mut cores) = cores(&mut session, solver, problem, &layout)?;
        // Names on the assertions change the search, so a solver may prove a script only without them.
        if layout.query_count() == 1 && conversation.first_answer() != Answer::Sat {
            cores.entry(0).or_default();
        }
        let said = conversation.findings.said.iter().enumerate();
        let unsat: BTreeSet<usize> =
            said.filter(|(_, said)| said.answer == Answer::Unsat).map(|(query, _)| query).collect();
        // Where the solver gave no core, the search starts from nothing.
        unsat.iter().for_each(|&query| _ = cores.entry(query).or_default());
        let mut cuts = Vec::new();
        for (query, core) in cores {
            let mut prover = Prover {
                session: &mut session,
                solver,
                problem,
                layout: &layout,
                query,
                limits: options.limits(),
            };
            match prover.cut(core, is_minimal)? {
                Some(cut) => cuts.push(cut),
                None if unsat.contains(&query) => {
                    let why = format!("{} proves it within its script, and not alone", solver.name);
                    self.progress.report(
                        DiagnosticKind::LeftOut,
                        &format!("query {} of {name} is left out: {why}", query + 1),
                    );
                }
                None => {}
            }
        }
        Ok(cuts)
    }
}
