//! What Linux says about the time and memory of a running process.

use std::fs;

/// A field of `/proc/PID/status` that is given in kB, in bytes.
fn status_bytes(process: &str, field: &str) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let value = status.lines().find_map(|line| line.strip_prefix(field))?;
    Some(value.split_whitespace().next()?.parse::<u64>().ok()? << 10)
}

/// The peak resident size of a process, or the present size of it and its descendants if that is more.
pub(super) fn memory(pid: u32) -> u64 {
    let (mut pending, mut total) = (vec![pid.to_string()], 0);
    while let Some(process) = pending.pop() {
        total += status_bytes(&process, "VmRSS:").unwrap_or(0);
        for task in fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten() {
            let children = fs::read_to_string(task.path().join("children")).unwrap_or_default();
            pending.extend(children.split_whitespace().map(String::from));
        }
    }
    total.max(status_bytes(&pid.to_string(), "VmHWM:").unwrap_or(0))
}

/// A child starts out as a copy of this process, so the peak that `wait4` reports for it is never below this.
pub(super) fn own_peak_memory() -> u64 {
    status_bytes("self", "VmHWM:").unwrap_or(u64::MAX)
}

pub(super) fn cpu_seconds(pid: u32) -> Option<f64> {
    let (mut clock, mut time) = (0, libc::timespec { tv_sec: 0, tv_nsec: 0 });
    // SAFETY: both calls only write to the locals that they are given.
    let known = unsafe {
        libc::clock_getcpuclockid(pid as i32, &mut clock) == 0 && libc::clock_gettime(clock, &mut time) == 0
    };
    known.then(|| time.tv_sec as f64 + time.tv_nsec as f64 / 1e9)
}
