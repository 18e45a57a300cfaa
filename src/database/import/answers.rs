//! Stores the known answers of imported files.

use std::collections::{BTreeMap, BTreeSet};

use datafusion::arrow::array::BooleanArray;
use datafusion::arrow::compute::filter_record_batch;
use foldhash::HashMap;
use progress::{Progress, counted};
use results::Answer;

use super::{Matched, some_of};
use crate::error::{Error, Result};
use crate::store::{Columns, FormulaId, Rows, Table, Transaction};

/// By the formula and the origin.
type Answers<'a> = BTreeMap<(FormulaId, &'a str), Answer>;

/// Two answers for one formula are an error if `is_strict`. Otherwise that formula gets none.
fn stated<'a>(files: &'a [Matched], is_strict: bool, progress: &Progress) -> Result<Answers<'a>> {
    let (mut answers, mut first, mut doubtful) = (Answers::new(), HashMap::default(), BTreeMap::new());
    for file in files {
        for (answer, instance) in file.rows().filter_map(|(row, named)| Some((row.measured.expected?, named)))
        {
            let (other, earlier) = *first.entry(instance.formula).or_insert((&instance.name, answer));
            if earlier != answer && is_strict {
                let name = &instance.name;
                return Err(Error::input(
                    file.path,
                    format!("{other} and {name} are the same formula, but their answers differ"),
                ));
            } else if earlier != answer {
                doubtful.insert(instance.formula, other);
            }
            answers.insert((instance.formula, &file.origin), answer);
        }
    }
    if !doubtful.is_empty() {
        let (count, names) = (counted(doubtful.len(), "formula"), some_of(doubtful.values()));
        progress.warn(&format!("the expected answers of {count} differ and are left out: {names}"));
    }
    answers.retain(|(formula, _), _| !doubtful.contains_key(formula));
    Ok(answers)
}

/// Adds the answers that `files` expect, in place of those that the same origin gave for the same formulas.
/// Returns how many are new.
pub(super) fn add(
    transaction: &mut Transaction,
    files: &[Matched],
    is_strict: bool,
    progress: &Progress,
) -> Result<usize> {
    let mut answers = stated(files, is_strict, progress)?;
    if answers.is_empty() {
        return Ok(0);
    }
    let (formulas, mut replaced) = (answers.keys().map(|&(formula, _)| formula).collect(), BTreeSet::new());
    for batch in transaction.snapshot.read_of(Table::Answers, &[], &formulas)? {
        let (formula, answer, origin) = (batch.ints("formula"), batch.texts("answer"), batch.texts("origin"));
        let own_origin =
            |row| files.iter().map(|file| file.origin.as_str()).find(|&own| Some(own) == origin(row));
        for row in 0..batch.num_rows() {
            let Some(key) = formula(row).map(FormulaId).zip(own_origin(row)) else { continue };
            match answers.get(&key) {
                Some(new) if Some(new.name()) == answer(row) => _ = answers.remove(&key),
                Some(_) => _ = replaced.insert(key),
                None => {}
            }
        }
    }
    if !replaced.is_empty() {
        transaction.rewrite(Table::Answers, 0, |batch| {
            let (formula, origin) = (batch.ints("formula"), batch.texts("origin"));
            let is_kept = |row| Some(!replaced.contains(&(FormulaId(formula(row)?), origin(row)?)));
            Ok(filter_record_batch(&batch, &(0..batch.num_rows()).map(is_kept).collect::<BooleanArray>())?)
        })?;
    }
    let mut rows = Rows::new(Table::Answers);
    for (&(formula, origin), answer) in &answers {
        rows.int("formula", formula.0).text("answer", answer.name()).text("origin", origin);
    }
    transaction.unjudged.extend(answers.keys().map(|&(formula, _)| formula));
    transaction.append(Table::Answers, &[rows.finish()?]).map(|()| answers.len())
}
