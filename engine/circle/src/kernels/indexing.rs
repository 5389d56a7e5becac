//! Operators that read or write at positions which a tensor holds.

use circlet_engine::{Array, Number, Scalar};
use itertools::{Itertools, izip};

use super::arrays::{self, Computed};
use super::call::Call;
use crate::error::{Fallible, ensure};

fn index(index: i64, size: usize) -> Fallible<usize> {
    ensure!((0..size as i64).contains(&index), "the index {index} is outside 0..{size}");
    Ok(index as usize)
}

pub fn gather_along(input: &Array, axis: i64, indices: &Array) -> Fallible<Array> {
    let axis = arrays::axis(axis, input.shape().len())?;
    let checked = arrays::integers(indices)?.into_iter().map(|i| index(i, input.shape()[axis]));
    let taken = arrays::take(input, axis, &checked.collect::<Fallible<Vec<_>>>()?)?;
    arrays::reshape(&taken, &arrays::spliced(input.shape(), axis, indices.shape()))
}

pub fn gather(call: &Call) -> Fallible<Array> {
    gather_along(&call.moved(0)?, call.int_option("axis"), call.stored(1)?)
}

/// The slices of an array of `shape` that the last axis of some indices picks.
struct Slices {
    /// Which slice each is, in row-major order.
    rows: Vec<usize>,
    length: usize,
    /// Of all the picked slices together.
    shape: Vec<usize>,
}

impl Slices {
    fn new(shape: &[usize], indices: &Array) -> Fallible<Slices> {
        let (depth, leading) = arrays::split_last(indices)?;
        let (outer, inner) = shape.split_at_checked(depth).ok_or("a position has too many axes")?;
        let positions = arrays::integers(indices)?;
        let rows = (0..leading.iter().product()).map(|position| {
            let mut axes = arrays::row(&positions, position, depth).iter().zip(outer);
            axes.try_fold(0, |row, (i, size)| Ok(row * size + index(*i, *size)?))
        });
        let (rows, length) = (rows.collect::<Fallible<_>>()?, inner.iter().product());
        Ok(Slices { rows, length, shape: [leading, inner].concat() })
    }

    /// Zeros of `shape`, with `updates` added to these slices.
    fn accumulate(&self, updates: &Array, shape: &[usize]) -> Fallible<Array> {
        ensure!(updates.shape() == self.shape, "the updates should have shape {:?}", self.shape);
        match updates.scalar() {
            Scalar::I64 => self.sums(updates, shape, i64::wrapping_add),
            _ => self.sums(updates, shape, |a: f64, b| a + b),
        }
    }

    fn sums<T: Computed>(
        &self,
        updates: &Array,
        shape: &[usize],
        add: fn(T, T) -> T,
    ) -> Fallible<Array> {
        let mut sums = vec![T::default(); arrays::count(shape)?];
        let targets = self.rows.iter().flat_map(|row| row * self.length..(row + 1) * self.length);
        for (target, update) in targets.zip(arrays::to_vec(updates)) {
            sums[target] = add(sums[target], update);
        }
        Ok(arrays::of(shape, sums))
    }
}

pub fn gather_nd(call: &Call) -> Fallible<Array> {
    let input = call.moved(0)?;
    let Slices { rows, length, shape } = Slices::new(input.shape(), call.stored(1)?)?;
    arrays::take_rows(&input, length, rows.into_iter().map(Some), &shape)
}

pub fn scatter_nd(call: &Call) -> Fallible<Array> {
    let shape = call.sizes(2)?;
    arrays::count(&shape)?;
    Slices::new(&shape, call.stored(0)?)?.accumulate(&call.numbers(1)?, &shape)
}

pub fn segment_sum(call: &Call) -> Fallible<Array> {
    let (input, ids) = (call.numbers(0)?, call.stored(1)?);
    let segments = call.sizes(1)?.into_iter().max().map_or(0, |last| last + 1);
    ensure!(segments <= ids.len(), "the ids leave gaps");
    let shape = arrays::spliced(input.shape(), arrays::axis(0, input.shape().len())?, &[segments]);
    arrays::count(&shape)?;
    Slices::new(&shape, &ids.reshape(&[ids.len(), 1]))?.accumulate(&input, &shape)
}

/// `a` where the condition holds and `b` elsewhere, all three broadcast.
fn choose(condition: &Array, a: &Array, b: &Array) -> Fallible<Array> {
    let shape = arrays::broadcast_shape(a.shape(), b.shape())?;
    let shape = arrays::broadcast_shape(condition.shape(), &shape)?;
    if let Some(always) = condition.repeated() {
        return Ok(if always == Number::Int(0) { b } else { a }.broadcast(&shape));
    }
    let (a, b) = (a.unbroadcast(), b.unbroadcast());
    let both = arrays::concatenate(&[a.reshape(&[a.len()]), b.reshape(&[b.len()])], 0)?;
    let holds = arrays::to_vec::<u8>(&condition.broadcast(&shape));
    let choices =
        izip!(holds, arrays::offsets(a.shape(), &shape), arrays::offsets(b.shape(), &shape));
    let rows = choices.map(|(holds, i, j)| Some(if holds != 0 { i } else { a.len() + j }));
    arrays::take_rows(&both, 1, rows, &shape)
}

pub fn select_v2(call: &Call) -> Fallible<Array> {
    choose(call.stored(0)?, &call.moved(1)?, &call.moved(2)?)
}

pub fn select(call: &Call) -> Fallible<Array> {
    let (condition, a) = (call.stored(0)?.shape(), call.stored(1)?.shape());
    // Runtimes disagree on the axis that a condition of lower rank lies along.
    ensure!(condition.is_empty() || condition == a, "the condition must have the values' shape");
    select_v2(call)
}

fn equal(a: &Array, b: &Array) -> Fallible<Array> {
    arrays::zip(a, b, |x: i64, y| u8::from(x == y))
}

fn counting(size: usize) -> Array {
    arrays::of(&[size], (0..size as i64).collect())
}

pub fn one_hot(call: &Call) -> Fallible<Array> {
    let (indices, depth) = (call.stored(0)?, arrays::size(call.int(1)?)?);
    let rank = indices.shape().len();
    let axis = arrays::axis(call.int_option("axis"), rank + 1)?;
    let hot = equal(&super::shape::with_axis(indices, -1)?, &counting(depth))?;
    choose(&arrays::move_axis(&hot, rank, axis), &call.moved_value(2)?, &call.moved_value(3)?)
}

pub fn matrix_diag(call: &Call) -> Fallible<Array> {
    let input = call.moved(0)?;
    let size = arrays::split_last(&input)?.0;
    let diagonal = equal(&counting(size).reshape(&[size, 1]), &counting(size))?;
    choose(&diagonal, &super::shape::with_axis(&input, -1)?, &call.zero()?)
}

pub fn update_slice(call: &Call) -> Fallible<Array> {
    let (input, update, starts) = (call.moved(0)?, call.moved(1)?, call.ints(2)?);
    let rank = input.shape().len();
    ensure!(update.shape().len() == rank && starts.len() == rank, "its inputs' ranks differ");
    let paddings = izip!(input.shape(), update.shape(), starts).map(|(size, count, start)| {
        let room = size.checked_sub(*count).ok_or("the update does not fit")?;
        let before = start.clamp(0, room as i64) as usize;
        Ok([before, room - before])
    });
    let paddings = paddings.collect::<Fallible<Vec<_>>>()?;
    let flag = |holds, shape| Array::filled(Scalar::Bool, shape, Number::Int(holds));
    let inside = super::slicing::pad(&flag(1, update.shape()), &paddings, &flag(0, &[]))?;
    choose(&inside, &super::slicing::pad(&update, &paddings, &call.zero()?)?, &input)
}

pub fn true_positions(condition: &Array) -> Array {
    let shape = condition.shape();
    let found = condition.elements::<u8>().iter().positions(|holds| *holds != 0).collect_vec();
    let coordinate = |flat: usize, axis: usize| {
        (flat / shape[axis + 1..].iter().product::<usize>() % shape[axis]) as i64
    };
    let pairs = found.iter().cartesian_product(0..shape.len());
    arrays::of(
        &[found.len(), shape.len()],
        pairs.map(|(flat, axis)| coordinate(*flat, axis)).collect(),
    )
}
