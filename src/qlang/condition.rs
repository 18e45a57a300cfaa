//! A condition as an SQL expression. It is NULL where a result that it depends on is missing.

use super::syntax::{Call, Condition, Word};
use super::{Entrant, Planner, SOLVER_PREDICATES, Selection, USES, solver_predicates::SolverPredicate};
use crate::engine::{Engine, Form, Predicate, literal};
use crate::error::{Error, Result, folded, unknown};
use crate::smtlib::{operator_names, standard_name};
use crate::store::Kind;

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
    pub(super) solvers: Vec<Entrant>,
    pub(super) judged: bool,
}

/// A predicate file as an expression on `selection`, which gets the join that it needs.
pub(crate) fn predicate_sql(
    engine: &Engine,
    predicate: &Predicate,
    selection: &mut Selection,
) -> Result<String> {
    let Form::Function(parameters) = engine.prepare(predicate)? else {
        return Ok(selection.among(&format!("\"{}\"", predicate.name)));
    };
    let columns = || engine.instance_columns().map(|(name, _)| name);
    let argument = |name: &String| -> Result<String, Error> {
        let known = columns().any(|column| column == name);
        known.then(|| format!("i.\"{name}\"")).ok_or_else(|| {
            predicate.fault(format!("a parameter is named {name}: {}", unknown("column", name, columns())))
        })
    };
    Ok(format!(
        "{}({})",
        predicate.name,
        parameters.iter().map(argument).collect::<Result<Vec<_>>>()?.join(", ")
    ))
}

impl<'a> Translation<'a> {
    pub(super) fn new(planner: &'a Planner<'a>, selection: Selection) -> Self {
        Translation { planner, selection, solvers: Vec::new(), judged: false }
    }

    pub(super) fn sql(&mut self, condition: &Condition, reading: Reading) -> Result<String> {
        self.selection.needs_facts |= matches!(condition, Condition::Call(_) | Condition::Compare { .. });
        let mut joined = |operands: &[Condition], operator| {
            Ok(format!(
                "({})",
                operands
                    .iter()
                    .map(|operand| self.sql(operand, reading))
                    .collect::<Result<Vec<_>>>()?
                    .join(operator)
            ))
        };
        match condition {
            Condition::Constant(value) => Ok(value.to_string()),
            Condition::And(operands) => joined(operands, " AND "),
            Condition::Or(operands) => joined(operands, " OR "),
            Condition::Not(inner) => {
                let reading =
                    if let Reading::Assume(value) = reading { Reading::Assume(!value) } else { reading };
                Ok(format!("(NOT {})", self.sql(inner, reading)?))
            }
            Condition::Compare { column, operator, value } => self.comparison(column, operator, value),
            Condition::Call(call) => self.call(call, reading),
        }
    }

    fn comparison(&self, column: &Word, operator: &str, value: &Word) -> Result<String> {
        let ((name, kind), text) = (self.planner.column(column)?, value.text.as_str());
        let wrong = |what: &str| {
            self.planner.query.fault(value, format!("`{name}` is compared with {what}, not with `{text}`"))
        };
        let value = match (kind, text.parse::<i64>(), text.parse::<f64>()) {
            // A missing `:status` or logic differs from every text.
            (Kind::Text, ..) if operator == "=" => {
                return Ok(format!("(i.\"{name}\" IS NOT DISTINCT FROM {})", literal(text)));
            }
            (Kind::Text, ..) if operator == "<>" => {
                return Ok(format!("(i.\"{name}\" IS DISTINCT FROM {})", literal(text)));
            }
            (Kind::Text, ..) => {
                return Err(self
                    .planner
                    .query
                    .fault(column, format!("`{name}` is text, which only = and != compare")));
            }
            (Kind::Bool, ..) => {
                text.to_lowercase().parse::<bool>().map_err(|_| wrong("True or False"))?.to_string()
            }
            (_, Ok(integer), _) => integer.to_string(),
            (_, _, Ok(number)) if number.is_finite() => format!("{number:e}"),
            _ => return Err(wrong("a number")),
        };
        Ok(format!("(i.\"{name}\" {operator} {value})"))
    }

    fn call(&mut self, call: &Call, reading: Reading) -> Result<String> {
        let (planner, word) = (self.planner, &call.name);
        let (query, predicates) = (planner.query, planner.engine.predicates());
        let is = |name: &str| folded(name) == folded(&word.text);
        if let Some(predicate) = SOLVER_PREDICATES.iter().find(|predicate| is(predicate.name)) {
            query.check_arguments(call, predicate.parameters)?;
            return self.solver_predicate(predicate, &call.arguments, reading);
        }
        if is(USES.0) {
            query.check_arguments(call, &["operator"])?;
            return self.uses(&call.arguments[0]);
        }
        let sql = match (predicates.find(&word.text), planner.column(word)) {
            (Some(predicate), _) => predicate_sql(planner.engine, predicate, &mut self.selection)?,
            (None, Ok((name, Kind::Bool))) => format!("i.\"{name}\""),
            (None, Ok((name, _))) => {
                return Err(
                    query.fault(word, format!("`{name}` is a column; compare it, as in `{name} > 1`"))
                );
            }
            (None, Err(_)) => {
                let fault =
                    predicates.faulty.iter().find(|(stem, _)| is(stem)).map(|(_, fault)| fault.clone());
                let known = predicates
                    .usable
                    .iter()
                    .flat_map(Predicate::spellings)
                    .chain(SOLVER_PREDICATES.iter().map(|each| each.name));
                let analyses = planner.engine.analyses().map(|(name, _)| name.as_str());
                return Err(query.fault(
                    word,
                    fault.unwrap_or_else(|| {
                        unknown("predicate", &word.text, known.chain([USES.0]).chain(analyses))
                    }),
                ));
            }
        };
        query.check_arguments(call, &[]).map(|()| sql)
    }

    fn uses(&mut self, operator: &Word) -> Result<String> {
        let nodes = |name: &str| format!("nodes WHERE op = {}", literal(name));
        let name = standard_name(&operator.text).unwrap_or(&operator.text);
        // Theories that are not built in have operators of any name.
        if standard_name(name).is_none()
            && self.planner.engine.collect(&format!("SELECT 1 FROM {} LIMIT 1", nodes(name)))?.num_rows() == 0
        {
            return Err(self.planner.query.fault(operator, unknown("operator", name, operator_names())));
        }
        Ok(self.selection.among(&nodes(name)))
    }

    fn solver_predicate(
        &mut self,
        predicate: &SolverPredicate,
        arguments: &[Word],
        reading: Reading,
    ) -> Result<String> {
        let entrant = |word: &Word| self.planner.query.at(word, (self.planner.entrant)(&word.text));
        let entrants = arguments.iter().map(entrant).collect::<Result<Vec<_>>>()?;
        let runnable = entrants.is_empty() || entrants.iter().any(|entrant| entrant.runnable);
        self.judged |= predicate.judged && runnable;
        self.solvers.extend(entrants.iter().cloned());
        if let (Reading::Assume(value), true) = (reading, runnable) {
            // No run makes up for a missing imported result.
            let stored = entrants
                .iter()
                .filter(|entrant| value && !entrant.runnable)
                .map(|entrant| entrant.join(&mut self.selection));
            return Ok(stored
                .into_iter()
                .next()
                .map_or_else(|| value.to_string(), |alias| format!("({alias}.formula IS NOT NULL)")));
        }
        let mut aliases: Vec<String> =
            entrants.iter().map(|entrant| entrant.join(&mut self.selection)).collect();
        if aliases.is_empty() {
            aliases.push(
                self.selection
                    .join("SELECT DISTINCT formula, verdict, disputed FROM outcomes".into(), "formula"),
            );
        }
        let sql = aliases.iter().enumerate().fold(predicate.sql.to_owned(), |sql, (index, alias)| {
            sql.replace(&format!("{{{index}}}"), alias)
        });
        let present: Vec<String> =
            aliases.iter().map(|alias| format!("{alias}.formula IS NOT NULL")).collect();
        Ok(format!("CASE WHEN {} THEN ({sql}) IS TRUE END", present.join(" AND ")))
    }
}
