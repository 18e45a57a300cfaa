//! Reads commands. Those that only ask a solver to print something are skipped.

use super::Reader;
use super::scope::Scopes;
use crate::error::{Cause, Fault};
use crate::formula::{Command, NodeId, Status};
use crate::lexer::{Token, excerpt};
use crate::logic::{Feature, Logic};
use crate::script;
use crate::sexpr::{Sexpr, utf8_name};
use crate::sort::Sort;

/// Commands of single solvers that constrain the problem.
const CONSTRAINING: [&str; 6] = ["rule", "query", "assert-not", "assume", "include", "declare-heap"];

impl<'a> Reader<'a> {
    /// Reads a command whose `(` was the latest token.
    pub(super) fn command(&mut self) -> Result<(), Fault> {
        let opened = self.lexer.start;
        let name = self.lexer.symbol()?;
        match name {
            b"assert" => {
                let term = self.term_of_sort(Sort::BOOL, "an assertion")?;
                self.formula.commands.push(Command::Assert(term));
                self.lexer.close()
            }
            b"declare-fun" => self.declare_function(true),
            b"declare-const" => self.declare_function(false),
            b"define-fun" => self.define_function(true),
            b"define-const" => self.define_function(false),
            b"define-fun-rec" => self.define_recursive(false),
            b"define-funs-rec" => self.define_recursive(true),
            b"declare-sort" => self.declare_sort(),
            b"declare-sort-parameter" => self.declare_sort_parameter(),
            b"define-sort" => self.define_sort(),
            b"declare-datatype" => self.declare_datatypes(false),
            b"declare-datatypes" => self.declare_datatypes(true),
            b"push" | b"pop" => self.push_or_pop(name == b"push", opened),
            b"reset" | b"reset-assertions" => self.reset(name == b"reset"),
            b"check-sat" | b"check-sat-assuming" => self.query(name != b"check-sat", opened),
            b"set-logic" => self.set_logic(opened),
            b"set-info" | b"set-option" => self.set_attribute(opened),
            b"exit" => {
                self.has_exited = self.options.stops_at_exit;
                self.lexer.skip_list(opened)
            }
            _ if script::is_standard_request(name) => self.lexer.skip_list(opened),
            _ if script::only_prints(name) => {
                self.nonstandard(opened, || format!("unknown command `{}`", excerpt(name)));
                self.lexer.skip_list(opened)
            }
            _ => self.unknown_command(excerpt(name), opened),
        }?;
        self.keep_position(opened);
        Ok(())
    }

    fn unknown_command(&mut self, name: String, opened: usize) -> Result<(), Fault> {
        // Skipping this would silently drop a constraint.
        if strsim::damerau_levenshtein(&name.to_lowercase(), "assert") <= 2 {
            return Err(Cause::MistypedAssert(name).at(opened));
        }
        self.lenient(opened, || format!("unknown command `{name}`"));
        self.formula.has_unknown_constraints |= CONSTRAINING.contains(&name.as_str());
        if name == "check-sat-using" {
            self.add_query(Vec::new(), opened);
        }
        self.lexer.skip_list(opened)
    }

    fn set_logic(&mut self, opened: usize) -> Result<(), Fault> {
        let name = utf8_name(self.lexer.symbol()?, self.lexer.start)?;
        let starts_afresh =
            matches!(self.formula.commands.last(), None | Some(Command::Reset { everything: true }));
        if self.logic.is_some() {
            self.lenient(opened, || "the logic is set twice".into());
            return self.lexer.close();
        }
        if !starts_afresh {
            self.lenient(opened, || "`set-logic` comes after a declaration or an assertion".into());
        }
        let logic = *self.logic.insert(Logic::named(name));
        self.has_maps |= name.starts_with("HO_");
        if logic.has_real_numerals() && self.options.trusts_logic && starts_afresh {
            self.numeral_sort = Sort::REAL;
            self.has_read_real_numerals = true;
        }
        self.formula.header.logics.push(name.into());
        self.lexer.close()
    }

    /// Whether the logic in force has `feature`. Without a logic, solvers have every theory.
    pub(super) fn logic_allows(&self, feature: Feature) -> bool {
        self.logic.is_none_or(|logic| logic.allows(feature))
    }

    fn set_attribute(&mut self, opened: usize) -> Result<(), Fault> {
        let mut ahead = self.lexer.clone();
        let (key, token) = (ahead.next()?, ahead.next()?);
        let value = match token {
            Token::Atom(value) | Token::Quoted(value) | Token::Literal(value) => value,
            _ => return self.lexer.skip_list(opened),
        };
        let text = || match token {
            Token::Literal(_) => String::from_utf8_lossy(value).replace("\"\"", "\""),
            _ => String::from_utf8_lossy(value).into_owned(),
        };
        match key {
            Token::Atom(b":status") => self.next_status = Status::named(value),
            Token::Atom(b":global-declarations" | b":global-decls") => {
                self.declarations_are_global = value == b"true";
                self.formula.global_declarations |= self.declarations_are_global;
            }
            Token::Atom(b":smt-lib-version") => {
                self.formula.header.version.get_or_insert_with(text);
                self.has_maps |= self.formula.header.declares_at_least(7);
            }
            Token::Atom(key @ (b":source" | b":license" | b":category")) => {
                self.formula.header.credits.push((excerpt(key), text()));
            }
            _ => {}
        }
        self.lexer.skip_list(opened)
    }

    fn query(&mut self, is_assuming: bool, opened: usize) -> Result<(), Fault> {
        if is_assuming {
            self.lexer.open()?;
        }
        let mut assumptions = Vec::new();
        while self.lexer.peek()? != Token::Close {
            assumptions.push(self.term_of_sort(Sort::BOOL, "an assumption")?);
        }
        if is_assuming {
            self.lexer.close()?;
        } else if !assumptions.is_empty() {
            self.lenient(opened, || "`check-sat` has arguments, as only z3 takes them".into());
        }
        self.add_query(assumptions, opened);
        self.lexer.close()
    }

    fn add_query(&mut self, assumptions: Vec<NodeId>, opened: usize) {
        let status = self.next_status.take();
        if !std::mem::replace(&mut self.has_query, true) {
            self.formula.status = status;
        }
        let line = self.lines.line(self.text, opened) as u32;
        self.formula.commands.push(Command::Check { assumptions, status, line });
    }

    fn push_or_pop(&mut self, is_push: bool, opened: usize) -> Result<(), Fault> {
        let count = match Sexpr::read_rest(&mut self.lexer)?.as_slice() {
            [] => {
                self.lenient(opened, || "`push` or `pop` without a number".into());
                1
            }
            [count] => count.number()?,
            [_, extra, ..] => return Err(extra.unexpected("`)`")),
        };
        let change = if is_push { i64::from(count) } else { -i64::from(count) };
        let level =
            self.scopes.level().checked_add_signed(change).ok_or_else(|| Cause::PopTooFar.at(opened))?;
        self.scopes.go_to(level, self.declarations_are_global);
        self.formula.commands.push(if is_push { Command::Push(count) } else { Command::Pop(count) });
        Ok(())
    }

    fn reset(&mut self, everything: bool) -> Result<(), Fault> {
        if everything {
            self.scopes = Scopes::default();
            self.logic = None;
            self.numeral_sort = Sort::INT;
            self.declarations_are_global = false;
        } else {
            self.scopes.reset_assertions(self.declarations_are_global);
        }
        self.formula.commands.push(Command::Reset { everything });
        self.lexer.close()
    }
}
