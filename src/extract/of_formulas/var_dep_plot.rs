use analysis::{TermFacts, components};
use indexmap::IndexMap;
use plot::{GREY, Graph, Mark, Vertex, shortened};
use smtlib::{Formula, NodeId, Op};
use wording::counted;

use crate::error::Result;
use crate::extract::{Extractor, Job};
use crate::response::Response;

pub(super) const EXTRACTOR: Extractor = Extractor::new(
    "VarDepPlot",
    "The variables of each instance above the assertions that use them, coloured by component, in `dependencies/SET/TRACK/`. What lies past 24 of either is folded",
    run,
);

const MOST: usize = 24;

fn run(job: &Job) -> Result<Response> {
    let style = &job.style;
    job.save_each(
        "dependencies",
        |formula, name| style.files_of(&graph(formula), "Variables and the assertions that use them", name),
        true,
    )
}

fn graph(formula: &Formula) -> Graph {
    let terms = TermFacts::of(formula);
    let assertions = formula.assertions().collect::<Vec<_>>();
    let components = components(&terms, &assertions, |_| false);
    let colour = |component: Option<usize>| component.map_or(GREY, |index| Mark::nth(index).colour);
    let name = |id| match formula.op(id) {
        Op::Variable => shortened(&formula.symbol(formula.symbol_id(id)).name, 16),
        _ => shortened(formula.op_name(id), 16),
    };
    let mut order: Vec<usize> = (0..assertions.len().min(MOST)).collect();
    order.sort_by_key(|&index| components[index].unwrap_or(usize::MAX));

    let mut graph = Graph { spacing: 170, ..Graph::default() };
    let mut variables: IndexMap<NodeId, usize> = IndexMap::new();
    for index in order {
        let vertex = graph.vertices.len();
        let component = components[index];
        let label = [format!("#{}", index + 1), name(assertions[index])];
        graph.vertices.push(Vertex::new(label, colour(component), 1));
        graph.name_colour(
            component.map_or("no variable".into(), |index| format!("component {}", index + 1)),
            colour(component),
        );
        for id in formula
            .in_reading_order([assertions[index]])
            .into_iter()
            .filter(|&id| formula.op(id) == Op::Variable)
        {
            if variables.len() < MOST && !variables.contains_key(&id) {
                variables.insert(id, graph.vertices.len());
                graph.vertices.push(Vertex::new([name(id)], colour(component), 0));
            }
            graph.edges.extend(variables.get(&id).map(|&variable| (variable, vertex)));
        }
    }
    let all_variables = terms.live.iter().filter(|&&id| formula.op(id) == Op::Variable).count();
    for (row, noun, folded) in [
        (0, "variable", all_variables - variables.len()),
        (1, "assertion", assertions.len().saturating_sub(MOST)),
    ] {
        graph
            .vertices
            .extend((folded > 0).then(|| Vertex::new([format!("+ {}", counted(folded, noun))], GREY, row)));
    }

    // Both rows are spread over the width of the wider.
    let widths = [0, 1]
        .map(|row| graph.vertices.iter().filter(|vertex| vertex.row == row).map(Vertex::width).sum::<i32>());
    let mut used = [0, 0];
    for vertex in &mut graph.vertices {
        let row = vertex.row as usize;
        vertex.x = 12 + (used[row] + vertex.width() / 2) * widths[0].max(widths[1]) / widths[row];
        used[row] += vertex.width();
    }
    graph
}
