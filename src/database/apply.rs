//! `Apply`: transforms the selected formulas, and lets the results stand in for the instances.

use std::collections::BTreeSet;

use progress::{DiagnosticKind, Progress, counted};
use runner::External;
use smtlib::{Dialect, Formula, Printer};
use transform::{Action as BuiltInAction, Arguments, FUNCTIONS, Function, Sample};

use super::condition::ConditionTest;
use super::execution::Execution;
use super::{Callback, Plugin};
use crate::error::{Error, Result};
use crate::extract::SelectedFormulas;
use crate::ingest::{self, Content, FormulaWriter};
use crate::qlang::{Call, Selection};
use crate::store::{Columns, FormulaId, Rows, Table, Transaction};

enum Action {
    BuiltIn(&'static Function),
    Plugin(Plugin),
}

/// A function with its arguments.
pub(super) struct FunctionCall {
    action: Action,
    /// As `derivations` records it.
    text: String,
    program: Option<External>,
    test: Option<ConditionTest>,
    sample: Option<Sample>,
}

/// What a formula has become, each with what it adds to the name of its file. The error says why a function failed.
type Derived = Result<Vec<(String, Content)>, String>;

/// What the threads that read the formulas hand on.
enum Handed {
    Derived(Derived),
    /// It waits for a plugin, or for a function that runs solvers, which must not compete for the cores with other
    /// solvers.
    Waiting(Box<Formula>),
}

/// Passes one formula through all functions.
struct Pipeline<'a> {
    /// The name of its instance.
    parent: &'a str,
    progress: &'a Progress,
    derived: Vec<(String, Content)>,
    /// A plugin that fails ends the query, where a built-in function leaves out the instance.
    plugin_failure: Option<Error>,
}

impl Pipeline<'_> {
    fn pass(&mut self, formula: Formula, suffix: &str, calls: &[FunctionCall]) -> Result<(), String> {
        let Some((call, later_calls)) = calls.split_first() else {
            let script = Printer::new(&formula).script().map_err(|cause| cause.to_string())?;
            self.derived.push((suffix.into(), Content::new(script.into_bytes(), Some(Dialect::Standard))));
            return Ok(());
        };
        let function = match &call.action {
            Action::BuiltIn(function) => function,
            Action::Plugin(plugin) => return self.pass_through_plugin(plugin, formula, suffix, later_calls),
        };
        let progress = self.progress;
        let pipe = |script: &str| {
            call.program.as_ref().map_or(Ok(script.into()), |program| program.pipe(script, progress))
        };
        let test = |script: &[u8]| {
            call.test.as_ref().map_or(Ok(false), |test| test.holds(script)).map_err(|error| error.to_string())
        };
        let arguments =
            Arguments { pipe: Some(&pipe), test: Some(&test), sample: call.sample, parent: self.parent };
        let mut later_failure = None;
        let passed = function.apply(formula, &arguments, &mut |number, child| {
            // Even a lone part gets its number, or it could take the name of another instance's part.
            let suffix = number.map_or_else(|| suffix.into(), |number| format!("{suffix}-{number}"));
            self.pass(child, &suffix, later_calls).inspect_err(|cause| later_failure = Some(cause.clone()))
        });
        passed.map_err(|cause| later_failure.unwrap_or_else(|| format!("{}: {cause}", call.text)))
    }

    fn pass_through_plugin(
        &mut self,
        plugin: &Plugin,
        formula: Formula,
        suffix: &str,
        later_calls: &[FunctionCall],
    ) -> Result<(), String> {
        let Callback::Function(function) = &plugin.callback else { return Ok(()) };
        let children =
            function(crate::formula::Formula::new(formula, Some(self.parent))).unwrap_or_else(|cause| {
                self.plugin_failure.get_or_insert(plugin.failure(Some(self.parent), cause));
                Vec::new()
            });
        let are_several = children.len() > 1;
        children.into_iter().zip(1..).try_for_each(|(child, number)| {
            let suffix = if are_several { format!("{suffix}-{number}") } else { suffix.into() };
            self.pass(child.into_inner(), &suffix, later_calls)
        })
    }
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
        let (formula, parent, text) = (batch.ints("formula"), batch.ints("parent"), batch.texts("function"));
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
        let is_named =
            |own: &&Plugin| matches!(own.callback, Callback::Function(_)) && own.is_called(&call.name.text);
        if let Some(plugin) = self.database.plugins.iter().find(is_named) {
            let (action, text) = (Action::Plugin(plugin.clone()), plugin.name.clone());
            return query.check_arguments(call, &[]).map(|()| FunctionCall {
                action,
                text,
                program: None,
                test: None,
                sample: None,
            });
        }
        let function = query.find("function", &call.name, FUNCTIONS, |function| function.name)?;
        if !(call.arguments.is_empty() && function.has_optional_parameters()) {
            query.check_arguments(call, function.parameters())?;
        }
        let arguments: Vec<&str> = call.arguments.iter().map(|argument| argument.text.as_str()).collect();
        let text = if arguments.is_empty() {
            function.name.into()
        } else {
            format!("{}({})", function.name, arguments.join(", "))
        };
        let mut checked =
            FunctionCall { action: Action::BuiltIn(function), text, program: None, test: None, sample: None };
        match (&function.action, &call.arguments[..]) {
            (BuiltInAction::Pipe(_), [name]) => {
                let program = External::named(&name.text, &self.database.config, &self.solvers.settings);
                checked.program = Some(query.at(name, program.map_err(Into::into))?);
            }
            (BuiltInAction::Mutate(_) | BuiltInAction::SplitQueries, [count, seed]) => {
                let count = query.number(count, 1..=100_000)? as usize;
                checked.sample = Some(Sample { count, seed: query.number(seed, 0..=i64::MAX as u64)? });
            }
            (BuiltInAction::Shrink, [condition]) => {
                let snapshot = (*self.engine.snapshot).clone();
                checked.test =
                    Some(ConditionTest::new(self.database, snapshot, &condition.text, self.solvers.options)?);
            }
            _ => {}
        }
        Ok(checked)
    }

    /// From now on the instances are what `calls` make of `selection`. The new formulas go into the store only if they
    /// `are_solved`.
    pub(super) fn apply(
        &mut self,
        selection: &Selection,
        calls: &[FunctionCall],
        are_solved: bool,
    ) -> Result<()> {
        let (database, progress) = (self.database, &self.database.progress);
        let selected = SelectedFormulas::read(&self.engine, selection, progress)?;
        // The functions may run programs for long, so the store is locked only once they are done.
        let mut transaction = Transaction::scratch((*self.engine.snapshot).clone())?;
        let mut writer = FormulaWriter::open(&transaction)?;
        let (mut instances, mut pairs, mut skipped) = (Vec::new(), BTreeSet::new(), 0);
        let derive = |parent, formula| -> Result<Derived> {
            let name = selected.0[&parent][0].join(":");
            let mut pipeline =
                Pipeline { parent: &name, progress, derived: Vec::new(), plugin_failure: None };
            let passed = pipeline.pass(formula, "", calls);
            pipeline.plugin_failure.map_or(Ok(passed.map(|()| pipeline.derived)), Err)
        };
        let runs_solvers = calls.iter().any(|call| call.test.is_some());
        let must_wait = runs_solvers || calls.iter().any(|call| matches!(call.action, Action::Plugin(_)));
        let hand_on = |parent, formula| match must_wait {
            true => Ok((parent, Handed::Waiting(Box::new(formula)))),
            false => Ok((parent, Handed::Derived(derive(parent, formula)?))),
        };
        selected.each(&self.engine, progress, hand_on, |handed| {
            for (parent, handed) in handed {
                let derived = match handed {
                    Handed::Waiting(formula) => derive(parent, *formula)?,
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
                    instances.extend(places.iter().map(|[set, track, file]| {
                        ([set.clone(), track.clone(), with_suffix(file, &suffix)], id)
                    }));
                }
            }
            writer.flush()
        })?;
        if skipped > 0 {
            let why = if runs_solvers {
                "on which the condition of Shrink does not hold"
            } else {
                "of which the functions make nothing"
            };
            progress.note(&format!("Skipped {} {why}.", counted(skipped, "instance")));
        }
        writer.finish(&mut transaction)?;
        if are_solved {
            let mut stored = Transaction::begin(&database.folder, progress)?;
            let ids = ingest::take_over(
                &mut stored,
                &transaction.snapshot,
                &pairs.iter().map(|&(id, _)| id).collect(),
            )?;
            instances.iter_mut().for_each(|(_, id)| *id = ids[id]);
            record(&mut stored, pairs.into_iter().map(|(id, parent)| (ids[&id], parent)).collect(), calls)?;
            database.compute_lacking(&mut stored, &self.query.text, &self.extensions.predicates)?;
            transaction = Transaction::scratch(stored.commit()?)?;
        } else {
            database.compute_lacking(&mut transaction, &self.query.text, &self.extensions.predicates)?;
        }
        ingest::stand_in(&mut transaction, instances)?;
        let snapshot = transaction.snapshot.clone();
        self.transformed = Some(transaction);
        self.move_to(snapshot)
    }
}
