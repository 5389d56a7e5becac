// Tensors of one value, and of evenly spaced ones.

stage lower

rule full {
    aten.full(shape, value, dtype: t) => filled(value, (t ?? promote(value))[..shape])
    example aten.full([2, 3], 7)
    example aten.full([$n, 3], 0.5, dtype: f32)
}

rule full_like {
    aten.full_like(x, value, dtype: t) => filled(value, (t ?? x.dtype)[..x.shape])
    example aten.full_like(i32[2, 3], 0.5, dtype: f32)
}

rule new_full {
    aten.new_full(x, shape, value, dtype: t) => filled(value, (t ?? x.dtype)[..shape])
    example aten.new_full(i32[2], [2, 3], 2.5)
}

for [A, value] in [[aten.zeros, 0], [aten.ones, 1]] {
    rule uniform_tensor {
        A(shape, dtype: t) => filled(value, (t ?? f32)[..shape])
        example A([2, 3])
    }
}

for [A, value] in [[aten.zeros_like, 0], [aten.ones_like, 1]] {
    rule uniform_like {
        A(x, dtype: t) => aten.full_like(x, value, dtype: t)
        example A(f32[$n, 3], dtype: bool)
    }
}

for [A, value] in [[aten.new_zeros, 0], [aten.new_ones, 1]] {
    rule new_uniform {
        A(x, shape, dtype: t) => aten.new_full(x, shape, value, dtype: t)
        example A(i32[2], [2, 3])
    }
}

/// PyTorch leaves the contents of an empty tensor open. Here, and in the next four rules, they are zeros.
rule empty {
    aten.empty.memory_format(shape, dtype: t) => aten.zeros(shape, dtype: t)
    example aten.empty.memory_format([2, 3])
}

rule empty_like {
    aten.empty_like(x, dtype: t) => aten.zeros_like(x, dtype: t)
    example aten.empty_like(f32[2, 3])
}

rule new_empty {
    aten.new_empty(x, shape, dtype: t) => aten.new_zeros(x, shape, dtype: t)
    example aten.new_empty(i32[2], [2, 3])
}

for A in [aten.empty_strided, aten.empty_permuted] {
    rule empty_with_layout {
        A(shape, _, dtype: t) => aten.zeros(shape, dtype: t)
        example A([2, 3], [1, 0])
    }
}

rule new_empty_strided {
    aten.new_empty_strided(x, shape, _, dtype: t) => aten.new_zeros(x, shape, dtype: t)
    example aten.new_empty_strided(f32[2], [2, 3], [3, 1])
}

rule scalar_tensor {
    aten.scalar_tensor(value, dtype: t) => to(value, t ?? f32)
    example aten.scalar_tensor(2)
}

rule fill {
    aten.fill.Scalar(x, value) => filled(value, x.type)
    example aten.fill.Scalar(f32[2, 3], -2.5)
}

rule fill_tensor {
    aten.fill.Tensor(x, value) => aten.copy(x, value)
    example aten.fill.Tensor(f32[2, 3], i64[])
}

rule zero {
    aten.zero(x) => filled(0, x.type)
    example aten.zero(f32[2, 3])
}

rule arange_to {
    aten.arange(end, dtype: t) => aten.arange.start_step(0, end, dtype: t)
    example aten.arange(4)
}

rule arange_between {
    aten.arange.start(start, end, dtype: t) => aten.arange.start_step(start, end, dtype: t)
    example aten.arange.start(0.5, 4)
}

rule arange_at_run_time {
    aten.arange.start_step(start, end, step, dtype: t)
    where not known([start, end, step])
    where all([not known(n) or n == floor(n) for n in [start, end, step]])
        else "with a run-time size, its bounds and step must be whole numbers"
    => cast(circle.range(int(start), int(end), int(step)), t ?? promote(start, end, step))

    example aten.arange.start_step(0, $n)
    example aten.arange.start_step($n, 0, -2, dtype: f32)
    reject  aten.arange.start_step(0, 4)
}

/// An integer result truncates the start and the step, not each element.
rule arange {
    aten.arange.start_step(start, end, step, dtype: dtype)
    let t = dtype ?? promote(start, end, step)
    let count = if t == i64 then ceil((int(end) - int(start)) / int(step)) else ceil((end - start) / step)
    => constant([if is_float(t) then start + i * step else int(start) + i * int(step) for i in range(count)],
                t[count])

    example aten.arange.start_step(7, -2, -3)
    example aten.arange.start_step(0, 1, 0.3)
    example aten.arange.start_step(0.5, 4.5, 1.5, dtype: i64)
    example aten.arange.start_step(0.5, 4, dtype: i32)
}

/// Each half counts from its own end, so that both ends are exact.
def evenly_spaced(start: float, end: float, count: int) {
    let step = (end - start) / max(count - 1, 1)
    => [if i == 0 or i < div(count, 2) then start + step * i else end - step * (count - 1 - i)
        for i in range(count)]
}

/// The same, where an end or the count is not known until the model runs.
def interpolated(start: operand, end: operand, count: int, t: dtype) {
    where is_float(t) else "integers between run-time ends could round the wrong way"
    => aten.lerp.Tensor(to(start, t), to(end, t), aten.arange(count, dtype: t) / max(count - 1, 1))
}

rule linspace {
    aten.linspace(start, end, count, dtype: dtype)
    let t = dtype ?? f32
    => if not known([start, end, count]) then interpolated(start, end, count, t)
       else constant(evenly_spaced(convert(start, t), convert(end, t), count), t[count])

    example aten.linspace(-1, 1, 5)
    example aten.linspace(0.5, 9, 4, dtype: i64)
    example aten.linspace(0, $n - 1, 4)
}

#[finite]
rule linspace_tensors {
    aten.linspace.Tensor_Tensor(start, end, count, dtype: t) => interpolated(start, end, count, t ?? f32)
    example aten.linspace.Tensor_Tensor(f32[], i64[], 4)
}

#[finite]
rule linspace_from_tensor {
    aten.linspace.Tensor_Scalar(start, end, count, dtype: t) => interpolated(start, end, count, t ?? f32)
    example aten.linspace.Tensor_Scalar(f32[], 3, 4)
}

#[finite]
rule linspace_to_tensor {
    aten.linspace.Scalar_Tensor(start, end, count, dtype: t) => interpolated(start, end, count, t ?? f32)
    example aten.linspace.Scalar_Tensor(0, f32[], 4)
}

rule logspace {
    aten.logspace(start, end, count, base, dtype: t)
    where is_float(t ?? f32) else "PyTorch truncates the ends of an integer logspace"
    => constant([pow(base, n) for n in evenly_spaced(start, end, count)], (t ?? f32)[count])

    example aten.logspace(-1, 2, 4)
    reject  aten.logspace(-1, 2, 3, dtype: i32)
}

rule shape_as_tensor {
    aten._shape_as_tensor(x)
    => if known(x.type) then constant(x.shape, i64[x.rank]) else circle.shape(x, i64)

    example aten._shape_as_tensor(f32[2, 3])
    example aten._shape_as_tensor(f32[$n, 3])
}

rule dim_arange {
    aten._dim_arange(x, dim) => aten.arange(x.shape[dim])
    example aten._dim_arange(f32[2, 3], 1)
}

rule eye {
    aten.eye(n, dtype: t) => aten.eye.m(n, n, dtype: t)
    example aten.eye(3)
}

rule eye_rectangular {
    aten.eye.m(rows, columns, dtype: t) => cast(is_class(aten.arange(rows), columns), t ?? f32)
    example aten.eye.m(2, 3, dtype: i64)
    example aten.eye.m($n, 3)
}

/// Along a new last axis of size `count`, whether `x` is that position.
pub def is_class(x: tensor, count: int) = equal(aten.unsqueeze(x, -1), aten.arange(count, dtype: x.dtype))

rule one_hot {
    aten.one_hot(x, count)
    where count >= 0 else "its shape depends on the data; give num_classes"
    => cast(is_class(x, count), i64)

    example aten.one_hot(within(i64[2, 3], 0, 3), 4)
}

/// The window `a - b * cos(2π i / n)`. A periodic one lacks its last point.
rule cosine_window {
    aten.hamming_window.periodic_alpha_beta(n, periodic, a, b, dtype: t)
    let period = if periodic then n else n - 1
    => if n <= 1 then aten.ones([n], dtype: t)
       else a - b * circle.cos(aten.arange(n, dtype: t ?? f32) * (2 * PI / period))

    example aten.hamming_window.periodic_alpha_beta(5, false, 0.6, 0.4)
    example aten.hamming_window.periodic_alpha_beta(1, true, 0.6, 0.4)
}

for [A, WithPeriodic, a] in [[aten.hann_window, aten.hann_window.periodic, 0.5],
                             [aten.hamming_window, aten.hamming_window.periodic, 0.54]] {
    rule periodic_window {
        A(n, dtype: t) => WithPeriodic(n, true, dtype: t)
        example A(4)
    }

    rule window {
        WithPeriodic(n, periodic, dtype: t)
        => aten.hamming_window.periodic_alpha_beta(n, periodic, a, 1 - a, dtype: t)

        example WithPeriodic(4, false)
    }
}

/// Unlike `arange`, it includes its end.
rule range_with_step {
    aten.range.step(start, end, step, dtype: t)
    where is_float(t ?? f32) or all([n == int(n) for n in [start, end, step]])
        else "PyTorch truncates the bounds of an integer range"
    let count = int((end - start) / step + 1)
    => constant([start + i * step for i in range(count)], (t ?? f32)[count])

    example aten.range.step(1, 4, 1.5)
    reject  aten.range.step(3, 4, 1.5, dtype: i32)
}

rule range {
    aten.range(start, end, dtype: t) => aten.range.step(start, end, dtype: t)
    example aten.range(1, 4)
}
