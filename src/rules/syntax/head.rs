//! The words before a rule's options.

use super::values::{split_word, unexpected};
use super::variables::Kind;
use super::{Parsed, Parser, text};
use crate::net::app::App;
use crate::net::protocol;
use crate::rules::header::{Header, Transport};
use crate::rules::rule::{Action, Scope};

#[derive(Clone, Copy)]
pub(super) struct Head {
    pub action: Action,
    pub header: u32,
    pub app: Option<App>,
    /// What `tcp-pkt` and `tcp-stream` ask for.
    pub scope: Option<Scope>,
}

impl Parser {
    pub(super) fn head(&mut self, text: &str) -> Parsed<Head> {
        if let Some(&head) = self.heads.get(text) {
            return Ok(head);
        }
        let (action, rest) = split_word(text);
        let action = match &action.to_ascii_lowercase()[..] {
            "pass" => Action::Pass,
            "alert" | "log" => Action::Alert,
            known if text::ACTIONS.contains(&known) => Action::Drop,
            _ => return unexpected(action, "a rule action"),
        };
        let (name, rest) = split_word(rest);
        let tcp = Transport::TCP;
        let (transport, app, scope) = match &name.to_ascii_lowercase()[..] {
            "ip" | "pkthdr" | "file" => (Transport::Any, None, None),
            "ipv4" | "ip4" => (Transport::Ipv4, None, None),
            "ipv6" | "ip6" => (Transport::Ipv6, None, None),
            "tcp" => (tcp, None, None),
            "tcp-pkt" => (tcp, None, Some(Scope::Packet)),
            "tcp-stream" => (tcp, None, Some(Scope::Stream)),
            "udp" => (Transport::Only(protocol::UDP), None, None),
            "sctp" => (Transport::Only(protocol::SCTP), None, None),
            "icmp" => (Transport::Icmp, None, None),
            "icmpv4" => (Transport::Only(protocol::ICMP), None, None),
            "icmpv6" => (Transport::Only(protocol::ICMPV6), None, None),
            other => match App::named(other) {
                Some(app @ (App::Http | App::Tls | App::Ftp | App::Smtp | App::Ssh | App::Smb)) => {
                    (tcp, Some(app), None)
                }
                Some(app) => (Transport::Any, Some(app), None),
                None => return unexpected(name, "a supported protocol"),
            },
        };
        let [source, source_port, arrow, destination, destination_port] = match words(rest)[..] {
            [] => ["any", "any", "->", "any", "any"],
            ref words => {
                words.try_into().map_err(|_| "it is not `action protocol address port -> address port`")?
            }
        };
        if !matches!(arrow, "->" | "<>") {
            return unexpected(arrow, "`->` or `<>`");
        }
        let variables = &mut self.variables;
        let addresses =
            [variables.set(source, Kind::Addresses)?, variables.set(destination, Kind::Addresses)?];
        let ports = [variables.set(source_port, Kind::Ports)?, variables.set(destination_port, Kind::Ports)?];
        let ports = ports.map(|set| Some(set).filter(|set| set.size() <= Kind::Ports.max()));
        let head = Head { action, header: self.headers.len() as u32, app, scope };
        self.headers.push(Header { transport, addresses, ports, both_ways: arrow == "<>" });
        self.heads.insert(text.to_owned(), head);
        Ok(head)
    }
}

/// Splits at the white space that no brackets enclose.
fn words(text: &str) -> Vec<&str> {
    let (mut depth, mut previous) = (0i64, ' ');
    let words = text.split(|letter: char| {
        depth += i64::from(letter == '[') - i64::from(letter == ']');
        std::mem::replace(&mut previous, letter) != '!' && letter.is_whitespace() && depth <= 0
    });
    words.filter(|word| !word.is_empty()).collect()
}
