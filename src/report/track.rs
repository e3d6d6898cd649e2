//! A profile's two formats: bedGraph, and a NumPy array.

use super::escape::{append, number};

/// The header has a fixed length, so that it can be rewritten once the number of values is known.
const NPY_HEADER_LEN: usize = 128;

/// Appends a bedGraph row for one alignment. `record` is already escaped.
#[inline]
pub(crate) fn bedgraph_row(out: &mut Vec<u8>, record: &[u8], start: u64, count: u32) {
    append(out, record);
    out.push(b'\t');
    number(out, start);
    out.push(b'\t');
    number(out, start + 1);
    out.push(b'\t');
    number(out, count);
    out.push(b'\n');
}

/// The header of a `.npy` file of this many 32-bit integers.
pub(crate) fn npy_header(len: u64) -> Vec<u8> {
    let mut header = b"\x93NUMPY\x01\x00".to_vec();
    header.extend((NPY_HEADER_LEN as u16 - 10).to_le_bytes());
    let order = if cfg!(target_endian = "little") { '<' } else { '>' };
    header.extend(format!("{{'descr': '{order}i4', 'fortran_order': False, 'shape': ({len},), }}").bytes());
    header.resize(NPY_HEADER_LEN - 1, b' ');
    header.push(b'\n');
    header
}
