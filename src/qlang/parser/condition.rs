//! Conditions, and the terms that they compare.

use super::super::syntax::{Comparison, Condition, Operand, Term, Word};
use super::{Parser, ends_argument};
use crate::error::Result;

const MAX_DEPTH: usize = 100;
const MAX_PREDICATES: usize = 1000;

/// The operands of one sum or product.
const MAX_OPERANDS: usize = 100;

/// No sign comes after one that it starts with.
const COMPARISONS: [(&str, Comparison); 8] = [
    ("<=", Comparison::AtMost),
    (">=", Comparison::AtLeast),
    ("!=", Comparison::Different),
    ("<>", Comparison::Different),
    ("==", Comparison::Equal),
    ("=", Comparison::Equal),
    ("<", Comparison::Less),
    (">", Comparison::Greater),
];

impl Parser<'_> {
    fn joined(
        &mut self,
        keyword: &str,
        join: fn(Vec<Condition>) -> Condition,
        operand: impl Fn(&mut Self) -> Result<Condition>,
    ) -> Result<Condition> {
        let mut operands = vec![operand(self)?];
        while self.keyword(keyword) {
            operands.push(operand(self)?);
        }
        Ok(if operands.len() == 1 { operands.remove(0) } else { join(operands) })
    }

    pub(super) fn disjunction(&mut self, depth: usize) -> Result<Condition> {
        self.joined("Or", Condition::Or, |parser| {
            parser.joined("And", Condition::And, |parser| parser.operand(depth))
        })
    }

    fn check_depth(&mut self, depth: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            return Err(self.fault(&format!("past the limit of {MAX_DEPTH} levels of nesting")));
        }
        Ok(())
    }

    pub(super) fn operand(&mut self, depth: usize) -> Result<Condition> {
        self.check_depth(depth)?;
        if self.keyword("Not") {
            return Ok(Condition::Not(self.operand(depth + 1)?.into()));
        }
        if !self.is_comparison_ahead(depth) && self.symbol("(") {
            let inner = self.disjunction(depth + 1)?;
            return if self.symbol(")") { Ok(inner) } else { Err(self.expected("`And`, `Or` or `)`")) };
        }
        self.predicates += 1;
        if self.predicates > MAX_PREDICATES {
            return Err(self.fault(&format!("past the limit of {MAX_PREDICATES} predicates")));
        }
        for (word, value) in [("True", true), ("False", false)] {
            if self.keyword(word) {
                return Ok(Condition::Constant(value));
            }
        }
        let left = self.written_term("a predicate or a column", depth)?;
        if let Some(operator) = self.comparison() {
            return Ok(Condition::Compare { left, operator, right: self.right_side(depth)? });
        }
        let ignores_case = self.keyword("ILike");
        if ignores_case || self.keyword("Like") {
            return Ok(Condition::Like {
                ignores_case,
                text: left,
                pattern: self.required("a pattern", ends_argument, &[])?,
            });
        }
        match left.1 {
            Term::Call(call) => Ok(Condition::Call(call)),
            _ => Err(self.expected("a comparison such as `>`")),
        }
    }

    fn comparison(&mut self) -> Option<Comparison> {
        COMPARISONS.into_iter().find(|(typed, _)| self.symbol(typed)).map(|(_, operator)| operator)
    }

    /// A parenthesis may open a condition, or a term as in `(depth + 1) * 2 > 9`.
    fn is_comparison_ahead(&mut self, depth: usize) -> bool {
        let start = self.at;
        let is_ahead = self.term("", depth).is_ok() && self.comparison().is_some();
        self.at = start;
        is_ahead
    }

    /// A term, unless the word that stands here goes on beyond it, as `a-1.smt2` does.
    fn right_side(&mut self, depth: usize) -> Result<Operand> {
        let start = self.at;
        let term = self.written_term("a number", depth);
        let end_of_term = self.at;
        self.at = start;
        match (term, self.required("a number", ends_argument, &[])) {
            (Ok((written, term)), word)
                if word.as_ref().map_or(true, |word| word.span.end <= written.span.end) =>
            {
                self.at = end_of_term;
                Ok(Operand { word: written, term: Some(term) })
            }
            (Err(error), Err(_)) => Err(error),
            (_, word) => Ok(Operand { word: word?, term: None }),
        }
    }

    /// A term with its text. That of a lone name has no quotes.
    pub(super) fn written_term(&mut self, what: &str, depth: usize) -> Result<(Word, Term)> {
        self.rest();
        let start = self.at;
        let term = self.term(what, depth)?;
        let text = self.text[start..self.at].trim_end();
        let written = match &term {
            Term::Call(call) if call.name.span.len() == text.len() => call.name.clone(),
            _ => Word { text: text.into(), span: start..start + text.len() },
        };
        Ok((written, term))
    }

    fn term(&mut self, what: &str, depth: usize) -> Result<Term> {
        self.chain(['+', '-'], |parser| parser.chain(['*', '/'], |parser| parser.factor(what, depth)))
    }

    fn chain(&mut self, signs: [char; 2], operand: impl Fn(&mut Self) -> Result<Term>) -> Result<Term> {
        let first = operand(self)?;
        let mut rest = Vec::new();
        while let Some(sign) = signs.into_iter().find(|&sign| self.rest().starts_with(sign)) {
            if rest.len() == MAX_OPERANDS {
                return Err(self.fault(&format!("past the limit of {MAX_OPERANDS} operands")));
            }
            self.at += 1;
            rest.push((sign, operand(self)?));
        }
        Ok(if rest.is_empty() { first } else { Term::Arithmetic(first.into(), rest) })
    }

    fn factor(&mut self, what: &str, depth: usize) -> Result<Term> {
        self.check_depth(depth)?;
        if self.symbol("(") {
            let inner = self.term(what, depth + 1)?;
            return if self.symbol(")") { Ok(inner) } else { Err(self.expected("`)`")) };
        }
        match number_length(self.rest()) {
            Some(length) => {
                let span = self.at..self.at + length;
                self.at = span.end;
                Ok(Term::Number(Word { text: self.text[span.clone()].into(), span }))
            }
            None => self.call(what).map(Term::Call),
        }
    }
}

/// The length of the number that `text` starts with, unless a name goes on from there.
fn number_length(text: &str) -> Option<usize> {
    let is_part = |&(at, c): &(usize, char)| {
        let is_sign = "+-".contains(c) && (at == 0 || text[..at].ends_with(['e', 'E']));
        c.is_alphanumeric() || "._".contains(c) || is_sign
    };
    let length = text.char_indices().find(|character| !is_part(character)).map_or(text.len(), |(at, _)| at);
    text[..length].parse::<f64>().is_ok_and(f64::is_finite).then_some(length)
}
