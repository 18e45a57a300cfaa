//! A condition as an expression. It is NULL where a result that it depends on is missing.

use datafusion::functions_aggregate::expr_fn::bool_or;
use datafusion::logical_expr::{Expr, LogicalPlanBuilder, Operator};
use datafusion::prelude::{ident, lit, when};
use progress::{folded, unknown};
use smtlib::{operator_names, standard_name};

use super::named_solver::{capped_outcomes, is_solved};
use super::selection::{Joined, all, junction};
use super::solver_predicates::SolverPredicate;
use super::syntax::{Call, Condition, Word};
use super::{NamedSolver, Planner, SOLVER_PREDICATES, Selection, USES, instance};
use crate::engine::{Engine, Form, Predicate, scan};
use crate::error::{Error, Result};
use crate::store::{Kind, Table};

/// How to read the predicates whose results the query could compute.
#[derive(Clone, Copy)]
pub(super) enum Reading {
    Stored,
    /// As whatever helps the condition most to have this value.
    Assume(bool),
}

pub(super) struct Translation<'a> {
    pub(super) planner: &'a Planner<'a>,
    /// With the joins that the expression needs.
    pub(super) selection: Selection,
    pub(super) solvers: Vec<NamedSolver>,
    pub(super) needs_verdict: bool,
    /// The columns of the caller's own that it uses, in their order.
    pub(super) own_columns: Vec<String>,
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
    Ok(engine.function(predicate)?.call(parameters.iter().map(|name| instance(name)).collect()))
}

impl<'a> Translation<'a> {
    pub(super) fn new(planner: &'a Planner<'a>, selection: Selection) -> Self {
        Translation { planner, selection, solvers: Vec::new(), needs_verdict: false, own_columns: Vec::new() }
    }

    pub(super) fn expression(&mut self, condition: &Condition, reading: Reading) -> Result<Expr> {
        self.selection.needs_facts |=
            matches!(condition, Condition::Call(_) | Condition::Compare { .. } | Condition::Like { .. });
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
                self.of_terms(reading, |own| own.comparison(left, *operator, right))
            }
            (Condition::Like { text, pattern }, _) => self.of_terms(reading, |own| own.like(text, pattern)),
            (Condition::Call(call), _) => self.of_own_columns(reading, |own| own.call(call, reading)),
        }
    }

    /// The condition that `translate` makes, unless its terms need runs and `reading` assumes its value.
    fn of_terms(
        &mut self,
        reading: Reading,
        translate: impl FnOnce(&mut Self) -> Result<Expr>,
    ) -> Result<Expr> {
        let known = self.solvers.len();
        let holds = self.of_own_columns(reading, translate)?;
        let solvers = self.solvers[known..].to_vec();
        match reading {
            Reading::Assume(value) if solvers.iter().any(|solver| solver.is_runnable) => {
                self.assumed(value, &solvers)
            }
            _ => Ok(holds),
        }
    }

    /// The condition that `translate` makes. Where it lacks a value of the caller's, `reading` may assume its own.
    fn of_own_columns(
        &mut self,
        reading: Reading,
        translate: impl FnOnce(&mut Self) -> Result<Expr>,
    ) -> Result<Expr> {
        let known = self.own_columns.len();
        match (translate(self)?, reading) {
            (holds, Reading::Assume(true)) if self.own_columns.len() > known => Ok(holds.is_not_false()),
            (holds, Reading::Assume(false)) if self.own_columns.len() > known => Ok(holds.is_true()),
            (holds, _) => Ok(holds),
        }
    }

    /// The column `name` of the selected instances.
    pub(super) fn column(&mut self, name: &str) -> Expr {
        self.own_columns.extend(self.planner.engine.is_own_column(name).then(|| name.to_owned()));
        instance(name)
    }

    fn assumed(&mut self, value: bool, solvers: &[NamedSolver]) -> Result<Expr> {
        // No run makes up for a missing imported result.
        match solvers.iter().find(|solver| value && !solver.is_runnable) {
            Some(imported) => Ok(imported.join(&mut self.selection)?.has_row()),
            None => Ok(lit(value)),
        }
    }

    /// The solver that `word` names, whose results the condition then needs.
    pub(super) fn solver(&mut self, word: &Word) -> Result<NamedSolver> {
        let solver = self.planner.query.at(word, (self.planner.solver)(&word.text))?;
        self.solvers.push(solver.clone());
        Ok(solver)
    }

    fn call(&mut self, call: &Call, reading: Reading) -> Result<Expr> {
        let (planner, word, query) = (self.planner, &call.name, self.planner.query);
        let is_called = |name: &str| folded(name) == folded(&word.text);
        let is_users_own =
            planner.engine.predicates().find(&word.text).is_some() || planner.column(word).is_ok();
        if let Some(predicate) =
            SOLVER_PREDICATES.iter().find(|predicate| is_called(predicate.name)).filter(|_| !is_users_own)
        {
            query.check_arguments(call, predicate.parameters)?;
            return self.solver_predicate(predicate, &call.arguments, reading);
        }
        if is_called(USES.0) {
            query.check_arguments(call, &["operator"])?;
            return self.uses(&call.arguments[0]);
        }
        let holds = match (planner.engine.predicates().find(&word.text), planner.column(word)) {
            (Some(predicate), _) => predicate_holds(planner.engine, predicate, &mut self.selection)?,
            (None, Ok((name, Kind::Bool))) => self.column(name),
            (None, Ok((name, _))) => {
                return Err(
                    query.fault(word, format!("`{name}` is a column; compare it, as in `{name} > 1`"))
                );
            }
            (None, Err(_)) => return Err(self.no_predicate(word)),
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
        known.extend(SOLVER_PREDICATES.iter().map(|predicate| predicate.name).chain([USES.0]));
        known.extend(
            engine.analyses().map(|(name, _)| name.as_str()).chain(self.planner.own_names.iter().copied()),
        );
        query.fault(word, unknown("predicate", &word.text, known))
    }

    fn uses(&mut self, operator: &Word) -> Result<Expr> {
        let name = standard_name(&operator.text).unwrap_or(&operator.text);
        let nodes = scan(Table::Nodes)?.filter(ident("op").eq(lit(name)))?;
        // Theories that are not built in have operators of any name.
        if standard_name(name).is_none()
            && self.planner.engine.collect(nodes.clone().limit(0, Some(1))?)?.num_rows() == 0
        {
            return Err(self.planner.query.fault(operator, unknown("operator", name, operator_names())));
        }
        self.selection.among(nodes)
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
        let mut rows =
            solvers.iter().map(|solver| solver.join(&mut self.selection)).collect::<Result<Vec<_>>>()?;
        let has_rows = all(rows.iter().map(Joined::has_row));
        if predicate.needs_rivals {
            let rivals = self.rivals(solvers.first())?;
            let holds_for_any =
                [bool_or(is_solved(ident)).alias("is_solved"), bool_or(ident("wrong")).alias("wrong")];
            rows.push(self.selection.join(rivals.aggregate([ident("formula")], holds_for_any)?, "formula")?);
        } else if rows.is_empty() {
            let of_mode = scan(Table::Outcomes)?.filter(ident("mode").eq(lit(self.planner.mode.name())))?;
            let holds_for_any =
                ["disputed", "contradicts_status"].map(|name| bool_or(ident(name)).alias(name));
            rows.push(self.selection.join(of_mode.aggregate([ident("formula")], holds_for_any)?, "formula")?);
        }
        let is_known = if solvers.is_empty() { rows[0].has_row() } else { has_rows };
        Ok(when(is_known, (predicate.holds)(&rows).is_true()).end()?)
    }

    /// The outcomes of the chosen solvers, or else of all, without those of `except`.
    fn rivals(&mut self, except: Option<&NamedSolver>) -> Result<LogicalPlanBuilder> {
        let (chosen, mode) = ((self.planner.chosen)()?, self.planner.mode);
        let are_rivals = match chosen.is_empty() {
            true => ident("is_current").and(ident("mode").eq(lit(mode.name()))),
            false => NamedSolver::own_rows(&Vec::from_iter(&chosen)),
        };
        let is_other = except.map(|own| own.owns_row().is_not_true());
        self.solvers.extend(chosen);
        capped_outcomes(all([are_rivals].into_iter().chain(is_other)), mode, self.planner.time_limit)
    }
}
