//! A scenario in the format of ASlib, the library of algorithm selection benchmarks.

use serde_json::json;

use super::folds::{self, BY_SHAPE, FOLDS};
use super::scenario::{End, Instance, Scenario};
use crate::Result;

const STEP: &str = "structure";

/// A text as ARFF quotes it.
fn quoted(text: &str) -> String {
    let escaped = text.replace('\\', "\\\\").replace('\'', "\\'").replace('\n', "\\n").replace('\r', "\\r");
    format!("'{escaped}'")
}

/// Each row is an instance and the cells of `attributes`, which follow the two that every file has.
fn arff<'a>(
    relation: &str,
    attributes: &[String],
    rows: impl Iterator<Item = (&'a Instance, String)>,
) -> String {
    let mut text =
        format!("@RELATION {relation}\n\n@ATTRIBUTE instance_id STRING\n@ATTRIBUTE repetition NUMERIC\n");
    text.extend(attributes.iter().map(|attribute| format!("@ATTRIBUTE {attribute}\n")));
    text += "\n@DATA\n";
    text.extend(rows.map(|(instance, cells)| format!("{},1,{cells}\n", quoted(&instance.name))));
    text
}

fn runs(scenario: &Scenario, id: &str) -> String {
    let rows = scenario.instances.iter().flat_map(|instance| {
        instance.attempts.iter().zip(&scenario.solvers).map(move |(attempt, solver)| {
            let status = match attempt.end {
                End::Solved => "ok",
                End::TimedOut => "timeout",
                End::OutOfMemory => "memout",
                End::Crashed => "crash",
                End::GaveUp | End::Wrong => "other",
            };
            (instance, format!("{},{},{status}", quoted(solver), attempt.seconds.min(scenario.limit)))
        })
    });
    let attributes = [
        "algorithm STRING",
        "runtime NUMERIC",
        "runstatus {ok, timeout, memout, not_applicable, crash, other}",
    ];
    arff(&format!("ALGORITHM_RUNS_{id}"), &attributes.map(String::from), rows)
}

fn description(scenario: &Scenario, id: &str) -> Result<String> {
    let solver = |name: &String| (name.clone(), json!({ "configuration": "", "deterministic": true }));
    let description = json!({
        "scenario_id": id,
        "performance_measures": ["runtime"],
        "maximize": [false],
        "performance_type": ["runtime"],
        "algorithm_cutoff_time": scenario.limit,
        "algorithm_cutoff_memory": "?",
        "features_cutoff_time": "?",
        "features_cutoff_memory": "?",
        "features_deterministic": scenario.features,
        "features_stochastic": null,
        "number_of_feature_steps": 1,
        "feature_steps": { STEP: { "provides": scenario.features } },
        "default_steps": [STEP],
        "metainfo_algorithms": scenario.solvers.iter().map(solver).collect::<serde_json::Map<_, _>>(),
    });
    Ok(serde_norway::to_string(&description)?)
}

fn readme(scenario: &Scenario, id: &str, seed: u64) -> String {
    let instances = scenario.instances.len();
    let solvers = scenario.solvers.join(", ");
    format!(
        "Scenario: {id}\n\
Instances: {instances} SMT-LIB benchmarks, named SET:TRACK:FILE\n\
Algorithms: {solvers}\n\
Cutoff: {} s of wall time. A wrong answer and unknown have the status `other`.\n\
Features: the table `features` of smtquery, and after `table:` those of the user. Their costs are estimated from the size of the file.\n\
Folds: made with seed {seed}. Instances that differ only in layout and names share a fold.\n",
        scenario.limit
    )
}

/// The name and the content of each file. The folds are those that training with `seed` scores.
pub fn aslib(scenario: &Scenario, id: &str, seed: u64) -> Result<Vec<(&'static str, String)>> {
    scenario.check_size()?;
    // Other tools use the id in the names of their files and tables.
    let id = &id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
    let instances = scenario.all();
    let each = |relation: &str, attributes: &[String], cells: &dyn Fn(&Instance) -> String| {
        arff(
            &format!("{relation}_{id}"),
            attributes,
            instances.iter().map(|&instance| (instance, cells(instance))),
        )
    };
    let attribute =
        |name: &String| match name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            true => format!("{name} NUMERIC"),
            false => format!("{} NUMERIC", quoted(name)),
        };
    let features: Vec<String> = scenario.features.iter().map(attribute).collect();
    let values =
        |instance: &Instance| instance.features.iter().map(f64::to_string).collect::<Vec<_>>().join(",");
    let status = format!("{STEP} {{ok, timeout, memout, presolved, crash, other, unknown}}");
    let folds = folds::folds(&instances, BY_SHAPE, FOLDS, seed);
    let mut folds: Vec<(usize, usize)> =
        folds.iter().zip(1..).flat_map(|(fold, number)| fold.iter().map(move |&at| (at, number))).collect();
    folds.sort_unstable();
    Ok(vec![
        ("description.txt", description(scenario, id)?),
        ("readme.txt", readme(scenario, id, seed)),
        ("algorithm_runs.arff", runs(scenario, id)),
        ("feature_values.arff", each("FEATURE_VALUES", &features, &values)),
        ("feature_runstatus.arff", each("FEATURE_RUNSTATUS", &[status], &|_| "ok".into())),
        (
            "feature_costs.arff",
            each("FEATURE_COSTS", &[format!("{STEP} NUMERIC")], &|instance| {
                instance.feature_seconds().to_string()
            }),
        ),
        (
            "cv.arff",
            arff(
                &format!("CV_{id}"),
                &["fold NUMERIC".into()],
                folds.iter().map(|&(at, fold)| (instances[at], fold.to_string())),
            ),
        ),
    ])
}
