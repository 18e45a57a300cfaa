//! Finds the values of conditions and indices. It copies the ground terms that they name into a small formula of its
//! own, where the evaluator of `smtlib` takes over. Any other term becomes a variable without a value.

use foldhash::HashMap;
use smtlib::eval::{Evaluator, Value};
use smtlib::{Declarations, Formula, NodeId, Op, Sort};

use crate::binding::Binding;
use crate::build::Site;
use crate::expression::Expression;
use crate::terms::{Term, Terms};
use crate::text::whole_text;

/// A longer ground term leaves its formula undecided.
const LONGEST_TEXT: usize = 1 << 20;

/// It serves one formula, which may grow.
#[derive(Default)]
pub(crate) struct Calculator {
    /// For each term up to some number, whether it is ground.
    grounds: Vec<bool>,
    scratch: Option<Box<Scratch>>,
    /// Whether a condition holds, by its address and the [signature](Self::sign) of its bindings.
    known: HashMap<Vec<u64>, bool>,
    signature: Vec<u64>,
    /// The steps that it has taken, until the matcher takes them from its budget.
    pub(crate) spent: usize,
}

#[derive(Default)]
struct Scratch {
    formula: Formula,
    declarations: Declarations,
    evaluator: Evaluator,
    values: Vec<Option<Value>>,
    copies: HashMap<Term, NodeId>,
}

struct Calculation<'a, T> {
    calculator: &'a mut Calculator,
    terms: &'a T,
    bindings: &'a [Option<Binding>],
}

impl Calculator {
    /// Whether `term` has no variable and no declared function in it.
    #[inline]
    pub(crate) fn is_ground(&mut self, terms: &impl Terms, term: Term) -> bool {
        for next in self.grounds.len() as Term..=term {
            let names_symbol = matches!(terms.op(next), Op::Variable | Op::Bound | Op::Apply);
            let is_ground = !names_symbol && terms.children(next).all(|child| self.grounds[child as usize]);
            self.grounds.push(is_ground);
        }
        self.grounds[term as usize]
    }

    pub(crate) fn value(
        &mut self,
        terms: &impl Terms,
        expression: &Expression,
        bindings: &[Option<Binding>],
    ) -> Option<Value> {
        Calculation { calculator: self, terms, bindings }.value(expression)
    }

    /// Writes all that the value of a condition on `holes` can depend on. Of a term that is not ground that is only its
    /// width, and which other holes have it too. Returns false if a binding is too large for that.
    fn sign(&mut self, terms: &impl Terms, holes: u64, bindings: &[Option<Binding>]) -> bool {
        for binding in (0..bindings.len()).filter(|hole| holes >> hole & 1 == 1).map(|hole| &bindings[hole]) {
            let words = match *binding {
                Some(Binding::Number(number)) => [0, number],
                Some(Binding::Term(term)) if self.is_ground(terms, term) => [1, term.into()],
                Some(Binding::Term(term)) => {
                    let first = bindings.iter().position(|other| other == binding).unwrap_or(0);
                    [2 + first as u64, terms.width(term).unwrap_or(0)]
                }
                Some(Binding::Stretch { start, end, .. }) if start == end => [u64::MAX, 0],
                _ => return false,
            };
            self.signature.extend(words);
        }
        true
    }

    /// Whether our evaluator finds `condition` true. It names `holes`.
    pub(crate) fn holds(
        &mut self,
        terms: &impl Terms,
        condition: &Expression,
        holes: u64,
        bindings: &[Option<Binding>],
    ) -> bool {
        self.signature.clear();
        self.signature.push(std::ptr::from_ref(condition) as u64);
        let has_signature = self.sign(terms, holes, bindings);
        if let Some(&holds) = self.known.get(&self.signature).filter(|_| has_signature) {
            return holds;
        }
        let holds = self.value(terms, condition, bindings) == Some(Value::Bool(true));
        if has_signature {
            self.known.insert(self.signature.clone(), holds);
        }
        holds
    }
}

impl<T: Terms> Calculation<'_, T> {
    fn scratch(&mut self) -> &mut Scratch {
        self.calculator.scratch.get_or_insert_default()
    }

    fn copy_of_ground(&mut self, term: Term) -> Option<NodeId> {
        let text = whole_text(self.terms, term, LONGEST_TEXT);
        self.calculator.spent =
            self.calculator.spent.saturating_add(text.as_ref().map_or(usize::MAX, String::len));
        let Scratch { formula, declarations, .. } = self.scratch();
        declarations.read_term(formula, &text?, &[]).ok()
    }

    fn variable_for(&mut self, term: Term) -> NodeId {
        let terms = self.terms;
        let formula = &mut self.scratch().formula;
        let sort = match terms.width(term) {
            Some(width) => formula.sorts.bit_vector(width as u32),
            None => Sort::basic(terms.sort(term)).unwrap_or(Sort::UNKNOWN),
        };
        formula.variable("", sort)
    }
}

impl<T: Terms> Site for Calculation<'_, T> {
    fn formula(&mut self) -> (&mut Formula, &Declarations) {
        let Scratch { formula, declarations, .. } = self.scratch();
        (formula, declarations)
    }

    fn binding(&self, hole: usize) -> Option<&Binding> {
        self.bindings[hole].as_ref()
    }

    fn node(&mut self, term: Term) -> NodeId {
        self.calculator.spent = self.calculator.spent.saturating_add(1);
        if let Some(&copy) = self.scratch().copies.get(&term) {
            return copy;
        }
        let ground = self.calculator.is_ground(self.terms, term).then(|| self.copy_of_ground(term)).flatten();
        let copy = ground.unwrap_or_else(|| self.variable_for(term));
        self.scratch().copies.insert(term, copy);
        copy
    }

    fn terms_of(&self, binding: &Binding) -> Vec<Term> {
        binding.terms(self.terms)
    }

    fn text_of(&self, binding: &Binding) -> String {
        binding.text(self.terms, LONGEST_TEXT)
    }

    fn value(&mut self, expression: &Expression) -> Option<Value> {
        let node = self.build(expression).ok()?;
        let Scratch { formula, evaluator, values, .. } = self.scratch();
        let steps = evaluator.extend_values(formula, values);
        let value = values[node.index()].clone();
        self.calculator.spent = self.calculator.spent.saturating_add(steps / 8);
        value
    }
}
