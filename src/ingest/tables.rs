//! The rows that one formula adds to each table.

use std::collections::BTreeMap;

use analysis::{Facts, TermFacts, Value};
use datafusion::arrow::array::RecordBatch;
use files::sha256;
use foldhash::HashMap;
use smtlib::{Dialect, NodeId, Op, Printer, Timeline};

use super::assertions::AssertionRows;
use super::nodes::NodeRows;
use crate::error::Result;
use crate::store::{Cells, FormulaId, Rows, Table};

/// Many memberships can share one huge regex, and each row would repeat its text.
const MAX_REGEX_TEXT: usize = 64 << 20;

/// The bytes of a script, and how they are read.
pub(crate) struct Content {
    pub(super) bytes: Vec<u8>,
    pub(super) sha256: [u8; 32],
    pub(super) dialect: Dialect,
}

impl Content {
    /// Without a `dialect`, it is detected.
    pub(crate) fn new(bytes: Vec<u8>, dialect: Option<Dialect>) -> Content {
        Content { sha256: sha256(&bytes), dialect: dialect.unwrap_or_else(|| Dialect::detect(&bytes)), bytes }
    }
}

pub(super) struct FormulaRows {
    formulas: Rows,
    nodes: NodeRows,
    assertions: AssertionRows,
    /// The rest of [`Table::ANALYSED`].
    others: [Rows; 5],
}

fn number(id: NodeId) -> i64 {
    id.index() as i64
}

impl FormulaRows {
    /// For formulas of about this much text.
    pub(super) fn new(bytes: usize) -> Self {
        let [formulas, _, _, others @ ..] = Table::ANALYSED;
        FormulaRows {
            formulas: Rows::new(formulas),
            nodes: NodeRows::with_capacity(bytes / 20),
            assertions: AssertionRows::default(),
            others: others.map(Rows::new),
        }
    }

    /// The rows of `formulas`, and those of the rest of [`Table::ANALYSED`] in its order.
    pub(super) fn finish(self) -> Result<(RecordBatch, Vec<Vec<Cells>>)> {
        let others = self.others.map(|rows| Ok(Cells::of(&rows.finish()?)));
        let rest = [Ok(self.nodes.finish()), Ok(self.assertions.finish())].into_iter().chain(others);
        Ok((self.formulas.finish()?, rest.collect::<Result<_>>()?))
    }

    /// Each step frees what no later one needs, since a file may have gigabytes.
    pub(super) fn add(&mut self, FormulaId(id): FormulaId, content: Content) {
        let FormulaRows {
            formulas,
            nodes,
            assertions,
            others: [variables, equations, memberships, queries, operators],
        } = self;
        let read = smtlib::read(&content.bytes, content.dialect);
        let identity: [(_, Value); 6] = [
            ("formula", id.into()),
            ("shape_hash", Value::Null),
            ("sha256", hex::encode(content.sha256).into()),
            ("bytes", (content.bytes.len() as i64).into()),
            ("dialect", content.dialect.name().into()),
            ("error", read.as_ref().err().map(ToString::to_string).into()),
        ];
        drop(content.bytes);
        let Ok(mut formula) = read else { return formulas.named(&identity, false) };
        formula.stop_growing();
        let terms = TermFacts::of(&formula);
        let mut facts = Facts::of(&terms, content.dialect);

        facts.columns.extend(identity);
        formulas.named(&facts.columns, true);
        let timeline = formula.timeline();
        assertions.add(id, &timeline.assertions);
        assertions.add_places(&formula);
        add_queries(queries, id, &timeline);

        add_variables(variables, id, &terms, &facts);
        add_equations(equations, id, &terms);
        add_memberships(memberships, id, &terms);
        add_operators(operators, id, &terms);
        nodes.add(id, terms);
    }
}

fn add_queries(queries: &mut Rows, id: i64, timeline: &Timeline) {
    for (position, query) in (1..).zip(&timeline.queries) {
        queries
            .int("formula", id)
            .int("query", position)
            .text("status", query.status.map(|status| status.name()))
            .int("assertions", query.assertions as i64)
            .int("assumptions", query.assumptions.len() as i64)
            .int("level", query.level as i64)
            .int("line", i64::from(query.line));
    }
}

fn add_operators(rows: &mut Rows, id: i64, terms: &TermFacts) {
    let mut built_in = vec![[0, 0]; Op::ALL.len()];
    let mut others: BTreeMap<&str, [i64; 2]> = BTreeMap::new();
    for &node in &terms.live {
        let [occurrences, nodes] = match terms.formula.op(node) {
            Op::Extension => others.entry(terms.formula.op_name(node)).or_default(),
            op => &mut built_in[op as usize],
        };
        *occurrences = smtlib::add_counts(*occurrences, terms.occurrences(node));
        *nodes += 1;
    }
    // Two operators may have one name.
    for (op, counts) in Op::ALL.iter().zip(built_in).filter(|(_, [_, nodes])| *nodes > 0) {
        let [occurrences, nodes] = others.entry(op.name()).or_default();
        *occurrences = smtlib::add_counts(*occurrences, counts[0]);
        *nodes += counts[1];
    }
    for (op, [occurrences, nodes]) in others {
        rows.int("formula", id).text("op", op).int("occurrences", occurrences).int("nodes", nodes);
    }
}

fn add_variables(rows: &mut Rows, id: i64, terms: &TermFacts, facts: &Facts) {
    let formula = terms.formula;
    for node in formula.ids().filter(|&node| formula.op(node) == Op::Variable) {
        let occurrences = terms.occurrences(node);
        rows.int("formula", id)
            .text("variable", formula.symbol(formula.symbol_id(node)).name.as_str())
            .text("sort", formula.sorts.text(formula.sort(node)))
            .int("occurrences", occurrences)
            .int("node", (occurrences > 0).then(|| number(node)))
            .int("length_bound", facts.length_bound(node));
    }
}

fn add_equations(rows: &mut Rows, id: i64, terms: &TermFacts) {
    for &node in &terms.equations {
        let (op, sides) = terms.formula.term(node);
        let left = sides[0];
        let right = sides[sides.len() - 1];
        rows.int("formula", id)
            .int("node", number(node))
            .text("op", op.name())
            .int("occurrences", terms.occurrences(node))
            .text("polarity", terms.polarity(node).name())
            .int("sides", sides.len() as i64)
            .int("left_size", terms.subtree(left).size)
            .int("right_size", terms.subtree(right).size)
            .int("left_variables", terms.subtree(left).variables)
            .int("right_variables", terms.subtree(right).variables)
            .text("left_shape", terms.shape(left))
            .text("right_shape", terms.shape(right));
    }
}

fn add_memberships(rows: &mut Rows, id: i64, terms: &TermFacts) {
    let mut printer = None;
    let mut texts = HashMap::default();
    let mut total = 0;
    for &node in &terms.live {
        let (Op::InRe, &[subject, regex]) = terms.formula.term(node) else { continue };
        let text = texts.entry(regex).or_insert_with(|| {
            let mut text = String::new();
            let printer = printer.get_or_insert_with(|| Printer::new(terms.formula));
            (total < MAX_REGEX_TEXT && printer.term(regex, &mut text).is_ok()).then_some(text)
        });
        total += text.as_ref().map_or(0, String::len);
        rows.int("formula", id)
            .int("node", number(node))
            .int("occurrences", terms.occurrences(node))
            .text("polarity", terms.polarity(node).name())
            .text("subject_shape", terms.shape(subject))
            .text("regex", text.as_deref().filter(|_| total <= MAX_REGEX_TEXT));
    }
}
