// Assignment through indices and masks.

stage lower

/// How many axes of `x` follow those that a lone mask covers.
pub def axes_after_mask(x: tensor, indices: tensor?[]) =
    x.rank - index_axis(indices) - given_indices(indices)[0].rank

/// A lone mask, as a condition that broadcasts to `x`.
pub def aligned_mask(x: tensor, indices: tensor?[]) {
    let [mask] = given_indices(indices)
    => aten.reshape(aten._to_copy(mask, dtype: bool), [..mask.shape, ..ones(axes_after_mask(x, indices))])
}

/// For each true element of `mask`, how many come before it. The others get 0.
def mask_ordinals(mask: tensor) {
    let counted = cast(aten.ravel(mask), i32)
    => circle.reshape((aten.cumsum(counted, 0, dtype: i32) - 1) * counted, mask.shape)
}

/// Lays out over `mask` the slices along axis `d` of `src`: one for each true element, or one for all.
def spread_over_mask(src: tensor, d: int, mask: tensor) =
    if proved(src.shape[d] == 1) then circle.reshape(src, spliced_shape(src.shape, d, ones(mask.rank)))
    else circle.gather(src, mask_ordinals(mask), d)

for Put in [aten.index_put, aten._unsafe_index_put] {
    rule index_put_by_mask {
        Put(x, indices, src, accumulate)
        where is_lone_mask(indices)
        let mask = cast(given_indices(indices)[0], bool)
        let slices = lifted(cast(src, x.dtype), x.rank - mask.rank + 1)
        let new = spread_over_mask(slices, index_axis(indices), mask)
        => if proved(numel(src) == 0) then x
           else select(aligned_mask(x, indices), if accumulate then x + new else new, x)

        example Put(f32[2, 3, 4], [none, bool[3]], f32[4])
        example Put(f32[2, 2], [constant([1, 0, 1, 1], bool[2, 2])], f32[3], true)
    }

    /// Merges the indexed axes into one, writes along it, and puts them back.
    rule index_put {
        Put(x, indices, src, accumulate)
        where not has_mask(indices) else "a mask must be the only index"
        let [merged, at] = merged_indices(x, indices)
        let [d, order] = [index_axis(indices), index_order(x, indices)]
        let new = circle.broadcast_to(cast(src, x.dtype), spliced_shape(merged.shape, d, at.shape))
        let written = if accumulate then aten.index_add(merged, d, at, new)
                      else aten.index_copy(merged, d, at, new)
        => circle.transpose(circle.reshape(written, [x.shape[a] for a in order]), inverse(order))

        example Put(f32[2, 5, 3], [none, within(i64[1], -5, 4)], f32[2, 1, 3])
        example Put(f32[2, 3, 4], [within(i64[2, 1], -2, 1), none, within(i64[2], 0, 3)], f32[3], true)
        reject  Put(f32[2, 3], [bool[2], i64[1]], f32[])
    }
}

rule put {
    aten.put(x, i, src, accumulate)
    => circle.reshape(aten.index_put(aten.ravel(x), [aten.ravel(i)], aten.ravel(src), accumulate), x.shape)

    example aten.put(f32[2, 3], within(i64[2, 2], -6, 5), f32[4], true)
}

rule masked_scatter {
    aten.masked_scatter(x, mask, src)
    let [y, chosen] = aten.broadcast_tensors([x, mask])
    => if proved(numel(src) == 0) then y else select(mask, spread_over_mask(aten.ravel(src), 0, chosen), y)

    example aten.masked_scatter(f32[2, 3], bool[3], f32[7])
}
