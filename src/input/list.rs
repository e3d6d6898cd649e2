//! Naming inputs, and turning directories into the files below them.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::compression;
use super::progress::Progress;
use super::source::{Cancel, Source};
use crate::error::{Error, Result, describe};

/// Something to read: a file, a directory, standard input or any reader.
/// Its format and compression are found from its content.
pub struct Input {
    name: PathBuf,
    origin: Origin,
    progress: Option<Progress>,
}

enum Origin {
    Path,
    Stdin,
    Reader(Box<dyn Read + Send>),
    /// A place that could not be listed. Opening it reports why, in its turn.
    Unusable(io::Error),
}

impl Input {
    fn new(name: impl Into<PathBuf>, origin: Origin) -> Self {
        Self { name: name.into(), origin, progress: None }
    }

    /// A file, or a directory, which stands for the files below it in name order.
    pub fn path(path: impl Into<PathBuf>) -> Self {
        Self::new(path, Origin::Path)
    }

    /// Standard input. Results call it `-`.
    pub fn stdin() -> Self {
        Self::new("-", Origin::Stdin)
    }

    /// Any reader, and the name that results and errors give it.
    pub fn reader(name: &str, reader: impl Read + Send + 'static) -> Self {
        Self::new(name, Origin::Reader(Box::new(reader)))
    }

    /// Lets `progress` follow the reading of this input. Many inputs can share one.
    #[must_use]
    pub fn counted_in(self, progress: &Progress) -> Self {
        Self { progress: Some(progress.clone()), ..self }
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
        let mut source = source.map_err(|cause| Error::input(describe(&cause)))?;
        source.progress = self.progress;
        compression::unwrap(source)
    }

    /// A whole text file, decompressed, if it has at most `limit` bytes. The error names the input.
    pub(crate) fn read_lines(self, limit: u64) -> Result<Vec<u8>> {
        let place = self.to_string();
        self.open(&Cancel::default())
            .and_then(|source| source.read_lines(limit))
            .map_err(|error| error.at(place))
    }

    /// Its size as stored, unless it is a stream. What cannot be opened has no bytes.
    fn stored_len(&self) -> Option<u64> {
        let metadata = match self.origin {
            Origin::Path => self.name.metadata(),
            Origin::Stdin => super::pipe::stdin().and_then(|file| file.metadata()),
            Origin::Reader(_) => return None,
            Origin::Unusable(_) => return Some(0),
        };
        metadata.map_or(Some(0), |metadata| metadata.is_file().then_some(metadata.len()))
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
    let unusable = |name: &Path, error| Input::new(name, Origin::Unusable(error));
    for input in inputs {
        match input.origin {
            Origin::Stdin if std::mem::replace(&mut stdin_taken, true) => {
                expanded
                    .push(unusable(&input.name, io::Error::other("standard input can be read only once")));
            }
            Origin::Path if input.name.is_dir() => {
                for entry in walkdir::WalkDir::new(&input.name).follow_links(true).sort_by_file_name() {
                    match entry {
                        Ok(entry) if entry.file_type().is_file() && !is_own_output(entry.path()) => expanded
                            .push(Input {
                                progress: input.progress.clone(),
                                ..Input::path(entry.into_path())
                            }),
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
    for input in &expanded {
        input.progress.iter().for_each(|progress| progress.expect(input.stored_len()));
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
        let len = input.stored_len()?;
        let compressed = input
            .name
            .extension()
            .is_some_and(|ending| ["gz", "bgz", "zst", "bz2", "xz"].iter().any(|known| ending == *known));
        Some(if compressed { len * 7 / 2 } else { len })
    };
    inputs.iter().map(guess).sum()
}
