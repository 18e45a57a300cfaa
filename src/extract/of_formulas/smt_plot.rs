use std::collections::{BTreeSet, VecDeque};

use analysis::TermFacts;
use plot::{GREY, Graph, Mark, Vertex, shortened};
use smtlib::{Formula, NodeId, Op, Sort, add_counts};
use wording::counted;

use crate::error::Result;
use crate::extract::{Extractor, Job};
use crate::response::Response;

pub(super) const EXTRACTOR: Extractor = Extractor::new(
    "SMTPlot",
    "The syntax tree of each instance, in `trees/SET/TRACK/`. What lies past 60 nodes, or 8 arguments of one node, is folded",
    run,
);

const MOST_NODES: usize = 60;
const MOST_ARGUMENTS: usize = 8;

const SORTS: [(Sort, &str); 4] =
    [(Sort::BOOL, "Bool"), (Sort::STRING, "String"), (Sort::INT, "Int"), (Sort::REGEX, "RegLan")];

fn run(job: &Job) -> Result<Response> {
    let style = &job.style;
    job.save_each("trees", |formula, name| style.files_of(&tree(formula), "Syntax tree", name), true)
}

fn label(formula: &Formula, id: NodeId) -> String {
    let text = match (formula.op(id), formula.value(id, &mut String::new())) {
        (Op::Literal, Some(value)) => format!("\"{value}\""),
        (op, Some(indices)) if op.is_indexed() && !indices.starts_with('(') => {
            format!("{} {indices}", op.name())
        }
        (_, value) => value.unwrap_or(formula.op_name(id)).into(),
    };
    shortened(&text, 22)
}

/// Level by level, so that the top of the formula shows whole.
fn tree(formula: &Formula) -> Graph {
    let terms = TermFacts::of(formula);
    let mut graph = Graph {
        vertices: vec![Vertex::new(["assertions".into()], GREY, 0)],
        spacing: 30,
        ..Graph::default()
    };
    let assertions: Vec<NodeId> = formula.assertions().collect();
    let mut pending = VecDeque::from([(0, &assertions[..])]);
    let mut sorts = BTreeSet::new();
    while let Some((parent, children)) = pending.pop_front() {
        let row = graph.vertices[parent].row + 1;
        let wanted = children.len().min(MOST_ARGUMENTS);
        let (shown, folded) =
            children.split_at(if graph.vertices.len() + wanted <= MOST_NODES { wanted } else { 0 });
        for &child in shown {
            let sort = SORTS.iter().position(|&(sort, _)| sort == formula.sort(child)).unwrap_or(SORTS.len());
            sorts.insert(sort);
            graph.edges.push((parent, graph.vertices.len()));
            pending.push_back((graph.vertices.len(), formula.children(child)));
            graph.vertices.push(Vertex::new([label(formula, child)], Mark::nth(sort).colour, row));
        }
        if !folded.is_empty() {
            let size = folded.iter().fold(0, |size, &id| add_counts(size, terms.subtree(id).size));
            graph.vertices[parent].label.push(format!("+ {}", counted(size, "node")));
        }
    }
    let entry = |sort: usize| {
        (
            SORTS.get(sort).map_or("other sorts", |(_, name)| name).to_owned(),
            Mark::swatch(Mark::nth(sort).colour),
        )
    };
    graph.legend = sorts.into_iter().map(entry).collect();
    graph.place_as_trees();
    graph
}
