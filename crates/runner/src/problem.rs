//! The text that a solver gets: the problem that the file's author wrote.

use results::{FormulaId, Input};
use smtlib::{Dialect, Formula, Logic, Model, Needs, Printer, SymbolId, script};

const ASK_FOR_MODELS: &str = "(set-option :produce-models true)\n";

/// A stored file.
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

/// The first query of a script, as a solver gets it.
pub struct Problem {
    /// It has no scopes.
    pub first_query: Formula,
    pub input: Input,
    /// Up to the `check-sat`.
    pub(crate) text: Vec<u8>,
    /// Some solvers take the text only in their incremental mode.
    pub(crate) changes_scope: bool,
}

/// A whole script, as a solver gets it query by query.
pub struct Script {
    /// It is read from `text`, so it has the names that the solver knows.
    pub formula: Formula,
    pub input: Input,
    pub text: Vec<u8>,
}

impl Script {
    /// As [`Problem::of`], but with all queries.
    pub fn of(content: &[u8], dialect: Dialect, input: Option<Input>) -> Result<Script, String> {
        let formula = smtlib::read(content, dialect).map_err(|cause| cause.to_string())?;
        if input.unwrap_or_else(|| auto_input(&formula, dialect)) == Input::Original {
            return Ok(Script { formula, input: Input::Original, text: content.into() });
        }
        let text =
            Printer::new(&formula).problem().map_err(|cause| format!("it cannot be printed: {cause}"))?;
        Ok(Script {
            input: Input::Printed,
            ..Script::of(text.as_bytes(), Dialect::Standard, Some(Input::Original))?
        })
    }
}

/// The text that `--input auto` chooses for `formula`.
fn auto_input(formula: &Formula, dialect: Dialect) -> Input {
    let logic_fits = Logic::stated_in(&formula.header).covers(Needs::of_file(formula));
    match analysis::why_printed(formula, dialect, logic_fits) {
        Some(_) => Input::Printed,
        None => Input::Original,
    }
}

impl Problem {
    /// The first query of the script `content`. Without an `input`, the one that suits the script is chosen.
    /// The error says why we cannot read or print it, which is no fault of any solver.
    pub fn of(content: &[u8], dialect: Dialect, input: Option<Input>) -> Result<Problem, String> {
        let formula = smtlib::read(content, dialect).map_err(|cause| cause.to_string())?;
        if input.unwrap_or_else(|| auto_input(&formula, dialect)) == Input::Printed {
            return Problem::printed(formula.into_first_query());
        }
        let piece = script::pieces(content, true).next().ok_or("it has no commands")?;
        let (first_query, changes_scope) = (formula.into_first_query(), piece.changes_scope);
        Ok(Problem { first_query, input: Input::Original, text: piece.text, changes_scope })
    }

    /// `first_query` has no scopes.
    pub fn printed(first_query: Formula) -> Result<Problem, String> {
        let text =
            Printer::new(&first_query).problem().map_err(|cause| format!("it cannot be printed: {cause}"))?;
        let text = [ASK_FOR_MODELS, &text].concat().into();
        Ok(Problem { first_query, input: Input::Printed, text, changes_scope: false })
    }

    /// All that a solver reads.
    pub(crate) fn script(&self) -> Vec<u8> {
        [&self.text[..], b"(get-model)\n"].concat()
    }

    /// As the column `runs.input_sha256` has it.
    pub fn digest(&self) -> String {
        hex::encode(files::sha256(&self.text))
    }

    /// The logic that the text states.
    pub fn logic(&self) -> Option<String> {
        match self.input {
            Input::Original => self.first_query.header.logic().map(String::from),
            _ => Some(Printer::new(&self.first_query).logic()),
        }
    }

    /// Whether the text sets options of its own, which may outlast a `reset`.
    pub(crate) fn sets_options(&self) -> bool {
        memchr::memmem::find_iter(&self.text, b"set-option").nth(1).is_some()
    }

    /// What the text calls each symbol.
    pub(crate) fn names(&self) -> impl Fn(SymbolId) -> String {
        names(&self.first_query, self.input)
    }

    /// The model at the start of `reply`, and the length of its text. The solver got the text of `input`.
    pub fn read_model(&self, reply: &[u8], input: Input) -> Option<(Model, usize)> {
        Model::read(reply, &self.first_query, names(&self.first_query, input))
    }
}

fn names(formula: &Formula, input: Input) -> impl Fn(SymbolId) -> String {
    let printer = (input != Input::Original).then(|| Printer::new(formula));
    move |symbol| printer.as_ref().map_or(formula.symbol(symbol).name.as_str(), |own| own.name(symbol)).into()
}
