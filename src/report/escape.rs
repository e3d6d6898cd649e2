//! Keeping users' text as text. Valid UTF-8 is left alone; any other byte is written `\xNN`.

use std::io::Write;

/// Whether the bytes need no escape in either format, as nearly all do.
#[inline(always)]
fn is_plain(text: &[u8]) -> bool {
    static PLAIN: [bool; 256] = {
        let (mut plain, mut byte) = ([false; 256], b' ');
        while byte <= b'~' {
            plain[byte as usize] = byte != b'\\' && byte != b'"';
            byte += 1;
        }
        plain
    };
    text.iter().fold(true, |plain, &byte| plain & PLAIN[usize::from(byte)])
}

/// Appends a field of a tab-separated row.
#[inline(always)]
pub(crate) fn tsv_field(out: &mut Vec<u8>, text: &[u8]) {
    if is_plain(text) { append(out, text) } else { escaped(out, text, false) }
}

/// Appends a JSON string, with its quotes.
#[inline(always)]
pub(crate) fn json_string(out: &mut Vec<u8>, text: &[u8]) {
    out.push(b'"');
    if is_plain(text) {
        append(out, text)
    } else {
        escaped(out, text, true)
    }
    out.push(b'"');
}

/// Appends a few bytes. For those, a call to `memcpy` costs several times the copy, so it makes two
/// overlapping copies of a fixed size.
#[inline(always)]
pub(crate) fn append(out: &mut Vec<u8>, bytes: &[u8]) {
    #[inline(always)]
    fn both_ends<const N: usize>(out: &mut Vec<u8>, bytes: &[u8]) {
        let overlap_from = out.len() + bytes.len() - N;
        out.extend_from_slice(&bytes[..N]);
        out.truncate(overlap_from);
        out.extend_from_slice(&bytes[bytes.len() - N..][..N]);
    }
    match bytes.len() {
        2..4 => both_ends::<2>(out, bytes),
        4..8 => both_ends::<4>(out, bytes),
        8..16 => both_ends::<8>(out, bytes),
        16..=32 => both_ends::<16>(out, bytes),
        _ => out.extend_from_slice(bytes),
    }
}

#[inline(always)]
pub(crate) fn number(out: &mut Vec<u8>, value: impl itoa::Integer) {
    append(out, itoa::Buffer::new().format(value).as_bytes());
}

#[cold]
fn escaped(out: &mut Vec<u8>, text: &[u8], json: bool) {
    // Writing to a vector cannot fail.
    let hex = |out: &mut Vec<u8>, bytes: &[u8]| {
        bytes.iter().for_each(|byte| _ = write!(out, "{}x{byte:02x}", if json { r"\\" } else { r"\" }))
    };
    for part in text.utf8_chunks() {
        for letter in part.valid().chars() {
            let mut encoded = [0; 4];
            let encoded = letter.encode_utf8(&mut encoded).as_bytes();
            let unprintable = letter.is_control() || matches!(letter, '\u{2028}' | '\u{2029}');
            match letter {
                '\t' | '\n' | '\r' | '\\' => out.extend(encoded[0].escape_ascii()),
                '"' if json => out.extend_from_slice(br#"\""#),
                _ if unprintable && json => _ = write!(out, "\\u{:04x}", u32::from(letter)),
                _ if unprintable => hex(out, encoded),
                _ => out.extend_from_slice(encoded),
            }
        }
        hex(out, part.invalid());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const AWKWARD: &[u8] = b"a\tb\r\n\\ \"q\" \x00\x7f \xc3\xa9\xff \xe2\x80\xa8";

    #[test]
    fn a_tsv_field_stays_one_field() {
        let mut out = Vec::new();
        tsv_field(&mut out, AWKWARD);
        assert_eq!(String::from_utf8(out).unwrap(), r#"a\tb\r\n\\ "q" \x00\x7f é\xff \xe2\x80\xa8"#);
    }

    #[test]
    fn a_json_string_reads_back() {
        let mut out = Vec::new();
        json_string(&mut out, AWKWARD);
        assert_eq!(
            serde_json::from_slice::<String>(&out).unwrap(),
            "a\tb\r\n\\ \"q\" \0\x7f é\\xff \u{2028}"
        );
    }
}
