use crate::response::Response;
use indexmap::IndexMap;
use plot::{Axis, Mark, Picture, Series, scatter};

use serde_json::json;

use super::comparison::{Comparison, Outcome, Row};
use super::{Extractor, Job, Parameter};
use crate::error::Result;
use crate::store::Kind;

pub(super) const EXTRACTOR: Extractor = Extractor {
    parameters: &[Parameter::Solver; 2],
    ..Extractor::new(
        "ScatterPlot",
        "The times of two solvers on each instance, coloured by set or by the groups of `By`, with timeouts and other failures on the border",
        run).with_groups() };

/// The legend names this many groups, the largest. The others share one mark.
const MOST_COLOURS: usize = 20;

fn run(job: &Job) -> Result<Response> {
    let comparison = job.comparison()?.common(job.progress);
    if comparison.rows.is_empty() {
        return job.nothing();
    }
    let text = |name| (name, Kind::Text);
    let columns = [
        text("name"),
        text("benchmark"),
        text("x_result"),
        ("x_seconds", Kind::Float),
        text("y_result"),
        ("y_seconds", Kind::Float),
    ];
    let result = |outcome: &Outcome| if outcome.wrong { "wrong" } else { outcome.result.name() };
    let record = |row: &Row| {
        let (x, y) = (&row.outcomes[0], &row.outcomes[1]);
        row.key.before(json!([row.name, row.set, result(x), x.seconds, result(y), y.seconds]))
    };
    let numbers = job.grouping.table(&columns, comparison.rows.iter().map(record))?;
    job.save_plot("scatter", &picture(job, &comparison, [0, 1])?, &numbers)
}

/// `pair` picks two of the solvers.
pub(super) fn picture(job: &Job, comparison: &Comparison, pair: [usize; 2]) -> Result<Picture> {
    let outcomes = || comparison.rows.iter().flat_map(|row| pair.map(|index| &row.outcomes[index]));
    let times = || outcomes().flat_map(|outcome| [outcome.solved_in(), outcome.time_limit]).flatten();
    let axis = |index: usize| Axis::seconds(&format!("{} (s)", comparison.solvers[index].0), times(), 3.0);
    let [x, y] = pair.map(|index| axis(index).with_border("unsolved"));
    let mut groups: IndexMap<String, Vec<(f64, f64)>> = IndexMap::new();
    for row in &comparison.rows {
        let times = pair.map(|index| row.outcomes[index].solved_in().unwrap_or(x.range.end));
        let label = if job.grouping.is_empty() { row.set.clone() } else { row.key.label() };
        groups.entry(label).or_default().push(times.into());
    }
    let mut others = None;
    if groups.len() > MOST_COLOURS {
        groups.sort_by_cached_key(|_, points| std::cmp::Reverse(points.len()));
        let rest = groups.split_off(MOST_COLOURS - 1);
        let name = format!("{} other groups", rest.len());
        others = Some(Series {
            name,
            mark: Mark::swatch(plot::GREY),
            points: rest.into_values().flatten().collect(),
        });
    }
    groups.sort_keys();
    let named = groups.into_iter().enumerate().map(|(index, (name, points))| Series {
        name,
        mark: Mark::nth(index),
        points,
    });
    let look = job.style.look(&format!("Solving times on {}", comparison.subject()), job.query);
    Ok(scatter(&look, &x, &y, &Vec::from_iter(named.chain(others)))?)
}
