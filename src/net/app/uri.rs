//! URI normalisation, as Suricata's IDS personality does it.

use super::encoding::{hex_byte, percent_decode};

/// A request target's authority, if it has one, and the rest.
pub(super) fn split_authority(target: &[u8]) -> (Option<&[u8]>, &[u8]) {
    let scheme = target.iter().take_while(|letter| letter.is_ascii_alphanumeric()).count();
    let Some(rest) = target[scheme..].strip_prefix(b"://").filter(|_| scheme > 0) else {
        return (None, target);
    };
    let (authority, rest) = rest.split_at(memchr::memchr3(b'/', b'?', b'#', rest).unwrap_or(rest.len()));
    (Some(&authority[memchr::memrchr(b'@', authority).map_or(0, |at| at + 1)..]), rest)
}

/// An authority without its port.
pub(super) fn host_name(authority: &[u8]) -> &[u8] {
    let end = match authority.first() {
        Some(b'[') => memchr::memchr(b']', authority).map(|at| at + 1),
        _ => memchr::memchr(b':', authority),
    };
    authority[..end.unwrap_or(authority.len())].trim_ascii()
}

/// Appends the path, decoded once and without `.`, `..` and doubled slashes, then the decoded query.
pub(super) fn normalise(target: &[u8], out: &mut Vec<u8>) {
    let (_, target) = split_authority(target);
    let (path, query) = target.split_at(memchr::memchr2(b'?', b'#', target).unwrap_or(target.len()));
    let odd = |pair: &[u8]| pair[0] == b'/' && matches!(pair[1], b'/' | b'.');
    let plain = path.is_ascii() && memchr::memchr2(b'%', b'\\', path).is_none();
    if plain && !path.starts_with(b".") && !path.windows(2).any(odd) {
        out.extend_from_slice(path);
    } else {
        resolve(&decode_path(path), out);
    }
    percent_decode(query, false, out);
}

/// The normalised path, or its first KiB.
pub(super) fn path(target: &[u8]) -> Vec<u8> {
    let mut path = Vec::new();
    normalise(&target[..memchr::memchr(b'?', target).unwrap_or(target.len()).min(1024)], &mut path);
    path
}

/// The one byte that a lax server could take a character for.
fn best_fit(character: u32) -> u8 {
    match character {
        ..0x100 => character as u8,
        0xff01..=0xff5e => character as u8 + 0x20,
        0x2044 | 0x2215 | 0x2216 => b'/',
        _ => b'?',
    }
}

/// Decodes `%XX`, IIS's `%uXXXX`, and then UTF-8, overlong forms included.
fn decode_path(mut text: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    while let Some(&letter) = text.first() {
        let (byte, len) = match (text, hex_byte(text, 2).zip(hex_byte(text, 4))) {
            ([b'%', b'u' | b'U', ..], Some((high, low))) => {
                (best_fit(u16::from_be_bytes([high, low]).into()), 6)
            }
            ([b'%', ..], _) => hex_byte(text, 1).map_or((b'%', 1), |byte| (byte, 3)),
            _ => (letter, 1),
        };
        bytes.push(byte);
        text = &text[len..];
    }
    let (mut path, mut rest) = (Vec::with_capacity(bytes.len()), &bytes[..]);
    while let Some(&lead) = rest.split_off_first() {
        let len = lead.leading_ones() as usize;
        match rest.get(..len.saturating_sub(1)) {
            Some(tail) if (2..=4).contains(&len) && tail.iter().all(|byte| byte >> 6 == 2) => {
                let first = u32::from(lead & 0x7f >> len);
                path.push(best_fit(tail.iter().fold(first, |bits, byte| bits << 6 | u32::from(byte & 0x3f))));
                rest = &rest[tail.len()..];
            }
            _ => path.push(lead),
        }
    }
    path
}

fn resolve(path: &[u8], out: &mut Vec<u8>) {
    let is_slash = |letter: &u8| matches!(letter, b'/' | b'\\');
    let mut kept = Vec::new();
    for segment in path.split(is_slash) {
        match segment {
            b".." => drop(kept.pop()),
            b"" | b"." => {}
            _ => kept.push(segment),
        }
    }
    if path.first().is_some_and(is_slash) {
        out.push(b'/');
    }
    out.extend_from_slice(&kept.join(&b'/'));
    if path.last().is_some_and(is_slash) && !kept.is_empty() {
        out.push(b'/');
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn normalises() {
        for (raw, normal) in [
            ("/a/./b/../c?x=%41+%zz", "/a/c?x=A+%zz"),
            ("//a\\b%2fc/", "/a/b/c/"),
            ("/../../etc/%2570", "/etc/%70"),
            ("http://user@host:80/%u0041?/../", "/A?/../"),
            ("*", "*"),
            ("/a/b%c0%af..%u2215c/.", "/a/c"),
        ] {
            let mut out = Vec::new();
            super::normalise(raw.as_bytes(), &mut out);
            assert_eq!(String::from_utf8_lossy(&out), normal);
        }
    }
}
