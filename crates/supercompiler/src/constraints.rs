//! What is known about parameters: which patterns they do not match.

use crate::budget::{Budget, Stop};
use crate::matching::shortest_match;
use crate::narrowing::narrowings;
use crate::word::{Item, Substitution, Word, canonical, first_free, shifted, texts, variables, written};

/// After so many choices of lengths, constraints count as satisfiable. That can only make a proof fail.
const MOST_CHOICES: usize = 500;

/// Some parameter does not match its pattern. This is a disjunction of the talk's linear word inequalities.
/// Without parameters it is false.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Inequality {
    /// Sorted, with commas between them.
    parameters: Word,
    /// In normal form, and with variables of their own.
    patterns: Word,
}

/// A pattern with the same words, in which no two string variables are neighbours, and each character that is free
/// to be anything and touches a string variable stands between two. Inclusion is then a matter of matching.
fn normal_form(pattern: &[Item], is_free: impl Fn(&Item) -> bool, free: &mut u32) -> Word {
    let mut new_variable = || {
        *free += 1;
        Item::StringVariable(*free - 1)
    };
    let mut normal = Word::new();
    for run in pattern.chunk_by(|left, right| is_free(left) && is_free(right)) {
        if run.iter().any(Item::is_string_variable) {
            normal.push(new_variable());
            normal.extend(
                run.iter().filter(|item| item.is_one_character()).flat_map(|item| [*item, new_variable()]),
            );
        } else {
            normal.extend(run);
        }
    }
    normal
}

impl Inequality {
    /// Says that not all of these parameters match their patterns.
    pub(crate) fn new(mut entries: Vec<(Item, Word)>) -> Inequality {
        entries.sort();
        let all: Word = entries.iter().flat_map(|(_, pattern)| pattern).copied().collect();
        let is_free =
            |item: &Item| item.number().is_some() && all.iter().filter(|other| *other == item).count() == 1;
        let mut free = first_free(&all);
        let mut parameters = Vec::new();
        let mut patterns = Vec::new();
        for (parameter, pattern) in &entries {
            let normal = normal_form(pattern, is_free, &mut free);
            let always_matches = matches!(normal[..], [only] if only.is_string_variable() || (parameter.is_one_character() && is_free(&only)));
            if !always_matches {
                parameters.push([*parameter]);
                patterns.push(normal);
            }
        }
        Inequality {
            parameters: parameters.join(&Item::Comma),
            patterns: canonical(&patterns.join(&Item::Comma)),
        }
    }

    /// The inequalities that together say that `word` does not match `pattern`.
    fn of_mismatch(word: &[Item], pattern: &[Item], budget: &Budget) -> Result<Vec<Inequality>, Stop> {
        let parameters = variables(word);
        let forbid = |case: Substitution| {
            Inequality::new(
                parameters.iter().map(|&parameter| (parameter, case.apply(&[parameter]))).collect(),
            )
        };
        Ok(narrowings(word, pattern, first_free(word), budget)?.into_iter().map(forbid).collect())
    }

    fn parameters(&self) -> impl Iterator<Item = Item> + Clone {
        self.parameters.iter().copied().step_by(2)
    }

    /// The values that it forbids, with variables from `free` on.
    fn forbidden(&self, free: u32) -> Substitution {
        Substitution(
            self.parameters().zip(texts(&self.patterns).map(|pattern| shifted(pattern, free))).collect(),
        )
    }

    /// Whether it is false for all that `values` stand for.
    fn is_broken_by(&self, values: &Substitution, budget: &Budget) -> Result<bool, Stop> {
        if !self.parameters().all(|parameter| values.0.contains_key(&parameter)) {
            return Ok(false);
        }
        Ok(shortest_match(&values.apply(&self.parameters), &self.patterns, budget)?.is_some())
    }

    /// Whether its patterns include those of `other`.
    fn implies(&self, other: &Inequality, budget: &Budget) -> Result<bool, Stop> {
        budget.spend(0)?;
        if self.parameters == other.parameters {
            return Ok(shortest_match(&other.patterns, &self.patterns, budget)?.is_some());
        }
        Ok(self.parameters().all(|parameter| other.parameters.contains(&parameter))
            && self.is_broken_by(&other.forbidden(0), budget)?)
    }

    pub(crate) fn written(&self) -> String {
        let entry = |(parameter, pattern)| {
            format!(
                "{} ≠ {}",
                written(&[parameter], 'u', &|_| String::new()),
                written(pattern, 'z', &|_| String::new())
            )
        };
        self.parameters().zip(texts(&self.patterns)).map(entry).collect::<Vec<_>>().join(" or ")
    }
}

/// Inequalities that all hold. None implies another.
#[derive(Debug, Clone, Default)]
pub(crate) struct Constraints(pub(crate) Vec<Inequality>);

impl Constraints {
    pub(crate) fn size(&self) -> usize {
        self.0.iter().map(|known| known.parameters.len() + known.patterns.len() + 8).sum()
    }

    pub(crate) fn first_free(&self) -> u32 {
        self.0.iter().map(|known| first_free(&known.parameters)).max().unwrap_or(0)
    }

    /// Whether one of them implies `inequality`.
    pub(crate) fn include(&self, inequality: &Inequality, budget: &Budget) -> Result<bool, Stop> {
        Ok(find(&self.0, |known| known.implies(inequality, budget))?.is_some())
    }

    pub(crate) fn add(&mut self, new: Inequality, budget: &Budget) -> Result<(), Stop> {
        if !self.include(&new, budget)? {
            for index in (0..self.0.len()).rev() {
                if new.implies(&self.0[index], budget)? {
                    self.0.remove(index);
                }
            }
            self.0.push(new);
        }
        Ok(())
    }

    pub(crate) fn add_mismatch(
        &mut self,
        word: &[Item],
        pattern: &[Item],
        budget: &Budget,
    ) -> Result<(), Stop> {
        Inequality::of_mismatch(word, pattern, budget)?.into_iter().try_for_each(|new| self.add(new, budget))
    }

    /// What they say once their parameters are narrowed to `values`.
    pub(crate) fn narrowed(&self, values: &Substitution, budget: &Budget) -> Result<Constraints, Stop> {
        let is_touched =
            |known: &&Inequality| known.parameters().any(|parameter| values.0.contains_key(&parameter));
        let mut narrowed = Constraints(self.0.iter().filter(|known| !is_touched(known)).cloned().collect());
        for known in self.0.iter().filter(is_touched) {
            narrowed.add_mismatch(&values.apply(&known.parameters), &known.patterns, budget)?;
            if narrowed.0.iter().any(|known| known.parameters.is_empty()) {
                break;
            }
        }
        Ok(narrowed)
    }

    /// Those that speak only of parameters which `names` renames, under the new names.
    pub(crate) fn renamed(&self, names: &Substitution) -> Constraints {
        let rename = |known: &Inequality| {
            let entry =
                |(parameter, pattern): (Item, &[Item])| Some((names.0.get(&parameter)?[0], pattern.into()));
            known
                .parameters()
                .zip(texts(&known.patterns))
                .map(entry)
                .collect::<Option<_>>()
                .map(Inequality::new)
        };
        Constraints(self.0.iter().filter_map(rename).collect())
    }

    /// Whether `inequality` holds of `values`, which are words in our parameters.
    pub(crate) fn imply(
        &self,
        inequality: &Inequality,
        values: &Substitution,
        budget: &Budget,
    ) -> Result<bool, Stop> {
        let word = values.apply(&inequality.parameters);
        let free = self.first_free().max(first_free(&word));
        let needed = Inequality::of_mismatch(&word, &inequality.patterns, budget)?;
        let can_fail =
            |known: &Inequality| Ok(self.model_with(known.forbidden(free), free, budget)?.is_some());
        Ok(find(&needed, can_fail)?.is_none())
    }

    /// Values under which all hold, if the variables that are left in them stand for distinct characters that no
    /// pattern has. Such characters match least, so only the lengths of the strings are to be chosen.
    pub(crate) fn model(&self, budget: &Budget) -> Result<Option<Substitution>, Stop> {
        self.model_with(Substitution::default(), 0, budget)
    }

    /// A model whose new variables have numbers from `free` on.
    pub(crate) fn model_beside(&self, free: u32, budget: &Budget) -> Result<Option<Substitution>, Stop> {
        self.model_with(Substitution::default(), free, budget)
    }

    fn model_with(
        &self,
        mut values: Substitution,
        free: u32,
        budget: &Budget,
    ) -> Result<Option<Substitution>, Stop> {
        let count = |known: &Inequality| {
            known.patterns.iter().filter(|item| matches!(item, Item::CharVariable(_))).count()
        };
        // No pattern can tell a longer string from one of this length.
        let longest = 1 + self.0.iter().map(count).max().unwrap_or(0) as u32;
        if longest > 1 {
            for parameter in self.0.iter().flat_map(Inequality::parameters) {
                values.0.entry(parameter).or_insert_with(|| vec![parameter]);
            }
        }
        let mut open = vec![values];
        for _ in 0..MOST_CHOICES {
            let Some(values) = open.pop() else { return Ok(None) };
            if find(&self.0, |known| known.is_broken_by(&values, budget))?.is_some() {
                continue;
            } else if longest == 1 {
                return Ok(Some(values));
            }
            let all: Word = values.0.values().flatten().copied().collect();
            let mut numbers = first_free(&all).max(self.first_free()).max(free)..;
            let mut with_length = |mut values: Substitution, variable, length| {
                values.bind(
                    variable,
                    &Word::from_iter(numbers.by_ref().take(length as usize).map(Item::CharVariable)),
                );
                values
            };
            let strings = all.iter().filter(|item| item.is_string_variable());
            let long =
                strings.fold(values.clone(), |values, &variable| with_length(values, variable, longest));
            let Some(broken) = find(&self.0, |known| known.is_broken_by(&long, budget))? else {
                return Ok(Some(long));
            };
            let variable = values.apply(&broken.parameters).into_iter().find(Item::is_string_variable);
            let variable = variable.expect("it was not broken before the lengths were chosen");
            open.extend((0..=longest).rev().map(|length| with_length(values.clone(), variable, length)));
        }
        Ok(open.pop())
    }
}

/// The first of `items` for which `test` holds.
pub(crate) fn find<T>(
    items: &[T],
    mut test: impl FnMut(&T) -> Result<bool, Stop>,
) -> Result<Option<&T>, Stop> {
    for item in items {
        if test(item)? {
            return Ok(Some(item));
        }
    }
    Ok(None)
}
