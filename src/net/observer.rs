//! What the flow tracker tells whoever inspects the traffic.

use super::app::{App, Message, TlsProgress};
use super::{Endpoints, FlowId, Headers};

/// Where and when something was seen. After a gap or at a flow's end, `number` is the packet that
/// released the data, and the rest describes the data's own direction.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Context {
    pub endpoints: Endpoints,
    pub number: u64,
    pub time: u64,
    /// Fragments and packets without a readable transport header have none.
    pub flow: Option<FlowId>,
    pub side: u8,
    pub to_server: bool,
    pub established: bool,
    pub rebuilt: bool,
    /// How many tunnels lie around it.
    pub depth: u8,
    /// Whether the flow is being forgotten, so that `number` is some other flow's packet.
    pub closing: bool,
    pub app: App,
    pub tls: TlsProgress,
    /// The stream sizes of the client and the server.
    pub sizes: [u32; 2],
    pub age_seconds: u32,
}

/// How some bytes relate to their direction's stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    /// They stand alone, as a datagram does, after this many bytes in their direction.
    Alone(u64),
    /// They are the stream's bytes from this offset on. A jump in the offset is a gap.
    Stream(u64),
    /// The stream has them from elsewhere, or will be given them later.
    Copy,
    /// They are ciphertext.
    Encrypted,
}

/// A packet, a piece of a stream, or both at once, as a segment that arrives in order is.
pub(crate) struct Data<'a> {
    /// Present if `bytes` is the whole payload of a packet.
    pub headers: Option<Headers<'a>>,
    pub bytes: &'a [u8],
    pub place: Place,
}

pub(crate) trait Observer {
    fn data(&mut self, context: &Context, data: Data<'_>);

    /// This direction has finished speaking for now: the peer answers, or the stream breaks or ends.
    fn pause(&mut self, _context: &Context) {}

    /// Follows the data that completed it.
    fn message(&mut self, _context: &Context, _message: &Message, _body: &[u8]) {}

    /// This direction has ended.
    fn stream_breaks(&mut self, _context: &Context) {}

    /// Both streams have ended; what was kept of them can go.
    fn streams_ended(&mut self, _flow: FlowId) {}

    /// The flow is forgotten, and its id may be used again.
    fn close(&mut self, flow: FlowId);
}
