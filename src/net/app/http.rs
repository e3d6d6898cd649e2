//! Cuts the two streams of an HTTP/1 connection into heads and bodies.

use std::collections::VecDeque;

use super::body::Body;
use super::encoding::hex_digit;
use super::http_head::{Head, starts_request};
use super::{
    Field, MAX_HEAD, Output, Parser, Part, fill_line, find_ignoring_case, starts_with_ignoring_case, uri,
};
use crate::net::Loss;

const MAX_PIPELINED: usize = 4096;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    StartLine,
    Headers,
    /// This many bytes of a body are still to come.
    Sized(u64),
    UntilClose,
    ChunkSize,
    Chunk(u64),
    Trailers,
    /// Looking for the next start line.
    Lost,
}

/// What a request means for the framing of its response.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Asked {
    Head,
    Connect,
    Other,
}

#[derive(Default)]
struct Half {
    state: State,
    /// The head or line that is being read.
    held: Vec<u8>,
    transaction: u32,
    body: Option<Body>,
    /// The size of the head's fields, which the observer keeps until the body ends.
    head_cost: usize,
}

#[derive(Default)]
pub(super) struct Http {
    halves: [Half; 2],
    /// For each unanswered request, also its path if files need names.
    asked: VecDeque<(Asked, Vec<u8>)>,
    handed_over: bool,
}

impl Parser for Http {
    fn feed(&mut self, mut bytes: &[u8], out: &mut Output<'_>) {
        while !bytes.is_empty() && !self.handed_over {
            let half = &mut self.halves[out.role()];
            match half.state {
                State::Sized(left) | State::Chunk(left) => {
                    let (taken, rest) = bytes.split_at(left.min(bytes.len() as u64) as usize);
                    half.body.iter_mut().for_each(|body| body.push(taken, out));
                    half.advance(taken.len() as u64, out);
                    bytes = rest;
                }
                State::UntilClose => return half.body.iter_mut().for_each(|body| body.push(bytes, out)),
                State::Lost => bytes = half.resynchronise(bytes, out.context.to_server),
                _ if fill_line(&mut half.held, &mut bytes) && half.held.len() <= MAX_HEAD => self.line(out),
                _ if half.held.len() > MAX_HEAD => {
                    out.tally.count(Loss::LongHeader);
                    half.held.truncate(MAX_HEAD);
                    self.end(out);
                    self.halves[out.role()].state = State::Lost;
                }
                _ => {}
            }
        }
    }

    fn gap(&mut self, len: u64, out: &mut Output<'_>) {
        let half = &mut self.halves[out.role()];
        match half.state {
            State::Sized(left) | State::Chunk(left) if len <= left => {
                half.body.iter_mut().for_each(|body| body.gap(len, out));
                half.advance(len, out);
            }
            State::UntilClose => half.body.iter_mut().for_each(|body| body.gap(len, out)),
            _ => {
                self.end(out);
                self.halves[out.role()].state = State::Lost;
            }
        }
    }

    fn end(&mut self, out: &mut Output<'_>) {
        let half = &self.halves[out.role()];
        if half.state == State::StartLine && !half.held.trim_ascii().is_empty() {
            self.line(out);
        }
        if self.halves[out.role()].state == State::Headers {
            self.head(out);
        }
        self.halves[out.role()].finish(out);
    }

    fn cost(&self) -> usize {
        self.halves
            .iter()
            .map(|half| half.held.len() + half.body.as_ref().map_or(0, |body| body.cost() + half.head_cost))
            .sum()
    }

    fn is_between_messages(&self, role: usize) -> bool {
        let half = &self.halves[role];
        half.state == State::StartLine && half.held.is_empty() && half.body.is_none()
    }

    fn has_handed_over(&self) -> bool {
        self.handed_over
    }
}

fn starts(line: &[u8], out: &Output<'_>) -> bool {
    match out.context.to_server {
        true => starts_request(line) == Some(true),
        false => starts_with_ignoring_case(line.trim_ascii_start(), b"HTTP"),
    }
}

impl Http {
    /// Acts on the line that `held` now ends with.
    fn line(&mut self, out: &mut Output<'_>) {
        let half = &mut self.halves[out.role()];
        let blank = matches!(
            half.held[..],
            [b'\n'] | [b'\r', b'\n'] | [.., b'\n', b'\n'] | [.., b'\n', b'\r', b'\n']
        );
        match half.state {
            State::StartLine if blank && half.body.is_none() => half.held.clear(),
            State::ChunkSize if blank => half.held.clear(),
            State::StartLine if starts(&half.held, out) => {
                half.body.take().into_iter().for_each(|body| body.finish(out));
                half.state = State::Headers;
            }
            State::Headers if blank => self.head(out),
            State::Trailers if blank => {
                half.trailers(out);
                half.finish(out);
            }
            State::Headers | State::Trailers => {}
            State::ChunkSize if half.held.trim_ascii().first().is_some_and(u8::is_ascii_hexdigit) => {
                let digits = half.held.trim_ascii().iter().map_while(|&letter| hex_digit(letter));
                let size = digits.fold(0u64, |size, digit| size.saturating_mul(16) | u64::from(digit));
                half.state = if size == 0 { State::Trailers } else { State::Chunk(size) };
                half.held.clear();
            }
            // An answer without a status line is all body, as in HTTP/0.9, and so is one that only claims chunks.
            State::StartLine | State::ChunkSize
                if !out.context.to_server && (half.transaction == 0 || half.state == State::ChunkSize) =>
            {
                half.stray(out);
                half.state = State::UntilClose;
            }
            State::StartLine | State::ChunkSize if half.transaction > 0 => half.stray(out),
            _ => {
                out.tally.count(Loss::Unparsed);
                half.finish(out);
                half.state = State::Lost;
            }
        }
    }

    fn head(&mut self, out: &mut Output<'_>) {
        let (request, half) = (out.context.to_server, &mut self.halves[out.role()]);
        let held = std::mem::take(&mut half.held);
        let head = Head::parse(&held);
        let chunked =
            head.get("transfer-encoding").is_some_and(|it| find_ignoring_case(it, b"chunked").is_some());
        half.state = match head.get("content-length").filter(|it| !it.starts_with(b"-")).and_then(decimal) {
            _ if chunked => State::ChunkSize,
            Some(0) => State::StartLine,
            Some(len) => State::Sized(len),
            None if request => State::StartLine,
            None => State::UntilClose,
        };
        let mut file_name = None;
        if request && self.asked.len() < MAX_PIPELINED {
            let asked = match head.words[0] {
                b"HEAD" => Asked::Head,
                b"CONNECT" => Asked::Connect,
                _ => Asked::Other,
            };
            file_name = out.wanted().contains(Field::FileName).then(|| uri::path(head.words[1]));
            self.asked.push_back((asked, file_name.clone().unwrap_or_default()));
        } else if request {
            out.tally.count(Loss::TooMany("unanswered HTTP requests"));
        } else {
            let code = decimal(head.words[1]).unwrap_or(200);
            let asked;
            (asked, file_name) =
                if (100..200).contains(&code) { None } else { self.asked.pop_front() }.unzip();
            self.handed_over = code == 101 || (asked == Some(Asked::Connect) && (200..300).contains(&code));
            let bodiless =
                matches!(code, 100..200 | 204 | 304) && (half.state == State::UntilClose || code == 304);
            if bodiless || self.handed_over || asked == Some(Asked::Head) {
                half.state = State::StartLine;
            }
        }
        half.transaction = half.transaction.wrapping_add(1);
        let unsized_upload = head.is_upload() && head.get("content-length").is_none();
        half.body = (half.state != State::StartLine || unsized_upload)
            .then(|| Body::http(half.transaction, &head, out));
        half.body.iter_mut().zip(file_name).for_each(|(body, name)| body.name_after(name));
        if let (Some(body), State::Sized(len)) = (&mut half.body, half.state) {
            body.expect(len);
        }
        let message = out.begin(half.transaction, if half.body.is_some() { Part::Head } else { Part::Whole });
        if request {
            head.write_request(message)
        } else {
            head.write_response(message)
        }
        half.head_cost = message.cost();
        out.send(&[]);
    }
}

/// The first number in a header's value.
fn decimal(text: &[u8]) -> Option<u64> {
    let digits =
        text[text.iter().position(u8::is_ascii_digit)?..].iter().take_while(|it| it.is_ascii_digit());
    Some(digits.fold(0u64, |number, digit| number.saturating_mul(10).saturating_add(u64::from(digit - b'0'))))
}

impl Half {
    /// Accounts for `len` bytes of a sized body or a chunk.
    fn advance(&mut self, len: u64, out: &mut Output<'_>) {
        match &mut self.state {
            State::Sized(left) | State::Chunk(left) if *left > len => *left -= len,
            State::Chunk(_) => self.state = State::ChunkSize,
            _ => self.finish(out),
        }
    }

    /// What follows a message and starts no other is more of its body: malware misstates lengths.
    fn stray(&mut self, out: &mut Output<'_>) {
        let body = self.body.get_or_insert_with(|| {
            out.tally.count(Loss::Unparsed);
            Body::stray(self.transaction, out.context.to_server)
        });
        body.push(&std::mem::take(&mut self.held), out);
        self.state = State::StartLine;
    }

    /// Trailers are shown to the rules as more headers of the same transaction.
    fn trailers(&mut self, out: &mut Output<'_>) {
        if !self.held.trim_ascii().is_empty() {
            self.body.take().into_iter().for_each(|body| body.finish(out));
            Head::of_headers(&self.held).write_trailers(out.begin(self.transaction, Part::Whole));
            out.send(&[]);
        }
    }

    fn finish(&mut self, out: &mut Output<'_>) {
        self.body.take().into_iter().for_each(|body| body.finish(out));
        (self.state, self.held) = (State::StartLine, Vec::new());
    }

    /// Skips to where a start line seems to begin.
    fn resynchronise<'a>(&mut self, bytes: &'a [u8], request: bool) -> &'a [u8] {
        let found = match request {
            true => {
                std::iter::once(0).chain(memchr::memchr_iter(b'\n', bytes).map(|at| at + 1)).find(|&at| {
                    bytes.get(at).is_some_and(u8::is_ascii_uppercase)
                        && starts_request(&bytes[at..]) == Some(true)
                })
            }
            false => memchr::memmem::find(bytes, b"HTTP/1."),
        };
        if found.is_some() {
            self.state = State::StartLine;
        }
        &bytes[found.unwrap_or(bytes.len())..]
    }
}
