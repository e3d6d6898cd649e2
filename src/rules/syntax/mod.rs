//! Reads rules in the syntax of Snort 2, Snort 3 and Suricata.

mod buffers;
mod builder;
mod bytes;
mod classes;
mod dialect;
mod finish;
mod head;
mod packet;
mod payload;
mod state;
mod text;
mod values;
mod variables;

use std::sync::Arc;

use hashbrown::HashMap;

pub use dialect::Dialect;
pub(super) use dialect::detect as detect_dialect;
pub(super) use text::{decode, options, statements};
pub(super) use variables::Variables;

use super::header::Header;
use super::rule::Rule;

/// What is wrong, in words. The caller adds the option, the line and the file.
type Parsed<T> = Result<T, String>;

/// What the rules of a set share.
pub(super) struct Parser {
    pub variables: Variables,
    pub headers: Vec<Header>,
    pub pcre_limit: u32,
    heads: HashMap<String, head::Head>,
    /// Numbers for the names of flowbits, flowints and xbits.
    names: HashMap<String, u32>,
    classes: HashMap<String, (Arc<str>, u32)>,
}

impl Parser {
    pub fn new(variables: Variables, pcre_limit: u32) -> Self {
        let (headers, heads, names) = Default::default();
        Self { variables, headers, pcre_limit, heads, names, classes: classes::standard() }
    }

    /// Reads a rule. A definition gives `None`.
    pub fn statement(&mut self, text: &str, dialect: Dialect) -> Parsed<Option<Rule>> {
        let (word, rest) = values::split_word(text);
        match word {
            "var" | "ipvar" | "portvar" => {
                let (name, value) = values::split_word(rest);
                self.variables.define(name, value.split('#').next().unwrap_or_default())?;
                self.heads.clear();
            }
            "config" if rest.starts_with("classification") => {
                let parts: Vec<_> = values::list(rest.split_once(':').map_or("", |parts| parts.1)).collect();
                let [name, description @ .., priority] = &parts[..] else {
                    return Err("a classification needs a name, a description and a priority".into());
                };
                self.classes
                    .insert((*name).to_owned(), (description.join(", ").into(), values::number(priority)?));
            }
            _ => return builder::parse(self, text, dialect).map(Some),
        }
        Ok(None)
    }

    fn name(&mut self, kind: char, name: &str) -> Parsed<u32> {
        if name.is_empty() {
            return Err("a name is missing".into());
        }
        let next = self.names.len() as u32;
        Ok(*self.names.entry(format!("{kind}{name}")).or_insert(next))
    }
}
