// Reductions and scans.

/// The shape that is left of `input` once `dims` are reduced.
def reduced_shape(input: tensor, dims: int[], keep_dims: bool) {
    where are_axes(dims, input.rank) else "an axis is out of range, or given twice"
    => [if contains(dims, d) then 1 else input.shape[d]
        for d in range(input.rank) if keep_dims or not contains(dims, d)]
}

/// The type of a reduction of numbers.
def reduction_type(input: tensor, dims: int[], keep_dims: bool, out: dtype?) =
    number_function_type(input, out).dtype[..reduced_shape(input, dims, keep_dims)]

/// The type of a reduction of conditions.
def logical_reduction_type(input: tensor, dims: int[], keep_dims: bool) {
    where input.dtype == bool else "the operand must be bool"
    => bool[..reduced_shape(input, dims, keep_dims)]
}

/// The type of the position of an extreme along `dim`.
def position_type(input: tensor, dim: int, to: dtype) {
    where is_index_dtype(to) else "the result must be i32 or i64"
    => to[..reduced_shape(input, [dim], false)]
}

/// The sum over `dims`.
#[circle(SUM, ReducerOptions)]
op circle.sum(
    input: tensor,
    #[operand(i32)] #[axis] dims: int[],
    keep_dims: bool,
    #[result] out: dtype? = none,
) {
    => reduction_type(input, dims, keep_dims, out)
}

/// The mean over `dims`.
#[circle(MEAN, ReducerOptions)]
op circle.mean(
    input: tensor,
    #[operand(i32)] #[axis] dims: int[],
    keep_dims: bool,
    #[result] out: dtype? = none,
) {
    => reduction_type(input, dims, keep_dims, out)
}

/// The product over `dims`.
#[circle(REDUCE_PROD, ReducerOptions)]
op circle.reduce_prod(
    input: tensor,
    #[operand(i32)] #[axis] dims: int[],
    keep_dims: bool,
    #[result] out: dtype? = none,
) {
    => reduction_type(input, dims, keep_dims, out)
}

/// The greatest element over `dims`.
#[circle(REDUCE_MAX, ReducerOptions)]
op circle.reduce_max(
    input: tensor,
    #[operand(i32)] #[axis] dims: int[],
    keep_dims: bool,
    #[result] out: dtype? = none,
) {
    => reduction_type(input, dims, keep_dims, out)
}

/// The least element over `dims`.
#[circle(REDUCE_MIN, ReducerOptions)]
op circle.reduce_min(
    input: tensor,
    #[operand(i32)] #[axis] dims: int[],
    keep_dims: bool,
    #[result] out: dtype? = none,
) {
    => reduction_type(input, dims, keep_dims, out)
}

/// Whether any element over `dims` is true.
#[circle(REDUCE_ANY, ReducerOptions)]
op circle.reduce_any(input: tensor, #[operand(i32)] #[axis] dims: int[], keep_dims: bool) {
    => logical_reduction_type(input, dims, keep_dims)
}

/// Whether every element over `dims` is true.
#[circle(REDUCE_ALL, ReducerOptions)]
op circle.reduce_all(input: tensor, #[operand(i32)] #[axis] dims: int[], keep_dims: bool) {
    => logical_reduction_type(input, dims, keep_dims)
}

/// The position of the first greatest element along `axis`, which is dropped.
#[circle(ARG_MAX, ArgMaxOptions)]
op circle.arg_max(input: tensor, #[operand(i32)] #[axis] axis: int, output_type: dtype) {
    => position_type(input, axis, output_type)
}

/// The position of the first least element along `axis`, which is dropped.
#[circle(ARG_MIN, ArgMinOptions)]
op circle.arg_min(input: tensor, #[operand(i32)] #[axis] axis: int, output_type: dtype) {
    => position_type(input, axis, output_type)
}

/// Running sums along `axis`.
#[circle(CUMSUM, CumsumOptions)]
op circle.cumsum(
    input: tensor,
    #[operand(i32)] #[axis] axis: int,
    exclusive: bool = false,
    reverse: bool = false,
) {
    where are_axes([axis], input.rank) else "the axis is out of range"
    => number_function_type(input, none)
}

/// The `k` greatest elements along the last axis, greatest first, and their i32 positions.
#[circle(TOPK_V2, TopKV2Options)]
op circle.topk_v2(input: tensor, #[operand(i32)] k: int) -> tensor[2] {
    where input.rank >= 1 else "the input needs an axis"
    where maybe(k >= 0 and k <= input.shape[-1]) else "k is out of range"
    => [moved_dtype(input)[..input.shape[:-1], k], i32[..input.shape[:-1], k]]
}
