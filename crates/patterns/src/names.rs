//! A name in a pattern that no searched formula declares is most likely mistyped, and must not pass for "no match".

use std::ops::Range;

use parking_lot::Mutex;
use smtlib::{Formula, Op, SymbolKind};
use wording::nearest;

use crate::pattern::Pattern;
use crate::syntax::Fault;
use crate::terms::Terms;

/// The names that a term of `formula` can have, beside those of the theories that are built in.
fn declared_in(formula: &Formula) -> impl Iterator<Item = &str> {
    let declared = formula.symbols.iter().filter(|symbol| !matches!(symbol.kind, SymbolKind::Macro(_)));
    let of_other_theories = (0..formula.end()).filter(|&term| Terms::op(formula, term) == Op::Extension);
    let words_of_sorts = formula.sorts.texts().flat_map(|sort| sort.split(['(', ')', ' ']));
    declared
        .map(|symbol| symbol.name.as_str())
        .chain(of_other_theories.map(|term| Terms::op_name(formula, term)))
        .chain(words_of_sorts)
}

struct Unknown {
    name: String,
    span: Range<usize>,
    /// The nearest of the names that have been seen.
    near: Option<String>,
}

/// The names of a pattern that no formula has shown so far.
pub struct UnknownNames(Mutex<Vec<Unknown>>);

impl UnknownNames {
    pub fn of(pattern: &Pattern) -> UnknownNames {
        let unknown = |(name, span): &(String, Range<usize>)| Unknown {
            name: name.clone(),
            span: span.clone(),
            near: None,
        };
        UnknownNames(Mutex::new(pattern.declared_names().iter().map(unknown).collect()))
    }

    pub fn names(&self) -> Vec<String> {
        self.0.lock().iter().map(|unknown| unknown.name.clone()).collect()
    }

    /// Takes note of some declared names. They are asked for only while a name is unknown.
    pub fn see<'a, I: Iterator<Item = &'a str>>(&self, declared: impl FnOnce() -> I) {
        let names = self.names();
        if names.is_empty() {
            return;
        }
        let declared = Vec::from_iter(declared());
        self.0.lock().retain(|unknown| !declared.contains(&unknown.name.as_str()));
        let Some(first) = self.names().into_iter().next() else { return };
        // Most names are told apart from it at a glance, which spares measuring how near they are.
        let is_alike = |other: &&str| {
            other.len().abs_diff(first.len()) <= 2 && other.bytes().next() == first.bytes().next()
        };
        let Some(near) = nearest(&first, declared.into_iter().filter(is_alike)) else { return };
        if let Some(unknown) = self.0.lock().iter_mut().find(|unknown| unknown.name == first) {
            let mut both = Vec::from_iter(unknown.near.take().into_iter().chain([near.into()]));
            both.sort();
            unknown.near = nearest(&first, both);
        }
    }

    pub fn see_formula(&self, formula: &Formula) {
        self.see(|| declared_in(formula));
    }

    /// The first name that is still unknown.
    pub fn fault(&self) -> Option<Fault> {
        let unknown = self.0.lock();
        let Unknown { name, span, near } = unknown.first()?;
        let hint = match nearest(
            name,
            near.as_deref().into_iter().chain(smtlib::operator_names().map(|name| -> &str { name })),
        ) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("a hole is written `?{name}`"),
        };
        Some(Fault {
            span: span.clone(),
            message: format!(
                "`{name}` is no operator, and no selected file declares it (what `define-fun` and `let` name is expanded); {hint}"
            ),
        })
    }
}
