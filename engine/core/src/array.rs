//! Numbers in memory: a strided view of shared bytes, which may be a mapped file.

use std::borrow::Cow;

use bytes::Bytes;
use smallvec::{SmallVec, smallvec};

use crate::{Element, Number, Scalar, with_element};

mod copy;

/// Element `i` lies `offset + Σ i[d] * strides[d]` elements into `data`. Views copy nothing.
#[derive(Clone)]
pub struct Array {
    scalar: Scalar,
    shape: PerAxis<usize>,
    strides: PerAxis<isize>,
    offset: usize,
    data: Bytes,
}

type PerAxis<T> = SmallVec<[T; 4]>;

struct Owned<T>(Vec<T>);

impl<T: Element> AsRef<[u8]> for Owned<T> {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

fn row_major_strides(shape: &[usize]) -> PerAxis<isize> {
    let mut strides: PerAxis<isize> = smallvec![1; shape.len()];
    for axis in (1..shape.len()).rev() {
        strides[axis - 1] = strides[axis].saturating_mul(shape[axis] as isize);
    }
    strides
}

impl Array {
    /// Row-major `elements`, held in the [`Element`] type of `scalar`.
    #[doc(hidden)]
    pub fn new<T: Element>(scalar: Scalar, shape: &[usize], elements: Vec<T>) -> Array {
        assert_eq!((size_of::<T>(), elements.len()), (scalar.bytes(), shape.iter().product()));
        let data = Bytes::from_owner(Owned(elements));
        Array { scalar, shape: shape.into(), strides: row_major_strides(shape), offset: 0, data }
    }

    /// Row-major `numbers`, each converted to `scalar`.
    pub fn from_numbers(
        scalar: Scalar,
        shape: &[usize],
        numbers: impl IntoIterator<Item = Number>,
    ) -> Array {
        let numbers = numbers.into_iter();
        if scalar == Scalar::Bool {
            return Array::new(
                scalar,
                shape,
                numbers.map(|n| u8::from(n.as_f64() != 0.0)).collect(),
            );
        }
        with_element!(scalar, T => Array::new(scalar, shape, numbers.map(T::from_number).collect()))
    }

    /// One number, repeated without being stored again.
    pub fn filled(scalar: Scalar, shape: &[usize], number: Number) -> Array {
        Array::from_numbers(scalar, &[], [number]).broadcast(shape)
    }

    /// Row-major little-endian bytes. `None` if there are too few.
    pub fn from_bytes(scalar: Scalar, shape: &[usize], data: Bytes) -> Option<Array> {
        Array::strided(scalar, shape.to_vec(), row_major_strides(shape).to_vec(), 0, data)
    }

    /// `None` if an element would lie outside `data`, or if they are too many to count.
    #[doc(hidden)]
    pub fn strided(
        scalar: Scalar,
        shape: Vec<usize>,
        strides: Vec<isize>,
        offset: usize,
        data: Bytes,
    ) -> Option<Array> {
        let mut sizes = shape.iter().filter(|size| **size > 0);
        sizes
            .try_fold(scalar.bytes() as isize, |n, size| n.checked_mul((*size).try_into().ok()?))?;
        let (mut first, mut last) = (offset as i128, offset as i128);
        for (size, stride) in shape.iter().zip(&strides) {
            let reach = (*size as i128 - 1) * *stride as i128;
            *(if reach < 0 { &mut first } else { &mut last }) += reach;
        }
        let inside = first >= 0 && last < (data.len() / scalar.bytes()) as i128;
        let valid = shape.len() == strides.len() && (inside || shape.contains(&0));
        valid.then_some(Array {
            scalar,
            shape: shape[..].into(),
            strides: strides[..].into(),
            offset,
            data,
        })
    }

    pub fn scalar(&self) -> Scalar {
        self.scalar
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    /// The number that every element repeats, if only one is stored.
    #[doc(hidden)]
    pub fn repeated(&self) -> Option<Number> {
        let one = self.shape.iter().zip(&self.strides).all(|(size, step)| *size == 1 || *step == 0);
        (one && !self.is_empty()).then(|| self.number_at(self.offset))
    }

    /// What tells this view from others, without reading its data.
    #[doc(hidden)]
    pub fn identity(&self) -> (usize, &[usize], &[isize]) {
        let start = (self.data.as_ptr() as usize)
            .wrapping_add(self.offset.wrapping_mul(self.scalar.bytes()));
        (start, &self.shape, &self.strides)
    }

    /// Axis `i` of the result is axis `order[i]` of `self`.
    #[doc(hidden)]
    pub fn permute(&self, order: &[usize]) -> Array {
        let shape = order.iter().map(|axis| self.shape[*axis]).collect();
        let strides = order.iter().map(|axis| self.strides[*axis]).collect();
        Array { shape, strides, data: self.data.clone(), ..*self }
    }

    /// NumPy's broadcasting. The shapes must be compatible.
    #[doc(hidden)]
    pub fn broadcast(&self, shape: &[usize]) -> Array {
        let mut strides = smallvec![0; shape.len()];
        let added = shape.len() - self.shape.len();
        for (axis, size) in self.shape.iter().enumerate().filter(|(_, size)| **size != 1) {
            assert_eq!(*size, shape[added + axis]);
            strides[added + axis] = self.strides[axis];
        }
        Array { shape: shape.into(), strides, data: self.data.clone(), ..*self }
    }

    /// `count` indices along `axis`, from `start` and `step` apart. They must all exist.
    #[doc(hidden)]
    pub fn slice(&self, axis: usize, start: usize, count: usize, step: isize) -> Array {
        let mut view = self.clone();
        view.shape[axis] = count;
        if !view.is_empty() {
            let last = start.wrapping_add_signed((count as isize - 1) * step);
            assert!(start.max(last) < self.shape[axis]);
            view.offset = self.offset.wrapping_add_signed(start as isize * self.strides[axis]);
            view.strides[axis] = self.strides[axis].saturating_mul(step);
        }
        view
    }

    /// The view with each axis that only repeats an element cut down to size 1.
    #[doc(hidden)]
    pub fn unbroadcast(&self) -> Array {
        let mut view = self.clone();
        for (size, _) in view.shape.iter_mut().zip(&self.strides).filter(|(_, step)| **step == 0) {
            *size = (*size).min(1);
        }
        view
    }

    /// The same array, stored in row-major order. Copies only if it must.
    #[doc(hidden)]
    pub fn contiguous(&self) -> Array {
        let (shape, strides) = (self.shape.clone(), row_major_strides(&self.shape));
        Array { scalar: self.scalar, shape, strides, offset: 0, data: self.to_bytes() }
    }

    /// The same elements in row-major order. Copies only if it must.
    #[doc(hidden)]
    pub fn reshape(&self, shape: &[usize]) -> Array {
        self.view_as(shape).unwrap_or_else(|| {
            let strides = row_major_strides(shape);
            Array { shape: shape.into(), strides, ..self.contiguous() }
        })
    }

    /// As [`Array::reshape`], if that takes no copy.
    #[doc(hidden)]
    pub fn view_as(&self, shape: &[usize]) -> Option<Array> {
        assert_eq!(self.len(), shape.iter().product());
        let strides = self.strides_for(shape)?;
        Some(Array { shape: shape.into(), strides, data: self.data.clone(), ..*self })
    }

    /// Converts each element as C would; anything but zero becomes `true`.
    pub fn convert(&self, scalar: Scalar) -> Array {
        if scalar == self.scalar {
            return self.clone();
        }
        let stored = self.unbroadcast();
        let converted = if (self.scalar, scalar) == (Scalar::Bf16, Scalar::F32) {
            // Whole checkpoints take this way, and a shift is all that it needs.
            let widened =
                stored.elements::<u16>().iter().map(|bits| u32::from(*bits) << 16).collect();
            Array::new::<u32>(scalar, &stored.shape, widened)
        } else {
            with_element!(self.scalar, T => {
                let elements = stored.elements::<T>();
                Array::from_numbers(scalar, &stored.shape, elements.iter().map(|e| e.to_number()))
            })
        };
        converted.broadcast(&self.shape)
    }

    /// The bytes, if they already lie in row-major order.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        if self.is_empty() {
            return Some(&[]);
        }
        let mut axes = self.shape.iter().zip(&self.strides).rev().filter(|(size, _)| **size > 1);
        let count = axes.try_fold(1, |n, (size, step)| (*step == n as isize).then(|| n * size))?;
        let width = self.scalar.bytes();
        Some(&self.data[self.offset * width..][..count * width])
    }

    /// Row-major little-endian bytes. Copies only if it must.
    pub fn to_bytes(&self) -> Bytes {
        match self.as_bytes() {
            Some(bytes) => self.data.slice_ref(bytes),
            None => match self.scalar.bytes() {
                1 => Bytes::from_owner(Owned(self.gather::<u8>())),
                2 => Bytes::from_owner(Owned(self.gather::<u16>())),
                4 => Bytes::from_owner(Owned(self.gather::<u32>())),
                _ => Bytes::from_owner(Owned(self.gather::<u64>())),
            },
        }
    }

    /// The elements in row-major order. `T` must be as wide as they are.
    pub fn elements<T: Element>(&self) -> Cow<'_, [T]> {
        assert_eq!(size_of::<T>(), self.scalar.bytes());
        match self.as_bytes().map(bytemuck::try_cast_slice) {
            Some(Ok(elements)) => Cow::Borrowed(elements),
            _ => Cow::Owned(self.gather()),
        }
    }

    /// The elements in row-major order, read one at a time.
    pub fn numbers(&self) -> impl Iterator<Item = Number> {
        (0..self.len()).map(|mut index| {
            let mut position = self.offset;
            for (size, stride) in self.shape.iter().zip(&self.strides).rev() {
                position = position.wrapping_add_signed((index % size) as isize * stride);
                index /= size;
            }
            self.number_at(position)
        })
    }

    /// Whether `test` holds of every element. Stops at the first of which it does not.
    pub(crate) fn all(&self, test: impl Fn(Number) -> bool) -> bool {
        let stored = self.unbroadcast();
        match stored.as_bytes() {
            Some(bytes) => with_element!(self.scalar, T => {
                (0..stored.len()).all(|index| test(copy::read::<T>(bytes, index).to_number()))
            }),
            None => stored.numbers().all(test),
        }
    }

    fn number_at(&self, position: usize) -> Number {
        with_element!(self.scalar, T => copy::read::<T>(&self.data, position).to_number())
    }
}

impl std::fmt::Debug for Array {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let first: Vec<Number> = self.numbers().take(16).collect();
        write!(f, "{}{:?} {first:?}", self.scalar, self.shape)
    }
}
