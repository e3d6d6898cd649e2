//! Application protocols. The input is what a client and a server say in turn, with `~~` between turns.
//! It is sent as one well-formed TCP connection, and as datagrams.

#![no_main]

use wuscan_fuzz::wire::{ACK, RAW, Talk, pcap, udp_to};
use wuscan_fuzz::{EVERY_BUFFER, inspect};

libfuzzer_sys::fuzz_target!(|dialogue: &[u8]| {
    let (mut talk, mut side, mut rest) = (Talk::new(), 0, dialogue);
    let segment_len = [1400, 1400, 97, 23][dialogue.len() % 4];
    while !rest.is_empty() {
        let turn = &rest[..rest.windows(2).position(|pair| pair == b"~~").unwrap_or(rest.len())];
        turn.chunks(segment_len).for_each(|segment| _ = talk.send(side, ACK, segment));
        talk.packets.extend((side == 0 && turn.len() < 1400).then(|| udp_to(53, turn)));
        (side, rest) = (1 - side, rest.get(turn.len() + 2..).unwrap_or_default());
    }
    inspect(&EVERY_BUFFER, &pcap(RAW, &talk.close()), dialogue.len().is_multiple_of(61));
});
