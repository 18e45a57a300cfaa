//! A table of known answers: `instance,answer`, and perhaps `logic`.

use super::rows::Subject;
use super::{Measured, Parsed, Results, Sheet};
use crate::Answer;

const COLUMNS: [&str; 2] = ["instance", "answer"];

pub(super) fn fits(sheet: &Sheet) -> bool {
    sheet.columns(COLUMNS).is_some()
}

pub(super) fn read(sheet: &Sheet, results: &mut Results) -> Parsed<()> {
    let (columns, logic) = (sheet.columns(COLUMNS).unwrap_or_default(), sheet.column("logic"));
    sheet.each(|cells| {
        let [path, word] = columns.map(|column| cells.text(column));
        let answer = Answer::spelt(word).filter(|&answer| answer.is_decided() || answer == Answer::Unknown);
        let answer = answer.ok_or_else(|| format!("`{word}` is not sat, unsat or unknown"))?;
        let subject = Subject { path, logic: cells.text(logic), solver: "reference", ..Subject::default() };
        results.add(subject, Measured { answer, expected: answer.decided(), ..Measured::default() })
    })
}
