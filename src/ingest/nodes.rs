//! The rows of `nodes`. They outnumber all other rows ten to one, so they are built a column at a time.

use analysis::TermFacts;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use smtlib::{Dictionary, NodeId, Op};

use crate::store::{Cells, Coded};

/// The dictionary of `occurrences` starts with the counts below this, so that nearly none is looked up.
const FEW: i64 = 128;

pub(super) struct NodeRows {
    ids: Vec<i64>,
    /// Of operators and sorts. It starts with [`Op::ALL`], so that an operator is its own position.
    names: Dictionary,
    texts: Dictionary,
    counts: IndexSet<i64, RandomState>,
    /// Positions in `ids`.
    formulas: Vec<u32>,
    nodes: Vec<u32>,
    /// Positions in `names`, as are `sorts`.
    ops: Vec<u32>,
    sorts: Vec<u32>,
    has_value: Vec<bool>,
    /// Positions in `texts`, for the nodes that have a value.
    values: Vec<u32>,
    arities: Vec<u32>,
    children: Vec<u32>,
    /// Positions in `counts`.
    occurrences: Vec<u32>,
    heights: Vec<u32>,
    has_number: Vec<bool>,
    distinct_numbers: IndexSet<i64, RandomState>,
    /// Positions in `distinct_numbers`, for the nodes that have a number.
    numbers: Vec<u32>,
}

impl NodeRows {
    pub(super) fn with_capacity(rows: usize) -> Self {
        NodeRows {
            ids: Vec::new(),
            names: Op::ALL.iter().map(|op| op.name()).collect(),
            texts: Dictionary::default(),
            counts: (0..FEW).collect(),
            formulas: Vec::with_capacity(rows),
            nodes: Vec::with_capacity(rows),
            ops: Vec::with_capacity(rows),
            sorts: Vec::with_capacity(rows),
            has_value: Vec::with_capacity(rows),
            values: Vec::new(),
            arities: Vec::with_capacity(rows),
            children: Vec::with_capacity(2 * rows),
            occurrences: Vec::with_capacity(rows),
            heights: Vec::with_capacity(rows),
            has_number: Vec::with_capacity(rows),
            distinct_numbers: IndexSet::from_iter([0]),
            numbers: Vec::new(),
        }
    }

    pub(super) fn add(&mut self, id: i64, terms: TermFacts) {
        self.occurrences.extend(terms.live.iter().map(|&node| match terms.occurrences(node) {
            count @ ..FEW => count as u32,
            count => self.counts.insert_full(count).0 as u32,
        }));
        self.heights.extend(terms.live.iter().map(|&node| terms.subtree(node).height));
        let first = self.nodes.len();
        self.nodes.extend(terms.live.iter().map(|node| node.index() as u32));
        let formula = terms.formula;
        drop(terms);
        let live = || self.nodes[first..].iter().map(|&node| NodeId::from(node));
        self.formulas.extend(live().map(|_| self.ids.len() as u32));
        self.ids.extend(live().next().map(|_| id));

        self.ops.extend(live().map(|node| match formula.op(node) {
            Op::Extension => self.names.position(formula.op_name(node)),
            op => op as u32,
        }));
        let sorts: Vec<u32> = formula.sorts.texts().map(|text| self.names.position(text)).collect();
        self.sorts.extend(live().map(|node| sorts[formula.sort(node).index()]));
        self.has_number.extend(live().map(|node| {
            let number = formula.number(node);
            self.numbers.extend(number.map(|number| self.distinct_numbers.insert_full(number).0 as u32));
            number.is_some()
        }));
        let mut buffer = String::new();
        // A function is applied many times, and its name is looked up once.
        let mut functions = vec![None; formula.symbols.len()];
        self.has_value.extend(live().map(|node| {
            let mut position = || formula.value(node, &mut buffer).map(|value| self.texts.position(value));
            let position = match formula.op(node) {
                Op::Apply => *functions[formula.symbol_id(node).index()].get_or_insert_with(position),
                _ => position(),
            };
            self.values.extend(position);
            position.is_some()
        }));
        self.arities.extend(live().map(|node| formula.children(node).len() as u32));
        live()
            .flat_map(|node| formula.children(node))
            .for_each(|child| self.children.push(child.index() as u32));
    }

    /// In the order of `schemas/nodes.toml`.
    pub(super) fn finish(self) -> Vec<Cells> {
        let names = self.names.texts();
        let columns = [
            Coded::keys(&self.ids, self.formulas),
            Coded::numbers(self.nodes),
            Coded::texts(&names, self.ops),
            Coded::texts(&names, self.sorts),
            Coded::texts(&self.texts.texts(), self.values).with_nulls(self.has_value),
            Coded::numbers(self.children).in_lists(self.arities),
            Coded::integers(self.counts, self.occurrences),
            Coded::numbers(self.heights),
            Coded::integers(self.distinct_numbers, self.numbers).with_nulls(self.has_number),
        ];
        columns.map(Cells::Coded).into()
    }
}
