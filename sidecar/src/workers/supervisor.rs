//! The gate's line to the supervisor. The gate cannot signal another container, so it sends orders.

use std::{
    io::{self, IoSlice},
    os::{
        fd::{AsRawFd, OwnedFd},
        unix::process::CommandExt,
    },
    path::PathBuf,
    process::{Command, Stdio},
    sync::Arc,
    time::Duration,
};

use codemode_protocol::control::Order;
use nix::sys::socket::{ControlMessage, MsgFlags, sendmsg};
use tokio::{
    io::{AsyncReadExt, Interest},
    net::UnixStream,
    sync::{mpsc, watch},
};

pub enum Sandbox {
    /// Another container listens here.
    Socket(PathBuf),
    /// This program's `sandbox` command, started with these arguments.
    Child(Vec<String>),
}

type Parcel = (Order, Vec<Arc<OwnedFd>>);

#[derive(Clone)]
pub struct Supervisor {
    orders: mpsc::UnboundedSender<Parcel>,
    /// Closed if a child sandbox cannot start at all.
    pub connected: watch::Receiver<bool>,
}

impl Supervisor {
    /// Connects, and connects again whenever the sandbox has restarted.
    pub fn start(sandbox: Sandbox) -> Self {
        let ((orders, mut queue), (announce, connected)) = (mpsc::unbounded_channel(), watch::channel(false));
        tokio::spawn(async move {
            let mut is_hopeless = matches!(sandbox, Sandbox::Child(_));
            loop {
                if let Ok(stream) = connect(&sandbox).await {
                    let error = relay(stream, &mut queue, &announce).await;
                    tracing::warn!(%error, "lost the sandbox");
                    is_hopeless &= !announce.send_replace(false);
                }
                if is_hopeless {
                    return;
                }
                // Dropping an order closes its worker's connection, which fails that call at once.
                while queue.try_recv().is_ok() {}
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        });
        Self { orders, connected }
    }

    /// Returns only if there will never be a sandbox.
    pub async fn failed(&self) {
        let _ = self.connected.clone().wait_for(|_| false).await;
    }

    pub fn is_connected(&self) -> bool {
        *self.connected.borrow()
    }

    pub fn order(&self, order: Order, descriptors: Vec<Arc<OwnedFd>>) {
        let _ = self.orders.send((order, descriptors));
    }
}

async fn connect(sandbox: &Sandbox) -> io::Result<UnixStream> {
    let arguments = match sandbox {
        Sandbox::Socket(path) => return UnixStream::connect(path).await,
        Sandbox::Child(arguments) => arguments,
    };
    let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
    let mut command = Command::new("/proc/self/exe");
    // Its own process group keeps a terminal's Ctrl-C from it while the gate drains.
    command.arg0("codemode").args(arguments).env_clear().current_dir("/").process_group(0);
    command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null());
    let mut child = tokio::process::Command::from(command)
        .spawn()
        .inspect_err(|error| tracing::error!(%error, "cannot start the sandbox"))?;
    tokio::spawn(async move { child.wait().await });
    ours.set_nonblocking(true)?;
    UnixStream::from_std(ours)
}

async fn relay(
    mut stream: UnixStream,
    queue: &mut mpsc::UnboundedReceiver<Parcel>,
    announce: &watch::Sender<bool>,
) -> io::Error {
    // The supervisor says one byte once it is confined and can start workers.
    if let Err(error) = stream.read_u8().await {
        return error;
    }
    announce.send_replace(true);
    loop {
        let (order, descriptors) = tokio::select! {
            Some(parcel) = queue.recv() => parcel,
            _ = stream.read_u8() => return io::ErrorKind::ConnectionReset.into(),
        };
        let (bytes, raw): (_, Vec<_>) = (order.encode(), descriptors.iter().map(AsRawFd::as_raw_fd).collect());
        let send = || {
            let rights = Vec::from_iter((!raw.is_empty()).then_some(ControlMessage::ScmRights(&raw)));
            Ok(sendmsg::<()>(stream.as_raw_fd(), &[IoSlice::new(&bytes)], &rights, MsgFlags::MSG_NOSIGNAL, None)?)
        };
        if let Err(error) = stream.async_io(Interest::WRITABLE, send).await {
            return error;
        }
    }
}
