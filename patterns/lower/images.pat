// What convolutions, pools and resizing share. Circle has them for batches of 2-D images alone.

/// A window's argument for each of `n` axes. One number stands for all of them.
pub def per_axis(values: int[], n: int) = if len(values) == 1 then [values[0] for _ in range(n)] else values

/// Drops the batch axis that `lifted` added to an input of that rank, if it did.
pub def unlifted(y: tensor, rank: int) = circle.reshape(y, y.shape[y.rank - rank:])

/// A sequence as an image of one row. The reshape is inside the transposes, so that those of
/// neighbouring layers meet and cancel.
pub def row_image(x: tensor) = nchw(aten.unsqueeze(channels_to_back(lifted(x, 3)), 1))
pub def from_row_image(y: tensor, x: tensor) =
    unlifted(channels_to_front(aten.squeeze.dim(nhwc(y), 1)), x.rank)

/// A volume is pooled in two steps: over height and width as `plane_images`, which merges all axes
/// before the last three, and that result over depth as `column_images`.
pub def plane_images(x: tensor) = circle.reshape(x, [prod(x.shape[:-3]), ..x.shape[-3:]])
pub def column_images(planes: tensor) =
    nchw(circle.reshape(planes, [..planes.shape[:2], 1, prod(planes.shape[2:])]))
pub def from_column_images(y: tensor, planes: tensor, x: tensor) =
    circle.reshape(nhwc(y), [..x.shape[:-3], y.shape[2], ..planes.shape[2:]])

pub def index_column(count: int, t: dtype = i32) = aten.unsqueeze(aten.arange(count, dtype: t), 1)

/// Item `i` along `dim` becomes the sum of the items `cells[i]`, each times its `shares[i]`.
pub def resampled(x: tensor, dim: int, cells: tensor, shares: tensor) {
    let factors = circle.reshape(shares, [..shares.shape, ..ones(x.rank - dim - 1)])
    => circle.sum(circle.gather(x, cells, dim) * factors, [dim + 1], false)
}

/// An input of two channels with `n` more axes.
pub test def some_image(n: int) = f32[1, 2, ..[4, 5, 6][3 - n:]]
