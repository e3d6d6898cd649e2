//! What each detection keyword means.

mod asn1;
mod check;
mod content;
mod evaluate;
mod numbers;
mod pcre;
mod transform;

pub(super) use check::{Check, FlagTest, PacketView, Quantity};
pub(super) use content::Content;
pub(super) use evaluate::{End, Evaluator, MAX_VARIABLES, Op, Subject, View};
pub(super) use numbers::{Compare, JumpFrom, MathOp, Read, TestOp, Value};
pub(super) use pcre::Pcre;
pub(super) use transform::Transform;
