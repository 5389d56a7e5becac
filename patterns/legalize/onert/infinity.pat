// Kernels of onert that lose an infinity or a NaN.

#[target(onert)]
#[group(onert.infinity)]
stage legalize

/// A DIV that is known to give the greatest finite number in the place of infinity.
#[circle(DIV, DivOptions)]
op onert.div(a: tensor, b: tensor) { => arithmetic_type(a, b, none) }

/// Whether `x` is cast from integers, and so holds no infinity.
def was_integer(x: tensor) = x is circle.cast(source, _) and is_integer(source.dtype)

/// Half of a / b. Doubling it is exact, and makes an infinity of a clamped one.
def half_quotient(a: tensor, b: tensor) =
    if is_moderate(b) then onert.div(a, b * 2) else onert.div(a * 0.5, b)

/// The product is exact, keeps infinities, and is 50 times as fast.
#[optional]
rule divide_by_power_of_two {
    circle.div(x, const c, act: act)
    where x.dtype == f32 and numel(c) == 1 and is_moderate(c)
    let [divisor] = values(c)
    where abs(divisor) == pow(2, floor(log(abs(divisor)) / log(2) + 0.5))
    => circle.mul(x, constant(1 / divisor, c.type), act: act)

    example circle.div(f32[2, 3], constant(-8, f32[]))
    reject  circle.div(f32[2, 3], constant(3, f32[]))
}

/// DIV clamps its result. Two run-time tensors of one shape are left to the next two rules.
#[optional]
rule divide_to_infinity {
    circle.div(a, b, act: act)
    where a.dtype == f32 and (a is const _ or b is const _ or not proved(a.shape == b.shape))
    where not (was_integer(a) and is_moderate(b))
    => circle.mul(half_quotient(a, b), constant(2, f32[]), act: act)

    example circle.div(constant(1, f32[]), f32[2, 3])
    example circle.div(f32[2, 3], constant(3, f32[]))
    reject  circle.div(circle.cast(i32[2, 3], f32), constant(3, f32[]))
    reject  circle.div(f32[2, 3], f32[2, 3])
}

def is_clamped_quotient(x: tensor) = x is (circle.div(_, _) | circle.abs(circle.div(_, _)))

for Op in [circle.equal, circle.not_equal, circle.less] {
    /// `isinf`, `isfinite` and `nan_to_num` of a quotient look for the number that it is clamped to.
    rule quotient_is_infinite {
        Op(x, const c)
        where x.dtype == f32 and is_clamped_quotient(x) and (all_equal(c, INF) or all_equal(c, -INF))
        => Op(x, constant(limits(f32)[if all_equal(c, INF) then 1 else 0], c.type))

        example Op(circle.abs(circle.div(f32[3], within(f32[3], 1, 2))), constant(INF, f32[]))
    }
}

/// Makes every quotient keep its infinities, at two more operators each.
#[opt_in]
rule divide_tensors_to_infinity {
    circle.div(a, b, act: act)
    where a.dtype == f32
    => circle.mul(half_quotient(a, b), constant(2, f32[]), act: act)

    example circle.div(f32[2, 3], f32[2, 3])
}

/// A BROADCAST_TO that stays in front of a constant.
#[circle(BROADCAST_TO, BroadcastToOptions)]
#[no_fold]
op onert.broadcast_to(input: tensor, #[operand(i32)] shape: int[]) { => input.dtype[..shape] }

/// `x` broadcast to that shape, without storing a large constant in the file.
pub def spread_lazily(x: tensor, shape: int[]) =
    if x is const _ and len(shape) <= 5 and proved(x.shape != shape and prod(shape) > 256)
    then onert.broadcast_to(x, shape) else spread_to(x, shape)

/// POW clamps its result, and takes twice as long, only when it broadcasts.
rule pow_without_broadcast {
    out @ circle.pow(a, b)
    where a.dtype == f32 and not proved(a.shape == b.shape)
    => circle.pow(spread_lazily(a, out.shape), spread_lazily(b, out.shape))

    example circle.pow(within(f32[2, 3], 0.5, 2), constant(1.7, f32[]))
    reject  circle.pow(within(f32[2, 3], 0.5, 2), f32[2, 3])
}

/// A MAXIMUM whose operands keep their order.
#[circle(MAXIMUM, MaximumMinimumOptions)]
op onert.maximum(a: tensor, b: tensor) { => arithmetic_type(a, b, none) }

/// A MINIMUM whose operands keep their order.
#[circle(MINIMUM, MaximumMinimumOptions)]
op onert.minimum(a: tensor, b: tensor) { => arithmetic_type(a, b, none) }

#[optional]
for [Op, Ordered] in [[circle.maximum, onert.maximum], [circle.minimum, onert.minimum]] {
    /// The kernel passes on a NaN only from its second operand, so a constant goes first.
    rule bound_keeps_nan {
        out @ Op(x, const c)
        where x.dtype == f32 and out.rank <= 4
        => Ordered(c, x)

        example Op(f32[2, 3], constant(0.5, f32[]))
    }

    rule extreme_keeps_nan {
        out @ Op(a, b)
        where a.dtype == f32 and out.rank <= 4
        => circle.select_v2(circle.equal(a, a), Ordered(a, b), a)

        example Op(f32[2, 3], f32[3])
    }
}

/// A REDUCE_MAX that is known to give the least finite number in the place of -infinity.
#[circle(REDUCE_MAX, ReducerOptions)]
op onert.reduce_max(input: tensor, #[operand(i32)] dims: int[], keep_dims: bool) {
    => reduction_type(input, dims, keep_dims, none)
}

/// Unless the axis is the last, the kernel starts from the least finite number, which doubles to -infinity.
#[optional]
rule maximum_of_minus_infinity {
    out @ circle.reduce_max(x, dims, keep)
    where x.dtype == f32 and x.rank <= 4 and dims != [x.rank - 1]
    where not was_integer(x)
    => in_shape(onert.reduce_max(x * 0.5, dims, keep or x.rank == 4) * 2, out.shape)

    example circle.reduce_max(f32[2, 3], [0], false)
    example circle.reduce_max(f32[2, 3, 2, 2], [1], false)
    reject  circle.reduce_max(f32[2, 3], [1], false)
    reject  circle.reduce_max(circle.cast(i32[2, 3], f32), [0], false)
}
