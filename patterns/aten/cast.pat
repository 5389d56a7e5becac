// One form for every cast, `_to_copy(x, dtype: t)`, so that later rules need to know no other.

#[group(aten.cast)]
stage aten

for A in [aten.to.dtype, aten.to.device, aten.to.dtype_layout] {
    rule cast_to_dtype {
        A(x, dtype: t, ..) => aten._to_copy(x, dtype: t)
        example A(f32[2, 3], dtype: i32)
    }
}

for A in [aten.to.other, aten.type_as] {
    rule cast_to_dtype_of {
        A(x, other, ..) => aten._to_copy(x, dtype: other.dtype)
        example A(i64[2, 3], f32[1])
    }
}

rule cast_to_same_dtype {
    aten._to_copy(x, dtype: t, ..)
    where (t ?? x.dtype) == x.dtype
    => x

    example aten._to_copy(f32[2, 3], dtype: f32)
    reject  aten._to_copy(f32[2, 3], dtype: i32)
}

rule cast_before_copy {
    aten.copy(x, source)
    where is_tensor(source) and source.dtype != x.dtype
    => aten.copy(x, aten._to_copy(source, dtype: x.dtype))

    example aten.copy(f32[2, 3], i64[3])
    reject  aten.copy(f32[2, 3], f32[3])
}

/// Fills in x's own dtype, then casts. That is valid only if the value survives the detour.
rule full_like_dtype {
    aten.full_like(x, value, dtype: t)
    where t != none and t != x.dtype and known(value)
    where convert(convert(value, x.dtype), t) == convert(value, t)
    => aten._to_copy(aten.full_like(x, value), dtype: t)

    example aten.full_like(f32[2, 3], 0, dtype: bool)
    reject  aten.full_like(i32[2, 3], 0.5, dtype: f32)
    reject  aten.full_like(f32[2, 3], 16777217, dtype: i64)
}
