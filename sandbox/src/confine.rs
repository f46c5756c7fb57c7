//! Seccomp allow-lists and Landlock. Filters bind threads, and no process here ever starts a second one.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use landlock::{ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, RulesetStatus, Scope};
use libc::*;
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

const WORKER: &[c_long] = &[
    // The connection to the gate.
    SYS_read,
    SYS_write,
    SYS_ppoll,
    SYS_close,
    // V8's heap and compiled code, and the allocator.
    SYS_brk,
    SYS_mmap,
    SYS_mprotect,
    SYS_mremap,
    SYS_munmap,
    SYS_madvise,
    SYS_pkey_mprotect,
    // Locks, clocks and randomness.
    SYS_futex,
    SYS_sched_yield,
    SYS_clock_gettime,
    SYS_clock_getres,
    SYS_gettimeofday,
    SYS_getrandom,
    SYS_getpid,
    SYS_gettid,
    // Faults and the end.
    SYS_rt_sigaction,
    SYS_rt_sigprocmask,
    SYS_rt_sigreturn,
    SYS_restart_syscall,
    SYS_exit,
    SYS_exit_group,
];

/// On top of the worker's, since filters are inherited. Nothing here makes a socket.
const SUPERVISOR: &[c_long] = &[
    // Orders from the gate.
    SYS_accept4,
    SYS_recvmsg,
    SYS_sendto,
    // Workers' lives.
    SYS_clone,
    SYS_set_robust_list,
    SYS_kill,
    SYS_wait4,
    // Workers' memory use, from /proc.
    SYS_openat,
    SYS_pread64,
    // A new worker, before its own filter.
    SYS_close_range,
    SYS_statx,
    SYS_fstat,
    SYS_newfstatat,
    SYS_getppid,
    SYS_prctl,
    SYS_prlimit64,
    SYS_setpriority,
    SYS_seccomp,
    SYS_landlock_create_ruleset,
    SYS_landlock_restrict_self,
    SYS_fcntl,
];

pub fn supervisor() -> Result<()> {
    allow_only(&[WORKER, SUPERVISOR].concat())
}

/// `between` runs under Landlock alone, if the kernel has it. Later the filter hides what Landlock does.
pub fn worker(between: impl FnOnce()) -> Result<()> {
    // No rule is added, so nothing is granted. The library leaves out what the kernel lacks.
    let abi = ABI::V6;
    let ruleset = Ruleset::default().handle_access(AccessFs::from_all(abi))?.handle_access(AccessNet::from_all(abi))?;
    let status = ruleset.scope(Scope::from_all(abi))?.create()?.restrict_self().context("cannot apply Landlock")?;
    if status.ruleset != RulesetStatus::NotEnforced {
        between();
    }
    allow_only(WORKER)
}

fn allow_only(calls: &[c_long]) -> Result<()> {
    let rules: BTreeMap<_, _> = calls.iter().map(|&call| (call, Vec::new())).collect();
    // An error rather than a kill: V8 and ICU probe for files that they can do without.
    let refusal = SeccompAction::Errno(EPERM as u32);
    let program: BpfProgram =
        SeccompFilter::new(rules, refusal, SeccompAction::Allow, std::env::consts::ARCH.try_into()?)?.try_into()?;
    seccompiler::apply_filter_all_threads(&program)
        .context("cannot install the seccomp filter, and scripts never run without it; use a Linux kernel and container runtime that allow seccomp(2)")
}
