//! Finding and removing compression. Concatenated streams read as one.

use std::io::{self, BufReader, Read};

use super::bgzf::{self, BgzfReader};
use super::source::{Feed, Peek, Source};
use crate::error::{Error, Result, describe};

/// How many times over an input may be compressed.
const MAX_LAYERS: usize = 4;
/// What a decoder is asked for at a time.
const STEP: usize = 128 << 10;

#[derive(Clone, Copy)]
enum Codec {
    Gzip,
    Zstd,
    Bzip2,
    Xz,
}

/// Each codec's first bytes, with `?` for any byte.
const SIGNATURES: [(&[u8], Codec); 6] = [
    (b"\x1f\x8b", Codec::Gzip),
    (b"\x28\xb5\x2f\xfd", Codec::Zstd),
    // The skippable frame with which pzstd starts.
    (b"\x50\x2a\x4d\x18", Codec::Zstd),
    (b"BZh?1AY&SY", Codec::Bzip2),
    // A bzip2 stream with nothing in it.
    (b"BZh?\x17\x72\x45\x38\x50\x90", Codec::Bzip2),
    (b"\xfd7zXZ\0", Codec::Xz),
];

pub(super) fn unwrap(mut source: Source) -> Result<Source> {
    for _ in 0..=MAX_LAYERS {
        let Some(codec) = detect(&mut source) else { return Ok(source) };
        let cancel = source.cancel.clone();
        let feed = match codec {
            Codec::Gzip if bgzf::member_len(source.head()).is_some() => {
                Feed::Bgzf(Box::new(BgzfReader::new(source)))
            }
            Codec::Gzip => Feed::Stream(gzip(source)),
            Codec::Zstd => Feed::Stream(zstd(source).map_err(|cause| Error::input(describe(&cause)))?),
            Codec::Bzip2 => {
                Feed::Stream(decoding("bzip2", bzip2::bufread::MultiBzDecoder::new(buffered(source))))
            }
            Codec::Xz => {
                Feed::Stream(decoding("xz", liblzma::bufread::XzDecoder::new_multi_decoder(buffered(source))))
            }
        };
        source = Source::new(feed, &cancel);
    }
    Err(Error::input(format_args!("it is compressed more than {MAX_LAYERS} times over")))
}

/// Waits for more bytes only while those so far could start a signature.
fn detect(source: &mut Source) -> Option<Codec> {
    loop {
        let head = source.head();
        let agrees = |signature: &[u8]| {
            signature.iter().zip(head).all(|(&wanted, &byte)| wanted == b'?' || wanted == byte)
        };
        let &(signature, codec) = SIGNATURES.iter().find(|(signature, _)| agrees(signature))?;
        let len = head.len();
        if len >= bgzf::HEADER_LEN || source.peek() == Peek::End {
            return (len >= signature.len()).then_some(codec);
        }
    }
}

pub(super) fn gzip(compressed: impl Read + Send + 'static) -> Box<dyn Read + Send> {
    decoding("gzip", flate2::bufread::MultiGzDecoder::new(buffered(compressed)))
}

fn zstd(compressed: Source) -> io::Result<Box<dyn Read + Send>> {
    let mut decoder = zstd::Decoder::with_buffer(buffered(compressed))?;
    // Genomes are often compressed with --long=31.
    decoder.window_log_max(if cfg!(target_pointer_width = "64") { 31 } else { 30 })?;
    Ok(decoding("zstd", decoder))
}

fn buffered<R: Read>(reader: R) -> BufReader<R> {
    BufReader::with_capacity(STEP, reader)
}

fn decoding(codec: &'static str, decoder: impl Read + Send + 'static) -> Box<dyn Read + Send> {
    Box::new(Decoding { codec, decoder: buffered(decoder) })
}

/// Words a decoder's errors, and always asks it for the same amount. A decoder that meets damage
/// drops the output of that call, and what is lost must not depend on the chunk size.
struct Decoding<R> {
    codec: &'static str,
    decoder: BufReader<R>,
}

impl<R: Read> Read for Decoding<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = buffer.len().min(STEP);
        self.decoder.read(&mut buffer[..len]).map_err(|error| match error.kind() {
            _ if error.raw_os_error().is_some() => error,
            io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted => error,
            io::ErrorKind::UnexpectedEof => io::Error::other(format!("the {} data is cut off", self.codec)),
            _ => io::Error::other(format!("the {} data is damaged ({error})", self.codec)),
        })
    }
}
