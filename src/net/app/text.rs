//! The SSH banner, and SIP.

use memchr::memmem;

use super::http_head::Head;
use super::{Field, MAX_HEAD, Output, Parser, Part, fill, fill_line};
use crate::net::Loss;

#[derive(Default)]
pub(super) struct Ssh {
    lines: [Vec<u8>; 2],
    done: [bool; 2],
}

impl Parser for Ssh {
    fn feed(&mut self, mut bytes: &[u8], out: &mut Output<'_>) {
        let role = out.role();
        while !self.done[role] && !bytes.is_empty() {
            if fill_line(&mut self.lines[role], &mut bytes) || self.lines[role].len() > 255 {
                self.end(out);
            }
        }
    }

    fn gap(&mut self, _len: u64, out: &mut Output<'_>) {
        self.end(out);
        self.done[out.role()] = true;
    }

    fn end(&mut self, out: &mut Output<'_>) {
        let line = std::mem::take(&mut self.lines[out.role()]);
        let Some(banner) = line.trim_ascii_end().strip_prefix(b"SSH-") else { return };
        self.done[out.role()] = true;
        let message = out.begin(1, Part::Whole);
        let parts = banner.splitn(2, |&letter| letter == b'-');
        [Field::SshProtocol, Field::SshSoftware]
            .into_iter()
            .zip(parts)
            .for_each(|(field, it)| message.add(field, it));
        out.send(&[]);
    }

    fn cost(&self) -> usize {
        self.lines[0].len() + self.lines[1].len()
    }
}

/// Reads one whole SIP message.
pub(super) fn sip(bytes: &[u8], transaction: u32, out: &mut Output<'_>) {
    let bytes = bytes.trim_ascii_start();
    if bytes.is_empty() {
        return;
    }
    let (head, body) = bytes.split_at(memmem::find(bytes, b"\r\n\r\n").map_or(bytes.len(), |at| at + 4));
    let request = !head.starts_with(b"SIP/");
    let head = Head::parse(head);
    let message = out.begin(transaction, Part::Whole);
    let fields = match request {
        true => [Field::SipMethod, Field::SipUri, Field::SipProtocol, Field::SipRequestLine],
        false => [Field::SipProtocol, Field::SipStatusCode, Field::SipStatusMessage, Field::SipResponseLine],
    };
    let values = head.words.into_iter().chain([head.line]);
    fields.into_iter().zip(values).for_each(|(field, value)| message.add(field, value));
    message.add(Field::SipHeader, head.raw_headers);
    if !body.is_empty() {
        message.add(Field::SipBody, body);
    }
    out.send(&[]);
}

#[derive(Default)]
pub(super) struct SipOverTcp {
    held: [Vec<u8>; 2],
    /// The message's length, once its head has told it.
    lens: [Option<usize>; 2],
    messages: u32,
}

impl Parser for SipOverTcp {
    fn feed(&mut self, mut bytes: &[u8], out: &mut Output<'_>) {
        let role = out.role();
        while !bytes.is_empty() {
            let held = &mut self.held[role];
            if self.lens[role].is_none() && fill_line(held, &mut bytes) && held.ends_with(b"\r\n\r\n") {
                let head = Head::of_headers(held);
                let stated = head.get("content-length").or(head.get("l"));
                let len = stated.and_then(|text| str::from_utf8(text).ok()?.parse::<usize>().ok());
                self.lens[role] = Some(held.len() + len.unwrap_or(0).min(MAX_HEAD));
            }
            if self.lens[role].is_some_and(|len| fill(held, len, &mut bytes)) || held.len() > MAX_HEAD {
                out.tally.add(Loss::LongHeader, (held.len() > MAX_HEAD).into());
                self.end(out);
            }
        }
    }

    fn gap(&mut self, _len: u64, out: &mut Output<'_>) {
        self.end(out);
    }

    fn end(&mut self, out: &mut Output<'_>) {
        (self.lens[out.role()], self.messages) = (None, self.messages.wrapping_add(1));
        sip(&std::mem::take(&mut self.held[out.role()]), self.messages, out);
    }

    fn cost(&self) -> usize {
        self.held[0].len() + self.held[1].len()
    }
}
