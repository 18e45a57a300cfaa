//! The text of patterns and rules as trees, in which each part knows its place.

use std::ops::Range;

/// Trees are walked by recursion.
const MAX_DEPTH: usize = 200;

/// A mistake in a pattern, a template or a rule, with the bytes that it is about.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    pub span: Range<usize>,
    pub message: String,
}

pub(crate) type Result<T> = std::result::Result<T, Fault>;

#[derive(Debug, Clone)]
pub(crate) struct Tree {
    pub(crate) span: Range<usize>,
    /// As it is written, with its bars or quotes. A list has none.
    pub(crate) word: String,
    pub(crate) items: Vec<Tree>,
}

impl Tree {
    /// All trees of `text`.
    pub(crate) fn all_in(text: &str) -> Result<Vec<Tree>> {
        let fault = |at: usize, message: &str| Fault { span: at..at + 1, message: message.into() };
        let unclosed = || fault(text.rfind(['"', '|']).unwrap_or(0), "this quote is never closed");
        let mut open = vec![Tree { span: 0..0, word: String::new(), items: Vec::new() }];
        for token in smtlib::script::tokens(text.as_bytes()).ok_or_else(unclosed)? {
            let start = token.as_ptr() as usize - text.as_ptr() as usize;
            let mut tree = Tree { span: start..start + token.len(), word: String::new(), items: Vec::new() };
            match token {
                b"(" if open.len() > MAX_DEPTH => {
                    return Err(fault(start, &format!("past the limit of {MAX_DEPTH} levels of nesting")));
                }
                b"(" => {
                    open.push(tree);
                    continue;
                }
                b")" if open.len() == 1 => return Err(fault(start, "this parenthesis closes nothing")),
                b")" => {
                    let list = open.remove(open.len() - 1);
                    tree = Tree { span: list.span.start..start + 1, ..list };
                }
                _ => {
                    tree.word =
                        text[tree.span.clone()].replace('…', if token[0] == b'"' { "…" } else { "..." })
                }
            }
            let items = open.last_mut().map(|list| &mut list.items).expect("the outermost list stays open");
            // A colon starts a new token, but `?x:variable` is one word.
            match items.last_mut().filter(|hole| hole.is_hole() && hole.span.end == start && token[0] == b':')
            {
                Some(hole) => {
                    hole.word += &tree.word;
                    hole.span.end = tree.span.end;
                }
                None => items.push(tree),
            }
        }
        match open.pop() {
            Some(list) if !open.is_empty() => Err(fault(list.span.start, "this parenthesis is never closed")),
            outermost => Ok(outermost.map(|list| list.items).unwrap_or_default()),
        }
    }

    /// The one tree of `text`, which is `what`.
    pub(crate) fn only_in(text: &str, what: &str) -> Result<Tree> {
        let mut trees = Tree::all_in(text)?.into_iter();
        match (trees.next(), trees.next()) {
            (Some(only), None) => Ok(only),
            (Some(_), Some(second)) => {
                Err(second.fault(format!("a {what} is one term; are parentheses missing?")))
            }
            (None, _) => Err(Fault { span: 0..0, message: format!("the {what} is empty") }),
        }
    }

    /// Another word in its place.
    pub(crate) fn with_word(&self, word: impl Into<String>) -> Tree {
        Tree { span: self.span.clone(), word: word.into(), items: Vec::new() }
    }

    /// A list in its place.
    pub(crate) fn with_items(&self, items: impl IntoIterator<Item = Tree>) -> Tree {
        Tree { span: self.span.clone(), word: String::new(), items: items.into_iter().collect() }
    }

    pub(crate) fn is_list(&self) -> bool {
        self.word.is_empty()
    }

    pub(crate) fn is_hole(&self) -> bool {
        self.word.starts_with('?')
    }

    /// The first word of a list, and what follows it. That word is empty if the list starts with a list.
    pub(crate) fn head(&self) -> Option<(&str, &[Tree])> {
        self.items.split_first().map(|(head, rest)| (head.word.as_str(), rest))
    }

    /// How many words and lists it has.
    pub(crate) fn size(&self) -> usize {
        1 + self.items.iter().map(Tree::size).sum::<usize>()
    }

    pub(crate) fn any(&self, holds: &impl Fn(&Tree) -> bool) -> bool {
        holds(self) || self.items.iter().any(|item| item.any(holds))
    }

    pub(crate) fn text(&self) -> String {
        match self.is_list() {
            true => format!("({})", Vec::from_iter(self.items.iter().map(Tree::text)).join(" ")),
            false => self.word.clone(),
        }
    }

    pub(crate) fn fault(&self, message: impl Into<String>) -> Fault {
        Fault { span: self.span.clone(), message: message.into() }
    }
}
