//! Notes, for each form that some solver may refuse, how to write it otherwise. Only the reader knows where they
//! stand, since that depends on sorts and scopes.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashSet;

use super::Reader;
use super::head::Head;
use crate::built_in::{is_built_in_function, is_built_in_sort};
use crate::error::Fault;
use crate::form::{Edit, Form, Place};
use crate::formula::NodeId;
use crate::operator::{Op, Theory};
use crate::sexpr::Sexpr;
use crate::sort::Sort;
use crate::spelling::quoted;

impl<'a> Reader<'a> {
    #[inline]
    fn keep_edit(&mut self, form: Form, place: Place, text: impl Into<Cow<'static, str>>) {
        if self.options.keeps_edits {
            self.edits.push(Edit { form, place, text: text.into() });
        }
    }

    pub(super) fn edit(&mut self, form: Form, span: Range<usize>, text: impl Into<Cow<'static, str>>) {
        self.keep_edit(form, Place::Instead(span), text);
    }

    /// Adds `text` before what starts at `at`.
    pub(super) fn prepend(&mut self, form: Form, at: usize, text: impl Into<Cow<'static, str>>) {
        self.keep_edit(form, Place::Before(at), text);
    }

    /// Adds `text` after what ends at `at`.
    pub(super) fn append(&mut self, form: Form, at: usize, text: impl Into<Cow<'static, str>>) {
        self.keep_edit(form, Place::After(at), text);
    }

    pub(super) fn wrap(
        &mut self,
        form: Form,
        span: Range<usize>,
        before: impl Into<Cow<'static, str>>,
        after: &'static str,
    ) {
        self.prepend(form.clone(), span.start, before);
        self.append(form, span.end, after);
    }

    /// Replaces the token of which `name` is the text, with its bars if it has any.
    pub(super) fn edit_token(&mut self, form: Form, name: &[u8], text: impl Into<Cow<'static, str>>) {
        let Some(start) = name.first().and_then(|first| self.text.element_offset(first)) else { return };
        let end = start + name.len();
        let bars = usize::from(self.text[..start].ends_with(b"|") && self.text[end..].starts_with(b"|"));
        self.edit(form, start - bars..end + bars, text);
    }

    /// Puts an attribute that no solver knows in the place of the one from `at` to here. Solvers pass over that, but
    /// cvc5 only if its value is no list.
    pub(super) fn disable_attribute(&mut self, form: Form, at: usize) {
        self.edit(form, at..self.lexer.position, ":ignored attribute");
    }

    /// Notes that `op` is written as `name`. Returns whether that made an edit.
    pub(super) fn note_spelling(&mut self, op: Op, name: &str) -> bool {
        let (written, other) = match (op.old_name(name), op.name_in_2_5()) {
            (Some(old), _) => (old, op.name()),
            (None, Some(old)) => (op.name(), old),
            (None, None) => return false,
        };
        self.edit_token(Form::Spelling(written), name.as_bytes(), other);
        self.options.keeps_edits
    }

    /// Such a name changes everywhere, so the edit only says that it is there.
    pub(super) fn note_declared_name(&mut self, name: &str, is_sort: bool) {
        let is_built_in = if is_sort { is_built_in_sort } else { is_built_in_function };
        if self.options.keeps_edits && is_built_in(name) {
            let logic = self.formula.header.last_part().logic.clone();
            self.append(Form::BuiltInName { name: name.into(), is_sort, logic }, 0, "");
        }
    }

    /// Of equal `names` in one `let` the last holds, so the others can have any name.
    #[inline]
    pub(super) fn note_repeated_bindings(&mut self, names: &[&'a [u8]]) {
        if self.options.keeps_edits && names.len() > 1 {
            let mut seen = HashSet::default();
            for (position, name) in names.iter().enumerate().rev().filter(|&(_, name)| !seen.insert(name)) {
                self.edit_token(Form::RepeatedBinding, name, format!("?unused{position}"));
            }
        }
    }

    pub(super) fn make_real(&mut self, form: Form, span: Range<usize>) {
        match self.text[span.clone()].iter().all(u8::is_ascii_digit) {
            true => self.append(form, span.end, ".0"),
            false => self.wrap(form, span, "(to_real ", ")"),
        }
    }

    /// Applies `head` to `arguments`, which stand at `spans`. The term starts at `at`, and has just ended.
    #[cold]
    pub(super) fn apply_with_edits(
        &mut self,
        head: Head,
        arguments: &[NodeId],
        spans: &[Range<usize>],
        at: usize,
    ) -> Result<NodeId, Fault> {
        let term = self.apply(head.clone(), arguments, at)?;
        let spans = &spans[..arguments.len()];
        let close = self.lexer.start..self.lexer.position;
        let start = at..spans.first().map_or(close.start, |first| first.start);
        match (&head, spans) {
            (&Head::Operator(op @ (Op::And | Op::Or)), []) => self.edit(
                Form::NoArgument(op),
                at..close.end,
                if op == Op::And { " true " } else { " false " },
            ),
            (&Head::Operator(op), [_]) if op.is_associative() || op == Op::BvConcat => {
                self.edit(Form::OneArgument(op), start, " ");
                self.edit(Form::OneArgument(op), close, " ");
            }
            (Head::Operator(Op::IndexOf), [_, _]) => self.edit(Form::IndexOfWithoutStart, close, " 0)"),
            (Head::Operator(Op::ReLoop), [regex, bounds @ ..]) => {
                let form = if bounds.len() == 1 { Form::OpenLoop } else { Form::LoopWithArguments };
                self.respell_loop(form, term, start, regex.end..close.end)
            }
            (Head::AtLeast(_), [regex]) => {
                self.respell_loop(Form::LoopWithOneIndex, term, start, regex.end..close.end)
            }
            (Head::Indexed(Op::Divisible, _), [_]) => {
                self.edit(Form::Divisible, start, "(= (mod ");
                self.edit(Form::Divisible, close, format!(" {}) 0)", self.formula.text(term)));
            }
            (&Head::Operator(op @ (Op::StrLt | Op::StrLe)), [_, _, _, ..]) => {
                self.respell_chain(op, spans, start, close)
            }
            _ => self.note_integers_for_reals(&head, term, arguments, spans),
        }
        Ok(term)
    }

    /// `term` is the loop as it was read. Its regex stands between `start` and `end`.
    fn respell_loop(&mut self, form: Form, term: NodeId, start: Range<usize>, end: Range<usize>) {
        let (before, after) = match self.formula.op(term) {
            Op::ReLoop if form == Form::LoopWithArguments => {
                (format!("((_ re.loop {}) ", self.formula.text(term)), ")")
            }
            Op::ReLoop => (format!("((_ re.loop {}) (re.+ ", self.formula.text(term)), "))"),
            _ => ("(re.* ".into(), ")"),
        };
        self.edit(form.clone(), start, before);
        self.edit(form, end, after);
    }

    /// The inner arguments are needed twice, so a `let` names them all.
    fn respell_chain(&mut self, op: Op, spans: &[Range<usize>], start: Range<usize>, close: Range<usize>) {
        self.edit(Form::Chain(op), start, "(let (");
        for (position, span) in spans.iter().enumerate() {
            self.wrap(Form::Chain(op), span.clone(), format!("(?{position} "), ")");
        }
        let pairs: String =
            (1..spans.len()).map(|next| format!(" ({} ?{} ?{next})", op.name(), next - 1)).collect();
        self.edit(Form::Chain(op), close, format!(") (and{pairs}))"));
    }

    fn note_integers_for_reals(
        &mut self,
        head: &Head,
        term: NodeId,
        arguments: &[NodeId],
        spans: &[Range<usize>],
    ) {
        let formula = &self.formula;
        let integers =
            (0..arguments.len()).filter(|&position| formula.sort(arguments[position]) == Sort::INT);
        let (form, positions): (Form, Vec<usize>) = match *head {
            Head::Function(id) => {
                let parameters = &formula.symbol(id).parameters;
                (
                    Form::IntegerForReal,
                    integers.filter(|&at| parameters.get(at) == Some(&Sort::REAL)).collect(),
                )
            }
            _ if formula.children(term) != arguments || integers.clone().next().is_none() => return,
            _ => {
                let form = match formula.op(term) {
                    Op::Eq | Op::Distinct => Form::MixedEquality,
                    op if matches!(op.theory(), Theory::Arithmetic | Theory::Floats) => Form::MixedArithmetic,
                    _ => Form::IntegerForReal,
                };
                let needs_real = formula.real_positions(term);
                (form, integers.filter(|&position| needs_real(position)).collect())
            }
        };
        positions.into_iter().for_each(|position| self.make_real(form.clone(), spans[position].clone()));
    }

    /// z3's older `(declare-datatypes (T) ((List nil (cons (head T) (tail List)))))`.
    pub(super) fn note_old_datatypes(
        &mut self,
        parameters: &Sexpr<'a>,
        bodies: &Sexpr<'a>,
    ) -> Result<(), Fault> {
        if !self.options.keeps_edits {
            return Ok(());
        }
        let form = || Form::OldDatatypes;
        let arity = parameters.list()?.len();
        let arguments = parameters
            .list()?
            .iter()
            .map(|name| Ok(quoted(name.name()?)))
            .collect::<Result<Vec<_>, Fault>>()?
            .join(" ");
        let names =
            bodies.list()?.iter().map(|body| Ok(body.named()?.0)).collect::<Result<Vec<_>, Fault>>()?;
        let heads: String = names.iter().map(|name| format!("({} {arity})", quoted(name))).collect();
        self.edit(form(), parameters.span(), format!("({heads})"));
        for body in bodies.list()? {
            let (name, constructors) = body.named()?;
            if arity == 0 {
                self.edit_token(form(), name.as_bytes(), "");
            } else {
                self.edit_token(form(), name.as_bytes(), format!("par ({arguments}) ("));
                self.append(form(), body.end, ")");
            }
            for constructor in constructors {
                if !constructor.is_list() {
                    self.wrap(form(), constructor.span(), "(", ")");
                }
                // A datatype stands in a field without its parameters.
                let sorts = constructor.named()?.1.iter().filter_map(|field| field.list().ok()?.get(1));
                for sort in sorts.filter(|_| arity > 0) {
                    if let Some(name) = sort.name().ok().filter(|name| names.contains(name)) {
                        self.edit(form(), sort.span(), format!("({} {arguments})", quoted(name)));
                    }
                }
            }
        }
        Ok(())
    }
}
