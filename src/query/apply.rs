//! `Apply`: transforms the selected formulas, and lets the results stand in for the instances.

use std::collections::BTreeSet;

use patterns::Rule;
use progress::DiagnosticKind;
use results::Purpose;
use runner::{External, Source};
use transform::{Action as BuiltInAction, FUNCTIONS, Preprocessor, Sample};
use wording::counted;

use super::condition::ConditionTest;
use super::execution::Execution;
use super::pipeline::{Action, Derived, FunctionCall, Pipeline, Prover, Subject};
use crate::error::Result;
use crate::extract::{Originals, SelectedFormulas};
use crate::ingest::{self, FormulaWriter};
use crate::qlang::{Call, Selection, Word};
use crate::store::{Columns, FormulaId, Rows, Table, Transaction};
use crate::workspace::{Callback, Plugin};

/// What the threads that read the formulas hand on.
enum Handed {
    Derived(Derived),
    /// It waits for a plugin, or for a function that runs solvers, which must not compete for the cores with other
    /// solvers.
    Waiting(Box<Subject>),
}

fn with_suffix(file: &str, suffix: &str) -> String {
    let (stem, extension) = file.split_at(file.rfind('.').unwrap_or(file.len()));
    format!("{stem}{suffix}{extension}")
}

/// Adds the rows that `derivations` does not have yet.
fn record(
    transaction: &mut Transaction,
    mut pairs: BTreeSet<(FormulaId, FormulaId)>,
    calls: &[FunctionCall],
) -> Result<()> {
    let function = &*calls.iter().map(|call| call.text.as_str()).collect::<Vec<_>>().join(", ");
    let seed = calls.iter().find_map(|call| call.sample).map(|sample| sample.seed as i64);
    for batch in transaction.snapshot.read(Table::Derivations, &[])? {
        let formula = batch.ints("formula");
        let parent = batch.ints("parent");
        let text = batch.texts("function");
        for (formula, parent) in (0..batch.num_rows())
            .filter(|&row| text(row) == Some(function))
            .filter_map(|row| formula(row).zip(parent(row)))
        {
            pairs.remove(&(FormulaId(formula), FormulaId(parent)));
        }
    }
    let mut rows = Rows::new(Table::Derivations);
    for (formula, parent) in pairs {
        rows.int("formula", formula.0).int("parent", parent.0).text("function", function).int("seed", seed);
    }
    transaction.append(Table::Derivations, &[rows.finish()?])
}

impl Execution<'_> {
    pub(super) fn function_call(&self, call: &Call) -> Result<FunctionCall> {
        let query = self.query;
        let is_named = |plugin: &&Plugin| {
            matches!(plugin.callback, Callback::Function(_)) && plugin.is_called(&call.name.text)
        };
        if let Some(plugin) = self.workspace.plugins.iter().find(is_named) {
            query.check_arguments(call, &[])?;
            return Ok(FunctionCall::new(Action::Plugin(plugin.clone()), plugin.name.clone()));
        }
        let function = query.find("function", &call.name, FUNCTIONS, |function| function.name)?;
        let is_of_file = matches!((&function.action, &call.arguments[..]), (BuiltInAction::UsersRules, [file]) if file.text.starts_with('@'));
        let has_only_solver =
            matches!((&function.action, &call.arguments[..]), (BuiltInAction::Preprocess, [_]));
        if !(is_of_file
            || has_only_solver
            || (call.arguments.is_empty() && function.has_optional_parameters()))
        {
            query.check_arguments(call, function.parameters())?;
        }
        let arguments: Vec<&str> = call.arguments.iter().map(|argument| argument.text.as_str()).collect();
        let text = if arguments.is_empty() {
            function.name.into()
        } else {
            format!("{}({})", function.name, arguments.join(", "))
        };
        let mut checked = FunctionCall::new(Action::BuiltIn(function), text);
        match (&function.action, &call.arguments[..]) {
            (BuiltInAction::Pipe(_), [name]) => {
                let program = External::named(&name.text, &self.workspace.config, &self.solvers.run_options);
                checked.program = Some(query.at(name, program.map_err(Into::into))?);
            }
            (BuiltInAction::Mutate(_) | BuiltInAction::SplitQueries, [count, seed]) => {
                let count = query.number(count, 1..=100_000)? as usize;
                checked.sample = Some(Sample { count, seed: query.number(seed, 0..=i64::MAX as u64)? });
            }
            (BuiltInAction::Perturb(_), [seed]) => {
                checked.sample = Some(Sample { count: 1, seed: query.number(seed, 0..=i64::MAX as u64)? })
            }
            (&BuiltInAction::Cut { is_minimal }, [solver]) => {
                checked.prover = Some(self.prover(solver, is_minimal)?)
            }
            (BuiltInAction::Preprocess, [solver, tactic @ ..]) => {
                let (program, preprocessor) = self.preprocessor(solver, tactic.first())?;
                checked.program = Some(program);
                checked.preprocessor = Some(preprocessor);
            }
            (BuiltInAction::UsersRules, [file]) => checked.rules = self.rules_in(file)?,
            (BuiltInAction::UsersRules, [pattern, template]) => {
                // A later function may meet names that an earlier one has made.
                let parsed = match std::ptr::eq(call, &query.functions[0]) {
                    true => query.pattern_for(pattern, &self.engine, &self.scope)?,
                    false => query.pattern(pattern)?,
                };
                let rule = Rule::new(&format!("`{}`", pattern.text), parsed, &template.text);
                checked.rules = vec![rule.map_err(|fault| query.fault_in(template, fault))?];
            }
            (BuiltInAction::Shrink, [condition]) => {
                let snapshot = (*self.engine.snapshot).clone();
                checked.test = Some(ConditionTest::new(
                    self.workspace,
                    snapshot,
                    &condition.text,
                    self.solvers.options,
                )?);
            }
            _ => {}
        }
        Ok(checked)
    }

    fn rules_in(&self, file: &Word) -> Result<Vec<Rule>> {
        let rules = self.query.rule_file(file)?;
        let refused =
            Vec::from_iter(rules.0.iter().filter_map(|rule| Some(rule.as_ref().err()?.rule.as_str())));
        if !refused.is_empty() {
            let names = plot::shortened(&refused.join(", "), 300);
            self.workspace.progress.warn(&format!(
                "left out {} of theories that are not built in: {names}",
                counted(refused.len(), "rule")
            ));
        }
        Ok(rules.rules().cloned().collect())
    }

    fn preprocessor(&self, name: &Word, tactic: Option<&Word>) -> Result<(External, Preprocessor)> {
        let named = self.query.at(name, self.solvers.named(&name.text))?;
        let solver = self.solvers.programs(&[named]).pop();
        let Some((arguments, solver)) =
            solver.and_then(|solver| Some((solver.preprocessing_arguments()?, solver)))
        else {
            return Err(self
                .query
                .fault(name, "only an installed z3 or cvc5 can show a formula as it has simplified it"));
        };
        let program =
            External::new(&solver.name, solver.binary.clone(), arguments, &self.solvers.run_options)?;
        let preprocessor = match tactic {
            None if solver.is_z3() => Preprocessor::Z3(Preprocessor::USUAL_TACTIC.into()),
            None => Preprocessor::Cvc5,
            Some(tactic) if !solver.is_z3() => {
                return Err(self.query.fault(tactic, "only z3 takes a tactic"));
            }
            Some(tactic) => {
                let text = tactic.text.as_bytes();
                let list = format!("({})", tactic.text);
                if smtlib::script::tokens(text).is_none()
                    || smtlib::script::elements(list.as_bytes(), 0..list.len()).len() != 1
                {
                    return Err(self
                        .query
                        .fault(tactic, "a tactic is one word or list, such as (then simplify solve-eqs)"));
                }
                // Some tactics fail on an empty goal, and that is no fault of the query.
                let tried = program
                    .pipe(&format!("(apply (or-else {} skip))", tactic.text), &self.workspace.progress);
                tried.map_err(|cause| {
                    self.query.fault(tactic, format!("z3 does not take this tactic: {cause}"))
                })?;
                Preprocessor::Z3(tactic.text.clone())
            }
        };
        Ok((program, preprocessor))
    }

    fn prover(&self, name: &Word, is_minimal: bool) -> Result<Prover> {
        let named = self.query.at(name, self.solvers.named(&name.text))?;
        let Some(solver) = self.solvers.programs(&[named]).pop() else {
            return Err(self
                .query
                .fault(name, "this solver has to be started for a core, and has only stored results"));
        };
        match solver.refusal(Purpose::Core) {
            Some(why) => Err(self.query.fault(name, why)),
            None => Ok(Prover { solver, run_options: self.solvers.options_for(Purpose::Core)?, is_minimal }),
        }
    }

    /// From now on the instances are what `calls` make of `selection`. The new formulas go into the store only if they
    /// `are_solved`.
    pub(super) fn apply(
        &mut self,
        selection: &Selection,
        calls: &[FunctionCall],
        are_solved: bool,
    ) -> Result<()> {
        let workspace = self.workspace;
        let progress = &self.workspace.progress;
        let selected = SelectedFormulas::read(&self.engine, selection, progress)?;
        // The functions may run programs for long, so the store is locked only once they are done.
        let mut transaction = Transaction::scratch((*self.engine.snapshot).clone())?;
        let mut writer = FormulaWriter::open(&transaction)?;
        let mut instances = Vec::new();
        let mut pairs = BTreeSet::new();
        let mut originals = Originals::default();
        let mut skipped = 0;
        let derive = |parent, subject| -> Result<Derived> {
            let name = selected.0[&parent][0].join(":");
            let mut pipeline =
                Pipeline { parent: &name, progress, derived: Vec::new(), plugin_failure: None };
            let passed = pipeline.pass(subject, "", calls);
            pipeline.plugin_failure.map_or(Ok(passed.map(|()| pipeline.derived)), Err)
        };
        let runs_solvers = calls.iter().any(|call| call.test.is_some() || call.prover.is_some());
        // A condition keeps all cores busy by itself. A prover runs one solver, so each thread may have one.
        let has_few_jobs = |Prover { run_options, .. }: &Prover| {
            run_options.cores.is_some() || run_options.jobs_or_all_cores() < rayon::current_num_threads()
        };
        let must_wait = calls.iter().any(|call| {
            call.test.is_some()
                || call.prover.as_ref().is_some_and(has_few_jobs)
                || matches!(call.action, Action::Plugin(_))
        });
        let hand_on = |Source { formula: parent, dialect, content }, formula| {
            let subject = Subject { formula, text: Some((content, dialect)) };
            Ok((
                parent,
                if must_wait {
                    Handed::Waiting(Box::new(subject))
                } else {
                    Handed::Derived(derive(parent, subject)?)
                },
            ))
        };
        selected.each(&self.engine, progress, hand_on, |handed| {
            for (parent, handed) in handed {
                let derived = match handed {
                    Handed::Waiting(subject) => derive(parent, *subject)?,
                    Handed::Derived(derived) => derived,
                };
                progress.go_on()?;
                let places = &selected.0[&parent];
                match &derived {
                    Ok(children) if children.is_empty() => skipped += places.len(),
                    Ok(_) => {}
                    Err(cause) => places.iter().for_each(|place| {
                        progress.report(
                            DiagnosticKind::LeftOut,
                            &format!("{} is left out: {cause}", place.join(":")),
                        )
                    }),
                }
                for (suffix, content) in derived.unwrap_or_default() {
                    let id = writer.add(content);
                    pairs.insert((id, parent));
                    for [set, track, file] in places {
                        let place = [set.clone(), track.clone(), with_suffix(file, &suffix)];
                        originals.insert(place.join(":"), parent);
                        instances.push((place, id));
                    }
                }
            }
            writer.flush()
        })?;
        if skipped > 0 {
            let why = if calls.iter().any(|call| call.test.is_some()) {
                "on which the condition of Shrink does not hold"
            } else if runs_solvers {
                "of which the solver proves no query"
            } else {
                "of which the functions make nothing"
            };
            progress.note(&format!("Skipped {} {why}.", counted(skipped, "instance")));
        }
        writer.finish(&mut transaction)?;
        if are_solved {
            let mut stored = Transaction::begin(&workspace.folder, progress)?;
            let ids = ingest::take_over(
                &mut stored,
                &transaction.snapshot,
                &pairs.iter().map(|&(id, _)| id).collect(),
            )?;
            instances.iter_mut().for_each(|(_, id)| *id = ids[id]);
            record(&mut stored, pairs.into_iter().map(|(id, parent)| (ids[&id], parent)).collect(), calls)?;
            workspace.compute_lacking(&mut stored, &self.query.text, &self.extensions.predicates)?;
            transaction = Transaction::scratch(stored.commit()?)?;
        } else {
            workspace.compute_lacking(&mut transaction, &self.query.text, &self.extensions.predicates)?;
        }
        ingest::stand_in(&mut transaction, instances)?;
        let snapshot = transaction.snapshot.clone();
        self.transformed = Some(transaction);
        self.originals = originals;
        self.move_to(snapshot)
    }
}
