//! Positions along one axis. One of these for each axis names a part of an array.

use circlet_engine::Array;
use itertools::Itertools;

use crate::error::Fallible;
use crate::kernels::arrays;

/// An array is copied to pick from it only if it is at most this many times what is picked.
const MOST_WASTE: usize = 4;

#[derive(Clone, Debug)]
pub enum Indices {
    Run { first: usize, count: usize, step: isize },
    List(Vec<usize>),
}

impl FromIterator<usize> for Indices {
    fn from_iter<I: IntoIterator<Item = usize>>(indices: I) -> Indices {
        let list = Vec::from_iter(indices);
        match leading_run(&list) {
            run if run.len() == list.len() => run,
            _ => Indices::List(list),
        }
    }
}

fn leading_run(list: &[usize]) -> Indices {
    let mut steps = list.iter().tuple_windows().map(|(a, b)| b.wrapping_sub(*a) as isize);
    match steps.next() {
        Some(step) => Indices::run(list[0], 2 + steps.take_while(|s| *s == step).count(), step),
        None => Indices::range(list.first().copied().unwrap_or(0), list.len()),
    }
}

impl Indices {
    pub fn run(first: usize, count: usize, step: isize) -> Indices {
        Indices::Run { first, count, step: if count > 1 { step } else { 1 } }
    }

    pub fn range(first: usize, count: usize) -> Indices {
        Indices::run(first, count, 1)
    }

    pub fn len(&self) -> usize {
        match self {
            Indices::Run { count, .. } => *count,
            Indices::List(list) => list.len(),
        }
    }

    fn get(&self, position: usize) -> usize {
        match self {
            Indices::Run { first, step, .. } => first.wrapping_add_signed(position as isize * step),
            Indices::List(list) => list[position],
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.len()).map(|position| self.get(position))
    }

    /// The first index, if the others follow it without a gap.
    pub fn start_of_range(&self) -> Option<usize> {
        match self {
            Indices::Run { first, step: 1, .. } => Some(*first),
            _ => None,
        }
    }

    /// Those of these indices that stand at `positions`.
    pub fn at(&self, positions: &Indices) -> Indices {
        match (self, positions) {
            (Indices::Run { step: outer, .. }, Indices::Run { first, count, step }) => {
                Indices::run(self.get(*first), *count, outer * step)
            }
            _ => positions.iter().map(|position| self.get(position)).collect(),
        }
    }

    pub fn halves(&self) -> [Indices; 2] {
        let half = self.len() / 2;
        [Indices::range(0, half), Indices::range(half, self.len() - half)]
            .map(|part| self.at(&part))
    }

    pub fn are_below(&self, size: usize) -> bool {
        match self {
            Indices::Run { count: 0, .. } => true,
            Indices::Run { first, count, .. } => self.get(count - 1).max(*first) < size,
            Indices::List(list) => list.iter().all(|index| *index < size),
        }
    }
}

pub fn everything(shape: &[usize]) -> Vec<Indices> {
    shape.iter().map(|size| Indices::range(0, *size)).collect()
}

pub fn shape(part: &[Indices]) -> Vec<usize> {
    part.iter().map(Indices::len).collect()
}

/// Slices the axes on which a run is wanted, and leaves the others.
fn sliced(array: &Array, wanted: &[Indices]) -> Array {
    wanted.iter().enumerate().fold(array.clone(), |array, (axis, indices)| match indices {
        Indices::Run { first, count, step } => array.slice(axis, *first, *count, *step),
        Indices::List(_) => array,
    })
}

/// That part of `array`, if it takes no copy.
pub fn view(array: &Array, wanted: &[Indices]) -> Option<Array> {
    wanted.iter().all(|along| matches!(along, Indices::Run { .. })).then(|| sliced(array, wanted))
}

/// That part of `array`, of which little else is read.
pub fn pick(array: &Array, wanted: &[Indices]) -> Fallible<Array> {
    let array = sliced(array, wanted);
    let mut lists = wanted.iter().enumerate().filter_map(|(axis, indices)| match indices {
        Indices::List(list) => Some((axis, &list[..])),
        Indices::Run { .. } => None,
    });
    let Some((axis, mut rest)) = lists.clone().next() else { return Ok(array) };
    if array.len() <= MOST_WASTE * shape(wanted).iter().product::<usize>() {
        return lists.try_fold(array, |array, (axis, list)| arrays::take(&array, axis, list));
    }
    let mut remaining = everything(array.shape());
    lists.skip(1).for_each(|(axis, _)| remaining[axis] = wanted[axis].clone());
    let mut runs = Vec::new();
    while !rest.is_empty() {
        remaining[axis] = leading_run(rest);
        rest = &rest[remaining[axis].len()..];
        runs.push(pick(&array, &remaining)?);
    }
    arrays::concatenate(&runs, axis)
}
