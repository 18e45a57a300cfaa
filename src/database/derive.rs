//! `Apply`: transforms the selected formulas, and lets the results stand in for the instances.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::session::Session;
use crate::error::Result;
use crate::extract::Chosen;
use crate::ingest::{self, Catalogue, Content};
use crate::progress::Progress;
use crate::qlang::{Call, Selection};
use crate::smtlib::{Dialect, Formula, Printer};
use crate::solve::External;
use crate::store::{Columns, FormulaId, Rows, Table, Transaction};
use crate::transform::{Arguments, FUNCTIONS, Function};

/// A function with its arguments.
pub(super) struct Step {
    function: &'static Function,
    /// As `derivations` records it.
    text: String,
    program: Option<External>,
}

/// A transformed formula, and what it adds to the name of its file.
type Child<T> = (String, T);

impl Step {
    fn apply(&self, (suffix, formula): Child<Formula>, progress: &Progress) -> Result<Vec<Child<Formula>>, String> {
        let pipe = |script: &str| self.program.as_ref().map_or(Ok(script.into()), |program| program.pipe(script, progress));
        let children = self.function.apply(formula, &Arguments { pipe: Some(&pipe) }).map_err(|cause| format!("{}: {cause}", self.text))?;
        // Even a lone part gets its number, or it could take the name of another instance's part.
        let named = |(child, number): (Formula, usize)| (if self.function.multiplies() { format!("{suffix}-{number}") } else { suffix.clone() }, child);
        Ok(children.into_iter().zip(1..).map(named).collect())
    }
}

fn transformed(formula: Formula, steps: &[Step], progress: &Progress) -> Result<Vec<Child<Content>>, String> {
    let mut children = vec![(String::new(), formula)];
    for step in steps {
        children = children.into_iter().map(|child| step.apply(child, progress)).collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect();
    }
    let print = |(suffix, formula): Child<Formula>| {
        let script = Printer::new(&formula).script().map_err(|cause| cause.to_string())?;
        Ok((suffix, Content::new(script.into_bytes(), Some(Dialect::Standard))))
    };
    children.into_iter().map(print).collect()
}

fn with_suffix(file: &str, suffix: &str) -> String {
    let (stem, extension) = file.split_at(file.rfind('.').unwrap_or(file.len()));
    format!("{stem}{suffix}{extension}")
}

/// Adds the rows that `derivations` does not have yet.
fn record(transaction: &mut Transaction, mut pairs: BTreeSet<(FormulaId, FormulaId)>, function: &str) -> Result<()> {
    for batch in transaction.snapshot.read(Table::Derivations, &[])? {
        let (formula, parent, text) = (batch.ints("formula"), batch.ints("parent"), batch.texts("function"));
        for (formula, parent) in (0..batch.num_rows()).filter(|&row| text(row) == Some(function)).filter_map(|row| formula(row).zip(parent(row))) {
            pairs.remove(&(FormulaId(formula), FormulaId(parent)));
        }
    }
    let mut rows = Rows::new(Table::Derivations);
    for (formula, parent) in pairs {
        rows.int("formula", formula.0).int("parent", parent.0).text("function", function).int("seed", None);
    }
    transaction.append(Table::Derivations, &[rows.finish()?])
}

impl Session<'_> {
    pub(super) fn step(&self, call: &Call) -> Result<Step> {
        let query = self.query;
        let function = query.find("function", &call.name, FUNCTIONS, |function| function.name)?;
        query.check_arguments(call, function.parameters())?;
        let program = call.arguments.first().map(|name| query.at(name, External::named(&name.text, &self.database.config, &self.panel.settings)));
        let arguments: Vec<&str> = call.arguments.iter().map(|argument| argument.text.as_str()).collect();
        let text = if arguments.is_empty() { function.name.into() } else { format!("{}({})", function.name, arguments.join(", ")) };
        Ok(Step { function, text, program: program.transpose()? })
    }

    /// From now on the instances are what `steps` make of `selection`. The formulas go into the store only
    /// if they are to be `solved`. Returns for how many instances a step failed.
    pub(super) fn derive(&mut self, selection: &Selection, steps: &[Step], solved: bool) -> Result<usize> {
        let (database, progress) = (self.database, &self.database.progress);
        let chosen = Chosen::read(&self.engine, selection, progress)?;
        let mut transaction = if solved { Transaction::begin(&database.folder, progress)? } else { Transaction::scratch((*self.engine.snapshot).clone())? };
        let mut catalogue = Catalogue::open(&transaction)?;
        let (mut instances, mut pairs, failed) = (Vec::new(), BTreeSet::new(), AtomicUsize::new(0));
        let work = |parent, formula| {
            let children = transformed(formula, steps, progress);
            progress.go_on()?;
            let children = children.unwrap_or_else(|cause| {
                chosen.0[&parent].iter().for_each(|place| progress.warn(&format!("{} is left out: {cause}", place.join(":"))));
                failed.fetch_add(chosen.0[&parent].len(), Ordering::Relaxed);
                Vec::new()
            });
            Ok((parent, children))
        };
        chosen.each(&self.engine, progress, work, |families| {
            for (parent, children) in families {
                for (suffix, content) in children {
                    let id = catalogue.add(content);
                    pairs.insert((id, parent));
                    instances.extend(chosen.0[&parent].iter().map(|[set, track, file]| ([set.clone(), track.clone(), with_suffix(file, &suffix)], id)));
                }
            }
            catalogue.flush()
        })?;
        catalogue.finish(&mut transaction)?;
        database.compute_lacking(&mut transaction, &self.query.text, &self.extensions.predicates)?;
        if solved {
            record(&mut transaction, pairs, &steps.iter().map(|step| step.text.as_str()).collect::<Vec<_>>().join(", "))?;
            transaction = Transaction::scratch(transaction.commit()?)?;
        }
        ingest::stand_in(&mut transaction, instances)?;
        let snapshot = transaction.snapshot.clone();
        self.transformed = Some(transaction);
        self.see(snapshot).map(|()| failed.into_inner())
    }
}
