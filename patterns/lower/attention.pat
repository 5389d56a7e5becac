// Scaled dot-product attention, and the layers that PyTorch fuses around it.
#[finite]
stage lower

/// A mask as what is added to the scores.
def additive_mask(mask: tensor) = if mask.dtype == bool then select(mask, 0.0, -INF) else mask

/// Query `i` sees the keys up to `i`.
def causal_mask(q: tensor, k: tensor) =
    additive_mask(aten.arange(k.shape[-2], dtype: i32) <= index_column(q.shape[-2]))

def stacked_heads(x: tensor, groups: int) {
    let [..batch, heads, rows, columns] = x.shape
    => circle.reshape(x, [..batch, groups, div(heads, groups) * rows, columns])
}

/// A product in which several heads of `a` may share one of `b`. They are stacked as its rows, so that
/// keys and values are never repeated.
pub def product_by_head(a: tensor, b: tensor, transposed: bool) {
    let grouped = min(a.rank, b.rank) >= 3 and proved(a.shape[-3] > b.shape[-3])
    let y = circle.batch_matmul(if grouped then stacked_heads(a, b.shape[-3]) else a, b, false, transposed)
    => if grouped then circle.reshape(y, [..y.shape[:-3], ..a.shape[-3:-1], y.shape[-1]]) else y
}

def inverse_root(n: int) = if known(n) then 1 / sqrt(n) else circle.rsqrt(to(n, f32))

/// The scale goes where it is cheapest: into SOFTMAX's beta, or else onto the queries.
def attention_weights(q: tensor, k: tensor, bias: tensor?, factor: float?) {
    let scale = factor ?? inverse_root(q.shape[-1])
    => circle.softmax(if bias == none then product_by_head(q, k, true) * scale
                      else product_by_head(q * scale, k, true) + bias)
}

/// Every query sees a key, so no row of the softmax is empty.
rule attention {
    aten.scaled_dot_product_attention(q, k, v, none, is_causal: causal, scale: scale, enable_gqa: _)
    => product_by_head(attention_weights(q, k, if causal then causal_mask(q, k) else none, scale), v, false)

    example aten.scaled_dot_product_attention(f32[2, 3, 4], f32[2, 5, 4], f32[2, 5, 2], scale: 0.3)
    example aten.scaled_dot_product_attention(f32[1, 4, $n, 2], f32[1, 2, $n, 2], f32[1, 2, $n, 2],
                                              is_causal: true, enable_gqa: true)
}

/// A query that sees no key gives zeros. Such rows are found in the mask, which layers share, and not in
/// the scores; for a constant mask that folds.
rule attention_masked {
    aten.scaled_dot_product_attention(q, k, v, mask, dropout, causal, scale, _)
    where dropout == 0 else "dropout is random; call model.eval() before exporting"
    where mask != none
    let bias = additive_mask(mask) + (if causal then causal_mask(q, k) else 0)
    let sees = aten.any.dim(aten.ne.Scalar(bias, -INF), -1, true)
    => product_by_head(attention_weights(q, k, select(sees, bias, 0), scale), v, false) * sees

    example aten.scaled_dot_product_attention(f32[1, 2, 9, 4], f32[1, 2, 2, 4], f32[1, 2, 2, 3], bool[9, 2])
    example aten.scaled_dot_product_attention(f32[2, 3, 4], f32[2, 5, 4], f32[2, 5, 2], weights(f32[3, 5]))
    reject  aten.scaled_dot_product_attention(f32[3, 4], f32[5, 4], f32[5, 2], dropout_p: 0.5)
}

rule flash_attention {
    aten._scaled_dot_product_flash_attention_for_cpu(q, k, v, ..rest)
    => [aten.scaled_dot_product_attention(q, k, v, ..rest),
        core.unsupported("attention's logsumexp is for training", f32[..q.shape[:-1]])]

    example aten._scaled_dot_product_flash_attention_for_cpu(
        f32[1, 2, 3, 4], f32[1, 2, 5, 4], f32[1, 2, 5, 4])[0]
}

/// The second result is the weights, which is what attending to an identity matrix gives.
rule attention_math {
    aten._scaled_dot_product_attention_math(q, k, v, mask, dropout_mask: none, ..rest)
    where is_float(q.dtype)
    let added = if mask == none then none else cast(mask, q.dtype)
    => [aten.scaled_dot_product_attention(q, k, items, added, ..rest) for items in [v, aten.eye(k.shape[-2])]]

    example aten._scaled_dot_product_attention_math(f32[2, 3, 4], f32[2, 5, 4], f32[2, 5, 2], f32[3, 5])
}

/// The fused layers mask what is not zero. A mask of type 1 is [batch, keys].
pub def fused_layer_mask(mask: tensor, mask_type: int?) {
    let bias = select(cast(mask, bool), -INF, 0.0)
    => if mask_type == 1 and mask.rank == 2 then circle.reshape(bias, [mask.shape[0], 1, 1, mask.shape[1]])
       else bias
}

def split_heads(x: tensor, heads: int) =
    circle.transpose(circle.reshape(x, [..x.shape[:2], heads, div(x.shape[2], heads)]), [0, 2, 1, 3])

rule multi_head_attention {
    aten._native_multi_head_attention(query, key, value, _, heads, w, b, out_w, out_b,
                                      mask, need_weights, average, mask_type)
    let [q, k, v] = [split_heads(aten.linear(x, part, shift), heads)
                     for [x, part, shift] in zip([query, key, value], aten.chunk(w, 3), aten.chunk(b, 3))]
    let bias = if mask == none then none else fused_layer_mask(mask, mask_type)
    let shares = attention_weights(q, k, bias, none)
    let y = circle.reshape(circle.transpose(aten.matmul(shares, v), [0, 2, 1, 3]), query.shape)
    => [aten.linear(y, out_w, out_b),
        if not need_weights then filled(0, f32[0])
        else if average then aten.mean.dim(shares, [1])
        else shares]

    example aten._native_multi_head_attention(f32[1, 3, 4], f32[1, 3, 4], f32[1, 3, 4], 4, 2,
                                              weights(f32[12, 4], -0.2, 0.2), weights(f32[12]),
                                              weights(f32[4, 4]), weights(f32[4]))
}

def layer_norm_if(wanted: bool, x: tensor, w: tensor, b: tensor, eps: float) =
    if wanted then aten.layer_norm(x, w.shape, w, b, eps) else x

rule transformer_encoder_layer {
    aten._transformer_encoder_layer_fwd(x, width, heads, qkv_w, qkv_b, out_w, out_b, use_gelu, norm_first,
                                        eps, gain1, shift1, gain2, shift2, w1, b1, w2, b2, ..masking)
    let q = layer_norm_if(norm_first, x, gain1, shift1, eps)
    let attended =
        aten._native_multi_head_attention(q, q, q, width, heads, qkv_w, qkv_b, out_w, out_b, ..masking)[0]
    let y = layer_norm_if(not norm_first, x + attended, gain1, shift1, eps)
    let hidden = aten.linear(layer_norm_if(norm_first, y, gain2, shift2, eps), w1, b1)
    let fed = aten.linear(if use_gelu then aten.gelu(hidden) else aten.relu(hidden), w2, b2)
    => layer_norm_if(not norm_first, y + fed, gain2, shift2, eps)

    example aten._transformer_encoder_layer_fwd(
        f32[1, 3, 4], 4, 2, f32[12, 4], f32[12], f32[4, 4], f32[4], false, true, 1e-5,
        f32[4], f32[4], f32[4], f32[4], f32[2, 4], f32[2], f32[4, 2], f32[4])
}
