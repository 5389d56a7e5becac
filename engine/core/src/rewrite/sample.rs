//! Seeded values for the inputs and weights of examples.

use crate::{Array, Number, Scalar};

/// Wang Yi's wyrand. Users keep records of PyTorch's results on these numbers, so they must not change
/// with the version of a crate.
struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x2d35_8dcc_aa6c_78a5);
        let product = u128::from(self.0) * u128::from(self.0 ^ 0x8bb8_4b93_962e_acc9);
        (product >> 64) as u64 ^ product as u64
    }

    fn eighth(&mut self) -> u32 {
        self.next() as u32 >> 29
    }

    fn between(&mut self, first: i64, last: i64) -> i64 {
        let count = u128::from(last.abs_diff(first)) + 1;
        first.wrapping_add(((u128::from(self.next()) * count) >> 64) as i64)
    }
}

/// Random values within `range`, ends included. Floats are multiples of a power of two, so that every
/// float type holds the same ones. With `awkward`, zeros and ties are among them.
pub fn sample(
    scalar: Scalar,
    shape: &[usize],
    range: Option<(f64, f64)>,
    seed: u64,
    awkward: bool,
) -> Array {
    let (low, high) = range.unwrap_or_else(|| match scalar.integer_range() {
        None => (-2.0, 2.0),
        Some((low, high)) if scalar.bits() <= 8 => (low as f64, high as f64),
        Some((low, _)) => (low.max(-9) as f64, 9.0),
    });
    let step = if scalar.is_float() {
        ((high - low) / 128.0).log2().floor().exp2().max(1e-300)
    } else {
        1.0
    };
    let (first, last) = ((low / step).ceil() as i64, (high / step).floor() as i64);
    let mut random = Random(seed);
    let mut previous = None;
    let numbers = (0..shape.iter().product()).map(|_: usize| {
        let steps = match (random.eighth(), previous) {
            (0, _) if awkward && (first..=last).contains(&0) => 0,
            (1, Some(previous)) if awkward => previous,
            _ => random.between(first, last.max(first)),
        };
        previous = Some(steps);
        match scalar.is_float() {
            true => Number::Float(if low < high { steps as f64 * step } else { low }),
            false => Number::Int(steps),
        }
    });
    Array::from_numbers(scalar, shape, numbers)
}
