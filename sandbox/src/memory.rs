//! A call's memory limit. V8's heap limit leaves out `ArrayBuffer`s, so they get an allocator with the same limit.

use std::{
    ffi::{c_char, c_void},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
};

use deno_core::v8;

use crate::fatal::out_of_memory;

/// The least that V8 takes.
pub const CODE_RANGE_BYTES: usize = 64 << 20;

pub struct Buffers {
    left: AtomicUsize,
    refused: AtomicBool,
}

impl Buffers {
    pub fn was_exhausted(&self) -> bool {
        self.refused.load(Relaxed)
    }
}

pub fn limited_to(memory_mb: u32) -> (v8::CreateParams, Arc<Buffers>) {
    static ALLOCATOR: v8::RustAllocatorVtable<Buffers> = v8::RustAllocatorVtable {
        allocate,
        allocate_uninitialized: allocate,
        free,
        drop: release,
        max_allocation_size: None,
    };
    let bytes = (memory_mb as usize) << 20;
    let buffers = Arc::new(Buffers { left: bytes.into(), refused: false.into() });
    // SAFETY: the handle stays valid until `release` takes this count back.
    let allocator = unsafe { v8::new_rust_allocator(Arc::into_raw(buffers.clone()), &ALLOCATOR) };
    let parameters = v8::CreateParams::default()
        .set_max_old_generation_size_in_bytes(bytes)
        .set_max_young_generation_size_in_bytes(bytes.min(128 << 20) / 16 * 3)
        .set_code_range_size_in_bytes(CODE_RANGE_BYTES)
        .array_buffer_allocator(allocator);
    (parameters, buffers)
}

/// V8 cannot recover from every way of running out, so none is tried: the process ends, and says why.
pub fn end_when_exhausted(isolate: &mut v8::Isolate) {
    extern "C" fn near_limit(_: *mut c_void, _: usize, _: usize) -> usize {
        out_of_memory()
    }
    extern "C" fn past_limit(_: *const c_char, _: &v8::OomDetails) {
        out_of_memory()
    }
    isolate.add_near_heap_limit_callback(near_limit, std::ptr::null_mut());
    isolate.set_oom_error_handler(past_limit);
}

/// Always zeroed, so that no buffer shows what an earlier call left.
extern "C" fn allocate(buffers: &Buffers, length: usize) -> *mut c_void {
    let granted = buffers.left.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(length)).is_ok();
    // SAFETY: `calloc` takes any size.
    let data = if granted { unsafe { libc::calloc(length, 1) } } else { std::ptr::null_mut() };
    buffers.refused.store(data.is_null(), Relaxed);
    data
}

unsafe extern "C" fn free(buffers: &Buffers, data: *mut c_void, length: usize) {
    buffers.left.fetch_add(length, Relaxed);
    // SAFETY: V8 passes back what `allocate` returned.
    unsafe { libc::free(data) }
}

unsafe extern "C" fn release(buffers: *const Buffers) {
    // SAFETY: V8 passes back the handle from `limited_to`, once.
    drop(unsafe { Arc::from_raw(buffers) });
}
