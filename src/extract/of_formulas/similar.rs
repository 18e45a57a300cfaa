//! For some formulas, the instance that shares most of their structure.

use datafusion::arrow::array::RecordBatch;
use indexmap::IndexMap;
use mining::Sketch;

use crate::engine::Engine;
use crate::error::Result;
use crate::extract::{Extractor, Job, Parameter, SelectedFormulas};
use crate::response::Response;
use crate::store::{FormulaId, Sketches, batch_of};

pub(super) const EXTRACTOR: Extractor = Extractor::new(
    "Similar",
    "For each instance the nearest other among the places, or else in the whole store, and their similarity from 0 to 1",
    run,
)
.taking(&[Parameter::Places]);

rows::row! {
    /// A readable instance.
    #[derive(Clone)]
    pub(crate) struct Named {
        pub(crate) name: String,
        pub(crate) formula: FormulaId,
    }
}

rows::row! {
    struct Line<'a> {
        name: &'a str,
        nearest: Option<&'a str>,
        similarity: Option<f64>,
    }
}

/// What is compared with known instances.
pub(crate) struct Compared<'a> {
    pub(crate) name: &'a str,
    /// `None` for a file outside the store.
    pub(crate) formula: Option<FormulaId>,
    pub(crate) sketch: &'a Sketch,
}

/// It is rounded down, so that only equal structure gives 1.
fn shown(similarity: f64) -> f64 {
    (similarity * 1e4).floor() / 1e4
}

/// Those of `instances`.
pub(crate) fn sketches_of<'a>(
    engine: &Engine,
    instances: impl IntoIterator<Item = &'a Named>,
) -> Result<Sketches> {
    engine.searches.sketches(&instances.into_iter().map(|instance| instance.formula).collect())
}

/// The instances of `known` by their sketch. Each list keeps their order.
fn by_sketch<'a>(
    known: &'a [Named],
    sketches: &'a Sketches,
) -> IndexMap<&'a Sketch, Vec<&'a Named>, foldhash::fast::RandomState> {
    let mut alike: IndexMap<_, Vec<_>, _> = IndexMap::default();
    known.iter().for_each(|instance| alike.entry(&sketches[&instance.formula]).or_default().push(instance));
    alike
}

/// A row for each of `compared`, with the nearest of `known` but itself.
pub(crate) fn nearest_rows(
    compared: &[Compared],
    known: &[Named],
    sketches: &Sketches,
) -> Result<RecordBatch> {
    let alike = by_sketch(known, sketches);
    let mut by_formula: foldhash::HashMap<FormulaId, Vec<&Named>> = foldhash::HashMap::default();
    known.iter().for_each(|instance| by_formula.entry(instance.formula).or_default().push(instance));
    let is_other = |one: &Compared, instance: &Named| one.formula.is_none() || instance.name != one.name;
    // A copy of the same bytes comes before any other of the same structure.
    let equal = |one: &Compared| {
        let copies = one.formula.and_then(|formula| by_formula.get(&formula)).into_iter().flatten();
        copies
            .chain(alike.get(one.sketch).into_iter().flatten())
            .find(|instance| is_other(one, instance))
            .map(|instance| instance.name.as_str())
    };
    // An instance that `Apply` has made has the name of its original, but another sketch.
    let positions = foldhash::HashMap::from_iter(
        alike
            .values()
            .enumerate()
            .filter(|(_, all)| all.len() == 1)
            .map(|(at, all)| (all[0].name.as_str(), at)),
    );
    let left_out = |one: &Compared| one.formula.and_then(|_| positions.get(one.name).copied());
    let wanted = Vec::from_iter(
        compared.iter().filter(|one| equal(one).is_none()).map(|one| (one.sketch, left_out(one))),
    );
    let mut found = mining::nearest(&wanted, &Vec::from_iter(alike.keys().copied())).into_iter();
    let lines = compared.iter().map(|one| {
        let nearest = equal(one).map(|name| (name, 1.0)).or_else(|| {
            let (at, similarity) = found.next()??;
            Some((
                alike[at].iter().find(|instance| is_other(one, instance))?.name.as_str(),
                shown(similarity),
            ))
        });
        Line {
            name: one.name,
            nearest: nearest.map(|(name, _)| name),
            similarity: nearest.map(|(_, similarity)| similarity),
        }
    });
    batch_of::<Line>(Vec::from_iter(lines))
}

rows::row! {
    struct Neighbour<'a> {
        name: &'a str,
        similarity: f64,
    }
}

/// The `most` others of `known` that are nearest to the one called `name`.
pub(crate) fn neighbours(
    name: &str,
    known: &[Named],
    sketches: &Sketches,
    most: usize,
) -> Result<RecordBatch> {
    let own =
        known.iter().find(|instance| instance.name == name).map(|instance| &sketches[&instance.formula]);
    let row = |other: &'_ Named| Some(shown(own?.similarity(&sketches[&other.formula])));
    let others = known.iter().filter(|other| other.name != name);
    let mut rows = Vec::from_iter(
        others.filter_map(|other| Some(Neighbour { name: &other.name, similarity: row(other)? })),
    );
    rows.retain(|row| row.similarity > 0.0);
    rows.sort_by(|one, other| other.similarity.total_cmp(&one.similarity));
    batch_of::<Neighbour>(rows.into_iter().take(most))
}

fn run(job: &Job) -> Result<Response> {
    // This tells of the instances that are left out.
    SelectedFormulas::read(job.engine, job.selection, job.progress)?;
    let selected: Vec<Named> = job.selection.with_content().read(job.engine)?;
    let sketches = sketches_of(job.engine, selected.iter().chain(job.known))?;
    let compared = selected.iter().map(|Named { name, formula }| Compared {
        name,
        formula: Some(*formula),
        sketch: &sketches[formula],
    });
    Ok(Response::of_batch(nearest_rows(&Vec::from_iter(compared), job.known, &sketches)?))
}
