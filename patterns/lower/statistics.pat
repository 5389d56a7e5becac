// Variances and norms.

stage lower

/// Centres the values first: the mean of their squares, less the square of their mean, would cancel.
#[finite]
rule var {
    aten.var.correction(x, dims, correction, keep)
    let squares = aten.square(x - aten.mean.dim(x, dims, true))
    let freedom = circle.relu(to(reduced_count(x, dims), x.dtype) - (correction ?? 1))
    => if correction == 0 then aten.mean.dim(squares, dims, keep)
       else aten.sum.dim_IntList(squares, dims, keep) / freedom

    example aten.var.correction(f32[$n, 3], [0])
    example aten.var.correction(f32[2, 3], [-1], correction: 0, keepdim: true)
}

#[finite]
rule std {
    aten.std.correction(x, ..rest) => circle.sqrt(aten.var.correction(x, ..rest))
    example aten.std.correction(f32[2, 3], correction: 0.5)
}

for [A, Spread] in [[aten.var_mean.correction, aten.var.correction],
                    [aten.std_mean.correction, aten.std.correction]] {
    #[finite]
    rule spread_and_mean {
        A(x, dims, correction, keep) => [Spread(x, dims, correction, keep), aten.mean.dim(x, dims, keep)]
        example A(f32[2, 3], [1], keepdim: true)
    }
}

for [A, Over, Corrected] in [
    [aten.var, aten.var.dim, aten.var.correction],
    [aten.var_mean, aten.var_mean.dim, aten.var_mean.correction],
    [aten.std, aten.std.dim, aten.std.correction],
    [aten.std_mean, aten.std_mean.dim, aten.std_mean.correction],
] {
    #[finite]
    rule spread_of_all {
        A(x, unbiased) => Over(x, none, unbiased)
        example A(f32[2, 3])
    }

    #[finite]
    rule spread_over {
        Over(x, dims, unbiased, keep) => Corrected(x, dims, if unbiased then 1 else 0, keep)
        example Over(f32[2, 3], [1], false)
    }
}

def magnitude_power(x: tensor, p: float) = aten.pow.Tensor_Scalar(if p == 2 then x else circle.abs(x), p)

def p_norm(x: tensor, p: float, dims: int[]?, keep: bool) =
    if p == 0 then aten.sum.dim_IntList(cast(x, bool), dims, keep, dtype: x.dtype)
    else if proved(reduced_count(x, dims) == 1)
    then circle.reshape(circle.abs(x), reduced_shape(x, reduced_axes(x, dims), keep))
    else if p == INF then aten.amax(circle.abs(x), dims ?? [], keep)
    else if p == -INF then aten.amin(circle.abs(x), dims ?? [], keep)
    else aten.pow.Tensor_Scalar(aten.sum.dim_IntList(magnitude_power(x, p), dims, keep), 1 / p)

/// Over an axis of size 1 that is counted from the end, the exporter records the axis as kept.
#[retypes]
#[finite]
rule vector_norm {
    aten.linalg_vector_norm(x, p, dims, keep, dtype: t) => p_norm(cast(x, t ?? x.dtype), p, dims, keep)
    example aten.linalg_vector_norm(f32[2, 3], 2, [-1], true)
    example aten.linalg_vector_norm(f32[2, 3], 3)
    example aten.linalg_vector_norm(f32[1, 3], 2, [0])
    example aten.linalg_vector_norm(f32[2, 3], 0, [1])
    example aten.linalg_vector_norm(f32[2, 3], -INF, [1])
}

def unit_matrices(x: tensor) = x / aten.clamp_min(aten.linalg_vector_norm(x, 2, [-2, -1], true), 1e-30)

/// The greatest singular value. Squaring x·xᵀ 20 times leaves only its top eigenvectors, with trace 1.
#[finite]
rule spectral_norm {
    aten.linalg_matrix_norm(x, 2, dims, keep, dtype: t)
    let unit = unit_matrices(aten.movedim.intlist(cast(x, t ?? x.dtype), dims, [-2, -1]))
    let gram = aten.matmul(unit, aten.mT(unit))
    let top = fold g = gram for _ in range(20) then aten.matmul(unit_matrices(g), unit_matrices(g))
    let frobenius = aten.linalg_vector_norm(x, 2, dims, keep, dtype: t)
    => frobenius * circle.reshape(circle.sqrt(aten.sum.dim_IntList(top * gram, [-2, -1])), frobenius.shape)

    example aten.linalg_matrix_norm(f32[2, 3, 4], 2, [2, 0], true)
}

/// The greatest or least sum of a column (order ±1) or of a row (order ±∞).
#[finite]
rule matrix_norm {
    aten.linalg_matrix_norm(x, p, [rows, columns], keep, dtype: t)
    where p != -2 else "Circle cannot find the least singular value"
    let sums = aten.linalg_vector_norm(x, 1, [if abs(p) == 1 then rows else columns], true, dtype: t)
    => if p > 0 then aten.amax(sums, [rows, columns], keep) else aten.amin(sums, [rows, columns], keep)

    example aten.linalg_matrix_norm(f32[2, 3], 1)
    example aten.linalg_matrix_norm(f32[2, 3, 2], -INF, [0, 2], true)
    reject  aten.linalg_matrix_norm(f32[2, 3], -2)
}

for A in [aten.linalg_matrix_norm.str_ord, aten.linalg_norm.ord_str] {
    #[retypes]
    #[finite]
    rule named_norm {
        A(x, name, dims, ..rest)
        where name == "fro" else "Circle cannot find all singular values"
        => aten.linalg_vector_norm(x, 2, dims, ..rest)

        example A(f32[2, 3], "fro")
        reject  A(f32[2, 3], "nuc")
    }
}

/// An order with two axes means a matrix norm.
#[retypes]
#[finite]
rule linalg_norm {
    aten.linalg_norm(x, p, dims, ..rest)
    let axes = dims ?? range(x.rank)
    => if p != none and len(axes) == 2 then aten.linalg_matrix_norm(x, p, axes, ..rest)
       else aten.linalg_vector_norm(x, p ?? 2, axes, ..rest)

    example aten.linalg_norm(f32[2, 3])
    example aten.linalg_norm(f32[2, 3], INF)
}

#[finite]
rule norm {
    aten.norm.Scalar(x, p) => aten.linalg_vector_norm(x, p)
    example aten.norm.Scalar(f32[2, 3], 1)
}

#[retypes]
#[finite]
rule norm_over {
    aten.norm.ScalarOpt_dim(x, p, ..rest) => aten.linalg_vector_norm(x, p ?? 2, ..rest)
    example aten.norm.ScalarOpt_dim(f32[2, 3], none, [1])
}

#[finite]
rule norm_in_dtype {
    aten.norm.ScalarOpt_dtype(x, p, t) => aten.linalg_vector_norm(x, p ?? 2, dtype: t)
    example aten.norm.ScalarOpt_dtype(f32[2, 3], 1, dtype: f32)
}

#[retypes]
#[finite]
rule norm_over_in_dtype {
    aten.norm.ScalarOpt_dim_dtype(x, p, ..rest) => aten.linalg_vector_norm(x, p ?? 2, ..rest)
    example aten.norm.ScalarOpt_dim_dtype(f32[2, 3], INF, [0], true, dtype: f32)
}

#[retypes]
#[finite]
rule frobenius_norm {
    aten.frobenius_norm.dim(x, dims, keep) => aten.linalg_vector_norm(x, 2, dims, keep)
    example aten.frobenius_norm.dim(f32[2, 3], [0, 1])
}

#[finite]
rule renorm {
    aten.renorm(x, p, dim, limit)
    let norm = aten.linalg_vector_norm(x, p, without(range(x.rank), axis(x, dim)), true)
    => x * select(norm > limit, limit / (norm + 1e-7), 1)

    example aten.renorm(f32[3, 2], 2, 0, 1.5)
}
