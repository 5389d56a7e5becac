//! Copies a strided view into row-major order.

use itertools::izip;
use smallvec::smallvec;
use wide::f32x4;

use super::{Array, PerAxis};
use crate::Element;

/// Weights in older archives are not aligned.
#[inline]
pub(super) fn read<T: Element>(data: &[u8], position: usize) -> T {
    bytemuck::pod_read_unaligned(&data[position * size_of::<T>()..][..size_of::<T>()])
}

impl Array {
    /// (size, stride) of each axis, with neighbours merged where one run of steps covers both.
    fn merged_axes(&self) -> PerAxis<(usize, isize)> {
        let mut axes: PerAxis<(usize, isize)> = PerAxis::new();
        for (&size, &stride) in self.shape.iter().zip(&self.strides).filter(|(size, _)| **size > 1)
        {
            match axes.last_mut() {
                Some(outer) if outer.1 == stride * size as isize => {
                    *outer = (outer.0 * size, stride)
                }
                _ => axes.push((size, stride)),
            }
        }
        axes
    }

    /// Strides under which the data, as it lies, has another shape.
    pub(super) fn strides_for(&self, shape: &[usize]) -> Option<PerAxis<isize>> {
        if self.is_empty() {
            return None;
        }
        let mut axes = self.merged_axes();
        let mut strides: PerAxis<isize> = smallvec![1; shape.len()];
        for (size, stride) in shape.iter().zip(&mut strides).rev().filter(|(size, _)| **size > 1) {
            let (available, step) = axes.pop().filter(|(available, _)| available % size == 0)?;
            *stride = step;
            if available > *size {
                axes.push((available / size, step * *size as isize));
            }
        }
        Some(strides)
    }

    pub(super) fn gather<T: Element>(&self) -> Vec<T> {
        let mut out = vec![T::default(); self.len()];
        if out.is_empty() {
            return out;
        }
        let mut outer = self.merged_axes();
        let columns = outer.pop().unwrap_or((1, 1));
        let rows = outer.pop().unwrap_or((1, 0));
        let mut index = vec![0; outer.len()];
        let mut start = self.offset;
        for plane in out.chunks_exact_mut(rows.0 * columns.0) {
            copy_plane(&self.data, start, rows.1, columns, plane);
            for (i, (size, stride)) in index.iter_mut().zip(&outer).rev() {
                *i += 1;
                start = start.wrapping_add_signed(*stride);
                if *i < *size {
                    break;
                }
                *i = 0;
                start = start.wrapping_add_signed(-stride * *size as isize);
            }
        }
        out
    }
}

/// A transposed plane is copied in strips this wide, so that the lines it reads stay in cache.
const STRIP: usize = 128;

fn copy_plane<T: Element>(
    data: &[u8],
    start: usize,
    row_step: isize,
    (length, step): (usize, isize),
    plane: &mut [T],
) {
    let width = size_of::<T>();
    let aligned: &[T] = bytemuck::try_cast_slice(data).unwrap_or_default();
    let has_tiles = length >= TILE && plane.len() >= TILE * length && step >= TILE as isize;
    if row_step == 1 && has_tiles && width == 4 && !aligned.is_empty() {
        let source = bytemuck::cast_slice(&aligned[start..]);
        return transpose(source, step as usize, length, bytemuck::cast_slice_mut(plane));
    }
    let strip = if step == 0 || step == 1 { length } else { STRIP };
    for first in (0..length).step_by(strip) {
        for (index, row) in plane.chunks_exact_mut(length).enumerate() {
            let from = start.wrapping_add_signed(index as isize * row_step + first as isize * step);
            let row = &mut row[first..length.min(first + strip)];
            match step {
                0 => row.fill(read(data, from)),
                1 => {
                    let bytes: &mut [u8] = bytemuck::cast_slice_mut(row);
                    bytes.copy_from_slice(&data[from * width..][..bytes.len()]);
                }
                2.. if !aligned.is_empty() => {
                    let step = step as usize;
                    let source = &aligned[from..=from + (row.len() - 1) * step];
                    row.iter_mut().enumerate().for_each(|(i, element)| *element = source[i * step]);
                }
                _ => {
                    for (i, element) in row.iter_mut().enumerate() {
                        *element = read(data, from.wrapping_add_signed(i as isize * step));
                    }
                }
            }
        }
    }
}

const TILE: usize = 4;

/// `plane[row][column] = source[column * step + row]`, in square tiles of vectors. There are at least
/// [`TILE`] rows and columns. Shuffles keep every bit, so the elements need not really be floats.
fn transpose(source: &[f32], step: usize, length: usize, plane: &mut [f32]) {
    let rows = plane.len() / length;
    let mut copy_tiles = |row: usize, first: usize, count: usize| {
        let mut lines = plane[row * length..].chunks_exact_mut(length);
        let [a, b, c, d] = std::array::from_fn(|_| {
            lines.next().expect("a band is whole")[first..][..count * TILE].as_chunks_mut().0
        });
        let mut rest = &source[first * step + row..];
        for (a, b, c, d) in izip!(a, b, c, d) {
            let column = |index: usize| {
                f32x4::new(
                    *rest[index * step..].first_chunk().expect("a view lies within its data"),
                )
            };
            [*a, *b, *c, *d] =
                f32x4::transpose([column(0), column(1), column(2), column(3)]).map(f32x4::to_array);
            rest = rest.get(TILE * step..).unwrap_or_default();
        }
    };
    // The last band of rows, and the last tile of each, may overlap the one before.
    let bands = (0..rows).step_by(TILE).map(|row| row.min(rows - TILE));
    for first in (0..length).step_by(STRIP) {
        bands.clone().for_each(|row| copy_tiles(row, first, STRIP.min(length - first) / TILE));
    }
    if !length.is_multiple_of(TILE) {
        bands.for_each(|row| copy_tiles(row, length - TILE, 1));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Number, Scalar};

    #[test]
    fn a_copy_of_any_view_has_its_elements() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..400 {
            let most = [200, 70, 12, 7][random.usize(..4)];
            let rank = random.usize(1..=if most > 12 { 2 } else { 4 });
            let shape: Vec<usize> = (0..rank).map(|_| random.usize(1..most)).collect();
            let scalar = [Scalar::U8, Scalar::I16, Scalar::F32, Scalar::I64][random.usize(..4)];
            let numbers = (0..shape.iter().product::<usize>() as i64).map(Number::Int);
            let mut order: Vec<usize> = (0..rank).collect();
            random.shuffle(&mut order);
            let view = Array::from_numbers(scalar, &shape, numbers).permute(&order);
            let axis = random.usize(..rank);
            let (size, step) = (view.shape()[axis], random.usize(1..=2));
            let start = random.usize(..size);
            let view = view.slice(axis, start, (size - start).div_ceil(step), step as isize);
            assert!(view.contiguous().numbers().eq(view.numbers()), "{shape:?} by {order:?}");
        }
    }
}
