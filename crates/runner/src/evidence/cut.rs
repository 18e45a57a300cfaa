//! Cuts a script down to a core that proves alone.

use std::collections::BTreeSet;

use progress::DiagnosticKind;
use results::{Answer, CoreCheck, InputChoice, Instantiated, Perturbation, Purpose};
use smtlib::script::{self, Layout};
use wording::counted;

use super::core::{check_core, cores};
use crate::options::ProcessLimits;
use crate::session::{Asking, Session};
use crate::{Problem, Result, RunOptions, Runner, Solver, Trial};

/// After so many runs, the search for assertions to add back keeps those that are left.
const MOST_RUNS_TO_ADD_BACK: usize = 100;

/// Where the run with names on the assertions proves nothing, so many trials are asked for a core.
const TRIALS_FOR_CORE: usize = 4;

/// One unsat query as a script of its own, which the solver proves.
pub struct Cut {
    /// Counted from 1.
    pub query: usize,
    pub script: Vec<u8>,
    /// The position of each of its premises among those of the file.
    pub kept: BTreeSet<usize>,
    /// It proves only after the earlier queries, so the script still has those.
    pub has_history: bool,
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
        let history =
            self.has_history.then(|| "it proves only after the earlier queries, so those stay".into());
        added.into_iter().chain(history).chain(open).collect()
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
    has_history: bool,
}

/// A part or a variant of a script that takes much longer than the `seconds` of the whole is not worth waiting for.
fn patience(seconds: f64, limit: f64) -> f64 {
    limit.min(2.0 * seconds + 0.5)
}

impl Prover<'_, '_> {
    fn script(&self, premises: &BTreeSet<usize>) -> Vec<u8> {
        let layout = self.layout;
        if !self.has_history {
            return layout.alone(self.query, |premise| premises.contains(&premise));
        }
        let left_out =
            layout.premises_at(self.query).into_iter().filter(|premise| !premises.contains(premise));
        let text = smtlib::without_bom(self.problem.script.text());
        let edited = script::spliced(text, left_out.filter_map(|premise| layout.leaving_out(premise)));
        script::up_to_query(&edited, self.query + 1).into()
    }

    /// The premises with a quantifier that the solver instantiates on the whole query.
    fn instantiated(&self) -> Result<Vec<usize>> {
        if self.solver.refusal(Purpose::Profile).is_some() {
            return Ok(Vec::new());
        }
        let mut source = self.problem.source();
        source.content = script::up_to_query(&source.content, self.query + 1).into();
        let options = RunOptions { timeout: Some(self.limits.seconds), ..self.session.options.clone() };
        let run = self.session.runner.profile(self.solver, &source, None, true, &options)?;
        let quantifiers = script::quantifiers(&source.content);
        let premise = |row: &Instantiated| {
            self.layout.premise_around(quantifiers.get(row.position? - 1)?.variables.start)
        };
        Ok(run.evidence.profile.iter().filter_map(premise).collect())
    }

    /// Adds to `core` some of `all` premises, with which it proves. Says whether it has found any.
    fn add_back(&mut self, core: &mut BTreeSet<usize>, all: &[usize]) -> Result<bool> {
        let whole = BTreeSet::from_iter(all.iter().copied());
        let (Answer::Unsat, seconds) = self.answer(&whole)? else { return Ok(false) };
        let limits = self.limits;
        self.limits.seconds = patience(seconds, limits.seconds);
        // A trigger comes from the instance of some quantifier, or from an assertion without any.
        let quantifiers = script::quantifiers(self.problem.script.text());
        let quantified = quantifiers.iter().filter_map(|one| self.layout.premise_around(one.variables.start));
        let ground = &whole - &quantified.collect();
        let instantiated = &(&whole & &self.instantiated()?.into_iter().collect()) | core;
        let mut kept = whole;
        for guess in [&instantiated | &ground, instantiated] {
            if guess.len() < kept.len() && self.answer(&guess)?.0 == Answer::Unsat {
                kept = guess;
            }
        }
        let spare = kept.difference(core).copied().collect();
        self.leave_out(&mut kept, spare, MOST_RUNS_TO_ADD_BACK)?;
        self.limits = limits;
        *core = kept;
        Ok(true)
    }

    /// With the seconds that it took.
    fn answer(&mut self, premises: &BTreeSet<usize>) -> Result<(Answer, f64)> {
        let asking = Asking { rlimit: self.session.options.rlimit, ..Asking::within(self.limits) };
        let part = self.problem.with_text(&self.script(premises));
        let (_, conversation) = self.session.adapt_and_converse(self.solver, &part, asking)?;
        Ok((
            conversation.answer_to(if self.has_history { self.query } else { 0 }),
            conversation.reply.seconds,
        ))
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
    fn cut(&mut self, core: &BTreeSet<usize>, seconds: f64, is_minimal: bool) -> Result<Option<Cut>> {
        let all = self.layout.premises_at(self.query);
        let mut kept = core.clone();
        let limits = self.limits;
        self.limits.seconds = patience(seconds, limits.seconds);
        let proves_alone = self.answer(&kept)?.0 == Answer::Unsat;
        self.limits = limits;
        if !proves_alone && !self.add_back(&mut kept, &all)? {
            return Ok(None);
        }

        let spare = Vec::from_iter(kept.iter().copied());
        let may_shrink = is_minimal && !self.leave_out(&mut kept, spare, usize::MAX)?;
        let script = self.script(&kept);
        let alone = self.problem.with_text(&self.layout.alone(self.query, |premise| kept.contains(&premise)));
        let (check, _) = check_core(self.session, self.solver, &alone, self.limits.seconds)?;

        let added_back = kept.difference(core).count();
        Ok(Some(Cut {
            query: self.query + 1,
            script,
            lines: kept.iter().map(|&premise| self.layout.premises[premise].line).collect(),
            kept,
            has_history: self.has_history,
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

    /// The core of the query at `position`, with the seconds that it took. Names on the assertions change the search, so a
    /// solver may prove a script only without them. Trials then get their turn. `None` if nothing proves the query.
    fn some_core(
        &self,
        solver: &Solver,
        problem: &Problem,
        position: usize,
        options: &RunOptions,
    ) -> Result<Option<(BTreeSet<usize>, f64)>> {
        let mut source = problem.source();
        source.content = script::up_to_query(&source.content, position + 1).into();
        let asking = Asking { rlimit: options.rlimit, ..Asking::within(options.limits()) };
        let history = problem.with_text(&source.content);
        let (_, plain) = Session::new(self, options).adapt_and_converse(solver, &history, asking)?;
        let seconds = plain.reply.seconds;
        let limit = match plain.answer_to(position) {
            Answer::Sat | Answer::Error => return Ok(None),
            Answer::Unsat => patience(seconds, options.time_limit()),
            _ => options.time_limit(),
        };
        let mut options = RunOptions { timeout: Some(limit), ..options.clone() };
        // The text is printed already, if that was asked for.
        options.feeding.input = InputChoice::Auto;
        let can_perturb =
            Trial::of(1, solver, &source, &options).is_ok_and(|one| one.perturbation != Perturbation::None);
        let trials = (1..=TRIALS_FOR_CORE).filter(|_| can_perturb).map(Some);
        for trial in [None].into_iter().chain(trials) {
            if let Some(core) = self.cores(solver, &source, trial, &options)?.remove(&position) {
                return Ok(Some((core, seconds)));
            }
        }
        // Where the solver gives no core, the search starts from nothing.
        Ok((plain.answer_to(position) == Answer::Unsat).then(|| (BTreeSet::new(), seconds)))
    }

    /// A cut of each query that `solver` proves, or of the one at the position `only`. The verifiers check it. Nothing is
    /// stored. `name` is that of the script.
    pub fn cuts(
        &self,
        solver: &Solver,
        problem: &Problem,
        name: &str,
        only: Option<usize>,
        options: &RunOptions,
        is_minimal: bool,
    ) -> Result<Vec<Cut>> {
        let options = options.for_purpose(Purpose::Core);
        let mut session = Session::new(self, &options);
        let layout = Layout::of(problem.script.text());
        let mut found = Vec::new();
        if let Some(query) = only.or((layout.query_count() == 1).then_some(0)) {
            found.extend(self.some_core(solver, problem, query, &options)?.map(|core| (query, core)));
        } else {
            let (conversation, mut cores) = cores(&mut session, solver, problem, &layout)?;
            let unsat =
                (0..layout.query_count()).filter(|&query| conversation.answer_to(query) == Answer::Unsat);
            let seconds = conversation.reply.seconds;
            found.extend(unsat.map(|query| (query, (cores.remove(&query).unwrap_or_default(), seconds))));
        }
        let mut cuts = Vec::new();
        for (query, (core, seconds)) in found {
            let limits = options.limits();
            let session = &mut session;
            let mut prover =
                Prover { session, solver, problem, layout: &layout, query, limits, has_history: false };
            let mut cut = prover.cut(&core, seconds, is_minimal)?;
            if cut.is_none() && only.is_some() && query > 0 {
                prover.has_history = true;
                cut = prover.cut(&core, seconds, is_minimal)?;
            }
            if cut.is_none() {
                let why = match only.is_some() || query == 0 {
                    true => "proves it only in a trial, or with names on its assertions",
                    false => "proves it within its script, and not alone",
                };
                let message = format!("query {} of {name} is left out: {} {why}", query + 1, solver.name);
                self.progress.report(DiagnosticKind::LeftOut, &message);
            }
            cuts.extend(cut);
        }
        Ok(cuts)
    }
}
