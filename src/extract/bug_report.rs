//! Shrinks a fault of a solver, and writes what a bug tracker needs.

use std::collections::BTreeSet;

use plot::printable;
use progress::counted;
use results::{Answer, Run};
use runner::{Problem, SingleRuns, Solver, Source};
use smtlib::{Dialect, Printer};
use transform::shrink::{Budget, Candidates, Shrinker};

use super::Job;
use crate::error::{Error, Result};
use crate::store::FormulaId;

/// How many findings of a kind are tried, the smallest first, until one shows again.
const ATTEMPTS: usize = 3;

/// With these words a solver declines a formula, which is no fault.
const REFUSALS: [&str; 5] =
    ["unsupported", "not supported", "not implemented", "unimplemented", "past the limit"];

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
        let output = run.output.as_deref()?;
        let lower = output.to_lowercase();
        let has_signal = run.signal.is_some() || lower.contains("signal:");
        let declines =
            REFUSALS.iter().any(|words| lower.contains(words)) || (lower.contains("(error") && !has_signal);
        if declines || (run.result != Answer::Error && run.signal.is_none()) {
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
}

pub(super) struct BugReport {
    /// The instance that stands for the kind of fault.
    pub(super) example: String,
    pub(super) files: [(&'static str, Vec<u8>); 3],
}

pub(super) struct BugReporter<'a> {
    pub(super) job: &'a Job<'a>,
    pub(super) runs: SingleRuns<'a>,
}

/// `text` as a block of code in Markdown.
fn block(text: &str) -> String {
    text.lines().map(|line| format!("    {}\n", printable(line))).collect()
}

impl BugReporter<'_> {
    fn run(&self, solver: &Solver, problem: &Problem) -> Result<Run> {
        Ok(self.runs.run(solver, problem, self.job.settings)?)
    }

    /// A wrong unsat needs another solver's valid model, and a wrong sat another solver's unsat.
    fn shows(&self, culprit: &Solver, fault: &Fault, problem: &Problem) -> Result<bool> {
        let run = self.run(culprit, problem)?;
        let Fault::Wrong(answer) = *fault else {
            return Ok(Fault::shown_by(&run).any(|shown| shown == *fault));
        };
        if run.result != answer || run.has_valid_model() {
            return Ok(false);
        }
        for other in self.job.runnable.iter().filter(|other| other.name != culprit.name) {
            let run = self.run(other, problem)?;
            let refutes =
                if answer == Answer::Sat { run.result == Answer::Unsat } else { run.has_valid_model() };
            if refutes {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A small problem with the fault, or `None` if new runs do not prove the fault on `whole`.
    fn shrunk(&self, culprit: &Solver, fault: &Fault, whole: &Problem) -> Result<Option<Problem>> {
        let test = |script: &[u8]| match Problem::of(script, Dialect::Standard, None) {
            Ok(problem) => self.shows(culprit, fault, &problem),
            Err(_) => Ok(false),
        };
        let mut shrinker = Shrinker::new(&test, Budget::of_apply());
        let small = match shrinker.formula(whole.first_query.clone())? {
            Some(small) => Printer::new(&small).problem().map_err(Error::failed)?.into_bytes(),
            // Our printing does not show the fault, so it lies in how the file is written.
            None if test(&whole.script())? => shrinker.script(
                &whole.script(),
                Dialect::Standard,
                Candidates::Readable(Dialect::Standard),
            )?,
            None => return Ok(None),
        };
        Ok(Problem::of(&small, Dialect::Standard, None).ok())
    }

    fn source(&self, finding: &Finding) -> Result<(Source, Problem)> {
        let source = self.job.engine.snapshot.sources(&[finding.formula].into())?.pop();
        let source = source.ok_or_else(|| Error::failed("a formula with results has no source"))?;
        let problem =
            Problem::of(&source.content, source.dialect, self.job.settings.input).map_err(Error::Failed)?;
        Ok((source, problem))
    }

    pub(super) fn report(&self, solver: &str, fault: &Fault, found: &BTreeSet<Finding>) -> Result<BugReport> {
        let mut example = found.first().ok_or_else(|| Error::failed("a kind of fault has no finding"))?;
        let mut small = None;
        if let Some(culprit) = self.job.runnable.iter().find(|own| own.name == solver) {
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
        let problem = small.unwrap_or(whole);
        let detail = fault.detail().map(|detail| format!(" ({})", printable(detail))).unwrap_or_default();
        let mut report = format!("# {solver}: {}{detail}\n\n", fault.name());
        report += &format!(
            "Found on {}. `formula.smt2` {origin} `original.smt2`:\n\n",
            counted(found.len(), "instance")
        );
        report += &format!(
            "{}\n## formula.smt2\n\n{}",
            block(&example.name),
            block(&String::from_utf8_lossy(&problem.script()))
        );
        for solver in self.job.runnable {
            report += &self.transcript(solver, &problem)?;
        }
        let files = [
            ("formula.smt2", problem.script()),
            ("original.smt2", source.content),
            ("report.md", report.into()),
        ];
        Ok(BugReport { example: example.name.clone(), files })
    }

    /// A section with the command line of `solver` and what it prints.
    fn transcript(&self, solver: &Solver, problem: &Problem) -> Result<String> {
        let Run { result, model, model_check, output, .. } = self.run(solver, problem)?;
        let check = model_check.map(|check| format!(", model {check}")).unwrap_or_default();
        let said = model.map(|model| format!("{result}\n{model}\n")).unwrap_or_default()
            + &output.unwrap_or_default();
        let command = solver.command_line("formula.smt2", self.job.settings, problem.changes_scope);
        Ok(format!(
            "\n## {} {}: {result}{check}\n\n{}",
            solver.name,
            solver.version,
            block(&format!("$ {command}\n{said}"))
        ))
    }
}
