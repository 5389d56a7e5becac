// Rules as a user of 0.2 wrote them, in the forms that it added to the language. Never edit this folder.

order board.early, board.late

/// A board with no sine.
target board extends onert {
    without onert.speed_arm
    use one.missing_operators
    file(largest: 1000000, signatures: 1)
    ports i64 as i32
    tensors rank 4
    allow board.sin_and_cos on f32 rank 4 fixed
    allow circle.conv_2d(_, const w, ..) on f32 | quant(u8) where w.shape[0] <= 64 else "it has 64 lanes"
    /// its firmware has no SIN
    deny circle.sin
}

#[custom("SinAndCos")]
op board.sin_and_cos(x: tensor) -> tensor[2] = [circle.sin(x), circle.cos(x)]

pub def is_flat(x: tensor) = x is circle.reshape(source, _) and source.rank == 1
test def both_of(x: tensor) = [circle.sin(x), circle.cos(x)]

#[target(board)]
#[group(board.early)]
stage legalize

rule one_pass {
    circle.sin(x), circle.cos(x) => board.sin_and_cos(x)
    example both_of(f32[2, 3])
}

#[target(board)]
#[group(board.late)]
stage legalize

rule before_reshape {
    out @ (circle.tanh(y) | circle.exp(y))
    where is_flat(y) and in_module(out, "layers.*")
    let shared elementwise Op(circle.reshape(x, shape)) = out
    => circle.reshape(Op(print(x)), shape)

    example made_in(circle.tanh(circle.reshape(f32[6], [2, 3])), "layers.0")
    example made_in(circle.exp(circle.reshape(f32[6], [2, 3])), "layers.0")
    reject  circle.tanh(circle.reshape(f32[6], [2, 3]))
}

#[finite]
rule sign_into_constant {
    circle.neg(circle.mul(x, const c))
    where x.dtype == f32
    => circle.mul(x, folded(circle.neg(c)))

    example circle.neg(circle.mul(f32[2, 3], weights(f32[3])))
}

#[opt_in]
stage aten

#[rounds]
rule cube_by_products {
    aten.pow.Tensor_Scalar(x, 3)
    where x.dtype == f32
    => x * x * x

    example aten.pow.Tensor_Scalar(f32[2, 3], 3)
}
