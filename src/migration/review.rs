//! Whether the runs of an older release still stand, now that we know their files better. None is dropped.

use std::collections::BTreeMap;

use rayon::prelude::*;
use results::{Answer, Input};
use runner::Source;
use smtlib::script::Outline;
use smtlib::{Formula, Logic, Needs, first_release};

use super::faults::{self, Triggers};
use super::older_run::OlderRun;
use crate::error::Result;
use crate::store::{FormulaId, Snapshot};

/// Before this format a plain run held the first query, and all solvers got a printing if any needed one.
const FORMAT_OF_WHOLE_SCRIPTS: u32 = 4;

/// `snapshot` still has the format of the older release.
pub(super) fn review<'a>(snapshot: &Snapshot, runs: impl Iterator<Item = &'a mut OlderRun>) -> Result<()> {
    let mut by_formula: BTreeMap<FormulaId, Vec<&mut OlderRun>> = BTreeMap::new();
    for run in runs {
        if !run.is_imported() {
            by_formula.entry(run.formula).or_default().push(run);
        } else if faults::touched_imported(run) {
            run.outdated = Some(true);
        }
    }
    for part in snapshot.source_parts(&by_formula.keys().copied().collect())? {
        let sources = part.sources(|formula| by_formula.contains_key(formula))?;
        let with_runs = |source: Source| Some((by_formula.remove(&source.formula)?, source));
        Vec::from_iter(sources.into_iter().filter_map(with_runs)).into_par_iter().for_each(
            |(runs, source)| {
                let file = File::of(&source);
                let triggers = Triggers::of(&source);
                for run in runs {
                    if snapshot.manifest.format < FORMAT_OF_WHOLE_SCRIPTS {
                        file.review_input(run);
                    }
                    // A printing that has lost a command was another problem.
                    let has_lost_command = run.needs_refresh == Some(true) && file.is_opaque;
                    if has_lost_command || (run.binary_digest().is_some() && triggers.touched(run)) {
                        run.outdated = Some(true);
                    }
                }
            },
        );
    }
    Ok(())
}

/// What we know today of a file that has runs.
struct File<'a> {
    source: &'a Source,
    outline: Outline,
    first_query: Option<Formula>,
    is_opaque: bool,
    /// The older release chose to give solvers a printing of it, unless it was opaque.
    needed_printing: bool,
}

impl<'a> File<'a> {
    fn of(source: &'a Source) -> Self {
        let formula = source.read();
        let needs_printing = |formula: &Formula| {
            let logic_fits = Logic::stated_in(&formula.header).covers(Needs::of_file(formula));
            analysis::why_adapted(formula, source.dialect, logic_fits).is_some()
        };
        File {
            source,
            outline: Outline::of(&source.content),
            is_opaque: formula.as_ref().is_none_or(|formula| formula.opaque.is_some()),
            needed_printing: formula.as_ref().is_some_and(needs_printing),
            first_query: formula.map(Formula::into_first_query),
        }
    }

    /// Settles whether `--input auto` takes `run`, and whether it counts at all.
    fn review_input(&self, run: &mut OlderRun) {
        let is_of_first_release = run.input().is_none();
        let input = run.input().unwrap_or(Input::Printed);
        let is_built_in = run.binary_digest().is_none();

        // A built-in solver has no use for options or a logic.
        let has_lost_something =
            input == Input::Printed && !is_built_in && self.lost_in_printing(is_of_first_release);
        let was_auto = match input {
            _ if is_of_first_release || matches!(run.mode(), "separate" | "checkpoint") => true,
            Input::Printed => self.needed_printing,
            Input::Original | Input::Adapted => !self.needed_printing || self.is_opaque,
        };
        run.needs_refresh = Some(has_lost_something);
        run.is_auto = Some(was_auto && !has_lost_something);

        let misread = |now| !first_release::read_the_same(&self.source.content, self.source.dialect, now);
        if (is_of_first_release
            && (run.result == Answer::Error || self.first_query.as_ref().is_some_and(misread)))
            || (is_built_in && self.is_opaque)
            || (input == Input::Original && self.may_be_refused_option(run))
        {
            run.outdated = Some(true);
        }
    }

    fn lost_in_printing(&self, is_of_first_release: bool) -> bool {
        let Some(formula) = &self.first_query else { return true };
        let gained_logic = formula.header.logic().is_none();
        self.outline.sets_options
            || self.is_opaque
            || gained_logic
            || (is_of_first_release && formula.has_attributes())
    }

    /// Any error before the answer used to void it.
    fn may_be_refused_option(&self, run: &OlderRun) -> bool {
        let output = run.output.as_deref().unwrap_or_default();
        let has_answered = output.lines().any(|line| matches!(line.trim(), "sat" | "unsat" | "unknown"));
        // An incremental run was stopped at the error, and of a long output only the end is kept.
        let is_cut_short = run.mode() == "incremental" || output.len() > 4000;
        run.result == Answer::Error
            && run.signal.is_none()
            && (has_answered || (is_cut_short && self.outline.sets_options))
    }
}
