//! The command `bisect`, which is `Extract Bisect` on those of the builds that can be started.

use crate::error::{Error, Result};
use crate::qlang::Wanted;
use crate::query::{QuerySolvers, answer};
use crate::response::Response;
use crate::workspace::{Instances, QueryOptions, Workspace};

pub(crate) fn bisect(
    workspace: &Workspace,
    instances: &Instances,
    options: &QueryOptions,
) -> Result<Response> {
    let solvers = QuerySolvers::new(workspace, &options.solving, workspace.snapshot()?)?;
    let names = &solvers.chosen_names;
    let mut usable = options.clone();
    for name in names.iter().take(names.len().saturating_sub(1)).skip(1) {
        if let Err(Error::Program(why)) = solvers.named(name) {
            workspace.progress.warn(&format!("{name} is skipped: {why}"));
            let is_other =
                |text: &String| !text.split('=').next().unwrap_or_default().trim().eq_ignore_ascii_case(name);
            usable.solving.solvers.retain(is_other);
            usable.solving.definitions.retain(is_other);
        }
    }
    answer(workspace, &instances.query(Wanted::Extract("Bisect", &[], &[]))?, &usable)
}
