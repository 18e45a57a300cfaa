//! Where a query comes from: the argument, standard input, or a prompt with history and completion.

use std::collections::BTreeSet;
use std::io::{self, IsTerminal, Read, Write};
use std::path::Path;
use std::sync::atomic::Ordering;

use clap::ValueEnum;
use files::text_of;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Editor};
use wording::unknown;

use super::{Done, list, terminal};
use crate::store::Columns;
use crate::{Database, Error, Format, Result, Topic};

const QLANG_HELP: &str = "\
Select  *|Name|Hash|Content|COLUMN, ... From d [Where c] [Sample N [Per COLUMN] [Seed S]] [Limit N]
Extract EXTRACTOR[(args)]               From d [Where c] [Apply FUNCTION[(args)], ... [Where c]] [By COLUMN, ...]
  d ::= * | SET | SET:TRACK | SET:TRACK:FILE | PATH | @FILE | d, d
  c ::= PREDICATE[(args)] | COLUMN < NUMBER | seconds(A) > 2 * seconds(B) | COLUMN Like PATTERN
    | c And c | c Or c | Not c | (c) | True | False
Example: Extract Count From * Where isQuadratic And Not hasRegex";

const SQL_HELP: &str = "\
A statement ends with `;`. SHOW TABLES; lists the tables, and DESCRIBE instances; the columns of one.
Example: SELECT benchmark, count(*) FROM instances WHERE has_regex GROUP BY benchmark;";

const SQL_KEYWORDS: &str = "SELECT DISTINCT FROM JOIN LEFT USING WHERE GROUP ORDER HAVING LIMIT FILTER WITH UNION CREATE VIEW \
                            DESCRIBE EXPLAIN SHOW TABLES count sum avg min max median";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Language {
    Qlang,
    Sql,
}

/// The query of the argument or of standard input. `None` on a terminal, which gets a prompt.
pub(super) fn given(argument: Option<String>) -> Result<Option<String>> {
    let query = match argument {
        None if !io::stdin().is_terminal() => {
            let mut bytes = Vec::new();
            io::stdin().read_to_end(&mut bytes)?;
            Some(text_of(bytes, "standard input".as_ref())?)
        }
        argument => argument,
    };
    terminal::catch_interrupts().map(|()| query)
}

struct Words(BTreeSet<String>);

impl Words {
    fn of(language: Language, database: &Database) -> Result<Words> {
        let (keywords, topics): (Vec<&str>, &[Topic]) = match language {
            Language::Qlang => {
                let topics = &[
                    Topic::Keywords,
                    Topic::Predicates,
                    Topic::Functions,
                    Topic::Extractors,
                    Topic::Solvers,
                    Topic::Sets,
                ];
                (vec!["Name", "Hash", "Content"], topics)
            }
            Language::Sql => (
                SQL_KEYWORDS.split(' ').collect(),
                &[Topic::Tables, Topic::Columns, Topic::SqlFunctions, Topic::Sets],
            ),
        };
        let mut words: BTreeSet<String> =
            keywords.into_iter().chain(["help", "list", "exit"]).map(String::from).collect();
        let mut batches = topics.iter().map(|&topic| database.list(topic)).collect::<Result<Vec<_>>>()?;
        if language == Language::Qlang {
            let tracks = "SELECT DISTINCT benchmark || ':' || track AS name FROM instances WHERE track <> ''";
            let columns = "SELECT column_name AS name FROM information_schema.columns WHERE table_name = 'instances' AND column_name <> 'name'";
            batches.extend([database.sql(tracks)?, database.sql(columns)?]);
        }
        for batch in batches {
            words.extend(
                (0..batch.num_rows())
                    .filter_map(batch.texts("name"))
                    .map(|name| name.split('(').next().unwrap_or(name).to_owned()),
            );
        }
        Ok(Words(words))
    }
}

impl rustyline::completion::Completer for Words {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        end: usize,
        _: &rustyline::Context,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let typed = line[..end]
            .rsplit(|c: char| c.is_whitespace() || "(),.'=<>".contains(c))
            .next()
            .unwrap_or_default()
            .to_lowercase();
        // Tracks are many, so they wait for the colon.
        let fits = |word: &&String| {
            word.to_lowercase().starts_with(&typed) && word.contains(':') == typed.contains(':')
        };
        Ok((end.saturating_sub(typed.len()), self.0.iter().filter(fits).cloned().collect()))
    }
}

impl rustyline::hint::Hinter for Words {
    type Hint = String;
}
impl rustyline::highlight::Highlighter for Words {}
impl rustyline::validate::Validator for Words {}
impl rustyline::Helper for Words {}

/// Carries out `help` and `list`, and says whether `line` was one of them.
fn assist(line: &str, language: Language, database: &Database, out: &mut dyn Write) -> Result<bool> {
    match line.trim_end_matches(';').to_lowercase().split_whitespace().collect::<Vec<_>>()[..] {
        ["help" | "?"] => {
            let general = "`list` shows what exists, `list predicates` one kind. Tab completes, Ctrl-C ends a query, `exit` leaves.";
            writeln!(out, "{}\n{general}", if language == Language::Qlang { QLANG_HELP } else { SQL_HELP })?;
        }
        ["list"] => list::print(None, Format::Table, database, out)?,
        ["list" | "help", topic] => {
            let topics = Topic::value_variants().iter().map(list::name);
            let topic =
                Topic::from_str(topic, true).map_err(|_| Error::Usage(unknown("topic", topic, topics)))?;
            list::print(Some(topic), Format::Table, database, out)?;
        }
        _ => return Ok(false),
    }
    Ok(true)
}

/// Reads queries until the user leaves. An error or Ctrl-C ends the query only.
pub(super) fn converse(
    language: Language,
    database: &Database,
    store: &Path,
    out: &mut dyn Write,
    answer: impl Fn(&str, &mut dyn Write) -> Result<()>,
) -> Result<Done> {
    let name = if language == Language::Qlang { "qlang" } else { "sql" };
    let history = store.join(format!("{name}.history"));
    let config = rustyline::Config::builder().completion_type(CompletionType::List).build();
    let mut editor = Editor::<Words, FileHistory>::with_config(config).map_err(Error::failed)?;
    editor.set_helper(Some(Words::of(language, database)?));
    // There is no history at first, and none in a read-only store.
    _ = editor.load_history(&history);
    terminal::tell("Type `help` for help, and `exit` to leave.");
    let mut query = String::new();
    loop {
        match editor.readline(&format!("{}> ", if query.is_empty() { name } else { "..." })) {
            Ok(line)
                if ["exit", "quit", "\\q"]
                    .iter()
                    .any(|word| word.eq_ignore_ascii_case(line.trim().trim_end_matches(';'))) =>
            {
                break;
            }
            Ok(line) => query = format!("{query}\n{line}").trim().into(),
            Err(ReadlineError::Interrupted) => query.clear(),
            Err(ReadlineError::Eof) => break,
            Err(other) => return Err(Error::failed(other)),
        }
        let outcome = match assist(&query, language, database, out) {
            Ok(false) if query.is_empty() || (language == Language::Sql && !query.ends_with(';')) => continue,
            Ok(false) => answer(&query, out),
            assisted => assisted.map(drop),
        };
        out.flush()?;
        outcome.err().iter().for_each(terminal::complain);
        terminal::STOP.store(false, Ordering::Relaxed);
        _ = editor
            .add_history_entry(std::mem::take(&mut query))
            .and_then(|_| editor.append_history(&history));
    }
    Ok(Done::Fully)
}
