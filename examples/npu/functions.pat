// What the NPU lacks, from what it has.

#[target(npu)] #[group(npu.functions)]
stage legalize

rule gelu_by_definition {
    circle.gelu(x, approximate)
    let sign = if approximate then circle.tanh((x + x * x * x * 0.044715) * sqrt(2 / PI))
               else aten.erf(x * sqrt(0.5))
    => x * 0.5 * (sign + 1)

    example circle.gelu(f32[2, 3])
    example circle.gelu(f32[2, 3], true)
}

/// `x`'s matrices, one for each position in `batch`.
def matrices(x: tensor, batch: int[]) {
    let stack = circle.reshape(spread_to(x, [..batch, ..x.shape[-2:]]), [prod(batch), ..x.shape[-2:]])
    => [aten.select.int(stack, 0, i) for i in range(prod(batch))]
}

/// A product outside attention: one FULLY_CONNECTED for each matrix on its right.
rule product_by_matrix {
    out @ circle.batch_matmul(a, b, a_transposed, b_transposed)
    where out.dtype == f32 and maybe(numel(out) > 0)
    let [x, w] = [if a_transposed then aten.mT(a) else a, if b_transposed then b else aten.mT(b)]
    let batch = out.shape[:-2]
    let y = if prod(w.shape[:-2]) == 1 then circle.fully_connected(x, circle.reshape(w, w.shape[-2:]))
            else circle.concatenation([circle.fully_connected(rows, matrix)
                                       for [rows, matrix] in zip(matrices(x, batch), matrices(w, batch))], 0)
    => circle.reshape(y, out.shape)

    example circle.batch_matmul(f32[2, 3, 4], f32[4, 5])
    example circle.batch_matmul(f32[2, 1, 4, 3], f32[2, 5, 4], true, true)
}
