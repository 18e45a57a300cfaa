//! What every analysis needs to know about each node: one pass down the DAG and one pass up.

use smtlib::{Family, Formula, NodeId, Op, Sort, add_counts};

use crate::Role;

/// Under which signs a Boolean term stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Polarity {
    pub positive: bool,
    pub negative: bool,
}

impl Polarity {
    pub const POSITIVE: Polarity = Polarity { positive: true, negative: false };
    const MIXED: Polarity = Polarity { positive: true, negative: true };

    pub fn flipped(self) -> Polarity {
        Polarity { positive: self.negative, negative: self.positive }
    }

    /// The signs of the argument at `position`, when a term with these signs applies `op` to `arity` arguments.
    #[inline]
    pub(crate) fn of_argument(self, op: Op, position: usize, arity: usize) -> Polarity {
        match op {
            Op::Not => self.flipped(),
            Op::Implies if position + 1 < arity => self.flipped(),
            Op::And | Op::Or | Op::Implies | Op::Forall | Op::Exists => self,
            Op::Ite if position > 0 => self,
            _ => Polarity::MIXED,
        }
    }

    pub fn name(self) -> &'static str {
        match (self.positive, self.negative) {
            (true, true) => "mixed",
            (false, true) => "negative",
            _ => "positive",
        }
    }
}

/// What lies at and below a node, in its expanded tree.
#[derive(Debug, Clone, Copy, Default)]
pub struct Subtree {
    pub size: i64,
    /// Occurrences of variables of any sort.
    pub variables: i64,
    /// A leaf has height 0.
    pub height: u32,
    /// The longest chain of connectives that starts here.
    pub connectives: u32,
    /// A string variable, a literal, or a concatenation of those.
    pub is_pattern: bool,
    /// Holds `re.comp`, `re.inter` or `re.diff`.
    pub has_extended_regex: bool,
    /// Holds a bound variable or a declared function, so it has no fixed value even without variables.
    pub is_uninterpreted: bool,
}

/// The occurrences, signs, role and subtree of each term of the assertions.
pub struct TermFacts<'a> {
    pub formula: &'a Formula,
    /// The term of each `assert`.
    pub assertions: Vec<NodeId>,
    /// The nodes that the assertions reach, children first.
    pub live: Vec<NodeId>,
    /// Those of them that are word equations.
    pub equations: Vec<NodeId>,
    /// Whether one of them is a string or a regex.
    pub has_strings: bool,
    /// How many arguments they have together.
    pub edges: usize,
    /// The longest chain of connectives.
    pub(crate) boolean_depth: u32,
    /// For each operator, how often it occurs.
    operators: [i64; Op::ALL.len()],
    roles: Vec<Role>,
    occurrences: Vec<i64>,
    subtrees: Vec<Subtree>,
    polarity: Vec<Polarity>,
}

impl<'a> TermFacts<'a> {
    pub fn of(formula: &'a Formula) -> Self {
        let size = formula.node_count();
        let mut terms = TermFacts {
            formula,
            assertions: formula.assertions().collect(),
            live: Vec::with_capacity(size),
            equations: Vec::new(),
            has_strings: false,
            edges: 0,
            boolean_depth: 0,
            operators: [0; Op::ALL.len()],
            roles: vec![Role::Other; size],
            occurrences: vec![0; size],
            subtrees: vec![Subtree::default(); size],
            polarity: vec![Polarity::default(); size],
        };
        terms.count_from_roots();
        terms.measure_from_leaves();
        terms
    }

    /// Finds the occurrences and the signs of each term in one pass, parents first.
    fn count_from_roots(&mut self) {
        let formula = self.formula;
        let occurrences = &mut self.occurrences[..];
        let polarity = &mut self.polarity[..];
        for id in &self.assertions {
            occurrences[id.index()] += 1;
            polarity[id.index()] = Polarity::POSITIVE;
        }
        for id in formula.ids().rev() {
            let count = occurrences[id.index()];
            let of_parent = polarity[id.index()];
            if count == 0 {
                continue;
            }
            let (op, children) = formula.term(id);
            self.live.push(id);
            self.operators[op as usize] = add_counts(self.operators[op as usize], count);
            self.edges += children.len();
            self.has_strings |= matches!(formula.sort(id), Sort::STRING | Sort::REGEX);
            for (position, child) in children.iter().enumerate() {
                let passed = of_parent.of_argument(op, position, children.len());
                occurrences[child.index()] = add_counts(occurrences[child.index()], count);
                polarity[child.index()].positive |= passed.positive;
                polarity[child.index()].negative |= passed.negative;
            }
        }
        self.live.reverse();
    }

    fn measure_from_leaves(&mut self) {
        let formula = self.formula;
        let subtrees = &mut self.subtrees[..];
        for &id in &self.live {
            let (op, children) = formula.term(id);
            let role = Role::of(formula, id);
            let mut subtree = Subtree {
                size: 1,
                variables: i64::from(op == Op::Variable),
                is_pattern: matches!(op, Op::Variable | Op::Literal | Op::Concat)
                    && formula.sort(id) == Sort::STRING,
                has_extended_regex: matches!(op, Op::ReComp | Op::ReInter | Op::ReDiff),
                is_uninterpreted: matches!(op, Op::Bound | Op::Apply),
                ..Subtree::default()
            };
            for child in children.iter().map(|child| &subtrees[child.index()]) {
                subtree.size = add_counts(subtree.size, child.size);
                subtree.variables = add_counts(subtree.variables, child.variables);
                subtree.height = subtree.height.max(child.height + 1);
                subtree.connectives = subtree.connectives.max(child.connectives);
                subtree.is_pattern &= child.is_pattern;
                subtree.has_extended_regex |= child.has_extended_regex;
                subtree.is_uninterpreted |= child.is_uninterpreted;
            }
            subtree.connectives = if role == Role::Connective { subtree.connectives + 1 } else { 0 };
            self.boolean_depth = self.boolean_depth.max(subtree.connectives);
            subtrees[id.index()] = subtree;
            self.roles[id.index()] = role;
            if role == Role::WordEquation {
                self.equations.push(id);
            }
        }
    }

    /// How often the operators `ops` occur together.
    pub(crate) fn count_of(&self, ops: &[Op]) -> i64 {
        ops.iter().map(|&op| self.operators[op as usize]).fold(0, add_counts)
    }

    /// How often the operators of the families that are `wanted` occur together.
    pub(crate) fn count_of_families(&self, wanted: impl Fn(Family) -> bool) -> i64 {
        let used = Op::ALL.iter().zip(&self.operators).filter(|&(_, &count)| count > 0);
        used.filter(|(op, _)| wanted(op.family())).fold(0, |total, (_, &count)| add_counts(total, count))
    }

    /// The live nodes with one of the operators `ops`. Where none occurs, that costs no pass over the nodes.
    pub(crate) fn with_operators(&self, ops: &'static [Op]) -> impl Iterator<Item = NodeId> {
        let mut is_wanted = [false; Op::ALL.len()];
        ops.iter().for_each(|&op| is_wanted[op as usize] = true);
        let nodes = if self.count_of(ops) > 0 { &self.live[..] } else { &[] };
        nodes.iter().copied().filter(move |&id| is_wanted[self.formula.op(id) as usize])
    }

    #[inline]
    pub fn role(&self, id: NodeId) -> Role {
        self.roles[id.index()]
    }

    #[inline]
    pub fn occurrences(&self, id: NodeId) -> i64 {
        self.occurrences[id.index()]
    }

    #[inline]
    pub fn subtree(&self, id: NodeId) -> &Subtree {
        &self.subtrees[id.index()]
    }

    #[inline]
    pub fn polarity(&self, id: NodeId) -> Polarity {
        self.polarity[id.index()]
    }

    #[inline]
    pub fn is_ground(&self, id: NodeId) -> bool {
        self.subtree(id).variables == 0 && !self.subtree(id).is_uninterpreted
    }

    #[inline]
    pub fn is_string_variable(&self, id: NodeId) -> bool {
        self.formula.op(id) == Op::Variable && self.formula.sort(id) == Sort::STRING
    }

    /// What kind of term a side of an equation is.
    pub fn shape(&self, side: NodeId) -> &'static str {
        match self.subtree(side) {
            _ if self.is_ground(side) => "ground",
            _ if self.formula.op(side) == Op::Variable => "variable",
            Subtree { is_pattern: true, .. } => "pattern",
            _ => "term",
        }
    }
}
