//! Runs a rule's tests over its buffers, trying each occurrence of a content until the rest fits.

use super::{Compare, Content, JumpFrom, MathOp, Pcre, Read, TestOp, Transform, Value, asn1};
use crate::net::app::encoding::Base64;
use crate::net::app::x509::ber_header;
use crate::net::{Loss, Tally};
use crate::rules::rule::{Buffer, Rule, Section};

pub(crate) const MAX_VARIABLES: usize = 32;
/// The steps that one rule may take on one buffer.
const MAX_STEPS: u32 = 100_000;

#[derive(Debug)]
pub(crate) enum Op {
    Content(Content),
    Pcre(Box<Pcre>),
    /// At least `len + extra` bytes follow the cursor or the start.
    HasData {
        len: Value,
        extra: i64,
        relative: bool,
        negated: bool,
    },
    Size {
        compare: Compare,
        remaining: bool,
    },
    Test {
        read: Box<Read>,
        op: TestOp,
        negated: bool,
        value: Value,
    },
    Jump {
        read: Box<Read>,
        from: JumpFrom,
        then: Value,
    },
    Extract {
        read: Box<Read>,
        math: Option<(MathOp, Value)>,
        variable: u8,
    },
    /// The rest of the buffer, as a big-endian number, passes any of these.
    Number(Vec<Compare>),
    /// The buffer starts with any of these, in either case.
    StartsWithAny {
        words: Vec<Vec<u8>>,
        negated: bool,
    },
    Base64Decode {
        len: usize,
        offset: i64,
        relative: bool,
    },
    Asn1 {
        offset: i64,
        relative: bool,
        oversize: Option<u64>,
        bit_string: bool,
        double: bool,
    },
    /// Steps over or into a BER element.
    Ber {
        tag: u8,
        enter: bool,
        optional: bool,
    },
    FtpBounce,
}

/// What is known about the end of a view.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum End {
    /// More may follow, and the view will be seen again: a test that more data could undo fails.
    Open,
    /// More follows, but this is all that will be seen together.
    Cut,
    Final,
}

/// A buffer, or a window on one.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub bytes: &'a [u8],
    /// Where the buffer starts: 0, or negative if that is before the window.
    pub origin: i64,
    /// Matches use no byte before this.
    pub from: usize,
    pub end: End,
}

impl<'a> View<'a> {
    pub fn whole(bytes: &'a [u8]) -> Self {
        Self { bytes, origin: 0, from: 0, end: End::Final }
    }

    fn len(&self) -> i64 {
        self.bytes.len() as i64
    }

    fn rest(&self, at: i64) -> Option<&'a [u8]> {
        self.bytes.get(usize::try_from(at).ok().filter(|&at| at >= self.from)?..)
    }
}

/// Whatever a rule is being tried on.
pub(crate) trait Subject {
    /// The `index`th value of a buffer. An absent buffer matches nothing, not even a negation.
    fn view(&self, buffer: Buffer, index: &mut usize) -> Option<View<'_>>;
}

/// How far a failure reaches.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Miss {
    /// Only this cursor fails.
    Here,
    /// This cursor and every later one.
    Onward,
    Everywhere,
}

/// On a match, the furthest position that it used.
type Outcome = Result<i64, Miss>;

/// One thread's scratch space.
#[derive(Default)]
pub(crate) struct Evaluator {
    variables: [u64; MAX_VARIABLES],
    /// With variables, an earlier match changes what later tests mean, and no failure reaches past itself.
    uses_variables: bool,
    steps: u32,
    decoded: Vec<u8>,
    pub source: u128,
    pub dce_little_endian: bool,
    pub tally: Tally,
}

impl Evaluator {
    /// If all of the rule's buffers match, how far into the payload it reached.
    pub fn matches(&mut self, rule: &Rule, subject: &impl Subject) -> Option<usize> {
        self.uses_variables = rule.shape.uses_variables;
        self.decoded.clear();
        let mut reach = 0;
        for section in &rule.sections {
            if section.buffer == Buffer::Base64 {
                let decoded = std::mem::take(&mut self.decoded);
                let found = (!decoded.is_empty()).then(|| self.section(section, View::whole(&decoded)));
                if self.decoded.is_empty() {
                    self.decoded = decoded;
                }
                found??;
                continue;
            }
            let mut index = 0;
            let end = loop {
                if let Some(end) = self.section(section, subject.view(section.buffer, &mut index)?) {
                    break end;
                }
            };
            if section.buffer == Buffer::Payload {
                reach = reach.max(end);
            }
        }
        Some(reach)
    }

    fn section(&mut self, section: &Section, view: View<'_>) -> Option<usize> {
        self.steps = 0;
        if section.transforms.is_empty() {
            return self.run(&section.ops, &view, view.origin).ok().map(|end| end.max(0) as usize);
        }
        let bytes = Transform::apply_all(&section.transforms, &view.bytes[view.from..], &mut self.tally)?;
        let origin = view.origin - view.from as i64;
        self.run(&section.ops, &View { bytes: &bytes, origin, from: 0, end: view.end }, origin).ok()?;
        Some(view.bytes.len())
    }

    fn number(&self, value: Value) -> u64 {
        match value {
            Value::Fixed(number) => number as u64,
            Value::Variable(index) => self.variables[usize::from(index)],
        }
    }

    /// A value as a distance, small enough that sums of a few cannot overflow.
    fn distance(&self, value: Value) -> i64 {
        (self.number(value) as i64).clamp(-1 << 40, 1 << 40)
    }

    fn reach(&self, miss: Miss) -> Miss {
        if self.uses_variables { Miss::Here } else { miss }
    }

    /// The number, and the position after it.
    fn read(&self, read: &Read, view: &View<'_>, cursor: i64) -> Result<(u64, i64), Miss> {
        let at = self.distance(read.offset) + if read.relative { cursor } else { view.origin };
        let bytes = view.rest(at).and_then(|rest| rest.get(..self.number(read.len) as usize));
        let found = bytes.and_then(|bytes| read.decode(bytes, self.dce_little_endian));
        found.map(|(number, len)| (number, at + len as i64)).ok_or(self.missed(read.relative))
    }

    fn missed(&self, relative: bool) -> Miss {
        self.reach(if relative { Miss::Here } else { Miss::Everywhere })
    }

    /// Goes on from a cursor that does not grow with the one before it.
    fn leap(&mut self, rest: &[Op], view: &View<'_>, to: i64, used: i64) -> Outcome {
        let outcome = self.run(rest, view, to).map(|end| end.max(used));
        outcome.map_err(|miss| if miss == Miss::Onward { Miss::Here } else { miss })
    }

    fn run(&mut self, ops: &[Op], view: &View<'_>, cursor: i64) -> Outcome {
        let Some((op, rest)) = ops.split_first() else { return Ok(cursor) };
        self.steps += 1;
        if self.steps >= MAX_STEPS {
            self.tally.add(Loss::BacktrackLimit, (self.steps == MAX_STEPS).into());
            return Err(Miss::Everywhere);
        }
        let base = |relative: bool| if relative { cursor } else { view.origin };
        let mut used = cursor;
        let (passes, relative) = match op {
            Op::Content(content) => return self.content(content, rest, view, cursor),
            Op::Pcre(pcre) => return self.pcre(pcre, rest, view, cursor),
            &Op::HasData { len, extra, relative, negated } => {
                let present = base(relative) + self.distance(len) + extra <= view.len();
                (if negated { !present && view.end == End::Final } else { present }, relative)
            }
            &Op::Size { compare, remaining } => {
                let settled = view.end == End::Final || (compare.high == u64::MAX && !compare.negated);
                (settled && compare.passes((view.len() - base(remaining)) as u64), remaining)
            }
            Op::Test { read, op, negated, value } => {
                let number;
                (number, used) = self.read(read, view, cursor)?;
                (op.holds(number, self.number(*value)) != *negated, read.relative)
            }
            Op::Jump { read, from, then } => {
                let (number, after) = self.read(read, view, cursor)?;
                let start = match from {
                    JumpFrom::Number => after,
                    JumpFrom::Beginning => view.origin,
                    JumpFrom::End if view.end == End::Final => view.len(),
                    JumpFrom::End => return Err(Miss::Everywhere),
                };
                let to = (start + number.min(1 << 40) as i64 + self.distance(*then)).max(view.origin);
                return if to > view.len() { Err(Miss::Here) } else { self.leap(rest, view, to, after) };
            }
            Op::Extract { read, math, variable } => {
                let (number, after) = self.read(read, view, cursor)?;
                let result = math.map_or(Some(number), |(op, right)| op.apply(number, self.number(right)));
                self.variables[usize::from(*variable)] = result.ok_or(Miss::Here)?;
                return self.leap(rest, view, after, after);
            }
            Op::Number(compares) => {
                let digits = view.rest(cursor).unwrap_or_default().iter();
                let number = digits.fold(0, |number, &byte| number << 8 | u64::from(byte));
                (compares.iter().any(|compare| compare.passes(number)), true)
            }
            Op::StartsWithAny { words, negated } => {
                let starts = |word: &Vec<u8>| {
                    view.bytes.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word))
                };
                (words.iter().any(starts) != *negated, false)
            }
            &Op::Base64Decode { len, offset, relative } => {
                let text = view.rest(base(relative) + offset).unwrap_or_default();
                self.decoded.clear();
                Base64::default().decode(&text[..text.len().min(len)], true, &mut self.decoded);
                (!self.decoded.is_empty(), true)
            }
            &Op::Asn1 { offset, relative, oversize, bit_string, double } => {
                let bytes = view.rest(base(relative) + offset).unwrap_or_default();
                (asn1::is_malicious(bytes, oversize, bit_string, double), relative)
            }
            &Op::Ber { tag, enter, optional } => match view.rest(cursor).and_then(ber_header) {
                Some((found, header, len)) if found == tag => {
                    let to = cursor + header as i64 + if enter { 0 } else { len.min(1 << 40) as i64 };
                    return if to > view.len() { Err(Miss::Here) } else { self.leap(rest, view, to, to) };
                }
                found => (optional && found.is_some(), true),
            },
            Op::FtpBounce => {
                (view.rest(cursor).and_then(port_address).is_some_and(|it| it != self.source as u32), true)
            }
        };
        if passes {
            self.run(rest, view, cursor).map(|end| end.max(used))
        } else {
            Err(self.missed(relative))
        }
    }

    fn content(&mut self, content: &Content, rest: &[Op], view: &View<'_>, cursor: i64) -> Outcome {
        let base = if content.relative { cursor } else { view.origin };
        let start = base + content.start.map_or(0, |start| self.distance(start));
        let limit = content.span.map_or(i64::MAX, |span| start + self.distance(span));
        let end = limit.clamp(0, view.len()) as usize;
        let placed = content.relative || content.start.is_some() || content.span.is_some();
        let floor = if content.negated && placed { 0 } else { view.from };
        let mut at = start.max(floor as i64) as usize;
        if content.ends_with {
            if view.end != End::Final {
                return Err(Miss::Everywhere);
            }
            at = at.max(view.bytes.len().saturating_sub(content.bytes.len()));
        }
        let find = |at: usize| Some(at + content.find(view.bytes.get(at..end)?)?);
        if content.negated {
            let unseen =
                (view.end == End::Open && limit > view.len()) || (placed && start < 0 && view.origin < 0);
            let passes = !unseen && find(at).is_none();
            return if passes { self.run(rest, view, cursor) } else { Err(self.missed(content.relative)) };
        }
        let exhausted = if content.relative { Miss::Onward } else { Miss::Everywhere };
        while let Some(after) = find(at) {
            match self.run(rest, view, after as i64) {
                Ok(end) => return Ok(end.max(after as i64).max(cursor)),
                Err(Miss::Here) => at = after - content.bytes.len() + 1,
                Err(Miss::Onward) => return Err(exhausted),
                Err(Miss::Everywhere) => return Err(Miss::Everywhere),
            }
        }
        Err(self.reach(if content.relative && limit < view.len() { Miss::Here } else { exhausted }))
    }

    fn pcre(&mut self, pcre: &Pcre, rest: &[Op], view: &View<'_>, cursor: i64) -> Outcome {
        if view.end == End::Open && (pcre.negated || pcre.looks_ahead) {
            return Err(Miss::Everywhere);
        }
        // A relative expression sees the cursor as its subject's start. A window's start is not one.
        let (skipped, mut from) = match view.rest(cursor) {
            Some(_) if pcre.relative => (cursor as usize, 0),
            _ => (0, view.from.max(usize::from(view.origin < 0))),
        };
        let text = &view.bytes[skipped..];
        while from <= text.len() {
            let Ok(found) = pcre.find(text, from) else {
                self.tally.count(Loss::PcreLimit);
                return Err(Miss::Everywhere);
            };
            match (found, pcre.negated) {
                (None, true) => return self.run(rest, view, cursor),
                (Some((start, end)), false) => match self.leap(rest, view, (skipped + end) as i64, cursor) {
                    Err(Miss::Here) => from = start.max(from) + 1,
                    outcome => return outcome.map(|reach| reach.max((skipped + end) as i64)),
                },
                _ => break,
            }
        }
        Err(self.missed(pcre.relative))
    }
}

/// The address in the arguments of FTP's PORT command.
fn port_address(arguments: &[u8]) -> Option<u32> {
    let mut numbers = arguments.trim_ascii_start().splitn(5, |&letter| letter == b',');
    let mut octet = || str::from_utf8(numbers.next()?).ok()?.parse::<u8>().ok();
    let address = u32::from_be_bytes([octet()?, octet()?, octet()?, octet()?]);
    numbers.next().map(|_| address)
}
