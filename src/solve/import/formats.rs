//! Reads result files: long CSV, pycobench logs and pycobench's wide CSV, as scripts or spreadsheets save them.

use csv::{ReaderBuilder, StringRecord, Trim};

use crate::solve::answer::Answer;

/// A title may stand above the header, but not many lines of it.
const HEADER_WITHIN: usize = 20;

pub(super) struct Row {
    pub(super) instance: String,
    pub(super) solver: String,
    pub(super) answer: Answer,
    pub(super) seconds: Option<f64>,
}

/// What is wrong with the file.
type Parsed<T> = Result<T, String>;

struct Sheet {
    /// As written.
    header: StringRecord,
    /// The rows below the header that are not empty, with their line numbers.
    rows: Vec<(u64, StringRecord)>,
    decimal_commas: bool,
}

impl Sheet {
    /// Finds the separator and the header by the columns that the header must have.
    fn read(text: &str, is_header: impl Fn(&Sheet) -> bool) -> Parsed<Option<Sheet>> {
        for separator in *b",;\t" {
            let mut reader = ReaderBuilder::new()
                .delimiter(separator)
                .has_headers(false)
                .flexible(true)
                .trim(Trim::All)
                .from_reader(text.as_bytes());
            let mut records = reader.records();
            let headers = records.by_ref().take(HEADER_WITHIN).flatten();
            let Some(mut sheet) = headers
                .map(|header| Sheet { header, rows: Vec::new(), decimal_commas: false })
                .find(&is_header)
            else {
                continue;
            };
            let names: Vec<String> =
                sheet.header.iter().filter(|name| !name.is_empty()).map(str::to_lowercase).collect();
            if let Some((_, twice)) =
                names.iter().enumerate().find(|(index, name)| names[..*index].contains(name))
            {
                return Err(format!("the header has the column `{twice}` twice"));
            }
            for record in records {
                let record = record.map_err(|cause| cause.to_string())?;
                let line = record.position().map_or(0, csv::Position::line);
                if record.iter().skip(sheet.header.len()).any(|cell| !cell.is_empty()) {
                    return Err(format!(
                        "line {line} has more cells than the header; is a decimal comma unquoted?"
                    ));
                }
                if record.iter().any(|cell| !cell.is_empty()) && record != sheet.header {
                    sheet.rows.push((line, record));
                }
            }
            let is_decimal = |cell: &str| {
                cell.split_once(',').is_some_and(|(whole, part)| {
                    [whole, part].iter().all(|digits| digits.parse::<u64>().is_ok())
                        && (part.len() != 3 || whole == "0" || separator == b';')
                })
            };
            sheet.decimal_commas = sheet.rows.iter().any(|(_, row)| row.iter().any(is_decimal));
            return Ok(Some(sheet));
        }
        Ok(None)
    }

    fn column(&self, name: &str) -> Option<usize> {
        self.header.iter().position(|cell| cell.eq_ignore_ascii_case(name))
    }

    fn columns<const N: usize>(&self, names: [&str; N]) -> Option<[usize; N]> {
        names.into_iter().map(|name| self.column(name)).collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    /// For a wide file, each solver with its columns of results and times.
    fn solvers(&self) -> Vec<(&str, usize, usize)> {
        let solver = |(result, cell): (usize, &'_ str)| {
            let length = cell.to_ascii_lowercase().strip_suffix("-result")?.len();
            Some((
                &self.header[result][..length],
                result,
                self.column(&format!("{}-runtime", &cell[..length]))?,
            ))
        };
        self.header.iter().enumerate().filter_map(solver).collect()
    }

    /// Calls `read` on the cells of each row, and names the line if it fails.
    fn each<'a>(&'a self, mut read: impl FnMut(&dyn Fn(usize) -> &'a str) -> Parsed<()>) -> Parsed<()> {
        self.rows.iter().try_for_each(|(line, row)| {
            read(&|column| row.get(column).unwrap_or_default())
                .map_err(|cause| format!("line {line}: {cause}"))
        })
    }
}

fn answer(word: &str) -> Parsed<Answer> {
    Ok(match word.to_ascii_lowercase().as_str() {
        "sat" => Answer::Sat,
        "unsat" => Answer::Unsat,
        "unknown" => Answer::Unknown,
        "timeout" | "to" => Answer::Timeout,
        "memout" | "mo" => Answer::Memout,
        "error" | "err" => Answer::Error,
        _ => return Err(format!("`{word}` is not sat, unsat, unknown, timeout, memout or error")),
    })
}

fn row(instance: &str, solver: &str, answer: Answer, time: &str, decimal_commas: bool) -> Parsed<Row> {
    if instance.is_empty() || solver.is_empty() {
        return Err("the instance or the solver is missing".into());
    }
    if time.contains(if decimal_commas { '.' } else { ',' }) {
        return Err(format!(
            "the time `{time}` is ambiguous: save numbers with one decimal mark and no thousands separator"
        ));
    }
    let seconds =
        time.replace(',', ".").parse::<f64>().ok().filter(|seconds| seconds.is_finite() && *seconds >= 0.0);
    let may_lack =
        !matches!(answer, Answer::Sat | Answer::Unsat) && (time.is_empty() || self::answer(time).is_ok());
    if seconds.is_none() && !may_lack {
        return Err(format!("`{time}` is not a time in seconds"));
    }
    Ok(Row { instance: instance.into(), solver: solver.into(), answer, seconds })
}

pub(super) fn results(text: &str) -> Parsed<Vec<Row>> {
    const LONG: [&str; 4] = ["instance", "solver", "result", "seconds"];
    if ["execute;", "finished;", "timeout;", "error;"]
        .iter()
        .any(|event| text.trim_start().starts_with(event))
    {
        return log(text);
    }
    let sheet = Sheet::read(text, |sheet| {
        sheet.columns(LONG).is_some() || (sheet.column("name").is_some() && !sheet.solvers().is_empty())
    })?;
    let sheet = sheet.ok_or(
        "found no header with `instance,solver,result,seconds` or `name;S-runtime;S-result`, and it is no pycobench log; \
         known answers need --answers",
    )?;
    let (mut rows, long, name, solvers) =
        (Vec::new(), sheet.columns(LONG), sheet.column("name").unwrap_or(0), sheet.solvers());
    sheet.each(|cell| {
        if let Some([instance, solver, result, seconds]) = long.map(|columns| columns.map(cell)) {
            return row(instance, solver, answer(result)?, seconds, sheet.decimal_commas)
                .map(|row| rows.push(row));
        }
        for &(solver, result, seconds) in &solvers {
            let (result, seconds) = (cell(result), cell(seconds));
            if !(result.is_empty() && seconds.is_empty() || result.eq_ignore_ascii_case("missing")) {
                let answer = answer(seconds).or_else(|_| answer(result))?;
                rows.push(row(cell(name), solver, answer, seconds, sheet.decimal_commas)?);
            }
        }
        Ok(())
    })?;
    Ok(rows)
}

fn log(text: &str) -> Parsed<Vec<Row>> {
    let mut rows = Vec::new();
    for record in ReaderBuilder::new()
        .delimiter(b';')
        .has_headers(false)
        .flexible(true)
        .trim(Trim::All)
        .from_reader(text.as_bytes())
        .records()
    {
        let record = record.map_err(|cause| cause.to_string())?;
        let row = match record.iter().collect::<Vec<_>>()[..] {
            ["execute", ..] => continue,
            ref cells if cells.iter().all(|cell| cell.is_empty()) => continue,
            ["timeout", solver, path, ..] => row(path, solver, Answer::Timeout, "", false),
            ["error", solver, path, ..] => row(path, solver, Answer::Error, "", false),
            ["finished", solver, path, _, stdout, .., _, seconds] => {
                // pycobench joins the lines of an output with `###`.
                let mut lines =
                    stdout.split("###").map(|line| line.trim().trim_start_matches("result:").trim());
                let said = lines.find_map(|line| {
                    if line.starts_with("(error") { Some(Answer::Error) } else { answer(line).ok() }
                });
                row(path, solver, said.unwrap_or(Answer::Error), seconds, seconds.contains(','))
            }
            _ => Err("this is no whole line of a pycobench log".into()),
        };
        rows.push(row.map_err(|cause| {
            format!("line {}: {cause}", record.position().map_or(0, csv::Position::line))
        })?);
    }
    Ok(rows)
}

pub(super) fn answers(text: &str) -> Parsed<Vec<Row>> {
    const COLUMNS: [&str; 2] = ["instance", "answer"];
    let sheet = Sheet::read(text, |sheet| sheet.columns(COLUMNS).is_some())?
        .ok_or("found no header with `instance,answer`")?;
    let (mut rows, columns) = (Vec::new(), sheet.columns(COLUMNS).unwrap_or_default());
    sheet.each(|cell| {
        let [instance, word] = columns.map(cell);
        match answer(word) {
            Ok(answer @ (Answer::Sat | Answer::Unsat | Answer::Unknown)) => {
                row(instance, "reference", answer, "0", false).map(|row| rows.push(row))
            }
            _ => Err(format!("`{word}` is not sat, unsat or unknown")),
        }
    })?;
    Ok(rows)
}
