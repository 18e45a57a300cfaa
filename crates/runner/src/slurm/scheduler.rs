//! Slurm's commands. Jobs are found by their name, so that none is lost if we die while submitting.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use super::Cluster;
use crate::{Error, Result};

/// One of Slurm's commands, for the clusters that the user's options give to `sbatch`.
fn command(program: &str, cluster: &Cluster) -> Command {
    let named = cluster.options.iter().enumerate().rev().find_map(|(index, option)| match option.as_str() {
        "-M" | "--cluster" | "--clusters" => cluster.options.get(index + 1).map(String::as_str),
        _ => ["--clusters=", "--cluster=", "-M"].into_iter().find_map(|start| option.strip_prefix(start)),
    });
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

/// Whether `sbatch` refused because too many jobs are submitted. Each of Slurm's reasons for that has these words.
pub(super) fn is_submit_limit(error: &Error) -> bool {
    matches!(error, Error::Program(why) if why.contains("SubmitJob"))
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

/// The memory of the largest node, in MiB. A cluster that does not manage memory says 1.
pub(super) fn node_memory(cluster: &Cluster) -> Result<u64> {
    let sizes = call(command("sinfo", cluster).args(["--noheader", "--exact", "--format=%m"]))?;
    Ok(sizes.split_whitespace().filter_map(|size| size.parse().ok()).max().unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use super::array_size_in;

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
