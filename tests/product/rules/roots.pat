// Rules that replace several values at once, and the custom operators that they build.

target fusing extends onert {
    allow my.add_norm | my.sincos | my.exp_max
}

/// A sum, and its normalisation.
#[custom("AddNorm")]
op my.add_norm(a: tensor, b: tensor, gamma: tensor, epsilon: float) -> tensor[2] = {
    let total = a + b
    => [total, aten.rms_norm(total, gamma.shape, gamma, epsilon)]
}

#[custom("SinCos")]
op my.sincos(x: tensor) -> tensor[2] { => [x.type, x.type] } = [circle.sin(x), circle.cos(x)]

test def projections(x: tensor, units: int[]) =
    [aten.linear(x, weights(f32[n, x.shape[-1]])) for n in units]

test def sum_and_norm(total: tensor) = [aten.rms_norm(total, [4], weights(f32[4]), 1e-5), total]

test def waves(x: tensor) = [aten.sin(x), aten.cos(x)]

test def chained(x: tensor) {
    let first = aten.exp(x)
    => [first, aten.maximum(x, first)]
}

stage aten

/// Three projections of one tensor are one.
rule merge_projections {
    aten.linear(x, const q), aten.linear(x, const k), aten.linear(x, const v)
    => aten.split_with_sizes(aten.linear(x, aten.cat([q, k, v])), [w.shape[0] for w in [q, k, v]], -1)

    example projections(f32[2, 4], [3, 2, 5])
    example projections(f32[$n, 4], [4, 4, 4, 4])
    reject  projections(f32[2, 4], [3, 2])
    reject  [..projections(f32[2, 4], [3, 2]), ..projections(f32[2, 4], [3])]
}

/// The later root is inside the first.
rule add_and_norm {
    aten.rms_norm(total @ aten.add.Tensor(a, b), [_], gamma, eps), total
    where is_tensor(a) and is_tensor(b) and gamma != none and eps != none
    => reversed(my.add_norm(a, b, gamma, eps))

    example sum_and_norm(aten.add.Tensor(f32[2, 4], f32[2, 4]))
    reject  sum_and_norm(aten.add.Tensor(f32[2, 4], 1))
}

rule sin_and_cos {
    aten.sin(x), aten.cos(x) => my.sincos(x)

    example waves(f32[2, 3])
    reject  [aten.sin(f32[2]), aten.cos(f32[2])]
}

#[custom("ExpMax")]
op my.exp_max(x: tensor, y: tensor) -> tensor[2] = [circle.exp(x), circle.maximum(x, y)]

test def apart(x: tensor) = [aten.exp(x), aten.maximum(x, f32[2])]

/// Misses where `y` is computed from the first root.
rule exp_and_max {
    aten.exp(x), aten.maximum(x, y) => my.exp_max(x, y)

    example apart(f32[2])
    reject  chained(f32[2])
}
