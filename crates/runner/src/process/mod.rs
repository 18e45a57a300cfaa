//! Child processes under limits on time, memory and output, none of which outlives us.

pub(crate) mod cpus;
mod exchange;
mod external;
mod launcher;
mod pauses;
pub(crate) mod usage;

pub(crate) use exchange::{End, Listener, Process, Reply, UntilExit};
pub use external::{External, Printout};
pub(crate) use launcher::{Launcher, locate};
pub(crate) use pauses::Pauses;
