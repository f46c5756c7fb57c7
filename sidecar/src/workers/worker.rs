//! The gate's end of one worker's connection. Whatever comes from it is hostile until checked.

use std::{
    io,
    os::fd::OwnedFd,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use bytes::{Buf, Bytes};
use codemode_protocol::{
    FromWorker, Setup, ToWorker,
    control::Order,
    frame::{self, Lengths},
};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{
        UnixStream,
        unix::{OwnedReadHalf, OwnedWriteHalf},
    },
};

use super::Supervisor;
use crate::upstream::memory::{Room, Share};

/// Dropping it kills the process.
pub struct Worker {
    id: u64,
    supervisor: Supervisor,
    pub calls: u32,
    pub reader: BufReader<OwnedReadHalf>,
    pub writer: OwnedWriteHalf,
    /// The part of the setup that the socket had no room for.
    pub unsent: Vec<u8>,
}

impl Worker {
    pub fn spawn(supervisor: &Supervisor, image: Arc<OwnedFd>, setup: &Setup) -> io::Result<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let (mut ours, theirs) = std::os::unix::net::UnixStream::pair()?;
        ours.set_nonblocking(true)?;
        let mut unsent = frame::encode(&ToWorker::Setup(setup.clone()), 0);
        let sent = io::Write::write(&mut ours, &unsent)?;
        unsent.drain(..sent);
        let (id, (reader, writer)) = (NEXT_ID.fetch_add(1, Relaxed), UnixStream::from_std(ours)?.into_split());
        supervisor.order(Order::Spawn(id), vec![Arc::new(theirs.into()), image]);
        Ok(Self { id, supervisor: supervisor.clone(), calls: 0, reader: BufReader::new(reader), writer, unsent })
    }

    /// Between calls a worker has nothing to say. One that has spoken, or hung up, is of no more use.
    pub fn is_quiet(&self) -> bool {
        self.reader.buffer().is_empty()
            && self.reader.get_ref().try_read(&mut [0]).is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.supervisor.order(Order::Kill(self.id), Vec::new());
    }
}

pub struct Frame {
    pub message: FromWorker,
    pub body: Bytes,
    pub room: Room,
}

/// A frame that is too large or malformed gives `InvalidData`.
pub async fn read_frame(reader: &mut (impl AsyncRead + Unpin), memory: &Share<'_>) -> io::Result<Frame> {
    let invalid = |error| io::Error::new(io::ErrorKind::InvalidData, error);
    let mut prefix = [0; frame::PREFIX_BYTES];
    reader.read_exact(&mut prefix).await?;
    let lengths = Lengths::parse(prefix, memory.max_body()).map_err(invalid)?;
    let room = Room::exactly(lengths.head.max(lengths.body), memory).await.unwrap_or_default();
    let mut bytes = vec![0; lengths.head + lengths.body];
    reader.read_exact(&mut bytes).await?;
    let message = frame::decode(&bytes[..lengths.head]).map_err(invalid)?;
    Ok(Frame { message, body: Bytes::from(bytes).slice(lengths.head..), room })
}

pub async fn write_frame(writer: &mut OwnedWriteHalf, message: &ToWorker, body: &[u8]) -> io::Result<()> {
    writer.write_all_buf(&mut Buf::chain(&*frame::encode(message, body.len()), body)).await
}
