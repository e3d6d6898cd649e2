//! NumPy's broadcasting, reduced to as few axes as possible.

use crate::compute::DType;
use crate::compute::shape::{Form, Tuple};
use crate::error::{Error, Result};

/// How a kernel finds an operand's element from the result's place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Access {
    Whole,
    Single,
    Strided,
}

/// The shape that all of `operands` broadcast to.
pub(super) fn result_shape(operands: &[&Form]) -> Result<Vec<usize>> {
    let mut shape = vec![1; operands.iter().map(|form| form.shape.len()).max().unwrap_or(0)];
    for form in operands {
        for (length, &own) in shape.iter_mut().rev().zip(form.shape.iter().rev()) {
            if *length == 1 {
                *length = own;
            } else if own != 1 && own != *length {
                let shapes: Vec<String> =
                    operands.iter().map(|form| Tuple(&form.shape).to_string()).collect();
                return Err(Error::input(format_args!(
                    "the shapes {} do not broadcast together",
                    shapes.join(" and ")
                )));
            }
        }
    }
    Form::check(DType::Bool, &shape)?;
    Ok(shape)
}

pub(super) fn access(operand: &Form, result_len: usize) -> Access {
    match operand.len() {
        len if len == result_len => Access::Whole,
        1 => Access::Single,
        _ => Access::Strided,
    }
}

/// An axis of the result, or several neighbours that every operand treats alike.
pub(super) struct Axis {
    pub length: usize,
    /// For each operand, its elements from one step on this axis to the next; 0 where it is repeated.
    pub strides: Vec<usize>,
}

/// The axes of a result that is not empty, outermost first. There is at least one.
pub(super) fn axes(operands: &[&Form], shape: &[usize]) -> Vec<Axis> {
    let mut axes: Vec<Axis> = Vec::new();
    let mut inner = vec![1; operands.len()];
    for (from_end, &length) in shape.iter().rev().enumerate().filter(|&(_, &length)| length > 1) {
        let mut strides = vec![0; operands.len()];
        for (operand, form) in operands.iter().enumerate() {
            if form.shape.iter().rev().nth(from_end) == Some(&length) {
                strides[operand] = inner[operand];
                inner[operand] *= length;
            }
        }
        match axes.last_mut() {
            Some(last) if last.strides.iter().zip(&strides).all(|(a, b)| a * last.length == *b) => {
                last.length *= length
            }
            _ => axes.push(Axis { length, strides }),
        }
    }
    if axes.is_empty() {
        axes.push(Axis { length: 1, strides: vec![0; operands.len()] });
    }
    axes.reverse();
    axes
}

/// A run of the result, and the run of each operand that it needs.
pub(super) struct Piece {
    pub first: usize,
    /// Each operand's first element and shape.
    pub operands: Vec<(usize, Vec<usize>)>,
}

/// Cuts a result into pieces of at most `most` elements: whole inner axes, and part of the next one out.
pub(super) fn pieces(axes: &[Axis], most: usize) -> impl Iterator<Item = Piece> {
    let elements = |axes: &[Axis]| axes.iter().map(|axis| axis.length).product::<usize>();
    let cut = (0..axes.len()).find(|&cut| elements(&axes[cut + 1..]) <= most).unwrap_or(axes.len() - 1);
    let (length, inner) = (axes[cut].length, elements(&axes[cut + 1..]));
    let step = (most / inner).max(1);
    let starts = (0..elements(&axes[..cut]))
        .flat_map(move |outer| (0..length).step_by(step).map(move |at| (outer, at)));
    starts.map(move |(outer, start)| {
        let part = |operand: usize| {
            let locate = |(first, rest), axis: &Axis| {
                (first + rest % axis.length * axis.strides[operand], rest / axis.length)
            };
            let (first, _) = axes[..=cut].iter().rev().fold((0, outer * length + start), locate);
            let mut shape: Vec<usize> = axes[cut..].iter().map(|axis| axis.length).collect();
            shape[0] = step.min(length - start);
            for (length, axis) in shape.iter_mut().zip(&axes[cut..]) {
                *length = if axis.strides[operand] == 0 { 1 } else { *length };
            }
            (first, shape)
        };
        Piece {
            first: (outer * length + start) * inner,
            operands: (0..axes[0].strides.len()).map(part).collect(),
        }
    })
}
