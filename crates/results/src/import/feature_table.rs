//! The features that a user has computed: a column for each, or the three columns `name,feature,value`.

use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};

use super::Parsed;
use super::sheet::{Cells, Sheet};

/// The titles of the column of instances, the first of which wins.
const NAME: [&str; 3] = ["name", "instance", "path"];

/// What data frames and spreadsheets write for a missing number.
const MISSING: [&str; 6] = ["na", "nan", "n/a", "#n/a", "null", "none"];

#[derive(Debug, Default)]
pub struct FeatureTable {
    pub features: IndexSet<String>,
    /// By the name or the path of each instance. A missing value is 0.
    pub rows: IndexMap<String, Vec<f64>>,
    /// It lists only the values that it has, so a feature that it never names is 0 throughout.
    pub is_sparse: bool,
    pub missing_values: usize,
    /// These have no number, and are no features.
    pub columns_of_text: Vec<String>,
}

fn value(cells: &mut Cells, column: usize) -> Parsed<Option<f64>> {
    let text = cells.text(column);
    let is_one_of = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_one_of(&MISSING) {
        return Ok(None);
    } else if is_one_of(&["true", "false"]) {
        return Ok(Some(u8::from(is_one_of(&["true"])).into()));
    }
    match cells.number(column) {
        Ok(number) if number.is_none_or(f64::is_finite) => Ok(number),
        _ => Err(format!("`{text}` is no number with one decimal mark")),
    }
}

fn name_in(cells: &Cells, column: usize) -> Parsed<String> {
    Some(cells.name(column).into_owned()).filter(|name| !name.is_empty()).ok_or("a name is missing".into())
}

impl FeatureTable {
    pub fn read(text: &str) -> Parsed<FeatureTable> {
        let name_of = |sheet: &Sheet| NAME.iter().find_map(|title| sheet.column(title));
        let sheet =
            Sheet::find_with_any_titles(text, |sheet| sheet.header.len() > 1 && name_of(sheet).is_some());
        let Some((name, sheet)) = sheet.and_then(|sheet| Some((name_of(&sheet)?, sheet))) else {
            return Err("found no header with a column `name` and some features".into());
        };
        let table = match sheet.columns(["feature", "value"]) {
            Some([feature, value]) => FeatureTable::of_values(&sheet, name, feature, value),
            None => FeatureTable::of_columns(&sheet, name),
        };
        let table = table.map_err(|cause| cause.replace("the time `", "the number `"))?;
        if table.features.is_empty() || table.rows.is_empty() {
            Err("it has no numbers".into())
        } else {
            Ok(table)
        }
    }

    fn of_values(sheet: &Sheet, name: usize, feature: usize, column: usize) -> Parsed<FeatureTable> {
        let mut table = FeatureTable { is_sparse: true, ..FeatureTable::default() };
        let mut values = HashMap::default();
        sheet.each(&[], |mut cells| {
            let entry = table.rows.entry(name_in(&cells, name)?);
            let row = entry.index();
            entry.or_default();
            let position = table.features.insert_full(name_in(&cells, feature)?).0;
            let number = value(&mut cells, column)?.unwrap_or(0.0);
            match values.insert((row, position), number) {
                Some(other) if other != number => {
                    Err(format!("{} has a second value of `{}`", cells.text(name), cells.text(feature)))
                }
                _ => Ok(()),
            }
        })?;
        table.rows.values_mut().for_each(|row| row.resize(table.features.len(), 0.0));
        values.into_iter().for_each(|((row, position), number)| table.rows[row][position] = number);
        Ok(table)
    }

    fn of_columns(sheet: &Sheet, name: usize) -> Parsed<FeatureTable> {
        // A data frame writes the numbers of its rows in a column without a title.
        let mut columns = Vec::from_iter(
            (0..sheet.header.len()).filter(|&column| column != name && !sheet.header[column].is_empty()),
        );
        let mut has_number = vec![false; sheet.header.len()];
        sheet.each(&[], |mut cells| {
            for &column in &columns {
                has_number[column] = has_number[column] || matches!(value(&mut cells, column), Ok(Some(_)));
            }
            Ok(())
        })?;
        let title = |column: usize| crate::cells::unguarded(&sheet.header[column]).into_owned();
        let columns_of_text = columns.extract_if(.., |&mut column| !has_number[column]).map(title).collect();
        let mut table = FeatureTable { columns_of_text, ..FeatureTable::default() };
        for title in columns.iter().map(|&column| title(column)) {
            let numbered = (2..).map(|number| format!("{title} ({number})"));
            [title.clone()].into_iter().chain(numbered).any(|title| table.features.insert(title));
        }
        sheet.each(&[], |mut cells| {
            let mut row = Vec::with_capacity(columns.len());
            for (&column, title) in columns.iter().zip(&table.features) {
                let number =
                    value(&mut cells, column).map_err(|cause| format!("in the column `{title}`, {cause}"))?;
                table.missing_values += usize::from(number.is_none());
                row.push(number.unwrap_or(0.0));
            }
            match table.rows.entry(name_in(&cells, name)?).or_insert_with(|| row.clone()) {
                first if *first == row => Ok(()),
                _ => Err(format!("{} has a second row, with other values", cells.text(name))),
            }
        })?;
        Ok(table)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_give_the_same_table() {
        let wide =
            FeatureTable::read(";path;logic;=x;size\n0;a.smt2;QF_S;TRUE;1,5\n1;b.smt2;QF_S;NA;-2\n").unwrap();
        let long = FeatureTable::read("name,feature,value\na.smt2,'=x,1\nb.smt2,size,-2\na.smt2,size,1.5\n")
            .unwrap();
        for table in [&wide, &long] {
            assert_eq!(Vec::from_iter(&table.features), ["=x", "size"]);
            assert_eq!(Vec::from_iter(table.rows.values()), [&[1.0, 1.5], &[0.0, -2.0]]);
        }
        assert_eq!((wide.columns_of_text, wide.missing_values), (vec!["logic".into()], 1));
    }

    #[test]
    fn a_slip_is_named_with_its_line() {
        let fault = |text| FeatureTable::read(text).unwrap_err();
        assert_eq!(
            fault("name,size\na,1\nb,1O\n"),
            "line 3: in the column `size`, `1O` is no number with one decimal mark"
        );
        assert_eq!(fault("name,size\na,1\na,2\n"), "line 3: a has a second row, with other values");
        assert_eq!(Vec::from_iter(FeatureTable::read("name,-,-\na,1,2\n").unwrap().features), ["-", "- (2)"]);
    }
}
