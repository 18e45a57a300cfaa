//! A condition as an expression. It is NULL where a result that it depends on is missing.

use datafusion::functions_aggregate::expr_fn::bool_or;
use datafusion::logical_expr::{Expr, LogicalPlanBuilder, Operator};
use datafusion::prelude::{ident, lit, when};
use results::{Answer, Coverage};
use wording::{folded, unknown};

use super::patterns::{COUNT_OF_MATCHES, USES};
use super::selection::Joined;
use super::solver_predicates::{Rivals, SolverPredicate};
use super::syntax::{Call, Condition, Word};
use super::{Planner, SOLVER_PREDICATES, Selection, TERM_PREDICATES, TRIAL_PREDICATES, instance};
use crate::engine::patterns::MATCHES;
use crate::engine::{
    Engine, Form, NamedSolver, Predicate, all, has_purpose, is_wanted, junction, query_standings, scan,
};
use crate::error::{Error, Result};
use crate::store::{Kind, Table};

/// The columns that even an unreadable file has.
const KNOWN_OF_ANY_FILE: [&str; 6] = ["name", "benchmark", "track", "file", "family", "error"];

/// How to read the predicates whose results the query could compute.
#[derive(Clone, Copy)]
pub(super) enum Reading {
    Stored,
    /// As whatever helps the condition most to have this value.
    Assume(bool),
}

pub(super) struct Translation<'a> {
    pub(super) planner: &'a Planner<'a>,
    /// The instances that the condition is to narrow.
    pub(super) before: Selection,
    /// With the joins that the expression needs.
    pub(super) selection: Selection,
    pub(super) solvers: Vec<NamedSolver>,
    pub(super) needs_verdict: bool,
    /// The columns of the caller's own that it uses, in their order.
    pub(super) plugin_columns: Vec<String>,
}

/// A predicate file as an expression on `selection`, which gets the join that it needs.
pub(crate) fn predicate_holds(
    engine: &Engine,
    predicate: &Predicate,
    selection: &mut Selection,
) -> Result<Expr> {
    let Form::Function(parameters) = engine.prepare(predicate)? else {
        return selection.among(engine.scan_view(predicate)?);
    };
    let columns = || engine.instance_columns().map(|(name, _)| name);
    if let Some(name) = parameters.iter().find(|name| !columns().any(|column| column == *name)) {
        return Err(
            predicate.fault(format!("a parameter is named {name}: {}", unknown("column", name, columns())))
        );
    }
    let argument = |name: &String| {
        instance(&if predicate.is_built_in() { engine.built_in_column(name) } else { name.clone() })
    };
    Ok(engine.function(predicate)?.call(parameters.iter().map(argument).collect()))
}

impl<'a> Translation<'a> {
    pub(super) fn new(planner: &'a Planner<'a>, selection: Selection) -> Self {
        Translation {
            planner,
            before: selection.clone(),
            selection,
            solvers: Vec::new(),
            needs_verdict: false,
            plugin_columns: Vec::new(),
        }
    }

    pub(super) fn expression(&mut self, condition: &Condition, reading: Reading) -> Result<Expr> {
        let mut joined = |operands: &[Condition], operator| {
            let operands = operands.iter().map(|operand| self.expression(operand, reading));
            Ok(junction(operands.collect::<Result<_>>()?, operator))
        };
        match (condition, reading) {
            (Condition::Constant(value), _) => Ok(lit(*value)),
            (Condition::And(operands), _) => joined(operands, Operator::And),
            (Condition::Or(operands), _) => joined(operands, Operator::Or),
            (Condition::Not(inner), Reading::Stored) => Ok(!self.expression(inner, reading)?),
            (Condition::Not(inner), Reading::Assume(value)) => {
                Ok(!self.expression(inner, Reading::Assume(!value))?)
            }
            (Condition::Compare { left, operator, right }, _) => {
                self.of_terms(reading, |translation| translation.comparison(left, *operator, right))
            }
            (Condition::Like { text, pattern, ignores_case }, _) => {
                self.of_terms(reading, |translation| translation.like(text, pattern, *ignores_case))
            }
            (Condition::Call(call), _) => {
                self.of_plugin_columns(reading, |translation| translation.call(call, reading))
            }
        }
    }

    /// The condition that `translate` makes, unless its terms need runs and `reading` assumes its value.
    fn of_terms(
        &mut self,
        reading: Reading,
        translate: impl FnOnce(&mut Self) -> Result<Expr>,
    ) -> Result<Expr> {
        let known = self.solvers.len();
        let holds = self.of_plugin_columns(reading, translate)?;
        let solvers = self.solvers[known..].to_vec();
        match reading {
            Reading::Assume(value) if solvers.iter().any(|solver| solver.is_runnable) => {
                self.assumed(value, &solvers)
            }
            _ => Ok(holds),
        }
    }

    /// The condition that `translate` makes. A plugin's column may not be computed yet, and `reading` then says
    /// which value to assume.
    fn of_plugin_columns(
        &mut self,
        reading: Reading,
        translate: impl FnOnce(&mut Self) -> Result<Expr>,
    ) -> Result<Expr> {
        let known = self.plugin_columns.len();
        match (translate(self)?, reading) {
            (holds, Reading::Assume(true)) if self.plugin_columns.len() > known => Ok(holds.is_not_false()),
            (holds, Reading::Assume(false)) if self.plugin_columns.len() > known => Ok(holds.is_true()),
            (holds, _) => Ok(holds),
        }
    }

    /// The column `name` of the selected instances.
    pub(super) fn column(&mut self, name: &str) -> Expr {
        self.selection.needs_facts |= !KNOWN_OF_ANY_FILE.contains(&name);
        self.plugin_columns.extend(self.planner.engine.is_plugin_column(name).then(|| name.to_owned()));
        instance(name)
    }

    fn assumed(&mut self, value: bool, solvers: &[NamedSolver]) -> Result<Expr> {
        // We assume the best or the worst of the runs that could still be done. Those of an imported solver cannot,
        // so the best case holds only where that solver has a result already.
        match solvers.iter().find(|solver| value && !solver.is_runnable) {
            Some(imported) => Ok(self.standings(std::slice::from_ref(imported))?[0].has_row()),
            None => Ok(lit(value)),
        }
    }

    /// The solver that `word` names, whose results the condition then needs.
    pub(super) fn solver(&mut self, word: &Word) -> Result<NamedSolver> {
        let solver = self.planner.query.at(word, (self.planner.solver)(&word.text))?;
        self.solvers.push(solver.clone());
        Ok(solver)
    }

    /// The one time limit for `solvers` and the chosen ones.
    fn limit(&self, solvers: &[NamedSolver]) -> Result<Option<f64>> {
        (self.planner.limit_of)(&[solvers, &(self.planner.chosen)()?].concat(), &self.before)
    }

    /// Joins the standings of each of `solvers`.
    pub(super) fn standings(&mut self, solvers: &[NamedSolver]) -> Result<Vec<Joined>> {
        let limit = self.limit(solvers)?;
        solvers
            .iter()
            .map(|solver| self.selection.join_standings(self.planner.engine, solver, limit))
            .collect()
    }

    fn call(&mut self, call: &Call, reading: Reading) -> Result<Expr> {
        let planner = self.planner;
        let word = &call.name;
        let query = self.planner.query;
        let is_called = |name: &str| folded(name) == folded(&word.text);
        let is_defined_by_user =
            planner.engine.predicates().find(&word.text).is_some() || planner.find_column(word).is_some();
        if let Some(predicate) = SOLVER_PREDICATES
            .iter()
            .find(|predicate| is_called(predicate.name))
            .filter(|_| !is_defined_by_user)
        {
            query.check_arguments(call, predicate.parameters)?;
            return self.solver_predicate(predicate, &call.arguments, reading);
        }
        if let Some(predicate) = TRIAL_PREDICATES
            .iter()
            .find(|predicate| is_called(predicate.name))
            .filter(|_| !is_defined_by_user)
        {
            query.check_arguments(call, &["solver"])?;
            return self.trial_predicate(predicate, &call.arguments[0], reading);
        }
        self.selection.needs_facts = true;
        if is_called(USES) && !is_defined_by_user {
            query.check_arguments(call, &["operator"])?;
            return self.uses(&call.arguments[0]);
        } else if is_called(MATCHES) && !is_defined_by_user {
            return self.matches(call);
        } else if is_called(COUNT_OF_MATCHES) && !is_defined_by_user {
            return Err(query.fault(word, "this is a number; compare it, as in `matchCount('P') > 1`"));
        }
        let holds = match (planner.engine.predicates().find(&word.text), planner.find_column(word)) {
            (Some(predicate), _) => predicate_holds(planner.engine, predicate, &mut self.selection)?,
            (None, Some((name, Kind::Bool))) => self.column(name),
            (None, Some((name, _))) => {
                return Err(
                    query.fault(word, format!("`{name}` is a column; compare it, as in `{name} > 1`"))
                );
            }
            (None, None) => return Err(self.no_predicate(word)),
        };
        query.check_arguments(call, &[]).map(|()| holds)
    }

    /// Says what is wrong with the file that was to define `word`, or else which predicate is nearest.
    fn no_predicate(&self, word: &Word) -> Error {
        let Planner { query, engine, .. } = self.planner;
        let predicates = engine.predicates();
        if let Some((_, fault)) =
            predicates.faulty.iter().find(|(stem, _)| folded(stem) == folded(&word.text))
        {
            return query.fault(word, fault);
        }
        let mut known: Vec<&str> = predicates.usable.iter().flat_map(Predicate::spellings).collect();
        known.extend(
            SOLVER_PREDICATES
                .iter()
                .map(|predicate| predicate.name)
                .chain(TERM_PREDICATES.map(|(name, ..)| name)),
        );
        known.extend(TRIAL_PREDICATES.map(|predicate| predicate.name));
        known.extend(
            engine.analyses().map(|(name, _)| name.as_str()).chain(self.planner.user_names.iter().copied()),
        );
        query.fault(word, unknown("predicate", &word.text, known))
    }

    fn solver_predicate(
        &mut self,
        predicate: &SolverPredicate,
        arguments: &[Word],
        reading: Reading,
    ) -> Result<Expr> {
        let solvers = arguments.iter().map(|word| self.solver(word)).collect::<Result<Vec<_>>>()?;
        let may_run = solvers.is_empty() || solvers.iter().any(|solver| solver.is_runnable);
        self.needs_verdict |= predicate.judged && may_run;
        if may_run && let Reading::Assume(value) = reading {
            return self.assumed(value, &solvers);
        }
        let mut rows = if solvers.is_empty() { Vec::new() } else { self.standings(&solvers)? };
        let has_rows = all(rows.iter().map(Joined::has_row));
        if predicate.rivals == Rivals::Answers {
            let opposites = self.opposite_answers()?;
            rows.push(self.selection.join(opposites, "formula")?);
        } else if predicate.rivals != Rivals::Nothing {
            let (are_rivals, limit) = self.rivals(predicate.rivals, solvers.first())?;
            let rivals = self.planner.engine.standings(are_rivals, self.planner.purpose, limit)?;
            let holds_for_any = ["correct", "wrong"].map(|name| bool_or(ident(name)).alias(name));
            rows.push(self.selection.join(rivals.aggregate([ident("formula")], holds_for_any)?, "formula")?);
        } else if rows.is_empty() {
            let of_mode = scan(Table::Outcomes)?.filter(has_purpose(self.planner.purpose))?;
            let holds_for_any =
                ["disputed", "contradicts_status"].map(|name| bool_or(ident(name)).alias(name));
            rows.push(self.selection.join(of_mode.aggregate([ident("formula")], holds_for_any)?, "formula")?);
        }
        let is_known = if solvers.is_empty() { rows[0].has_row() } else { has_rows };
        Ok(when(is_known, (predicate.holds)(&rows).is_true()).end()?)
    }

    /// For each formula, whether the rivals give `opposite` answers to one of its queries.
    fn opposite_answers(&mut self) -> Result<LogicalPlanBuilder> {
        let Planner { engine, purpose, .. } = *self.planner;
        let (are_rivals, limit) = self.rivals(Rivals::Answers, None)?;
        let says = |answer: Answer| ident("result").eq(lit(answer.name()));
        let answers = |rows: LogicalPlanBuilder, query: Expr, counts: Expr| {
            let said = Answer::DECIDED.map(|answer| says(answer).and(counts.clone()).alias(answer.name()));
            rows.project([ident("formula"), query.alias("query")].into_iter().chain(said))
        };
        let mut said = answers(
            engine.standings(are_rivals.clone(), purpose, limit)?,
            lit(1_i64),
            ident("coverage").eq(lit(Coverage::One.name())),
        )?;
        if engine.has_query_outcomes()? {
            said = said
                .union(
                    answers(query_standings(are_rivals, purpose, limit)?, ident("query"), lit(true))?
                        .build()?,
                )?
                .alias("said")?;
        }
        let are_both_said =
            Answer::DECIDED.map(|answer| bool_or(ident(answer.name())).alias(format!("some_{answer}")));
        let by_query = said.aggregate(["formula", "query"].map(ident), are_both_said)?.alias("by_query")?;
        Ok(by_query.aggregate(
            [ident("formula")],
            [bool_or(ident("some_sat").and(ident("some_unsat"))).alias("opposite")],
        )?)
    }

    /// Whether an outcome is of the chosen solvers, or else of any, but not of `except`; and their time limit.
    ///
    /// Only the successes of chosen solvers are compared under one limit. All solvers of a store have none in common, and the
    /// short runs of one must not hide the faults of another. There each outcome stands under its own, unless one is asked for.
    fn rivals(&mut self, wanted: Rivals, except: Option<&NamedSolver>) -> Result<(Expr, Option<f64>)> {
        let chosen = (self.planner.chosen)()?;
        let purpose = self.planner.purpose;
        let are_rivals = match chosen.is_empty() {
            true => is_wanted(purpose, &results::Wanted::Latest(self.planner.feeding)),
            false => NamedSolver::rows_of_any(&Vec::from_iter(&chosen)),
        };
        let is_other = except.map(|solver| solver.owns_row().is_not_true());
        let limit = match chosen.is_empty() || wanted != Rivals::Successes {
            true => self.planner.time_limit,
            false => self.limit(except.map(std::slice::from_ref).unwrap_or_default())?,
        };
        self.solvers.extend(chosen);
        Ok((all([are_rivals].into_iter().chain(is_other)), limit))
    }
}
