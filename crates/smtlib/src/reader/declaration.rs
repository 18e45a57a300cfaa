//! Introduces new names, and reads the declarations of constants and functions.

use super::Reader;
use super::scope::Meaning;
use crate::error::{Cause, Fault};
use crate::form::Form;
use crate::formula::{Command, NodeId, SymbolKind};
use crate::lexer::{Token, excerpt};
use crate::logic::Feature;
use crate::operator::{Family, Op, Theory};
use crate::sexpr::utf8_name;
use crate::sort::Sort;
use crate::spelling::is_simple_symbol;

/// Each use of an overloaded name looks at all its ranks.
const MAX_RANKS: usize = 1_000;

/// Names with their sorts, as a quantifier or a definition lists them.
pub(super) type SortedNames<'a> = Vec<(&'a str, Sort)>;

impl<'a> Reader<'a> {
    /// Reads a name that is being introduced, and returns it with its offset.
    pub(super) fn new_name(&mut self) -> Result<(&'a str, usize), Fault> {
        let name = utf8_name(self.lexer.symbol()?, self.lexer.start)?;
        let at = self.lexer.start;
        let is_quoted = self.text[at] == b'|';
        if is_quoted && name.contains('\\') {
            self.lenient(at, || "a quoted name holds a backslash".into());
        } else if !is_quoted && !is_simple_symbol(name) {
            self.lenient(at, || format!("the name `{}` needs bars around it", excerpt(name.as_bytes())));
        }
        Ok((name, at))
    }

    /// The sorts of the arguments and of the result.
    pub(super) fn rank(&self, meaning: Meaning) -> (&[Sort], Sort) {
        match meaning {
            Meaning::Function(id) => (&self.formula.symbol(id).parameters, self.formula.symbol(id).sort),
            Meaning::Term(term) => (&[], self.formula.sort(term)),
            _ => (&[], Sort::UNKNOWN),
        }
    }

    /// Gives `name` its meaning until the current `push` is popped.
    pub(super) fn introduce(&mut self, name: &'a str, at: usize, meaning: Meaning) -> Result<(), Fault> {
        let known = self.scopes.meaning(name.as_bytes());
        let shown = || excerpt(name.as_bytes());
        if known.is_declared() || matches!(known, Meaning::Local(..)) {
            let is_same =
                |other| matches!(other, Meaning::Local(..)) || self.rank(other) == self.rank(meaning);
            if self.scopes.ranks(known).any(is_same) {
                return Err(Cause::Redeclared(shown()).at(at));
            }
            if self.scopes.ranks(known).count() == MAX_RANKS {
                return Err(Cause::Limit { limit: MAX_RANKS, what: "ranks of one name" }.at(at));
            }
            self.nonstandard(at, || format!("`{}` is declared with more than one rank", shown()));
        }
        if name.starts_with(['@', '.']) {
            self.lenient(at, || "names that start with `@` or `.` are reserved for solvers".into());
        } else if Op::named(name).is_some_and(|op| self.logic_has(op, name)) {
            self.lenient(at, || format!("`{name}` is declared, but the logic has a function of that name"));
        }
        self.note_declared_name(name, false);
        self.scopes.declare(name.as_bytes(), meaning);
        Ok(())
    }

    /// Whether the logic in force has `op` under `name`.
    fn logic_has(&self, op: Op, name: &str) -> bool {
        let allows = |feature| self.logic_allows(feature);
        let has_theory = match op.theory() {
            Theory::Core => true,
            _ if op.family() == Family::BitVectorConversion => {
                allows(Feature::BitVectors) && allows(Feature::IntOperators)
            }
            _ if op == Op::RealDiv => allows(Feature::Reals),
            _ if op.family() == Family::Reals => allows(Feature::Reals) && allows(Feature::IntOperators),
            _ if matches!(op, Op::Div | Op::Mod | Op::Abs) => allows(Feature::IntOperators),
            Theory::Arithmetic => allows(Feature::Arithmetic),
            Theory::BitVectors => allows(Feature::BitVectors),
            Theory::Arrays => allows(Feature::Arrays),
            Theory::Floats => allows(Feature::Floats),
            Theory::Strings => allows(Feature::Strings),
            _ => false,
        };
        // A file from before 2.7 may well define what the standard added then.
        let is_older = op.is_new_in_2_7() && !self.formula.header.declares_at_least(7);
        has_theory && op.name() == name && !op.is_indexed() && !op.is_outside_standard() && !is_older
    }

    /// The standard lets no binder hide a function of a theory. Solvers do, so only `check` looks.
    #[inline]
    pub(super) fn check_local_name(&mut self, name: &[u8], at: usize) {
        if self.options.keeps_positions
            && let Ok(name) = std::str::from_utf8(name)
            && Op::named(name).is_some_and(|op| self.logic_has(op, name))
        {
            self.nonstandard(at, || format!("a binder hides `{name}`, which is a function of the logic"));
        }
    }

    /// `declare-fun`, or `declare-const` if it is not `with_parameters`.
    pub(super) fn declare_function(&mut self, with_parameters: bool, opened: usize) -> Result<(), Fault> {
        let (name, at) = self.new_name()?;
        let mut parameters = Vec::new();
        if with_parameters {
            self.lexer.open()?;
            while self.lexer.peek()? != Token::Close {
                parameters.push(self.sort()?);
            }
            self.lexer.close()?;
        }
        let sort = self.sort()?;
        if parameters.is_empty() && self.is_declared_variable(name, sort) {
            self.lenient(at, || "a variable is declared twice".into());
            self.lexer.close()?;
            self.edit(Form::SecondDeclaration, opened..self.lexer.position, "");
            return Ok(());
        }
        // A constant of a parametric sort has one value for each instance of the sort.
        let (symbol, meaning) = if parameters.is_empty() && !self.formula.sorts.is_parametric(sort) {
            let variable = self.formula.variable(name, sort);
            (self.formula.symbol_id(variable), Meaning::Term(variable))
        } else {
            let symbol = self.formula.add_symbol(name, SymbolKind::Function, parameters, sort);
            (symbol, Meaning::Function(symbol))
        };
        self.introduce(name, at, meaning)?;
        self.formula.commands.push(Command::Declare(symbol));
        self.lexer.close()
    }

    fn is_declared_variable(&self, name: &str, sort: Sort) -> bool {
        let Meaning::Term(known) = self.scopes.meaning(name.as_bytes()) else { return false };
        (self.formula.op(known), self.formula.sort(known)) == (Op::Variable, sort)
            && self.formula.name(known) == name
    }

    pub(super) fn sorted_names(&mut self) -> Result<SortedNames<'a>, Fault> {
        let mut names = Vec::new();
        self.lexer.open()?;
        while self.lexer.next_item()? {
            names.push((self.new_name()?.0, self.sort()?));
            self.lexer.close()?;
        }
        Ok(names)
    }

    /// Binds each name to a new bound variable.
    pub(super) fn bind_variables(&mut self, names: SortedNames<'a>, at: usize) -> Vec<NodeId> {
        let mark = self.scopes.mark();
        let mut variables = Vec::with_capacity(names.len());
        for (name, sort) in names {
            self.check_local_name(name.as_bytes(), at);
            let variable = self.formula.leaf(name, SymbolKind::Bound, sort);
            // The standard lets the last of equal names win in a quantifier.
            self.scopes.bind(name.as_bytes(), variable, mark);
            variables.push(variable);
        }
        self.keep_position(at);
        variables
    }
}
