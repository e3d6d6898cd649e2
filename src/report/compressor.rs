//! Compressing output on all cores, as independent blocks that any decompressor reads as one stream.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::path::Path;

use crossbeam_channel::{Receiver, Sender};

use crate::error::Result;
use crate::parallel::{cannot_start, threads_or_cores};

/// What a BGZF member holds: a little under 64 KiB, so that it fits in that even if it grows.
const BGZF_MEMBER: usize = 0xFF00;
const BLOCK: usize = 16 * BGZF_MEMBER;
/// On reads, level 4 is twice as fast as gzip's usual 6 for a few percent more bytes.
const DEFLATE_LEVEL: i32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Codec {
    Bgzf,
    Zstd,
    Bzip2,
    Xz,
}

type Compressed = io::Result<Vec<u8>>;

#[derive(Debug)]
pub(super) struct Compressor {
    codec: Codec,
    block: Vec<u8>,
    /// The threads end when this is dropped.
    jobs: Sender<(Vec<u8>, Sender<Compressed>)>,
    /// Blocks being compressed, in order, and how many there may be.
    under_way: VecDeque<Receiver<Compressed>>,
    most_under_way: usize,
}

impl Compressor {
    pub fn for_name(path: &Path, threads: usize) -> Result<Option<Self>> {
        let codec = match path
            .extension()
            .map(|ending| ending.to_ascii_lowercase())
            .as_ref()
            .and_then(|ending| ending.to_str())
        {
            Some("gz" | "bgz") => Codec::Bgzf,
            Some("zst") => Codec::Zstd,
            Some("bz2") => Codec::Bzip2,
            Some("xz") => Codec::Xz,
            _ => return Ok(None),
        };
        let threads = threads_or_cores(threads);
        let (jobs, queue) = crossbeam_channel::unbounded::<(Vec<u8>, Sender<Compressed>)>();
        for _ in 0..threads {
            let queue = queue.clone();
            // If nobody waits for a block any more, the job has failed elsewhere.
            let work = move || queue.iter().for_each(|(block, done)| _ = done.send(compress(codec, &block)));
            std::thread::Builder::new()
                .name("compress".into())
                .spawn(work)
                .map_err(|cause| cannot_start(threads, &cause))?;
        }
        Ok(Some(Self {
            codec,
            block: Vec::new(),
            jobs,
            under_way: VecDeque::new(),
            most_under_way: 2 * threads,
        }))
    }

    /// Blocks are cut at fixed lengths, so the file does not depend on how it was written.
    pub fn write(&mut self, bytes: &[u8], mut out: impl Write) -> io::Result<usize> {
        if self.block.len() == BLOCK {
            self.submit();
            self.write_finished(self.most_under_way, &mut out)?;
        }
        let count = bytes.len().min(BLOCK - self.block.len());
        self.block.extend_from_slice(&bytes[..count]);
        Ok(count)
    }

    pub fn finish(mut self, mut out: impl Write) -> io::Result<()> {
        self.submit();
        self.write_finished(0, &mut out)?;
        if self.codec == Codec::Bgzf {
            // An empty member marks the end.
            out.write_all(&bgzf_member(&[3, 0], &[]))?;
        }
        Ok(())
    }

    fn submit(&mut self) {
        let (done, result) = crossbeam_channel::bounded(1);
        // Were the threads gone, `done` would be dropped and `write_finished` would say so.
        let _ = self.jobs.send((std::mem::replace(&mut self.block, Vec::with_capacity(BLOCK)), done));
        self.under_way.push_back(result);
    }

    fn write_finished(&mut self, leave: usize, out: &mut impl Write) -> io::Result<()> {
        let surplus = self.under_way.len().saturating_sub(leave);
        self.under_way
            .drain(..surplus)
            .try_for_each(|result| out.write_all(&result.recv().map_err(io::Error::other)??))
    }
}

fn compress(codec: Codec, block: &[u8]) -> Compressed {
    let mut out = Vec::new();
    match codec {
        Codec::Bgzf => {
            let mut deflater = libdeflater::Compressor::new(
                libdeflater::CompressionLvl::new(DEFLATE_LEVEL).unwrap_or_default(),
            );
            let mut deflated = vec![0; deflater.deflate_compress_bound(BGZF_MEMBER)];
            for content in block.chunks(BGZF_MEMBER) {
                let len = deflater.deflate_compress(content, &mut deflated).map_err(io::Error::other)?;
                out.extend(bgzf_member(&deflated[..len], content));
            }
        }
        Codec::Zstd => {
            let mut compressor = zstd::bulk::Compressor::new(zstd::DEFAULT_COMPRESSION_LEVEL)?;
            compressor.include_checksum(true)?;
            out = compressor.compress(block)?;
        }
        Codec::Bzip2 => {
            _ = io::copy(&mut bzip2::bufread::BzEncoder::new(block, bzip2::Compression::best()), &mut out)?
        }
        Codec::Xz => _ = io::copy(&mut liblzma::bufread::XzEncoder::new(block, 3), &mut out)?,
    }
    Ok(out)
}

fn bgzf_member(deflated: &[u8], content: &[u8]) -> Vec<u8> {
    const HEADER: [u8; 16] = [0x1F, 0x8B, 8, 4, 0, 0, 0, 0, 0, 0xFF, 6, 0, b'B', b'C', 2, 0];
    let last_byte = (HEADER.len() + 2 + deflated.len() + 8 - 1) as u16;
    [
        &HEADER[..],
        &last_byte.to_le_bytes(),
        deflated,
        &libdeflater::crc32(content).to_le_bytes(),
        &(content.len() as u32).to_le_bytes(),
    ]
    .concat()
}
