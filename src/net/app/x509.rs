//! The few parts of a certificate that rules read. Nothing is validated: forged ones matter most.

use sha1::{Digest, Sha1};

use super::encoding::{LOWER_HEX, UPPER_HEX, write_hex};
use super::tls_hello::vector;
use super::{Field, Message};

pub(super) const FIELDS: [Field; 6] = [
    Field::Certificate,
    Field::ChainLength,
    Field::Subject,
    Field::Issuer,
    Field::Serial,
    Field::Fingerprint,
];

/// A BER element's tag, the length of its header, and the length that it states for its content.
pub(crate) fn ber_header(bytes: &[u8]) -> Option<(u8, usize, u64)> {
    match *bytes {
        [tag, len @ ..0x80, ..] => Some((tag, 2, len.into())),
        [tag, width, ..] => {
            let digits = bytes.get(2..2 + usize::from(width & 0x7f))?;
            let len = digits.iter().fold(0u64, |len, &byte| len.saturating_mul(256) | u64::from(byte));
            Some((tag, 2 + digits.len(), len))
        }
        _ => None,
    }
}

/// Takes an element, and gives its tag and content.
fn element<'a>(bytes: &mut &'a [u8]) -> Option<(u8, &'a [u8])> {
    let (tag, header, len) = ber_header(bytes)?;
    bytes.split_off(..header)?;
    Some((tag, bytes.split_off(..usize::try_from(len).ok()?)?))
}

/// Reads a Certificate message. The names are those of the first certificate.
pub(super) fn parse_chain(body: &[u8], message: &mut Message) -> Option<()> {
    let mut chain = body.get(3..)?;
    let (mut count, mut parsed) = (0u32, Some(()));
    while let Some(certificate) = vector(&mut chain, 3) {
        message.add(Field::Certificate, certificate);
        if count == 0 {
            message
                .write(Field::Fingerprint, |out| write_hex(&Sha1::digest(certificate), LOWER_HEX, b":", out));
            parsed = parse_names(certificate, message);
        }
        count += 1;
    }
    message.add(Field::ChainLength, &count.to_be_bytes());
    parsed
}

fn parse_names(mut certificate: &[u8], message: &mut Message) -> Option<()> {
    let mut signed = element(&mut element(&mut certificate)?.1)?.1;
    let mut serial = element(&mut signed)?;
    if serial.0 == 0xa0 {
        serial = element(&mut signed)?;
    }
    message.write(Field::Serial, |out| write_hex(serial.1, UPPER_HEX, b":", out));
    // Each name follows something else: the signature algorithm, and the validity.
    for field in [Field::Issuer, Field::Subject] {
        element(&mut signed)?;
        let name = element(&mut signed)?.1;
        message.write(field, |out| _ = write_name(name, out));
    }
    Some(())
}

/// Writes a name as `C=FR, O=Example`.
fn write_name(mut name: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let mut separator: &[u8] = b"";
    while let Some((_, mut set)) = element(&mut name) {
        while let Some((_, mut attribute)) = element(&mut set) {
            let (id, (tag, value)) = (element(&mut attribute)?.1, element(&mut attribute)?);
            out.extend_from_slice(std::mem::replace(&mut separator, b" + "));
            write_attribute_type(id, out);
            out.push(b'=');
            match tag {
                // BMPString.
                30 => {
                    let units = value.as_chunks::<2>().0.iter().map(|&pair| u16::from_be_bytes(pair));
                    out.extend_from_slice(String::from_utf16_lossy(&units.collect::<Vec<_>>()).as_bytes());
                }
                _ => out.extend_from_slice(value),
            }
        }
        separator = b", ";
    }
    Some(())
}

fn write_attribute_type(id: &[u8], out: &mut Vec<u8>) {
    let known = match id {
        [0x55, 4, 3] => "CN",
        [0x55, 4, 4] => "surname",
        [0x55, 4, 5] => "serialNumber",
        [0x55, 4, 6] => "C",
        [0x55, 4, 7] => "L",
        [0x55, 4, 8] => "ST",
        [0x55, 4, 9] => "streetAddress",
        [0x55, 4, 10] => "O",
        [0x55, 4, 11] => "OU",
        [0x55, 4, 12] => "title",
        [0x55, 4, 13] => "description",
        [0x55, 4, 15] => "businessCategory",
        [0x55, 4, 17] => "postalCode",
        [0x55, 4, 41] => "name",
        [0x55, 4, 42] => "givenName",
        [0x2a, 0x86, 0x48, 0x86, 0xf7, 0x0d, 1, 9, 1] => "Email",
        [0x09, 0x92, 0x26, 0x89, 0x93, 0xf2, 0x2c, 0x64, 1, 25] => "DC",
        _ => "",
    };
    if !known.is_empty() {
        return out.extend_from_slice(known.as_bytes());
    }
    let arcs = id.split_inclusive(|byte| byte & 0x80 == 0);
    let arcs = arcs.map(|arc| arc.iter().fold(0u64, |value, byte| value << 7 | u64::from(byte & 0x7f)));
    for (index, arc) in arcs.enumerate() {
        let first = (arc / 40).min(2);
        let text = if index == 0 { format!("{first}.{}", arc - first * 40) } else { format!(".{arc}") };
        out.extend_from_slice(text.as_bytes());
    }
}
