// Activations.

stage lower

rule relu {
    aten.relu(x) => aten.clamp(x, 0)
    example aten.relu(f32[2, 3])
    example aten.relu(i32[3])
}

rule relu6 {
    aten.relu6(x) => aten.clamp(x, 0, 6)
    example aten.relu6(within(f32[2, 3], -3, 9))
}

/// Unlike `clamp`, this never promotes: the bounds take the input's dtype.
rule hardtanh {
    aten.hardtanh(x, low, high) => aten.clamp(x, convert(low, x.dtype), convert(high, x.dtype))
    example aten.hardtanh(f32[2, 3])
    example aten.hardtanh(i32[2, 3], -1.5, 2.5)
}

rule sigmoid {
    aten.sigmoid(x) => circle.logistic(as_float(x))
    example aten.sigmoid(f32[2, 3])
}

rule hardsigmoid {
    aten.hardsigmoid(x) => circle.relu6(x + 3) * (1 / 6)
    example aten.hardsigmoid(within(f32[2, 3], -5, 5))
}

rule hardswish {
    aten.hardswish(x) => circle.hard_swish(x)
    example aten.hardswish(within(f32[2, 3], -5, 5))
}

rule silu {
    aten.silu(x) => x * aten.sigmoid(x)
    example aten.silu(f32[2, 3])
}

rule gelu {
    aten.gelu(x, approximate) => circle.gelu(x, approximate == "tanh")
    example aten.gelu(f32[2, 3])
    example aten.gelu(f32[2, 3], approximate: "tanh")
}

rule glu {
    aten.glu(x, dim)
    let half = div(x.shape[dim], 2)
    => aten.slice.Tensor(x, dim, 0, half) * circle.logistic(aten.slice.Tensor(x, dim, half))

    example aten.glu(f32[2, 4])
    example aten.glu(f32[2, $n], 0)
}

rule leaky_relu {
    aten.leaky_relu(x, slope) => circle.leaky_relu(x, slope)
    example aten.leaky_relu(f32[2, 3], 0.2)
}

rule rrelu {
    aten.rrelu(x, lower, upper, training)
    where not training else "in training mode its slopes are random; call model.eval() before exporting"
    => circle.leaky_relu(x, (lower + upper) / 2)

    example aten.rrelu(f32[2, 3])
    reject  aten.rrelu(f32[2, 3], training: true)
}

rule rrelu_with_noise {
    aten.rrelu_with_noise_functional(x, noise, ..rest) => [aten.rrelu(x, ..rest), noise]
    example aten.rrelu_with_noise_functional(f32[2, 3], f32[2, 3])
}

/// The slopes lie along the channels, which are axis 1.
#[finite]
rule prelu {
    aten.prelu(x, slopes)
    => circle.prelu(x, circle.reshape(slopes, [numel(slopes) if x.rank > 0, ..ones(max(x.rank - 2, 0))]))

    example aten.prelu(f32[2, 3, 2, 2], weights(f32[3]))
    example aten.prelu(f32[4], weights(f32[1]))
}

#[finite]
rule prelu_kernel {
    aten._prelu_kernel(x, slopes) => circle.prelu(x, slopes)
    example aten._prelu_kernel(f32[2, 3], weights(f32[1, 3]))
}

/// The factors are left out, so they must be 1.
rule elu {
    aten.elu(x) => circle.elu(x)
    example aten.elu(f32[2, 3])
}

rule scaled_elu {
    aten.elu(x, alpha, scale, input_scale)
    => select(x > 0, x * scale, aten.expm1(x * input_scale) * (alpha * scale))

    example aten.elu(f32[2, 3], 2, 0.5, 1.5)
}

rule selu {
    aten.selu(x) => aten.elu(x, 1.6732632423543772, 1.0507009873554805)
    example aten.selu(f32[2, 3])
}

rule celu {
    aten.celu(x, alpha) => aten.elu(x, alpha, 1, 1 / alpha)
    example aten.celu(f32[2, 3], 2)
}

/// From a threshold of 16 on, the curve and the line that replaces it are the same in f32.
rule softplus {
    aten.softplus(x, beta, threshold)
    let z = scaled(x, beta, x.dtype)
    let curve = scaled(circle.relu(z) + softplus_excess(z), 1 / beta, x.dtype)
    => if threshold >= 16 then curve else select(z > threshold, x, curve)

    example aten.softplus(within(f32[2, 3], -100, 100))
    example aten.softplus(f32[2, 3], 2, 1)
}

rule log_sigmoid {
    aten.log_sigmoid(x) => aten.clamp_max(x, 0) - softplus_excess(x)
    example aten.log_sigmoid(within(f32[2, 3], -100, 100))
}

rule log_sigmoid_forward {
    aten.log_sigmoid_forward(x) => [aten.log_sigmoid(x), circle.exp(-circle.abs(x))]
    example aten.log_sigmoid_forward(f32[2, 3])
}

/// With e = exp(x), tanh(softplus(x)) is e(e + 2) / (e(e + 2) + 2), which is 1 from x = 20 on.
rule mish {
    aten.mish(x)
    let e = circle.exp(aten.clamp_max(x, 20))
    let n = e * (e + 2)
    => x * (n / (n + 2))

    example aten.mish(f32[2, 3])
    example aten.mish(within(f32[3], -100, 100))
}

rule hardshrink {
    aten.hardshrink(x, limit) => select(circle.abs(x) <= limit, 0, x)
    example aten.hardshrink(f32[2, 3])
}

rule softshrink {
    aten.softshrink(x, limit) => x - aten.clamp(x, -limit, limit)
    example aten.softshrink(f32[2, 3])
}

rule threshold {
    aten.threshold(x, limit, value) => select(x <= to(limit, x.dtype), to(value, x.dtype), x)
    example aten.threshold(f32[2, 3], 0.5, -7)
}
