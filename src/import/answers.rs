//! Stores the known answers of imported files.

use std::collections::{BTreeMap, BTreeSet};

use datafusion::arrow::array::BooleanArray;
use datafusion::arrow::compute::filter_record_batch;
use foldhash::{HashMap, HashSet};
use progress::Progress;
use results::Answer;
use wording::counted;

use super::matched::Matched;
use super::sources::Sources;
use super::{ImportOptions, some_of, would_replace};
use crate::error::{Error, Result};
use crate::ingest::absent::Named;
use crate::store::{FormulaId, KnownAnswer, Table, Transaction, batch_of, rows_of};

/// By the formula and the origin. Each comes with its file and its instance.
type Answers<'a> = BTreeMap<(FormulaId, &'a str), (Answer, &'a Matched<'a>, &'a Named)>;

/// Two answers for one formula are an error if `is_strict`. Otherwise that formula gets none.
fn stated<'a>(files: &'a [Matched], is_strict: bool, progress: &Progress) -> Result<Answers<'a>> {
    let mut answers = Answers::new();
    let mut first = HashMap::default();
    let mut doubtful = BTreeMap::new();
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
            answers.insert((instance.formula, &file.origin), (answer, file, instance));
        }
    }
    if !doubtful.is_empty() {
        let count = counted(doubtful.len(), "formula");
        let names = some_of(doubtful.values());
        progress.warn(&format!("the expected answers of {count} differ and are left out: {names}"));
    }
    answers.retain(|(formula, _), _| !doubtful.contains_key(formula));
    Ok(answers)
}

/// Adds the answers that `files` expect, in place of all that came from the same files before. Returns how many are new.
pub(super) fn add(
    transaction: &mut Transaction,
    files: &[Matched],
    sources: &Sources,
    options: &ImportOptions,
    progress: &Progress,
) -> Result<usize> {
    let mut answers = stated(files, options.answers, progress)?;
    let origins: HashSet<&str> = files.iter().map(|file| file.origin.as_str()).collect();
    let mut replaced = BTreeSet::new();
    for batch in transaction.snapshot.read(Table::Answers, &[])? {
        for KnownAnswer { formula, answer, origin, imported_from } in rows_of(&batch)? {
            let Some(&origin) = origins.get(origin) else { continue };
            let key = (formula, origin);
            match answers.get(&key) {
                Some((new, ..)) if *new == answer => _ = answers.remove(&key),
                _ if sources.have(origin, imported_from, formula) => _ = replaced.insert(key),
                Some(_) if options.replace => _ = replaced.insert(key),
                Some((_, file, instance)) => {
                    return Err(would_replace(
                        file,
                        imported_from,
                        &format!("the known answer of {}", instance.name),
                    ));
                }
                None => {}
            }
        }
    }
    if !replaced.is_empty() {
        transaction.rewrite(Table::Answers, 0, |batch| {
            let is_kept = |old: KnownAnswer| Some(!replaced.contains(&(old.formula, old.origin)));
            Ok(filter_record_batch(
                &batch,
                &BooleanArray::from_iter(rows_of(&batch)?.into_iter().map(is_kept)),
            )?)
        })?;
    }
    let rows = answers.iter().map(|(&(formula, origin), &(answer, file, _))| KnownAnswer {
        formula,
        answer,
        origin,
        imported_from: file.source.as_deref(),
    });
    let batch = batch_of::<KnownAnswer>(rows)?;
    transaction.unjudged.extend(answers.keys().chain(&replaced).map(|&(formula, _)| formula));
    transaction.append(Table::Answers, &[batch]).map(|()| answers.len())
}
