use progress::DiagnosticKind;
use smtlib::{Formula, Printer};

use crate::error::Result;
use crate::extract::{Extractor, Job};
use crate::response::Response;

pub(super) const EXTRACTOR: Extractor = Extractor::new(
    "SMTLib",
    "Each instance as strict SMT-LIB with its header, options, logic and attributes, in `smtfiles/SET/TRACK/FILE`",
    run,
);

fn run(job: &Job) -> Result<Response> {
    let print = |formula: &Formula, name: &str| match Printer::new(formula).script() {
        Ok(script) => Ok(vec![("", script.into_bytes())]),
        Err(cause) => {
            job.progress.report(DiagnosticKind::LeftOut, &format!("{name} is left out: {cause}"));
            Ok(Vec::new())
        }
    };
    job.save_each("smtfiles", print, false)
}
