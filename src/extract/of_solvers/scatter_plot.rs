use indexmap::IndexMap;
use plot::{Axis, Links, Mark, Picture, Series, scatter};
use results::Standing;

use crate::error::Result;
use crate::extract::standings::comparison::{Comparison, Performance, Row};
use crate::extract::{Extractor, Job, Need, Parameter};
use crate::response::Response;

pub(super) const EXTRACTOR: Extractor = Extractor {
    parameters: &[Parameter::Solver; 2],
 needs: &[Need::Results],
    ..Extractor::new(
        "ScatterPlot",
        "The times of two solvers on each instance, coloured by set or by the groups of `By`, with timeouts and other failures on the border",
        run).with_groups() };

/// The legend names this many groups, the largest. The others share one mark.
const MOST_COLOURS: usize = 20;

/// An address must stay short enough for a server to take it.
const MOST_LINKED: usize = 100;

rows::row! {
    struct Point<'a> {
        name: &'a str,
        benchmark: &'a str,
        x_result: &'a str,
        x_seconds: Option<f64>,
        y_result: &'a str,
        y_seconds: Option<f64>,
    }
}

fn run(job: &Job) -> Result<Response> {
    let comparison = job.comparison()?.common(job.progress);
    if comparison.rows.is_empty() {
        return job.nothing();
    }
    let result = |outcome: &Performance| match outcome.standing() {
        Standing::Wrong | Standing::Disputed => outcome.standing().name(),
        Standing::Correct | Standing::Unsolved => outcome.result.name(),
    };
    let points = comparison.rows.iter().map(|row| {
        let [x, y] = [0, 1].map(|side| &row.outcomes[side]);
        let point = Point {
            name: &row.name,
            benchmark: &row.set,
            x_result: result(x),
            x_seconds: x.seconds,
            y_result: result(y),
            y_seconds: y.seconds,
        };
        (&*row.key, point)
    });
    let numbers = job.grouping.table(points)?;

    job.save_plot("scatter", &picture(job, &comparison, [0, 1])?, &numbers)
}

/// `pair` picks two of the solvers.
pub(super) fn picture(job: &Job, comparison: &Comparison, pair: [usize; 2]) -> Result<Picture> {
    let outcomes = || comparison.rows.iter().flat_map(|row| pair.map(|index| &row.outcomes[index]));
    let times = || outcomes().flat_map(|outcome| [outcome.solved_in(), outcome.time_limit]).flatten();
    let axis = |index: usize| Axis::seconds(&format!("{} (s)", comparison.solvers[index].0), times(), 3.0);
    let [x, y] = pair.map(|index| axis(index).with_border("unsolved"));
    let mut groups: IndexMap<String, Vec<&Row>> = IndexMap::new();
    for row in &comparison.rows {
        groups
            .entry(if job.grouping.is_empty() { row.set.to_string() } else { row.key.label() })
            .or_default()
            .push(row);
    }
    let mut others = IndexMap::new();
    if groups.len() > MOST_COLOURS {
        groups.sort_by_cached_key(|_, rows| std::cmp::Reverse(rows.len()));
        others = groups.split_off(MOST_COLOURS - 1);
    }
    groups.sort_keys();
    let mut marks: Vec<Mark> = (0..groups.len()).map(Mark::nth).collect();
    if !others.is_empty() {
        marks.push(Mark::swatch(plot::GREY));
        groups.insert(format!("{} other groups", others.len()), others.into_values().flatten().collect());
    }
    let point = |row: &&Row| pair.map(|index| row.outcomes[index].solved_in().unwrap_or(x.range.end)).into();
    let series = groups.iter().zip(marks).map(|((name, rows), mark)| Series {
        name: name.clone(),
        mark,
        points: rows.iter().map(point).collect(),
    });
    let link = job.style.link.map(|address| {
        let groups = &groups;
        move |points: &[(usize, usize)]| {
            let name = |&(group, position): &(usize, usize)| groups[group][position].name.as_str();
            let names = Vec::from_iter(points.iter().take(MOST_LINKED).map(name));
            let tooltip = match points.len() - 1 {
                0 => names[0].into(),
                others @ ..MOST_LINKED => format!("{} and {others} more", names[0]),
                others => {
                    format!("{} and {others} more, of which the link has the first {MOST_LINKED}", names[0])
                }
            };
            (tooltip, address(&names))
        }
    });
    let look = job.style.look(&format!("Solving times on {}", comparison.subject()), &job.query.text);
    Ok(scatter(&look, &x, &y, &Vec::from_iter(series), link.as_ref().map(|link| link as &Links))?)
}
