//! Instances without content: those that only imported results name, and what happens when their files arrive.

use std::fmt::Write;
use std::sync::Arc;

use datafusion::arrow::array::{
    ArrayRef, BooleanArray, Int64Array, RecordBatch, StringViewArray, new_null_array,
};
use datafusion::arrow::buffer::BooleanBuffer;
use foldhash::{HashMap, HashSet};
use progress::Progress;
use rayon::prelude::*;
use results::Purpose;
use results::import::{self, ForeignFile, Instance, Mismatch};
use wording::counted;

use super::descriptions::described;
use super::file_table::{GROUP_ROWS, family};
use crate::error::Result;
use crate::store::{Columns, FormulaId, FormulaSet, Part, Rows, Snapshot, Table, Transaction};

/// An instance that a result file names.
#[derive(Debug, Clone)]
pub(crate) struct Named {
    pub(crate) name: String,
    pub(crate) formula: FormulaId,
}

pub(crate) fn is_logic(folder: &str) -> bool {
    // A short name such as `A` or `DT` follows the scheme by chance.
    analysis::division(folder).is_some() || (folder.len() > 4 && smtlib::Logic::follows_the_scheme(folder))
}

/// The columns that matching needs of the instances whose file has the name of one in `lists`, or whose logic
/// is too narrow.
fn candidates(snapshot: &Snapshot, lists: &[Vec<&ForeignFile>]) -> Result<Vec<RecordBatch>> {
    let stems: HashSet<&str> = lists.iter().flatten().map(|file| import::file_stem(&file.path)).collect();
    let of_part = |part: &Part| {
        let batch = part.read(&["file", "logic_fits"])?;
        let file = batch.texts("file");
        let logic_fits = batch.bools("logic_fits");
        let has_stem = |row| file(row).is_some_and(|file| stems.contains(import::file_stem(file)));
        let is_candidate = |row| logic_fits(row) == Some(false) || has_stem(row);
        let mask = BooleanBuffer::collect_bool(batch.num_rows(), is_candidate).into();
        part.read_where(&["name", "formula", "logic", "needed_logic", "logic_fits", "has_content"], &mask)
    };
    snapshot.parts(Table::Instances)?.par_iter().filter_map(|part| of_part(part).transpose()).collect()
}

/// For the files of each result file in `lists`, the instance of each.
pub(crate) fn match_files(
    snapshot: &Snapshot,
    lists: &[Vec<&ForeignFile>],
    by_file_name: bool,
) -> Result<Vec<Vec<Result<Named, Mismatch>>>> {
    let batches = candidates(snapshot, lists)?;
    let mut instances = Vec::new();
    for batch in &batches {
        let [name, logic, needed_logic] = ["name", "logic", "needed_logic"].map(|name| batch.texts(name));
        let [logic_fits, has_content] = ["logic_fits", "has_content"].map(|name| batch.bools(name));
        let formula = batch.ints("formula");
        instances.extend((0..batch.num_rows()).filter_map(|row| {
            Some(Instance {
                name: name(row)?,
                logic: logic(row),
                corrected_logic: needed_logic(row).filter(|_| logic_fits(row) == Some(false)),
                formula: FormulaId(formula(row)?),
                has_content: has_content(row)?,
            })
        }));
    }
    let named = |position: usize| Named {
        name: instances[position].name.into(),
        formula: instances[position].formula,
    };
    let lists = import::match_files(lists, &instances, is_logic, by_file_name);
    Ok(lists
        .into_iter()
        .map(|positions| positions.into_iter().map(|position| position.map(named)).collect())
        .collect())
}

/// Makes an instance without content for each of `files`, which come with the set for one that has no folder. One gets
/// `None` if another instance has its name.
pub(crate) fn add(
    transaction: &mut Transaction,
    files: &[(&ForeignFile, &str)],
) -> Result<Vec<Option<Named>>> {
    let places: Vec<[String; 3]> =
        files.par_iter().map(|(file, default_set)| import::place_of(&file.path, default_set)).collect();
    let names: Vec<String> = places.par_iter().map(|place| place.join(":")).collect();
    let taken = transaction.snapshot.instances_among(&names.iter().map(String::as_str).collect())?;
    let mut order: Vec<usize> = (0..files.len()).filter(|&index| !taken.contains(&names[index])).collect();
    order.par_sort_by_key(|&index| &names[index]);

    let mut named = vec![None; files.len()];
    let mut batches = Vec::new();
    for group in Vec::from_iter(order.chunk_by(|&a, &b| names[a] == names[b])).chunks(GROUP_ROWS) {
        let mut rows = Rows::new(Table::Absent);
        for same_name in group {
            let first = same_name[0];
            let formula = FormulaId(transaction.manifest().next_formula);
            transaction.manifest().next_formula += 1;
            let [set, track, file] = places[first].each_ref().map(String::as_str);
            rows.text("name", names[first].as_str())
                .text("benchmark", set)
                .text("track", track)
                .text("file", file);
            rows.int("formula", formula.0).text("logic", files[first].0.logic.as_deref());
            rows.bool(
                "has_local_path",
                same_name.iter().any(|&index| import::is_local_path(&files[index].0.path)),
            );
            same_name
                .iter()
                .for_each(|&index| named[index] = Some(Named { name: names[first].clone(), formula }));
        }
        batches.push(rows.finish()?);
    }
    transaction.append(Table::Absent, &batches)?;
    append_instances(transaction, &batches).map(|()| named)
}

/// Adds rows of `absent` to `instances`.
pub(super) fn append_instances(transaction: &mut Transaction, batches: &[RecordBatch]) -> Result<()> {
    let mut writer = transaction.table_writer(Table::Instances)?;
    let encode = |batch| writer.encode(&described(&transaction.snapshot, as_instances(batch)?)?);
    let groups = batches.par_iter().map(encode).collect::<Result<Vec<_>>>()?;
    groups.into_iter().try_for_each(|group| writer.append(group))?;
    for batch in batches {
        let sets: Vec<&str> = (0..batch.num_rows()).filter_map(batch.texts("benchmark")).collect();
        for of_set in sets.chunk_by(|a, b| a == b) {
            *transaction.manifest().sets.entry(of_set[0].into()).or_default() += of_set.len() as u64;
        }
    }
    transaction.add(Table::Instances, writer)
}

fn as_instances(absent: &RecordBatch) -> Result<RecordBatch> {
    let rows = absent.num_rows();
    let schema = Table::Instances.schema();
    let [set, track, stated] = ["benchmark", "track", "logic"].map(|name| absent.texts(name));
    let in_path = |row| track(row)?.rsplit('/').chain(set(row)).find(|folder| is_logic(folder));
    let logic = |row| stated(row).or_else(|| in_path(row));
    let columns = schema.fields().iter().map(|field| -> ArrayRef {
        match field.name().as_str() {
            "family" => {
                Arc::new(StringViewArray::from_iter((0..rows).map(|row| family(track(row)?, logic(row)))))
            }
            "logic" => Arc::new(StringViewArray::from_iter((0..rows).map(logic))),
            "division" => {
                Arc::new(StringViewArray::from_iter((0..rows).map(|row| analysis::division(logic(row)?))))
            }
            "has_content" => Arc::new(BooleanArray::from(vec![false; rows])),
            name => absent
                .column_by_name(name)
                .cloned()
                .unwrap_or_else(|| new_null_array(field.data_type(), rows)),
        }
    });
    Ok(RecordBatch::try_new(schema.clone(), columns.collect())?)
}

/// Gives the runs and answers of each instance without content to the file that matches it, if there is one by now.
/// `instances` must hold the files alone.
pub(super) fn adopt(transaction: &mut Transaction, progress: &Progress) -> Result<()> {
    let mut files = Vec::new();
    let mut formulas = Vec::new();
    for batch in transaction.snapshot.read(Table::Absent, &["name", "formula"])? {
        let name = batch.texts("name");
        let formula = batch.ints("formula");
        for (name, formula) in (0..batch.num_rows()).filter_map(|row| name(row).zip(formula(row))) {
            files.push((name.to_owned(), ForeignFile { path: name.replace(':', "/"), logic: None }));
            formulas.push(FormulaId(formula));
        }
    }
    if files.is_empty() {
        return Ok(());
    }
    // No two instances may have one name, so a file of the same name takes the results in any case.
    let taken =
        transaction.snapshot.instances_among(&files.iter().map(|(name, _)| name.as_str()).collect())?;
    files
        .iter_mut()
        .filter(|(name, _)| taken.contains(name))
        .for_each(|(name, file)| file.path = name.clone());
    let matches = match_files(&transaction.snapshot, &[files.iter().map(|(_, file)| file).collect()], false)?;
    let heirs: HashMap<FormulaId, Named> = formulas
        .into_iter()
        .zip(matches.concat())
        .filter_map(|(formula, heir)| Some((formula, heir.ok()?)))
        .collect();
    if heirs.is_empty() {
        return Ok(());
    }
    progress
        .note(&format!("The imported results of {} now have their files.", counted(heirs.len(), "instance")));
    let adopted: FormulaSet = heirs.keys().copied().collect();
    transaction.rewrite(Table::Absent, 0, |batch| adopted.without_rows_in(&batch))?;
    move_rows(transaction, Table::Answers, &heirs, &FormulaSet::default())?;
    for table in Table::STATED {
        let mut with_rows = FormulaSet::default();
        transaction
            .snapshot
            .parts(table)?
            .iter()
            .try_for_each(|part| part.read(&["formula"]).map(|batch| with_rows.add_column(&batch)))?;
        let mut spare = FormulaSet::default();
        let mut served = with_rows.clone();
        for formula in adopted.iter().filter(|&formula| with_rows.contains(formula)) {
            let heir = heirs[&formula].formula;
            spare.extend(served.contains(heir).then_some(formula));
            served.extend([heir]);
        }
        move_rows(transaction, table, &heirs, &spare)?;
    }
    transaction.change_runs(|runs| {
        for run in runs {
            let Some(heir) = heirs.get(&run.formula) else { continue };
            run.formula = heir.formula;
            run.id = heir.run_id(&run.solver.to_lowercase(), run.purpose, run.repetition);
        }
        Ok(())
    })
}

/// Gives the rows of `table` to the `heirs` of their formulas, and drops those of the `spare` formulas.
fn move_rows(
    transaction: &mut Transaction,
    table: Table,
    heirs: &HashMap<FormulaId, Named>,
    spare: &FormulaSet,
) -> Result<()> {
    transaction.rewrite(table, 0, |batch| {
        let batch = spare.without_rows_in(&batch)?;
        let moved = |id: i64| heirs.get(&FormulaId(id)).map_or(id, |heir| heir.formula.0);
        let ids: Int64Array =
            (0..batch.num_rows()).map(batch.ints("formula")).map(|id| id.map(moved)).collect();
        Ok(RecordBatch::try_new(
            batch.schema(),
            [&[Arc::new(ids) as ArrayRef], &batch.columns()[1..]].concat(),
        )?)
    })
}

impl Named {
    /// The id of an imported run. Importing a row again must find the run that it made before, so the id depends on
    /// nothing that was measured. `solver` is in lower case.
    pub(crate) fn run_id(&self, solver: &str, purpose: Purpose, repetition: usize) -> String {
        let mode = if purpose == Purpose::PLAIN { "" } else { purpose.name() };
        let mut identity = String::with_capacity(solver.len() + self.name.len() + 64);
        _ = write!(identity, "{solver}\n{}\n{}\n{repetition}{mode}", self.name, self.formula.0);
        format!("{:032x}", twox_hash::XxHash3_128::oneshot(identity.as_bytes()))
    }
}
