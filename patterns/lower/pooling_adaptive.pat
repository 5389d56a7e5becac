// Pools that are given the size of their result.
#[finite]
stage lower

/// A row of cells for each of `count` windows along an axis, and a column of their lengths. Uneven
/// windows overlap, and the short ones repeat their last cell.
def adaptive_cells(size: int, count: int) {
    let starts = circle.floor_div(index_column(count) * size, to(count, i32))
    let last = circle.floor_div((index_column(count) + 1) * size - 1, to(count, i32))
    let width = ceil_div(size, count) + (if proved(size % count == 0) then 0 else 1)
    => [aten.minimum(starts + aten.arange(width, dtype: i32), last), last + 1 - starts]
}

def window_average(x: tensor, dim: int, count: int) {
    let [cells, lengths] = adaptive_cells(x.shape[dim], count)
    => resampled(x, dim, cells, cast(aten.arange(cells.shape[1], dtype: i32) < lengths, x.dtype) / lengths)
}

def adaptive_average(x: tensor, dim: int, count: int) =
    if proved(x.shape[dim] == count) then x
    else if proved(count == 1) then circle.mean(x, [dim], true)
    else window_average(x, dim, count)

/// The window of an ordinary pool that gives these sizes. Misses if there is none.
def even_window(x: tensor, sizes: int[]) {
    let pairs = zip(x.shape[-len(sizes):], sizes)
    where known(pairs) and all([count > 0 and n % count == 0 for [n, count] in pairs])
    => [div(n, count) for [n, count] in pairs]
}

def ADAPTIVE_AVG_POOLS =
    [[aten.adaptive_avg_pool1d, 1], [aten.adaptive_avg_pool2d, 2], [aten.adaptive_avg_pool3d, 3]]

for [Pool, n] in ADAPTIVE_AVG_POOLS {
    rule global_avg_pool {
        Pool(x, sizes)
        where per_axis(sizes, n) == ones(n)
        => circle.mean(x, range(x.rank - n, x.rank), true)

        example Pool(some_image(n), 1)
    }
}

rule adaptive_avg_pool2d_even {
    aten.adaptive_avg_pool2d(x, sizes) => aten.avg_pool2d(x, even_window(x, per_axis(sizes, 2)))

    example aten.adaptive_avg_pool2d(f32[$n, 2, 4, 6], 2)
    reject  aten.adaptive_avg_pool2d(f32[1, 2, 5, 6], 2)
}

for [Pool, n] in ADAPTIVE_AVG_POOLS {
    rule adaptive_avg_pool {
        Pool(x, sizes)
        => fold y = x for [dim, count] in zip(range(x.rank - n, x.rank), per_axis(sizes, n)) then
            adaptive_average(y, dim, count)

        example Pool(some_image(n), [1, 5, 4][3 - n:])
    }
}

for [Core, Pool, n] in [[aten._adaptive_avg_pool2d, aten.adaptive_avg_pool2d, 2],
                        [aten._adaptive_avg_pool3d, aten.adaptive_avg_pool3d, 3]] {
    rule core_adaptive_avg_pool {
        Core(x, sizes) => Pool(x, sizes)
        example Core(some_image(n), 3)
    }
}

for [Adaptive, Pool, n] in [[aten.adaptive_max_pool1d, aten.max_pool1d_with_indices, 1],
                            [aten.adaptive_max_pool2d, aten.max_pool2d_with_indices, 2],
                            [aten.adaptive_max_pool3d, aten.max_pool3d_with_indices, 3]] {
    rule global_max_pool {
        Adaptive(x, sizes)
        where per_axis(sizes, n) == ones(n)
        let y = aten.amax(x, range(-n, 0), true)
        => [y, circle.reshape(aten.argmax(aten.flatten.using_ints(x, -n), -1), y.shape)]

        example Adaptive(some_image(n), 1)
    }

    rule adaptive_max_pool_even {
        Adaptive(x, sizes) => Pool(x, even_window(x, per_axis(sizes, n)))
        example Adaptive(some_image(n), [2, 1, 3][3 - n:])
    }

    rule adaptive_max_pool {
        Adaptive(x, sizes)
        let pairs = zip(x.shape[-n:], per_axis(sizes, n))
        => window_maxima(x, [adaptive_cells(size, count)[0] for [size, count] in pairs])

        example Adaptive(some_image(n), [1, 2, 4][3 - n:])
    }
}
