//! The rows that one formula adds to each table.

use std::borrow::Cow;
use std::sync::Arc;

use datafusion::arrow::array::{BinaryArray, Int64Array, RecordBatch, StringViewArray};
use foldhash::HashMap;

use super::catalogue::Content;
use super::nodes::NodeRows;
use crate::analysis::{Facts, Survey, Value};
use crate::error::Result;
use crate::smtlib::{self, NodeId, Op, Printer};
use crate::store::{Cells, Coded, FormulaId, Rows, Table};

/// Many memberships can share one huge regex, and each row would repeat its text.
const MAX_REGEX_TEXT: usize = 64 << 20;

pub(super) struct FormulaRows {
    formulas: Rows,
    nodes: NodeRows,
    /// `assertions`, `variables`, `equations` and `memberships`.
    others: [Rows; 4],
}

fn number(id: NodeId) -> i64 {
    id.index() as i64
}

impl FormulaRows {
    /// For formulas of about this much text.
    pub(super) fn new(bytes: usize) -> Self {
        let [formulas, _, others @ ..] = Table::ANALYSED;
        FormulaRows {
            formulas: Rows::new(formulas),
            nodes: NodeRows::with_capacity(bytes / 32),
            others: others.map(Rows::new),
        }
    }

    /// The rows of `formulas`, and those of the rest of [`Table::ANALYSED`] in its order.
    pub(super) fn finish(self) -> Result<(RecordBatch, Vec<Vec<Cells>>)> {
        let others = self.others.map(|rows| Ok(Cells::of(&rows.finish()?)));
        let rest = [Ok(self.nodes.finish())].into_iter().chain(others);
        Ok((self.formulas.finish()?, rest.collect::<Result<_>>()?))
    }

    pub(super) fn add(&mut self, FormulaId(id): FormulaId, content: &Content) {
        let FormulaRows { formulas, nodes, others: [assertions, variables, equations, memberships] } = self;
        let read = smtlib::read(&content.bytes, content.dialect);
        let identity: [(_, Value); 5] = [
            ("formula", id.into()),
            ("sha256", hex::encode(content.sha256).into()),
            ("bytes", (content.bytes.len() as i64).into()),
            ("dialect", content.dialect.name().into()),
            ("error", read.as_ref().err().map(ToString::to_string).into()),
        ];
        let Ok(formula) = read else { return formulas.named(&identity, false) };
        let survey = Survey::of(&formula);
        let mut facts = Facts::of(&survey);
        facts.columns.extend(identity);
        formulas.named(&facts.columns, true);
        for (position, node) in (1..).zip(formula.assertions()) {
            assertions.int("formula", id).int("position", position).int("node", number(node));
        }
        nodes.add(id, &survey);
        add_variables(variables, id, &survey, &facts);
        add_equations(equations, id, &survey);
        add_memberships(memberships, id, &survey);
    }
}

fn add_variables(rows: &mut Rows, id: i64, survey: &Survey, facts: &Facts) {
    let formula = survey.formula;
    for node in formula.ids().filter(|&node| formula.op(node) == Op::Variable) {
        let occurrences = survey.occurrences(node);
        rows.int("formula", id)
            .text("variable", formula.symbol(formula.symbol_id(node)).name.as_str())
            .text("sort", formula.sorts.text(formula.sort(node)))
            .int("occurrences", occurrences)
            .int("node", (occurrences > 0).then(|| number(node)))
            .int("length_bound", facts.length_bounds[node.index()]);
    }
}

fn add_equations(rows: &mut Rows, id: i64, survey: &Survey) {
    for &node in &survey.equations {
        let (op, sides) = survey.formula.term(node);
        let (left, right) = (sides[0], sides[sides.len() - 1]);
        rows.int("formula", id)
            .int("node", number(node))
            .text("op", op.name())
            .int("occurrences", survey.occurrences(node))
            .text("polarity", survey.polarity(node).name())
            .int("sides", sides.len() as i64)
            .int("left_size", survey.below(left).size)
            .int("right_size", survey.below(right).size)
            .int("left_variables", survey.below(left).variables)
            .int("right_variables", survey.below(right).variables)
            .text("left_shape", survey.shape(left))
            .text("right_shape", survey.shape(right));
    }
}

fn add_memberships(rows: &mut Rows, id: i64, survey: &Survey) {
    let (mut printer, mut texts, mut total) = (None, HashMap::default(), 0);
    for &node in &survey.live {
        let (Op::InRe, &[subject, regex]) = survey.formula.term(node) else { continue };
        let text = texts.entry(regex).or_insert_with(|| {
            let mut text = String::new();
            let printer = printer.get_or_insert_with(|| Printer::new(survey.formula));
            (total < MAX_REGEX_TEXT && printer.term(regex, &mut text).is_ok()).then_some(text)
        });
        total += text.as_ref().map_or(0, String::len);
        rows.int("formula", id)
            .int("node", number(node))
            .int("occurrences", survey.occurrences(node))
            .text("polarity", survey.polarity(node).name())
            .text("subject_shape", survey.shape(subject))
            .text("regex", text.as_deref().filter(|_| total <= MAX_REGEX_TEXT));
    }
}

/// In the order of `schemas/sources.toml`.
pub(super) fn source_columns(formulas: &[(FormulaId, Content)]) -> Vec<Cells> {
    let contents = || formulas.iter().map(|(_, content)| content);
    // `from_utf8` is several times faster than the lossy conversion, and nearly always enough.
    let text =
        |bytes| std::str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed);
    let texts: Vec<Cow<str>> = contents().map(|content| text(&content.bytes)).collect();
    let raw =
        contents().zip(&texts).map(|(content, text)| matches!(text, Cow::Owned(_)).then_some(&content.bytes));
    vec![
        Cells::Array(Arc::new(Int64Array::from_iter_values(formulas.iter().map(|(id, _)| id.0)))),
        Cells::Array(Arc::new(StringViewArray::from_iter_values(
            contents().map(|content| content.dialect.name()),
        ))),
        // A dictionary of all the texts is copied once, where the Arrow writer copies them three times.
        Cells::Coded(Coded::texts(&texts, (0..texts.len() as u32).collect())),
        Cells::Array(Arc::new(BinaryArray::from_iter(raw))),
    ]
}
