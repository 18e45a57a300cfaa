//! What becomes of the runs that an older release has stored. None is dropped, and each is checked for whether it
//! still stands.

use std::collections::BTreeMap;

use rayon::prelude::*;
use results::{Answer, Input, Mode, ModelValidity, Run, Track, binary_digest};
use runner::Source;
use smtlib::script::Outline;
use smtlib::{Dialect, Formula, Logic, Model, ModelCheck, Needs, Printer, first_release};

use super::faults::{self, Triggers};
use crate::error::Result;
use crate::store::{FormulaId, Snapshot};

/// Before this format a plain run held the first query, and all solvers got a printing if any needed one.
const FORMAT_OF_WHOLE_SCRIPTS: u32 = 4;

/// The releases before this format had the faults that [`faults`] lists.
const FORMAT_WITHOUT_KNOWN_FAULTS: u32 = 5;

/// `snapshot` still has the format and the versions of the older release.
pub(super) fn review_runs(snapshot: &Snapshot, runs: &mut [Run]) -> Result<()> {
    let is_of_old_format = snapshot.manifest.format < FORMAT_OF_WHOLE_SCRIPTS;
    let has_faults = snapshot.manifest.format < FORMAT_WITHOUT_KNOWN_FAULTS;
    let checks_models = snapshot.manifest.has_changed("evaluator");
    let programs = runner::programs_by_digest(&snapshot.folder);
    let mut by_formula: BTreeMap<FormulaId, Vec<&mut Run>> = BTreeMap::new();
    for run in runs {
        if run.is_imported() {
            run.is_auto = true;
            run.competition_track = run.competition_track.or(Track::called(&run.arguments));
            run.outdated |= has_faults && faults::touched_imported(run);
        } else if has_faults || checks_models {
            let program = binary_digest(&run.version).and_then(|digest| programs.get(digest));
            run.program = run.program.take().or(program.cloned());
            by_formula.entry(run.formula).or_default().push(run);
        }
    }
    let sources = snapshot.sources(&by_formula.keys().copied().collect())?;
    let work: Vec<_> = sources
        .into_iter()
        .filter_map(|source| Some((by_formula.remove(&source.formula)?, source)))
        .collect();
    work.into_par_iter().for_each(|(runs, source)| {
        let file = File::of(&source);
        let triggers = has_faults.then(|| Triggers::of(&source));
        for run in runs {
            if is_of_old_format {
                file.migrate(run);
            }
            if let Some(triggers) = triggers.as_ref().filter(|_| binary_digest(&run.version).is_some()) {
                run.outdated |= triggers.touched(run);
            }
            if checks_models && !run.outdated {
                file.check_again(run);
            }
        }
    });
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
            analysis::why_printed(formula, source.dialect, logic_fits).is_some()
        };
        File {
            source,
            outline: Outline::of(&source.content),
            is_opaque: formula.as_ref().is_none_or(|formula| formula.opaque.is_some()),
            needed_printing: formula.as_ref().is_some_and(needs_printing),
            first_query: formula.map(Formula::into_first_query),
        }
    }

    fn migrate(&self, run: &mut Run) {
        // The first release always printed, and recorded no input that we still know.
        let is_of_first_release = run.input.is_none();
        let input = *run.input.get_or_insert(Input::Printed);
        let is_built_in = binary_digest(&run.version).is_none();
        if run.mode == Mode::Plain {
            run.checks_models = true;
            if self.outline.queries > 1 {
                run.mode = Mode::First;
            }
        }
        let is_of_one_query = matches!(run.mode, Mode::Plain | Mode::First);
        run.query_count = Some(if is_of_one_query { 1 } else { self.outline.queries.max(1) as i64 });

        // A built-in solver has no use for options or a logic.
        run.needs_refresh =
            input == Input::Printed && !is_built_in && self.lost_in_printing(is_of_first_release);
        let was_auto = match input {
            _ if is_of_first_release || matches!(run.mode, Mode::Separate | Mode::Checkpoint) => true,
            Input::Printed => self.needed_printing,
            Input::Original | Input::Adapted => !self.needed_printing || self.is_opaque,
        };
        run.is_auto = was_auto && !run.needs_refresh;

        let misread = |now| !first_release::read_the_same(&self.source.content, self.source.dialect, now);
        run.outdated |= is_of_first_release
            && (run.result == Answer::Error || self.first_query.as_ref().is_some_and(misread));
        run.outdated |= is_built_in && self.is_opaque;
        run.outdated |= input == Input::Original && self.may_be_refused_option(run);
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
    fn may_be_refused_option(&self, run: &Run) -> bool {
        let output = run.output.as_deref().unwrap_or_default();
        let has_answered = output.lines().any(|line| matches!(line.trim(), "sat" | "unsat" | "unknown"));
        // An incremental run was stopped at the error, and of a long output only the end is kept.
        let is_cut_short = run.mode == Mode::Incremental || output.len() > 4000;
        run.result == Answer::Error
            && run.signal.is_none()
            && (has_answered || (is_cut_short && self.outline.sets_options))
    }

    /// What the evaluator can now decide replaces the earlier check, whoever made that. Only it can refute a model.
    fn check_again(&self, run: &mut Run) {
        let Some((text, query)) = run.model.as_deref().zip(self.first_query.as_ref()) else { return };
        // The names in an adapted text are not those of the file.
        if run.edits.is_some() {
            return;
        }
        let printer = (run.input == Some(Input::Printed)).then(|| Printer::new(query));
        let name = |symbol| {
            printer.as_ref().map_or(query.symbol(symbol).name.as_str(), |printer| printer.name(symbol)).into()
        };
        let check =
            Model::read(text.as_bytes(), query, name, Dialect::Standard).map(|(model, _)| model.check());
        let (validity, why_unchecked) = match check {
            Some(ModelCheck::Valid) => (ModelValidity::Valid, None),
            Some(ModelCheck::Invalid) => (ModelValidity::Invalid, None),
            Some(ModelCheck::Open(why) | ModelCheck::Uncheckable(why))
                if run.has_invalid_model() || query.opaque.is_some() =>
            {
                (ModelValidity::Undecided, Some(why))
            }
            _ => return,
        };
        run.model_check = Some(validity);
        run.model_checker = why_unchecked.is_none().then(|| Run::EVALUATOR.into());
        run.why_unchecked = why_unchecked.map(String::from);
    }
}
