// Softmax and its logarithms.

stage lower

def last_order(rank: int, dim: int) = [..without(range(rank), dim), dim]

/// `x` with axis `dim` moved to the end, where Circle works. Rank 0 gains that axis.
pub def axis_last(x: tensor, dim: int) =
    if x.rank == 0 then flat(x) else circle.transpose(x, last_order(x.rank, axis(x, dim)))

/// Undoes `axis_last(x, dim)` on a result `y`.
pub def axis_restored(y: tensor, x: tensor, dim: int) =
    if x.rank == 0 then circle.reshape(y, [])
    else circle.transpose(y, inverse(last_order(x.rank, axis(x, dim))))

for [A, Core, Special, C] in [
    [aten.softmax.int, aten._softmax, aten.special_softmax, circle.softmax],
    [aten.log_softmax.int, aten._log_softmax, aten.special_log_softmax, circle.log_softmax],
] {
    rule softmax {
        A(x, dim, t) => axis_restored(C(axis_last(cast(x, t ?? x.dtype), dim)), x, dim)
        example A(f32[$n, 3], -1)
        example A(i32[2, 3, 2], 0, f32)
        example A(f32[], 0)
    }

    rule core_softmax {
        Core(x, dim, half_to_float) => A(x, dim, if half_to_float then f32 else none)
        example Core(f32[2, 3], 1, false)
    }

    rule special_softmax {
        Special(x, dim, t) => A(x, dim, t)
        example Special(f32[2, 3], 1)
    }
}

/// The greatest number over `dims`, which are kept. Unlike `amax`, it spends nothing on NaN.
def peak_of(x: tensor, dims: int[]) =
    if proved(numel(x) == 0) then empty_reduction(x, reduced_axes(x, dims), true, -INF, x.dtype)
    else if x.rank == 0 then x
    else circle.reduce_max(x, reduced_axes(x, dims), true)

/// A row that is masked throughout gives zeros, not NaN.
rule safe_softmax {
    aten._safe_softmax(x, dim, t) => select(equal(peak_of(x, [dim]), -INF), 0, aten.softmax.int(x, dim, t))
    example aten._safe_softmax(aten.masked_fill.Scalar(f32[6, 2], bool[6, 2], -INF), -1)
}

for A in [aten.logsumexp, aten.special_logsumexp] {
    /// Takes the greatest element out first. It is kept finite, so that it can be subtracted.
    rule logsumexp {
        A(input, dims, keep)
        let x = as_float(input)
        let peak = aten.clamp(peak_of(x, dims), limits(x.dtype)[0], limits(x.dtype)[1])
        let total = aten.sum.dim_IntList(circle.exp(x - peak), dims, keep)
        => circle.log(total) + circle.reshape(peak, total.shape)

        example A(within(f32[2, 3], -200, 200), [1])
    }
}
