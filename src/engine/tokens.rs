//! The tokens of SQL, as they must be for our columns.

use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::keywords::Keyword;
use datafusion::sql::sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer};

use crate::error::{Error, Result};

/// Each `?` gets its number, as DataFusion needs.
///
/// `sort` is a column of `nodes`. The parser would take it after a comma for the start of `SORT BY`.
pub(super) fn of(sql: &str) -> Result<Vec<TokenWithSpan>> {
    let tokens = Tokenizer::new(&GenericDialect, sql).tokenize_with_location();
    let mut tokens = tokens.map_err(|cause| Error::Usage(cause.to_string()))?;
    let unnumbered =
        tokens.iter_mut().filter(|item| matches!(&item.token, Token::Placeholder(mark) if mark == "?"));
    unnumbered.zip(1..).for_each(|(item, number)| item.token = Token::Placeholder(format!("${number}")));
    let mut next_keyword = Keyword::NoKeyword;
    for TokenWithSpan { token, .. } in tokens.iter_mut().rev() {
        match token {
            Token::Whitespace(_) => {}
            Token::Word(word) => {
                if word.keyword == Keyword::SORT && next_keyword != Keyword::BY {
                    word.keyword = Keyword::NoKeyword;
                }
                next_keyword = word.keyword;
            }
            _ => next_keyword = Keyword::NoKeyword,
        }
    }
    Ok(tokens)
}
