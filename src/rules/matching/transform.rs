//! Transforms, which rewrite a buffer before a rule looks at it.

use std::borrow::Cow;
use std::sync::Arc;

use md5::Digest;

use super::Pcre;
use crate::net::app::encoding::percent_decode;
use crate::net::{Loss, Tally};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Transform {
    DotPrefix,
    Lowercase,
    Uppercase,
    HeaderLowercase,
    StripPseudoHeaders,
    StripWhitespace,
    CompressWhitespace,
    UrlDecode,
    Md5,
    Sha1,
    Sha256,
    Xor(Vec<u8>),
    Capture(Arc<Pcre>),
    /// Snort 3's `http_header: field NAME`.
    HeaderValue(String),
    /// Snort 3's `http_uri: path` and `http_uri: query`.
    UriPath,
    UriQuery,
}

impl Transform {
    /// Whether a literal in its output is also in its input, apart from case and `dotprefix`'s dot.
    pub fn keeps_literals(&self) -> bool {
        use Transform::*;
        matches!(
            self,
            DotPrefix | Lowercase | Uppercase | HeaderLowercase | HeaderValue(_) | UriPath | UriQuery
        )
    }

    /// `None` if the part that a transform selects is absent.
    pub fn apply_all<'a>(transforms: &[Self], bytes: &'a [u8], tally: &mut Tally) -> Option<Cow<'a, [u8]>> {
        transforms.iter().try_fold(Cow::Borrowed(bytes), |bytes, it| it.apply(&bytes, tally).map(Cow::Owned))
    }

    fn apply(&self, bytes: &[u8], tally: &mut Tally) -> Option<Vec<u8>> {
        let is_space = |byte: &u8| byte.is_ascii_whitespace() || *byte == 0x0b;
        let lines = || bytes.split_inclusive(|&byte| byte == b'\n');
        let colon = |line: &[u8]| memchr::memchr(b':', line).unwrap_or(line.len());
        Some(match self {
            Self::DotPrefix => [b".", bytes].concat(),
            Self::Lowercase => bytes.to_ascii_lowercase(),
            Self::Uppercase => bytes.to_ascii_uppercase(),
            Self::HeaderLowercase => {
                let mut out = bytes.to_vec();
                for line in out.split_mut(|&byte| byte == b'\n') {
                    let name = colon(line);
                    line[..name].make_ascii_lowercase();
                }
                out
            }
            Self::StripPseudoHeaders => lines().filter(|line| line[0] != b':').flatten().copied().collect(),
            Self::StripWhitespace => bytes.iter().filter(|byte| !is_space(byte)).copied().collect(),
            Self::CompressWhitespace => {
                let mut out = bytes.to_vec();
                out.dedup_by(|next, kept| is_space(next) && is_space(kept));
                out
            }
            Self::UrlDecode => {
                let mut out = Vec::with_capacity(bytes.len());
                percent_decode(bytes, true, &mut out);
                out
            }
            Self::Md5 => md5::Md5::digest(bytes).to_vec(),
            Self::Sha1 => sha1::Sha1::digest(bytes).to_vec(),
            Self::Sha256 => sha2::Sha256::digest(bytes).to_vec(),
            Self::Xor(key) => bytes.iter().zip(key.iter().cycle()).map(|(byte, key)| byte ^ key).collect(),
            // Without a match the buffer stays as it is, as in Suricata 7.
            Self::Capture(pcre) => {
                let captured = pcre.capture(bytes).inspect_err(|()| tally.count(Loss::PcreLimit)).ok()?;
                captured.unwrap_or(bytes).to_vec()
            }
            Self::HeaderValue(name) => {
                let line = lines().find(|line| line[..colon(line)].eq_ignore_ascii_case(name.as_bytes()))?;
                line.get(name.len() + 1..)?.trim_ascii().to_vec()
            }
            Self::UriPath => bytes[..memchr::memchr2(b'?', b'#', bytes).unwrap_or(bytes.len())].to_vec(),
            Self::UriQuery => {
                bytes[memchr::memchr(b'?', bytes)? + 1..].split(|&it| it == b'#').next()?.to_vec()
            }
        })
    }
}
