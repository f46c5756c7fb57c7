//! A hostile script costs only its own call.

use std::{fs, io::Write, net::TcpStream, time::Duration};

use bytes::Bytes;
use codemode_blackbox::*;
use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use serde_json::json;

#[test]
fn the_workers_filter_refuses_every_way_out() {
    let output = binary().args(["sandbox", "--self-test"]).output().unwrap();
    let report = String::from_utf8(output.stdout).unwrap();
    #[allow(unsafe_code, reason = "a raw system call")]
    // SAFETY: with the flag 1 and no attributes, it only returns the version.
    let has_landlock = unsafe { nix::libc::syscall(nix::libc::SYS_landlock_create_ruleset, 0usize, 0usize, 1) } > 0;
    assert!(
        output.status.success()
            && report.contains("under Landlock alone") == has_landlock
            && report.lines().count() == 11 + usize::from(has_landlock)
            && report.lines().all(|line| line.starts_with("refused: ")),
        "{report}"
    );
}

#[test]
fn the_sandbox_is_confined_and_holds_nothing() {
    let server = Setup::open(&Mock::ok()).start();
    server.request("path: '/'").ok();
    let filters = |pid: i32| {
        let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
        assert_has(&status, "Threads:\t1\n");
        assert_eq!(fs::read(format!("/proc/{pid}/environ")).unwrap(), b"");
        status.lines().find_map(|line| line.strip_prefix("Seccomp_filters:\t")?.parse::<u32>().ok()).unwrap()
    };
    let of_supervisor = filters(server.supervisor());
    assert!(of_supervisor > 0);
    for worker in server.workers() {
        eventually("the worker's own filter", || (filters(worker) == of_supervisor + 1).then_some(()));
        assert_eq!(fs::read_dir(format!("/proc/{worker}/fd")).unwrap().count(), 1);
    }
}

#[test]
fn an_isolate_is_fresh_and_has_no_way_out() {
    let api = Mock::ok();
    let server = Setup::open(&api).start();
    for _ in 0..10 {
        assert_eq!(
            server
                .execute("const seen = [globalThis.left, [].left]; globalThis.left = Object.prototype.left = 1; seen")
                .ok(),
            "[null,null]"
        );
    }
    let absent = "['Deno', '__bootstrap', '__infra', '__prepare', 'WebAssembly', 'SharedArrayBuffer', 'process', 'require'].filter(name => name in globalThis)";
    assert_eq!(server.execute(absent).ok(), "[]");
    for code in ["eval('1')", "new Function('return 1')()", "(async () => {}).constructor('return 1')()"] {
        server.execute(code).fails_with("Code generation from strings disallowed");
    }
    server.execute("await import('ext:core/mod.js')").fails_with("not available");
    server.search("api.request({ path: '/' })").fails_with("search has no network");
    server.search("fetch('/')").fails_with("search has no network");
    assert!(api.seen().is_empty());
}

#[test]
fn each_hostile_script_fails_alone_and_names_its_limit() {
    let bomb = gzip(&[0; 1 << 20]).repeat(100);
    let api = Mock::new(move |seen| match seen.path() {
        "/huge" => Reply::bytes("text/plain", vec![b'x'; 3 << 20]),
        "/endless" => Reply::chunks(std::iter::repeat(Bytes::from(vec![b'x'; 1 << 18])), Duration::ZERO),
        "/drip" => Reply::chunks(std::iter::repeat(Bytes::from("x")), Duration::from_millis(50)),
        "/bomb" => Reply::bytes("text/plain", bomb.clone()).header("content-encoding", "gzip"),
        _ => Reply::json(json!("fine")).after(100),
    });
    let limits =
        |timeout| json!({ "limits": { "timeoutMs": timeout, "memoryMb": 32, "maxBodyMb": 2, "maxRequests": 20 } });
    let [quick, patient] = [1500, 60_000].map(|timeout| Setup::open(&api).set(limits(timeout)).start());
    for (code, message) in [
        ("while (true) {}", "limits.timeoutMs"),
        ("while (true) await 0", "limits.timeoutMs"),
        ("await new Promise(() => setInterval(() => {}))", "limits.timeoutMs"),
        ("/(a+)+$/.test('a'.repeat(60) + '!')", "limits.timeoutMs"),
        ("while (true) console.log('flood')", "limits.timeoutMs"),
        ("api.request({ path: '/drip' })", "limits.timeoutMs"),
        ("(function f() { f() })()", "stack limit"),
        ("const all = []; while (true) all.push({ n: all.length })", "limits.memoryMb"),
        ("const all = []; while (true) all.push(new Array(1e6).fill(1))", "limits.memoryMb"),
        ("let s = 'x'; while (true) s += s", "limits.memoryMb"),
        ("'x'.repeat(5e8).toUpperCase().length", "limits.memoryMb"),
        ("new Array(2 ** 27).fill(0).length", "limits.memoryMb"),
        ("const all = []; while (true) all.push(new Uint8Array(1 << 22).fill(1))", "limits.memoryMb"),
        ("new Uint8Array(new ArrayBuffer(1e9, { maxByteLength: 2e9 })).fill(1).length", "limits.memoryMb"),
        ("const all = []; while (true) all.push(new TextEncoder().encode('x'.repeat(1 << 22)))", "limits.memoryMb"),
        // These run out in Rust, in C++ and in ICU.
        ("new TextEncoder().encode('€'.repeat(5e7)).length", "limits.memoryMb"),
        ("'€'.repeat(6e7)", "limits.memoryMb"),
        ("JSON.stringify(Array(2e6).fill('x'.repeat(200))).length", "limits.memoryMb"),
        ("JSON.parse('['.repeat(2e7))", "limits.memoryMb"),
        ("new ArrayBuffer(0, { maxByteLength: 2 ** 32 }).resize(2 ** 31)", "limits.memoryMb"),
        ("'\\ufdfa'.repeat(1e7).normalize('NFKD').length", "limits.memoryMb"),
        ("const all = []; while (true) all.push(new Intl.Collator('de'))", "limits.memoryMb"),
        ("const all = []; while (true) all.push(new Intl.DateTimeFormat('en'))", "limits.memoryMb"),
        ("Promise.all(Array.from({ length: 500 }, () => api.request({ path: '/flood' })))", "limits.maxRequests"),
        ("while (true) await api.request({ path: '/flood' }).catch(() => {})", "limits.maxRequests"),
        ("while (true) api.request({ path: '/flood' })", "limits.maxRequests"),
        ("api.request({ path: '/huge' })", "limits.maxBodyMb"),
        ("api.request({ path: '/endless' })", "limits.maxBodyMb"),
        ("api.request({ path: '/bomb' })", "limits.maxBodyMb"),
        ("api.request({ method: 'POST', path: '/', body: 'x'.repeat(3 << 20) })", "limits.maxBodyMb"),
        (&"[".repeat(200_000), "nested too deeply"),
        (&format!("1{}", "+1".repeat(120_000)), "nested too deeply"),
    ] {
        let server = if message == "limits.timeoutMs" { &quick } else { &patient };
        let (hostile, innocent) = std::thread::scope(|scope| {
            let innocent = scope.spawn(|| server.request("path: '/innocent'"));
            (server.execute(code), innocent.join().unwrap())
        });
        assert!(
            hostile.is_error && (hostile.text.clone() + &hostile.aside).contains(message),
            "{code:.80}: {hostile:?}"
        );
        assert_eq!(innocent.ok(), "fine");
        assert!(api.take().iter().filter(|seen| seen.path() == "/flood").count() <= 20);
        assert_eq!(server.metric("codemode_calls_total{outcome=\"crashed\",tool=\"execute\"}"), 0.0, "{code:.80}");
    }
}

#[test]
fn slow_requests_with_large_bodies_leave_room_for_other_calls() {
    let api = Mock::new(|seen| match seen.path() {
        "/drip" => {
            let start = Bytes::from(vec![b'x'; 3 << 20]);
            Reply::chunks([start].into_iter().chain(std::iter::repeat(Bytes::from("x"))), Duration::from_millis(20))
        }
        "/hang" => Reply::status(204).after(60_000),
        _ => Reply::bytes("text/plain", vec![b'x'; 3 << 20]),
    });
    // With so large a body, few fit in the gate's memory.
    let server = Setup::open(&api).set(json!({ "limits": { "maxBodyMb": 85, "timeoutMs": 6000 } })).start();
    for hog in ["path: '/drip'", "method: 'POST', path: '/hang', body: 'x'.repeat(1.9e6)"] {
        let code = format!("Promise.all(Array.from({{ length: 32 }}, () => api.request({{ {hog} }})))");
        std::thread::scope(|scope| {
            let hog = scope.spawn(|| server.execute(&code));
            eventually("its requests", || api.seen().get(2).map(drop));
            std::thread::sleep(Duration::from_millis(500));
            let innocent = "(await api.request({ method: 'POST', path: '/', body: 'x'.repeat(1.9e6) })).data.length";
            assert_eq!(server.execute(innocent).ok(), (3 << 20).to_string());
            assert!(!hog.is_finished());
            hog.join().unwrap().fails_with("limits.timeoutMs");
        });
        api.take();
    }
}

#[test]
fn a_killed_worker_or_sandbox_fails_only_the_call_in_flight() {
    let api = Mock::new(|seen| Reply::status(204).after(if seen.path() == "/slow" { 60_000 } else { 0 }));
    let server = Setup::open(&api).start();
    for victims in [Server::workers as fn(&Server) -> Vec<i32>, |server| vec![server.supervisor()]] {
        std::thread::scope(|scope| {
            let call = scope.spawn(|| server.request("path: '/slow'"));
            eventually("the request", || api.take().pop().filter(|seen| seen.path() == "/slow"));
            victims(&server).into_iter().for_each(|pid| kill(Pid::from_raw(pid), Signal::SIGKILL).unwrap());
            call.join().unwrap().fails_with("worker ended");
        });
        (0..5).for_each(|_| drop(server.request("path: '/'").ok()));
    }
    assert_eq!(server.metric("codemode_calls_total{outcome=\"crashed\",tool=\"execute\"}"), 2.0);
}

#[test]
fn a_fault_is_put_down_to_memory_only_if_that_had_run_out() {
    let api = Mock::new(|_| Reply::status(204).after(60_000));
    let server = Setup::open(&api).start();
    server.execute("'x'.repeat(2 ** 28).split('').length").fails_with("ran out of memory");
    for signal in [Signal::SIGSEGV, Signal::SIGTRAP] {
        std::thread::scope(|scope| {
            let call = scope.spawn(|| server.request("path: '/'"));
            eventually("the request", || api.take().pop());
            server.workers().into_iter().for_each(|pid| _ = kill(Pid::from_raw(pid), signal));
            call.join().unwrap().fails_with(&format!("worker ended (signal {})", signal as i32));
        });
    }
}

#[test]
fn a_worker_retires_after_its_calls() {
    let server = Setup::open(&Mock::ok()).set(json!({ "limits": { "callsPerWorker": 1 } })).start();
    let first = eventually("the spares", || Some(server.workers()).filter(|workers| workers.len() == 2));
    (0..2).for_each(|_| drop(server.search("1").ok()));
    eventually("both to be gone", || server.workers().iter().all(|worker| !first.contains(worker)).then_some(()));
}

#[test]
fn a_call_stops_when_its_client_goes_away() {
    let api = Mock::new(|_| Reply::status(204).after(20));
    let server = Setup::open(&api).start();
    let body = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": "execute", "arguments": { "code": "while (true) await api.request({ path: '/' })" } } }).to_string();
    let mut socket = TcpStream::connect(server.url.split('/').nth(2).unwrap()).unwrap();
    let headers = format!(
        "authorization: Bearer {CALLER_TOKEN}\r\ncontent-type: application/json\r\naccept: application/json, text/event-stream"
    );
    write!(socket, "POST /mcp HTTP/1.1\r\nhost: x\r\n{headers}\r\ncontent-length: {}\r\n\r\n{body}", body.len())
        .unwrap();
    eventually("the first request", || api.seen().pop());
    drop(socket);
    let call = eventually("the call's end", || server.audit().into_iter().find(|line| line["audit"] == "call"));
    assert_eq!(call["outcome"], "cancelled");
    assert_eq!(server.metric("codemode_workers{state=\"busy\"}"), 0.0);
    assert!(api.seen().len() as u64 <= call["requests"].as_u64().unwrap() && api.seen().len() < 100);
}

#[test]
fn calls_in_flight_finish_after_sigterm() {
    let api = Mock::new(|_| Reply::json(json!("late")).after(1500));
    let mut server = Setup::open(&api).start();
    let supervisor = server.supervisor();
    std::thread::scope(|scope| {
        let call = scope.spawn(|| server.request("path: '/'"));
        eventually("the request", || api.seen().pop());
        [server.child.id() as i32, supervisor]
            .into_iter()
            .for_each(|pid| kill(Pid::from_raw(pid), Signal::SIGTERM).unwrap());
        assert_eq!(call.join().unwrap().ok(), "late");
    });
    assert!(server.child.wait().unwrap().success());
    eventually("the sandbox to end", || {
        fs::read_to_string(format!("/proc/{supervisor}/cmdline")).unwrap_or_default().is_empty().then_some(())
    });
}
