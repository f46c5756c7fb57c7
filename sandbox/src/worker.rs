//! A worker's life: confinement, then one call after another, each in an isolate that was made while it waited.

use std::{
    cell::RefCell,
    os::fd::{AsRawFd, OwnedFd},
    rc::Rc,
};

use anyhow::{Result, bail};
use codemode_protocol::{ToWorker, image::Image};
use nix::sys::{
    prctl,
    resource::{Resource, setrlimit},
    signal::Signal,
};

use crate::{confine, connection, fatal, isolate::Factory, memory::CODE_RANGE_BYTES};

/// For compiled code, the young generation and copies of bodies.
const OVERHEAD_BYTES: u64 = CODE_RANGE_BYTES as u64 + (64 << 20);
/// Below the supervisor, which must get to look at memory however busy the workers are.
const NICENESS: i32 = 5;

pub fn main(factory: &Factory, connection: OwnedFd, catalog: OwnedFd, inherited_bytes: u64) -> ! {
    // Unwinding would carry on in the supervisor's code.
    let _ =
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| serve(factory, connection, catalog, inherited_bytes)));
    connection::exit()
}

fn serve(factory: &Factory, connection: OwnedFd, catalog: OwnedFd, inherited_bytes: u64) -> Result<()> {
    prctl::set_pdeathsig(Signal::SIGKILL)?;
    // SAFETY: the gate has sealed the file against any change.
    let mapping = unsafe { memmap2::Mmap::map(&catalog) }?;
    let image = Image::new(Box::leak(Box::new(mapping)));
    drop(catalog);
    close_all_but(&connection)?;
    let inbox = Rc::new(RefCell::new(connection::open(connection)));
    let (ToWorker::Setup(setup), _) = inbox.borrow_mut().receive() else { bail!("no setup") };

    // The heap and the buffers each have their own limit. This one holds where V8 overlooks its own.
    let limit = u64::from(setup.memory_mb) << 20;
    let ceiling = inherited_bytes + 2 * limit + OVERHEAD_BYTES;
    setrlimit(Resource::RLIMIT_DATA, ceiling, ceiling)?;
    setrlimit(Resource::RLIMIT_CORE, 0, 0)?;
    // SAFETY: takes no pointers. Failure means that the priority is lower already.
    unsafe { libc::setpriority(libc::PRIO_PROCESS, 0, NICENESS) };
    // SAFETY: sets a parameter of the allocator. Each isolate would otherwise shrink the heap and grow it again.
    unsafe { libc::mallopt(libc::M_TOP_PAD, 1 << 20) };
    fatal::watch(limit as usize)?;
    confine::worker(|| ())?;

    let mut last_tool = None;
    loop {
        let mut isolate = factory.make(&setup, image, inbox.clone(), last_tool);
        let (tool, code) = loop {
            // Anything else answers a question that the last call did not wait for.
            if let (ToWorker::Run(tool), code) = inbox.borrow_mut().receive() {
                break (tool, String::from_utf8(code)?);
            }
        };
        isolate.run(tool, &code);
        last_tool = Some(tool);
        // The gate has just been woken, often on this core, and should not wait for the next isolate to be made.
        std::thread::yield_now();
    }
}

/// Other workers' connections must not stay open here, nor the container's log.
fn close_all_but(kept: &OwnedFd) -> Result<()> {
    let kept = kept.as_raw_fd() as u32;
    for (first, last) in [(0, kept - 1), (kept + 1, u32::MAX)] {
        // SAFETY: the owners of these descriptors are the supervisor's, and this process never returns to them.
        nix::errno::Errno::result(unsafe { libc::syscall(libc::SYS_close_range, first, last, 0) })?;
    }
    Ok(())
}
