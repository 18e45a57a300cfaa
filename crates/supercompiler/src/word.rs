//! Patterns and expressions, as flat sequences of items. `F(x "a", y)` is `Open(F) x a Comma y Close`.

use std::collections::BTreeMap;

use indexmap::IndexSet;

/// The two kinds of variable share one range of numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Item {
    Char(u32),
    CharVariable(u32),
    StringVariable(u32),
    /// The start of a call of the function with this number.
    Open(u32),
    Comma,
    Close,
    Truth(bool),
}

pub(crate) type Word = Vec<Item>;

impl Item {
    /// The number of a variable.
    pub(crate) fn number(self) -> Option<u32> {
        match self {
            Item::CharVariable(number) | Item::StringVariable(number) => Some(number),
            _ => None,
        }
    }

    pub(crate) fn renumbered(self, new: impl FnOnce(u32) -> u32) -> Item {
        match self {
            Item::CharVariable(number) => Item::CharVariable(new(number)),
            Item::StringVariable(number) => Item::StringVariable(new(number)),
            other => other,
        }
    }

    pub(crate) fn is_one_character(&self) -> bool {
        matches!(self, Item::Char(_) | Item::CharVariable(_))
    }

    pub(crate) fn is_string_variable(&self) -> bool {
        matches!(self, Item::StringVariable(_))
    }

    /// Whether it belongs to the calls, and not to the text between them.
    pub(crate) fn is_frame(&self) -> bool {
        !self.is_one_character() && !self.is_string_variable()
    }
}

/// In the order in which they first stand.
pub(crate) fn variables(word: &[Item]) -> IndexSet<Item> {
    word.iter().copied().filter(|item| item.number().is_some()).collect()
}

/// A number above those of all variables in `word`.
pub(crate) fn first_free(word: &[Item]) -> u32 {
    word.iter().filter_map(|item| item.number()).max().map_or(0, |last| last + 1)
}

pub(crate) fn shifted(word: &[Item], by: u32) -> Word {
    word.iter().map(|item| item.renumbered(|number| number + by)).collect()
}

/// Numbers the variables from 0, in the order in which they first stand.
pub(crate) fn canonical(word: &[Item]) -> Word {
    let mut seen = IndexSet::new();
    word.iter().map(|item| item.renumbered(|number| seen.insert_full(number).0 as u32)).collect()
}

/// The calls of an expression without the text in and between them.
pub(crate) fn frame(expression: &[Item]) -> Word {
    expression.iter().copied().filter(Item::is_frame).collect()
}

/// What [`frame`] leaves out. Of a list of arguments, these are the arguments.
pub(crate) fn texts(expression: &[Item]) -> impl Iterator<Item = &[Item]> {
    expression.split(Item::is_frame)
}

/// The expression with this frame and these texts.
pub(crate) fn filled(frame: &[Item], texts: impl IntoIterator<Item = Word>) -> Word {
    let mut frame = frame.iter().copied();
    texts.into_iter().flat_map(|text| text.into_iter().chain(frame.next())).collect()
}

/// The call that is evaluated next: the first one that has no call in its arguments.
pub(crate) struct NextCall<'a> {
    pub(crate) before: &'a [Item],
    pub(crate) function: u32,
    pub(crate) arguments: &'a [Item],
    pub(crate) after: &'a [Item],
}

impl NextCall<'_> {
    pub(crate) fn of(expression: &[Item]) -> Option<NextCall<'_>> {
        let close = expression.iter().position(|item| *item == Item::Close)?;
        expression[..close].iter().enumerate().rev().find_map(|(open, item)| match *item {
            Item::Open(function) => Some(NextCall {
                before: &expression[..open],
                function,
                arguments: &expression[open + 1..close],
                after: &expression[close + 1..],
            }),
            _ => None,
        })
    }

    /// The whole expression with `result` in place of the call.
    pub(crate) fn replaced_by(&self, result: &[Item]) -> Word {
        [self.before, result, self.after].concat()
    }
}

/// Values for some variables.
#[derive(Debug, Clone, Default)]
pub(crate) struct Substitution(pub(crate) BTreeMap<Item, Word>);

impl Substitution {
    pub(crate) fn apply(&self, word: &[Item]) -> Word {
        let mut result = Vec::with_capacity(word.len());
        for item in word {
            match item.number().and_then(|_| self.0.get(item)) {
                Some(value) => result.extend(value),
                None => result.push(*item),
            }
        }
        result
    }

    /// Gives `variable` a value, also where it stands in the other values.
    pub(crate) fn bind(&mut self, variable: Item, value: &[Item]) {
        self.0.values_mut().for_each(|word| replace(word, variable, value));
        self.0.insert(variable, value.into());
    }
}

pub(crate) fn replace(word: &mut Word, variable: Item, value: &[Item]) {
    if word.contains(&variable) {
        let new =
            word.iter().flat_map(|item| if *item == variable { value } else { std::slice::from_ref(item) });
        *word = new.copied().collect();
    }
}

/// A text as a literal of SMT-LIB.
pub fn literal(text: &[u32]) -> String {
    let mut escaped = String::new();
    smtlib::escape(text, &mut escaped);
    format!("\"{}\"", escaped.replace('"', "\"\""))
}

/// The text of a word that has only characters.
pub(crate) fn characters(word: &[Item]) -> Option<Vec<u32>> {
    word.iter().map(|item| if let Item::Char(code) = item { Some(*code) } else { None }).collect()
}

/// The runs of characters, and each other item alone.
pub(crate) fn pieces(word: &[Item]) -> impl Iterator<Item = &[Item]> {
    word.chunk_by(|left, right| matches!((left, right), (Item::Char(_), Item::Char(_))))
}

/// An expression as a program would have it, with `letter` and a number for each variable.
pub(crate) fn written(expression: &[Item], letter: char, function: &dyn Fn(u32) -> String) -> String {
    let mut text = String::new();
    let is_at_start = |text: &str| text.is_empty() || text.ends_with('(') || text.ends_with(", ");
    for piece in pieces(expression) {
        let ends_argument = matches!(piece[0], Item::Comma | Item::Close);
        match (is_at_start(&text), ends_argument) {
            (true, true) => text += "\"\"",
            (false, false) => text += " ",
            _ => {}
        }
        text += &match piece[0] {
            Item::Char(_) => literal(&characters(piece).unwrap_or_default()),
            Item::CharVariable(number) => format!("${letter}{number}"),
            Item::StringVariable(number) => format!("{letter}{number}"),
            Item::Open(number) => function(number) + "(",
            Item::Comma => ", ".into(),
            Item::Close => ")".into(),
            Item::Truth(truth) => truth.to_string(),
        };
    }
    if is_at_start(&text) { text + "\"\"" } else { text }
}
