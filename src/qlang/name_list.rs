//! The names in the file of `From @FILE`: one a line, or a column of a table that smtquery or a spreadsheet has saved.

/// The column of a table that holds instances.
const HEADERS: [&str; 2] = ["instance", "name"];

fn is_header(cell: &str) -> bool {
    HEADERS.iter().any(|header| header.eq_ignore_ascii_case(cell.trim()))
}

/// Each name with the number of its line. `is_name` says whether a text is the whole name of an instance.
pub(super) fn names_in(text: &str, is_name: impl Fn(&str) -> bool) -> Vec<(usize, String)> {
    let in_table =
        in_json(text).or_else(|| in_printed_table(text, &is_name)).or_else(|| in_csv(text, is_header));
    in_table.unwrap_or_else(|| {
        let named =
            |(number, line): (usize, &str)| (number, if is_name(line) { line.into() } else { cell_of(line) });
        (1..).zip(text.lines()).map(named).collect()
    })
}

/// The same for a list that may come from another tool, which calls the column otherwise.
pub(crate) fn paths_in(text: &str) -> Vec<String> {
    let is_of_paths = |cell: &str| {
        ["path", "benchmark", "file"].iter().any(|header| header.eq_ignore_ascii_case(cell.trim()))
    };
    let rows = in_csv(text, is_header)
        .or_else(|| in_csv(text, is_of_paths))
        .unwrap_or_else(|| names_in(text, |_| false));
    rows.into_iter().map(|(_, path)| path.trim().to_owned()).filter(|path| !path.is_empty()).collect()
}

/// A line of one column, which a spreadsheet may have quoted.
fn cell_of(line: &str) -> String {
    let cell = line.trim().trim_end_matches([',', ';']);
    let unquoted = cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"'));
    unquoted.map_or_else(|| cell.into(), |cell| cell.replace("\"\"", "\""))
}

/// A list of objects, or one object a line.
fn in_json(text: &str) -> Option<Vec<(usize, String)>> {
    let values = serde_json::Deserializer::from_str(text).into_iter::<serde_json::Value>();
    let values: Vec<_> = values.collect::<Result<_, _>>().ok()?;
    let rows =
        values.iter().flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    let name =
        |row: &serde_json::Value| Some(HEADERS.iter().find_map(|header| row.get(header))?.as_str()?.into());
    let names: Vec<String> = rows.map(name).collect::<Option<_>>()?;
    (!values.is_empty()).then(|| (1..).zip(names).collect())
}

fn in_csv(text: &str, is_header: impl Fn(&str) -> bool) -> Option<Vec<(usize, String)>> {
    b",;\t".iter().find_map(|&separator| {
        let mut reader =
            csv::ReaderBuilder::new().delimiter(separator).flexible(true).from_reader(text.as_bytes());
        let column = reader.headers().ok()?.iter().position(&is_header)?;
        let name = |record: csv::StringRecord| {
            (
                record.position().map_or(0, |position| position.line() as usize),
                results::cells::unguarded(record.get(column).unwrap_or_default()).into(),
            )
        };
        reader.into_records().map(|record| record.ok().map(name)).collect()
    })
}

/// The formats `table` and `markdown`: a header, a rule, and rows. A long cell may push those behind it to the right,
/// so a name is found by its text.
fn in_printed_table(text: &str, is_name: &impl Fn(&str) -> bool) -> Option<Vec<(usize, String)>> {
    // Markdown starts with its warnings.
    let mut lines = (1..).zip(text.lines()).skip_while(|(_, line)| line.is_empty() || line.starts_with("> "));
    let (_, header) = lines.next()?;
    let (_, rule) = lines.next()?;
    let separator = if header.starts_with('|') { " | " } else { "  " };
    let cells = |line: &str| -> Vec<String> {
        let cells = line.trim_start_matches("| ").trim_end_matches(" |").split(separator);
        cells.map(|cell| cell.trim().to_owned()).filter(|cell| !cell.is_empty()).collect()
    };
    let column = cells(header).iter().position(|cell| is_header(cell))?;
    let is_rule = rule.contains('-') && rule.chars().all(|c| "-|: ".contains(c));
    let name = |(number, line): (usize, &str)| {
        let cells = cells(line);
        let readings = cells.iter().flat_map(|cell| [cell.clone(), cell.replace('\\', "")]);
        (
            number,
            readings
                .into_iter()
                .find(|cell| is_name(cell))
                .or(cells.get(column).cloned())
                .unwrap_or_default(),
        )
    };
    is_rule.then(|| lines.map(name).collect())
}
