//! A table of known answers: `instance,answer`, and perhaps `logic`.

use super::{Parsed, Row, Sheet};
use crate::Answer;

const COLUMNS: [&str; 2] = ["instance", "answer"];

pub fn answers(text: &str) -> Parsed<Vec<Row>> {
    let sheet = Sheet::read(text, |sheet| sheet.columns(COLUMNS).is_some())?;
    let sheet = sheet.ok_or("found no header with `instance,answer`")?;
    let (columns, logic) = (sheet.columns(COLUMNS).unwrap_or_default(), sheet.column("logic"));
    let mut rows = Vec::new();
    sheet.each(|cell| {
        let [instance, word] = columns.map(cell);
        let answer = Answer::spelt(word).filter(|&answer| answer.is_decided() || answer == Answer::Unknown);
        let answer = answer.ok_or_else(|| format!("`{word}` is not sat, unsat or unknown"))?;
        rows.push(Row::new(instance, "reference", answer, "0", false)?.with_logic(logic.map(cell)));
        Ok(())
    })?;
    Ok(rows)
}
