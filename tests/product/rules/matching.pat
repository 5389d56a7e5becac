// Alternatives, an `is` that binds, traits, modules and `folded`.

stage aten

rule abs_of_sign_change {
    aten.abs(aten.neg(x) | aten.abs(x)) => aten.abs(x)

    example aten.abs(aten.neg(f32[2]))
    example aten.abs(aten.abs(f32[2]))
    reject  aten.abs(aten.exp(f32[2]))
}

/// Alternatives at the root make a family.
rule even_function {
    out @ (aten.cos(aten.neg(x)) | aten.square(aten.neg(x)))
    => if out is aten.cos(_) then aten.cos(x) else aten.square(x)

    example aten.cos(aten.neg(f32[2]))
    example aten.square(aten.neg(f32[2]))
    reject  aten.square(f32[2])
}

/// A guard that fails leads on to the next alternative.
rule second_alternative {
    aten.fmax(x, y) | aten.fmax(y, x)
    where all_equal(y, -INF) and x.shape == y.shape
    => x

    example aten.fmax(f32[2], constant(-INF, f32[2]))
    example aten.fmax(constant(-INF, f32[2]), f32[2])
    reject  aten.fmax(f32[2], f32[2])
}

rule literal_alternatives {
    aten.softmax.int(x, -1 | 1) where x.rank == 2 => aten.exp(aten.log_softmax.int(x, 1))

    example aten.softmax.int(f32[2, 3], -1)
    example aten.softmax.int(f32[2, 3], 1)
    reject  aten.softmax.int(f32[2, 3], 0)
}

rule is_in_a_guard {
    aten.relu(y) where y is aten.abs(x) and x.rank == 1 => aten.abs(x)

    example aten.relu(aten.abs(f32[2]))
    reject  aten.relu(aten.abs(f32[2, 2]))
    reject  aten.relu(f32[2])
}

def unsigned(y: tensor) = if y is aten.neg(x) | aten.abs(x) then x else y

rule is_in_a_condition {
    aten.cosh(y) where unsigned(y) != y => aten.cosh(unsigned(y))

    example aten.cosh(aten.neg(f32[2]))
    example aten.cosh(aten.abs(f32[2]))
    reject  aten.cosh(f32[2])
}

rule is_in_a_filter {
    aten.cat(parts, dim)
    let inner = [x for part in parts if part is aten.neg(x)]
    where len(inner) == len(parts)
    => aten.neg(aten.cat(inner, dim))

    example aten.cat([aten.neg(f32[2]), aten.neg(f32[3])])
    reject  aten.cat([aten.neg(f32[2]), f32[3]])
}

rule in_first_layer {
    out @ aten.tanh(x) where in_module(out, "layers.0.*") => 2 * aten.sigmoid(2 * x) - 1

    example made_in(aten.tanh(f32[2]), "layers.0")
    example made_in(aten.tanh(f32[2]), "layers.0.mlp.act")
    reject  made_in(aten.tanh(f32[2]), "layers.01.mlp")
    reject  made_in(aten.tanh(f32[2]), "encoder.layers.0")
    reject  aten.tanh(f32[2])
}

test def gated(x: tensor) = x * aten.sigmoid(x)

/// An operand that may be a number serves where a tensor is wanted.
rule swish {
    aten.mul.Tensor(x, aten.sigmoid(x)) => aten.silu(x)

    example gated(f32[2])
}

stage legalize

#[opt_in]
rule elementwise_before_reshape {
    elementwise Op(circle.reshape(x, shape)) => circle.reshape(Op(x), shape)

    example circle.tanh(circle.reshape(f32[2, 3], [6]))
    reject  circle.softmax(circle.reshape(f32[2, 3], [6]))
}

#[opt_in]
rule negate_before_moving {
    circle.neg(moves Op(x, ..others)) => Op(circle.neg(x), ..others)

    example circle.neg(circle.transpose(f32[2, 3], [1, 0]))
    example circle.neg(circle.gather(f32[4, 3], within(i32[2], 0, 3), 0))
    example circle.neg(circle.split(0, f32[4, 3], 2)[1])
    reject  circle.neg(circle.exp(f32[2]))
}

#[opt_in]
rule rows_as_matrix {
    out @ rowwise Op(x, ..others)
    where x.rank > 2
    => circle.reshape(Op(circle.reshape(x, [prod(x.shape[:-1]), x.shape[-1]]), ..others), out.shape)

    example circle.softmax(f32[2, 3, 4], 0.5)
    reject  circle.softmax(f32[3, 4])
}

#[opt_in]
rule without_unit_batch {
    out @ axial Op(x, axes: ds)
    where x.rank > 2 and x.shape[0] == 1 and all([d > 0 for d in ds])
    => circle.reshape(Op(circle.reshape(x, x.shape[1:]), axes: [d - 1 for d in ds]), out.shape)

    example circle.sum(f32[1, 3, 4], [1, 2], false)
    example circle.cumsum(f32[1, 3, 4], 2)
    example circle.split(2, f32[1, 3, 4], 2)
    reject  circle.sum(f32[1, 3, 4], [0], false)
}

/// A name that is used again is the same operator with the same settings.
#[opt_in]
rule same_on_both_sides {
    circle.maximum(moves Op(a), Op(b))
    where a.shape == b.shape
    => Op(circle.maximum(a, b))

    example circle.maximum(circle.transpose(f32[2, 2], [1, 0]), circle.transpose(f32[2, 2], [1, 0]))
    reject  circle.maximum(circle.reverse_v2(f32[2, 2], [0]), circle.reverse_v2(f32[2, 2], [1]))
    reject  circle.maximum(circle.transpose(f32[2, 2], [1, 0]), circle.reverse_v2(f32[2, 2], [1]))
}

#[opt_in]
rule anything_of_a_double_negation {
    any Op(circle.neg(circle.neg(x)), ..others) => Op(x, ..others)

    example circle.batch_matmul(circle.neg(circle.neg(f32[2, 3])), f32[2, 3], adjoint_rhs: true)
    example circle.concatenation([circle.neg(circle.neg(f32[2])), f32[3]], 0)
}

#[opt_in]
rule sixteen_channels {
    circle.conv_2d(x, const filter, ..rest)
    let missing = -x.shape[3] % 16
    where missing > 0
    let amounts = [[0, 0], [0, 0], [0, 0], [0, missing]]
    => circle.conv_2d(circle.pad(x, amounts), folded(circle.pad(filter, amounts)), ..rest)

    example circle.conv_2d(f32[1, 4, 4, 3], weights(f32[2, 3, 3, 3]), weights(f32[2]), "SAME", 1, 1)
    reject  circle.conv_2d(f32[1, 4, 4, 16], weights(f32[2, 1, 1, 16]), weights(f32[2]), "SAME", 1, 1)
}
