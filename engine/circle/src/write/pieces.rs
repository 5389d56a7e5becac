//! Computing a constant as it is written. A large one goes in pieces, so that it is never whole in
//! memory and each piece stays in cache.

use circlet_engine::{Array, Constant, Recipe, Value};

use super::sink::Cursor;
use crate::formula::{Formula, PIECE};
use crate::kernels::opcode_of;
use crate::{Error, packing};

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
    if constant.ty().byte_count().unwrap_or(0) <= PIECE {
        return Ok(out.push(packing::pack(&evaluate(constant)?))?);
    }
    if let Some(parts) = parts_in_order(constant) {
        return parts.into_iter().try_for_each(|part| write_constant(part, out));
    }
    let mut formula = Formula::of(constant).map_err(|why| unwritable(constant, why))?;
    ensure_shape(constant, formula.shape())?;
    let mut packer = packing::Packer::default();
    formula.each_piece(&mut |piece| {
        let piece = ensure_scalar(constant, piece.map_err(|why| unwritable(constant, why))?)?;
        Ok::<(), Error>(out.push(packer.pack(&piece))?)
    })?;
    Ok(out.push(packer.finish())?)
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
    // A part of 4-bit elements may end in the middle of a byte.
    (is_alike && ty.dtype.storage.bits() >= 8 && bytes == ty.byte_count()).then_some(parts)
}
