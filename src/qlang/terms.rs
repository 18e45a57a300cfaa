//! Terms and comparisons as expressions.

use datafusion::arrow::datatypes::DataType;
use datafusion::functions::core::expr_fn::nullif;
use datafusion::logical_expr::{Expr, Operator, binary_expr};
use datafusion::prelude::{cast, lit};
use foldhash::HashSet;
use results::{Answer, Standing};
use wording::{folded, nearest, unknown};

use super::condition::Translation;
use super::syntax::{Call, Comparison, Operand, Term, Word};
use crate::error::Result;
use crate::store::{Columns, Kind, Table};

/// A column of a solver's outcome, which QLANG calls like a function.
pub(crate) struct SolverValue {
    pub(crate) name: &'static str,
    pub(crate) about: &'static str,
    kind: Kind,
}

pub(crate) const SOLVER_VALUES: [SolverValue; 3] = [
    SolverValue {
        name: "seconds",
        about: "The solver's wall time, to compare, to calculate with or to select",
        kind: Kind::Float,
    },
    SolverValue { name: "result", about: "The solver's answer, to compare or to select", kind: Kind::Text },
    SolverValue {
        name: "standing",
        about: "`correct`, `wrong`, `disputed` or `unsolved`, to compare or to select",
        kind: Kind::Text,
    },
];

/// These have few values, so a value that no instance has is most likely mistyped.
const CHECKED_COLUMNS: [&str; 3] = ["logic", "family", "status"];

fn is_number(kind: Kind) -> bool {
    matches!(kind, Kind::Int | Kind::Float)
}

fn number(text: &str) -> Option<(Expr, Kind)> {
    let float = || {
        text.parse::<f64>().ok().filter(|number| number.is_finite()).map(|number| (lit(number), Kind::Float))
    };
    text.parse::<i64>().ok().map(|integer| (lit(integer), Kind::Int)).or_else(float)
}

fn is_count_of_matches(call: &Call) -> bool {
    folded(&call.name.text) == folded(super::patterns::COUNT_OF_MATCHES) && !call.arguments.is_empty()
}

fn is_solver_value(term: &Term) -> bool {
    matches!(term, Term::Call(call) if !call.arguments.is_empty() && !is_count_of_matches(call))
}

impl Translation<'_> {
    /// `written` is where the whole term stands.
    pub(super) fn term(&mut self, written: &Word, term: &Term) -> Result<(Expr, Kind)> {
        let query = self.planner.query;
        match term {
            Term::Number(word) => number(&word.text).ok_or_else(|| query.fault(word, "this is no number")),
            Term::Call(call) if is_count_of_matches(call) => Ok((self.count_of_matches(call)?, Kind::Int)),
            Term::Call(call)
                if folded(&call.name.text) == crate::engine::patterns::MATCHES
                    && !call.arguments.is_empty() =>
            {
                Ok((self.matches(call)?, Kind::Bool))
            }
            Term::Call(call) if !call.arguments.is_empty() => self.solver_value(call),
            Term::Call(call) => match self.planner.column(&call.name) {
                Ok((name, kind)) => Ok((self.column(name), kind)),
                Err(_) if SOLVER_VALUES.iter().any(|value| value.name == folded(&call.name.text)) => {
                    self.solver_value(call)
                }
                Err(error) => Err(error),
            },
            Term::Arithmetic(first, rest) => {
                // In floats nothing overflows, and `7 / 2` is 3.5.
                let mut operand = |term| match self.term(written, term)? {
                    (value, kind) if is_number(kind) => Ok(cast(value, DataType::Float64)),
                    _ => Err(query.fault(written, "only numbers can be calculated with")),
                };
                let mut value = operand(first)?;
                for (sign, term) in rest {
                    value = match sign {
                        '+' => value + operand(term)?,
                        '-' => value - operand(term)?,
                        '*' => value * operand(term)?,
                        _ => value / nullif(operand(term)?, lit(0.0)),
                    };
                }
                Ok((value, Kind::Float))
            }
        }
    }

    fn solver_value(&mut self, call: &Call) -> Result<(Expr, Kind)> {
        let query = self.planner.query;
        let value = query.find("function", &call.name, &SOLVER_VALUES, |value| value.name)?;
        query.check_arguments(call, &["solver"])?;
        let solver = self.solver(&call.arguments[0])?;
        Ok((self.standings(&[solver])?[0].column(value.name), value.kind))
    }

    pub(super) fn comparison(
        &mut self,
        (written, term): &(Word, Term),
        comparison: Comparison,
        right: &Operand,
    ) -> Result<Expr> {
        let (left, kind) = self.term(written, term)?;
        let query = self.planner.query;
        let name =
            left.try_as_col().filter(|_| !is_solver_value(term)).map_or(&written.text, |column| &column.name);
        let text = &right.word.text;
        let wrong = |what: &str| {
            query.fault(&right.word, format!("`{name}` is compared with {what}, not with `{text}`"))
        };
        let (value, value_kind) = match (kind, &right.term) {
            (_, Some(term)) if is_solver_value(term) => self.term(&right.word, term)?,
            (Kind::Text, _) if is_solver_value(term) => (lit(self.value_for(term, &right.word)?), kind),
            (Kind::Text, _) => self.check_value(name, text).map(|()| (lit(text), kind))?,
            (Kind::Bool, _) => {
                (lit(text.to_lowercase().parse::<bool>().map_err(|_| wrong("True or False"))?), kind)
            }
            (_, Some(Term::Call(call)))
                if call.arguments.is_empty() && self.planner.find_column(&call.name).is_none() =>
            {
                number(text).ok_or_else(|| wrong("a number"))?
            }
            (_, Some(term)) => self.term(&right.word, term)?,
            (_, None) => number(text).ok_or_else(|| wrong("a number"))?,
        };
        if kind != value_kind && !(is_number(kind) && is_number(value_kind)) {
            return Err(wrong(if is_number(kind) { "a number" } else { "a value of its own kind" }));
        }
        // A missing `:status` or logic differs from every text, but a missing result decides nothing.
        let is_text_column =
            kind == Kind::Text && !is_solver_value(term) && !right.term.as_ref().is_some_and(is_solver_value);
        let operator = match comparison {
            Comparison::Equal if is_text_column => Operator::IsNotDistinctFrom,
            Comparison::Different if is_text_column => Operator::IsDistinctFrom,
            Comparison::Equal => Operator::Eq,
            Comparison::Different => Operator::NotEq,
            _ if kind == Kind::Text => {
                return Err(query.fault(written, format!("`{name}` is text, which only = and != compare")));
            }
            Comparison::Less => Operator::Lt,
            Comparison::AtMost => Operator::LtEq,
            Comparison::AtLeast => Operator::GtEq,
            Comparison::Greater => Operator::Gt,
        };
        Ok(binary_expr(left, operator, value))
    }

    pub(super) fn like(
        &mut self,
        (written, term): &(Word, Term),
        pattern: &Word,
        ignores_case: bool,
    ) -> Result<Expr> {
        let fits = |text: Expr| {
            if ignores_case { text.ilike(lit(&pattern.text)) } else { text.like(lit(&pattern.text)) }
        };
        match self.term(written, term)? {
            (text, Kind::Text) if is_solver_value(term) => Ok(fits(text)),
            (text, Kind::Text) => Ok(fits(text).is_true()),
            _ => Err(self
                .planner
                .query
                .fault(written, format!("`Like` needs text, and `{}` is none", written.text))),
        }
    }

    /// The answer or the standing that `word` names, whichever `term` gives.
    fn value_for(&self, term: &Term, word: &Word) -> Result<&'static str> {
        let (what, known): (_, Vec<&str>) = match term {
            Term::Call(call) if folded(&call.name.text) == "standing" => {
                ("standing", Standing::ALL.iter().map(|standing| standing.name()).collect())
            }
            _ => ("result", Answer::ALL.iter().map(|answer| answer.name()).collect()),
        };
        let found = known.iter().copied().find(|name| name.eq_ignore_ascii_case(&word.text));
        found.ok_or_else(|| self.planner.query.fault(word, unknown(what, &word.text, known)))
    }

    /// Warns if no instance has `value` in `column`.
    fn check_value(&self, column: &str, value: &str) -> Result<()> {
        let engine = self.planner.engine;
        if self.planner.is_repeated
            || !CHECKED_COLUMNS.contains(&column)
            || engine.built_in_column(column) != column
        {
            return Ok(());
        }
        let mut known: HashSet<String> = HashSet::default();
        for part in engine.snapshot.parts(Table::Instances)? {
            let batch = part.read(&[column])?;
            let mut values: Vec<&str> = (0..batch.num_rows()).filter_map(batch.texts(column)).collect();
            values.dedup();
            if values.contains(&value) {
                return Ok(());
            }
            known.extend(values.into_iter().map(String::from));
        }
        let near = nearest(value, std::collections::BTreeSet::from_iter(known));
        let hint = near.map(|near| format!("; the nearest is `{near}`")).unwrap_or_default();
        engine.progress().warn(&format!("no instance has the {column} `{value}`{hint}"));
        Ok(())
    }
}
