// Other names and overloads of elementwise operators.

#[group(lower.synonyms)]
stage lower

for [Synonym, A] in [
    [aten.absolute, aten.abs], [aten.negative, aten.neg], [aten.sgn, aten.sign], [aten.fix, aten.trunc],
    [aten.arcsin, aten.asin], [aten.arccos, aten.acos], [aten.arctan, aten.atan],
    [aten.arcsinh, aten.asinh], [aten.arctanh, aten.atanh],
    [aten.special_erf, aten.erf], [aten.special_erfc, aten.erfc], [aten.special_erfinv, aten.erfinv],
    [aten.special_exp2, aten.exp2], [aten.special_expm1, aten.expm1], [aten.special_log1p, aten.log1p],
    [aten.special_expit, aten.sigmoid], [aten.special_logit, aten.logit], [aten.special_sinc, aten.sinc],
    [aten.special_round, aten.round.decimals], [aten.special_gammaln, aten.lgamma],
    [aten.special_digamma, aten.digamma], [aten.special_psi, aten.digamma],
] {
    rule unary_synonym {
        Synonym(x, ..rest) => A(x, ..rest)
        example Synonym(within(f32[3], 0.1, 0.9))
    }
}

rule arccosh {
    aten.arccosh(x) => aten.acosh(x)
    example aten.arccosh(within(f32[3], 1, 5))
}

for [Synonym, A] in [
    [aten.subtract.Tensor, aten.sub.Tensor], [aten.multiply.Tensor, aten.mul.Tensor],
    [aten.divide.Tensor, aten.div.Tensor], [aten.true_divide.Tensor, aten.div.Tensor],
    [aten.greater.Tensor, aten.gt.Tensor], [aten.greater_equal.Tensor, aten.ge.Tensor],
    [aten.less.Tensor, aten.lt.Tensor], [aten.less_equal.Tensor, aten.le.Tensor],
    [aten.not_equal.Tensor, aten.ne.Tensor],
    [aten.max.other, aten.maximum], [aten.clamp_min.Tensor, aten.maximum],
    [aten.min.other, aten.minimum], [aten.clamp_max.Tensor, aten.minimum],
    [aten.clip.Tensor, aten.clamp.Tensor], [aten.arctan2, aten.atan2],
    [aten.special_xlogy, aten.xlogy.Tensor],
    [aten.__and__.Tensor, aten.bitwise_and.Tensor], [aten.__or__.Tensor, aten.bitwise_or.Tensor],
    [aten.__xor__.Tensor, aten.bitwise_xor.Tensor],
    [aten.__lshift__.Tensor, aten.bitwise_left_shift.Tensor],
    [aten.__rshift__.Tensor, aten.bitwise_right_shift.Tensor],
] {
    rule binary_synonym {
        Synonym(a, b, ..rest) => A(a, b, ..rest)
        example Synonym(i32[2, 3], within(i32[3], 1, 4))
    }
}

for [Synonym, A] in [
    [aten.subtract.Scalar, aten.sub.Scalar], [aten.multiply.Scalar, aten.mul.Scalar],
    [aten.div.Scalar, aten.div.Tensor], [aten.divide.Scalar, aten.div.Tensor],
    [aten.true_divide.Scalar, aten.div.Tensor], [aten.floor_divide.Scalar, aten.floor_divide],
    [aten.greater.Scalar, aten.gt.Scalar], [aten.greater_equal.Scalar, aten.ge.Scalar],
    [aten.less.Scalar, aten.lt.Scalar], [aten.less_equal.Scalar, aten.le.Scalar],
    [aten.not_equal.Scalar, aten.ne.Scalar], [aten.rsub.Scalar, aten.rsub.Tensor], [aten.clip, aten.clamp],
    [aten.special_xlogy.other_scalar, aten.xlogy.Scalar_Other],
    [aten.__and__.Scalar, aten.bitwise_and.Scalar], [aten.__or__.Scalar, aten.bitwise_or.Scalar],
    [aten.__xor__.Scalar, aten.bitwise_xor.Scalar],
    [aten.__lshift__.Scalar, aten.bitwise_left_shift.Tensor_Scalar],
    [aten.__rshift__.Scalar, aten.bitwise_right_shift.Tensor_Scalar],
] {
    rule scalar_synonym {
        Synonym(a, b, ..rest) => A(a, b, ..rest)
        example Synonym(i32[2, 3], 2)
    }
}

for Synonym in [aten.div.Scalar_mode, aten.divide.Scalar_mode, aten.divide.Tensor_mode] {
    rule div_mode_synonym {
        Synonym(a, b, mode) => aten.div.Tensor_mode(a, b, mode)
        example Synonym(i32[2, 3], 2, "floor")
    }
}

for [A, OnTensors] in [
    [aten.eq.Scalar, aten.eq.Tensor], [aten.ne.Scalar, aten.ne.Tensor],
    [aten.lt.Scalar, aten.lt.Tensor], [aten.le.Scalar, aten.le.Tensor],
    [aten.gt.Scalar, aten.gt.Tensor], [aten.ge.Scalar, aten.ge.Tensor],
    [aten.remainder.Scalar, aten.remainder.Tensor], [aten.fmod.Scalar, aten.fmod.Tensor],
    [aten.bitwise_and.Scalar, aten.bitwise_and.Tensor], [aten.bitwise_or.Scalar, aten.bitwise_or.Tensor],
    [aten.bitwise_xor.Scalar, aten.bitwise_xor.Tensor],
    [aten.bitwise_left_shift.Tensor_Scalar, aten.bitwise_left_shift.Tensor],
    [aten.bitwise_right_shift.Tensor_Scalar, aten.bitwise_right_shift.Tensor],
] {
    /// The number becomes a tensor of the promoted dtype.
    rule number_second {
        A(x, n) => OnTensors(x, to(n, promote(x, n)))
        example A(within(i32[2, 3], -9, 9), 2)
        example A(within(u8[3], 40, 48), 300)
    }
}

for [A, OnTensors] in [
    [aten.remainder.Scalar_Tensor, aten.remainder.Tensor], [aten.pow.Scalar, aten.pow.Tensor_Tensor],
    [aten.bitwise_and.Scalar_Tensor, aten.bitwise_and.Tensor],
    [aten.bitwise_or.Scalar_Tensor, aten.bitwise_or.Tensor],
    [aten.bitwise_xor.Scalar_Tensor, aten.bitwise_xor.Tensor],
    [aten.bitwise_left_shift.Scalar_Tensor, aten.bitwise_left_shift.Tensor],
    [aten.bitwise_right_shift.Scalar_Tensor, aten.bitwise_right_shift.Tensor],
] {
    rule number_first {
        A(n, x) => OnTensors(to(n, promote(n, x)), x)
        example A(5, within(i32[2, 3], 1, 4))
    }
}

for [A, OnTensors] in [[aten.copysign.Scalar, aten.copysign.Tensor],
                       [aten.xlogy.Scalar_Other, aten.xlogy.Tensor],
                       [aten.special_xlog1py.other_scalar, aten.special_xlog1py]] {
    /// A float function takes the number as a float, so that it cannot wrap in the tensor's dtype.
    rule float_second {
        A(x, n) => OnTensors(x, to(n, floating(x.dtype)))
        example A(u8[3], 300)
    }
}

for [A, OnTensors] in [[aten.xlogy.Scalar_Self, aten.xlogy.Tensor],
                       [aten.special_xlogy.self_scalar, aten.xlogy.Tensor],
                       [aten.special_xlog1py.self_scalar, aten.special_xlog1py]] {
    rule float_first {
        A(n, x) => OnTensors(to(n, floating(x.dtype)), x)
        example A(-3, within(u8[3], 1, 4))
    }
}
