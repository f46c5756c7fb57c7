//! A worker's end of its connection. It blocks: a worker has nothing else to do.

use std::{
    fs::File,
    io::{self, BufReader, IoSlice, Read, Write},
    os::fd::{AsFd, OwnedFd},
    sync::OnceLock,
    time::Instant,
};

use codemode_protocol::{
    Ending, FromWorker, ToWorker,
    frame::{self, Lengths},
};
use nix::poll::{PollFd, PollFlags, ppoll};

/// Global, because V8's out-of-memory callbacks carry no context.
static GATE: OnceLock<File> = OnceLock::new();

pub struct Inbox(BufReader<&'static File>);

pub fn open(connection: OwnedFd) -> Inbox {
    Inbox(BufReader::with_capacity(16 << 10, GATE.get_or_init(|| connection.into())))
}

impl Inbox {
    /// The next frame. Without the gate there is nothing left to do, so that ends the process.
    pub fn receive(&mut self) -> (ToWorker, Vec<u8>) {
        self.read_frame().unwrap_or_else(|_| exit())
    }

    fn read_frame(&mut self) -> anyhow::Result<(ToWorker, Vec<u8>)> {
        let mut prefix = [0; frame::PREFIX_BYTES];
        self.0.read_exact(&mut prefix)?;
        let lengths = Lengths::parse(prefix, usize::MAX)?;
        let message = frame::decode(&self.read_bytes(lengths.head)?)?;
        Ok((message, self.read_bytes(lengths.body)?))
    }

    fn read_bytes(&mut self, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(length).unwrap_or_else(|_| out_of_memory());
        bytes.resize(length, 0);
        self.0.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    /// Waits for a frame until `deadline`, and says whether one has come.
    pub fn wait_until(&self, deadline: Instant) -> bool {
        let timeout = deadline.saturating_duration_since(Instant::now());
        let mut waiting = [PollFd::new(self.0.get_ref().as_fd(), PollFlags::POLLIN)];
        !self.0.buffer().is_empty() || ppoll(&mut waiting, Some(timeout.into()), None).is_ok_and(|ready| ready > 0)
    }
}

/// Sends one frame whose body is `parts` end to end.
pub fn send(message: &FromWorker, parts: &[&[u8]]) {
    let head = frame::encode(message, parts.iter().map(|part| part.len()).sum());
    let mut slices: Vec<IoSlice> = [&*head].iter().chain(parts).map(|part| IoSlice::new(part)).collect();
    let (mut left, mut gate) = (&mut slices[..], GATE.get().unwrap_or_else(|| exit()));
    while !left.is_empty() {
        let written = gate.write_vectored(left).unwrap_or_else(|_| exit());
        IoSlice::advance_slices(&mut left, written);
    }
}

pub fn out_of_memory() -> ! {
    send(&FromWorker::Ended(Ending::OutOfMemory), &[]);
    exit()
}

pub fn exit() -> ! {
    // SAFETY: ends the process without the exit handlers that it inherited from the supervisor.
    unsafe { libc::_exit(0) }
}
