//! A program, and what follows from the patterns of its rules.

use crate::word::{Item, Word, first_free, texts, written};

/// A program that has passed all checks. Its entry is function 0.
pub struct Program {
    pub(crate) functions: Vec<Function>,
}

pub(crate) struct Function {
    pub(crate) name: String,
    pub(crate) rules: Vec<Rule>,
}

/// Its variables are numbered from 0.
pub(crate) struct Rule {
    /// With commas between them. A function without arguments is taken to have one, which is always empty.
    pub(crate) patterns: Word,
    pub(crate) result: Word,
}

impl Program {
    pub(crate) fn rules_of(&self, function: u32) -> &[Rule] {
        &self.functions[function as usize].rules
    }

    pub(crate) fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.functions.iter().flat_map(|function| &function.rules)
    }

    /// The call of the entry on `input`.
    pub(crate) fn start(input: &[Item]) -> Word {
        [&[Item::Open(0)], input, &[Item::Close]].concat()
    }

    pub(crate) fn written(&self, expression: &[Item]) -> String {
        written(expression, 'u', &|function| self.functions[function as usize].name.clone())
    }
}

impl Rule {
    /// Each string variable that has another after it in its pattern, with the characters between the two.
    /// Matching has to search for those.
    fn searches(&self) -> impl Iterator<Item = (Item, &[Item])> {
        texts(&self.patterns).flat_map(|pattern| {
            let places: Vec<_> =
                (0..pattern.len()).filter(|&place| pattern[place].is_string_variable()).collect();
            (1..places.len())
                .map(move |next| (pattern[places[next - 1]], &pattern[places[next - 1] + 1..places[next]]))
        })
    }

    fn shares_a_variable(&self, sought: &[Item]) -> bool {
        let count = |word: &[Item], variable| word.iter().filter(|item| *item == variable).count();
        sought.iter().any(|item| item.number().is_some() && count(&self.patterns, item) > count(sought, item))
    }

    /// Whether what one search finds depends on another part of the patterns, as in `x $c y $c z`. In all other
    /// rules, each search takes its first find.
    pub(crate) fn has_linked_searches(&self) -> bool {
        self.searches().any(|(_, sought)| self.shares_a_variable(sought))
    }

    /// What the shortest match implies: pairs of a word in the rule's variables and a pattern that it does not match.
    /// For `x "ab" y`, the word `x "a"` holds no "ab". They say all about the match unless searches are linked.
    pub(crate) fn earlier_finds(&self) -> impl Iterator<Item = (Word, Word)> {
        let free = first_free(&self.patterns);
        let around = move |sought: &[Item]| {
            [&[Item::StringVariable(free)], sought, &[Item::StringVariable(free + 1)]].concat()
        };
        self.searches().filter(|(_, sought)| !self.shares_a_variable(sought)).map(
            move |(variable, sought)| match sought.split_last() {
                Some((_, all_but_last)) => ([&[variable], all_but_last].concat(), around(sought)),
                None => (vec![variable], around(&[Item::CharVariable(free + 2)])),
            },
        )
    }
}
