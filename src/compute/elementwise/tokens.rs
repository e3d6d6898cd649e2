//! The words of an expression.

use crate::error::{Error, Result, excerpt};

const MOST_TOKENS: usize = 1000;
/// Longer ones first.
const SYMBOLS: [&str; 22] = [
    "**", "//", "<<", ">>", "<=", ">=", "==", "!=", "+", "-", "*", "/", "%", "<", ">", "&", "|", "^", "~",
    "(", ")", ",",
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Token<'t> {
    Integer(i128),
    Float(f64),
    Name(&'t str),
    /// Punctuation, or `and`, `or` or `not`.
    Symbol(&'t str),
    End,
}

/// Tokens with their text and column. The last is `End`.
pub(super) struct Tokens<'t> {
    all: Vec<(Token<'t>, &'t str, usize)>,
    next: usize,
}

impl<'t> Tokens<'t> {
    pub fn new(text: &'t str) -> Result<Self> {
        let (mut all, mut rest, mut column) = (Vec::new(), text, 1);
        loop {
            column += rest.chars().take_while(|letter| letter.is_whitespace()).count();
            rest = rest.trim_start();
            let (token, word) =
                first_token(rest).map_err(|error| error.at(format_args!("column {column}")))?;
            all.push((token, word, column));
            if token == Token::End {
                return Ok(Self { all, next: 0 });
            }
            if all.len() > MOST_TOKENS {
                return Err(Error::options(format_args!("an expression is limited to {MOST_TOKENS} tokens")));
            }
            (rest, column) = (&rest[word.len()..], column + word.chars().count());
        }
    }

    pub fn peek(&self) -> Token<'t> {
        self.all[self.next].0
    }

    pub fn column(&self) -> usize {
        self.all[self.next].2
    }

    pub fn advance(&mut self) {
        self.next = (self.next + 1).min(self.all.len() - 1);
    }

    /// Passes `symbol` if it is next.
    pub fn take(&mut self, symbol: &str) -> bool {
        let found = self.peek() == Token::Symbol(symbol);
        if found {
            self.advance();
        }
        found
    }

    pub fn expected(&self, what: &str) -> Error {
        let found = match self.all[self.next] {
            (Token::End, ..) => "the end".to_owned(),
            (_, word, _) => format!("`{}`", excerpt(word.as_bytes())),
        };
        Error::options(format_args!("column {}: expected {what}, found {found}", self.column()))
    }
}

fn first_token(text: &str) -> Result<(Token<'_>, &str)> {
    let Some(first) = text.chars().next() else { return Ok((Token::End, text)) };
    if let Some(symbol) = SYMBOLS.into_iter().find(|symbol| text.starts_with(symbol)) {
        return Ok((Token::Symbol(symbol), symbol));
    }
    if first.is_ascii_digit() || first == '.' {
        return number(text);
    }
    let word =
        text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').next().unwrap_or_default();
    let token = match word {
        "" => return Err(Error::options(format_args!("unexpected `{}`", first.escape_debug()))),
        "and" | "or" | "not" => Token::Symbol(word),
        "inf" => Token::Float(f64::INFINITY),
        "nan" => Token::Float(f64::NAN),
        "pi" => Token::Float(std::f64::consts::PI),
        _ => Token::Name(word),
    };
    Ok((token, word))
}

fn number(text: &str) -> Result<(Token<'_>, &str)> {
    let (bytes, hexadecimal) = (text.as_bytes(), text.starts_with("0x"));
    let continues = |&at: &usize| match bytes[at] {
        b'+' | b'-' => !hexadecimal && bytes[at - 1].eq_ignore_ascii_case(&b'e'),
        byte => byte.is_ascii_alphanumeric() || byte == b'.' || byte == b'_',
    };
    let word = &text[..(0..bytes.len()).take_while(continues).count()];
    let digits = word.replace('_', "");
    let token = match hexadecimal {
        true => i128::from_str_radix(&digits[2..], 16).map(Token::Integer).ok(),
        false => digits.parse().map(Token::Integer).or_else(|_| digits.parse().map(Token::Float)).ok(),
    };
    let malformed = || Error::options(format_args!("`{}` is not a number", excerpt(word.as_bytes())));
    Ok((token.ok_or_else(malformed)?, word))
}
