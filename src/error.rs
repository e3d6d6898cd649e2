//! The library's one error type.

use std::fmt::{self, Display};
use std::io;

/// A result whose error is [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// What an [`Error`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An input is unreadable, malformed or cut off.
    Input,
    /// A pattern or pattern file is unusable.
    Pattern,
    /// The options contradict each other or pass a limit.
    Options,
    /// OpenCL is missing, or a device failed.
    Device,
    /// The results could not be written.
    Output,
    /// Whoever was reading the results has gone, as `head` does.
    OutputClosed,
}

/// A failure, worded for the person who ran the job: it names the file and the place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    /// What the error is about.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn new(kind: ErrorKind, problem: impl Display) -> Self {
        Self { kind, message: problem.to_string() }
    }

    pub(crate) fn input(problem: impl Display) -> Self {
        Self::new(ErrorKind::Input, problem)
    }

    pub(crate) fn pattern(problem: impl Display) -> Self {
        Self::new(ErrorKind::Pattern, problem)
    }

    pub(crate) fn options(problem: impl Display) -> Self {
        Self::new(ErrorKind::Options, problem)
    }

    pub(crate) fn device(problem: impl Display) -> Self {
        Self::new(ErrorKind::Device, problem)
    }

    /// A failed write to `destination`. A writer that knows its own name has already worded it.
    pub(crate) fn output(destination: impl Display, cause: &io::Error) -> Self {
        if let Some(worded) = cause.get_ref().and_then(|inner| inner.downcast_ref::<Self>()) {
            return worded.clone();
        }
        let kind = match cause.kind() {
            io::ErrorKind::BrokenPipe => ErrorKind::OutputClosed,
            _ => ErrorKind::Output,
        };
        Self::new(kind, format_args!("cannot write {destination}: {}", describe(cause)))
    }

    /// Puts a place in front of the message. Call it innermost first: the line, then the file.
    pub(crate) fn at(self, place: impl Display) -> Self {
        Self::new(self.kind, format_args!("{place}: {}", self.message))
    }

    pub(crate) fn at_line(self, line: u64) -> Self {
        self.at(format_args!("line {line}"))
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// An I/O error without its "(os error 2)" tail.
pub(crate) fn describe(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or_default().to_owned()
}

/// The start of a user's text, made safe to show in a message.
pub(crate) fn excerpt(text: &[u8]) -> String {
    const SHOWN: usize = 60;
    let mut shown = String::new();
    for letter in String::from_utf8_lossy(&text[..text.len().min(SHOWN)]).chars() {
        match letter.is_control() {
            true => shown.extend(letter.escape_default()),
            false => shown.push(letter),
        }
    }
    if text.len() > SHOWN {
        shown.push_str("...");
    }
    shown
}
