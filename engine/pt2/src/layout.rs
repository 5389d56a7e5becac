//! Where a tensor's elements lie in its storage, at the exported example's sizes.

use std::cmp::Reverse;

use crate::schema::{self, Kind, SymValue, TensorMeta};

pub const MOST_DIMENSIONS: usize = 64;

#[derive(PartialEq)]
pub struct Layout {
    pub sizes: Vec<i64>,
    pub strides: Vec<i64>,
    pub offset: i64,
}

impl Layout {
    /// `None` unless PyTorch could have made it.
    pub fn new(sizes: Vec<i64>, strides: Vec<i64>, offset: i64) -> Option<Layout> {
        let natural = sizes.iter().chain(&strides).chain([&offset]).all(|n| *n >= 0);
        (natural && sizes.len() == strides.len()).then_some(Layout { sizes, strides, offset })
    }

    /// `None` if it depends on data.
    pub fn recorded(meta: &TensorMeta) -> Option<Layout> {
        let hints = |ints: &[SymValue]| ints.iter().map(SymValue::hint).collect::<Option<_>>();
        let layout =
            Layout::new(hints(&meta.sizes)?, hints(&meta.strides)?, meta.storage_offset.hint()?)?;
        Some(layout.for_kind(schema::kind(meta.dtype)))
    }

    /// That of the numbers which a graph holds for elements of this kind.
    pub fn for_kind(mut self, kind: Kind) -> Layout {
        if kind == Kind::Complex {
            self.strides
                .iter_mut()
                .chain([&mut self.offset])
                .for_each(|n| *n = n.saturating_mul(2));
            self.sizes.push(2);
            self.strides.push(1);
        }
        self
    }

    /// The size and stride of each dimension that has more than one index.
    fn dimensions(&self) -> impl Iterator<Item = (i64, i64)> {
        let all = self.sizes.iter().copied().zip(self.strides.iter().copied());
        all.filter(|(size, _)| *size > 1)
    }

    /// How many places there are from the first element to the last.
    pub fn extent(&self) -> i64 {
        let reach = self.dimensions().map(|(size, stride)| (size - 1).saturating_mul(stride));
        if self.sizes.contains(&0) { 0 } else { reach.fold(1, i64::saturating_add) }
    }

    /// The dimensions, merged wherever one runs on from the next. Two tensors of any shapes step
    /// through memory alike if these are equal.
    pub fn runs(&self) -> Vec<(i64, i64)> {
        let mut runs: Vec<(i64, i64)> = Vec::new();
        for (size, stride) in self.dimensions() {
            match runs.last_mut() {
                Some(outer) if outer.1 == size.saturating_mul(stride) => {
                    *outer = (outer.0.saturating_mul(size), stride);
                }
                _ => runs.push((size, stride)),
            }
        }
        runs
    }

    pub fn is_row_major(&self) -> bool {
        matches!(self.runs()[..], [] | [(_, 1)])
    }

    /// The permutation that makes the tensor row-major, unless it has gaps or repeats.
    pub fn memory_order(&self) -> Option<Vec<usize>> {
        let mut order: Vec<usize> = (0..self.sizes.len()).collect();
        order.sort_by_key(|axis| Reverse(self.strides[*axis]));
        let permuted = |of: &[i64]| order.iter().map(|axis| of[*axis]).collect();
        let (sizes, strides) = (permuted(&self.sizes), permuted(&self.strides));
        Layout { sizes, strides, offset: 0 }.is_row_major().then_some(order)
    }

    /// Whether two elements may lie in one place.
    pub fn may_overlap(&self) -> bool {
        let mut dimensions: Vec<_> = self.dimensions().collect();
        dimensions.sort_by_key(|(_, stride)| *stride);
        let grow = |extent: i64, (size, stride): (i64, i64)| {
            (stride >= extent).then(|| extent.saturating_add((size - 1).saturating_mul(stride)))
        };
        dimensions.into_iter().try_fold(1, grow).is_none()
    }
}
