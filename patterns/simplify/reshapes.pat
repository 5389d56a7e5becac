// Reshapes and transposes that do nothing, or that follow one another.

#[group(simplify.reshapes)]
stage simplify

rule reshape_to_same_shape {
    circle.reshape(x, shape)
    where shape == x.shape
    => x

    example circle.reshape(f32[$n, 4], [$n, 4])
    reject  circle.reshape(f32[$n, $h], [$h, $n])
}

rule reshape_twice {
    circle.reshape(shared circle.reshape(x, _), shape) => circle.reshape(x, shape)
    example circle.reshape(circle.reshape(f32[2, 6], [3, 4]), [12])
}

rule transpose_in_order {
    circle.transpose(x, p)
    where p == range(x.rank)
    => x

    example circle.transpose(f32[2, 3], [0, 1])
    reject  circle.transpose(f32[3, 3], [1, 0])
}

rule transpose_twice {
    circle.transpose(shared circle.transpose(x, p), q) => circle.transpose(x, [p[i] for i in q])
    example circle.transpose(circle.transpose(f32[2, 3, 4], [1, 0, 2]), [0, 2, 1])
}

/// Those of `dims` along which `shape` may have more than one element.
def long_axes(shape: int[], dims: int[]) = [d for d in dims if not proved(shape[d] == 1)]

/// Moving axes of size 1 moves no element.
rule transpose_of_ones {
    out @ circle.transpose(x, p)
    let moved = long_axes(x.shape, p)
    where moved == sorted(moved) and x.dtype.axis == none
    => circle.reshape(x, out.shape)

    example circle.transpose(f32[$n, 6, 1, 1], [0, 2, 3, 1])
    reject  circle.transpose(f32[2, 6, 1, 1], [1, 2, 3, 0])
}

/// A transpose by `p` of a tensor of that `shape` moves runs of axes as blocks. If the result is reshaped to
/// `sizes` with no axis across two blocks, this is the order that those axes had before. Otherwise it misses.
def order_before_transpose(shape: int[], p: int[], sizes: int[]) {
    let moved = long_axes(shape, p)
    let places = [index(sorted(moved), d) for d in moved]
    let heads = [k for k in range(len(moved)) if k == 0 or places[k] != places[k - 1] + 1]
    let outer = [prod(sizes[:j]) for j in range(len(sizes))]
    let [first, ..] = long_axes(sizes, range(len(sizes)))
    let cuts = [first, index(outer, prod([shape[d] for d in moved[:k]])) for k in heads[1:], len(sizes)]
    let blocks = [index([places[k] for k in heads], place) for place in sorted([places[k] for k in heads])]
    where maybe(prod(shape) > 0)
    => [..range(first), j for b in blocks for j in range(cuts[b], cuts[b + 1])]
}

/// Two transposes become one, if the reshape between them can go first.
rule transposes_after_reshape {
    circle.transpose(circle.reshape(shared circle.transpose(x, p), sizes), q)
    let order = order_before_transpose(x.shape, p, sizes)
    => circle.transpose(circle.reshape(x, [sizes[j] for j in order]), [index(order, j) for j in q])

    example circle.transpose(circle.reshape(nchw(f32[1, 2, 3, 4]), [1, 4, 6]), [0, 2, 1])
    example nhwc(circle.reshape(circle.transpose(f32[$n, 6, 4], [0, 2, 1]), [$n, 4, 2, 3]))
    reject  circle.transpose(circle.reshape(circle.transpose(f32[2, 3, 4], [0, 2, 1]), [8, 3]), [1, 0])
}

/// The same, if the reshape can go last.
rule transposes_before_reshape {
    out @ circle.transpose(circle.reshape(between @ circle.transpose(x, p), _), q)
    let order = order_before_transpose(out.shape, inverse(q), between.shape)
    => circle.reshape(circle.transpose(x, [p[j] for j in order]), out.shape)

    example circle.transpose(circle.reshape(circle.transpose(f32[2, 3, 4], [0, 2, 1]), [8, 3]), [1, 0])
    reject  circle.transpose(circle.reshape(circle.transpose(f32[2, 3], [1, 0]), [2, 3]), [1, 0])
}

for Op in [circle.abs, circle.neg, circle.exp, circle.log, circle.sqrt, circle.rsqrt, circle.sin, circle.cos,
           circle.relu, circle.tanh, circle.logistic, circle.gelu] {
    /// A function of each element needs no particular shape.
    rule function_between_reshapes {
        circle.reshape(Op(shared circle.reshape(x, _), ..rest), shape) => circle.reshape(Op(x, ..rest), shape)
        example circle.reshape(Op(circle.reshape(within(f32[6, 2], 1, 2), [2, 3, 2])), [6, 2])
    }
}
