// The greatest and least elements over axes, and their positions.

stage lower

pub def has_nan(x: tensor, dims: int[], keep: bool) =
    aten.any.dims(aten.isnan(x), reduced_axes(x, dims), keep)

for [A, Whole, C] in [[aten.amax, aten.max, circle.reduce_max], [aten.amin, aten.min, circle.reduce_min]] {
    /// Circle's reductions pass over NaN. For a model that never meets one, disable this rule.
    rule extreme_or_nan {
        A(x, dims, keep)
        where is_float(x.dtype) and x.rank > 0
        => select(has_nan(x, dims, keep), NAN, C(x, reduced_axes(x, dims), keep))

        example A(aten.sqrt(within(f32[4, 3], -1, 4)), [-1], true)
        reject  A(i32[2, 3], [1])
    }

    rule extreme {
        A(x, dims, keep)
        => if x.rank == 0 then x else cast(C(as_number(x), reduced_axes(x, dims), keep), x.dtype)

        example A(i32[2, 3, 4], [0, -1], true)
        example A(bool[2, 3], [1])
    }

    rule extreme_of_all {
        Whole(x) => A(x)
        example Whole(i32[2, 3])
    }
}

rule aminmax {
    aten.aminmax(x, dim, keep) => [aten.amin(x, listed(dim), keep), aten.amax(x, listed(dim), keep)]
    example aten.aminmax(i32[2, 3], dim: 1)
}

for [A, WithValue, Value, C, mark] in [[aten.argmax, aten.max.dim, aten.amax, circle.arg_max, 1],
                                       [aten.argmin, aten.min.dim, aten.amin, circle.arg_min, -1]] {
    /// Without an axis, the position counts through all elements.
    rule position_among_all {
        A(x, dim, keep)
        where dim == none or x.rank == 0
        => circle.reshape(A(flat(x), 0), if keep then ones(x.rank) else [])

        example A(i32[2, 3], none, true)
        reject  A(i32[2, 3], 0)
    }

    /// The first NaN wins, so a row with one is replaced by marks. This rule too may be disabled.
    rule position_of_extreme_or_nan {
        A(x, dim, keep)
        where dim != none and is_float(x.dtype)
        let keys = select(has_nan(x, [dim], true), scaled(aten.isnan(x), mark, x.dtype), x)
        => circle.reshape(C(keys, axis(x, dim), i64), reduced_shape(x, [axis(x, dim)], keep))

        example A(aten.sqrt(within(f32[4, 3], -1, 4)), -1, true)
        reject  A(i32[2, 3], 0)
    }

    rule position_of_extreme {
        A(x, dim, keep)
        where dim != none
        => circle.reshape(C(x, axis(x, dim), i64), reduced_shape(x, [axis(x, dim)], keep))

        example A(i32[2, 3], 0)
    }

    rule extreme_with_position {
        WithValue(x, dim, keep) => [Value(x, [dim], keep), A(as_number(x), dim, keep)]
        example WithValue(i32[2, 3, 4], -2)
    }
}
