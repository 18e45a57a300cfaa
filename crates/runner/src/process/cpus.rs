//! Gives each job of a campaign CPUs of its own.

use std::io;

use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
use wording::counted;

use crate::{Error, Result, RunOptions};

/// For each job the CPUs to pin it to, which are none unless the options ask for some.
pub(crate) fn jobs(options: &RunOptions) -> Result<Vec<Vec<usize>>> {
    let Some(each) = options.cores.map(usize::from) else {
        return Ok(vec![Vec::new(); options.jobs_or_all_cores()]);
    };
    let allowed = allowed().map_err(Error::other)?;
    let jobs = options.jobs.map_or((allowed.len() / each).max(1), usize::from);
    if jobs.saturating_mul(each) > allowed.len() {
        let jobs = counted(jobs, "job");
        let allowed = counted(allowed.len(), "core");
        return Err(Error::Usage(format!(
            "--cores {each} for {jobs} is more than the {allowed} that may be used"
        )));
    }
    Ok(allowed.chunks(each).take(jobs).map(Vec::from).collect())
}

fn allowed() -> io::Result<Vec<usize>> {
    let set = sched_getaffinity(None)?;
    Ok((0..CpuSet::MAX_CPU).filter(|&cpu| set.is_set(cpu)).collect())
}

/// Keeps this thread on `cpus`, and with it the processes that it starts.
pub(crate) fn pin_thread(cpus: &[usize]) -> Result<()> {
    if cpus.is_empty() {
        return Ok(());
    }
    let mut set = CpuSet::new();
    cpus.iter().for_each(|&cpu| set.set(cpu));
    sched_setaffinity(None, &set).map_err(Error::other)
}
