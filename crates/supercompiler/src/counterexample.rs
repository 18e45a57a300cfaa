//! Looks for an input that gives `false`. It unfolds without generalising, short inputs first.

use std::collections::{BTreeMap, HashSet};

use crate::Verdict;
use crate::budget::{Budget, Stop};
use crate::configuration::Configuration;
use crate::interpreter::Ending;
use crate::program::Program;
use crate::word::{Item, Substitution, Word, first_free, variables};

/// The work for one step of one path. A path that needs more is given up.
const WORK_OF_A_STEP: u64 = 5_000_000;

/// One character more in the input counts as much as this many steps.
const STEPS_PER_CHARACTER: usize = 3;

/// The inputs that the program takes through the same rules.
struct Path {
    input: Word,
    configuration: Configuration,
    steps: usize,
}

pub(crate) struct Search<'a> {
    program: &'a Program,
    /// By their cost, and then by their age.
    open: BTreeMap<(usize, usize), Path>,
    paths: usize,
    items_held: usize,
    /// Some path was given up, or ends in `false` though the interpreter did not confirm it.
    has_gaps: bool,
}

impl<'a> Search<'a> {
    pub(crate) fn new(program: &'a Program) -> Search<'a> {
        let mut search = Search { program, open: BTreeMap::new(), paths: 0, items_held: 0, has_gaps: false };
        search.add(Path {
            input: vec![Configuration::INPUT],
            configuration: Configuration::start(),
            steps: 0,
        });
        search
    }

    fn add(&mut self, path: Path) {
        let length = path.input.iter().filter(|item| item.is_one_character()).count();
        self.items_held += path.size();
        self.paths += 1;
        self.open.insert((STEPS_PER_CHARACTER * length + path.steps, self.paths), path);
    }

    /// After an error it can be called again.
    pub(crate) fn go_on(&mut self, budget: &Budget) -> Result<Verdict, Stop> {
        while let Some((&key, path)) = self.open.first_key_value() {
            budget.hold(self.items_held)?;
            let mut branches = Some(Vec::new());
            if path.configuration.expression == [Item::Truth(false)] {
                if let Some(verdict) = path.confirm(self.program, budget)? {
                    return Ok(verdict);
                }
                branches = None;
            } else if path.configuration.expression.contains(&Item::Close) {
                let free = path.configuration.first_free().max(first_free(&path.input));
                branches = budget
                    .within(WORK_OF_A_STEP, || path.configuration.unfold(self.program, free, budget))?;
                budget.check_work()?;
            }
            let path = self.open.remove(&key).expect("it is the first");
            self.items_held -= path.size();
            self.has_gaps |= branches.is_none();
            for (values, configuration) in branches.unwrap_or_default() {
                if configuration.expression.contains(&Item::Close)
                    || configuration.expression == [Item::Truth(false)]
                {
                    self.add(Path { input: values.apply(&path.input), configuration, steps: path.steps + 1 });
                }
            }
        }
        // The tree of all runs is finite, and it has no `false`.
        if self.has_gaps { Err(Stop::TooLarge) } else { Ok(Verdict::Safe) }
    }
}

impl Path {
    fn size(&self) -> usize {
        self.input.len() + self.configuration.size()
    }

    /// Runs the program on a short input of this path.
    fn confirm(&self, program: &Program, budget: &Budget) -> Result<Option<Verdict>, Stop> {
        let mut input = self.input.clone();
        let mut constraints = self.configuration.constraints.clone();
        for parameter in self.input.iter().filter(|item| item.is_string_variable()) {
            let empty = Substitution([(*parameter, Word::new())].into());
            let narrowed = constraints.narrowed(&empty, budget)?;
            if narrowed.model(budget)?.is_some() {
                input = empty.apply(&input);
                constraints = narrowed;
            }
        }
        let input = constraints.model_beside(first_free(&input), budget)?.unwrap_or_default().apply(&input);
        let used: HashSet<&Item> =
            program.rules().flat_map(|rule| rule.patterns.iter().chain(&rule.result)).collect();
        let unused = (u32::from('a')..=u32::from('z'))
            .chain(0xc0..=smtlib::MAX_CHAR)
            .map(Item::Char)
            .filter(|character| !used.contains(character));
        let filling = Substitution(
            variables(&input).into_iter().zip(unused.map(|character| vec![character])).collect(),
        );
        let Some(input) = crate::word::characters(&filling.apply(&input)) else { return Ok(None) };
        let run = program.run(&input, 2 * self.steps, budget)?;
        Ok((run.ending == Ending::Truth(false)).then_some(Verdict::Unsafe { input, steps: run.steps }))
    }
}
