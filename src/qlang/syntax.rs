//! A parsed query. Each word knows its place, so that an error can point at it.

use std::ops::{Range, RangeInclusive};

use wording::{counted, folded, unknown};

use crate::error::{Error, Result};

#[derive(Debug, Clone)]
pub(crate) struct Word {
    /// Without its quotes.
    pub(crate) text: String,
    pub(super) span: Range<usize>,
}

impl Word {
    pub(super) fn is_quoted(&self) -> bool {
        self.span.len() > self.text.len()
    }
}

/// A predicate, a function or an extractor, with its arguments.
#[derive(Debug, Clone)]
pub(crate) struct Call {
    pub(crate) name: Word,
    pub(crate) arguments: Vec<Word>,
}

#[derive(Debug)]
pub(crate) enum Action {
    /// Each value with its text. `*` has none.
    Select(Vec<(Word, Term)>),
    Extract(Call),
}

#[derive(Debug)]
pub(super) enum Place {
    All,
    /// A set, then perhaps a track, then perhaps a file. Or else a path.
    Named(Vec<Word>),
    /// The path of a file of names.
    List(Word),
}

#[derive(Debug)]
pub(super) enum Condition {
    Constant(bool),
    Not(Box<Condition>),
    And(Vec<Condition>),
    Or(Vec<Condition>),
    Call(Call),
    Compare { left: (Word, Term), operator: Comparison, right: Operand },
    Like { text: (Word, Term), pattern: Word, ignores_case: bool },
}

/// A value of an instance.
#[derive(Debug)]
pub(crate) enum Term {
    Number(Word),
    /// A column, or a function such as `seconds(CVC5)`.
    Call(Call),
    /// The first operand, and each further one with its sign. All bind equally, from the left.
    Arithmetic(Box<Term>, Vec<(char, Term)>),
}

/// The right side of a comparison. Only the kind of the left side says whether a word is a literal or a column.
#[derive(Debug)]
pub(super) struct Operand {
    pub(super) word: Word,
    /// How the word reads as a term, if it does.
    pub(super) term: Option<Term>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Comparison {
    Less,
    AtMost,
    Equal,
    Different,
    AtLeast,
    Greater,
}

/// One step that narrows a selection.
#[derive(Debug)]
pub(super) enum Stage {
    Where(Condition),
    /// With columns in `per`, it takes `size` of each of their groups.
    Sample {
        size: u64,
        seed: u64,
        per: Vec<Word>,
        /// It spreads over the features, and avoids near-copies.
        is_diverse: bool,
    },

    /// Each key, and whether its greatest value comes first.
    Order(Vec<((Word, Term), bool)>),
    Limit(u64),
}

#[derive(Debug)]
pub(crate) struct Query {
    pub(crate) text: String,
    pub(crate) action: Action,
    /// The conditions of `Count`, each with its text.
    pub(super) counted: Vec<(Word, Condition)>,
    /// The places of `Similar`.
    pub(super) compared: Vec<Place>,
    pub(super) from: Vec<Place>,
    pub(super) except: Vec<Place>,
    pub(super) before: Vec<Stage>,
    pub(crate) functions: Vec<Call>,
    /// The stages after `Apply`.
    pub(super) after: Vec<Stage>,
    /// The columns after `By`.
    pub(crate) groups: Vec<Word>,
}

/// The `Sample` or `Limit` whose instances a count is out of.
pub(crate) struct BaseOfCount {
    /// Among all stages of the query.
    pub(super) position: usize,
    /// As a user would type it, such as `Sample 30`.
    pub(crate) step: String,
    pub(crate) is_after_apply: bool,
}

impl Stage {
    /// The start of its text, if it keeps a number of instances.
    fn cut(&self) -> Option<String> {
        match self {
            Stage::Sample { size, .. } => Some(format!("Sample {size}")),
            Stage::Limit(size) => Some(format!("Limit {size}")),
            Stage::Where(_) | Stage::Order(_) => None,
        }
    }
}

impl Query {
    /// The last `Sample` or `Limit` that comes before the last condition, which is tested only on what that step has
    /// kept. Without a condition it is the last of all.
    pub(crate) fn base_of_count(&self) -> Option<BaseOfCount> {
        let stages = Vec::from_iter(self.before.iter().chain(&self.after));
        let end = stages.iter().rposition(|stage| matches!(stage, Stage::Where(_))).unwrap_or(stages.len());
        let (position, step) =
            (0..end).rev().find_map(|position| Some((position, stages[position].cut()?)))?;
        Some(BaseOfCount { position, step, is_after_apply: position >= self.before.len() })
    }
    pub(super) fn on(text: &str, action: Action, from: Vec<Place>) -> Query {
        Query {
            text: text.into(),
            action,
            counted: Vec::new(),
            compared: Vec::new(),
            from,
            except: Vec::new(),
            before: Vec::new(),
            functions: Vec::new(),
            after: Vec::new(),
            groups: Vec::new(),
        }
    }

    pub(crate) fn fault(&self, word: &Word, message: impl AsRef<str>) -> Error {
        Error::in_query(&self.text, word.span.clone(), message.as_ref())
    }

    /// The text of each condition of `Count`.
    pub(crate) fn counted_conditions(&self) -> impl Iterator<Item = &str> {
        self.counted.iter().map(|(written, _)| written.text.as_str())
    }

    /// The first `@FILE` among its places.
    pub(crate) fn file_of_names(&self) -> Option<&Word> {
        self.compared
            .iter()
            .chain(&self.from)
            .chain(&self.except)
            .find_map(|place| if let Place::List(path) = place { Some(path) } else { None })
    }

    /// Makes a complaint about a wrong word point at it.
    pub(crate) fn at<T>(&self, word: &Word, result: Result<T>) -> Result<T> {
        result.map_err(
            |error| if let Error::Usage(message) = error { self.fault(word, message) } else { error },
        )
    }

    /// The one of `known` that `word` names, whatever its case and underscores.
    pub(crate) fn find<'a, T: 'a>(
        &self,
        kind: &str,
        word: &Word,
        known: impl IntoIterator<Item = &'a T> + Clone,
        name: impl Fn(&T) -> &str,
    ) -> Result<&'a T> {
        let found = known.clone().into_iter().find(|each| folded(name(each)) == folded(&word.text));
        found.ok_or_else(|| self.fault(word, unknown(kind, &word.text, known.into_iter().map(&name))))
    }

    /// The whole number that `word` is, which must lie in `range`.
    pub(crate) fn number(&self, word: &Word, range: RangeInclusive<u64>) -> Result<u64> {
        let number = word.text.parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| {
            self.fault(
                word,
                format!(
                    "expected a whole number from {} to {}, found `{}`",
                    range.start(),
                    range.end(),
                    word.text
                ),
            )
        })
    }

    pub(crate) fn check_arguments(&self, call: &Call, parameters: &[&str]) -> Result<()> {
        let name = &call.name.text;
        match parameters.len() {
            wanted if wanted == call.arguments.len() => Ok(()),
            0 => Err(self.fault(&call.name, format!("`{name}` takes no arguments"))),
            wanted => Err(self.fault(
                &call.name,
                format!("`{name}` takes {}: {name}({})", counted(wanted, "argument"), parameters.join(", ")),
            )),
        }
    }
}
