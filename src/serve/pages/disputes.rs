//! The instances on which the chosen solvers disagree, and those on which one of them is wrong.

use results::{Answer, Basis, Standing};

use super::{cut, instances_in_words, remarks, sql_with, texts};
use crate::qlang::Wanted;
use crate::response::html::{Block, Item, Section, Table};
use crate::serve::links::{self, address, kept};
use crate::serve::message::Request;
use crate::store::{Columns, rows_of};
use crate::{Database, Instances, QueryOptions, Result};

const MOST_ROWS: usize = 100;

rows::row! {
    struct Said {
        formula: i64,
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
fn table(
    database: &Database,
    request: &Request,
    names: &[String],
    formulas: &[i64],
    solvers: &[String],
) -> Result<Table> {
    let ids = Vec::from_iter(formulas.iter().map(i64::to_string)).join(", ");
    let sql = format!(
        "SELECT formula, solver, result, standing, reason, verdict, basis, wrong_queries FROM outcomes \
         WHERE is_current AND mode = $1 AND formula IN ({ids})"
    );
    let mut all: Vec<Said> = rows_of(&sql_with(database, &sql, [request.get("mode").unwrap_or("plain")])?)?;
    all.retain(|said| solvers.iter().any(|name| name.eq_ignore_ascii_case(&said.solver)));
    all.retain(|said| said.standing != Standing::Unsolved || said.wrong_queries.is_some());
    all.sort_by_cached_key(|said| (said.standing != Standing::Wrong, said.result, said.solver.clone()));
    let row = |(name, &formula): (&String, &i64)| {
        let answers = || all.iter().filter(|said| said.formula == formula);
        let verdict = answers().find_map(|said| Some(format!("{} ({})", said.verdict?, said.basis?)));
        let name = Item::text(name).to(links::instance(name)).of_class("long disputed");
        [name, Item::text(verdict.as_deref().unwrap_or("none"))]
            .into_iter()
            .chain(answers().map(answer))
            .collect()
    };
    Ok(Table {
        header: ["name", "verdict", "answers"].map(Item::text).into(),
        rows: names.iter().zip(formulas).map(row).collect(),
    })
}

pub(super) fn disputes(
    database: &Database,
    request: &Request,
    instances: &Instances,
    options: &QueryOptions,
) -> Result<Vec<Section>> {
    let solvers = &options.solving.solvers;
    let section = |title: &str, condition: &str, nothing: &str| -> Result<Section> {
        let response = database
            .answer(&instances.narrowed(condition).query(Wanted::Columns(&["name", "formula"]))?, options)?;
        let mut blocks = remarks(&response);
        blocks.retain(|block| !matches!(block, Block::Warning(_)));
        let rows = response.into_batch()?;
        if rows.num_rows() == 0 {
            return Ok(Section::new(title, [Block::words(nothing)]));
        }
        let first = rows.slice(0, rows.num_rows().min(MOST_ROWS));
        let formulas: Vec<i64> = (0..first.num_rows()).filter_map(first.ints("formula")).collect();
        let chosen = solvers.iter().map(|solver| ("solver", solver.as_str()));
        let list = address(
            "instances",
            kept(request, &["solver", "solvers"]).chain(chosen).chain([("where", condition)]),
        );
        let link = || {
            Item::text(format!("List the {}", instances_in_words(rows.num_rows() as i64))).to(list.clone())
        };
        blocks.push(Block::Table(table(database, request, &texts(&first, "name"), &formulas, solvers)?));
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
