// What changes nothing at inference, so that a pattern of several operators need not look past it.
stage tidy

for A in [aten.dropout, aten.feature_dropout, aten.alpha_dropout, aten.feature_alpha_dropout] {
    rule idle_dropout {
        A(x, p, train)
        where not train or p == 0
        => x

        example A(f32[2, 3], 0.5, false)
        reject  A(f32[2, 3], 0.5, true)
    }
}

for A in [aten.clone, aten.alias, aten.detach, aten.contiguous] {
    /// The reader has already turned each write into a new value, so a copy is as good as its source.
    rule idle_copy {
        A(x) => x

        example A(f32[2, 3])
    }
}

/// The exporter can record a norm over an axis of size 1 with that axis kept.
def is_misrecorded_norm(y: tensor) =
    y is (aten.linalg_vector_norm(x, keepdim: false, ..) | aten.linalg_norm(x, keepdim: false, ..)
          | aten.norm.ScalarOpt_dim(x, keepdim: false, ..)) and y.rank == x.rank

def first_operand(y: tensor) = if y is any Op(x, ..others) then x else y

/// Whether `x` closely follows such a norm, so that its recorded shape may not be the true one.
def has_doubtful_shape(x: tensor) =
    any([proved(n == 1) for n in x.shape])
    and any([is_misrecorded_norm(y) for y in [x, ..scan y = x for _ in range(8) then first_operand(y)]])

for A in [aten.view, aten.view_copy, aten._unsafe_view, aten.reshape, aten.expand, aten.expand_copy] {
    rule idle_reshape {
        out @ A(x, ..)
        where out.shape == x.shape and not has_doubtful_shape(x)
        => x

        example A(f32[$n, 3], [-1, 3])
        reject  A(f32[3], [1, 3])
    }
}

rule idle_view {
    out @ (aten.view_as(x, _) | aten.reshape_as(x, _) | aten.flatten.using_ints(x, ..) | aten.squeeze.dim(x, _))
    where out.shape == x.shape and not has_doubtful_shape(x)
    => x

    example aten.view_as(f32[2, 3], i32[2, 3])
    example aten.reshape_as(f32[2, 3], i32[2, 3])
    example aten.flatten.using_ints(f32[2, 3], 1)
    example aten.squeeze.dim(f32[2, 3], 0)
    reject  aten.squeeze.dim(f32[1, 3], 0)
}
