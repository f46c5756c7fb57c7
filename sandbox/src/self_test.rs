//! Shows, on the machine where it runs, what a worker's confinement refuses.

use std::io::Error;

use anyhow::{Result, ensure};
use libc::*;

use crate::confine;

/// Confines this process as a worker, then tries each way out. No attempt would have an effect if it were allowed.
pub fn run() -> Result<()> {
    let mut scratch = [0u8; 256];
    let (scratch, root, own_pid) = (scratch.as_mut_ptr() as c_long, c"/".as_ptr() as c_long, std::process::id().into());
    let attempts: [(&str, c_long, [c_long; 4]); _] = [
        ("open an IPv4 socket", SYS_socket, [AF_INET.into(), SOCK_STREAM.into(), 0, 0]),
        ("open an IPv6 socket", SYS_socket, [AF_INET6.into(), SOCK_DGRAM.into(), 0, 0]),
        ("open a unix socket", SYS_socket, [AF_UNIX.into(), SOCK_STREAM.into(), 0, 0]),
        ("set up io_uring", SYS_io_uring_setup, [1, scratch, 0, 0]),
        ("open a file", SYS_openat, [AT_FDCWD.into(), root, O_RDONLY.into(), 0]),
        ("make a file in memory", SYS_memfd_create, [root, 0, 0, 0]),
        ("run a program", SYS_execve, [root, 0, 0, 0]),
        ("start a process", SYS_clone, [CLONE_SIGHAND.into(), 0, 0, 0]),
        ("send a signal", SYS_kill, [own_pid, 0, 0, 0]),
        ("trace a process", SYS_ptrace, [PTRACE_PEEKDATA.into(), own_pid, 0, 0]),
        ("read a process's memory", SYS_process_vm_readv, [own_pid, 0, 0, 0]),
    ];
    confine::supervisor()?;
    let mut all_refused = true;
    let mut report = |what: &str, refused: bool| {
        println!("{}: {what}", if refused { "refused" } else { "ALLOWED" });
        all_refused &= refused;
    };
    confine::worker(|| {
        let error = std::fs::File::open("/").err().and_then(|error| error.raw_os_error());
        report("open a file, under Landlock alone", error == Some(EACCES));
    })?;
    for (what, call, [a, b, c, d]) in attempts {
        // SAFETY: every pointer among the arguments is null or points into `scratch` or `root`.
        let result = unsafe { syscall(call, a, b, c, d, 0, 0) };
        report(what, result == -1 && Error::last_os_error().raw_os_error() == Some(EPERM));
    }
    ensure!(all_refused, "the confinement is incomplete on this machine");
    Ok(())
}
