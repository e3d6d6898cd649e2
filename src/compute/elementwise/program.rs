//! Building, caching and launching the kernel of an expression.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Expression;
use super::broadcast::{self, Access};
use super::generate::{FAULTS, generate};
use crate::compute::shape::Form;
use crate::compute::{Array, Compute, DType};
use crate::device::{Kernel, Value};
use crate::error::{Error, Result};

const FRAME: &str = include_str!("../../../kernels/compute/elementwise.cl");

#[derive(Default)]
pub(in crate::compute) struct ProgramCache(Mutex<HashMap<Signature, Arc<Program>>>);

/// All that the source of a kernel depends on.
#[derive(PartialEq, Eq, Hash)]
struct Signature {
    expression: Arc<str>,
    operands: Vec<(DType, Access)>,
    /// Axes, where an operand is strided.
    rank: usize,
    /// Whether places need 64 bits.
    huge: bool,
}

struct Program {
    kernel: Mutex<Kernel>,
    result: DType,
    fallible: bool,
}

impl Compute {
    /// Queues `expression`. Messages count elements from `first`.
    pub(super) fn apply(&self, expression: &Expression, operands: &[&Array], first: usize) -> Result<Array> {
        self.check_owned(operands)?;
        let forms: Vec<&Form> = operands.iter().map(|operand| &operand.form).collect();
        let shape = broadcast::result_shape(&forms)?;
        let len: usize = shape.iter().product();
        let accesses: Vec<_> = forms.iter().map(|form| (form.dtype, broadcast::access(form, len))).collect();
        let strided = len > 0 && accesses.iter().any(|operand| operand.1 == Access::Strided);
        let axes = if strided { broadcast::axes(&forms, &shape) } else { Vec::new() };
        if len == 0 {
            let dtypes: Vec<DType> = forms.iter().map(|form| form.dtype).collect();
            return self.allocate(Form::new(generate(expression, &dtypes)?.result, &shape)?);
        }
        let signature = Signature {
            expression: Arc::clone(&expression.text),
            operands: accesses,
            rank: axes.len(),
            huge: len > 1 << 31,
        };
        let program = self.program(expression, signature)?;

        let result = self.allocate(Form::new(program.result, &shape)?)?;
        let layout = strided.then(|| self.upload_layout(&axes)).transpose()?;
        let faults =
            program.fallible.then(|| self.array(&[u32::MAX; FAULTS.len()], &[FAULTS.len()])).transpose()?;
        let mut args = Vec::with_capacity(operands.len() + 4);
        args.extend([result.arg(), Value::U64(len as u64)]);
        args.extend(operands.iter().copied().chain(&layout).chain(&faults).map(Array::arg));
        self.stream.launch(&mut program.kernel.lock(), &args, len.div_ceil(4 * self.group), self.group)?;

        let places = faults.map(|faults| faults.to_vec::<u32>()).transpose()?.unwrap_or_default();
        match places.into_iter().zip(FAULTS).filter(|&(place, _)| place != u32::MAX).min() {
            Some((place, (_, fault))) => {
                Err(Error::input(format_args!("{fault} at element {}", first + place as usize)))
            }
            None => Ok(result),
        }
    }

    /// The lengths of the axes, then each operand's strides.
    fn upload_layout(&self, axes: &[broadcast::Axis]) -> Result<Array> {
        let strides =
            (0..axes[0].strides.len()).flat_map(|operand| axes.iter().map(move |axis| axis.strides[operand]));
        let layout: Vec<u64> =
            axes.iter().map(|axis| axis.length).chain(strides).map(|count| count as u64).collect();
        self.array(&layout, &[layout.len()])
    }

    fn program(&self, expression: &Expression, signature: Signature) -> Result<Arc<Program>> {
        if let Some(program) = self.programs.0.lock().get(&signature) {
            return Ok(Arc::clone(program));
        }
        let dtypes: Vec<DType> = signature.operands.iter().map(|operand| operand.0).collect();
        let function = generate(expression, &dtypes)?;
        if function.uses_float64 {
            self.check_supported(DType::Float64)?;
        }
        let describe = |(number, &(dtype, access)): (usize, &(DType, Access))| {
            let access = match access {
                Access::Whole => "WHOLE",
                Access::Single => "SINGLE",
                Access::Strided => "STRIDED",
            };
            format!(" DO({number}, {}, {access})", dtype.opencl())
        };
        let defines = [
            ("GROUP", self.group.to_string()),
            ("INDEX", if signature.huge { "ulong" } else { "uint" }.to_owned()),
            ("RESULT4", format!("{}4", function.result.opencl())),
            ("OPERANDS(DO)", signature.operands.iter().enumerate().map(describe).collect()),
            ("RANK", signature.rank.to_string()),
            ("FALLIBLE", u8::from(function.fallible).to_string()),
        ];
        let defines = defines.map(|(name, value)| format!("#define {name} {value}\n")).concat();
        let kernel =
            self.stream.device.kernel(&[&function.source, &defines, FRAME].concat(), "elementwise")?;
        let program =
            Program { kernel: Mutex::new(kernel), result: function.result, fallible: function.fallible };
        Ok(Arc::clone(self.programs.0.lock().entry(signature).or_insert(Arc::new(program))))
    }
}
