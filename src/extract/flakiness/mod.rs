//! The extractors that say whether a result is real, and with which build it came.

mod bisect;
pub(super) mod repairs;
mod stability;
mod trend;
mod trial;

use super::Extractor;

pub(super) const EXTRACTORS: &[Extractor] = &[
    stability::TABLE,
    stability::PLOT,
    trial::EXTRACTOR,
    repairs::EXTRACTOR,
    bisect::EXTRACTOR,
    trend::EXTRACTOR,
];
