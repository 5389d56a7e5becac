// Sums, products and signs, with PyTorch's type promotion.

stage lower

/// Circle has no arithmetic on bool, so that is computed as an integer.
pub def numeric(t: dtype) = if t == bool then i32 else t

pub def as_number(x: tensor) = cast(x, numeric(x.dtype))
pub def as_float(x: tensor) = cast(x, floating(x.dtype))
def is_unsigned(t: dtype) = t == bool or limits(t)[0] == 0

/// `v` times `factor`, as a tensor of dtype `t`.
pub def scaled(v: operand, factor: scalar, t: dtype) =
    if proved(factor == 1) then to(v, t) else circle.mul(to(v, t), to(factor, t))

for [A, C] in [[aten.add.Tensor, circle.add], [aten.add.Scalar, circle.add],
               [aten.sub.Tensor, circle.sub], [aten.sub.Scalar, circle.sub]] {
    rule with_alpha {
        A(a, b, alpha)
        let t = promote(a, b)
        => cast(C(to(a, numeric(t)), scaled(b, alpha, numeric(t))), t)

        example A(i32[2, 3], 0.5)
        example A(i64[$n], $n, alpha: 2)
    }
}

rule rsub {
    aten.rsub.Tensor(a, b, alpha) => aten.sub.Tensor(b, a, alpha)
    example aten.rsub.Tensor(f32[2, 3], i32[3], alpha: 2)
}

for A in [aten.mul.Tensor, aten.mul.Scalar] {
    rule mul {
        A(a, b)
        let t = promote(a, b)
        => if t == bool then circle.logical_and(to(a, t), to(b, t)) else circle.mul(to(a, t), to(b, t))

        example A(i32[2, 3], 0.5)
        example A(bool[4], true)
    }
}

#[finite]
rule addcmul {
    aten.addcmul(x, a, b, value) => x + scaled(a, value, promote(x, a, b)) * b
    example aten.addcmul(f32[2, 3], f32[3], i32[2, 1], value: 0.5)
}

rule addcdiv {
    aten.addcdiv(x, a, b, value) => x + scaled(a, value, promote(x, a, b)) / b
    example aten.addcdiv(f32[2, 3], f32[3], within(f32[2, 1], 1, 3), value: 0.5)
}

/// Steps from the nearer end, so that both ends are exact.
rule lerp {
    aten.lerp.Tensor(a, b, w)
    let near_start = aten.abs(w) < 0.5
    => select(near_start, a, b) + select(near_start, w, w - 1) * (b - a)

    example aten.lerp.Tensor(f32[2, 3], f32[3], f32[2, 3])
}

rule lerp_scalar {
    aten.lerp.Scalar(a, b, w) => if abs(w) < 0.5 then a + (b - a) * w else b + (b - a) * (w - 1)
    example aten.lerp.Scalar(f32[2, 3], f32[3], 0.25)
    example aten.lerp.Scalar(f32[2, 3], f32[3], 0.75)
}

for [A, factor] in [[aten.deg2rad, PI / 180], [aten.rad2deg, 180 / PI]] {
    rule angle_unit {
        A(x) => x * factor
        example A(i32[3])
    }
}

rule neg {
    aten.neg(x) => circle.neg(x)
    example aten.neg(f32[2, 3])
}

rule abs {
    aten.abs(x) => if is_unsigned(x.dtype) then x else circle.abs(x)
    example aten.abs(f32[2, 3])
    example aten.abs(u8[3])
}

/// Unlike Circle's SIGN, this gives 0 for NaN, as PyTorch does.
rule sign {
    aten.sign(x)
    let positive = cast(x > 0, x.dtype)
    => if is_unsigned(x.dtype) then positive else positive - cast(x < 0, x.dtype)

    example aten.sign(f32[2, 3])
    example aten.sign(bool[3])
}

/// Only its reciprocal tells -0 from 0. The sign of a NaN cannot be read.
rule signbit {
    aten.signbit(x) => if is_float(x.dtype) then x + 1 / x < 0 else x < 0
    example aten.signbit(f32[2, 3])
    example aten.signbit(i32[3])
}

pub def with_sign_of(magnitude: tensor, x: tensor) = select(aten.signbit(x), -magnitude, magnitude)

rule copysign {
    aten.copysign.Tensor(a, b) => with_sign_of(aten.abs(cast(a, floating(promote(a, b)))), b)
    example aten.copysign.Tensor(i32[2, 3], f32[3])
}

rule heaviside {
    aten.heaviside(x, at_zero) => select(equal(x, 0), at_zero, cast(x > 0, x.dtype))
    example aten.heaviside(f32[2, 3], f32[3])
}
