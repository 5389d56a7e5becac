// What LiteRT runs. Its plain kernels take over wherever XNNPACK declines an operator.

/// Google's LiteRT, once TensorFlow Lite, with its XNNPACK delegate.
target litert {
    illegal warn
    file(format: tflite)
    use fuse_hard_swish, fuse_prelu, instance_norm_as_means, rope_as_arithmetic, onert.ranks,
        short_binary, short_reduction, short_negation, abs_integers, square_integers, floor_div_i64, div_integers,
        pow_integers, reduce_max_i64, arg_max_i64, arg_min_i64, batch_matmul_integers, sign_as_comparisons
    without reduction_rank, reduction_keeps_dims, fuse_rms_norm, scale_into_softmax, query_scale_into_softmax

    /// only Circle has it
    deny circle.rms_norm | circle.rope | circle.instance_norm
    allow any
}
