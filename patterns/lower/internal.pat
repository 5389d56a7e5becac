// Operators that PyTorch's own layers and passes call in place of public ones.

stage lower

#[finite]
rule add_relu {
    aten._add_relu.Tensor(a, b, alpha) => aten.relu(aten.add.Tensor(a, b, alpha))
    example aten._add_relu.Tensor(f32[2, 3], f32[3], alpha: 2)
}

#[finite]
rule add_number_relu {
    aten._add_relu.Scalar(a, b, alpha) => aten.relu(aten.add.Scalar(a, b, alpha))
    example aten._add_relu.Scalar(f32[2, 3], 0.5)
}

/// As on the CPU, the GELU is the exact one.
#[finite]
rule addmm_activation {
    aten._addmm_activation(x, a, b, beta, alpha, use_gelu)
    let y = aten.addmm(x, a, b, beta, alpha)
    => if use_gelu then aten.gelu(y) else aten.relu(y)

    example aten._addmm_activation(f32[4], f32[2, 3], f32[3, 4])
    example aten._addmm_activation(f32[4], f32[2, 3], f32[3, 4], use_gelu: true)
}

for [Internal, A, t] in [[aten._aminmax, aten.aminmax, f32], [aten._is_all_true, aten.all, bool],
                         [aten._is_any_true, aten.any, bool]] {
    rule internal_reduction {
        Internal(x) => A(x)
        example Internal(t[2, 2])
    }
}

for [Internal, A] in [[aten._aminmax.dim, aten.aminmax], [aten._logcumsumexp, aten.logcumsumexp]] {
    rule internal_along_axis {
        Internal(x, dim, ..rest) => A(x, dim, ..rest)
        example Internal(f32[2, 2], 1)
    }
}

/// Scores are [batch, heads, queries, keys]. A mask of type 1 is [batch, keys].
#[finite]
rule masked_softmax {
    aten._masked_softmax(x, mask, dim, mask_type)
    where x.rank == 4 or fused_layer_mask(mask, mask_type).rank <= x.rank else "this mask is for attention scores"
    => aten.softmax.int(x + fused_layer_mask(mask, mask_type), dim ?? -1)

    example aten._masked_softmax(f32[2, 1, 3, 3], constant([0, 0, 1, 1, 0, 0], bool[2, 3]), 3, 1)
    example aten._masked_softmax(f32[2, 3], constant([0, 0, 1, 1, 0, 0], bool[2, 3]), 1, 2)
}

rule pad_by_mode_number {
    aten._pad_enum(x, pad, mode, value)
    => aten.pad(x, pad, ["reflect", "replicate", "circular", "constant"][mode], value)

    example aten._pad_enum(f32[1, 2, 3], [1, 2], 2)
}
