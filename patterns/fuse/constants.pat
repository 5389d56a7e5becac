// Chains of arithmetic with constants.
#[group(fuse.constants)]
stage fuse

/// Whether two steps with these constants may become one. That rounds differently, which could move a
/// later `floor` or comparison, so plain numbers stay as the model wrote them; learned vectors merge.
def are_mergeable(a: tensor, b: tensor) =
    is_vector(a) and is_vector(b) and max(numel(a), numel(b)) > 1
    and prod(broadcast(a.shape, b.shape)) == max(numel(a), numel(b))

#[rounds]
#[finite]
rule scale_twice {
    out @ circle.mul(circle.mul(x, const a), const b, act)
    where are_mergeable(a, b) and is_safe_product(a * b, a, b) and not feeds_step(out)
    => circle.mul(x, a * b, act)

    example circle.mul(circle.mul(f32[2, 3], weights(f32[3])), to(0.3, f32))
    reject  circle.mul(circle.mul(f32[2, 3], to(0.1, f32)), to(10, f32))
    reject  circle.mul(circle.mul(f32[2, 3], weights(f32[3])), weights(f32[2, 1]))
    reject  floored(f32[2, 3] * weights(f32[3]) * 0.3)
    reject  f32[2] * constant([1, 1e-30], f32[2]) * constant([1, 1e-20], f32[2])
}

#[rounds]
#[finite]
rule scale_then_divide {
    out @ circle.div(circle.mul(x, const a), const b, act)
    where are_mergeable(a, b) and is_safe_product(a / b, a, b) and not feeds_step(out)
    => circle.mul(x, a / b, act)

    example f32[2, 3] * weights(f32[3]) / weights(f32[3], 1, 2)
    reject  floored(f32[2, 2] * constant([1, 2], f32[2]) / 41)
}

#[rounds]
#[finite]
rule scale_into_numerator {
    out @ circle.mul(circle.div(const a, x), const b, act)
    where are_mergeable(a, b) and is_safe_product(a * b, a, b) and not feeds_step(out)
    => circle.div(a * b, x, act)

    example circle.mul(circle.div(to(2, f32), within(f32[2, 3], 1, 2)), weights(f32[3]))
    reject  circle.mul(circle.div(to(2, f32), within(f32[2, 3], 1, 2)), to(0.1, f32))
}

#[rounds]
#[finite]
rule bias_twice {
    out @ circle.add(circle.add(x, const a), const b, act)
    where are_mergeable(a, b) and all_finite(a + b) and not (cancels(a, b) or feeds_step(out))
    => circle.add(x, a + b, act)

    example circle.add(circle.add(f32[2, 3], weights(f32[3])), weights(f32[1, 3]))
    reject  f32[2, 3] + constant(8388608, f32[3]) + constant(-8388608, f32[3])
    reject  floored(f32[2, 3] + weights(f32[3]) + 0.3)
}

/// The scale moves up to the one before it, as between two norms.
#[rounds]
#[finite]
rule scale_of_affine {
    out @ circle.mul(circle.add(circle.mul(x, const a), const b), const c, act)
    where are_mergeable(a, c) and are_mergeable(b, c) and not feeds_step(out)
    where is_safe_product(a * c, a, c) and is_safe_product(b * c, b, c)
    => circle.add(x * (a * c), b * c, act)

    example (f32[2, 3] * weights(f32[3]) + weights(f32[3], 1, 2)) * weights(f32[3], 2, 3)
}

/// SOFTMAX subtracts the maximum before it scales, so the scale must be positive.
pub def is_softmax_scale(c: tensor, x: tensor) = sole_float(c, x) > 0 and all_finite(c)

#[rounds]
#[finite]
rule scale_into_softmax {
    out @ circle.softmax(circle.mul(x, const c), beta)
    where is_softmax_scale(c, x) and not feeds_step(out)
    => circle.softmax(x, beta * sole_float(c, x))

    example circle.softmax(circle.mul(f32[2, 3], to(0.25, f32)))
    reject  circle.softmax(circle.mul(f32[2, 3], to(-1, f32)))
}
