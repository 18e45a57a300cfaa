//! Shrinks a fault of a solver, and writes what a bug tracker needs.

use std::collections::BTreeSet;

use plot::printable;
use results::{Answer, Input, InputChoice, ModelValidity, Purpose, Run};
use runner::{Problem, Runner, Solver, Source};
use smtlib::script::{Outline, up_to_query};
use smtlib::{Dialect, Formula, Printer};
use transform::shrink::{Budget, Candidates, Shrinker};
use wording::counted;

use crate::error::{Error, Result};
use crate::extract::{Job, Lab};
use crate::store::FormulaId;

/// How many findings of a kind are tried, the smallest first, until one shows again.
const ATTEMPTS: usize = 3;

/// With these words a solver declines a formula, which is no fault unless it then dies of a signal.
const REFUSALS: [&str; 5] =
    ["unsupported", "not supported", "not implemented", "unimplemented", "past the limit"];

/// Whether a solver has said in `output` that it does not take the formula.
pub(crate) fn declines(output: &str) -> bool {
    let lower = output.to_lowercase();
    REFUSALS.iter().any(|words| lower.contains(words)) || lower.contains("(error")
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fault {
    /// The answer that it gave.
    Wrong(Answer),
    InvalidModel,
    /// How it ended, and the first thing that it said, without numbers.
    Crash {
        ending: String,
        message: String,
    },
}

impl Fault {
    /// The faults that one run shows by itself.
    pub(super) fn shown_by(run: &Run) -> impl Iterator<Item = Fault> {
        run.has_invalid_model().then_some(Fault::InvalidModel).into_iter().chain(Fault::crash_of(run))
    }

    /// A solver that dies of a signal has crashed, even after it has answered.
    fn crash_of(run: &Run) -> Option<Fault> {
        let output = run.output()?;
        let has_signal = run.local()?.signal.is_some()
            || output.lines().next_back().is_some_and(|last| last.starts_with("signal:"));
        if !has_signal && (declines(output) || run.result != Answer::Error) {
            return None;
        }
        let mut lines = output.lines().filter(|line| !line.trim().is_empty());
        let ending = lines.next_back().unwrap_or_default().chars().take(100).collect();
        let message =
            lines.next().unwrap_or_default().chars().filter(|c| !c.is_ascii_digit()).take(100).collect();
        Some(Fault::Crash { ending, message })
    }

    pub(super) fn name(&self) -> String {
        match self {
            Fault::Wrong(answer) => format!("wrong {answer}"),
            Fault::InvalidModel => "invalid model".into(),
            Fault::Crash { .. } => "crash".into(),
        }
    }

    pub(super) fn detail(&self) -> Option<&str> {
        if let Fault::Crash { ending, .. } = self { Some(ending) } else { None }
    }
}

/// An instance on which a fault showed. The smallest sorts first.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Finding {
    pub(super) bytes: i64,
    pub(super) name: String,
    pub(super) formula: FormulaId,
    /// Which query of the script is at fault, if all were run and that is known.
    pub(super) query: Option<usize>,
}

pub(super) struct BugReport {
    /// The instance that stands for the kind of fault.
    pub(super) example: String,
    pub(super) files: [(&'static str, Vec<u8>); 3],
}

pub(super) struct BugReporter<'a> {
    pub(super) job: &'a Job<'a>,
    pub(super) lab: &'a Lab<'a>,
    pub(super) runs: Runner<'a>,
}

/// `text` as a block of code in Markdown.
pub(super) fn block(text: &str) -> String {
    text.lines().map(|line| format!("    {}\n", printable(line))).collect()
}

/// The query of `formula` at `index` as a script of its own.
fn query_alone(formula: &Formula, index: usize) -> Formula {
    formula.query_alone(&formula.timeline(), index)
}

fn has_several_queries(script: &[u8]) -> bool {
    Outline::of(script).queries > 1
}

impl BugReporter<'_> {
    /// Whether a solver that gets `script` keeps its state from one query or scope to the next.
    fn is_incremental(&self, script: &[u8]) -> bool {
        self.job.purpose == Purpose::INCREMENTAL || has_several_queries(script)
    }

    /// The run of `solver` on `script`.
    fn run(&self, solver: &Solver, script: &[u8]) -> Result<Run> {
        let problem = Problem::of(script, Dialect::Standard, InputChoice::Auto).map_err(Error::Failed)?;
        Ok(self.runs.run(solver, &problem, self.lab.run_options)?)
    }

    /// A wrong unsat needs a valid model from elsewhere, and a wrong sat an unsat. In an incremental run the wrong
    /// answer must be the last, and the culprit itself may refute it when it gets that query alone.
    fn shows(&self, culprit: &Solver, fault: &Fault, script: &[u8]) -> Result<bool> {
        let run = self.run(culprit, script)?;
        let Fault::Wrong(answer) = *fault else {
            return Ok(Fault::shown_by(&run).any(|shown| shown == *fault));
        };
        let is_script = run.coverage().is_of_script();
        let last = run.all_said().last();
        if last.is_none_or(|last| last.answer != answer || last.model_check == Some(ModelValidity::Valid)) {
            return Ok(false);
        }
        let problem = match smtlib::read(script, Dialect::Standard) {
            Ok(formula) if is_script => Problem::of_formula(&query_alone(&formula, run.queries().len() - 1)),
            _ => Problem::of(script, Dialect::Standard, InputChoice::Auto),
        };
        let Ok(problem) = problem else { return Ok(false) };
        for other in self.lab.runnable.iter().filter(|other| is_script || other.name != culprit.name) {
            let run = self.runs.run(other, &problem, self.lab.run_options)?;
            let refutes =
                if answer == Answer::Sat { run.result == Answer::Unsat } else { run.has_valid_model() };
            if refutes {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A small script with the fault, or `None` if new runs do not prove the fault on `whole`.
    fn shrunk(&self, culprit: &Solver, fault: &Fault, whole: &[u8]) -> Result<Option<Vec<u8>>> {
        let test = |script: &[u8]| self.shows(culprit, fault, script);
        let mut shrinker = Shrinker::new(&test, Budget::of_apply());
        if !self.is_incremental(whole)
            && let Ok(formula) = smtlib::read(whole, Dialect::Standard)
            && formula.opaque.is_none()
            && let Some(small) = shrinker.formula(formula)?
        {
            return Ok(Some(Printer::new(&small).problem().map_err(Error::failed)?.into()));
        }
        // The fault lies in the commands, or in how the file is written.
        test(whole)?
            .then(|| shrinker.script(whole, Dialect::Standard, Candidates::Readable(Dialect::Standard)))
            .transpose()
    }

    /// The file of `finding`, and what the solver got of it.
    fn source(&self, finding: &Finding) -> Result<(Source, Vec<u8>)> {
        let source = self.job.engine.snapshot.sources(&[finding.formula].into())?.pop();
        let source = source.ok_or_else(|| Error::failed("a formula with results has no source"))?;
        let purpose = self.job.purpose;
        let text = up_to_query(&source.content, finding.query.unwrap_or(usize::MAX));
        // New runs take the text for 2.6, so that of an older file must be printed.
        let is_printed = source.dialect == Dialect::Legacy
            || self.lab.run_options.feeding.input == InputChoice::Forced(Input::Printed);
        let printing = smtlib::read(text, source.dialect).ok().and_then(|formula| match finding.query {
            Some(query) if purpose == Purpose::SEPARATE => {
                Printer::new(&query_alone(&formula, query - 1)).problem().ok()
            }
            _ => is_printed.then(|| Printer::new(&formula).problem().ok())?,
        });
        let given = printing.map_or_else(|| text.to_vec(), String::into_bytes);
        Ok((source, given))
    }

    pub(super) fn report(&self, solver: &str, fault: &Fault, found: &BTreeSet<Finding>) -> Result<BugReport> {
        let mut example = found.first().ok_or_else(|| Error::failed("a kind of fault has no finding"))?;
        let mut small = None;
        let named = self.job.solvers.iter().find(|named| named.name == solver && named.is_runnable);
        let culprit = named
            .and_then(|named| self.lab.runnable.iter().find(|runnable| runnable.name == named.runs.solver));
        if let Some(culprit) = culprit {
            for finding in found.iter().take(ATTEMPTS) {
                small = self.shrunk(culprit, fault, &self.source(finding)?.1)?;
                if small.is_some() {
                    example = finding;
                    break;
                }
            }
        }
        let (source, whole) = self.source(example)?;
        let origin = if small.is_some() {
            "is shrunk from"
        } else {
            "could not be shrunk, as new runs do not prove the fault. It is"
        };
        let script = small.unwrap_or(whole);
        let detail = fault.detail().map(|detail| format!(" ({})", printable(detail))).unwrap_or_default();
        let query = example.query.map(|query| format!(", query {query}")).unwrap_or_default();
        let mut report = format!("# {solver}: {}{detail}\n\n", fault.name());
        report += &format!(
            "Found on {}. `formula.smt2` {origin} `original.smt2`:\n\n",
            counted(found.len(), "instance")
        );
        // As a file of its own, it has the culprit's edits and asks for a model.
        let problem = Problem::of(&script, Dialect::Standard, InputChoice::Auto).map_err(Error::Failed)?;
        let adapted =
            culprit.map(|culprit| self.runs.text_for(culprit, &problem, self.lab.run_options)).transpose()?;
        let file = runner::asking_for_last_model(adapted.as_ref().unwrap_or(&script));
        report += &format!(
            "{}\n## formula.smt2\n\n{}",
            block(&(example.name.clone() + &query)),
            block(&String::from_utf8_lossy(&file))
        );
        for solver in &self.lab.runnable {
            report += &self.transcript(solver, &script)?;
        }
        let files = [("formula.smt2", file), ("original.smt2", source.content), ("report.md", report.into())];
        Ok(BugReport { example: example.name.clone(), files })
    }

    /// A section with the command line of `solver` and what it prints.
    fn transcript(&self, solver: &Solver, script: &[u8]) -> Result<String> {
        let run = self.run(solver, script)?;
        let result = run.result;
        let models = &run.evidence.models;
        let check = models.check.map(|check| format!(", model {check}")).unwrap_or_default();
        let model = models.text.as_ref().map(|model| format!("{result}\n{model}\n"));
        let said = model.unwrap_or_default() + run.output().unwrap_or_default();

        let has_scopes = self.is_incremental(script) || Outline::of(script).needs_incremental_mode;
        let command = solver.command_line("formula.smt2", script, self.lab.run_options, has_scopes);
        Ok(format!(
            "\n## {} {}: {result}{check}\n\n{}",
            solver.name,
            solver.build.0,
            block(&format!("$ {command}\n{said}"))
        ))
    }
}
