use plot::{GREY, Graph, Mark, Vertex};
use selector::Node;
use wording::counted;

use crate::error::Result;
use crate::extract::standings::comparison::rounded;
use crate::extract::standings::scenario::{feature_columns, feature_rows, scenario};
use crate::extract::{Extractor, Job};
use crate::response::Response;
use crate::store::batch_of;

pub(super) const EXTRACTOR: Extractor = Extractor::new(
    "DecisionTree",
    "A tree of at most eight leaves that chooses a solver for the least PAR-2, drawn, and printed as QLANG conditions",
    run,
)
.of_solvers();

/// What is known of one node of the tree.
#[derive(Clone, Default)]
struct Branch {
    /// The conditions on the way from the root.
    conditions: Vec<String>,
    /// The selected instances that come here, with or without results.
    instances: usize,
    measured: usize,
    /// Of the chosen solver on the measured instances of a leaf.
    par2: f64,
}

rows::row! {
    struct Leaf<'a> {
        solver: &'a str,
        instances: usize,
        measured: usize,
        par2: f64,
        rule: String,
    }
}

fn run(job: &Job) -> Result<Response> {
    let scenario = scenario(job.engine, job.selection, job.solvers, job.progress)?;
    let tree = selector::small_tree(&scenario);
    let mut branches = vec![Branch::default(); tree.0.len()];
    for features in feature_rows(
        &job.engine.collect(job.selection.with_content().rows()?.project(feature_columns(job.engine))?)?,
    ) {
        tree.path(&features).for_each(|node| branches[node].instances += 1);
    }
    for instance in &scenario.instances {
        for node in tree.path(&instance.features) {
            branches[node].measured += 1;
            branches[node].par2 +=
                tree.0[node].choice().map_or(0.0, |solver| instance.finish(solver, 0.0, scenario.limit));
        }
    }
    let mut graph = Graph { spacing: 36, ..Graph::default() };
    let mut rules = Vec::new();
    for (index, node) in tree.0.iter().enumerate() {
        let Branch { conditions, instances, measured, par2 } = branches[index].clone();
        let mut label =
            vec![conditions.last().map_or("all", String::as_str).to_owned(), counted(measured, "instance")];
        if let Node::Split { feature, at_most, yes, no } = *node {
            for (child, operator) in [(yes, "<="), (no, ">")] {
                let condition = format!("{} {operator} {at_most}", scenario.features[feature]);
                branches[child].conditions = [&conditions[..], &[condition]].concat();
                graph.edges.push((index, child));
            }
        }
        let colour = node.choice().map_or(GREY, |solver| Mark::nth(solver).colour);
        if let Some(solver) = node.choice().map(|solver| &scenario.solvers[solver]) {
            let rule = if conditions.is_empty() { "True".into() } else { conditions.join(" And ") };
            rules.push(Leaf { solver, instances, measured, par2: rounded(par2), rule });
            label.push(format!("use {solver}"));
            graph.name_colour(solver.clone(), colour);
        }
        graph.vertices.push(Vertex::new(label, colour, conditions.len() as i32));
    }
    graph.place_as_trees();
    let mut response = Response::of_batch(batch_of::<Leaf>(rules)?);

    for (suffix, content) in job.style.files_of(&graph, "Which solver to use", &job.query.text)? {
        let path = job.files.write(&[&format!("decision-tree{suffix}")], &content)?;
        job.progress.note(&format!("Wrote {}", path.display()));
        response.files.push(path);
    }
    Ok(response)
}
