// A result with no elements is a constant, so what follows it folds. Runtimes often fail on empty tensors.

#[group(simplify.empty)]
stage simplify

/// The constant that stands for `x`. Misses unless `x` is empty.
def empty_constant(x: tensor) {
    where numel(x) == 0 and known(x.type)
    => constant(0, x.type)
}

rule empty_elementwise {
    out @ elementwise Op(_, _) => empty_constant(out)

    example circle.add(f32[0, 1], f32[3])
    example circle.logical_and(bool[0, 1], bool[3])
    example circle.bitwise_xor(i32[0, 1], i32[3])
}

for [Op, setting] in [[circle.reshape, [0, 6]], [circle.transpose, [1, 0]], [circle.broadcast_to, [2, 3, 0]],
                      [circle.tile, [2, 2]], [circle.reverse_v2, [0]]] {
    rule empty_rearrangement {
        out @ Op(..) => empty_constant(out)
        example Op(f32[3, 0], setting)
    }
}

rule empty_slice {
    out @ circle.strided_slice(..) => empty_constant(out)
    example circle.strided_slice(f32[2, 3], [0, 1], [2, 1], [1, 1])
    reject  circle.strided_slice(f32[2, 3], [0, 1], [2, 2], [1, 1])
}

rule empty_gather {
    out @ circle.gather(..) => empty_constant(out)
    example circle.gather(f32[2, 3], i32[0], 1)
}

rule empty_join {
    out @ circle.concatenation(..) => empty_constant(out)
    example circle.concatenation([f32[2, 0], f32[1, 0]], 0)
}

rule empty_select {
    out @ circle.select_v2(..) => empty_constant(out)
    example circle.select_v2(bool[3], f32[0, 3], f32[])
}

rule pad_of_empty {
    out @ circle.pad(x, _)
    where numel(x) == 0 and len(x.dtype.scales) == 0
    => filled(0, out.type)

    example circle.pad(f32[2, 0], [[0, 0], [1, 2]])
}

rule pad_of_empty_with_value {
    out @ circle.padv2(x, _, value)
    where numel(x) == 0
    => circle.broadcast_to(circle.reshape(value, []), out.shape)

    example ones_around(f32[2, 0], [[0, 0], [1, 2]])
}
