//! Runs a program on one input.

use crate::budget::{Budget, Stop};
use crate::matching::shortest_match;
use crate::program::Program;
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

impl Program {
    pub fn run(&self, input: &[u32], most_steps: usize, budget: &Budget) -> Result<Run, Stop> {
        // The expression is `read` and then `unread` backwards. No call in `read` is closed.
        let mut unread = Program::start(&Word::from_iter(input.iter().map(|&code| Item::Char(code))));
        unread.reverse();
        let (mut read, mut open_calls, mut steps) = (Word::new(), Vec::new(), 0);
        while let Some(item) = unread.pop() {
            match item {
                Item::Truth(truth) => return Ok(Run { ending: Ending::Truth(truth), steps }),
                Item::Open(function) => open_calls.push((function, read.len())),
                Item::Close if steps == most_steps => return Ok(Run { ending: Ending::Unfinished, steps }),
                Item::Close => {
                    let (function, start) = open_calls.pop().expect("each call is opened");
                    let (arguments, held) =
                        (&read[start..], read.len() + unread.len() + 2 * open_calls.len());
                    let Some(result) = self.step(function, arguments, held, budget)? else {
                        let call = [&[Item::Open(function)], arguments, &[Item::Close]].concat();
                        return Ok(Run { ending: Ending::Stuck(self.written(&call)), steps });
                    };
                    unread.extend(result.into_iter().rev());
                    read.truncate(start);
                    steps += 1;
                }
                text => read.push(text),
            }
        }
        Ok(Run { ending: Ending::Text(characters(&read).expect("no variable is left")), steps })
    }

    /// The right side of the first rule that matches. `held` items are in memory already.
    fn step(
        &self,
        function: u32,
        arguments: &[Item],
        held: usize,
        budget: &Budget,
    ) -> Result<Option<Word>, Stop> {
        for rule in self.rules_of(function) {
            if let Some(found) = shortest_match(arguments, &rule.patterns, budget)? {
                let mut result = Word::new();
                for item in &rule.result {
                    let value = item
                        .number()
                        .map_or(std::slice::from_ref(item), |number| found.value(number, arguments));
                    budget.spend(value.len())?;
                    budget.hold(held + result.len() + value.len())?;
                    result.extend(value);
                }
                return Ok(Some(result));
            }
        }
        Ok(None)
    }
}
