//! Lenient decoders for the text encodings that parsers and rule transforms share.

pub(crate) fn hex_digit(letter: u8) -> Option<u8> {
    char::from(letter).to_digit(16).map(|digit| digit as u8)
}

/// The byte that two hexadecimal digits at `at` spell.
pub(crate) fn hex_byte(text: &[u8], at: usize) -> Option<u8> {
    Some(hex_digit(*text.get(at)?)? << 4 | hex_digit(*text.get(at + 1)?)?)
}

pub(super) const LOWER_HEX: &[u8; 16] = b"0123456789abcdef";
pub(super) const UPPER_HEX: &[u8; 16] = b"0123456789ABCDEF";

pub(super) fn write_hex(bytes: &[u8], digits: &[u8; 16], separator: &[u8], out: &mut Vec<u8>) {
    for (index, byte) in bytes.iter().enumerate() {
        if index > 0 {
            out.extend_from_slice(separator);
        }
        out.extend([digits[usize::from(byte >> 4)], digits[usize::from(byte & 15)]]);
    }
}

/// Decodes `%XX`, and `+` as a space if asked. A bad escape stays as it is.
pub(crate) fn percent_decode(text: &[u8], plus_is_space: bool, out: &mut Vec<u8>) {
    let mut at = 0;
    while let Some(&letter) = text.get(at) {
        let escaped = if letter == b'%' { hex_byte(text, at + 1) } else { None };
        out.push(escaped.unwrap_or(if letter == b'+' && plus_is_space { b' ' } else { letter }));
        at += if escaped.is_some() { 3 } else { 1 };
    }
}

/// A base64 decoder that can be fed in pieces.
#[derive(Default)]
pub(crate) struct Base64 {
    bits: u32,
    count: u8,
}

impl Base64 {
    /// Decodes `text`, passing over white space. Another foreign byte stops it if `strict`.
    pub fn decode(&mut self, text: &[u8], strict: bool, out: &mut Vec<u8>) {
        for &letter in text {
            let value = match letter {
                b'A'..=b'Z' => letter - b'A',
                b'a'..=b'z' => letter - b'a' + 26,
                b'0'..=b'9' => letter - b'0' + 52,
                b'+' => 62,
                b'/' => 63,
                b'=' => {
                    self.count = 0;
                    continue;
                }
                _ if strict && !letter.is_ascii_whitespace() => return,
                _ => continue,
            };
            (self.bits, self.count) = (self.bits << 6 | u32::from(value), self.count + 6);
            if self.count >= 8 {
                self.count -= 8;
                out.push((self.bits >> self.count) as u8);
            }
        }
    }
}

/// Decodes one line of quoted-printable text.
pub(super) fn quoted_printable(line: &[u8], out: &mut Vec<u8>) {
    let text = line.trim_ascii_end().strip_suffix(b"=").unwrap_or(line);
    let mut at = 0;
    while let Some(&letter) = text.get(at) {
        let escaped = if letter == b'=' { hex_byte(text, at + 1) } else { None };
        out.push(escaped.unwrap_or(letter));
        at += if escaped.is_some() { 3 } else { 1 };
    }
}
