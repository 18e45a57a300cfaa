//! Type-aware mutation: a subterm gives way to another of its sort.

use foldhash::{HashMap, HashSet};
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use twox_hash::XxHash3_64;

use super::{Action, Arguments, Function};
use crate::smtlib::{Formula, NodeId, Op, Printer, Sort};

pub(super) const GENERATIVE: Function = Function {
    name: "Mutate",
    about: "Up to n different well-sorted mutants of each instance. In each, one to three subterms give way to an operator \
            applied to the formula's own subterms",
    action: Action::Mutate(|formula, arguments| mutants(formula, arguments, generated)),
};

pub(super) const OPERATORS: Function = Function {
    name: "MutateOperators",
    about: "Like `Mutate`, but only swaps operators for others that take the same arguments",
    action: Action::Mutate(|formula, arguments| mutants(formula, arguments, swapped)),
};

/// How often a random change may fail, or repeat a mutant, before the formula counts as exhausted.
const ATTEMPTS: usize = 40;

/// The terms of a formula that can stand anywhere, by sort: those without a bound variable.
type Pool = HashMap<Sort, Vec<NodeId>>;

/// Proposes a term for the place of the given one.
type Proposal = fn(&mut Formula, NodeId, &Pool, &mut ChaCha8Rng) -> Option<NodeId>;

fn generated(formula: &mut Formula, target: NodeId, pool: &Pool, random: &mut ChaCha8Rng) -> Option<NodeId> {
    let fitting: Vec<_> =
        Op::instances().iter().filter(|(_, _, result)| *result == formula.sort(target)).collect();
    let (op, sorts, _) = fitting.choose(random)?;
    // The old term often stays inside the new one, which keeps the mutant close to a real instance.
    let kept =
        sorts.iter().position(|&sort| sort == formula.sort(target)).filter(|_| random.random_bool(0.5));
    let argument = |(position, sort)| {
        if Some(position) == kept { Some(target) } else { pool.get(sort)?.choose(random).copied() }
    };
    let arguments = sorts.iter().enumerate().map(argument).collect::<Option<Vec<_>>>()?;
    let [least, most] = [0; 2].map(|_| random.random_range(0..4));
    Some(match op {
        Op::ReLoop => formula.indexed(*op, &format!("{least} {most}"), &arguments),
        Op::RePower => formula.indexed(*op, &least.to_string(), &arguments),
        _ => formula.apply(*op, &arguments),
    })
}

fn swapped(formula: &mut Formula, target: NodeId, _: &Pool, random: &mut ChaCha8Rng) -> Option<NodeId> {
    let (old, arguments) =
        Some(formula.term(target)).filter(|(op, _)| Op::instances().iter().any(|(known, ..)| known == op))?;
    let (sorts, arguments): (Vec<Sort>, _) =
        (arguments.iter().map(|&argument| formula.sort(argument)).collect(), arguments.to_vec());
    let fits = |op: &Op| *op != old && !op.is_indexed() && op.takes(&sorts) == Some(formula.sort(target));
    let mut fitting: Vec<Op> = Op::instances().iter().map(|&(op, ..)| op).filter(fits).collect();
    fitting.dedup();
    fitting.choose(random).map(|&op| formula.apply(op, &arguments))
}

/// `formula` with one random change.
fn changed(formula: &Formula, propose: Proposal, random: &mut ChaCha8Rng) -> Option<Formula> {
    let (mut formula, mut pool) = (formula.clone(), Pool::default());
    let (mut live, mut bound) = (formula.reachable(formula.assertions()), vec![false; formula.len()]);
    for &id in &live {
        bound[id.index()] =
            formula.op(id) == Op::Bound || formula.children(id).iter().any(|child| bound[child.index()]);
        pool.entry(formula.sort(id)).or_default().extend((!bound[id.index()]).then_some(id));
    }
    live.retain(|&id| formula.sort(id).is_evaluated() && formula.op(id) != Op::Bound);
    (0..ATTEMPTS).find_map(|_| {
        let target = *live.choose(random)?;
        let new = propose(&mut formula, target, &pool, random)
            .filter(|&new| new != target && formula.is_supported(new))?;
        formula.replaced(target, new)
    })
}

fn mutants(formula: Formula, arguments: &Arguments, propose: Proposal) -> Vec<Formula> {
    let (&[count, seed], parent) = (arguments.numbers, formula.into_first_query()) else { return Vec::new() };
    let parent = parent.excerpt(&parent.assertions().collect::<Vec<_>>());
    let hash = |formula: &Formula| {
        Printer::new(formula)
            .script()
            .ok()
            .map(|script| XxHash3_64::oneshot_with_seed(seed, script.as_bytes()))
    };
    // From the text, so that an instance has the same mutants in any selection and any store.
    let mut random = ChaCha8Rng::seed_from_u64(hash(&parent).unwrap_or(seed));
    let (mut seen, mut mutants, mut misses) = (HashSet::from_iter([hash(&parent), None]), Vec::new(), 0);
    while (mutants.len() as u64) < count && misses < ATTEMPTS {
        let first = changed(&parent, propose, &mut random);
        let mutant =
            (0..random.random_range(0..3)).fold(first, |mutant, _| changed(&mutant?, propose, &mut random));
        misses += 1;
        if let Some(mut mutant) = mutant.filter(|mutant| seen.insert(hash(mutant))) {
            let earlier = mutant
                .credits
                .extract_if(.., |(key, _)| key == ":source")
                .map(|(_, text)| format!("\n{text}"))
                .collect::<String>();
            mutant.credits.push((
                ":source".into(),
                format!("Mutant {} of {}, with seed {seed}.{earlier}", mutants.len() + 1, arguments.parent),
            ));
            mutants.push(mutant);
            misses = 0;
        }
    }
    mutants
}
