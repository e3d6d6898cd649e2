//! Address and port lists, and the variables in them.

use std::net::IpAddr;
use std::sync::Arc;

use hashbrown::HashMap;

use super::Parsed;
use super::values::{negation, number, unexpected, unquote};
use crate::error::excerpt;
use crate::net::address_number;
use crate::rules::ranges::RangeSet;

const MAX_NESTING: usize = 64;

const DEFAULTS: [(&str, &str); 16] = [
    ("HOME_NET", "[192.168.0.0/16,10.0.0.0/8,172.16.0.0/12]"),
    ("EXTERNAL_NET", "!$HOME_NET"),
    ("AIM_SERVERS", "$EXTERNAL_NET"),
    (
        "HTTP_SERVERS SMTP_SERVERS SQL_SERVERS DNS_SERVERS TELNET_SERVERS SIP_SERVERS FTP_SERVERS SSH_SERVERS \
         SNMP_SERVERS DC_SERVERS DNP3_SERVER DNP3_CLIENT MODBUS_CLIENT MODBUS_SERVER ENIP_CLIENT ENIP_SERVER",
        "$HOME_NET",
    ),
    ("HTTP_PORTS", "80"),
    ("SHELLCODE_PORTS", "!80"),
    ("ORACLE_PORTS", "1521"),
    ("SSH_PORTS", "22"),
    ("DNP3_PORTS", "20000"),
    ("MODBUS_PORTS", "502"),
    ("FILE_DATA_PORTS", "[$HTTP_PORTS,110,143]"),
    ("FTP_PORTS", "21"),
    ("GENEVE_PORTS", "6081"),
    ("VXLAN_PORTS", "4789"),
    ("TEREDO_PORTS", "3544"),
    ("SIP_PORTS", "[5060,5061,5600]"),
];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Addresses,
    Ports,
}

impl Kind {
    pub fn max(self) -> u128 {
        if self == Self::Ports { u16::MAX.into() } else { u128::MAX }
    }
}

/// The caller's values win over a file's, and those over the defaults.
#[derive(Clone, Default)]
pub(crate) struct Variables {
    fixed: HashMap<String, String>,
    defined: HashMap<String, String>,
    resolved: HashMap<(Kind, String), Arc<RangeSet>>,
}

impl Variables {
    /// Sets a variable for good. Its value must be a list of addresses or of ports.
    pub fn fix(&mut self, name: &str, value: &str) {
        self.fixed.insert(name.trim().trim_start_matches('$').to_owned(), unquote(value).to_owned());
    }

    /// Checks the fixed values that name no other variable, which a file may yet define.
    pub fn check_fixed(&mut self) -> Parsed<()> {
        let mut fixed: Vec<_> =
            self.fixed.clone().into_iter().filter(|(_, value)| !value.contains('$')).collect();
        fixed.sort();
        for (name, value) in fixed {
            let kinds = if name.contains("PORT") {
                [Kind::Addresses, Kind::Ports]
            } else {
                [Kind::Ports, Kind::Addresses]
            };
            let parsed = self.set(&value, kinds[0]).or_else(|_| self.set(&value, kinds[1]));
            parsed.map_err(|problem| format!("variable {}: {problem}", excerpt(name.as_bytes())))?;
        }
        Ok(())
    }

    pub(super) fn define(&mut self, name: &str, value: &str) -> Parsed<()> {
        if value.trim().is_empty() {
            return Err("a variable needs a name and a value".into());
        }
        self.defined.insert(name.to_owned(), unquote(value).to_owned());
        self.resolved.clear();
        Ok(())
    }

    fn value(&self, name: &str) -> Option<&str> {
        let default = || match name {
            // The usual `!$HOME_NET` would leave nothing.
            "EXTERNAL_NET" if self.value("HOME_NET") == Some("any") => Some("any"),
            _ => DEFAULTS.iter().find(|(names, _)| names.split(' ').any(|it| it == name)).map(|it| it.1),
        };
        self.fixed.get(name).or(self.defined.get(name)).map(String::as_str).or_else(default)
    }

    pub(super) fn set(&mut self, text: &str, kind: Kind) -> Parsed<Arc<RangeSet>> {
        let set = self.list(text, kind, 0)?;
        if set.ranges().is_empty() {
            Err(format!("`{}` matches nothing", excerpt(text.as_bytes())))
        } else {
            Ok(set)
        }
    }

    /// A list holds what its plain items hold, or everything if it has none, less its negated items.
    fn list(&mut self, text: &str, kind: Kind, depth: usize) -> Parsed<Arc<RangeSet>> {
        if depth > MAX_NESTING {
            return Err(format!(
                "lists and variables nest more than {MAX_NESTING} deep, or refer to themselves"
            ));
        }
        let (mut included, mut excluded, mut any_plain) = (Vec::new(), Vec::new(), false);
        for item in items(text)? {
            let (negated, item) = negation(item);
            any_plain |= !negated;
            let ranges = if negated { &mut excluded } else { &mut included };
            let inner = if let Some(inside) = item.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
                self.list(inside, kind, depth + 1)?
            } else if let Some(name) = item.strip_prefix('$') {
                self.variable(name.trim_matches(['(', ')']), kind, depth)?
            } else {
                ranges.push(range(item, kind)?);
                continue;
            };
            if item.len() == text.len() {
                return Ok(inner);
            }
            ranges.extend_from_slice(inner.ranges());
        }
        let included = RangeSet::new(if any_plain { included } else { vec![(0, kind.max())] });
        Ok(Arc::new(if excluded.is_empty() {
            included
        } else {
            included.without(&RangeSet::new(excluded), kind.max())
        }))
    }

    fn variable(&mut self, name: &str, kind: Kind, depth: usize) -> Parsed<Arc<RangeSet>> {
        let key = (kind, name.to_owned());
        if let Some(set) = self.resolved.get(&key) {
            return Ok(set.clone());
        }
        let undefined =
            || format!("the variable ${} is not defined; set it with --var", excerpt(name.as_bytes()));
        let value = self.value(name).ok_or_else(undefined)?.to_owned();
        let set = self.list(&value, kind, depth + 1)?;
        self.resolved.insert(key, set.clone());
        Ok(set)
    }
}

/// Splits at the commas that no brackets enclose.
fn items(text: &str) -> Parsed<Vec<&str>> {
    let mut depth = 0i64;
    let items = text.split(|letter| {
        depth += i64::from(letter == '[') - i64::from(letter == ']');
        letter == ',' && depth == 0
    });
    let items: Vec<_> = items.filter(|item| !item.trim().is_empty()).collect();
    match depth {
        0 if items.is_empty() => Err("a list is empty".into()),
        0 => Ok(items),
        _ => Err("its brackets do not pair up".into()),
    }
}

fn range(text: &str, kind: Kind) -> Parsed<(u128, u128)> {
    let port =
        |text: &str, default: u16| if text.trim().is_empty() { Ok(default) } else { number::<u16>(text) };
    let found = match kind {
        _ if text.eq_ignore_ascii_case("any") => Some((0, kind.max())),
        Kind::Addresses => addresses(text),
        Kind::Ports => match text.split_once(':') {
            Some((low, high)) => port(low, 0).ok().zip(port(high, u16::MAX).ok()),
            None => number::<u16>(text).ok().map(|port| (port, port)),
        }
        .map(|(low, high)| (low.into(), high.into())),
    };
    let wanted = if kind == Kind::Ports { "a port or a range of ports" } else { "an address or a network" };
    found.filter(|(low, high)| low <= high).map_or_else(|| unexpected(text, wanted), Ok)
}

fn addresses(text: &str) -> Option<(u128, u128)> {
    let parse = |text: &str| text.trim().parse::<IpAddr>().ok();
    if let Some((low, high)) = text.split_once('-') {
        return Some((address_number(parse(low)?), address_number(parse(high)?)));
    }
    let (address, prefix) =
        text.split_once('/').map_or((text, None), |(address, prefix)| (address, Some(prefix)));
    let address = parse(address)?;
    let width: u32 = if address.is_ipv4() { 32 } else { 128 };
    let prefix = match prefix.map(|prefix| (prefix.parse::<u32>(), parse(prefix))) {
        None => width,
        Some((Ok(bits), _)) => bits,
        Some((_, Some(IpAddr::V4(mask)))) => mask.to_bits().leading_ones(),
        Some(_) => return None,
    };
    let hosts = !u128::MAX.unbounded_shl(width.checked_sub(prefix)?);
    Some((address_number(address) & !hosts, address_number(address) | hosts))
}
