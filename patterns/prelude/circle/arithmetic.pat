// Elementwise arithmetic. Two operands broadcast as in NumPy.

/// The type of an elementwise result of two numbers.
def arithmetic_type(a: tensor, b: tensor, out: dtype?) {
    where a.dtype != bool else "Circle has no arithmetic on bool"
    => computed_dtype(a, out)[..elementwise_shape(a, b)]
}

/// The type of a function of one number, applied to each element.
def number_function_type(input: tensor, out: dtype?) {
    where input.dtype != bool else "Circle has no arithmetic on bool"
    => computed_dtype(input, out)[..input.shape]
}

/// a + b.
#[circle(ADD, AddOptions)]
#[commutative]
#[elementwise]
op circle.add(
    a: tensor,
    b: tensor,
    #[field(fused_activation_function)] act: "NONE" | "RELU" | "RELU_N1_TO_1" | "RELU6" = "NONE",
    #[result] out: dtype? = none,
) {
    => arithmetic_type(a, b, out)
}

/// a - b.
#[circle(SUB, SubOptions)]
#[elementwise]
op circle.sub(
    a: tensor,
    b: tensor,
    #[field(fused_activation_function)] act: "NONE" | "RELU" | "RELU_N1_TO_1" | "RELU6" = "NONE",
    #[result] out: dtype? = none,
) {
    => arithmetic_type(a, b, out)
}

/// a * b.
#[circle(MUL, MulOptions)]
#[commutative]
#[elementwise]
op circle.mul(
    a: tensor,
    b: tensor,
    #[field(fused_activation_function)] act: "NONE" | "RELU" | "RELU_N1_TO_1" | "RELU6" = "NONE",
    #[result] out: dtype? = none,
) {
    => arithmetic_type(a, b, out)
}

/// a / b. Integers round towards zero.
#[circle(DIV, DivOptions)]
#[elementwise]
op circle.div(
    a: tensor,
    b: tensor,
    #[field(fused_activation_function)] act: "NONE" | "RELU" | "RELU_N1_TO_1" | "RELU6" = "NONE",
    #[result] out: dtype? = none,
) {
    => arithmetic_type(a, b, out)
}

/// a to the power of b.
#[circle(POW, PowOptions)]
#[elementwise]
op circle.pow(a: tensor, b: tensor) { => arithmetic_type(a, b, none) }

/// The greater of a and b.
#[circle(MAXIMUM, MaximumMinimumOptions)]
#[commutative]
#[elementwise]
op circle.maximum(a: tensor, b: tensor, #[result] out: dtype? = none) {
    => arithmetic_type(a, b, out)
}

/// The lesser of a and b.
#[circle(MINIMUM, MaximumMinimumOptions)]
#[commutative]
#[elementwise]
op circle.minimum(a: tensor, b: tensor, #[result] out: dtype? = none) {
    => arithmetic_type(a, b, out)
}

/// (a - b) squared.
#[circle(SQUARED_DIFFERENCE, SquaredDifferenceOptions)]
#[commutative]
#[elementwise]
op circle.squared_difference(a: tensor, b: tensor, #[result] out: dtype? = none) {
    => arithmetic_type(a, b, out)
}

/// a / b, rounded down.
#[circle(FLOOR_DIV, FloorDivOptions)]
#[elementwise]
op circle.floor_div(a: tensor, b: tensor) { => arithmetic_type(a, b, none) }

/// The remainder of a / b, with the sign of b.
#[circle(FLOOR_MOD, FloorModOptions)]
#[elementwise]
op circle.floor_mod(a: tensor, b: tensor) { => arithmetic_type(a, b, none) }

/// The angle of the point (b, a). The operands do not broadcast.
#[circle(ATAN2, ATan2Options)]
#[elementwise]
op circle.atan2(a: tensor, b: tensor) {
    where is_float(a.dtype) else "the operands must be float"
    where a.dtype == b.dtype and maybe(a.shape == b.shape) else "the operands' types differ"
    => a.type
}

/// The sum of tensors of one type.
#[circle(ADD_N, AddNOptions)]
#[elementwise]
op circle.add_n(inputs: tensor[]) {
    where len(inputs) >= 2 else "it takes at least two operands"
    where all([x.dtype == inputs[0].dtype and maybe(x.shape == inputs[0].shape) for x in inputs])
        else "the operands' types differ"
    => number_function_type(inputs[0], none)
}

/// The absolute value.
#[circle(ABS, AbsOptions)]
#[elementwise]
op circle.abs(input: tensor, #[result] out: dtype? = none) { => number_function_type(input, out) }

/// The negation.
#[circle(NEG, NegOptions)]
#[elementwise]
op circle.neg(input: tensor) { => number_function_type(input, none) }

/// -1, 0 or 1.
#[circle(SIGN, SignOptions)]
#[elementwise]
op circle.sign(input: tensor) { => number_function_type(input, none) }

/// The square.
#[circle(SQUARE, SquareOptions)]
#[elementwise]
op circle.square(input: tensor) { => number_function_type(input, none) }

/// The exponential.
#[circle(EXP, ExpOptions)]
#[elementwise]
op circle.exp(input: tensor, #[result] out: dtype? = none) { => real_function_type(input, out) }

/// The natural logarithm.
#[circle(LOG)]
#[elementwise]
op circle.log(input: tensor, #[result] out: dtype? = none) { => real_function_type(input, out) }

/// The square root.
#[circle(SQRT)]
#[elementwise]
op circle.sqrt(input: tensor, #[result] out: dtype? = none) { => real_function_type(input, out) }

/// 1 / sqrt(input).
#[circle(RSQRT)]
#[elementwise]
op circle.rsqrt(input: tensor, #[result] out: dtype? = none) { => real_function_type(input, out) }

/// The sine.
#[circle(SIN)]
#[elementwise]
op circle.sin(input: tensor) { => real_function_type(input, none) }

/// The cosine.
#[circle(COS, CosOptions)]
#[elementwise]
op circle.cos(input: tensor) { => real_function_type(input, none) }

/// Rounds down.
#[circle(FLOOR)]
#[elementwise]
op circle.floor(input: tensor) { => real_function_type(input, none) }

/// Rounds up.
#[circle(CEIL)]
#[elementwise]
op circle.ceil(input: tensor) { => real_function_type(input, none) }

/// Rounds to the nearest integer, halves to the even one.
#[circle(ROUND)]
#[elementwise]
op circle.round(input: tensor) { => real_function_type(input, none) }
