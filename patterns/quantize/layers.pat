// Convolutions and fully connected layers with quantised weights.
#[group(quantize.layers)]
stage quantize

pub def is_symmetric(w: tensor) = all([z == middle_code(w.dtype.storage) for z in w.dtype.zero_points])

/// The dtype of a layer's kernel that stands for `q`. Of the 8-bit kernels, only u8 has weight zero points.
def layer_dtype(q: dtype, w: tensor) = if q.bits == 8 and not is_symmetric(w) then recoded(q, u8) else q

/// `w` as a kernel on `x` takes it. Its filters lie along `dim`.
pub def integer_weights(w: tensor, x: tensor, dim: int) {
    where is_quantized(w.dtype) and (w.dtype.axis ?? dim) == dim
    where x.dtype.storage == u8 or is_symmetric(w)
    => stored_as(w, if x.dtype.bits == 8 or w.dtype.bits == 16 then x.dtype.storage else i8)
}

/// The bias at the scale of the products. Misses if it would fill their accumulator.
pub def integer_bias(b: tensor?, x: tensor, w: tensor, dim: int) {
    let t = if x.dtype.bits == 8 then i32 else i64
    let real = if b == none then filled(0, f32[w.shape[dim]])
               else if b is const _ then b else as_float_constant(codes_behind(b))
    let scales = [x.dtype.scales[0] * s for s in w.dtype.scales]
    let steps = circle.abs(real) / channel_constant(scales, f32, 0, 1)
    where all_equal(circle.reduce_all(steps < pow(2, t.bits - 2), [0], false), 1)
    => circle.quantize(real, channel_dtype(t, scales, [0], 0))
}

/// The input, weights and bias of an integer layer that gives `q`.
pub def integer_operands(v: tensor, filters: tensor, b: tensor?, dim: int, q: dtype) {
    let x = kernel_operand(v, layer_dtype(q, codes_behind(filters)))
    let w = integer_weights(codes_behind(filters), x, dim)
    => [x, w, integer_bias(b, x, w, dim)]
}

/// Layers with quantised weights, on an input of the storage type `t`.
pub test def some_quantized_conv(t: dtype, bias: float = 0.3, storage: dtype = i8) =
    circle.conv_2d(some_dequantized(t, [1, 3, 3, 2]), some_real_filters(storage, [3, 2, 2, 2]),
                   constant(bias, f32[3]), "VALID", 1, 1)
pub test def some_quantized_depthwise(t: dtype, bias: float = 0.3, storage: dtype = u8) =
    circle.depthwise_conv_2d(some_dequantized(t, [1, 3, 3, 3]), some_real_filters(storage, [1, 2, 2, 3], 3),
                             constant(bias, f32[3]), "SAME", 1, 1)
pub test def some_quantized_linear(t: dtype, bias: float = 0.3, storage: dtype = i8) =
    circle.fully_connected(some_dequantized(t, [2, 4]),
                           circle.dequantize(weights(quant(storage, 0.004, middle_code(storage))[3, 4])),
                           constant(bias, f32[3]))

/// Each layer, the axis of its weights that its filters lie along, and a sample.
pub def QUANTIZED_LAYERS = [
    [circle.conv_2d, 0, some_quantized_conv], [circle.depthwise_conv_2d, 3, some_quantized_depthwise],
    [circle.fully_connected, 0, some_quantized_linear],
]

for [Layer, dim, some] in QUANTIZED_LAYERS {
    #[within_steps(1)]
    rule quantized_layer {
        circle.quantize(Layer(v, filters, b, out: none, ..rest), q)
        let [x, w, bias] = integer_operands(v, filters, b, dim, q)
        => requantized(Layer(x, w, bias, out: recoded(q, x.dtype.storage), ..rest), q)

        example some_quantized(some(i8), i8)
        example some_quantized(some(u8), u8)
        example some_quantized(some(i16), i16)
        reject  some_quantized(some(i8, 1e7), i8)
    }

    /// With the next rule, this folds a batch norm. Only an integer kernel is worth a copy of tied weights.
    #[finite]
    rule scale_into_quantized_layer {
        circle.mul(y @ Layer(x, circle.dequantize(const w), b, act: "NONE", ..rest), const c, act)
        where is_per_channel(c, y) and (b == none or b is const _)
        where used_once(w) or x is circle.dequantize(_)
        let scaled = circle.dequantize(scaled_codes(w, dim, c))
        => Layer(x, scaled, bias_or_zeros(b, y.shape[-1], f32) * flat(c), act: act, ..rest)

        example circle.mul(some(i8), constant([2, -0.5, 0], f32[3]), "RELU")
        reject  circle.mul(some(i8), weights(f32[2, 1, 1, 1, 3]))
    }

    rule bias_into_quantized_layer {
        circle.add(y @ Layer(x, w @ shared circle.dequantize(const _), b, act: "NONE", ..rest), const c, act)
        where is_per_channel(c, y) and (b == none or b is const _)
        => Layer(x, w, bias_or_zeros(b, y.shape[-1], f32) + flat(c), act: act, ..rest)

        example circle.add(some(i8), weights(f32[3]), "RELU")
    }
}

#[within_steps(1)]
rule quantized_transpose_conv {
    circle.quantize(circle.transpose_conv(shape, filters, v, b, out: none, ..rest), q)
    let [x, w, bias] = integer_operands(v, filters, b, 0, q)
    => requantized(circle.transpose_conv(shape, w, x, bias, out: recoded(q, x.dtype.storage), ..rest), q)

    example some_quantized(some_quantized_transpose_conv(), i8)
}

test def some_quantized_transpose_conv() =
    circle.transpose_conv([1, 2, 2, 3], some_real_filters(i8, [3, 2, 2, 2]),
                          some_dequantized(i8, [1, 1, 1, 2]), weights(f32[3]), "VALID", 1, 1)

def has_quantized_weights(y: tensor) =
    y is (circle.conv_2d(filter: circle.dequantize(const _), act: "NONE", ..)
          | circle.depthwise_conv_2d(filter: circle.dequantize(const _), act: "NONE", ..)
          | circle.fully_connected(weights: circle.dequantize(const _), act: "NONE", ..))

/// Whether `y` is such a layer, or the groups of one, behind a few moves.
def follows_quantized_weights(y: tensor) =
    all([has_quantized_weights(part) for part in groups_of(behind_moves(y))])

def groups_of(y: tensor) = if y is circle.concatenation(groups, 3) then groups else [y]

/// `c` in the layout that `y` had before the transpose or reshape `moved`.
def before_move(c: tensor, moved: tensor, y: tensor) =
    if numel(c) == 1 then circle.reshape(c, [])
    else if moved is circle.transpose(_, p) then into(c, inverse(p))
    else before_channel_reshape(c, moved, y)

def before_channel_reshape(c: tensor, moved: tensor, y: tensor) {
    let dim = axis_after_reshape(moved.shape, index(lifted(c, moved.rank).shape, numel(c)), y.shape)
    => laid_along(c, dim, y.rank)
}

for [Move, how, channels] in [[circle.transpose, [0, 3, 1, 2], [3, 1, 1]],
                              [circle.reshape, [4, 3, 1], [3, 1]]] {
    for Op in [circle.mul, circle.add] {
        /// `fuse` does this for float layers, but comes too late for these.
        rule constant_up_to_quantized_layer {
            out @ Op(moved @ Move(y, argument), const c, act)
            where follows_quantized_weights(y) and out.shape == moved.shape and is_vector(c)
            => Move(Op(y, before_move(c, moved, y), act), argument)

            example Op(Move(some_quantized_conv(i8), how), weights(f32[..channels]))
        }
    }
}

for Op in [circle.mul, circle.add] {
    rule constant_into_quantized_groups {
        Op(y @ circle.concatenation(groups, 3), const c, act)
        where y.rank == 4 and follows_quantized_weights(y) and is_per_channel(c, y)
        let pieces = circle.split_v(spread_to(flat(c), y.shape[3:]), [group.shape[3] for group in groups], 0)
        => circle.concatenation([Op(group, piece, act) for [group, piece] in zip(groups, pieces)], 3)

        example Op(circle.concatenation([some_quantized_conv(t) for t in [i8, u8]], 3), weights(f32[6]))
    }
}

/// Training with a batch norm divides by the norm's scale after the convolution.
rule div_after_quantized_layer {
    circle.div(y, const c, act)
    where follows_quantized_weights(y) and is_vector(c) and all_finite(1 / c)
    => circle.mul(y, 1 / c, act)

    example circle.div(some_quantized_conv(i8), weights(f32[3], 1, 2))
}
