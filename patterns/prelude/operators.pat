// What arithmetic means when an operand is a tensor.

/// `a + b`.
#[operator("+")]
def plus(a: operand, b: operand) = if is_tensor(a) or is_tensor(b) then aten.add.Tensor(a, b) else a + b

/// `a - b`.
#[operator("-")]
def minus(a: operand, b: operand) = if is_tensor(a) or is_tensor(b) then aten.sub.Tensor(a, b) else a - b

/// `a * b`.
#[operator("*")]
def times(a: operand, b: operand) = if is_tensor(a) or is_tensor(b) then aten.mul.Tensor(a, b) else a * b

/// `a / b`, which never truncates.
#[operator("/")]
def over(a: operand, b: operand) = if is_tensor(a) or is_tensor(b) then aten.div.Tensor(a, b) else a / b

/// `-a`.
#[operator("-")]
def negated(a: operand) = if is_tensor(a) then aten.neg(a) else -a

/// `a < b`, and `b > a`.
#[operator("<")]
def below(a: operand, b: operand) =
    if is_tensor(a) then (if is_tensor(b) then aten.lt.Tensor(a, b) else aten.lt.Scalar(a, b))
    else if is_tensor(b) then aten.gt.Scalar(b, a)
    else a < b

/// `a <= b`, and `b >= a`.
#[operator("<=")]
def at_most(a: operand, b: operand) =
    if is_tensor(a) then (if is_tensor(b) then aten.le.Tensor(a, b) else aten.le.Scalar(a, b))
    else if is_tensor(b) then aten.ge.Scalar(b, a)
    else a <= b

/// Elementwise `==`.
def equal(a: tensor, b: operand) = if is_tensor(b) then aten.eq.Tensor(a, b) else aten.eq.Scalar(a, b)

/// Elementwise `if`.
def select(condition: tensor, a: operand, b: operand) {
    let t = promote(a, b)
    => circle.select_v2(condition, to(a, t), to(b, t))
}
