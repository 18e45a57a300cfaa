//! The extractors that say whether a result is real, and with which build it came.

mod bisect;
mod stability;
mod trend;
mod trial;

use super::Extractor;

pub(super) const EXTRACTORS: &[Extractor] =
    &[stability::TABLE, stability::PLOT, trial::EXTRACTOR, bisect::EXTRACTOR, trend::EXTRACTOR];
