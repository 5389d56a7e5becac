// Matrix products, convolutions, pools and resizing. Images are NHWC.

/// How many windows fit along an axis. "SAME" pads, with the odd cell last.
def windows(size: int, kernel: int, stride: int, dilation: int, padding: str) {
    where stride >= 1 and dilation >= 1 and maybe(kernel >= 1)
        else "a window's size, stride and dilation must be positive"
    let starts = if padding == "SAME" then size else size - (kernel - 1) * dilation
    where maybe(starts >= 1) else "the window is larger than the input"
    => ceil_div(starts, stride)
}

/// The dtype of the products of `input` with `count` filters, plus the bias.
def weighted_dtype(input: tensor, weights: tensor, bias: tensor?, count: int, out: dtype?) {
    where is_real_valued(input.dtype) else "the input must be float or quantised"
    where weights.dtype == input.dtype or len(weights.dtype.scales) > 0
        else "the weights must have the input's dtype, or be quantised"
    where bias == none or maybe(bias.shape == [count]) else "it takes one bias for each filter"
    where bias == none
          or (if is_float(input.dtype) then bias.dtype == input.dtype else is_index_dtype(bias.dtype.storage))
        else "the bias must have a float input's dtype, and otherwise be i32 or i64"
    => computed_dtype(input, out)
}

/// The type of a pool's result.
def pool_type(input: tensor, padding: str, stride_h: int, stride_w: int, height: int, width: int) {
    where input.rank == 4 else "the input must be NHWC"
    let [n, h, w, c] = input.shape
    => real_function_type(input, none).dtype[
        n, windows(h, height, stride_h, 1, padding), windows(w, width, stride_w, 1, padding), c]
}

/// The type of a resized image.
def resized_type(input: tensor, size: int[], align_corners: bool, half_pixel_centers: bool) {
    where input.rank == 4 else "the input must be NHWC"
    where len(size) == 2 and all([maybe(n >= 1) for n in size])
        else "the size is a positive [height, width]"
    where not (align_corners and half_pixel_centers) else "it aligns corners or centres, not both"
    => moved_dtype(input)[input.shape[0], ..size, input.shape[3]]
}

/// input * transpose(weights) + bias. Without `keep_num_dims` the result is a matrix.
#[circle(FULLY_CONNECTED, FullyConnectedOptions)]
op circle.fully_connected(
    input: tensor,
    weights: tensor,
    bias: tensor? = none,
    keep_num_dims: bool = false,
    #[field(fused_activation_function)] act: "NONE" | "RELU" | "RELU_N1_TO_1" | "RELU6" = "NONE",
    #[result] out: dtype? = none,
) {
    where input.rank >= 1 and weights.rank == 2 else "the weights must be a matrix"
    let [units, depth] = weights.shape
    where maybe(input.shape[-1] == depth) else "the input's last axis differs from the weights'"
    let rows = if keep_num_dims then input.shape[:-1] else [prod(input.shape[:-1])]
    => weighted_dtype(input, weights, bias, units, out)[..rows, units]
}

/// Products of the matrices in the last two axes. The other axes broadcast.
#[circle(BATCH_MATMUL, BatchMatMulOptions)]
op circle.batch_matmul(
    a: tensor,
    b: tensor,
    adjoint_lhs: bool = false,
    adjoint_rhs: bool = false,
    #[result] out: dtype? = none,
) {
    where a.rank >= 2 and b.rank >= 2 else "the operands need two axes"
    where a.dtype != bool and a.dtype.storage == b.dtype.storage
        else "the operands must be numbers of one dtype"
    let [rows, left] = if adjoint_lhs then reversed(a.shape[-2:]) else a.shape[-2:]
    let [right, columns] = if adjoint_rhs then reversed(b.shape[-2:]) else b.shape[-2:]
    where maybe(left == right) else "the inner sizes differ"
    => computed_dtype(a, out)[..broadcast(a.shape[:-2], b.shape[:-2]), rows, columns]
}

/// A convolution with an OHWI filter.
#[circle(CONV_2D, Conv2DOptions)]
op circle.conv_2d(
    input: tensor, filter: tensor, bias: tensor,
    padding: "SAME" | "VALID", stride_h: int, stride_w: int,
    dilation_h_factor: int = 1, dilation_w_factor: int = 1,
    #[field(fused_activation_function)] act: "NONE" | "RELU" | "RELU_N1_TO_1" | "RELU6" = "NONE",
    #[result] out: dtype? = none,
) {
    where input.rank == 4 and filter.rank == 4 else "the input and the filter must have rank 4"
    let [n, h, w, channels] = input.shape
    let [filters, kh, kw, depth] = filter.shape
    where maybe(depth == channels) else "the filter's channels differ from the input's"
    => weighted_dtype(input, filter, bias, filters, out)[
        n, windows(h, kh, stride_h, dilation_h_factor, padding),
        windows(w, kw, stride_w, dilation_w_factor, padding), filters]
}

/// Convolves each channel alone. The filter is [1, H, W, channels * depth_multiplier].
#[circle(DEPTHWISE_CONV_2D, DepthwiseConv2DOptions)]
op circle.depthwise_conv_2d(
    input: tensor, filter: tensor, bias: tensor,
    padding: "SAME" | "VALID", stride_h: int, stride_w: int,
    dilation_h_factor: int = 1, dilation_w_factor: int = 1,
    depth_multiplier: int = 1,
    #[field(fused_activation_function)] act: "NONE" | "RELU" | "RELU_N1_TO_1" | "RELU6" = "NONE",
    #[result] out: dtype? = none,
) {
    where input.rank == 4 and filter.rank == 4 else "the input and the filter must have rank 4"
    let [n, h, w, channels] = input.shape
    let [one, kh, kw, filters] = filter.shape
    where one == 1 and maybe(filters == channels * depth_multiplier)
        else "the filter must be [1, H, W, channels * depth_multiplier]"
    => weighted_dtype(input, filter, bias, filters, out)[
        n, windows(h, kh, stride_h, dilation_h_factor, padding),
        windows(w, kw, stride_w, dilation_w_factor, padding), filters]
}

/// The transpose of the convolution that takes `shape` to the input's shape. The filter is OHWI.
#[circle(TRANSPOSE_CONV, TransposeConvOptions)]
op circle.transpose_conv(
    #[operand(i32)] shape: int[],
    filter: tensor, input: tensor, bias: tensor?,
    padding: "SAME" | "VALID", stride_h: int, stride_w: int,
    #[field(fused_activation_function)] act: "NONE" | "RELU" | "RELU_N1_TO_1" | "RELU6" = "NONE",
    #[result] out: dtype? = none,
) {
    where input.rank == 4 and filter.rank == 4 else "the input and the filter must have rank 4"
    let [n, h, w, channels] = input.shape
    let [filters, kh, kw, depth] = filter.shape
    where maybe(depth == channels) else "the filter's channels differ from the input's"
    where len(shape) == 4 and maybe(shape[3] == filters and [n, h, w] ==
                                    [shape[0], windows(shape[1], kh, stride_h, 1, padding),
                                     windows(shape[2], kw, stride_w, 1, padding)])
        else "a convolution of the result would not have the input's shape"
    => weighted_dtype(input, filter, bias, filters, out)[..shape]
}

/// A convolution of an NDHWC input with a DHWIO filter.
#[circle(CONV_3D, Conv3DOptions)]
op circle.conv_3d(
    input: tensor, filter: tensor, bias: tensor,
    padding: "SAME" | "VALID", stride_d: int, stride_h: int, stride_w: int,
    dilation_d_factor: int = 1, dilation_h_factor: int = 1, dilation_w_factor: int = 1,
    #[field(fused_activation_function)] act: "NONE" | "RELU" | "RELU_N1_TO_1" | "RELU6" = "NONE",
) {
    where input.rank == 5 and filter.rank == 5 else "the input and the filter must have rank 5"
    let [n, d, h, w, channels] = input.shape
    let [kd, kh, kw, depth, filters] = filter.shape
    where maybe(depth == channels) else "the filter's channels differ from the input's"
    => weighted_dtype(input, filter, bias, filters, none)[
        n, windows(d, kd, stride_d, dilation_d_factor, padding),
        windows(h, kh, stride_h, dilation_h_factor, padding),
        windows(w, kw, stride_w, dilation_w_factor, padding), filters]
}

/// The greatest element of each window.
#[circle(MAX_POOL_2D, Pool2DOptions)]
op circle.max_pool_2d(
    input: tensor,
    padding: "SAME" | "VALID", stride_h: int, stride_w: int,
    filter_height: int, filter_width: int,
    #[field(fused_activation_function)] act: "NONE" | "RELU" | "RELU_N1_TO_1" | "RELU6" = "NONE",
) {
    => pool_type(input, padding, stride_h, stride_w, filter_height, filter_width)
}

/// The mean of each window. Padding is left out of the divisor.
#[circle(AVERAGE_POOL_2D, Pool2DOptions)]
op circle.average_pool_2d(
    input: tensor,
    padding: "SAME" | "VALID", stride_h: int, stride_w: int,
    filter_height: int, filter_width: int,
    #[field(fused_activation_function)] act: "NONE" | "RELU" | "RELU_N1_TO_1" | "RELU6" = "NONE",
) {
    => pool_type(input, padding, stride_h, stride_w, filter_height, filter_width)
}

/// The root mean square of each window. Padding is left out of the divisor.
#[circle(L2_POOL_2D, Pool2DOptions)]
op circle.l2_pool_2d(
    input: tensor,
    padding: "SAME" | "VALID", stride_h: int, stride_w: int,
    filter_height: int, filter_width: int,
    #[field(fused_activation_function)] act: "NONE" | "RELU" | "RELU_N1_TO_1" | "RELU6" = "NONE",
) {
    => pool_type(input, padding, stride_h, stride_w, filter_height, filter_width)
}

/// Resizes to [height, width] by linear interpolation.
#[circle(RESIZE_BILINEAR, ResizeBilinearOptions)]
op circle.resize_bilinear(
    input: tensor,
    #[operand(i32)] size: int[],
    align_corners: bool = false, half_pixel_centers: bool = false,
) {
    => resized_type(input, size, align_corners, half_pixel_centers)
}

/// Resizes to [height, width] by repeating or dropping pixels.
#[circle(RESIZE_NEAREST_NEIGHBOR, ResizeNearestNeighborOptions)]
#[moves]
op circle.resize_nearest_neighbor(
    input: tensor,
    #[operand(i32)] size: int[],
    align_corners: bool = false, half_pixel_centers: bool = false,
) {
    => resized_type(input, size, align_corners, half_pixel_centers)
}
