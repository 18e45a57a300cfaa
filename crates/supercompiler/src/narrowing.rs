//! Finds all the ways in which a word with parameters can match a pattern.
//!
//! `u "b"` matches `x "ab" y` if `u` is `u1 "ab" u2`, or if `u` is `u1 "a"`. Each such case *narrows* the parameters.

use crate::budget::{Budget, Stop};
use crate::word::{Item, Substitution, Word, first_free, replace, shifted, texts};

/// A case that is being worked out.
#[derive(Clone)]
struct Case {
    /// Each a word and its pattern. The last is solved first.
    equations: Vec<(Word, Word)>,
    values: Substitution,
    free: u32,
}

/// The cases in which `word` matches `pattern`, those with earlier finds first. Each gives values to the narrowed
/// parameters and to the variables of the pattern, whose numbers are raised by `free` to keep them apart.
pub(crate) fn narrowings(
    word: &[Item],
    pattern: &[Item],
    free: u32,
    budget: &Budget,
) -> Result<Vec<Substitution>, Stop> {
    let pattern = shifted(pattern, free);
    let mut equations: Vec<_> = texts(word).map(Vec::from).zip(texts(&pattern).map(Vec::from)).collect();
    equations.reverse();
    let mut open =
        vec![Case { equations, values: Substitution::default(), free: free.max(first_free(&pattern)) }];
    let mut solved = Vec::new();
    while let Some(mut case) = open.pop() {
        let size = case.size();
        budget.spend(size)?;
        match case.equations.pop() {
            None => solved.push(case.values),
            Some((word, pattern)) => {
                budget.hold((open.len() + solved.len() + word.len()) * size)?;
                open.extend(case.split(&word, &pattern).into_iter().rev());
            }
        }
    }
    Ok(solved)
}

impl Case {
    fn size(&self) -> usize {
        let words =
            self.equations.iter().flat_map(|(word, pattern)| [word, pattern]).chain(self.values.0.values());
        words.map(|word| word.len() + 8).sum()
    }

    fn solving(mut self, word: &[Item], pattern: &[Item]) -> Case {
        self.equations.push((word.into(), pattern.into()));
        self
    }

    fn with(mut self, variable: Item, value: &[Item]) -> Case {
        for (word, pattern) in &mut self.equations {
            replace(word, variable, value);
            replace(pattern, variable, value);
        }
        self.values.bind(variable, value);
        self
    }

    /// Makes two characters the same. Of two variables the older one stays.
    fn with_equal(self, left: Item, right: Item) -> Option<Case> {
        match (left.min(right), left.max(right)) {
            _ if left == right => Some(self),
            (other, variable @ Item::CharVariable(_)) => Some(self.with(variable, &[other])),
            _ => None,
        }
    }

    fn new_parameter(&mut self) -> Item {
        self.free += 1;
        Item::StringVariable(self.free - 1)
    }

    /// The cases into which one step on this equation leads.
    fn split(mut self, word: &[Item], pattern: &[Item]) -> Vec<Case> {
        let rest = self.new_parameter();
        let empty = &[][..];
        match (word, pattern) {
            ([], []) => vec![self],
            ([first, others @ ..], []) if first.is_string_variable() => {
                vec![self.solving(others, empty).with(*first, empty)]
            }
            (_, []) => vec![],
            (_, [wanted, after @ ..]) if wanted.is_one_character() => match word {
                [] => vec![],
                [first, others @ ..] if first.is_one_character() => {
                    self.solving(others, after).with_equal(*first, *wanted).into_iter().collect()
                }
                [first, ..] => {
                    let case = self.solving(word, pattern);
                    vec![case.clone().with(*first, empty), case.with(*first, &[*wanted, rest])]
                }
            },
            (_, [before @ .., wanted]) if wanted.is_one_character() => match word {
                [] => vec![],
                [others @ .., last] if last.is_one_character() => {
                    self.solving(others, before).with_equal(*last, *wanted).into_iter().collect()
                }
                [.., last] => {
                    let case = self.solving(word, pattern);
                    vec![case.clone().with(*last, empty), case.with(*last, &[rest, *wanted])]
                }
            },
            (_, [only]) => vec![self.with(*only, word)],
            (_, [first, after @ ..]) if after[0].is_string_variable() => {
                vec![self.solving(word, after).with(*first, empty)]
            }
            (_, [skipped, after @ ..]) => self.search(word, *skipped, after),
        }
    }

    /// A case for each place in `word` where the characters at the start of `pattern` can begin, from the left.
    /// The variable `skipped` takes what stands before them.
    fn search(mut self, word: &[Item], skipped: Item, pattern: &[Item]) -> Vec<Case> {
        let sought = pattern.iter().take_while(|item| item.is_one_character()).count();
        let head = self.new_parameter();
        let tail = self.new_parameter();
        let mut cases = Vec::new();
        for (place, &item) in word.iter().enumerate() {
            let before = &word[..place];
            let after = &word[place + 1..];
            if item.is_one_character() {
                if !matches!((item, pattern[0]), (Item::Char(found), Item::Char(wanted)) if found != wanted) {
                    cases.push(self.clone().solving(&word[place..], pattern).with(skipped, before));
                }
                continue;
            }
            // They lie inside the parameter, or the first `inside` of them are its end.
            for inside in (1..=sought).rev() {
                let tail = if inside == sought { &[tail][..] } else { &[] };
                let case = self.clone().solving(&[tail, after].concat(), &pattern[inside..]);
                let case = case.with(skipped, &[before, &[head]].concat());
                cases.push(case.with(item, &[&[head], &pattern[..inside], tail].concat()));
            }
        }
        cases
    }
}
