use super::{Extractor, Format, Job};
use crate::error::Result;
use crate::store::Table;

pub(super) const EXTRACTOR: Extractor =
    Extractor::new("Features", "The table `features` of the selection, as `features.csv`", run);

fn run(job: &mut Job) -> Result<()> {
    let columns: Vec<String> =
        Table::Features.columns().iter().map(|column| format!("i.\"{}\"", column.name)).collect();
    let features =
        job.engine.collect(&(job.selection.readable().sql(&columns.join(", ")) + " ORDER BY i.name"))?;
    if features.num_rows() == 0 {
        return job.nothing();
    }
    let mut text = Vec::new();
    Format::Spreadsheet.write_batch(&features, &mut text)?;
    job.save("features.csv", &text)
}
