//! From stored elements to the numbers that they stand for, and back.
//!
//! A quantised operator is computed on those numbers. A runtime's integer kernel may land one step
//! away.

use circlet_engine::{Array, DType, Number, Quantization, Scalar};

use super::{arrays, elementwise};
use crate::error::{Fallible, ensure};

/// The numbers as `f32`, `f64` or `i64`.
pub fn load(array: &Array, dtype: &DType) -> Fallible<Array> {
    let Some(quantization) = &dtype.quantization else {
        return Ok(array.convert(match dtype.storage {
            Scalar::F64 => Scalar::F64,
            storage if storage.is_float() => Scalar::F32,
            _ => Scalar::I64,
        }));
    };
    let (scales, zero_points) = parameters(quantization, array.shape())?;
    let steps = elementwise::sub(&array.convert(Scalar::F32), &zero_points.convert(Scalar::F32))?;
    elementwise::mul(&steps, &scales)
}

/// Quantising rounds halves away from zero, as Circle's runtimes do.
pub fn store(numbers: &Array, dtype: &DType) -> Fallible<Array> {
    let Some(quantization) = &dtype.quantization else { return Ok(numbers.convert(dtype.storage)) };
    let (least, most) = dtype.storage.integer_range().ok_or("a float cannot be quantised")?;
    let (scales, zero_points) = parameters(quantization, numbers.shape())?;
    let steps = arrays::zip(numbers, &scales, |x: f32, scale| (x / scale).round() as i64)?;
    let shift = |steps: i64, zero_point| steps.saturating_add(zero_point).clamp(least, most);
    Ok(arrays::zip(&steps, &zero_points, shift)?.convert(dtype.storage))
}

/// Zero at rank 0, as `dtype` stores it.
pub fn zero(dtype: &DType) -> Fallible<Array> {
    store(&Array::filled(Scalar::F32, &[], Number::Int(0)), dtype)
}

/// Whether codes that are moved from one dtype to the other must change.
pub fn rescales(from: &DType, to: &DType) -> bool {
    let both = from.quantization.as_ref().zip(to.quantization.as_ref());
    both.is_some_and(|(a, b)| (&a.scales, &a.zero_points) != (&b.scales, &b.zero_points))
}

/// The scales and the zero points, shaped to broadcast along their axis.
fn parameters(quantization: &Quantization, shape: &[usize]) -> Fallible<(Array, Array)> {
    let Quantization { scales, zero_points, axis, .. } = quantization;
    let channels = axis.map_or(Some(1), |axis| shape.get(axis).copied());
    let fits = channels == Some(scales.len()) && scales.len() == zero_points.len();
    ensure!(fits, "{} scales do not fit the shape {shape:?}", scales.len());
    let sizes = (0..shape.len()).map(|d| if Some(d) == *axis { scales.len() } else { 1 });
    let shape: Vec<usize> = sizes.collect();
    Ok((arrays::of(&shape, scales.clone()), arrays::of(&shape, zero_points.clone())))
}
