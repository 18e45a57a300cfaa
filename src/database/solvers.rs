//! The calls that make, bring in, remove and learn from runs.

use std::path::{Path, PathBuf};

use selector::Report;

use super::Database;
use crate::error::Result;
use crate::import::{self, ImportOptions};
use crate::learning::{self, PredictOptions, Prediction, TrainOptions};
use crate::response::Response;
use crate::tune::{self, TuneOptions};
use crate::workspace::{Instances, SolverOptions};

impl Database {
    /// Runs solvers on `instances` wherever their results are missing. The rows are those of `Extract ResultsTable`.
    pub fn solve(&self, instances: &Instances, options: &SolverOptions) -> Result<Response> {
        self.0.respond(|workspace| crate::solve::solve(workspace, instances, options))
    }

    /// Looks for the options under which `solver` does best on `instances`. The rows have the best `setting` first, and
    /// its `held_out_ratio` to the defaults. The caption says whether that is better. If the call is stopped, it gives
    /// what it has by then.
    pub fn tune(&self, solver: &str, instances: &Instances, options: &TuneOptions) -> Result<Response> {
        self.0.respond(|workspace| tune::tune(workspace, solver, instances, options))
    }

    /// Runs `solver` once more on the instance in `set`, `track` and `file`. The one row is the new one of `runs`,
    /// and the details are its rows of `query_runs`.
    pub fn solve_one(&self, solver: &str, place: [&str; 3], options: &SolverOptions) -> Result<Response> {
        self.0.respond(|workspace| crate::solve::solve_one(workspace, solver, &place.join(":"), options))
    }

    /// The same for the script in `path`. The run is kept only if the store has that file as it is now.
    pub fn solve_file(
        &self,
        solver: &str,
        path: impl AsRef<Path>,
        options: &SolverOptions,
    ) -> Result<Response> {
        self.0.respond(|workspace| crate::solve::solve_file(workspace, solver, path.as_ref(), options))
    }

    pub(crate) fn unknown_paths(&self, paths: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
        self.0.call(|workspace| crate::solve::unknown_paths(workspace, paths))
    }

    /// Fetches the results of the campaigns on a Slurm cluster, and submits again what failed tasks left. With
    /// `wait` it returns only when all are complete.
    pub fn collect_runs(&self, wait: bool) -> Result<()> {
        self.0.call(|workspace| crate::solve::collect_runs(workspace, wait))
    }

    /// Does one task of the campaign in the folder `campaign`, on a node of the cluster.
    #[doc(hidden)]
    pub fn work_on_slurm_task(&self, campaign: &Path, task: usize) -> Result<()> {
        self.0.call(|workspace| crate::solve::work_on_slurm_task(workspace, campaign, task))
    }

    /// Removes the runs of `solvers` on `instances`, imported ones too. A name stands for all its versions, and
    /// `NAME@VERSION` for one. Runs belong to formulas, so the copies of an instance lose them too.
    ///
    /// `confirm` gets a question that says how many runs those are, and nothing is removed unless it agrees.
    /// The one row has the number of `removed` runs.
    pub fn forget(
        &self,
        solvers: &[String],
        instances: &Instances,
        confirm: impl FnOnce(&str) -> bool,
    ) -> Result<Response> {
        self.0.respond(|workspace| crate::forget::forget(workspace, solvers, instances, confirm))
    }

    /// Imports the result files `paths`, or stores nothing if one is faulty. A file that was imported before under
    /// the same origin replaces all that came from it. The rows say for each `file` how many `rows` it has and how
    /// many `matched`, and how many others were `kept`.
    pub fn import(&self, paths: &[impl AsRef<Path>], options: &ImportOptions) -> Result<Response> {
        self.0.respond(|workspace| import::import(workspace, paths, options))
    }

    /// Compares ways to choose a solver by cross-validation, and saves the best in the file `model`.
    pub fn train_selector(&self, model: impl AsRef<Path>, options: &TrainOptions) -> Result<Report> {
        self.0.call(|workspace| learning::train_selector(workspace, model, options))
    }

    /// Writes an ASlib scenario to `folder`, with the folds that training scores. Its id is the folder's name.
    pub fn write_aslib(&self, folder: impl AsRef<Path>, options: &TrainOptions) -> Result<Response> {
        self.0.respond(|workspace| learning::write_aslib(workspace, folder, options))
    }

    /// Calls `each` on what the selector in the file `model` makes of each of `files`. It needs no store.
    pub fn predict(
        &self,
        model: impl AsRef<Path>,
        files: &[impl AsRef<Path>],
        options: &PredictOptions,
        each: impl FnMut(Prediction) -> Result<()>,
    ) -> Result<Response> {
        self.0.respond(|workspace| learning::predict(workspace, model, files, options, each))
    }
}
