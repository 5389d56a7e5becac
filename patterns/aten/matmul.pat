// Core ATen flattens the operands of a product, and restores the axes afterwards. Circle needs neither.
stage aten

/// Whether `x` is the rows of a result of that shape, before they are multiplied by `w`.
def has_rows_of(x: tensor, w: tensor, shape: int[]) =
    x.shape == [..shape[:-1], w.shape[0]] and shape[-1:] == w.shape[1:]

rule addmm_keeps_axes {
    out @ aten.view(aten.addmm(b, shared aten.view(x, _), w), _)
    where has_rows_of(x, w, out.shape) and b.rank <= 1
    => aten.linear(x, aten.t(w), b)

    example aten.view(aten.addmm(f32[3], aten.view(f32[2, $n, 4], [-1, 4]), f32[4, 3]), [2, $n, 3])
    reject  aten.view(aten.addmm(f32[3], aten.view(f32[2, 5, 4], [-1, 4]), f32[4, 3]), [5, 2, 3])
}

rule mm_keeps_axes {
    out @ aten.view(aten.mm(shared aten.view(x, _), w), _)
    where has_rows_of(x, w, out.shape)
    => aten.matmul(x, w)

    example aten.view(aten.mm(aten.view(f32[2, 5, 4], [-1, 4]), f32[4, 3]), [2, 5, 3])
}

rule bmm_keeps_axes {
    out @ aten.view(aten.bmm(left @ shared aten.view(a, _), right @ shared aten.view(b, _)), _)
    let [..stack, rows, columns] = out.shape
    where a.shape == [..stack, ..left.shape[1:]] and b.shape == [..stack, ..right.shape[1:]]
    where [rows, columns] == [left.shape[1], right.shape[2]]
    => aten.matmul(a, b)

    example some_flat_product(f32[2, 3, 4, 5], f32[2, 3, 5, 2])
    reject  some_flat_product(f32[2, 3, 4, 5], f32[3, 2, 5, 2])
}

test def some_flat_product(a: tensor, b: tensor) =
    aten.view(aten.bmm(aten.view(a, [6, 4, 5]), aten.view(b, [6, 5, 2])), [2, 3, 4, 2])
