// Scales and biases that fold into the weights of a convolution or a fully connected layer.
// A batch norm in eval mode is one of each.
#[group(fuse.layers)]
stage fuse

/// `c` laid along axis `dim` of the weights `w`, and multiplied in. It must be finite, as a product with
/// infinity would not distribute over a layer's sum.
def scaled_along(w: tensor, dim: int, c: tensor) = w * laid_along(c, dim, w.rank)

/// Whether the bias `c` may join the bias `b` of a layer, where `out` is the sum.
pub def biases_merge(b: tensor?, c: tensor, out: tensor) =
    b == none or all_equal(b, 0) or not (cancels(b, flat(c)) or feeds_step(out))

for [Conv, some, filters] in [
    [circle.conv_2d, some_conv, 0], [circle.depthwise_conv_2d, some_depthwise, 3],
    [circle.transpose_conv, some_transpose_conv, 0],
] {
    #[rounds]
    #[finite]
    rule scale_into_convolution {
        out @ circle.mul(y @ Conv(filter: const w, bias: const b, act: "NONE", ..rest), const c, act)
        where is_float(w.dtype) and is_per_channel(c, y) and is_mild_scale(c) and not feeds_step(out)
        => Conv(filter: scaled_along(w, filters, c), bias: b * flat(c), act: act, ..rest)

        example circle.mul(weights(f32[1, 1, 3]), some(), "RELU")
        reject  circle.mul(some(), weights(f32[2, 1]))
        reject  circle.mul(some("RELU"), weights(f32[3]))
        reject  circle.mul(some(), to(INF, f32))
        reject  circle.mul(some(), to(1e-36, f32))
        reject  floored(circle.mul(some(), to(0.04, f32)))
    }

    #[rounds]
    #[finite]
    rule bias_into_convolution {
        out @ circle.add(y @ Conv(bias: const b, act: "NONE", ..rest), const c, act)
        where is_per_channel(c, y) and biases_merge(b, c, out)
        => Conv(bias: b + flat(c), act: act, ..rest)

        example circle.add(some(), weights(f32[3]), "RELU6")
        reject  floored(circle.add(some(), to(0.3, f32)))
    }
}

/// Tied weights stay as they are, or the file would hold them twice.
#[rounds]
#[finite]
rule scale_into_fully_connected {
    out @ circle.mul(y @ circle.fully_connected(x, const w, b, keep), const c, act)
    where is_float(w.dtype) and used_once(w) and is_per_channel(c, y) and (b == none or b is const _)
    where is_mild_scale(c) and not feeds_step(out)
    => circle.fully_connected(x, scaled_along(w, 0, c), if b == none then none else b * flat(c), keep, act)

    example circle.mul(some_fully_connected(), weights(f32[3]))
    example circle.mul(circle.fully_connected(f32[2, 4], weights(f32[3, 4])), to(0.5, f32))
    reject  floored(circle.mul(some_fully_connected(), to(0.04, f32)))
}

#[rounds]
#[finite]
rule bias_into_fully_connected {
    out @ circle.add(y @ circle.fully_connected(x, w, b, keep), const c, act)
    where is_per_channel(c, y) and (b == none or b is const _) and biases_merge(b, c, out)
    => circle.fully_connected(x, w, bias_or_zeros(b, w.shape[0], c.dtype) + flat(c), keep, act)

    example circle.add(circle.fully_connected(f32[2, 4], weights(f32[3, 4])), weights(f32[1, 3]), "RELU")
    reject  circle.add(some_fully_connected(), weights(f32[2, 3]))
}

/// Whether the elements of `c` lie along one axis.
pub def is_vector(c: tensor) = numel(c) == max([1, ..c.shape]) and all_finite(c)

// A scale or a bias moves up to the layer that can take it.
for Op in [circle.mul, circle.add] {
    rule constant_before_transpose {
        Op(circle.transpose(y, p), const c, act)
        where follows_layer(y) and c.rank <= y.rank and is_vector(c)
        let moved = circle.transpose(lifted(c, y.rank), inverse(p))
        where is_per_channel(moved, y)
        => circle.transpose(Op(y, moved, act), p)

        example Op(nchw(some_conv()), weights(f32[3, 1, 1]))
        reject  Op(nchw(some_conv()), weights(f32[2]))
    }

    /// The channels must still be the last axis that is longer than 1.
    rule constant_before_reshape {
        out @ Op(circle.reshape(y, shape), const c, act)
        where follows_layer(y) and out.shape == shape
        where is_vector(c) and is_per_channel(flat(c), y)
        where numel(c) == 1 or prod(shape[index(c.shape, numel(c)) - c.rank:]) == numel(c)
        => circle.reshape(Op(y, flat(c), act), shape)

        example Op(circle.reshape(some_conv(), [4, 3, 1]), weights(f32[3, 1]))
        reject  Op(circle.reshape(some_conv(), [3, 4]), weights(f32[3, 1]))
    }

    rule constant_before_slice {
        Op(part @ circle.strided_slice(y, ..bounds), const c, act)
        where follows_layer(y) and part.shape[-1] == y.shape[-1] and is_per_channel(c, y)
        => circle.strided_slice(Op(y, c, act), ..bounds)

        example Op(circle.strided_slice(some_conv(), [0, 1, 0, 0], [1, 2, 2, 3], ones(4)), weights(f32[3]))
    }

    /// As after a grouped convolution.
    rule constant_before_concatenation {
        Op(y @ circle.concatenation(parts, dim), const c, act)
        where dim == y.rank - 1 and is_per_channel(c, y) and all([follows_layer(part) for part in parts])
        let each = circle.broadcast_to(flat(c), y.shape[-1:])
        let pieces = aten.split_with_sizes(each, [part.shape[-1] for part in parts])
        => circle.concatenation([Op(part, piece, act) for [part, piece] in zip(parts, pieces)], dim)

        example Op(circle.concatenation([some_conv(), some_depthwise()], 3), weights(f32[6]))
    }
}

rule sub_after_layer {
    circle.sub(y, const c, act)
    where follows_layer(y) and is_vector(c)
    => circle.add(y, circle.neg(c), act)

    example circle.sub(some_conv(), weights(f32[3]))
}

#[rounds]
#[finite]
rule div_after_layer {
    out @ circle.div(y, const c, act)
    where follows_layer(y) and is_vector(c) and is_mild_scale(1 / c) and not feeds_step(out)
    => circle.mul(y, 1 / c, act)

    example circle.div(some_conv(), weights(f32[3], 1, 2))
    reject  circle.div(some_conv(), to(0, f32))
    reject  floored(circle.div(some_conv(), to(25, f32)))
}

/// A batch norm before its RELU and convolution, as in DenseNet. A positive scale passes through the RELU.
#[rounds]
#[finite]
rule scale_through_relu {
    out @ circle.conv_2d(circle.add(circle.mul(x, const scale), const shift, "RELU"), const w, ..rest)
    where is_per_channel(scale, x) and is_per_channel(shift, x) and is_float(w.dtype) and used_once(w)
    where all_equal(scale > 0, 1) and all_finite(shift / scale)
    where is_mild_scale(scale) and not feeds_step(out)
    => circle.conv_2d(circle.add(x, shift / scale, "RELU"), scaled_along(w, 3, scale), ..rest)

    example some_preactivated_conv(weights(f32[2], 0.5, 2))
    reject  some_preactivated_conv(constant([1, -1], f32[2]))
}

test def some_preactivated_conv(scale: tensor) =
    circle.conv_2d(circle.add(f32[1, 3, 3, 2] * scale, weights(f32[2]), "RELU"), weights(f32[3, 2, 2, 2]),
                   weights(f32[3]), "SAME", 1, 1)

#[rounds]
#[finite]
rule fully_connected_side_by_side {
    out @ circle.add(circle.fully_connected(x, const v, a, keep), circle.fully_connected(x, const w, b, keep),
                     act)
    where is_float(v.dtype) and v.type == w.type and used_once(v) and used_once(w) and not feeds_step(out)
    => circle.fully_connected(x, v + w, if a == none then b else a + (b ?? 0), keep, act)

    example some_two_layers(f32[2, 4])
    reject  some_fully_connected() + some_fully_connected()
}

test def some_two_layers(x: tensor) =
    aten.linear(x, weights(f32[3, 4]), weights(f32[3])) + aten.linear(x, weights(f32[3, 4], 1, 2))

/// Opt-in, because it rewrites a whole matrix at conversion to save one cheap operator.
#[opt_in]
#[rounds]
#[finite]
rule scale_before_fully_connected {
    out @ circle.fully_connected(circle.mul(x, const c), const w, ..rest)
    where is_float(w.dtype) and used_once(w) and is_per_channel(c, x)
    where is_mild_scale(c) and not feeds_step(out)
    => circle.fully_connected(x, scaled_along(w, 1, c), ..rest)

    example circle.fully_connected(circle.mul(f32[2, 4], weights(f32[4])), weights(f32[3, 4]))
}

/// Opt-in, because it reads a whole matrix at conversion to save one cheap operator.
#[opt_in]
#[rounds]
#[finite]
rule bias_before_fully_connected {
    out @ circle.fully_connected(circle.add(x, const c), const w, b, ..rest)
    where is_float(w.dtype) and is_per_channel(c, x) and not feeds_step(out)
    => circle.fully_connected(x, w, aten.linear(circle.broadcast_to(flat(c), w.shape[1:]), w, b), ..rest)

    example circle.fully_connected(circle.add(f32[2, 4], weights(f32[4])), weights(f32[3, 4]))
}
