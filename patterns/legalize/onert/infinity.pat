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

/// `a / b` with its infinities, whether DIV clamps them, as on x86-64, or not.
def whole_quotient(a: tensor, b: tensor, act: "NONE" | "RELU" | "RELU_N1_TO_1" | "RELU6") =
    circle.mul(half_quotient(a, b), constant(2, f32[]), act: act)

def is_positive_constant(c: tensor) = is_moderate(c) and min(values(c)) > 0

def is_magnitude(x: tensor) =
    x is (circle.abs(_) | circle.square(_) | circle.sqrt(_) | circle.exp(_) | circle.relu(_)
          | circle.logistic(_))
    or x is circle.mul(y, y) or is_positive_constant(x)

def is_sum_of_magnitudes(x: tensor) =
    is_magnitude(x) or (x is circle.add(a, b) and is_magnitude(a) and is_magnitude(b))
    or (x is (circle.sum(y, ..) | circle.mean(y, ..)) and is_magnitude(y))

def is_never_negative(x: tensor) =
    is_sum_of_magnitudes(x) or (x is circle.mul(a, b) and is_sum_of_magnitudes(a) and is_sum_of_magnitudes(b))

/// Whether the way that `divisor` is made keeps it above zero, as an epsilon does.
def is_kept_from_zero(divisor: tensor) {
    let x = fold y = divisor for _ in range(3) then
        if y is (circle.sqrt(source) | circle.broadcast_to(source, _) | circle.reshape(source, _))
        then source else y
    let pairs = if x is (circle.add(a, b) | circle.maximum(a, b)) then [[a, b], [b, a]] else []
    => any([is_positive_constant(c) and (x is circle.maximum(..) or is_never_negative(other))
            for [other, c] in pairs])
}

/// Whether all that reads `y` gives the same for infinity as for the greatest finite number.
def only_saturates(y: tensor) =
    all([reader is (circle.logistic(..) | circle.tanh(..) | circle.relu6(_) | circle.quantize(..))
         for reader in downstream(y, ["circle", "onert", "core"], ["circle", "onert", "core"])])

def only_feeds_layers(y: tensor) = len(downstream(y, ["core.output", ..COMPARISONS], LAYERS)) == 0

/// DIV clamps its result. That stays where nothing can tell, and where a quotient of two activations,
/// whose divisor cannot be zero, only goes on to layers.
#[optional]
rule divide_to_infinity {
    out @ circle.div(a, b, act: act)
    where a.dtype == f32 and contains(["NONE", "RELU"], act) and not only_saturates(out)
    where not (was_integer(a) and is_moderate(b))
    where not (proved(a.shape == b.shape) and is_kept_from_zero(b) and only_feeds_layers(out))
    => whole_quotient(a, b, act)

    example circle.div(constant(1, f32[]), f32[2, 3])
    example circle.div(f32[2, 3], constant(3, f32[]))
    example circle.div(f32[2, 3], f32[2, 3])
    reject  circle.div(circle.cast(i32[2, 3], f32), constant(3, f32[]))
    reject  circle.div(f32[2, 3], f32[2, 3], act: "RELU6")
}

for Op in [circle.equal, circle.not_equal, circle.less] {
    /// With the rule above disabled, this still mends a quotient that is compared with infinity.
    #[optional]
    rule quotient_is_infinite {
        Op(shared circle.div(a, b), const c)
        where a.dtype == f32 and (all_equal(c, INF) or all_equal(c, -INF))
        => Op(whole_quotient(a, b, "NONE"), c)

        example Op(circle.div(f32[3], f32[3]), constant(INF, f32[]))
    }
}

/// Makes every quotient keep its infinities, at two more operators each.
#[opt_in]
rule divide_tensors_to_infinity {
    circle.div(a, b, act: act)
    where a.dtype == f32
    => whole_quotient(a, b, act)

    example circle.div(f32[2, 3], f32[2, 3])
}

/// A BROADCAST_TO that stays in front of a constant.
#[circle(BROADCAST_TO, BroadcastToOptions)]
#[no_fold]
op onert.broadcast_to(input: tensor, #[operand(i32)] shape: int[]) { => input.dtype[..shape] }

/// `x` broadcast to that shape, without storing a large constant in the file.
pub def spread_lazily(x: tensor, shape: int[]) =
    if x is const _ and len(shape) <= 5 and known(shape) and proved(x.shape != shape and prod(shape) > 256)
    then onert.broadcast_to(x, shape) else spread_to(x, shape)

/// POW clamps its result, and takes twice as long, only when it broadcasts.
rule pow_without_broadcast {
    out @ circle.pow(a, b)
    where a.dtype == f32 and not proved(a.shape == b.shape)
    => circle.pow(spread_lazily(a, out.shape), spread_lazily(b, out.shape))

    example circle.pow(within(f32[2, 3], 0.5, 2), constant(1.7, f32[]))
    example circle.pow(within(f32[$n, 256], 0.5, 2), constant(0.75, f32[]))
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
