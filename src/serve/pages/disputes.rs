//! The instances on which the chosen solvers disagree, and those on which one of them is wrong.

use results::{Answer, Basis, Standing};

use super::{cut, instances_in_words, remarks};
use crate::qlang::Wanted;
use crate::response::html::{Block, Item, Section, Table};
use crate::serve::filter;
use crate::serve::links::{self, address, kept};
use crate::serve::message::Request;
use crate::store::rows_of;
use crate::{Database, Instances, QueryOptions, Result};

const MOST_ROWS: usize = 100;

rows::row! {
    struct Said {
        name: String,
        solver: String,
        result: Answer,
        standing: Standing,
        reason: Option<String>,
        verdict: Option<Answer>,
        basis: Option<Basis>,
        wrong_queries: Option<i64>,
    }
}

fn answer(said: &Said) -> Item {
    let (words, class) = match (said.standing, said.wrong_queries) {
        (Standing::Wrong, Some(count)) => {
            (format!("wrong on {}", wording::counted(count, "query")), "chip bad")
        }
        (Standing::Wrong, None) => {
            (format!("{}, wrong: {}", said.result, said.reason.as_deref().unwrap_or_default()), "chip bad")
        }

        _ => (said.result.name().into(), "chip"),
    };
    Item::text(format!("{}: {words}", said.solver)).of_class(class)
}

/// Each row has the verdict, and then the answers with the wrong ones first.
fn table(mut all: Vec<Said>) -> Table {
    all.retain(|said| said.standing != Standing::Unsolved || said.wrong_queries.is_some());
    all.sort_by_cached_key(|said| (said.name.clone(), said.standing != Standing::Wrong, said.result));
    let row = |answers: &[Said]| {
        let verdict = answers.iter().find_map(|said| Some(format!("{} ({})", said.verdict?, said.basis?)));
        let name =
            Item::text(&answers[0].name).to(links::instance(&answers[0].name)).of_class("long disputed");
        [name, Item::text(verdict.as_deref().unwrap_or("none"))]
            .into_iter()
            .chain(answers.iter().map(answer))
            .collect()
    };
    Table {
        header: ["name", "verdict", "answers"].map(Item::text).into(),
        rows: all.chunk_by(|a, b| a.name == b.name).map(row).collect(),
    }
}

pub(super) fn disputes(
    database: &Database,
    request: &Request,
    instances: &Instances,
    options: &QueryOptions,
) -> Result<Vec<Section>> {
    let solvers = &options.solving.solvers;
    let section = |title: &str, condition: &str, nothing: &str| -> Result<Section> {
        let query = instances.narrowed(condition).query(Wanted::NAMES)?;
        let response = database.answer(&query, options)?;
        let mut blocks = remarks(&response);
        blocks.retain(|block| !matches!(block, Block::Warning(_)));
        let rows = response.into_batch()?;
        if rows.num_rows() == 0 {
            return Ok(Section::new(title, [Block::words(nothing)]));
        }
        let first = instances.narrowed(&format!("{condition} Limit {MOST_ROWS}"));
        let answers = database.answer(&first.query(Wanted::Extract("Answers", &[], &[]))?, options)?;
        let chosen = solvers.iter().map(|solver| ("solver", solver.as_str()));
        let list = address(
            "instances",
            kept(request, &["solver", "solvers"]).chain(chosen).chain([("where", condition)]),
        );
        let link = || {
            Item::text(format!("List the {}", instances_in_words(rows.num_rows() as i64))).to(list.clone())
        };
        blocks.push(Block::Code(filter::qlang_command(database, request, &query.text, options)));
        blocks.push(Block::Table(table(rows_of(&answers.into_batch()?)?)));
        blocks.push(
            cut(MOST_ROWS, rows.num_rows(), "instances", [link()])
                .unwrap_or_else(|| Block::Paragraph(vec![link()])),
        );
        Ok(Section::new(title, blocks))
    };
    let (disputes, wrong) = rayon::join(
        || section("Disputes", "solversDisagree", "No two of these solvers disagree on these instances."),
        || section("Wrong answers", "hasWrongAnswer", "No answer of these solvers contradicts its verdict."),
    );
    Ok(vec![disputes?, wrong?])
}
