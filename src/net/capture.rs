//! Finds the packets in pcap and pcapng bytes, which may arrive in pieces of any size.

use std::ops::Range;

use super::NANOS;
use crate::error::{Error, Result};

/// The largest packet or pcapng block. tcpdump's own limit is 256 KiB.
const MAX_RECORD: usize = 16 << 20;
const SECTION: u32 = 0x0a0d_0d0a;

/// One captured packet, still undecoded.
#[derive(Clone, Debug)]
pub(crate) struct Frame {
    /// Counted from 1, as Wireshark does.
    pub number: u64,
    /// Nanoseconds since 1970.
    pub time: u64,
    pub link: u32,
    pub bytes: Range<usize>,
    /// How many more bytes it had on the wire.
    pub snapped: usize,
}

#[derive(Clone, Copy)]
struct Interface {
    link: u32,
    snap_len: usize,
    ticks_per_second: u128,
    offset_seconds: i64,
}

#[derive(Clone, Copy, Default)]
enum Format {
    #[default]
    Unknown,
    Pcap {
        link: u32,
        nanos_per_tick: u64,
        record_header: usize,
    },
    Pcapng,
}

/// The state that one piece of a capture hands to the next.
#[derive(Default)]
pub(crate) struct Framer {
    format: Format,
    big_endian: bool,
    interfaces: Vec<Interface>,
    packets: u64,
    time: u64,
}

/// Byte order, nanoseconds per tick and record header length, if this is a pcap magic number.
fn pcap_magic(bytes: &[u8]) -> Option<(bool, u64, usize)> {
    let magic = *bytes.first_chunk()?;
    [(true, u32::from_be_bytes(magic)), (false, u32::from_le_bytes(magic))].into_iter().find_map(
        |(big_endian, magic)| match magic {
            0xa1b2_c3d4 => Some((big_endian, 1000, 16)),
            0xa1b2_3c4d => Some((big_endian, 1, 16)),
            0xa1b2_cd34 => Some((big_endian, 1000, 24)),
            _ => None,
        },
    )
}

/// Whether a pcapng section that starts here is big-endian.
fn section_order(bytes: &[u8]) -> Option<bool> {
    match bytes.get(..12)? {
        [0x0a, 0x0d, 0x0d, 0x0a, _, _, _, _, 0x1a, 0x2b, 0x3c, 0x4d] => Some(true),
        [0x0a, 0x0d, 0x0d, 0x0a, _, _, _, _, 0x4d, 0x3c, 0x2b, 0x1a] => Some(false),
        _ => None,
    }
}

/// Whether an input that starts with these bytes is a capture; `None` if more of them must tell.
pub(crate) fn is_capture(start: &[u8]) -> Option<bool> {
    let may_be = |magic: &[u8]| magic.iter().zip(start).all(|(wanted, byte)| wanted == byte);
    let magics: [&[u8]; 5] = [b"\xa1\xb2", b"\xd4\xc3", b"\x4d\x3c\xb2", b"\x34\xcd", b"\n\r\r\n"];
    match pcap_magic(start).is_some() || section_order(start).is_some() {
        false if start.len() < 12 && magics.into_iter().any(may_be) => None,
        found => Some(found),
    }
}

impl Framer {
    pub fn packets(&self) -> u64 {
        self.packets
    }

    /// Appends the whole packets in `data[*at..]` and moves `at` past them, also when a fault follows.
    pub fn split(&mut self, data: &[u8], at: &mut usize, frames: &mut Vec<Frame>) -> Result<()> {
        loop {
            let rest = &data[*at..];
            let used = match self.format {
                _ if rest.len() < 12 => None,
                Format::Unknown if section_order(rest).is_some() => {
                    self.format = Format::Pcapng;
                    continue;
                }
                Format::Unknown => self.file_header(rest)?,
                // `cat a.pcap b.pcap`.
                Format::Pcap { .. } if self.starts_another_file(rest) => {
                    self.format = Format::Unknown;
                    continue;
                }
                Format::Pcap { link, nanos_per_tick, record_header } => {
                    self.record(rest, *at, link, nanos_per_tick, record_header, frames)?
                }
                Format::Pcapng if pcap_magic(rest).is_some() => {
                    self.format = Format::Unknown;
                    continue;
                }
                Format::Pcapng => self.block(rest, *at, frames)?,
            };
            match used {
                Some(used) => *at += used,
                None => return Ok(()),
            }
        }
    }

    /// Judges the bytes that were left over when the input ended.
    pub fn finish(&self, rest: &[u8]) -> Result<()> {
        match self.format {
            _ if rest.is_empty() => Ok(()),
            Format::Unknown if pcap_magic(rest).is_some() || rest.starts_with(&SECTION.to_be_bytes()) => {
                Err(Error::input("the capture is cut off inside its file header"))
            }
            Format::Unknown => Err(not_a_capture()),
            _ => Err(self.fault("the capture is cut off")),
        }
    }

    /// An error at the packet that would come next.
    pub fn fault(&self, problem: impl std::fmt::Display) -> Error {
        Error::input(problem).at(format_args!("packet {}", self.packets + 1))
    }

    /// As a record, a file header would have both an odd date and an impossible length.
    fn starts_another_file(&self, rest: &[u8]) -> bool {
        !(1..=MAX_RECORD).contains(&(self.word(rest, 8) as usize)) && is_capture(rest) == Some(true)
    }

    fn word(&self, bytes: &[u8], at: usize) -> u32 {
        let word = [bytes[at], bytes[at + 1], bytes[at + 2], bytes[at + 3]];
        if self.big_endian { u32::from_be_bytes(word) } else { u32::from_le_bytes(word) }
    }

    fn half(&self, bytes: &[u8], at: usize) -> u16 {
        let half = [bytes[at], bytes[at + 1]];
        if self.big_endian { u16::from_be_bytes(half) } else { u16::from_le_bytes(half) }
    }

    fn frame(&mut self, link: u32, start: usize, len: usize, wire_len: u32) -> Frame {
        self.packets += 1;
        let snapped = (wire_len as usize).saturating_sub(len);
        Frame { number: self.packets, time: self.time, link, bytes: start..start + len, snapped }
    }

    fn file_header(&mut self, rest: &[u8]) -> Result<Option<usize>> {
        let (big_endian, nanos_per_tick, record_header) = pcap_magic(rest).ok_or_else(not_a_capture)?;
        if rest.len() < 24 {
            return Ok(None);
        }
        self.big_endian = big_endian;
        // The upper half describes the frame check sequence.
        self.format = Format::Pcap { link: self.word(rest, 20) & 0xffff, nanos_per_tick, record_header };
        Ok(Some(24))
    }

    fn record(
        &mut self,
        rest: &[u8],
        at: usize,
        link: u32,
        nanos_per_tick: u64,
        header: usize,
        frames: &mut Vec<Frame>,
    ) -> Result<Option<usize>> {
        let len = self.word(rest, 8) as usize;
        if len > MAX_RECORD {
            return Err(self.fault(format_args!("a length of {len} bytes is over the limit of 16 MiB")));
        }
        if rest.len() < header + len {
            return Ok(None);
        }
        self.time = u64::from(self.word(rest, 0)) * NANOS + u64::from(self.word(rest, 4)) * nanos_per_tick;
        frames.push(self.frame(link, at + header, len, self.word(rest, 12)));
        Ok(Some(header + len))
    }

    fn block(&mut self, rest: &[u8], at: usize, frames: &mut Vec<Frame>) -> Result<Option<usize>> {
        let kind = self.word(rest, 0);
        if kind == SECTION {
            self.big_endian = section_order(rest).ok_or_else(|| self.fault("a damaged pcapng section"))?;
        }
        let len = self.word(rest, 4) as usize;
        if !(12..=MAX_RECORD).contains(&len) || !len.is_multiple_of(4) {
            return Err(self.fault(format_args!("a pcapng block has the impossible length {len}")));
        }
        if rest.len() < len {
            return Ok(None);
        }
        let body = &rest[8..len - 4];
        let needed = match kind {
            1 => 8,
            2 | 6 => 20,
            3 => 4,
            _ => 0,
        };
        if body.len() < needed || self.word(rest, len - 4) as usize != len {
            return Err(self.fault("a damaged pcapng block"));
        }
        match kind {
            SECTION => self.interfaces.clear(),
            1 => self.interfaces.push(self.read_interface(body)),
            2 | 6 => {
                let index = if kind == 6 { self.word(body, 0) } else { self.half(body, 0).into() };
                let interface = self.interface(index)?;
                let captured = self.word(body, 12) as usize;
                if captured > body.len() - 20 {
                    return Err(self.fault("the packet is longer than its pcapng block"));
                }
                let ticks = u128::from(self.word(body, 4)) << 32 | u128::from(self.word(body, 8));
                let nanos = (ticks * u128::from(NANOS) / interface.ticks_per_second) as i128
                    + i128::from(interface.offset_seconds) * i128::from(NANOS);
                self.time = nanos.clamp(0, u64::MAX.into()) as u64;
                frames.push(self.frame(interface.link, at + 28, captured, self.word(body, 16)));
            }
            // A simple packet has no time of its own, and keeps that of the one before.
            3 => {
                let (interface, wire_len) = (self.interface(0)?, self.word(body, 0));
                let captured = (wire_len as usize).min(body.len() - 4).min(interface.snap_len);
                frames.push(self.frame(interface.link, at + 12, captured, wire_len));
            }
            _ => {}
        }
        Ok(Some(len))
    }

    fn interface(&self, index: u32) -> Result<Interface> {
        let found = self.interfaces.get(index as usize).copied();
        found.ok_or_else(|| self.fault(format_args!("interface {index} was never described")))
    }

    fn read_interface(&self, body: &[u8]) -> Interface {
        let mut interface = Interface {
            link: self.half(body, 0).into(),
            snap_len: Some(self.word(body, 4) as usize).filter(|&len| len > 0).unwrap_or(usize::MAX),
            ticks_per_second: 1_000_000,
            offset_seconds: 0,
        };
        let mut options = &body[8..];
        while options.len() >= 4 {
            let (code, len) = (self.half(options, 0), usize::from(self.half(options, 2)));
            match (code, options.get(4..4 + len)) {
                (0, _) | (_, None) => break,
                (9, Some(&[power @ 0x80..=0xff])) => interface.ticks_per_second = 1 << (power & 0x7f),
                (9, Some(&[power])) => interface.ticks_per_second = 10u128.saturating_pow(power.into()),
                (14, Some(value)) => {
                    let read = if self.big_endian { i64::from_be_bytes } else { i64::from_le_bytes };
                    interface.offset_seconds = value.try_into().map_or(0, read);
                }
                _ => {}
            }
            options = options.get(4 + len.next_multiple_of(4)..).unwrap_or_default();
        }
        interface
    }
}

fn not_a_capture() -> Error {
    Error::input("not a pcap or pcapng capture")
}
