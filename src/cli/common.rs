//! The options that subcommands share: inputs and resources.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;
use wuscan::{EngineChoice, Input, InputFormat, Resources, Summary};

use super::Status;

#[derive(clap::Args)]
#[command(next_help_heading = "Input")]
pub(super) struct InputArgs {
    /// Files or directories, compressed or not; none or - is standard input
    #[arg(value_name = "INPUT")]
    pub paths: Vec<PathBuf>,

    /// A file that names more inputs, one a line
    #[arg(long, value_name = "FILE")]
    pub infile_list: Option<PathBuf>,

    /// Read every input as this, whatever it looks like
    #[arg(long, value_name = "FORMAT")]
    input_format: Option<InputFormatName>,
}

#[derive(Clone, Copy, ValueEnum)]
enum InputFormatName {
    Fasta,
    Fastq,
    Pcap,
    Raw,
}

pub(super) fn input(path: &Path) -> Input {
    if path == Path::new("-") { Input::stdin() } else { Input::path(path) }
}

impl InputArgs {
    /// Every input that is named, with `-` for standard input.
    pub fn all_paths(&self) -> Result<Vec<PathBuf>> {
        let mut paths = self.paths.clone();
        match &self.infile_list {
            Some(list) => paths.extend(read_list(list).with_context(|| list.display().to_string())?),
            None if paths.is_empty() => paths.push("-".into()),
            None => {}
        }
        Ok(paths)
    }

    /// The files that a run over `paths` reads, and so must not replace.
    pub fn sources<'a>(&'a self, paths: &'a [PathBuf]) -> impl Iterator<Item = &'a PathBuf> + Clone {
        paths.iter().chain(&self.infile_list)
    }

    pub fn format(&self) -> Option<InputFormat> {
        self.input_format.map(|name| match name {
            InputFormatName::Fasta => InputFormat::Fasta,
            InputFormatName::Fastq => InputFormat::Fastq,
            InputFormatName::Pcap => InputFormat::Pcap,
            InputFormatName::Raw => InputFormat::Raw,
        })
    }
}

fn read_list(list: &Path) -> Result<Vec<PathBuf>> {
    let mut bytes = Vec::new();
    match list == Path::new("-") {
        true => std::io::stdin().read_to_end(&mut bytes)?,
        false => std::fs::File::open(list)?.read_to_end(&mut bytes)?,
    };
    if let Some((encoding, bom)) = encoding_rs::Encoding::for_bom(&bytes) {
        bytes = encoding.decode_without_bom_handling(&bytes[bom..]).0.into_owned().into_bytes();
    }
    let lines =
        bytes.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
    #[cfg(unix)]
    let path = |line: &[u8]| <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(line).into();
    #[cfg(not(unix))]
    let path = |line: &[u8]| String::from_utf8_lossy(line).into_owned().into();
    Ok(lines.map(path).collect())
}

#[derive(clap::Args)]
#[command(next_help_heading = "Speed (the output is the same for every value)")]
pub(super) struct ResourceArgs {
    /// What does the searching
    #[arg(long, default_value = "auto")]
    engine: EngineName,

    /// OpenCL devices, as `wuscan devices` numbers them [default: every GPU]
    #[arg(long, value_name = "N[,N]", value_delimiter = ',')]
    device: Vec<usize>,

    /// Worker threads [default: one for each core]
    #[arg(short = 'j', long, value_parser = clap::value_parser!(u32).range(1..))]
    threads: Option<u32>,

    /// Input in a chunk, such as 4096, 512K or 4M [default: to suit the engine]
    #[arg(long, value_name = "BYTES", value_parser = parse_size)]
    chunk_size: Option<usize>,

    /// Print the engine, its devices, the time in each stage and the throughput to standard error
    #[arg(long)]
    pub stats: bool,

    /// Draw no progress bar, even on a terminal
    #[arg(long)]
    no_progress: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum EngineName {
    /// The CPU, joined by the GPUs when they will repay opening
    Auto,
    /// Wu-Manber on the CPU
    Cpu,
    /// Wu-Manber on OpenCL devices
    Opencl,
    /// A slower second opinion, for exact search
    AhoCorasick,
}

pub(super) fn parse_size(text: &str) -> Result<usize, String> {
    let (digits, unit) =
        text.split_at(text.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(text.len()));
    let shift = match unit.trim().to_ascii_lowercase().as_str() {
        "" | "b" => Some(0),
        "k" | "kb" | "kib" => Some(10),
        "m" | "mb" | "mib" => Some(20),
        "g" | "gb" | "gib" => Some(30),
        _ => None,
    };
    let size =
        digits.parse::<usize>().ok().zip(shift).and_then(|(count, shift)| count.checked_mul(1 << shift));
    size.filter(|&size| size > 0)
        .ok_or_else(|| "give a number of bytes above zero, such as 4096, 512K or 4M".into())
}

impl ResourceArgs {
    pub fn resources(&self) -> Resources {
        let mut resources = Resources::default();
        resources.engine = match self.engine {
            EngineName::Auto => EngineChoice::Auto,
            EngineName::Cpu => EngineChoice::Cpu,
            EngineName::Opencl => EngineChoice::OpenCl,
            EngineName::AhoCorasick => EngineChoice::AhoCorasick,
        };
        resources.devices.clone_from(&self.device);
        resources.threads = self.threads.unwrap_or(0) as usize;
        resources.chunk_size = self.chunk_size.unwrap_or(0);
        resources.time_devices = self.stats;
        resources
    }

    /// The inputs that these paths name, followed by a progress bar unless the run is to be `quiet`.
    pub fn watch(&self, paths: &[PathBuf], quiet: bool) -> Vec<Input> {
        super::progress::watched(paths, !quiet && !self.no_progress)
    }

    /// Prints the stats if they were asked for, and gives the exit status.
    pub fn conclude(&self, summary: &Summary, quiet: bool) -> Status {
        super::progress::finish();
        if self.stats {
            let _ = writeln!(std::io::stderr(), "{}", summary.stats);
        }
        match (quiet, summary.found > 0, summary.faults.is_empty()) {
            // As with grep, a hit under -q outweighs a faulty input.
            (true, true, _) | (false, _, true) => Status::Success,
            (true, false, true) => Status::NoHit,
            (_, _, false) => Status::Failure,
        }
    }
}
