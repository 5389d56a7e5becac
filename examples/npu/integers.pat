// No i64. The target's ports are i32, so each i64 starts as a CAST or a constant. These rules move the CASTs
// down the graph, until an operator with another result, such as a GATHER or a comparison, takes them in.

/// Whether `x` is no i64, or is plainly within the range of i32.
def fits(x: tensor) =
    x.dtype != i64
    or (x is circle.cast(source, _) and contains([i32, bool], source.dtype))
    or (x is const _ and values(aten.all(equal(cast(cast(x, i32), i64), x)))[0] == true)

def in_i32(x: tensor) =
    if x.dtype != i64 then x else if x is circle.cast(source, _) then cast(source, i32) else cast(x, i32)

/// Whether each number of `y` is one of its operands', or is no i64 at all.
def stays_in_range(y: tensor) =
    y.dtype != i64 or y is moves Op(..)
    or y is circle.concatenation(..) | circle.pad(..) | circle.padv2(..) | circle.select_v2(..)
    or y is circle.maximum(..) | circle.minimum(..) | circle.reduce_max(..) | circle.reduce_min(..)
    or y is circle.topk_v2(..)[0] | circle.floor_mod(..)

test def widened(t: type) = circle.cast(within(t, 1, 3), i64)

#[target(npu)] #[group(npu.integers)]
stage legalize

for Op in [circle.arg_max, circle.arg_min] {
    rule position_in_i32 {
        Op(x, dim, i64) => circle.cast(Op(x, dim, i32), i64)

        example Op(f32[2, 3], 1, i64)
    }
}

#[warn("the NPU has no i64, so floats beyond 2^31 do not cast to the integers that PyTorch gives")]
#[finite]
rule truncate_in_i32 {
    circle.cast(x, i64)
    where is_float(x.dtype)
    => circle.cast(circle.cast(x, i32), i64)

    example circle.cast(f32[2, 3], i64)
}

rule exactly_in_i32 {
    out @ any Op(..xs)
    where any([x.dtype == i64 for x in xs]) and all([fits(x) for x in xs]) and stays_in_range(out)
    where out.rank <= 4 else "the rules for ranks come first"
    => cast(Op(..[in_i32(x) for x in xs]), out.dtype)

    example circle.gather(f32[4, 2], widened(i32[3]), 0)
    example circle.less(widened(i32[3]), constant([0, 2, 5], i64[3]))
    example circle.transpose(widened(i32[2, 3]), [1, 0])
    example circle.topk_v2(widened(i32[5]), 2)
    reject  circle.less(widened(i32[1]), constant(2147483648, i64[1]))
}

#[warn("the NPU has no i64, so integer arithmetic wraps round at 2^31")]
#[finite]
rule arithmetic_in_i32 {
    out @ any Op(..xs)
    where out.dtype == i64 and any([x.dtype == i64 for x in xs]) and all([fits(x) for x in xs])
    where out.rank <= 4
    => cast(Op(..[in_i32(x) for x in xs]), i64)

    example circle.add(widened(i32[3]), constant(2, i64[]))
    example circle.cumsum(widened(i32[2, 3]), 1)
    reject  circle.add(i64[3], i64[3])
}
