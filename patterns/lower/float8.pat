// 8-bit floats. A graph holds their values in f32.

/// The nearest number of that format. Ties go to the even one, and overflow to NaN or, for e5m2, to infinity.
op core.round_to_float8(x: tensor, format: "e4m3fn" | "e5m2")

/// The values of a constant's bytes.
op core.from_float8(bits: tensor, format: "e4m3fn" | "e5m2")

stage lower

rule round_to_e4m3 {
    core.round_to_float8(x, "e4m3fn")
    where x.dtype == f32
    => select(circle.abs(x) <= 464, fewer_bits(x, 20, pow(2, -6)), NAN)

    example core.round_to_float8(within(f32[2, 3], -500, 500), "e4m3fn")
    example core.round_to_float8(within(f32[2, 3], -0.03, 0.03), "e4m3fn")
}

rule round_to_e5m2 {
    core.round_to_float8(x, "e5m2")
    where x.dtype == f32
    => select(circle.abs(x) < 61440, fewer_bits(x, 21, pow(2, -14)), x * INF)

    example core.round_to_float8(within(f32[2, 3], -70000, 70000), "e5m2")
    example core.round_to_float8(f32[2, 3], "e5m2")
}

/// The number of a code without its sign, where a power of two has so many `steps`.
def float8_value(code: int, steps: int, bias: int) =
    if code < steps then code / steps * pow(2, 1 - bias)
    else (1 + code % steps / steps) * pow(2, div(code, steps) - bias)

rule from_float8 {
    core.from_float8(const bits, format)
    where bits.dtype == u8
    let positive = if format == "e5m2" then [float8_value(code, 4, 15) for code in range(124), INF, NAN, NAN, NAN]
                   else [float8_value(code, 8, 7) for code in range(127), NAN]
    => folded(circle.gather(constant([..positive, -value for value in positive], f32[256]), cast(bits, i32), 0))

    example core.from_float8(constant([0, 3, 8, 61, 126, 127, 133, 254], u8[8]), "e4m3fn")
    example core.from_float8(constant([0, 3, 4, 61, 123, 124, 125, 252], u8[8]), "e5m2")
}
