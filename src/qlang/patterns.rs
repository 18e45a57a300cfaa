//! The predicates on the terms of a formula: `uses`, `matches` and `matchCount`.

use datafusion::logical_expr::Expr;
use datafusion::prelude::{ident, lit};
use patterns::{Fault, Pattern};
use smtlib::{operator_names, standard_name};
use wording::unknown;

use super::condition::Translation;
use super::{Call, Query, Selection, Word, instance};
use crate::engine::patterns::{HAS_MATCH, MATCH_COUNT, MATCHES};
use crate::engine::{Engine, scan};
use crate::error::{Error, Result};
use crate::store::Table;

pub(super) const USES: &str = "uses";
pub(super) const COUNT_OF_MATCHES: &str = "matchCount";

/// The name of each, its parameter, and what it says.
pub(crate) const TERM_PREDICATES: [(&str, &str, &str); 3] = [
    (USES, "operator", "Has this operator, by its standard or its old name"),
    (MATCHES, "pattern", "Has a term that the pattern matches"),
    (
        COUNT_OF_MATCHES,
        "pattern",
        "How many distinct terms the pattern matches, to compare, to calculate with or to select",
    ),
];

impl Selection {
    /// The first name of `pattern` that none of the instances which it starts from declares.
    pub(crate) fn unknown_name(&self, engine: &Engine, pattern: &Pattern) -> Result<Option<Fault>> {
        if pattern.declared_names().is_empty() {
            return Ok(None);
        }
        engine.searches.unknown_name(pattern, &self.whole_scope().formulas(engine)?)
    }
}

impl Query {
    /// An error that points into the quotes of `word`.
    pub(crate) fn fault_in(&self, word: &Word, fault: Fault) -> Error {
        match self.text[word.span.clone()].find(&word.text).map(|offset| word.span.start + offset) {
            Some(start) => {
                Error::in_query(&self.text, start + fault.span.start..start + fault.span.end, fault.message)
            }
            None => Error::in_pattern(&word.text, fault),
        }
    }

    pub(crate) fn pattern(&self, word: &Word) -> Result<Pattern> {
        Pattern::parse(&word.text).map_err(|fault| self.fault_in(word, fault))
    }

    /// The same, if each of its names is declared by an instance that `selection` starts from.
    pub(crate) fn pattern_for(&self, word: &Word, engine: &Engine, selection: &Selection) -> Result<Pattern> {
        let pattern = self.pattern(word)?;
        let unknown = selection.unknown_name(engine, &pattern)?;
        unknown.map_or(Ok(pattern), |fault| Err(self.fault_in(word, fault)))
    }

    fn is_after_apply(&self, word: &Word) -> bool {
        self.functions.first().is_some_and(|first| first.name.span.start < word.span.start)
            || (!self.functions.is_empty() && word.span.start < self.start_of_places())
    }

    fn start_of_places(&self) -> usize {
        match &self.action {
            super::Action::Select(terms) => terms.last().map_or(0, |(word, _)| word.span.end),
            super::Action::Extract(_) => self.counted.last().map_or(0, |(word, _)| word.span.end),
        }
    }
}

impl Translation<'_> {
    pub(super) fn uses(&mut self, operator: &Word) -> Result<Expr> {
        let name = standard_name(&operator.text).unwrap_or(&operator.text);
        let rows = scan(Table::Operators)?.filter(ident("op").eq(lit(name)))?;
        // Theories that are not built in have operators of any name.
        if standard_name(name).is_none()
            && self.planner.engine.collect(rows.clone().limit(0, Some(1))?)?.num_rows() == 0
        {
            return Err(self.planner.query.fault(operator, unknown("operator", name, operator_names())));
        }
        self.selection.among(rows)
    }

    pub(super) fn matches(&mut self, call: &Call) -> Result<Expr> {
        self.search(call, HAS_MATCH)
    }

    pub(super) fn count_of_matches(&mut self, call: &Call) -> Result<Expr> {
        self.search(call, MATCH_COUNT)
    }

    fn search(&mut self, call: &Call, function: &str) -> Result<Expr> {
        let super::Planner { query, engine, is_repeated, .. } = *self.planner;
        query.check_arguments(call, &["'pattern'"])?;
        let word = &call.arguments[0];
        // What `Apply` declares is known only once it has been done, and the query is planned again.
        match query.is_after_apply(word) == is_repeated {
            true => query.pattern_for(word, engine, &self.before)?,
            false => query.pattern(word)?,
        };
        self.selection.needs_facts = true;
        let function = engine.pattern_function(function).expect("a function on patterns");
        Ok(function.call(vec![instance("formula"), lit(&word.text)]))
    }
}
