//! What every analysis needs to know about each node: one pass down the DAG and one pass up.

use super::Role;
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
    /// The longest chain of connectives that starts here.
    pub(crate) connectives: u32,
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
    /// Those of them that are word equations.
    pub(crate) equations: Vec<NodeId>,
    roles: Vec<Role>,
    occurrences: Vec<i64>,
    below: Vec<Below>,
    polarity: Vec<Polarity>,
}

impl<'a> Survey<'a> {
    pub(crate) fn of(formula: &'a Formula) -> Self {
        let size = formula.len();
        let mut survey = Survey {
            formula,
            live: Vec::with_capacity(size),
            equations: Vec::new(),
            roles: vec![Role::Other; size],
            occurrences: vec![0; size],
            below: vec![Below::default(); size],
            polarity: vec![Polarity::default(); size],
        };
        survey.go_down();
        survey.go_up();
        survey
    }

    /// Counts as [`Formula::occurrences`] does, in the same pass as the signs, because ingest waits for both.
    fn go_down(&mut self) {
        let (formula, occurrences, polarity) =
            (self.formula, &mut self.occurrences[..], &mut self.polarity[..]);
        for id in formula.assertions() {
            occurrences[id.index()] += 1;
            polarity[id.index()] = Polarity::POSITIVE;
        }
        for id in formula.ids().rev() {
            let (count, own) = (occurrences[id.index()], polarity[id.index()]);
            if count == 0 {
                continue;
            }
            self.live.push(id);
            let (op, children) = formula.term(id);
            for (position, child) in children.iter().enumerate() {
                let passed = match op {
                    Op::Not => own.flipped(),
                    Op::Implies if position + 1 < children.len() => own.flipped(),
                    Op::And | Op::Or | Op::Implies | Op::Forall | Op::Exists => own,
                    Op::Ite if position > 0 => own,
                    _ => Polarity::MIXED,
                };
                occurrences[child.index()] = add_counts(occurrences[child.index()], count);
                polarity[child.index()].positive |= passed.positive;
                polarity[child.index()].negative |= passed.negative;
            }
        }
        self.live.reverse();
    }

    fn go_up(&mut self) {
        let (formula, below) = (self.formula, &mut self.below[..]);
        for &id in &self.live {
            let ((op, children), role) = (formula.term(id), Role::of(formula, id));
            let mut own = Below {
                size: 1,
                variables: i64::from(op == Op::Variable),
                is_pattern: matches!(op, Op::Variable | Op::Literal | Op::Concat)
                    && formula.sort(id) == Sort::STRING,
                extended_regex: matches!(op, Op::ReComp | Op::ReInter | Op::ReDiff),
                uninterpreted: matches!(op, Op::Bound | Op::Apply),
                ..Below::default()
            };
            for child in children.iter().map(|child| &below[child.index()]) {
                own.size = add_counts(own.size, child.size);
                own.variables = add_counts(own.variables, child.variables);
                own.height = own.height.max(child.height + 1);
                own.connectives = own.connectives.max(child.connectives);
                own.is_pattern &= child.is_pattern;
                own.extended_regex |= child.extended_regex;
                own.uninterpreted |= child.uninterpreted;
            }
            own.connectives = if role == Role::Connective { own.connectives + 1 } else { 0 };
            (below[id.index()], self.roles[id.index()]) = (own, role);
            if role == Role::WordEquation {
                self.equations.push(id);
            }
        }
    }

    pub(crate) fn role(&self, id: NodeId) -> Role {
        self.roles[id.index()]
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
