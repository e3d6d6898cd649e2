//! `content`, `pcre` and the other keywords that search a buffer.

use super::builder::Builder;
use super::text::{stray_byte, unescaped};
use super::values::{compare, content_bytes, list, negation, number, split_word, unexpected, unquote};
use super::{Dialect, Parsed};
use crate::net::app::Field;
use crate::rules::matching::{Content, Op, Pcre, Value};
use crate::rules::rule::Buffer;

impl<'a> Builder<'a> {
    pub(super) fn payload_option(&mut self, name: &str, value: &'a str) -> Parsed<bool> {
        match name {
            "content" => self.content(value)?,
            "uricontent" => {
                self.content(value)?;
                self.move_content(Buffer::Field(Field::Uri))?;
            }
            "nocase" | "offset" | "depth" | "distance" | "within" | "startswith" | "endswith"
            | "fast_pattern" => {
                self.modifier(name, value)?;
            }
            // The payload is never normalised, so its raw bytes are the same.
            "rawbytes" => {}
            "pcre" => self.pcre(value)?,
            "isdataat" => {
                let (negated, value) = negation(value);
                let (mut words, mut relative) = (list(value), false);
                let len = self.value(words.next().unwrap_or_default())?;
                for word in words {
                    match word {
                        "relative" => relative = true,
                        "rawbytes" => {}
                        _ => return unexpected(word, "`relative` or `rawbytes`"),
                    }
                }
                // Suricata counts a relative position from 1, and everything else counts from 0.
                let extra = i64::from(!relative || self.dialect != Dialect::Suricata);
                self.push(Op::HasData { len, extra, relative, negated }, relative);
            }
            "bsize" | "bufferlen" => {
                let (range, remaining) =
                    value.split_once(',').map_or((value, ""), |(range, word)| (range, word.trim()));
                if !matches!(remaining, "" | "relative") {
                    return unexpected(remaining, "`relative`");
                }
                self.push(
                    Op::Size { compare: compare(range, false)?, remaining: !remaining.is_empty() },
                    false,
                );
            }
            "urilen" => {
                let mut words = list(value);
                let compare = compare(words.next().unwrap_or_default(), self.dialect == Dialect::Snort2)?;
                let field = match words.next() {
                    None if self.dialect == Dialect::Suricata => Field::Uri,
                    Some("norm") => Field::Uri,
                    None | Some("raw") => Field::RawUri,
                    Some(word) => return unexpected(word, "`norm` or `raw`"),
                };
                // In front, where it is tested first and no relative keyword takes it for its neighbour.
                self.ops.insert(0, (Buffer::Field(field).into(), Op::Size { compare, remaining: false }));
            }
            "base64_decode" => {
                let (mut len, mut offset, mut relative) = (usize::MAX, 0, false);
                for item in list(value) {
                    match split_word(item) {
                        ("bytes", count) => {
                            len = Some(number(count)?).filter(|&len| len > 0).unwrap_or(usize::MAX)
                        }
                        ("offset", count) => offset = number::<u32>(count)?.into(),
                        ("relative", "") => relative = true,
                        _ => return unexpected(item, "`bytes N`, `offset N` or `relative`"),
                    }
                }
                self.push(Op::Base64Decode { len, offset, relative }, true);
            }
            "asn1" => self.asn1(value)?,
            "ber_skip" | "ber_data" => {
                let tag = number(list(value).next().unwrap_or_default())?;
                self.push(
                    Op::Ber { tag, enter: name == "ber_data", optional: value.ends_with("optional") },
                    true,
                );
            }
            "ftpbounce" => self.push(Op::FtpBounce, true),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn content(&mut self, value: &'a str) -> Parsed<()> {
        let (negated, quoted) = negation(value);
        let inside = quoted.strip_prefix('"').ok_or("its text must stand in double quotes")?;
        let end = unescaped(inside, b'"').ok_or("its quotes do not pair up")?;
        let modifiers = inside[end + 1..].trim_start();
        if !modifiers.is_empty() && !modifiers.starts_with(',') {
            return Err("text follows its closing quote; is a `;` or a `\\` missing?".into());
        }
        self.push(Op::Content(Content::new(content_bytes(&inside[..end])?, negated)), false);
        list(modifiers).map(split_word).try_for_each(|(name, value)| self.modifier(name, value))
    }

    fn modifier(&mut self, name: &str, value: &str) -> Parsed<()> {
        let placed = matches!(name, "offset" | "depth" | "distance" | "within");
        let amount = if placed { Some(self.value(value)?) } else { None };
        let last = self
            .ops
            .iter_mut()
            .rev()
            .find_map(|(_, op)| if let Op::Content(it) = op { Some(it) } else { None });
        let content = last.ok_or("no content precedes it")?;
        let relative = matches!(name, "distance" | "within");
        if placed || name == "startswith" {
            if content.relative != relative && (content.start.is_some() || content.span.is_some()) {
                return Err("`offset` and `depth` cannot be mixed with `distance` and `within`".into());
            }
            content.relative = relative;
        }
        let len = content.bytes.len() as i64;
        match (name, amount) {
            ("offset" | "distance", _) => content.start = amount,
            ("depth" | "within", Some(Value::Fixed(span))) if span < len && !content.negated => {
                return Err(format!("{span} is less than the content's {len} bytes"));
            }
            ("depth" | "within", _) => content.span = amount,
            ("startswith", _) => content.span = Some(Value::Fixed(len)),
            ("endswith", _) => content.ends_with = true,
            ("nocase", _) => content.nocase = true,
            ("fast_pattern", _) => {
                content.fast_pattern = true;
                // Snort never tests such a content again, and its prefilter ignores case.
                content.nocase |= value == "only" && self.dialect == Dialect::Snort2;
            }
            ("fast_pattern_offset" | "fast_pattern_length", _) => {}
            _ => return unexpected(name, "a content modifier"),
        }
        Ok(())
    }

    /// Applies a modifier such as `http_uri` to the last content.
    pub(super) fn move_content(&mut self, buffer: Buffer) -> Parsed<()> {
        let last = self.ops.iter_mut().rev().find(|(_, op)| matches!(op, Op::Content(_)));
        last.ok_or("no content precedes it; for Snort 3 rules use --dialect snort3")?.0 = buffer.into();
        Ok(())
    }

    fn pcre(&mut self, value: &str) -> Parsed<()> {
        let (negated, value) = negation(value);
        let (inner_negated, text) = negation(unquote(value));
        let delimited = text.strip_prefix('m').unwrap_or(text);
        let delimiter = delimited.chars().next().filter(char::is_ascii_punctuation);
        let parts = delimiter.and_then(|delimiter| delimited[1..].rsplit_once(delimiter));
        let (pattern, flags) = parts.ok_or("it is not of the form \"/expression/flags\"")?;
        // What follows a comma names variables for the captured groups, which only logs use.
        let flags = flags.split(',').next().unwrap_or_default().trim();
        let mut field = None;
        for flag in flags.chars().filter(|flag| !"ismxAEGROB".contains(*flag)) {
            field = Some(match flag {
                'U' => Field::Uri,
                'I' => Field::RawUri,
                'P' => Field::RequestBody,
                'Q' => Field::FileData,
                'H' => Field::Header,
                'D' => Field::RawHeader,
                'M' => Field::Method,
                'C' | 'K' => Field::Cookie,
                'S' => Field::StatusCode,
                'Y' => Field::StatusMessage,
                'V' => Field::UserAgent,
                'W' => Field::Host,
                'Z' => Field::RawHost,
                _ => return unexpected(&flag.to_string(), "a pcre flag"),
            });
        }
        let escape =
            |letter: char| stray_byte(letter).map_or(letter.to_string(), |byte| format!("\\x{byte:02x}"));
        let pattern =
            if pattern.is_ascii() { pattern.to_owned() } else { pattern.chars().map(escape).collect() };
        let op =
            Op::Pcre(Box::new(Pcre::new(&pattern, flags, negated != inner_negated, self.parser.pcre_limit)?));
        match field.map(Buffer::Field) {
            Some(buffer) if buffer != self.target.buffer => self.ops.push((buffer.into(), op)),
            _ => self.push(op, false),
        }
        Ok(())
    }

    fn asn1(&mut self, value: &str) -> Parsed<()> {
        let (mut offset, mut relative, mut oversize, mut bit_string, mut double) =
            (0, false, None, false, false);
        let mut words = value.split([',', ' ']).filter(|word| !word.is_empty());
        while let Some(word) = words.next() {
            match word {
                "bitstring_overflow" => bit_string = true,
                "double_overflow" => double = true,
                "oversize_length" => oversize = Some(number(words.next().unwrap_or_default())?),
                "absolute_offset" | "relative_offset" => {
                    offset = number::<i32>(words.next().unwrap_or_default())?.into();
                    relative = word == "relative_offset";
                }
                _ => return unexpected(word, "an asn1 test"),
            }
        }
        self.push(Op::Asn1 { offset, relative, oversize, bit_string, double }, relative);
        Ok(())
    }
}
