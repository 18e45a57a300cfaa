use crate::error::Result;
use crate::extract::{Extractor, Job};
use crate::qlang::instance;
use crate::response::{Format, Response};
use crate::store::Table;

pub(super) const EXTRACTOR: Extractor =
    Extractor::new("Features", "The table `features` of the selection, as `features.csv`", run);

fn run(job: &Job) -> Result<Response> {
    let column = |name: &String| match job.engine.built_in_column(name) {
        stored if stored == *name => instance(name),
        stored => instance(&stored).alias(name),
    };
    let columns = Table::Features.columns().iter().map(|feature| column(&feature.name));
    let features = job.engine.collect(job.selection.with_content().in_order(columns)?)?;
    if features.num_rows() == 0 {
        return job.nothing();
    }
    let mut text = Vec::new();
    Format::Csv.write_batch(&features, &mut text)?;
    job.save("features.csv", &text)
}
