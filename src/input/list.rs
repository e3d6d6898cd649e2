//! Naming inputs, and turning directories into the files below them.

use std::fmt;
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::compression;
use super::source::{Cancel, Source};
use crate::error::{Error, Result, describe};

/// Something to read: a file, a directory, standard input or any reader.
/// Its format and compression are found from its content.
pub struct Input {
    name: PathBuf,
    origin: Origin,
}

enum Origin {
    Path,
    Stdin,
    Reader(Box<dyn Read + Send>),
    /// A place that could not be listed. Opening it reports why, in its turn.
    Unusable(io::Error),
}

impl Input {
    /// A file, or a directory, which stands for the files below it in name order.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        Self { name: path.into(), origin: Origin::Path }
    }

    /// Standard input. Results call it `-`.
    pub fn stdin() -> Self {
        Self { name: "-".into(), origin: Origin::Stdin }
    }

    /// Any reader, and the name that results and errors give it.
    pub fn reader(name: &str, reader: impl Read + Send + 'static) -> Self {
        Self { name: name.into(), origin: Origin::Reader(Box::new(reader)) }
    }

    /// Its name in results.
    pub(crate) fn name(&self) -> &[u8] {
        self.name.as_os_str().as_encoded_bytes()
    }

    pub(crate) fn as_path(&self) -> Option<&Path> {
        matches!(self.origin, Origin::Path).then_some(&self.name)
    }

    /// Opens it and takes off any compression. The error does not name the input.
    pub(crate) fn open(self, cancel: &Cancel) -> Result<Source> {
        let source = match self.origin {
            Origin::Path => File::open(&self.name).and_then(|file| Source::of_file(file, cancel)),
            Origin::Stdin => super::pipe::stdin().and_then(|file| Source::of_file(file, cancel)),
            Origin::Reader(reader) => Ok(Source::of_reader(reader, cancel)),
            Origin::Unusable(error) => Err(error),
        };
        compression::unwrap(source.map_err(|cause| Error::input(describe(&cause)))?)
    }

    /// All its bytes, decompressed, if there are at most `limit`. The error names the input.
    pub(crate) fn read_whole(self, limit: u64) -> Result<Vec<u8>> {
        let place = self.to_string();
        self.open(&Cancel::default())
            .and_then(|source| source.read_whole(limit))
            .map_err(|error| error.at(place))
    }

    fn metadata(&self) -> Option<Metadata> {
        match self.origin {
            Origin::Path => self.name.metadata().ok(),
            Origin::Stdin => super::pipe::stdin().and_then(|file| file.metadata()).ok(),
            Origin::Reader(_) | Origin::Unusable(_) => None,
        }
    }
}

/// Its name in messages.
impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.origin {
            Origin::Stdin => f.write_str("standard input"),
            _ => self.name.display().fmt(f),
        }
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Input").field(&self.name).finish()
    }
}

/// Replaces each directory with the files below it.
pub(crate) fn expand(inputs: impl IntoIterator<Item = Input>) -> Vec<Input> {
    let (mut expanded, mut stdin_taken) = (Vec::new(), false);
    let unusable = |name: &Path, error| Input { name: name.into(), origin: Origin::Unusable(error) };
    for input in inputs {
        match input.origin {
            Origin::Stdin if std::mem::replace(&mut stdin_taken, true) => {
                expanded
                    .push(unusable(&input.name, io::Error::other("standard input can be read only once")));
            }
            Origin::Path if input.name.is_dir() => {
                for entry in walkdir::WalkDir::new(&input.name).follow_links(true).sort_by_file_name() {
                    match entry {
                        Ok(entry) if entry.file_type().is_file() && !is_own_output(entry.path()) => {
                            expanded.push(Input::path(entry.into_path()))
                        }
                        Ok(_) => {}
                        Err(error) => {
                            let name = error.path().unwrap_or(&input.name).to_owned();
                            let cause = error.into_io_error().unwrap_or_else(|| {
                                io::Error::other("a link leads back to a directory above it")
                            });
                            expanded.push(unusable(&name, cause));
                        }
                    }
                }
            }
            _ => expanded.push(input),
        }
    }
    expanded
}

/// Whether this is results still being written, perhaps by this very job.
fn is_own_output(path: &Path) -> bool {
    #[cfg(unix)]
    {
        let identity = |file: rustix::fs::Stat| (file.st_dev, file.st_ino);
        if rustix::fs::fstat(io::stdout())
            .is_ok_and(|out| rustix::fs::stat(path).map(identity) == Ok(identity(out)))
        {
            return true;
        }
    }
    path.file_name()
        .and_then(|name| name.to_str())
        .is_some_and(|name| name.starts_with(".wuscan-") && name.ends_with(".partial"))
}

/// Roughly how many letters the inputs hold, unless one is a stream. It steers speed only, so it may
/// go by names, which spares opening thousands of files.
pub(crate) fn guess_letters(inputs: &[Input]) -> Option<u64> {
    let guess = |input: &Input| {
        let len = match input.metadata() {
            Some(metadata) => metadata.is_file().then_some(metadata.len())?,
            None => input.as_path().map(|_| 0)?,
        };
        let compressed = input
            .name
            .extension()
            .is_some_and(|ending| ["gz", "bgz", "zst", "bz2", "xz"].iter().any(|known| ending == *known));
        Some(if compressed { len * 7 / 2 } else { len })
    };
    inputs.iter().map(guess).sum()
}
