//! A condition as an expression. It is NULL where a result that it depends on is missing.

use datafusion::functions_aggregate::expr_fn::bool_or;
use datafusion::logical_expr::{Expr, Operator, binary_expr};
use datafusion::prelude::{ident, lit, when};
use progress::{folded, unknown};
use smtlib::{operator_names, standard_name};

use super::selection::{Joined, all, junction};
use super::solver_predicates::SolverPredicate;
use super::syntax::{Call, Comparison, Condition, Word};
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
    planner: &'a Planner<'a>,
    /// With the joins that the expression needs.
    pub(super) selection: Selection,
    pub(super) solvers: Vec<NamedSolver>,
    pub(super) needs_verdict: bool,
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
        Translation { planner, selection, solvers: Vec::new(), needs_verdict: false }
    }

    pub(super) fn expression(&mut self, condition: &Condition, reading: Reading) -> Result<Expr> {
        self.selection.needs_facts |= matches!(condition, Condition::Call(_) | Condition::Compare { .. });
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
            (Condition::Compare { column, operator, value }, _) => self.comparison(column, *operator, value),
            (Condition::Call(call), _) => self.call(call, reading),
        }
    }

    fn comparison(&self, column: &Word, comparison: Comparison, value: &Word) -> Result<Expr> {
        let ((name, kind), text, query) =
            (self.planner.column(column)?, value.text.as_str(), self.planner.query);
        let wrong =
            |what: &str| query.fault(value, format!("`{name}` is compared with {what}, not with `{text}`"));
        let operator = match (comparison, kind) {
            // A missing `:status` or logic differs from every text.
            (Comparison::Equal, Kind::Text) => Operator::IsNotDistinctFrom,
            (Comparison::Different, Kind::Text) => Operator::IsDistinctFrom,
            (_, Kind::Text) => {
                return Err(query.fault(column, format!("`{name}` is text, which only = and != compare")));
            }
            (Comparison::Equal, _) => Operator::Eq,
            (Comparison::Different, _) => Operator::NotEq,
            (Comparison::Less, _) => Operator::Lt,
            (Comparison::AtMost, _) => Operator::LtEq,
            (Comparison::AtLeast, _) => Operator::GtEq,
            (Comparison::Greater, _) => Operator::Gt,
        };
        let value = match (kind, text.parse::<i64>(), text.parse::<f64>()) {
            (Kind::Text, ..) => lit(text),
            (Kind::Bool, ..) => {
                lit(text.to_lowercase().parse::<bool>().map_err(|_| wrong("True or False"))?)
            }
            (_, Ok(integer), _) => lit(integer),
            (_, _, Ok(number)) if number.is_finite() => lit(number),
            _ => return Err(wrong("a number")),
        };
        Ok(binary_expr(instance(name), operator, value))
    }

    fn call(&mut self, call: &Call, reading: Reading) -> Result<Expr> {
        let (planner, word, query) = (self.planner, &call.name, self.planner.query);
        let is_called = |name: &str| folded(name) == folded(&word.text);
        if let Some(predicate) = SOLVER_PREDICATES.iter().find(|predicate| is_called(predicate.name)) {
            query.check_arguments(call, predicate.parameters)?;
            return self.solver_predicate(predicate, &call.arguments, reading);
        }
        if is_called(USES.0) {
            query.check_arguments(call, &["operator"])?;
            return self.uses(&call.arguments[0]);
        }
        let holds = match (planner.engine.predicates().find(&word.text), planner.column(word)) {
            (Some(predicate), _) => predicate_holds(planner.engine, predicate, &mut self.selection)?,
            (None, Ok((name, Kind::Bool))) => instance(name),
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
        known.extend(engine.analyses().map(|(name, _)| name.as_str()));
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
        let solver = |word: &Word| self.planner.query.at(word, (self.planner.solver)(&word.text));
        let solvers = arguments.iter().map(solver).collect::<Result<Vec<_>>>()?;
        let may_run = solvers.is_empty() || solvers.iter().any(|solver| solver.is_runnable);
        self.needs_verdict |= predicate.judged && may_run;
        self.solvers.extend(solvers.iter().cloned());
        if may_run && let Reading::Assume(value) = reading {
            // No run makes up for a missing imported result.
            return match solvers.iter().find(|solver| value && !solver.is_runnable) {
                Some(imported) => Ok(imported.join(&mut self.selection)?.has_row()),
                None => Ok(lit(value)),
            };
        }
        let mut rows =
            solvers.iter().map(|solver| solver.join(&mut self.selection)).collect::<Result<Vec<_>>>()?;
        if rows.is_empty() {
            let of_mode = scan(Table::Outcomes)?.filter(ident("mode").eq(lit(self.planner.mode.name())))?;
            let holds_for_any =
                ["disputed", "contradicts_status"].map(|name| bool_or(ident(name)).alias(name));
            let verdicts = of_mode.aggregate([ident("formula")], holds_for_any)?;
            rows.push(self.selection.join(verdicts, "formula")?);
        }
        Ok(when(all(rows.iter().map(Joined::has_row)), (predicate.holds)(&rows).is_true()).end()?)
    }
}
