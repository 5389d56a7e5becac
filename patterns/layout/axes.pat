// Operators that name axes, or take something for each, work in another layout once those are renumbered.

stage layout

/// Undoes `into` for a result that has lost the axes `dims`.
def back_without(y: tensor, dims: int[], p: int[]) {
    let left = [d for d in p if not contains(dims, d)]
    => circle.transpose(y, [index(left, d) for d in sorted(left)])
}

rule layout_concatenation(p: int[]) {
    out @ circle.concatenation(xs, dim)
    where out.rank == len(p)
    => back(circle.concatenation([into(x, p) for x in xs], index(p, dim)), p)
    example circle.concatenation([f32[2, 3, 4], f32[2, 1, 4]], 1)
}

rule layout_split_v(p: int[]) {
    circle.split_v(x, sizes, dim)
    where x.rank == len(p)
    => [back(part, p) for part in circle.split_v(into(x, p), sizes, index(p, dim))]
    example circle.split_v(f32[2, 3, 4], [1, 2], 1)
}

rule layout_split(p: int[]) {
    circle.split(dim, x, count)
    where x.rank == len(p)
    => [back(part, p) for part in circle.split(index(p, dim), into(x, p), count)]
    example circle.split(2, f32[2, 3, 4], 2)
}

rule layout_strided_slice(p: int[]) {
    circle.strided_slice(x, begin, end, strides)
    where x.rank == len(p)
    => back(circle.strided_slice(into(x, p), reordered(begin, p), reordered(end, p), reordered(strides, p)), p)
    example circle.strided_slice(f32[2, 3, 4], [0, 1, 0], [2, 3, 4], [1, 1, 2])
}

rule layout_pad(p: int[]) {
    circle.pad(x, amounts)
    where x.rank == len(p)
    => back(circle.pad(into(x, p), [amounts[d] for d in p]), p)
    example circle.pad(f32[2, 3, 4], [[0, 0], [1, 2], [0, 1]])
}

for [Op, filling] in [[circle.padv2, constant(7, f32[])], [circle.mirror_pad, "REFLECT"]] {
    rule layout_pad_with(p: int[]) {
        Op(x, amounts, what)
        where x.rank == len(p)
        => back(Op(into(x, p), [amounts[d] for d in p], what), p)
        example Op(f32[2, 3, 4], [[0, 0], [1, 2], [0, 1]], filling)
    }
}

for Op in [circle.tile, circle.broadcast_to] {
    rule layout_repeat(p: int[]) {
        Op(x, sizes)
        where len(sizes) == len(p)
        => back(Op(into(x, p), reordered(sizes, p)), p)
        example Op(f32[2, 1, 1], [2, 3, 1])
    }
}

rule layout_reverse(p: int[]) {
    circle.reverse_v2(x, dims)
    where x.rank == len(p)
    => back(circle.reverse_v2(into(x, p), renumbered(dims, p)), p)
    example circle.reverse_v2(f32[2, 3, 4], [1])
}

rule layout_gather(p: int[]) {
    circle.gather(x, indices, dim)
    where x.rank == len(p) and indices.rank == 1
    => back(circle.gather(into(x, p), indices, index(p, dim)), p)

    example circle.gather(f32[2, 3, 4], within(i32[5], 0, 2), 1)
    reject  circle.gather(f32[2, 3, 4], within(i32[5, 1], 0, 2), 1)
}

rule layout_cumsum(p: int[]) {
    circle.cumsum(x, dim, ..rest)
    where x.rank == len(p)
    => back(circle.cumsum(into(x, p), index(p, dim), ..rest), p)
    example circle.cumsum(f32[2, 3, 4], 1)
}

for [Op, t] in [[circle.mean, f32], [circle.sum, f32], [circle.reduce_prod, f32], [circle.reduce_max, f32],
                [circle.reduce_min, f32], [circle.reduce_any, bool], [circle.reduce_all, bool]] {
    /// Without `keep_dims`, only the axes that are left need putting back in order.
    #[rounds]
    #[finite]
    rule layout_reduction(p: int[]) {
        Op(x, dims, keep, ..rest)
        where x.rank == len(p)
        => back_without(Op(into(x, p), renumbered(dims, p), keep, ..rest), if keep then [] else dims, p)

        example Op(t[2, 3, 4], [1], false)
        example Op(t[2, 3, 4], [0, 2], true)
    }
}

for Op in [circle.arg_max, circle.arg_min] {
    rule layout_arg_reduction(p: int[]) {
        Op(x, dim, t)
        where x.rank == len(p)
        => back_without(Op(into(x, p), index(p, dim), t), [dim], p)
        example Op(f32[2, 3, 4], 1, i32)
    }
}

/// These work along the last axis, so that one has to stay.
rule layout_along_last_axis(p: int[]) {
    rowwise Op(x)
    where x.rank == len(p) and p[-1] == x.rank - 1
    => back(Op(into(x, p)), p)
    example circle.softmax(f32[2, 3, 4])
}
