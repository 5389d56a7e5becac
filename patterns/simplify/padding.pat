// Pads that a convolution or a pool can do by itself.
stage simplify

/// Whether `mode` gives as many windows along an axis as `pad` does, starting at the same cell.
def pads_like(mode: str, size: int, pad: int[], kernel: int, stride: int, dilation: int) {
    let count = ceil_div(if mode == "SAME" then size else size - (kernel - 1) * dilation, stride)
    let total = max((count - 1) * stride + (kernel - 1) * dilation + 1 - size, 0)
    => proved(count == windows(size + sum(pad), kernel, stride, dilation, "VALID"))
       and proved(pad[0] == if mode == "SAME" then div(total, 2) else 0)
}

/// The padding modes that do to an NHWC image what `pads` do.
pub def implicit_paddings(x: tensor, pads: int[][], kernel: int[], stride: int[], dilation: int[]) =
    [mode for mode in ["VALID", "SAME"]
     if all([pads_like(mode, x.shape[a + 1], pads[a], kernel[a], stride[a], dilation[a]) for a in [0, 1]])]

/// An image that is 5 wide, with one cell of padding at either side.
test def some_padded(height: int, rows: int[]) =
    circle.pad(f32[1, height, 5, 1], around_image([rows, [1, 1]]))
pub test def some_bordered(x: tensor, value: float) =
    circle.padv2(x, around_image([[1, 1], [1, 1]]), to(value, f32))

for Conv in [circle.conv_2d, circle.depthwise_conv_2d] {
    #[finite]
    rule pad_into_convolution {
        Conv(shared circle.pad(x, [[0, 0], rows, columns, [0, 0]]), w, b, "VALID", sh, sw, dh, dw, ..rest)
        let [mode, ..] = implicit_paddings(x, [rows, columns], w.shape[1:3], [sh, sw], [dh, dw])
        => Conv(x, w, b, mode, sh, sw, dh, dw, ..rest)

        example Conv(some_padded($h, [2, 2]), f32[1, 3, 3, 1], f32[1], "VALID", 1, 1, 2, 1)
        example Conv(some_padded(4, [0, 1]), f32[1, 3, 3, 1], f32[1], "VALID", 2, 2)
        reject  Conv(some_padded(4, [1, 1]), f32[1, 3, 3, 1], f32[1], "VALID", 2, 2)
        reject  Conv(some_padded(4, [0, 0]), f32[1, 3, 3, 1], f32[1], "VALID", 1, 1)
    }

    /// A model's own pad comes before the change of layout. After it, the rule above can see it.
    rule pad_next_to_convolution {
        Conv(circle.transpose(circle.pad(x, pads), p), ..rest)
        => Conv(circle.pad(circle.transpose(x, p), [pads[d] for d in p]), ..rest)

        example Conv(nhwc(circle.pad(f32[2, 1, 4, 4], [[0, 0], [0, 0], [0, 1], [0, 1]])),
                     f32[1, 3, 3, 1], f32[1], "VALID", 2, 2)
    }
}

rule pad_into_max_pool {
    circle.max_pool_2d(shared circle.padv2(x, pads, value), "VALID", sh, sw, kh, kw, act)
    where all_equal(value, -INF) and pads == around_image(pads[1:3])
    let [mode, ..] = implicit_paddings(x, pads[1:3], [kh, kw], [sh, sw], [1, 1])
    => circle.max_pool_2d(x, mode, sh, sw, kh, kw, act)

    example circle.max_pool_2d(some_bordered(f32[1, 5, 5, 2], -INF), "VALID", 2, 2, 3, 3)
    reject  circle.max_pool_2d(some_bordered(f32[1, 5, 5, 2], 1), "VALID", 2, 2, 3, 3)
}

/// Nothing is below zero after a RELU, so zeros lose as -infinity does. More targets have PAD than PADV2.
rule pad_rectified_with_zeros {
    circle.max_pool_2d(circle.padv2(x, pads, value), "VALID", sh, sw, kh, kw, act)
    let [[0, 0], rows, columns, [0, 0]] = pads
    where all_equal(value, -INF) and max(rows) < kh and max(columns) < kw and maybe(numel(x) > 0)
    where x is (circle.relu(_) | circle.conv_2d(act: "RELU", ..) | circle.add(act: "RELU", ..))
    => circle.max_pool_2d(circle.pad(x, pads), "VALID", sh, sw, kh, kw, act)

    example circle.max_pool_2d(some_bordered(circle.relu(f32[1, 4, 4, 2]), -INF), "VALID", 2, 2, 3, 3)
    reject  circle.max_pool_2d(some_bordered(f32[1, 4, 4, 2], -INF), "VALID", 2, 2, 3, 3)
}
