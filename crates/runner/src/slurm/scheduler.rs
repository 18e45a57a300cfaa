//! Slurm's commands. Jobs are found by their name, so that none is lost if we die while submitting.

#![allow(clippy::disallowed_methods, reason = "it starts the commands of Slurm")]

use std::collections::BTreeMap;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use super::Cluster;
use crate::{Error, Result};

/// The last value that the user's options for `sbatch` give to the option with these names.
fn option_value<'a>(cluster: &'a Cluster, short: &str, long: &[&str]) -> Option<&'a str> {
    cluster.options.iter().enumerate().rev().find_map(|(index, option)| {
        if option == short || long.contains(&option.as_str()) {
            return cluster.options.get(index + 1).map(String::as_str);
        }
        let of_long = option.split_once('=').filter(|(name, _)| long.contains(name));
        of_long.map(|(_, value)| value).or(option.strip_prefix(short))
    })
}

/// One of Slurm's commands, for the clusters that the user's options give to `sbatch`.
fn command(program: &str, cluster: &Cluster) -> Command {
    let named = option_value(cluster, "-M", &["--clusters", "--cluster"]);
    let mut command = Command::new(program);
    // `scontrol` takes only one.
    let names = named
        .map(|names| if program == "scontrol" { names.split(',').next().unwrap_or(names) } else { names });
    command.args(
        names
            .filter(|&names| program != "scontrol" || names != "all")
            .map(|names| format!("--clusters={names}")),
    );
    command
}

/// Whether `sbatch` refused because too many jobs are submitted. The limits of users and accounts all have `SubmitJob`
/// in their names. At the cluster's `MaxJobCount`, Slurm 22.05 only passes on the system's words for "try again".
pub(super) fn is_submit_limit(error: &Error) -> bool {
    let signs = ["SubmitJob", "MaxJobCount", "Resource temporarily unavailable"];
    matches!(error, Error::Program(why) if signs.iter().any(|sign| why.contains(sign)))
}

/// Runs one of Slurm's commands, and returns what it prints.
pub(super) fn call(command: &mut Command) -> Result<String> {
    let name = command.get_program().to_string_lossy().into_owned();
    // In a group of its own, Ctrl-C does not cut it short.
    let output = command.stdin(Stdio::null()).process_group(0).output().map_err(|cause| {
        Error::Program(format!("cannot run {name} ({cause}); --slurm needs Slurm's commands on the PATH"))
    })?;
    if !output.status.success() {
        return Err(Error::Program(format!(
            "{name} failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        )));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

/// A job that waits for one of these reasons asks for more than it may ever have.
const LASTING_OBSTACLES: [&str; 4] =
    ["PartitionTimeLimit", "PartitionNodeLimit", "PartitionConfig", "PerJobLimit"];

/// Whether a job of this name is pending, running or completing. Jobs that can never start are cancelled, and are an
/// error.
pub(super) fn is_queued(cluster: &Cluster, name: &str) -> Result<bool> {
    let mut squeue = command("squeue", cluster);
    // Variables such as SQUEUE_PARTITION would hide jobs.
    for (variable, _) in
        std::env::vars_os().filter(|(variable, _)| variable.to_string_lossy().starts_with("SQUEUE_"))
    {
        squeue.env_remove(variable);
    }
    let listing = call(squeue.args(["--all", "--noheader", "--format=%i %r", "--name", name]))?;
    let jobs = Vec::from_iter(
        listing.lines().filter(|line| !line.trim().is_empty() && !line.starts_with("CLUSTER:")),
    );
    let obstacle = |job: &&str| LASTING_OBSTACLES.into_iter().find(|obstacle| job.contains(obstacle));
    if let Some(obstacle) =
        jobs.first().and_then(obstacle).filter(|_| jobs.iter().all(|job| obstacle(job).is_some()))
    {
        cancel(cluster, name)?;
        return Err(Error::Usage(format!(
            "Slurm would never start the jobs ({obstacle}), so they are cancelled; ask for less after `--`, or use another partition"
        )));
    }
    Ok(!jobs.is_empty())
}

pub(super) fn cancel(cluster: &Cluster, name: &str) -> Result<()> {
    call(command("scancel", cluster).args(["--name", name])).map(drop)
}

/// The most tasks that one job array may have.
pub(super) fn array_size(cluster: &Cluster) -> Result<usize> {
    let size = array_size_in(&call(command("scontrol", cluster).args(["show", "config"]))?);
    size.filter(|&size| size > 0)
        .ok_or_else(|| Error::Program("this cluster has no job arrays: its MaxArraySize is 0".into()))
}

fn array_size_in(configuration: &str) -> Option<usize> {
    let words: Vec<&str> =
        configuration.split([' ', '=', ',', '\n']).filter(|word| !word.is_empty()).collect();
    let limits = words.windows(2).filter(|pair| matches!(pair[0], "MaxArraySize" | "max_array_tasks"));
    limits.filter_map(|pair| pair[1].parse().ok()).min()
}

/// The most that a task can get.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Capacity {
    /// Of the largest node, in MiB. A cluster that does not manage memory says 1.
    pub(super) memory: u64,
    /// `None` if there is no limit.
    pub(super) minutes: Option<u64>,
}

pub(super) fn capacity(cluster: &Cluster) -> Result<Capacity> {
    let stated = option_value(cluster, "-p", &["--partition"]).map(String::from);
    let partitions = stated.or_else(|| std::env::var("SBATCH_PARTITION").ok());
    let mut sinfo = command("sinfo", cluster);
    sinfo.args(partitions.iter().map(|names| format!("--partition={names}")));
    Ok(capacity_in(&call(sinfo.args(["--noheader", "--exact", "--format=%m %P %l"]))?, partitions.is_none()))
}

/// The whole minutes of a time that `sinfo` writes as `[DAYS-][HOURS:]MINUTES:SECONDS`, or as `infinite`.
fn minutes_in(time: &str) -> Option<u64> {
    let parts = time.rsplit([':', '-']).skip(1).map(|part| part.parse::<u64>().ok());
    let minutes = parts.zip([1, 60, 24 * 60]).map(|(count, unit)| Some(count? * unit));
    minutes.sum::<Option<u64>>().filter(|&minutes| minutes > 0)
}

/// Each line of `listing` has a size, a partition and its limit on time. The default partition has a star. A task
/// must fit each partition that it is submitted to.
fn capacity_in(listing: &str, takes_default: bool) -> Capacity {
    let mut partitions: BTreeMap<&str, Capacity> = BTreeMap::new();
    for line in listing.lines() {
        let mut words = line.split_whitespace();
        let Some(size) = words.next().and_then(|size| size.parse().ok()) else { continue };
        let partition = partitions.entry(words.next().unwrap_or_default()).or_default();
        partition.memory = partition.memory.max(size);
        partition.minutes = words.next().and_then(minutes_in);
    }
    if takes_default && partitions.keys().any(|name| name.ends_with('*')) {
        partitions.retain(|name, _| name.ends_with('*'));
    }
    Capacity {
        memory: partitions.values().map(|partition| partition.memory).min().unwrap_or(0),
        minutes: partitions.values().filter_map(|partition| partition.minutes).min(),
    }
}

#[cfg(test)]
mod tests {
    use super::{Capacity, array_size_in, capacity_in, minutes_in};

    #[test]
    fn a_task_must_fit_the_default_partition_or_each_that_is_named() {
        let listing = "CLUSTER: far\n2000 small 30:00\n64000 batch* infinite\n8000 batch* infinite\n";
        assert_eq!(capacity_in(listing, true), Capacity { memory: 64000, minutes: None });
        assert_eq!(capacity_in(listing, false), Capacity { memory: 2000, minutes: Some(30) });
    }

    #[test]
    fn a_limit_on_time_may_have_hours_and_days() {
        assert_eq!(
            ["5:00", "2:30:00", "1-02:00:00", "n/a"].map(minutes_in),
            [Some(5), Some(150), Some(1560), None]
        );
    }

    #[test]
    fn the_lower_of_the_two_array_limits_counts() {
        let size = "MailProg                = /bin/mail\nMaxArraySize            = 1001\n";
        assert_eq!(array_size_in(size), Some(1001));
        assert_eq!(
            array_size_in(&format!("{size}SchedulerParameters     = bf_continue,max_array_tasks=50\n")),
            Some(50)
        );
    }
}
