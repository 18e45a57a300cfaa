//! The store as one query sees it. That changes as solvers run, and when `Apply` replaces the instances.

use std::collections::BTreeSet;

use super::panel::{Panel, stored};
use super::{Database, SolverOptions};
use crate::engine::{Engine, Extensions};
use crate::error::Result;
use crate::progress::counted;
use crate::qlang::{Demand, Entrant, Planner, Query, Selection};
use crate::solve::Campaign;
use crate::store::{Columns, FormulaId, Journal, Snapshot, Table, Transaction};

pub(crate) struct Session<'a> {
    pub(super) database: &'a Database,
    pub(super) query: &'a Query,
    pub(crate) engine: Engine,
    pub(super) extensions: Extensions,
    pub(super) panel: Panel<'a>,
    /// Holds the transformed instances, which hide those of the store.
    pub(super) transformed: Option<Transaction>,
    /// Its snapshot is not the store's, so its runs stay in their journals.
    pub(super) is_scratch: bool,
}

impl<'a> Session<'a> {
    pub(crate) fn new(database: &'a Database, query: &'a Query, options: &'a SolverOptions) -> Result<Self> {
        let extensions = database.extensions()?;
        Session::on(
            database.analysed(&query.text, &extensions.predicates)?,
            extensions,
            database,
            query,
            options,
        )
    }

    pub(super) fn on(
        snapshot: Snapshot,
        extensions: Extensions,
        database: &'a Database,
        query: &'a Query,
        options: &'a SolverOptions,
    ) -> Result<Self> {
        let panel = Panel::new(database, options, snapshot.clone());
        Ok(Session {
            database,
            query,
            engine: Engine::new(snapshot, extensions.clone())?,
            extensions,
            panel,
            transformed: None,
            is_scratch: false,
        })
    }

    pub(crate) fn planning<T>(&self, plan: impl FnOnce(&Planner) -> Result<T>) -> Result<T> {
        plan(&Planner { query: self.query, engine: &self.engine, entrant: &|name| self.panel.entrant(name) })
    }

    pub(super) fn see(&mut self, mut snapshot: Snapshot) -> Result<()> {
        if let Some(scratch) = &self.transformed {
            let own = &scratch.snapshot.manifest;
            snapshot.manifest.tables.insert(Table::Instances, own.segments(Table::Instances).into());
        }
        self.panel.see(snapshot.clone());
        self.engine = Engine::new(snapshot, self.extensions.clone())?;
        Ok(())
    }

    /// The solvers that must have run before `demand` can be answered.
    pub(super) fn needed(&self, demand: &Demand) -> Result<Vec<Entrant>> {
        let jury = if demand.judged { self.panel.jury()? } else { Vec::new() };
        Ok([&demand.solvers[..], &jury].concat())
    }

    /// Does the runs that `demands` need, and says on how many instances stored results still fall short.
    pub(crate) fn meet(&mut self, demands: &[Demand]) -> Result<()> {
        for demand in demands {
            let needed = self.needed(demand)?;
            self.solve(&demand.open, &needed)?;
            if needed.is_empty() || needed.iter().any(|entrant| !entrant.runnable) {
                let undecided = self.engine.collect(&demand.undecided.sql("count(*) AS n"))?.ints("n")(0)
                    .filter(|&count| count > 0);
                undecided.into_iter().for_each(|count| {
                    self.note(&format!(
                        "Left out {} without the results to decide.",
                        counted(count, "instance")
                    ))
                });
            }
        }
        Ok(())
    }

    fn note(&self, text: &str) {
        self.database.progress.note(text);
    }

    /// The distinct readable formulas of `selection`.
    pub(super) fn formulas(&self, selection: &Selection) -> Result<BTreeSet<FormulaId>> {
        let batch = self.engine.collect(&selection.readable().sql("i.formula"))?;
        Ok((0..batch.num_rows()).filter_map(batch.ints("formula")).map(FormulaId).collect())
    }

    /// Runs those of `entrants` that may be started wherever `selection` lacks their results.
    pub(super) fn solve(&mut self, selection: &Selection, entrants: &[Entrant]) -> Result<()> {
        let (solvers, database) = (self.panel.solvers(entrants), self.database);
        if solvers.is_empty() {
            return Ok(());
        }
        let campaign = Campaign::plan(
            &self.formulas(selection)?,
            &solvers,
            &self.panel.settings,
            self.panel.history()?,
        )?;
        if campaign.runs() == 0 {
            return Ok(());
        }
        self.note(&campaign.announcement());
        let (snapshot, progress) = (&self.engine.snapshot, &database.progress);
        match &self.panel.options.cluster {
            Some(cluster) => cluster.run(&campaign, snapshot, &database.config, progress)?,
            None => campaign.run(
                snapshot,
                Journal::create(snapshot)?,
                &self.panel.roster.verifiers()?,
                progress,
            )?,
        }
        if self.is_scratch {
            return self.see((*self.engine.snapshot).clone());
        }
        database.settle()?;

        self.see(database.snapshot()?)
    }

    /// The solvers with stored results on some instance of `selection`.
    pub(super) fn with_results(&self, selection: &Selection) -> Result<Vec<Entrant>> {
        let sql = format!(
            "SELECT DISTINCT solver FROM outcomes WHERE formula IN ({}) ORDER BY solver",
            selection.sql("i.formula")
        );
        let batch = self.engine.collect(&sql)?;
        Ok((0..batch.num_rows()).filter_map(batch.texts("solver")).map(stored).collect())
    }
}
