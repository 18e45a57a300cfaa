//! Numbers the names that colours cannot tell apart, as programs for graph isomorphism do on their first path.
//!
//! The vertices stand in cells. A cell is split wherever its vertices differ in their neighbours in some other cell. When no
//! cell can be split, one name gets a cell of its own, and the splitting goes on. The order of the cells never depends on
//! the numbers of the vertices, and all of it takes time `m log n`.

use std::collections::VecDeque;

use smtlib::mix;

use super::graph::{Graph, Vertex};

pub(super) struct Partition {
    /// The neighbours of each vertex, each with a hash of the edge, stand from `first_edges[vertex]` on.
    first_edges: Vec<u32>,
    edges: Vec<(Vertex, u32)>,
    /// Cell after cell. A cell is known by the position at which it starts.
    order: Vec<Vertex>,
    positions: Vec<u32>,
    cells: Vec<u32>,
    /// By the start of a cell.
    ends: Vec<u32>,
    is_waiting: Vec<bool>,
    /// The cells by which others may yet be split.
    waiting: VecDeque<u32>,
    /// For each vertex, the sum of the hashes of its edges to the cell by which it is being split.
    sums: Vec<u64>,
}

impl Partition {
    /// The first cells are the `open` vertices of each of `colours`.
    pub(super) fn new(graph: &Graph, open: &[Vertex], is_open: &[bool], colours: &[u64]) -> Partition {
        let each_edge = |visit: &mut dyn FnMut(Vertex, Vertex, u32)| {
            for &parent in open {
                for (position, &child) in
                    graph.children(parent).iter().enumerate().filter(|(_, child)| is_open[**child as usize])
                {
                    visit(parent, child, graph.place(parent, 1, position) as u32 | 1);
                    visit(child, parent, graph.place(parent, 2, position) as u32 | 1);
                }
            }
        };
        let mut first_edges = vec![0; colours.len() + 1];
        each_edge(&mut |from, _, _| first_edges[from as usize] += 1);
        let mut total = 0;
        for first in &mut first_edges {
            total += *first;
            *first = total;
        }
        let mut edges = vec![(0, 0); total as usize];
        each_edge(&mut |from, to, hash| {
            first_edges[from as usize] -= 1;
            edges[first_edges[from as usize] as usize] = (to, hash);
        });
        let mut sorted = Vec::from_iter(open.iter().map(|&vertex| (colours[vertex as usize], vertex)));
        sorted.sort_unstable();
        let mut partition = Partition {
            first_edges,
            edges,
            order: sorted.iter().map(|&(_, vertex)| vertex).collect(),
            positions: vec![0; colours.len()],
            cells: vec![0; colours.len()],
            ends: vec![0; open.len()],
            is_waiting: vec![false; open.len()],
            waiting: VecDeque::new(),
            sums: vec![0; colours.len()],
        };
        let mut start = 0;
        for cell in sorted.chunk_by(|one, next| one.0 == next.0) {
            partition.make_cell(start, cell.len() as u32);
            partition.wait_for(start);
            start += cell.len() as u32;
        }
        partition
    }

    fn make_cell(&mut self, start: u32, size: u32) {
        self.ends[start as usize] = start + size;
        for position in start..start + size {
            let vertex = self.order[position as usize] as usize;
            self.positions[vertex] = position;
            self.cells[vertex] = start;
        }
    }

    fn size(&self, cell: u32) -> u32 {
        self.ends[cell as usize] - cell
    }

    fn wait_for(&mut self, cell: u32) {
        if !std::mem::replace(&mut self.is_waiting[cell as usize], true) {
            self.waiting.push_back(cell);
        }
    }

    /// Splits `cell`. `touched` are some of its vertices, with their cell and their sum, in ascending order.
    fn split(&mut self, cell: u32, touched: &[(u32, u64, Vertex)]) {
        let mut start = self.ends[cell as usize] - touched.len() as u32;
        for (target, &(.., vertex)) in (start..).zip(touched) {
            let position = self.positions[vertex as usize];
            self.positions[self.order[target as usize] as usize] = position;
            self.positions[vertex as usize] = target;
            self.order.swap(position as usize, target as usize);
        }
        let mut pieces = Vec::from_iter((start > cell).then_some(cell));
        self.ends[cell as usize] = start;
        for piece in touched.chunk_by(|one, next| one.1 == next.1) {
            self.make_cell(start, piece.len() as u32);
            pieces.push(start);
            start += piece.len() as u32;
        }
        // What the whole cell and all its other pieces do not split, the largest piece cannot split either.
        let largest = pieces.iter().copied().max_by_key(|&piece| self.size(piece));
        let spared = largest.filter(|_| !self.is_waiting[cell as usize]);
        pieces.into_iter().filter(|&piece| Some(piece) != spared).for_each(|piece| self.wait_for(piece));
    }

    fn refine(&mut self) {
        let mut touched = Vec::new();
        while let Some(cell) = self.waiting.pop_front() {
            self.is_waiting[cell as usize] = false;
            for &vertex in &self.order[cell as usize..self.ends[cell as usize] as usize] {
                let edges = self.first_edges[vertex as usize] as usize
                    ..self.first_edges[vertex as usize + 1] as usize;
                for &(neighbour, hash) in &self.edges[edges] {
                    let own_cell = self.cells[neighbour as usize];
                    if self.ends[own_cell as usize] - own_cell > 1 {
                        touched
                            .extend((self.sums[neighbour as usize] == 0).then_some((own_cell, 0, neighbour)));
                        self.sums[neighbour as usize] += u64::from(hash);
                    }
                }
            }
            touched
                .iter_mut()
                .for_each(|(_, sum, vertex)| *sum = std::mem::take(&mut self.sums[*vertex as usize]));
            touched.sort_unstable();
            for of_cell in touched.chunk_by(|one, next| one.0 == next.0) {
                let is_split = of_cell.len() as u32 != self.size(of_cell[0].0)
                    || of_cell[0].1 != of_cell[of_cell.len() - 1].1;
                if is_split {
                    self.split(of_cell[0].0, of_cell);
                }
            }
            touched.clear();
        }
    }

    /// Gives each open name of `graph` a label of its own.
    pub(super) fn number_names(mut self, graph: &mut Graph) {
        self.refine();
        for position in 0..self.order.len() as u32 {
            // An open vertex without children is a name.
            if !graph.children(self.order[position as usize]).is_empty() {
                continue;
            }
            while self.size(position) > 1 {
                let last = self.order[self.ends[position as usize] as usize - 1];
                self.split(position, &[(position, 0, last)]);
                self.refine();
            }
            let label = &mut graph.labels[self.order[position as usize] as usize];
            *label = mix(*label, position.into());
        }
    }
}
