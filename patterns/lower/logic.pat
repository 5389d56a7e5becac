// Logic on truth values, and on the bits of integers.

#[group(lower.logic)]
stage lower

for [A, C] in [[aten.logical_and, circle.logical_and], [aten.logical_or, circle.logical_or],
               [aten.logical_xor, circle.not_equal]] {
    rule logical {
        A(a, b) => C(cast(a, bool), cast(b, bool))
        example A(bool[2, 3], f32[3])
    }
}

rule logical_not {
    aten.logical_not(x) => circle.logical_not(cast(x, bool))
    example aten.logical_not(i32[2, 3])
}

/// Flipping every bit mirrors a number within its dtype's range.
rule bitwise_not {
    aten.bitwise_not(x) => if x.dtype == bool then circle.logical_not(x) else sum(limits(x.dtype)) - x
    example aten.bitwise_not(bool[3])
    example aten.bitwise_not(i64[3])
    example aten.bitwise_not(u8[3])
}

/// The signed dtype in which the bits of `t` are worked on.
def word_for(t: dtype) = if t.bits > 32 then i64 else i32

/// What each bit of a signed dtype is worth, lowest first.
def place_values(t: dtype) = [..powers_of_two(t.bits - 1), limits(t)[0]]

/// The bits of `x` along a new last axis. A product that wraps around moves each into the sign.
def bits_of(x: tensor, t: dtype) =
    aten.unsqueeze(cast(x, t), -1) * constant(reversed(place_values(t)), t[t.bits]) < 0

/// The i32 that 32 of the bits spell, from bit `first` on.
def word_at(bits: tensor, first: int) {
    let terms = aten.narrow(bits, -1, first, 32) * constant(place_values(i32), i32[32])
    => aten.sum.dim_IntList(terms, [-1], dtype: i32)
}

/// An i64 is put together from two halves, since runtimes rarely sum all 64 bits exactly.
def from_bits(bits: tensor) {
    let low = word_at(bits, 0)
    => if bits.shape[-1] == 32 then low
       else (cast(word_at(bits, 32), i64) + (low < 0)) * 4294967296 + cast(low, i64)
}

/// A mask of the lowest bits leaves a remainder.
rule bitwise_and_low_bits {
    aten.bitwise_and.Scalar(x, mask)
    where is_integer(x.dtype) and mask < limits(x.dtype)[1] and contains(powers_of_two(63), mask + 1)
    => aten.remainder.Scalar(x, mask + 1)

    example aten.bitwise_and.Scalar(within(i32[2, 3], -99, 99), 15)
    reject  aten.bitwise_and.Scalar(i32[2, 3], 6)
    reject  aten.bitwise_and.Scalar(u8[2, 3], 255)
}

for [A, Logical] in [[aten.bitwise_and.Tensor, aten.logical_and], [aten.bitwise_or.Tensor, aten.logical_or],
                     [aten.bitwise_xor.Tensor, aten.logical_xor]] {
    rule bitwise {
        A(a, b)
        let t = promote(a, b)
        => if t == bool then Logical(a, b)
           else cast(from_bits(Logical(bits_of(a, word_for(t)), bits_of(b, word_for(t)))), t)

        example A(bool[2, 3], bool[3])
        example A(within(i32[2, 3], -999, 999), u8[3])
        example A(within(i64[3], -1e15, 1e15), i64[3])
    }
}

/// Whether a shift by `n` is less than `width`. PyTorch takes a negative one as too wide.
def shifts_within(n: tensor, width: int) = circle.logical_and(n >= 0, n < width)

rule left_shift {
    aten.bitwise_left_shift.Tensor(x, n)
    let t = promote(x, n)
    let factor = aten.pow.Scalar(2, cast(n, word_for(t))) * shifts_within(n, t.bits)
    => cast(cast(x, word_for(t)) * factor, t)

    example aten.bitwise_left_shift.Tensor(i32[2, 3], within(i32[3], 0, 9))
}

/// The widest shifts leave only the sign, and their divisor would not fit.
rule right_shift {
    aten.bitwise_right_shift.Tensor(x, n)
    let t = promote(x, n)
    let [word, fits] = [cast(x, word_for(t)), shifts_within(n, word_for(t).bits - 1)]
    let divisor = aten.pow.Scalar(2, cast(n, word.dtype) * fits)
    => cast(select(fits, circle.floor_div(word, divisor), -cast(x < 0, word.dtype)), t)

    example aten.bitwise_right_shift.Tensor(within(i32[2, 3], -999, 999), within(i32[3], 0, 40))
}
