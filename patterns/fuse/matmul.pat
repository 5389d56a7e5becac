// Moves that a matrix product can do without.
#[group(fuse.matmul)]
stage fuse

rule adjoint_lhs {
    circle.batch_matmul(shared circle.transpose(a, p), b, adjoint, ..rest)
    where swaps_last_axes(p)
    => circle.batch_matmul(a, b, not adjoint, ..rest)

    example circle.batch_matmul(circle.transpose(f32[2, 4, 3], [0, 2, 1]), f32[2, 4, 5])
    reject  circle.batch_matmul(circle.transpose(f32[3, 2, 4], [1, 0, 2]), f32[2, 4, 5])
}

rule adjoint_rhs {
    circle.batch_matmul(a, shared circle.transpose(b, p), adjoint_rhs: adjoint, ..rest)
    where swaps_last_axes(p)
    => circle.batch_matmul(a, b, adjoint_rhs: not adjoint, ..rest)

    example circle.batch_matmul(f32[2, 3, 4], circle.transpose(f32[2, 5, 4], [0, 2, 1]))
}

/// Core ATen scales both the queries and the keys.
#[rounds]
#[finite]
rule matmul_scaled_twice {
    out @ circle.batch_matmul(circle.mul(a, const c), circle.mul(b, const d), ..rest)
    let scale = to(sole_float(c, a) * sole_float(d, b), f32)
    where all_finite(1 / scale) and is_safe_product(scale, c, d) and not feeds_step(out)
    => circle.batch_matmul(a * scale, b, ..rest)

    example circle.batch_matmul(f32[2, 3] * 0.5, f32[3, 4] * 0.3)
    reject  circle.batch_matmul(f32[2, 3] * 0.5, f32[3, 4] * weights(f32[4]))
}

#[rounds]
#[finite]
rule query_scale_into_softmax {
    out @ circle.softmax(circle.batch_matmul(circle.mul(q, const c), ..rest), beta)
    where is_softmax_scale(c, q) and is_mild_scale(c) and not feeds_step(out)
    => circle.softmax(circle.batch_matmul(q, ..rest), beta * sole_float(c, q))

    example circle.softmax(circle.batch_matmul(f32[2, 3] * 0.5, f32[3, 4]))
}

pub test def some_repeated_heads(x: tensor) =
    circle.reshape(circle.broadcast_to(x, [1, 2, 2, 5, 2]), [1, 4, 5, 2])

/// Language models repeat each key and value head once for each query head that shares it.
rule matmul_of_repeated_heads {
    circle.batch_matmul(a, circle.reshape(circle.broadcast_to(b, wide), shape), false, adjoint)
    let [n, heads, copies, rows, columns] = wide
    where b.shape == with(wide, 2, 1) and shape == [n, heads * copies, rows, columns]
    where a.rank == 4 and a.shape[1] == heads * copies
    => product_by_head(a, circle.reshape(b, without(wide, 2)), adjoint)

    example circle.batch_matmul(f32[1, 4, 3, 5], some_repeated_heads(f32[1, 2, 1, 5, 2]))
    reject  circle.batch_matmul(f32[1, 4, 3, 5], some_repeated_heads(f32[1, 1, 2, 5, 2]))
}
