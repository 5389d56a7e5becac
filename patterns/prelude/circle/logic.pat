// Comparisons, logic and choices.

/// The type of an elementwise result of two conditions.
def logical_type(a: tensor, b: tensor) {
    where a.dtype == bool else "the operands must be bool"
    => bool[..elementwise_shape(a, b)]
}

/// The type of an elementwise comparison of two numbers.
def ordering_type(a: tensor, b: tensor) {
    where a.dtype != bool else "Circle does not order bool"
    => bool[..elementwise_shape(a, b)]
}

/// a == b.
#[circle(EQUAL, EqualOptions)]
#[commutative]
#[elementwise]
op circle.equal(a: tensor, b: tensor) { => bool[..elementwise_shape(a, b)] }

/// a != b.
#[circle(NOT_EQUAL, NotEqualOptions)]
#[commutative]
#[elementwise]
op circle.not_equal(a: tensor, b: tensor) { => bool[..elementwise_shape(a, b)] }

/// a < b.
#[circle(LESS, LessOptions)]
#[elementwise]
op circle.less(a: tensor, b: tensor) { => ordering_type(a, b) }

/// a <= b.
#[circle(LESS_EQUAL, LessEqualOptions)]
#[elementwise]
op circle.less_equal(a: tensor, b: tensor) { => ordering_type(a, b) }

/// a > b.
#[circle(GREATER, GreaterOptions)]
#[elementwise]
op circle.greater(a: tensor, b: tensor) { => ordering_type(a, b) }

/// a >= b.
#[circle(GREATER_EQUAL, GreaterEqualOptions)]
#[elementwise]
op circle.greater_equal(a: tensor, b: tensor) { => ordering_type(a, b) }

/// a and b.
#[circle(LOGICAL_AND, LogicalAndOptions)]
#[commutative]
#[elementwise]
op circle.logical_and(a: tensor, b: tensor) { => logical_type(a, b) }

/// a or b.
#[circle(LOGICAL_OR, LogicalOrOptions)]
#[commutative]
#[elementwise]
op circle.logical_or(a: tensor, b: tensor) { => logical_type(a, b) }

/// not input.
#[circle(LOGICAL_NOT, LogicalNotOptions)]
#[elementwise]
op circle.logical_not(input: tensor) { => logical_type(input, input) }

/// The exclusive or of the bits of two integers.
#[circle(BITWISE_XOR, BitwiseXorOptions)]
#[commutative]
#[elementwise]
op circle.bitwise_xor(a: tensor, b: tensor) {
    where not is_real_valued(a.dtype) else "the operands must be integers"
    => arithmetic_type(a, b, none)
}

/// a shifted right by b bits, keeping its sign.
#[circle(RIGHT_SHIFT, RightShiftOptions)]
#[elementwise]
op circle.right_shift(a: tensor, b: tensor) {
    where not is_real_valued(a.dtype) else "the operands must be integers"
    => arithmetic_type(a, b, none)
}

/// a where the condition holds, and b elsewhere. All three broadcast.
#[circle(SELECT_V2, SelectV2Options)]
#[elementwise]
op circle.select_v2(condition: tensor, a: tensor, b: tensor) {
    where condition.dtype == bool else "the condition must be bool"
    where a.dtype == b.dtype else "the operands' dtypes differ"
    => moved_dtype(a)[..broadcast(condition.shape, a.shape, b.shape)]
}

/// `select_v2` on three tensors of one shape.
#[circle(SELECT, SelectOptions)]
#[elementwise]
op circle.select(condition: tensor, a: tensor, b: tensor) {
    where condition.dtype == bool else "the condition must be bool"
    where a.dtype == b.dtype else "the operands' dtypes differ"
    where maybe(condition.shape == a.shape and a.shape == b.shape) else "the shapes differ"
    => a.type
}
