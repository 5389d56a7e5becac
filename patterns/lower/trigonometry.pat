// Trigonometric and hyperbolic functions, and their inverses.

stage lower

for [A, C] in [[aten.sin, circle.sin], [aten.cos, circle.cos], [aten.tanh, circle.tanh]] {
    rule trigonometric {
        A(x) => C(as_float(x))
        example A(f32[2, 3])
    }
}

rule tan {
    aten.tan(x) => aten.sin(x) / aten.cos(x)
    example aten.tan(within(f32[2, 3], -1.5, 1.5))
}

rule sinc {
    aten.sinc(x) => select(equal(x, 0), 1, aten.sin(x * PI) / (x * PI))
    example aten.sinc(f32[2, 3])
}

/// `coefficients[0] + coefficients[1] * x + …`, by Horner's scheme.
pub def polynomial(x: tensor, coefficients: float[]) =
    fold y = to(coefficients[-1], x.dtype) for c in reversed(coefficients[:-1]) then y * x + c

/// The arctangent on [-1, 1]: a minimax fit with a relative error of 1e-7.
def unit_atan(x: tensor) =
    x * polynomial(x * x, [0.999999901, -0.333319907, 0.199697227, -0.140194724, 0.0991426476,
                           -0.0594859306, 0.0242520309, -0.00469315961])

rule atan {
    aten.atan(input)
    let x = as_float(input)
    let steep = circle.abs(x) > 1
    let angle = unit_atan(select(steep, 1 / x, x))
    => select(steep, select(x < 0, -PI / 2, PI / 2) - angle, angle)

    example aten.atan(f32[2, 3])
}

/// Mirrors the angle out of the first octant. Two zeros or two infinities have no quotient.
rule atan2 {
    aten.atan2(y, x)
    let [rise, run] = [circle.abs(cast(v, floating(promote(y, x)))) for v in [y, x]]
    let slope = select(equal(rise, run), rise > 0, select(rise > run, run / rise, rise / run))
    let angle = select(rise > run, PI / 2 - unit_atan(slope), unit_atan(slope))
    => with_sign_of(select(aten.signbit(x), PI - angle, angle), y)

    example aten.atan2(f32[4, 3], i32[3])
}

/// The argument of a real number.
rule angle {
    aten.angle(x) => select(aten.isnan(x), NAN, cast(x < 0, floating(x.dtype)) * PI)
    example aten.angle(f32[2, 3])
}

rule asin {
    aten.asin(x) => aten.atan(x / aten.sqrt((1.0 - x) * (1.0 + x)))
    example aten.asin(within(f32[2, 3], -1, 1))
}

rule acos {
    aten.acos(x) => aten.atan(aten.sqrt((1.0 - x) / (1.0 + x))) * 2
    example aten.acos(within(f32[2, 3], -1, 1))
}

/// Halves within the exponent, since exp(x) overflows before cosh(x) does.
rule cosh {
    aten.cosh(x) => aten.exp(as_float(x) - log(2)) + aten.exp(-log(2) - as_float(x))
    example aten.cosh(f32[2, 3])
}

/// A difference of exponentials would cancel near zero.
rule sinh {
    aten.sinh(x) => aten.tanh(x) * aten.cosh(x)
    example aten.sinh(f32[2, 3])
}

/// Beyond 4096, asinh and acosh are log(2 * x) to the last bit, and squaring could overflow.
def log_of_twice_or(x: tensor, near: tensor) = select(x > 4096, aten.log(x) + log(2), near)

rule asinh {
    aten.asinh(input)
    let x = circle.abs(as_float(input))
    let magnitude = log_of_twice_or(x, aten.log1p(x + x * x / (1 + circle.sqrt(1 + x * x))))
    => select(input < 0, -magnitude, magnitude)

    example aten.asinh(f32[2, 3])
    example aten.asinh(within(f32[3], -1e30, 1e30))
}

rule acosh {
    aten.acosh(x) => log_of_twice_or(as_float(x), aten.log1p((x - 1.0) + aten.sqrt(x - 1.0) * aten.sqrt(x + 1.0)))
    example aten.acosh(within(f32[2, 3], 1, 5))
    example aten.acosh(within(u8[3], 1, 5))
}

rule atanh {
    aten.atanh(x) => (aten.log1p(x) - aten.log1p(-as_float(x))) * 0.5
    example aten.atanh(within(f32[2, 3], -0.9, 0.9))
}
