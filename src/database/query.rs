//! One QLANG query from its text to its output. Every name is checked before any work starts.

use std::io::Write;
use std::path::PathBuf;

use super::panel::distinct;
use super::session::Session;
use super::{Database, SolverOptions};
use crate::error::Result;
use crate::extract::{EXTRACTORS, Extractor, Format, Image, Job, Output, Parameter, Shows, Tally};
use crate::qlang::{self, Action, Call, Entrant, Plan, Selection};

#[derive(Debug, Clone, Default)]
pub(crate) struct QueryOptions {
    pub(crate) solving: SolverOptions,
    /// Where extractors write; `output` by default.
    pub(crate) out: Option<PathBuf>,
    pub(crate) force: bool,
    pub(crate) format: Format,
    pub(crate) image: Image,
    /// Prints the SQL and does nothing else.
    pub(crate) explain: bool,
}

enum Goal {
    /// The SQL, and whether it has one column only.
    Select(String, bool),
    Extract(Extraction),
}

struct Extraction {
    extractor: &'static Extractor,
    columns: Vec<String>,
    counts: Vec<u64>,
    /// `None` for those that have stored results.
    solvers: Option<Vec<Entrant>>,
}

impl Database {
    /// Returns for how many instances a function of `Apply` failed.
    pub(crate) fn query(&self, text: &str, options: &QueryOptions, out: &mut dyn Write) -> Result<usize> {
        let query = qlang::parse(text)?;
        let mut session = Session::new(self, &query, &options.solving)?;
        let (before, after) =
            session.planning(|planner| Ok((planner.originals()?, planner.transformed()?)))?;
        let steps = query.functions.iter().map(|call| session.step(call)).collect::<Result<Vec<_>>>()?;
        let last = if steps.is_empty() { &before } else { &after };
        session.panel.chosen()?;
        let goal = match &query.action {
            Action::Select(words) => Goal::Select(
                session.planning(|planner| planner.select(words, &last.selection))?,
                words.len() == 1,
            ),
            Action::Extract(call) => Goal::Extract(session.extraction(call, [&before, &after])?),
        };
        if options.explain {
            return explain(&goal, &before, !steps.is_empty(), out).map(|()| 0);
        }

        session.meet(&before.demands)?;
        let (mut passed_over, mut failed) = (Tally::default(), 0);
        if !steps.is_empty() {
            let mut entrants = after
                .demands
                .iter()
                .map(|demand| session.needed(demand))
                .collect::<Result<Vec<_>>>()?
                .concat();
            if let Goal::Extract(extraction) = &goal {
                entrants.extend(extraction.solvers.iter().flatten().cloned());
            }
            passed_over = Tally::of(&session.engine, &before.selection)?.rest();
            failed =
                session.derive(&before.selection, &steps, entrants.iter().any(|entrant| entrant.runnable))?;
            session.meet(&after.demands)?;
        }
        match goal {
            Goal::Select(sql, single) => session.engine.script(&sql, |batches| match options.format {
                Format::Table if single => Format::lines(batches, out),
                format => format.write(&batches.schema(), batches, out),
            })?,
            Goal::Extract(extraction) => {
                session.extract(extraction, &last.selection, passed_over, options, out)?
            }
        }
        Ok(failed)
    }
}

fn explain(goal: &Goal, plan: &Plan, applies: bool, out: &mut dyn Write) -> Result<()> {
    let sql = match goal {
        _ if applies => {
            format!("-- The instances that go into Apply.\n{}\nORDER BY i.name", plan.selection.sql("i.name"))
        }
        Goal::Select(sql, _) => sql.clone(),
        Goal::Extract(extraction) if extraction.extractor.name == "Count" => plan.selection.tally(),
        Goal::Extract(_) => plan.selection.sql("i.name") + "\nORDER BY i.name",
    };
    Ok(writeln!(out, "{sql};")?)
}

impl Session<'_> {
    fn extraction(&self, call: &Call, plans: [&Plan; 2]) -> Result<Extraction> {
        let query = self.query;
        let extractor = query.find("extractor", &call.name, EXTRACTORS, |extractor| extractor.name)?;
        query.check_arguments(call, &extractor.parameter_names())?;
        let (mut columns, mut counts, mut solvers) = (Vec::new(), Vec::new(), Vec::new());
        for (parameter, word) in extractor.parameters.iter().zip(&call.arguments) {
            match parameter {
                Parameter::Column => {
                    columns.push(self.planning(|planner| Ok(planner.column(word)?.0.to_owned()))?)
                }
                Parameter::Count => counts.push(query.number(word, 1..=100_000)?),
                Parameter::Solver => solvers.push(query.at(word, self.panel.entrant(&word.text))?),
            }
        }
        let named: Vec<Entrant> =
            plans.iter().flat_map(|plan| &plan.demands).flat_map(|demand| demand.solvers.clone()).collect();
        let only_stored = self.panel.options.no_solve
            || (!named.is_empty() && named.iter().all(|entrant| !entrant.runnable));
        let solvers = match extractor.shows {
            Shows::Nobody => Some(solvers),
            _ if !self.panel.options.chosen.is_empty() => Some(self.panel.chosen()?),
            Shows::Solvers if !only_stored => Some(distinct([self.panel.jury()?, named].concat())),
            Shows::Solvers | Shows::Stored => None,
        };
        Ok(Extraction { extractor, columns, counts, solvers })
    }

    fn extract(
        &mut self,
        extraction: Extraction,
        selection: &Selection,
        passed_over: Tally,
        options: &QueryOptions,
        out: &mut dyn Write,
    ) -> Result<()> {
        let Extraction { extractor, columns, counts, solvers } = extraction;
        let solvers = solvers.map_or_else(|| self.with_results(selection), Ok)?;
        self.solve(selection, &solvers)?;
        if self.panel.options.cluster.as_ref().is_some_and(|cluster| cluster.detach) {
            return Ok(());
        }
        (extractor.run)(&mut Job {
            engine: &self.engine,
            selection,
            query: &self.query.text,
            columns: &columns,
            counts: &counts,
            solvers: &solvers,
            runnable: &self.panel.solvers(&solvers),
            roster: &self.panel.roster,
            settings: &self.panel.settings,
            passed_over,
            format: options.format,
            image: options.image,
            files: Output::new(options.out.as_deref().unwrap_or("output".as_ref()), options.force),
            out,
            progress: &self.database.progress,
        })
    }
}
