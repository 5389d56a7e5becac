//! Operations on arrays that kernels are made of. Those that can be given shapes which do not fit
//! check them.

use std::iter::repeat_n;

use circlet_engine::{Array, Element, Scalar};

use crate::error::{Fallible, ensure};

/// No array that a kernel takes or makes has more elements.
const MOST_ELEMENTS: u64 = 1 << 32;

/// A type that kernels compute in.
pub trait Computed: Element {
    const SCALAR: Scalar;
}

impl Computed for f32 {
    const SCALAR: Scalar = Scalar::F32;
}

impl Computed for f64 {
    const SCALAR: Scalar = Scalar::F64;
}

impl Computed for i64 {
    const SCALAR: Scalar = Scalar::I64;
}

impl Computed for u8 {
    const SCALAR: Scalar = Scalar::Bool;
}

pub fn of<T: Computed>(shape: &[usize], elements: Vec<T>) -> Array {
    Array::new(T::SCALAR, shape, elements)
}

pub fn to_vec<T: Computed>(array: &Array) -> Vec<T> {
    array.convert(T::SCALAR).elements().into_owned()
}

pub fn integers(array: &Array) -> Fallible<Vec<i64>> {
    ensure!(!array.scalar().is_float(), "it takes integers, not {}", array.scalar());
    Ok(to_vec(array))
}

fn with_bytes(scalar: Scalar, shape: &[usize], bytes: Vec<u8>) -> Array {
    Array::from_bytes(scalar, shape, bytes.into()).expect("every element was written")
}

/// The number of elements, if an array may have that shape.
pub fn count(shape: &[usize]) -> Fallible<usize> {
    let extent = shape.iter().fold(1_u64, |n, size| n.saturating_mul(*size.max(&1) as u64));
    ensure!(extent <= MOST_ELEMENTS, "{shape:?} has more than {MOST_ELEMENTS} elements");
    Ok(shape.iter().product())
}

pub fn size(number: i64) -> Fallible<usize> {
    ensure!((0..=MOST_ELEMENTS as i64).contains(&number), "{number} is out of range for a size");
    Ok(number as usize)
}

/// An axis, which counts from the end if it is negative.
pub fn axis(axis: i64, rank: usize) -> Fallible<usize> {
    let rank = rank as i64;
    ensure!((-rank..rank).contains(&axis), "axis {axis} is out of range for rank {rank}");
    Ok(axis.rem_euclid(rank) as usize)
}

pub fn dims<const RANK: usize>(array: &Array) -> Fallible<[usize; RANK]> {
    let shape = array.shape();
    shape.try_into().map_err(|_| format!("the shape {shape:?} should have rank {RANK}"))
}

/// The size of the last axis, and those before it.
pub fn split_last(array: &Array) -> Fallible<(usize, &[usize])> {
    let (last, others) = array.shape().split_last().ok_or("an input needs an axis")?;
    Ok((*last, others))
}

/// `shape` with `sizes` in the place of one axis.
pub fn spliced(shape: &[usize], axis: usize, sizes: &[usize]) -> Vec<usize> {
    [&shape[..axis], sizes, &shape[axis + 1..]].concat()
}

pub fn reshape(array: &Array, shape: &[usize]) -> Fallible<Array> {
    ensure!(count(shape)? == array.len(), "{:?} cannot become {shape:?}", array.shape());
    Ok(array.reshape(shape))
}

pub fn move_axis(array: &Array, from: usize, to: usize) -> Array {
    let mut order: Vec<usize> = (0..array.shape().len()).filter(|axis| *axis != from).collect();
    order.insert(to, from);
    array.permute(&order)
}

fn padded(shape: &[usize], rank: usize) -> Vec<usize> {
    repeat_n(1, rank - shape.len()).chain(shape.iter().copied()).collect()
}

pub fn broadcast_shape(a: &[usize], b: &[usize]) -> Fallible<Vec<usize>> {
    let rank = a.len().max(b.len());
    let sizes = padded(a, rank).into_iter().zip(padded(b, rank)).map(|pair| match pair {
        (1, size) | (size, 1) => Ok(size),
        (x, y) if x == y => Ok(x),
        _ => Err(format!("{a:?} and {b:?} do not broadcast")),
    });
    let shape = sizes.collect::<Fallible<Vec<_>>>()?;
    count(&shape).map(|_| shape)
}

pub fn broadcast(array: &Array, shape: &[usize]) -> Fallible<Array> {
    let fits = broadcast_shape(array.shape(), shape)? == shape;
    ensure!(fits, "{:?} does not broadcast to {shape:?}", array.shape());
    Ok(array.broadcast(shape))
}

/// For each position in `within`, in row-major order, that position's index in an array of `shape`.
/// An axis of size 1 broadcasts.
pub fn offsets(shape: &[usize], within: &[usize]) -> Vec<usize> {
    let axes = padded(shape, within.len()).into_iter().zip(within);
    axes.fold(vec![0], |starts, (size, count)| {
        let along = |start: usize| (0..*count).map(move |i| start * size + i.min(size - 1));
        starts.into_iter().flat_map(along).collect()
    })
}

/// Applies `function` once to each element that is stored, so a broadcast view stays one.
pub fn map<T: Computed, R: Computed>(array: &Array, function: impl Fn(T) -> R) -> Array {
    let stored = array.unbroadcast().convert(T::SCALAR);
    let results = stored.elements().iter().map(|element| function(*element)).collect();
    of(stored.shape(), results).broadcast(array.shape())
}

/// Two arrays cut into rows, along each of which an array either runs or stays at one element.
struct Rows {
    shape: Vec<usize>,
    length: usize,
    runs: [bool; 2],
    /// Which row of each array, or which element if it stays, goes into each row of the result.
    indices: [Vec<usize>; 2],
}

impl Rows {
    fn new(a: &[usize], b: &[usize]) -> Fallible<Rows> {
        let shape = broadcast_shape(a, b)?;
        let operands = [a, b].map(|operand| padded(operand, shape.len()));
        let runs_along = |axis: usize| operands.each_ref().map(|operand| operand[axis] != 1);
        let mut long_axes = (0..shape.len()).rev().filter(|axis| shape[*axis] != 1);
        let runs = long_axes.next().map_or([true; 2], runs_along);
        let outer = long_axes.find(|axis| runs_along(*axis) != runs).map_or(0, |axis| axis + 1);
        let indices = operands.map(|operand| offsets(&operand[..outer], &shape[..outer]));
        Ok(Rows { length: shape[outer..].iter().product(), shape, runs, indices })
    }
}

/// Applies `function` to each pair of elements, with broadcasting.
pub fn zip<T: Computed, R: Computed>(
    a: &Array,
    b: &Array,
    function: impl Fn(T, T) -> R,
) -> Fallible<Array> {
    if a.shape() == b.shape() && a.as_bytes().is_some() && b.as_bytes().is_some() {
        let (a, b) = (a.convert(T::SCALAR), b.convert(T::SCALAR));
        let (xs, ys) = (a.elements::<T>(), b.elements::<T>());
        return Ok(of(
            a.shape(),
            xs.iter().zip(ys.iter()).map(|(x, y)| function(*x, *y)).collect(),
        ));
    }
    let full = broadcast_shape(a.shape(), b.shape())?;
    let (a, b) = (a.unbroadcast().convert(T::SCALAR), b.unbroadcast().convert(T::SCALAR));
    let Rows { shape, length, runs, indices: [a_rows, b_rows] } = Rows::new(a.shape(), b.shape())?;
    let (a, b) = (a.elements::<T>(), b.elements::<T>());
    let mut out = Vec::with_capacity(a_rows.len() * length);
    for (i, j) in a_rows.into_iter().zip(b_rows) {
        match runs {
            [true, true] => {
                let pairs = row(&a, i, length).iter().zip(row(&b, j, length));
                out.extend(pairs.map(|(x, y)| function(*x, *y)));
            }
            [true, false] => {
                let y = b[j];
                out.extend(row(&a, i, length).iter().map(|x| function(*x, y)));
            }
            [false, _] => {
                let x = a[i];
                out.extend(row(&b, j, length).iter().map(|y| function(x, *y)));
            }
        }
    }
    Ok(of(&shape, out).broadcast(&full))
}

pub fn row<T>(elements: &[T], index: usize, length: usize) -> &[T] {
    &elements[index * length..][..length]
}

/// Has `function` turn each lane along `axis` into `length` results, which it appends.
pub fn map_lanes<T: Computed, R: Computed>(
    array: &Array,
    axis: usize,
    length: usize,
    function: &dyn Fn(&[T], &mut Vec<R>),
) -> Array {
    let (others, last) = (spliced(array.shape(), axis, &[]), array.shape().len() - 1);
    let lanes = move_axis(array, axis, last).convert(T::SCALAR);
    let (elements, mut out) = (lanes.elements(), Vec::new());
    for lane in 0..others.iter().product() {
        function(row(&elements, lane, array.shape()[axis]), &mut out);
    }
    move_axis(&of(&[&others[..], &[length]].concat(), out), last, axis)
}

/// The slices at `indices`, which must exist, along `axis`.
pub fn take(array: &Array, axis: usize, indices: &[usize]) -> Fallible<Array> {
    let (outer, size) = (array.shape()[..axis].iter().product(), array.shape()[axis]);
    let rows =
        (0..outer).flat_map(|block: usize| indices.iter().map(move |i| Some(block * size + i)));
    let length = array.shape()[axis + 1..].iter().product();
    take_rows(array, length, rows, &spliced(array.shape(), axis, &[indices.len()]))
}

/// An array of `shape`, filled with rows of `length` elements of `array`, and zeros for `None`.
pub fn take_rows(
    array: &Array,
    length: usize,
    rows: impl Iterator<Item = Option<usize>>,
    shape: &[usize],
) -> Fallible<Array> {
    let (width, bytes) = (array.scalar().bytes(), array.to_bytes());
    let mut out = Vec::with_capacity(count(shape)? * width);
    rows.for_each(|index| match index {
        Some(index) => out.extend_from_slice(row(&bytes, index, length * width)),
        None => out.resize(out.len() + length * width, 0),
    });
    Ok(with_bytes(array.scalar(), shape, out))
}

pub fn concatenate(arrays: &[Array], axis: usize) -> Fallible<Array> {
    let [first, others @ ..] = arrays else { return Err("it has no input".into()) };
    for other in others {
        let (a, b) = (first.shape(), other.shape());
        let fits = a.len() == b.len() && spliced(a, axis, &[]) == spliced(b, axis, &[]);
        ensure!(fits, "{a:?} and {b:?} differ on an axis other than {axis}");
    }
    let parts: Vec<&Array> = arrays.iter().filter(|array| array.shape()[axis] > 0).collect();
    if let [only] = parts[..] {
        return Ok(only.clone());
    }
    let shape = spliced(first.shape(), axis, &[parts.iter().map(|part| part.shape()[axis]).sum()]);
    let mut out = Vec::with_capacity(count(&shape)? * first.scalar().bytes());
    let parts: Vec<_> = parts.into_iter().map(Array::to_bytes).collect();
    let blocks: usize = shape[..axis].iter().product();
    for block in 0..blocks {
        for part in &parts {
            out.extend_from_slice(row(part, block, part.len() / blocks));
        }
    }
    Ok(with_bytes(first.scalar(), &shape, out))
}
