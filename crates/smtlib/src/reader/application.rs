//! Applies a head to its arguments, and checks their sorts.

use super::Reader;
use super::head::Head;
use crate::error::{Cause, Fault};
use crate::extension::ResultRule;
use crate::formula::{NodeId, parse_indices};
use crate::operator::{Op, Theory};
use crate::signature::Misfit;
use crate::sort::Sort;
use crate::spelling::quoted;

impl<'a> Reader<'a> {
    #[inline]
    pub(super) fn apply(&mut self, head: Head, arguments: &[NodeId], at: usize) -> Result<NodeId, Fault> {
        match head {
            Head::Operator(op) if !op.is_indexed() => self.operator(op, 0, arguments, at),
            Head::Indexed(op, indices) => self.operator(op, indices, arguments, at),
            Head::Function(symbol) => self.function(symbol, None, arguments, at),
            other => self.apply_other(other, arguments, at),
        }
    }

    fn apply_other(&mut self, head: Head, arguments: &[NodeId], at: usize) -> Result<NodeId, Fault> {
        match head {
            Head::Operator(op) | Head::Indexed(op, _) => self.wrong_arity(op, arguments, at),
            Head::AtLeast(times) => self.at_least(&times.to_string(), arguments, at),
            Head::Function(symbol) => self.function(symbol, None, arguments, at),
            Head::Ranks(meaning, result) => self.overloaded(meaning, result, arguments, at),
            Head::Map(map) => self.operator(Op::MapApply, 0, &[&[map], arguments].concat(), at),
            Head::ConstantArray(sort) => self.constant_array(sort, arguments, at),
            Head::Tester(name) => self.tester(name, arguments, at),
            Head::Extension(extension) => {
                let (text, rule) = *extension;
                self.nonstandard(at, || format!("the standard has no function `{text}`"));
                self.extension(&text, rule, arguments, at)
            }
        }
    }

    #[inline]
    pub(super) fn operator(
        &mut self,
        op: Op,
        payload: u32,
        arguments: &[NodeId],
        at: usize,
    ) -> Result<NodeId, Fault> {
        // Most terms of a large file are repeats, and those were checked when they were new.
        let slot = match self.formula.find(op, None, payload, arguments) {
            Ok(known) => return Ok(known),
            Err(slot) => slot,
        };
        match self.formula.result_sort(op, payload, arguments) {
            Ok(sort) => {
                let term = self.formula.insert(slot, op, sort, payload, arguments);
                self.note_odd_form(term, at);
                Ok(term)
            }
            Err(misfit) => self.misfit(op, payload, misfit, arguments, at),
        }
    }

    /// Notes what is well-sorted here, but not for every solver.
    #[inline]
    fn note_odd_form(&mut self, term: NodeId, at: usize) {
        let (op, arguments) = self.formula.term(term);
        let refused = match (op, arguments.len()) {
            (_, 1) if op.is_associative() => {
                return self.lenient(at, || format!("`{}` has one argument", op.name()));
            }
            (Op::Ite | Op::Select | Op::Store, _) if self.formula.has_integer_for_real(term) => {
                return self.integer_for_real(at);
            }
            _ if op.is_outside_standard() => {
                return self.nonstandard(at, || format!("the standard has no function `{}`", op.name()));
            }
            (Op::StrLt | Op::StrLe, 3..) => "cvc5 refuses `str.<` and `str.<=` on more than two arguments",
            (Op::Divisible, _) => "z3 refuses `divisible`",
            _ => return,
        };
        self.formula.lenient_form.get_or_insert_with(|| refused.into());
    }

    pub(super) fn integer_for_real(&mut self, at: usize) {
        self.lenient(at, || "an integer stands where a real is needed".into());
    }

    /// In Core, Ints and Strings a misfit makes the file unreadable. In other theories, and on sorts outside the
    /// standard, solvers take forms of their own, so the term stays as an extension.
    #[cold]
    fn misfit(
        &mut self,
        op: Op,
        payload: u32,
        misfit: Misfit,
        arguments: &[NodeId],
        at: usize,
    ) -> Result<NodeId, Fault> {
        let cause = match misfit {
            Misfit::Arity if !op.is_indexed() => return self.wrong_arity(op, arguments, at),
            Misfit::Arity => Cause::Arity { name: op.name().into(), found: arguments.len() },
            Misfit::Indices(why) => Cause::IllSorted(format!("the indices of `{}` {why}", op.name())),
            Misfit::Argument { position, wanted } => {
                self.ill_sorted_argument(op.name(), position, arguments, &wanted)
            }
        };
        let indices = op.is_indexed().then(|| self.formula.interned_text(payload).to_owned());
        self.keep_misfit(op, indices, cause, arguments, at)
    }

    fn keep_misfit(
        &mut self,
        op: Op,
        indices: Option<String>,
        cause: Cause,
        arguments: &[NodeId],
        at: usize,
    ) -> Result<NodeId, Fault> {
        let sorts = || arguments.iter().map(|&argument| self.formula.sort(argument));
        let is_on_extensions = match op.theory() {
            Theory::Strings => sorts().any(|sort| self.formula.sorts.has_extension(sort)),
            _ => sorts().zip(sorts().skip(1)).any(|(one, next)| self.formula.sorts.may_be_alike(one, next)),
        };
        if (op.family().is_of_string_logic() && !is_on_extensions)
            || (arguments.is_empty() && indices.is_none())
        {
            return Err(cause.at(at));
        }
        if arguments.iter().all(|&argument| self.formula.sort(argument) != Sort::UNKNOWN) {
            self.find(at, || cause);
        }
        let numbers = indices.as_deref().map(parse_indices).unwrap_or_default();
        let rule = ResultRule::for_misfit(op, &mut self.formula.sorts, &numbers);
        let text =
            indices.map_or_else(|| op.name().to_owned(), |indices| format!("(_ {} {indices})", op.name()));
        self.extension(&text, rule, arguments, at)
    }

    fn extension(
        &mut self,
        text: &str,
        rule: ResultRule,
        arguments: &[NodeId],
        at: usize,
    ) -> Result<NodeId, Fault> {
        let sorts: Vec<Sort> = arguments.iter().map(|&argument| self.formula.sort(argument)).collect();
        let sort = rule.result(&mut self.formula.sorts, &sorts).map_err(|cause| cause.at(at))?;
        let payload = self.formula.intern_text(text);
        Ok(self.formula.intern(Op::Extension, sort, payload, arguments))
    }

    /// Reads the forms in which real files give an operator other arguments than the standard does.
    #[cold]
    fn wrong_arity(&mut self, op: Op, arguments: &[NodeId], at: usize) -> Result<NodeId, Fault> {
        let term = match (op, arguments) {
            (Op::And | Op::Or, []) => self.formula.boolean(op == Op::And),
            (Op::BvConcat, &[only]) => only,
            (Op::IndexOf, &[text, needle]) => {
                let start = self.formula.integer("0");
                self.operator(op, 0, &[text, needle, start], at)?
            }
            (Op::ReLoop, [regex, bounds @ ..]) if matches!(bounds.len(), 1 | 2) => {
                self.old_loop(*regex, bounds, at)?
            }
            _ => {
                let cause = Cause::Arity { name: op.name().into(), found: arguments.len() };
                return self.keep_misfit(op, None, cause, arguments, at);
            }
        };
        self.lenient(at, || format!("`{}` has {} arguments", op.name(), arguments.len()));
        Ok(term)
    }

    /// `(re.loop regex least most)`, perhaps without the last.
    fn old_loop(&mut self, regex: NodeId, bounds: &[NodeId], at: usize) -> Result<NodeId, Fault> {
        if bounds.iter().any(|&bound| self.formula.op(bound) != Op::Numeral) {
            return Err(Cause::IllSorted("the bounds of `re.loop` must be numerals".into()).at(at));
        }
        let digits = bounds.iter().map(|&bound| self.formula.text(bound)).collect::<Vec<_>>().join(" ");
        if bounds.len() == 1 {
            return self.at_least(&digits, &[regex], at);
        }
        let indices = self.formula.intern_text(&digits);
        self.operator(Op::ReLoop, indices, &[regex], at)
    }

    /// 2.6 has no open loop. `(r+){n}` is the same language, and names `r` only once.
    fn at_least(&mut self, times: &str, arguments: &[NodeId], at: usize) -> Result<NodeId, Fault> {
        if times == "0" {
            return self.operator(Op::ReStar, 0, arguments, at);
        }
        let once_or_more = self.operator(Op::RePlus, 0, arguments, at)?;
        let indices = self.formula.intern_text(&format!("{times} {times}"));
        self.operator(Op::ReLoop, indices, &[once_or_more], at)
    }

    fn constant_array(&mut self, sort: Sort, arguments: &[NodeId], at: usize) -> Result<NodeId, Fault> {
        self.nonstandard(at, || "the standard has no constant arrays".into());
        let wanted = self.formula.sorts.arguments(sort)[1];
        match *arguments {
            [element] if self.formula.sort(element).fits(wanted) => {
                Ok(self.formula.constant_array(sort, element))
            }
            _ => {
                let text = format!("(as const {})", self.formula.sorts.text(sort));
                self.find(at, || {
                    Cause::IllSorted(format!("`{text}` needs one argument of its element sort"))
                });
                self.extension(&text, ResultRule::Always(sort), arguments, at)
            }
        }
    }

    fn tester(&mut self, name: &[u8], arguments: &[NodeId], at: usize) -> Result<NodeId, Fault> {
        if let &[argument] = arguments
            && let Some(constructor) = self.constructor_named(name, self.formula.sort(argument), at)
        {
            return Ok(self.formula.tester(constructor, argument));
        }
        let text = format!("(_ is {})", quoted(&String::from_utf8_lossy(name)));
        self.find(at, || {
            Cause::IllSorted(format!("`{text}` needs one argument of a datatype with that constructor"))
        });
        self.extension(&text, ResultRule::Always(Sort::BOOL), arguments, at)
    }

    pub(super) fn ill_sorted(&self, role: &str, term: NodeId, wanted: &str) -> Cause {
        Cause::IllSorted(format!(
            "{role} is {}, not {wanted}",
            self.formula.sorts.text(self.formula.sort(term))
        ))
    }

    pub(super) fn ill_sorted_argument(
        &self,
        name: &str,
        position: usize,
        arguments: &[NodeId],
        wanted: &str,
    ) -> Cause {
        self.ill_sorted(&format!("argument {} of `{name}`", position + 1), arguments[position], wanted)
    }
}
