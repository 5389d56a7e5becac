// Transposed convolutions. PyTorch's weights are [input channels, output channels of a group, ...].
#[group(lower.convolution_transposed)]
#[finite]
stage lower

/// The sizes of the result before its padding is cut off.
def whole_sizes(x: tensor, reach: int[], stride: int[]) =
    [(n - 1) * s + r + 1 for [n, s, r] in zip(x.shape[2:], stride, reach)]

/// Cuts `padding` off both ends of the `whole` result in `y`, and keeps `extra` more cells at the end.
def cropped(y: tensor, whole: int[], padding: int[], extra: int[]) {
    let ends = [n - p + e for [n, p, e] in zip(whole, padding, extra)]
    => circle.strided_slice(y, [0, 0, ..padding], [..y.shape[:2], ..ends], ones(y.rank))
}

def transposed_convolution(x: tensor, w: tensor, b: tensor?, sizes: int[],
                           mode: "SAME" | "VALID", stride: int[]) =
    nchw(circle.transpose_conv([x.shape[0], ..sizes, w.shape[1]], circle.transpose(w, [1, 2, 3, 0]), nhwc(x),
                               bias_or_zeros(b, w.shape[1], x.dtype), mode, stride[0], stride[1]))

/// TRANSPOSE_CONV gives the whole result, or with SAME the middle of it. Any other part is cut out.
rule convolution_transposed_2d {
    aten.convolution(x, w, b, strides, paddings, dilation, true, extras, groups: 1)
    where is_float(x.dtype) and w.rank == 4 and max(dilation) == 1
    let [stride, padding, extra] = [per_axis(v, 2) for v in [strides, paddings, extras]]
    where extra[0] <= padding[0] and extra[1] <= padding[1]
    let whole = whole_sizes(x, window_reach(w, [1, 1]), stride)
    => if max(extra) == 0 and w.shape[2:] == [s + 2 * p for [s, p] in zip(stride, padding)]
       then transposed_convolution(x, w, b, [n * s for [n, s] in zip(x.shape[2:], stride)], "SAME", stride)
       else cropped(transposed_convolution(x, w, b, whole, "VALID", stride), whole, padding, extra)

    example aten.convolution(f32[$n, 2, 2, 3], weights(f32[2, 3, 4, 4]), none, [2], [1], [1], true, [0], 1)
    example aten.convolution(f32[1, 2, 2, 3], some_filter(2, 3, 2), f32[3], [2], [1], [1], true, [1, 0], 1)
    reject  aten.convolution(f32[1, 2, 2, 3], some_filter(2, 3, 2), none, [2], [0], [1], true, [1], 1)
}

rule convolution_transposed_1d {
    aten.convolution(x, w, b, [stride], [padding], [dilation], true, [extra], groups)
    where w.rank == 3
    => from_row_image(aten.convolution(row_image(x), aten.unsqueeze(w, 2), b, [1, stride], [0, padding],
                                       [1, dilation], true, [0, extra], groups), x)

    example aten.convolution(f32[1, 2, 3], weights(f32[2, 3, 4]), none, [2], [1], [1], true, [0], 1)
}

/// `x` with `stride - 1` zeros after each item along `dim`.
def spread_out(x: tensor, dim: int, stride: int) {
    let items = circle.reshape(x, [prod(x.shape[:dim + 1]), 1, prod(x.shape[dim + 1:])])
    let padded = circle.pad(items, [[0, 0], [0, stride - 1], [0, 0]])
    => circle.reshape(padded, with(x.shape, dim, x.shape[dim] * stride))
}

/// Input and output channels swap within each group, and the window is reversed.
def mirrored_filter(w: tensor, groups: int) {
    let [inputs, outputs, ..window] = w.shape
    let grouped = circle.reshape(w, [groups, div(inputs, groups), outputs, prod(window)])
    let mirrored = aten.flip(circle.transpose(grouped, [0, 2, 1, 3]), [3])
    => circle.reshape(mirrored, [groups * outputs, div(inputs, groups), ..window])
}

/// In general it is an ordinary convolution of the input with zeros between its items.
rule convolution_transposed {
    aten.convolution(x, w, b, strides, paddings, dilation, true, extras, groups)
    let [stride, padding, extra] = [per_axis(v, w.rank - 2) for v in [strides, paddings, extras]]
    let spread = fold y = x for d in range(2, x.rank) then spread_out(y, d, stride[d - 2])
    let reach = window_reach(w, per_axis(dilation, w.rank - 2))
    let pads = [[r, max(r + e - s + 1, 0)] for [r, e, s] in zip(reach, extra, stride)]
    => cropped(convolved(spread, mirrored_filter(w, groups), b, [1], pads, dilation),
               whole_sizes(x, reach, stride), padding, extra)

    example aten.convolution(f32[1, 4, 2, 3], some_filter(4, 1, 2), f32[2], [2], [1, 0], [1, 2], true, [1], 2)
    example aten.convolution(f32[1, 1, 2, 2, 2], some_filter(1, 2, 3), none, [2], [0], [1], true, [0], 1)
}

for [Conv, n] in [
    [aten.conv_transpose1d, 1], [aten.conv_transpose2d.input, 2], [aten.conv_transpose3d.input, 3],
] {
    rule conv_transpose {
        Conv(x, w, b, stride, padding, extra, groups, dilation)
        let y = aten.convolution(lifted(x, w.rank), w, b, stride, padding, dilation, true, extra, groups)
        => unlifted(y, x.rank)

        example Conv(f32[2, ..[2, 2, 3][3 - n:]], some_filter(2, 3, n), stride: 2)
    }
}
