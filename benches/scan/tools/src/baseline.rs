//! What the machine can move with no searching at all.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use anyhow::Result;
use flate2::bufread::MultiGzDecoder;
use rayon::prelude::*;

const BUFFER_BYTES: usize = 1 << 20;

pub fn read(path: &Path) -> Result<()> {
    let (file, next) = (File::open(path)?, AtomicU64::new(0));
    let read_share = |_: rayon::BroadcastContext| {
        let (mut buffer, mut bytes) = (vec![0; BUFFER_BYTES], 0);
        loop {
            match file.read_at(&mut buffer, next.fetch_add(BUFFER_BYTES as u64, Ordering::Relaxed))? {
                0 => return Ok(bytes),
                read => bytes += read,
            }
        }
    };
    report(|| rayon::broadcast(read_share).into_iter().sum())
}

pub fn inflate(files: &[PathBuf]) -> Result<()> {
    let inflate_one =
        |path| exhaust(MultiGzDecoder::new(BufReader::with_capacity(1 << 17, File::open(path)?)));
    report(|| files.par_iter().map(inflate_one).sum())
}

pub fn drain() -> Result<()> {
    report(|| exhaust(io::stdin().lock()))
}

fn exhaust(mut source: impl Read) -> io::Result<usize> {
    let (mut buffer, mut bytes) = (vec![0; BUFFER_BYTES], 0);
    loop {
        match source.read(&mut buffer)? {
            0 => return Ok(bytes),
            read => bytes += read,
        }
    }
}

fn report(move_bytes: impl FnOnce() -> io::Result<usize>) -> Result<()> {
    let started = Instant::now();
    let bytes = move_bytes()?;
    println!("bytes: {bytes}\nscan: {}", started.elapsed().as_secs_f64());
    Ok(())
}
