// Half-precision values are computed in f32, but a cast to half and straight back keeps its rounding.

#[group(aten.halves)]
stage aten

/// The nearest number of that format, as f32. Ties go to the even one, and overflow to infinity.
#[primitive]
op core.round_to(x: tensor, format: "f16" | "bf16") {
    where x.dtype == f32 else "the operand must be f32"
    => x.type
}

for [half, format] in [[f16, "f16"], [bf16, "bf16"]] {
    rule cast_through_half {
        aten._to_copy(shared aten._to_copy(x, dtype: through), dtype: t)
        where through == half and t != none and t != half and x.dtype != half
        => aten._to_copy(core.round_to(aten._to_copy(x, dtype: f32), format), dtype: t)

        example aten._to_copy(aten._to_copy(f32[2, 3], dtype: half), dtype: f32)
        reject  aten._to_copy(aten._to_copy(f32[2, 3], dtype: f64), dtype: f32)
    }
}

stage lower

/// `x` with `dropped` fewer bits, and below `normal` on the steps that it has there. Each sum is
/// rounded to the steps of the larger number `shift`, which is then taken away (Veltkamp's splitting).
def fewer_bits(x: tensor, dropped: int, normal: float) {
    let shift = select(circle.abs(x) < normal, 1.5 * normal * pow(2, dropped), x * (pow(2, dropped) + 1))
    => shift - (shift - x)
}

rule round_to_f16 {
    core.round_to(x, "f16") => select(circle.abs(x) < 65520, fewer_bits(x, 13, pow(2, -14)), x * INF)

    example core.round_to(within(f32[2, 3], -70000, 70000), "f16")
}

/// Large numbers are rounded at a smaller scale, where the splitting does not overflow.
rule round_to_bf16 {
    core.round_to(x, "bf16")
    let large = circle.abs(x) > 1
    let rounded = fewer_bits(x * select(large, pow(2, -17), 1.0), 16, pow(2, -126))
    => select(circle.abs(x) < INF, rounded * select(large, pow(2, 17), 1.0), x)

    example core.round_to(f32[2, 3], "bf16")
}
