//! A hash that ignores the names of variables and the order of assertions.
//!
//! Variables get colours from where they stand, and the formula is hashed with the colours in place of
//! names. A variable that is alone in its colour is settled, so each round visits only the terms above the others.
//! Where two variables keep one colour, a walk through the DAG numbers them. The final hash always tells all
//! variables apart, so formulas of different shapes never share it by symmetry.

use std::hash::Hasher;
use std::sync::LazyLock;

use foldhash::HashMap;
use smtlib::{Command, Formula, NodeId, Op, SymbolKind};
use twox_hash::{XxHash3_64, XxHash64};

/// More rounds tell few more variables apart, and the walk deals with those that are left.
const ROUNDS: usize = 4;

/// The two halves of a product of 128 bits.
fn mix(a: u64, b: u64) -> u64 {
    let product = u128::from(a ^ 0x9E37_79B9_7F4A_7C15) * u128::from(b ^ 0xBF58_476D_1CE4_E5B9);
    product as u64 ^ (product >> 64) as u64
}

fn hash_text(seed: u64, text: &str) -> u64 {
    mix(seed, XxHash3_64::oneshot(text.as_bytes()))
}

struct Colouring<'a> {
    formula: &'a Formula,
    /// What each node is, apart from its children. That of a variable is its colour.
    labels: Vec<u64>,
    /// The hash of each term under the current labels.
    hashes: Vec<u64>,
    /// For each open term, a hash of the term and of all the places where it stands.
    contexts: Vec<u64>,
    /// The variables that are not settled.
    alike: Vec<NodeId>,
    /// Those variables and the terms above them, children first.
    open: Vec<NodeId>,
    is_open: Vec<bool>,
    /// The terms that the commands hold, each with a hash of its place in the script.
    roots: Vec<(NodeId, u64)>,
}

/// The hash of the formula that was read from `text`, in hexadecimal.
pub fn shape_hash(formula: &Formula, text: &[u8]) -> String {
    let hash = match formula.opaque {
        // Part of such a problem is in no term, so only the text tells it from another.
        Some(_) => XxHash64::oneshot(0, text),
        None => Colouring::new(formula).hash().wrapping_add(hash_datatypes(formula)),
    };
    format!("{hash:016x}")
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
    let mut roots = Vec::new();
    let mut place = XxHash64::with_seed(0);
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
    fn new(formula: &'a Formula) -> Self {
        static OPERATORS: LazyLock<Vec<u64>> =
            LazyLock::new(|| Op::ALL.iter().map(|op| hash_text(0, op.name())).collect());

        let roots = roots_with_places(formula);
        let nodes = formula.reachable(roots.iter().map(|&(id, _)| id));

        let sorts: Vec<u64> = formula.sorts.texts().map(|text| hash_text(0, text)).collect();
        let count = formula.node_count();
        let mut labels = vec![0; count];
        let mut alike = Vec::new();
        let mut buffer = String::new();
        let mut functions = vec![None; formula.symbols.len()];
        for &id in &nodes {
            let operator = OPERATORS[formula.op(id) as usize];
            let sort = formula.sort(id);
            labels[id.index()] = match formula.op(id) {
                Op::Variable | Op::Bound => {
                    alike.push(id);
                    mix(operator, sorts[sort.index()])
                }
                Op::Apply => {
                    let name = &mut functions[formula.symbol_id(id).index()];
                    let name = name.get_or_insert_with(|| XxHash3_64::oneshot(formula.name(id).as_bytes()));
                    mix(sorts[sort.index()], *name)
                }
                op if op.has_text() => hash_text(operator, formula.text(id)),
                _ => formula.value(id, &mut buffer).map_or(operator, |value| hash_text(operator, value)),
            };
        }
        let hashes = vec![0; count];
        let contexts = vec![0; count];
        let is_open = vec![false; count];
        Colouring { formula, labels, hashes, contexts, alike, open: nodes, is_open, roots }
    }

    fn hash(mut self) -> u64 {
        let mut shared_colours = 0;
        for round in 0.. {
            let sizes = self.settle_variables();
            self.hash_open_terms();
            if self.alike.is_empty() {
                break;
            }
            self.find_contexts();
            if sizes.len() == shared_colours || round == ROUNDS {
                return self.number(&sizes);
            }
            shared_colours = sizes.values().filter(|&&size| size > 1).count();
            self.alike.iter().for_each(|id| self.labels[id.index()] = self.contexts[id.index()]);
        }
        self.roots.iter().fold(0, |sum, &(id, place)| sum.wrapping_add(mix(self.hashes[id.index()], place)))
    }

    /// Settles the variables that are alone in their colour. Returns how many variables each colour had.
    fn settle_variables(&mut self) -> HashMap<u64, usize> {
        let mut sizes: HashMap<u64, usize> = HashMap::default();
        self.alike.iter().for_each(|id| *sizes.entry(self.labels[id.index()]).or_default() += 1);
        self.alike.retain(|id| {
            self.is_open[id.index()] = sizes[&self.labels[id.index()]] > 1;
            self.is_open[id.index()]
        });
        sizes
    }

    /// Also drops the terms from `open` whose variables are all settled.
    fn hash_open_terms(&mut self) {
        let Colouring { formula, labels, hashes, contexts, open, is_open, .. } = self;
        open.retain(|&id| {
            let children = formula.children(id);
            let mut hash = labels[id.index()];
            let mut stays = children.is_empty() && is_open[id.index()];
            for child in children {
                hash = mix(hash, hashes[child.index()]);
                stays |= is_open[child.index()];
            }
            hashes[id.index()] = hash;
            contexts[id.index()] = 0;
            is_open[id.index()] = stays;
            stays
        });
    }

    fn find_contexts(&mut self) {
        let Colouring { formula, hashes, contexts, open, roots, .. } = self;
        for &(id, place) in roots.iter() {
            contexts[id.index()] = contexts[id.index()].wrapping_add(place);
        }
        for &id in open.iter().rev() {
            let context = mix(contexts[id.index()], hashes[id.index()]);
            contexts[id.index()] = context;
            for (child, position) in formula.children(id).iter().zip(0..) {
                contexts[child.index()] = contexts[child.index()].wrapping_add(mix(context, position));
            }
        }
    }

    /// The edges from open terms to open terms, as the context of the edge and the parent. Those of the
    /// child `n` stand between the positions `starts[n]` and `starts[n + 1]`.
    fn edges_by_child(&self) -> (Vec<u32>, Vec<(u64, NodeId)>) {
        let edges = || {
            let all = self.open.iter().flat_map(|&parent| {
                self.formula
                    .children(parent)
                    .iter()
                    .zip(0..)
                    .map(move |(child, at)| (parent, at, child.index()))
            });
            all.filter(|&(_, _, child)| self.is_open[child])
        };
        let mut starts = vec![0_u32; self.labels.len() + 1];
        let mut total = 0;
        edges().for_each(|(_, _, child)| starts[child] += 1);
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut sorted = vec![(0, self.open[0]); total as usize];
        edges().for_each(|(parent, position, child)| {
            starts[child] -= 1;
            sorted[starts[child] as usize] = (mix(self.contexts[parent.index()], position), parent);
        });
        (starts, sorted)
    }

    /// Numbers the alike variables of each connected part in the order of a depth-first walk, which starts
    /// at the rarest colour and takes children by position and parents by context.
    fn number(mut self, sizes: &HashMap<u64, usize>) -> u64 {
        let formula = self.formula;
        let (starts, mut edges) = self.edges_by_child();
        self.alike.sort_by_cached_key(|id| (sizes[&self.labels[id.index()]], self.labels[id.index()]));

        // Part 0 holds the assertions whose variables are all settled.
        let mut parts = vec![0_u32; formula.node_count()];
        let mut sums = vec![0_u64];
        let mut pending = Vec::new();
        for &start in &self.alike {
            if parts[start.index()] != 0 {
                continue;
            }
            pending.push(start);
            let mut next = 0;
            while let Some(id) = pending.pop() {
                if parts[id.index()] != 0 {
                    continue;
                }
                parts[id.index()] = sums.len() as u32;
                if matches!(formula.op(id), Op::Variable | Op::Bound) {
                    self.labels[id.index()] = mix(self.labels[id.index()], next);
                    next += 1;
                }
                let above = &mut edges[starts[id.index()] as usize..starts[id.index() + 1] as usize];
                above.sort_unstable();
                pending.extend(above.iter().map(|&(_, parent)| parent));
                pending.extend(formula.children(id).iter().filter(|child| self.is_open[child.index()]));
            }
            sums.push(0);
        }
        self.hash_open_terms();
        for &(id, place) in &self.roots {
            let sum = &mut sums[parts[id.index()] as usize];
            *sum = sum.wrapping_add(mix(self.hashes[id.index()], place));
        }
        sums.into_iter().fold(0, |total, sum| total.wrapping_add(mix(sum, 0)))
    }
}
