//! What every analysis needs to know about each node: one pass up the DAG and one pass down.

use crate::smtlib::{Formula, NodeId, Op, Sort, add_counts};

/// Under which signs a Boolean term stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) struct Polarity {
    pub(crate) positive: bool,
    pub(crate) negative: bool,
}

impl Polarity {
    pub(crate) const POSITIVE: Polarity = Polarity { positive: true, negative: false };
    const MIXED: Polarity = Polarity { positive: true, negative: true };

    pub(crate) fn flipped(self) -> Polarity {
        Polarity { positive: self.negative, negative: self.positive }
    }

    pub(crate) fn name(self) -> &'static str {
        match (self.positive, self.negative) {
            (true, true) => "mixed",
            (false, true) => "negative",
            _ => "positive",
        }
    }
}

/// What lies at and below a node, in its expanded tree.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Below {
    pub(crate) size: i64,
    /// Occurrences of variables of any sort.
    pub(crate) variables: i64,
    /// A leaf has height 0.
    pub(crate) height: u32,
    /// A string variable, a literal, or a concatenation of those.
    pub(crate) is_pattern: bool,
    /// Holds `re.comp`, `re.inter` or `re.diff`.
    pub(crate) extended_regex: bool,
    /// Holds a bound variable or a declared function, so it has no fixed value even without variables.
    pub(crate) uninterpreted: bool,
}

pub(crate) struct Survey<'a> {
    pub(crate) formula: &'a Formula,
    /// The nodes that the assertions reach, children first.
    pub(crate) live: Vec<NodeId>,
    occurrences: Vec<i64>,
    below: Vec<Below>,
    polarity: Vec<Polarity>,
}

impl<'a> Survey<'a> {
    pub(crate) fn of(formula: &'a Formula) -> Self {
        let occurrences = formula.occurrences(formula.assertions());
        let live: Vec<NodeId> = formula.ids().filter(|id| occurrences[id.index()] > 0).collect();
        let mut below = vec![Below::default(); formula.len()];
        for &id in &live {
            let (op, children) = formula.term(id);
            let mut own = Below {
                size: 1,
                variables: i64::from(op == Op::Variable),
                height: 0,
                is_pattern: matches!(op, Op::Variable | Op::Literal | Op::Concat)
                    && formula.sort(id) == Sort::STRING,
                extended_regex: matches!(op, Op::ReComp | Op::ReInter | Op::ReDiff),
                uninterpreted: matches!(op, Op::Bound | Op::Apply),
            };
            for child in children.iter().map(|child| &below[child.index()]) {
                own.size = add_counts(own.size, child.size);
                own.variables = add_counts(own.variables, child.variables);
                own.height = own.height.max(child.height + 1);
                own.is_pattern &= child.is_pattern;
                own.extended_regex |= child.extended_regex;
                own.uninterpreted |= child.uninterpreted;
            }
            below[id.index()] = own;
        }
        let mut polarity = vec![Polarity::default(); formula.len()];
        formula.assertions().for_each(|id| polarity[id.index()] = Polarity::POSITIVE);
        for &id in live.iter().rev() {
            let ((op, children), own) = (formula.term(id), polarity[id.index()]);
            for (position, child) in children.iter().enumerate() {
                let passed = match op {
                    Op::Not => own.flipped(),
                    Op::Implies if position + 1 < children.len() => own.flipped(),
                    Op::And | Op::Or | Op::Implies | Op::Forall | Op::Exists => own,
                    Op::Ite if position > 0 => own,
                    _ => Polarity::MIXED,
                };
                polarity[child.index()].positive |= passed.positive;
                polarity[child.index()].negative |= passed.negative;
            }
        }
        Survey { formula, live, occurrences, below, polarity }
    }

    pub(crate) fn occurrences(&self, id: NodeId) -> i64 {
        self.occurrences[id.index()]
    }

    pub(crate) fn below(&self, id: NodeId) -> &Below {
        &self.below[id.index()]
    }

    pub(crate) fn polarity(&self, id: NodeId) -> Polarity {
        self.polarity[id.index()]
    }

    pub(crate) fn is_ground(&self, id: NodeId) -> bool {
        self.below(id).variables == 0 && !self.below(id).uninterpreted
    }

    pub(crate) fn is_string_variable(&self, id: NodeId) -> bool {
        self.formula.op(id) == Op::Variable && self.formula.sort(id) == Sort::STRING
    }

    /// What kind of term a side of an equation is.
    pub(crate) fn shape(&self, side: NodeId) -> &'static str {
        match self.below(side) {
            _ if self.is_ground(side) => "ground",
            _ if self.formula.op(side) == Op::Variable => "variable",
            Below { is_pattern: true, .. } => "pattern",
            _ => "term",
        }
    }
}

/// The kinds of Boolean terms.
impl Formula {
    /// The sort on which the node is `=`, `distinct` or an order.
    fn compared(&self, id: NodeId) -> Option<Sort> {
        let (Op::Eq | Op::Distinct | Op::Le | Op::Lt | Op::Ge | Op::Gt, sides) = self.term(id) else {
            return None;
        };
        let mut sorts = sides.iter().map(|&side| self.sort(side)).filter(|&sort| sort != Sort::UNKNOWN);
        let first = sorts.next()?;
        Some(if first == Sort::INT && sorts.any(|sort| sort == Sort::REAL) { Sort::REAL } else { first })
    }

    pub(crate) fn is_word_equation(&self, id: NodeId) -> bool {
        self.compared(id) == Some(Sort::STRING)
    }

    pub(crate) fn is_integer_comparison(&self, id: NodeId) -> bool {
        self.compared(id) == Some(Sort::INT)
    }

    pub(crate) fn is_connective(&self, id: NodeId) -> bool {
        match self.op(id) {
            Op::And | Op::Or | Op::Not | Op::Implies | Op::Xor => true,
            Op::Ite => self.sort(id) == Sort::BOOL,
            _ => self.compared(id) == Some(Sort::BOOL),
        }
    }

    pub(crate) fn is_atom(&self, id: NodeId) -> bool {
        self.sort(id) == Sort::BOOL
            && !matches!(self.op(id), Op::True | Op::False | Op::Variable | Op::Bound)
            && !self.is_connective(id)
    }
}
