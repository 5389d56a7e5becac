// Helpers that read the codes of a quantised tensor as plain integers, and the other way round.

/// The same codes under another dtype. One of the two dtypes is plain, or only the axis differs.
#[circle(RESHAPE, ReshapeOptions)]
op core.retag(input: tensor, #[operand(i32)] shape: int[], #[result] to: dtype) {
    where input.dtype.storage == to.storage else "the storage types differ"
    where maybe(prod(shape) == numel(input)) else "the number of elements differs"
    where not is_quantized(input.dtype) or not is_quantized(to)
          or [to.scales, to.zero_points] == [input.dtype.scales, input.dtype.zero_points]
        else "a RESHAPE cannot change the scales"
    => to[..shape]
}

/// The codes of `x`, as plain integers.
pub def untagged(x: tensor) = if is_quantized(x.dtype) then core.retag(x, x.shape, x.dtype.storage) else x

/// The codes of `x`, read as `q` says.
pub def tagged(x: tensor, q: dtype) = core.retag(untagged(x), x.shape, q)

/// `x` with at least a byte for each code.
pub def in_bytes(x: tensor) = if x.dtype.bits < 8 then stored_as(x, i8) else x

/// The elements of a constant of any size, or the one number.
pub def numbers_in(v: operand) =
    if is_tensor(v) then [n for part in aten.split.Tensor(flat(v), 8192) for n in values(part)] else [v]

/// The codes of `x`, each standing for itself.
pub def at_unit_scale(x: tensor) = tagged(x, quant(x.dtype.storage, 1, 0))

/// The numbers of a quantised constant, in a form that folds.
pub def as_float_constant(c: tensor) = (circle.cast(untagged(c), f32) - zero_points_of(c)) * scales_of(c)

pub test def some_codes(t: dtype, shape: int[] = [2, 3]) =
    quant(t, if t.bits == 8 then 0.05 else 0.0002, middle_code(t) + if t.bits == 8 then 3 else 0)[..shape]
pub test def some_dequantized(t: dtype, shape: int[] = [2, 3]) = circle.dequantize(some_codes(t, shape))
pub test def some_quantized(x: tensor, t: dtype) =
    circle.quantize(x, quant(t, if t.bits == 8 then 0.125 else 0.0005, middle_code(t)))
pub test def some_filters(t: dtype, shape: int[], dim: int = 0) =
    weights(quant(t, [0.002 * (i + 1) for i in range(shape[dim])], middle_code(t), axis: dim)[..shape])
pub test def some_real_filters(t: dtype, shape: int[], dim: int = 0) =
    circle.dequantize(some_filters(t, shape, dim))

stage sizes

/// Only plain codes at a port leave one. As in any RESHAPE, a lone run-time size needs no tensor.
rule sized_retag {
    out @ core.retag(x, shape, _)
    where len([n for n in shape if not known(n)]) > 1
    => sized.reshape(x, sizes_tensor(shape), out.type)

    example untagged(some_codes(u8, [$n, $m]))
    reject  untagged(some_codes(u8, [$n, 3]))
}
