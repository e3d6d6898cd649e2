//! Sequence files that an editor saved as UTF-16, or with CR alone for a line end.

use std::io::{self, Read};

/// Narrows UTF-16 to UTF-8.
pub(super) struct FromUtf16<R> {
    reader: R,
    decoder: Option<encoding_rs::Decoder>,
    decoded: io::Cursor<Vec<u8>>,
}

impl<R> FromUtf16<R> {
    pub fn new(reader: R, encoding: &'static encoding_rs::Encoding) -> Self {
        Self {
            reader,
            decoder: Some(encoding.new_decoder_with_bom_removal()),
            decoded: io::Cursor::default(),
        }
    }
}

impl<R: Read> Read for FromUtf16<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let (count, Some(decoder)) = (self.decoded.read(buffer)?, &mut self.decoder) else {
                return Ok(0);
            };
            if count > 0 {
                return Ok(count);
            }
            let mut wide = [0; 16 << 10];
            let count = self.reader.read(&mut wide)?;
            let mut text = String::with_capacity(2 * wide.len());
            let _ = decoder.decode_to_string(&wide[..count], &mut text, count == 0);
            if count == 0 {
                self.decoder = None;
                if !text.is_empty() {
                    return Err(io::Error::other("the UTF-16 text is cut off in the middle of a character"));
                }
            }
            self.decoded = io::Cursor::new(text.into_bytes());
        }
    }
}

/// Turns every CR into LF.
pub(super) struct FromCr<R>(pub R);

impl<R: Read> Read for FromCr<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        buffer[..count].iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        Ok(count)
    }
}
