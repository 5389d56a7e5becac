// Linear layers whose input torchao quantises as they run.

#[group(aten.dynamic_int8)]
stage aten

/// What `x` is a view or a copy of.
def behind_copies(x: tensor) =
    fold y = x for _ in range(6) then
        if y is (aten.reshape(source, _) | aten.view(source, _) | aten.expand(source, ..)
                 | aten.to.dtype(source, f32, ..)
                 | aten._to_copy(source, dtype: f32)) then source else y

/// The constant codes of a linear layer, from the transpose that its product takes.
def linear_codes(transposed: tensor) {
    let w = if transposed is (aten.t(source) | aten.permute(source, [1, 0])) then source else aten.t(transposed)
    where transposed is const _ or w is const _
    => quantized_decomposed.dequantize_per_tensor(w, 1, 0, -128, 127, i8)
}

/// No target has a kernel for plain integers, and a float layer keeps its weights as codes.
#[rounds]
rule integer_product_as_linear {
    aten.to.dtype(aten._int_mm(a, b), f32, ..) | aten._to_copy(aten._int_mm(a, b), dtype: f32)
    where [a.rank, b.rank] == [2, 2] and [a.dtype, b.dtype] == [i8, i8] and a.shape[1] == b.shape[0]
    => aten.linear(aten._to_copy(a, dtype: f32), linear_codes(b))

    example aten.to.dtype(aten._int_mm(i8[2, 3], aten.t(weights(i8[4, 3]))), f32)
    example aten._to_copy(aten._int_mm(i8[2, 3], weights(i8[3, 4])), dtype: f32)
    reject  aten.to.dtype(aten._int_mm(i8[2, 3], i8[3, 4]), f32)
}

test def some_dynamic_linear(x: tensor, units: int) {
    let [scale, zero] = torchao.choose_qparams_affine(x, "SYMMETRIC", [1, x.shape[1]], i8, -127, 127, 1e-5)
    let codes = torchao.quantize_affine(x, [1, x.shape[1]], scale, zero, i8, -127, 127)
    => aten.linear(aten._to_copy(codes, dtype: f32), linear_codes(weights(i8[x.shape[1], units])))
       * aten.reshape(scale, [-1, 1])
}

/// onert's kernel for such weights rounds its input itself, to the same steps or finer ones.
#[target(onert)]
#[changes_results]
rule kernel_quantizes_rows {
    y @ aten.mul.Tensor(aten.linear(a, w @ shared quantized_decomposed.dequantize_per_tensor(_, 1, 0, ..)), scales)
    let shared torchao.quantize_affine(x, block, scale, _, i8, -127, 127) = behind_copies(a)
    let shared torchao.choose_qparams_affine(x, "SYMMETRIC", block, i8, -127, 127, ..)[0] = scale
    where block == [..ones(x.rank - 1), a.shape[-1]] and is_worth_a_kernel(x, w) and a.rank == 2
    where is_tensor(scales)
    where behind_copies(scales) == scale and scales.rank == 2 and scales.shape[0] == a.shape[0]
    where (if scales is aten.expand(column, ..) then column else scales).shape == [a.shape[0], 1]
    => aten.linear(aten.reshape(x, a.shape), w)

    example some_dynamic_linear(f32[2, 512], 256)
    reject  some_dynamic_linear(f32[2, 4], 3)
}
