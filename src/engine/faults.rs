//! Points at the part of a statement that an error is about. DataFusion gives that only in words.

use std::ops::Range;
use std::sync::LazyLock;

use datafusion::sql::sqlparser::tokenizer::{Location, Token, TokenWithSpan};
use regex::Regex;
use wording::unknown;

use super::{Engine, tokens};
use crate::error::Error;
use crate::store::Table;

/// The byte of `sql` at `location`, whose lines and characters count from 1.
fn offset(sql: &str, location: Location) -> usize {
    let line_start: usize =
        sql.split_inclusive('\n').take((location.line as usize).saturating_sub(1)).map(str::len).sum();
    let in_line = sql[line_start..].char_indices().nth((location.column as usize).saturating_sub(1));
    in_line.map_or(sql.len(), |(at, _)| line_start + at)
}

/// The bytes of the first token of `sql` for which `is_it` holds.
fn span_of(sql: &str, is_it: impl Fn(&TokenWithSpan) -> bool) -> Option<Range<usize>> {
    let token = tokens::of(sql).ok()?.into_iter().find(is_it)?;
    Some(offset(sql, token.span.start)..offset(sql, token.span.end))
}

impl Engine {
    /// `error` with its place in `sql`, if it has one.
    pub(super) fn located(&self, error: Error, sql: &str) -> Error {
        static PLACE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r" at Line: (\d+), Column: (\d+)").expect("a valid pattern"));
        static NAME: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^(?:unknown column `|(table) '|Invalid function ')([^`']+)")
                .expect("a valid pattern")
        });
        let Error::Usage(message) = &error else { return error };
        if let Some(found) = PLACE.captures(message) {
            let [line, column] = [1, 2].map(|group| found[group].parse().unwrap_or(1));
            let location = Location::new(line, column);
            let start = offset(sql, location);
            let span = span_of(sql, |token| token.span.start == location).unwrap_or(start..start);
            return Error::in_query(sql, span, PLACE.replace(message, ""));
        } else if message.ends_with("found: EOF") {
            let end = sql.trim_end().len();
            return Error::in_query(
                sql,
                end..end,
                message.replace(", found: EOF", ", but the statement ends"),
            );
        }
        let Some(found) = NAME.captures(message) else { return error };
        let name = &found[2];
        let of_user = self.extensions.tables.keys().map(String::as_str).chain(self.predicates().user_names());
        let message = match found.get(1) {
            Some(_) => unknown(
                "table",
                name,
                Table::public().map(Table::name).collect::<Vec<&str>>().into_iter().chain(of_user),
            ),
            None => message.clone(),
        };
        match span_of(
            sql,
            |token| matches!(&token.token, Token::Word(word) if word.value.eq_ignore_ascii_case(name)),
        ) {
            Some(span) => Error::in_query(sql, span, message),
            None => Error::Usage(message),
        }
    }
}
