// Slices, joins and pads that do nothing, or that follow one another.

#[group(simplify.slices)]
stage simplify

rule slice_of_everything {
    out @ circle.strided_slice(x, ..)
    where out.shape == x.shape
    => x

    example circle.strided_slice(f32[$n, 3], [0, 0], [$n, 3], [1, 1])
    reject  circle.strided_slice(f32[2, 3], [0, 0], [2, 3], [1, 2])
}

rule slice_twice {
    out @ circle.strided_slice(shared circle.strided_slice(x, first, last, steps), begin, end, strides)
    let axes = range(x.rank)
    let once = circle.strided_slice(x, [min(first[d] + begin[d] * steps[d], last[d]) for d in axes],
                                    [min(first[d] + end[d] * steps[d], last[d]) for d in axes],
                                    [steps[d] * strides[d] for d in axes])
    where once.shape == out.shape
    => once

    example circle.strided_slice(circle.strided_slice(f32[12], [1], [12], [2]), [1], [6], [2])
}

/// A slice that lies within one operand of a join reads that operand.
rule slice_of_one_part {
    circle.strided_slice(shared circle.concatenation(xs, d), begin, end, strides)
    let starts = [0, ..(scan at = 0 for x in xs then at + x.shape[d])]
    let [i, ..] = [k for k in range(len(xs)) if proved(starts[k] <= begin[d] and end[d] <= starts[k + 1])]
    let [first, last] = [with(bounds, d, bounds[d] - starts[i]) for bounds in [begin, end]]
    => circle.strided_slice(xs[i], first, last, strides)

    example circle.strided_slice(circle.concatenation([f32[2], f32[4]], 0), [3], [6], [2])
    reject  circle.strided_slice(circle.concatenation([f32[2], f32[4]], 0), [1], [6], [2])
}

/// The first reshape can give the shape that the second is after, as for queries, keys and values.
rule slice_between_reshapes {
    circle.reshape(part @ circle.strided_slice(whole @ shared circle.reshape(x, _), begin, end, steps), shape)
    let [d] = [a for a in range(whole.rank) if not proved(part.shape[a] == whole.shape[a])]
    let at = index([prod(shape[:a]) for a in range(len(shape))], prod(whole.shape[:d]))
    let [old, new] = [prod(whole.shape[d + 1:]), prod(shape[at + 1:])]
    where steps[d] == 1 and all([n * old % new == 0 for n in [begin[d], end[d], whole.shape[d]]])
    let [first, last, size] = [div(n * old, new) for n in [begin[d], end[d], whole.shape[d]]]
    => cut_along(circle.reshape(x, with(shape, at, size)), at, first, last)

    example circle.reshape(cut_along(circle.reshape(f32[24], [3, 2, 4]), 0, 1, 2), [2, 4])
    reject  circle.reshape(cut_along(circle.reshape(f32[24], [3, 2, 4]), 1, 1, 2), [2, 6])
}

rule gather_of_everything {
    out @ circle.gather(x, const positions, d)
    where numel(positions) == x.shape[d] and [int(i) for i in values(positions)] == range(x.shape[d])
    => circle.reshape(x, out.shape)

    example circle.gather(f32[2, 3], constant([0, 1, 2], i32[3]), 1)
    reject  circle.gather(f32[2, 3], constant([0, 2, 1], i32[3]), 1)
}

rule join_of_one {
    circle.concatenation([x], _) => x
    example circle.concatenation([f32[2, 3]], 1)
}

rule join_without_empty_parts {
    circle.concatenation(xs, d)
    let parts = [x for x in xs if maybe(x.shape[d] > 0)]
    where len(parts) > 0 and len(parts) < len(xs)
    => circle.concatenation(parts, d)

    example circle.concatenation([f32[$n, 3], f32[$n, 0], f32[$n, 1]], 1)
    reject  circle.concatenation([f32[2, 3], f32[2, 1]], 1)
}

for [Pad, sample] in [[circle.pad, zeros_around], [circle.padv2, ones_around],
                      [circle.mirror_pad, mirrors_around]] {
    rule pad_of_nothing {
        out @ Pad(x, ..)
        where out.shape == x.shape
        => x

        example sample(f32[$n, 3], [[0, 0], [0, 0]])
        reject  sample(f32[2, 3], [[0, 0], [0, 1]])
    }
}

test def zeros_around(x: tensor, cells: int[][]) = circle.pad(x, cells)
pub test def ones_around(x: tensor, cells: int[][]) = circle.padv2(x, cells, constant(1, f32[]))
test def mirrors_around(x: tensor, cells: int[][]) = circle.mirror_pad(x, cells, "REFLECT")

rule pad_with_zeros {
    circle.padv2(x, cells, value)
    where holds_only(value, 0)
    => circle.pad(x, cells)

    example circle.padv2(f32[3], [[1, 2]], constant(0, f32[]))
    reject  ones_around(f32[3], [[1, 2]])
}

def cells_of_both(inner: int[][], outer: int[][]) =
    [[a[0] + b[0], a[1] + b[1]] for [a, b] in zip(inner, outer)]

rule pad_twice {
    circle.pad(shared circle.pad(x, inner), outer) => circle.pad(x, cells_of_both(inner, outer))
    example circle.pad(circle.pad(f32[2, 3], [[1, 0], [0, 1]]), [[0, 0], [2, 1]])
}

rule pad_twice_with_value {
    circle.padv2(shared circle.padv2(x, inner, value), outer, value)
    => circle.padv2(x, cells_of_both(inner, outer), value)

    example ones_around(ones_around(f32[3], [[1, 0]]), [[2, 1]])
    reject  circle.padv2(ones_around(f32[3], [[1, 0]]), [[2, 1]], constant(2, f32[]))
}
