//! A record's name: its header up to the first white space.

use crate::error::{Error, Result};

/// The longest name, in bytes. The rest of a header may be any length.
pub(super) const MAX_NAME: usize = 64 << 10;

/// The name in a whole header, without its `>` or `@`.
#[inline]
pub(super) fn name_in(header: &[u8]) -> &[u8] {
    let header = header.trim_ascii_start();
    &header[..memchr::memchr3(b' ', b'\t', b'\r', header).unwrap_or(header.len())]
}

/// Adds the next part of a header line to the `name` so far, and says whether that completes it.
pub(super) fn extend_name(name: &mut Vec<u8>, part: &[u8]) -> Result<bool> {
    let part = if name.is_empty() { part.trim_ascii_start() } else { part };
    let end = memchr::memchr3(b' ', b'\t', b'\r', part);
    let part = &part[..end.unwrap_or(part.len())];
    if name.len() + part.len() > MAX_NAME {
        return Err(Error::input(format_args!(
            "a record's name is longer than the limit of {MAX_NAME} bytes"
        )));
    }
    name.extend_from_slice(part);
    Ok(end.is_some())
}

/// Splits off the rest of the line, without its LF, and says whether the LF was there.
#[inline]
pub(super) fn take_line<'b>(bytes: &mut &'b [u8]) -> (&'b [u8], bool) {
    let end = memchr::memchr(b'\n', bytes);
    let line = &bytes[..end.unwrap_or(bytes.len())];
    *bytes = &bytes[end.map_or(bytes.len(), |end| end + 1)..];
    (line, end.is_some())
}
