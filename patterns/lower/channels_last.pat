// The channels_last dialect. Its transposes cancel those that lower ATen's operators.
#[finite]
stage lower

rule channels_last_convolution {
    channels_last.convolution(x, ..rest) => channels_to_back(aten.convolution(channels_to_front(x), ..rest))
    example channels_last.convolution(f32[1, 4, 5, 2], f32[3, 2, 3, 2], none, [1], [0], [1], false, [0], 1)
}

rule channels_last_avg_pool2d {
    channels_last.avg_pool2d(x, ..rest) => nhwc(aten.avg_pool2d(nchw(x), ..rest))
    example channels_last.avg_pool2d(f32[1, 4, 6, 3], 2, 2, 0, false, true, none)
}

rule channels_last_adaptive_avg_pool2d {
    channels_last.adaptive_avg_pool2d(x, sizes) => nhwc(aten.adaptive_avg_pool2d(nchw(x), sizes))
    example channels_last.adaptive_avg_pool2d(f32[1, 4, 6, 3], 2)
}

rule channels_last_max_pool2d {
    channels_last.max_pool2d_with_indices(x, ..rest)
    => [nhwc(y) for y in aten.max_pool2d_with_indices(nchw(x), ..rest)]

    example channels_last.max_pool2d_with_indices(f32[1, 4, 6, 3], 2, 2, 0, 1, false)
}

rule channels_last_upsample_bilinear2d {
    channels_last.upsample_bilinear2d(x, ..rest) => nhwc(aten.upsample_bilinear2d.vec(nchw(x), ..rest))
    example channels_last.upsample_bilinear2d(f32[1, 2, 3, 2], [3, 5], false, none)
}

rule channels_last_upsample_nearest2d {
    channels_last.upsample_nearest2d(x, ..rest) => nhwc(aten.upsample_nearest2d.vec(nchw(x), ..rest))
    example channels_last.upsample_nearest2d(f32[1, 2, 3, 2], none, [2.0, 3.0])
}

rule channels_last_grid_sampler_2d {
    channels_last.grid_sampler_2d(x, ..rest) => nhwc(aten.grid_sampler_2d(nchw(x), ..rest))
    example channels_last.grid_sampler_2d(f32[1, 3, 4, 2], within(f32[1, 1, 3, 2], -1, 1), 1, 1, false)
}

rule channels_last_permute_copy {
    channels_last.permute_copy(x, dims) => aten.permute(x, dims)
    example channels_last.permute_copy(f32[1, 2, 3, 4], [0, 3, 1, 2])
}
