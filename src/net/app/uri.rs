//! URI normalisation, as Suricata's IDS personality does it.

use super::encoding::hex_byte;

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
    if memchr::memchr2(b'%', b'\\', path).is_none() && !path.starts_with(b".") && !path.windows(2).any(odd) {
        out.extend_from_slice(path);
    } else {
        let mut decoded = Vec::with_capacity(path.len());
        decode(path, &mut decoded);
        resolve(&decoded, out);
    }
    decode(query, out);
}

/// The normalised path, or its first KiB.
pub(super) fn path(target: &[u8]) -> Vec<u8> {
    let mut path = Vec::new();
    normalise(&target[..memchr::memchr(b'?', target).unwrap_or(target.len()).min(1024)], &mut path);
    path
}

/// Decodes `%XX` and IIS's `%uXXXX`.
fn decode(mut text: &[u8], out: &mut Vec<u8>) {
    while let Some(at) = memchr::memchr(b'%', text) {
        out.extend_from_slice(&text[..at]);
        text = &text[at..];
        let wide = matches!(text.get(1), Some(b'u' | b'U'));
        let (byte, len) = match (wide, hex_byte(text, 2), hex_byte(text, 4)) {
            (true, Some(0), Some(low)) => (low, 6),
            // Full-width forms stand for their ASCII twins.
            (true, Some(0xff), Some(low @ 1..=0x5e)) => (low + 0x20, 6),
            (true, Some(_), Some(_)) => (b'?', 6),
            _ => hex_byte(text, 1).map_or((b'%', 1), |byte| (byte, 3)),
        };
        out.push(byte);
        text = &text[len..];
    }
    out.extend_from_slice(text);
}

fn resolve(path: &[u8], out: &mut Vec<u8>) {
    let is_slash = |letter: &u8| matches!(letter, b'/' | b'\\');
    let mut kept = Vec::new();
    let mut ends_in_directory = false;
    for segment in path.split(is_slash) {
        ends_in_directory = matches!(segment, b"" | b"." | b"..");
        match segment {
            b".." => drop(kept.pop()),
            _ if ends_in_directory => {}
            _ => kept.push(segment),
        }
    }
    if path.first().is_some_and(is_slash) {
        out.push(b'/');
    }
    out.extend_from_slice(&kept.join(&b'/'));
    if ends_in_directory && !kept.is_empty() {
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
        ] {
            let mut out = Vec::new();
            super::normalise(raw.as_bytes(), &mut out);
            assert_eq!(String::from_utf8_lossy(&out), normal);
        }
    }
}
