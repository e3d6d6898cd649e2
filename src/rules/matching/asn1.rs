//! The `asn1` keyword: known kinds of malice in BER.

use crate::net::app::x509::ber_header;

const BIT_STRING: u8 = 3;

/// Whether an element in `bytes` is longer than `oversize`, or is a bit string or a real that overflows.
pub(super) fn is_malicious(mut bytes: &[u8], oversize: Option<u64>, bit_string: bool, double: bool) -> bool {
    while let Some((tag, header, len)) = ber_header(bytes) {
        let content = &bytes[header..];
        let first = u64::from(content.first().copied().unwrap_or(0));
        if oversize.is_some_and(|most| len > most)
            || (bit_string && tag == BIT_STRING && len > 0 && first > (len - 1).saturating_mul(8))
            || (double && tag == 9 && first & 0xc0 == 0 && len > 256)
            || (double && tag == BIT_STRING | 0x20 && content.first() == Some(&tag))
        {
            return true;
        }
        // Step into a constructed element, and over a primitive one.
        let step = if tag & 0x20 != 0 { 0 } else { len.min(content.len() as u64) as usize };
        bytes = &content[step..];
    }
    false
}
