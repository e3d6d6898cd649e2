//! Expressions in Python's syntax, parsed into a tree. No text of the user's survives but names,
//! and those never reach a kernel.

use std::fmt::{self, Display};
use std::sync::{Arc, LazyLock};

use super::operators::{self, Operator};
use super::tokens::{Token, Tokens};
use crate::compute::DType;
use crate::error::{Error, Result};

const DEEPEST_NESTING: usize = 64;
/// Each array is a kernel argument, and OpenCL promises room for 128.
const MOST_ARRAYS: usize = 64;

/// A parsed element-wise expression, such as `sigmoid(a * b + 1)`. It runs as one kernel.
///
/// It has Python's syntax and precedence: numbers, names of arrays, `+ - * / // % **`, comparisons,
/// `& | ^ ~ << >>` and `and or not`. Functions are the [`Operator`]s, `where(condition, a, b)`, and
/// casts such as `float32(a)`.
#[derive(Clone)]
pub struct Expression {
    /// It identifies the expression in the cache of kernels.
    pub(super) text: Arc<str>,
    pub(super) root: Node,
    pub(super) names: Vec<String>,
}

#[derive(Clone)]
pub(super) enum Node {
    /// An array, by its place in `names`.
    Array(usize),
    Integer(i128),
    Float(f64),
    Call(&'static Operator, Vec<Node>),
    /// `& | ^ ~`, which are the first operator on integers and the second on bools.
    Bitwise([&'static Operator; 2], Vec<Node>),
    /// `/`, which turns integers into floats first.
    Divide(Vec<Node>),
    Where(Box<[Node; 3]>),
    Cast(DType, Box<Node>),
}

// How tightly operators bind, as in Python.
const NOT: u8 = 3;
const COMPARISON: u8 = 4;
const SIGN: u8 = 11;
const POWER: u8 = 12;

/// A binary symbol's precedence, its operator, and another that it means on bools.
fn binary_symbol(symbol: &str) -> Option<(u8, &'static str, Option<&'static str>)> {
    Some(match symbol {
        "or" => (1, "LogicalOr", None),
        "and" => (2, "LogicalAnd", None),
        "==" => (COMPARISON, "Equal", None),
        "!=" => (COMPARISON, "NotEqual", None),
        "<" => (COMPARISON, "Less", None),
        "<=" => (COMPARISON, "LessEqual", None),
        ">" => (COMPARISON, "Greater", None),
        ">=" => (COMPARISON, "GreaterEqual", None),
        "|" => (5, "BitwiseOr", Some("LogicalOr")),
        "^" => (6, "BitwiseXor", Some("NotEqual")),
        "&" => (7, "BitwiseAnd", Some("LogicalAnd")),
        "<<" => (8, "LeftShift", None),
        ">>" => (8, "RightShift", None),
        "+" => (9, "Add", None),
        "-" => (9, "Sub", None),
        "*" => (10, "Mul", None),
        "/" => (10, "Div", None),
        "//" => (10, "FloorDiv", None),
        "%" => (10, "FloorMod", None),
        "**" => (POWER, "Pow", None),
        _ => return None,
    })
}

impl Expression {
    /// Parses `text`.
    ///
    /// # Errors
    /// It is malformed, names an unknown function, or has more than 1,000 tokens, 64 levels or 64
    /// arrays. The message gives the column.
    pub fn parse(text: &str) -> Result<Self> {
        let mut parser = Parser { tokens: Tokens::new(text)?, names: Vec::new(), depth: 0 };
        let root = parser.expression(0)?;
        if parser.tokens.peek() != Token::End {
            return Err(parser.tokens.expected("an operator"));
        }
        Ok(Self { text: text.into(), root, names: parser.names })
    }

    /// The names of the arrays that it uses, in order of first use.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    /// `operator` applied to arrays `x` and `y`. They are made once, because a launch takes only microseconds.
    pub(super) fn of_operator(operator: &'static Operator) -> &'static Self {
        static CALLS: LazyLock<Vec<Expression>> =
            LazyLock::new(|| Operator::all().iter().map(call).collect());
        fn call(operator: &'static Operator) -> Expression {
            let names: Vec<String> = ["x", "y"][..operator.arity()].iter().map(|&name| name.into()).collect();
            let root = Node::Call(operator, (0..names.len()).map(Node::Array).collect());
            Expression { text: format!("{}({})", operator.name(), names.join(", ")).into(), root, names }
        }
        &CALLS[Operator::all().iter().take_while(|&other| !std::ptr::eq(other, operator)).count()]
    }

    pub(super) fn of_cast(dtype: DType) -> Self {
        Self {
            text: format!("{dtype}(x)").into(),
            root: Node::Cast(dtype, Box::new(Node::Array(0))),
            names: vec!["x".into()],
        }
    }
}

impl fmt::Debug for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Expression").field(&self.text).finish()
    }
}

struct Parser<'t> {
    tokens: Tokens<'t>,
    names: Vec<String>,
    depth: usize,
}

impl Parser<'_> {
    /// The longest expression whose operators bind at least as tightly as `loosest`.
    fn expression(&mut self, loosest: u8) -> Result<Node> {
        self.depth += 1;
        if self.depth > DEEPEST_NESTING {
            return Err(self.error(format_args!("nesting is limited to {DEEPEST_NESTING} levels")));
        }
        let mut left = self.operand()?;
        let mut compared = false;
        while let Token::Symbol(symbol) = self.tokens.peek()
            && let Some((precedence, name, on_bools)) = binary_symbol(symbol)
            && precedence >= loosest
        {
            if compared && precedence == COMPARISON {
                return Err(self.error("comparisons do not chain; write (a < b) & (b < c)"));
            }
            compared = precedence == COMPARISON;
            self.tokens.advance();
            let operands =
                vec![left, self.expression(if precedence == POWER { SIGN } else { precedence + 1 })?];
            left = match on_bools {
                _ if symbol == "/" => Node::Divide(operands),
                Some(other) => Node::Bitwise([Operator::named(name)?, Operator::named(other)?], operands),
                None => Node::Call(Operator::named(name)?, operands),
            };
        }
        self.depth -= 1;
        Ok(left)
    }

    fn operand(&mut self) -> Result<Node> {
        let (token, column) = (self.tokens.peek(), self.tokens.column());
        if matches!(token, Token::End)
            || matches!(token, Token::Symbol(s) if !["(", "+", "-", "~", "not"].contains(&s))
        {
            return Err(self.tokens.expected("a number, a name or `(`"));
        }
        self.tokens.advance();
        Ok(match token {
            Token::Integer(value) => Node::Integer(value),
            Token::Float(value) => Node::Float(value),
            Token::Name(name) if self.tokens.take("(") => {
                let arguments = self.arguments()?;
                function(name, arguments).map_err(|error| error.at(format_args!("column {column}")))?
            }
            Token::Name(name) => self.array(name)?,
            Token::Symbol("+") => self.expression(SIGN)?,
            Token::Symbol("-") => match self.expression(SIGN)? {
                Node::Integer(value) => Node::Integer(-value),
                Node::Float(value) => Node::Float(-value),
                other => Node::Call(Operator::named("Neg")?, vec![other]),
            },
            Token::Symbol("~") => Node::Bitwise(
                [Operator::named("Invert")?, Operator::named("LogicalNot")?],
                vec![self.expression(SIGN)?],
            ),
            Token::Symbol("not") => Node::Call(Operator::named("LogicalNot")?, vec![self.expression(NOT)?]),
            Token::Symbol(_) | Token::End => {
                let inner = self.expression(0)?;
                self.tokens.take(")").then_some(inner).ok_or_else(|| self.tokens.expected("`)`"))?
            }
        })
    }

    fn arguments(&mut self) -> Result<Vec<Node>> {
        let mut arguments = vec![self.expression(0)?];
        while self.tokens.take(",") {
            arguments.push(self.expression(0)?);
        }
        self.tokens.take(")").then_some(arguments).ok_or_else(|| self.tokens.expected("`,` or `)`"))
    }

    fn array(&mut self, name: &str) -> Result<Node> {
        if let Some(place) = self.names.iter().position(|known| known == name) {
            return Ok(Node::Array(place));
        }
        if self.names.len() == MOST_ARRAYS {
            return Err(self.error(format_args!("an expression is limited to {MOST_ARRAYS} arrays")));
        }
        self.names.push(name.to_owned());
        Ok(Node::Array(self.names.len() - 1))
    }

    fn error(&self, problem: impl Display) -> Error {
        Error::options(problem).at(format_args!("column {}", self.tokens.column()))
    }
}

fn function(name: &str, arguments: Vec<Node>) -> Result<Node> {
    let given = arguments.len();
    let miscount = |wanted: usize| {
        let plural = if wanted == 1 { "" } else { "s" };
        Error::options(format_args!("`{name}` takes {wanted} argument{plural}, not {given}"))
    };
    if name == "where" {
        return Ok(Node::Where(Box::new(arguments.try_into().map_err(|_| miscount(3))?)));
    }
    if let Some(dtype) = DType::ALL.into_iter().find(|dtype| dtype.name() == name) {
        let [argument] = arguments.try_into().map_err(|_| miscount(1))?;
        return Ok(Node::Cast(dtype, Box::new(argument)));
    }
    match Operator::find(name) {
        Some(operator) if operator.arity() == given => Ok(Node::Call(operator, arguments)),
        Some(operator) => Err(miscount(operator.arity())),
        None => Err(operators::unknown(name, DType::ALL.map(DType::name).into_iter().chain(["where"]))),
    }
}
