//! Numbers in rules and in traffic: comparisons, and what the `byte_*` keywords read and compute.

/// A constant, or what `byte_extract` or `byte_math` stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Value {
    Fixed(i64),
    Variable(u8),
}

/// Passes the numbers from `low` to `high`, or all others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Compare {
    pub low: u64,
    pub high: u64,
    pub negated: bool,
}

impl Compare {
    pub fn between(low: u64, high: u64) -> Self {
        Self { low, high, negated: false }
    }

    pub fn passes(self, number: u64) -> bool {
        (self.low..=self.high).contains(&number) != self.negated
    }
}

/// How a `byte_*` keyword reads its number.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Read {
    pub len: Value,
    pub offset: Value,
    pub relative: bool,
    /// `None` is the byte order that the DCE/RPC header states.
    pub little_endian: Option<bool>,
    /// The base, for digits in text; 0 lets a prefix decide, as in C.
    pub base: Option<u32>,
    pub mask: Option<u64>,
    pub multiplier: u64,
    pub align: u64,
}

impl Read {
    /// The number at the start of `bytes`, and how many bytes it takes.
    pub fn decode(&self, bytes: &[u8], dce_little_endian: bool) -> Option<(u64, usize)> {
        let append = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
        let (mut number, len) = match self.base {
            _ if bytes.is_empty() => (0, 0),
            Some(base) => digits(bytes, base)?,
            None if bytes.len() > 8 => return None,
            None if self.little_endian.unwrap_or(dce_little_endian) => {
                (bytes.iter().rfold(0, append), bytes.len())
            }
            None => (bytes.iter().fold(0, append), bytes.len()),
        };
        if let Some(mask) = self.mask {
            number = (number & mask) >> mask.trailing_zeros();
        }
        Some((number.wrapping_mul(self.multiplier).checked_next_multiple_of(self.align)?, len))
    }
}

/// Reads as C's `strtoull` does.
fn digits(text: &[u8], base: u32) -> Option<(u64, usize)> {
    let trimmed = text.trim_ascii_start();
    let unsigned = trimmed.strip_prefix(b"+").or(trimmed.strip_prefix(b"-")).unwrap_or(trimmed);
    let (base, digits) = match (base, unsigned) {
        (0 | 16, [b'0', b'x' | b'X', next, ..]) if next.is_ascii_hexdigit() => (16, &unsigned[2..]),
        (0, [b'0', ..]) => (8, unsigned),
        (0, _) => (10, unsigned),
        _ => (base, unsigned),
    };
    let (mut number, mut count) = (0u64, 0);
    for digit in digits.iter().map_while(|&letter| char::from(letter).to_digit(base)) {
        (number, count) = (number.checked_mul(base.into())?.checked_add(digit.into())?, count + 1);
    }
    let number = if trimmed.starts_with(b"-") { number.wrapping_neg() } else { number };
    (count > 0).then_some((number, text.len() - digits.len() + count))
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum TestOp {
    /// Which of less, equal and greater pass.
    Order([bool; 3]),
    And,
    Xor,
}

impl TestOp {
    pub fn holds(self, left: u64, right: u64) -> bool {
        match self {
            Self::Order(passes) => passes[(left.cmp(&right) as i8 + 1) as usize],
            Self::And => left & right != 0,
            Self::Xor => left ^ right != 0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum JumpFrom {
    Number,
    Beginning,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum MathOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    ShiftLeft,
    ShiftRight,
}

impl MathOp {
    pub fn apply(self, left: u64, right: u64) -> Option<u64> {
        let shift = u32::try_from(right).unwrap_or(u32::MAX);
        Some(match self {
            Self::Add => left.wrapping_add(right),
            Self::Subtract => left.wrapping_sub(right),
            Self::Multiply => left.wrapping_mul(right),
            Self::Divide => left.checked_div(right)?,
            Self::ShiftLeft => left.unbounded_shl(shift),
            Self::ShiftRight => left.unbounded_shr(shift),
        })
    }
}
