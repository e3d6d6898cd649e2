//! The application layer: which protocol a flow speaks, and the fields of its messages.
//!
//! The parsers are lenient on purpose. Malware rarely follows the standards, and rules match on exactly
//! the oddities that a strict parser would refuse.

mod body;
mod dcerpc;
mod detect;
mod dns;
pub(crate) mod encoding;
mod http;
mod http_head;
mod mail;
mod message;
mod text;
mod tls;
mod tls_hello;
mod uri;
pub(crate) mod x509;

pub(crate) use detect::{App, is_reply, sender_is_client};
pub(crate) use message::{Field, FieldSet, Message, Part};
pub(crate) use tls::{TlsProgress, stage as tls_stage};

use super::{Context, Endpoints, Observer, Settings, Tally};

/// The most that is held of one header block, handshake message or call.
const MAX_HEAD: usize = 256 << 10;

/// Where a parser puts what it finds in one direction's bytes.
pub(super) struct Output<'a> {
    pub context: Context,
    pub settings: &'a Settings,
    pub observer: &'a mut dyn Observer,
    pub message: &'a mut Message,
    pub tally: &'a mut Tally,
}

impl Output<'_> {
    /// 0 for the client's bytes, 1 for the server's.
    fn role(&self) -> usize {
        usize::from(!self.context.to_server)
    }

    fn wanted(&self) -> FieldSet {
        self.settings.fields.unwrap_or_default()
    }

    fn begin(&mut self, transaction: u32, part: Part) -> &mut Message {
        self.message.begin(transaction, part, self.wanted());
        self.message
    }

    fn send(&mut self, body: &[u8]) {
        self.observer.message(&self.context, self.message, body);
    }
}

/// Reads both directions of a stream.
trait Parser: Send {
    /// Sees the bytes before the stream rules do. True if they are all ciphertext.
    fn preview(&mut self, _bytes: &[u8], _out: &mut Output<'_>) -> bool {
        false
    }

    fn feed(&mut self, bytes: &[u8], out: &mut Output<'_>);

    fn gap(&mut self, len: u64, out: &mut Output<'_>);

    /// The direction has ended: what is incomplete will stay so.
    fn end(&mut self, _out: &mut Output<'_>) {}

    /// The bytes that it holds.
    fn cost(&self) -> usize;

    /// Whether another protocol takes over from here, as after STARTTLS or CONNECT.
    fn has_handed_over(&self) -> bool {
        false
    }

    fn is_between_messages(&self, _role: usize) -> bool {
        false
    }

    fn tls(&self, _role: usize) -> TlsProgress {
        TlsProgress::default()
    }
}

/// A flow's application layer.
#[derive(Default)]
pub(super) struct Application {
    protocol: App,
    parser: Option<Box<dyn Parser>>,
    /// By role: the first bytes, while they are too few to tell the protocol.
    undecided: [Vec<u8>; 2],
    failed: [bool; 2],
    /// Whether the protocol is being looked for anew.
    switching: bool,
    datagrams: u32,
}

impl Application {
    pub fn protocol(&self) -> App {
        self.protocol
    }

    pub fn tls(&self, to_server: bool) -> TlsProgress {
        match &self.parser {
            Some(parser) if self.protocol == App::Tls => parser.tls(usize::from(!to_server)),
            _ => TlsProgress::default(),
        }
    }

    /// Whether the bytes so far end with a whole message.
    pub fn is_between_messages(&self, to_server: bool) -> bool {
        self.parser.as_ref().is_some_and(|parser| parser.is_between_messages(usize::from(!to_server)))
    }

    pub fn cost(&self) -> usize {
        self.parser.as_ref().map_or(0, |parser| parser.cost())
            + self.undecided[0].len()
            + self.undecided[1].len()
    }

    /// Comes before [`Self::feed`] with the same bytes; `turn` if they start a message. True for ciphertext.
    pub fn preview(&mut self, bytes: &[u8], turn: bool, out: &mut Output<'_>) -> bool {
        if !self.protocol.is_known() || self.switching {
            self.detect(bytes, turn, out);
        }
        self.parser.as_mut().is_some_and(|parser| parser.preview(bytes, out))
    }

    pub fn feed(&mut self, bytes: &[u8], out: &mut Output<'_>) {
        let Some(parser) = &mut self.parser else { return };
        parser.feed(bytes, out);
        if parser.has_handed_over() {
            *self = Self { protocol: self.protocol, switching: true, ..Self::default() };
        }
    }

    pub fn gap(&mut self, len: u64, out: &mut Output<'_>) {
        self.undecided[out.role()].clear();
        if let Some(parser) = &mut self.parser {
            parser.gap(len, out);
        }
    }

    pub fn end(&mut self, out: &mut Output<'_>) {
        if let Some(parser) = &mut self.parser {
            parser.end(out);
        }
    }

    pub fn detect_datagram(&mut self, bytes: &[u8], endpoints: &Endpoints) {
        if !self.protocol.is_known() && self.datagrams < 4 {
            self.protocol = detect::datagram(bytes, endpoints);
        }
    }

    pub fn datagram(&mut self, bytes: &[u8], out: &mut Output<'_>) {
        self.datagrams = self.datagrams.wrapping_add(1);
        match self.protocol {
            App::Dns => dns::parse(bytes, self.datagrams, out),
            App::Sip => text::sip(bytes, self.datagrams, out),
            App::Dcerpc => dcerpc::datagram(bytes, self.datagrams, out),
            _ => {}
        }
    }

    fn detect(&mut self, bytes: &[u8], turn: bool, out: &mut Output<'_>) {
        let role = out.role();
        // A flow that was joined late, or that starts with a proxy's preamble, can still show HTTP or TLS.
        let retry = self.failed[role];
        if retry && !turn {
            return;
        }
        let mut start = std::mem::take(&mut self.undecided[role]);
        let earlier = start.len();
        start.extend_from_slice(&bytes[..bytes.len().min(detect::PROBE_BYTES + 2)]);
        let found = detect::stream(&start, out.context.to_server, &out.context.endpoints);
        if found == App::Unknown && !retry && start.len() < detect::PROBE_BYTES {
            self.undecided[role] = start;
        } else if !found.is_known() || (retry && !matches!(found, App::Http | App::Tls | App::Smb)) {
            self.failed[role] = true;
            if self.failed == [true; 2] {
                (self.protocol, self.switching) = (App::Failed, false);
            }
        } else {
            *self = Self { protocol: found, parser: parser_for(found), ..Self::default() };
            out.context.app = found;
            if let Some(parser) = self.parser.as_mut().filter(|_| earlier > 0) {
                parser.preview(&start[..earlier], out);
                parser.feed(&start[..earlier], out);
            }
        }
    }
}

fn parser_for(protocol: App) -> Option<Box<dyn Parser>> {
    Some(match protocol {
        App::Http => Box::new(http::Http::default()),
        App::Tls => Box::new(tls::Tls::default()),
        App::Dns => Box::new(dns::OverTcp::default()),
        App::Ssh => Box::new(text::Ssh::default()),
        App::Sip => Box::new(text::SipOverTcp::default()),
        App::Smtp | App::Ftp | App::Imap | App::Pop3 => Box::new(mail::Dialogue::new(protocol)),
        App::Dcerpc | App::Smb => Box::new(dcerpc::OverTcp::new(protocol == App::Smb)),
        _ => return None,
    })
}

/// Moves bytes from the front of `bytes` until `held` has `len`. True once it has.
fn fill(held: &mut Vec<u8>, len: usize, bytes: &mut &[u8]) -> bool {
    let (taken, rest) = bytes.split_at(len.saturating_sub(held.len()).min(bytes.len()));
    held.extend_from_slice(taken);
    *bytes = rest;
    held.len() >= len
}

/// Moves bytes from the front of `bytes` to `held`, through the next line end. True if there was one.
fn fill_line(held: &mut Vec<u8>, bytes: &mut &[u8]) -> bool {
    let end = memchr::memchr(b'\n', bytes);
    fill(held, held.len() + end.map_or(bytes.len(), |end| end + 1), bytes);
    end.is_some()
}

fn starts_with_ignoring_case(bytes: &[u8], start: &[u8]) -> bool {
    bytes.get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start))
}

fn find_ignoring_case(bytes: &[u8], word: &[u8]) -> Option<usize> {
    bytes.windows(word.len()).position(|it| it.eq_ignore_ascii_case(word))
}
