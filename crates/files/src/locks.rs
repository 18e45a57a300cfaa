//! Locks on whole files. They are those of `fcntl`, which cluster file systems such as GPFS honour across nodes; there,
//! `flock` holds within one node only. A lock belongs to its open file, so it also keeps other threads out.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

/// Gives the kind of lock that the system has filled in.
fn request(file: &File, command: libc::c_int, kind: libc::c_int) -> io::Result<libc::c_int> {
    // SAFETY: all zeros are a valid `flock`, and stand for the whole file.
    let mut lock: libc::flock = unsafe { std::mem::zeroed() };
    lock.l_type = kind as libc::c_short;
    // SAFETY: the descriptor is open, and `lock` outlives the call.
    match unsafe { libc::fcntl(file.as_raw_fd(), command, &raw mut lock) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(lock.l_type.into()),
    }
}

/// Locks `file`, which must be open for writing, until it is closed. It is false if another has the lock.
pub fn try_lock(file: &File) -> io::Result<bool> {
    match request(file, libc::F_OFD_SETLK, libc::F_WRLCK) {
        Err(cause) if matches!(cause.raw_os_error(), Some(libc::EAGAIN | libc::EACCES)) => Ok(false),
        other => other.map(|_| true),
    }
}

pub fn unlock(file: &File) -> io::Result<()> {
    request(file, libc::F_OFD_SETLK, libc::F_UNLCK).map(drop)
}

/// Whether another has the lock.
pub fn is_locked(file: &File) -> io::Result<bool> {
    Ok(request(file, libc::F_OFD_GETLK, libc::F_RDLCK)? != libc::F_UNLCK)
}
