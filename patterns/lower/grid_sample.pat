// Sampling an image at coordinates between -1 and 1.
#[finite]
stage lower

def GRID_MODES = ["bilinear", "nearest", "bicubic"]
def GRID_PADDINGS = ["zeros", "border", "reflection"]

/// Folds coordinates back and forth into the `span` that starts at `low`.
def reflected_into(at: tensor, low: float, span: int) {
    let period = to(2 * max(span, 1), f32)
    let phase = at - low - aten.floor((at - low) / period) * period
    => aten.minimum(phase, period - phase) + low
}

/// Brings coordinates into an axis of that size, unless what lies outside counts as zeros.
def grid_bounded(at: tensor, size: int, padding: str, align: bool) =
    if padding == "zeros" then at
    else if padding == "border" then aten.clamp(at, 0, size - 1)
    else if align then aten.clamp(reflected_into(at, 0, size - 1), 0, size - 1)
    else aten.clamp(reflected_into(at, -0.5, size), 0, size - 1)

/// For a column of a grid: a row of the cells that each point reads along that axis, and their weights.
def grid_neighbours(column: tensor, size: int, mode: str, padding: str, align: bool) {
    let at = if align then (column + 1) / 2 * (size - 1) else ((column + 1) * size - 1) / 2
    let [around, shares] =
        if mode == "nearest" then [aten.round(grid_bounded(at, size, padding, align)), filled(1, at.type)]
        else neighbours(at, mode == "bicubic")
    let cells = if mode == "nearest" then around else grid_bounded(around, size, padding, align)
    => [clamped_cells(cells, size),
        if padding == "zeros" then select(aten.logical_and(cells >= 0, cells < size), shares, 0) else shares]
}

/// Joins the cells and weights of two axes, of which the second has that size.
pub def joined_neighbours(outer: tensor[], inner: tensor[], size: int) {
    let [[cells, shares], [next_cells, next_shares]] =
        [[aten.unsqueeze(t, -1) for t in outer], [aten.unsqueeze(t, -2) for t in inner]]
    => [aten.flatten.using_ints(t, -2) for t in [cells * size + next_cells, shares * next_shares]]
}

for [Sample, n] in [[aten.grid_sampler, 2], [aten.grid_sampler_2d, 2], [aten.grid_sampler_3d, 3]] {
    /// Each point is a weighted sum of pixels. A grid lists its coordinates from the last axis to the first.
    rule grid_sample {
        Sample(x, grid, mode, padding, align)
        where min(mode, padding) >= 0 else "there is no such mode"
        let [batch, channels, ..sizes] = x.shape
        let points = circle.reshape(grid, [batch, prod(grid.shape[1:-1]), len(sizes)])
        let axes = [grid_neighbours(aten.narrow(points, 2, len(sizes) - 1 - a, 1), sizes[a], GRID_MODES[mode],
                                    GRID_PADDINGS[padding], align) for a in range(len(sizes))]
        let [cells, shares] = fold found = axes[0] for a in range(1, len(sizes)) then
            joined_neighbours(found, axes[a], sizes[a])
        let image_starts = circle.reshape(aten.arange(batch, dtype: i32) * prod(sizes), [batch, 1, 1])
        let pixels = circle.reshape(channels_to_back(x), [batch * prod(sizes), channels])
        let read = circle.gather(pixels, cells + image_starts, 0)
        let y = circle.sum(read * aten.unsqueeze(shares, -1), [2], false)
        => channels_to_front(circle.reshape(y, [..grid.shape[:-1], channels]))

        example Sample(some_image(n), within(f32[1, ..ones(n - 1), 4, n], -1.5, 1.5), 0, 0, false)
        example Sample(some_image(n), within(f32[1, ..ones(n - 1), 4, n], -3, 3), 4 - n, 2, true)
    }
}

/// The centres of `size` cells, from -1 to 1, along axis `dim` of a grid of that shape.
def grid_centres(shape: int[], dim: int, align: bool) {
    let size = shape[dim]
    let extent = if align then max(size - 1, 1) else size
    let centres = (aten.arange(size, dtype: f32) * 2 - (size - 1)) / extent
    => circle.broadcast_to(circle.reshape(centres, with(ones(len(shape)), dim, size)), shape)
}

rule affine_grid {
    aten.affine_grid_generator(theta, [batch, _, ..sizes], align)
    let columns = [grid_centres(sizes, d, align) for d in reversed(range(len(sizes))),
                   filled(1, f32[..sizes])]
    let points = circle.reshape(aten.stack(columns, -1), [prod(sizes), len(columns)])
    => circle.reshape(aten.matmul(points, aten.mT(theta)), [batch, ..sizes, len(sizes)])

    example aten.affine_grid_generator(f32[2, 2, 3], [2, 1, 3, 4], false)
    example aten.affine_grid_generator(f32[1, 3, 4], [1, 1, 1, 2, 3], true)
}
