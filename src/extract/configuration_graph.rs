//! Draws the configurations of a supercompiled program.

use std::path::Path;

use plot::{GREY, Graph, Mark, Vertex, shortened};
use supercompiler::{Shown, ShownKind};
use wording::counted;

use super::{Image, Style};
use crate::error::{Error, Result};

/// A picture shows no more than this. A DOT file has everything.
const MOST_BOXES: usize = 60;
const MOST_CONSTRAINTS: usize = 4;
const MOST_CHARACTERS: usize = 44;

/// The content of the file at `path`, in the format that its name gives.
pub(crate) fn draw_configurations(boxes: &[Shown], path: &Path, title: &str) -> Result<Vec<u8>> {
    let image = match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
        "svg" => Image::Svg,
        "png" => Image::Png,
        "pdf" => Image::Pdf,
        "dot" | "gv" => return Ok(graph(boxes, usize::MAX, usize::MAX).dot(title).into_bytes()),
        _ => return Err(Error::Usage("the name of the graph must end in .svg, .png, .pdf or .dot".into())),
    };
    let shown = &boxes[..boxes.len().min(MOST_BOXES)];
    let subtitle = match boxes.len() - shown.len() {
        0 => String::new(),
        _ => format!("The first {MOST_BOXES} of {}", counted(boxes.len(), "configuration")),
    };
    let style = Style { image, ..Style::default() };
    let picture = graph(shown, MOST_CONSTRAINTS, MOST_CHARACTERS).picture(&style.look(title, &subtitle))?;
    Ok(style.encode(&picture)?.1)
}

fn graph(boxes: &[Shown], most_constraints: usize, most_characters: usize) -> Graph {
    let mut graph = Graph { spacing: 26, ..Graph::default() };
    for (number, Shown { parent, case, expression, constraints, kind }) in boxes.iter().enumerate() {
        let (name, colour) = match kind {
            ShownKind::Configuration => ("configuration", Mark::nth(0).colour),
            ShownKind::False => ("false", Mark::nth(1).colour),
            ShownKind::Folded(_) => ("folded", Mark::nth(3).colour),
            ShownKind::Result => ("result", GREY),
        };
        let fold = if let ShownKind::Folded(general) = *kind { Some(general) } else { None };
        let more = constraints.len().checked_sub(most_constraints).filter(|&more| more > 0);
        let lines = [format!("#{} {case}", number + 1), expression.clone()]
            .into_iter()
            .chain(constraints.iter().take(most_constraints).cloned())
            .chain(more.map(|more| format!("+ {}", counted(more, "constraint"))))
            .chain(fold.map(|general| format!("folds into #{}", general + 1)));
        let row = parent.map_or(0, |parent| graph.vertices[parent].row + 1);
        graph.vertices.push(Vertex::new(
            lines.map(|line| shortened(line.trim(), most_characters)),
            colour,
            row,
        ));
        graph.edges.extend(parent.map(|parent| (parent, number)));
        graph.arrows.extend(fold.map(|general| (number, general)));
        graph.name_colour(name.into(), colour);
    }
    graph.place_as_trees();
    graph
}
