//! Starts V8, and makes the snapshot from which every isolate begins.

use std::io::{Read, Write};

use anyhow::{Context, Result, ensure};
use deno_core::{Extension, JsRuntime, JsRuntimeForSnapshot, RuntimeOptions, v8};
use nix::{
    sys::wait::{WaitStatus, waitpid},
    unistd::{ForkResult, fork},
};

use crate::{connection::exit, ops, web_ops::fill_random};

const FLAGS: &[&str] = &[
    // No helper threads: seccomp forbids them, and they would not survive a fork.
    "--single-threaded",
    "--disallow-code-generation-from-strings",
    // The snapshot was made by this very process.
    "--no-verify-snapshot-checksum",
    // Copies the built-ins next to each isolate's code, which costs more than it saves in one call.
    "--no-short-builtin-calls",
    // Without threads it compiles on the call's own time, for longer than it saves. It is also V8's richest source of exploits.
    "--no-turbofan",
    // These rely on tasks, which nothing runs.
    "--no-memory-reducer",
    "--no-minor-gc-task",
    "--no-incremental-marking-task",
];

pub fn start_v8() {
    v8::V8::set_flags_from_string(&FLAGS.join(" "));
    // V8's own source is a file, which workers cannot open.
    v8::V8::set_entropy_source(|bytes| {
        fill_random(bytes);
        true
    });
    JsRuntime::init_platform(Some(v8::new_single_threaded_default_platform(false).make_shared()));
}

/// V8 cannot make and use snapshots in one process, so a child makes it. Call this before [`start_v8`].
pub fn make() -> Result<&'static [u8]> {
    let (mut reader, mut writer) = std::io::pipe()?;
    // SAFETY: the supervisor has one thread.
    let ForkResult::Parent { child } = (unsafe { fork() })? else {
        start_v8();
        writer.write_all(&build()?)?;
        exit()
    };
    drop(writer);
    let mut snapshot = Vec::new();
    reader.read_to_end(&mut snapshot)?;
    ensure!(waitpid(child, None)? == WaitStatus::Exited(child, 0), "cannot make the V8 snapshot");
    snapshot.shrink_to_fit();
    Ok(snapshot.leak())
}

/// `deno_core` freezes its copies of the built-ins, which would keep them in the snapshot and cost every isolate their
/// restoring. This runs before it does, and `boot.js` undoes it.
fn suspend_freezing(scope: &mut v8::PinScope, _: v8::Local<v8::Object>) {
    let source = v8::String::new(scope, "globalThis.__freeze = Object.freeze; Object.freeze = (object) => object");
    source.and_then(|source| v8::Script::compile(scope, source, None)?.run(scope)).expect("a fixed script");
}

fn build() -> Result<Box<[u8]>> {
    let extension = Extension { global_object_middleware: Some(suspend_freezing), ..ops::codemode::init() };
    let options = RuntimeOptions { extensions: vec![extension], ..RuntimeOptions::default() };
    let mut runtime = JsRuntimeForSnapshot::new(options);
    {
        deno_core::scope!(scope, runtime);
        let parts = ["spec", "call", "request"].map(|name| ops::compile_module(scope, name, true));
        let parts: Vec<_> = parts.into_iter().collect::<Option<_>>().context("a runtime script does not compile")?;
        let boot = ops::compile_module(scope, "boot", false).context("boot.js does not compile")?;
        let receiver = v8::undefined(scope).into();
        let parts = v8::Array::new_with_elements(scope, &parts).into();
        boot.try_cast::<v8::Function>()?.call(scope, receiver, &[parts]).context("boot.js failed")?;
    }
    Ok(runtime.snapshot())
}
