//! Packs runs into tasks, and submits those as job arrays.

#![allow(clippy::disallowed_methods, reason = "it starts the commands of Slurm")]

use std::process::Command;

use files::replace_file;
use progress::Progress;
use results::Purpose;
use wording::counted;

use super::folder::{CampaignFolder, Submission};
use super::scheduler;
use super::scheduler::Capacity;
use crate::campaign::MissingRun;
use crate::{Error, Result, RunOptions};

/// In seconds: how long a task takes if all its runs reach their limit. Short tasks cost the scheduler more
/// than they save, and long ones wait longer in the queue.
const SHORTEST_TASK: f64 = 120.0;
const LONGEST_TASK: f64 = 1800.0;

/// Within those bounds, a campaign is spread over this many tasks.
const TASKS: usize = 100;

/// In MiB: what the worker needs beside its solver.
const WORKER_MEMORY: u64 = 512;

fn runs_per_task(runs: usize, limit: f64) -> usize {
    let fitting = |seconds: f64| ((seconds / limit) as usize).max(1);
    runs.div_ceil(TASKS).clamp(fitting(SHORTEST_TASK), fitting(LONGEST_TASK))
}

/// What a task needs to start and to end.
const SPARE_MINUTES: f64 = 2.0;

/// How long one run may keep its task busy.
fn seconds_of_run(options: &RunOptions) -> f64 {
    // The second run for models and the checks of those may each take as long as the run itself.
    let rounds = match options.purpose {
        Purpose::Core | Purpose::Profile => 6.0,
        Purpose::Solve(_) if options.wants_models() => 3.0,
        Purpose::Solve(_) | Purpose::Trial | Purpose::Reason => 1.0,
    };
    rounds * options.limits().seconds + 1.0
}

/// How many runs a task gets: as many as the user says, or else no more than fit the partition's limit on time.
fn pack(submission: &Submission, runs: usize, capacity: Capacity) -> Result<usize> {
    let limit = submission.options.limits().seconds;
    let available = capacity.minutes.map_or(f64::INFINITY, |minutes| minutes as f64);
    if limit >= 60.0 * available {
        return Err(Error::Usage(format!(
            "a run of {limit} s does not fit the partition, whose jobs end after {available} minutes"
        )));
    }
    let fitting = (60.0 * (available - SPARE_MINUTES) / seconds_of_run(&submission.options)) as usize;
    // Trials can stop early only within a task.
    let together = if submission.counts.is_some() { submission.options.trials } else { 1 };
    let usual = runs_per_task(runs, limit).max(together).min(fitting.max(1));
    Ok(submission.cluster.pack.map_or(usual, usize::from))
}

/// `runs` in tasks of at most `pack`. Those on one formula stay together where they fit, and else those of one solver.
fn tasks(runs: &[MissingRun], pack: usize) -> Vec<&[MissingRun]> {
    let of_formulas = runs.chunk_by(|a, b| a.0 == b.0);
    let groups = of_formulas.flat_map(|of_formula| {
        let fits = of_formula.len() <= pack;
        of_formula.chunk_by(move |a, b| fits || a.1 == b.1)
    });
    let mut lengths: Vec<usize> = Vec::new();
    for group in groups.flat_map(|group| group.chunks(pack)) {
        match lengths.last_mut().filter(|length| **length + group.len() <= pack) {
            Some(length) => *length += group.len(),
            None => lengths.push(group.len()),
        }
    }
    let mut rest = runs;
    lengths.into_iter().filter_map(|length| rest.split_off(..length)).collect()
}

/// Our own wishes stand in the script, where the user's options on the command line override them.
fn script(submission: &Submission, pack: usize, capacity: Capacity) -> String {
    let limits = submission.options.limits();
    let wanted = (pack as f64 * seconds_of_run(&submission.options) / 60.0 + SPARE_MINUTES).ceil() as u64;
    let minutes = capacity.minutes.map_or(wanted, |available| wanted.min(available));
    // The time for separate queries has no bound here, so the partition's own limit holds.
    let is_open_ended = submission.options.purpose == Purpose::SEPARATE;
    let time = if is_open_ended { String::new() } else { format!("#SBATCH --time={minutes}\n") };
    let memory = u64::from(limits.memory_mib) + WORKER_MEMORY;
    let is_stated = submission.cluster.options.iter().any(|option| option.starts_with("--mem"));
    let memory = if is_stated || capacity.memory < memory {
        String::new()
    } else {
        format!("#SBATCH --mem={memory}M\n")
    };

    let cores = submission
        .options
        .cores
        .map(|cores| format!("#SBATCH --cpus-per-task={cores}\n"))
        .unwrap_or_default();
    format!("#!/bin/sh\n#SBATCH --ntasks=1\n{time}{memory}{cores}exec \"$@\"\n")
}

/// Submits as many of `runs` as the cluster takes, and gives whether it took any.
pub(super) fn submit(
    folder: &CampaignFolder,
    submission: &Submission,
    runs: &[MissingRun],
    progress: &Progress,
) -> Result<bool> {
    let capacity = scheduler::capacity(&submission.cluster)?;
    let pack = pack(submission, runs.len(), capacity)?;

    let tasks = tasks(runs, pack);
    let mut size = scheduler::array_size(&submission.cluster)?;
    let path = folder.path.join("task.sh");
    let worker = crate::own_command()?;
    replace_file(&path, script(submission, pack.min(runs.len()), capacity).as_bytes())?;
    let logs = folder.path.to_string_lossy().replace('%', "%%") + "/logs/%A_%a.log";
    let at_once = submission.cluster.at_once.map(|tasks| format!("%{tasks}")).unwrap_or_default();
    let mut taken = 0;
    let mut arrays = 0;
    while taken < tasks.len() && size > 0 {
        let array = &tasks[taken..tasks.len().min(taken + size)];
        progress.go_on()?;
        let first = folder.add_tasks(array)?;
        let mut sbatch = Command::new("sbatch");
        sbatch.current_dir(&submission.directory).args(&submission.cluster.options);
        sbatch.args([
            "--job-name",
            &folder.name(),
            "--output",
            &logs,
            &format!("--array=0-{}{at_once}", array.len() - 1),
        ]);
        match scheduler::call(
            sbatch.arg(&path).args(&worker).arg("slurm-task").arg(&folder.path).arg(first.to_string()),
        ) {
            Ok(_) => (taken, arrays) = (taken + array.len(), arrays + 1),
            // A refusal may take minutes, so smaller arrays are tried only while there is nothing to wait for.
            Err(refusal) if scheduler::is_submit_limit(&refusal) => {
                size = if taken == 0 { array.len() / 2 } else { 0 }
            }
            // `sbatch` may also fail after the controller has taken the array.
            Err(other) if taken > 0 || scheduler::is_queued(&submission.cluster, &folder.name())? => {
                progress.warn(&other.to_string());
                break;
            }
            Err(other) => return Err(other),
        }
    }
    let submitted: usize = tasks[..taken].iter().map(|task| task.len()).sum();
    if submitted > 0 {
        let runs = counted(submitted, "run");
        let arrays = counted(arrays, "job array");
        progress.note(&format!(
            "Submitted {runs} as {} in {arrays}, named {}.",
            counted(taken, "task"),
            folder.name()
        ));
    }
    if submitted < runs.len() {
        let left = counted(runs.len() - submitted, "run");
        progress.note(&format!(
            "The cluster takes no more jobs for now. The other {left} will follow when there is room."
        ));
    }
    Ok(submitted > 0)
}
