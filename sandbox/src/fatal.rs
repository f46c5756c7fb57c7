//! Tells the gate which limit a dying worker has met, so that a crash is reported only when it is one.
//!
//! Past the ceiling on its data, an allocation fails wherever it happens to be: in Rust, in C++ or in ICU.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    ffi::c_int,
    sync::{
        OnceLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use codemode_protocol::{Ending, FromWorker, frame};
use deno_core::v8;
use nix::{
    errno::Errno,
    sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, sigaction},
};

use crate::connection;

/// Made in advance, since by then nothing can be allocated. Only a worker has them.
static LAST_WORDS: OnceLock<LastWords> = OnceLock::new();
static IS_PARSING: AtomicBool = AtomicBool::new(false);

struct LastWords {
    out_of_memory: Vec<u8>,
    too_deep: Vec<u8>,
    faulted: Vec<u8>,
    trapped: Vec<u8>,
    headroom: usize,
}

unsafe extern "C" {
    /// C++'s `std::set_new_handler`.
    #[link_name = "_ZSt15set_new_handlerPFvvE"]
    safe fn set_new_handler(handler: extern "C" fn()) -> Option<extern "C" fn()>;
}

/// A worker that keeps within its limit has `headroom` bytes left below the ceiling.
pub fn watch(headroom: usize) -> nix::Result<()> {
    let words = |ending| frame::encode(&FromWorker::Ended(ending), 0);
    LAST_WORDS.get_or_init(|| LastWords {
        out_of_memory: words(Ending::OutOfMemory),
        too_deep: words(Ending::TooDeep),
        faulted: words(Ending::Signal(libc::SIGSEGV)),
        trapped: words(Ending::Signal(libc::SIGTRAP)),
        headroom,
    });
    set_new_handler(on_failed_new);
    v8::V8::set_fatal_error_handler(|_: &str, _, message: &str| {
        // The second is an array or a table beyond V8's largest.
        if lacks_memory() || message.contains("invalid size") {
            out_of_memory()
        }
    });
    // On the spare stack that Rust gives the main thread.
    let action = SigAction::new(SigHandler::Handler(on_fault), SaFlags::SA_ONSTACK, SigSet::empty());
    // SAFETY: the handler only reads statics and makes system calls.
    [Signal::SIGSEGV, Signal::SIGTRAP]
        .into_iter()
        .try_for_each(|signal| unsafe { sigaction(signal, &action) }.map(drop))
}

/// V8 guards its own stack; the TypeScript parser does not, and has no other way to fault.
pub fn parsing<T>(parse: impl FnOnce() -> T) -> T {
    IS_PARSING.store(true, Relaxed);
    let parsed = parse();
    IS_PARSING.store(false, Relaxed);
    parsed
}

pub fn out_of_memory() -> ! {
    connection::end_with(LAST_WORDS.get().map_or(&[], |words| &words.out_of_memory))
}

/// Whether an allocation has just failed, or the worker holds more than its limit.
fn lacks_memory() -> bool {
    let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a new mapping, which nothing uses before the process ends.
    let probe = |bytes| unsafe { libc::mmap(std::ptr::null_mut(), bytes, access, flags | libc::MAP_NORESERVE, -1, 0) };
    Errno::last() == Errno::ENOMEM || LAST_WORDS.get().is_some_and(|words| probe(words.headroom) == libc::MAP_FAILED)
}

extern "C" fn on_failed_new() {
    out_of_memory()
}

/// Never returns: after a trap, V8 would run on past the check that failed.
extern "C" fn on_fault(signal: c_int) {
    connection::end_with(LAST_WORDS.get().map_or(&[], |words| match signal {
        _ if IS_PARSING.load(Relaxed) => &words.too_deep,
        // Some code uses what `malloc` returns unchecked, and V8's own checks trap without a word.
        _ if lacks_memory() => &words.out_of_memory,
        libc::SIGTRAP => &words.trapped,
        _ => &words.faulted,
    }))
}

/// The system's, but for a worker failure is the end.
struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

fn checked(memory: *mut u8) -> *mut u8 {
    if memory.is_null() && LAST_WORDS.get().is_some() { out_of_memory() } else { memory }
}

// SAFETY: each method passes its caller's guarantees on to the system's allocator, and none unwinds.
#[allow(clippy::undocumented_unsafe_blocks, reason = "the comment above holds for each")]
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        checked(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        checked(unsafe { System.realloc(memory, layout, size) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { System.dealloc(memory, layout) }
    }
}
