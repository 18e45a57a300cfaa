use super::{Extractor, Job};
use crate::error::{Error, Result};
use crate::smtlib::{Formula, Printer};

pub(super) const EXTRACTOR: Extractor = Extractor::new(
    "SMTLib",
    "Each instance as strict SMT-LIB 2.6 with a logic that fits, in `smtfiles/SET/TRACK/FILE`",
    run,
);

fn run(job: &mut Job) -> Result<()> {
    let print = |formula: &Formula, name: &str| {
        let script =
            Printer::new(formula).script().map_err(|cause| Error::Failed(format!("{name}: {cause}")))?;
        Ok(vec![("", script.into_bytes())])
    };
    job.save_each("smtfiles", print, false)
}
