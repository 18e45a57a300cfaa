//! What the tables for a paper or a pull request share: which cells are the best, and how numbers are shown.

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::Schema;

use super::format::each_row;
use crate::error::Result;

/// In a table with the column `solver`, the best solver has the most of these.
const MORE_IS_BETTER: [&str; 6] = ["correct", "sat", "unsat", "solved", "alone", "correct_queries"];
const LESS_IS_BETTER: [&str; 9] =
    ["errors", "wrong", "unknown", "timeouts", "wall", "cpu", "seconds", "par2", "wrong_queries"];

/// Floats get as many decimals as the others of their column, unless one has more than this.
const MOST_ALIGNED_DECIMALS: usize = 3;

pub(super) struct Cell {
    pub(super) text: String,
    pub(super) is_best: bool,
}

/// The rows in groups, each with one value in the columns before `solver`. Without that column they are one group.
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
    let Ok(solver) = schema.index_of("solver") else { return Ok(vec![rows]) };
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

/// The virtual best takes no part. A column in which all solvers are equal has no best.
fn mark_best(schema: &Schema, solver: usize, rows: &mut [Vec<Cell>]) {
    for (column, field) in schema.fields().iter().enumerate().skip(solver) {
        let sign = match field.name().as_str() {
            name if MORE_IS_BETTER.contains(&name) => 1.0,
            name if LESS_IS_BETTER.contains(&name) => -1.0,
            _ => continue,
        };
        let merit = |row: &[Cell]| {
            let value = row[column].text.parse::<f64>().ok();
            value.filter(|_| row[solver].text != results::VIRTUAL_BEST).map(|value| sign * value)
        };
        let merits = || rows.iter().filter_map(|row| merit(row));
        let (best, worst) = (merits().reduce(f64::max), merits().reduce(f64::min));
        for row in rows.iter_mut().filter(|_| best != worst) {
            row[column].is_best = merit(row) == best;
        }
    }
}
