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

/// Notices a header line that is really many lines, as `cat` makes of a CR file after an LF file.
/// One CR inside a header is ordinary: it is what appending text to a CRLF line leaves.
#[derive(Default)]
pub(super) struct InnerReturns {
    count: u8,
    after_return: bool,
}

impl InnerReturns {
    /// Takes the next part of the line.
    #[inline]
    pub fn see(&mut self, part: &[u8]) -> Result<()> {
        if self.after_return || memchr::memchr(b'\r', part).is_some() {
            for &byte in part {
                self.count += u8::from(self.after_return && byte != b'\r');
                self.after_return = byte == b'\r';
                self.allow(1)?;
            }
        }
        Ok(())
    }

    pub fn allow(&self, most: u8) -> Result<()> {
        if self.count <= most {
            return Ok(());
        }
        Err(Error::input("the lines end in CR here, but in LF before; `tr '\\r' '\\n'` makes them alike"))
    }
}

/// Splits off the rest of the line, without its LF, and says whether the LF was there.
#[inline]
pub(super) fn take_line<'b>(bytes: &mut &'b [u8]) -> (&'b [u8], bool) {
    let end = memchr::memchr(b'\n', bytes);
    let line = &bytes[..end.unwrap_or(bytes.len())];
    *bytes = &bytes[end.map_or(bytes.len(), |end| end + 1)..];
    (line, end.is_some())
}
