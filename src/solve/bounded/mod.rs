//! `Bounded`: bounded-exhaustive search with a growing scope, after Korat.
//!
//! It chooses only what the evaluation needs next, and on a failure goes back to the last choice that the
//! failing conjunct read. Proven bounds narrow lengths and integers, defined variables are computed, and
//! regexes rule out words before all their characters are known.

mod alphabet;
mod levels;
mod reading;

use foldhash::{HashMap, HashSet};

use super::allowance::{Allowance, Assignment, GaveUp};
use crate::analysis::{Definitions, Implied, Survey, conjuncts};
use crate::eval::{Evaluator, Value};
use crate::smtlib::{Family, Formula, NodeId, Op, Sort};
use alphabet::Alphabet;
use levels::Levels;
use reading::{Cell, Mark, Reading};

/// The most that a length or an integer strays from the least one that its bounds allow.
const WIDEST_SCOPE: i64 = 1 << 16;
const LONGEST: i64 = 1 << 20;

struct Choice {
    cell: Cell,
    /// The next one last.
    untried: Vec<i64>,
    /// What the failures of the tried values read.
    blame: Levels,
    mark: Mark,
}

struct Search<'a> {
    reading: Reading<'a>,
    implied: &'a Implied,
    alphabet: Alphabet,
    variables: Vec<NodeId>,
    /// The nodes that the conjuncts need, in the order of evaluation.
    nodes: Vec<NodeId>,
    /// How often each conjunct has failed. The worst is attended to first.
    failures: HashMap<NodeId, u64>,
    choices: Vec<Choice>,
    /// How many placeholders have each character.
    used: HashMap<u32, usize>,
    wanted: usize,
    models: Vec<Assignment>,
    seen: HashSet<String>,
    /// The scope has kept some value from being tried.
    cut_short: bool,
}

pub(super) fn solve(formula: &Formula, allowance: &mut Allowance) -> Result<Option<Assignment>, GaveUp> {
    let (mut found, ending) = models(formula, 1, allowance);
    ending.map(|()| found.pop())
}

/// Up to `wanted` different models. Unless the search gave up, fewer means that there are no more.
pub(crate) fn models(
    formula: &Formula,
    wanted: usize,
    allowance: &mut Allowance,
) -> (Vec<Assignment>, Result<(), GaveUp>) {
    let survey = Survey::of(formula);
    let implied = Implied::of(&survey);
    let definitions = Definitions::among(formula, &implied.truths, |_| true);
    let is_foreign = |id: &&NodeId| {
        let free_regex = formula.op(**id) == Op::Variable && formula.sort(**id) == Sort::REGEX;
        free_regex || formula.op(**id).family() == Family::Generic || !formula.sort(**id).is_evaluated()
    };
    if let Some(&id) = survey.live.iter().find(is_foreign) {
        let what = format!(
            "`{}` of sort {} is outside its reach",
            formula.op_name(id),
            formula.sorts.text(formula.sort(id))
        );
        return (Vec::new(), Err(GaveUp::Because(what)));
    }
    let conjuncts = conjuncts(formula);
    let needed = formula.occurrences(conjuncts.iter().copied());
    let mut search = Search {
        reading: Reading::new(formula, &definitions),
        implied: &implied,
        alphabet: Alphabet::of(formula, &survey.live),
        variables: survey.live.iter().copied().filter(|&id| formula.op(id) == Op::Variable).collect(),
        nodes: definitions.order.iter().copied().filter(|id| needed[id.index()] > 0).collect(),
        failures: conjuncts.into_iter().map(|conjunct| (conjunct, 0)).collect(),
        choices: Vec::new(),
        used: HashMap::default(),
        wanted,
        models: Vec::new(),
        seen: HashSet::default(),
        cut_short: false,
    };
    let ending = search.in_growing_scopes(allowance);
    (search.models, ending)
}

impl Search<'_> {
    fn in_growing_scopes(&mut self, allowance: &mut Allowance) -> Result<(), GaveUp> {
        let (start, mut scope) = (self.reading.mark(), 1);
        while scope <= WIDEST_SCOPE {
            self.cut_short = false;
            if !self.within(scope, allowance)?.meets(Levels::UNPROVEN) {
                return Ok(());
            }
            if !self.cut_short {
                return Err(GaveUp::Because(
                    "it found no model, but not every character or term can be tried".into(),
                ));
            }
            self.reading.undo(start);
            scope += (scope / 2).max(1);
        }
        Err(GaveUp::Because(format!("it found no model within a scope of {WIDEST_SCOPE}")))
    }

    /// Searches until there are enough models, or the scope is exhausted. Returns what is to blame for that.
    fn within(&mut self, scope: i64, allowance: &mut Allowance) -> Result<Levels, GaveUp> {
        loop {
            let mut blame = match self.evaluate(allowance)? {
                Ok(Some(cell)) => {
                    let (untried, blame) = self.candidates(cell, scope);
                    self.choices.push(Choice { cell, untried, blame, mark: self.reading.mark() });
                    Levels::only(self.choices.len() - 1)
                }
                Ok(None) => self.keep_model(),
                Err(blame) => blame,
            };
            if self.models.len() >= self.wanted {
                return Ok(Levels::default());
            }
            while let Some(mut choice) = self.choices.pop() {
                let depth = self.choices.len();
                self.retract(&choice);
                if blame.meets(Levels::only(depth)) {
                    choice.blame |= blame.without(depth);
                    blame = choice.blame;
                    if let Some(value) = choice.untried.pop() {
                        self.assign(choice.cell, value, depth, allowance)?;
                        self.choices.push(choice);
                        break;
                    }
                }
            }
            if self.choices.is_empty() {
                return Ok(blame);
            }
        }
    }

    /// What to choose next, `None` if all conjuncts hold, or what a failure read.
    fn evaluate(&mut self, allowance: &mut Allowance) -> Result<Result<Option<Cell>, Levels>, GaveUp> {
        let (reading, mut best, mut open) = (&mut self.reading, None, false);
        let stack = self.choices.len() * 256;
        allowance.step(reading.memory() + stack)?;
        for (position, &id) in self.nodes.iter().enumerate() {
            if reading.values[id.index()].is_some() {
                continue;
            }
            reading.visit(id);
            if position % 256 == 255
                || matches!(&reading.values[id.index()], Some(Value::Word(word)) if word.len() > 4096)
            {
                allowance.step(reading.memory() + stack)?;
            }
            let Some(failures) =
                (reading.formula.sort(id) == Sort::BOOL).then(|| self.failures.get_mut(&id)).flatten()
            else {
                continue;
            };
            match (&reading.values[id.index()], reading.needs[id.index()]) {
                (Some(Value::Bool(false)), _) => {
                    *failures += 1;
                    return Ok(Err(reading.reads[id.index()]));
                }
                (Some(_), _) => {}
                (None, need) => {
                    let urgency = (matches!(need, Some(Cell::Variable(_))), *failures);
                    best = need
                        .filter(|_| best.is_none_or(|(most, _)| urgency > most))
                        .map(|cell| (urgency, cell))
                        .or(best);
                    open = true;
                }
            }
        }
        Ok(match best {
            Some((_, cell)) => Ok(Some(cell)),
            None if open => Err(Levels::EVERYTHING | Levels::UNPROVEN),
            None => Ok(self.unread().filter(|_| self.wanted > 1)),
        })
    }

    /// Something that no conjunct needs. Further models may differ in it.
    fn unread(&self) -> Option<Cell> {
        let free = |id: &&NodeId| {
            self.reading.values[id.index()].is_none() && !self.reading.definitions.terms.contains_key(id)
        };
        let letter =
            || self.reading.letters.iter().position(Option::is_none).map(|index| Cell::Letter(index, None));
        self.variables.iter().find(free).map(|&id| Cell::Variable(id)).or_else(letter)
    }

    /// The values to try, the first last, and `UNPROVEN` if there are others that could matter.
    fn candidates(&mut self, cell: Cell, scope: i64) -> (Vec<i64>, Levels) {
        let (mut values, whole): (Vec<i64>, bool) = match cell {
            Cell::Letter(_, compared) => {
                let (mut codes, whole) =
                    self.alphabet.candidates(|code| self.used.get(&code) > Some(&0), self.wanted);
                codes.sort_by_key(|&code| Some(code) != compared);
                (codes.into_iter().map(i64::from).collect(), whole && self.wanted == 1)
            }
            Cell::Variable(id) if self.reading.formula.sort(id) == Sort::BOOL => (vec![0, 1], true),
            Cell::Variable(id) => {
                let (range, is_word) =
                    (self.implied.range(id), self.reading.formula.sort(id) == Sort::STRING);
                let least = 0.clamp(*range.start(), *range.end());
                let near = (0..=scope)
                    .flat_map(|step| [least + step, least - step - 1])
                    .filter(|value| range.contains(value));
                let whole = least - scope <= *range.start() && *range.end() <= least + scope;
                self.cut_short |= !whole && (!is_word || least + scope < LONGEST);
                (
                    near.filter(|&value| !is_word || value <= LONGEST).collect(),
                    whole && (!is_word || *range.end() <= LONGEST),
                )
            }
        };
        values.reverse();
        (values, if whole { Levels::default() } else { Levels::UNPROVEN })
    }

    fn assign(
        &mut self,
        cell: Cell,
        value: i64,
        depth: usize,
        allowance: &mut Allowance,
    ) -> Result<(), GaveUp> {
        match cell {
            Cell::Letter(index, _) => {
                self.reading.letters[index] = Some((value as u32, depth));
                *self.used.entry(value as u32).or_default() += 1;
            }
            Cell::Variable(id) => {
                let value = match self.reading.formula.sort(id) {
                    Sort::BOOL => Value::Bool(value == 1),
                    Sort::INT => Value::int(value),
                    _ => allowance
                        .step(self.reading.memory() + 28 * value as usize)
                        .map(|()| self.reading.blank(value as usize))?,
                };
                self.reading.set(id, value, Levels::only(depth));
            }
        }
        Ok(())
    }

    fn retract(&mut self, choice: &Choice) {
        self.reading.undo(choice.mark);
        if let Cell::Letter(index, _) = choice.cell
            && let Some((code, _)) = self.reading.letters[index].take()
        {
            self.used.entry(code).and_modify(|count| *count -= 1);
        }
    }

    /// Fills in what nothing read, and keeps the model if it is new and the evaluator accepts it.
    fn keep_model(&mut self) -> Levels {
        let (reading, formula) = (&self.reading, self.reading.formula);
        let fill =
            |&code: &u32| reading.letter(code, &mut Levels::default()).unwrap_or(self.alphabet.plainest());
        let mut evaluator = Evaluator::default();
        let mut values: Vec<Option<Value>> = vec![None; formula.len()];
        for &id in &self.nodes {
            values[id.index()] = match (formula.term(id), &reading.values[id.index()]) {
                ((Op::Variable, _), _) if let Some((term, _)) = reading.definitions.terms.get(&id) => {
                    values[term.index()].clone()
                }
                ((Op::Variable, _), Some(Value::Word(word))) => {
                    Some(Value::Word(word.iter().map(fill).collect()))
                }
                ((Op::Variable, _), value) => value.clone().or(Value::plain(formula.sort(id))),
                ((_, children), _) => evaluator.step(
                    formula,
                    id,
                    &children.iter().map(|child| &values[child.index()]).collect::<Vec<_>>(),
                ),
            };
        }
        let model: Assignment =
            self.variables.iter().filter_map(|&id| Some((id, values[id.index()].clone()?))).collect();
        if model.len() < self.variables.len()
            || Evaluator::default().holds(formula, |id| values[id.index()].clone()) != Some(true)
        {
            return Levels::EVERYTHING | Levels::UNPROVEN;
        }
        if self.seen.insert(model.iter().map(|(_, value)| format!("{value} ")).collect()) {
            self.models.push(model);
        }
        Levels::EVERYTHING
    }
}
