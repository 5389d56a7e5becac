// Reordering the axes of a tensor, and the elements along them.

stage lower

for View in [aten.permute, aten.permute_copy] {
    rule permute {
        View(x, dims) => circle.transpose(x, [axis(x, d) for d in dims])
        example View(f32[$n, 3, 4], [-1, 0, 1])
    }
}

for View in [aten.transpose.int, aten.transpose_copy.int, aten.swapaxes, aten.swapdims] {
    rule transpose {
        View(x, first, second)
        let [a, b] = [axis(x, first), axis(x, second)]
        => circle.transpose(x, [if d == a then b else if d == b then a else d for d in range(x.rank)])

        example View(f32[2, 3, 4], 0, -1)
    }
}

for View in [aten.t, aten.t_copy, aten.numpy_T, aten.matrix_H] {
    rule reverse_axes {
        View(x) => circle.transpose(x, reversed(range(x.rank)))
        example View(f32[2, 3])
    }
}

for View in [aten.mT, aten.mH, aten.adjoint] {
    rule transpose_matrices {
        View(x) => if x.rank == 0 then x else aten.transpose.int(x, -2, -1)
        example View(f32[2, 3, 4])
    }
}

for [One, Some] in [[aten.movedim.int, aten.movedim.intlist], [aten.moveaxis.int, aten.moveaxis.intlist]] {
    rule movedim {
        One(x, source, destination) => Some(x, [source], [destination])
        example One(f32[2, 3, 4], 0, -1)
    }

    /// The axes that are not named fill the free places, in their order.
    rule movedims {
        Some(x, sources, destinations)
        let [old, new] = [named_first(x, sources), named_first(x, destinations)]
        => circle.transpose(x, [old[index(new, d)] for d in range(x.rank)])

        example Some(f32[2, 3, 4, 5], [0, -1], [2, 1])
    }
}

/// All axes of `x`, beginning with `dims`.
def named_first(x: tensor, dims: int[]) {
    let named = [axis(x, d) for d in dims]
    => [..named, ..axes_besides(x, named)]
}

/// One axis at a time, which is all that most runtimes take.
rule flip {
    aten.flip(x, dims)
    => if x.rank == 0 then x else fold y = x for d in dims then circle.reverse_v2(y, [axis(x, d)])

    example aten.flip(f32[2, 3, 4], [0, -1])
    example aten.flip(f32[], [0])
}

for [Flip, dim] in [[aten.flipud, 0], [aten.fliplr, 1]] {
    rule flip_matrix {
        Flip(x) => aten.flip(x, [dim])
        example Flip(f32[2, 3])
    }
}

rule rot90 {
    aten.rot90(x, k, [a, b])
    let flipped = aten.flip(x, [a if k % 4 >= 2, b if k % 4 == 1 or k % 4 == 2])
    => if k % 2 == 1 then aten.transpose.int(flipped, a, b) else flipped

    example aten.rot90(f32[2, 3])
    example aten.rot90(f32[2, 3], 2)
    example aten.rot90(f32[2, 3, 4], -1, [2, 0])
}

/// `count` elements along axis `d` from position `first` on, going round at both ends.
pub def cycled(x: tensor, d: int, first: int, count: int) =
    circle.gather(x, wrapped_index(positions_below(count, i64) + first, x.shape[d]), d)

/// Without `dims`, the elements roll as one row.
rule roll {
    aten.roll(x, shifts, dims)
    let rolled = fold y = (if len(dims) == 0 then aten.ravel(x) else aten.atleast_1d(x))
                 for [shift, d] in zip(shifts, if len(dims) == 0 then [0] else dims)
                 then cycled(y, axis(y, d), -shift, y.shape[d])
    => circle.reshape(rolled, x.shape)

    example aten.roll(f32[3, 4], [1, -5], [0, -1])
    example aten.roll(f32[2, 3], [2])
    example aten.roll(f32[2, $n], [2], [1])
}

/// The order that reads `a * b` channels, laid out as `a` groups of `b`, across the groups.
def across_groups(a: int, b: int) = aten.ravel(strided_positions([b, a], [1, b]))

/// PyTorch orders channels as (channel, row, column), and Circle as (row, column, channel).
rule pixel_shuffle {
    aten.pixel_shuffle(x, r)
    let blocks = circle.gather(nhwc(plane_images(x)), across_groups(div(x.shape[-3], r * r), r * r), 3)
    let images = if r == 1 then plane_images(x) else nchw(circle.depth_to_space(blocks, r))
    => circle.reshape(images, [..x.shape[:-3], ..images.shape[1:]])

    example aten.pixel_shuffle(f32[$n, 8, 2, 3], 2)
    example aten.pixel_shuffle(f32[4, 1, 2], 2)
}

rule pixel_unshuffle {
    aten.pixel_unshuffle(x, r)
    let blocks = circle.space_to_depth(nhwc(plane_images(x)), r)
    let images = nchw(circle.gather(blocks, across_groups(r * r, x.shape[-3]), 3))
    => if r == 1 then x else circle.reshape(images, [..x.shape[:-3], ..images.shape[1:]])

    example aten.pixel_unshuffle(f32[$n, 2, 4, 6], 2)
    example aten.pixel_unshuffle(f32[1, 2, 4], 2)
}

for Shuffle in [aten.channel_shuffle, aten.native_channel_shuffle] {
    rule channel_shuffle {
        Shuffle(x, groups) => circle.gather(x, across_groups(groups, div(x.shape[1], groups)), 1)
        example Shuffle(f32[1, 6, 2, 2], 2)
    }
}
