//! A part of a reshaped formula: a part of its source that covers it is computed, and then trimmed.

use std::ops::Range;

use circlet_engine::Array;
use itertools::Itertools;

use super::Formula;
use super::indices::{self, Indices, pick};
use crate::error::Fallible;

/// A block covers a range only if it is at most this many times as large.
const MOST_WASTE: usize = 2;

pub fn part(source: &mut Formula, shape: &[usize], wanted: &[Indices]) -> Fallible<Array> {
    let (mut cover, mut covered, mut trim) = (Vec::new(), Vec::new(), Vec::new());
    for (from, to) in groups(&source.shape, shape) {
        let flat = flattened(&wanted[to.clone()], &shape[to]);
        let (along, places) = covering(flat, &source.shape[from]);
        covered.push(indices::shape(&along).iter().product());
        cover.extend(along);
        trim.push(places);
    }
    let trimmed = pick(&source.part(&cover)?.reshape(&covered), &trim)?;
    Ok(trimmed.reshape(&indices::shape(wanted)))
}

/// The shortest runs of axes that hold the same elements in both shapes, neither of which is empty.
fn groups(from: &[usize], to: &[usize]) -> Vec<(Range<usize>, Range<usize>)> {
    let (mut groups, mut a, mut b) = (Vec::new(), 0, 0);
    while a < from.len() || b < to.len() {
        let (first_a, first_b) = (a, b);
        let (mut in_from, mut in_to) = (1, 1);
        while (a, b) == (first_a, first_b) || in_from != in_to {
            if in_from <= in_to && a < from.len() {
                (in_from, a) = (in_from * from[a], a + 1);
            } else {
                (in_to, b) = (in_to * to[b], b + 1);
            }
        }
        groups.push((first_a..a, first_b..b));
    }
    groups
}

/// The row-major positions of a part of an array of `shape`.
fn flattened(part: &[Indices], shape: &[usize]) -> Indices {
    part.iter().zip(shape).fold(Indices::range(0, 1), |outer, (inner, size)| {
        match (outer.start_of_range(), inner) {
            (Some(row), Indices::Run { first, count, step }) if outer.len() == 1 => {
                Indices::run(row * size + first, *count, *step)
            }
            (Some(row), Indices::Run { first: 0, count, step: 1 }) if count == size => {
                Indices::range(row * size, outer.len() * size)
            }
            _ => outer.iter().flat_map(|row| inner.iter().map(move |i| row * size + i)).collect(),
        }
    })
}

/// A part of an array of `shape` that holds the row-major positions `flat`, and their places in it.
fn covering(flat: Indices, shape: &[usize]) -> (Vec<Indices>, Indices) {
    if let [_] = shape {
        let places = Indices::range(0, flat.len());
        return (vec![flat], places);
    }
    let block = flat.start_of_range().and_then(|first| covering_block(first, flat.len(), shape));
    block.unwrap_or_else(|| {
        let (mut cover, mut places) = (Vec::new(), vec![0; flat.len()]);
        let mut stride: usize = shape.iter().product();
        for size in shape {
            stride /= size;
            let along = flat.iter().map(|position| position / stride % size).collect_vec();
            let used = along.iter().copied().dedup().sorted_unstable().dedup().collect_vec();
            for (place, index) in places.iter_mut().zip(along) {
                *place = *place * used.len() + used.partition_point(|other| *other < index);
            }
            cover.push(used.into_iter().collect());
        }
        (cover, places.into_iter().collect())
    })
}

/// As [`covering`] for a range, with no work for each of its positions.
fn covering_block(first: usize, count: usize, shape: &[usize]) -> Option<(Vec<Indices>, Indices)> {
    let mut cover = indices::everything(shape);
    let (mut first, mut stride) = (first, shape.iter().product::<usize>());
    let mut rows = 1;
    for (along, size) in cover.iter_mut().zip(shape) {
        stride /= size;
        let row = first / stride;
        first -= row * stride;
        rows = (first + count).div_ceil(stride);
        *along = Indices::range(row, rows);
        if rows > 1 {
            break;
        }
    }
    (rows * stride <= MOST_WASTE * count).then(|| (cover, Indices::range(first, count)))
}
