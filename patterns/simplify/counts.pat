// Moving a `core.first` past its readers, which then compute on all the rows that there could be. So no operator
// meets an empty tensor, and `--pad-outputs` finds the pick at the output.

#[group(simplify.counts)]
#[assumes("that each count holds the size beside it")]
stage simplify

test def some_rows(x: tensor, dim: int = 0) = first_rows(x, cast(within(bool[], 0, 1), i32) * 2, dim)

/// Two tensors, and as many rows of each.
test def some_pair(x: tensor, y: tensor) {
    let core.first(_, count, _, n) = some_rows(x)
    => [core.first(z, count, 0, n) for z in [x, y]]
}

/// The rows of `y` that `out` has: the two differ along one axis, and `pick` has the count.
def picked_like(y: tensor, out: tensor, pick: tensor) {
    let core.first(_, count, _, n) = pick
    let [d] = [a for a in range(y.rank) if not proved(y.shape[a] == out.shape[a])]
    => core.first(y, count, d, n)
}

/// The operand that goes with all the rows behind `pick`, as `x` goes with `pick`. Axes count from the end.
def unpicked(x: tensor, pick: tensor) {
    let core.first(rows, count, dim, _) = pick
    let [d, n] = [dim + x.rank - pick.rank, pick.shape[dim]]
    let whole = if d < 0 or proved(x.shape[d] == 1) then x
                else if x is core.first(y, own, d, _) and (own == count or proved(x.shape[d] == n)) then y
                else if x is circle.broadcast_to(y, shape) and proved(aligned_shape(y, x.rank)[d] == 1)
                        and not known(shape[d])
                then circle.broadcast_to(y, with(shape, d, rows.shape[dim]))
                else none
    where whole != none else "another operand has other rows"
    where d < 0 or proved(whole.shape[d] == 1) or proved(whole.shape[d] == rows.shape[dim])
    => whole
}

def some_pick(xs: tensor[]) {
    let [pick, .._] = [x for x in xs if x is core.first(..)]
    => pick
}

rule first_of_all {
    core.first(x, _, d, n)
    where known(n)
    => cut_along(x, d, 0, n)

    example core.first(f32[3, 2], constant(2, i32[]), 0, 2)
}

rule first_of_first {
    core.first(shared core.first(x, _, d, _), count, d, n) => core.first(x, count, d, n)
    example first_rows(some_rows(f32[3, 2]), cast(within(i32[], 0, 0), i32))
}

rule function_of_first {
    out @ elementwise Op(pick @ shared core.first(x, ..)) => picked_like(Op(x), out, pick)

    example circle.relu(some_rows(f32[3, 2]))
    example circle.logical_not(some_rows(bool[3, 2]))
    example circle.cast(some_rows(f32[3, 2]), bool)
}

test def product_of(xs: tensor[]) = circle.mul(xs[0], xs[1])

/// A row that is left out could divide an integer by zero.
rule arithmetic_of_first {
    out @ (elementwise Op(pick @ shared core.first(..), _) | elementwise Op(_, pick @ shared core.first(..)))
    let shared elementwise Same(a, b) = out
    where is_float(b.dtype) or not b is core.first(..)
          or not out is (circle.div(..) | circle.floor_div(..) | circle.floor_mod(..))
    => picked_like(Same(unpicked(a, pick), unpicked(b, pick)), out, pick)

    example circle.add(some_rows(f32[3, 2]), within(f32[2], 1, 2))
    example circle.logical_and(bool[2], some_rows(bool[3, 2]))
    example circle.bitwise_xor(some_rows(within(i32[3, 2], 0, 9)), within(i32[2], 0, 3))
    example product_of(some_pair(f32[3, 2], f32[3, 1]))
}

rule choice_of_first {
    out @ circle.select_v2(c, a, b)
    let pick = some_pick([c, a, b])
    => picked_like(circle.select_v2(unpicked(c, pick), unpicked(a, pick), unpicked(b, pick)), out, pick)

    example circle.select_v2(bool[2], some_rows(f32[3, 2]), f32[])
}

rule broadcast_of_first {
    out @ circle.broadcast_to(pick @ shared core.first(x, _, d, _), shape)
    => picked_like(circle.broadcast_to(x, with(shape, d + out.rank - x.rank, x.shape[d])), out, pick)

    example aten.expand(some_rows(f32[3, 1]), [2, -1, 2])
}

rule reshape_of_first {
    out @ circle.reshape(shared core.first(x, count, d, n), shape)
    let [e] = [a for a in range(out.rank) if not known(shape[a]) and proved(prod(shape[:a]) == prod(x.shape[:d]))
                                             and proved(prod(shape[a + 1:]) == prod(x.shape[d + 1:]))]
    => core.first(circle.reshape(x, with(shape, e, x.shape[d])), count, e, n)

    example aten.unsqueeze(some_rows(f32[3, 2]), 0)
    reject  flat(some_rows(f32[3, 2]))
}

/// Rows that merge with later axes are still the first few.
rule merge_of_first {
    circle.reshape(shared core.first(x, count, 0, n), [_, ..inner])
    where known([..x.shape[1:], ..inner]) and prod(inner) > 0 and prod(x.shape[1:]) % prod(inner) == 0
    let factor = div(prod(x.shape[1:]), prod(inner))
    => core.first(circle.reshape(x, [x.shape[0] * factor, ..inner]), count * factor, 0, n * factor)

    example flat(some_rows(f32[3, 2]))
}

rule running_sum_of_first {
    out @ circle.cumsum(pick @ shared core.first(x, _, d, _), dim, exclusive, reverse)
    where dim != d or not reverse
    => picked_like(circle.cumsum(x, dim, exclusive, reverse), out, pick)

    example circle.cumsum(some_rows(f32[3, 2]), 0)
}

rule transpose_of_first {
    out @ circle.transpose(pick @ shared core.first(x, ..), p) => picked_like(circle.transpose(x, p), out, pick)
    example circle.transpose(some_rows(f32[3, 2]), [1, 0])
}

rule rowwise_of_first {
    out @ rowwise Op(pick @ shared core.first(x, _, d, _))
    where d < x.rank - 1
    => picked_like(Op(x), out, pick)

    example circle.softmax(some_rows(f32[3, 2]))
}

for [Reduce, t] in [[circle.sum, f32], [circle.mean, f32], [circle.reduce_max, f32], [circle.reduce_min, f32],
                    [circle.reduce_prod, f32], [circle.reduce_any, bool], [circle.reduce_all, bool]] {
    rule reduction_of_first {
        out @ Reduce(pick @ shared core.first(x, _, d, _), dims, keep)
        where not contains(dims, d)
        => picked_like(Reduce(x, dims, keep), out, pick)

        example Reduce(some_rows(t[3, 2]), [1], false)
    }
}

def neutral(kind: str, t: dtype) =
    if kind == "zero" then 0 else if kind == "one" then 1
    else if kind == "low" then (if is_float(t) then -INF else limits(t)[0])
    else (if is_float(t) then INF else limits(t)[1])

for [Reduce, t, kind] in [[circle.sum, f32, "zero"], [circle.reduce_max, i32, "low"], [circle.reduce_min, i32, "high"],
                          [circle.reduce_prod, f32, "one"], [circle.reduce_any, bool, "zero"],
                          [circle.reduce_all, bool, "one"]] {
    rule reduction_over_first {
        Reduce(shared core.first(x, count, d, _), dims, keep)
        where contains(dims, d) and not is_quantized(x.dtype)
        => Reduce(filled_after(x, count, d, neutral(kind, x.dtype)), dims, keep)

        example Reduce(first_rows(t[3, 2], within(i32[], 1, 3)), [0], false)
    }
}

for Find in [circle.arg_max, circle.arg_min] {
    rule position_in_first {
        out @ Find(pick @ shared core.first(x, _, d, _), dim, t)
        where dim != d
        => picked_like(Find(x, dim, t), out, pick)

        example Find(some_rows(f32[3, 2]), 1, i64)
    }
}

for Join in [circle.concatenation, circle.pack] {
    rule join_of_first {
        out @ Join(xs, dim)
        let pick = some_pick(xs)
        let core.first(rows, _, d, _) = pick
        where out.rank > pick.rank or dim != d
        let wholes = [unpicked(x, pick) for x in xs]
        where all([proved(x.shape[d] == rows.shape[d]) for x in wholes])
        => picked_like(Join(wholes, dim), out, pick)

        example Join(some_pair(f32[3, 2], f32[3, 2]), 1)
    }
}

rule unpack_of_first {
    outs @ circle.unpack(pick @ shared core.first(x, _, d, _), dim)
    where dim != d
    => [picked_like(y, out, pick) for [y, out] in zip(circle.unpack(x, dim), outs)]

    example circle.unpack(some_rows(f32[3, 2]), 1)
}

rule split_of_first {
    outs @ circle.split(dim, pick @ shared core.first(x, _, d, _), parts)
    where dim != d
    => [picked_like(y, out, pick) for [y, out] in zip(circle.split(dim, x, parts), outs)]

    example circle.split(1, some_rows(f32[3, 2]), 2)
}

rule uneven_split_of_first {
    outs @ circle.split_v(pick @ shared core.first(x, _, d, _), sizes, dim)
    where dim != d
    => [picked_like(y, out, pick) for [y, out] in zip(circle.split_v(x, sizes, dim), outs)]

    example circle.split_v(some_rows(f32[3, 3]), [1, 2], 1)
}

/// Also the first few of those rows, as in `kept[:100]`.
rule slice_of_first {
    out @ circle.strided_slice(pick @ shared core.first(x, count, d, size), begin, end, strides)
    let [n, m] = [pick.shape[d], end[d]]
    where proved(begin[d] == 0) and strides[d] == 1
    let most = if proved(m == n) then x.shape[d] else min(upper_bound(m), x.shape[d])
    where proved(m == n) or known(most) and most > 0 and proved(m == min(n, most))
    => core.first(circle.strided_slice(x, begin, with(end, d, most), strides),
                  if proved(m == n) then count else aten.clamp_max(count, most), d,
                  if proved(m == n) then size else min(size, most))

    example aten.slice.Tensor(some_rows(f32[3, 3]), 1, 1)
    example aten.slice.Tensor(some_rows(f32[3, 3]), 0, 0, 1)
}

/// `out`, which pads `pick`. Along its own axis, that must be what `with_room` does.
def padded_first(out: tensor, pick: tensor, paddings: int[][], fill: tensor) {
    let core.first(x, count, d, _) = pick
    let is_kept = proved(paddings[d] == [0, 0])
    where is_kept or proved(paddings[d][0] == 0) and known([out.shape[d], x.shape[d]])
    let more = if is_kept then 0 else out.shape[d] - x.shape[d]
    let rows = circle.padv2(if more < 0 then cut_along(x, d, 0, out.shape[d]) else x,
                            [if a == d then [0, max(more, 0)] else paddings[a] for a in range(x.rank)], fill)
    => if is_kept then picked_like(rows, out, pick) else filled_after(rows, count, d, values(fill)[0])
}

rule fill_around_first {
    out @ circle.padv2(pick @ shared core.first(..), paddings, const fill) => padded_first(out, pick, paddings, fill)
    example with_room(some_rows(f32[3, 2]), 0, 1)
}

rule zeros_around_first {
    out @ circle.pad(pick @ shared core.first(..), paddings) => padded_first(out, pick, paddings, to(0, pick.dtype))
    example circle.pad(some_rows(f32[3, 2]), [[0, 0], [1, 0]])
}

/// Indices lie within the rows that are picked.
rule gather_from_first {
    out @ circle.gather(pick @ shared core.first(x, _, d, _), indices, dim)
    => if dim == d then circle.gather(x, indices, dim) else picked_like(circle.gather(x, indices, dim), out, pick)

    example circle.gather(some_rows(f32[3, 2]), within(i32[4], 0, 1), 1)
    example circle.gather(first_rows(f32[3, 2], within(i32[], 2, 3)), within(i32[4], 0, 1), 0)
}

/// An index that is left out could lie anywhere.
rule gather_at_first {
    out @ circle.gather(x, pick @ shared core.first(indices, count, d, _), dim)
    where proved(x.shape[dim] > 0)
    => picked_like(circle.gather(x, filled_after(cast(indices, i32), count, d, 0), dim), out, pick)

    example circle.gather(f32[4, 2], some_rows(within(i64[3], 0, 3)), 0)
}

rule linear_of_first {
    out @ circle.fully_connected(pick @ shared core.first(x, _, d, _), w, b, keep, ..rest)
    where d < x.rank - 1 and (keep or x.rank == 2) and proved(x.shape[-1] == w.shape[1])
    => picked_like(circle.fully_connected(x, w, b, keep, ..rest), out, pick)

    example circle.fully_connected(some_rows(f32[3, 2]), f32[4, 2])
}

rule product_of_first {
    out @ circle.batch_matmul(pick @ shared core.first(x, _, d, _), b, false, ..rest)
    where d < x.rank - 1
    => picked_like(circle.batch_matmul(x, if d == x.rank - 2 then b else unpicked(b, pick), false, ..rest), out, pick)

    example circle.batch_matmul(some_rows(f32[3, 2]), f32[2, 4])
}

for [Convolve, filters] in [[circle.conv_2d, 2], [circle.depthwise_conv_2d, 1]] {
    rule convolution_of_first {
        out @ Convolve(pick @ shared core.first(x, _, 0, _), ..rest) => picked_like(Convolve(x, ..rest), out, pick)
        example Convolve(some_rows(f32[3, 2, 2, 2]), f32[filters, 1, 1, 2], f32[2], "VALID", 1, 1)
    }
}

for Pool in [circle.max_pool_2d, circle.average_pool_2d] {
    rule pool_of_first {
        out @ Pool(pick @ shared core.first(x, _, 0, _), ..rest) => picked_like(Pool(x, ..rest), out, pick)
        example Pool(some_rows(f32[3, 2, 2, 1]), "VALID", 1, 1, 2, 2)
    }
}
