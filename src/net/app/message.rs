//! What the application parsers extract: messages made of named fields.

use std::ops::Range;

/// A buffer that rules can inspect. Numbers are big-endian bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Field {
    // Those of HTTP requests come first, then those of responses.
    Method,
    Uri,
    RawUri,
    RequestLine,
    Host,
    RawHost,
    UserAgent,
    Referer,
    Accept,
    AcceptEncoding,
    AcceptLanguage,
    RequestBody,
    StatusCode,
    StatusMessage,
    ResponseLine,
    Server,
    Location,
    Protocol,
    Start,
    Header,
    RawHeader,
    HeaderNames,
    /// One value for each header.
    HeaderLine,
    Cookie,
    Connection,
    ContentType,
    ContentLength,
    FileData,
    FileName,
    DnsQuery,
    DnsOpcode,
    Sni,
    Ja3Hash,
    Ja3String,
    Ja3sHash,
    Ja3sString,
    TlsRandom,
    TlsRandomTime,
    TlsRandomBytes,
    Certificate,
    ChainLength,
    Subject,
    Issuer,
    Serial,
    Fingerprint,
    SshProtocol,
    SshSoftware,
    SipMethod,
    SipUri,
    SipRequestLine,
    SipStatusCode,
    SipStatusMessage,
    SipResponseLine,
    SipProtocol,
    SipHeader,
    SipBody,
    /// The interface's UUID, then its major version.
    DceInterface,
    DceOperation,
    DceStub,
}

impl Field {
    pub const COUNT: usize = Self::DceStub as usize + 1;

    /// Whether it comes in windows after its message's head.
    pub fn is_body(self) -> bool {
        matches!(self, Self::RequestBody | Self::FileData | Self::FileName)
    }

    /// `Some(true)` if only clients send it, `Some(false)` if only servers do.
    pub fn to_server(self) -> Option<bool> {
        match self {
            Self::DnsQuery | Self::Sni | Self::Ja3Hash | Self::Ja3String => Some(true),
            Self::Ja3sHash | Self::Ja3sString => Some(false),
            _ if self <= Self::RequestBody => Some(true),
            _ if self <= Self::Location => Some(false),
            _ => None,
        }
    }

    /// Whether one message can have several.
    pub fn repeats(self) -> bool {
        matches!(self, Self::HeaderLine | Self::DnsQuery | Self::Certificate | Self::FileName)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct FieldSet(u64);

impl FieldSet {
    pub fn insert(&mut self, field: Field) {
        self.0 |= 1 << field as u8;
    }

    pub fn contains(self, field: Field) -> bool {
        self.0 >> field as u8 & 1 == 1
    }

    pub fn includes(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Which part of its transaction a message is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Part {
    #[default]
    Whole,
    /// A head that body windows follow.
    Head,
    /// A window that starts at `offset` in its body. It is `verbatim` if it is an HTTP response's, and
    /// the same bytes as those that the stream has just had.
    Body { offset: u64, last: bool, verbatim: bool },
}

/// The fields of a request, a response, a query or a handshake. A body's window travels beside it.
#[derive(Debug, Default)]
pub(crate) struct Message {
    pub transaction: u32,
    pub part: Part,
    /// Whether the data's byte order is little-endian, which only DCE/RPC states.
    pub little_endian: bool,
    wanted: FieldSet,
    bytes: Vec<u8>,
    /// The flag marks a range of the body and not of `bytes`.
    fields: Vec<(Field, Range<usize>, bool)>,
}

impl Message {
    pub fn begin(&mut self, transaction: u32, part: Part, wanted: FieldSet) {
        (self.transaction, self.part, self.wanted, self.little_endian) = (transaction, part, wanted, false);
        self.bytes.clear();
        self.fields.clear();
    }

    pub fn wants(&self, field: Field) -> bool {
        self.wanted.contains(field)
    }

    pub fn add(&mut self, field: Field, value: &[u8]) {
        self.write(field, |out| out.extend_from_slice(value));
    }

    /// Adds what `write` appends. It runs only if a rule wants the field.
    pub fn write(&mut self, field: Field, write: impl FnOnce(&mut Vec<u8>)) {
        if self.wants(field) {
            let start = self.bytes.len();
            write(&mut self.bytes);
            self.fields.push((field, start..self.bytes.len(), false));
        }
    }

    pub fn add_from_body(&mut self, field: Field, range: Range<usize>) {
        if self.wants(field) {
            self.fields.push((field, range, true));
        }
    }

    pub fn fields<'a>(&'a self, body: &'a [u8]) -> impl Iterator<Item = (Field, &'a [u8])> {
        self.fields.iter().map(move |(field, range, in_body)| {
            (*field, if *in_body { &body[range.clone()] } else { &self.bytes[range.clone()] })
        })
    }

    pub fn cost(&self) -> usize {
        self.bytes.len()
    }
}
