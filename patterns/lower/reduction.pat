// Sums, means, products and truth over axes.

stage lower

/// The axes that a reduction covers, in order. None at all means every axis.
pub def reduced_axes(x: tensor, dims: int[]?) =
    if dims == none or len(dims) == 0 or x.rank == 0 then range(x.rank)
    else sorted([axis(x, d) for d in dims])

/// How many elements go into each result.
pub def reduced_count(x: tensor, dims: int[]?) = prod([x.shape[d] for d in reduced_axes(x, dims)])

pub def listed(dim: int?) = if dim == none then [] else [dim]

/// The dtype in which sums and products come: integers and bool become i64.
pub def total_dtype(x: tensor, t: dtype?) = t ?? (if is_float(x.dtype) then x.dtype else i64)

/// What a reduction of no elements gives.
pub def empty_reduction(x: tensor, axes: int[], keep: bool, value: scalar, t: dtype) =
    filled(value, t[..reduced_shape(x, axes, keep)])

for [A, C, neutral] in [[aten.sum.dim_IntList, circle.sum, 0], [aten.mean.dim, circle.mean, NAN]] {
    rule summation {
        A(x, dims, keep, dtype: dtype)
        let [t, axes] = [total_dtype(x, dtype), reduced_axes(x, dims)]
        => if proved(numel(x) == 0) then empty_reduction(x, axes, keep, neutral, t)
           else if x.rank == 0 then cast(x, t)
           else cast(C(as_number(cast(x, t)), axes, keep), t)

        example A(f32[$n, 3, 4], [-1, 0])
        example A(i32[2, 3], [1], true, dtype: f32)
        example A(f32[2, 0], [1])
        example A(f32[], [0])
    }
}

pub def sum_along(x: tensor, dim: int) = aten.sum.dim_IntList(x, [dim])

def product_over(x: tensor, axes: int[], keep: bool, t: dtype) =
    if proved(numel(x) == 0) then empty_reduction(x, axes, keep, 1, t)
    else if x.rank == 0 then cast(x, t)
    else cast(circle.reduce_prod(as_number(cast(x, t)), axes, keep), t)

rule prod_along {
    aten.prod.dim_int(x, dim, keep, dtype: t)
    => product_over(x, reduced_axes(x, [dim]), keep, total_dtype(x, t))

    example aten.prod.dim_int(i32[2, 3], -1, true)
    example aten.prod.dim_int(f32[2, 0], 1)
}

rule prod {
    aten.prod(x, dtype: t) => product_over(x, range(x.rank), false, total_dtype(x, t))
    example aten.prod(f32[2, 2])
}

for [A, Over] in [[aten.sum, aten.sum.dim_IntList], [aten.mean, aten.mean.dim]] {
    rule summation_of_all {
        A(x, dtype: t) => Over(x, none, dtype: t)
        example A(f32[2, 3])
    }
}

/// Undoes a broadcast from `shape`.
rule sum_to_size {
    aten.sum_to_size(x, shape)
    let sizes = [..ones(x.rank - len(shape)), ..shape]
    let axes = [d for d in range(x.rank) if proved(sizes[d] == 1)]
    => if shape == x.shape then x else circle.reshape(aten.sum.dim_IntList(x, axes, true), shape)

    example aten.sum_to_size(f32[2, 3, 4], [3, 1])
}

rule nansum {
    aten.nansum(x, dims, ..rest) => aten.sum.dim_IntList(select(aten.isnan(x), false, x), dims, ..rest)
    example aten.nansum(aten.sqrt(f32[2, 3]), [1])
}

rule nanmean {
    aten.nanmean(x, dims, keep, dtype: t)
    let count = aten.sum.dim_IntList(equal(x, x), dims, keep, dtype: t ?? x.dtype)
    => aten.nansum(x, dims, keep, dtype: t) / count

    example aten.nanmean(aten.sqrt(f32[2, 5]), [1])
}

rule count_nonzero_over {
    aten.count_nonzero.dim_IntList(x, dims) => aten.sum.dim_IntList(cast(x, bool), dims)
    example aten.count_nonzero.dim_IntList(f32[2, 3], [0])
}

rule count_nonzero {
    aten.count_nonzero(x, dim) => aten.sum.dim_IntList(cast(x, bool), listed(dim))
    example aten.count_nonzero(i32[2, 3])
}

for [A, Whole, Along, C, neutral] in [[aten.any.dims, aten.any, aten.any.dim, circle.reduce_any, false],
                                      [aten.all.dims, aten.all, aten.all.dim, circle.reduce_all, true]] {
    /// Here an empty list reduces nothing, and u8 stays u8.
    rule truth {
        A(x, dims, keep)
        let axes = if dims != none and len(dims) == 0 then dims else reduced_axes(x, dims)
        let truth = if proved(numel(x) == 0) then empty_reduction(x, axes, keep, neutral, bool)
                    else if len(axes) == 0 then cast(x, bool)
                    else C(cast(x, bool), axes, keep)
        => if x.dtype == u8 then cast(truth, u8) else truth

        example A(f32[2, 3, 2], [0, -1], true)
        example A(u8[2, 3], [])
        example A(bool[2, 0], [1])
    }

    rule truth_of_all {
        Whole(x) => A(x)
        example Whole(bool[2, 2])
    }

    rule truth_along {
        Along(x, dim, keep) => A(x, [dim], keep)
        example Along(bool[$n, 2], -1)
    }
}
