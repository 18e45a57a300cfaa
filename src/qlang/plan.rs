//! The stages of a query as one selection, with the runs that have to come before it.

use datafusion::logical_expr::LogicalPlanBuilder;
use datafusion::prelude::ident;
use indexmap::{IndexMap, IndexSet};
use results::{Feeding, Purpose};
use wording::{folded, unknown};

use super::condition::{Reading, Translation};
use super::syntax::{Condition, Query, Stage, Term, Word};
use super::{Selection, instance};
use crate::engine::{CONTENT, Engine, NamedSolver, all, scan};
use crate::error::{Error, Result};
use crate::store::{Kind, Table};

/// What one step needs from solvers and from plugins.
pub(crate) struct NeededRuns {
    pub(crate) solvers: Vec<NamedSolver>,
    /// It needs a verdict on fresh runs, for which all the chosen solvers run.
    pub(crate) needs_verdict: bool,
    /// The columns of the caller's own that it needs values of. They come before the runs.
    pub(crate) plugin_columns: Vec<String>,
    /// The instances that the rest of the condition leaves open.
    pub(crate) open: Selection,
    /// Those on which the stored results do not decide the condition.
    pub(crate) undecided: Selection,
}

pub(crate) struct Plan {
    pub(crate) selection: Selection,
    /// In order: each depends on the runs of those before.
    pub(crate) needed_runs: Vec<NeededRuns>,
}

pub(crate) struct Planner<'a> {
    pub(crate) query: &'a Query,
    pub(crate) engine: &'a Engine,
    /// Which runs the solver predicates are about.
    pub(crate) purpose: Purpose,
    pub(crate) feeding: Feeding,
    /// Says which solver a name means.
    pub(crate) solver: &'a dyn Fn(&str) -> Result<NamedSolver>,
    /// Gives the solvers of `--solvers`.
    pub(crate) chosen: &'a dyn Fn() -> Result<Vec<NamedSolver>>,
    /// The predicates of the caller, to suggest for a mistyped name.
    pub(crate) user_names: Vec<&'a str>,
    /// The one that was asked for.
    pub(crate) time_limit: Option<f64>,
    /// How many trials decide whether an instance is stable.
    pub(crate) trials: usize,
    /// The one query of each script that trials are about.
    pub(crate) query_number: Option<usize>,
    pub(crate) limit_of: &'a LimitOf<'a>,
    /// The query has been planned before, and has had its warnings.
    pub(crate) is_repeated: bool,
}

/// Gives the one time limit under which some solvers stand on a selection.
type LimitOf<'a> = dyn Fn(&[NamedSolver], &Selection) -> Result<Option<f64>> + 'a;

impl Planner<'_> {
    /// The plan for what comes before any `Apply`. `scope` is what `From` names.
    pub(crate) fn originals(&self, scope: &Selection) -> Result<Plan> {
        let plan = self.plan(scope.clone(), &self.query.before, 0)?;
        if self.query.functions.is_empty() { self.with_counted(plan) } else { Ok(plan) }
    }

    /// The plan for what comes after `Apply`, for an engine whose instances are the transformed ones.
    pub(crate) fn transformed(&self) -> Result<Plan> {
        let plan =
            self.plan(Selection::everything(self.engine)?, &self.query.after, self.query.before.len())?;
        if self.query.functions.is_empty() { Ok(plan) } else { self.with_counted(plan) }
    }

    /// `plan` with the conditions of `Count`. They need runs as those of `Where` do, but leave out no instance.
    fn with_counted(&self, mut plan: Plan) -> Result<Plan> {
        for (_, condition) in &self.query.counted {
            self.narrow(&mut plan, condition)?;
            let holds = plan.selection.condition.pop();
            plan.selection.counted.extend(holds);
        }
        Ok(plan)
    }

    /// The query has `earlier` stages before these.
    fn plan(&self, selection: Selection, stages: &[Stage], earlier: usize) -> Result<Plan> {
        let mut plan = Plan { selection, needed_runs: Vec::new() };
        let base = self.query.base_of_count().map(|base| base.position);
        for (position, stage) in (earlier..).zip(stages) {
            match stage {
                Stage::Sample { size, seed, per, is_diverse } => {
                    let per = self.columns(per)?;
                    let plugin_columns: Vec<String> = per
                        .iter()
                        .map(|(name, _)| name.clone())
                        .filter(|name| self.engine.is_plugin_column(name))
                        .collect();
                    if !plugin_columns.is_empty() {
                        plan.needed_runs.push(NeededRuns {
                            solvers: Vec::new(),
                            needs_verdict: false,
                            plugin_columns,
                            open: plan.selection.clone(),
                            undecided: plan.selection.clone(),
                        });
                    }
                    match is_diverse {
                        true => plan.selection.sample_diverse(self.engine, *size, *seed, &per)?,
                        false => plan.selection.sample(*size, *seed, &per)?,
                    }
                }

                Stage::Order(keys) => self.order(&mut plan, keys)?,
                Stage::Limit(size) => plan.selection.limit(*size)?,
                Stage::Where(condition) => self.narrow(&mut plan, condition)?,
            }
            if base == Some(position) {
                plan.selection.restart_count();
            }
        }
        Ok(plan)
    }

    /// An instance that lacks a result to be ordered by is left out, as it is by a condition.
    fn order(&self, plan: &mut Plan, keys: &[((Word, Term), bool)]) -> Result<()> {
        let mut translation = Translation::new(self, plan.selection.clone());
        let mut order = Vec::new();
        for ((written, term), is_descending) in keys {
            order.push(translation.term(written, term)?.0.sort(!is_descending, false));
        }
        let solvers = translation.solvers.clone();
        let mut has_results = Vec::new();
        for solver in &solvers {
            has_results.push(translation.standings(std::slice::from_ref(solver))?[0].has_row());
        }
        let Translation { mut selection, plugin_columns, .. } = translation;
        selection.needs_facts = plan.selection.needs_facts;
        selection.order = order;
        if !solvers.is_empty() || !plugin_columns.is_empty() {
            let undecided = selection.and(!all(has_results.clone()));
            plan.needed_runs.push(NeededRuns {
                solvers,
                needs_verdict: false,
                plugin_columns,
                open: plan.selection.clone(),
                undecided,
            });
        }
        selection.condition.extend(has_results);
        plan.selection = selection;
        Ok(())
    }

    fn narrow(&self, plan: &mut Plan, condition: &Condition) -> Result<()> {
        let mut stored = Translation::new(self, plan.selection.clone());
        let holds = stored.expression(condition, Reading::Stored)?;
        if stored.needs_verdict || !stored.solvers.is_empty() || !stored.plugin_columns.is_empty() {
            // Runs matter only where the best answers would make the condition true and the worst would not.
            let mut assumed = Translation::new(self, plan.selection.clone());
            let at_best = assumed.expression(condition, Reading::Assume(true))?;
            let at_worst = assumed.expression(condition, Reading::Assume(false))?;
            plan.needed_runs.push(NeededRuns {
                solvers: stored.solvers,
                needs_verdict: stored.needs_verdict,
                plugin_columns: stored.plugin_columns,
                open: assumed.selection.and(at_best.and(at_worst.is_not_true())),
                undecided: stored.selection.and(holds.clone().is_null()),
            });
        }
        plan.selection = stored.selection;
        plan.selection.condition.push(holds);
        Ok(())
    }

    pub(super) fn find_column(&self, word: &Word) -> Option<(&str, Kind)> {
        let wanted = folded(&word.text);
        self.engine.instance_columns().find(|(name, _)| folded(name) == wanted)
    }

    pub(crate) fn column(&self, word: &Word) -> Result<(&str, Kind)> {
        self.find_column(word).ok_or_else(|| {
            let names = self.engine.instance_columns().map(|(name, _)| name);
            self.query.fault(word, unknown("column", &word.text, names))
        })
    }

    /// The distinct columns that `words` name.
    pub(crate) fn columns(&self, words: &[Word]) -> Result<Vec<(String, Kind)>> {
        let named = words.iter().map(|word| self.column(word).map(|(name, kind)| (name.to_owned(), kind)));
        Ok(named.collect::<Result<IndexMap<_, _>>>()?.into_iter().collect())
    }

    /// The plan of `Select`, the solvers whose results it shows, and the columns of the caller's own in it.
    /// `first_key` is a column to sort by before the name, and whether its greatest value comes first.
    /// Unless the plan `is_explained` in SQL, it has formulas in place of texts, for [`Engine::with_contents`].
    pub(crate) fn select(
        &self,
        terms: &[(Word, Term)],
        selection: &Selection,
        first_key: Option<(&str, bool)>,
        is_explained: bool,
    ) -> Result<(LogicalPlanBuilder, Vec<NamedSolver>, Vec<String>)> {
        let mut translation = Translation::new(self, selection.clone());
        let mut columns = IndexSet::new();
        if terms.is_empty() {
            columns.extend(self.engine.instance_columns().map(|(name, _)| instance(name)));
        }
        for (written, term) in terms {
            columns.insert(match folded(&written.text).as_str() {
                "hash" => instance(&self.engine.built_in_column("sha256")),
                CONTENT if !is_explained => instance("formula").alias(CONTENT),
                CONTENT => {
                    let contents = scan(Table::Sources)?.project(["formula", "content"].map(ident))?;
                    translation.selection.join(contents, "formula")?.column("content")
                }
                _ if matches!(term, Term::Call(call) if call.arguments.is_empty()) => {
                    translation.term(written, term)?.0
                }
                _ => translation.term(written, term)?.0.alias(&written.text),
            });
        }
        // The facts of an unreadable file are shown as NULL.
        translation.selection.needs_facts = selection.needs_facts;

        let first_key = first_key.map(|(name, descending)| {
            match self.engine.instance_columns().any(|(known, _)| known == name) {
                true => Ok(instance(name).sort(!descending, false)),
                false => Err(Error::Usage(unknown(
                    "column",
                    name,
                    self.engine.instance_columns().map(|(known, _)| known),
                ))),
            }
        });
        let keys = Vec::from_iter(first_key.transpose()?.into_iter().chain(selection.sort_keys()));
        let rows = match selection.order.is_empty() {
            true => translation.selection.rows()?.project(columns)?.sort(keys)?,
            // A key may be any term on the joins, which the columns no longer have.
            false => translation.selection.rows()?.sort(keys)?.project(columns)?,
        };
        Ok((rows, translation.solvers, translation.plugin_columns))
    }
}
