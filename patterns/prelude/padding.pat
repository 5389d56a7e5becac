// Paddings: a `[before, after]` for each axis.

/// The paddings of an NHWC image, from those of its height and width.
def around_image(pads: int[][]) = [[0, 0], ..pads, [0, 0]]

/// The axes that `paddings` may lengthen.
def padded_axes(paddings: int[][]) = [d for d in range(len(paddings)) if maybe(sum(paddings[d]) > 0)]

/// The `[before, after]` that "SAME" adds to an axis of that size.
def same_padding(size: int, kernel: int, stride: int, dilation: int = 1) {
    let total = max((ceil_div(size, stride) - 1) * stride + (kernel - 1) * dilation + 1 - size, 0)
    => [div(total, 2), total - div(total, 2)]
}
