//! ClientHello and ServerHello: the server name, the version, and the JA3 and JA3S fingerprints.

use md5::{Digest, Md5};

use super::encoding::{LOWER_HEX, write_hex};
use super::{Field, Message};
use crate::net::be16;

/// Takes a vector that follows its length of `width` bytes.
pub(super) fn vector<'a>(bytes: &mut &'a [u8], width: usize) -> Option<&'a [u8]> {
    let len = bytes.split_off(..width)?.iter().fold(0, |len, &byte| len << 8 | usize::from(byte));
    bytes.split_off(..len)
}

/// The 16-bit values of a list, without the GREASE values that clients add at random.
fn values(list: &[u8]) -> impl Iterator<Item = u16> {
    let pairs = list.as_chunks::<2>().0.iter();
    pairs.filter(|[high, low]| high != low || low & 15 != 10).map(|&pair| u16::from_be_bytes(pair))
}

fn write_list(numbers: impl Iterator<Item = u16>, out: &mut Vec<u8>) {
    out.push(b',');
    for (index, number) in numbers.enumerate() {
        if index > 0 {
            out.push(b'-');
        }
        out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
    }
}

/// Adds the hello's fields as far as it can be read; `None` if that is not to its end.
pub(super) fn parse(mut body: &[u8], client: bool, version: &mut u16, message: &mut Message) -> Option<()> {
    let offered = be16(body.split_off(..2)?, 0)?;
    *version = offered;
    let random = body.split_off(..32)?;
    message.add(Field::TlsRandom, random);
    message.add(Field::TlsRandomTime, &random[..4]);
    message.add(Field::TlsRandomBytes, &random[4..]);
    vector(&mut body, 1)?;
    let ciphers = if client { vector(&mut body, 2)? } else { body.split_off(..2)? };
    // Drafts of TLS 1.3 left the compression method out of the ServerHello.
    if client {
        vector(&mut body, 1)?
    } else {
        body.split_off(..1)?
    };
    let mut extensions = body.get(2..).unwrap_or_default();
    let (mut kinds, mut curves, mut formats) = (Vec::with_capacity(64), &[][..], &[][..]);
    while let Some(kind) = extensions.split_off(..2) {
        kinds.extend_from_slice(kind);
        let mut value = vector(&mut extensions, 2)?;
        match be16(kind, 0)? {
            0 if client && value.len() > 3 => message.add(Field::Sni, vector(&mut &value[3..], 2)?),
            10 => curves = vector(&mut value, 2).unwrap_or_default(),
            11 => formats = vector(&mut value, 1).unwrap_or_default(),
            43 => *version = values(value.get(usize::from(client)..)?).next().unwrap_or(offered),
            _ => {}
        }
    }
    let (string, hash) =
        if client { (Field::Ja3String, Field::Ja3Hash) } else { (Field::Ja3sString, Field::Ja3sHash) };
    if message.wants(string) || message.wants(hash) {
        let mut text = Vec::with_capacity(256);
        text.extend_from_slice(itoa::Buffer::new().format(offered).as_bytes());
        write_list(values(ciphers), &mut text);
        write_list(values(&kinds), &mut text);
        if client {
            write_list(values(curves), &mut text);
            write_list(formats.iter().map(|&format| format.into()), &mut text);
        }
        message.add(string, &text);
        message.write(hash, |out| write_hex(&Md5::digest(&text), LOWER_HEX, b"", out));
    }
    Some(())
}
