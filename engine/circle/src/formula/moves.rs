//! The opcodes that only move elements, each as picking, permuting, reshaping and joining.

use circlet_engine::{Array, Constant, DType, TensorType};
use itertools::{Itertools, izip};

use super::Formula;
use super::indices::{self, Indices};
use super::joined::join;
use crate::error::Fallible;
use crate::kernels::{self, arrays, strided_range};
use crate::operation::Operation;

/// Why there is no formula.
enum Stop {
    /// The kernel takes the call whole, and says so if it is wrong.
    LeftToKernel,
    Failed(String),
}

type Planned<T> = Result<T, Stop>;

fn given<T>(value: Option<T>) -> Planned<T> {
    value.ok_or(Stop::LeftToKernel)
}

fn require(condition: bool) -> Planned<()> {
    given(condition.then_some(()))
}

pub fn formula(
    operation: &Operation,
    inputs: &[Option<&Constant>],
    results: &[TensorType],
    index: usize,
) -> Fallible<Option<Formula>> {
    match (Move { operation, inputs, results, index }).formula() {
        Ok(formula) => Ok(Some(formula)),
        Err(Stop::LeftToKernel) => Ok(None),
        Err(Stop::Failed(why)) => Err(why),
    }
}

struct Move<'a> {
    operation: &'a Operation,
    inputs: &'a [Option<&'a Constant>],
    results: &'a [TensorType],
    index: usize,
}

impl Move<'_> {
    fn formula(&self) -> Planned<Formula> {
        let mut set = self.operation.options.iter().flat_map(|options| options.significant());
        require(set.all(|(_, field)| ["axis", "mode", "squeeze_dims"].contains(&field.name)))?;
        let shape = given(self.results[self.index].dims())?;
        match self.operation.opcode.builtin_name() {
            "RESHAPE" | "SQUEEZE" | "EXPAND_DIMS" => reshaped(self.moved(0)?, &shape),
            "TRANSPOSE" => {
                let order = self.sizes(1)?;
                require(order.iter().copied().sorted().eq(0..shape.len()))?;
                let input = self.moved(0)?;
                require(input.shape.len() == order.len())?;
                Ok(input.permuted(order))
            }
            "SLICE" => {
                let bounds = izip!(self.sizes(1)?, self.sizes(2)?);
                let picks = bounds.map(|(first, count)| Indices::range(first, count)).collect();
                picked(self.moved(0)?, picks)
            }
            "STRIDED_SLICE" => {
                let strides = self.ints(3)?;
                require(!strides.contains(&0))?;
                let bounds = izip!(self.shape(0)?, self.ints(1)?, self.ints(2)?, strides);
                let picks = bounds.map(|(size, begin, end, step)| {
                    let (first, count) = strided_range(size as i64, Some(begin), Some(end), step);
                    Indices::run(first as usize, count as usize, step as isize)
                });
                picked(self.moved(0)?, picks.collect())
            }
            "REVERSE_V2" => {
                let mut picks = indices::everything(&shape);
                for axis in self.sizes(1)? {
                    let size = *given(shape.get(axis))?;
                    picks[axis] = Indices::run(size.saturating_sub(1), size, -1);
                }
                picked(self.moved(0)?, picks)
            }
            "BROADCAST_TO" => {
                let from = self.shape(0)?;
                require(arrays::broadcast_shape(&from, &shape).as_ref() == Ok(&shape))?;
                let from = [vec![1; shape.len() - from.len()], from].concat();
                let picks = izip!(&from, shape).map(|(n, m)| Indices::run(0, m, (*n > 1).into()));
                picked(reshaped(self.moved(0)?, &from)?, picks.collect())
            }
            "TILE" => {
                let picks = izip!(self.shape(0)?, self.sizes(1)?)
                    .map(|(size, copies)| (0..copies).flat_map(|_| 0..size).collect());
                picked(self.moved(0)?, picks.collect())
            }
            "MIRROR_PAD" => self.mirrored(),
            "GATHER" => {
                let indices = self.sizes(1)?.into_iter().collect();
                reshaped(picked_along(self.moved(0)?, self.axis_option()?, indices)?, &shape)
            }
            "SPLIT" => self.share(1, *given(self.sizes(0)?.first())?),
            "SPLIT_V" => self.share(0, *given(self.sizes(2)?.first())?),
            "UNPACK" => {
                let row = Indices::range(self.index, 1);
                reshaped(picked_along(self.moved(0)?, self.axis_option()?, row)?, &shape)
            }
            "CONCATENATION" => {
                let axis = self.axis_option()?;
                given(join((0..self.inputs.len()).map(|i| self.moved(i)).try_collect()?, axis))
            }
            "PACK" => {
                let axis = self.axis_option()?;
                require(axis < shape.len())?;
                let row = arrays::spliced(&shape, axis, &[1]);
                let rows = (0..self.inputs.len()).map(|i| reshaped(self.moved(i)?, &row));
                given(join(rows.try_collect()?, axis))
            }
            "PAD" => self.padded(given(kernels::zero(self.dtype()).ok())?),
            "PADV2" => self.padded(reshaped(self.moved(2)?, &[])?.whole().map_err(Stop::Failed)?),
            _ => Err(Stop::LeftToKernel),
        }
    }

    /// The result's stretch of an input that is cut along `axis`.
    fn share(&self, input: usize, axis: usize) -> Planned<Formula> {
        let size = |result: &TensorType| given(given(result.dims())?.get(axis).copied());
        let sizes: Vec<usize> = self.results.iter().map(size).try_collect()?;
        let stretch = Indices::range(sizes[..self.index].iter().sum(), sizes[self.index]);
        picked_along(self.moved(input)?, axis, stretch)
    }

    fn padded(&self, value: Array) -> Planned<Formula> {
        let paddings = self.sizes(1)?;
        require(paddings.len() == 2 * self.shape(0)?.len())?;
        paddings.chunks(2).enumerate().try_fold(self.moved(0)?, |inner, (axis, widths)| {
            let [before, after] = [widths[0], widths[1]]
                .map(|width| value.broadcast(&arrays::spliced(&inner.shape, axis, &[width])));
            given(join(vec![before.into(), inner, after.into()], axis))
        })
    }

    fn mirrored(&self) -> Planned<Formula> {
        // REFLECT, the default, leaves out the edge.
        let edge = usize::from(self.option("mode") == 0);
        let paddings = self.sizes(1)?;
        let picks = izip!(self.shape(0)?, paddings.into_iter().tuples()).map(|(size, widths)| {
            let (before, after): (usize, usize) = widths;
            require(before.max(after) <= size.saturating_sub(edge))?;
            let mirrored = (0..after).map(|i| size - edge - 1 - i);
            Ok((edge..edge + before).rev().chain(0..size).chain(mirrored).collect())
        });
        let picks = picks.try_collect()?;
        picked(self.moved(0)?, picks)
    }

    fn dtype(&self) -> &DType {
        &self.results[self.index].dtype
    }

    fn input(&self, input: usize) -> Planned<&Constant> {
        given(self.inputs.get(input).copied().flatten())
    }

    fn shape(&self, input: usize) -> Planned<Vec<usize>> {
        given(self.input(input)?.ty().dims())
    }

    /// An input whose elements go into the result as they are stored.
    fn moved(&self, input: usize) -> Planned<Formula> {
        let input = self.input(input)?;
        let dtype = &input.ty().dtype;
        require(dtype.storage == self.dtype().storage && !kernels::rescales(dtype, self.dtype()))?;
        Formula::of(input).map_err(Stop::Failed)
    }

    fn ints(&self, input: usize) -> Planned<Vec<i64>> {
        let array = self.input(input)?.evaluate().map_err(|error| Stop::Failed(error.0))?;
        given(arrays::integers(&array).ok())
    }

    fn sizes(&self, input: usize) -> Planned<Vec<usize>> {
        self.ints(input)?.into_iter().map(|n| given(arrays::size(n).ok())).collect()
    }

    fn option(&self, field: &str) -> i64 {
        self.operation.int_option(field)
    }

    fn axis_option(&self) -> Planned<usize> {
        given(self.option("axis").try_into().ok())
    }
}

fn reshaped(input: Formula, shape: &[usize]) -> Planned<Formula> {
    require(input.len() == shape.iter().product::<usize>())?;
    Ok(input.reshaped(shape))
}

fn picked(input: Formula, picks: Vec<Indices>) -> Planned<Formula> {
    require(picks.len() == input.shape.len())?;
    require(izip!(&picks, &input.shape).all(|(indices, size)| indices.are_below(*size)))?;
    Ok(input.picked(picks))
}

fn picked_along(input: Formula, axis: usize, indices: Indices) -> Planned<Formula> {
    let mut picks = indices::everything(&input.shape);
    *given(picks.get_mut(axis))? = indices;
    picked(input, picks)
}
