//! What a solver is sent: the author's problem, the edits that this solver needs, and the bytes with our requests.

mod edits;
mod feed;
mod problem;

pub(crate) use edits::Edits;
pub(crate) use feed::{Commands, Feed, MARKER, Recipe, Request, Requests, Stretch};
pub use problem::{Problem, Source};
pub(crate) use problem::{printing, queries_alone};
