//! Turns one rule's options into a [`Rule`], keyword by keyword.

use super::values::{list, number, plain_text};
use super::{Dialect, Parsed, Parser, text};
use crate::error::excerpt;
use crate::net::app::App;
use crate::rules::matching::{Op, Transform};
use crate::rules::rule::{Buffer, Rule, Scope};

/// Each test is a level of recursion when the rule runs.
const MAX_OPTIONS: usize = 1000;

/// A buffer as a rule selected it.
#[derive(Clone, PartialEq)]
pub(super) struct Target {
    pub buffer: Buffer,
    pub transforms: Vec<Transform>,
    /// Tells apart selections of one buffer that have cursors of their own.
    pub instance: usize,
}

impl From<Buffer> for Target {
    fn from(buffer: Buffer) -> Self {
        Self { buffer, transforms: Vec::new(), instance: 0 }
    }
}

pub(super) struct Builder<'a> {
    pub parser: &'a mut Parser,
    pub dialect: Dialect,
    pub rule: Rule,
    pub scope: Option<Scope>,
    /// The sticky buffer.
    pub target: Target,
    pub ops: Vec<(Target, Op)>,
    pub variables: Vec<&'a str>,
    pub has_flow_option: bool,
    class_priority: Option<u32>,
}

pub(super) fn parse(parser: &mut Parser, text: &str, dialect: Dialect) -> Parsed<Rule> {
    let Some((head, body)) = text.split_once('(') else {
        return Err(format!("`{}` is not a rule", excerpt(text.as_bytes())));
    };
    let head = parser.head(head).map_err(|problem| format!("header: {problem}"))?;
    if !body.trim_end().ends_with(')') {
        return Err("the rule does not end with `)`".into());
    }
    let mut builder = Builder {
        parser,
        dialect,
        rule: Rule { action: head.action, header: head.header, app: head.app, gid: 1, ..Rule::default() },
        scope: head.scope,
        target: Buffer::Payload.into(),
        ops: Vec::new(),
        variables: Vec::new(),
        has_flow_option: false,
        class_priority: None,
    };
    for (index, (name, value)) in text::options(body).enumerate() {
        if index == MAX_OPTIONS {
            return Err(format!("it has more than {MAX_OPTIONS} options"));
        }
        let known = match name.bytes().any(|letter| letter.is_ascii_uppercase()) {
            _ if value.trim_start_matches(['!', ' ']).starts_with(text::CURLY_QUOTES) && name != "msg" => {
                Err("its quotes are curly; write straight ones".into())
            }
            true => builder.option(&name.to_ascii_lowercase(), value),
            false => builder.option(name, value),
        };
        match known {
            Ok(true) => {}
            Ok(false) => return Err(format!("unsupported keyword `{}`", excerpt(name.as_bytes()))),
            Err(problem) => return Err(format!("option `{name}`: {problem}")),
        }
    }
    if builder.rule.priority == 0 {
        builder.rule.priority = builder.class_priority.unwrap_or(3);
    }
    builder.finish()
}

impl<'a> Builder<'a> {
    /// Like each family's method, gives `false` for a keyword that is not its own.
    fn option(&mut self, name: &str, value: &'a str) -> Parsed<bool> {
        Ok(self.general_option(name, value)?
            || self.payload_option(name, value)?
            || self.state_option(name, value)?
            || self.buffer_option(name, value)?
            || self.byte_option(name, value)?
            || self.packet_option(name, value)?)
    }

    fn general_option(&mut self, name: &str, value: &str) -> Parsed<bool> {
        let rule = &mut self.rule;
        match name {
            // A lost quote would swallow the options after it.
            "msg" if value.starts_with('"') && !value.ends_with('"') => {
                return Err("its quotes do not pair up".into());
            }
            "msg" => rule.message = plain_text(value),
            "sid" => rule.sid = number(value)?,
            "gid" => rule.gid = number(value)?,
            "rev" => rule.rev = number(value)?,
            "priority" => rule.priority = number(value)?,
            "classtype" => {
                (rule.category, self.class_priority) = self.parser.classes.get(value).cloned().unzip()
            }
            "metadata" if rule.metadata.is_empty() => rule.metadata = value.to_owned(),
            "metadata" => rule.metadata.extend([",", value]),
            // A service that cannot be recognised never replaces the ports.
            "service" => {
                rule.services = list(value).map(|name| App::named(name).unwrap_or(App::Failed)).collect()
            }
            "noalert" => rule.silent = true,
            // These say what to log or to answer, or how to search: none decides a match.
            "reference" | "target" | "rem" | "tag" | "logto" | "session" | "resp" | "react" | "replace"
            | "prefilter" | "enable" => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Adds a test to the sticky buffer. A relative one that follows a modified content stays with that.
    pub fn push(&mut self, op: Op, relative: bool) {
        let follows = relative && self.target.buffer == Buffer::Payload && self.dialect != Dialect::Snort3;
        let target = self
            .ops
            .last()
            .map(|(target, _)| target)
            .filter(|it| follows && it.instance == self.target.instance);
        self.ops.push((target.unwrap_or(&self.target).clone(), op));
    }
}
