//! Makes one configuration that covers two, and keeps what is true of both.

use indexmap::IndexSet;

use crate::budget::{Budget, Stop};
use crate::configuration::Configuration;
use crate::constraints::{Constraints, Inequality};
use crate::program::Program;
use crate::word::{Item, Substitution, Word, filled, frame, texts};

/// A round tries all words of some length over the program's characters only if they are no more than this.
const MOST_WORDS: usize = 400;

/// Longer parts of a pattern are tried only as its start or its end.
const LONGEST_PART: usize = 12;

const ANY: Item = Item::StringVariable(u32::MAX / 4);
const ANY_OTHER: Item = Item::StringVariable(u32::MAX / 4 + 1);

/// The patterns from which the constraints of a generalisation are chosen. They are finitely many, so a
/// configuration can be generalised only finitely often.
#[derive(Default, Clone)]
pub(crate) struct Candidates {
    /// That one parameter does not match this.
    single: IndexSet<Word>,
    /// That one parameter does not match the first, or another does not match the second.
    pairs: IndexSet<(Word, Word)>,
}

fn starting(word: &[Item]) -> Word {
    [word, &[ANY_OTHER]].concat()
}

fn ending(word: &[Item]) -> Word {
    [&[ANY], word].concat()
}

fn holding(word: &[Item]) -> Word {
    starting(&ending(word))
}

impl Candidates {
    /// Ever larger sets. The first has what the program looks for, and the later ones all short words too.
    pub(crate) fn rounds(program: &Program) -> impl Iterator<Item = Candidates> {
        let mut candidates = Candidates::default();
        let patterns = || program.rules().flat_map(|rule| texts(&rule.patterns));
        candidates.single.extend([holding(&[Item::CharVariable(0)]), Word::new()]);
        patterns()
            .flat_map(|pattern| pattern.split(Item::is_string_variable))
            .for_each(|sought| candidates.add(sought));
        candidates.single.extend(patterns().map(Word::from));
        let items = program.rules().flat_map(|rule| rule.patterns.iter().chain(&rule.result));
        let alphabet: IndexSet<Item> = items.copied().filter(|item| matches!(item, Item::Char(_))).collect();

        let mut words = vec![Word::new()];
        let first = candidates.clone();
        let later = std::iter::from_fn(move || {
            (1..=MOST_WORDS).contains(&(words.len() * alphabet.len())).then_some(())?;
            words = words
                .iter()
                .flat_map(|word| alphabet.iter().map(move |next| [word, &[*next][..]].concat()))
                .collect();
            words.iter().for_each(|word| candidates.add(word));
            Some(candidates.clone())
        });
        std::iter::once(first).chain(later.take(4))
    }

    /// Adds the ways in which a part of `sought` can lie in one parameter, or all of it in two.
    fn add(&mut self, sought: &[Item]) {
        for length in 1..=sought.len().min(LONGEST_PART) {
            for part in sought.windows(length) {
                self.single.extend([holding(part), starting(part), ending(part), part.into()]);
            }
        }
        self.single.insert(holding(sought));
        for (left, right) in (1..sought.len().min(MOST_WORDS)).map(|middle| sought.split_at(middle)) {
            self.single.extend([ending(left), starting(right)]);
            self.pairs.insert((ending(left), starting(right)));
        }
    }

    /// Each of them for each of `parameters`, or each two of them.
    fn about<'a>(&'a self, parameters: &'a [Item]) -> impl Iterator<Item = Inequality> + 'a {
        let single = parameters
            .iter()
            .flat_map(|&variable| self.single.iter().map(move |pattern| vec![(variable, pattern.clone())]));
        let couples = parameters.iter().flat_map(|&left| parameters.iter().map(move |&right| (left, right)));
        let pairs = couples.filter(|(left, right)| left != right).flat_map(|(left, right)| {
            self.pairs.iter().map(move |(first, second)| vec![(left, first.clone()), (right, second.clone())])
        });
        single.chain(pairs).map(Inequality::new)
    }
}

/// The homeomorphic embedding, for two expressions with one frame: `small` is `large` with some items deleted, if
/// variables of one kind count as equal. Each endless sequence has such a pair, so it warns of endless unfolding.
pub(crate) fn is_embedded(small: &[Item], large: &[Item]) -> bool {
    let unnamed = |item: &Item| item.renumbered(|_| 0);
    texts(small).zip(texts(large)).all(|(small, large)| {
        let mut rest = large.iter().map(unnamed);
        small.iter().map(unnamed).all(|item| rest.any(|other| other == item))
    })
}

/// How many characters both have at their start.
fn common<'a>(left: impl Iterator<Item = &'a Item>, right: impl Iterator<Item = &'a Item>) -> usize {
    left.zip(right).take_while(|(left, right)| left == right && matches!(left, Item::Char(_))).count()
}

/// A minimal generalisation of two configurations with one frame, and the values of its parameters in `new`. Each
/// text keeps the characters that both have at its ends, unless `is_bare`, and one parameter stands for the rest.
pub(crate) fn generalise(
    old: &Configuration,
    new: &Configuration,
    is_bare: bool,
    candidates: &Candidates,
    budget: &Budget,
) -> Result<(Configuration, Substitution), Stop> {
    let mut in_old = Substitution::default();
    let mut in_new = Substitution::default();
    let general_text = |(old, new): (&[Item], &[Item])| {
        let start = if is_bare { 0 } else { common(old.iter(), new.iter()) };
        let end = if is_bare { 0 } else { common(old[start..].iter().rev(), new[start..].iter().rev()) };
        let old_middle = &old[start..old.len() - end];
        let new_middle = &new[start..new.len() - end];
        if !is_bare && old_middle.is_empty() && new_middle.is_empty() {
            return old.to_vec();
        }
        let parameter = Item::StringVariable(in_old.0.len() as u32);
        in_old.0.insert(parameter, old_middle.into());
        in_new.0.insert(parameter, new_middle.into());
        [&old[..start], &[parameter], &old[old.len() - end..]].concat()
    };
    let mut general_texts: Vec<Word> =
        texts(&old.expression).zip(texts(&new.expression)).map(general_text).collect();
    // Nothing stands beside a call that can return `true` or `false`, and that must stay so.
    for outside in [0, general_texts.len() - 1] {
        if let [parameter] = general_texts[outside][..]
            && [&in_old, &in_new].iter().all(|values| values.0.get(&parameter).is_some_and(Vec::is_empty))
        {
            general_texts[outside].clear();
        }
    }
    let expression = filled(&frame(&old.expression), general_texts);
    let parameters: Word = expression.iter().copied().filter(Item::is_string_variable).collect();

    let mut constraints = Constraints::default();
    for candidate in candidates.about(&parameters) {
        if !constraints.include(&candidate, budget)?
            && new.constraints.imply(&candidate, &in_new, budget)?
            && old.constraints.imply(&candidate, &in_old, budget)?
        {
            constraints.add(candidate, budget)?;
        }
    }
    Ok((Configuration { expression, constraints }, in_new))
}
