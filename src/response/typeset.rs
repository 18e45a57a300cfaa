//! What the tables for a paper or a pull request share: which cells are the best, and how numbers are shown.

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::Schema;

use super::cells::each_row;
use crate::error::Result;

/// In a table with the column `solver`, the best solver has the most of these.
const MORE_IS_BETTER: [&str; 6] = ["correct", "sat", "unsat", "solved", "alone", "correct_queries"];
const LESS_IS_BETTER: [&str; 10] =
    ["errors", "wrong", "disputed", "unknown", "timeouts", "wall", "cpu", "seconds", "par2", "wrong_queries"];

/// Each time, with the columns that rank before it. A solver that solves less has it easy to take less time.
const TIMES: [(&str, &[&str]); 3] = [
    ("wall", &["errors", "correct"]),
    ("cpu", &["errors", "correct", "wall"]),
    ("seconds", &["wrong", "correct", "solved", "correct_queries"]),
];

/// Floats get as many decimals as the others of their column, unless one has more than this.
const MOST_ALIGNED_DECIMALS: usize = 4;

/// It stands first in a row of totals.
pub(crate) const TOTAL: &str = "total";

pub(super) struct Cell {
    pub(super) text: String,
    pub(super) is_best: bool,
}

/// The rows in groups, each with one value in the columns before `solver`. Without that column they are one group, but for
/// a last row of totals.
pub(super) fn groups(
    schema: &Schema,
    batches: impl Iterator<Item = Result<RecordBatch>>,
) -> Result<Vec<Vec<Vec<Cell>>>> {
    let mut rows: Vec<Vec<Cell>> = Vec::new();
    for batch in batches {
        each_row(&batch?, |cells| {
            rows.push(cells.iter().map(|text| Cell { text: text.clone(), is_best: false }).collect());
            Ok(())
        })?;
    }
    let floats = schema.fields().iter().enumerate().filter(|(_, field)| field.data_type().is_floating());
    floats.for_each(|(column, _)| align_decimals(&mut rows, column));
    let Ok(solver) = schema.index_of("solver") else {
        let total = rows.pop_if(|last| last.first().is_some_and(|cell| cell.text == TOTAL));
        return Ok([rows].into_iter().chain(total.map(|total| vec![total])).collect());
    };
    let mut groups: Vec<Vec<Vec<Cell>>> = Vec::new();
    for row in rows {
        match groups.last_mut() {
            Some(group) if (0..solver).all(|column| group[0][column].text == row[column].text) => {
                group.push(row)
            }
            _ => groups.push(vec![row]),
        }
    }
    groups.iter_mut().for_each(|group| mark_best(schema, solver, group));
    Ok(groups)
}

fn align_decimals(rows: &mut [Vec<Cell>], column: usize) {
    let decimals =
        |text: &str| text.split_once('.').filter(|_| !text.contains('e')).map(|(_, part)| part.len());
    let most = rows.iter().filter_map(|row| decimals(&row[column].text)).max().unwrap_or(0);
    for Cell { text, .. } in
        rows.iter_mut().map(|row| &mut row[column]).filter(|_| most <= MOST_ALIGNED_DECIMALS)
    {
        text.extend(std::iter::repeat_n('0', most - decimals(text).unwrap_or(most)));
    }
}

/// The value of `row` in the column `name`, with the sign that makes more better.
fn merit(schema: &Schema, row: &[Cell], name: &str) -> Option<f64> {
    let value = row[schema.index_of(name).ok()?].text.parse::<f64>().ok()?;
    MORE_IS_BETTER.contains(&name).then_some(value).or(LESS_IS_BETTER.contains(&name).then_some(-value))
}

/// Those of `among` that have the best value in the column `name`. All of them if none has a value.
fn best_of(schema: &Schema, rows: &[Vec<Cell>], among: &[usize], name: &str) -> Vec<usize> {
    let best = among.iter().filter_map(|&row| merit(schema, &rows[row], name)).reduce(f64::max);
    among.iter().copied().filter(|&row| merit(schema, &rows[row], name) == best).collect()
}

/// The virtual best takes no part. A column in which all solvers are equal has no best.
fn mark_best(schema: &Schema, solver: usize, rows: &mut [Vec<Cell>]) {
    let all: Vec<usize> =
        (0..rows.len()).filter(|&row| rows[row][solver].text != results::VIRTUAL_BEST).collect();
    for (column, field) in schema.fields().iter().enumerate().skip(solver) {
        let name = field.name().as_str();
        let before = TIMES.iter().find(|(time, _)| *time == name).map_or(&[][..], |(_, before)| before);
        let tied = before.iter().fold(all.clone(), |tied, earlier| best_of(schema, rows, &tied, earlier));
        let mut best = best_of(schema, rows, &tied, name);
        // A solver that ties with no other has the best time only if no other has a better one.
        let rivals = if tied.len() > 1 { &tied } else { &all };
        let leaders = best_of(schema, rows, rivals, name);
        best.retain(|row| leaders.contains(row));
        if leaders.len() < rivals.iter().filter(|&&row| merit(schema, &rows[row], name).is_some()).count() {
            best.into_iter().for_each(|row| rows[row][column].is_best = true);
        }
    }
}
