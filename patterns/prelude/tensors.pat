// Making tensors, and changing their types and layouts.

/// A result that Circle cannot express. It is an error only if something still uses it at the end.
#[primitive]
#[stands_in]
op core.unsupported(why: str, like: type) { => like }

/// A run-time size as a tensor of i32 or i64, which the `sizes` stage computes.
#[primitive]
op core.size(size: int, t: dtype = i32) {
    where t != bool else "a size is a number"
    => t[]
}

/// How `legalize` rules are shown each output of a graph, last of all. It never stays in the graph.
#[primitive]
op core.output(input: tensor, index: int) { => input.type }

/// Whether `t` is neither a float nor bool.
def is_integer(t: dtype) = not is_float(t) and t != bool

/// The dtype that a float function gives: integers become f32.
def floating(t: dtype) = if is_float(t) then t else f32

/// `x` in the dtype `t`, with no operator if it has it already.
def cast(x: tensor, t: dtype) = if x.dtype == t then x else circle.cast(x, t)

/// A run-time size as a number, which unlike the size of an axis may be beyond i32.
def size_as(n: int, t: dtype) =
    cast(core.size(n, if t == i32 or proved(abs(n) <= limits(i32)[1]) then i32 else i64), t)

/// A tensor of one repeated number. The number and the shape may be run-time sizes.
def filled(value: scalar, t: type) {
    let one = if known(value) then constant(value, t.dtype[]) else size_as(int(value), t.dtype)
    => if known(value) and known(t) then constant(value, t)
       else if t.rank == 0 then one
       else circle.broadcast_to(one, t.shape)
}

/// A tensor or a Python number, as a tensor of dtype `t`.
def to(v: operand, t: dtype) = if is_tensor(v) then cast(v, t) else filled(v, t[])

/// An NCHW image with its channels last.
def nhwc(x: tensor) = circle.transpose(x, [0, 2, 3, 1])

/// An NHWC image with its channels first.
def nchw(x: tensor) = circle.transpose(x, [0, 3, 1, 2])

/// `x` with leading axes of size 1 up to `rank`, as broadcasting reads it.
def lifted(x: tensor, rank: int) = circle.reshape(x, [..ones(rank - x.rank), ..x.shape])

/// `x` in the layout `p`. One that broadcasts the same in any layout stays as it is.
def into(x: tensor, p: int[]) =
    if x.rank == len(p) then circle.transpose(x, p)
    else if proved(numel(x) == 1) then x
    else circle.transpose(lifted(x, len(p)), p)

/// Undoes `into`.
def back(y: tensor, p: int[]) = circle.transpose(y, inverse(p))

/// An input of that type, to give a name to.
test def input(x: tensor) = x
