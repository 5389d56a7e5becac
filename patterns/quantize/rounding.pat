// PyTorch rounds a half to the even step, and Circle's QUANTIZE away from zero.
stage fuse

/// Whether `x` is `on_steps` already.
def is_on_steps(x: tensor) = x is (circle.round(_) | circle.mul(circle.round(_), const _))

/// `x` rounded as PyTorch does, which leaves QUANTIZE no half to round.
def on_steps(x: tensor, q: dtype) {
    where x.dtype == f32 and is_per_tensor(q) and not is_on_steps(x)
    => circle.round(x * (1 / q.scales[0])) * q.scales[0]
}

/// Only with such a scale do plain numbers, like pixel values, often fall on a half.
#[within_steps(1)]
rule halves_to_even_for_powers_of_two {
    circle.quantize(x, q)
    where q.scales[0] == pow(2, floor(log(q.scales[0]) / log(2) + 0.5))
    => circle.quantize(on_steps(x, q), q)

    example circle.quantize(f32[2, 3], quant(u8, 0.25, 128))
    reject  circle.quantize(f32[2, 3], quant(u8, 0.3, 128))
}

/// Opt-in, because it costs three operators for each QUANTIZE of floats.
#[opt_in]
#[within_steps(1)]
rule halves_to_even {
    circle.quantize(x, q) => circle.quantize(on_steps(x, q), q)
    example circle.quantize(f32[2, 3], quant(u8, 0.3, 128))
}
