//! The real gate against a sandbox that has been taken over. Each call's code tells its worker how to misbehave.

#[allow(dead_code, reason = "only its manifest is used here")]
mod guarded;

use std::{
    io::{IoSliceMut, Read, Write},
    os::{
        fd::{AsRawFd, FromRawFd},
        unix::net::{UnixListener, UnixStream},
    },
    sync::mpsc,
    thread,
};

use codemode_protocol::{
    FromWorker, Question, ToWorker,
    control::{ORDER_BYTES, Order},
    frame::{self, Lengths},
};
use codemode_sidecar::{Options, Sandbox, Transport};
use nix::sys::socket::{ControlMessageOwned, MsgFlags, recvmsg};
use serde_json::{Value, json};

fn framed(message: FromWorker, body: &[u8]) -> Vec<u8> {
    [&frame::encode(&message, body.len()), body].concat()
}

fn done(text: &[u8]) -> Vec<u8> {
    framed(FromWorker::Done { failed: false, notices: Vec::new() }, text)
}

fn work(id: u64, mut gate: UnixStream) -> std::io::Result<()> {
    loop {
        let mut prefix = [0; 8];
        gate.read_exact(&mut prefix)?;
        let lengths = Lengths::parse(prefix, usize::MAX).unwrap();
        let mut bytes = vec![0; lengths.head + lengths.body];
        gate.read_exact(&mut bytes)?;
        let (ToWorker::Run(_), code) = (frame::decode(&bytes[..lengths.head]).unwrap(), &bytes[lengths.head..]) else {
            continue;
        };
        let request = FromWorker::Ask { id: 1, question: Question::Request, json: r#"{"path":"/admin/keys"}"#.into() };
        gate.write_all(&match code {
            b"garbage" => [3, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 0xff].to_vec(),
            b"huge head" => [0xff, 0xff, 0xff, 0xff, 0, 0, 0, 0].to_vec(),
            b"huge body" => [1, 0, 0, 0, 0xff, 0xff, 0xff, 0xff].to_vec(),
            b"long result" => done(&[b'x'; 100_000]),
            b"not text" => done(&[0xff]),
            b"log flood" => framed(FromWorker::Log("x".repeat(1000)), &[]).repeat(50),
            b"request" => framed(request, &[]),
            b"twice" => [done(id.to_string().as_bytes()), done(b"out of turn")].concat(),
            _ => done(id.to_string().as_bytes()),
        })?;
    }
}

#[allow(unsafe_code, reason = "received descriptors are raw")]
fn supervise(listener: UnixListener, killed: mpsc::Sender<u64>) -> Option<()> {
    let (mut gate, _) = listener.accept().ok()?;
    gate.write_all(&[0]).ok()?;
    loop {
        let (mut order, mut space) = ([0; ORDER_BYTES], nix::cmsg_space!([i32; 2]));
        let mut buffers = [IoSliceMut::new(&mut order)];
        let rights = recvmsg::<()>(gate.as_raw_fd(), &mut buffers, Some(&mut space), MsgFlags::MSG_WAITALL)
            .ok()?
            .cmsgs()
            .ok()?
            .next();
        match (Order::decode(order)?, rights) {
            (Order::Spawn(id), Some(ControlMessageOwned::ScmRights(descriptors))) => {
                // SAFETY: they have just been received, and nothing else owns them.
                let (connection, mut catalog) =
                    unsafe { (UnixStream::from_raw_fd(descriptors[0]), std::fs::File::from_raw_fd(descriptors[1])) };
                assert!(catalog.write_all(b"x").is_err() && catalog.set_len(0).is_err(), "the catalog must be sealed");
                thread::spawn(move || work(id, connection));
            }
            (Order::Spawn(id) | Order::Kill(id), _) => killed.send(id).ok()?,
        }
    }
}

#[tokio::test]
async fn a_worker_that_breaks_the_protocol_is_dropped_and_harms_nothing() {
    let socket = std::env::temp_dir().join(format!("codemode-hostile-{}", std::process::id()));
    let (sandbox, (kills, killed)) = (UnixListener::bind(&socket).unwrap(), mpsc::channel());
    thread::spawn(|| supervise(sandbox, kills));
    let (mut manifest, listener) = (guarded::manifest(), tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap());
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    tokio::spawn(codemode_sidecar::run(Options {
        resource: manifest.resources.remove(0),
        read_store: Box::new(move || Some(manifest.contents.clone())),
        transport: Transport::Http(listener),
        admin: None,
        sandbox: Sandbox::Socket(socket.clone()),
        memory_bytes: 1 << 30,
        model_folder: None,
        record: None,
        status: Default::default(),
        shutdown: Default::default(),
    }));
    let client = codemode_sidecar::http_client().no_proxy().build().unwrap();
    let call = async |tool: &str, code: &str| {
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": tool, "arguments": { "code": code } } });
        let request = client
            .post(&url)
            .header("content-type", "application/json")
            .header("accept", "application/json, text/event-stream");
        let answer: Value =
            serde_json::from_slice(&request.body(body.to_string()).send().await.unwrap().bytes().await.unwrap())
                .unwrap();
        answer["result"]["content"][0]["text"].as_str().unwrap().to_owned()
    };
    let next_kill = async || loop {
        match killed.try_recv() {
            Err(mpsc::TryRecvError::Empty) => tokio::time::sleep(std::time::Duration::from_millis(5)).await,
            other => break other.unwrap(),
        }
    };
    let next_kill = async || {
        tokio::time::timeout(std::time::Duration::from_secs(20), next_kill()).await.expect("a worker must be killed")
    };

    // `search` has no network, whatever its worker asks for.
    for code in ["garbage", "huge head", "huge body", "long result", "not text", "log flood", "request"] {
        let text = call("search", code).await;
        assert!(
            text.contains(if code == "huge body" { "limits.maxBodyMb" } else { "broke the protocol" }),
            "{code}: {text}"
        );
        next_kill().await;
    }
    let talkative: u64 = call("search", "twice").await.parse().unwrap();
    assert_eq!(next_kill().await, talkative);

    let mut workers = [Vec::new(), Vec::new()];
    for round in 0..16 {
        workers[round % 2].push(call(["search", "execute"][round % 2], "behave").await.parse::<u64>().unwrap());
    }
    assert!(workers[0].iter().all(|worker| !workers[1].contains(worker)), "a worker serves one tool: {workers:?}");
    std::fs::remove_file(socket).unwrap();
}
