//! Builds packets and captures.

pub const ETHERNET: u32 = 1;
pub const RAW: u32 = 101;
pub const CLIENT: [u8; 4] = [10, 0, 0, 1];
pub const SERVER: [u8; 4] = [192, 0, 2, 1];
pub const FIN: u8 = 1;
pub const SYN: u8 = 2;
pub const RST: u8 = 4;
pub const ACK: u8 = 16;

pub fn hex(text: &str) -> Vec<u8> {
    let digits = text.replace(' ', "");
    (0..digits.len()).step_by(2).map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap()).collect()
}

/// Content after its big-endian length of `width` bytes.
pub fn vector(width: usize, content: &[u8]) -> Vec<u8> {
    [&content.len().to_be_bytes()[size_of::<usize>() - width..], content].concat()
}

pub fn record(seconds: u32, frame: &[u8], captured: usize) -> Vec<u8> {
    let header = [1_700_000_000 + seconds, 0, captured as u32, frame.len() as u32].map(u32::to_le_bytes);
    [header.as_flattened(), &frame[..captured]].concat()
}

pub fn pcap(link: u32, frames: &[Vec<u8>]) -> Vec<u8> {
    let mut capture = [0xa1b2_c3d4, 0x0004_0002, 0, 0, 65_535, link].map(u32::to_le_bytes).concat();
    frames.iter().for_each(|frame| capture.extend(record(0, frame, frame.len())));
    capture
}

pub fn ipv4(from: [u8; 4], to: [u8; 4], protocol: u8, payload: &[u8]) -> Vec<u8> {
    let len = (20 + payload.len() as u16).to_be_bytes();
    [&[0x45, 0, len[0], len[1], 0, 7, 0, 0, 64, protocol, 0, 0][..], &from, &to, payload].concat()
}

/// From 2001:db8::1 to 2001:db8::2.
pub fn ipv6(next: u8, payload: &[u8]) -> Vec<u8> {
    let address = |last: u128| (0x2001_0db8u128 << 96 | last).to_be_bytes();
    [
        &[0x60, 0, 0, 0][..],
        &(payload.len() as u16).to_be_bytes(),
        &[next, 64],
        &address(1),
        &address(2),
        payload,
    ]
    .concat()
}

pub fn udp_to(port: u16, payload: &[u8]) -> Vec<u8> {
    let header = [40_000, port, 8 + payload.len() as u16, 0].map(u16::to_be_bytes);
    ipv4(CLIENT, SERVER, 17, &[header.as_flattened(), payload].concat())
}

pub fn udp(payload: &[u8]) -> Vec<u8> {
    udp_to(4000, payload)
}

/// The part of an IPv4 packet's payload in `range`, which starts at a multiple of 8.
pub fn fragment(packet: &[u8], id: u16, range: std::ops::Range<usize>) -> Vec<u8> {
    let mut piece = [&packet[..20], &packet[20..][range.clone()]].concat();
    let place = (range.start as u16 / 8) | if 20 + range.end < packet.len() { 0x2000 } else { 0 };
    let fields = [piece.len() as u16, id, place].map(u16::to_be_bytes);
    piece[2..8].copy_from_slice(fields.as_flattened());
    piece
}

/// A TCP connection. Side 0 is the client.
pub struct Talk {
    pub packets: Vec<Vec<u8>>,
    pub ports: [u16; 2],
    /// Each side's next sequence number.
    pub seq: [u32; 2],
}

impl Talk {
    pub fn midstream(ports: [u16; 2], seq: u32) -> Self {
        Self { packets: Vec::new(), ports, seq: [seq, seq.wrapping_mul(3)] }
    }

    pub fn open(ports: [u16; 2], seq: u32) -> Self {
        let mut talk = Self::midstream(ports, seq);
        talk.send(0, SYN, b"").send(1, SYN | ACK, b"").send(0, ACK, b"");
        talk
    }

    pub fn new() -> Self {
        Self::open([40_000, 4000], 1000)
    }

    /// A segment that starts `ahead` bytes from the side's next one.
    pub fn segment(&self, side: usize, ahead: i32, flags: u8, payload: &[u8]) -> Vec<u8> {
        let ports = [self.ports[side], self.ports[1 - side]].map(u16::to_be_bytes);
        let numbers = [self.seq[side].wrapping_add_signed(ahead), self.seq[1 - side]].map(u32::to_be_bytes);
        let tcp =
            [ports.as_flattened(), numbers.as_flattened(), &[0x50, flags, 0xff, 0xff, 0, 0, 0, 0], payload];
        ipv4([CLIENT, SERVER][side], [SERVER, CLIENT][side], 6, &tcp.concat())
    }

    pub fn inject(&mut self, side: usize, ahead: i32, payload: &[u8]) -> &mut Self {
        self.packets.push(self.segment(side, ahead, ACK, payload));
        self
    }

    pub fn skip(&mut self, side: usize, len: usize) -> &mut Self {
        self.seq[side] = self.seq[side].wrapping_add(len as u32);
        self
    }

    pub fn send(&mut self, side: usize, flags: u8, payload: &[u8]) -> &mut Self {
        self.packets.push(self.segment(side, 0, flags, payload));
        self.skip(side, payload.len() + usize::from(flags & (SYN | FIN) != 0))
    }

    pub fn say(&mut self, side: usize, payload: impl AsRef<[u8]>) -> &mut Self {
        payload.as_ref().chunks(1400).for_each(|piece| _ = self.send(side, ACK, piece));
        self
    }

    pub fn close(&mut self) -> Vec<Vec<u8>> {
        self.send(0, FIN | ACK, b"").send(1, FIN | ACK, b"").send(0, ACK, b"").packets.clone()
    }
}

/// A whole connection in which the client and the server speak in turn.
pub fn dialogue(turns: &[&[u8]]) -> Vec<Vec<u8>> {
    let mut talk = Talk::new();
    turns.iter().enumerate().for_each(|(turn, bytes)| _ = talk.say(turn % 2, bytes));
    talk.close()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    std::io::Write::write_all(&mut encoder, bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn response(headers: &str, body: &[u8]) -> Vec<u8> {
    [format!("HTTP/1.1 200 OK\r\n{headers}Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat()
}

pub fn dns_query(name: &str) -> Vec<u8> {
    let labels: Vec<_> = name.split('.').map(|label| vector(1, label.as_bytes())).collect();
    [hex("1234 0100 0001 0000 0000 0000"), labels.concat(), hex("00 0001 0001")].concat()
}

pub fn tls_record(kind: u8, content: &[u8]) -> Vec<u8> {
    [vec![kind, 3, 3], vector(2, content)].concat()
}

/// A handshake message, with a GREASE cipher among its two real ones.
pub fn client_hello(name: &str) -> Vec<u8> {
    let sni = vector(2, &vector(2, &[vec![0], vector(2, name.as_bytes())].concat()));
    let extensions = [hex("0000"), sni, hex("000a 0004 0002 001d  000b 0002 0100")].concat();
    let body = [hex("0303"), vec![7; 32], hex("00 0006 0a0a c02b c02f 0100"), vector(2, &extensions)];
    [vec![1], vector(3, &body.concat())].concat()
}

/// A ServerHello and a Certificate message for `C=FR, CN=leaf.example`, issued by `O=Test CA`.
pub fn server_flight() -> Vec<u8> {
    let der = |tag: u8, content: &[u8]| [vec![tag], vector(1, content)].concat();
    let part = |id: u8, text: &str| {
        der(0x31, &der(0x30, &[der(6, &[0x55, 4, id]), der(12, text.as_bytes())].concat()))
    };
    let (issuer, subject) =
        (der(0x30, &part(10, "Test CA")), der(0x30, &[part(6, "FR"), part(3, "leaf.example")].concat()));
    let signed = [hex("a003 020102  0202 00ab  3000"), issuer, hex("3000"), subject].concat();
    let hello = [hex("0303"), vec![9; 32], hex("00 c02f 00 0005 ff01000100")].concat();
    [vec![2], vector(3, &hello), vec![11], vector(3, &vector(3, &vector(3, &der(0x30, &der(0x30, &signed)))))]
        .concat()
}
