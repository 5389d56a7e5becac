// Activations that the operator before them can apply.
#[group(simplify.activations)]
stage simplify

pub def FUSED_ACTIVATIONS =
    [[circle.relu, "RELU"], [circle.relu6, "RELU6"], [circle.relu_n1_to_1, "RELU_N1_TO_1"]]

/// Whether `y` comes from an operator with weights and no activation.
def is_plain_layer(y: tensor) =
    y is (circle.conv_2d(act: "NONE", ..) | circle.depthwise_conv_2d(act: "NONE", ..)
          | circle.transpose_conv(act: "NONE", ..) | circle.fully_connected(act: "NONE", ..))

def is_plain_arithmetic(y: tensor) =
    y is (circle.add(_, _) | circle.sub(_, _) | circle.mul(_, _) | circle.div(_, _))

/// What made the elements of `y`, behind the few moves that lowering puts after a layer. It stops
/// at a value that has other users.
pub def behind_moves(y: tensor) =
    fold x = y for _ in range(5) then
        if used_once(x) and x is (circle.transpose(source, _) | circle.reshape(source, _)
                                  | circle.strided_slice(source, ..) | circle.concatenation([source, ..], _))
        then source else x

pub def follows_layer(y: tensor) = is_plain_layer(behind_moves(y)) and used_once(behind_moves(y))
def follows_arithmetic(y: tensor) = is_plain_arithmetic(behind_moves(y)) and used_once(behind_moves(y))

pub test def some_conv(act: "NONE" | "RELU" = "NONE") =
    circle.conv_2d(f32[1, 3, 3, 2], weights(f32[3, 2, 2, 2]), weights(f32[3]), "VALID", 1, 1, act: act)
pub test def some_depthwise(act: "NONE" | "RELU" = "NONE") =
    circle.depthwise_conv_2d(f32[1, 3, 3, 3], weights(f32[1, 2, 2, 3]), weights(f32[3]), "VALID", 1, 1,
                             act: act)
pub test def some_transpose_conv(act: "NONE" | "RELU" = "NONE") =
    circle.transpose_conv([1, 2, 2, 3], weights(f32[3, 2, 2, 2]), f32[1, 1, 1, 2], weights(f32[3]),
                          "VALID", 1, 1, act)
pub test def some_fully_connected(act: "NONE" | "RELU" = "NONE") =
    circle.fully_connected(f32[2, 4], weights(f32[3, 4]), weights(f32[3]), act: act)

def WEIGHTED_LAYERS = [
    [circle.conv_2d, some_conv], [circle.depthwise_conv_2d, some_depthwise],
    [circle.transpose_conv, some_transpose_conv], [circle.fully_connected, some_fully_connected],
]

for [Activation, name] in FUSED_ACTIVATIONS {
    for [Layer, some] in WEIGHTED_LAYERS {
        rule activation_into_layer {
            y @ Activation(Layer(act: "NONE", ..rest))
            where is_float(y.dtype)
            => Layer(act: name, ..rest)

            example Activation(some())
        }
    }

    for Op in [circle.add, circle.sub, circle.mul, circle.div] {
        rule activation_into_arithmetic {
            Activation(Op(a, b))
            where is_float(a.dtype)
            => Op(a, b, act: name)

            example Activation(Op(f32[2, 3], within(f32[3], 0.1, 2)))
        }
    }

    for Pool in [circle.max_pool_2d, circle.average_pool_2d] {
        rule activation_into_pool {
            Activation(Pool(x, act: "NONE", ..rest))
            where is_float(x.dtype)
            => Pool(x, act: name, ..rest)

            example Activation(Pool(f32[1, 2, 4, 2], "VALID", 2, 2, 2, 2))
        }
    }

    for [Move, argument] in [[circle.transpose, [0, 3, 1, 2]], [circle.reshape, [4, 3]]] {
        rule activation_before_move {
            Activation(Move(y, how))
            where is_float(y.dtype) and (follows_layer(y) or follows_arithmetic(y))
            => Move(Activation(y), how)

            example Activation(Move(some_conv(), argument))
            reject  Activation(Move(some_conv("RELU"), argument))
        }
    }

    rule activation_before_slice {
        Activation(circle.strided_slice(y, ..bounds))
        where is_float(y.dtype) and follows_layer(y)
        => circle.strided_slice(Activation(y), ..bounds)

        example Activation(circle.strided_slice(some_transpose_conv(), [0, 1, 0, 0], [1, 2, 2, 3], ones(4)))
    }

    /// As after a grouped convolution.
    rule activation_before_concatenation {
        Activation(circle.concatenation(parts, dim))
        where all([is_float(y.dtype) and follows_layer(y) for y in parts])
        => circle.concatenation([Activation(y) for y in parts], dim)

        example Activation(circle.concatenation([some_conv(), some_depthwise()], 3))
        reject  Activation(circle.concatenation([some_conv(), f32[1, 2, 2, 1]], 3))
    }
}

/// Whether `c` holds only that number, and leaves the shape of `x` as it is.
pub def is_float_bound(c: tensor, number: float, x: tensor) =
    is_float(x.dtype) and all_equal(c, number) and proved(broadcast(x.shape, c.shape) == x.shape)

rule min_max_to_relu6 {
    circle.minimum(circle.maximum(x, low), high)
    where is_float_bound(low, 0, x) and is_float_bound(high, 6, x)
    => circle.relu6(x)

    example circle.minimum(circle.maximum(within(f32[8], -9, 9), to(0, f32)), to(6, f32))
    reject  circle.minimum(circle.maximum(f32[8], to(0, f32)), to(5, f32))
}

rule max_min_to_relu6 {
    circle.maximum(circle.minimum(x, high), low)
    where is_float_bound(low, 0, x) and is_float_bound(high, 6, x)
    => circle.relu6(x)

    example circle.maximum(circle.minimum(within(f32[8], -9, 9), to(6, f32)), to(0, f32))
}

rule min_relu_to_relu6 {
    circle.minimum(circle.relu(x), high)
    where is_float_bound(high, 6, x)
    => circle.relu6(x)

    example circle.minimum(circle.relu(within(f32[8], -9, 9)), to(6, f32))
}

for [Layer, some] in WEIGHTED_LAYERS {
    rule min_into_rectified_layer {
        circle.minimum(y @ Layer(act: "RELU", ..rest), high)
        where is_float_bound(high, 6, y)
        => Layer(act: "RELU6", ..rest)

        example circle.minimum(some("RELU"), to(6, f32))
    }
}

rule relu_min_to_relu6 {
    circle.relu(circle.minimum(x, high))
    where is_float_bound(high, 6, x)
    => circle.relu6(x)

    example circle.relu(circle.minimum(within(f32[8], -9, 9), to(6, f32)))
}
