//! An HTTP/1 start line and its headers, and the buffers that rules know them by.

use std::borrow::Cow;

use super::{Field, Message, uri};

const METHODS: [&[u8]; 30] = [
    b"GET",
    b"POST",
    b"PUT",
    b"HEAD",
    b"DELETE",
    b"OPTIONS",
    b"CONNECT",
    b"TRACE",
    b"PATCH",
    b"PROPFIND",
    b"PROPPATCH",
    b"MKCOL",
    b"COPY",
    b"MOVE",
    b"LOCK",
    b"UNLOCK",
    b"CHECKOUT",
    b"UNCHECKOUT",
    b"CHECKIN",
    b"UPDATE",
    b"LABEL",
    b"REPORT",
    b"MKWORKSPACE",
    b"MKACTIVITY",
    b"MERGE",
    b"SEARCH",
    b"ACL",
    b"INVALID",
    b"VERSION-CONTROL",
    b"BASELINE-CONTROL",
];

/// Past this many headers, repeated names are no longer looked for, which would take quadratic time.
const MAX_MERGED: usize = 256;

/// Whether a request starts here; `None` if more bytes are needed to tell.
pub(super) fn starts_request(bytes: &[u8]) -> Option<bool> {
    let bytes = bytes.trim_ascii_start();
    let len =
        bytes.iter().take(24).take_while(|&&it| it.is_ascii_alphabetic() || it == b'-' || it == b'_').count();
    match bytes.get(len) {
        None => None,
        Some(b' ' | b'\t') if METHODS.iter().any(|method| method.eq_ignore_ascii_case(&bytes[..len])) => {
            Some(true)
        }
        Some(b' ') if len > 0 => {
            let line = bytes[..memchr::memchr(b'\n', bytes)?].trim_ascii_end();
            Some(
                matches!(line.last_chunk::<8>(), Some([b'H', b'T', b'T', b'P', b'/', b'1', b'.', _]))
                    || line.ends_with(b" SIP/2.0"),
            )
        }
        Some(_) => Some(false),
    }
}

pub(super) struct Head<'a> {
    pub line: &'a [u8],
    /// Method, target and version; or version, code and message.
    pub words: [&'a [u8]; 3],
    /// Everything after the start line.
    pub raw_headers: &'a [u8],
    /// Folded lines are joined, and the values of a repeated name too.
    headers: Vec<(&'a [u8], Cow<'a, [u8]>)>,
}

fn split_word(text: &[u8]) -> (&[u8], &[u8]) {
    let (word, rest) = text.split_at(memchr::memchr2(b' ', b'\t', text).unwrap_or(text.len()));
    (word, rest.trim_ascii_start())
}

impl<'a> Head<'a> {
    pub fn parse(bytes: &'a [u8]) -> Self {
        let (line, raw_headers) =
            bytes.split_at(memchr::memchr(b'\n', bytes).map_or(bytes.len(), |at| at + 1));
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        let (first, rest) = split_word(line.trim_ascii_start());
        let (second, third) = split_word(rest);
        Self { line, words: [first, second, third], raw_headers, headers: parse_headers(raw_headers) }
    }

    /// A header block that has no start line, as a MIME part's.
    pub fn of_headers(raw_headers: &'a [u8]) -> Self {
        Self { line: b"", words: [b""; 3], raw_headers, headers: parse_headers(raw_headers) }
    }

    pub fn is_upload(&self) -> bool {
        matches!(self.words[0], b"POST" | b"PUT")
    }

    pub fn get(&self, name: &str) -> Option<&[u8]> {
        self.headers
            .iter()
            .find(|(it, _)| it.eq_ignore_ascii_case(name.as_bytes()))
            .map(|(_, value)| &**value)
    }

    /// The value of `key=` in a header such as Content-Type.
    pub fn parameter(&self, name: &str, key: &str) -> Option<&[u8]> {
        let header = self.get(name)?;
        let value = &header[super::find_ignoring_case(header, key.as_bytes())? + key.len()..];
        match value.strip_prefix(b"\"") {
            Some(quoted) => quoted.split(|&letter| letter == b'"').next(),
            None => value.split(|&letter| letter == b';').next().map(<[u8]>::trim_ascii),
        }
    }

    pub fn write_request(&self, message: &mut Message) {
        let [method, target, version] = self.words;
        message.add(Field::Method, method);
        message.add(Field::RequestLine, self.line);
        message.add(Field::RawUri, target);
        message.write(Field::Uri, |out| uri::normalise(target, out));
        if !version.is_empty() {
            message.add(Field::Protocol, version);
        }
        let authority = if method == b"CONNECT" { Some(target) } else { uri::split_authority(target).0 };
        if let Some(host) = authority.map(uri::host_name).or(self.get("host")) {
            message.add(Field::RawHost, host);
            // Suricata 7 leaves the case alone when the header has a port, and its alerts are the yardstick.
            let name = uri::host_name(host);
            match name.len() == host.len() {
                true => message.write(Field::Host, |out| out.extend(name.iter().map(u8::to_ascii_lowercase))),
                false => message.add(Field::Host, name),
            }
        }
        let own = [
            ("user-agent", Field::UserAgent),
            ("referer", Field::Referer),
            ("accept", Field::Accept),
            ("accept-encoding", Field::AcceptEncoding),
            ("accept-language", Field::AcceptLanguage),
        ];
        self.write_headers(&own, "cookie", message);
    }

    pub fn write_response(&self, message: &mut Message) {
        let [version, code, text] = self.words;
        message.add(Field::ResponseLine, self.line);
        message.add(Field::Protocol, version);
        message.add(Field::StatusCode, code);
        if !text.is_empty() {
            message.add(Field::StatusMessage, text);
        }
        self.write_headers(
            &[("server", Field::Server), ("location", Field::Location)],
            "set-cookie",
            message,
        );
    }

    pub fn write_trailers(&self, message: &mut Message) {
        message.add(Field::RawHeader, self.raw_headers);
        message.add(Field::Header, self.raw_headers);
        for line in self.raw_headers.trim_ascii().split(|&letter| letter == b'\n') {
            message.add(Field::HeaderLine, line.trim_ascii());
        }
    }

    fn write_headers(&self, own: &[(&str, Field)], cookie: &str, message: &mut Message) {
        let common = [
            (cookie, Field::Cookie),
            ("connection", Field::Connection),
            ("content-type", Field::ContentType),
            ("content-length", Field::ContentLength),
        ];
        let write_line = |name: &[u8], value: &[u8], end: &[u8], out: &mut Vec<u8>| {
            [name, b": ", value, end].iter().for_each(|part| out.extend_from_slice(part));
        };
        for (name, value) in &self.headers {
            if let Some((_, field)) =
                own.iter().chain(&common).find(|it| name.eq_ignore_ascii_case(it.0.as_bytes()))
            {
                message.add(*field, value);
            }
            message.write(Field::HeaderLine, |out| write_line(name, value, b"", out));
        }
        message.add(Field::RawHeader, self.raw_headers);
        message.write(Field::Header, |out| {
            let others =
                self.headers.iter().filter(|(name, _)| !name.eq_ignore_ascii_case(cookie.as_bytes()));
            others.for_each(|(name, value)| write_line(name, value, b"\r\n", out));
        });
        message.write(Field::Start, |out| {
            out.extend_from_slice(self.line);
            out.extend_from_slice(b"\r\n");
            self.headers.iter().for_each(|(name, value)| write_line(name, value, b"\r\n", out));
            out.extend_from_slice(b"\r\n");
        });
        if !self.headers.is_empty() {
            message.write(Field::HeaderNames, |out| {
                for (name, _) in &self.headers {
                    out.extend_from_slice(b"\r\n");
                    out.extend_from_slice(name);
                }
                out.extend_from_slice(b"\r\n\r\n");
            });
        }
    }
}

fn parse_headers(mut block: &[u8]) -> Vec<(&[u8], Cow<'_, [u8]>)> {
    let mut headers: Vec<(&[u8], Cow<'_, [u8]>)> = Vec::with_capacity(16);
    let mut latest = None;
    while !block.is_empty() {
        let line;
        (line, block) = block.split_at(memchr::memchr(b'\n', block).map_or(block.len(), |at| at + 1));
        let folded = matches!(line[0], b' ' | b'\t');
        let line = line.trim_ascii_end();
        if line.is_empty() {
            continue;
        }
        if let Some((_, value)) = latest.filter(|_| folded).and_then(|at: usize| headers.get_mut(at)) {
            value.to_mut().extend_from_slice(line);
            continue;
        }
        let (name, value) = match memchr::memchr(b':', line) {
            Some(colon) => (line[..colon].trim_ascii(), line[colon + 1..].trim_ascii_start()),
            None => (&line[..0], line),
        };
        latest = headers.iter().take(MAX_MERGED).position(|(it, _)| it.eq_ignore_ascii_case(name));
        match latest {
            Some(_) if name.eq_ignore_ascii_case(b"content-length") => {}
            Some(at) => headers[at].1.to_mut().extend(b", ".iter().chain(value)),
            None => {
                latest = Some(headers.len());
                headers.push((name, value.into()));
            }
        }
    }
    headers
}
