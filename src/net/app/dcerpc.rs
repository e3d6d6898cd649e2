//! DCE/RPC calls over TCP, over UDP, and through SMB's named pipes.

use super::{Field, MAX_HEAD, Output, Parser, Part, fill};
use crate::net::{Loss, be32};

const MAX_CONTEXTS: usize = 256;

fn number(bytes: &[u8], at: usize, len: usize, little: bool) -> Option<usize> {
    let digits = bytes.get(at..at + len)?.iter().map(|&byte| usize::from(byte));
    let append = |value, digit| value << 8 | digit;
    Some(if little { digits.rev().fold(0, append) } else { digits.fold(0, append) })
}

/// A UUID in the order in which it is written, followed by the major version.
fn interface(uuid: &[u8], version: usize, little: bool) -> Option<[u8; 18]> {
    let mut interface = [0; 18];
    interface[..16].copy_from_slice(uuid.get(..16)?);
    if little {
        [0..4, 4..6, 6..8].into_iter().for_each(|part| interface[part].reverse());
    }
    interface[16..].copy_from_slice(&(version as u16).to_be_bytes());
    Some(interface)
}

#[derive(Clone, Copy, Default)]
struct Call {
    interface: Option<[u8; 18]>,
    operation: u16,
    little: bool,
}

fn send(call: Call, stub: &[u8], transaction: u32, out: &mut Output<'_>) {
    let message = out.begin(transaction, Part::Whole);
    message.little_endian = call.little;
    call.interface.iter().for_each(|interface| message.add(Field::DceInterface, interface));
    message.add(Field::DceOperation, &call.operation.to_be_bytes());
    message.add(Field::DceStub, stub);
    out.send(&[]);
}

pub(super) fn datagram(bytes: &[u8], transaction: u32, out: &mut Output<'_>) {
    if let ([4, 0 | 2, _, _, order, ..], Some(stub)) = (bytes, bytes.get(80..)) {
        let little = order & 0x10 != 0;
        let field = |at, len| number(bytes, at, len, little).unwrap_or(0);
        let interface = interface(&bytes[24..], field(60, 4), little);
        send(Call { interface, operation: field(68, 2) as u16, little }, stub, transaction, out);
    }
}

#[derive(Default)]
struct Half {
    smb: Vec<u8>,
    /// Bytes of an oversized SMB message that are still to be passed over.
    skip: usize,
    pdu: Vec<u8>,
    stub: Vec<u8>,
}

#[derive(Default)]
pub(super) struct OverTcp {
    in_smb: bool,
    halves: [Half; 2],
    contexts: Vec<(usize, [u8; 18])>,
    call: Call,
    calls: u32,
}

impl OverTcp {
    pub fn new(in_smb: bool) -> Self {
        Self { in_smb, ..Self::default() }
    }

    fn pdus(&mut self, mut bytes: &[u8], out: &mut Output<'_>) {
        let mut pdu = std::mem::take(&mut self.halves[out.role()].pdu);
        while fill(&mut pdu, 16, &mut bytes) {
            let little = pdu[4] & 0x10 != 0;
            let Some(len @ 16..) = number(&pdu, 8, 2, little).filter(|_| pdu[..2] == [5, 0]) else {
                // Most of what SMB writes is files.
                return out.tally.add(Loss::Unparsed, (!self.in_smb).into());
            };
            if !fill(&mut pdu, len, &mut bytes) {
                break;
            }
            if self.pdu(&pdu, little, out).is_none() {
                out.tally.count(Loss::Unparsed);
            }
            pdu.clear();
        }
        if pdu.iter().zip([5, 0]).all(|(&byte, expected)| byte == expected) {
            self.halves[out.role()].pdu = pdu;
        }
    }

    fn pdu(&mut self, pdu: &[u8], little: bool, out: &mut Output<'_>) -> Option<()> {
        let (kind, flags, field) = (pdu[2], pdu[3], |at, len| number(pdu, at, len, little));
        match kind {
            // Bind and alter-context.
            11 | 14 => {
                let mut at = 28;
                for _ in 0..field(24, 1)? {
                    let (id, bound) =
                        (field(at, 2)?, interface(pdu.get(at + 4..)?, field(at + 20, 2)?, little)?);
                    self.contexts.retain(|context| context.0 != id);
                    if self.contexts.len() < MAX_CONTEXTS {
                        self.contexts.push((id, bound));
                    } else {
                        out.tally.count(Loss::TooMany("DCE/RPC contexts"));
                    }
                    at += 24 + 20 * field(at + 2, 1)?;
                }
            }
            // Request and response.
            0 | 2 => {
                if kind == 0 {
                    let id = field(20, 2)?;
                    let interface =
                        self.contexts.iter().find(|context| context.0 == id).map(|context| context.1);
                    self.call = Call { interface, operation: field(22, 2)? as u16, little };
                }
                let start = if kind == 0 && flags & 0x80 != 0 { 40 } else { 24 };
                let trailer = Some(field(10, 2)?).filter(|&len| len > 0).map_or(0, |len| len + 8);
                let stub = &mut self.halves[out.role()].stub;
                stub.extend_from_slice(pdu.get(start..pdu.len().checked_sub(trailer)?)?);
                if flags & 2 != 0 || stub.len() > MAX_HEAD {
                    self.calls = self.calls.wrapping_add(1);
                    send(self.call, &std::mem::take(stub), self.calls, out);
                }
            }
            _ => {}
        }
        Some(())
    }
}

/// The data that an SMB message writes to a pipe or reads from one.
fn pipe_data(smb: &[u8]) -> Option<&[u8]> {
    let field = |at, len| number(smb, at, len, true);
    let (offset, len) = match smb.first()? {
        0xff => match (smb.get(4)?, smb.get(9)? & 0x80 != 0) {
            (0x25, false) => (field(57, 2)?, field(55, 2)?),
            (0x25, true) => (field(47, 2)?, field(45, 2)?),
            (0x2f, false) => (field(55, 2)?, field(53, 2)?),
            (0x2e, true) => (field(45, 2)?, field(43, 2)?),
            _ => return None,
        },
        0xfe => match (field(12, 2)?, smb.get(16)? & 1 != 0) {
            (9, false) => (field(66, 2)?, field(68, 4)?),
            (8, true) => (field(66, 1)?, field(68, 4)?),
            (11, false) => (field(88, 4)?, field(92, 4)?),
            (11, true) => (field(96, 4)?, field(100, 4)?),
            _ => return None,
        },
        _ => return None,
    };
    smb.get(offset..offset.saturating_add(len).min(smb.len()))
}

impl Parser for OverTcp {
    fn feed(&mut self, mut bytes: &[u8], out: &mut Output<'_>) {
        if ![Field::DceInterface, Field::DceOperation, Field::DceStub]
            .iter()
            .any(|&it| out.wanted().contains(it))
        {
            return;
        }
        if !self.in_smb {
            return self.pdus(bytes, out);
        }
        loop {
            let half = &mut self.halves[out.role()];
            let skipped = half.skip.min(bytes.len());
            (half.skip, bytes) = (half.skip - skipped, &bytes[skipped..]);
            if !fill(&mut half.smb, 4, &mut bytes) {
                return;
            }
            let len = 4 + (be32(&half.smb, 0).unwrap_or(0) & 0xff_ffff) as usize;
            if !fill(&mut half.smb, len.min(MAX_HEAD), &mut bytes) {
                return;
            }
            half.skip = len.saturating_sub(MAX_HEAD);
            if let Some(data) = pipe_data(&std::mem::take(&mut half.smb)[4..]) {
                self.pdus(data, out);
            }
        }
    }

    fn gap(&mut self, _len: u64, out: &mut Output<'_>) {
        self.end(out);
    }

    fn end(&mut self, out: &mut Output<'_>) {
        let stub = std::mem::take(&mut self.halves[out.role()]).stub;
        if !stub.is_empty() {
            self.calls = self.calls.wrapping_add(1);
            send(self.call, &stub, self.calls, out);
        }
    }

    fn cost(&self) -> usize {
        self.halves.iter().map(|half| half.smb.len() + half.pdu.len() + half.stub.len()).sum()
    }
}
