//! One flow: who is the client, and how its bytes reach the observer and the application parser.

use super::app::{self, Application, Message, Output};
use super::flow_table::Class;
use super::tcp::{Connection, Phase};
use super::{
    Context, Data, Endpoints, FlowId, Headers, Loss, NANOS, Observer, Place, Settings, Tally, protocol,
};

/// What a flow needs from the tracker while it handles one packet.
pub(super) struct Visit<'a> {
    pub id: FlowId,
    pub number: u64,
    pub settings: &'a Settings,
    pub observer: &'a mut dyn Observer,
    pub message: &'a mut Message,
    pub tally: &'a mut Tally,
}

/// Arrays are indexed by side.
pub(super) struct Flow {
    /// The tuple as side 0 sends it.
    pub key: Endpoints,
    pub client: usize,
    pub seen: [bool; 2],
    /// The offset after the last bytes that were handed on.
    pub delivered: [u64; 2],
    /// Whether that side has sent bytes since its last pause.
    speaking: [bool; 2],
    pub tcp: Connection,
    pub app: Application,
    first_seen: u64,
    pub last_seen: u64,
    pub rebuilt: bool,
    pub depth: u8,
    pub closing: bool,
    /// Its share of its table's cost.
    pub charged: usize,
}

impl Flow {
    pub fn new(key: Endpoints, client: usize, time: u64) -> Self {
        Self {
            key,
            client,
            seen: [false; 2],
            delivered: [0; 2],
            speaking: [false; 2],
            tcp: Connection::default(),
            app: Application::default(),
            first_seen: time,
            last_seen: time,
            rebuilt: false,
            depth: 0,
            closing: false,
            charged: 0,
        }
    }

    pub fn class(&self) -> Class {
        match self.tcp.phase {
            _ if self.key.protocol != protocol::TCP => Class::Datagram,
            _ if self.tcp.closed => Class::Closed,
            Phase::Established if self.tcp.saw_syn => Class::Stream,
            _ if self.tcp.has_data() => Class::Stream,
            _ => Class::HalfOpen,
        }
    }

    /// The bytes that it and the observer hold for its streams.
    pub fn cost(&self, settings: &Settings) -> usize {
        if self.key.protocol != protocol::TCP {
            return 0;
        }
        let kept = |side: usize| self.delivered[side].min(settings.history as u64) as usize;
        self.tcp.cost() + self.app.cost() + if self.tcp.closed { 0 } else { kept(0) + kept(1) }
    }

    pub fn context(&self, visit: &Visit<'_>, side: usize) -> Context {
        let to_server = side == self.client;
        let size = |side: usize| self.tcp.streams[side].size().min(u32::MAX.into()) as u32;
        Context {
            endpoints: if side == 0 { self.key } else { self.key.reversed() },
            number: visit.number,
            time: self.last_seen,
            flow: Some(visit.id),
            side: side as u8,
            to_server,
            established: match self.key.protocol {
                protocol::TCP => self.tcp.phase == Phase::Established,
                _ => self.seen == [true; 2],
            },
            rebuilt: self.rebuilt,
            depth: self.depth,
            closing: self.closing,
            app: self.app.protocol(),
            tls: self.app.tls(to_server),
            sizes: [size(self.client), size(1 - self.client)],
            age_seconds: (self.last_seen.saturating_sub(self.first_seen) / NANOS) as u32,
        }
    }

    pub fn datagram(&mut self, visit: &mut Visit<'_>, side: usize, headers: Headers<'_>, bytes: &[u8]) {
        let parse =
            self.key.protocol == protocol::UDP && visit.settings.fields.is_some() && !bytes.is_empty();
        if parse {
            self.app.detect_datagram(bytes, &self.key);
        }
        if self.seen == [false; 2] && app::is_reply(self.app.protocol(), &self.key, headers, bytes) {
            self.client = 1 - side;
        }
        self.seen[side] = true;
        let place = Place::Alone(self.delivered[side]);
        self.delivered[side] += bytes.len() as u64;
        let context = self.context(visit, side);
        visit.observer.data(&context, Data { headers: Some(headers), bytes, place });
        if parse {
            self.app.datagram(bytes, &mut output(visit, context));
        }
    }

    /// Hands on the stream's next bytes; `headers` if they are all of the present packet.
    pub fn deliver(
        &mut self,
        visit: &mut Visit<'_>,
        side: usize,
        offset: u64,
        bytes: &[u8],
        headers: Option<Headers<'_>>,
    ) {
        self.pause(visit, 1 - side);
        let parse = visit.settings.fields.is_some();
        if offset > self.delivered[side] {
            self.pause(visit, side);
            visit.tally.count(Loss::Gaps);
            self.app.gap(offset - self.delivered[side], &mut output(visit, self.context(visit, side)));
        }
        self.delivered[side] = offset + bytes.len() as u64;
        let turn = !std::mem::replace(&mut self.speaking[side], true);
        let mut place = Place::Stream(offset);
        if parse {
            let mut output = output(visit, self.context(visit, side));
            if self.app.preview(bytes, turn, &mut output) && output.settings.skip_encrypted {
                place = Place::Encrypted;
            }
        }
        let context = self.context(visit, side);
        visit.observer.data(&context, Data { headers, bytes, place });
        if parse {
            self.app.feed(bytes, &mut output(visit, context));
            if self.app.is_between_messages(context.to_server) {
                self.pause(visit, side);
            }
        }
    }

    pub fn pause(&mut self, visit: &mut Visit<'_>, side: usize) {
        if std::mem::take(&mut self.speaking[side]) {
            visit.observer.pause(&self.context(visit, side));
        }
    }

    /// Hands on the waiting segments that start no later than the stream's end or `give_up_to`.
    pub fn release(&mut self, visit: &mut Visit<'_>, side: usize, give_up_to: u64) {
        while let Some((offset, bytes)) = self.tcp.streams[side].pop(give_up_to) {
            self.deliver(visit, side, offset, &bytes, None);
        }
    }

    pub fn end_stream(&mut self, visit: &mut Visit<'_>, side: usize) {
        if self.delivered[side] > 0 {
            self.app.end(&mut output(visit, self.context(visit, side)));
            self.pause(visit, side);
            if self.closing || self.tcp.streams[side].has_ended() {
                visit.observer.stream_breaks(&self.context(visit, side));
            }
        }
    }

    /// Hands on all that is still held.
    pub fn end_streams(&mut self, visit: &mut Visit<'_>) {
        if self.key.protocol == protocol::TCP {
            for side in [self.client, 1 - self.client] {
                self.release(visit, side, u64::MAX);
                self.end_stream(visit, side);
            }
        }
    }
}

fn output<'a>(visit: &'a mut Visit<'_>, context: Context) -> Output<'a> {
    Output {
        context,
        settings: visit.settings,
        observer: visit.observer,
        message: visit.message,
        tally: visit.tally,
    }
}
