//! Runs a program on one input.

use crate::budget::{Budget, Stop};
use crate::matching::{Match, shortest_match_of};
use crate::program::{Program, Rule};
use crate::word::{Item, Word, characters};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ending {
    Truth(bool),
    Text(Vec<u32>),
    /// No rule matches this call.
    Stuck(String),
    /// The limit of steps was reached.
    Unfinished,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Run {
    pub ending: Ending,
    pub steps: usize,
}

/// A text whose start can be dropped without moving the rest.
#[derive(Default)]
struct Text {
    items: Word,
    start: usize,
}

impl Text {
    fn items(&self) -> &[Item] {
        &self.items[self.start..]
    }
}

/// A part of the expression that has yet to be read.
enum Piece {
    Item(Item),
    /// The end of the arguments of an earlier call. A rule that walks through a long input hands it on uncopied.
    Text(Text),
}

impl Program {
    pub fn run(&self, input: &[u32], most_steps: usize, budget: &Budget) -> Result<Run, Stop> {
        let start = Program::start(&Word::from_iter(input.iter().map(|&code| Item::Char(code))));
        let mut held = start.len();
        // The expression is each open call with the text before it, then `read`, and then `unread` backwards.
        let mut open_calls: Vec<(Text, u32)> = Vec::new();
        let mut read = Text::default();
        let mut unread: Vec<Piece> = start.into_iter().rev().map(Piece::Item).collect();
        let mut steps = 0;
        while let Some(piece) = unread.pop() {
            match piece {
                Piece::Item(Item::Truth(truth)) => return Ok(Run { ending: Ending::Truth(truth), steps }),
                Piece::Item(Item::Open(function)) => open_calls.push((std::mem::take(&mut read), function)),
                Piece::Item(Item::Close) if steps == most_steps => {
                    return Ok(Run { ending: Ending::Unfinished, steps });
                }
                Piece::Item(Item::Close) => {
                    let (before, function) = open_calls.pop().expect("each call is opened");
                    let arguments = std::mem::replace(&mut read, before);
                    let Some((rule, found)) = self.first_match(function, arguments.items(), budget)? else {
                        let call = [&[Item::Open(function)], arguments.items(), &[Item::Close]].concat();
                        return Ok(Run { ending: Ending::Stuck(self.written(&call)), steps });
                    };
                    held -= arguments.items().len() + 2;
                    held = push_result(&rule.result, &found, arguments, &mut unread, held, budget)?;
                    steps += 1;
                }
                Piece::Item(item) => read.items.push(item),
                Piece::Text(text) if read.items().is_empty() => read = text,
                Piece::Text(text) => {
                    budget.spend(text.items().len())?;
                    read.items.extend(text.items());
                }
            }
        }
        Ok(Run { ending: Ending::Text(characters(read.items()).expect("no variable is left")), steps })
    }

    fn first_match(
        &self,
        function: u32,
        arguments: &[Item],
        budget: &Budget,
    ) -> Result<Option<(&Rule, Match)>, Stop> {
        for rule in self.rules_of(function) {
            let has_one_argument = !rule.patterns.contains(&Item::Comma);
            if let Some(found) = shortest_match_of(arguments, has_one_argument, &rule.patterns, budget)? {
                return Ok(Some((rule, found)));
            }
        }
        Ok(None)
    }
}

/// Puts the right side of a rule before `unread`. `held` items are in memory without it, and it returns how many are with it.
fn push_result(
    result: &[Item],
    found: &Match,
    mut arguments: Text,
    unread: &mut Vec<Piece>,
    mut held: usize,
    budget: &Budget,
) -> Result<usize, Stop> {
    // A short tail would keep the memory of all the arguments.
    let mut tail = found
        .tail(arguments.items().len())
        .filter(|&(_, start)| 2 * (arguments.start + start) <= arguments.items.len());
    let mut handed_on = None;
    for item in result.iter().rev() {
        let value =
            item.number().map_or(std::slice::from_ref(item), |number| found.value(number, arguments.items()));
        held += value.len();
        budget.hold(held)?;
        match tail.take_if(|(number, _)| item.number() == Some(*number)) {
            Some((_, start)) => {
                handed_on = Some((unread.len(), start));
                unread.push(Piece::Text(Text::default()));
            }
            None if value.len() == 1 => unread.push(Piece::Item(value[0])),
            None => {
                budget.spend(value.len())?;
                unread.push(Piece::Text(Text { items: value.into(), start: 0 }));
            }
        }
    }
    if let Some((place, start)) = handed_on {
        arguments.start += start;
        unread[place] = Piece::Text(arguments);
    }
    Ok(held)
}
