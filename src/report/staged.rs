//! A file that is written in its destination's folder, and takes its name in one step.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempPath;

#[derive(Debug)]
pub(super) struct Staged {
    pub file: File,
    /// Where the system allows, it has no name at all, so that even a kill leaves nothing behind.
    /// Otherwise it has a hidden one, which is removed on drop.
    hidden_name: Option<TempPath>,
    destination: PathBuf,
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Calls `make` with hidden names in `folder` until one is free.
fn with_hidden_name<T>(folder: &Path, make: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(T, TempPath)> {
    Ok(tempfile::Builder::new().prefix(".wuscan-").suffix(".partial").make_in(folder, make)?.into_parts())
}

impl Staged {
    pub fn create(destination: PathBuf) -> io::Result<Self> {
        if let Some(file) = unnamed::create(folder_of(&destination)) {
            return Ok(Self { file, hidden_name: None, destination });
        }
        let create = |path: &Path| File::options().read(true).write(true).create_new(true).open(path);
        let (file, name) = with_hidden_name(folder_of(&destination), create)?;
        Ok(Self { file, hidden_name: Some(name), destination })
    }

    pub fn commit(self) -> io::Result<()> {
        let name = match self.hidden_name {
            // Network file systems come this way, and report a full disk only when they are made to write.
            Some(name) => self.file.sync_data().map(|()| name)?,
            // A link cannot replace a file, as a rename can.
            None => with_hidden_name(folder_of(&self.destination), |name| unnamed::link(&self.file, name))?.1,
        };
        Ok(name.persist(&self.destination)?)
    }
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::fs::File;
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    /// The only way to the file that needs no privilege.
    fn handle(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }

    pub fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, Mode::from_raw_mode(0o666)).ok()?);
        handle(&file).exists().then_some(file)
    }

    pub fn link(file: &File, name: &Path) -> std::io::Result<()> {
        Ok(rustix::fs::linkat(CWD, handle(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use std::fs::File;
    use std::path::Path;

    pub fn create(_: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> std::io::Result<()> {
        Err(std::io::ErrorKind::Unsupported.into())
    }
}
