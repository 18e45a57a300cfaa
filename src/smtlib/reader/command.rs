//! Reads commands. Those that only ask a solver to print something are skipped.

use super::Reader;
use super::scope::{Meaning, Scopes};
use crate::smtlib::error::{Cause, Fault};
use crate::smtlib::formula::{Command, Definition, NodeId, Status, SymbolId, SymbolKind};
use crate::smtlib::lexer::{Token, excerpt};
use crate::smtlib::operator::Op;
use crate::smtlib::sexpr::{Sexpr, utf8_name};
use crate::smtlib::sort::Sort;

const SKIPPED: &str = "echo exit get-assertions get-assignment get-info get-model get-option get-proof \
                       get-unsat-assumptions get-unsat-core get-value";

/// Names with their sorts, as a quantifier or a definition lists them.
type SortedNames<'a> = Vec<(&'a str, Sort)>;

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
            b"declare-fun" => self.declare(true),
            b"declare-const" => self.declare(false),
            b"define-fun" => self.define(true),
            b"define-const" => self.define(false),
            b"define-fun-rec" => self.define_recursive(false),
            b"define-funs-rec" => self.define_recursive(true),
            b"declare-sort" => self.declare_sort(),
            b"define-sort" => self.define_sort(),
            b"declare-datatype" => self.declare_datatypes(false),
            b"declare-datatypes" => self.declare_datatypes(true),
            b"push" | b"pop" => self.push_or_pop(name == b"push", opened),
            b"reset" | b"reset-assertions" => {
                let everything = name == b"reset";
                self.scopes.go_to(0, self.formula.global_declarations);
                if everything {
                    self.scopes = Scopes::default();
                }
                self.formula.commands.push(Command::Reset { everything });
                self.lexer.close()
            }
            b"check-sat" | b"check-sat-assuming" => self.check(name != b"check-sat"),
            b"set-logic" => {
                let logic = utf8_name(self.lexer.symbol()?, self.lexer.start)?;
                self.formula.logic.get_or_insert_with(|| logic.into());
                self.lexer.close()
            }
            b"set-info" | b"set-option" => self.attribute(opened),
            _ if SKIPPED.split(' ').any(|skipped| skipped.as_bytes() == name) => self.lexer.skip_list(opened),
            _ => {
                let name = excerpt(name);
                // Skipping this would silently drop a constraint.
                if strsim::damerau_levenshtein(&name.to_lowercase(), "assert") <= 2 {
                    return Err(Cause::MistypedAssert(name).at(opened));
                }
                self.lenient(opened, || format!("unknown command `{name}`"));
                if name == "check-sat-using" {
                    self.record_check(Vec::new());
                }
                self.lexer.skip_list(opened)
            }
        }
    }

    fn attribute(&mut self, opened: usize) -> Result<(), Fault> {
        let mut ahead = self.lexer.clone();
        match (ahead.next()?, ahead.next()?) {
            (Token::Atom(b":status"), Token::Atom(value) | Token::Quoted(value) | Token::Literal(value)) => {
                let all = [Status::Sat, Status::Unsat, Status::Unknown];
                self.status =
                    all.into_iter().find(|status| status.name().as_bytes().eq_ignore_ascii_case(value));
            }
            (Token::Atom(b":global-declarations" | b":global-decls"), value) => {
                self.formula.global_declarations = value == Token::Atom(b"true");
            }
            (
                Token::Atom(key @ (b":source" | b":license" | b":category")),
                Token::Quoted(text) | Token::Literal(text),
            ) => {
                self.formula.credits.push((excerpt(key), String::from_utf8_lossy(text).into()));
            }
            _ => {}
        }
        self.lexer.skip_list(opened)
    }

    fn check(&mut self, assuming: bool) -> Result<(), Fault> {
        if assuming {
            self.lexer.open()?;
        }
        // Z3 also takes assumptions as arguments of `check-sat`.
        let mut assumptions = Vec::new();
        while self.lexer.peek()? != Token::Close {
            assumptions.push(self.term_of_sort(Sort::BOOL, "an assumption")?);
        }
        if assuming {
            self.lexer.close()?;
        }
        self.record_check(assumptions);
        self.lexer.close()
    }

    fn record_check(&mut self, assumptions: Vec<NodeId>) {
        let status = self.status.take();
        if !self.formula.commands.iter().rev().any(|command| matches!(command, Command::Check { .. })) {
            self.formula.status = status;
        }
        self.formula.commands.push(Command::Check { assumptions, status });
    }

    fn push_or_pop(&mut self, push: bool, opened: usize) -> Result<(), Fault> {
        let count = match Sexpr::read_rest(&mut self.lexer)?.as_slice() {
            [] => {
                self.lenient(opened, || "`push` or `pop` without a number".into());
                1
            }
            [count] => count.number()?,
            [_, extra, ..] => return Err(extra.unexpected("`)`")),
        };
        let change = if push { i64::from(count) } else { -i64::from(count) };
        let depth =
            self.scopes.depth().checked_add_signed(change).ok_or_else(|| Cause::PopTooFar.at(opened))?;
        self.scopes.go_to(depth, self.formula.global_declarations);
        self.formula.commands.push(if push { Command::Push(count) } else { Command::Pop(count) });
        Ok(())
    }

    /// Gives `name` its meaning until the current `push` is popped.
    pub(super) fn introduce(&mut self, name: &'a [u8], at: usize, meaning: Meaning) -> Result<(), Fault> {
        if matches!(self.scopes.meaning(name), Meaning::Term(_) | Meaning::Function(_) | Meaning::Macro(_)) {
            return Err(Cause::Redeclared(excerpt(name)).at(at));
        }
        self.scopes.declare(name, meaning);
        Ok(())
    }

    fn new_name(&mut self) -> Result<(&'a str, usize), Fault> {
        let name = self.lexer.symbol()?;
        Ok((utf8_name(name, self.lexer.start)?, self.lexer.start))
    }

    fn declare(&mut self, with_parameters: bool) -> Result<(), Fault> {
        let (name, at) = self.new_name()?;
        let mut parameters = Vec::new();
        if with_parameters {
            for tree in Sexpr::read(&mut self.lexer)?.list()? {
                parameters.push(self.sort_of(tree, &[])?);
            }
        }
        let sort = self.sort()?;
        if let Meaning::Term(known) = self.scopes.meaning(name.as_bytes())
            && (self.formula.op(known), self.formula.sort(known)) == (Op::Variable, sort)
            && self.formula.symbol(self.formula.symbol_id(known)).name == name
            && parameters.is_empty()
        {
            self.lenient(at, || "a variable is declared twice".into());
            return self.lexer.close();
        }
        let kind = if parameters.is_empty() { SymbolKind::Variable } else { SymbolKind::Function };
        let symbol = self.formula.add_symbol(name, kind, parameters, sort);
        let meaning = match kind {
            SymbolKind::Variable => Meaning::Term(self.formula.intern(Op::Variable, sort, symbol.0, &[])),
            _ => Meaning::Function(symbol),
        };
        self.introduce(name.as_bytes(), at, meaning)?;
        self.formula.commands.push(Command::Declare(symbol));
        self.lexer.close()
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
    pub(super) fn bind_variables(&mut self, names: SortedNames<'a>) -> Vec<NodeId> {
        let bind = |(name, sort): (&'a str, Sort)| {
            let symbol = self.formula.add_symbol(name, SymbolKind::Bound, Vec::new(), sort);
            let variable = self.formula.intern(Op::Bound, sort, symbol.0, &[]);
            self.scopes.bind(name.as_bytes(), variable);
            variable
        };
        names.into_iter().map(bind).collect()
    }

    /// Reads the body of a definition, and returns its parameters with it.
    pub(in crate::smtlib) fn body(
        &mut self,
        names: SortedNames<'a>,
        sort: Sort,
    ) -> Result<(Vec<NodeId>, NodeId), Fault> {
        let mark = self.scopes.mark();
        let parameters = self.bind_variables(names);
        let body = self.term_of_sort(sort, "the body of the definition");
        self.scopes.unbind(mark);
        Ok((parameters, body?))
    }

    /// Reads the parameters and the result sort of a definition.
    pub(in crate::smtlib) fn signature(&mut self) -> Result<(SortedNames<'a>, Sort), Fault> {
        Ok((self.sorted_names()?, self.sort()?))
    }

    fn define(&mut self, with_parameters: bool) -> Result<(), Fault> {
        let (name, at) = self.new_name()?;
        let (names, sort) = if with_parameters { self.signature()? } else { (Vec::new(), self.sort()?) };
        let (parameters, body) = self.body(names, sort)?;
        let meaning =
            if parameters.is_empty() { Meaning::Term(body) } else { self.add_macro(name, parameters, body) };
        self.introduce(name.as_bytes(), at, meaning)?;
        self.lexer.close()
    }

    fn recursive_head(&mut self) -> Result<(SymbolId, SortedNames<'a>), Fault> {
        let (name, at) = self.new_name()?;
        let (names, sort) = self.signature()?;
        let sorts = names.iter().map(|&(_, sort)| sort).collect();
        let function = self.formula.add_symbol(name, SymbolKind::Function, sorts, sort);
        self.introduce(name.as_bytes(), at, Meaning::Function(function))?;
        Ok((function, names))
    }

    fn define_recursive(&mut self, several: bool) -> Result<(), Fault> {
        let mut heads = Vec::new();
        if several {
            self.lexer.open()?;
            while self.lexer.next_item()? {
                heads.push(self.recursive_head()?);
                self.lexer.close()?;
            }
            self.lexer.open()?;
        } else {
            heads.push(self.recursive_head()?);
        }
        let mut definitions = Vec::new();
        for (function, names) in heads {
            let (parameters, body) = self.body(names, self.formula.symbol(function).sort)?;
            definitions.push(Definition { function, parameters, body });
        }
        if several {
            self.lexer.close()?;
        }
        self.formula.commands.push(Command::DefineRecursive(definitions));
        self.lexer.close()
    }
}
