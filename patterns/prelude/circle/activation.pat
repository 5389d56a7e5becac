// Activations and normalisations.

/// max(input, 0).
#[circle(RELU)]
#[elementwise]
op circle.relu(input: tensor, #[result] out: dtype? = none) { => real_function_type(input, out) }

/// Clamps to [0, 6].
#[circle(RELU6)]
#[elementwise]
op circle.relu6(input: tensor, #[result] out: dtype? = none) { => real_function_type(input, out) }

/// Clamps to [-1, 1].
#[circle(RELU_N1_TO_1)]
#[elementwise]
op circle.relu_n1_to_1(input: tensor, #[result] out: dtype? = none) {
    => real_function_type(input, out)
}

/// Clamps to [0, 1].
#[circle(RELU_0_TO_1)]
#[elementwise]
op circle.relu_0_to_1(input: tensor, #[result] out: dtype? = none) {
    => real_function_type(input, out)
}

/// exp(input) - 1 below zero.
#[circle(ELU)]
#[elementwise]
op circle.elu(input: tensor, #[result] out: dtype? = none) { => real_function_type(input, out) }

/// 1 / (1 + exp(-input)).
#[circle(LOGISTIC)]
#[elementwise]
op circle.logistic(input: tensor, #[result] out: dtype? = none) {
    => real_function_type(input, out)
}

/// The hyperbolic tangent.
#[circle(TANH)]
#[elementwise]
op circle.tanh(input: tensor, #[result] out: dtype? = none) { => real_function_type(input, out) }

/// input * relu6(input + 3) / 6.
#[circle(HARD_SWISH, HardSwishOptions)]
#[elementwise]
op circle.hard_swish(input: tensor, #[result] out: dtype? = none) {
    => real_function_type(input, out)
}

/// alpha * input below zero.
#[circle(LEAKY_RELU, LeakyReluOptions)]
#[elementwise]
op circle.leaky_relu(input: tensor, alpha: float, #[result] out: dtype? = none) {
    => real_function_type(input, out)
}

/// alpha * input below zero, where `alpha` broadcasts to the input.
#[circle(PRELU)]
#[elementwise]
op circle.prelu(input: tensor, alpha: tensor, #[result] out: dtype? = none) {
    let are_codes = is_quantized(input.dtype) and is_quantized(alpha.dtype)
    where maybe((if are_codes then broadcast(input.shape, alpha.shape)
                 else elementwise_shape(input, alpha)) == input.shape)
        else "alpha is larger than the input"
    => real_function_type(input, out)
}

/// The Gaussian error linear unit; `approximate` is its tanh form.
#[circle(GELU, GeluOptions)]
#[elementwise]
op circle.gelu(input: tensor, approximate: bool = false, #[result] out: dtype? = none) {
    => real_function_type(input, out)
}

/// The softmax of beta * input along the last axis.
#[circle(SOFTMAX, SoftmaxOptions)]
#[rowwise]
op circle.softmax(input: tensor, beta: float = 1.0, #[result] out: dtype? = none) {
    where input.rank >= 1 else "the input needs an axis"
    => real_function_type(input, out)
}

/// The logarithm of the softmax along the last axis.
#[circle(LOG_SOFTMAX, LogSoftmaxOptions)]
#[rowwise]
op circle.log_softmax(input: tensor, #[result] out: dtype? = none) {
    where input.rank >= 1 else "the input needs an axis"
    => real_function_type(input, out)
}

/// Divides by the Euclidean norm along the last axis, or by 1e-6 if that is more.
#[circle(L2_NORMALIZATION, L2NormOptions)]
#[rowwise]
op circle.l2_normalization(input: tensor, #[result] out: dtype? = none) {
    where input.rank >= 1 else "the input needs an axis"
    => real_function_type(input, out)
}

/// input / sqrt(mean(input^2) + epsilon) * gamma, along the last axis.
#[circle(RMS_NORM, RmsNormOptions)]
op circle.rms_norm(input: tensor, gamma: tensor, epsilon: float, #[result] out: dtype? = none) {
    where input.rank >= 1 else "the input needs an axis"
    where gamma.dtype == input.dtype or is_quantized(gamma.dtype) and is_quantized(input.dtype)
        else "the operands' dtypes differ"
    where gamma.shape == [1] or maybe(gamma.shape == input.shape[-1:])
        else "gamma is one number, or one for each element of the last axis"
    => real_function_type(input, out)
}

/// Normalises each channel of each NHWC image, then scales and shifts it.
#[circle(INSTANCE_NORM, InstanceNormOptions)]
op circle.instance_norm(
    input: tensor,
    gamma: tensor,
    beta: tensor,
    epsilon: float,
    #[field(fused_activation_function)] act: "NONE" | "RELU" | "RELU_N1_TO_1" | "RELU6" = "NONE",
) {
    where input.rank == 4 else "the input must be NHWC"
    where gamma.dtype == input.dtype and beta.dtype == input.dtype
        else "the operands' dtypes differ"
    where maybe(gamma.shape == input.shape[3:] and beta.shape == input.shape[3:])
        else "gamma and beta have one number for each channel"
    => real_function_type(input, none)
}

/// input / (bias + alpha * the sum of squares of the channels within `radius`) ^ beta.
#[circle(LOCAL_RESPONSE_NORMALIZATION, LocalResponseNormalizationOptions)]
op circle.local_response_normalization(
    input: tensor,
    radius: int,
    bias: float,
    alpha: float,
    beta: float,
) {
    where input.rank == 4 else "the input must be NHWC"
    where radius >= 0 else "the radius is negative"
    => real_function_type(input, none)
}

/// Rotary position embedding: input * cos + [-second half, first half] * sin, along the last axis.
#[circle(ROPE, RoPEOptions)]
op circle.rope(input: tensor, sin: tensor, cos: tensor) {
    where input.rank == 4 and input.shape[3] % 2 == 0
        else "the input has rank 4 and an even last axis"
    where maybe(elementwise_shape(input, sin) == input.shape and elementwise_shape(input, cos) == input.shape)
        else "a table is larger than the input"
    => real_function_type(input, none)
}
