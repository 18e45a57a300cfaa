//! `Bounded`: bounded-exhaustive search with a growing scope, after Korat.
//!
//! It chooses only what the evaluation needs next, and on a failure goes back to the last choice that the
//! failing conjunct read. Proven bounds narrow lengths and integers, defined variables are computed, and
//! regexes rule out words before all their characters are known.

mod alphabet;
mod depths;
mod partial;

use alphabet::Alphabet;
use analysis::{Definitions, Implied, TermFacts, conjuncts};
use depths::Depths;
use foldhash::{HashMap, HashSet};
use partial::{Mark, PartialModel, Unknown};
use smtlib::eval::{Evaluator, Value};
use smtlib::{Formula, NodeId, Op, Sort};

use crate::{Allowance, Assignment, GaveUp};

/// A length or an integer is tried up to this far from the value nearest to zero that its bounds allow.
const WIDEST_SCOPE: i64 = 1 << 16;
const LONGEST: i64 = 1 << 20;

struct Choice {
    unknown: Unknown,
    /// The next one last.
    untried: Vec<i64>,
    /// The earlier choices that the failures of the tried values depend on.
    conflict: Depths,
    mark: Mark,
}

struct Search<'a> {
    partial: PartialModel<'a>,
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

/// A model, or `None` if there is none.
pub fn solve(formula: &Formula, allowance: &mut Allowance) -> Result<Option<Assignment>, GaveUp> {
    let (mut found, ending) = models(formula, 1, allowance);
    ending.map(|()| found.pop())
}

/// Up to `wanted` different models. Unless the search gave up, fewer means that there are no more.
pub fn models(
    formula: &Formula,
    wanted: usize,
    allowance: &mut Allowance,
) -> (Vec<Assignment>, Result<(), GaveUp>) {
    if let Some(opaque) = &formula.opaque {
        return (Vec::new(), Err(GaveUp::Because(opaque.to_string())));
    }
    let facts = TermFacts::of(formula);
    let implied = Implied::of(&facts);
    let definitions = Definitions::among(formula, &implied.truths, |_| true);
    let is_foreign = |id: &&NodeId| {
        let free_regex = formula.op(**id) == Op::Variable && formula.sort(**id) == Sort::REGEX;
        free_regex
            || !formula.op(**id).family().is_of_string_logic()
            || !formula.sort(**id).is_of_string_logic()
    };
    if let Some(&id) = facts.live.iter().find(is_foreign) {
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
        partial: PartialModel::new(formula, &definitions),
        implied: &implied,
        alphabet: Alphabet::of(formula, &facts.live),
        variables: facts.live.iter().copied().filter(|&id| formula.op(id) == Op::Variable).collect(),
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
        let start = self.partial.mark();
        let mut scope = 1;
        while scope <= WIDEST_SCOPE {
            self.cut_short = false;
            if !self.within(scope, allowance)?.meets(Depths::UNPROVEN) {
                return Ok(());
            }
            if !self.cut_short {
                return Err(GaveUp::Because(
                    "it found no model, but not every character or term can be tried".into(),
                ));
            }
            self.partial.undo(start);
            scope += (scope / 2).max(1);
        }
        Err(GaveUp::Because(format!("it found no model within a scope of {WIDEST_SCOPE}")))
    }

    /// Searches until there are enough models, or the scope is exhausted. Returns the choices that the
    /// last failure depends on.
    fn within(&mut self, scope: i64, allowance: &mut Allowance) -> Result<Depths, GaveUp> {
        loop {
            let mut conflict = match self.evaluate(allowance)? {
                Ok(Some(unknown)) => {
                    let (untried, conflict) = self.candidates(unknown, scope);
                    self.choices.push(Choice { unknown, untried, conflict, mark: self.partial.mark() });
                    Depths::only(self.choices.len() - 1)
                }
                Ok(None) => self.keep_model(),
                Err(conflict) => conflict,
            };
            if self.models.len() >= self.wanted {
                return Ok(Depths::default());
            }
            while let Some(mut choice) = self.choices.pop() {
                let depth = self.choices.len();
                self.retract(&choice);
                if conflict.meets(Depths::only(depth)) {
                    choice.conflict |= conflict.without(depth);
                    conflict = choice.conflict;
                    if let Some(value) = choice.untried.pop() {
                        self.assign(choice.unknown, value, depth, allowance)?;
                        self.choices.push(choice);
                        break;
                    }
                }
            }
            if self.choices.is_empty() {
                return Ok(conflict);
            }
        }
    }

    /// What to choose next, `None` if all conjuncts hold, or what a failure read.
    fn evaluate(&mut self, allowance: &mut Allowance) -> Result<Result<Option<Unknown>, Depths>, GaveUp> {
        let partial = &mut self.partial;
        let mut best = None;
        let mut open = false;
        let stack = self.choices.len() * 256;
        allowance.step(partial.memory() + stack)?;
        for (position, &id) in self.nodes.iter().enumerate() {
            if partial.values[id.index()].is_some() {
                continue;
            }
            partial.visit(id);
            if position % 256 == 255
                || matches!(&partial.values[id.index()], Some(Value::Word(word)) if word.len() > 4096)
            {
                allowance.step(partial.memory() + stack)?;
            }
            if partial.formula.sort(id) != Sort::BOOL {
                continue;
            }
            let Some(failures) = self.failures.get_mut(&id) else { continue };
            match (&partial.values[id.index()], partial.needs[id.index()]) {
                (Some(Value::Bool(false)), _) => {
                    *failures += 1;
                    return Ok(Err(partial.reads[id.index()]));
                }
                (Some(_), _) => {}
                (None, need) => {
                    let urgency = (matches!(need, Some(Unknown::Variable(_))), *failures);
                    if let Some(unknown) = need
                        && best.is_none_or(|(most, _)| urgency > most)
                    {
                        best = Some((urgency, unknown));
                    }
                    open = true;
                }
            }
        }
        Ok(match best {
            Some((_, unknown)) => Ok(Some(unknown)),
            None if open => Err(Depths::EVERYTHING | Depths::UNPROVEN),
            None => Ok(self.unread().filter(|_| self.wanted > 1)),
        })
    }

    /// Something that no conjunct needs. Further models may differ in it.
    fn unread(&self) -> Option<Unknown> {
        let free = |id: &&NodeId| {
            self.partial.values[id.index()].is_none() && !self.partial.definitions.terms.contains_key(id)
        };
        let letter = || {
            self.partial.letters.iter().position(Option::is_none).map(|index| Unknown::Letter(index, None))
        };
        self.variables.iter().find(free).map(|&id| Unknown::Variable(id)).or_else(letter)
    }

    /// The values to try, the first last, and `UNPROVEN` if there are others that could matter.
    fn candidates(&mut self, unknown: Unknown, scope: i64) -> (Vec<i64>, Depths) {
        let (mut values, whole): (Vec<i64>, bool) = match unknown {
            Unknown::Letter(_, compared) => {
                let (mut codes, whole) =
                    self.alphabet.candidates(|code| self.used.get(&code) > Some(&0), self.wanted);
                codes.sort_by_key(|&code| Some(code) != compared);
                (codes.into_iter().map(i64::from).collect(), whole && self.wanted == 1)
            }
            Unknown::Variable(id) if self.partial.formula.sort(id) == Sort::BOOL => (vec![0, 1], true),
            Unknown::Variable(id) => {
                let range = self.implied.range(id);
                let is_word = self.partial.formula.sort(id) == Sort::STRING;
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
        (values, if whole { Depths::default() } else { Depths::UNPROVEN })
    }

    fn assign(
        &mut self,
        unknown: Unknown,
        value: i64,
        depth: usize,
        allowance: &mut Allowance,
    ) -> Result<(), GaveUp> {
        match unknown {
            Unknown::Letter(index, _) => {
                self.partial.letters[index] = Some((value as u32, depth));
                *self.used.entry(value as u32).or_default() += 1;
            }
            Unknown::Variable(id) => {
                let value = match self.partial.formula.sort(id) {
                    Sort::BOOL => Value::Bool(value == 1),
                    Sort::INT => Value::int(value),
                    _ => {
                        allowance.step(self.partial.memory() + 28 * value as usize)?;
                        self.partial.blank(value as usize)
                    }
                };
                self.partial.set(id, value, Depths::only(depth));
            }
        }
        Ok(())
    }

    fn retract(&mut self, choice: &Choice) {
        self.partial.undo(choice.mark);
        if let Unknown::Letter(index, _) = choice.unknown
            && let Some((code, _)) = self.partial.letters[index].take()
        {
            self.used.entry(code).and_modify(|count| *count -= 1);
        }
    }

    /// Fills in what nothing read, and keeps the model if it is new and the evaluator accepts it.
    fn keep_model(&mut self) -> Depths {
        let partial = &self.partial;
        let formula = self.partial.formula;
        let fill =
            |&code: &u32| partial.letter(code, &mut Depths::default()).unwrap_or(self.alphabet.plainest());
        let mut evaluator = Evaluator::default();
        let mut values: Vec<Option<Value>> = vec![None; formula.node_count()];
        for &id in &self.nodes {
            values[id.index()] = match (formula.term(id), &partial.values[id.index()]) {
                ((Op::Variable, _), _) if let Some((term, _)) = partial.definitions.terms.get(&id) => {
                    values[term.index()].clone()
                }
                ((Op::Variable, _), Some(Value::Word(word))) => {
                    Some(Value::Word(word.iter().map(fill).collect()))
                }
                ((Op::Variable, _), value) => value.clone().or(Value::plain(formula.sort(id))),
                ((_, children), _) => {
                    let arguments: Vec<_> = children.iter().map(|child| &values[child.index()]).collect();
                    evaluator.step(formula, id, &arguments)
                }
            };
        }
        let model: Assignment =
            self.variables.iter().filter_map(|&id| Some((id, values[id.index()].clone()?))).collect();
        if model.len() < self.variables.len()
            || Evaluator::default().holds(formula, |id| values[id.index()].clone()) != Some(true)
        {
            return Depths::EVERYTHING | Depths::UNPROVEN;
        }
        if self.seen.insert(model.iter().map(|(_, value)| format!("{value} ")).collect()) {
            self.models.push(model);
        }
        Depths::EVERYTHING
    }
}
