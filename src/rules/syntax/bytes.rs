//! `byte_test`, `byte_jump`, `byte_extract` and `byte_math`.

use super::Parsed;
use super::builder::Builder;
use super::values::{list, negation, number, ordering, split_word, unexpected, unquote};
use crate::rules::matching::{JumpFrom, MAX_VARIABLES, MathOp, Op, Read, TestOp, Value};

/// Everything that the words after a keyword's fixed arguments can say.
struct Arguments<'a> {
    read: Read,
    from: JumpFrom,
    post_offset: Value,
    operator: &'a str,
    operand: &'a str,
    result: &'a str,
}

impl<'a> Builder<'a> {
    pub(super) fn byte_option(&mut self, name: &str, value: &'a str) -> Parsed<bool> {
        let mut words = list(value);
        let mut next = || words.next().unwrap_or_default();
        let (op, relative) = match name {
            "byte_test" => {
                let (len, (negated, operator), value, offset) = (next(), negation(next()), next(), next());
                let op = match operator {
                    "&" => TestOp::And,
                    "^" => TestOp::Xor,
                    "" => TestOp::Order(ordering("=")?),
                    _ => TestOp::Order(ordering(operator)?),
                };
                // As in C, and only here, a leading zero means octal.
                let octal = value.strip_prefix('0').and_then(|digits| i64::from_str_radix(digits, 8).ok());
                let wide =
                    || number::<u64>(value).map(|it| Value::Fixed(it as i64)).or_else(|_| self.value(value));
                let value = octal.map_or_else(wide, |number| Ok(Value::Fixed(number)))?;
                let read = self.arguments(len, offset, 0, words)?.read;
                (Op::Test { read: read.into(), op, negated, value }, read.relative)
            }
            "byte_jump" => {
                let (len, offset) = (next(), next());
                let Arguments { read, from, post_offset, .. } = self.arguments(len, offset, 0, words)?;
                (Op::Jump { read: read.into(), from, then: post_offset }, read.relative)
            }
            "byte_extract" => {
                let (len, offset, name) = (next(), next(), next());
                let read = self.arguments(len, offset, 10, words)?.read;
                (Op::Extract { read: read.into(), math: None, variable: self.declare(name)? }, read.relative)
            }
            "byte_math" => {
                let Arguments { read, operator, operand, result, .. } =
                    self.arguments("1", "0", 10, words)?;
                let op = match operator {
                    "+" => MathOp::Add,
                    "-" => MathOp::Subtract,
                    "*" => MathOp::Multiply,
                    "/" => MathOp::Divide,
                    "<<" => MathOp::ShiftLeft,
                    ">>" => MathOp::ShiftRight,
                    _ => return unexpected(operator, "an operator"),
                };
                let math = Some((op, self.value(operand)?));
                (Op::Extract { read: read.into(), math, variable: self.declare(result)? }, read.relative)
            }
            _ => return Ok(false),
        };
        self.push(op, relative);
        Ok(true)
    }

    /// A number, or the name of a variable that an earlier option set.
    pub(super) fn value(&self, text: &str) -> Parsed<Value> {
        match self.variables.iter().rposition(|&name| name == unquote(text)) {
            Some(index) => Ok(Value::Variable(index as u8)),
            None if text.starts_with(char::is_alphabetic) => {
                unexpected(text, "a number or an extracted variable")
            }
            None => number(text).map(Value::Fixed),
        }
    }

    fn declare(&mut self, name: &'a str) -> Parsed<u8> {
        if !name.starts_with(|letter: char| letter.is_alphabetic() || letter == '_') {
            return unexpected(name, "a variable's name");
        }
        if self.variables.len() == MAX_VARIABLES {
            return Err(format!("a rule may have at most {MAX_VARIABLES} variables"));
        }
        self.variables.push(name);
        Ok(self.variables.len() as u8 - 1)
    }

    fn arguments(
        &self,
        len: &str,
        offset: &str,
        default_base: u32,
        words: impl Iterator<Item = &'a str>,
    ) -> Parsed<Arguments<'a>> {
        let (len, offset) = (self.value(len)?, self.value(offset)?);
        let read = Read {
            len,
            offset,
            relative: false,
            little_endian: Some(false),
            base: None,
            mask: None,
            multiplier: 1,
            align: 1,
        };
        let mut found = Arguments {
            read,
            from: JumpFrom::Number,
            post_offset: Value::Fixed(0),
            operator: "",
            operand: "",
            result: "",
        };
        let (read, mut is_text, mut base) = (&mut found.read, false, default_base);
        for item in words {
            match split_word(item) {
                ("relative", "") => read.relative = true,
                ("big", "") | ("endian", "big") => read.little_endian = Some(false),
                ("little", "") | ("endian", "little") => read.little_endian = Some(true),
                ("dce", "") | ("endian", "dce") => read.little_endian = None,
                ("string", "") => is_text = true,
                ("hex", "") => base = 16,
                ("dec", "") => base = 10,
                ("oct", "") => base = 8,
                ("string", "hex") => (is_text, base) = (true, 16),
                ("string", "dec") => (is_text, base) = (true, 10),
                ("string", "oct") => (is_text, base) = (true, 8),
                ("bitmask", mask) => read.mask = Some(number(mask)?).filter(|&mask| mask != 0),
                ("multiplier", factor) => read.multiplier = number(factor)?,
                ("align", "") => read.align = 4,
                ("align", unit @ ("2" | "4")) => read.align = number(unit)?,
                ("from_beginning", "") => found.from = JumpFrom::Beginning,
                ("from_end", "") => found.from = JumpFrom::End,
                ("post_offset", value) => found.post_offset = self.value(value)?,
                ("bytes", value) => read.len = self.value(value)?,
                ("offset", value) => read.offset = self.value(value)?,
                ("oper", operator) => found.operator = operator,
                ("rvalue", operand) => found.operand = operand,
                ("result", name) => found.result = name,
                _ => return unexpected(item, "one of its arguments"),
            }
        }
        read.base = is_text.then_some(base);
        let most = if is_text { 23 } else { 8 };
        match read.len {
            Value::Fixed(len) if !(0..=most).contains(&len) => {
                Err(format!("it can read at most {most} bytes"))
            }
            _ => Ok(found),
        }
    }
}
