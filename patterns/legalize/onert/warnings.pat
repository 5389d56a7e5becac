// What onert has no sound way to run. The standard operator stays, for other runtimes.

#[target(onert)]
#[group(onert.warnings)]
stage legalize

pub def onert_casts(t: dtype) = contains([f32, i32, i64, bool, u8, u32], t)

#[warn("onert 0.1.0 has no CAST for i8, i16, f16, bf16 or f64; --float-io makes float ports f32")]
rule warn_cast {
    out @ circle.cast(x, t)
    where not (onert_casts(x.dtype) and onert_casts(t))
    => out

    example circle.cast(f32[2, 3], f16)
    reject  circle.cast(f32[2, 3], i64)
}

#[warn("onert 0.1.0 cannot run a model that has an input or output of more than six axes")]
rule warn_rank {
    out @ circle.reshape(x, _)
    where max(x.rank, out.rank) > ONERT_MAX_RANK
    => out

    example circle.reshape(seven_axes(f32), [24])
}

#[warn("onert 0.1.0 has no TOPK_V2, and these rows of integers are too long to sort without it")]
rule warn_topk {
    out @ circle.topk_v2(..) => out

    example circle.topk_v2(i32[5000], 2)
}

#[warn("onert 0.1.0 has no SCATTER_ND, and this one is too large to build from other operators")]
rule warn_scatter_nd {
    out @ circle.scatter_nd(..) => out

    example circle.scatter_nd(within(i32[5000, 1], 0, 4999), f32[5000], [5000])
}

#[warn("onert 0.1.0 has no WHERE")]
rule warn_where {
    out @ circle.where(..) => out

    example circle.where(bool[2, 3], $n)
}

for [Layer, some] in [[circle.conv_2d, some_integer_conv], [circle.depthwise_conv_2d, some_integer_depthwise]] {
    #[optional]
    #[warn("onert's integer kernels with a scale for each channel take 10 to 30 times as long as floats. Quantise for each tensor, as --activations 8 does to a float model, or pass --disable quantized_layer")]
    rule warn_scales_by_channel {
        y @ Layer(x, w, ..)
        where is_quantized(x.dtype) and w.dtype.axis != none and maybe(div(numel(y), y.shape[3]) * numel(w) >= 262144)
        => y

        example some(u8, 21846)
        reject  some(u8)
    }
}
