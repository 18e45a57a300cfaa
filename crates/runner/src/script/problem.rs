//! What a solver is asked: the problem that the file's author wrote.

use results::{FormulaId, Input, InputChoice};
use smtlib::adapt::Adaptable;
use smtlib::script::Outline;
use smtlib::{Dialect, Formula, Printer};

/// A stored file.
#[derive(Clone)]
pub struct Source {
    pub formula: FormulaId,
    pub dialect: Dialect,
    pub content: Vec<u8>,
}

impl Source {
    /// `None` if the content is not a readable script.
    pub fn read(&self) -> Option<Formula> {
        smtlib::read(&self.content, self.dialect).ok()
    }
}

/// A script, before it is adapted to any solver. We need not be able to read it.
pub struct Problem {
    pub(crate) script: Adaptable,
    pub(crate) outline: Outline,
    dialect: Dialect,

    pub(crate) input: InputChoice,
}

impl Problem {
    /// The error says why we cannot print the script, which is no fault of any solver.
    pub fn of(content: &[u8], dialect: Dialect, input: InputChoice) -> Result<Problem, String> {
        if input != InputChoice::Forced(Input::Printed) {
            return Ok(Problem::new(content, dialect, input));
        }
        let formula =
            smtlib::read(content, dialect).map_err(|cause| format!("it cannot be read: {cause}"))?;
        Ok(Problem::of_printing(&printing(&formula)?))
    }

    pub fn of_formula(formula: &Formula) -> Result<Problem, String> {
        Ok(Problem::of_printing(&printing(formula)?))
    }

    pub(crate) fn of_printing(text: &str) -> Problem {
        Problem::new(text.as_bytes(), Dialect::Standard, InputChoice::Forced(Input::Printed))
    }

    fn new(text: &[u8], dialect: Dialect, input: InputChoice) -> Problem {
        Problem { script: Adaptable::read(text, dialect), outline: Outline::of(text), dialect, input }
    }

    /// Another script, which is read and adapted as this one is.
    pub(crate) fn with_text(&self, text: &[u8]) -> Problem {
        Problem::new(text, self.dialect, self.input)
    }

    /// Its text, for a trial of it.
    pub(crate) fn source(&self) -> Source {
        Source { formula: FormulaId::default(), dialect: self.dialect, content: self.script.text().into() }
    }

    pub fn formula(&self) -> Option<&Formula> {
        self.script.formula.as_ref().ok()
    }
}

pub(crate) fn printing(formula: &Formula) -> Result<String, String> {
    Printer::new(formula).problem().map_err(|cause| format!("it cannot be printed: {cause}"))
}

/// Gives each query of a script as a formula without scopes.
pub(crate) fn queries_alone(formula: &Formula) -> impl Fn(usize) -> Formula {
    let timeline = (formula.query_count() > 1).then(|| formula.timeline());
    move |index| match &timeline {
        Some(timeline) => formula.query_alone(timeline, index),
        None => formula.clone().into_first_query(),
    }
}
