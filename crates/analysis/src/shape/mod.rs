//! A hash that ignores all declared names, the order of assertions, and the order of commutative arguments.
//!
//! Names get colours from where they stand, and the formula is hashed with the colours in place of the
//! names. A name that is alone in its colour is settled, so each round visits only the terms above the others.
//! A [partition](partition) numbers the names that are left. The final hash always tells all names apart, so formulas of
//! different shapes never share it by symmetry.

mod graph;
mod partition;

use foldhash::HashMap;
use graph::{Graph, Vertex};
use partition::Partition;
use smtlib::{Formula, mix};
use twox_hash::XxHash64;

/// A round is much quicker than a partition, but later rounds settle few names.
const ROUNDS: usize = 4;

struct Colouring {
    graph: Graph,
    /// The hash of each vertex under the current labels.
    hashes: Vec<u64>,
    /// For each open vertex, a hash of the vertex and of all the places where it stands.
    contexts: Vec<u64>,
    /// The names that are not settled.
    alike: Vec<Vertex>,
    /// Those names and the vertices above them, children first.
    open: Vec<Vertex>,
    is_open: Vec<bool>,
}

/// The hash of the formula that was read from `text`, in hexadecimal.
pub fn shape_hash(formula: &Formula, text: &[u8]) -> String {
    let hash = match formula.opaque {
        // Part of such a problem is in no term, so only the text tells it from another.
        Some(_) => XxHash64::oneshot(0, text),
        None => Colouring::new(Graph::of(formula)).hash(),
    };
    format!("{hash:016x}")
}

impl Colouring {
    fn new(graph: Graph) -> Colouring {
        let count = graph.labels.len();
        Colouring {
            hashes: vec![0; count],
            contexts: vec![0; count],
            alike: graph.names.clone(),
            open: (0..count as Vertex).collect(),
            is_open: vec![false; count],
            graph,
        }
    }

    fn hash(mut self) -> u64 {
        let mut shared_colours = 0;
        for round in 0.. {
            let sizes = self.settle_names();
            self.hash_open_vertices();
            if self.alike.is_empty() {
                break;
            }
            self.find_contexts();
            if sizes.len() == shared_colours || round == ROUNDS {
                Partition::new(&self.graph, &self.open, &self.is_open, &self.contexts)
                    .number_names(&mut self.graph);
                self.hash_open_vertices();
                break;
            }
            shared_colours = sizes.values().filter(|&&size| size > 1).count();
            self.alike
                .iter()
                .for_each(|&name| self.graph.labels[name as usize] = self.contexts[name as usize]);
        }

        let of_roots = self.graph.roots.iter().map(|&(root, place)| mix(self.hashes[root as usize], place));
        of_roots.fold(0, u64::wrapping_add)
    }

    /// Settles the names that are alone in their colour. Returns how many names each colour had.
    fn settle_names(&mut self) -> HashMap<u64, usize> {
        let labels = &self.graph.labels;
        let mut sizes: HashMap<u64, usize> = HashMap::default();
        self.alike.iter().for_each(|&name| *sizes.entry(labels[name as usize]).or_default() += 1);
        self.alike.retain(|&name| {
            self.is_open[name as usize] = sizes[&labels[name as usize]] > 1;
            self.is_open[name as usize]
        });
        sizes
    }

    /// Also drops the vertices from `open` whose names are all settled.
    fn hash_open_vertices(&mut self) {
        let Colouring { graph, hashes, contexts, open, is_open, .. } = self;
        open.retain(|&vertex| {
            let at = vertex as usize;
            let children = graph.children(vertex);
            let below = children.iter().map(|&child| hashes[child as usize]);
            hashes[at] = match graph.is_commutative[at] {
                true => mix(graph.labels[at], below.map(|hash| mix(hash, 1)).fold(0, u64::wrapping_add)),
                false => below.fold(graph.labels[at], mix),
            };
            contexts[at] = 0;
            is_open[at] =
                (children.is_empty() && is_open[at]) || children.iter().any(|&child| is_open[child as usize]);
            is_open[at]
        });
    }

    fn find_contexts(&mut self) {
        let Colouring { graph, hashes, contexts, open, .. } = self;
        for &(root, place) in &graph.roots {
            contexts[root as usize] = contexts[root as usize].wrapping_add(place);
        }
        for &vertex in open.iter().rev() {
            let context = mix(contexts[vertex as usize], hashes[vertex as usize]);
            contexts[vertex as usize] = context;
            for (position, &child) in graph.children(vertex).iter().enumerate() {
                contexts[child as usize] =
                    contexts[child as usize].wrapping_add(graph.place(vertex, context, position));
            }
        }
    }
}
