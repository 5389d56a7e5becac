// Convolutions. The helpers take channels-last inputs and PyTorch's weights.
#[group(lower.convolution)]
#[finite]
stage lower

/// `simplify` drops the pad if it is empty, and turns it into SAME if it is that.
def dense_convolution(x: tensor, w: tensor, b: tensor, stride: int[], pads: int[][], dilation: int[]) =
    circle.conv_2d(circle.pad(x, around_image(pads)), nhwc(w), b, "VALID",
                   stride[0], stride[1], dilation[0], dilation[1])

def depthwise_convolution(x: tensor, w: tensor, b: tensor, stride: int[], pads: int[][], dilation: int[]) =
    circle.depthwise_conv_2d(circle.pad(x, around_image(pads)), circle.transpose(w, [1, 2, 3, 0]), b, "VALID",
                             stride[0], stride[1], dilation[0], dilation[1], div(w.shape[0], x.shape[3]))

/// One convolution for each group. They share one pad, unless each can do it for free.
def grouped_convolution(x: tensor, w: tensor, b: tensor, stride: int[], pads: int[][], dilation: int[]) {
    let groups = div(x.shape[3], w.shape[1])
    let free = len(implicit_paddings(x, pads, w.shape[2:], stride, dilation)) > 0
    let parts = circle.split(3, if free then x else circle.pad(x, around_image(pads)), groups)
    => circle.concatenation(
        [dense_convolution(part, filters, bias, stride, if free then pads else [[0, 0], [0, 0]], dilation)
         for [part, filters, bias] in zip(parts, aten.chunk(w, groups), aten.chunk(b, groups))], 3)
}

def image_convolution(x: tensor, w: tensor, b: tensor, stride: int[], pads: int[][], dilation: int[]) =
    if w.shape[1] == x.shape[3] then dense_convolution(x, w, b, stride, pads, dilation)
    else if w.shape[1] == 1 then depthwise_convolution(x, w, b, stride, pads, dilation)
    else grouped_convolution(x, w, b, stride, pads, dilation)

def sequence_convolution(x: tensor, w: tensor, b: tensor, stride: int[], pads: int[][], dilation: int[]) {
    let y = image_convolution(aten.unsqueeze(x, 1), aten.unsqueeze(w, 2), b,
                              [1, ..stride], [[0, 0], ..pads], [1, ..dilation])
    => aten.squeeze.dim(y, 1)
}

/// A sum of 2-D convolutions, one for each plane of the filter, because few runtimes have CONV_3D.
def volume_convolution(x: tensor, w: tensor, b: tensor, stride: int[], pads: int[][], dilation: int[]) {
    let padded = circle.pad(x, [[0, 0], pads[0], [0, 0], [0, 0], [0, 0]])
    let depth = windows(padded.shape[1], w.shape[2], stride[0], dilation[0], "VALID")
    let planes = [aten.slice.Tensor(padded, 1, first, first + (depth - 1) * stride[0] + 1, stride[0])
                  for first in range(0, w.shape[2] * dilation[0], dilation[0])]
    let parts = [image_convolution(aten.flatten.using_ints(planes[k], 0, 1), aten.select.int(w, 2, k),
                                   if k == 0 then b else filled(0, b.type),
                                   stride[1:], pads[1:], dilation[1:])
                 for k in range(len(planes))]
    let total = fold y = parts[0] for part in parts[1:] then y + part
    => circle.reshape(total, [x.shape[0], depth, ..total.shape[1:]])
}

/// A convolution of a channels-first input, with or without a batch axis.
pub def convolved(input: tensor, w: tensor, bias: tensor?, strides: int[], pads: int[][], dilations: int[]) {
    where is_float(input.dtype) else "Circle has no convolution of plain integers"
    let x = channels_to_back(lifted(input, w.rank))
    let b = bias_or_zeros(bias, w.shape[0], x.dtype)
    let [stride, dilation] = [per_axis(strides, len(pads)), per_axis(dilations, len(pads))]
    let y = if w.rank == 3 then sequence_convolution(x, w, b, stride, pads, dilation)
            else if w.rank == 4 then image_convolution(x, w, b, stride, pads, dilation)
            else volume_convolution(x, w, b, stride, pads, dilation)
    => unlifted(channels_to_front(y), input.rank)
}

/// How many cells a window reaches past its first, along each axis.
pub def window_reach(w: tensor, dilation: int[]) = [(k - 1) * d for [k, d] in zip(w.shape[2:], dilation)]

/// Weights with `n` more axes.
pub test def some_filter(filters: int, channels: int, n: int) =
    weights(f32[filters, channels, ..[2, 3, 2][3 - n:]])

/// The number of groups follows from the shapes.
rule convolution {
    aten.convolution(x, w, b, stride, padding, dilation, transposed: false, ..)
    => convolved(x, w, b, stride, [[p, p] for p in per_axis(padding, w.rank - 2)], dilation)

    example aten.convolution(f32[$n, 2, $h, 6], f32[3, 2, 3, 2], none, [2, 1], [1, 2], [1, 2], false, [0], 1)
    example aten.convolution(some_image(2), some_filter(4, 1, 2), f32[4], [1], [0], [1], false, [0], 2)
    example aten.convolution(f32[1, 4, 3, 3], some_filter(6, 2, 2), none, [1], [0], [1], false, [0], 2)
    reject  aten.convolution(i64[1, 1, 3], i64[1, 1, 2], none, [1], [0], [1], false, [0], 1)
}

for [Conv, n] in [[aten.conv1d, 1], [aten.conv2d, 2], [aten.conv3d, 3]] {
    rule conv {
        Conv(x, w, b, stride, padding, dilation, groups)
        => aten.convolution(x, w, b, stride, padding, dilation, false, [0], groups)

        example Conv(some_image(n), some_filter(3, 2, n), weights(f32[3]), stride: 2, padding: 1)
        example Conv(aten.select.int(some_image(n), 0, 0), some_filter(2, 1, n), dilation: 2, groups: 2)
    }
}

for [Conv, n] in [[aten.conv1d.padding, 1], [aten.conv2d.padding, 2], [aten.conv3d.padding, 3]] {
    /// "same" puts the odd cell last.
    rule conv_named_padding {
        Conv(x, w, b, stride, mode, dilation, _)
        let totals = if mode == "same" then window_reach(w, per_axis(dilation, n)) else zeros(n)
        => convolved(x, w, b, stride, [[div(t, 2), t - div(t, 2)] for t in totals], dilation)

        example Conv(some_image(n), some_filter(3, 2, n), padding: "same")
        example Conv(some_image(n), some_filter(3, 2, n), padding: "valid", stride: 2)
    }
}

rule convolution_mode {
    aten._convolution_mode(x, w, b, stride, mode, dilation, groups)
    => if w.rank == 3 then aten.conv1d.padding(x, w, b, stride, mode, dilation, groups)
       else if w.rank == 4 then aten.conv2d.padding(x, w, b, stride, mode, dilation, groups)
       else aten.conv3d.padding(x, w, b, stride, mode, dilation, groups)

    example aten._convolution_mode(some_image(2), some_filter(3, 2, 2), none, [1, 1], "same", [1, 1], 1)
}

/// The further arguments choose among PyTorch's kernels.
rule convolution_with_flags {
    aten._convolution(x, w, b, stride, padding, dilation, transposed, extra, groups, ..)
    => aten.convolution(x, w, b, stride, padding, dilation, transposed, extra, groups)

    example aten._convolution(some_image(1), some_filter(3, 2, 1), none, [1], [0], [1], false, [0], 1,
                              false, false, true, true)
}

/// The input is [time, batch, channels].
rule conv_tbc {
    aten.conv_tbc(x, w, b, pad)
    let y = aten.conv1d(circle.transpose(x, [1, 2, 0]), circle.transpose(w, [2, 1, 0]), b, padding: pad)
    => circle.transpose(y, [2, 0, 1])

    example aten.conv_tbc(f32[5, 1, 2], weights(f32[3, 2, 4]), weights(f32[4]), 1)
}
