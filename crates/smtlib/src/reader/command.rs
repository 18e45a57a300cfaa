//! Reads commands. Those that only ask a solver to print something are skipped.

use super::Reader;
use super::scope::Scopes;
use crate::error::{Cause, Fault};
use crate::form::Form;
use crate::formula::{Command, NodeId, Opaque, Status};
use crate::header::{Part, SetOption};
use crate::lexer::{Token, excerpt};
use crate::logic::{Feature, Logic};
use crate::script;
use crate::sexpr::{Sexpr, utf8_name};
use crate::sort::Sort;

impl<'a> Reader<'a> {
    /// Reads a command whose `(` was the latest token.
    pub(super) fn command(&mut self) -> Result<(), Fault> {
        let opened = self.lexer.start;
        let name = self.lexer.symbol()?;
        match name {
            b"assert" => {
                let line = self.lines.line(self.text, opened) as u32;
                let term = self.term_of_sort(Sort::BOOL, "an assertion")?;
                let named = self.last_named.take().filter(|&(_, end)| end == self.lexer.position);
                self.formula.assertion_places.push((line, named.map(|(name, _)| name)));
                self.formula.commands.push(Command::Assert(term));
                self.lexer.close()
            }
            b"declare-fun" => self.declare_function(true, opened),
            b"declare-const" => self.declare_function(false, opened),
            b"define-fun" => self.define_function(true),
            b"define-const" => self.define_function(false),
            b"define-fun-rec" => self.define_recursive(false),
            b"define-funs-rec" => self.define_recursive(true),
            b"declare-sort" => self.declare_sort(),
            b"declare-sort-parameter" => self.declare_sort_parameter(),
            b"define-sort" => self.define_sort(),
            b"declare-datatype" | b"declare-datatypes" => self.declare_datatypes(name.ends_with(b"s")),
            b"declare-codatatype" | b"declare-codatatypes" => {
                // The names are those of a datatype, but the values may be infinite.
                self.not_understood(name, opened);
                self.declare_datatypes(name.ends_with(b"s"))
            }
            b"push" | b"pop" => self.push_or_pop(name == b"push", opened),
            b"reset" | b"reset-assertions" => self.reset(name == b"reset"),
            b"check-sat" | b"check-sat-assuming" => self.query(name != b"check-sat", opened),
            b"set-logic" => self.set_logic(opened),
            b"set-info" => self.set_info(opened),
            b"set-option" => self.set_option(opened),
            b"exit" => {
                self.formula.header.has_exit = true;
                self.has_exited = self.options.stops_at_exit;
                self.lexer.skip_list(opened)
            }
            _ if script::is_standard_request(name) => self.lexer.skip_list(opened),
            _ if script::only_prints(name) => {
                self.nonstandard(opened, || format!("unknown command `{}`", excerpt(name)));
                self.lexer.skip_list(opened)
            }
            _ => self.unknown_command(name, opened),
        }?;
        self.keep_position(opened);
        Ok(())
    }

    fn unknown_command(&mut self, name: &[u8], opened: usize) -> Result<(), Fault> {
        // No solver knows such a command, so the file is not what its author meant.
        if strsim::damerau_levenshtein(&excerpt(name).to_lowercase(), "assert") <= 2 {
            return Err(Cause::MistypedAssert(excerpt(name)).at(opened));
        }
        self.lexer.skip_list(opened)?;
        if name == b"check-sat-using" {
            self.lenient(opened, || "unknown command `check-sat-using`".into());
            self.edit(Form::Tactic, opened..self.lexer.position, "(check-sat)");
        } else {
            self.not_understood(name, opened);
        }
        if matches!(name, b"check-sat-using" | b"query") {
            self.add_query(Vec::new(), opened);
        }
        Ok(())
    }

    /// Makes the script opaque from `at` on.
    pub(super) fn not_understood(&mut self, name: &[u8], at: usize) {
        self.nonstandard(at, || format!("unknown command `{}`", excerpt(name)));
        if self.formula.opaque.is_none() {
            let line = self.lines.line(self.text, at);
            self.formula.opaque = Some(Opaque { command: excerpt(name), line, queries_before: self.queries });
        }
    }

    /// Whether nothing has been declared, asserted or asked since the start or the last `reset`.
    fn is_fresh(&self) -> bool {
        matches!(self.formula.commands.last(), None | Some(Command::Reset { everything: true }))
    }

    pub(super) fn end_part(&mut self) {
        self.formula.header.last_part().is_empty = self.is_fresh();
    }

    fn set_logic(&mut self, opened: usize) -> Result<(), Fault> {
        let name = utf8_name(self.lexer.symbol()?, self.lexer.start)?;
        self.lexer.close()?;
        let command = opened..self.lexer.position;
        if self.logic.is_some() {
            self.lenient(opened, || "the logic is set twice".into());
            self.edit(Form::SecondLogic, command, "");
            return Ok(());
        }
        let starts_afresh = self.is_fresh();
        if !starts_afresh {
            self.lenient(opened, || "`set-logic` comes after a declaration or an assertion".into());
            self.edit(Form::LateLogic, command, "");
        }
        let logic = *self.logic.insert(Logic::named(name));
        self.has_maps |= name.starts_with("HO_");
        if logic.has_real_numerals() && self.options.trusts_logic && starts_afresh {
            self.numeral_sort = Sort::REAL;
            self.has_read_real_numerals = true;
        }
        self.formula.header.last_part().logic = Some(name.into());
        Ok(())
    }

    /// Whether the logic in force has `feature`. Without a logic, solvers have every theory.
    pub(super) fn logic_allows(&self, feature: Feature) -> bool {
        self.logic.is_none_or(|logic| logic.allows(feature))
    }

    /// Moves past the command at `opened`, and gives its keyword, the first token of its value, and its text.
    fn attribute_command(&mut self, opened: usize) -> Result<(&'a [u8], Token<'a>, String), Fault> {
        let mut ahead = self.lexer.clone();
        self.lexer.skip_list(opened)?;
        let (keyword, value) = match ahead.next()? {
            Token::Atom(keyword) => (keyword, ahead.next()?),
            other => (&b""[..], other),
        };
        Ok((keyword, value, String::from_utf8_lossy(&self.text[opened..self.lexer.position]).into()))
    }

    fn set_option(&mut self, opened: usize) -> Result<(), Fault> {
        let (keyword, value, text) = self.attribute_command(opened)?;
        let name = script::option_name(keyword);
        if matches!(name.as_str(), ":global_declarations" | ":global_decls") {
            self.declarations_are_global = value == Token::Atom(b"true");
            self.formula.global_declarations |= self.declarations_are_global;
        }
        let option = SetOption { text, offset: opened, queries_before: self.queries };
        self.formula.header.last_part().options.entry(name).or_default().push(option);
        Ok(())
    }

    fn set_info(&mut self, opened: usize) -> Result<(), Fault> {
        let (keyword, value, command) = self.attribute_command(opened)?;
        let value = match value {
            Token::Literal(text) => Some(String::from_utf8_lossy(text).replace("\"\"", "\"")),
            Token::Atom(text) | Token::Quoted(text) => Some(String::from_utf8_lossy(text).into_owned()),
            _ => None,
        };
        let header = &mut self.formula.header;
        match (keyword, value) {
            (b":status", value) => self.next_status = value.and_then(|word| Status::named(word.as_bytes())),
            (b":smt-lib-version", value) => {
                header.version = header.version.take().or(value);
                self.has_maps |= header.declares_at_least(7);
            }
            (b":source" | b":license" | b":category", Some(value)) => {
                header.credits.push((excerpt(keyword), value))
            }
            _ if self.queries == 0 => header.notes.push(command),
            _ => {}
        }
        Ok(())
    }

    fn query(&mut self, is_assuming: bool, opened: usize) -> Result<(), Fault> {
        let after_name = self.lexer.position;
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
            self.edit(Form::QueryWithArguments, opened..after_name, "(check-sat-assuming (");
            self.append(Form::QueryWithArguments, self.lexer.position, ")");
        }
        self.add_query(assumptions, opened);
        self.lexer.close()
    }

    fn add_query(&mut self, assumptions: Vec<NodeId>, opened: usize) {
        let status = self.next_status.take();
        if self.queries == 0 {
            self.formula.status = status;
        }
        self.queries += 1;
        let line = self.lines.line(self.text, opened) as u32;
        self.formula.commands.push(Command::Check { assumptions, status, line });
    }

    /// Reads the rest of a `push` or `pop`, and gives its number.
    fn scope_count(&mut self, opened: usize) -> Result<u32, Fault> {
        // Incremental scripts have two of these for each query, and nearly all are written so.
        if self.text[self.lexer.position..].starts_with(b" 1)") {
            self.lexer.next()?;
            return self.lexer.close().map(|()| 1);
        }
        match Sexpr::read_rest(&mut self.lexer)?.as_slice() {
            [] => {
                self.lenient(opened, || "`push` or `pop` without a number".into());
                self.append(Form::BareScope, self.lexer.start, " 1");
                Ok(1)
            }
            [count] => count.number(),
            [_, extra, ..] => Err(extra.unexpected("`)`")),
        }
    }

    fn push_or_pop(&mut self, is_push: bool, opened: usize) -> Result<(), Fault> {
        let count = self.scope_count(opened)?;
        let change = if is_push { i64::from(count) } else { -i64::from(count) };
        let level =
            self.scopes.level().checked_add_signed(change).ok_or_else(|| Cause::PopTooFar.at(opened))?;
        self.scopes.go_to(level, self.declarations_are_global);
        self.formula.commands.push(if is_push { Command::Push(count) } else { Command::Pop(count) });
        Ok(())
    }

    fn reset(&mut self, everything: bool) -> Result<(), Fault> {
        if everything {
            self.end_part();
            self.formula.header.parts.push(Part { queries_before: self.queries, ..Part::default() });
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
