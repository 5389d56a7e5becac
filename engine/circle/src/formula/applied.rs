//! A kernel on formulas. It is run on the parts of them that a part of its result needs.

use circlet_engine::{Array, Constant, DType, Quantization, Scalar, TensorType};
use itertools::{Itertools, izip};

use super::dependence::Followed;
use super::indices::{self, Indices, pick};
use super::{Formula, MOST_AT_ONCE};
use crate::error::{Fallible, ensure};
use crate::kernels::{self, Operand, arrays};
use crate::operation::Operation;

/// A result of up to this many elements is kept once it has been computed twice.
const CHEAP_TO_KEEP: usize = 1 << 20;

/// A larger one is kept once it has been computed this many times over.
const MOST_REPEATS: usize = 8;

pub struct Applied {
    operation: Operation,
    inputs: Vec<Option<Input>>,
    dtype: DType,
    /// How many elements of the result have been computed.
    computed: Option<usize>,
}

struct Input {
    formula: Formula,
    dtype: DType,
    followed: Followed,
}

/// The part of each input that a kernel is given.
type Parts = Vec<Vec<Indices>>;

impl Applied {
    pub fn new(
        operation: Operation,
        inputs: &[Option<&Constant>],
        followed: Vec<Followed>,
        dtype: DType,
    ) -> Fallible<Applied> {
        let inputs = inputs.iter().zip(followed).map(|(input, followed)| {
            let Some(constant) = input else { return Ok(None) };
            let dtype = constant.ty().dtype.clone();
            Ok(Some(Input { formula: Formula::of(constant)?, dtype, followed }))
        });
        let inputs = inputs.collect::<Fallible<_>>()?;
        Ok(Applied { operation, inputs, dtype, computed: Some(0) })
    }

    /// Whether a result of `size` elements is being computed again and again, as when each piece
    /// needs all of it.
    pub fn is_worth_keeping(&self, size: usize) -> bool {
        let repeats = if size <= CHEAP_TO_KEEP { 2 } else { MOST_REPEATS };
        self.computed.is_some_and(|computed| computed >= repeats * size)
    }

    pub fn stop_counting(&mut self) {
        self.computed = None;
    }

    pub fn part(&mut self, shape: &[usize], wanted: &[Indices]) -> Fallible<Array> {
        // An axis that no input follows comes out whole, and is trimmed afterwards.
        let (mut cover, mut trim) = (indices::everything(shape), wanted.to_vec());
        for axis in self.inputs.iter().flatten().flat_map(|input| input.followed.iter().flatten()) {
            cover[*axis] = wanted[*axis].clone();
            trim[*axis] = Indices::range(0, wanted[*axis].len());
        }
        self.computed = self.computed.map(|before| before + count(&cover));
        pick(&self.in_halves(&mut cover)?, &trim)
    }

    /// Halves `cover` until the largest input's part is small enough.
    fn in_halves(&mut self, cover: &mut [Indices]) -> Fallible<Array> {
        let mut parts: Parts = self.inputs.iter().flatten().map(|x| x.part_for(cover)).collect();
        let (input, part) = izip!(self.inputs.iter().flatten(), &parts)
            .max_by_key(|(_, part)| count(part))
            .ok_or("it has no input")?;
        let is_large = count(part) > MOST_AT_ONCE;
        let axis = input.followed.iter().flatten().copied().find(|axis| cover[*axis].len() > 1);
        let (shape, dtype) = (indices::shape(cover), with_scales_of(&self.dtype, cover)?);
        match (axis, self.partial_reduction()) {
            (Some(axis), _) if is_large => {
                let all = cover[axis].clone();
                let [first, second] = all.halves().map(|half| {
                    cover[axis] = half;
                    self.in_halves(cover)
                });
                cover[axis] = all;
                arrays::concatenate(&[first?, second?], axis)
            }
            (None, Some(merge)) if is_large => {
                Ok(self.long_lane(&mut parts, &shape, merge)?.convert(dtype.storage))
            }
            _ => self.compute(&parts, &shape, dtype),
        }
    }

    fn partial_reduction(&self) -> Option<kernels::Merge> {
        let is_float = |dtype: &DType| dtype.storage.is_float();
        let of_floats = is_float(&self.inputs.first()?.as_ref()?.dtype) && is_float(&self.dtype);
        kernels::merge_of(self.operation.opcode.builtin_name()).filter(|_| of_floats)
    }

    /// Reduces one lane half by half, in the `f64` that the kernel accumulates in.
    fn long_lane(
        &mut self,
        parts: &mut Parts,
        shape: &[usize],
        merge: kernels::Merge,
    ) -> Fallible<Array> {
        let is_large = count(&parts[0]) > MOST_AT_ONCE;
        let Some(axis) = parts[0].iter().position(|along| along.len() > 1).filter(|_| is_large)
        else {
            return self.compute(parts, shape, Scalar::F64.into());
        };
        let all = parts[0][axis].clone();
        let share = (all.len() / 2) as f64 / all.len() as f64;
        let [first, second] = all.halves().map(|half| {
            parts[0][axis] = half;
            self.long_lane(parts, shape, merge)
        });
        parts[0][axis] = all;
        arrays::zip(&first?, &second?, |a, b| merge(a, b, share))
    }

    fn compute(&mut self, parts: &Parts, shape: &[usize], dtype: DType) -> Fallible<Array> {
        let mut parts = parts.iter();
        let operands = self.inputs.iter_mut().map(|input| {
            let Some(Input { formula, dtype, .. }) = input else { return Ok(None) };
            let part = parts.next().expect("each input has a part");
            Ok(Some(Operand { array: formula.part(part)?, dtype: with_scales_of(dtype, part)? }))
        });
        let operands: Vec<_> = operands.collect::<Fallible<_>>()?;
        let result = TensorType::new(dtype, shape.iter().map(|size| *size as i64));
        let array = kernels::compute(&self.operation, &operands, &[result])?.remove(0);
        ensure!(array.shape() == shape, "a part of {shape:?} computes to {:?}", array.shape());
        Ok(array)
    }
}

impl Input {
    fn part_for(&self, cover: &[Indices]) -> Vec<Indices> {
        let along = |(axis, size): (&Option<usize>, &usize)| {
            axis.map_or(Indices::range(0, *size), |axis| cover[axis].clone())
        };
        izip!(&self.followed, &self.formula.shape).map(along).collect_vec()
    }
}

fn count(part: &[Indices]) -> usize {
    part.iter().map(Indices::len).product()
}

/// `dtype` with only the per-channel scales of that part.
fn with_scales_of(dtype: &DType, part: &[Indices]) -> Fallible<DType> {
    let Some(Quantization { scales, zero_points, axis: Some(axis), .. }) =
        dtype.quantization.as_deref()
    else {
        return Ok(dtype.clone());
    };
    let channels = part.get(*axis).filter(|c| c.are_below(scales.len().min(zero_points.len())));
    let channels = channels.ok_or("the scales do not fit the shape")?.iter();
    let (scales, zero_points) = channels.map(|c| (scales[c], zero_points[c])).unzip();
    Ok(DType::new(dtype.storage, Some(Quantization::new(scales, zero_points, Some(*axis)))))
}
