//! Running out of memory is an error like any other: a message, and exit status 2.
//!
//! Rust aborts when an allocation fails that its caller cannot handle. The allocator cannot tell those
//! from the ones that it can, so it only takes note, and the abort is what gets caught.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static WAS_REFUSED: AtomicBool = AtomicBool::new(false);

struct Watchful;

#[global_allocator]
static ALLOCATOR: Watchful = Watchful;

#[inline]
fn noted(memory: *mut u8) -> *mut u8 {
    if memory.is_null() {
        WAS_REFUSED.store(true, Relaxed);
    }
    memory
}

// SAFETY: every call goes to the system's allocator as it is, and so does its result.
unsafe impl GlobalAlloc for Watchful {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        noted(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        noted(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        noted(unsafe { System.realloc(memory, layout, size) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { System.dealloc(memory, layout) }
    }
}

pub fn install_handler() {
    extern "C" fn on_abort(_: libc::c_int) {
        const MESSAGE: &str = "wuscan: out of memory; allow it more, or give it fewer patterns or threads\n";
        if WAS_REFUSED.load(Relaxed) {
            // SAFETY: both calls are allowed in a signal handler.
            unsafe {
                libc::write(2, MESSAGE.as_ptr().cast(), MESSAGE.len() as _);
                libc::_exit(2);
            }
        }
    }
    // SAFETY: see the handler. If it returns, the abort goes ahead.
    unsafe { libc::signal(libc::SIGABRT, on_abort as *const () as libc::sighandler_t) };
}
