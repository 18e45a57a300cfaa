//! What Linux says about the time and memory of a running process.

use std::fs;

/// A field of `/proc/PID/status` that is given in kB, in bytes.
fn status_bytes(process: &str, field: &str) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let value = status.lines().find_map(|line| line.strip_prefix(field))?;
    Some(value.split_whitespace().next()?.parse::<u64>().ok()? << 10)
}

/// What a process and its descendants use.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Usage {
    /// The peak resident size of the process, or the present size of all of them if that is more. In bytes.
    pub(crate) memory: u64,
    pub(crate) cpu_seconds: f64,
}

impl Usage {
    pub(crate) fn of_tree(pid: u32) -> Usage {
        let mut pending = vec![pid.to_string()];
        let mut usage = Usage::default();
        while let Some(process) = pending.pop() {
            usage.memory += status_bytes(&process, "VmRSS:").unwrap_or(0);
            usage.cpu_seconds += seconds_with_ended_children(&process).unwrap_or(0.0);
            for task in fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten() {
                let children = fs::read_to_string(task.path().join("children")).unwrap_or_default();
                pending.extend(children.split_whitespace().map(String::from));
            }
        }
        usage.memory = usage.memory.max(status_bytes(&pid.to_string(), "VmHWM:").unwrap_or(0));
        usage
    }

    pub(crate) fn max(self, other: Usage) -> Usage {
        Usage { memory: self.memory.max(other.memory), cpu_seconds: self.cpu_seconds.max(other.cpu_seconds) }
    }
}

/// The sum of `utime`, `stime`, `cutime` and `cstime`, which are the fields 14 to 17 of `/proc/PID/stat`.
fn seconds_with_ended_children(process: &str) -> Option<f64> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let after_name = stat.rsplit_once(')')?.1;
    let ticks: f64 =
        after_name.split_whitespace().skip(11).take(4).filter_map(|field| field.parse::<f64>().ok()).sum();
    // SAFETY: the call only reads a setting of the system.
    Some(ticks / unsafe { libc::sysconf(libc::_SC_CLK_TCK) } as f64)
}

/// A child starts out as a copy of this process, so the peak that `wait4` reports for it is never below this.
pub(crate) fn own_peak_memory() -> u64 {
    status_bytes("self", "VmHWM:").unwrap_or(u64::MAX)
}

/// Of one process alone, and more exact than [`Usage::of_tree`].
pub(crate) fn cpu_seconds(pid: u32) -> Option<f64> {
    let mut clock = 0;
    // SAFETY: the call only writes to `clock`.
    (unsafe { libc::clock_getcpuclockid(pid as i32, &mut clock) } == 0).then(|| read_clock(clock))?
}

pub(crate) fn thread_cpu_seconds() -> Option<f64> {
    read_clock(libc::CLOCK_THREAD_CPUTIME_ID)
}

fn read_clock(clock: libc::clockid_t) -> Option<f64> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only writes to `time`.
    (unsafe { libc::clock_gettime(clock, &mut time) } == 0)
        .then(|| time.tv_sec as f64 + time.tv_nsec as f64 / 1e9)
}
