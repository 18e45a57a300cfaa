//! The commands on single files, which need no store. Each is a thin layer over the crate that does its work.

mod check;
mod evidence;
mod prove;
mod record;
mod repair;
mod shrink;

pub use self::repair::RepairOptions;
pub(crate) use self::repair::repair;
pub use check::CheckOptions;
pub(crate) use check::check;
pub use evidence::EvidenceOptions;
pub(crate) use evidence::{core, profile};
pub use prove::ProveOptions;
pub(crate) use prove::{prove, run_program};
pub use record::Recording;
pub(crate) use record::record;
pub(crate) use shrink::shrink;
pub use shrink::{Keep, ShrinkOptions};
