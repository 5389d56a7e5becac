// Forms that suit a model which will be quantised later, or run on an NPU. TICO's settings switch them on.
#[opt_in]
#[group(simplify.for_quantizers)]
stage simplify

test def some_additive_mask(hidden: float) = constant([0, hidden, 0, 0], f32[2, 2])

/// A quantiser needs a finite range, and the exponential of -120 is zero in f32 too.
#[changes_results]
rule finite_mask {
    out @ (circle.add(x, const mask, _) | circle.select_v2(_, x, const mask) | circle.select_v2(_, const mask, x))
    where mask.dtype == f32
    let hidden = mask < -1e38
    where all_equal(aten.any(hidden), 1)
    where all_equal(aten.all(aten.logical_or(hidden, aten.eq.Scalar(mask, 0))), 1)
    where out is circle.add(..) or len(downstream(out, ["circle.softmax"], LAYERS)) > 0 else "it is no mask"
    let shared any Op(..operands) = out
    => Op(..[if operand == mask then select(hidden, -120, mask) else operand for operand in operands])

    example circle.add(f32[3, 2, 2], some_additive_mask(-INF))
    example circle.add(some_additive_mask(-3e38), f32[2, 2])
    example [[y, circle.softmax(y)] for y in [select(bool[2, 2], -INF, f32[2, 2])]][0]
    reject  circle.add(f32[2, 2], some_additive_mask(-1e4))
    reject  circle.add(f32[2], constant([1, -INF], f32[2]))
    reject  select(bool[2, 2], -INF, f32[2, 2])
}

/// The constant is the layer's input, and the other matrix its weights.
rule constant_times_matrix {
    circle.batch_matmul(const a, b)
    where a.rank == 2 and b.rank == 2 and a.dtype == f32
    => circle.fully_connected(a, aten.mT(b))

    example circle.batch_matmul(weights(f32[2, 3]), f32[3, 4])
    reject  circle.batch_matmul(weights(f32[2, 3]), f32[1, 3, 4])
}

/// As the weights of a layer, the constant can be quantised by channel.
rule constant_times_batch_of_one {
    out @ circle.batch_matmul(const a, b)
    where out.rank > 2 and prod(out.shape[:-2]) == 1 and a.dtype == f32
    let product = circle.fully_connected(aten.mT(b), circle.reshape(a, a.shape[-2:]), keep_num_dims: true)
    => circle.reshape(aten.mT(product), out.shape)

    example circle.batch_matmul(weights(f32[1, 2, 3]), f32[1, 3, 4])
    reject  circle.batch_matmul(weights(f32[2, 2, 3]), f32[2, 3, 4])
}

/// Repeats each key or value head without a tensor of five axes.
rule repeated_heads_as_slices {
    circle.reshape(circle.broadcast_to(x, wide), shape)
    let [_, heads, copies, _, _] = wide
    where x.shape == with(wide, 2, 1) and copies > 1 and heads > 0
    let unrepeated = circle.reshape(x, without(wide, 2))
    let parts = [cut_along(unrepeated, 1, h, h + 1) for h in range(heads) for _ in range(copies)]
    => circle.reshape(circle.concatenation(parts, 1), shape)

    example some_repeated_heads(f32[1, 2, 1, 5, 2])
    reject  some_repeated_heads(f32[1, 1, 2, 5, 2])
    reject  circle.reshape(circle.broadcast_to(f32[2, 0, 1, 2, 2], [2, 0, 2, 2, 2]), [0])
}
