//! A hash that ignores the names of variables and the order of assertions.
//!
//! Variables get colours from where they stand, and the formula is hashed with the colours in place of
//! names. Where two variables keep one colour, a walk through the DAG numbers them. The final hash
//! always tells all variables apart, so formulas of different shapes never share it by symmetry.

use std::borrow::Cow;
use std::hash::Hasher;
use std::sync::LazyLock;

use foldhash::HashMap;
use smtlib::{Command, Formula, NodeId, Op, SymbolKind};
use twox_hash::XxHash64;

use crate::TermFacts;

/// More rounds tell few more variables apart, and the walk deals with those that are left.
const ROUNDS: usize = 4;

fn mix(a: u64, b: u64) -> u64 {
    let x = (a.rotate_left(23) ^ b).wrapping_add(0x9E37_79B9_7F4A_7C15).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let x = (x ^ x >> 31).wrapping_mul(0x94D0_49BB_1331_11EB);
    x ^ x >> 29
}

fn hash_text(seed: u64, text: &str) -> u64 {
    XxHash64::oneshot(seed, text.as_bytes())
}

struct Colouring<'a> {
    formula: &'a Formula,
    /// The nodes that the roots reach, children first.
    nodes: Cow<'a, [NodeId]>,
    /// What each node is, apart from its children and any variable name.
    labels: Vec<u64>,
    /// The hash of each term under the current labels.
    hashes: Vec<u64>,
    /// The terms that the commands hold, each with a hash of its place in the script.
    roots: Vec<(NodeId, u64)>,
}

/// The hash of the formula that was read from `text`.
pub(crate) fn hash(terms: &TermFacts, text: &[u8]) -> u64 {
    // Part of such a problem is in no term, so only the text tells it from another.
    if terms.formula.has_unknown_constraints {
        return XxHash64::oneshot(0, text);
    }
    Colouring::new(terms).hash().wrapping_add(hash_datatypes(terms.formula))
}

/// Whether `(distinct a b c)` can hold depends on the constructors of their sort, though no term shows those.
fn hash_datatypes(formula: &Formula) -> u64 {
    let mut sum = 0_u64;
    for constructor in formula.symbols.iter().filter(|symbol| symbol.kind == SymbolKind::Constructor) {
        let mut hash = hash_text(hash_text(0, formula.sorts.text(constructor.sort)), &constructor.name);
        for selector in constructor.members.iter().map(|&id| formula.symbol(id)) {
            hash = hash_text(hash_text(hash, &selector.name), formula.sorts.text(selector.sort));
        }
        sum = sum.wrapping_add(hash);
    }
    sum
}

/// The place of an assertion or an assumption is the scopes and queries before it. That of a parameter or the
/// body of a recursive function is its name.
fn roots_with_places(formula: &Formula) -> Vec<(NodeId, u64)> {
    let (mut roots, mut place) = (Vec::new(), XxHash64::with_seed(0));
    for command in &formula.commands {
        match command {
            Command::Assert(id) => roots.push((*id, place.finish())),
            Command::Push(scopes) => place.write(format!("push {scopes}").as_bytes()),
            Command::Pop(scopes) => place.write(format!("pop {scopes}").as_bytes()),
            Command::Reset { .. } => place.write(b"reset"),
            Command::Check { assumptions, .. } => {
                roots.extend(assumptions.iter().map(|&id| (id, hash_text(place.finish(), "assume"))));
                place.write(b"check");
            }
            Command::DefineRecursive(group) => {
                for definition in &formula.recursive_groups[*group as usize] {
                    let name = hash_text(0, &formula.symbol(definition.function).name);
                    let parts = definition.parameters.iter().chain([&definition.body]);
                    roots.extend(parts.zip(0..).map(|(&id, position)| (id, mix(name, position))));
                }
            }
            _ => {}
        }
    }
    roots
}

impl<'a> Colouring<'a> {
    fn new(terms: &'a TermFacts<'a>) -> Self {
        static OPERATORS: LazyLock<Vec<u64>> =
            LazyLock::new(|| Op::ALL.iter().map(|op| hash_text(0, op.name())).collect());
        let formula = terms.formula;
        let roots = roots_with_places(formula);
        let nodes = if roots.iter().all(|&(id, _)| terms.occurrences(id) > 0) {
            Cow::Borrowed(&terms.live[..])
        } else {
            Cow::Owned(formula.reachable(roots.iter().map(|&(id, _)| id)))
        };
        let sorts: Vec<u64> = formula.sorts.texts().map(|text| hash_text(0, text)).collect();
        let (mut labels, mut buffer) = (vec![0; formula.node_count()], String::new());
        for &id in nodes.iter() {
            let (operator, sort) = (OPERATORS[formula.op(id) as usize], formula.sort(id));
            labels[id.index()] = match formula.op(id) {
                Op::Variable | Op::Bound => hash_text(operator, formula.sorts.text(sort)),
                Op::Apply => hash_text(sorts[sort.index()], formula.name(id)),
                op if op.has_text() => hash_text(operator, formula.text(id)),
                _ => formula.value(id, &mut buffer).map_or(operator, |value| hash_text(operator, value)),
            };
        }
        Colouring { formula, nodes, labels, hashes: vec![0; formula.node_count()], roots }
    }

    fn hash(mut self) -> u64 {
        let is_variable = |id: &NodeId| matches!(self.formula.op(*id), Op::Variable | Op::Bound);
        let variables: Vec<NodeId> = self.nodes.iter().copied().filter(is_variable).collect();
        let mut colours = 0;
        for round in 0.. {
            self.hash_terms();
            // How many variables have each colour.
            let mut sizes: HashMap<u64, usize> = HashMap::default();
            variables.iter().for_each(|id| *sizes.entry(self.labels[id.index()]).or_default() += 1);
            if sizes.len() == variables.len() {
                break;
            }
            let contexts = self.contexts();
            if sizes.len() == colours || round == ROUNDS {
                return self.number(variables, &sizes, &contexts);
            }
            colours = sizes.len();
            variables.iter().for_each(|id| self.labels[id.index()] = contexts[id.index()]);
        }
        self.roots.iter().fold(0, |sum, &(id, place)| sum.wrapping_add(mix(self.hashes[id.index()], place)))
    }

    fn hash_terms(&mut self) {
        for &id in self.nodes.iter() {
            let children = self.formula.children(id).iter();
            self.hashes[id.index()] =
                children.fold(self.labels[id.index()], |hash, child| mix(hash, self.hashes[child.index()]));
        }
    }

    /// For each node a hash of its term and of all the places where it stands.
    fn contexts(&self) -> Vec<u64> {
        let mut contexts = vec![0_u64; self.labels.len()];
        for &(id, place) in &self.roots {
            contexts[id.index()] = contexts[id.index()].wrapping_add(place);
        }
        for &id in self.nodes.iter().rev() {
            let own = mix(contexts[id.index()], self.hashes[id.index()]);
            contexts[id.index()] = own;
            for (position, child) in self.formula.children(id).iter().enumerate() {
                contexts[child.index()] = contexts[child.index()].wrapping_add(mix(own, position as u64));
            }
        }
        contexts
    }

    /// Numbers the variables of each connected part in the order of a depth-first walk, which starts
    /// at the rarest colour and takes children by position and parents by context.
    fn number(mut self, mut variables: Vec<NodeId>, sizes: &HashMap<u64, usize>, contexts: &[u64]) -> u64 {
        let (formula, is_ground) = (self.formula, self.formula.ground_nodes());
        let open = |id: &&NodeId| !is_ground[id.index()];
        // Each edge to a term that is not ground: the child, the context of the edge, and the parent.
        let mut edges: Vec<(NodeId, u64, NodeId)> = Vec::new();
        for &parent in self.nodes.iter() {
            let children = formula.children(parent).iter().enumerate().filter(|(_, child)| open(child));
            edges.extend(
                children.map(|(position, &child)| {
                    (child, mix(contexts[parent.index()], position as u64), parent)
                }),
            );
        }
        edges.sort_unstable();
        variables.sort_by_cached_key(|id| (sizes[&self.labels[id.index()]], self.labels[id.index()]));

        // Part 0 holds the ground assertions.
        let (mut parts, mut sums) = (vec![0; formula.node_count()], vec![0_u64]);
        for start in variables {
            if parts[start.index()] != 0 {
                continue;
            }
            let (mut pending, mut next) = (vec![start], 0);
            while let Some(id) = pending.pop() {
                if parts[id.index()] == 0 {
                    parts[id.index()] = sums.len();
                    if matches!(formula.op(id), Op::Variable | Op::Bound) {
                        self.labels[id.index()] = mix(self.labels[id.index()], next);
                        next += 1;
                    }
                    let above = edges[edges.partition_point(|edge| edge.0 < id)..]
                        .iter()
                        .take_while(|edge| edge.0 == id);
                    pending.extend(
                        above.map(|edge| edge.2).chain(formula.children(id).iter().filter(open).copied()),
                    );
                }
            }
            sums.push(0);
        }
        self.hash_terms();
        for &(id, place) in &self.roots {
            let sum = &mut sums[parts[id.index()]];
            *sum = sum.wrapping_add(mix(self.hashes[id.index()], place));
        }
        sums.into_iter().fold(0, |total, sum| total.wrapping_add(mix(sum, 0)))
    }
}
