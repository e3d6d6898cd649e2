//! Pipes and terminals, which can stall.

use std::fs::File;
use std::io::{self, Read};

/// Standard input as a file, so that `< genome.fa` is read in parallel like any other.
pub(super) fn stdin() -> io::Result<File> {
    #[cfg(unix)]
    let handle = std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned();
    #[cfg(windows)]
    let handle = std::os::windows::io::AsHandle::as_handle(&io::stdin()).try_clone_to_owned();
    handle.map(File::from)
}

/// Reports a stall as `WouldBlock`, so that what has arrived can be searched, and a job can end,
/// without waiting for more. Decompressors pass that through and resume afterwards.
pub(super) struct Pipe {
    file: File,
    stalled: bool,
}

impl Pipe {
    pub fn new(file: File) -> Self {
        // The default 64 KiB makes writer and reader take turns. Failing to enlarge it is harmless.
        #[cfg(target_os = "linux")]
        let _ = rustix::pipe::fcntl_setpipe_size(&file, 1 << 20);
        Self { file, stalled: false }
    }

    #[cfg(unix)]
    fn is_ready(&self) -> bool {
        use rustix::event::{PollFd, PollFlags, Timespec, poll};
        // The first wait is short, for latency. Later ones only have to notice a cancelled job.
        let wait = Timespec { tv_sec: 0, tv_nsec: if self.stalled { 50_000_000 } else { 3_000_000 } };
        poll(&mut [PollFd::new(&self.file, PollFlags::IN)], Some(&wait)) != Ok(0)
    }

    #[cfg(not(unix))]
    fn is_ready(&self) -> bool {
        true
    }
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stalled = !self.is_ready();
        if self.stalled { Err(io::ErrorKind::WouldBlock.into()) } else { self.file.read(buffer) }
    }
}
