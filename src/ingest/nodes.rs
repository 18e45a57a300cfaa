//! The rows of `nodes`. They outnumber all other rows ten to one, so they are built a column at a time.

use std::sync::Arc;

use datafusion::arrow::array::StringViewBuilder;
use foldhash::fast::RandomState;
use indexmap::IndexSet;

use crate::analysis::Survey;
use crate::smtlib::Op;
use crate::store::{Cells, Coded};

/// The dictionary of `occurrences` starts with the counts below this, so that nearly none is looked up.
const FEW: i64 = 128;

/// The names of operators and sorts. It starts with [`Op::ALL`], so that an operator is its own position.
struct Names(IndexSet<String, RandomState>);

impl Names {
    fn position(&mut self, name: &str) -> u32 {
        self.0.get_index_of(name).unwrap_or_else(|| self.0.insert_full(name.into()).0) as u32
    }
}

pub(super) struct NodeRows {
    ids: Vec<i64>,
    names: Names,
    counts: IndexSet<i64, RandomState>,
    /// Positions in `ids`.
    formulas: Vec<u32>,
    nodes: Vec<u32>,
    /// Positions in `names`, as are `sorts`.
    ops: Vec<u32>,
    sorts: Vec<u32>,
    values: StringViewBuilder,
    arities: Vec<u32>,
    children: Vec<u32>,
    /// Positions in `counts`.
    occurrences: Vec<u32>,
    heights: Vec<u32>,
}

impl NodeRows {
    pub(super) fn with_capacity(rows: usize) -> Self {
        NodeRows {
            ids: Vec::new(),
            names: Names(Op::ALL.iter().map(|op| op.name().into()).collect()),
            counts: (0..FEW).collect(),
            formulas: Vec::with_capacity(rows),
            nodes: Vec::with_capacity(rows),
            ops: Vec::with_capacity(rows),
            sorts: Vec::with_capacity(rows),
            values: StringViewBuilder::with_capacity(rows),
            arities: Vec::with_capacity(rows),
            children: Vec::with_capacity(2 * rows),
            occurrences: Vec::with_capacity(rows),
            heights: Vec::with_capacity(rows),
        }
    }

    pub(super) fn add(&mut self, id: i64, survey: &Survey) {
        let (formula, live) = (survey.formula, || survey.live.iter().copied());
        self.formulas.extend(live().map(|_| self.ids.len() as u32));
        self.ids.extend(live().next().map(|_| id));
        self.nodes.extend(live().map(|node| node.index() as u32));
        self.ops.extend(live().map(|node| match formula.op(node) {
            Op::Theory => self.names.position(formula.op_name(node)),
            op => op as u32,
        }));
        let sorts: Vec<u32> = formula.sorts.texts().map(|text| self.names.position(text)).collect();
        self.sorts.extend(live().map(|node| sorts[formula.sort(node).index()]));
        self.occurrences.extend(live().map(|node| match survey.occurrences(node) {
            count @ ..FEW => count as u32,
            count => self.counts.insert_full(count).0 as u32,
        }));
        self.heights.extend(live().map(|node| survey.below(node).height));
        let mut buffer = String::new();
        for node in live() {
            self.values.append_option(formula.value(node, &mut buffer));
            self.arities.push(formula.children(node).len() as u32);
            formula.children(node).iter().for_each(|child| self.children.push(child.index() as u32));
        }
    }

    /// In the order of `schemas/nodes.toml`.
    pub(super) fn finish(mut self) -> Vec<Cells> {
        let names = Vec::from_iter(self.names.0);
        vec![
            Cells::Coded(Coded::keys(&self.ids, self.formulas)),
            Cells::Coded(Coded::numbers(self.nodes)),
            Cells::Coded(Coded::texts(&names, self.ops)),
            Cells::Coded(Coded::texts(&names, self.sorts)),
            Cells::Array(Arc::new(self.values.finish())),
            Cells::Coded(Coded::numbers(self.children).in_lists(self.arities)),
            Cells::Coded(Coded::integers(self.counts, self.occurrences)),
            Cells::Coded(Coded::numbers(self.heights)),
        ]
    }
}
