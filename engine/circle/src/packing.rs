//! How a buffer holds a tensor: row-major and little-endian, with two 4-bit elements in a byte,
//! the first in its low half.

use circlet_engine::{Array, Bytes, Scalar};

/// Buffers start at multiples of this.
pub const ALIGNMENT: u64 = 16;

pub fn size(scalar: Scalar, elements: u64) -> u64 {
    match scalar.bits() {
        4 => elements.div_ceil(2),
        _ => elements.saturating_mul(scalar.bytes() as u64),
    }
}

pub fn pack(array: &Array) -> Bytes {
    let bytes = array.to_bytes();
    if array.scalar().bits() != 4 {
        return bytes;
    }
    let byte = |pair: &[u8]| pair[0] & 0xF | pair.get(1).map_or(0, |second| second << 4);
    bytes.chunks(2).map(byte).collect()
}

/// Packs a tensor that comes in pieces, which may end in the middle of a byte.
#[derive(Default)]
pub struct Packer {
    unpaired: Option<u8>,
}

impl Packer {
    pub fn pack(&mut self, piece: &Array) -> Bytes {
        let bytes = piece.to_bytes();
        if piece.scalar().bits() != 4 {
            return bytes;
        }
        let pair = |element: &u8| match self.unpaired.take() {
            Some(low) => Some(low | element << 4),
            None => {
                self.unpaired = Some(element & 0xF);
                None
            }
        };
        bytes.iter().filter_map(pair).collect()
    }

    pub fn finish(self) -> Bytes {
        self.unpaired.into_iter().collect()
    }
}

/// `None` if `data` is too short.
pub fn unpack(scalar: Scalar, shape: &[usize], data: Bytes) -> Option<Array> {
    let data = match scalar {
        Scalar::U4 => data.iter().flat_map(|byte| [byte & 0xF, byte >> 4]).collect(),
        Scalar::I4 => {
            let halves = data.iter().flat_map(|byte| [byte << 4, *byte]);
            halves.map(|high| (high as i8 >> 4) as u8).collect()
        }
        _ => data,
    };
    Array::from_bytes(scalar, shape, data)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_that_end_within_a_byte_pack_as_the_whole_does() {
        let whole = Array::new::<i8>(Scalar::I4, &[7], vec![-8, 7, -1, 0, 3, -2, -5]);
        let mut packer = Packer::default();
        let pieces = [(0, 3), (3, 1), (4, 3)].map(|(i, n)| packer.pack(&whole.slice(0, i, n, 1)));
        assert_eq!([&pieces.concat()[..], &packer.finish()].concat(), pack(&whole));
    }
}
