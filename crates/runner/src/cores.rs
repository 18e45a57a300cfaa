//! Gives each job of a campaign cores of its own.

use std::io;

use wording::counted;

use crate::{Error, Result, Settings};

/// For each job the cores to pin it to, which are none unless the settings ask for some.
pub(crate) fn jobs(settings: &Settings) -> Result<Vec<Vec<usize>>> {
    let Some(each) = settings.cores.map(usize::from) else {
        return Ok(vec![Vec::new(); settings.jobs_or_all_cores()]);
    };
    let allowed = allowed().map_err(Error::other)?;
    let jobs = settings.jobs.map_or((allowed.len() / each).max(1), usize::from);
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
    // SAFETY: all zeros is an empty set, the size is that of `set`, and each core lies within the set.
    unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        if libc::sched_getaffinity(0, size_of_val(&set), &mut set) != 0 {
            return Err(io::Error::last_os_error());
        }
        Ok((0..libc::CPU_SETSIZE as usize).filter(|&core| libc::CPU_ISSET(core, &set)).collect())
    }
}

/// Keeps this thread on `cores`, and with it the processes that it starts.
pub(crate) fn pin_thread(cores: &[usize]) -> Result<()> {
    // SAFETY: as above; the cores come from `allowed`.
    let failed = !cores.is_empty()
        && unsafe {
            let mut set: libc::cpu_set_t = std::mem::zeroed();
            cores.iter().for_each(|&core| libc::CPU_SET(core, &mut set));
            libc::sched_setaffinity(0, size_of_val(&set), &set) != 0
        };
    if failed { Err(Error::other(io::Error::last_os_error())) } else { Ok(()) }
}
