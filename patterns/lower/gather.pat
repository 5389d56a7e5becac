// Reading at positions that a tensor holds.

stage lower

/// Positions among `n` items, with the negative ones counted from the end.
pub def wrapped_index(i: tensor, n: int) = circle.floor_mod(cast(i, i64), to(max(n, 1), i64))

rule index_select {
    aten.index_select(x, dim, i) => if x.rank == 0 then x else circle.gather(x, aten.ravel(i), axis(x, dim))
    example aten.index_select(f32[2, 4], -1, within(i64[3], 0, 3))
    example aten.index_select(f32[4, 2], 0, within(i32[], 0, 3))
}

rule take {
    aten.take(x, i) => circle.gather(aten.ravel(x), wrapped_index(i, numel(x)), 0)
    example aten.take(f32[2, 3], within(i64[2, 2], -6, 5))
}

/// Reads `x` as one row. On the axes besides `dim`, an element's position is that of its index.
rule gather {
    aten.gather(x, dim, i, ..)
    let [y, at] = aten.atleast_1d.Sequence([x, i])
    let d = axis(x, dim)
    let strides = [prod(y.shape[a + 1:]) for a in range(y.rank)]
    let flat = at * strides[d] + strided_positions(with(at.shape, d, 1), strides, t: i.dtype)
    => circle.reshape(circle.gather(aten.ravel(x), flat, 0), i.shape)

    example aten.gather(f32[3, 4, 2], 1, within(i64[2, 5, 2], 0, 3))
    example aten.gather(f32[$n, 4], -1, within(i64[$n, 2], 0, 3))
}

rule take_along_dim {
    aten.take_along_dim(x, i, dim)
    let [y, at] = [row_unless_axis(x, dim), row_unless_axis(i, dim)]
    let d = axis(y, dim ?? 0)
    let others = broadcast(with(y.shape, d, 1), with(at.shape, d, 1))
    let taken = aten.gather(circle.broadcast_to(y, with(others, d, y.shape[d])), d,
                            circle.broadcast_to(wrapped_index(at, y.shape[d]), with(others, d, at.shape[d])))
    => if dim != none and i.rank == 0 then circle.reshape(taken, []) else taken

    example aten.take_along_dim(f32[2, 4], within(i64[1, 3], 0, 3), 1)
    example aten.take_along_dim(f32[2, 4], within(i64[1, 3], 0, 7))
}
