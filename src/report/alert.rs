//! Alerts as fast.log lines, as EVE JSON, or counted.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::Write;
use std::net::IpAddr;

use super::escape::{json_string, number, tsv_field};
use crate::net::NANOS;
use crate::rules::{Action, Match, Rule};

/// How alerts are written. Times are in UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum AlertFormat {
    /// The line of Suricata's fast.log.
    #[default]
    Fast,
    /// An EVE alert a line.
    Json,
    /// A header, then `file sid count msg` for each rule that fired in each file.
    Count,
}

/// Year, month, day, hour, minute, second and microsecond.
pub(super) fn civil(time: u64) -> [u64; 7] {
    let (days, seconds) = (time / NANOS / 86_400, time / NANOS % 86_400);
    // Counted from 1 March of year 0, a leap day is the last of its year.
    let (era, day) = ((days + 719_468) / 146_097, (days + 719_468) % 146_097);
    let year = (day - day / 1460 + day / 36_524 - day / 146_096) / 365;
    let day = day - (365 * year + year / 4 - year / 100);
    let month = (5 * day + 2) / 153;
    let date =
        [era * 400 + year + u64::from(month >= 10), (month + 2) % 12 + 1, day - (153 * month + 2) / 5 + 1];
    [date[0], date[1], date[2], seconds / 3600, seconds / 60 % 60, seconds % 60, time % NANOS / 1000]
}

/// Appends a time as EVE writes it, with its quotes. Writing to a vector cannot fail.
pub(crate) fn json_time(out: &mut Vec<u8>, time: u64) {
    let [year, month, day, hour, minute, second, micros] = civil(time);
    _ = write!(out, r#""{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{micros:06}+0000""#);
}

/// Suricata writes every digit of an IPv6 address, and filters have come to rely on it.
fn address(ip: IpAddr) -> String {
    match ip {
        IpAddr::V4(ip) => ip.to_string(),
        IpAddr::V6(ip) => ip.segments().map(|group| format!("{group:04x}")).join(":"),
    }
}

pub(crate) struct AlertWriter<'a> {
    format: AlertFormat,
    rules: &'a [Rule],
    /// By sid and rule.
    counts: BTreeMap<(u32, u32), u64>,
}

impl<'a> AlertWriter<'a> {
    pub fn new(format: AlertFormat, rules: &'a [Rule]) -> Self {
        Self { format, rules, counts: BTreeMap::new() }
    }

    pub fn header(&self) -> &'static [u8] {
        if self.format == AlertFormat::Count { b"file\tsid\tcount\tmsg\n" } else { b"" }
    }

    pub fn write(&mut self, alert: &Match, file: &[u8], out: &mut Vec<u8>) {
        let rule = &self.rules[alert.rule as usize];
        match self.format {
            AlertFormat::Fast => fast(alert, rule, out),
            AlertFormat::Json => eve(alert, rule, file, out),
            AlertFormat::Count => *self.counts.entry((rule.sid, alert.rule)).or_default() += 1,
        }
    }

    pub fn end_file(&mut self, file: &[u8], out: &mut Vec<u8>) {
        for ((sid, rule), count) in std::mem::take(&mut self.counts) {
            tsv_field(out, file);
            _ = write!(out, "\t{sid}\t{count}\t");
            tsv_field(out, self.rules[rule as usize].message.as_bytes());
            out.push(b'\n');
        }
    }
}

fn fast(alert: &Match, rule: &Rule, out: &mut Vec<u8>) {
    let [year, month, day, hour, minute, second, micros] = civil(alert.time);
    let action = if rule.action == Action::Drop { "[wDrop] " } else { "" };
    let Rule { gid, sid, rev, priority, .. } = rule;
    _ = write!(out, "{month:02}/{day:02}/{year}-{hour:02}:{minute:02}:{second:02}.{micros:06}  {action}");
    let one_line = |text: &str| text.replace(char::is_control, " ");
    let (message, category) =
        (one_line(&rule.message), one_line(rule.category.as_deref().unwrap_or("(null)")));
    _ = write!(
        out,
        "[**] [{gid}:{sid}:{rev}] {message} [**] [Classification: {category}] [Priority: {priority}] "
    );
    let sockets = alert.endpoints.sockets();
    let [from, to] = sockets.map(|socket| address(socket.ip()));
    let [from_port, to_port] =
        alert.icmp.map_or(sockets.map(|socket| socket.port()), |icmp| icmp.map(u16::from));
    _ = writeln!(out, "{{{}}} {from}:{from_port} -> {to}:{to_port}", alert.endpoints.protocol_name());
}

fn eve(alert: &Match, rule: &Rule, file: &[u8], out: &mut Vec<u8>) {
    out.extend_from_slice(br#"{"timestamp":"#);
    json_time(out, alert.time);
    // 51 bits survive a reader that keeps numbers as doubles.
    let flow = BuildHasherDefault::<DefaultHasher>::default().hash_one(alert.endpoints.sent_by(0)) >> 13;
    _ = write!(out, r#","flow_id":{flow},"pcap_cnt":{},"event_type":"alert""#, alert.number);
    for (name, socket) in ["src", "dest"].into_iter().zip(alert.endpoints.sockets()) {
        _ = write!(out, r#","{name}_ip":"{}","{name}_port":{}"#, address(socket.ip()), socket.port());
    }
    _ = write!(out, r#","proto":"{}""#, alert.endpoints.protocol_name());
    if let Some([kind, code]) = alert.icmp {
        _ = write!(out, r#","icmp_type":{kind},"icmp_code":{code}"#);
    }
    if let Some(transaction) = alert.transaction {
        out.extend_from_slice(br#","tx_id":"#);
        number(out, transaction.wrapping_sub(1));
    }
    let Rule { gid, sid, rev, priority, .. } = rule;
    _ = write!(
        out,
        r#","alert":{{"action":"allowed","gid":{gid},"signature_id":{sid},"rev":{rev},"signature":"#
    );
    json_string(out, rule.message.as_bytes());
    out.extend_from_slice(br#","category":"#);
    json_string(out, rule.category.as_deref().unwrap_or_default().as_bytes());
    _ = write!(out, r#","severity":{priority}"#);
    metadata(&rule.metadata, out);
    out.push(b'}');
    if let Some(name) = alert.app.name() {
        _ = write!(out, r#","app_proto":"{name}""#);
    }
    if let Some(to_server) = alert.to_server {
        _ = write!(out, r#","direction":"{}""#, if to_server { "to_server" } else { "to_client" });
    }
    out.extend_from_slice(br#","pcap_filename":"#);
    json_string(out, file);
    out.extend_from_slice(b"}\n");
}

/// Each key with the list of its values.
fn metadata(text: &str, out: &mut Vec<u8>) {
    let mut pairs: Vec<_> = text.split(',').filter_map(|pair| pair.trim().split_once(' ')).collect();
    pairs.sort_by_key(|pair| pair.0);
    for (index, pairs) in pairs.chunk_by(|a, b| a.0 == b.0).enumerate() {
        out.extend_from_slice(if index == 0 { br#","metadata":{"# } else { b"," });
        json_string(out, pairs[0].0.as_bytes());
        for (index, (_, value)) in pairs.iter().enumerate() {
            out.extend_from_slice(if index == 0 { b":[" } else { b"," });
            json_string(out, value.trim().as_bytes());
        }
        out.push(b']');
    }
    out.extend((!pairs.is_empty()).then_some(b'}'));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_right_around_leap_days() {
        assert_eq!(civil(0), [1970, 1, 1, 0, 0, 0, 0]);
        assert_eq!(civil(951_868_799 * NANOS + 999_999_999), [2000, 2, 29, 23, 59, 59, 999_999]);
        assert_eq!(civil(4_107_542_400 * NANOS), [2100, 3, 1, 0, 0, 0, 0]);
    }
}
