//! Slurm's commands. Jobs are found by their name, so that none is lost if we die while submitting.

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

/// Whether a job of this name is pending, running or completing.
pub(super) fn is_queued(cluster: &Cluster, name: &str) -> Result<bool> {
    let mut squeue = command("squeue", cluster);
    // Variables such as SQUEUE_PARTITION would hide jobs.
    for (variable, _) in
        std::env::vars_os().filter(|(variable, _)| variable.to_string_lossy().starts_with("SQUEUE_"))
    {
        squeue.env_remove(variable);
    }
    let jobs = call(squeue.args(["--all", "--noheader", "--format=%i", "--name", name]))?;
    Ok(jobs.lines().any(|line| !line.trim().is_empty() && !line.starts_with("CLUSTER:")))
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

/// The memory of the largest node that a task can get, in MiB. A cluster that does not manage memory says 1.
pub(super) fn node_memory(cluster: &Cluster) -> Result<u64> {
    let stated = option_value(cluster, "-p", &["--partition"]).map(String::from);
    let partitions = stated.or_else(|| std::env::var("SBATCH_PARTITION").ok());
    let mut sinfo = command("sinfo", cluster);
    sinfo.args(partitions.iter().map(|names| format!("--partition={names}")));
    Ok(node_memory_in(&call(sinfo.args(["--noheader", "--exact", "--format=%m %P"]))?, partitions.is_none()))
}

/// Each line of `listing` has a size and a partition, with a star on the default one. A task must fit each partition
/// that it is submitted to.
fn node_memory_in(listing: &str, takes_default: bool) -> u64 {
    let mut largest: BTreeMap<&str, u64> = BTreeMap::new();
    for line in listing.lines() {
        let mut words = line.split_whitespace();
        let Some(size) = words.next().and_then(|size| size.parse().ok()) else { continue };
        let known = largest.entry(words.next().unwrap_or_default()).or_default();
        *known = (*known).max(size);
    }
    let of_default =
        largest.iter().find(|(name, _)| takes_default && name.ends_with('*')).map(|(_, size)| size);
    of_default.or(largest.values().min()).copied().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::{array_size_in, node_memory_in};

    #[test]
    fn a_task_must_fit_the_default_partition_or_each_that_is_named() {
        let listing = "CLUSTER: far\n2000 small\n64000 batch*\n8000 batch*\n";
        assert_eq!([true, false].map(|takes_default| node_memory_in(listing, takes_default)), [64000, 2000]);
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
