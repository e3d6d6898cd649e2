//! Hyperscan's literal interface in block mode, tuned for this processor. Its memory lasts until exit.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr::{null, null_mut};

use anyhow::{Result, bail, ensure};

use crate::peer::Matcher;

const BLOCK_MODE: c_uint = 1;

#[repr(C)]
struct CompileError {
    message: *const c_char,
    expression: c_int,
}

type OnMatch =
    unsafe extern "C" fn(id: c_uint, from: u64, to: u64, flags: c_uint, context: *mut c_void) -> c_int;

#[link(name = "hs", kind = "static", modifiers = "-bundle")]
#[link(name = "stdc++")]
unsafe extern "C" {
    fn hs_compile_lit_multi(
        literals: *const *const u8,
        flags: *const c_uint,
        ids: *const c_uint,
        lengths: *const usize,
        count: c_uint,
        mode: c_uint,
        platform: *const c_void,
        database: *mut *mut c_void,
        error: *mut *mut CompileError,
    ) -> c_int;
    fn hs_alloc_scratch(database: *const c_void, scratch: *mut *mut c_void) -> c_int;
    fn hs_scan(
        database: *const c_void,
        text: *const u8,
        length: c_uint,
        flags: c_uint,
        scratch: *mut c_void,
        on_match: OnMatch,
        context: *mut c_void,
    ) -> c_int;
}

pub struct Database {
    raw: *mut c_void,
    lengths: Vec<usize>,
}

// SAFETY: a compiled database is only read; each thread has its own scratch.
unsafe impl Sync for Database {}

impl Database {
    pub fn new(patterns: &[Vec<u8>]) -> Result<Self> {
        let count = c_uint::try_from(patterns.len())?;
        let literals: Vec<_> = patterns.iter().map(Vec::as_ptr).collect();
        let lengths: Vec<_> = patterns.iter().map(Vec::len).collect();
        let (ids, flags): (Vec<_>, Vec<_>) = (0..count).map(|id| (id, 0)).unzip();
        let (mut raw, mut error) = (null_mut(), null_mut());
        // SAFETY: the four arrays have `count` elements, and a failure sets `error`.
        unsafe {
            let (literals, flags, ids) = (literals.as_ptr(), flags.as_ptr(), ids.as_ptr());
            if hs_compile_lit_multi(
                literals,
                flags,
                ids,
                lengths.as_ptr(),
                count,
                BLOCK_MODE,
                null(),
                &mut raw,
                &mut error,
            ) != 0
            {
                bail!("Hyperscan: {}", CStr::from_ptr((*error).message).to_string_lossy());
            }
        }
        Ok(Self { raw, lengths })
    }
}

struct Tally<'a> {
    lengths: &'a [usize],
    owned: usize,
    hits: u64,
}

unsafe extern "C" fn on_match(
    id: c_uint,
    _from: u64,
    to: u64,
    _flags: c_uint,
    context: *mut c_void,
) -> c_int {
    // SAFETY: `count` passes a tally that outlives the scan.
    let tally = unsafe { &mut *context.cast::<Tally>() };
    tally.hits += u64::from(to as usize - tally.lengths[id as usize] < tally.owned);
    0
}

impl Matcher for Database {
    type Scratch = *mut c_void;

    fn scratch(&self) -> Result<Self::Scratch> {
        let mut scratch = null_mut();
        // SAFETY: the database is compiled.
        let status = unsafe { hs_alloc_scratch(self.raw, &mut scratch) };
        ensure!(status == 0, "Hyperscan error {status}");
        Ok(scratch)
    }

    fn count(&self, text: &[u8], owned: usize, scratch: &mut Self::Scratch) -> Result<u64> {
        let mut tally = Tally { lengths: &self.lengths, owned, hits: 0 };
        let length = c_uint::try_from(text.len())?;
        // SAFETY: the scratch belongs to this database and this thread.
        let status = unsafe {
            hs_scan(self.raw, text.as_ptr(), length, 0, *scratch, on_match, (&raw mut tally).cast())
        };
        ensure!(status == 0, "Hyperscan error {status}");
        Ok(tally.hits)
    }
}
