// The formats that `--weights` and `--activations` give on each target. The counts behind onert's are in
// docs/quantization.md.

test def some_float_conv() = circle.conv_2d(f32[1, 3, 3, 2], weights(f32[3, 2, 2, 2]), weights(f32[3]), "VALID", 1, 1)
test def some_float_depthwise() =
    circle.depthwise_conv_2d(f32[1, 3, 3, 3], weights(f32[1, 2, 2, 3]), weights(f32[3]), "SAME", 1, 1)
pub test def some_float_linear(depth: int = 4) = circle.fully_connected(f32[2, depth], weights(f32[3, depth]))
test def some_lookup(depth: int = 4) = circle.gather(weights(f32[3, depth]), within(i32[2], 0, 2), 0)

/// Each layer, the axis of its weights that its filters lie along, and a sample.
def FLOAT_LAYERS = [
    [circle.conv_2d, 0, some_float_conv], [circle.depthwise_conv_2d, 3, some_float_depthwise],
    [circle.fully_connected, 0, some_float_linear],
]

pub def are_weights(w: tensor) = w.dtype == f32 and numel(w) > 0

def signed_storage(bits: int) = if bits == 4 then i4 else if bits == 8 then i8 else i16

/// `y` on integers of the storage type `t`. Kernels insist on the steps of a bounded function's result.
def in_integers(y: tensor, t: dtype) {
    let computed = on_operands_with_steps(y, t)
    => if y is (circle.logistic(..) | circle.softmax(..) | circle.tanh(..))
       then circle.dequantize(circle.quantize(computed, unit_interval_dtype(t, if y is circle.tanh(..) then -1 else 0)))
       else core.ranged(computed, t)
}

/// Whether all three targets have an integer kernel for `y`.
def is_common_kernel(y: tensor) =
    y is (circle.conv_2d(..) | circle.depthwise_conv_2d(..) | circle.fully_connected(..) | circle.add(..)
          | circle.sub(..) | circle.mul(..) | circle.mean(..) | circle.average_pool_2d(..) | circle.relu(..)
          | circle.relu6(..) | circle.relu_n1_to_1(..) | circle.logistic(..) | circle.tanh(..) | circle.softmax(..)
          | circle.resize_bilinear(..))

#[group(quantize.formats)]
stage quantize

/// A part that only the join reads can be made on the join's steps.
rule join_in_integers {
    core.ask_activations(shared circle.concatenation(parts, dim), _)
    let [t, ..] = [t for part in parts if behind_picks(part) is core.ranged(_, t)]
    => core.ranged(circle.concatenation([if used_once(part) and part is core.ranged(x, _) then x else part
                                         for part in parts], dim), t)

    example core.ask_activations(circle.concatenation([core.ranged(f32[2], u8), f32[3]], 0), 8)
    reject  core.ask_activations(circle.concatenation([f32[2], f32[3]], 0), 8)
}

#[target(onert)]
#[group(quantize.formats_for_onert)]
stage quantize

def onert_storage(bits: int) {
    where bits < 16 else "onert has no 16-bit weights; --weights 8 loses little"
    => signed_storage(bits)
}

/// A table that is tied to a linear layer gets the same blocks, so that the file holds them once.
def onert_matrix(w: tensor, bits: int) =
    if w.shape[1] % 32 == 0 then core.rounded(w, onert_storage(bits), "block")
    else core.rounded(w, onert_storage(max(bits, 8)))

/// A linear layer that `linear_as_conv` wrote into a Circle file.
rule pointwise_weights_for_onert {
    core.ask_weights(y @ shared circle.conv_2d(x, const w, b, _, 1, 1, act: act), bits, activation_bits)
    where are_weights(w)
    let [[1, 1, _, depth], [units, 1, 1, _]] = [x.shape, w.shape]
    where activation_bits != 8
    let matrix = circle.reshape(w, [units, depth])
    let rounded = if bits == 8 and not may_decode(x) then core.rounded(matrix, i8, direct: true)
                  else onert_matrix(matrix, bits)
    => circle.reshape(circle.fully_connected(x, rounded, b, act: act), y.shape)

    example core.ask_weights(circle.conv_2d(f32[1, 1, 2, 32], weights(f32[3, 1, 1, 32]), weights(f32[3]), "VALID", 1,
                                            1), 8)
}

rule linear_weights_for_onert {
    core.ask_weights(shared circle.fully_connected(x, const w, ..rest), bits, activation_bits)
    where are_weights(w)
    where activation_bits != 8
    => circle.fully_connected(x, onert_matrix(w, bits), ..rest)

    example core.ask_weights(some_float_linear(32), 4)
    example core.ask_weights(some_float_linear(), 8)
    reject  core.ask_weights(some_float_linear(), 16)
}

rule table_for_onert {
    core.ask_weights(shared circle.gather(const w, ids, 0), bits, activation_bits)
    where are_weights(w)
    where w.rank == 2
    let is_in_blocks = w.shape[1] % 32 == 0 and activation_bits != 8 and (bits == 4 or not used_once(w))
    => circle.gather(if is_in_blocks then onert_matrix(w, bits) else core.rounded(w, onert_storage(max(bits, 8))), ids,
                     0)

    example core.ask_weights(some_lookup(32), 4)
    example core.ask_weights(some_lookup(), 4)
}

for [Layer, dim, some] in FLOAT_LAYERS {
    /// The integer kernels are fast only with one scale.
    rule weights_for_onert {
        core.ask_weights(shared Layer(x, const w, ..rest), bits, activation_bits)
        where are_weights(w)
        => Layer(x, if activation_bits == 8
                    then core.rounded(w, u8, "tensor", dim, zero_points: true, balanced: follows_scalable_layer(x))
                    else core.rounded(w, onert_storage(if dim == 0 then bits else max(bits, 8)), axis: dim), ..rest)

        example core.ask_weights(some(), 8, 8)
    }
}

/// Between floats, a cheap operator would cost more in conversions than it saves.
#[within(0.01)]
#[finite]
rule activations_for_onert {
    core.ask_activations(y @ shared any Op(x, ..others), bits)
    where bits == 8 else "onert has no 16-bit kernels"
    where is_common_kernel(y) else "onert has no integer kernel for it"
    where any([has_steps(v) or v is core.rounded(..) for v in [x, ..others]]) else "its operands are floats"
    => in_integers(y, u8)

    example core.ask_activations(circle.add(core.ranged(f32[3], u8), f32[3]), 8)
    example core.ask_activations(circle.logistic(core.ranged(f32[3], u8)), 8)
    reject  core.ask_activations(circle.add(f32[3], f32[3]), 8)
}

#[target(litert)]
#[group(quantize.formats_for_litert)]
stage quantize

for [Layer, dim, some] in FLOAT_LAYERS {
    /// XNNPACK widens f16 as it loads, and takes codes for all but a depthwise layer of floats.
    rule weights_for_litert {
        core.ask_weights(shared Layer(x, const w, ..rest), bits, activation_bits)
        where are_weights(w)
        let is_packed = bits == 4 and w.rank == 2 and w.shape[1] % 2 == 0
        => Layer(x, if activation_bits != none then core.rounded(w, i8, axis: dim, balanced: follows_scalable_layer(x))
                    else if bits == 16 then core.rounded(w, f16)
                    else core.rounded(w, if is_packed and used_once(w) then i4 else i8, axis: dim, direct: dim == 0),
                 ..rest)

        example core.ask_weights(some(), 4)
        example core.ask_weights(some(), 8, 8)
    }
}

#[within(0.01)]
#[finite]
rule activations_for_litert {
    core.ask_activations(y, bits)
    where is_common_kernel(y)
          or y is (circle.batch_matmul(..) | circle.sum(..) | circle.gelu(..) | circle.leaky_relu(..))
          or (bits == 8 and y is circle.hard_swish(..)) else "LiteRT has no integer kernel for it"
    => in_integers(y, signed_storage(bits))

    example core.ask_activations(circle.tanh(f32[3]), 8)
    reject  core.ask_activations(circle.sin(f32[3]), 8)
}

#[target(one)]
#[group(quantize.formats_for_one)]
stage quantize

for [Layer, dim, some] in FLOAT_LAYERS {
    /// As ONE's own quantiser writes them.
    rule weights_for_one {
        core.ask_weights(shared Layer(x, const w, ..rest), bits, activation_bits)
        where are_weights(w)
        => Layer(x, if activation_bits == none then core.rounded(w, signed_storage(bits), axis: dim, direct: true)
                    else core.rounded(w, if bits == 4 then u4 else if min(bits, activation_bits) == 8 then u8 else i16,
                                      axis: dim, zero_points: min(bits, activation_bits) < 16,
                                      balanced: follows_scalable_layer(x)), ..rest)

        example core.ask_weights(some(), 16)
        example core.ask_weights(some(), 4, 16)
    }
}

rule activations_for_one {
    core.ask_activations(y, bits)
    where is_common_kernel(y) or has_kernel_in_one(y)
          or y is (circle.batch_matmul(..) | circle.sum(..) | circle.gelu(..)
                   | circle.leaky_relu(..) | circle.hard_swish(..))
        else "ONE does not quantise it"
    let t = if bits == 8 then u8 else i16
    => core.ranged(on_operands_with_steps(y, t), t)

    example core.ask_activations(circle.rsqrt(within(f32[3], 1, 2)), 16)
    reject  core.ask_activations(circle.sin(f32[3]), 8)
}

#[target(litert, one)]
#[group(quantize.formats_of_tables)]
stage quantize

/// No GATHER takes less than a byte.
rule table_by_rows {
    core.ask_weights(shared circle.gather(const w, ids, 0), bits, _)
    where are_weights(w)
    where w.rank == 2
    => circle.gather(core.rounded(w, if bits == 16 then f16 else i8), ids, 0)

    example core.ask_weights(some_lookup(), 4)
}
