//! Reads terms with a stack of its own, so that nesting costs heap and never the call stack.

use super::Reader;
use super::application::Head;
use super::scope::Meaning;
use crate::smtlib::dialect::{Dialect, looks_legacy};
use crate::smtlib::error::{Cause, Fault};
use crate::smtlib::formula::{NodeId, SymbolId};
use crate::smtlib::lexer::{Token, excerpt};
use crate::smtlib::operator::Op;
use crate::smtlib::sexpr::{Sexpr, without_leading_zeros};
use crate::smtlib::sort::Sort;

/// An escape makes six bytes of one, and all values of a formula share a Parquet page of less than 2 GiB.
const MAX_ESCAPED: usize = 200_000_000;

/// An open parenthesis that waits for a term.
struct Frame {
    waiting: Waiting,
    at: usize,
    /// Where its finished terms begin on the stack of values.
    base: usize,
}

enum Waiting {
    Argument(Head),
    /// The value of a `let` binding.
    Binding,
    LetBody {
        mark: usize,
    },
    BinderBody {
        op: Op,
        mark: usize,
    },
    Annotated,
    MatchSubject,
    /// The values are the subject, then a test and a result for each case.
    MatchCase {
        mark: usize,
    },
}

#[derive(Default)]
pub(super) struct Stacks {
    frames: Vec<Frame>,
    values: Vec<NodeId>,
}

impl Stacks {
    pub(super) fn with_capacity(depth: usize) -> Stacks {
        Stacks { frames: Vec::with_capacity(depth), values: Vec::with_capacity(depth) }
    }
}

impl<'a> Reader<'a> {
    pub(super) fn term_of_sort(&mut self, wanted: Sort, role: &str) -> Result<NodeId, Fault> {
        let mut ahead = self.lexer.clone();
        let term = self.term()?;
        let sort = self.formula.sort(term);
        if sort.fits(wanted) {
            return Ok(term);
        }
        ahead.next()?;
        Err(self.ill_sorted(role, sort, wanted).at(ahead.start))
    }

    pub(super) fn term(&mut self) -> Result<NodeId, Fault> {
        let Stacks { mut frames, mut values } = std::mem::take(&mut self.stacks);
        // The names of the `let` bindings whose values are being read.
        let mut names = Vec::new();
        'token: loop {
            let mut value = match self.lexer.next()? {
                Token::Atom(name) => match self.scopes.meaning(name) {
                    Meaning::Term(term) if !name[0].is_ascii_digit() => term,
                    Meaning::Known(term) => term,
                    _ => self.atom(name)?,
                },
                Token::Quoted(name) => self.nullary(name)?,
                Token::Literal(raw) => self.literal(raw)?,
                Token::Open => {
                    let (at, base) = (self.lexer.start, values.len());
                    let opened = match self.repeated() {
                        Some(term) => Err(term),
                        None => self.open(&mut values, &mut names)?,
                    };
                    match opened {
                        Ok(waiting) => {
                            frames.push(Frame { waiting, at, base });
                            continue;
                        }
                        Err(whole) => whole,
                    }
                }
                Token::Close => match frames.pop() {
                    Some(Frame { waiting: Waiting::Argument(head), at, base }) => {
                        let term = self.apply(head, &values[base..], at)?;
                        self.repeats.remember(at, self.lexer.position, term);
                        values.truncate(base);
                        term
                    }
                    _ => return Err(self.lexer.unexpected("a term", Token::Close)),
                },
                Token::End => return Err(self.lexer.unexpected("a term", Token::End)),
            };
            while let Some(frame) = frames.last_mut() {
                values.push(value);
                if matches!(frame.waiting, Waiting::Argument(_)) {
                    continue 'token;
                }
                match self.advance(frame, &mut values, &mut names)? {
                    Some(finished) => value = finished,
                    None => continue 'token,
                }
                values.truncate(frame.base);
                frames.pop();
            }
            self.stacks = Stacks { frames, values };
            return Ok(value);
        }
    }

    /// Skips the term whose `(` was the latest token, if the same text was read with the same meaning.
    #[inline]
    fn repeated(&mut self) -> Option<NodeId> {
        if self.scopes.has_changed() {
            self.repeats.forget_before(self.lexer.start);
        }
        let (term, end) = self.repeats.find(self.lexer.start)?;
        (self.lexer.start, self.lexer.position) = (end - 1, end);
        Some(term)
    }

    /// Reads what follows a `(`: the start of a form that waits for terms, or else a whole constant.
    #[inline]
    fn open(
        &mut self,
        values: &mut Vec<NodeId>,
        names: &mut Vec<&'a [u8]>,
    ) -> Result<Result<Waiting, NodeId>, Fault> {
        let at = self.lexer.start;
        let name = match self.lexer.next()? {
            Token::Atom(name) => name,
            Token::Quoted(name) => return Ok(Ok(Waiting::Argument(self.head(name)?))),
            Token::Open => {
                let (at, items) = (self.lexer.start, Sexpr::read_rest(&mut self.lexer)?);
                let Some((kind, rest)) = items.split_first() else {
                    return Err(self.lexer.unexpected("a function", Token::Close));
                };
                return Ok(Ok(Waiting::Argument(self.compound_head(kind.name()?, rest, at)?)));
            }
            other => return Err(self.lexer.unexpected("a function", other)),
        };
        if let Meaning::Operator(op) = self.scopes.meaning(name) {
            return Ok(Ok(Waiting::Argument(Head::Operator(op))));
        }
        Ok(Ok(match name {
            b"let" => {
                self.lexer.open()?;
                self.next_binding(values, values.len(), names)?
            }
            b"forall" => self.binder(Op::Forall, values)?,
            b"exists" => self.binder(Op::Exists, values)?,
            b"lambda" if self.scopes.meaning(name) == Meaning::Free => self.binder(Op::Lambda, values)?,
            b"!" => Waiting::Annotated,
            b"match" => Waiting::MatchSubject,
            b"_" | b"as" => {
                let items = Sexpr::read_rest(&mut self.lexer)?;
                return self.compound_constant(if name == b"_" { "_" } else { "as" }, &items, at).map(Err);
            }
            _ => Waiting::Argument(self.head(name)?),
        }))
    }

    fn binder(&mut self, op: Op, values: &mut Vec<NodeId>) -> Result<Waiting, Fault> {
        let (mark, names) = (self.scopes.mark(), self.sorted_names()?);
        if names.is_empty() {
            return Err(self.lexer.unexpected("a bound variable", Token::Close));
        }
        values.extend(self.bind_variables(names));
        Ok(Waiting::BinderBody { op, mark })
    }

    /// Enters the next binding of a `let`, or binds them all at once when there is none left.
    fn next_binding(
        &mut self,
        values: &[NodeId],
        base: usize,
        names: &mut Vec<&'a [u8]>,
    ) -> Result<Waiting, Fault> {
        if self.lexer.next_item()? {
            names.push(self.lexer.symbol()?);
            return Ok(Waiting::Binding);
        }
        let mark = self.scopes.mark();
        let first = names.len() - (values.len() - base);
        for (name, &value) in names.drain(first..).zip(&values[base..]) {
            self.scopes.bind(name, value);
        }
        Ok(Waiting::LetBody { mark })
    }

    /// Goes on with `frame`, whose latest term is on top of `values`. Returns its value once it is closed.
    fn advance(
        &mut self,
        frame: &mut Frame,
        values: &mut Vec<NodeId>,
        names: &mut Vec<&'a [u8]>,
    ) -> Result<Option<NodeId>, Fault> {
        let latest = values[values.len() - 1];
        let finished = match frame.waiting {
            Waiting::Argument(_) => return Ok(None),
            Waiting::Binding => {
                self.lexer.close()?;
                frame.waiting = self.next_binding(values, frame.base, names)?;
                return Ok(None);
            }
            Waiting::Annotated => return self.attributes(latest).map(|()| Some(latest)),
            Waiting::LetBody { mark } => {
                self.scopes.unbind(mark);
                latest
            }
            Waiting::BinderBody { op, mark } => {
                self.scopes.unbind(mark);
                self.bind_over(op, &values[frame.base..]).map_err(|cause| cause.at(frame.at))?
            }
            Waiting::MatchSubject | Waiting::MatchCase { .. } => {
                if let Waiting::MatchCase { mark } = frame.waiting {
                    self.scopes.unbind(mark);
                    self.lexer.close()?;
                } else {
                    self.lexer.open()?;
                }
                if self.lexer.next_item()? {
                    frame.waiting = Waiting::MatchCase { mark: self.scopes.mark() };
                    values.push(self.pattern(values[frame.base])?);
                    return Ok(None);
                }
                let Some((cases, [_, last])) = values[frame.base + 1..].split_last_chunk() else {
                    return Err(self.lexer.unexpected("a case", Token::Close));
                };
                cases.rchunks(2).try_fold(*last, |otherwise, case| {
                    self.apply(Head::Operator(Op::Ite), &[case[0], case[1], otherwise], frame.at)
                })?
            }
        };
        self.lexer.close()?;
        Ok(Some(finished))
    }

    fn bind_over(&mut self, op: Op, children: &[NodeId]) -> Result<NodeId, Cause> {
        let sorts: Vec<Sort> = children.iter().map(|&child| self.formula.sort(child)).collect();
        let sort = match sorts[sorts.len() - 1] {
            _ if op == Op::Lambda => self.formula.sorts.applied("Array", sorts)?,
            body if body.fits(Sort::BOOL) => Sort::BOOL,
            body => return Err(self.ill_sorted("the body of a quantifier", body, Sort::BOOL)),
        };
        Ok(self.formula.intern(op, sort, 0, children))
    }

    /// Reads a pattern of `match`, binds its variables to selectors of `subject`, and returns its test.
    fn pattern(&mut self, subject: NodeId) -> Result<NodeId, Fault> {
        let tree = Sexpr::read(&mut self.lexer)?;
        let (name, variables) = tree.named()?;
        let selectors: Option<Vec<SymbolId>> = match self.scopes.meaning(name.as_bytes()) {
            Meaning::Function(constructor) => self.constructors.get(&constructor).cloned(),
            _ => None,
        };
        match selectors {
            Some(selectors) if selectors.len() == variables.len() => {
                for (selector, variable) in selectors.into_iter().zip(variables) {
                    let field = self.apply(Head::Function(selector), &[subject], tree.at)?;
                    self.scopes.bind(variable.name()?.as_bytes(), field);
                }
                let tester = self.tester(name);
                self.apply(tester, &[subject], tree.at)
            }
            None if !tree.is_list() => {
                self.scopes.bind(name.as_bytes(), subject);
                Ok(self.formula.boolean(true))
            }
            _ => Err(tree.unexpected("a constructor with a variable for each field")),
        }
    }

    /// Reads the attributes of `(! term ...)`. Only `:named` has a meaning; patterns and weights are dropped.
    fn attributes(&mut self, term: NodeId) -> Result<(), Fault> {
        loop {
            match self.lexer.next()? {
                Token::Close => return Ok(()),
                Token::Atom(b":named") => {
                    let name = self.lexer.symbol()?;
                    self.introduce(name, self.lexer.start, Meaning::Term(term))?;
                }
                Token::Open => self.lexer.skip_list(self.lexer.start)?,
                Token::End => return Err(self.lexer.unexpected("`)`", Token::End)),
                _ => {}
            }
        }
    }

    fn literal(&mut self, raw: &'a [u8]) -> Result<NodeId, Fault> {
        if let Some(known) = self.literals.get(raw) {
            return Ok(known);
        }
        let at = self.lexer.start;
        let unprintable = raw.iter().filter(|byte| !(b' '..=b'~').contains(byte)).count();
        self.escaped += unprintable + memchr::memchr_iter(b'\\', raw).count();
        if self.escaped > MAX_ESCAPED {
            let what = "backslashes and bytes other than printable ASCII in the literals of a file";
            return Err(Cause::Limit { limit: MAX_ESCAPED, what }.at(at));
        }
        let word = self.dialect.decode(raw).map_err(|cause| cause.at(at))?;
        if looks_legacy(raw) {
            self.formula.legacy_escapes = true;
            if self.dialect == Dialect::Legacy {
                self.lenient(at, || "a literal holds an escape of 2.5, which 2.6 reads as plain text".into());
            }
        }
        if unprintable > 0 {
            self.lenient(at, || "a literal holds a character that is not printable ASCII".into());
        }
        let literal = self.formula.literal(word);
        self.literals.insert(raw, literal);
        Ok(literal)
    }

    /// A number or a name that has not been met yet.
    fn atom(&mut self, atom: &'a [u8]) -> Result<NodeId, Fault> {
        let (at, text) = (self.lexer.start, std::str::from_utf8(atom).unwrap_or_default());
        let digits = |text: &str, radix| !text.is_empty() && text.chars().all(|c| c.is_digit(radix));
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let mut term = if digits(unsigned, 10) {
            if without_leading_zeros(unsigned) != unsigned {
                self.lenient(at, || "a numeral has leading zeros".into());
            }
            self.formula.integer(without_leading_zeros(unsigned))
        } else if unsigned.split_once('.').is_some_and(|(whole, part)| digits(whole, 10) && digits(part, 10))
        {
            self.constant(unsigned, Sort::REAL)
        } else if let Some((prefix @ ("#x" | "#b"), bits)) = text.split_at_checked(2) {
            let (radix, each) = if prefix == "#x" { (16, 4) } else { (2, 1) };
            if !digits(bits, radix) {
                return Err(self.lexer.unexpected("a bit-vector", Token::Atom(atom)));
            }
            let sort = self.formula.sorts.indexed("BitVec", &[bits.len() as u32 * each]);
            self.constant(text, sort)
        } else {
            return self.nullary(atom);
        };
        if unsigned != text {
            self.lenient(at, || "a negative number is written as in `-1`, not `(- 1)`".into());
            term = self.formula.apply(Op::Sub, &[term]);
        }
        if self.scopes.meaning(atom) == Meaning::Free {
            self.scopes.remember(atom, Meaning::Known(term));
        }
        Ok(term)
    }

    pub(super) fn constant(&mut self, text: &str, sort: Sort) -> NodeId {
        let payload = self.formula.intern_text(text);
        self.formula.intern(Op::Constant, sort, payload, &[])
    }

    /// A name that stands without arguments.
    pub(super) fn nullary(&mut self, name: &'a [u8]) -> Result<NodeId, Fault> {
        if let Meaning::Term(term) = self.scopes.meaning(name) {
            return Ok(term);
        }
        let at = self.lexer.start;
        let text = std::str::from_utf8(name).unwrap_or_default();
        match self.head(name) {
            Ok(Head::Theory(theory)) if !theory.rule.is_constant(text) => {}
            Ok(head) => return self.apply(head, &[], at),
            Err(_) => {}
        }
        Err(Cause::Undeclared { kind: "variable", name: excerpt(name) }.at(at))
    }
}
