//! A worker's end of its connection. It blocks: a worker has nothing else to do.

use std::{
    fs::File,
    io::{self, BufReader, Read, Write},
    os::fd::{AsFd, OwnedFd},
    sync::OnceLock,
    time::{Duration, Instant},
};

use codemode_protocol::{
    Ending, FromWorker, ToWorker,
    frame::{self, Lengths},
};
use nix::poll::{PollFd, PollFlags, ppoll};

/// A socket that polls as writable takes this much without blocking.
const PIECE_BYTES: usize = 96 << 10;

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
        let mut bytes = vec![0; length];
        self.0.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    /// Waits for a frame until `deadline`, and says whether one has come.
    pub fn wait_until(&self, deadline: Instant) -> bool {
        !self.0.buffer().is_empty()
            || self.poll(PollFlags::POLLIN, Some(deadline.saturating_duration_since(Instant::now()))).is_some()
    }

    fn poll(&self, events: PollFlags, timeout: Option<Duration>) -> Option<PollFlags> {
        let mut waiting = [PollFd::new(self.0.get_ref().as_fd(), events)];
        ppoll(&mut waiting, timeout.map(Into::into), None).ok().filter(|ready| *ready > 0).and(waiting[0].revents())
    }

    /// Sends whole frames. Whenever the gate cannot take more, it may be waiting to be read, so `receive` gets a turn.
    pub fn send_while_receiving(&mut self, frames: &[u8], mut receive: impl FnMut(&mut Self)) {
        for piece in frames.chunks(PIECE_BYTES) {
            while !self
                .poll(PollFlags::POLLIN | PollFlags::POLLOUT, None)
                .is_some_and(|ready| ready.contains(PollFlags::POLLOUT))
            {
                receive(self);
            }
            self.0.get_mut().write_all(piece).unwrap_or_else(|_| exit());
        }
    }
}

pub fn append_frame(out: &mut Vec<u8>, message: &FromWorker, body: &[&[u8]]) {
    let length = body.iter().map(|part| part.len()).sum();
    let head = frame::encode(message, length);
    out.reserve(head.len() + length);
    [&*head].iter().chain(body).for_each(|part| out.extend_from_slice(part));
}

/// For frames that the gate reads without waiting for anything.
pub fn send(message: &FromWorker, body: &[u8]) {
    let mut frame = Vec::new();
    append_frame(&mut frame, message, &[body]);
    GATE.get().and_then(|mut gate| gate.write_all(&frame).ok()).unwrap_or_else(|| exit());
}

pub fn end(ending: Ending) -> ! {
    end_with(&frame::encode(&FromWorker::Ended(ending), 0))
}

/// Allocates nothing.
pub fn end_with(frame: &[u8]) -> ! {
    let _ = GATE.get().map(|mut gate| gate.write_all(frame));
    exit()
}

pub fn exit() -> ! {
    // SAFETY: ends the process without the exit handlers that it inherited from the supervisor.
    unsafe { libc::_exit(0) }
}
