//! Where results go.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use wuscan::OutputFile;

use super::common::ResourceArgs;
use super::progress::above_the_bar;

/// Standard output, or the file that `-o` names.
pub(super) enum Output {
    Stdout(std::io::Stdout),
    /// Standard output, where it shares the screen with the progress bar.
    Terminal(std::io::Stdout),
    File(OutputFile),
}

impl Output {
    /// Refuses to replace any of `inputs`, or a file in a directory among them.
    pub fn create<'p>(path: Option<&Path>, inputs: impl IntoIterator<Item = &'p PathBuf>) -> Result<Self> {
        let Some(path) = path.filter(|path| *path != Path::new("-")) else {
            let stdout = std::io::stdout();
            return Ok(if stdout.is_terminal() { Self::Terminal(stdout) } else { Self::Stdout(stdout) });
        };
        if let Some(existing) = path.canonicalize().ok().filter(|existing| existing.is_file()) {
            let source = |input: &PathBuf| {
                if input == Path::new("-") {
                    Path::new("/dev/stdin").canonicalize()
                } else {
                    input.canonicalize()
                }
            };
            if inputs.into_iter().any(|input| source(input).is_ok_and(|input| existing.starts_with(input))) {
                bail!("{} is one of the inputs; write the results somewhere else", path.display());
            }
        }
        Ok(Self::File(OutputFile::create(path)?))
    }

    /// The places for the results and, if one is asked for, the page of `--report`.
    pub fn with_page<'p>(
        results: Option<&Path>,
        page: Option<&Path>,
        inputs: impl Iterator<Item = &'p PathBuf> + Clone,
        resources: &ResourceArgs,
    ) -> Result<(Self, Option<Self>)> {
        check_apart(["-o", "--report"], [results.or(Some(Path::new("-"))), page])?;
        let create = |path| Self::create(path, inputs.clone())?.compressed(resources);
        Ok((create(results)?, page.map(|page| create(Some(page))).transpose()?))
    }

    /// Compresses a file whose name says so.
    pub fn compressed(self, resources: &ResourceArgs) -> Result<Self> {
        match self {
            Self::File(file) => Ok(Self::File(file.compressed_as_named(resources.resources().threads)?)),
            stdout => Ok(stdout),
        }
    }

    pub fn commit(self) -> Result<()> {
        match self {
            Self::Stdout(_) | Self::Terminal(_) => Ok(()),
            Self::File(file) => Ok(file.commit()?),
        }
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        match self {
            Self::Stdout(stdout) => stdout.write(bytes),
            Self::Terminal(stdout) => above_the_bar(|| stdout.write_all(bytes)).map(|()| bytes.len()),
            Self::File(file) => file.write(bytes),
        }
    }

    fn flush(&mut self) -> std::io::Result<()> {
        match self {
            Self::Stdout(stdout) | Self::Terminal(stdout) => stdout.flush(),
            Self::File(file) => file.flush(),
        }
    }
}

/// Refuses two options that name one file for their results, however it is spelled.
pub(super) fn check_apart(options: [&str; 2], paths: [Option<&Path>; 2]) -> Result<()> {
    let resolve = |path: &Path| {
        let in_folder =
            || Some(Path::new(".").join(path.parent()?).canonicalize().ok()?.join(path.file_name()?));
        path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.to_owned())
    };
    match paths {
        [Some(first), Some(second)]
            if resolve(first) == resolve(second) && first != Path::new("/dev/null") =>
        {
            bail!("{} and {} both name {}", options[0], options[1], first.display())
        }
        _ => Ok(()),
    }
}

/// The output under `-q`. The first result ends the run with 0, as a closed pipe does.
pub(super) struct ClosedPipe;

impl Write for ClosedPipe {
    fn write(&mut self, _: &[u8]) -> std::io::Result<usize> {
        Err(std::io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
