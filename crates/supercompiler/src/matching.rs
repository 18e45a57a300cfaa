//! Matches a word against a pattern. A variable in the word is an item like any other, so a match holds for all
//! its values.

use std::ops::Range;

use crate::budget::{Budget, Stop};
use crate::word::{Item, Substitution, first_free, variables};

/// The part of the word that each variable of the pattern takes, by its number.
pub(crate) struct Match(Vec<Range<usize>>);

impl Match {
    pub(crate) fn value<'a>(&self, variable: u32, word: &'a [Item]) -> &'a [Item] {
        &word[self.0[variable as usize].clone()]
    }

    /// The variable that takes the end of a word of this `length`, with where it starts.
    pub(crate) fn tail(&self, length: usize) -> Option<(u32, usize)> {
        (0..)
            .zip(&self.0)
            .find(|(_, part)| part.end == length && !part.is_empty())
            .map(|(number, part)| (number, part.start))
    }

    pub(crate) fn substitution(&self, word: &[Item], pattern: &[Item]) -> Substitution {
        let entry = |variable: Item| Some((variable, self.value(variable.number()?, word).into()));
        Substitution(variables(pattern).into_iter().filter_map(entry).collect())
    }
}

#[derive(PartialEq)]
enum Attempt {
    Found,
    NotHere,
    /// No other choice for the earlier variables can help.
    Nowhere,
}

struct Matcher<'a> {
    word: &'a [Item],
    pattern: &'a [Item],
    budget: &'a Budget,
    /// The word is one text, without calls or commas.
    is_text: bool,
    parts: Vec<Range<usize>>,
    /// Where each variable stands first and last in the pattern.
    places: Vec<(usize, usize)>,
}

/// The match in which the leftmost string variables are shortest.
pub(crate) fn shortest_match(
    word: &[Item],
    pattern: &[Item],
    budget: &Budget,
) -> Result<Option<Match>, Stop> {
    shortest_match_of(word, false, pattern, budget)
}

/// The same, without looking through a word that `is_text`.
pub(crate) fn shortest_match_of(
    word: &[Item],
    is_text: bool,
    pattern: &[Item],
    budget: &Budget,
) -> Result<Option<Match>, Stop> {
    budget.spend(pattern.len())?;
    let mut places = vec![(usize::MAX, 0); first_free(pattern) as usize];
    for (place, item) in pattern.iter().enumerate() {
        if let Some(number) = item.number() {
            places[number as usize] = (places[number as usize].0.min(place), place);
        }
    }
    let mut matcher = Matcher { word, pattern, budget, is_text, parts: vec![0..0; places.len()], places };
    Ok((matcher.from(0, 0)? == Attempt::Found).then_some(Match(matcher.parts)))
}

impl Matcher<'_> {
    /// Matches the word from `at` against the pattern from `start`.
    fn from(&mut self, mut at: usize, start: usize) -> Result<Attempt, Stop> {
        for (place, &item) in self.pattern.iter().enumerate().skip(start) {
            let expected = match item.number().map(|number| number as usize) {
                None => std::slice::from_ref(&item),
                Some(number) if self.places[number].0 < place => &self.word[self.parts[number].clone()],
                Some(number) if item.is_string_variable() => return self.try_lengths(at, place, number),
                Some(number) if self.word.get(at).is_some_and(Item::is_one_character) => {
                    self.parts[number] = at..at + 1;
                    &self.word[at..=at]
                }
                Some(_) => return Ok(Attempt::NotHere),
            };
            if !self.word[at..].starts_with(expected) {
                self.budget.spend(place - start)?;
                return Ok(Attempt::NotHere);
            }
            at += expected.len();
        }
        Ok(if at == self.word.len() { Attempt::Found } else { Attempt::NotHere })
    }

    fn try_lengths(&mut self, at: usize, place: usize, number: usize) -> Result<Attempt, Stop> {
        let rest = &self.word[at..];
        let longest =
            if self.is_text { rest.len() } else { rest.iter().take_while(|item| !item.is_frame()).count() };
        self.budget.spend(longest)?;
        let takes_the_rest = self.pattern.get(place + 1).is_none_or(Item::is_frame);
        for length in if takes_the_rest { longest } else { 0 }..=longest {
            self.parts[number] = at..at + length;
            match self.from(at + length, place + 1)? {
                Attempt::NotHere => {}
                settled => return Ok(settled),
            }
        }
        // Longer earlier variables leave this one less to choose from, so only their values could matter.
        let earlier_values_matter = self.places.iter().any(|&(first, last)| first <= place && place < last);
        Ok(if earlier_values_matter { Attempt::NotHere } else { Attempt::Nowhere })
    }
}
