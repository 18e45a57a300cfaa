//! Reads terms with a stack of its own, so that nesting costs heap and never the call stack.

use std::ops::Range;

use super::Reader;
use super::head::Head;
use super::scope::Meaning;
use crate::error::{Cause, Fault};
use crate::form::Form;
use crate::formula::NodeId;
use crate::lexer::{Token, excerpt};
use crate::operator::Op;
use crate::sort::{Sort, SortConstructor};

/// An open parenthesis that waits for a term.
struct Frame<'a> {
    waiting: Waiting<'a>,
    at: usize,
    /// Where its finished terms begin on the stack of values.
    base: usize,
}

/// What the next term is to its frame. A `mark` says which local names to unbind afterwards, and `is_body`
/// that the frame's own value is the body of a quantifier.
enum Waiting<'a> {
    Argument(Head<'a>),
    /// The value of a `let` binding.
    Binding {
        is_body: bool,
    },
    LetBody {
        mark: usize,
        is_body: bool,
    },
    BinderBody {
        op: Op,
        mark: usize,
    },
    Annotated {
        is_body: bool,
    },
    /// The values are the variables, the condition and the member of cvc5's `set.comprehension`.
    Comprehension {
        mark: usize,
    },
    MatchSubject,
    /// The values are the subject, then a test and a result for each case.
    MatchCase {
        mark: usize,
    },
}

/// What a `(` starts.
enum Opened<'a> {
    Frame(Waiting<'a>),
    /// A term that has been read whole.
    Term(NodeId),
}

#[derive(Default)]
pub(super) struct Stacks<'a> {
    frames: Vec<Frame<'a>>,
    values: Vec<NodeId>,
    /// Where each of the values stands, if edits are kept.
    spans: Vec<Range<usize>>,
    /// The names of the `let` bindings whose values are being read.
    names: Vec<&'a [u8]>,
}

impl Stacks<'_> {
    pub(super) fn with_capacity(depth: usize) -> Self {
        Stacks { frames: Vec::with_capacity(depth), values: Vec::with_capacity(depth), ..Stacks::default() }
    }

    /// Whether the term that starts now is the body of a quantifier, perhaps within `let` and `!`.
    fn awaits_body(&self) -> bool {
        match self.frames.last().map(|frame| &frame.waiting) {
            Some(Waiting::BinderBody { op, .. }) => *op != Op::Lambda,
            Some(Waiting::LetBody { is_body, .. } | Waiting::Annotated { is_body }) => *is_body,
            _ => false,
        }
    }
}

impl<'a> Reader<'a> {
    pub(super) fn term_of_sort(&mut self, wanted: Sort, role: &str) -> Result<NodeId, Fault> {
        let mut before = self.lexer.clone();
        let term = self.term()?;
        let sort = self.formula.sort(term);
        if sort == wanted {
            return Ok(term);
        }
        before.next()?;
        if !sort.fits(wanted) {
            let cause = self.ill_sorted(role, term, self.formula.sorts.text(wanted));
            if !self.formula.sorts.may_be_alike(sort, wanted) {
                return Err(cause.at(before.start));
            }
            self.find(before.start, || cause);
        }
        if (sort, wanted) == (Sort::INT, Sort::REAL) {
            self.integer_for_real(before.start);
            self.make_real(Form::IntegerForReal, before.start..self.lexer.position);
            // Where the definition is used, a solver sees a real, and later edits must fit that.
            if self.options.keeps_edits {
                return Ok(self.formula.apply(Op::ToReal, &[term]));
            }
        }
        Ok(term)
    }

    pub(super) fn term(&mut self) -> Result<NodeId, Fault> {
        let mut stacks = std::mem::take(&mut self.stacks);
        'token: loop {
            let token = self.lexer.next()?;
            let mut at = self.lexer.start;
            let mut value = match token {
                Token::Atom(name) => match self.scopes.meaning(name) {
                    Meaning::Term(term) | Meaning::Local(term, _) if !name[0].is_ascii_digit() => term,
                    Meaning::Number(term) => term,
                    _ => self.atom(name)?,
                },
                Token::Quoted(name) => self.name_alone(name)?,
                Token::Literal(raw) => self.literal(raw)?,
                Token::Open => {
                    let base = stacks.values.len();
                    match self.open(&mut stacks)? {
                        Opened::Term(term) => term,
                        Opened::Frame(waiting) => {
                            stacks.frames.push(Frame { waiting, at, base });
                            continue;
                        }
                    }
                }
                Token::Close => {
                    let Some(Frame { waiting: Waiting::Argument(head), at: opened, base }) =
                        stacks.frames.pop()
                    else {
                        return Err(self.lexer.unexpected("a term", token));
                    };
                    at = opened;
                    let arguments = &stacks.values[base..];
                    let term = if self.options.keeps_edits {
                        self.apply_with_edits(
                            head,
                            arguments,
                            stacks.spans.get(base..).unwrap_or_default(),
                            at,
                        )?
                    } else {
                        let term = self.apply(head, arguments, at)?;
                        self.repeats.remember(at, self.lexer.position, term);
                        term
                    };
                    stacks.values.truncate(base);
                    term
                }
                Token::End => return Err(self.lexer.unexpected("a term", token)),
            };
            self.keep_position(at);
            while let Some(frame) = stacks.frames.last_mut() {
                if self.options.keeps_edits {
                    stacks.spans.resize(stacks.values.len(), 0..0);
                    stacks.spans.push(at..self.lexer.position);
                }
                stacks.values.push(value);
                if matches!(frame.waiting, Waiting::Argument(_)) {
                    continue 'token;
                }
                let Some(finished) = self.advance(frame, &mut stacks.values, &mut stacks.names)? else {
                    continue 'token;
                };
                self.keep_position(frame.at);
                value = finished;
                at = frame.at;
                stacks.values.truncate(frame.base);
                stacks.frames.pop();
            }
            self.stacks = stacks;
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
        self.lexer.start = end - 1;
        self.lexer.position = end;
        Some(term)
    }

    /// Reads what follows a `(`: the start of a form that waits for terms, or else a whole constant.
    #[inline]
    fn open(&mut self, stacks: &mut Stacks<'a>) -> Result<Opened<'a>, Fault> {
        if let Some(term) = self.repeated() {
            return Ok(Opened::Term(term));
        }
        let at = self.lexer.start;
        let applying = |head| Opened::Frame(Waiting::Argument(head));
        let name = match self.lexer.next()? {
            Token::Atom(name) => name,
            Token::Quoted(name) => return self.head(name).map(applying),
            Token::Open => return self.head_in_parentheses().map(applying),
            other => return Err(self.lexer.unexpected("a function", other)),
        };
        let meaning = self.scopes.meaning(name);
        let waiting = match (meaning, name) {
            (Meaning::Operator(op), _) => Waiting::Argument(Head::Operator(op)),
            (_, b"let") => {
                self.lexer.open()?;
                let is_body = stacks.awaits_body();
                self.next_binding(&[], &mut stacks.names, is_body, at)?
            }
            (_, b"forall") => self.binder(Op::Forall, &mut stacks.values, at)?,
            (_, b"exists") => self.binder(Op::Exists, &mut stacks.values, at)?,
            (Meaning::Free, b"lambda") => self.binder(Op::Lambda, &mut stacks.values, at)?,
            (Meaning::Free, b"set.comprehension") => {
                // The arena has no binder for it, so a printing would lose the variables.
                self.not_understood(name, at);
                let mark = self.scopes.mark();
                self.binder(Op::Lambda, &mut stacks.values, at)?;
                Waiting::Comprehension { mark }
            }
            (_, b"!") => Waiting::Annotated { is_body: stacks.awaits_body() },
            (_, b"match") => Waiting::MatchSubject,
            (Meaning::Free, b"root-obj") if self.elements.is_some() => {
                return self.algebraic_number(at).map(Opened::Term);
            }
            (_, b"_")
                if self.elements.is_some() && self.lexer.peek()? == Token::Atom(b"real_algebraic_number") =>
            {
                return self.algebraic_number(at).map(Opened::Term);
            }
            (_, b"_") => return self.compound_constant("_", at).map(Opened::Term),
            (_, b"as") => return self.compound_constant("as", at).map(Opened::Term),
            (Meaning::Function(symbol), _) => Waiting::Argument(Head::Function(symbol)),
            _ => Waiting::Argument(self.head(name)?),
        };
        Ok(Opened::Frame(waiting))
    }

    fn binder(&mut self, op: Op, values: &mut Vec<NodeId>, at: usize) -> Result<Waiting<'a>, Fault> {
        let mark = self.scopes.mark();
        let names = self.sorted_names()?;
        if names.is_empty() {
            return Err(self.lexer.unexpected("a bound variable", Token::Close));
        }
        values.extend(self.bind_variables(names, at));
        Ok(Waiting::BinderBody { op, mark })
    }

    /// Enters the next binding of the `let` at `at`. When there is none left, binds its `values` all at once.
    fn next_binding(
        &mut self,
        values: &[NodeId],
        names: &mut Vec<&'a [u8]>,
        is_body: bool,
        at: usize,
    ) -> Result<Waiting<'a>, Fault> {
        if self.lexer.next_item()? {
            names.push(self.lexer.symbol()?);
            return Ok(Waiting::Binding { is_body });
        }
        if values.is_empty() {
            self.lenient(at, || "a `let` binds nothing".into());
            self.append(Form::EmptyLet, self.lexer.start, "(?unused true)");
        }
        self.note_repeated_bindings(&names[names.len() - values.len()..]);
        let mark = self.scopes.mark();
        for (name, &value) in names.drain(names.len() - values.len()..).zip(values) {
            self.check_local_name(name, at);
            if !self.scopes.bind(name, value, mark) {
                self.lenient(at, || format!("one `let` binds `{}` twice", excerpt(name)));
            }
        }
        Ok(Waiting::LetBody { mark, is_body })
    }

    /// Goes on with `frame`, whose latest term is on top of `values`. Returns its value once it is closed.
    fn advance(
        &mut self,
        frame: &mut Frame<'a>,
        values: &mut Vec<NodeId>,
        names: &mut Vec<&'a [u8]>,
    ) -> Result<Option<NodeId>, Fault> {
        let latest = values[values.len() - 1];
        let finished = match frame.waiting {
            Waiting::Argument(_) => return Ok(None),
            Waiting::Binding { is_body } => {
                self.lexer.close()?;
                frame.waiting = self.next_binding(&values[frame.base..], names, is_body, frame.at)?;
                return Ok(None);
            }
            Waiting::Annotated { is_body } => return self.attributes(latest, is_body).map(|()| Some(latest)),
            Waiting::LetBody { mark, .. } => {
                self.scopes.unbind(mark);
                latest
            }
            Waiting::BinderBody { op, mark } => {
                self.scopes.unbind(mark);
                self.close_binder(op, &values[frame.base..]).map_err(|cause| cause.at(frame.at))?
            }
            Waiting::Comprehension { .. } if self.lexer.peek()? != Token::Close => return Ok(None),
            Waiting::Comprehension { mark } => {
                self.scopes.unbind(mark);
                let head = self.head(b"set.comprehension")?;
                self.apply(head, &values[frame.base..], frame.at)?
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
                self.close_match(values[frame.base], &values[frame.base + 1..], frame.at)?
            }
        };
        self.lexer.close()?;
        Ok(Some(finished))
    }

    /// The `ite`s for `cases`, which holds a test and a result for each.
    fn close_match(&mut self, subject: NodeId, cases: &[NodeId], at: usize) -> Result<NodeId, Fault> {
        let Some((earlier, &[_, last])) = cases.split_last_chunk() else {
            return Err(self.lexer.unexpected("a case", Token::Close));
        };
        let tests: foldhash::HashSet<NodeId> = cases.iter().copied().step_by(2).collect();
        let constructors =
            self.formula.datatype(self.formula.sort(subject)).map_or(0, |datatype| datatype.members.len());
        if tests.len() < constructors && tests.iter().all(|&test| self.formula.op(test) == Op::Is) {
            self.nonstandard(at, || "a `match` has no case for some constructor".into());
        }
        earlier.rchunks(2).try_fold(last, |otherwise, case| {
            self.apply(Head::Operator(Op::Ite), &[case[0], case[1], otherwise], at)
        })
    }

    /// The binder over `children`, which are its variables and then its body.
    pub(super) fn close_binder(&mut self, op: Op, children: &[NodeId]) -> Result<NodeId, Cause> {
        let variables = &children[..children.len() - 1];
        let body = children[children.len() - 1];
        let sorts = |terms: &[NodeId]| terms.iter().map(|&term| self.formula.sort(term)).collect::<Vec<_>>();
        let sort = match op {
            Op::Lambda if self.has_maps => self.map_sort(&sorts(variables), self.formula.sort(body))?,
            Op::Lambda => {
                let parts = sorts(children);
                self.formula.sorts.applied(SortConstructor::Array, parts)?
            }
            _ if self.formula.sort(body).fits(Sort::BOOL) => Sort::BOOL,
            _ => return Err(self.ill_sorted("the body of a quantifier", body, "Bool")),
        };
        let attributes = self.take_attributes(body);
        let payload = self.formula.intern_attributes(attributes);
        Ok(self.formula.intern(op, sort, payload, children))
    }
}
