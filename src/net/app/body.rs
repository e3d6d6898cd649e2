//! A message's body, decoded and handed to the rules in overlapping windows.

use std::io::Read;

use flate2::bufread::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use memchr::memmem;

use super::http_head::Head;
use super::{Field, Output, Part};
use crate::net::Loss;

/// Windows lie at fixed offsets, so they do not depend on how the body was cut into segments.
const WINDOW: usize = 128 << 10;
const OVERLAP: usize = 16 << 10;
const MAX_CODINGS: usize = 3;

#[derive(Clone, Copy)]
enum Coding {
    Gzip,
    Deflate,
    Brotli,
    Zstd,
}

#[derive(Default)]
pub(super) struct Body {
    transaction: u32,
    /// In the order in which they were applied.
    codings: Vec<Coding>,
    /// A compressed body is held until its end, which costs less than a decoder for each open flow.
    compressed: Vec<u8>,
    window: Vec<u8>,
    offset: u64,
    /// Whether the rest is passed over: no rule wants it, or it cannot be decoded.
    ignored: bool,
    is_request: bool,
    is_file: bool,
    verbatim: bool,
    boundary: Option<Vec<u8>>,
    name: Option<Vec<u8>>,
}

impl Body {
    /// Bytes that no head announced.
    pub fn stray(transaction: u32, is_request: bool) -> Self {
        Self { transaction, is_request, is_file: !is_request, ..Self::default() }
    }

    /// A part of a mail.
    pub fn attachment(transaction: u32, name: Option<&[u8]>) -> Self {
        Self { name: name.map(<[u8]>::to_vec), ..Self::stray(transaction, false) }
    }

    pub fn http(transaction: u32, head: &Head<'_>, out: &mut Output<'_>) -> Self {
        let names = ["content-encoding", "transfer-encoding"].into_iter().filter_map(|name| head.get(name));
        let codings = names.flat_map(|list| list.split(|&letter| letter == b',')).filter_map(|name| {
            match &name.trim_ascii().to_ascii_lowercase()[..] {
                b"gzip" | b"x-gzip" => Some(Coding::Gzip),
                b"deflate" | b"x-deflate" => Some(Coding::Deflate),
                b"br" => Some(Coding::Brotli),
                b"zstd" => Some(Coding::Zstd),
                _ => None,
            }
        });
        // Decoding starts from the outermost, which is the last.
        let mut codings: Vec<_> = codings.collect();
        let excess = codings.drain(..codings.len().saturating_sub(MAX_CODINGS)).len();
        out.tally.add(Loss::TooMany("layers of HTTP compression"), excess as u64);
        let is_request = out.context.to_server;
        let boundary = head.parameter("content-type", "boundary=").filter(|_| is_request);
        let wanted = |field| out.wanted().contains(field);
        Self {
            codings,
            ignored: !(wanted(Field::FileData)
                || wanted(Field::FileName)
                || (is_request && wanted(Field::RequestBody))),
            is_request,
            is_file: !is_request || head.is_upload(),
            verbatim: !is_request && head.get("content-encoding").or(head.get("transfer-encoding")).is_none(),
            boundary: boundary.map(|boundary| [b"--", boundary].concat()),
            ..Self::attachment(transaction, head.parameter("content-disposition", "filename="))
        }
    }

    /// Names a download that has no name of its own after its request.
    pub fn name_after(&mut self, name: Vec<u8>) {
        self.name.get_or_insert(name);
    }

    /// Makes room for a body of about this length, which spares copying it as it grows.
    pub fn expect(&mut self, len: u64) {
        let buffer = if self.codings.is_empty() { &mut self.window } else { &mut self.compressed };
        buffer.reserve_exact(if self.ignored { 0 } else { len.min(WINDOW as u64) as usize });
    }

    pub fn cost(&self) -> usize {
        self.compressed.capacity() + self.window.capacity()
    }

    pub fn push(&mut self, bytes: &[u8], out: &mut Output<'_>) {
        if self.ignored {
            return;
        }
        if self.codings.is_empty() {
            return self.push_decoded(bytes, out);
        }
        let cap = out.settings.max_inflate.min(out.settings.shard_memory() / 2);
        let room = cap.saturating_sub(self.compressed.len());
        self.compressed.extend_from_slice(&bytes[..bytes.len().min(room)]);
        if bytes.len() > room {
            self.inflate(Some(Loss::InflationCap), out);
        }
    }

    pub fn gap(&mut self, len: u64, out: &mut Output<'_>) {
        if !self.codings.is_empty() {
            self.inflate(Some(Loss::BadEncoding), out);
        } else {
            self.send(false, out);
            self.offset += self.window.len() as u64 + len;
            self.window.clear();
        }
    }

    pub fn finish(mut self, out: &mut Output<'_>) {
        if !self.codings.is_empty() {
            self.inflate(None, out);
        }
        self.send(true, out);
    }

    fn push_decoded(&mut self, mut bytes: &[u8], out: &mut Output<'_>) {
        while !bytes.is_empty() {
            if self.window.len() == WINDOW {
                self.send(false, out);
                self.window.drain(..WINDOW - OVERLAP);
                self.offset += (WINDOW - OVERLAP) as u64;
            }
            super::fill(&mut self.window, WINDOW, &mut bytes);
        }
    }

    /// Decodes what is held, and ignores whatever follows. `cut` is why the body is incomplete, if it is.
    fn inflate(&mut self, cut: Option<Loss>, out: &mut Output<'_>) {
        let compressed = std::mem::take(&mut self.compressed);
        if std::mem::replace(&mut self.ignored, true) || compressed.is_empty() {
            return;
        }
        let cap = out.settings.max_inflate;
        if matches!(self.codings[..], [Coding::Gzip])
            && cut.is_none()
            && let Some(whole) = small_gzip(&compressed, cap)
        {
            return if whole.len() <= WINDOW { self.window = whole } else { self.push_decoded(&whole, out) };
        }
        let mut reader: Box<dyn Read + '_> = Box::new(&compressed[..]);
        for coding in self.codings.iter().rev() {
            // Each layer is capped, since an inner one can consume without producing.
            reader = Box::new(decoder(*coding, reader).take(cap as u64 + 1));
        }
        let (mut piece, mut total) = ([0; 16 << 10], 0);
        let loss = loop {
            match reader.read(&mut piece) {
                Ok(0) => break cut,
                Ok(len) => {
                    self.push_decoded(&piece[..len.min(cap - total)], out);
                    total += len;
                    if total > cap {
                        break Some(Loss::InflationCap);
                    }
                }
                Err(_) => break cut.or(Some(Loss::BadEncoding)),
            }
        };
        if total == 0 && loss.is_some() {
            // Servers do label plain text as compressed.
            self.push_decoded(&compressed, out);
        }
        loss.into_iter().for_each(|loss| out.tally.count(loss));
    }

    fn send(&mut self, last: bool, out: &mut Output<'_>) {
        if self.window.is_empty() {
            return;
        }
        let message =
            out.begin(self.transaction, Part::Body { offset: self.offset, last, verbatim: self.verbatim });
        let all = 0..self.window.len();
        if self.is_request {
            message.add_from_body(Field::RequestBody, all.clone());
        }
        let Some(boundary) = &self.boundary else {
            if self.is_file {
                message.add_from_body(Field::FileData, all);
                self.name.iter().for_each(|name| message.add(Field::FileName, name));
            }
            return out.send(&self.window);
        };
        // The files of a form upload. What precedes a later window's first boundary continues a part.
        let mut start = 0;
        for end in memmem::find_iter(&self.window, boundary).chain([all.end]) {
            let part = &self.window[start..end];
            let content_end = if end < all.end && part.ends_with(b"\r\n") { end - 2 } else { end };
            if start == 0 && self.offset > 0 {
                message.add_from_body(Field::FileData, 0..content_end);
            } else if let Some(blank) = memmem::find(part, b"\r\n\r\n")
                && let Some(name) =
                    Head::of_headers(&part[..blank]).parameter("content-disposition", "filename=")
            {
                message.add(Field::FileName, name);
                message.add_from_body(Field::FileData, (start + blank + 4).min(content_end)..content_end);
            }
            start = end;
        }
        out.send(&self.window);
    }
}

/// The usual case, at twice a streaming decoder's speed: one sound member that states its size.
fn small_gzip(compressed: &[u8], cap: usize) -> Option<Vec<u8>> {
    let len = u32::from_le_bytes(*compressed.last_chunk()?) as usize;
    // The size at the end is the last member's, and only the first would be decoded.
    let members = memmem::find_iter(compressed, b"\x1f\x8b\x08").take(2).count();
    if members != 1 || len > cap.min(1 << 20).min(compressed.len().saturating_mul(1032)) {
        return None;
    }
    let mut whole = vec![0; len];
    (libdeflater::Decompressor::new().gzip_decompress(compressed, &mut whole).ok()? == len).then_some(whole)
}

fn decoder<'a>(coding: Coding, source: Box<dyn Read + 'a>) -> Box<dyn Read + 'a> {
    use std::io::BufRead;
    let mut source = std::io::BufReader::new(source);
    let start = source.fill_buf().ok().and_then(|bytes| bytes.first_chunk().copied()).unwrap_or([0; 2]);
    let is_zlib = start[0] & 0x0f == 8 && u16::from_be_bytes(start).is_multiple_of(31);
    match coding {
        // The three deflate wrappers are often mistaken for each other.
        Coding::Gzip | Coding::Deflate if start == [0x1f, 0x8b] => Box::new(MultiGzDecoder::new(source)),
        Coding::Gzip | Coding::Deflate if is_zlib => Box::new(ZlibDecoder::new(source)),
        Coding::Gzip => Box::new(MultiGzDecoder::new(source)),
        Coding::Deflate => Box::new(DeflateDecoder::new(source)),
        Coding::Brotli => Box::new(brotli_decompressor::Decompressor::new(source, 4096)),
        Coding::Zstd => match zstd::Decoder::with_buffer(source) {
            Ok(decoder) => Box::new(decoder),
            Err(_) => Box::new(std::io::empty()),
        },
    }
}
