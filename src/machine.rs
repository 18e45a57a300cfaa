//! How much memory this process may have, and how much it has.

use std::path::Path;
use std::sync::LazyLock;

use procfs::process::Process;
use rustix::process::{Resource, getrlimit};

/// The least limit of the cgroup `group` and of those above it. `root` is where its hierarchy is mounted.
fn limit_of_cgroup(root: &Path, group: &str, file: &str) -> Option<u64> {
    let limit_of =
        |group: &Path| std::fs::read_to_string(root.join(group).join(file)).ok()?.trim().parse().ok();
    Path::new(group.trim_start_matches('/')).ancestors().filter_map(limit_of).min()
}

/// That of the machine, or less if a cgroup says so, as in a container or a job of Slurm.
fn physical_limit() -> u64 {
    let machine = rustix::system::sysinfo();
    let installed = machine.totalram.saturating_mul(machine.mem_unit.into());
    let groups =
        Process::myself().and_then(|process| process.cgroups()).map_or(Vec::new(), |groups| groups.0);
    let limits = groups.iter().filter_map(|group| match group.hierarchy {
        0 => limit_of_cgroup("/sys/fs/cgroup".as_ref(), &group.pathname, "memory.max"),
        _ if group.controllers.iter().any(|controller| controller == "memory") => {
            limit_of_cgroup("/sys/fs/cgroup/memory".as_ref(), &group.pathname, "memory.limit_in_bytes")
        }
        _ => None,
    });
    limits.fold(installed, u64::min)
}

/// What `ulimit -v` and `ulimit -d` allow.
fn virtual_limit() -> u64 {
    [Resource::As, Resource::Data]
        .into_iter()
        .filter_map(|kind| getrlimit(kind).current)
        .fold(u64::MAX, u64::min)
}

static PHYSICAL_LIMIT: LazyLock<u64> = LazyLock::new(physical_limit);
static VIRTUAL_LIMIT: LazyLock<u64> = LazyLock::new(virtual_limit);

/// The most bytes that this process can have.
pub(crate) fn memory() -> usize {
    PHYSICAL_LIMIT.min(*VIRTUAL_LIMIT) as usize
}

/// Whether this process has taken so much that its next allocations may end it.
pub(crate) fn is_memory_short() -> bool {
    let Ok(pages) = Process::myself().and_then(|process| process.statm()) else { return false };
    let is_near = |pages: u64, limit: u64| pages * procfs::page_size() > limit / 8 * 7;
    is_near(pages.resident - pages.shared, *PHYSICAL_LIMIT) || is_near(pages.size, *VIRTUAL_LIMIT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cgroup_has_the_least_limit_of_those_above_it() {
        let root = tempfile::tempdir().unwrap();
        for (group, limit) in [("slurm", "max\n"), ("slurm/job", "4096\n"), ("slurm/job/step", "8192\n")] {
            std::fs::create_dir(root.path().join(group)).unwrap();
            std::fs::write(root.path().join(group).join("memory.max"), limit).unwrap();
        }
        assert_eq!(limit_of_cgroup(root.path(), "/slurm/job/step", "memory.max"), Some(4096));
        assert_eq!(limit_of_cgroup(root.path(), "/slurm", "memory.max"), None);
    }
}
