//! Queries that are put together from values. What a user has typed for one part is parsed as that part alone.

use super::super::syntax::{Action, Call, Condition, Query, Term, Word};
use super::{Parser, RESERVED_WORDS, quoted};
use crate::error::Result;

/// Some instances, in the words of QLANG. By default they are all.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Instances {
    /// What follows `From`.
    pub from: Option<String>,
    /// What follows `Where`.
    pub condition: Option<String>,
}

/// What is wanted of some instances. Each text in it is one word, whatever it holds.
#[derive(Clone, Copy)]
pub(crate) enum Wanted<'a> {
    Columns(&'a [&'a str]),
    /// An extractor, its arguments, and the columns of `By`.
    Extract(&'a str, &'a [&'a str], &'a [&'a str]),
}

impl Wanted<'_> {
    pub(crate) const NAMES: Wanted<'static> = Wanted::Columns(&["Name"]);
}

/// Adds `words` to `text`, with commas between them and in quotes where they need those.
fn add_words(text: &mut String, words: &[&str]) -> Vec<Word> {
    let add = |(position, word): (usize, &&str)| {
        *text += if position > 0 { ", " } else { "" };
        let start = text.len();
        let is_plain = word.starts_with(|c: char| c.is_ascii_alphabetic())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            && !RESERVED_WORDS.iter().any(|reserved| reserved.eq_ignore_ascii_case(word));
        *text += &if is_plain { word.to_string() } else { quoted(word) };
        Word { text: word.to_string(), span: start..text.len() }
    };
    words.iter().enumerate().map(add).collect()
}

fn add_call(text: &mut String, name: &str, arguments: &[&str]) -> Call {
    let name = add_words(text, &[name]).remove(0);
    let [open, close] = if arguments.is_empty() { ["", ""] } else { ["(", ")"] };
    *text += open;
    let arguments = add_words(text, arguments);
    *text += close;
    Call { name, arguments }
}

impl Instances {
    pub(crate) fn is_all(&self) -> bool {
        self.from.is_none() && self.condition.is_none()
    }

    /// Those of them for which `condition` holds too, after any `Sample` or `Limit`.
    pub(crate) fn narrowed(&self, condition: &str) -> Instances {
        let earlier = self.condition.as_ref().map(|earlier| format!("{earlier} Where ")).unwrap_or_default();
        Instances { from: self.from.clone(), condition: Some(earlier + condition) }
    }

    /// Adds `condition` to theirs with `And`. It is read alone first, so it cannot reach into the others.
    pub(crate) fn add_condition(&mut self, condition: &str) -> Result<()> {
        let text = condition.trim().trim_end_matches(';');
        let mut parser = Parser { text, at: 0, predicates: 0 };
        let is_disjunction = matches!(parser.disjunction(0)?, Condition::Or(_));
        if !parser.rest().is_empty() {
            return Err(parser.expected("`And`, `Or` or the end of the condition"));
        }
        let mut parser = Parser { text, at: 0, predicates: 0 };
        let is_enclosed = parser.operand(0).is_ok() && parser.rest().is_empty();
        let operand = if is_disjunction && !is_enclosed { format!("({text})") } else { text.into() };
        self.condition = Some(match &self.condition {
            Some(earlier) => format!("{earlier} And {operand}"),
            None => operand,
        });
        Ok(())
    }

    /// The one instance called `name`.
    pub(crate) fn named(name: &str) -> Instances {
        Instances { from: Some(quoted(name)), condition: None }
    }

    /// The text of the query is what a user would type for it.
    pub(crate) fn query(&self, wanted: Wanted) -> Result<Query> {
        self.query_applying(wanted, None)
    }

    /// The same for what `functions` make of the instances.
    pub(crate) fn query_applying(&self, wanted: Wanted, functions: Option<&str>) -> Result<Query> {
        let mut text = String::new();
        let mut groups: &[&str] = &[];
        let action = match wanted {
            Wanted::Columns(columns) => {
                text += "Select ";
                let term = |name: Word| (name.clone(), Term::Call(Call { name, arguments: Vec::new() }));
                Action::Select(add_words(&mut text, columns).into_iter().map(term).collect())
            }
            Wanted::Extract(extractor, arguments, by) => {
                groups = by;
                text += "Extract ";
                Action::Extract(add_call(&mut text, extractor, arguments))
            }
        };
        text += " From ";
        let start = text.len();
        text += self.from.as_deref().unwrap_or("*").trim();
        let mut parser = Parser { text: &text, at: start, predicates: 0 };
        let from = parser.list(Parser::place)?;
        let at = parser.at;
        if let Some(condition) = &self.condition {
            text += &format!(" Where {}", condition.trim().trim_end_matches(';'));
        }
        if let Some(functions) = functions {
            text += &format!(" Apply {}", functions.trim().trim_end_matches(';'));
        }
        let mut query = Query::on("", action, from);
        Parser { text: &text, at, predicates: 0 }.steps(&mut query)?;
        if !groups.is_empty() {
            text += if query.groups.is_empty() { " By " } else { ", " };
            query.groups.extend(add_words(&mut text, groups));
        }
        Ok(Query { text, ..query })
    }
}
