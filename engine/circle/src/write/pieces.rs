//! Computing a constant as it is written. A large one goes in pieces, so that it is never whole in
//! memory and each piece stays in cache.

use circlet_engine::{Array, Constant, KernelCall, Op, Recipe, Value};

use super::sink::Cursor;
use crate::{Error, packing};

/// About how many bytes a piece has.
const PIECE: usize = 256 << 10;

/// The opcodes by which scales and biases are folded into weights.
const ELEMENTWISE: [&str; 4] = ["ADD", "SUB", "MUL", "DIV"];

fn unwritable(constant: &Constant, why: String) -> Error {
    Error::Unwritable { what: format!("the constant {constant}"), why }
}

pub fn evaluate(constant: &Constant) -> Result<Array, Error> {
    let array = constant.evaluate().map_err(|error| unwritable(constant, error.0))?;
    let (ty, scalar, shape) = (constant.ty(), array.scalar(), array.shape());
    if ty.dtype.storage != scalar || ty.dims().as_deref() != Some(shape) {
        return Err(unwritable(
            constant,
            format!("its type is {ty}, but it computes to {scalar}{shape:?}"),
        ));
    }
    Ok(array)
}

fn is_elementwise(op: &Op) -> bool {
    op.attribute("circle")
        .and_then(|circle| circle.positional(0))
        .is_some_and(|code| ELEMENTWISE.contains(&code))
}

pub fn write_constant(constant: &Constant, out: &mut Cursor) -> Result<(), Error> {
    let (scalar, shape) = (constant.ty().dtype.storage, constant.ty().dims().unwrap_or_default());
    let axis = shape.iter().position(|size| *size > 1);
    let bytes = constant.ty().byte_count().unwrap_or(0);
    let Some(axis) = axis.filter(|_| bytes > PIECE && scalar.bits() >= 8) else {
        return Ok(out.push(packing::pack(&evaluate(constant)?))?);
    };
    // A transposed view reads whole cache lines only if a piece has several rows.
    let (rows, step) = (shape[axis], (PIECE / (bytes / shape[axis])).max(16));
    let mut firsts = (0..rows).step_by(step);
    let piece = |array: &Array, first: usize| array.slice(axis, first, step.min(rows - first), 1);

    match constant.recipe() {
        Recipe::Deferred { op, args, results, .. } if scalar.is_float() && is_elementwise(op) => {
            let operands = args.iter().map(|arg| arg.as_constant().map(evaluate).transpose());
            let operands = operands.collect::<Result<Vec<_>, _>>()?;
            firsts.try_for_each(|first| {
                let args = args.iter().zip(&operands).map(|(arg, operand)| match operand {
                    Some(array) => {
                        Constant::literal(piece(&array.broadcast(&shape), first), array.scalar())
                            .into()
                    }
                    None => arg.clone(),
                });
                let call = KernelCall { op, args: &args.collect::<Vec<Value>>(), results };
                let kernel = op.kernel().expect("only an operator with a kernel is deferred");
                let arrays = kernel(&call).map_err(|error| unwritable(constant, error.0))?;
                Ok(out.push(arrays[0].to_bytes())?)
            })
        }
        recipe => {
            let array =
                evaluate(if let Recipe::Converted(source) = recipe { source } else { constant })?;
            if array.as_bytes().is_some() && array.scalar() == scalar {
                return Ok(out.push(array.to_bytes())?);
            }
            Ok(firsts
                .try_for_each(|first| out.push(piece(&array, first).convert(scalar).to_bytes()))?)
        }
    }
}
