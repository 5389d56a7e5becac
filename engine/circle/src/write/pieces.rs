//! Computing a constant as it is written. A large one goes in pieces, so that it is never whole in
//! memory and each piece stays in cache.

use circlet_engine::{Array, Constant, Recipe, Value};

use super::formula::Formula;
use super::sink::Cursor;
use crate::kernels::opcode_of;
use crate::{Error, packing};

/// About how many bytes a piece has.
const PIECE: usize = 256 << 10;

/// A transposed view reads whole cache lines only if a piece has this many rows.
const FEWEST_ROWS: usize = 16;

/// A row of more bytes is itself cut into pieces.
const LONGEST_ROW: usize = 1 << 20;

fn unwritable(constant: &Constant, why: String) -> Error {
    Error::Unwritable { what: format!("the constant {constant}"), why }
}

pub fn evaluate(constant: &Constant) -> Result<Array, Error> {
    let array = constant.evaluate().map_err(|error| unwritable(constant, error.0))?;
    ensure_shape(constant, array.shape())?;
    ensure_scalar(constant, array)
}

fn ensure_shape(constant: &Constant, shape: &[usize]) -> Result<(), Error> {
    match constant.ty() {
        ty if ty.dims().as_deref() == Some(shape) => Ok(()),
        ty => Err(unwritable(constant, format!("its type is {ty}, but it computes to {shape:?}"))),
    }
}

fn ensure_scalar(constant: &Constant, array: Array) -> Result<Array, Error> {
    match (constant.ty(), array.scalar()) {
        (ty, scalar) if ty.dtype.storage == scalar => Ok(array),
        (ty, scalar) => {
            Err(unwritable(constant, format!("its type is {ty}, but it computes to {scalar}")))
        }
    }
}

pub fn write_constant(constant: &Constant, out: &mut Cursor) -> Result<(), Error> {
    let ty = constant.ty();
    if ty.byte_count().unwrap_or(0) <= PIECE || ty.dtype.storage.bits() < 8 {
        return Ok(out.push(packing::pack(&evaluate(constant)?))?);
    }
    if let Some(parts) = parts_in_order(constant) {
        return parts.into_iter().try_for_each(|part| write_constant(part, out));
    }
    let formula = Formula::of(constant).map_err(|error| unwritable(constant, error.0))?;
    ensure_shape(constant, formula.shape())?;
    write_formula(&formula, constant, out)
}

/// The constants whose bytes, one after another, are this one's.
fn parts_in_order(constant: &Constant) -> Option<Vec<&Constant>> {
    let Recipe::Deferred { op, args, .. } = constant.recipe() else { return None };
    let (ty, first) = (constant.ty(), args.first()?);
    let parts: Vec<&Constant> = match (opcode_of(op), &args[1..]) {
        ("RESHAPE", _) => vec![first.as_constant()?],
        ("CONCATENATION" | "PACK", [axis]) => {
            let outer = ty.shape.get(..usize::try_from(axis.as_int()?).ok()?)?;
            let is_outermost = outer.iter().all(|size| size.known() == Some(1));
            is_outermost.then(|| first.items().iter().filter_map(Value::as_constant).collect())?
        }
        _ => return None,
    };
    let bytes: Option<usize> = parts.iter().map(|part| part.ty().byte_count()).sum();
    let is_alike = parts.iter().all(|part| part.ty().dtype == ty.dtype);
    (is_alike && bytes == ty.byte_count()).then_some(parts)
}

fn write_formula(formula: &Formula, constant: &Constant, out: &mut Cursor) -> Result<(), Error> {
    let failed = |error: circlet_engine::KernelError| unwritable(constant, error.0);
    let shape = formula.shape();
    let bytes = shape.iter().product::<usize>() * constant.ty().dtype.storage.bytes();
    let mut write_whole = |part: &Formula| {
        let array = ensure_scalar(constant, part.evaluate().map_err(failed)?)?;
        Ok(out.push(array.to_bytes())?)
    };
    let is_stored = matches!(formula, Formula::View(view) if view.as_bytes().is_some());
    let Some(axis) = shape.iter().position(|size| *size > 1).filter(|_| !is_stored) else {
        return write_whole(formula);
    };
    let (rows, row_bytes) = (shape[axis], bytes / shape[axis]);
    if row_bytes > LONGEST_ROW {
        return (0..rows).try_for_each(|row| {
            write_formula(&formula.part(axis, row, 1).map_err(failed)?, constant, out)
        });
    }
    let step = (PIECE / row_bytes).max(FEWEST_ROWS);
    (0..rows).step_by(step).try_for_each(|first| {
        write_whole(&formula.part(axis, first, step.min(rows - first)).map_err(failed)?)
    })
}
