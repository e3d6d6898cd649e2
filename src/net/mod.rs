//! From a capture's bytes to flows: framing, decoding, defragmentation, reassembly and application parsers.

pub(crate) mod app;
mod capture;
mod decode;
mod defrag;
mod flow;
mod flow_table;
mod link;
mod observer;
mod packet;
mod reassembly;
mod tally;
mod tcp;
mod tracker;

pub(crate) use capture::{Frame, Framer, is_capture};
pub(crate) use decode::Decoder;
pub(crate) use defrag::Defragmenter;
pub(crate) use flow_table::{FlowId, PerFlow};
pub(crate) use observer::{Context, Data, Observer, Place};
pub(crate) use packet::{Endpoints, Headers, NANOS, Packet, SHARDS, address_number, protocol};
pub(crate) use tally::{Loss, Tally};
pub(crate) use tracker::{Settings, Tracker};

fn be16(bytes: &[u8], at: usize) -> Option<u16> {
    Some(u16::from_be_bytes(*bytes.get(at..)?.first_chunk()?))
}

fn be32(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?))
}
