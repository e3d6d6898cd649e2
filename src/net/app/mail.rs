//! The line-based dialogues: their switch to TLS, and the MIME parts of the mail that they carry.

use super::body::Body;
use super::encoding::{Base64, quoted_printable};
use super::http_head::Head;
use super::{App, Field, MAX_HEAD, Output, Parser, fill_line, starts_with_ignoring_case};
use crate::net::Loss;

/// A longer line is handled in pieces.
const MAX_LINE: usize = 16 << 10;
const MAX_NESTING: usize = 32;

/// SMTP, POP3, IMAP or FTP.
pub(super) struct Dialogue {
    protocol: App,
    lines: [Vec<u8>; 2],
    asked_for_tls: bool,
    asked_for_mail: bool,
    handed_over: bool,
    mail: Option<Mail>,
    /// The bytes left of a mail that came with a length, as in IMAP and BDAT; else a lone dot ends it.
    left: Option<usize>,
    parts: u32,
}

impl Dialogue {
    pub fn new(protocol: App) -> Self {
        let (lines, mail, left) = Default::default();
        Self {
            protocol,
            lines,
            asked_for_tls: false,
            asked_for_mail: false,
            handed_over: false,
            mail,
            left,
            parts: 0,
        }
    }

    fn carries_mail(&self, out: &Output<'_>) -> bool {
        out.context.to_server == (self.protocol == App::Smtp)
    }

    fn line(&mut self, line: &[u8], out: &mut Output<'_>) {
        if self.carries_mail(out)
            && let Some(mail) = &mut self.mail
        {
            let ended = match &mut self.left {
                Some(left) => {
                    mail.line(&line[..line.len().min(*left)], &mut self.parts, out);
                    *left = left.saturating_sub(line.len());
                    *left == 0
                }
                None if line.trim_ascii_end() == b"." => true,
                None => {
                    mail.line(line.strip_prefix(b".").unwrap_or(line), &mut self.parts, out);
                    false
                }
            };
            if ended {
                self.end_mail(out);
            }
            return;
        }
        let text = line.trim_ascii();
        let says = |words: &[&str]| words.iter().any(|word| starts_with_ignoring_case(text, word.as_bytes()));
        let after_tag = text.splitn(2, |&letter| letter == b' ').nth(1).unwrap_or_default();
        let number = |text: &[u8]| str::from_utf8(text).ok()?.split(' ').next()?.parse::<usize>().ok();
        if out.context.to_server {
            self.asked_for_tls = says(&["STARTTLS", "STLS", "AUTH TLS", "AUTH SSL"])
                || (self.protocol == App::Imap && after_tag.eq_ignore_ascii_case(b"STARTTLS"));
            self.asked_for_mail |= self.protocol == App::Pop3 && says(&["RETR ", "TOP "]);
            match self.protocol {
                App::Smtp if text.eq_ignore_ascii_case(b"DATA") => self.start_mail(None, out),
                App::Smtp if says(&["BDAT "]) && number(after_tag) > Some(0) => {
                    self.start_mail(number(after_tag), out)
                }
                _ => {}
            }
        } else if self.asked_for_tls {
            self.handed_over = says(&["220 ", "234 ", "+OK"]) || starts_with_ignoring_case(after_tag, b"OK");
        } else if std::mem::take(&mut self.asked_for_mail) && says(&["+OK"]) {
            self.start_mail(None, out);
        } else if self.protocol == App::Imap
            && let Some(literal) = text.strip_suffix(b"}")
            && let Some(len @ 1..) = literal.rsplit(|&letter| letter == b'{').next().and_then(number)
        {
            self.start_mail(Some(len), out);
        }
    }

    fn start_mail(&mut self, len: Option<usize>, out: &Output<'_>) {
        let wanted = out.wanted().contains(Field::FileData) || out.wanted().contains(Field::FileName);
        (self.mail, self.left) = (Some(Mail { head: wanted.then(Vec::new), ..Mail::default() }), len);
    }

    fn end_mail(&mut self, out: &mut Output<'_>) {
        self.mail.take().into_iter().for_each(|mut mail| mail.end_part(out));
    }
}

impl Parser for Dialogue {
    fn feed(&mut self, mut bytes: &[u8], out: &mut Output<'_>) {
        let mut line = std::mem::take(&mut self.lines[out.role()]);
        while !bytes.is_empty() {
            if fill_line(&mut line, &mut bytes) || line.len() > MAX_LINE {
                self.line(&line, out);
                line.clear();
            }
        }
        self.lines[out.role()] = line;
    }

    fn gap(&mut self, _len: u64, out: &mut Output<'_>) {
        self.end(out);
    }

    fn end(&mut self, out: &mut Output<'_>) {
        let line = std::mem::take(&mut self.lines[out.role()]);
        if self.carries_mail(out) && self.mail.is_some() {
            self.line(&line, out);
            self.end_mail(out);
        }
    }

    fn cost(&self) -> usize {
        let mail =
            |mail: &Mail| mail.head.as_ref().map_or(0, Vec::len) + mail.body.as_ref().map_or(0, Body::cost);
        self.lines[0].len() + self.lines[1].len() + self.mail.as_ref().map_or(0, mail)
    }

    fn has_handed_over(&self) -> bool {
        self.handed_over
    }
}

#[derive(Default)]
enum Transfer {
    #[default]
    Plain,
    Base64(Base64),
    QuotedPrintable,
}

#[derive(Default)]
struct Mail {
    /// The present part's headers, while they are being read.
    head: Option<Vec<u8>>,
    boundaries: Vec<Vec<u8>>,
    transfer: Transfer,
    body: Option<Body>,
    decoded: Vec<u8>,
}

impl Mail {
    fn line(&mut self, line: &[u8], parts: &mut u32, out: &mut Output<'_>) {
        if let Some(marker) = line.strip_prefix(b"--")
            && let Some(level) = self.boundaries.iter().rposition(|boundary| marker.starts_with(boundary))
        {
            self.end_part(out);
            let closes = marker[self.boundaries[level].len()..].starts_with(b"--");
            self.boundaries.truncate(level + usize::from(!closes));
            self.head = (!closes).then(Vec::new);
        } else if let Some(head) = &mut self.head {
            head.extend_from_slice(line);
            if line.trim_ascii().is_empty() || head.len() > MAX_HEAD {
                out.tally.add(Loss::LongHeader, (head.len() > MAX_HEAD).into());
                *parts = parts.wrapping_add(1);
                self.start_part(*parts, out);
            }
        } else if let Some(body) = &mut self.body {
            self.decoded.clear();
            match &mut self.transfer {
                Transfer::Plain => self.decoded.extend_from_slice(line),
                Transfer::Base64(decoder) => decoder.decode(line, false, &mut self.decoded),
                Transfer::QuotedPrintable => quoted_printable(line, &mut self.decoded),
            }
            body.push(&self.decoded, out);
        }
    }

    fn start_part(&mut self, transaction: u32, out: &mut Output<'_>) {
        let bytes = self.head.take().unwrap_or_default();
        let head = Head::of_headers(&bytes);
        let is = |name, value: &str| {
            head.get(name).is_some_and(|it| starts_with_ignoring_case(it, value.as_bytes()))
        };
        let boundary = head.parameter("content-type", "boundary=").filter(|it| (1..=256).contains(&it.len()));
        let too_deep = self.boundaries.len() == MAX_NESTING;
        out.tally.add(Loss::TooMany("nested MIME parts"), (boundary.is_some() && too_deep).into());
        match boundary {
            Some(boundary) if !too_deep => self.boundaries.push(boundary.to_vec()),
            _ if is("content-type", "message/rfc822") => self.head = Some(Vec::new()),
            _ => {
                self.transfer = if is("content-transfer-encoding", "base64") {
                    Transfer::Base64(Base64::default())
                } else if is("content-transfer-encoding", "quoted-printable") {
                    Transfer::QuotedPrintable
                } else {
                    Transfer::Plain
                };
                let name = head
                    .parameter("content-disposition", "filename=")
                    .or(head.parameter("content-type", "name="));
                self.body = Some(Body::attachment(transaction, name));
            }
        }
    }

    fn end_part(&mut self, out: &mut Output<'_>) {
        self.body.take().into_iter().for_each(|body| body.finish(out));
    }
}
