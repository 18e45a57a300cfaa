use datafusion::arrow::array::{BooleanArray, RecordBatch};
use datafusion::arrow::compute::filter_record_batch;
use foldhash::HashSet;
use indexmap::IndexSet;
use plot::{GREY, Graph, Mark, Vertex};
use selector::{Instance, Node, Scenario};
use wording::counted;

use super::inquiry::{Inquiry, Subject};
use crate::error::Result;
use crate::extract::standings::comparison::rounded;
use crate::extract::standings::scenario::{feature_rows, scenario};
use crate::extract::{Extractor, Job};
use crate::qlang::quoted;
use crate::response::Response;
use crate::store::{Columns, FormulaId, batch_of};

pub(super) const EXTRACTOR: Extractor = Extractor::new(
    "DecisionTree",
    "A tree of at most eight leaves that chooses a solver for the least PAR-2, drawn, and printed as QLANG conditions",
    run,
)
.of_solvers();

/// Patterns are mined for so many of the best solvers, where one takes this share of the limit more than the best there.
const MOST_MINED_SOLVERS: usize = 3;
const FAR_BEHIND: f64 = 0.1;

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

/// The patterns that set apart the instances on which one of the solvers is far from the best, each with its text.
/// `batch` has the columns of an inquiry for the instances of `scenario`, in their order.
fn telling_patterns(job: &Job, scenario: &Scenario, batch: &RecordBatch) -> Result<Vec<String>> {
    let solvers = 0..scenario.solvers.len();
    let par2 = |instance: &Instance, solver| instance.finish(solver, 0.0, scenario.limit);
    let is_behind = |instance: &Instance, solver| {
        let best = solvers.clone().map(|other| par2(instance, other)).fold(f64::INFINITY, f64::min);
        par2(instance, solver) - best > FAR_BEHIND * scenario.limit
    };
    let total = |solver| scenario.instances.iter().map(|instance| par2(instance, solver)).sum::<f64>();
    let mut best_first = Vec::from_iter(solvers.clone());
    best_first.sort_by(|&one, &other| total(one).total_cmp(&total(other)));
    let mut inquiry = Inquiry::new(job.engine, batch, &vec![false; batch.num_rows()])?;
    let mut patterns = IndexSet::new();
    for solver in best_first.into_iter().take(MOST_MINED_SOLVERS) {
        let outcomes = scenario.instances.iter().map(|instance| is_behind(instance, solver));
        inquiry.cases = inquiry.cases.with_outcomes(outcomes.collect());
        let tried = inquiry.patterns(1.0)?;
        for reason in inquiry.explanation(&tried)? {
            if let Subject::Pattern(text, _) = &reason.tried.subject {
                patterns.insert(text.clone());
            }
        }
    }
    Ok(patterns.into_iter().collect())
}

/// Gives `scenario` a first feature for each pattern that is worth a try. Returns those patterns, and the features of all
/// selected instances.
fn add_patterns(job: &Job, scenario: &mut Scenario) -> Result<(Vec<String>, Vec<Vec<f64>>)> {
    let batch = job.engine.collect(job.selection.with_content().in_order(Inquiry::columns(job.engine))?)?;
    let measured: HashSet<&str> = scenario.instances.iter().map(|instance| instance.name.as_str()).collect();
    let is_measured: BooleanArray = (0..batch.num_rows())
        .map(batch.texts("name"))
        .map(|name| name.map(|name| measured.contains(name)))
        .collect();
    let patterns = telling_patterns(job, scenario, &filter_record_batch(&batch, &is_measured)?)?;
    let formulas =
        Vec::from_iter((0..batch.num_rows()).map(batch.ints("formula")).map(|id| id.map(FormulaId)));
    let counts = patterns
        .iter()
        .map(|text| job.engine.searches.counts(text, &formulas, 1))
        .collect::<Result<Vec<_>>>()?;
    let mut features = feature_rows(&batch);
    for (row, features) in features.iter_mut().enumerate() {
        features.splice(..0, counts.iter().map(|counts| counts[row].unwrap_or(0) as f64));
    }
    scenario.features.splice(..0, patterns.iter().map(|text| format!("matches({})", quoted(text))));
    for (instance, row) in scenario.instances.iter_mut().zip(is_measured.values().set_indices()) {
        instance.features.clone_from(&features[row]);
    }
    Ok((patterns, features))
}

fn run(job: &Job) -> Result<Response> {
    let mut scenario = scenario(job.engine, &job.selection.with_content(), job.solvers, job.progress)?;
    let (patterns, all_features) = add_patterns(job, &mut scenario)?;
    let tree = selector::small_tree(&scenario);
    let mut branches = vec![Branch::default(); tree.0.len()];
    for features in all_features {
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
            for (child, operator, negation) in [(yes, "<=", "Not "), (no, ">", "")] {
                let name = &scenario.features[feature];
                let condition = match feature < patterns.len() {
                    true => format!("{negation}{name}"),
                    false => format!("{name} {operator} {at_most}"),
                };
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
