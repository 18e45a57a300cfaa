use std::collections::BTreeSet;

use indexmap::IndexSet;
use plotters::prelude::{Color, PathElement};
use serde_json::json;

use super::chart::{Axis, chart};
use super::picture::{Frame, INK, Mark, Plot};
use super::scores::{Outcome, Row};
use super::{Extractor, Job, Parameter};
use crate::error::Result;
use crate::progress::counted;
use crate::store::{Kind, table_of};

pub(super) const EXTRACTOR: Extractor = Extractor {
    parameters: &[Parameter::Solver; 2],
    ..Extractor::new(
        "ScatterPlot",
        "The times of two solvers on each instance, coloured by set, with timeouts and other failures on the border",
        run,
    )
};

fn run(job: &mut Job) -> Result<()> {
    let plot = plot(job, &job.scores()?, [0, 1])?;
    job.save_plot("scatter", plot)
}

/// `pair` picks two of the job's solvers.
pub(super) fn plot(job: &Job, rows: &[Row], pair: [usize; 2]) -> Result<Option<Plot>> {
    if rows.is_empty() {
        return Ok(None);
    }
    let [a, b] = pair.map(|index| &job.solvers[index].name);
    let outcomes = || rows.iter().flat_map(|row| pair.map(|index| &row.outcomes[index]));
    let times = || outcomes().flat_map(|outcome| [outcome.solved_in(), outcome.time_limit]).flatten();
    let [x, y] =
        [a, b].map(|name| Axis::seconds(&format!("{name} (s)"), times(), 3.0).with_border("unsolved"));
    let sets: IndexSet<&str> = rows.iter().map(|row| row.set.as_str()).collect();
    let frame = Frame {
        title: &format!("Solving times on {}", counted(rows.len(), "instance")),
        subtitle: job.query,
        legend: sets.iter().enumerate().map(|(index, &set)| (set.into(), Mark::nth(index))).collect(),
        size: (640, 570),
    };
    let svg = chart(&frame, &x, &y, |area, pixel| {
        let (least, border) = (x.range.start, x.range.end);
        area.draw(&PathElement::new([pixel(least, least), pixel(border, border)], INK.mix(0.6)))?;
        let place = |row: &Row| {
            let [x, y] = pair.map(|index| row.outcomes[index].solved_in().unwrap_or(border));
            (pixel(x, y), sets.get_index_of(row.set.as_str()).unwrap_or(0))
        };
        // In the order of pixels, so that no set hides all of another.
        let places: BTreeSet<_> = rows.iter().map(place).collect();
        places.into_iter().try_for_each(|(point, set)| Mark::nth(set).draw(area, point, 3, 0.6))
    })?;
    let text = |name| (name, Kind::Text);
    let columns = [
        text("name"),
        text("benchmark"),
        text("x_result"),
        ("x_seconds", Kind::Float),
        text("y_result"),
        ("y_seconds", Kind::Float),
    ];
    let result = |outcome: &Outcome| if outcome.wrong { "wrong".into() } else { outcome.result.clone() };
    let record = |row: &Row| {
        let [x, y] = pair.map(|index| &row.outcomes[index]);
        json!([row.name, row.set, result(x), x.seconds, result(y), y.seconds])
    };
    Ok(Some(Plot { svg, numbers: table_of(&columns, rows.iter().map(record))? }))
}
