//! `Nielsen`: decides word equations by unfolding them with Levi's lemma and folding states that were seen.
//!
//! Each case makes a solution shorter or takes a variable away, so a solution is reached in finitely many steps.
//! A quadratic system never grows, so without length constraints it has finitely many states.

mod lengths;
mod simplify;
mod system;
mod translate;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use foldhash::HashMap;
use lengths::Bounds;
use smtlib::eval::{Evaluator, Value};
use smtlib::{Formula, Sort, escape};
use system::{Closed, LARGEST, Substitution, Symbol, System, is_variable};
use translate::{Variables, index, translate};

use crate::{Allowance, Assignment, GaveUp};

/// What became of a state.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Open,
    Solved,
    /// Why it has no solution.
    Refuted(&'static str),
    /// It equals the state of this number, up to renaming.
    Folded(usize),
    /// It grew too large.
    Abandoned,
}

/// A state as a picture shows it.
pub struct ShownState {
    pub parent: Option<usize>,
    /// The case that leads here.
    pub case: String,
    pub equations: Vec<[String; 2]>,
    pub fate: Fate,
}

struct State {
    parent: Option<usize>,
    /// What leads here from the parent.
    substitutions: Vec<Substitution>,
    /// Until it is unfolded, with the cases to unfold it into.
    open: Option<(System, Vec<Substitution>)>,
    /// Its number among all states, the closed ones included.
    number: usize,
    depth: usize,
}

struct Search<'a> {
    formula: &'a Formula,
    variables: Variables,
    states: Vec<State>,
    /// The smallest state first.
    pending: BinaryHeap<(Reverse<usize>, usize)>,
    /// The number of the state with each fingerprint.
    seen: HashMap<u128, usize>,
    count: usize,
    memory: usize,
    abandoned: bool,
    /// The first states, for a picture.
    shown: Vec<ShownState>,
    most_shown: usize,
}

/// A model, or `None` if there is none.
pub fn solve(formula: &Formula, allowance: &mut Allowance) -> Result<Option<Assignment>, GaveUp> {
    explore(formula, 0, allowance).0
}

/// A model or `None` if there is none, the first `most_shown` states, and how many there were in all.
pub fn explore(
    formula: &Formula,
    most_shown: usize,
    allowance: &mut Allowance,
) -> (Result<Option<Assignment>, GaveUp>, Vec<ShownState>, usize) {
    if let Some(opaque) = &formula.opaque {
        return (Err(GaveUp::Because(opaque.to_string())), Vec::new(), 0);
    }
    let (system, variables) = match translate(formula) {
        Ok(translation) => translation,
        Err(reason) => return (Err(GaveUp::Because(reason)), Vec::new(), 0),
    };
    let (states, pending, seen) = Default::default();
    let mut search = Search {
        formula,
        variables,
        states,
        pending,
        seen,
        count: 0,
        memory: 0,
        abandoned: false,
        shown: Vec::new(),
        most_shown,
    };
    (search.run(system, allowance), search.shown, search.count)
}

/// Levi's lemma on how two sides start. They differ there, and one starts with a variable.
fn cases_at_start(left: &[Symbol], right: &[Symbol], bounds: &Bounds) -> Vec<Substitution> {
    let (side, other) = if is_variable(&left[0]) { (left, right) } else { (right, left) };
    let x = side[0];
    let y = other[0];
    let (least, most) = bounds.of(side[0]);
    if is_variable(&y) {
        let empty = [x, y]
            .into_iter()
            .filter(|&variable| bounds.of(variable).0 == 0)
            .map(|variable| (variable, Vec::new()));
        let longer = [(x, y), (y, x)]
            .into_iter()
            .filter(|&(long, short)| bounds.of(long).1.is_none_or(|most| most >= bounds.of(short).0));
        return empty.chain(longer.map(|(long, short)| (long, vec![short, long]))).collect();
    }
    // Against a run of letters, all the steps are taken at once: x is a proper prefix of it, or starts with it.
    let letters = other.split(is_variable).next().unwrap_or_default();
    let fits = |length: &usize| {
        let mut following =
            side[1..].iter().take_while(|symbol| !is_variable(symbol)).zip(&letters[*length..]);
        *length as i128 >= least
            && most.is_none_or(|most| *length as i128 <= most)
            && following.all(|(a, b)| a == b)
    };
    let beyond = most.is_none_or(|most| most >= letters.len() as i128).then(|| [letters, &[x]].concat());
    (0..letters.len())
        .filter(fits)
        .map(|length| letters[..length].to_vec())
        .chain(beyond)
        .map(|word| (x, word))
        .collect()
}

/// Each end of each equation offers a case split. This is the one with the fewest cases.
fn cases(system: &System, bounds: &Bounds) -> Vec<Substitution> {
    let reversed = |word: &[Symbol]| word.iter().rev().copied().collect::<Vec<_>>();
    let ends = system.equations.iter().flat_map(|[left, right]| {
        let at_end = cases_at_start(&reversed(left), &reversed(right), bounds)
            .into_iter()
            .map(|(variable, word)| (variable, reversed(&word)));
        let variables = left.iter().chain(right).copied().filter(is_variable).count();
        [(cases_at_start(left, right, bounds), variables), (at_end.collect(), variables)]
    });
    let keeps_variable =
        |cases: &[Substitution]| cases.iter().any(|(variable, word)| word.contains(variable));
    ends.min_by_key(|(cases, variables)| (cases.len() + usize::from(keeps_variable(cases)), *variables))
        .map(|(cases, _)| cases)
        .unwrap_or_default()
}

impl Search<'_> {
    fn run(&mut self, start: System, allowance: &mut Allowance) -> Result<Option<Assignment>, GaveUp> {
        let mut model = self.reach(None, start, None, allowance)?;
        while model.is_none()
            && let Some((_, parent)) = self.pending.pop()
        {
            let Some((system, cases)) = self.states[parent].open.take() else { continue };
            self.memory -= memory(&system, &cases);
            for case in cases {
                if model.is_none() {
                    model = self.reach(Some(parent), system.clone(), Some(case), allowance)?;
                }
            }
        }
        if model.is_none() && self.abandoned {
            return Err(GaveUp::Because(
                "some states were too large, or their lengths too hard, to follow".into(),
            ));
        }
        Ok(model)
    }

    /// Adds the state that `case` leads to. Returns a model if that is solved.
    fn reach(
        &mut self,
        parent: Option<usize>,
        mut system: System,
        case: Option<Substitution>,
        allowance: &mut Allowance,
    ) -> Result<Option<Assignment>, GaveUp> {
        let mut simplified = case.iter().try_for_each(|case| system.substitute(case)).map(|()| None);
        let mut substitutions = Vec::from_iter(case);
        let before = (self.count < self.most_shown).then(|| system.clone());
        let bounds = loop {
            allowance.step(self.memory + 3 * memory(&system, &substitutions))?;
            match simplified.transpose() {
                Some(ending) => break ending,
                None => simplified = system.simplify(&mut substitutions),
            }
        };
        let number = self.count;
        let mut model = None;
        let fate = match &bounds {
            Err(Closed::Refuted(why)) => Fate::Refuted(why),
            Err(Closed::Abandoned) => Fate::Abandoned,
            Ok(_) if system.equations.is_empty() => {
                model = self.model(parent, &substitutions);
                if model.is_some() { Fate::Solved } else { Fate::Abandoned }
            }
            Ok(_) => match *self.seen.entry(system.fingerprint()).or_insert(number) {
                first if first == number => Fate::Open,
                first => Fate::Folded(first),
            },
        };
        self.count += 1;
        self.abandoned |= fate == Fate::Abandoned;
        if let Some(before) = before {
            let shown = if matches!(fate, Fate::Open | Fate::Folded(_)) { &system } else { &before };
            self.shown.push(self.show(parent, substitutions.first(), shown, fate));
        }
        if let (Fate::Open, Ok(bounds)) = (fate, bounds) {
            let cases = cases(&system, &bounds);
            let depth = parent.map_or(0, |parent| self.states[parent].depth + 1);
            self.memory += memory(&system, &cases) + memory(&System::default(), &substitutions) + 256;
            // Depth counts too, so that no endless branch keeps the search from the others.
            self.pending.push((Reverse(8 * system.size() + depth), self.states.len()));
            self.states.push(State { parent, substitutions, open: Some((system, cases)), number, depth });
        }
        Ok(model)
    }

    /// Takes the substitutions back, from a solved state to the first. `None` if the model is too large to check.
    fn model(&self, parent: Option<usize>, last: &[Substitution]) -> Option<Assignment> {
        let ancestors = std::iter::successors(parent, |&state| self.states[state].parent)
            .map(|state| &self.states[state].substitutions[..]);
        let mut words = vec![Vec::<u32>::new(); self.variables.len()];
        let mut size = 0;
        for (variable, word) in
            [last].into_iter().chain(ancestors).flat_map(|substitutions| substitutions.iter().rev())
        {
            let mut value = Vec::new();
            for &symbol in word {
                if is_variable(&symbol) {
                    value.extend(&words[index(symbol)])
                } else {
                    value.push(symbol as u32)
                }
                (size + value.len() <= LARGEST).then_some(())?;
            }
            size = size + value.len() - words[index(*variable)].len();
            words[index(*variable)] = value;
        }
        let word = |id, negative| self.variables.get_index_of(&(id, negative)).map(|index| &words[index]);
        let value = |id| match self.formula.sort(id) {
            Sort::INT => Some(Value::int(word(id, false)?.len() as i64 - word(id, true)?.len() as i64)),
            _ => Some(Value::Word(word(id, false)?[..].into())),
        };
        let model = self
            .variables
            .iter()
            .filter(|(_, negative)| !negative)
            .filter_map(|&(id, _)| Some((id, value(id)?)));
        Evaluator::default().holds(self.formula, value)?.then(|| model.collect())
    }

    fn show(
        &self,
        parent: Option<usize>,
        case: Option<&Substitution>,
        system: &System,
        fate: Fate,
    ) -> ShownState {
        let part = |run: &[Symbol]| {
            if is_variable(&run[0]) {
                return self.formula.name(self.variables[index(run[0])].0).to_owned();
            }
            let mut text = String::new();
            escape(&run.iter().map(|&letter| letter as u32).collect::<Vec<_>>(), &mut text);
            format!("\"{text}\"")
        };
        let show = |word: &[Symbol]| {
            let parts: Vec<String> =
                word.chunk_by(|a, b| !is_variable(a) && !is_variable(b)).map(part).collect();
            if word.is_empty() { "ε".into() } else { parts.join(" ") }
        };
        ShownState {
            parent: parent.map(|parent| self.states[parent].number),
            case: parent
                .and(case)
                .map(|(variable, word)| format!("{} → {}", show(&[*variable]), show(word)))
                .unwrap_or_default(),
            equations: system.equations.iter().map(|[left, right]| [show(left), show(right)]).collect(),
            fate,
        }
    }
}

fn memory(system: &System, substitutions: &[Substitution]) -> usize {
    system.memory() + substitutions.iter().map(|(_, word)| 48 + 4 * word.len()).sum::<usize>()
}
