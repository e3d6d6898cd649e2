//! Keywords that look at, or leave, state: `flow`, the bits and counters, and rate limits.

use super::Parsed;
use super::builder::Builder;
use super::values::{compare, list, number, ordering, split_word, unexpected, unquote};
use crate::rules::matching::Check;
use crate::rules::rule::{FlowChange, FlowTest, HostBit, HostBitOp, Rate, RateKind, Scope, Track};

impl Builder<'_> {
    pub(super) fn state_option(&mut self, name: &str, value: &str) -> Parsed<bool> {
        match name {
            "flow" => list(value).try_for_each(|word| self.flow(word))?,
            "flowbits" => self.flowbits(unquote(value))?,
            "flowint" => self.flowint(value)?,
            "xbits" | "hostbits" => self.host_bits(value)?,
            "threshold" => self.rate(None, value)?,
            "detection_filter" => self.rate(Some(RateKind::DetectionFilter), value)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn direct(&mut self, to_server: bool) -> Parsed<()> {
        match self.rule.to_server.replace(to_server) {
            Some(earlier) if earlier != to_server => Err("the rule asks for both directions at once".into()),
            _ => Ok(()),
        }
    }

    fn flow(&mut self, word: &str) -> Parsed<()> {
        match &word.to_ascii_lowercase()[..] {
            "to_server" | "from_client" => return self.direct(true),
            "to_client" | "from_server" => return self.direct(false),
            "established" => self.rule.established = Some(true),
            "not_established" => self.rule.established = Some(false),
            "stateless" => {}
            "only_stream" => self.scope = Some(Scope::Stream),
            "no_stream" => self.scope = Some(Scope::Packet),
            "only_frag" => self.rule.checks.push(Check::Rebuilt(true)),
            "no_frag" => self.rule.checks.push(Check::Rebuilt(false)),
            _ => return unexpected(word, "a flow condition"),
        }
        self.has_flow_option = true;
        Ok(())
    }

    fn flowbits(&mut self, value: &str) -> Parsed<()> {
        let mut words = list(value);
        let (command, names) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        if command == "noalert" {
            self.rule.silent = true;
            return Ok(());
        }
        // A group's name matters only to the commands that work on whole groups.
        if matches!(names, "all" | "any") && words.next().is_some() {
            return Err("groups of flowbits are not supported".into());
        }
        let bits = names.split(['|', '&']).map(|name| self.parser.name('b', name.trim()));
        let bits = bits.collect::<Parsed<Vec<_>>>()?;
        let change = match command {
            "set" => FlowChange::Set(1),
            "unset" => FlowChange::Unset,
            "toggle" => FlowChange::Toggle,
            "isset" | "isnotset" => {
                let groups = bits.chunks(if names.contains('|') { bits.len() } else { 1 });
                self.rule
                    .flow_tests
                    .extend(groups.map(|bits| FlowTest::Any(bits.to_vec(), command == "isset")));
                return Ok(());
            }
            _ => return unexpected(command, "a supported flowbits command"),
        };
        self.rule.flow_changes.extend(bits.into_iter().map(|bit| (bit, change)));
        Ok(())
    }

    fn flowint(&mut self, value: &str) -> Parsed<()> {
        let mut words = list(value);
        let [name, operator, operand] = [(); 3].map(|()| words.next().unwrap_or_default());
        let name = self.parser.name('i', name)?;
        let (tests, changes) = (&mut self.rule.flow_tests, &mut self.rule.flow_changes);
        match operator {
            "isset" | "notset" | "isnotset" => tests.push(FlowTest::Any(vec![name], operator == "isset")),
            "=" => changes.push((name, FlowChange::Set(number(operand)?))),
            "+" => changes.push((name, FlowChange::Add(number::<u32>(operand)?.into()))),
            "-" => changes.push((name, FlowChange::Add(-i64::from(number::<u32>(operand)?)))),
            _ if operand.starts_with(char::is_alphabetic) => {
                tests.push(FlowTest::Order(name, self.parser.name('i', operand)?, ordering(operator)?));
            }
            _ => tests.push(FlowTest::Number(name, compare(&format!("{operator}{operand}"), false)?)),
        }
        Ok(())
    }

    fn host_bits(&mut self, value: &str) -> Parsed<()> {
        let mut words = list(value);
        let op = match words.next().unwrap_or_default() {
            "noalert" => {
                self.rule.silent = true;
                return Ok(());
            }
            "isset" => HostBitOp::IsSet,
            "isnotset" => HostBitOp::IsNotSet,
            "set" => HostBitOp::Set,
            "unset" => HostBitOp::Unset,
            "toggle" => HostBitOp::Toggle,
            other => return unexpected(other, "a command"),
        };
        let name = self.parser.name('x', words.next().unwrap_or_default())?;
        let mut bit = HostBit { op, name, track: Track::Source, seconds: 30 };
        for item in words {
            match split_word(item) {
                ("track", "ip_src") | ("src", "") => bit.track = Track::Source,
                ("track", "ip_dst") | ("dst", "") => bit.track = Track::Destination,
                ("track", "ip_pair") => bit.track = Track::Pair,
                ("expire", seconds) => bit.seconds = number::<u32>(seconds)?.into(),
                _ => return unexpected(item, "`track ip_src|ip_dst|ip_pair` or `expire N`"),
            }
        }
        self.rule.host_bits.push(bit);
        Ok(())
    }

    fn rate(&mut self, mut kind: Option<RateKind>, value: &str) -> Parsed<()> {
        let (mut track, mut count, mut seconds) = (None, None, None);
        for item in list(unquote(value)) {
            match split_word(item) {
                ("type", "limit") => kind = Some(RateKind::Limit),
                ("type", "threshold") => kind = Some(RateKind::Threshold),
                ("type", "both") => kind = Some(RateKind::Both),
                ("track", "by_src") => track = Some(Track::Source),
                ("track", "by_dst") => track = Some(Track::Destination),
                ("track", "by_both") => track = Some(Track::Pair),
                ("track", "by_flow") => track = Some(Track::Flow),
                ("track", "by_rule") => track = Some(Track::Rule),
                ("count", text) => count = Some(number::<u32>(text)?.into()),
                ("seconds", text) => seconds = Some(number::<u32>(text)?.into()),
                _ => return unexpected(item, "a type, track, count or seconds"),
            }
        }
        let (Some(kind), Some(track), Some(count), Some(seconds)) = (kind, track, count, seconds) else {
            return Err("it lacks its type, track, count or seconds".into());
        };
        // A detection filter decides whether the rule matches at all, so it comes before a threshold.
        let at = if kind == RateKind::DetectionFilter { 0 } else { self.rule.rates.len() };
        self.rule.rates.insert(at, Rate { kind, track, count, seconds });
        Ok(())
    }
}
