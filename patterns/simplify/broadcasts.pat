// Broadcasts that do nothing, or that the next operator does by itself.

#[group(simplify.broadcasts)]
stage simplify

/// Only axes of size 1 are added, if any.
rule broadcast_of_nothing {
    circle.broadcast_to(x, shape)
    where shape == [..ones(len(shape) - x.rank), ..x.shape]
    => circle.reshape(x, shape)

    example circle.broadcast_to(f32[$n, 3], [1, $n, 3])
    reject  circle.broadcast_to(f32[1, 3], [$n, 3])
}

rule broadcast_twice {
    circle.broadcast_to(shared circle.broadcast_to(x, _), shape) => circle.broadcast_to(x, shape)
    example circle.broadcast_to(circle.broadcast_to(f32[1], [3]), [2, 3])
}

/// Repeating only axes of size 1 is a broadcast, which may be needless in turn.
rule tile_of_ones {
    out @ circle.tile(x, counts)
    where all([proved(count == 1) or proved(n == 1) for [n, count] in zip(x.shape, counts)])
    => circle.broadcast_to(x, out.shape)

    example circle.tile(f32[1, 3], [$n, 1])
    reject  circle.tile(f32[1, 3], [2, 2])
}

/// What `x` is made from, if it is a broadcast, or a reshape that adds or drops leading ones. Otherwise `x`.
def before_broadcast(x: tensor) =
    if x is circle.broadcast_to(source, _) then source
    else if x is circle.reshape(source, _)
            and proved([..ones(x.rank), ..source.shape] == [..ones(source.rank), ..x.shape]) then source
    else x

/// `before_broadcast(x)`, if with the operator's `other` operands it still gives that `shape`.
def leanest_operand(x: tensor, other: int[], shape: int[]) =
    if proved(broadcast(before_broadcast(x).shape, other) == shape) then before_broadcast(x) else x

/// The operators of two operands that broadcast, each with a dtype that it takes.
def BROADCASTING_OPERATORS = [
    [circle.add, f32], [circle.sub, f32], [circle.mul, f32], [circle.div, f32], [circle.pow, f32],
    [circle.maximum, f32], [circle.minimum, f32], [circle.squared_difference, f32],
    [circle.floor_div, f32], [circle.floor_mod, f32], [circle.equal, f32], [circle.not_equal, f32],
    [circle.less, f32], [circle.less_equal, f32], [circle.greater, f32], [circle.greater_equal, f32],
    [circle.logical_and, bool], [circle.logical_or, bool],
]

for [Op, t] in BROADCASTING_OPERATORS {
    rule implicit_broadcast {
        out @ Op(a, b, ..rest)
        where before_broadcast(a) != a or before_broadcast(b) != b
        let left = leanest_operand(a, b.shape, out.shape)
        => Op(left, leanest_operand(b, left.shape, out.shape), ..rest)

        example Op(circle.reshape(t[3], [1, 3]), circle.broadcast_to(t[2, 1], [2, 3]))
        reject  Op(circle.broadcast_to(t[3], [2, 3]), t[3])
    }
}

rule implicit_broadcast_in_select {
    out @ circle.select_v2(c, a, b)
    let condition = leanest_operand(c, broadcast(a.shape, b.shape), out.shape)
    let left = leanest_operand(a, broadcast(condition.shape, b.shape), out.shape)
    let right = leanest_operand(b, broadcast(condition.shape, left.shape), out.shape)
    => circle.select_v2(condition, left, right)

    example circle.select_v2(circle.broadcast_to(bool[3], [2, 3]), f32[2, 1], circle.reshape(f32[], [1, 1]))
    reject  circle.select_v2(circle.broadcast_to(bool[3], [2, 3]), f32[3], f32[])
}
