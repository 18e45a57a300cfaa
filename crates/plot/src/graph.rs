//! Boxes in rows with lines between them, as a picture and as DOT.

use std::fmt::Write;

use plotters::prelude::{Color, PathElement, Polygon, RGBColor, Rectangle, WHITE};
use plotters::style::text_anchor::HPos;

use crate::frame::{Frame, Look, Picture, marks};
use crate::picture::{Mark, text, width};
use crate::{Result, printable};

const TEXT: i32 = 13;
const LINE: i32 = 18;
const GAP: i32 = 12;

pub struct Vertex {
    /// Its lines.
    pub label: Vec<String>,
    pub colour: RGBColor,
    pub row: i32,
    /// Of its middle, in pixels.
    pub x: i32,
}

impl Vertex {
    pub fn new(label: impl IntoIterator<Item = String>, colour: RGBColor, row: i32) -> Vertex {
        Vertex { label: label.into_iter().collect(), colour, row, x: 0 }
    }

    /// With the space around it.
    pub fn width(&self) -> i32 {
        self.label.iter().map(|line| width(line, TEXT)).max().unwrap_or(0) + 14 + GAP
    }
}

#[derive(Default)]
pub struct Graph {
    pub vertices: Vec<Vertex>,
    /// Each from a higher row to a lower one.
    pub edges: Vec<(usize, usize)>,
    /// Further edges between any two vertices. They take no part in the layout.
    pub arrows: Vec<(usize, usize)>,
    pub legend: Vec<(String, Mark)>,
    /// The pixels between two rows.
    pub spacing: i32,
}

impl Graph {
    /// Adds an entry to the legend, unless it is there.
    pub fn name_colour(&mut self, name: String, colour: RGBColor) {
        self.legend.extend(Some((name, Mark::swatch(colour))).filter(|entry| !self.legend.contains(entry)));
    }

    /// Places a forest whose parents come before their children, each parent above the middle of its subtree.
    pub fn place_as_trees(&mut self) {
        let mut children = vec![Vec::new(); self.vertices.len()];
        self.edges.iter().for_each(|&(parent, child)| children[parent].push(child));
        let mut spans = vec![0; self.vertices.len()];
        for (index, vertex) in self.vertices.iter().enumerate().rev() {
            spans[index] = vertex.width().max(children[index].iter().map(|&child| spans[child]).sum());
        }
        let mut free = GAP;
        for index in 0..self.vertices.len() {
            if self.vertices[index].row == 0 {
                self.vertices[index].x = free + spans[index] / 2;
                free += spans[index];
            }
            let mut left =
                self.vertices[index].x - children[index].iter().map(|&child| spans[child]).sum::<i32>() / 2;
            for &child in &children[index] {
                self.vertices[child].x = left + spans[child] / 2;
                left += spans[child];
            }
        }
    }

    pub fn picture(&self, look: &Look) -> Result<Picture> {
        let height = |vertex: &Vertex| LINE * vertex.label.len() as i32 + 8;
        let row_height = self.vertices.iter().map(height).max().unwrap_or(0) + self.spacing;
        let top = |vertex: &Vertex| GAP + vertex.row * row_height;
        let most = |edge: &dyn Fn(&Vertex) -> i32| self.vertices.iter().map(edge).max().unwrap_or(0) + GAP;
        let size =
            (most(&|vertex| vertex.x + vertex.width() / 2), most(&|vertex| top(vertex) + height(vertex)));
        Frame { look, legend: marks(self.legend.clone()), size, stretches: false }.around(|area| {
            for (from, to) in self.edges.iter().map(|&(from, to)| (&self.vertices[from], &self.vertices[to]))
            {
                area.draw(&PathElement::new(
                    [(from.x, top(from) + height(from)), (to.x, top(to))],
                    from.colour.mix(0.8),
                ))?;
            }
            for (from, to) in self.arrows.iter().map(|&(from, to)| (&self.vertices[from], &self.vertices[to]))
            {
                // From side to side, bowed outwards.
                let side = if from.x < to.x { -1 } else { 1 };
                let [start, end] = [from, to].map(|vertex| {
                    (vertex.x + side * (vertex.width() - GAP) / 2, top(vertex) + height(vertex) / 2)
                });
                let bow = (side * (side * start.0).max(side * end.0) + side * 2 * GAP, end.1);
                let along = |t: i32, [a, b, c]: [i32; 3]| {
                    (a * (16 - t) * (16 - t) + 2 * b * t * (16 - t) + c * t * t) / 256
                };
                let curve: Vec<_> = (0..=16)
                    .map(|t| (along(t, [start.0, bow.0, end.0]), along(t, [start.1, bow.1, end.1])))
                    .collect();
                area.draw(&PathElement::new(curve, from.colour.stroke_width(2)))?;
                area.draw(&Polygon::new(
                    [end, (end.0 + side * 10, end.1 - 5), (end.0 + side * 10, end.1 + 5)],
                    from.colour.filled(),
                ))?;
            }
            for vertex in &self.vertices {
                let half = (vertex.width() - GAP) / 2;
                let corners =
                    [(vertex.x - half, top(vertex)), (vertex.x + half, top(vertex) + height(vertex))];
                for style in [WHITE.filled(), vertex.colour.mix(0.15).filled(), vertex.colour.stroke_width(2)]
                {
                    area.draw(&Rectangle::new(corners, style))?;
                }
                for (line, index) in vertex.label.iter().zip(0..) {
                    text(
                        area,
                        line,
                        (vertex.x, top(vertex) + 5 + LINE * index + LINE / 2),
                        TEXT,
                        HPos::Center,
                    )?;
                }
            }
            Ok(())
        })
    }

    pub fn dot(&self, title: &str) -> String {
        let escaped =
            |text: &str| printable(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
        let mut dot = format!(
            "digraph {{\n  label=\"{}\";\n  labelloc=t;\n  ordering=out;\n  node [shape=box];\n",
            escaped(title)
        );
        for (index, Vertex { label, colour: RGBColor(red, green, blue), .. }) in
            self.vertices.iter().enumerate()
        {
            let label = label.iter().map(|line| escaped(line)).collect::<Vec<_>>().join("\\n");
            _ = writeln!(dot, "  n{index} [label=\"{label}\", color=\"#{red:02x}{green:02x}{blue:02x}\"];");
        }
        self.edges.iter().for_each(|(from, to)| _ = writeln!(dot, "  n{from} -> n{to};"));
        self.arrows
            .iter()
            .for_each(|(from, to)| _ = writeln!(dot, "  n{from} -> n{to} [style=dashed, constraint=false];"));
        dot + "}\n"
    }
}
