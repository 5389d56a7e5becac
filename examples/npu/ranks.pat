// At most four axes. Each rule computes on merged axes, between RESHAPEs that then cancel.

def is_too_deep(xs: tensor[]) = any([x.rank > 4 for x in xs])

/// The runs of axes that can merge, since along each the same ones of `xs` broadcast.
def mergeable_runs(xs: tensor[], shape: int[]) {
    let keys = [sum([int(pow(2, i)) for i in range(len(xs)) if aligned_shape(xs[i], len(shape))[d] == 1])
                for d in wide_axes(shape)]
    => axis_runs(wide_axes(shape), keys)
}

test def deep(t: dtype) = within(t[2, 1, 3, 2, 2], 1, 2)

#[target(npu)] #[group(npu.ranks)]
stage legalize

rule deep_reshape {
    circle.reshape(view @ shared circle.reshape(x, _), shape)
    where view.rank > 4
    => circle.reshape(x, shape)

    example circle.reshape(circle.reshape(f32[24], [2, 1, 3, 2, 2]), [4, 6])
}

rule deep_unit_axis {
    out @ (circle.squeeze(x, _) | circle.expand_dims(x, _))
    where is_too_deep([x, out])
    => circle.reshape(x, out.shape)

    example circle.squeeze(deep(f32), [1])
    example circle.expand_dims(f32[2, 3, 2, 2], 1)
}

rule deep_elementwise {
    out @ elementwise Op(..xs)
    where out.rank > 4
    let runs = mergeable_runs(xs, out.shape)
    let operands = if len(runs) > 4 then [flat(spread_to(x, out.shape)) for x in xs]
                   else [circle.reshape(x, run_sizes(aligned_shape(x, out.rank), runs)) for x in xs]
    => circle.reshape(Op(..operands), out.shape)

    example circle.exp(deep(f32))
    example circle.add(deep(f32), within(f32[3, 1, 1], 1, 2))
    example circle.mul(f32[2, 1, 2, 1, 2], f32[2, 1, 2, 1])
    example circle.select_v2(bool[2, 2], deep(f32), f32[])
}

rule deep_rows {
    out @ rowwise Op(x, ..others)
    where x.rank > 4
    => circle.reshape(Op(circle.reshape(x, [prod(x.shape[:-1]), x.shape[-1]]), ..others), out.shape)

    example circle.softmax(deep(f32))
    example npu.rms_norm(deep(f32), weights(f32[2]), 1e-5)
}

rule deep_projection {
    out @ circle.fully_connected(x, w, b, _, ..rest)
    where x.rank > 4
    => circle.reshape(circle.fully_connected(three_axes(x, 0, x.rank - 2), w, b, ..rest), out.shape)

    example circle.fully_connected(deep(f32), weights(f32[3, 2]), keep_num_dims: true)
}

rule deep_gather {
    out @ circle.gather(x, indices, dim)
    where is_too_deep([x, indices, out])
    => circle.reshape(circle.gather(three_axes(x, dim, dim), flat(indices), 1), out.shape)

    example circle.gather(deep(f32), within(i32[2, 2], 0, 2), 2)
}

rule deep_join {
    out @ (circle.concatenation(xs, dim) | circle.pack(xs, dim))
    where out.rank > 4
    let before = prod(out.shape[:dim])
    => circle.reshape(circle.concatenation([circle.reshape(x, [before, div(numel(x), before)]) for x in xs], 1),
                      out.shape)

    example circle.concatenation([deep(f32), deep(f32)], 2)
    example circle.pack([f32[2, 3, 2, 2], f32[2, 3, 2, 2]], 2)
}

/// Brings the first axis that is out of place, with those that move with it, to its place.
rule deep_transpose {
    out @ circle.transpose(x, perm)
    where x.rank > 4
    let at = min([x.rank - 1, ..[d for d in range(x.rank) if perm[d] != d]])
    let count = min([x.rank - at, ..[i for i in range(x.rank - at) if perm[at + i] != perm[at] + i]])
    let edges = [0, at, perm[at], perm[at] + count, x.rank]
    let blocks = circle.reshape(x, [prod(x.shape[a:b]) for [a, b] in zip(edges[:-1], edges[1:])])
    let moved = [..perm[:at + count], ..[d for d in range(x.rank) if not contains(perm[:at + count], d)]]
    let y = circle.reshape(circle.transpose(blocks, [0, 2, 1, 3]), [x.shape[d] for d in moved])
    => if moved == perm then y else circle.transpose(y, [index(moved, d) for d in perm])

    example circle.transpose(f32[2, 2, 3, 2, 3, 2], [0, 1, 3, 2, 4, 5])
    example circle.transpose(f32[2, 3, 2, 4, 2], [2, 0, 3, 1, 4])
}

rule deep_slice {
    out @ circle.strided_slice(x, begin, end, strides)
    where x.rank > 4 and all([step > 0 for step in strides])
    => fold y = x for d in [d for d in range(x.rank) if out.shape[d] != x.shape[d]] then circle.reshape(
        cut_along(three_axes(y, d, d), 1, begin[d], end[d], strides[d]), with(y.shape, d, out.shape[d]))

    example circle.strided_slice(deep(f32), [1, 0, 0, 0, 0], [2, 1, 3, 2, 2], [1, 1, 2, 1, 1])
}

rule deep_repeat {
    out @ (circle.broadcast_to(x, _) | circle.tile(x, _))
    where out.rank > 4
    let start = lifted(x, out.rank)
    let dims = [d for d in range(out.rank) if start.shape[d] != out.shape[d]]
    => fold y = start for d in dims then circle.reshape(
        circle.tile(three_axes(y, d, d), [1, div(out.shape[d], y.shape[d]), 1]), with(y.shape, d, out.shape[d]))

    example circle.broadcast_to(f32[2, 1, 3, 1], [2, 2, 2, 3, 2])
    example circle.tile(deep(f32), [1, 2, 2, 1, 1])
}

/// Whatever else works along one axis: CUMSUM, ARG_MAX, SPLIT, a reduction.
rule deep_along_axis {
    out @ axial Op(x, axes: [dim])
    where x.rank > 4
    => circle.reshape(Op(three_axes(x, dim, dim), axes: [1]), out.shape)

    example circle.cumsum(deep(f32), 2)
    example circle.sum(deep(f32), [2], true)
    example circle.unpack(deep(f32), 2)
}
