//! The XML that BenchExec writes for one run definition.

use serde::Deserialize;

use super::rows::Subject;
use super::{Measured, Parsed, Results, StatedLimits, opening};
use crate::Answer;

#[derive(Deserialize)]
struct RunSet {
    #[serde(rename = "@tool")]
    tool: String,
    /// The run definition, and then the block of tasks.
    #[serde(rename = "@name", default)]
    name: String,
    #[serde(rename = "@block")]
    block: Option<String>,
    /// On CPU time.
    #[serde(rename = "@timelimit")]
    cpu_limit: Option<String>,
    #[serde(rename = "@walltimelimit")]
    wall_limit: Option<String>,
    #[serde(rename = "@memlimit")]
    memory_limit: Option<String>,
    #[serde(default)]
    run: Vec<Run>,
}

#[derive(Deserialize)]
struct Run {
    /// The benchmark, or the file that defines the task.
    #[serde(rename = "@name")]
    name: String,
    #[serde(rename = "@files", default)]
    files: String,
    #[serde(rename = "@expectedVerdict", default)]
    expected: String,
    #[serde(default)]
    column: Vec<Column>,
}

#[derive(Deserialize)]
struct Column {
    #[serde(rename = "@title")]
    title: String,
    #[serde(rename = "@value", default)]
    value: String,
}

pub(super) fn fits(text: &str) -> bool {
    opening(text).starts_with('<') && opening(text).contains("<result")
}

/// The number in `text`, which may end in its `unit`.
fn amount(text: Option<&str>, unit: char) -> Parsed<Option<f64>> {
    let number = |text: &str| {
        let number = text.trim_end_matches(unit).trim().parse();
        number.map_err(|_| format!("`{text}` is not a number with the unit {unit}"))
    };
    text.filter(|text| !["", "-"].contains(text)).map(number).transpose()
}

/// BenchExec's modules for SMT solvers say `true` for sat and `false` for unsat. `None` if no answer was looked for.
fn answer(status: &str) -> Option<Answer> {
    match status.split('(').next().unwrap_or(status).trim() {
        "" | "done" => None,
        "true" => Some(Answer::Sat),
        "false" => Some(Answer::Unsat),
        word if word.starts_with("OUT OF") => Some(Answer::Memout),
        word => Some(Answer::spelt(word).unwrap_or(Answer::Error)),
    }
}

impl Run {
    fn value(&self, title: &str) -> Option<&str> {
        self.column.iter().find(|column| column.title == title).map(|column| column.value.as_str())
    }

    fn path(&self) -> &str {
        let only_file = self.files.strip_prefix('[').and_then(|files| files.strip_suffix(']'));
        only_file.filter(|file| !file.is_empty() && !file.contains(", ")).unwrap_or(&self.name)
    }

    fn measured(&self, said: Answer) -> Parsed<Measured> {
        Ok(Measured {
            answer: said,
            seconds: Some(amount(self.value("walltime"), 's')?.ok_or("it has no `walltime`")?),
            cpu_seconds: amount(self.value("cputime"), 's')?,
            peak_memory: amount(self.value("memory"), 'B')?.map(|bytes| bytes as i64),
            expected: answer(&self.expected).and_then(Answer::decided),
            ..Measured::default()
        })
    }
}

pub(super) fn read(text: &str, results: &mut Results) -> Parsed<()> {
    let set: RunSet =
        quick_xml::de::from_str(text).map_err(|cause| format!("as BenchExec's XML: {cause}"))?;
    let cpu_seconds = amount(set.cpu_limit.as_deref(), 's')?;
    let limits = StatedLimits {
        seconds: amount(set.wall_limit.as_deref(), 's')?,
        cpu_seconds,
        mebibytes: amount(set.memory_limit.as_deref(), 'B')?.map(|bytes| bytes as i64 >> 20),
    };
    let without_block = set.block.as_deref().and_then(|block| set.name.strip_suffix(block));
    let configuration = without_block.unwrap_or(&set.name).trim_end_matches('.');
    let run_lines =
        (1..).zip(text.lines()).flat_map(|(number, line)| line.matches("<run ").map(move |_| number));
    for (run, line) in set.run.iter().zip(run_lines.chain(std::iter::repeat(0))) {
        let Some(said) = run.value("status").and_then(answer) else {
            results.lines_without_answer.push(line);
            continue;
        };
        let subject =
            Subject { path: run.path(), solver: &set.tool, configuration, limits, ..Subject::default() };
        let added = run.measured(said).and_then(|measured| results.add(subject, measured));
        added.map_err(|cause| format!("line {line}: {cause}"))?;
    }
    Ok(())
}
