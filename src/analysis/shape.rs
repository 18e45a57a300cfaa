//! A hash that ignores the names of variables and the order of assertions.
//!
//! Variables get colours from where they stand, and the formula is hashed with the colours in place of
//! names. Where two variables keep one colour, a walk through the DAG numbers them. The final hash
//! always tells all variables apart, so formulas of different shapes never share it by symmetry.

use std::hash::Hasher;

use foldhash::HashMap;
use twox_hash::XxHash64;

use super::Survey;
use crate::smtlib::{Command, NodeId, Op};

/// More rounds tell few more variables apart, and the walk deals with those that are left.
const ROUNDS: usize = 4;

fn mix(a: u64, b: u64) -> u64 {
    let x = (a.rotate_left(23) ^ b).wrapping_add(0x9E37_79B9_7F4A_7C15).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let x = (x ^ x >> 31).wrapping_mul(0x94D0_49BB_1331_11EB);
    x ^ x >> 29
}

struct Colouring<'a> {
    survey: &'a Survey<'a>,
    /// What each node is, apart from its children and any variable name.
    labels: Vec<u64>,
    /// The hash of each term under the current labels.
    hashes: Vec<u64>,
    /// The assertions, each with a hash of the scopes and checks before it.
    roots: Vec<(NodeId, u64)>,
}

pub(super) fn hash(survey: &Survey) -> u64 {
    let formula = survey.formula;
    let variables: Vec<NodeId> = survey
        .live
        .iter()
        .copied()
        .filter(|&id| matches!(formula.op(id), Op::Variable | Op::Bound))
        .collect();
    let mut colouring = Colouring::new(survey);
    let mut classes = 0;
    for round in 0.. {
        colouring.hash_terms();
        let mut sizes: HashMap<u64, usize> = HashMap::default();
        variables.iter().for_each(|id| *sizes.entry(colouring.labels[id.index()]).or_default() += 1);
        if sizes.len() == variables.len() {
            break;
        }
        let contexts = colouring.contexts();
        if sizes.len() == classes || round == ROUNDS {
            return colouring.number(variables, &sizes, &contexts);
        }
        classes = sizes.len();
        variables.iter().for_each(|id| colouring.labels[id.index()] = contexts[id.index()]);
    }
    colouring
        .roots
        .iter()
        .fold(0, |sum, &(id, place)| sum.wrapping_add(mix(colouring.hashes[id.index()], place)))
}

impl<'a> Colouring<'a> {
    fn new(survey: &'a Survey<'a>) -> Self {
        let formula = survey.formula;
        let bytes = |seed, text: &str| XxHash64::oneshot(seed, text.as_bytes());
        static NAMES: std::sync::LazyLock<Vec<u64>> = std::sync::LazyLock::new(|| {
            Op::ALL.iter().map(|op| XxHash64::oneshot(0, op.name().as_bytes())).collect()
        });
        let (mut labels, mut buffer) = (vec![0; formula.len()], String::new());
        for &id in &survey.live {
            let name = NAMES[formula.op(id) as usize];
            labels[id.index()] = match formula.op(id) {
                Op::Variable | Op::Bound => bytes(name, formula.sorts.text(formula.sort(id))),
                Op::Theory => bytes(name, formula.text(id)),
                _ => formula.value(id, &mut buffer).map_or(name, |value| bytes(name, value)),
            };
        }
        let (mut roots, mut place) = (Vec::new(), XxHash64::with_seed(0));
        for command in &formula.commands {
            match command {
                Command::Assert(id) => roots.push((*id, place.finish())),
                Command::Push(scopes) => place.write(format!("push {scopes}").as_bytes()),
                Command::Pop(scopes) => place.write(format!("pop {scopes}").as_bytes()),
                Command::Check { .. } | Command::Reset { .. } => place.write(b"check"),
                _ => {}
            }
        }
        Colouring { survey, labels, hashes: vec![0; formula.len()], roots }
    }

    fn hash_terms(&mut self) {
        for &id in &self.survey.live {
            let children = self.survey.formula.children(id).iter();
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
        for &id in self.survey.live.iter().rev() {
            let own = mix(contexts[id.index()], self.hashes[id.index()]);
            contexts[id.index()] = own;
            for (position, child) in self.survey.formula.children(id).iter().enumerate() {
                contexts[child.index()] = contexts[child.index()].wrapping_add(mix(own, position as u64));
            }
        }
        contexts
    }

    /// Numbers the variables of each connected part in the order of a depth-first walk, which starts
    /// at the rarest colour and takes children by position and parents by context.
    fn number(mut self, mut variables: Vec<NodeId>, sizes: &HashMap<u64, usize>, contexts: &[u64]) -> u64 {
        let (survey, formula) = (self.survey, self.survey.formula);
        let open = |id: &&NodeId| !survey.is_ground(**id);
        let mut edges: Vec<(NodeId, u64, NodeId)> = Vec::new();
        for &parent in &survey.live {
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
        let (mut parts, mut sums) = (vec![0; formula.len()], vec![0_u64]);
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
