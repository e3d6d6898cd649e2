//! The `pcre` keyword, on PCRE2 under a match limit.

use std::sync::OnceLock;

use pcre2::bytes::{Regex, RegexBuilder};

#[derive(Debug)]
pub(crate) struct Pcre {
    /// With its flags and its limit spelled inside it.
    source: String,
    /// Most expressions never run, so the costly machine code is made on first use.
    compiled: OnceLock<Option<Box<Regex>>>,
    pub negated: bool,
    pub relative: bool,
    /// Whether it may test for the subject's start.
    pub anchored: bool,
    /// Whether it may test for the subject's end, or for the absence of what follows.
    pub looks_ahead: bool,
}

impl Pcre {
    /// `flags` may hold any of `ismxAEGR`; other letters are the caller's.
    pub fn new(pattern: &str, flags: &str, negated: bool, limit: u32) -> Result<Self, String> {
        let (mut body, mut anchored, mut looks_ahead) =
            (String::new(), flags.contains('A'), pattern.contains("(?!"));
        let (mut letters, mut in_class) = (pattern.chars().peekable(), false);
        while let Some(letter) = letters.next() {
            body.push(letter);
            match letter {
                '\\' => {
                    let escaped = letters.next();
                    anchored |= escaped == Some('A');
                    looks_ahead |= matches!(escaped, Some('z' | 'Z'));
                    body.extend(escaped);
                }
                '[' if !in_class => {
                    in_class = true;
                    body.extend(letters.next_if_eq(&'^'));
                    body.extend(letters.next_if_eq(&']'));
                }
                ']' => in_class = false,
                '^' if !in_class => anchored = true,
                '$' if !in_class => {
                    looks_ahead = true;
                    if flags.contains('E') && !flags.contains('m') {
                        body.pop();
                        body.push_str("\\z");
                    }
                }
                _ => {}
            }
        }
        if flags.contains('A') {
            body = format!("\\A(?:{body}{})", if flags.contains('x') { "\n" } else { "" });
        }
        let inline: String = flags.chars().filter(|flag| "ismxG".contains(*flag)).collect();
        let inline = if inline.is_empty() { inline } else { format!("(?{})", inline.replace('G', "U")) };
        let source = format!("(*LIMIT_MATCH={limit}){inline}{body}");
        if let Err(error) = RegexBuilder::new().build(&source) {
            return Err(error.to_string().rsplit(": ").next().unwrap_or_default().to_owned());
        }
        Ok(Self {
            source,
            compiled: OnceLock::new(),
            negated,
            relative: flags.contains('R'),
            anchored,
            looks_ahead,
        })
    }

    fn regex(&self) -> Option<&Regex> {
        let build = || {
            RegexBuilder::new().jit_if_available(true).max_jit_stack_size(Some(1 << 20)).build(&self.source)
        };
        self.compiled.get_or_init(|| build().ok().map(Box::new)).as_deref()
    }

    /// The start and end of the first match at or after `from`, or `Err` if a limit stopped the search.
    pub fn find(&self, text: &[u8], from: usize) -> Result<Option<(usize, usize)>, ()> {
        let found = self.regex().ok_or(())?.find_at(text, from).map_err(drop)?;
        Ok(found.map(|found| (found.start(), found.end())))
    }

    /// What the first group captures.
    pub fn capture<'a>(&self, text: &'a [u8]) -> Result<Option<&'a [u8]>, ()> {
        let groups = self.regex().ok_or(())?.captures(text).map_err(drop)?;
        Ok(groups.and_then(|groups| groups.get(1)).map(|group| group.as_bytes()))
    }
}

impl PartialEq for Pcre {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}
