// Reshaping, broadcasting and cutting tensors. An axis is counted from the front.

/// The elements of `x` along one axis.
def flat(x: tensor) = circle.reshape(x, [numel(x)])

/// `x` in that shape, with no operator if it has it already.
def in_shape(x: tensor, shape: int[]) = if proved(x.shape == shape) then x else circle.reshape(x, shape)

/// `x` broadcast to that shape, with no operator if it has it already.
def spread_to(x: tensor, shape: int[]) = if proved(x.shape == shape) then x else circle.broadcast_to(x, shape)

/// The shape of `x` as broadcasting reads it at that rank.
def aligned_shape(x: tensor, rank: int) = [..ones(rank - x.rank), ..x.shape]

/// The elements of `x` along axis `dim` of a tensor of that rank.
def laid_along(x: tensor, dim: int, rank: int) = circle.reshape(x, with(ones(rank), dim, numel(x)))

/// `x` as [outer, middle, inner], where the middle is the axes from `first` to `last`.
def three_axes(x: tensor, first: int, last: int) =
    circle.reshape(x, [prod(x.shape[:first]), prod(x.shape[first:last + 1]), prod(x.shape[last + 1:])])

/// `x[begin:end:step]` along `dim`. The bounds lie within the axis, and are not negative.
def cut_along(x: tensor, dim: int, begin: int, end: int, step: int = 1) =
    circle.strided_slice(x, with(zeros(x.rank), dim, begin), with(x.shape, dim, end),
                         with(ones(x.rank), dim, step))

/// `x` as slices of these sizes, one after another along `dim`.
def cut_into(x: tensor, sizes: int[], dim: int) {
    let ends = scan end = 0 for size in sizes then end + size
    => [cut_along(x, dim, end - size, end) for [size, end] in zip(sizes, ends)]
}

/// 0, 1, and so on below `n`. A long row of them is counted at run time, and takes no room in the file.
def positions_below(n: int, t: dtype = i32) = cast(circle.range(0, n, 1), t)
