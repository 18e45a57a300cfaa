use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::{Extractor, Job};
use crate::error::{Error, Result};
use crate::progress::counted;
use crate::smtlib::{Formula, Printer};
use crate::solve::{Solver, Trials, complete_input};
use crate::store::{Columns, FormulaId, Kind, Run, table_of};
use crate::transform::shrink;

pub(super) const EXTRACTOR: Extractor = Extractor::new(
    "Discrepancies",
    "Wrong answers, invalid models and crashes, grouped by kind. One of each is shrunk and written to `discrepancies/`, ready for a bug tracker",
    run,
)
.of_solvers();

/// How many findings of a kind are tried, the smallest first, until one shows again.
const ATTEMPTS: usize = 3;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    /// The answer that it gave.
    Wrong(String),
    InvalidModel,
    /// What it said and how it ended, without numbers.
    Crash(String),
}

impl Fault {
    /// The fault that one run shows by itself.
    fn of(result: &str, model_check: Option<&str>, output: &str) -> Option<Fault> {
        let lower = output.to_lowercase();
        let says = |words: &[&str]| words.iter().any(|word| lower.contains(word));
        let refuses =
            says(&["unsupported", "not supported", "not implemented", "unimplemented", "past the limit"])
                || (says(&["(error"]) && !says(&["signal:"]));
        let gist = |line: Option<&str>| {
            line.unwrap_or_default()
                .replace(|c: char| c.is_ascii_digit(), "")
                .chars()
                .take(100)
                .collect::<String>()
        };
        let mut lines = output.lines().filter(|line| !line.trim().is_empty());
        match (result, model_check) {
            (_, Some("invalid")) => Some(Fault::InvalidModel),
            ("error", _) if !refuses => {
                Some(Fault::Crash(format!("{} {}", gist(lines.next()), gist(lines.next_back()))))
            }
            _ => None,
        }
    }

    fn name(&self) -> String {
        match self {
            Fault::Wrong(answer) => format!("wrong {answer}"),
            Fault::InvalidModel => "invalid model".into(),
            Fault::Crash(_) => "crash".into(),
        }
    }
}

/// The size, name and formula of each instance with a fault, by solver and fault.
type Findings = BTreeMap<(String, Fault), BTreeSet<(i64, String, FormulaId)>>;

fn findings(job: &Job) -> Result<Findings> {
    let mut findings = Findings::new();
    for solver in job.solvers {
        let mut selection = job.selection.readable();
        let own = solver.join(&mut selection);
        let errors = format!(
            "SELECT formula, max(output) AS output FROM runs WHERE result = 'error' AND solver = {} GROUP BY formula",
            crate::engine::literal(&solver.name)
        );
        let errors = selection.join(errors, "formula");
        let columns = format!("i.name, i.formula, i.bytes, {own}.result, {own}.model_check, {errors}.output");
        let batch = job
            .engine
            .collect(&format!("{} AND ({own}.wrong OR {own}.result = 'error')", selection.sql(&columns)))?;
        let ([name, result, check, output], [formula, bytes]) = (
            ["name", "result", "model_check", "output"].map(|name| batch.texts(name)),
            ["formula", "bytes"].map(|name| batch.ints(name)),
        );
        for (row, result) in (0..batch.num_rows()).filter_map(|row| Some((row, result(row)?))) {
            let fault = Fault::of(result, check(row), output(row).unwrap_or("(error)"))
                .or((result != "error").then(|| Fault::Wrong(result.into())));
            if let (Some(fault), Some(name), Some(formula)) = (fault, name(row), formula(row)) {
                findings.entry((solver.name.clone(), fault)).or_default().insert((
                    bytes(row).unwrap_or(0),
                    name.into(),
                    FormulaId(formula),
                ));
            }
        }
    }
    Ok(findings)
}

struct Inquiry<'a, 'b> {
    job: &'a Job<'b>,
    trials: Trials<'a>,
}

impl Inquiry<'_, '_> {
    fn run(&self, solver: &Solver, formula: &Formula) -> Result<Run> {
        self.trials.run(solver, formula, self.job.settings)
    }

    /// A wrong unsat needs another solver's valid model, and a wrong sat another solver's unsat.
    fn shows(&self, culprit: &Solver, fault: &Fault, formula: &Formula) -> Result<bool> {
        let run = self.run(culprit, formula)?;
        let Fault::Wrong(answer) = fault else {
            return Ok(Fault::of(&run.result, run.model_check.as_deref(), &run.output.unwrap_or_default())
                .as_ref()
                == Some(fault));
        };
        let suspect = run.result == *answer && run.model_check.as_deref() != Some("valid");
        for other in self.job.runnable.iter().filter(|other| suspect && other.name != culprit.name) {
            let run = self.run(other, formula)?;
            if if answer == "sat" {
                run.result == "unsat"
            } else {
                run.model_check.as_deref() == Some("valid")
            } {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn formula(&self, id: FormulaId) -> Result<Formula> {
        let sources = self
            .job
            .engine
            .snapshot
            .source_parts(&[id].into())?
            .iter()
            .map(|part| part.sources(|own| *own == id))
            .collect::<Result<Vec<_>>>()?;
        sources
            .iter()
            .flatten()
            .find_map(|source| source.read())
            .ok_or_else(|| Error::failed("a formula with results has no readable source"))
    }

    /// The name of the instance that stands for a kind, and the files about it.
    fn files(
        &self,
        solver: &str,
        fault: &Fault,
        found: &BTreeSet<(i64, String, FormulaId)>,
    ) -> Result<(String, [(&'static str, String); 3])> {
        let (culprit, mut chosen) = (self.job.runnable.iter().find(|own| own.name == solver), None);
        for (_, name, id) in found.iter().take(ATTEMPTS) {
            let original = self.formula(*id)?;
            let small = culprit
                .map(|culprit| shrink(original.clone(), &|formula| self.shows(culprit, fault, formula)))
                .transpose()?
                .flatten();
            if chosen.is_none() || small.is_some() {
                chosen = Some((name, original, small));
            }
            if matches!(chosen, Some((_, _, Some(_)))) {
                break;
            }
        }
        let (name, original, small) =
            chosen.ok_or_else(|| Error::failed("a kind of fault has no finding"))?;
        let origin = if small.is_some() {
            "is shrunk from"
        } else {
            "could not be shrunk, as new runs do not prove the fault. It is"
        };
        let small = small.unwrap_or_else(|| original.clone().into_first_query());
        let input = complete_input(&small).map_err(Error::failed)?;
        let block = |text: &str| {
            text.lines().map(|line| format!("    {}\n", super::render::printable(line))).collect::<String>()
        };
        let mut report = format!(
            "# {solver}: {}\n\nFound on {}. `formula.smt2` {origin} `original.smt2`:\n\n{}\n",
            fault.name(),
            counted(found.len(), "instance"),
            block(name)
        );
        report += &format!("## formula.smt2\n\n{}", block(&input));
        for solver in self.job.runnable {
            let run = self.run(solver, &small)?;
            let check = run.model_check.map(|check| format!(", model {check}")).unwrap_or_default();
            let said = run.model.map(|model| format!("{}\n{model}\n", run.result)).unwrap_or_default()
                + &run.output.unwrap_or_default();
            let session =
                block(&format!("$ {}\n{said}", solver.command_line("formula.smt2", self.job.settings)));
            report += &format!("\n## {} {}: {}{check}\n\n{session}", solver.name, solver.version, run.result);
        }
        Ok((
            name.clone(),
            [
                ("formula.smt2", input),
                ("original.smt2", Printer::new(&original).script().map_err(Error::failed)?),
                ("report.md", report),
            ],
        ))
    }
}

fn run(job: &mut Job) -> Result<()> {
    let (findings, mut rows) = (findings(job)?, Vec::new());
    let (task, trials) = (
        job.progress.start("kinds of fault", Some(findings.len())),
        Trials::new(job.roster.verifiers()?, job.progress)?,
    );
    let inquiry = Inquiry { job, trials };
    for (((solver, fault), found), number) in findings.iter().zip(1..) {
        let (name, files) = inquiry.files(solver, fault, found)?;
        let folder = format!("{number}-{solver}-{}", fault.name().replace(' ', "-"));
        let paths = files
            .iter()
            .map(|(file, text)| inquiry.job.files.write(&["discrepancies", &folder, file], text.as_bytes()))
            .collect::<Result<Vec<_>>>()?;
        rows.push(json!([
            solver,
            fault.name(),
            found.len(),
            name,
            paths[0].parent().map(|folder| folder.to_string_lossy())
        ]));
        task.advance(1)?;
    }
    drop((task, inquiry));
    if rows.is_empty() {
        job.progress.note("No solver gave a wrong answer or an invalid model, and none crashed.");
    }
    let columns = [
        ("solver", Kind::Text),
        ("fault", Kind::Text),
        ("instances", Kind::Int),
        ("example", Kind::Text),
        ("folder", Kind::Text),
    ];
    job.format.write_batch(&table_of(&columns, rows)?, job.out)
}
