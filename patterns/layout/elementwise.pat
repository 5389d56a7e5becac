// Operators that work on each element alone work in any layout.

stage layout

/// These have rules of their own below, by whose names they can be switched off.
def has_own_rule(y: tensor) =
    y is (circle.leaky_relu(..) | circle.cast(..) | circle.logical_not(..) | circle.dequantize(..)
          | circle.quantize(..) | circle.atan2(..))

rule layout_unary(p: int[]) {
    out @ elementwise Op(x)
    where x.rank == len(p) and not has_own_rule(out)
    => back(Op(into(x, p)), p)
    example circle.relu(within(f32[2, 3, 4], 0.5, 8))
}

for [Op, t, second] in [[circle.leaky_relu, f32, 0.1], [circle.cast, i32, f32]] {
    rule layout_unary_with_argument(p: int[]) {
        Op(x, argument, ..rest)
        where x.rank == len(p)
        => back(Op(into(x, p), argument, ..rest), p)
        example Op(t[2, 3, 4], second)
    }
}

for [Op, input] in [[circle.logical_not, bool], [circle.dequantize, quant(u8, 0.1, 3)]] {
    rule layout_conversion(p: int[]) {
        Op(x)
        where x.rank == len(p)
        => back(Op(into(x, p)), p)
        example Op(input[2, 3, 4])
    }
}

rule layout_quantize(p: int[]) {
    circle.quantize(x, q)
    where x.rank == len(p)
    => back(circle.quantize(into(x, p), permuted(q, p)), p)

    example circle.quantize(f32[2, 3, 4], quant(u8, 0.1, 3))
    example circle.quantize(f32[2, 3, 4], quant(i8, [0.1, 0.2, 0.3], 0, axis: 1))
}

rule layout_binary(p: int[]) {
    out @ elementwise Op(a, b)
    where out.rank == len(p) and not has_own_rule(out) and b.dtype.axis == none
    => back(Op(into(a, p), into(b, p)), p)

    example circle.add(f32[2, 3, 4], f32[3, 1])
    example circle.add_n([f32[2, 3, 4], f32[2, 3, 4]])
    example circle.logical_and(bool[2, 3, 4], bool[3, 1])
    example circle.bitwise_xor(i32[2, 3, 4], within(i32[3, 1], 0, 9))
}

/// ATAN2 does not broadcast.
rule layout_atan2(p: int[]) {
    circle.atan2(a, b)
    where a.rank == len(p)
    => back(circle.atan2(into(a, p), into(b, p)), p)
    example circle.atan2(f32[2, 3, 4], f32[2, 3, 4])
}

rule layout_select(p: int[]) {
    out @ circle.select_v2(condition, a, b)
    where out.rank == len(p)
    => back(circle.select_v2(into(condition, p), into(a, p), into(b, p)), p)
    example circle.select_v2(bool[3, 4], f32[2, 3, 4], f32[])
}
