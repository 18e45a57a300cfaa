//! The rows that one formula adds to each table.

use std::borrow::Cow;

use datafusion::arrow::array::RecordBatch;
use foldhash::HashMap;

use super::catalogue::Content;
use crate::analysis::{Facts, Survey, Value};
use crate::error::Result;
use crate::smtlib::{self, NodeId, Op, Printer};
use crate::store::{FormulaId, Rows, Table};

/// Many memberships can share one huge regex, and each row would repeat its text.
const MAX_REGEX_TEXT: usize = 64 << 20;

/// In the order of [`Table::ANALYSED`].
pub(super) struct FormulaRows([Rows; 6]);

fn number(id: NodeId) -> i64 {
    id.index() as i64
}

impl FormulaRows {
    pub(super) fn new() -> Self {
        FormulaRows(Table::ANALYSED.map(Rows::new))
    }

    pub(super) fn finish(self) -> Result<Vec<RecordBatch>> {
        self.0.into_iter().map(Rows::finish).collect()
    }

    pub(super) fn add(&mut self, FormulaId(id): FormulaId, content: &Content) {
        let [formulas, nodes, assertions, variables, equations, memberships] = &mut self.0;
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
        add_nodes(nodes, id, &survey);
        add_variables(variables, id, &survey, &facts);
        add_equations(equations, id, &survey);
        add_memberships(memberships, id, &survey);
    }
}

fn add_nodes(rows: &mut Rows, id: i64, survey: &Survey) {
    let (formula, mut buffer) = (survey.formula, String::new());
    for &node in &survey.live {
        rows.int("formula", id)
            .int("node", number(node))
            .text("op", formula.op_name(node))
            .text("sort", formula.sorts.text(formula.sort(node)))
            .text("value", formula.value(node, &mut buffer))
            .ints("children", formula.children(node).iter().copied().map(number))
            .int("occurrences", survey.occurrences(node))
            .int("height", i64::from(survey.below(node).height));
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
    for &node in survey.live.iter().filter(|&&node| survey.formula.is_word_equation(node)) {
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

pub(super) fn source_rows(formulas: &[(FormulaId, Content)]) -> Result<RecordBatch> {
    let mut rows = Rows::new(Table::Sources);
    for (id, Content { bytes, dialect, .. }) in formulas {
        // `from_utf8` is several times faster than the lossy conversion, and nearly always enough.
        let text = std::str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed);
        rows.int("formula", id.0).text("dialect", dialect.name()).text("content", &*text);
        rows.bytes("raw", matches!(text, Cow::Owned(_)).then_some(&bytes[..]));
    }
    rows.finish()
}
