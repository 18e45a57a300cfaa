//! A table of known answers: `instance,answer`, and perhaps `logic`.

use super::rows::Subject;
use super::{Measured, Parsed, Results, Sheet};
use crate::Answer;

const COLUMNS: [&str; 2] = ["instance", "answer"];

pub(super) fn fits(sheet: &Sheet) -> bool {
    sheet.columns(COLUMNS).is_some()
}

pub(super) fn read(sheet: &Sheet, results: &mut Results) -> Parsed<()> {
    let [path, word] = sheet.columns(COLUMNS).unwrap_or_default();
    let logic = sheet.column("logic");
    let unread = sheet.each(&[Some(path), Some(word), logic], |cells| {
        let word = cells.text(word);
        let answer = Answer::spelt(word).filter(|&answer| answer.is_decided() || answer == Answer::Unknown);
        let answer = answer.ok_or_else(|| format!("`{word}` is not sat, unsat or unknown"))?;
        let path = cells.name(path);
        let subject =
            Subject { path: &path, logic: cells.text(logic), solver: "reference", ..Subject::default() };
        results.add(subject, Measured { answer, expected: answer.decided(), ..Measured::default() })
    })?;
    results.unread_columns.extend(unread);
    Ok(())
}
