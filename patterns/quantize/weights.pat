// Quantised weights stay codes in the file, whatever the model does to them.

#[group(aten.weights)]
stage aten

/// Lowering would fold the cast of a small matrix. Tables and masks, which should fold, are rarely i8.
rule cast_of_small_weights {
    aten._to_copy(const w, dtype: t)
    where w.dtype == i8 and t != none and is_float(t) and w.rank >= 2 and numel(w) >= 1024
    => quantized_decomposed.dequantize_per_tensor(w, 1, 0, -128, 127, i8, t)

    example aten._to_copy(weights(i8[32, 32]), dtype: f32)
    reject  aten._to_copy(weights(i8[2, 3]), dtype: f32)
}

#[group(quantize.weights)]
stage quantize

/// Only a cast that is too large to fold is still here.
rule cast_of_weights {
    circle.cast(const w, f32)
    where contains([u8, i8], w.dtype)
    => circle.dequantize(at_unit_scale(w))

    example circle.cast(weights(u8[256, 128]), f32)
}

/// The code that, less another, gives that one's mirror image. Symmetric weights stay so if they can.
def mirror_code(w: tensor) {
    let [low, high] = code_limits(w.dtype.storage)
    => if is_symmetric(w) and lowest_code(w) > low then low + high + 1 else low + high
}

/// `w` times one factor, or one for each item along `dim`. A sign goes into the codes.
pub def scaled_codes(w: tensor, dim: int, c: tensor) {
    where is_quantized(w.dtype) and (w.dtype.axis ?? dim) == dim
    let n = max(numel(c), len(w.dtype.scales))
    let [factors, scales] = [[v[i % len(v)] for i in range(n)] for v in [numbers_in(c), w.dtype.scales]]
    let signed = if min(factors) > 0 then w else signed_codes(in_bytes(w), dim, factors)
    let products = [if f == 0 then s else s * abs(f) for [s, f] in zip(scales, factors)]
    => tagged(signed, channel_dtype(signed.dtype.storage, products, signed.dtype.zero_points, dim))
}

/// Codes whose steps from their zero points are those of `w`, times the signs of the factors.
def signed_codes(w: tensor, dim: int, factors: float[]) {
    let t = w.dtype.storage
    let mirror = mirror_code(w)
    let signs = [if f < 0 then -1 else if f > 0 then 1 else 0 for f in factors]
    let zeros = [w.dtype.zero_points[i % len(w.dtype.zero_points)] for i in range(len(signs))]
    let shifts = [if s < 0 then mirror else if s > 0 then 0 else z for [s, z] in zip(signs, zeros)]
    let [sign, shift] = [cast(channel_constant(v, i32, dim, w.rank), t) for v in [signs, shifts]]
    let moved = [if s < 0 then mirror - z else z for [s, z] in zip(signs, zeros)]
    => tagged(untagged(w) * sign + shift, channel_dtype(t, ones(len(signs)), moved, dim))
}

/// As in `w.to(float) * scales`.
rule scale_into_weights {
    out @ circle.mul(circle.dequantize(const w), const c)
    where out.shape == w.shape and w.rank >= 2 and is_vector(c) and used_once(w)
    let dim = if numel(c) == 1 then w.dtype.axis ?? 0 else index(lifted(c, w.rank).shape, numel(c))
    => circle.dequantize(scaled_codes(w, dim, c))

    example circle.dequantize(weights(quant(i8, 1, 0)[2, 3])) * some_scales([2, 1])
    example some_real_filters(u8, [2, 3]) * -2
    reject  some_real_filters(u8, [2, 3]) * some_scales([3])
}

/// As in `w.to(float) - zero_points`.
rule zero_point_into_weights {
    out @ circle.sub(circle.dequantize(const w), const c)
    where out.shape == w.shape and w.dtype == quant(w.dtype.storage, 1, 0) and is_vector(c)
    where fits_a_dtype(w.dtype.storage, 1, c)
    let dim = if numel(c) == 1 then none else index(lifted(c, w.rank).shape, numel(c))
    => circle.dequantize(tagged(w, dtype_from(w.dtype.storage, filled(1, c.type), c, dim)))

    example circle.dequantize(weights(quant(u8, 1, 0)[2, 3])) - constant([120, 130], f32[2, 1])
    reject  circle.dequantize(weights(quant(u8, 1, 0)[2, 3])) - 0.5
}

/// Zero points in i8 are too many to fold on their own, and so look like weights.
rule zero_points_as_floats {
    circle.sub(w @ shared circle.dequantize(const _), zeros @ shared circle.dequantize(const z))
    where z.dtype == quant(z.dtype.storage, 1, 0) and 0 < numel(z) and 16 * numel(z) <= numel(w)
    where broadcast(w.shape, z.shape) == w.shape
    => if lowest_code(z) == 0 and highest_code(z) == 0 then w else circle.sub(w, folded(zeros))

    example some_real_filters(i8, [2, 16]) - circle.dequantize(weights(quant(i8, 1, 0)[2, 1]))
    example some_real_filters(i8, [2, 16]) - circle.dequantize(constant(0, quant(i8, 1, 0)[2, 1]))
}

rule transpose_of_channel_weights {
    circle.transpose(shared circle.dequantize(const w), p) => circle.dequantize(circle.transpose(w, p))
    example circle.transpose(some_real_filters(i8, [2, 3]), [1, 0])
}

/// Where axis `dim` of the shape `before` is in the shape `after`. Misses if it is cut or merged.
pub def axis_after_reshape(before: int[], dim: int, after: int[]) =
    [d for d in range(len(after))
     if proved(after[d] == before[dim] and prod(after[:d]) == prod(before[:dim]))][0]

rule reshape_of_channel_weights {
    circle.reshape(shared circle.dequantize(const w), shape)
    let [q, dim] = [w.dtype, w.dtype.axis]
    where dim != none
    let moved = quant(q.storage, q.scales, q.zero_points, axis: axis_after_reshape(w.shape, dim, shape))
    => circle.dequantize(core.retag(w, shape, moved))

    example circle.reshape(some_real_filters(i8, [2, 3]), [1, 2, 1, 3])
    reject  circle.reshape(some_real_filters(i8, [2, 3]), [3, 2])
}

rule slice_of_channel_weights {
    circle.strided_slice(shared circle.dequantize(const w), begin, end, strides)
    let dim = w.dtype.axis
    where dim != none
    let kept = range(begin[dim], end[dim], strides[dim])
    let q = channel_dtype(w.dtype.storage, [w.dtype.scales[i] for i in kept],
                          [w.dtype.zero_points[i] for i in kept], dim)
    => circle.dequantize(tagged(circle.strided_slice(untagged(w), begin, end, strides), q))

    example circle.strided_slice(some_real_filters(i8, [3, 2]), [1, 0], [3, 1], [1, 1])
}

rule split_of_channel_weights {
    circle.split_v(v @ shared circle.dequantize(const _), sizes, dim) => cut_into(v, sizes, dim)
    example circle.split_v(some_real_filters(i8, [4, 2]), [2, 2], 0)
}

// What no integer kernel took.
#[group(fuse.quantized_weights)]
stage fuse

def fits_four_bits(codes: tensor) = lowest_code(codes) >= -8 and highest_code(codes) <= 7

/// `run_decompositions()` forgets the range of the codes. The first row spares a look at all of most weights.
rule codes_of_four_bits {
    circle.dequantize(const w)
    where w.dtype.storage == i8 and is_quantized(w.dtype) and w.rank >= 2 and numel(w) >= 4096 and is_symmetric(w)
    where fits_four_bits(cut_along(untagged(w), 0, 0, 1)) and fits_four_bits(w)
    => circle.dequantize(tagged(cast(untagged(w), i4), quant(i4, w.dtype.scales, 0, axis: w.dtype.axis)))

    example circle.dequantize(weights(quant(i8, 0.1, 0)[64, 64], -8, 7))
    reject  circle.dequantize(weights(quant(i8, 0.1, 0)[64, 64], -8, 8))
}

/// As in `x @ w.t().to(float)`. Only a linear layer has kernels for such weights.
#[rounds]
#[finite]
rule product_with_weights_as_linear {
    circle.batch_matmul(x, shared circle.dequantize(const w), false, adjoint)
    where w.rank == 2 and x.dtype == f32 and is_quantized(w.dtype)
    => circle.fully_connected(x, circle.dequantize(if adjoint then w else circle.transpose(w, [1, 0])),
                              keep_num_dims: true)

    example circle.batch_matmul(f32[2, 2, 3], some_real_filters(i8, [3, 4], 1))
}

rule dequantize_small_constant {
    circle.dequantize(const c)
    where is_quantized(c.dtype) and c.rank <= 1 and numel(c) <= 4096
    => as_float_constant(c)

    example some_real_filters(i8, [3])
    reject  some_real_filters(i8, [2, 3])
}

/// The rows at `ids` of `c`, which broadcasts over `table`.
pub def rows_at(c: tensor, table: tensor, ids: tensor) {
    let whole = lifted(c, table.rank)
    => if whole.shape[0] == 1 then circle.reshape(c, whole.shape[1:]) else circle.gather(whole, ids, 0)
}

/// An embedding dequantises only the rows that it reads.
rule gather_of_weights {
    circle.gather(shared circle.dequantize(const table), ids, 0)
    where is_quantized(table.dtype)
    let w = in_bytes(table)
    let codes = circle.dequantize(circle.gather(at_unit_scale(w), ids, 0))
    => (codes - rows_at(zero_points_of(w), w, ids)) * rows_at(scales_of(w), w, ids)

    example circle.gather(some_real_filters(i8, [3, 2]), within(i32[2, 2], 0, 2), 0)
}

pub def is_shifted_weights(v: tensor) =
    v is (circle.dequantize(const _) | circle.sub(circle.dequantize(const _), const _))

for Op in [circle.sub, circle.mul] {
    rule gather_of_scaled_weights {
        circle.gather(table @ shared Op(w, const c), ids, 0)
        where is_shifted_weights(w) and table.shape == w.shape
        => Op(circle.gather(w, ids, 0), rows_at(c, w, ids))

        example circle.gather(Op(some_real_filters(i8, [3, 2]), some_scales([3, 2])),
                              within(i32[2], 0, 2), 0)
    }
}

rule gather_of_grouped_weights {
    out @ circle.gather(shared circle.reshape(groups @ shared circle.mul(w, const _), shape), ids, 0)
    where is_shifted_weights(w) and groups.shape[0] == shape[0]
    => circle.reshape(circle.gather(groups, ids, 0), out.shape)

    example circle.gather(circle.reshape(some_real_filters(i8, [3, 2, 2]) * some_scales([3, 2, 1]),
                                         [3, 4]), within(i32[2], 0, 2), 0)
}
