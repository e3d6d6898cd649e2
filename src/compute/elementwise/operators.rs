//! The table of element-wise operators. Names and meanings are those of TensorFlow's `raw_ops`.

use std::fmt;

use crate::compute::DType;
use crate::error::{Error, Result, excerpt};

/// An element-wise operator, such as `Sigmoid` or `FloorDiv`.
pub struct Operator {
    name: &'static str,
    arity: usize,
    /// OpenCL C in `x` and `y` for floats, integers and bools; empty where it is not defined.
    /// `T`, `U`, `C` and `FN` are as in `float.cl` and `integer.cl`.
    bodies: [&'static str; 3],
    /// `None` for the type of the operands.
    result: Option<DType>,
}

const fn unary(name: &'static str, float: &'static str, integer: &'static str) -> Operator {
    Operator { name, arity: 1, bodies: [float, integer, ""], result: None }
}

const fn binary(name: &'static str, float: &'static str, integer: &'static str) -> Operator {
    Operator { arity: 2, ..unary(name, float, integer) }
}

const fn comparison(name: &'static str, body: &'static str) -> Operator {
    binary(name, body, body).giving(DType::Bool)
}

static OPERATORS: [Operator; 81] = [
    unary("Abs", "fabs(x)", "x < 0 ? -(U)x : x"),
    unary("Acos", "acos(x)", ""),
    unary("Acosh", "acosh(x)", ""),
    binary("Add", "x + y", "(U)x + (U)y"),
    unary("Asin", "asin(x)", ""),
    unary("Asinh", "asinh(x)", ""),
    unary("Atan", "atan(x)", ""),
    binary("Atan2", "atan2(x, y)", ""),
    unary("Atanh", "atanh(x)", ""),
    binary("BitwiseAnd", "", "x & y"),
    binary("BitwiseOr", "", "x | y"),
    binary("BitwiseXor", "", "x ^ y"),
    unary("Ceil", "ceil(x)", ""),
    unary("Cos", "cos(x)", ""),
    unary("Cosh", "cosh(x)", ""),
    unary("Digamma", "FN(digamma)(x)", ""),
    binary("Div", "x / y", "FN(truncate_div)(x, y, fault)"),
    binary("DivNoNan", "y == 0 ? 0 : x / y", ""),
    unary("Elu", "x < 0 ? expm1(x) : x", ""),
    comparison("Equal", "x == y").on_bools("x == y"),
    unary("Erf", "erf(x)", ""),
    unary("Erfc", "erfc(x)", ""),
    unary("Erfinv", "FN(inverse_erf)(x, 1 - fabs(x))", ""),
    unary("Exp", "exp(x)", ""),
    unary("Expm1", "expm1(x)", ""),
    unary("Floor", "floor(x)", ""),
    binary("FloorDiv", "floor(x / y)", "FN(floor_div)(x, y, fault)"),
    binary("FloorMod", "FN(floor_mod)(x, y)", "FN(floor_mod)(x, y, fault)"),
    comparison("Greater", "x > y"),
    comparison("GreaterEqual", "x >= y"),
    binary("Igamma", "FN(incomplete_gamma)(x, y, false)", ""),
    binary("Igammac", "FN(incomplete_gamma)(x, y, true)", ""),
    unary("Invert", "", "~x"),
    unary("IsFinite", "isfinite(x) != 0", "").giving(DType::Bool),
    unary("IsInf", "isinf(x) != 0", "").giving(DType::Bool),
    unary("IsNan", "isnan(x) != 0", "").giving(DType::Bool),
    binary("LeftShift", "", "(U)x << FN(shift_count)(y)"),
    comparison("Less", "x < y"),
    comparison("LessEqual", "x <= y"),
    unary("Lgamma", "lgamma(x)", ""),
    unary("Log", "log(x)", ""),
    unary("Log1p", "log1p(x)", ""),
    binary("LogicalAnd", "", "").on_bools("x & y"),
    unary("LogicalNot", "", "").on_bools("!x"),
    binary("LogicalOr", "", "").on_bools("x | y"),
    binary("Maximum", "x > y || isnan(x) ? x : y", "max(x, y)"),
    binary("Minimum", "x < y || isnan(x) ? x : y", "min(x, y)"),
    binary("Mul", "x * y", "(U)x * (U)y"),
    binary("MulNoNan", "y == 0 ? 0 : x * y", ""),
    unary("Ndtri", "C(1.4142135623730950488) * FN(inverse_erf)(2 * x - 1, 2 * fmin(x, 1 - x))", ""),
    unary("Neg", "-x", "-(U)x"),
    comparison("NotEqual", "x != y").on_bools("x != y"),
    binary("Polygamma", "FN(polygamma)(x, y)", ""),
    unary("PopulationCount", "", "popcount(x)").giving(DType::UInt8),
    binary("Pow", "pow(x, y)", "FN(power)(x, y, fault)"),
    unary("Reciprocal", "1 / x", ""),
    unary("Relu", "x < 0 ? 0 : x", "max(x, (T)0)"),
    unary("Relu6", "x < 0 ? 0 : x > 6 ? 6 : x", "clamp(x, (T)0, (T)6)"),
    binary("RightShift", "", "x >> FN(shift_count)(y)"),
    unary("Rint", "rint(x)", ""),
    unary("Round", "rint(x)", "x"),
    unary("Rsqrt", "rsqrt(x)", ""),
    unary("Selu", "x < 0 ? C(1.7580993408473768599) * expm1(x) : C(1.0507009873554804934) * x", ""),
    unary("Sigmoid", "1 / (1 + exp(-x))", ""),
    unary("Sign", "x > 0 ? 1 : x < 0 ? -1 : x", "(x > 0) - (x < 0)"),
    unary("Sin", "sin(x)", ""),
    unary("Sinh", "sinh(x)", ""),
    unary("Softplus", "fmax(x, 0) + log1p(exp(-fabs(x)))", ""),
    unary("Softsign", "x / (1 + fabs(x))", ""),
    unary("Sqrt", "sqrt(x)", ""),
    unary("Square", "x * x", "(U)x * (U)x"),
    binary("SquaredDifference", "(x - y) * (x - y)", "((U)x - (U)y) * ((U)x - (U)y)"),
    binary("Sub", "x - y", "(U)x - (U)y"),
    unary("Tan", "tan(x)", ""),
    unary("Tanh", "tanh(x)", ""),
    binary("TruncateDiv", "trunc(x / y)", "FN(truncate_div)(x, y, fault)"),
    binary("TruncateMod", "fmod(x, y)", "FN(truncate_mod)(x, y, fault)"),
    binary("Xdivy", "x == 0 ? 0 : x / y", ""),
    binary("Xlog1py", "x == 0 ? 0 : x * log1p(y)", ""),
    binary("Xlogy", "x == 0 ? 0 : x * log(y)", ""),
    binary("Zeta", "FN(zeta)(x, y)", ""),
];

/// What NumPy and TensorFlow's Python layer call some of them.
const ALIASES: [(&str, &str); 17] = [
    ("absolute", "Abs"),
    ("arccos", "Acos"),
    ("arccosh", "Acosh"),
    ("arcsin", "Asin"),
    ("arcsinh", "Asinh"),
    ("arctan", "Atan"),
    ("arctan2", "Atan2"),
    ("arctanh", "Atanh"),
    ("fmod", "TruncateMod"),
    ("max", "Maximum"),
    ("min", "Minimum"),
    ("mod", "FloorMod"),
    ("multiply", "Mul"),
    ("negative", "Neg"),
    ("power", "Pow"),
    ("remainder", "FloorMod"),
    ("subtract", "Sub"),
];

impl Operator {
    /// Every operator, in order of name.
    pub fn all() -> &'static [Self] {
        &OPERATORS
    }

    /// The operator with this name. Case and underscores do not matter: `floor_div` is `FloorDiv`.
    ///
    /// # Errors
    /// There is none. The message suggests the nearest.
    pub fn named(name: &str) -> Result<&'static Self> {
        Self::find(name).ok_or_else(|| unknown(name, []))
    }

    /// Its name in TensorFlow's `raw_ops`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// How many arrays it takes.
    pub fn arity(&self) -> usize {
        self.arity
    }

    /// The type that it gives for operands of type `operands`, if it is defined for them.
    pub fn result_type(&self, operands: DType) -> Option<DType> {
        self.body(operands).map(|_| self.result.unwrap_or(operands))
    }

    pub(super) fn find(name: &str) -> Option<&'static Self> {
        let name = name.replace('_', "");
        let name =
            ALIASES.iter().find(|(alias, _)| alias.eq_ignore_ascii_case(&name)).map_or(&*name, |pair| pair.1);
        OPERATORS.iter().find(|operator| operator.name.eq_ignore_ascii_case(name))
    }

    pub(super) fn body(&self, dtype: DType) -> Option<&'static str> {
        let [float, integer, boolean] = self.bodies;
        let body = match dtype {
            DType::Bool => boolean,
            _ if dtype.is_float() => float,
            _ => integer,
        };
        (!body.is_empty()).then_some(body)
    }

    pub(super) fn fixed_result(&self) -> Option<DType> {
        self.result
    }

    /// The kinds of type that it is defined for, in words.
    pub(super) fn domain(&self) -> String {
        let kinds = ["floats", "integers", "bools"].into_iter().zip(self.bodies);
        kinds.filter(|(_, body)| !body.is_empty()).map(|(kind, _)| kind).collect::<Vec<_>>().join(" or ")
    }

    const fn giving(self, result: DType) -> Self {
        Self { result: Some(result), ..self }
    }

    const fn on_bools(mut self, body: &'static str) -> Self {
        self.bodies[2] = body;
        self
    }
}

/// The error for an unknown name, with the nearest of the operators and `others`.
pub(super) fn unknown(name: &str, others: impl IntoIterator<Item = &'static str>) -> Error {
    let shown = excerpt(name.as_bytes());
    let wanted = shown.replace('_', "").to_lowercase();
    let likeness = |known: &str| strsim::jaro_winkler(&wanted, &known.to_lowercase());
    let known = OPERATORS.iter().map(Operator::name).chain(others);
    let nearest = known.max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default();
    Error::options(format_args!(
        "there is no operator `{shown}`; the nearest is `{nearest}`, and `wuscan compute map --list` names them all"
    ))
}

impl fmt::Debug for Operator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
