//! Writes texts on all cores. The bytes depend on the seed alone, not on the number of threads.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use flate2::write::DeflateEncoder;
use flate2::{Compression, Crc};
use rayon::prelude::*;

use crate::piece_rng;
use crate::text::Model;

const LINE: usize = 60;
const BLOCK_LETTERS: usize = LINE << 14;
/// A chromosome is 126 Mbp, and 5% of it is a gap.
const CHROMOSOME_BLOCKS: usize = 128;
const GAP_BLOCKS: std::ops::Range<usize> = 60..66;
const READ_LETTERS: usize = 150;
const BGZF_BLOCK_BYTES: usize = 0xff00;
/// Nearly the size of the default level 6 on DNA, in a fraction of the time.
const LEVEL: Compression = Compression::new(3);

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Kind {
    /// Chromosomes with repeats, soft-masking and runs of N
    Mammal,
    /// The same in records of 1 Mbp, without N
    Contigs,
    /// One record without repeats
    Bacterium,
    PolyA,
    Tandem,
    Protein,
    Reads,
    English,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Packing {
    Plain,
    /// One member, as gzip and pigz write
    Gzip,
    Bgzf,
}

#[derive(clap::Args)]
pub struct Options {
    kind: Kind,
    out: PathBuf,
    /// Letters in each file
    #[arg(long)]
    letters: usize,
    /// Write a directory of this many files
    #[arg(long)]
    files: Option<u64>,
    #[arg(long, default_value = "plain")]
    packing: Packing,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

pub fn run(options: &Options) -> Result<()> {
    let model = Model::new();
    let Some(files) = options.files else { return write_file(&options.out, options.seed, options, &model) };
    fs::create_dir_all(&options.out)?;
    (0..files).into_par_iter().try_for_each(|file| {
        write_file(&options.out.join(format!("{file:05}")), options.seed + (file << 32), options, &model)
    })
}

fn write_file(path: &Path, seed: u64, options: &Options, model: &Model) -> Result<()> {
    let mut file = File::create(path)?;
    if options.packing == Packing::Gzip {
        file.write_all(b"\x1f\x8b\x08\0\0\0\0\0\0\xff")?;
    }
    let blocks: Vec<usize> = (0..options.letters.div_ceil(BLOCK_LETTERS)).collect();
    let make = |&block: &usize| pack(make_block(block, seed, options, model)?, options.packing);
    let (mut ready, mut crc) = (Vec::<(Vec<u8>, Crc)>::new(), Crc::new());
    // Each batch is made while the one before is written; an empty one flushes the last.
    for batch in blocks.chunks(2 * rayon::current_num_threads()).chain([&[][..]]) {
        let write = || {
            ready.iter().try_for_each(|(bytes, block_crc)| {
                crc.combine(block_crc);
                file.write_all(bytes)
            })
        };
        let (written, made) = rayon::join(write, || batch.par_iter().map(make).collect::<Result<_>>());
        written?;
        ready = made?;
    }
    match options.packing {
        Packing::Plain => {}
        Packing::Gzip => file.write_all(&[&[3, 0][..], &trailer(&crc)].concat())?,
        Packing::Bgzf => file.write_all(&bgzf_member(b"")?)?,
    }
    Ok(())
}

fn make_block(block: usize, seed: u64, options: &Options, model: &Model) -> Result<Vec<u8>> {
    let length = BLOCK_LETTERS.min(options.letters - block * BLOCK_LETTERS);
    let rng = &mut piece_rng(seed, block as u64);
    let (mut letters, mut out) =
        (Vec::with_capacity(length + 20_000), Vec::with_capacity(length + length / 4));
    let place = block % CHROMOSOME_BLOCKS;
    let starts_record = match options.kind {
        Kind::Mammal => place == 0,
        Kind::Bacterium => block == 0,
        _ => true,
    };
    match options.kind {
        Kind::Mammal if GAP_BLOCKS.contains(&place) => letters.resize(length, b'N'),
        Kind::Mammal => {
            letters.resize(if starts_record { 10_000 } else { 0 }, b'N');
            model.mammal(&mut letters, length, rng);
        }
        Kind::Contigs => model.mammal(&mut letters, length, rng),
        Kind::Bacterium => model.bacterium(&mut letters, length, rng),
        Kind::PolyA => letters.resize(length, b'A'),
        Kind::Tandem => model.tandem(&mut letters, length, rng),
        Kind::English => {
            model.english(&mut out, length, rng);
            return Ok(out);
        }
        Kind::Protein => {
            model.protein(&mut letters, length, rng);
            let mut rest = &letters[..];
            while let Some(protein) = rest.split_off(..rng.usize(60..660).min(rest.len().max(1))) {
                writeln!(out, ">p{block}.{}", rest.len())?;
                wrap(protein, &mut out);
            }
            return Ok(out);
        }
        Kind::Reads => {
            for read in 0..length / READ_LETTERS {
                writeln!(out, "@sim:1:flowcell:1:{block}:{read} 1:N:0:1")?;
                model.bacterium(&mut out, READ_LETTERS, rng);
                out.extend_from_slice(b"\n+\n");
                model.quality(&mut out, READ_LETTERS, rng);
                out.push(b'\n');
            }
            return Ok(out);
        }
    }
    if starts_record {
        writeln!(out, ">s{block}")?;
    }
    wrap(&letters, &mut out);
    Ok(out)
}

fn wrap(letters: &[u8], out: &mut Vec<u8>) {
    for line in letters.chunks(LINE) {
        out.extend_from_slice(line);
        out.push(b'\n');
    }
}

/// The block as it goes into the file, and for gzip its checksum.
fn pack(block: Vec<u8>, packing: Packing) -> Result<(Vec<u8>, Crc)> {
    let mut crc = Crc::new();
    let bytes = match packing {
        Packing::Plain => block,
        Packing::Bgzf => {
            block.chunks(BGZF_BLOCK_BYTES).map(bgzf_member).collect::<Result<Vec<_>>>()?.concat()
        }
        Packing::Gzip => {
            // Flushed but unfinished deflate streams join into one.
            crc.update(&block);
            let mut encoder = DeflateEncoder::new(Vec::new(), LEVEL);
            encoder.write_all(&block)?;
            encoder.flush_finish()?
        }
    };
    Ok((bytes, crc))
}

fn bgzf_member(text: &[u8]) -> Result<Vec<u8>> {
    const HEADER: &[u8] = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0";
    let (mut encoder, mut crc) = (DeflateEncoder::new(Vec::new(), LEVEL), Crc::new());
    encoder.write_all(text)?;
    crc.update(text);
    let (body, trailer) = (encoder.finish()?, trailer(&crc));
    let size_less_one = u16::try_from(HEADER.len() + 2 + body.len() + trailer.len() - 1)?;
    Ok([HEADER, &size_less_one.to_le_bytes(), &body, &trailer].concat())
}

fn trailer(crc: &Crc) -> Vec<u8> {
    [crc.sum().to_le_bytes(), crc.amount().to_le_bytes()].concat()
}
