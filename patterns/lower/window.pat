// Strided views and sliding windows.

#[finite]
stage lower

/// Where each element of a view with these sizes and strides lies.
pub def strided_positions(sizes: int[], strides: int[], first: int = 0, t: dtype = i32) =
    fold at = to(first, t) for d in range(len(sizes))
    then at + laid_along(positions_below(sizes[d], t) * strides[d], d, len(sizes))

/// The positions of an `as_strided` view among the elements of `x`.
def view_positions(x: tensor, sizes: int[], strides: int[], offset: int?) {
    let last = (offset ?? 0) + sum([(n - 1) * stride for [n, stride] in zip(sizes, strides)])
    where maybe(prod(sizes) == 0 or last < numel(x)) else "the view reaches outside its operand"
    => strided_positions(sizes, strides, offset ?? 0)
}

for View in [aten.as_strided, aten.as_strided_copy] {
    rule as_strided {
        View(x, sizes, strides, offset)
        => circle.gather(aten.ravel(x), view_positions(x, sizes, strides, offset), 0)

        example View(f32[3, 4], [2, 3], [1, 2], 3)
        reject  View(f32[4], [2, 3], [3, 1])
    }
}

rule as_strided_scatter {
    aten.as_strided_scatter(x, src, sizes, strides, offset)
    => aten.put(x, view_positions(x, sizes, strides, offset), cast(src, x.dtype))

    example aten.as_strided_scatter(f32[3, 4], f32[2, 2], [2, 2], [1, 4], 1)
}

for View in [aten.unfold, aten.unfold_copy] {
    rule unfold {
        View(x, dim, size, step)
        let y = aten.atleast_1d(x)
        let d = axis(x, dim)
        let slid = circle.gather(y, strided_positions([div(y.shape[d] - size, step) + 1, size], [step, 1]), d)
        => if x.rank == 0 then aten.ravel(slid) else aten.movedim.int(slid, d + 1, -1)

        example View(f32[7, 2], 0, 3, 2)
    }
}

/// The positions along an axis of `n` cells that windows read, as [kernel, windows].
def window_taps(n: int, kernel: int, dilation: int, stride: int, first: int = 0) =
    strided_positions([kernel, windows(n, kernel, stride, dilation, "VALID")], [dilation, stride], first)

rule im2col {
    aten.im2col(x, [kh, kw], [dh, dw], [ph, pw], [sh, sw])
    let padded = aten.constant_pad_nd(x, [pw, pw, ph, ph])
    let [.., channels, h, w] = padded.shape
    let [rows, columns] = [windows(h, kh, sh, dh, "VALID"), windows(w, kw, sw, dw, "VALID")]
    let at = strided_positions([kh, kw, rows, columns], [dh * w, dw, sh * w, sw])
    let cells = circle.gather(aten.flatten.using_ints(padded, -2), aten.ravel(at), x.rank - 2)
    => circle.reshape(cells, [..x.shape[:-3], channels * kh * kw, rows * columns])

    example aten.im2col(f32[1, 2, 4, 5], [2, 3], [2, 1], [1, 0], [1, 2])
}

/// Adds up the windows along the height, and then along the width. What falls on the padding is lost.
rule col2im {
    aten.col2im(x, [h, w], [kh, kw], [dh, dw], [ph, pw], [sh, sw])
    let [ys, xs] = [window_taps(h + 2 * ph, kh, dh, sh, -ph), window_taps(w + 2 * pw, kw, dw, sw, -pw)]
    let cells = circle.transpose(aten.reshape(x, [-1, kh, kw, ys.shape[1], xs.shape[1]]), [0, 1, 3, 2, 4])
    let rows = summed_at(aten.reshape(cells, [-1, numel(ys), numel(xs)]), 1, laid_along(ys, 1, 3), h)
    => aten.reshape(summed_at(rows, 2, laid_along(xs, 2, 3), w), [..x.shape[:-2], -1, h, w])

    example aten.col2im(f32[1, 6, 8], [4, 5], [2, 3], [2, 1], [1, 0], [1, 2])
}
