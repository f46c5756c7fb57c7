//! Starts and kills workers on the gate's orders, and keeps the sum of their memory under the container's limit.
//!
//! Workers are forks: they share V8's start-up work and its pages. The supervisor never sees a script or a response,
//! so a fork inherits nothing of any call.

use std::{
    collections::HashMap,
    fs::{self, File, Permissions},
    io::IoSliceMut,
    os::{
        fd::{AsFd, AsRawFd, FromRawFd, OwnedFd},
        unix::{
            fs::{FileExt, PermissionsExt},
            net::{UnixListener, UnixStream},
        },
    },
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use codemode_protocol::{
    Ending, FromWorker,
    control::{ORDER_BYTES, Order},
    frame,
};
use nix::{
    poll::{PollFd, PollFlags, ppoll},
    sys::{
        signal::{SigSet, Signal, kill},
        signalfd::SignalFd,
        socket::{ControlMessageOwned, MsgFlags, recvmsg, send},
        wait::{WaitPidFlag, WaitStatus, waitpid},
    },
    unistd::{ForkResult, Pid, fork},
};

use crate::{confine, isolate::Factory, worker};

/// Faster than one core can fault pages in, in bytes a second.
const GROWTH_PER_CORE: f64 = 4e9;

pub struct Options {
    /// Where to wait for the gate. Without it, the gate is on standard input.
    pub socket: Option<PathBuf>,
    /// The container's memory limit.
    pub memory_bytes: u64,
}

struct Child {
    id: u64,
    /// A second handle on the worker's connection, to tell the gate how the worker ended.
    connection: OwnedFd,
    statm: Option<File>,
}

struct Supervisor {
    factory: Factory,
    children: HashMap<Pid, Child>,
    /// What workers may hold together. The rest is for this process, the kernel, and growth between two looks.
    budget: u64,
    cores: usize,
    page_bytes: u64,
    /// Writable memory that a worker maps before its first isolate.
    inherited_bytes: u64,
}

pub fn run(options: Options) -> Result<()> {
    let (listener, mut gate) = match &options.socket {
        Some(path) => (Some(listen(path).with_context(|| format!("cannot listen on {}", path.display()))?), None),
        None => (None, Some(UnixStream::from(std::io::stdin().as_fd().try_clone_to_owned()?))),
    };
    let handled = SigSet::from_iter([Signal::SIGCHLD, Signal::SIGTERM, Signal::SIGINT]);
    handled.thread_block()?;
    let signals = SignalFd::new(&handled)?;
    let mut supervisor = Supervisor::new(options.memory_bytes)?;
    confine::supervisor()?;

    gate.as_ref().inspect(|gate| greet(gate));
    // After SIGTERM the gate still drains its calls, so the end comes only when it hangs up.
    let mut may_accept = listener.is_some();
    let mut next_look = Instant::now();
    while gate.is_some() || may_accept {
        let source = gate.as_ref().map(AsFd::as_fd).or(listener.as_ref().map(AsFd::as_fd)).context("no gate")?;
        let mut waiting = [source, signals.as_fd()].map(|fd| PollFd::new(fd, PollFlags::POLLIN));
        let timeout = (!supervisor.children.is_empty()).then(|| next_look.saturating_duration_since(Instant::now()));
        ppoll(&mut waiting, timeout.map(Into::into), None)?;
        let [has_input, has_signal] = waiting.map(|fd| fd.any() == Some(true));
        if has_signal {
            match signals.read_signal()? {
                Some(signal) if signal.ssi_signo == Signal::SIGCHLD as u32 => supervisor.reap(),
                _ => may_accept = false,
            }
        }
        match (&gate, &listener) {
            (Some(connection), _) if has_input => match receive(connection) {
                Some((order, descriptors)) => supervisor.obey(order, descriptors),
                None => {
                    gate = None;
                    supervisor.signal_where(Signal::SIGKILL, |_| true);
                }
            },
            (None, Some(listener)) if has_input => greet(gate.insert(listener.accept()?.0)),
            _ => {}
        }
        if Instant::now() >= next_look {
            next_look = Instant::now() + supervisor.hold_memory();
        }
    }
    Ok(())
}

fn listen(path: &PathBuf) -> std::io::Result<UnixListener> {
    // A restarted container finds its predecessor's socket.
    let _ = fs::remove_file(path);
    let listener = UnixListener::bind(path)?;
    // The gate runs as another user; only the two containers mount this folder.
    fs::set_permissions(path, Permissions::from_mode(0o666))?;
    Ok(listener)
}

/// Tells the gate that workers can be started. If it is gone already, the next read shows that.
fn greet(gate: &UnixStream) {
    let _ = send(gate.as_raw_fd(), &[0], MsgFlags::MSG_NOSIGNAL);
}

/// `None` once the gate has hung up.
fn receive(gate: &UnixStream) -> Option<(Order, Vec<OwnedFd>)> {
    let (mut bytes, mut space) = ([0; ORDER_BYTES], nix::cmsg_space!([i32; 2]));
    let mut buffers = [IoSliceMut::new(&mut bytes)];
    let message = recvmsg::<()>(gate.as_raw_fd(), &mut buffers, Some(&mut space), MsgFlags::MSG_WAITALL).ok()?;
    let mut descriptors = Vec::new();
    for control in message.cmsgs().into_iter().flatten() {
        if let ControlMessageOwned::ScmRights(received) = control {
            // SAFETY: the kernel has just made these descriptors, and nothing else owns them.
            descriptors.extend(received.into_iter().map(|fd| unsafe { OwnedFd::from_raw_fd(fd) }));
        }
    }
    (message.bytes == ORDER_BYTES).then_some(())?;
    Some((Order::decode(bytes)?, descriptors))
}

/// A process's sizes in pages: total, resident, resident and file-backed, text, unused, data.
fn read_statm(file: &File) -> Option<[u64; 6]> {
    let mut text = [0; 128];
    let length = file.read_at(&mut text, 0).ok()?;
    let mut fields = str::from_utf8(&text[..length]).ok()?.split(' ').map(|field| field.parse().unwrap_or(0));
    Some(std::array::from_fn(|_| fields.next().unwrap_or(0)))
}

/// V8 marks its mappings to be left out of forks, which it expects to run another program.
fn let_forks_inherit_memory() -> Result<()> {
    for line in fs::read_to_string("/proc/self/maps")?.lines() {
        let mut bounds = line.split([' ', '-']).map(|bound| usize::from_str_radix(bound, 16));
        let (start, end) = (bounds.next().context("no start")??, bounds.next().context("no end")??);
        // SAFETY: only clears a flag. The kernel's own mappings refuse, and do not need it.
        unsafe { libc::madvise(start as *mut _, end - start, libc::MADV_DOFORK) };
    }
    Ok(())
}

impl Supervisor {
    fn new(memory_bytes: u64) -> Result<Self> {
        // SAFETY: no descriptor has this number, so nothing is closed.
        let can_close_range = unsafe { libc::syscall(libc::SYS_close_range, u32::MAX, u32::MAX, 0) } == 0;
        anyhow::ensure!(
            can_close_range,
            "workers need close_range(2): Linux 5.9 or later, and a runtime that allows it"
        );
        let factory = Factory::start()?;
        let_forks_inherit_memory()?;
        // SAFETY: reads a constant of the system.
        let page_bytes = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64;
        let [.., data_pages] = read_statm(&File::open("/proc/self/statm")?).context("cannot read /proc/self/statm")?;
        Ok(Self {
            factory,
            children: HashMap::new(),
            budget: memory_bytes / 4 * 3,
            cores: std::thread::available_parallelism()?.get(),
            page_bytes,
            inherited_bytes: data_pages * page_bytes,
        })
    }

    fn obey(&mut self, order: Order, descriptors: Vec<OwnedFd>) {
        match (order, <[OwnedFd; 2]>::try_from(descriptors)) {
            (Order::Kill(id), _) => self.signal_where(Signal::SIGKILL, |child| child.id == id),
            // SAFETY: this process has one thread, so the child may do anything that it could.
            (Order::Spawn(id), Ok([connection, catalog])) => match unsafe { fork() } {
                Ok(ForkResult::Child) => worker::main(&self.factory, connection, catalog, self.inherited_bytes),
                Ok(ForkResult::Parent { child }) => {
                    let statm = File::open(format!("/proc/{child}/statm")).ok();
                    self.children.insert(child, Child { id, connection, statm });
                }
                // The connection closes, which tells the gate.
                Err(error) => eprintln!("cannot start a worker: {error}"),
            },
            (Order::Spawn(_), Err(_)) => eprintln!("cannot start a worker: out of file descriptors"),
        }
    }

    fn signal_where(&self, signal: Signal, condition: impl Fn(&Child) -> bool) {
        for (pid, _) in self.children.iter().filter(|(_, child)| condition(child)) {
            let _ = kill(*pid, signal);
        }
    }

    fn reap(&mut self) {
        while let Ok(status) = waitpid(None, Some(WaitPidFlag::WNOHANG)) {
            match status {
                WaitStatus::Signaled(pid, signal, _) => self.announce(pid, Ending::Signal(signal as i32)),
                WaitStatus::Exited(pid, _) => drop(self.children.remove(&pid)),
                _ => break,
            }
        }
    }

    /// Forgets a worker that was ended from outside, and tells the gate how.
    fn announce(&mut self, pid: Pid, ending: Ending) {
        if let Some(child) = self.children.remove(&pid) {
            let flags = MsgFlags::MSG_DONTWAIT | MsgFlags::MSG_NOSIGNAL;
            let _ = send(child.connection.as_raw_fd(), &frame::encode(&FromWorker::Ended(ending), 0), flags);
        }
    }

    /// Kills the largest workers while the sum is over budget. Returns how long the limit is sure to hold.
    fn hold_memory(&mut self) -> Duration {
        let private_bytes = |child: &Child| {
            let [_, resident, file_backed, ..] = child.statm.as_ref().and_then(read_statm).unwrap_or_default();
            resident.saturating_sub(file_backed) * self.page_bytes
        };
        let mut sizes: Vec<_> = self.children.iter().map(|(pid, child)| (private_bytes(child), *pid)).collect();
        let mut total: u64 = sizes.iter().map(|(size, _)| size).sum();
        if total > self.budget {
            // A killed process needs a turn on a core to give its memory back. The others must not grow meanwhile.
            self.signal_where(Signal::SIGSTOP, |_| true);
            sizes.sort_unstable();
            while total > self.budget
                && let Some((size, pid)) = sizes.pop()
            {
                let _ = kill(pid, Signal::SIGKILL).and_then(|()| waitpid(pid, None));
                self.announce(pid, Ending::Evicted);
                total -= size;
            }
            self.signal_where(Signal::SIGCONT, |_| true);
        }
        let headroom = (self.budget - total + self.budget / 12) as f64;
        Duration::from_secs_f64((headroom / (GROWTH_PER_CORE * self.cores as f64)).clamp(0.0005, 1.0))
    }
}
