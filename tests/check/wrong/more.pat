// Each rule is right on its example, and wrong as its comment says.
stage simplify

/// Only for a square matrix.
rule equal_sizes {
    circle.mean(x, [0], keep) where x.rank == 2 and x.dtype == f32
    => circle.div(circle.sum(x, [0], keep), to(x.shape[1], f32))
    example circle.mean(f32[4, 4], [0], true)
}

/// A transpose is a reshape only if it moves axes of size 1.
rule size_one {
    y @ circle.transpose(x, _) => circle.reshape(x, y.shape)
    example circle.transpose(f32[1, 5], [1, 0])
}

/// The guard lets 7 through.
rule guard_off_by_one {
    circle.minimum(circle.relu(x), const c) where sole_float(c, x) >= 6 and sole_float(c, x) <= 7
    => circle.relu6(x)
    example circle.minimum(circle.relu(f32[3]), to(6, f32))
}

/// 0 / 0 is NaN.
rule zero_over_zero {
    circle.div(x, x) where x.dtype == f32 => filled(1, x.type)
    example [circle.div(x, x) for x in [within(f32[3], 1, 2)]][0]
}

/// The square overflows.
rule huge_floats {
    circle.sqrt(circle.square(x)) => circle.abs(x)
    example circle.sqrt(circle.square(f32[3]))
}

/// The inner cast may truncate.
rule inner_dtype {
    circle.cast(circle.cast(x, _), t) => cast(x, t)
    example circle.cast(circle.cast(i32[3], i64), f32)
}

/// `beta` is dropped.
rule ignored_option {
    circle.log(circle.softmax(x, ..)) => circle.log_softmax(x)
    example circle.log(circle.softmax(f32[2, 3]))
}

/// Only if both join along one axis.
rule different_axes {
    circle.concatenation([circle.concatenation([a, b], _), c], dim) => circle.concatenation([a, b, c], dim)
    example circle.concatenation([circle.concatenation([f32[2, 2], f32[2, 2]], 0), f32[2, 2]], 0)
}

/// The zeros may broadcast `x`.
rule dropped_broadcast {
    circle.sub(x, const c) where holds_only(c, 0) => x
    example circle.sub(f32[2, 3], constant(0, f32[3]))
}

/// Only the first element is looked at.
rule first_element {
    y @ circle.pow(x, const c) where values(c)[0] == 2 and y.shape == x.shape and x.dtype == f32
    => circle.square(x)
    example circle.pow(f32[3], constant(2, f32[3]))
}

stage aten

/// `alpha` is dropped.
rule ignored_alpha {
    aten.add.Tensor(a, aten.neg(b), ..) => aten.sub.Tensor(a, b)
    example aten.add.Tensor(f32[3], aten.neg(f32[3]))
}

/// A negative integer rounds the other way.
rule negative_quotient {
    aten.div.Tensor_mode(a, b, "floor") => aten.div.Tensor_mode(a, b, "trunc")
    example aten.div.Tensor_mode(within(i32[3], 0, 9), within(i32[3], 1, 9), "floor")
}

/// Only if the inner sum keeps its axes.
rule ignored_keepdim {
    aten.sum.dim_IntList(aten.sum.dim_IntList(x, [a], _), [b], true) where a != b and min(a, b) >= 0
    => aten.sum.dim_IntList(x, [a, b], true)
    example aten.sum.dim_IntList(aten.sum.dim_IntList(i64[2, 3, 4], [0], true), [1], true)
}

stage lower

/// Negative numbers.
rule lowering_of_half_the_range {
    aten.trunc(x) where is_float(x.dtype) => circle.floor(x)
    example aten.trunc(within(f32[4], 0, 9))
}
