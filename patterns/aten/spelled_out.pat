// Functions that models or core ATen spell out, and that are easier to recognise before lowering.
#[group(aten.spelled_out)]
stage aten

def is_over_root_two(y: tensor, x: tensor) =
    is_float(x.dtype) and contains([x / sqrt(2), x * sqrt(0.5), x * (1 / sqrt(2))], y)

test def some_erf_gelu(x: tensor, divisor: float) = x * 0.5 * (aten.erf(x / divisor) + 1)
test def some_erf_gelu_halved_last(x: tensor) = x * (aten.erf(x * sqrt(0.5)) + 1) * 0.5

/// 0.5 * x * (1 + erf(x / sqrt(2))).
#[rounds]
#[finite]
rule fuse_gelu {
    aten.mul.Tensor(aten.mul.Tensor(x, 0.5), aten.add.Tensor(aten.erf(y), 1))
    where is_tensor(x) and is_over_root_two(y, x)
    => aten.gelu(x)

    example some_erf_gelu(f32[8], sqrt(2))
    reject  some_erf_gelu(f32[8], 1.5)
}

#[rounds]
#[finite]
rule fuse_gelu_halved_last {
    aten.mul.Tensor(aten.mul.Tensor(x, aten.add.Tensor(aten.erf(y), 1)), 0.5)
    where is_tensor(x) and is_over_root_two(y, x)
    => aten.gelu(x)

    example some_erf_gelu_halved_last(f32[8])
}

/// What core ATen makes of attention's softmax.
test def some_guarded_softmax(scores: tensor) {
    let y = aten._softmax(scores, -1, false)
    let sees = aten.any.dim(aten.logical_not(aten.eq.Scalar(scores, -INF)), -1, true)
    => aten.where.self(aten.logical_not(sees), aten.full_like(y, 0), y)
}

def is_attention_product(scores: operand) = scores is aten.matmul(_, _)

/// Only a mask empties a row, so the guard against that moves from the scores to the mask.
def softmax_guarded_by_mask(scores: tensor) {
    let shared aten.add.Tensor(product, mask) = scores
    where is_attention_product(product) and is_tensor(mask)
    let sees = aten.any.dim(aten.ne.Scalar(mask, -INF), -1, true)
    => aten._softmax(product + aten.where.ScalarOther(sees, mask, 0), -1, false) * sees
}

#[finite]
rule attention_softmax {
    aten.where.self(aten.logical_not(aten.any.dim(aten.logical_not(aten.eq.Scalar(scores, low)), -1, true)),
                    aten.full_like(y, 0), y @ aten._softmax(scores, -1, false))
    where low == -INF
    => if is_attention_product(scores) then y else softmax_guarded_by_mask(scores)

    example some_guarded_softmax(aten.matmul(f32[2, 3, 4], f32[2, 4, 2]))
    example some_guarded_softmax(aten.matmul(f32[9, 4], f32[4, 2]) + aten.where.Scalar(bool[9, 2], 0.0, -INF))
    reject  some_guarded_softmax(f32[2, 3])
}

/// The default depends on the dtype, which is f32 by the time the norm is lowered.
rule rms_norm_default_eps {
    aten.rms_norm(x, shape, w, eps: none)
    where x.dtype == f64
    => aten.rms_norm(x, shape, w, pow(2, -52))

    example aten.rms_norm(f64[2, 4], [4])
}
