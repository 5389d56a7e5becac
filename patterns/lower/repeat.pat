// Broadcasting and repeating.

stage lower

for View in [aten.expand, aten.expand_copy, aten.broadcast_to] {
    /// A size of -1 keeps the axis as it is.
    rule expand {
        View(x, sizes, ..)
        => circle.broadcast_to(x, [if proved(sizes[d] == -1) then x.shape[d] else sizes[d]
                                   for d in range(-len(sizes), 0)])

        example View(f32[1, 3], [2, $n, -1])
    }
}

rule expand_as {
    aten.expand_as(x, other) => circle.broadcast_to(x, other.shape)
    example aten.expand_as(f32[3], f32[2, 3])
}

rule broadcast_tensors {
    aten.broadcast_tensors(xs)
    let shape = fold so_far = xs[0].shape for x in xs then broadcast(so_far, x.shape)
    => [circle.broadcast_to(x, shape) for x in xs]

    example aten.broadcast_tensors([f32[2, 1], i64[3]])
}

rule repeat {
    aten.repeat(x, counts) => circle.tile(lifted(x, len(counts)), counts)
    example aten.repeat(f32[2, 3], [2, 1, 2])
    example aten.repeat(f32[1, 3], [$n, 1])
}

rule tile {
    aten.tile(x, counts) => aten.repeat(x, [..ones(x.rank - len(counts)), ..counts])
    example aten.tile(f32[2, 3], [2])
}

/// `x` itself if an axis is given, and otherwise its elements as one row.
pub def row_unless_axis(x: tensor, dim: int?) = if dim == none then aten.ravel(x) else aten.atleast_1d(x)

rule repeat_interleave {
    aten.repeat_interleave.self_int(x, count, dim, _)
    let y = row_unless_axis(x, dim)
    let d = axis(y, dim ?? 0)
    let copies = circle.broadcast_to(aten.unsqueeze(y, d + 1), widened_shape(y.shape, d + 1, count))
    => aten.flatten.using_ints(copies, d, d + 1)

    example aten.repeat_interleave.self_int(f32[2, $n, 3], 2, -3)
    example aten.repeat_interleave.self_int(f32[2, 3], 2)
}

rule repeat_interleave_by_tensor {
    aten.repeat_interleave.self_Tensor(x, counts, dim, size)
    let y = row_unless_axis(x, dim)
    let d = axis(y, dim ?? 0)
    let at = aten.repeat_interleave.Tensor(circle.broadcast_to(counts, [y.shape[d]]), size)
    => if at is core.first(every, count, 0, n) then core.first(circle.gather(y, every, d), count, d, n)
       else circle.gather(y, at, d)

    example aten.repeat_interleave.self_Tensor(f32[2, 3], constant([2, 0, 1], i64[3]), 1)
    example aten.repeat_interleave.self_Tensor(f32[2, 3], within(i64[3], 0, 3), 1)
}

rule repeated_positions {
    aten.repeat_interleave.Tensor(counts, size)
    where size != none or counts is const _
    => marks_reached(aten.cumsum(counts, 0, dtype: counts.dtype), size ?? int(sum(values(counts))))

    example aten.repeat_interleave.Tensor(within(i64[3], 2, 2), output_size: 6)
    reject  aten.repeat_interleave.Tensor(within(i64[3], 0, 2))
}

/// One position more than there are keeps every tensor before the last from being empty.
rule repeated_positions_by_data {
    aten.repeat_interleave.Tensor(counts, none)
    where counts.rank == 1 and maybe(numel(counts) > 0)
    let total = circle.sum(cast(counts, i32), [0], false)
    let n = size_in(total, none)
    let found = marks_reached(circle.cumsum(cast(counts, i32), 0), n + 1)
    => core.first(cast(aten.clamp_max(found, numel(counts) - 1), counts.dtype), total, 0, n)

    example aten.repeat_interleave.Tensor(within(i64[3], 0, 2))
}

rule meshgrid {
    aten.meshgrid(xs)
    => [circle.broadcast_to(laid_along(xs[d], d, len(xs)), [numel(x) for x in xs]) for d in range(len(xs))]

    example aten.meshgrid([f32[2], f32[], f32[3]])
}

/// "xy" swaps the first two axes.
rule meshgrid_indexing {
    aten.meshgrid.indexing(xs, indexing)
    let order = if indexing == "xy" and len(xs) > 1 then [1, 0, ..range(2, len(xs))] else range(len(xs))
    let grids = aten.meshgrid([xs[i] for i in order])
    => [grids[i] for i in order]

    example aten.meshgrid.indexing([f32[2], f32[3]], "ij")
    example aten.meshgrid.indexing([f32[2], f32[3]], "xy")
}

rule cartesian_prod {
    aten.cartesian_prod(xs)
    => if len(xs) == 1 then xs[0] else aten.stack([aten.ravel(grid) for grid in aten.meshgrid(xs)], 1)

    example aten.cartesian_prod([f32[2], f32[3]])
}
