// Functions that models spell out, and that Circle has one operator for.
#[group(fuse.functions)]
stage fuse

/// Whether `c` is that one float, as far as f32 can tell.
def is_about(c: tensor, number: float) =
    is_float(c.dtype) and numel(c) == 1 and abs(values(c)[0] - number) <= abs(number) * 2e-7

rule square_of_product {
    circle.mean(circle.mul(x, x), ..rest)
    where is_float(x.dtype)
    => circle.mean(circle.square(x), ..rest)

    example circle.mean(aten.square(f32[2, 3]), [1], true)
}

/// It rounds once more, so only where that saves an operator, or most of the divisions.
#[rounds]
#[finite]
rule div_by_sqrt {
    out @ circle.div(x, circle.sqrt(y), act)
    where is_float(y.dtype) and (all_equal(x, 1) or not proved(y.shape == out.shape) and not feeds_step(out))
    => circle.mul(x, circle.rsqrt(y), act)

    example circle.div(f32[2, 3], circle.sqrt(within(f32[2, 1], 0.1, 4)))
    reject  circle.div(f32[2, 3], circle.sqrt(f32[2, 3]))
    reject  floored(circle.div(f32[2, 3], circle.sqrt(f32[2, 1])))
}

#[rounds]
#[finite]
rule mean_twice {
    out @ circle.mean(circle.mean(x, first, keep), second, keep)
    where is_float(x.dtype) and not feeds_step(out)
    let left = [d for d in range(x.rank) if keep or not contains(first, d)]
    let later = [left[d] for d in second]
    => circle.mean(x, [d for d in range(x.rank) if contains(first, d) or contains(later, d)], keep)

    example circle.mean(circle.mean(f32[2, 3, 4, 5], [1], false), [1], false)
    example circle.mean(circle.mean(f32[2, 3, 4], [2], true), [1], true)
}

/// A layer norm is this too, once its mean is subtracted.
#[rounds]
#[finite]
rule fuse_rms_norm {
    circle.mul(x, circle.rsqrt(circle.add(circle.mean(circle.square(x), [dim], true), const eps)))
    where dim == x.rank - 1 and known(x.shape[dim])
    => circle.rms_norm(x, filled(1, x.dtype[x.shape[dim]]), sole_float(eps, x))

    example some_rms_norm(f32[2, 3, 4], [2])
    reject  some_rms_norm(f32[2, 3, 4], [1])
}

test def some_rms_norm(x: tensor, dims: int[]) = x * inverse_rms(x, dims, 1e-5)

#[rounds]
#[finite]
rule scale_into_rms_norm {
    out @ circle.mul(circle.rms_norm(x, const gamma, eps), const c)
    where is_per_channel(c, x) and (all_equal(gamma, 1) or is_mild_scale(c) and not feeds_step(out))
    => circle.rms_norm(x, gamma * flat(c), eps)

    example circle.mul(circle.rms_norm(f32[2, 3, 4], weights(f32[4]), 1e-5), weights(f32[4], 1, 2))
}

def is_cube_of(y: tensor, x: tensor) =
    y is (circle.mul(x, circle.mul(x, x)) | circle.mul(circle.mul(x, x), x))

test def some_tanh_gelu(x: tensor, half: float) =
    x * half * (circle.tanh((x + aten.pow.Tensor_Scalar(x, 3) * 0.044715) * sqrt(2 / PI)) + 1)

/// 0.5 * x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x^3))), as GPT-2 writes it.
#[rounds]
#[finite]
rule fuse_gelu_tanh {
    y @ circle.mul(circle.mul(x, const half), circle.add(circle.tanh(circle.mul(cubic, const b)), const one))
    let circle.add(x, circle.mul(cube, const a)) = cubic
    where is_cube_of(cube, x) and y.shape == x.shape
    where is_about(half, 0.5) and is_about(one, 1) and is_about(a, 0.044715) and is_about(b, sqrt(2 / PI))
    => circle.gelu(x, approximate: true)

    example some_tanh_gelu(f32[8], 0.5)
    reject  some_tanh_gelu(f32[8], 0.4)
}

// onert has no sound kernel for what follows.
#[target(one)]
#[group(fuse.functions)]
stage fuse

test def some_hard_swish(x: tensor) = x * circle.add(x, to(3, f32), "RELU6") / 6

#[rounds]
#[finite]
rule fuse_hard_swish {
    y @ circle.div(circle.mul(x, circle.add(x, const three, "RELU6")), const six)
    where is_about(three, 3) and is_about(six, 6) and y.shape == x.shape
    => circle.hard_swish(x)

    example some_hard_swish(within(f32[8], -5, 5))
}

test def some_prelu(x: tensor) = circle.relu(x) + weights(f32[3]) * circle.minimum(x, to(0, f32))

rule fuse_prelu {
    y @ circle.add(circle.relu(x), circle.mul(circle.minimum(x, zero), const slopes))
    where is_float_bound(zero, 0, x) and y.shape == x.shape and all_finite(slopes)
    => circle.prelu(x, slopes)

    example some_prelu(f32[2, 3])
    reject  [circle.relu(x) + circle.minimum(x, to(0, f32)) * INF for x in [input(f32[3])]][0]
}

#[rounds]
#[finite]
rule fuse_instance_norm {
    circle.mul(centred @ circle.sub(x, circle.mean(x, dims, true)),
               circle.rsqrt(circle.add(circle.mean(circle.square(centred), dims, true), const eps)), act)
    where x.rank == 4 and sorted(dims) == [1, 2] and known(x.shape[3])
    let channels = x.dtype[x.shape[3]]
    => circle.instance_norm(x, filled(1, channels), filled(0, channels), sole_float(eps, x), act)

    example standardized(f32[2, 3, 4, 2], [1, 2], 1e-5)[0]
    reject  standardized(f32[2, 3, 4, 2], [1, 3], 1e-5)[0]
}

#[rounds]
#[finite]
rule scale_into_instance_norm {
    out @ circle.mul(circle.instance_norm(x, const gamma, const beta, eps), const c, act)
    where is_per_channel(c, x) and is_mild_scale(c) and not feeds_step(out)
    => circle.instance_norm(x, gamma * flat(c), beta * flat(c), eps, act)

    example circle.instance_norm(f32[1, 2, 3, 2], weights(f32[2]), weights(f32[2]), 1e-5) * weights(f32[2])
}

#[rounds]
#[finite]
rule bias_into_instance_norm {
    out @ circle.add(circle.instance_norm(x, gamma, const beta, eps), const c, act)
    where is_per_channel(c, x) and biases_merge(beta, c, out)
    => circle.instance_norm(x, gamma, beta + flat(c), eps, act)

    example circle.instance_norm(f32[1, 2, 3, 2], weights(f32[2]), weights(f32[2]), 1e-5) + weights(f32[2])
}

test def some_rotation(x: tensor, cut: int) {
    let turned = circle.concatenation([-aten.slice.Tensor(x, 3, cut), aten.slice.Tensor(x, 3, 0, cut)], 3)
    let table = f32[1, 1, x.shape[2], 4]
    => x * weights(table) + turned * weights(table, -2, 2)
}

def are_halves(first: tensor, second: tensor, x: tensor) =
    is_float(x.dtype) and x.rank == 4 and x.shape[3] % 2 == 0
    and first == aten.slice.Tensor(x, 3, 0, div(x.shape[3], 2))
    and second == aten.slice.Tensor(x, 3, div(x.shape[3], 2))

/// Opt-in, because few consumers have ROPE.
#[opt_in]
rule fuse_rope {
    y @ circle.add(circle.mul(x, cos), circle.mul(circle.concatenation([circle.neg(second), first], 3), sin))
    where y.shape == x.shape and are_halves(first, second, x)
    => circle.rope(x, sin, cos)

    example some_rotation(f32[1, 2, 3, 4], 2)
    reject  some_rotation(f32[1, 2, 3, 4], 1)
}

/// In a step of decoding, where seven small operators cost more than their arithmetic.
#[target(onert)]
#[rounds]
rule fuse_rope_of_one_position {
    y @ circle.add(circle.mul(x, cos), circle.mul(circle.concatenation([circle.neg(second), first], 3), sin))
    where y.shape == x.shape and are_halves(first, second, x)
    let [sines, cosines] = [in_shape(table, aligned_shape(table, 4)) for table in [sin, cos]]
    where has_one_position(x, sines, cosines)
    => circle.rope(x, sines, cosines)

    example some_rotation(f32[1, 2, 1, 4], 2)
    reject  some_rotation(f32[1, 2, 3, 4], 2)
}
