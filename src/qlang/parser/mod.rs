//! Text to a [`Query`]. What ends a word depends on where it stands, so there is no separate lexer.

mod built;
mod condition;

pub use built::Instances;
pub(crate) use built::Wanted;

use super::syntax::{Action, Call, Condition, Place, Query, Stage, Word};
use crate::error::{Error, Result};

/// No name can be one of these without quotes.
pub(crate) const RESERVED_WORDS: [&str; 13] = [
    "Select", "Extract", "From", "Where", "Apply", "Sample", "Seed", "Limit", "And", "Or", "Not", "True",
    "False",
];

/// These stand only where no name can, so a set, a column or a predicate may be called so too.
pub(crate) const FURTHER_KEYWORDS: [&str; 9] =
    ["By", "Per", "Like", "ILike", "Order", "Asc", "Desc", "Diverse", "Except"];

const MAX_STAGES: usize = 16;

/// Each opening quote with its closing one. Word processors and PDFs give the curly ones.
const QUOTES: [(char, char); 4] = [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')];

struct Parser<'a> {
    text: &'a str,
    at: usize,
    predicates: usize,
}

pub(crate) fn parse(text: &str) -> Result<Query> {
    let is_comment = |line: &&str| ["--", "#"].iter().any(|mark| line.trim_start().starts_with(mark));
    let text = text
        .trim_start_matches('\u{feff}')
        .lines()
        .filter(|line| !is_comment(line))
        .collect::<Vec<_>>()
        .join("\n");
    let text = text.trim();
    // A query may end like a sentence, but `.` and `..` are folders.
    let sentence = text.strip_suffix('.').filter(|rest| !rest.ends_with([' ', '.', '/', ',']));
    let mut parser =
        Parser { text: sentence.or(text.strip_suffix(';')).unwrap_or(text), at: 0, predicates: 0 };
    let mut counted = Vec::new();
    let mut compared = Vec::new();
    let action = if parser.keyword("Select") {
        let term = |parser: &mut Parser| parser.written_term("`*`, `Name`, `Hash`, `Content` or a column", 0);
        Action::Select(if parser.symbol("*") { Vec::new() } else { parser.list(term)? })
    } else if parser.keyword("Extract") {
        Action::Extract(parser.extractor(&mut counted, &mut compared)?)
    } else {
        return Err(parser.expected("`Select` or `Extract`"));
    };
    if !parser.keyword("From") {
        return Err(parser.expected("`From`"));
    }
    let from = parser.list(Parser::place)?;
    let mut query = Query { counted, compared, ..Query::on(text, action, from) };
    parser.steps(&mut query)?;
    Ok(query)
}

/// `text` as one word of a query, whatever it holds.
pub(crate) fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

fn ends_name(c: char) -> bool {
    !(c.is_alphanumeric() || c == '_')
}

fn ends_argument(c: char) -> bool {
    c.is_whitespace() || ",();".contains(c)
}

impl<'a> Parser<'a> {
    /// What is left, after any space.
    fn rest(&mut self) -> &'a str {
        let rest = self.text[self.at..].trim_start();
        self.at = self.text.len() - rest.len();
        rest
    }

    fn fault(&mut self, message: &str) -> Error {
        let length = self.next_word().len();
        Error::in_query(self.text, self.at..self.at + length, message)
    }

    fn next_word(&mut self) -> &'a str {
        let rest = self.rest();
        let first = rest.chars().next().map_or(0, char::len_utf8);
        &rest[..rest.find(ends_argument).unwrap_or(rest.len()).max(first)]
    }

    fn expected(&mut self, what: &str) -> Error {
        match self.next_word() {
            "" => self.fault(&format!("expected {what}, but the query ends")),
            word => self.fault(&format!("expected {what}, found `{word}`")),
        }
    }

    fn symbol(&mut self, symbol: &str) -> bool {
        let found = self.rest().starts_with(symbol);
        self.at += if found { symbol.len() } else { 0 };
        found
    }

    fn keyword(&mut self, keyword: &str) -> bool {
        let found =
            self.rest().split(ends_name).next().is_some_and(|word| word.eq_ignore_ascii_case(keyword));
        self.at += if found { keyword.len() } else { 0 };
        found
    }

    /// The word that starts right here, which may be empty. A quote within quotes is doubled.
    fn word(&mut self, ends: impl Fn(char) -> bool) -> Result<Word> {
        let start = self.at;
        let rest = &self.text[self.at..];
        let Some((open, close)) = QUOTES.into_iter().find(|&(open, _)| rest.starts_with(open)) else {
            self.at += rest.find(ends).unwrap_or(rest.len());
            return Ok(Word { text: self.text[start..self.at].into(), span: start..self.at });
        };
        let mut text = String::new();
        self.at += open.len_utf8();
        loop {
            let Some((part, _)) = self.text[self.at..].split_once(close) else {
                return Err(Error::in_query(
                    self.text,
                    start..start + open.len_utf8(),
                    "this quote is never closed",
                ));
            };
            text += part;
            self.at += part.len() + close.len_utf8();
            if !self.text[self.at..].starts_with(close) {
                return Ok(Word { text, span: start..self.at });
            }
            text.push(close);
            self.at += close.len_utf8();
        }
    }

    /// The next word, which must be there and no bare keyword.
    fn required(&mut self, what: &str, ends: impl Fn(char) -> bool, keywords: &[&str]) -> Result<Word> {
        self.rest();
        let word = self.word(ends)?;
        if word.span.is_empty()
            || keywords.iter().any(|keyword| keyword.eq_ignore_ascii_case(&self.text[word.span.clone()]))
        {
            self.at = word.span.start;
            return Err(self.expected(what));
        }
        Ok(word)
    }

    fn name(&mut self, what: &str) -> Result<Word> {
        self.required(what, ends_name, &RESERVED_WORDS)
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.symbol(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn call(&mut self, what: &str) -> Result<Call> {
        let mut call = Call { name: self.name(what)?, arguments: Vec::new() };
        if self.symbol("(") && !self.symbol(")") {
            call.arguments = self.list(Parser::argument)?;
            if !self.symbol(")") {
                return Err(self.expected("`,` or `)`"));
            }
        }
        Ok(call)
    }

    /// The name of a file keeps its `@`, and may stand in quotes after it.
    fn argument(&mut self) -> Result<Word> {
        let sign = if self.symbol("@") { "@" } else { "" };
        let word = self.required("an argument", ends_argument, &[])?;
        Ok(Word { text: format!("{sign}{}", word.text), span: word.span.start - sign.len()..word.span.end })
    }

    fn written_condition(&mut self) -> Result<(Word, Condition)> {
        let start = self.at;
        let condition = self.disjunction(0)?;
        Ok((Word { text: self.text[start..self.at].trim().into(), span: start..self.at }, condition))
    }

    /// The arguments of `Count` are conditions, which go to `counted`. Those of `Similar` are places, for `compared`.
    fn extractor(&mut self, counted: &mut Vec<(Word, Condition)>, compared: &mut Vec<Place>) -> Result<Call> {
        let start = self.at;
        let name = self.name("an extractor")?;
        let has_arguments = self.symbol("(") && !self.symbol(")");
        match name.text.to_lowercase().as_str() {
            "count" if has_arguments => *counted = self.list(Parser::written_condition)?,
            "similar" if has_arguments => *compared = self.list(Parser::place)?,
            _ => {
                self.at = start;
                return self.call("an extractor");
            }
        }
        if self.symbol(")") {
            Ok(Call { name, arguments: Vec::new() })
        } else {
            Err(self.expected("`,` or `)`"))
        }
    }

    /// The argument of `Shrink` is a whole condition, which stays text.
    fn function(&mut self) -> Result<Call> {
        let start = self.at;
        let name = self.name("a function")?;
        if !name.text.eq_ignore_ascii_case("Shrink") || !self.symbol("(") {
            self.at = start;
            return self.call("a function");
        }
        let (condition, _) = self.written_condition()?;
        if self.symbol(")") {
            Ok(Call { name, arguments: vec![condition] })
        } else {
            Err(self.expected("`And`, `Or` or `)`"))
        }
    }

    fn place(&mut self) -> Result<Place> {
        if self.symbol("*") {
            return Ok(Place::All);
        }
        if self.symbol("@") {
            return self.required("a file of names", ends_argument, &[]).map(Place::List);
        }
        let ends = |c| c == ':' || ends_argument(c);
        let mut parts = vec![self.required("`*`, a set, a path or `@FILE`", ends, &["Where", "Apply"])?];
        while self.text[self.at..].starts_with(':') {
            self.at += 1;
            parts.push(self.word(ends)?);
        }
        Ok(Place::Named(parts))
    }

    /// All that follows the places, up to the end of the text.
    fn steps(&mut self, query: &mut Query) -> Result<()> {
        if self.keyword("Except") {
            query.except = self.list(Parser::place)?;
        }
        query.before = self.stages()?;
        if self.keyword("Apply") {
            query.functions = self.list(Parser::function)?;
            query.after = self.stages()?;
        }
        if self.keyword("By") {
            query.groups = self.columns()?;
        }
        if self.rest().is_empty() {
            return Ok(());
        }
        if !query.groups.is_empty() {
            return Err(self.expected("the end of the query, as `By` comes last"));
        }
        let (last_stages, apply) =
            if query.functions.is_empty() { (&query.before, ", `Apply`") } else { (&query.after, "") };
        let next =
            if matches!(last_stages.last(), Some(Stage::Where(_))) { "`And`, `Or`" } else { "`Where`" };
        Err(self
            .expected(&format!("{next}, `Sample`, `Order By`, `Limit`{apply}, `By` or the end of the query")))
    }

    fn count(&mut self) -> Result<u64> {
        let word = self.next_word();
        let count = word
            .parse::<i64>()
            .ok()
            .and_then(|count| count.try_into().ok())
            .ok_or_else(|| self.expected("a whole number"))?;
        self.at += word.len();
        Ok(count)
    }

    fn columns(&mut self) -> Result<Vec<Word>> {
        self.list(|parser| parser.name("a column"))
    }

    /// `Seed`, `Per` and `Diverse` may come in any order.
    fn sample(&mut self) -> Result<Stage> {
        let size = self.count()?;
        let mut seed = None;
        let mut per = Vec::new();
        let mut is_diverse = false;
        loop {
            if seed.is_none() && self.keyword("Seed") {
                seed = Some(self.count()?);
            } else if per.is_empty() && self.keyword("Per") {
                per = self.columns()?;
            } else if !is_diverse && self.keyword("Diverse") {
                is_diverse = true;
            } else {
                return Ok(Stage::Sample { size, seed: seed.unwrap_or(0), per, is_diverse });
            }
        }
    }

    fn order(&mut self) -> Result<Stage> {
        if !self.keyword("By") {
            return Err(self.expected("`By`"));
        }
        let key = |parser: &mut Self| {
            let term = parser.written_term("a column or a term", 0)?;
            Ok((term, !parser.keyword("Asc") && parser.keyword("Desc")))
        };
        self.list(key).map(Stage::Order)
    }

    fn stages(&mut self) -> Result<Vec<Stage>> {
        let mut stages = Vec::new();
        while stages.len() <= MAX_STAGES {
            let stage = if self.keyword("Where") {
                let condition = self.disjunction(0)?;
                // Solvers must not run on what the next `Where` rules out.
                Stage::Where(match stages.pop_if(|stage| matches!(stage, Stage::Where(_))) {
                    Some(Stage::Where(Condition::And(earlier))) => {
                        Condition::And(earlier.into_iter().chain([condition]).collect())
                    }
                    Some(Stage::Where(earlier)) => Condition::And(vec![earlier, condition]),
                    _ => condition,
                })
            } else if self.keyword("Sample") {
                self.sample()?
            } else if self.keyword("Order") {
                self.order()?
            } else if self.keyword("Limit") {
                Stage::Limit(self.count()?)
            } else {
                return Ok(stages);
            };
            stages.push(stage);
        }
        Err(self.fault(&format!(
            "past the limit of {MAX_STAGES} steps of `Where`, `Sample`, `Order By` and `Limit`"
        )))
    }
}
