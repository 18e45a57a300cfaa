//! What Linux says about the time and memory of a running process.

use procfs::process::Process;
use rustix::process::Pid;
use rustix::time::{ClockId, clock_gettime};

/// What a process and its descendants use.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Usage {
    /// The peak resident size of the process, or the present size of all of them if that is more. In bytes.
    pub(crate) memory: u64,
    pub(crate) cpu_seconds: f64,
}

/// In bytes.
fn peak_memory(process: &Process) -> Option<u64> {
    Some(process.status().ok()?.vmhwm? << 10)
}

impl Usage {
    /// A process that ends meanwhile counts as nothing here, and later for its parent.
    pub(crate) fn of_tree(pid: Pid) -> Usage {
        let mut pending = Vec::from_iter(Process::new(pid.as_raw_pid()));
        let peak = pending.first().and_then(peak_memory);
        let mut usage = Usage::default();
        while let Some(process) = pending.pop() {
            let Ok(stat) = process.stat() else { continue };
            let ticks = (stat.utime + stat.stime) as f64 + (stat.cutime + stat.cstime) as f64;
            usage.memory += stat.rss * procfs::page_size();
            usage.cpu_seconds += ticks / procfs::ticks_per_second() as f64;
            let tasks = process.tasks().into_iter().flatten().flatten();
            let children = tasks.flat_map(|task| task.children().unwrap_or_default());
            pending.extend(children.filter_map(|child| Process::new(child as i32).ok()));
        }
        Usage { memory: usage.memory.max(peak.unwrap_or(0)), ..usage }
    }

    pub(crate) fn max(self, other: Usage) -> Usage {
        Usage { memory: self.memory.max(other.memory), cpu_seconds: self.cpu_seconds.max(other.cpu_seconds) }
    }
}

/// A child starts out as a copy of this process, so the peak that `wait4` reports for it is never below this.
pub(crate) fn own_peak_memory() -> u64 {
    Process::myself().ok().as_ref().and_then(peak_memory).unwrap_or(u64::MAX)
}

/// Of one process alone, and more exact than [`Usage::of_tree`].
pub(crate) fn cpu_seconds(pid: Pid) -> Option<f64> {
    let mut clock = 0;
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the calls only write to `clock` and `time`. rustix has no clocks of other processes.
    let has_time = unsafe {
        libc::clock_getcpuclockid(pid.as_raw_pid(), &mut clock) == 0
            && libc::clock_gettime(clock, &mut time) == 0
    };
    has_time.then(|| time.tv_sec as f64 + time.tv_nsec as f64 / 1e9)
}

pub(crate) fn thread_cpu_seconds() -> f64 {
    let time = clock_gettime(ClockId::ThreadCPUTime);
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}
