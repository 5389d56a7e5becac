//! The types of tensors.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use itertools::Itertools;

use crate::{Scalar, Size};

/// `real = scale * (stored - zero_point)`, for the whole tensor or for each index along `axis`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Quantization {
    pub scales: Vec<f32>,
    /// As many as there are scales.
    pub zero_points: Vec<i64>,
    pub axis: Option<usize>,
}

impl Quantization {
    pub fn new(scales: Vec<f32>, zero_points: Vec<i64>, axis: Option<usize>) -> Quantization {
        Quantization { scales, zero_points, axis }
    }
}

// Scales are checked to be finite where they enter the graph.
impl Eq for Quantization {}

impl Hash for Quantization {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.scales.first().map(|scale| scale.to_bits()), self.zero_points.first()).hash(state);
    }
}

/// An element type: how it is stored and, if quantised, what the stored integers stand for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct DType {
    pub storage: Scalar,
    pub quantization: Option<Arc<Quantization>>,
}

impl DType {
    pub fn new(storage: Scalar, quantization: Option<Quantization>) -> DType {
        DType { storage, quantization: quantization.map(Arc::new) }
    }
}

impl From<Scalar> for DType {
    fn from(storage: Scalar) -> DType {
        DType { storage, quantization: None }
    }
}

impl PartialEq<Scalar> for DType {
    fn eq(&self, other: &Scalar) -> bool {
        self.storage == *other && self.quantization.is_none()
    }
}

#[derive(Clone, Debug, Eq)]
#[non_exhaustive]
pub struct TensorType {
    pub dtype: DType,
    pub shape: Arc<[Size]>,
}

impl PartialEq for TensorType {
    /// Most equal shapes are shared, which `Arc` does not notice of a slice.
    #[inline]
    fn eq(&self, other: &TensorType) -> bool {
        self.dtype == other.dtype
            && (Arc::ptr_eq(&self.shape, &other.shape) || self.shape == other.shape)
    }
}

impl Hash for TensorType {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.dtype, &self.shape).hash(state);
    }
}

impl TensorType {
    pub fn new(dtype: impl Into<DType>, shape: impl IntoIterator<Item: Into<Size>>) -> TensorType {
        TensorType { dtype: dtype.into(), shape: shape.into_iter().map(Into::into).collect() }
    }

    pub fn with_dtype(&self, dtype: impl Into<DType>) -> TensorType {
        TensorType { dtype: dtype.into(), shape: self.shape.clone() }
    }

    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    /// The shape, unless part of it is known only at run time.
    pub fn dims(&self) -> Option<Vec<usize>> {
        self.shape.iter().map(|size| size.known()?.try_into().ok()).collect()
    }

    /// How many elements there are, unless that is known only at run time or overflows.
    pub fn element_count(&self) -> Option<usize> {
        (self.shape.iter())
            .try_fold(1_usize, |count, size| count.checked_mul(size.known()?.try_into().ok()?))
    }

    /// Whether the storage and shape are the same. Two run-time sizes pass unless they are seen to differ.
    pub(crate) fn can_stand_for(&self, other: &TensorType) -> bool {
        let same_size = |(a, b): (&Size, &Size)| {
            a.equals(b).unwrap_or_else(|| a.hint().zip(b.hint()).is_none_or(|(a, b)| a == b))
        };
        (self.dtype.storage, self.rank()) == (other.dtype.storage, other.rank())
            && self.shape.iter().zip(other.shape.iter()).all(same_size)
    }

    pub fn byte_count(&self) -> Option<usize> {
        self.element_count()?.checked_mul(self.dtype.storage.bytes())
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let storage = self.storage;
        let Some(q) = &self.quantization else { return write!(f, "{storage}") };
        match (q.axis, &q.scales[..], &q.zero_points[..]) {
            (None, [scale], [zero]) => write!(f, "quant({storage}, {scale}, {zero})"),
            (axis, scales, zeros) => {
                let (scales, zeros, axis) = (abridged(scales), abridged(zeros), axis.unwrap_or(0));
                write!(f, "quant({storage}, {scales}, {zeros}, axis: {axis})")
            }
        }
    }
}

fn abridged(numbers: &[impl fmt::Display]) -> String {
    const SHOWN: usize = 4;
    let more = if numbers.len() > SHOWN { ", .." } else { "" };
    format!("[{}{more}]", numbers.iter().take(SHOWN).format(", "))
}

impl fmt::Display for TensorType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}[{}]", self.dtype, self.shape.iter().format(", "))
    }
}
