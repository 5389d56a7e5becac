stage simplify

rule abs_of_negation {
    circle.abs(circle.neg(x)) where is_float(x.dtype) => circle.abs(x)
    example circle.abs(circle.neg(f32[2, 3]))
}

rule relu_of_relu {
    circle.relu(y @ circle.relu(_)) => y
    example circle.relu(circle.relu(f32[2, 3]))
}

rule sub_of_negation {
    circle.sub(a, circle.neg(b), act) where is_float(a.dtype) => circle.add(a, b, act)
    example circle.sub(f32[2, 3], circle.neg(f32[3]))
}

rule not_less_on_integers {
    circle.logical_not(circle.less(a, b)) where is_index_dtype(a.dtype) => circle.greater_equal(a, b)
    example circle.logical_not(circle.less(i32[2, 3], i32[3]))
}

rule de_morgan {
    circle.logical_and(circle.logical_not(a), circle.logical_not(b)) => circle.logical_not(circle.logical_or(a, b))
    example circle.logical_and(circle.logical_not(bool[2, 3]), circle.logical_not(bool[3]))
}

rule reshapes_merge {
    circle.reshape(circle.reshape(x, _), shape) => circle.reshape(x, shape)
    example circle.reshape(circle.reshape(f32[2, 6], [3, 4]), [12])
}

rule floor_of_ceil {
    circle.floor(y @ circle.ceil(_)) => y
    example circle.floor(circle.ceil(f32[3]))
}

#[rounds]
#[finite]
rule exponentials_merge {
    circle.mul(circle.exp(a), circle.exp(b)) => circle.exp(a + b)
    example circle.mul(circle.exp(f32[3]), circle.exp(f32[3]))
}

#[within(1e-3)]
rule gelu_by_tanh {
    circle.gelu(x, approximate: false) => circle.gelu(x, approximate: true)
    example circle.gelu(f32[8])
}

stage aten

rule doubled {
    aten.add.Tensor(x, x) where is_tensor(x) and is_float(x.dtype) => x * 2
    example [x + x for x in [input(f32[3])]][0]
}

rule flips_cancel {
    aten.flip(aten.flip(x, dims), dims) => x
    example aten.flip(aten.flip(f32[2, 3], [1]), [1])
}

stage lower

rule silu_spelt_out {
    aten.silu(x) where is_float(x.dtype) => x * circle.logistic(x)
    example aten.silu(f32[4])
}

rule sigmoid_by_tanh {
    aten.sigmoid(x) where is_float(x.dtype) => circle.tanh(x * 0.5) * 0.5 + 0.5
    example aten.sigmoid(f32[4])
}

stage aten

#[rounds]
rule swish_in_one_module {
    out @ aten.mul.Tensor(x, aten.sigmoid(x)) where in_module(out, "layers.0.*") => aten.silu(x)
    example made_in([x * aten.sigmoid(x) for x in [input(f32[3])]][0], "layers.0.mlp")
}
