//! A destination for results that never shows a partial file.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::compressor::Compressor;
use super::staged::Staged;
use crate::error::{Error, Result};

/// A file that appears under its name only on [`OutputFile::commit`]. Until then, and if it is
/// dropped instead, an older file of that name is untouched.
///
/// Devices and pipes, such as `/dev/null`, are written directly.
#[derive(Debug)]
pub struct OutputFile {
    path: PathBuf,
    target: Target,
    compressor: Option<Compressor>,
}

#[derive(Debug)]
enum Target {
    Direct(File),
    Staged(Staged),
}

impl OutputFile {
    /// Starts the file.
    ///
    /// # Errors
    /// If it cannot be written there.
    pub fn create(path: impl Into<PathBuf>) -> Result<Self> {
        let path = path.into();
        let target = Self::open(&path).map_err(|cause| Error::output(path.display(), &cause))?;
        Ok(Self { path, target, compressor: None })
    }

    /// Compresses what is written from now on if the name ends in `.gz` (as BGZF), `.bgz`, `.zst`,
    /// `.bz2` or `.xz`, on this many threads or, for 0, on all cores.
    ///
    /// # Errors
    /// If the threads cannot be started.
    pub fn compressed_as_named(mut self, threads: usize) -> Result<Self> {
        self.compressor = Compressor::for_name(&self.path, threads)?;
        Ok(self)
    }

    fn open(path: &Path) -> io::Result<Target> {
        let existing = fs::metadata(path).ok();
        let is_descriptor =
            ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|folder| path.starts_with(folder));
        if is_descriptor || existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return File::options().append(true).open(path).map(Target::Direct);
        }
        if existing.is_some() {
            // Renaming over a file would get round its being read-only.
            File::options().write(true).open(path)?;
        }
        // Through a link, it is the file that is replaced and not the link.
        let staged = Staged::create(fs::canonicalize(path).unwrap_or_else(|_| path.to_owned()))?;
        if let Some(metadata) = existing {
            staged.file.set_permissions(metadata.permissions())?;
        }
        Ok(Target::Staged(staged))
    }

    /// Gives the file its name.
    ///
    /// # Errors
    /// If its last bytes cannot be written, or it cannot be renamed into place.
    pub fn commit(self) -> Result<()> {
        if let Some(compressor) = self.compressor {
            compressor
                .finish(self.target.file())
                .map_err(|cause| Error::output(self.path.display(), &cause))?;
        }
        match self.target {
            Target::Direct(_) => Ok(()),
            Target::Staged(staged) => {
                staged.commit().map_err(|cause| Error::output(self.path.display(), &cause))
            }
        }
    }

    fn named(&self, cause: &io::Error) -> io::Error {
        io::Error::new(cause.kind(), Error::output(self.path.display(), cause))
    }
}

impl Target {
    fn file(&self) -> &File {
        match self {
            Self::Direct(file) => file,
            Self::Staged(staged) => &staged.file,
        }
    }
}

/// Its errors name the file.
impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = match &mut self.compressor {
            Some(compressor) => compressor.write(bytes, self.target.file()),
            None => self.target.file().write(bytes),
        };
        written.map_err(|cause| self.named(&cause))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// It fails if the file is compressed, or is a pipe.
impl Seek for OutputFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let moved = if self.compressor.is_some() {
            Err(io::ErrorKind::NotSeekable.into())
        } else {
            self.target.file().seek(to)
        };
        moved.map_err(|cause| self.named(&cause))
    }
}
