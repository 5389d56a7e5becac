// Operators that only move or pick elements do so on the codes. DEQUANTIZE moves late and QUANTIZE
// early, until the two meet at an operator that computes. Every rule here is exact.
#[group(quantize.moves)]
stage quantize

pub test def some_transpose(x: tensor) = circle.transpose(x, [1, 0])
pub test def some_gather(x: tensor) = circle.gather(x, within(i32[4], 0, 2), 1)
pub test def some_strided_slice(x: tensor) = circle.strided_slice(x, [0, 0], [2, 3], [1, 2])
pub test def some_broadcast(x: tensor) = circle.broadcast_to(x, [2, 2, 3])
pub test def some_pad(x: tensor) = circle.pad(x, [[0, 0], [1, 2]])
pub test def some_reverse(x: tensor) = circle.reverse_v2(x, [1])
pub test def some_tile(x: tensor) = circle.tile(x, [2, 2])
pub test def some_reshape(x: tensor) = circle.reshape(x, [3, 2])
test def some_mirror_pad(x: tensor) = circle.mirror_pad(x, [[0, 0], [1, 2]], "REFLECT")
pub test def some_depth_to_space(x: tensor) = circle.depth_to_space(x, 2)
pub test def some_space_to_depth(x: tensor) = circle.space_to_depth(x, 2)
test def some_resize_nearest(x: tensor) = circle.resize_nearest_neighbor(x, [4, 3])
pub test def some_max_pool(x: tensor) = circle.max_pool_2d(x, "VALID", 1, 1, 2, 2)
pub test def some_reduce_max(x: tensor) = circle.reduce_max(x, [0], true)

/// The operators that only move elements, each with a sample and the shape that the sample takes.
def MOVING_OPERATORS = [
    [circle.transpose, some_transpose, [2, 3]], [circle.reshape, some_reshape, [2, 3]],
    [circle.strided_slice, some_strided_slice, [2, 3]], [circle.gather, some_gather, [2, 3]],
    [circle.reverse_v2, some_reverse, [2, 3]], [circle.tile, some_tile, [2, 3]],
    [circle.broadcast_to, some_broadcast, [2, 3]], [circle.mirror_pad, some_mirror_pad, [2, 3]],
    [circle.depth_to_space, some_depth_to_space, [1, 2, 2, 4]],
    [circle.space_to_depth, some_space_to_depth, [1, 2, 2, 4]],
    [circle.resize_nearest_neighbor, some_resize_nearest, [1, 2, 2, 4]],
]

for [Move, sample, shape] in [..MOVING_OPERATORS, [circle.pad, some_pad, [2, 3]]] {
    /// No runtime moves 4-bit codes.
    rule dequantize_late {
        Move(shared circle.dequantize(x), ..rest)
        where is_per_tensor(x.dtype)
        let moved = Move(x, ..rest)
        where x.dtype.bits >= 8 or moved is const _
        => circle.dequantize(moved)

        example sample(some_dequantized(u8, shape))
    }

    /// Unless that would quantise far more elements.
    rule quantize_early {
        circle.quantize(y @ Move(x, ..rest), q)
        where x.dtype == f32 and is_per_tensor(q) and maybe(numel(x) <= 2 * numel(y))
        => Move(circle.quantize(x, q), ..rest)

        example some_quantized(sample(f32[..shape]), u8)
    }
}

for [Move, sample, shape] in MOVING_OPERATORS {
    /// The model moves plain codes, and says only afterwards what they stand for.
    rule retag_early {
        core.retag(y @ Move(x, ..rest), y_shape, q)
        where is_per_tensor(q) and not is_quantized(x.dtype) and y_shape == y.shape and not x is const _
        => Move(tagged(x, q), ..rest)

        example tagged(sample(u8[..shape]), some_codes(u8).dtype)
    }
}

rule dequantize_after_split {
    circle.split(dim, shared circle.dequantize(x), count)
    where is_per_tensor(x.dtype)
    => [circle.dequantize(part) for part in circle.split(dim, x, count)]

    example circle.split(1, some_dequantized(u8), 3)
}

rule dequantize_after_split_v {
    circle.split_v(shared circle.dequantize(x), sizes, dim)
    where is_per_tensor(x.dtype)
    => [circle.dequantize(part) for part in circle.split_v(x, sizes, dim)]

    example circle.split_v(some_dequantized(u8), [1, 2], 1)
}

for Join in [circle.concatenation, circle.pack] {
    rule dequantize_after_join {
        Join(parts, dim)
        let codes = [codes_behind(part) for part in parts]
        where all([is_per_tensor(x.dtype) and x.dtype == codes[0].dtype and x.dtype.bits >= 8 for x in codes])
        => circle.dequantize(Join(codes, dim))

        example Join([some_dequantized(u8), some_dequantized(u8)], 1)
        reject  Join([some_dequantized(u8), some_dequantized(i8)], 1)
    }

    rule quantize_before_join {
        circle.quantize(y @ Join(parts, dim), q)
        where y.dtype == f32 and is_per_tensor(q)
        => Join([circle.quantize(part, q) for part in parts], dim)

        example some_quantized(Join([some_dequantized(u8), f32[2, 3]], 1), u8)
    }
}

rule quantize_before_pad_with_value {
    circle.quantize(circle.padv2(x, cells, value), q)
    where x.dtype == f32 and is_per_tensor(q)
    => circle.padv2(circle.quantize(x, q), cells, circle.quantize(value, q))

    example some_quantized(ones_around(f32[3], [[1, 2]]), i8)
}

for [Op, sample, shape] in [[circle.max_pool_2d, some_max_pool, [1, 2, 2, 4]],
                            [circle.reduce_max, some_reduce_max, [2, 3]]] {
    /// Rounding keeps the order of numbers.
    rule quantize_before_greatest {
        circle.quantize(Op(x, ..rest), q)
        where x.dtype == f32 and is_per_tensor(q)
        => Op(circle.quantize(x, q), ..rest)

        example some_quantized(sample(f32[..shape]), u8)
    }
}

for Bound in [circle.maximum, circle.minimum] {
    rule quantize_before_bound {
        circle.quantize(Bound(a, b), q)
        where a.dtype == f32 and is_per_tensor(q) and b is (const _ | circle.dequantize(_))
        => Bound(circle.quantize(a, q), circle.quantize(b, q))

        example some_quantized(Bound(f32[2, 3], to(0.3, f32)), i8)
        reject  some_quantized(Bound(f32[2, 3], f32[3]), i8)
    }
}

/// The codes behind a max pool's input. The lowest code pads as -infinity does.
def pooled_codes(v: tensor) =
    if v is circle.padv2(circle.dequantize(x), cells, value)
       and is_per_tensor(x.dtype) and all_equal(value, -INF)
    then circle.padv2(x, cells, circle.quantize(value, x.dtype)) else codes_behind(v)

/// A window of nothing but padding gives -infinity, which has no code.
def has_codes_in_each_window(padded: tensor, padding: str, kh: int, kw: int) =
    padded is circle.padv2(x, [[0, 0], rows, columns, [0, 0]], _) and padding == "VALID"
    and max(rows) < kh and max(columns) < kw and numel(x) > 0

rule dequantize_after_max_pool {
    circle.max_pool_2d(v, padding, sh, sw, kh, kw)
    let x = pooled_codes(v)
    where is_per_tensor(x.dtype)
    where not v is circle.padv2(..) or has_codes_in_each_window(v, padding, kh, kw)
    => circle.dequantize(circle.max_pool_2d(x, padding, sh, sw, kh, kw))

    example some_max_pool(some_dequantized(u8, [1, 2, 3, 2]))
    example some_max_pool(some_bordered(some_dequantized(i8, [1, 2, 3, 2]), -INF))
    reject  some_max_pool(some_bordered(some_dequantized(i8, [1, 2, 3, 2]), 0.01))
    reject  circle.max_pool_2d(some_bordered(some_dequantized(i8, [1, 2, 3, 2]), -INF), "VALID", 1, 1, 1, 1)
}
