// Pools with a sliding window.
stage lower

/// A pool without a stride steps by its window.
def pool_stride(kernel: int[], stride: int[], n: int) =
    per_axis(if len(stride) == 0 then kernel else stride, n)

/// `ceil_mode` adds a last window that overhangs, unless it would start past the input.
def pool_pads(kernel: int[], stride: int[], padding: int[], dilation: int[], ceil_mode: bool) =
    [[p, if ceil_mode then min(p + s - 1, (k - 1) * d) else p]
     for [k, s, p, d] in zip(kernel, stride, padding, dilation)]

/// A row of cells for each window along an axis. One in the padding gives way to the nearest real one.
def sliding_cells(size: int, kernel: int, stride: int, pad: int[], dilation: int) {
    where max(pad) == 0 or maybe(size >= dilation) else "a window may cover only padding"
    let starts = index_column(windows(size + sum(pad), kernel, stride, dilation, "VALID")) * stride - pad[0]
    => aten.clamp.Tensor(starts + aten.arange(kernel, dtype: i32) * dilation,
                         aten.remainder.Scalar(starts, dilation),
                         size - 1 - aten.remainder.Scalar(size - 1 - starts, dilation))
}

/// The `sliding_cells` of each of the last `n` axes.
def sliding_windows(x: tensor, n: int, kernel: int[], stride: int[], padding: int[], dilation: int[],
                    ceil_mode: bool) {
    let [k, s, p, d] = [per_axis(v, n) for v in [kernel, pool_stride(kernel, stride, n), padding, dilation]]
    let pads = pool_pads(k, s, p, d, ceil_mode)
    => [sliding_cells(x.shape[a - n], k[a], s[a], pads[a], d[a]) for a in range(n)]
}

/// Joins the windows of two axes, of which the second has that size.
def joined_windows(outer: tensor, inner: tensor, size: int) {
    let [[m, j], [n, k]] = [outer.shape, inner.shape]
    let cells = circle.reshape(outer, [m, 1, j, 1]) * size + circle.reshape(inner, [n, 1, k])
    => circle.reshape(cells, [m * n, j * k])
}

/// The greatest value in each window over the last axes, and its first position within those axes.
pub def window_maxima(x: tensor, axes: tensor[]) {
    let lead = x.rank - len(axes)
    let table = fold cells = axes[0] for a in range(1, len(axes)) then
        joined_windows(cells, axes[a], x.shape[lead + a])
    let items = circle.gather(circle.reshape(x, [prod(x.shape[:lead]), prod(x.shape[lead:])]), table, 1)
    let best = cast(aten.argmax(items, 2), i32) + aten.arange(table.shape[0], dtype: i32) * table.shape[1]
    let shape = [..x.shape[:lead], cells.shape[0] for cells in axes]
    => [circle.reshape(aten.amax(items, [2]), shape),
        cast(circle.reshape(circle.gather(flat(table), best, 0), shape), i64)]
}

rule max_pool2d {
    aten.max_pool2d(x, kernels, strides, padding, dilation, ceil_mode)
    where is_float(x.dtype) and max(dilation) == 1
    let [kernel, stride] = [per_axis(kernels, 2), pool_stride(kernels, strides, 2)]
    let pads = pool_pads(kernel, stride, per_axis(padding, 2), [1, 1], ceil_mode)
    let padded = circle.padv2(nhwc(lifted(x, 4)), around_image(pads), to(-INF, x.dtype))
    => unlifted(nchw(circle.max_pool_2d(padded, "VALID", stride[0], stride[1], kernel[0], kernel[1])), x.rank)

    example aten.max_pool2d(f32[$n, 2, $h, 6], 3, 2, 1)
    example aten.max_pool2d(f32[2, 5, 5], [2, 3], padding: [1, 0], ceil_mode: true)
    reject  aten.max_pool2d(some_image(2), 2, dilation: 2)
}

/// MAX_POOL_2D has no dilation, and takes no plain integers.
rule max_pool2d_gathered {
    aten.max_pool2d(x, kernel, stride, padding, dilation, ceil_mode)
    => window_maxima(x, sliding_windows(x, 2, kernel, stride, padding, dilation, ceil_mode))[0]

    example aten.max_pool2d(some_image(2), 2, padding: 1, dilation: 2)
    example aten.max_pool2d(i32[1, 4, 4], 2)
}

rule max_pool1d {
    aten.max_pool1d(x, [k], stride, [p], [d], ceil_mode)
    let [s] = pool_stride([k], stride, 1)
    => from_row_image(aten.max_pool2d(row_image(x), [1, k], [1, s], [0, p], [1, d], ceil_mode), x)

    example aten.max_pool1d(f32[1, 2, $n], 3, 2, 1)
}

rule max_pool3d {
    aten.max_pool3d(x, kernel, stride, padding, dilation, ceil_mode)
    let [k, s, p, d] = [per_axis(v, 3) for v in [kernel, pool_stride(kernel, stride, 3), padding, dilation]]
    let planes = aten.max_pool2d(plane_images(x), k[1:], s[1:], p[1:], d[1:], ceil_mode)
    let y = aten.max_pool2d(column_images(planes), [k[0], 1], [s[0], 1], [p[0], 0], [d[0], 1], ceil_mode)
    => from_column_images(y, planes, x)

    example aten.max_pool3d(some_image(3), [3, 2, 2], 2, [1, 0, 1])
}

for [WithIndices, Pool, n] in [[aten.max_pool1d_with_indices, aten.max_pool1d, 1],
                               [aten.max_pool2d_with_indices, aten.max_pool2d, 2],
                               [aten.max_pool3d_with_indices, aten.max_pool3d, 3]] {
    #[finite]
    rule max_pool_with_indices {
        WithIndices(x, kernel, stride, padding, dilation, ceil_mode)
        => [Pool(x, kernel, stride, padding, dilation, ceil_mode),
            window_maxima(x, sliding_windows(x, n, kernel, stride, padding, dilation, ceil_mode))[1]]

        example WithIndices(some_image(n), 3, 2, 1)
    }
}

/// The mean of each window of an NHWC image, with the padding counted as zeros.
def padded_average(x: tensor, kernel: int[], stride: int[], pads: int[][]) =
    circle.average_pool_2d(circle.pad(x, around_image(pads)), "VALID",
                           stride[0], stride[1], kernel[0], kernel[1])

/// The share of each window that PyTorch counts: never an overhang, and the padding only if asked to.
def counted_share(x: tensor, kernel: int[], stride: int[], pads: int[][], count_padding: bool) {
    let counted = [if count_padding then before else 0 for [before, _] in pads]
    let cells = filled(1, x.dtype[1, n + 2 * c for [n, c] in zip(x.shape[1:3], counted), 1])
    => padded_average(cells, kernel, stride, [[p - counted[a] for p in pads[a]] for a in [0, 1]])
}

/// Circle's own padding, which is not counted, may be what is asked for.
rule avg_pool2d_same {
    aten.avg_pool2d(input, kernels, strides, padding, ceil_mode, count_padding)
    where is_float(input.dtype) and (not count_padding or max(padding) == 0)
    let [kernel, stride] = [per_axis(kernels, 2), pool_stride(kernels, strides, 2)]
    let x = nhwc(lifted(input, 4))
    let pads = pool_pads(kernel, stride, per_axis(padding, 2), [1, 1], ceil_mode)
    let [mode, ..] = implicit_paddings(x, pads, kernel, stride, [1, 1])
    => unlifted(nchw(circle.average_pool_2d(x, mode, stride[0], stride[1], kernel[0], kernel[1])), input.rank)

    example aten.avg_pool2d(f32[$n, 2, $h, 6], 2)
    example aten.avg_pool2d(some_image(2), 3, 1, 1, count_include_pad: false)
    reject  aten.avg_pool2d(some_image(2), 3, 1, 1)
}

rule avg_pool2d {
    aten.avg_pool2d(input, kernels, strides, padding, ceil_mode, count_padding, divisor)
    where is_float(input.dtype) else "Circle has no average pool of plain integers"
    let [kernel, stride] = [per_axis(kernels, 2), pool_stride(kernels, strides, 2)]
    let x = nhwc(lifted(input, 4))
    let pads = pool_pads(kernel, stride, per_axis(padding, 2), [1, 1], ceil_mode)
    let correction = if divisor != none then to(prod(kernel) / divisor, x.dtype)
                     else if count_padding and not ceil_mode then to(1, x.dtype)
                     else 1 / counted_share(x, kernel, stride, pads, count_padding)
    => unlifted(nchw(padded_average(x, kernel, stride, pads) * correction), input.rank)

    example aten.avg_pool2d(some_image(2), 3, 2, 1, ceil_mode: true)
    example aten.avg_pool2d(f32[2, $h, 6], 3, 2, 1, count_include_pad: false)
    example aten.avg_pool2d(some_image(2), 2, divisor_override: 3)
}

rule avg_pool1d {
    aten.avg_pool1d(x, [k], stride, [p], ..rest)
    let [s] = pool_stride([k], stride, 1)
    => from_row_image(aten.avg_pool2d(row_image(x), [1, k], [1, s], [0, p], ..rest), x)

    example aten.avg_pool1d(some_image(1), 3, 2, ceil_mode: true)
}

rule avg_pool3d {
    aten.avg_pool3d(x, kernel, stride, padding, ceil_mode, count_padding, divisor)
    let [k, s, p] = [per_axis(v, 3) for v in [kernel, pool_stride(kernel, stride, 3), padding]]
    let planes = aten.avg_pool2d(plane_images(x), k[1:], s[1:], p[1:], ceil_mode, count_padding, divisor)
    let y = aten.avg_pool2d(column_images(planes), [k[0], 1], [s[0], 1], [p[0], 0], ceil_mode, count_padding,
                            if divisor == none then none else 1)
    => from_column_images(y, planes, x)

    example aten.avg_pool3d(some_image(3), [3, 2, 2], 2, [1, 0, 1])
    example aten.avg_pool3d(some_image(3), 2, divisor_override: 3)
}

/// Each value goes back to its position in an image of that size.
def unpooled(x: tensor, positions: tensor, size: int[]) {
    let lead = x.rank - len(size)
    let blank = filled(0, x.dtype[..x.shape[:lead], prod(size)])
    let [cells, items] = [aten.flatten.using_ints(t, lead) for t in [positions, x]]
    => circle.reshape(aten.scatter.src(blank, lead, cells, items), [..x.shape[:lead], ..size])
}

rule max_unpool2d {
    aten.max_unpool2d(x, positions, size) => unpooled(x, positions, size)
    example aten.max_unpool2d(f32[1, 1, 2], constant([4, 3], i64[1, 1, 2]), [2, 4])
}

rule max_unpool3d {
    aten.max_unpool3d(x, positions, size, ..) => unpooled(x, positions, size)
    example aten.max_unpool3d(f32[1, 1, 1, 2], constant([9, 3], i64[1, 1, 1, 2]), [2, 2, 4], 2, 0)
}
