// Normalisation in one operator, and parallel projections in one FULLY_CONNECTED.

#[custom("NpuRmsNorm")] #[rowwise]
op npu.rms_norm(input: tensor, gamma: tensor, epsilon: float) = circle.rms_norm(input, gamma, epsilon)

#[custom("NpuLayerNorm")] #[rowwise]
op npu.layer_norm(input: tensor, gamma: tensor, beta: tensor, epsilon: float) =
    circle.rms_norm(input - circle.mean(input, [input.rank - 1], true), gamma, epsilon) + beta

test def centred(x: tensor, dim: int) = x - circle.mean(x, [dim], true)

// By `legalize`, the built-in rules have found each norm, and put scales and biases into the weights.
#[target(npu)] #[group(npu.layers)]
stage legalize

rule npu_layer_norm {
    circle.rms_norm(shared circle.sub(x, shared circle.mean(x, [dim], true)), gamma, epsilon)
    where dim == x.rank - 1
    => npu.layer_norm(x, gamma, filled(0, gamma.type), epsilon)

    example circle.rms_norm(centred(f32[2, 3, 4], 2), weights(f32[4]), 1e-5)
    reject  circle.rms_norm(centred(f32[2, 3, 4], 1), weights(f32[4]), 1e-5)
}

rule npu_rms_norm {
    circle.rms_norm(x, gamma, epsilon) => npu.rms_norm(x, gamma, epsilon)

    example circle.rms_norm(f32[2, 3, 4], weights(f32[4]), 1e-5)
}

#[optional]
#[rounds]
rule shift_into_layer_norm {
    circle.add(npu.layer_norm(x, gamma, const beta, epsilon), const shift)
    where shift.shape == beta.shape
    => npu.layer_norm(x, gamma, beta + shift, epsilon)

    example circle.add(npu.layer_norm(f32[2, 4], weights(f32[4]), weights(f32[4]), 1e-5), weights(f32[4]))
}

/// Two at a time, so Q and K become one, and then that and V.
#[optional]
rule merge_projections {
    circle.fully_connected(x, const w1, b1, keep), circle.fully_connected(x, const w2, b2, keep)
    let [n1, n2] = [w1.shape[0], w2.shape[0]]
    where w1.dtype == f32 and w2.dtype == f32 and n1 >= n2
    let bias = if b1 == none and b2 == none then none
               else circle.concatenation([bias_or_zeros(b1, n1, f32), bias_or_zeros(b2, n2, f32)], 0)
    let both = circle.fully_connected(x, folded(circle.concatenation([w1, w2], 0)), bias, keep)
    => cut_into(both, [n1, n2], both.rank - 1)

    example [circle.fully_connected(x, weights(f32[n, 4]), weights(f32[n]), true)
             for x in [within(f32[2, 3, 4], -2, 2)] for n in [5, 2]]
    reject  [circle.fully_connected(f32[2, 4], weights(f32[3, 4])) for _ in range(2)]
}
