//! Types an expression and writes it as the OpenCL C function `element`.
//!
//! Arrays that meet must have one type, as in TensorFlow. Numbers take the type of the arrays that
//! they meet, as in NumPy, except that a fraction or `/` turns integers into float64.

use std::fmt::Write;

use super::expression::{Expression, Node};
use super::operators::Operator;
use crate::compute::DType;
use crate::compute::context::extension_for;
use crate::error::{Error, Result};

const FLOAT_HELPERS: &str = include_str!("../../../kernels/compute/float.cl");
const INTEGER_HELPERS: &str = include_str!("../../../kernels/compute/integer.cl");

/// What can go wrong in an element: its name in the kernels, numbered from 1, and its message.
pub(super) const FAULTS: [(&str, &str); 2] =
    [("DIVISION_BY_ZERO", "integer division by zero"), ("NEGATIVE_POWER", "an integer to a negative power")];

/// The source of `element(uint *fault, operands...)` and of all that it calls.
pub(super) struct Function {
    pub source: String,
    pub result: DType,
    pub uses_float64: bool,
    pub fallible: bool,
}

/// What a subtree is before its surroundings are known.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Fixed(DType),
    WholeNumber,
    Fraction,
}

impl Kind {
    /// Its type when it meets `other`, or nothing at all.
    fn settle(self, other: Option<DType>) -> DType {
        match (self, other) {
            (Self::Fixed(dtype), _) => dtype,
            (Self::WholeNumber, Some(dtype)) if dtype != DType::Bool => dtype,
            (Self::WholeNumber, _) => DType::Int64,
            (Self::Fraction, Some(DType::Float32)) => DType::Float32,
            (Self::Fraction, _) => DType::Float64,
        }
    }
}

/// A subtree with its kind, and the kind in which its operands meet.
struct Typed<'e> {
    node: &'e Node,
    operator: Option<&'static Operator>,
    operands: Vec<Typed<'e>>,
    common: Kind,
    kind: Kind,
}

fn meet(what: &str, operands: &[Typed]) -> Result<Kind> {
    use Kind::{Fixed, Fraction, WholeNumber};
    Ok(match (operands[0].kind, operands[operands.len() - 1].kind) {
        (a, b) if a == b => a,
        (Fixed(a), Fixed(b)) => {
            let wider = if (a.is_float(), a.size()) > (b.is_float(), b.size()) { a } else { b };
            return Err(Error::input(format_args!(
                "{what} needs operands of one type, not {a} and {b}; in `eval`, {wider}(...) converts"
            )));
        }
        (Fixed(dtype), number) | (number, Fixed(dtype)) => Fixed(number.settle(Some(dtype))),
        (WholeNumber | Fraction, _) => Fraction,
    })
}

fn infer<'e>(node: &'e Node, arrays: &[DType]) -> Result<Typed<'e>> {
    let children = match node {
        Node::Array(_) | Node::Integer(_) | Node::Float(_) => &[],
        Node::Call(_, operands) | Node::Bitwise(_, operands) | Node::Divide(operands) => &operands[..],
        Node::Where(operands) => &operands[..],
        Node::Cast(_, operand) => std::slice::from_ref(&**operand),
    };
    let mut operands = Vec::new();
    for child in children {
        operands.push(infer(child, arrays)?);
    }
    let (operator, common) = resolve(node, &operands, arrays)?;
    let kind = operator.and_then(Operator::fixed_result).map_or(common, Kind::Fixed);
    Ok(Typed { node, operator, operands, common, kind })
}

/// A node's operator, if it has one, and the kind that it works in.
fn resolve(node: &Node, operands: &[Typed], arrays: &[DType]) -> Result<(Option<&'static Operator>, Kind)> {
    let (operator, common) = match *node {
        Node::Array(place) => return Ok((None, Kind::Fixed(arrays[place]))),
        Node::Integer(_) => return Ok((None, Kind::WholeNumber)),
        Node::Float(_) => return Ok((None, Kind::Fraction)),
        Node::Cast(dtype, _) => return Ok((None, Kind::Fixed(dtype))),
        Node::Where(_) if operands[0].kind != Kind::Fixed(DType::Bool) => {
            return Err(Error::input("the first argument of `where` must be bool, such as a comparison"));
        }
        Node::Where(_) => return Ok((None, meet("`where`", &operands[1..])?)),
        Node::Call(operator, _) => (operator, meet(operator.name(), operands)?),
        Node::Bitwise([on_integers, on_bools], _) => {
            let common = meet(on_integers.name(), operands)?;
            if on_integers.name() == "BitwiseXor" && common.settle(None).is_float() {
                return Err(Error::input(
                    "`^` is exclusive or, which floats do not have; `**` raises to a power",
                ));
            }
            (if common == Kind::Fixed(DType::Bool) { on_bools } else { on_integers }, common)
        }
        Node::Divide(_) => match meet("Div", operands)? {
            Kind::Fixed(dtype) if !dtype.is_float() => (Operator::named("Div")?, Kind::Fixed(DType::Float64)),
            Kind::WholeNumber => (Operator::named("Div")?, Kind::Fraction),
            common => (Operator::named("Div")?, common),
        },
    };
    let needs_fraction = common == Kind::WholeNumber && operator.body(DType::Int64).is_none();
    let common = if needs_fraction { Kind::Fraction } else { common };
    let dtype = common.settle(None);
    if operator.body(dtype).is_none() {
        let (name, domain) = (operator.name(), operator.domain());
        let example = DType::ALL.into_iter().find(|&other| operator.body(other).is_some()).unwrap_or(dtype);
        return Err(Error::input(format_args!(
            "{name} takes {domain}, not {dtype}; in `eval`, {example}(...) converts"
        )));
    }
    Ok((Some(operator), common))
}

#[derive(Default)]
struct Writer {
    statements: String,
    values: usize,
    types: Vec<DType>,
    calls: Vec<(&'static Operator, DType)>,
}

impl Writer {
    /// Writes the statements that compute `typed` as a `wanted`, and returns the C that names it.
    fn value(&mut self, typed: &Typed, wanted: DType) -> Result<String> {
        self.uses(wanted);
        let mut dtype = typed.common.settle(Some(wanted));
        let text = match (typed.node, typed.operator) {
            (&Node::Integer(value), _) => integer_literal(value, dtype)?,
            (&Node::Float(value), _) => float_literal(value, dtype),
            (Node::Array(place), _) => format!("x{place}"),
            (Node::Cast(..), _) => self.value(&typed.operands[0], dtype)?,
            (_, Some(operator)) => {
                // Numbers alone keep their own kind where it shows: `(1 << 4) * a`, `int32(1 < 1.5)`.
                if operator.body(dtype).is_none() || operator.fixed_result().is_some() {
                    dtype = typed.common.settle(None);
                }
                let mut arguments = String::new();
                for operand in &typed.operands {
                    arguments += &(self.value(operand, dtype)? + ", ");
                }
                let call = self.call(operator, dtype, &arguments);
                dtype = operator.fixed_result().unwrap_or(dtype);
                call
            }
            (_, None) => self.choice(&typed.operands, dtype)?,
        };
        self.uses(dtype);
        Ok(convert(text, dtype, wanted))
    }

    fn call(&mut self, operator: &'static Operator, dtype: DType, arguments: &str) -> String {
        if !self.calls.iter().any(|&(known, on)| std::ptr::eq(known, operator) && on == dtype) {
            self.calls.push((operator, dtype));
        }
        let (name, result) = (self.new_name(), operator.fixed_result().unwrap_or(dtype).opencl());
        let _ =
            writeln!(self.statements, "    {result} {name} = {}_{dtype}({arguments}fault);", operator.name());
        name
    }

    /// Only the chosen side runs, so `where(b != 0, a // b, 0)` has no fault.
    fn choice(&mut self, operands: &[Typed], dtype: DType) -> Result<String> {
        let (condition, name) = (self.value(&operands[0], DType::Bool)?, self.new_name());
        let _ = writeln!(self.statements, "    {} {name};\n    if ({condition}) {{", dtype.opencl());
        for (operand, closing) in operands[1..].iter().zip(["} else {", "}"]) {
            let value = self.value(operand, dtype)?;
            let _ = writeln!(self.statements, "    {name} = {value};\n    {closing}");
        }
        Ok(name)
    }

    fn new_name(&mut self) -> String {
        self.values += 1;
        format!("v{}", self.values)
    }

    fn uses(&mut self, dtype: DType) {
        if !self.types.contains(&dtype) {
            self.types.push(dtype);
        }
    }

    /// The operators that were called on `dtype`, with their helpers.
    fn definitions(&self, dtype: DType) -> String {
        let (constant, epsilon) =
            if dtype == DType::Float32 { ("v##f", "FLT_EPSILON") } else { ("v", "DBL_EPSILON") };
        let macros = [
            ("T", dtype.opencl()),
            ("U", dtype.unsigned().opencl()),
            ("SIGNED", if dtype.is_signed() { "1" } else { "0" }),
            ("EPSILON", epsilon),
            ("C(v)", constant),
            ("FN(name)", &format!("name##_{dtype}")),
        ];
        let mut source = String::new();
        for (name, value) in macros {
            let _ =
                writeln!(source, "#undef {}\n#define {name} {value}", name.split('(').next().unwrap_or(name));
        }
        let calls = || {
            self.calls
                .iter()
                .filter(|call| call.1 == dtype)
                .filter_map(|call| Some((call.0, call.0.body(dtype)?)))
        };
        if calls().any(|(_, body)| body.contains("FN(")) {
            source += if dtype.is_float() { FLOAT_HELPERS } else { INTEGER_HELPERS };
        }
        for (operator, body) in calls() {
            let (name, result) = (operator.name(), operator.fixed_result().unwrap_or(dtype).opencl());
            let parameters = if operator.arity() == 1 { "T x" } else { "T x, T y" };
            let _ = writeln!(
                source,
                "static {result} {name}_{dtype}({parameters}, uint *fault) {{ return {body}; }}"
            );
        }
        source
    }
}

fn integer_literal(value: i128, dtype: DType) -> Result<String> {
    if dtype.is_float() {
        return Ok(float_literal(value as f64, dtype));
    }
    let bits = 8 * dtype.size() - usize::from(dtype.is_signed());
    let least = if dtype.is_signed() { -1 << bits } else { 0 };
    if !(least..1 << bits).contains(&value) {
        return Err(Error::input(format_args!("the number {value} does not fit {dtype}")));
    }
    Ok(format!("({}){:#x}UL", dtype.opencl(), value as u64))
}

/// As bits, which is exact and covers infinity and NaN.
fn float_literal(value: f64, dtype: DType) -> String {
    match dtype {
        DType::Float32 => format!("as_float({:#x}U)", (value as f32).to_bits()),
        _ => format!("as_double({:#x}UL)", value.to_bits()),
    }
}

/// Floats become integers by truncating and saturating; integers wrap.
fn convert(value: String, from: DType, to: DType) -> String {
    match to {
        _ if from == to => value,
        DType::Bool => format!("(uchar)({value} != 0)"),
        _ if from.is_float() && to.is_integer() => format!("convert_{}_sat({value})", to.opencl()),
        _ => format!("({}){value}", to.opencl()),
    }
}

/// Generates `expression` for arrays of these types, in the order of its names.
pub(super) fn generate(expression: &Expression, arrays: &[DType]) -> Result<Function> {
    let typed = infer(&expression.root, arrays)?;
    // Numbers alone, as in `where(a > 0, 0.5, 1)`, follow the arrays when those are all float32.
    let single = !arrays.is_empty() && arrays.iter().all(|&dtype| dtype == DType::Float32);
    let result = typed.kind.settle((single && typed.kind == Kind::Fraction).then_some(DType::Float32));
    let mut writer = Writer::default();
    let value = writer.value(&typed, result)?;

    let uses_float64 = writer.types.contains(&DType::Float64);
    let mut source = if uses_float64 { extension_for(DType::Float64) } else { "" }.to_owned();
    // Fusing must not change a result, so a * b + c is rounded twice.
    source += "#pragma OPENCL FP_CONTRACT OFF\n";
    for (number, (name, _)) in (1..).zip(FAULTS) {
        let _ = writeln!(source, "#define {name} {number}");
    }
    source.extend(writer.types.iter().map(|&dtype| writer.definitions(dtype)));
    let parameters: String =
        arrays.iter().enumerate().map(|(n, dtype)| format!(", {} x{n}", dtype.opencl())).collect();
    let (statements, result_name) = (&writer.statements, result.opencl());
    let _ = writeln!(
        source,
        "static {result_name} element(uint *fault{parameters}) {{\n{statements}    return {value};\n}}"
    );
    let fallible = writer
        .calls
        .iter()
        .any(|&(operator, dtype)| operator.body(dtype).is_some_and(|body| body.contains("fault")));
    Ok(Function { source, result, uses_float64, fallible })
}
