//! What a selector learns from the store, and its model at work on a file.

mod features;
mod prediction;
mod training;

pub(crate) use prediction::predict;
pub use prediction::{PredictOptions, Prediction};
pub use training::TrainOptions;
pub(crate) use training::{train_selector, write_aslib};
