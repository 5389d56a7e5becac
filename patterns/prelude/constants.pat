// Asking what a constant holds.

/// Whether `c` is a float constant with no infinity and no NaN. Of a large one, only a vector is looked at.
def all_finite(c: tensor) =
    is_float(c.dtype) and c is const _ and (all_equal(circle.sub(c, c), 0) or numel(c) > 16384
                                            and contains(c.shape, numel(c))
                                            and all_equal(circle.sum(circle.sub(c, c), range(c.rank), false), 0))

/// Whether `c` is a constant of that number alone. A quantised code stands for another number.
def holds_only(c: tensor, number: scalar) = len(c.dtype.scales) == 0 and all_equal(c, number)

/// The number that `c` holds. Misses unless it is one float that does not raise the rank of `x`.
def sole_float(c: tensor, x: tensor) {
    where is_float(c.dtype) and numel(c) == 1 and c.rank <= x.rank
    => values(c)[0]
}

/// Whether `c` is one finite number, or one for each item along the last axis of `y`.
def is_per_channel(c: tensor, y: tensor) =
    c.rank <= y.rank and prod(c.shape[:-1]) == 1 and contains([1, y.shape[-1]], numel(c)) and all_finite(c)

/// The bias `b`, or if there is none a zero for each filter.
def bias_or_zeros(b: tensor?, filters: int, t: dtype) = b ?? filled(0, t[filters])
