//! Type-aware mutation: a subterm gives way to another of its sort, and the formula stays within its logic.

use foldhash::{HashMap, HashSet};
use rand::rngs::ChaCha8Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use smtlib::{Feature, Formula, Logic, Needs, NodeId, Op, Printer, Sort};
use twox_hash::XxHash3_64;

use crate::ranks::{Ranks, argument_sorts, is_plain_use};
use crate::replace::{is_supported, replaced};
use crate::{Action, Function, Sample};

pub(crate) const GENERATIVE: Function = Function {
    name: "Mutate",
    about: "Up to n different well-sorted mutants of each instance, within its logic. In each, one to three subterms give way \
            to an operator applied to the formula's own subterms",
    action: Action::Mutate(|formula, sample, name| mutants(formula, sample, name, Mutator::generated)),
};

pub(crate) const OPERATORS: Function = Function {
    name: "MutateOperators",
    about: "Like `Mutate`, but only swaps operators for others that take the same arguments",
    action: Action::Mutate(|formula, sample, name| mutants(formula, sample, name, Mutator::swapped)),
};

/// How often a random change may fail, or repeat a mutant, before the formula counts as exhausted.
const ATTEMPTS: usize = 40;

/// Proposes a term for the place of the given one.
type Proposal = fn(&mut Mutator, &mut Formula, NodeId) -> Option<NodeId>;

struct Mutator {
    ranks: Ranks,
    /// The terms of the parent that can stand anywhere, by sort: those without a bound variable.
    closed_terms: HashMap<Sort, Vec<NodeId>>,
    /// The stated logic, or the one that the parent needs if the stated one is too narrow or allows everything.
    logic: Logic,
    parent_needs: Needs,
    terms_against_the_letter: usize,
    random: ChaCha8Rng,
}

impl Mutator {
    fn new(parent: &Formula, seed: u64) -> Mutator {
        let mut closed_terms: HashMap<Sort, Vec<NodeId>> = HashMap::default();
        let mut is_open = vec![false; parent.node_count()];
        for id in parent.reachable(parent.assertions()) {
            let (op, children) = parent.term(id);
            is_open[id.index()] = op == Op::Bound || children.iter().any(|child| is_open[child.index()]);
            if !is_open[id.index()] {
                closed_terms.entry(parent.sort(id)).or_default().push(id);
            }
        }
        let stated = Logic::stated_in(&parent.header);
        let parent_needs = Needs::of_commands(parent);
        let is_telling = stated.covers(parent_needs) && !stated.allows(Feature::Maps);
        Mutator {
            ranks: Ranks::of(parent),
            closed_terms,
            logic: if is_telling { stated } else { Logic::named(&parent_needs.logic_name()) },
            parent_needs,
            terms_against_the_letter: parent.terms_against_the_letter(),
            random: ChaCha8Rng::seed_from_u64(seed),
        }
    }

    fn generated(&mut self, formula: &mut Formula, target: NodeId) -> Option<NodeId> {
        let random = &mut self.random;
        let rank = self.ranks.giving(formula, formula.sort(target)).choose(random)?.choose(random)?;
        // The old term or one of its arguments often stays inside the new one, which keeps the mutant close to a
        // real instance.
        let mut nearby = vec![target];
        if !formula.op(target).is_binder() {
            nearby.extend(formula.children(target));
        }
        let mut arguments = Vec::new();
        for sort in &rank.arguments {
            let near = nearby.iter().position(|&id| formula.sort(id) == *sort);
            let far = self.closed_terms.get(sort).and_then(|terms| terms.choose(random));
            arguments.push(match near {
                Some(position) if far.is_none() || random.random_bool(0.5) => nearby.remove(position),
                _ => *far?,
            });
        }
        rank.apply(formula, &arguments)
    }

    fn swapped(&mut self, formula: &mut Formula, target: NodeId) -> Option<NodeId> {
        let old = formula.op(target);
        let result = formula.sort(target);
        let arguments = formula.children(target).to_vec();
        let sorts = argument_sorts(formula, target);
        if matches!(old, Op::Apply | Op::Is) {
            let is_alike =
                |id: &&NodeId| formula.sort(**id) == result && argument_sorts(formula, **id) == sorts;
            let alike: Vec<&NodeId> = self.ranks.applications.iter().filter(is_alike).collect();
            return Some(formula.with_children(**alike.choose(&mut self.random)?, &arguments));
        }
        if !self.ranks.operators.contains(&old) {
            return None;
        }
        let indices = formula.indices(target);
        let mut fitting = self.ranks.operators.clone();
        fitting.retain(|&op| op != old && op.index_count() == indices.len() && is_plain_use(op, &sorts));
        fitting.retain(|&op| op.takes(&mut formula.sorts, &indices, &sorts) == Some(result));
        formula.try_apply(*fitting.choose(&mut self.random)?, &indices, &arguments)
    }

    /// `roots` with one random change.
    fn changed(&mut self, formula: &mut Formula, roots: &[NodeId], propose: Proposal) -> Option<Vec<NodeId>> {
        let mut targets = formula.reachable(roots.iter().copied());
        let sorts: HashSet<Sort> = self.ranks.sorts.iter().copied().collect();
        targets.retain(|&id| formula.op(id) != Op::Bound && sorts.contains(&formula.sort(id)));
        (0..ATTEMPTS).find_map(|_| {
            let target = *targets.choose(&mut self.random)?;
            let new = propose(self, formula, target)?;
            if new == target || !is_supported(formula, new) || !self.allows_alone(formula, new) {
                return None;
            }
            replaced(formula, roots, target, new)
        })
    }

    /// A quick test that spares most whole ones: whether the logic has the operator of a new term.
    fn allows_alone(&self, formula: &Formula, id: NodeId) -> bool {
        self.logic.covers(Needs::of_node(formula, id))
            && (self.logic.allows(Feature::Nonlinear) || formula.has_plain_coefficients(id))
    }

    fn is_within_logic(&self, mutant: &Formula) -> bool {
        let needs = Needs::of_commands(mutant);
        // z3 takes a factor such as `(+ 1 2)` only in a non-linear logic.
        let may_compute_factors =
            self.logic.allows(Feature::Nonlinear) || self.parent_needs.has(Feature::ComputedCoefficients);
        self.logic.covers(needs)
            && (may_compute_factors || !needs.has(Feature::ComputedCoefficients))
            && mutant.terms_against_the_letter() <= self.terms_against_the_letter
    }

    fn mutant(&mut self, parent: &Formula, propose: Proposal) -> Option<Formula> {
        let mut scratch = parent.clone();
        let mut roots: Vec<NodeId> = parent.assertions().collect();
        for _ in 0..self.random.random_range(1..=3) {
            roots = self.changed(&mut scratch, &roots, propose)?;
        }
        Some(scratch.excerpt(&roots)).filter(|mutant| self.is_within_logic(mutant))
    }
}

fn mutants(formula: Formula, Sample { count, seed }: Sample, name: &str, propose: Proposal) -> Vec<Formula> {
    let formula = formula.into_first_query();
    let parent = formula.excerpt(&formula.assertions().collect::<Vec<_>>());
    let hash = |formula: &Formula| {
        let script = Printer::new(formula).script().ok()?;
        Some(XxHash3_64::oneshot_with_seed(seed, script.as_bytes()))
    };
    // The seed comes from the text, so that an instance has the same mutants in any selection and any store.
    let parent_hash = hash(&parent);
    let mut mutator = Mutator::new(&parent, parent_hash.unwrap_or(seed));
    let mut seen = HashSet::from_iter([parent_hash, None]);
    let mut mutants = Vec::new();
    let mut misses = 0;
    while mutants.len() < count && misses < ATTEMPTS {
        misses += 1;
        if let Some(mut mutant) = mutator.mutant(&parent, propose).filter(|mutant| seen.insert(hash(mutant)))
        {
            let mut source = format!("Mutant {} of {name}, with seed {seed}.", mutants.len() + 1);
            for (_, earlier) in mutant.header.credits.extract_if(.., |(key, _)| key == ":source") {
                source += &format!("\n{earlier}");
            }
            mutant.header.credits.push((":source".into(), source));
            mutants.push(mutant);
            misses = 0;
        }
    }
    mutants
}
