//! `Apply`: transforms the selected formulas, and lets the results stand in for the instances.

use super::probe::Probe;
use super::session::Session;
use crate::error::Result;
use crate::extract::Chosen;
use crate::ingest::{self, Catalogue, Content};
use crate::progress::{Progress, counted};
use crate::qlang::{Call, Selection};
use crate::smtlib::{Dialect, Formula, Printer};
use crate::solve::External;
use crate::store::{Columns, FormulaId, Rows, Table, Transaction};
use crate::transform::{Action, Arguments, FUNCTIONS, Function};
use std::collections::BTreeSet;

/// A function with its arguments.
pub(super) struct Step {
    function: &'static Function,
    /// As `derivations` records it.
    text: String,
    program: Option<External>,
    probe: Option<Probe>,
    /// A count and a seed.
    numbers: Vec<u64>,
}

/// A formula that waits for a function that runs solvers, or what it has become.
enum Family {
    Waiting(Box<Formula>),
    Grown(Result<Vec<Child<Content>>, String>),
}

/// A transformed formula, and what it adds to the name of its file.
type Child<T> = (String, T);

impl Step {
    fn apply(
        &self,
        (suffix, formula): Child<Formula>,
        parent: &str,
        progress: &Progress,
    ) -> Result<Vec<Child<Formula>>, String> {
        let pipe = |script: &str| {
            self.program.as_ref().map_or(Ok(script.into()), |program| program.pipe(script, progress))
        };
        let test = |formula: &Formula| {
            self.probe
                .as_ref()
                .map_or(Ok(false), |probe| probe.holds(formula))
                .map_err(|error| error.to_string())
        };
        let arguments = Arguments { pipe: Some(&pipe), test: Some(&test), numbers: &self.numbers, parent };
        let children =
            self.function.apply(formula, &arguments).map_err(|cause| format!("{}: {cause}", self.text))?;
        // Even a lone part gets its number, or it could take the name of another instance's part.
        let named = |(child, number): (Formula, usize)| {
            (if self.function.multiplies() { format!("{suffix}-{number}") } else { suffix.clone() }, child)
        };
        Ok(children.into_iter().zip(1..).map(named).collect())
    }
}

fn transformed(
    formula: Formula,
    name: &str,
    steps: &[Step],
    progress: &Progress,
) -> Result<Vec<Child<Content>>, String> {
    let mut children = vec![(String::new(), formula)];
    for step in steps {
        children = children
            .into_iter()
            .map(|child| step.apply(child, name, progress))
            .collect::<Result<Vec<_>, _>>()?
            .into_iter()
            .flatten()
            .collect();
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
fn record(
    transaction: &mut Transaction,
    mut pairs: BTreeSet<(FormulaId, FormulaId)>,
    steps: &[Step],
) -> Result<()> {
    let function = &*steps.iter().map(|step| step.text.as_str()).collect::<Vec<_>>().join(", ");
    let seed = steps.iter().find_map(|step| step.numbers.get(1)).map(|&seed| seed as i64);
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

impl Session<'_> {
    pub(super) fn step(&self, call: &Call) -> Result<Step> {
        let query = self.query;
        let function = query.find("function", &call.name, FUNCTIONS, |function| function.name)?;
        query.check_arguments(call, function.parameters())?;
        let arguments: Vec<&str> = call.arguments.iter().map(|argument| argument.text.as_str()).collect();
        let text = if arguments.is_empty() {
            function.name.into()
        } else {
            format!("{}({})", function.name, arguments.join(", "))
        };
        let mut step = Step { function, text, program: None, probe: None, numbers: Vec::new() };
        match (&function.action, &call.arguments[..]) {
            (Action::Pipe(_), [name]) => {
                step.program = Some(
                    query
                        .at(name, External::named(&name.text, &self.database.config, &self.panel.settings))?,
                )
            }
            (Action::Mutate(_), [count, seed]) => {
                step.numbers =
                    vec![query.number(count, 1..=100_000)?, query.number(seed, 0..=i64::MAX as u64)?]
            }
            (Action::Shrink, [condition]) => step.probe = Some(Probe::new(self, &condition.text)?),
            _ => {}
        }
        Ok(step)
    }

    /// From now on the instances are what `steps` make of `selection`. The formulas go into the store only
    /// if they are to be `solved`. Returns for how many instances a step failed.
    pub(super) fn derive(&mut self, selection: &Selection, steps: &[Step], solved: bool) -> Result<usize> {
        let (database, progress) = (self.database, &self.database.progress);
        let chosen = Chosen::read(&self.engine, selection, progress)?;
        let mut transaction = if solved {
            Transaction::begin(&database.folder, progress)?
        } else {
            Transaction::scratch((*self.engine.snapshot).clone())?
        };
        let mut catalogue = Catalogue::open(&transaction)?;
        let (mut instances, mut pairs, mut failed, mut barren) = (Vec::new(), BTreeSet::new(), 0, 0);
        let grow = |parent, formula| transformed(formula, &chosen.0[&parent][0].join(":"), steps, progress);
        // Solvers have threads of their own, and must not compete for the cores with other solvers.
        let waits = steps.iter().any(|step| step.probe.is_some());
        let work = |parent, formula| {
            Ok((
                parent,
                if waits { Family::Waiting(Box::new(formula)) } else { Family::Grown(grow(parent, formula)) },
            ))
        };
        chosen.each(&self.engine, progress, work, |families| {
            for (parent, family) in families {
                let children = match family {
                    Family::Waiting(formula) => grow(parent, *formula),
                    Family::Grown(children) => children,
                };
                progress.go_on()?;
                match &children {
                    Ok(children) => barren += if children.is_empty() { chosen.0[&parent].len() } else { 0 },
                    Err(cause) => {
                        chosen.0[&parent].iter().for_each(|place| {
                            progress.warn(&format!("{} is left out: {cause}", place.join(":")))
                        });
                        failed += chosen.0[&parent].len();
                    }
                }
                for (suffix, content) in children.unwrap_or_default() {
                    let id = catalogue.add(content);
                    pairs.insert((id, parent));
                    instances.extend(chosen.0[&parent].iter().map(|[set, track, file]| {
                        ([set.clone(), track.clone(), with_suffix(file, &suffix)], id)
                    }));
                }
            }
            catalogue.flush()
        })?;
        if barren > 0 {
            let why = if waits {
                "on which the condition of Shrink does not hold"
            } else {
                "with nothing to mutate"
            };
            progress.note(&format!("Skipped {} {why}.", counted(barren, "instance")));
        }
        catalogue.finish(&mut transaction)?;
        database.compute_lacking(&mut transaction, &self.query.text, &self.extensions.predicates)?;
        if solved {
            record(&mut transaction, pairs, steps)?;
            transaction = Transaction::scratch(transaction.commit()?)?;
        }
        ingest::stand_in(&mut transaction, instances)?;
        let snapshot = transaction.snapshot.clone();
        self.transformed = Some(transaction);
        self.see(snapshot).map(|()| failed)
    }
}
