//! Element-wise operators and fused expressions.

mod broadcast;
mod expression;
mod generate;
mod operators;
mod program;
mod tokens;

pub use expression::Expression;
pub use operators::Operator;
pub(super) use program::ProgramCache;

use super::shape::Form;
use super::{Array, Compute, DType, HostArray};
use crate::error::{Error, Result, excerpt};

impl Compute {
    /// Applies `operator` to arrays of one type, with NumPy's broadcasting.
    ///
    /// # Errors
    /// The number, shapes or types of the arrays do not fit, an integer is divided by zero or raised to
    /// a negative power, or the device cannot do the work.
    pub fn map(&self, operator: &'static Operator, operands: &[&Array]) -> Result<Array> {
        self.apply(call(operator, operands.len())?, operands, 0)
    }

    /// Computes `expression` in one kernel, with NumPy's broadcasting. `arrays` gives its names their values.
    ///
    /// # Errors
    /// A name has no array or has two, or as for [`map`](Self::map).
    pub fn eval(&self, expression: &Expression, arrays: &[(&str, &Array)]) -> Result<Array> {
        self.apply(expression, &bind(expression, arrays)?, 0)
    }

    /// [`map`](Self::map) for host arrays, which go through the device in pieces.
    ///
    /// # Errors
    /// As for `map`.
    pub fn map_host(&self, operator: &'static Operator, operands: &[&HostArray]) -> Result<HostArray> {
        self.apply_in_pieces(call(operator, operands.len())?, operands)
    }

    /// [`eval`](Self::eval) for host arrays, which go through the device in pieces.
    ///
    /// # Errors
    /// As for `eval`.
    pub fn eval_host(&self, expression: &Expression, arrays: &[(&str, &HostArray)]) -> Result<HostArray> {
        self.apply_in_pieces(expression, &bind(expression, arrays)?)
    }

    pub(super) fn cast(&self, array: &Array, dtype: DType) -> Result<Array> {
        self.apply(&Expression::of_cast(dtype), &[array], 0)
    }

    fn apply_in_pieces(&self, expression: &Expression, operands: &[&HostArray]) -> Result<HostArray> {
        let forms: Vec<&Form> = operands.iter().map(|operand| &operand.form).collect();
        let shape = broadcast::result_shape(&forms)?;
        let dtypes: Vec<DType> = forms.iter().map(|form| form.dtype).collect();
        let dtype = generate::generate(expression, &dtypes)?.result;
        let mut result = HostArray::zeros(Form::new(dtype, &shape)?)?;
        if result.bytes.is_empty() {
            return Ok(result);
        }
        let widest = dtypes.iter().map(|dtype| dtype.size()).fold(dtype.size(), usize::max);
        let most = (self.piece_bytes(operands.len() + 1) / widest).max(1);
        for piece in broadcast::pieces(&broadcast::axes(&forms, &shape), most) {
            let mut parts = Vec::new();
            for (operand, (first, shape)) in operands.iter().zip(&piece.operands) {
                let form = Form::new(operand.dtype(), shape)?;
                let bytes = operand.part(*first, form.len());
                parts.push(self.filled(form, bytes)?);
            }
            let values = self.apply(expression, &parts.iter().collect::<Vec<_>>(), piece.first)?;
            values.memory.read(result.part_mut(piece.first, values.form.len()))?;
        }
        Ok(result)
    }
}

fn call(operator: &'static Operator, given: usize) -> Result<&'static Expression> {
    if given != operator.arity() {
        let wanted = if operator.arity() == 1 { "one array" } else { "two arrays" };
        return Err(Error::options(format_args!("{} takes {wanted}, not {given}", operator.name())));
    }
    Ok(Expression::of_operator(operator))
}

/// The array for each of the expression's names.
fn bind<'a, A>(expression: &Expression, arrays: &[(&str, &'a A)]) -> Result<Vec<&'a A>> {
    let find = |name: &str| {
        let mut named = arrays.iter().filter(|array| array.0 == name);
        let problem = match (named.next(), named.next()) {
            (Some(array), None) => return Ok(array.1),
            (None, _) => "no array has",
            _ => "two arrays have",
        };
        Err(Error::options(format_args!("{problem} the name `{}`", excerpt(name.as_bytes()))))
    };
    expression.names().map(find).collect()
}

#[cfg(fuzzing)]
impl Expression {
    /// Generates its kernel for several choices of types, which needs no device.
    pub fn check(&self) {
        for (first, step) in (0..DType::ALL.len()).flat_map(|first| [(first, 0), (first, 1)]) {
            let dtype = |array: usize| DType::ALL[(first + array * step) % DType::ALL.len()];
            _ = generate::generate(self, &(0..self.names.len()).map(dtype).collect::<Vec<_>>());
        }
    }
}
