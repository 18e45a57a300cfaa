//! How often each rule of a file fits, and whether a solver finds it unsound where it does.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use parking_lot::Mutex;
use patterns::{Census, Rule, Tally};
use progress::DiagnosticKind;
use rayon::prelude::*;
use results::{Answer, FormulaId, ModelValidity};
use runner::{Problem, Runner};
use smtlib::{Dialect, Printer};
use wording::counted;

use crate::error::{Error, Result};
use crate::extract::{Extractor, Job, Need, Parameter, SelectedFormulas, Shows};
use crate::response::Response;
use crate::store::{NodeColumns, Nodes, batch_of, without_columns};

pub(super) const EXTRACTOR: Extractor = Extractor {
    parameters: &[Parameter::RuleFile],
    shows: Shows::Chosen,
    needs: &[Need::Solvers],
    ..Extractor::new(
        "Rules",
        "For each rule of a file in RARE, the instances and terms that its left side fits, and those on which its condition \
         holds. With `--solvers` it is checked on some of them",
        run,
    )
};

/// A rule is checked on a match in each of so many formulas.
const EXAMPLES: usize = 5;

rows::words! {
    /// What solvers have said of a rule. The worst comes first.
    Soundness {
        Unsound = "unsound",
        Unknown = "unknown",
        Passed = "passed",
    }
}

rows::row! {
    #[derive(Default)]
    struct Line {
        rule: String,
        instances: Option<usize>,
        terms: Option<usize>,
        holding_instances: Option<usize>,
        holding_terms: Option<usize>,
        undecided: Option<usize>,
        refused: Option<String>,
        check: Option<Soundness>,
        checked: Option<usize>,
        example: Option<String>,
        counterexample: Option<String>,
    }
}

/// Scripts that are satisfiable if a rule is unsound on one match: a general one, and one with the literals of the match.
type Challenge = Vec<String>;

/// What one rule has found in all instances.
#[derive(Clone, Default)]
struct Sum {
    instances: usize,
    terms: usize,
    holding_instances: usize,
    holding_terms: usize,
    undecided: usize,
    /// Small formulas in which its condition holds come first.
    examples: BTreeSet<(bool, usize, FormulaId)>,
}

impl Sum {
    /// `formula` has `size` terms, and stands for so many `copies`.
    fn add(&mut self, tally: Tally, formula: FormulaId, size: usize, copies: usize) {
        if tally.is_undecided {
            self.undecided += copies;
        } else if tally.fitting > 0 {
            self.instances += copies;
            self.terms += copies * tally.fitting;
            self.holding_instances += copies * usize::from(tally.holding > 0);
            self.holding_terms += copies * tally.holding;
            self.examples.insert((tally.holding == 0, size, formula));
            if self.examples.len() > EXAMPLES {
                self.examples.pop_last();
            }
        }
    }
}

fn census(job: &Job, rules: &[&Rule], selected: &SelectedFormulas) -> Result<Vec<Sum>> {
    let census = Census::of(rules.iter().copied());
    let sums = Mutex::new(vec![Sum::default(); rules.len()]);
    let task = job.progress.start("formulas", Some(selected.0.len()));
    let count = |nodes: Nodes| {
        for terms in nodes.formulas() {
            let tallies = census.tallies(&terms, terms.all());
            let copies = selected.0[&terms.formula].len();
            sums.lock()
                .iter_mut()
                .zip(tallies)
                .for_each(|(sum, tally)| sum.add(tally, terms.formula, terms.all().len(), copies));
        }
        task.advance(nodes.formulas().count())
    };
    let wanted = selected.0.keys().copied().collect();
    job.engine
        .searches
        .each_group(&wanted, NodeColumns::OF_TEXT, count)?
        .into_iter()
        .collect::<Result<(), _>>()?;
    Ok(sums.into_inner())
}

/// For each rule its different challenges, each with the formula that it comes from.
fn challenges(
    job: &Job,
    rules: &[&Rule],
    sums: &[Sum],
    selected: &SelectedFormulas,
) -> Result<Vec<IndexMap<Challenge, FormulaId>>> {
    let mut rules_of: BTreeMap<FormulaId, Vec<usize>> = BTreeMap::new();
    for (position, sum) in sums.iter().enumerate() {
        sum.examples.iter().for_each(|&(.., formula)| rules_of.entry(formula).or_default().push(position));
    }
    let examples =
        SelectedFormulas(rules_of.keys().map(|formula| (*formula, selected.0[formula].clone())).collect());
    let scripts_of = |source: runner::Source, formula| {
        let script = |&position: &usize| {
            let text =
                |is_general| Printer::new(&rules[position].challenge(&formula, is_general)?).script().ok();
            let mut texts = Vec::from_iter([true, false].into_iter().filter_map(text));
            texts.dedup();
            (!texts.is_empty()).then_some((position, texts, source.formula))
        };
        Ok(Vec::from_iter(rules_of[&source.formula].iter().filter_map(script)))
    };
    let mut challenges = vec![IndexMap::new(); rules.len()];
    examples.each(job.engine, job.progress, scripts_of, |scripts| {
        for (position, text, formula) in scripts.into_iter().flatten() {
            challenges[position].entry(text).or_insert(formula);
        }
        Ok(())
    })?;
    Ok(challenges)
}

/// What the first solver that decides `script` makes of it, and the counterexample if it is satisfiable.
fn verdict(job: &Job, runner: &Runner, script: &str) -> Result<(Soundness, Option<String>)> {
    let lab = job.lab()?;
    let problem = Problem::of(script.as_bytes(), Dialect::Standard, lab.run_options.feeding.input)
        .map_err(Error::failed)?;
    for solver in &lab.runnable {
        let run = runner.run(solver, &problem, lab.run_options)?;
        let models = run.evidence.models;
        match run.result {
            Answer::Unsat => return Ok((Soundness::Passed, None)),
            Answer::Sat if models.check != Some(ModelValidity::Invalid) => {
                let assertions = script.lines().filter(|line| line.starts_with("(assert"));
                let text = Vec::from_iter(
                    assertions.chain(models.text.iter().flat_map(|model| model.lines().map(str::trim))),
                );
                return Ok((Soundness::Unsound, Some(text.join(" "))));
            }
            _ => {}
        }
    }
    Ok((Soundness::Unknown, None))
}

/// Fills in the columns of the check.
fn check(
    job: &Job,
    lines: &mut [Line],
    challenges: Vec<IndexMap<Challenge, FormulaId>>,
    selected: &SelectedFormulas,
) -> Result<()> {
    let runner = Runner::new(Vec::new(), job.progress)?;
    let task = job.progress.start("rules", Some(lines.len()));
    let check_one = |(line, scripts): (&mut Line, IndexMap<Challenge, FormulaId>)| {
        let mut verdicts = Vec::new();
        let mut known: BTreeMap<&str, (Soundness, Option<String>)> = BTreeMap::new();
        for (challenge, formula) in &scripts {
            let (mut soundness, mut counterexample) = (Soundness::Unknown, None);
            for script in challenge {
                if soundness == Soundness::Unknown {
                    (soundness, counterexample) = known
                        .get(script.as_str())
                        .cloned()
                        .map_or_else(|| verdict(job, &runner, script), Ok)?;
                    known.insert(script, (soundness, counterexample.clone()));
                }
            }
            verdicts.push(soundness);
            if counterexample.is_some() {
                line.example = Some(selected.0[formula][0].join(":"));
                line.counterexample = counterexample;
                break;
            }
        }
        line.checked = Some(verdicts.len());
        line.check = verdicts.into_iter().min();
        if line.check.is_none() && line.instances > Some(0) {
            let why =
                "on its matches the two sides and the condition cannot be built, or are of the wrong sorts";
            job.progress.warn(&format!("the rule {} is not checked: {why}", line.rule));
        }
        Ok(task.advance(1)?)
    };
    let jobs = job.lab()?.run_options.jobs_or_all_cores();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).build().map_err(Error::failed)?;
    pool.install(|| lines.par_iter_mut().zip(challenges).with_max_len(1).try_for_each(check_one))
}

fn caption(lines: &[Line], instances: usize) -> String {
    let count = |holds: fn(&Line) -> bool| lines.iter().filter(|line| holds(line)).count();
    let mut caption = format!(
        "Of {} on {}, {} fit some term and {} fit none.",
        counted(lines.len(), "rule"),
        counted(instances, "instance"),
        count(|line| line.instances > Some(0)),
        count(|line| line.instances == Some(0) && line.undecided == Some(0)),
    );
    let further = [
        ("Refused", count(|line| line.refused.is_some())),
        ("Unsound", count(|line| line.check == Some(Soundness::Unsound))),
    ];
    further
        .iter()
        .filter(|(_, count)| *count > 0)
        .for_each(|(what, count)| caption += &format!(" {what}: {count}."));
    caption
}

fn run(job: &Job) -> Result<Response> {
    let file = job.query.rule_file(&job.arguments[0])?;
    if job.lab()?.runnable.len() < job.solvers.len() {
        return Err(Error::Usage(
            "a solver that checks rules has to be started, and one has only stored results".into(),
        ));
    }
    let rules = Vec::from_iter(file.rules());
    let selected = SelectedFormulas::read(job.engine, job.selection, job.progress)?;
    let sums = census(job, &rules, &selected)?;
    let line = |(rule, sum): (&&Rule, &Sum)| Line {
        rule: rule.name.clone(),
        instances: Some(sum.instances),
        terms: Some(sum.terms),
        holding_instances: Some(sum.holding_instances),
        holding_terms: Some(sum.holding_terms),
        undecided: Some(sum.undecided),
        ..Line::default()
    };
    let mut lines = Vec::from_iter(rules.iter().zip(&sums).map(line));
    if !job.solvers.is_empty() {
        check(job, &mut lines, challenges(job, &rules, &sums, &selected)?, &selected)?;
    }
    if let undecided @ 1.. = sums.iter().filter(|sum| sum.undecided > 0).count() {
        let message = format!(
            "The counts of {} lack the instances in the column `undecided`.",
            counted(undecided, "rule")
        );
        job.progress.report(DiagnosticKind::LeftOut, &message);
    }

    let mut read = lines.into_iter();
    let in_file = file.0.iter().filter_map(|rule| match rule {
        Ok(_) => read.next(),
        Err(refusal) => {
            Some(Line { rule: refusal.rule.clone(), refused: Some(refusal.why.clone()), ..Line::default() })
        }
    });
    let lines = Vec::from_iter(in_file);
    let caption = caption(&lines, selected.0.values().map(Vec::len).sum());
    let idle: &[&str] =
        if job.solvers.is_empty() { &["check", "checked", "example", "counterexample"] } else { &[] };
    Ok(Response {
        caption: Some(caption),
        ..Response::of_batch(without_columns(batch_of::<Line>(lines)?, idle))
    })
}
