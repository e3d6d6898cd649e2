//! TLS records, and the handshake messages that run across them.

use super::{MAX_HEAD, Message, Output, Parser, Part, detect, fill, tls_hello, x509};
use crate::net::{Loss, be16, be32};

/// The handshake messages that `ssl_state` names, as bits.
pub(crate) mod stage {
    pub const CLIENT_HELLO: u8 = 1;
    pub const SERVER_HELLO: u8 = 2;
    pub const CLIENT_KEY_EXCHANGE: u8 = 4;
    pub const SERVER_KEY_EXCHANGE: u8 = 8;
}

/// What one side of a TLS connection has shown.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TlsProgress {
    /// As on the wire: 0x0303 is TLS 1.2. 0 while unknown.
    pub version: u16,
    /// The [`stage`]s of its latest flight.
    pub stages: u8,
}

const CHANGE_CIPHER: u8 = 20;
const HANDSHAKE: u8 = 22;
const APPLICATION_DATA: u8 = 23;

#[derive(Default)]
struct Half {
    header: Vec<u8>,
    /// The present record's type, and how much of it is to come.
    kind: u8,
    left: usize,
    handshake: Vec<u8>,
    said_hello: bool,
    encrypting: bool,
    lost: bool,
    progress: TlsProgress,
    /// The hello's fields and then the certificates' too, since one rule can ask for both.
    fields: Message,
    unsent: bool,
}

#[derive(Default)]
pub(super) struct Tls {
    halves: [Half; 2],
}

impl Parser for Tls {
    fn preview(&mut self, mut bytes: &[u8], out: &mut Output<'_>) -> bool {
        // Records that merely look like TLS, without a handshake, are a favourite disguise.
        let mut opaque = self.halves.iter().any(|half| half.said_hello);
        let half = &mut self.halves[out.role()];
        if half.lost {
            if !matches!(bytes, [20..=24, 3, 0..=4, ..=0x48, ..]) {
                return opaque && half.kind == APPLICATION_DATA;
            }
            half.lost = false;
        }
        while !bytes.is_empty() {
            if half.left == 0 {
                if !fill(&mut half.header, 5, &mut bytes) {
                    return opaque && half.header[0] == APPLICATION_DATA;
                }
                if !half.start_record() {
                    out.tally.count(Loss::Unparsed);
                    return false;
                }
            }
            let fragment;
            (fragment, bytes) = bytes.split_at(half.left.min(bytes.len()));
            half.left -= fragment.len();
            opaque &= half.kind == APPLICATION_DATA;
            if half.kind == HANDSHAKE && !half.encrypting {
                half.handshake(fragment, out);
            }
        }
        opaque
    }

    fn feed(&mut self, _bytes: &[u8], out: &mut Output<'_>) {
        let half = &mut self.halves[out.role()];
        if std::mem::take(&mut half.unsent) {
            out.observer.message(&out.context, &half.fields, &[]);
        }
        if half.encrypting && half.fields.cost() > 0 {
            (half.fields, half.handshake) = Default::default();
        }
    }

    fn gap(&mut self, len: u64, out: &mut Output<'_>) {
        self.end(out);
        let half = &mut self.halves[out.role()];
        half.header.clear();
        half.encrypting |= half.kind == HANDSHAKE && half.left > 0;
        half.lost = len > half.left as u64;
        half.left = (half.left as u64).saturating_sub(len) as usize;
    }

    /// A handshake message that will never be complete is read as far as it goes.
    fn end(&mut self, out: &mut Output<'_>) {
        let half = &mut self.halves[out.role()];
        if let [kind, _, _, _, body @ ..] = &std::mem::take(&mut half.handshake)[..] {
            half.message(*kind, body, out);
            self.feed(&[], out);
        }
    }

    fn cost(&self) -> usize {
        self.halves.iter().map(|half| half.handshake.len() + half.fields.cost()).sum()
    }

    fn tls(&self, role: usize) -> TlsProgress {
        self.halves[role].progress
    }
}

impl Half {
    /// Reads the five bytes of `header`. False if they are no record's.
    fn start_record(&mut self) -> bool {
        let half = |at| be16(&self.header, at).unwrap_or(0);
        match self.header[..] {
            [kind @ 20..=24, 3, ..] => {
                (self.kind, self.left) = (kind, half(3).into());
                if self.progress.version == 0 {
                    self.progress.version = half(1);
                }
                if kind != HANDSHAKE || self.encrypting {
                    self.progress.stages &= stage::CLIENT_KEY_EXCHANGE * u8::from(kind != APPLICATION_DATA);
                }
                self.encrypting |= kind == CHANGE_CIPHER || kind == APPLICATION_DATA;
            }
            // The hellos of SSL 2, which have nothing to extract.
            [0x80..=0xff, _, kind, ..] if detect::starts_tls(&self.header) || kind == 4 => {
                let stages = if kind == 1 { stage::CLIENT_HELLO } else { stage::SERVER_HELLO };
                (self.kind, self.left) = (0, usize::from(half(0) & 0x7fff).saturating_sub(3));
                self.progress = TlsProgress { version: 2, stages };
            }
            _ => (self.kind, self.lost) = (0, true),
        }
        self.header.clear();
        !self.lost
    }

    fn handshake(&mut self, mut bytes: &[u8], out: &mut Output<'_>) {
        while fill(&mut self.handshake, 4, &mut bytes) {
            let len = 4 + (be32(&self.handshake, 0).unwrap_or(0) & 0xff_ffff) as usize;
            if !fill(&mut self.handshake, len.min(MAX_HEAD), &mut bytes) {
                return;
            }
            let message = std::mem::take(&mut self.handshake);
            self.message(message[0], &message[4..], out);
            if len > MAX_HEAD {
                self.encrypting = true;
                return out.tally.count(Loss::LongHeader);
            }
        }
    }

    fn message(&mut self, kind: u8, body: &[u8], out: &mut Output<'_>) {
        if matches!(kind, 1 | 2) || (kind == 11 && !self.said_hello) {
            self.fields.begin(1, Part::Whole, out.wanted());
        }
        let parsed = match kind {
            1 | 2 => {
                self.progress.stages = if kind == 1 { stage::CLIENT_HELLO } else { stage::SERVER_HELLO };
                self.said_hello = true;
                tls_hello::parse(body, kind == 1, &mut self.progress.version, &mut self.fields)
            }
            11 if !self.fields.fields(&[]).any(|(field, _)| x509::FIELDS.contains(&field)) => {
                x509::parse_chain(body, &mut self.fields)
            }
            12 => return self.progress.stages |= stage::SERVER_KEY_EXCHANGE,
            16 => return self.progress.stages = stage::CLIENT_KEY_EXCHANGE,
            _ => return,
        };
        self.unsent = true;
        out.tally.add(Loss::Unparsed, parsed.is_none().into());
    }
}
