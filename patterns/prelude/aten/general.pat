// Written by tests/scripts/declare_aten.py from PyTorch's schemas. Do not edit.

op aten.__and__.Scalar(self: tensor, other: scalar)
#[dtype(promoted)]
op aten.__and__.Tensor(self: tensor, other: tensor)
#[elementwise]
op aten.__lshift__.Scalar(self: tensor, other: scalar)
#[elementwise]
#[dtype(promoted)]
op aten.__lshift__.Tensor(self: tensor, other: tensor)
op aten.__or__.Scalar(self: tensor, other: scalar)
#[dtype(promoted)]
op aten.__or__.Tensor(self: tensor, other: tensor)
#[elementwise]
op aten.__rshift__.Scalar(self: tensor, other: scalar)
#[elementwise]
#[dtype(promoted)]
op aten.__rshift__.Tensor(self: tensor, other: tensor)
#[elementwise]
op aten.__xor__.Scalar(self: tensor, other: scalar)
#[elementwise]
#[dtype(promoted)]
op aten.__xor__.Tensor(self: tensor, other: tensor)
op aten._adaptive_avg_pool2d(self: tensor, output_size: int[2])
op aten._adaptive_avg_pool3d(self: tensor, output_size: int[3])
op aten._add_relu.Scalar(self: tensor, other: scalar, alpha: scalar = 1)
op aten._add_relu.Tensor(self: tensor, other: tensor, alpha: scalar = 1)
#[dtype(autocast)]
op aten._addmm_activation(self: tensor, mat1: tensor, mat2: tensor, beta: scalar = 1,
    alpha: scalar = 1, use_gelu: bool = false)
op aten._aminmax(self: tensor) -> tensor[2]
op aten._aminmax.dim(self: tensor, dim: int, keepdim: bool = false) -> tensor[2]
op aten._batch_norm_no_update(input: tensor, weight: tensor?, bias: tensor?, running_mean: tensor?,
    running_var: tensor?, momentum: float, eps: float) -> tensor[4]
op aten._cdist_forward(x1: tensor, x2: tensor, p: float, compute_mode: int?)
op aten._conj_copy(self: tensor)
#[elementwise]
op aten._conj_physical(self: tensor)
op aten._convolution(input: tensor, weight: tensor, bias: tensor?, stride: int[], padding: int[],
    dilation: int[], transposed: bool, output_padding: int[], groups: int, benchmark: bool,
    deterministic: bool, cudnn_enabled: bool, allow_tf32: bool)
#[dtype(autocast)]
op aten._convolution.deprecated(input: tensor, weight: tensor, bias: tensor?, stride: int[],
    padding: int[], dilation: int[], transposed: bool, output_padding: int[], groups: int,
    benchmark: bool, deterministic: bool, cudnn_enabled: bool)
op aten._convolution_mode(input: tensor, weight: tensor, bias: tensor?, stride: int[], padding: str,
    dilation: int[], groups: int)
op aten._dim_arange(like: tensor, dim: int)
op aten._embedding_bag(weight: tensor, indices: tensor, offsets: tensor,
    scale_grad_by_freq: bool = false, mode: int = 0, sparse: bool = false,
    per_sample_weights: tensor? = none, include_last_offset: bool = false,
    padding_idx: int = -1) -> tensor[4]
op aten._embedding_bag_forward_only(weight: tensor, indices: tensor, offsets: tensor,
    scale_grad_by_freq: bool = false, mode: int = 0, sparse: bool = false,
    per_sample_weights: tensor? = none, include_last_offset: bool = false,
    padding_idx: int = -1) -> tensor[4]
op aten._euclidean_dist(x1: tensor, x2: tensor)
op aten._fake_quantize_learnable_per_channel_affine(self: tensor, scale: tensor, zero_point: tensor,
    axis: int, quant_min: int, quant_max: int, grad_factor: float = 1.0)
op aten._fake_quantize_learnable_per_tensor_affine(self: tensor, scale: tensor, zero_point: tensor,
    quant_min: int, quant_max: int, grad_factor: float = 1.0)
op aten._fake_quantize_per_tensor_affine_cachemask_tensor_qparams(self: tensor, scale: tensor,
    zero_point: tensor, fake_quant_enabled: tensor, quant_min: int, quant_max: int) -> tensor[2]
op aten._fused_rms_norm(input: tensor, normalized_shape: int[], weight: tensor?,
    eps: float?) -> tensor[2]
op aten._grouped_mm(self: tensor, mat2: tensor, offs: tensor? = none, bias: tensor? = none,
    out_dtype: dtype? = none)
op aten._int_mm(self: tensor, mat2: tensor)
op aten._is_all_true(self: tensor)
op aten._is_any_true(self: tensor)
op aten._lazy_clone(self: tensor)
op aten._log_softmax(self: tensor, dim: int, half_to_float: bool)
op aten._logcumsumexp(self: tensor, dim: int)
op aten._masked_softmax(self: tensor, mask: tensor, dim: int? = none, mask_type: int? = none)
op aten._native_batch_norm_legit.no_stats(input: tensor, weight: tensor?, bias: tensor?,
    training: bool, momentum: float, eps: float) -> tensor[3]
op aten._native_batch_norm_legit_functional(input: tensor, weight: tensor?, bias: tensor?,
    running_mean: tensor, running_var: tensor, training: bool, momentum: float,
    eps: float) -> tensor[5]
op aten._native_batch_norm_legit_no_training(input: tensor, weight: tensor?, bias: tensor?,
    running_mean: tensor, running_var: tensor, momentum: float, eps: float) -> tensor[3]
#[dtype(autocast)]
op aten._native_multi_head_attention(query: tensor, key: tensor, value: tensor, embed_dim: int,
    num_head: int, qkv_weight: tensor, qkv_bias: tensor, proj_weight: tensor, proj_bias: tensor,
    mask: tensor? = none, need_weights: bool = true, average_attn_weights: bool = true,
    mask_type: int? = none) -> tensor[2]
op aten._pack_padded_sequence(input: tensor, lengths: tensor, batch_first: bool) -> tensor[2]
op aten._pad_circular(self: tensor, pad: int[])
op aten._pad_enum(self: tensor, pad: int[], mode: int, value: float? = none)
op aten._pad_packed_sequence(data: tensor, batch_sizes: tensor, batch_first: bool,
    padding_value: scalar, total_length: int) -> tensor[2]
op aten._pdist_forward(self: tensor, p: float = 2.0)
op aten._prelu_kernel(self: tensor, weight: tensor)
op aten._reshape_alias_copy(self: tensor, size: int[], stride: int[])
op aten._reshape_copy(self: tensor, size: int[])
op aten._safe_softmax(self: tensor, dim: int, dtype: dtype? = none)
op aten._scaled_dot_product_attention_math(query: tensor, key: tensor, value: tensor,
    attn_mask: tensor? = none, dropout_p: float = 0.0, is_causal: bool = false,
    dropout_mask: tensor? = none, scale: float? = none, enable_gqa: bool = false) -> tensor[2]
op aten._scaled_dot_product_flash_attention_for_cpu(query: tensor, key: tensor, value: tensor,
    dropout_p: float = 0.0, is_causal: bool = false, attn_mask: tensor? = none,
    scale: float? = none) -> tensor[2]
op aten._shape_as_tensor(self: tensor)
op aten._softmax(self: tensor, dim: int, half_to_float: bool)
op aten._stack(tensors: tensor[], dim: int = 0)
op aten._to_copy(self: tensor, dtype: dtype? = none, #[ignore] layout: int? = none,
    #[ignore] device: int? = none, #[ignore] pin_memory: int? = none,
    #[ignore] non_blocking: int? = none, #[ignore] memory_format: int? = none)
op aten._transformer_encoder_layer_fwd(src: tensor, embed_dim: int, num_heads: int,
    qkv_weight: tensor, qkv_bias: tensor, proj_weight: tensor, proj_bias: tensor, use_gelu: bool,
    norm_first: bool, eps: float, norm_weight_1: tensor, norm_bias_1: tensor, norm_weight_2: tensor,
    norm_bias_2: tensor, ffn_weight_1: tensor, ffn_bias_1: tensor, ffn_weight_2: tensor,
    ffn_bias_2: tensor, mask: tensor? = none, mask_type: int? = none)
op aten._trilinear(i1: tensor, i2: tensor, i3: tensor, expand1: int[], expand2: int[],
    expand3: int[], sumdim: int[], unroll_dim: int = 1)
op aten._unique(self: tensor, sorted: bool = true, return_inverse: bool = false) -> tensor[2]
op aten._unique2(self: tensor, sorted: bool = true, return_inverse: bool = false,
    return_counts: bool = false) -> tensor[3]
op aten._unsafe_index.Tensor(self: tensor, indices: tensor?[])
op aten._unsafe_index_put(self: tensor, indices: tensor?[], values: tensor,
    accumulate: bool = false)
op aten._unsafe_masked_index(self: tensor, mask: tensor, indices: tensor?[], fill: scalar)
op aten._unsafe_masked_index_put_accumulate(self: tensor, mask: tensor, indices: tensor?[],
    values: tensor)
op aten._upsample_bicubic2d_aa(self: tensor, output_size: int[2], align_corners: bool,
    scales_h: float? = none, scales_w: float? = none)
op aten._upsample_bicubic2d_aa.vec(input: tensor, output_size: int[]?, align_corners: bool,
    scale_factors: float[]?)
op aten._upsample_bilinear2d_aa(self: tensor, output_size: int[2], align_corners: bool,
    scales_h: float? = none, scales_w: float? = none)
op aten._upsample_bilinear2d_aa.vec(input: tensor, output_size: int[]?, align_corners: bool,
    scale_factors: float[]?)
op aten._upsample_lanczos2d_aa(self: tensor, output_size: int[2], align_corners: bool,
    scales_h: float? = none, scales_w: float? = none)
op aten._upsample_lanczos2d_aa.vec(input: tensor, output_size: int[]?, align_corners: bool,
    scale_factors: float[]?)
op aten._upsample_nearest_exact1d(self: tensor, output_size: int[1], scales: float? = none)
op aten._upsample_nearest_exact1d.vec(input: tensor, output_size: int[]?, scale_factors: float[]?)
op aten._upsample_nearest_exact2d(self: tensor, output_size: int[2], scales_h: float? = none,
    scales_w: float? = none)
op aten._upsample_nearest_exact2d.vec(input: tensor, output_size: int[]?, scale_factors: float[]?)
op aten._upsample_nearest_exact3d(self: tensor, output_size: int[3], scales_d: float? = none,
    scales_h: float? = none, scales_w: float? = none)
op aten._upsample_nearest_exact3d.vec(input: tensor, output_size: int[]?, scale_factors: float[]?)
op aten._weight_int4pack_mm_for_cpu(self: tensor, mat2: tensor, qGroupSize: int,
    qScaleAndZeros: tensor)
op aten._weight_int8pack_mm(self: tensor, mat2: tensor, scales: tensor)
op aten._weight_norm(v: tensor, g: tensor, dim: int = 0)
op aten._weight_norm_interface(v: tensor, g: tensor, dim: int = 0) -> tensor[2]
#[elementwise]
#[python(abs)]
op aten.abs(self: tensor)
op aten.absolute(self: tensor)
#[elementwise]
op aten.acos(self: tensor)
#[elementwise]
op aten.acosh(self: tensor)
op aten.adaptive_avg_pool1d(self: tensor, output_size: int[1])
op aten.adaptive_avg_pool2d(self: tensor, output_size: int[2])
#[dtype(autocast)]
op aten.adaptive_avg_pool3d(self: tensor, output_size: int[3])
op aten.adaptive_max_pool1d(self: tensor, output_size: int[1]) -> tensor[2]
op aten.adaptive_max_pool2d(self: tensor, output_size: int[2]) -> tensor[2]
#[dtype(autocast)]
op aten.adaptive_max_pool3d(self: tensor, output_size: int[3]) -> tensor[2]
#[elementwise]
op aten.add.Scalar(self: operand, other: scalar, alpha: scalar = 1)
#[elementwise]
#[dtype(promoted)]
#[python(add)]
op aten.add.Tensor(self: operand, other: operand, alpha: scalar = 1)
#[dtype(autocast)]
op aten.addbmm(self: tensor, batch1: tensor, batch2: tensor, beta: scalar = 1, alpha: scalar = 1)
#[elementwise]
#[dtype(promoted)]
op aten.addcdiv(self: tensor, tensor1: tensor, tensor2: tensor, value: scalar = 1)
#[elementwise]
#[dtype(promoted)]
op aten.addcmul(self: tensor, tensor1: tensor, tensor2: tensor, value: scalar = 1)
#[dtype(autocast)]
op aten.addmm(self: tensor, mat1: tensor, mat2: tensor, beta: scalar = 1, alpha: scalar = 1)
op aten.addmm.dtype(self: tensor, mat1: tensor, mat2: tensor, out_dtype: dtype, beta: scalar = 1,
    alpha: scalar = 1)
op aten.addmv(self: tensor, mat: tensor, vec: tensor, beta: scalar = 1, alpha: scalar = 1)
op aten.addr(self: tensor, vec1: tensor, vec2: tensor, beta: scalar = 1, alpha: scalar = 1)
op aten.affine_grid_generator(theta: tensor, size: int[], align_corners: bool)
op aten.alias_copy(self: tensor)
op aten.all(self: tensor)
op aten.all.dim(self: tensor, dim: int, keepdim: bool = false)
op aten.all.dims(self: tensor, dim: int[]? = none, keepdim: bool = false)
op aten.amax(self: tensor, dim: int[1] = [], keepdim: bool = false)
op aten.amin(self: tensor, dim: int[1] = [], keepdim: bool = false)
op aten.aminmax(self: tensor, dim: int? = none, keepdim: bool = false) -> tensor[2]
#[elementwise]
op aten.angle(self: tensor)
op aten.any(self: tensor)
op aten.any.dim(self: tensor, dim: int, keepdim: bool = false)
op aten.any.dims(self: tensor, dim: int[]? = none, keepdim: bool = false)
op aten.arange(end: scalar, dtype: dtype? = none, #[ignore] layout: int? = none,
    #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
op aten.arange.start(start: scalar, end: scalar, dtype: dtype? = none,
    #[ignore] layout: int? = none, #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
op aten.arange.start_step(start: scalar, end: scalar, step: scalar = 1, dtype: dtype? = none,
    #[ignore] layout: int? = none, #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
op aten.arccos(self: tensor)
op aten.arccosh(self: tensor)
op aten.arcsin(self: tensor)
op aten.arcsinh(self: tensor)
op aten.arctan(self: tensor)
#[dtype(promoted)]
op aten.arctan2(self: tensor, other: tensor)
op aten.arctanh(self: tensor)
op aten.argmax(self: tensor, dim: int? = none, keepdim: bool = false)
op aten.argmin(self: tensor, dim: int? = none, keepdim: bool = false)
op aten.argsort(self: tensor, dim: int = -1, descending: bool = false)
op aten.argsort.stable(self: tensor, stable: bool, dim: int = -1, descending: bool = false)
op aten.argwhere(self: tensor)
op aten.as_strided_copy(self: tensor, size: int[], stride: int[], storage_offset: int? = none)
op aten.as_strided_scatter(self: tensor, src: tensor, size: int[], stride: int[],
    storage_offset: int? = none)
#[elementwise]
op aten.asin(self: tensor)
#[elementwise]
op aten.asinh(self: tensor)
#[elementwise]
op aten.atan(self: tensor)
#[elementwise]
#[dtype(promoted)]
op aten.atan2(self: tensor, other: tensor)
#[elementwise]
op aten.atanh(self: tensor)
op aten.avg_pool1d(self: tensor, kernel_size: int[1], stride: int[1] = [], padding: int[1] = [0],
    ceil_mode: bool = false, count_include_pad: bool = true)
op aten.avg_pool2d(self: tensor, kernel_size: int[2], stride: int[2] = [], padding: int[2] = [0, 0],
    ceil_mode: bool = false, count_include_pad: bool = true, divisor_override: int? = none)
#[dtype(autocast)]
op aten.avg_pool3d(self: tensor, kernel_size: int[3], stride: int[3] = [],
    padding: int[3] = [0, 0, 0], ceil_mode: bool = false, count_include_pad: bool = true,
    divisor_override: int? = none)
#[dtype(autocast)]
op aten.baddbmm(self: tensor, batch1: tensor, batch2: tensor, beta: scalar = 1, alpha: scalar = 1)
op aten.baddbmm.dtype(self: tensor, batch1: tensor, batch2: tensor, out_dtype: dtype,
    beta: scalar = 1, alpha: scalar = 1)
op aten.bartlett_window(window_length: int, dtype: dtype? = none, #[ignore] layout: int? = none,
    #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
op aten.bartlett_window.periodic(window_length: int, periodic: bool, dtype: dtype? = none,
    #[ignore] layout: int? = none, #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
op aten.batch_norm(input: tensor, weight: tensor?, bias: tensor?, running_mean: tensor?,
    running_var: tensor?, training: bool, momentum: float, eps: float, cudnn_enabled: bool)
#[import(random)]
op aten.bernoulli(self: tensor, #[ignore] generator: int? = none)
#[import(random)]
op aten.bernoulli.Tensor(self: tensor, p: tensor, #[ignore] generator: int? = none)
#[import(random)]
op aten.bernoulli.p(self: tensor, p: float, #[ignore] generator: int? = none)
op aten.bilinear(input1: tensor, input2: tensor, weight: tensor, bias: tensor? = none)
#[dtype(autocast)]
op aten.binary_cross_entropy(self: tensor, target: tensor, weight: tensor? = none,
    reduction: int = 1)
#[dtype(autocast)]
op aten.binary_cross_entropy_with_logits(self: tensor, target: tensor, weight: tensor? = none,
    pos_weight: tensor? = none, reduction: int = 1)
op aten.bincount(self: tensor, weights: tensor? = none, minlength: int = 0)
#[import(random)]
op aten.binomial(count: tensor, prob: tensor, #[ignore] generator: int? = none)
#[elementwise]
op aten.bitwise_and.Scalar(self: tensor, other: scalar)
#[elementwise]
op aten.bitwise_and.Scalar_Tensor(self: scalar, other: tensor)
#[elementwise]
#[dtype(promoted)]
op aten.bitwise_and.Tensor(self: tensor, other: tensor)
#[elementwise]
op aten.bitwise_left_shift.Scalar_Tensor(self: scalar, other: tensor)
#[elementwise]
#[dtype(promoted)]
op aten.bitwise_left_shift.Tensor(self: tensor, other: tensor)
#[elementwise]
op aten.bitwise_left_shift.Tensor_Scalar(self: tensor, other: scalar)
#[elementwise]
op aten.bitwise_not(self: tensor)
#[elementwise]
op aten.bitwise_or.Scalar(self: tensor, other: scalar)
#[elementwise]
op aten.bitwise_or.Scalar_Tensor(self: scalar, other: tensor)
#[elementwise]
#[dtype(promoted)]
op aten.bitwise_or.Tensor(self: tensor, other: tensor)
#[elementwise]
op aten.bitwise_right_shift.Scalar_Tensor(self: scalar, other: tensor)
#[elementwise]
#[dtype(promoted)]
op aten.bitwise_right_shift.Tensor(self: tensor, other: tensor)
#[elementwise]
op aten.bitwise_right_shift.Tensor_Scalar(self: tensor, other: scalar)
#[elementwise]
op aten.bitwise_xor.Scalar(self: tensor, other: scalar)
#[elementwise]
op aten.bitwise_xor.Scalar_Tensor(self: scalar, other: tensor)
#[elementwise]
#[dtype(promoted)]
op aten.bitwise_xor.Tensor(self: tensor, other: tensor)
op aten.blackman_window(window_length: int, dtype: dtype? = none, #[ignore] layout: int? = none,
    #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
op aten.blackman_window.periodic(window_length: int, periodic: bool, dtype: dtype? = none,
    #[ignore] layout: int? = none, #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
op aten.block_diag(tensors: tensor[])
#[dtype(autocast)]
op aten.bmm(self: tensor, mat2: tensor)
op aten.bmm.dtype(self: tensor, mat2: tensor, out_dtype: dtype)
op aten.bucketize.Scalar(self: scalar, boundaries: tensor, out_int32: bool = false,
    right: bool = false)
op aten.bucketize.Tensor(self: tensor, boundaries: tensor, out_int32: bool = false,
    right: bool = false)
#[dtype(autocast)]
op aten.cat(tensors: tensor[], dim: int = 0)
#[import(random)]
op aten.cauchy(self: tensor, median: float = 0.0, sigma: float = 1.0,
    #[ignore] generator: int? = none)
#[dtype(autocast)]
op aten.cdist(x1: tensor, x2: tensor, p: float = 2.0, compute_mode: int? = none)
#[elementwise]
op aten.ceil(self: tensor)
#[elementwise]
op aten.celu(self: tensor, alpha: scalar = 1.0)
op aten.chain_matmul(matrices: tensor[])
op aten.chalf(self: tensor, #[ignore] memory_format: int? = none)
op aten.channel_shuffle(self: tensor, groups: int)
#[dtype(autocast)]
op aten.cholesky(self: tensor, upper: bool = false)
#[dtype(autocast)]
op aten.cholesky_inverse(self: tensor, upper: bool = false)
#[dtype(autocast)]
op aten.cholesky_solve(self: tensor, input2: tensor, upper: bool = false)
#[elementwise]
op aten.clamp(self: tensor, min: scalar? = none, max: scalar? = none)
#[elementwise]
#[dtype(promoted)]
op aten.clamp.Tensor(self: tensor, min: tensor? = none, max: tensor? = none)
#[elementwise]
op aten.clamp_max(self: tensor, max: scalar)
#[elementwise]
#[dtype(promoted)]
op aten.clamp_max.Tensor(self: tensor, max: tensor)
#[elementwise]
op aten.clamp_min(self: tensor, min: scalar)
#[elementwise]
#[dtype(promoted)]
op aten.clamp_min.Tensor(self: tensor, min: tensor)
#[elementwise]
op aten.clip(self: tensor, min: scalar? = none, max: scalar? = none)
#[elementwise]
#[dtype(promoted)]
op aten.clip.Tensor(self: tensor, min: tensor? = none, max: tensor? = none)
#[elementwise]
op aten.clone(self: tensor, #[ignore] memory_format: int? = none)
op aten.col2im(self: tensor, output_size: int[2], kernel_size: int[2], dilation: int[2],
    padding: int[2], stride: int[2])
op aten.column_stack(tensors: tensor[])
op aten.combinations(self: tensor, r: int = 2, with_replacement: bool = false)
op aten.complex(real: tensor, imag: tensor)
op aten.concat(tensors: tensor[], dim: int = 0)
op aten.concatenate(tensors: tensor[], dim: int = 0)
op aten.constant_pad_nd(self: tensor, pad: int[], value: scalar = 0)
#[dtype(autocast)]
op aten.conv1d(input: tensor, weight: tensor, bias: tensor? = none, stride: int[1] = [1],
    padding: int[1] = [0], dilation: int[1] = [1], groups: int = 1)
#[dtype(autocast)]
op aten.conv1d.padding(input: tensor, weight: tensor, bias: tensor? = none, stride: int[1] = [1],
    padding: str = "valid", dilation: int[1] = [1], groups: int = 1)
#[dtype(autocast)]
op aten.conv2d(input: tensor, weight: tensor, bias: tensor? = none, stride: int[2] = [1, 1],
    padding: int[2] = [0, 0], dilation: int[2] = [1, 1], groups: int = 1)
#[dtype(autocast)]
op aten.conv2d.padding(input: tensor, weight: tensor, bias: tensor? = none, stride: int[2] = [1, 1],
    padding: str = "valid", dilation: int[2] = [1, 1], groups: int = 1)
#[dtype(autocast)]
op aten.conv3d(input: tensor, weight: tensor, bias: tensor? = none, stride: int[3] = [1, 1, 1],
    padding: int[3] = [0, 0, 0], dilation: int[3] = [1, 1, 1], groups: int = 1)
#[dtype(autocast)]
op aten.conv3d.padding(input: tensor, weight: tensor, bias: tensor? = none,
    stride: int[3] = [1, 1, 1], padding: str = "valid", dilation: int[3] = [1, 1, 1],
    groups: int = 1)
#[dtype(autocast)]
op aten.conv_tbc(self: tensor, weight: tensor, bias: tensor, pad: int = 0)
#[dtype(autocast)]
op aten.conv_transpose1d(input: tensor, weight: tensor, bias: tensor? = none, stride: int[1] = [1],
    padding: int[1] = [0], output_padding: int[1] = [0], groups: int = 1, dilation: int[1] = [1])
#[dtype(autocast)]
op aten.conv_transpose2d.input(input: tensor, weight: tensor, bias: tensor? = none,
    stride: int[2] = [1, 1], padding: int[2] = [0, 0], output_padding: int[2] = [0, 0],
    groups: int = 1, dilation: int[2] = [1, 1])
#[dtype(autocast)]
op aten.conv_transpose3d.input(input: tensor, weight: tensor, bias: tensor? = none,
    stride: int[3] = [1, 1, 1], padding: int[3] = [0, 0, 0], output_padding: int[3] = [0, 0, 0],
    groups: int = 1, dilation: int[3] = [1, 1, 1])
op aten.convolution(input: tensor, weight: tensor, bias: tensor?, stride: int[], padding: int[],
    dilation: int[], transposed: bool, output_padding: int[], groups: int)
op aten.copy(self: tensor, src: operand, #[ignore] non_blocking: int? = none)
#[elementwise]
op aten.copysign.Scalar(self: tensor, other: scalar)
#[elementwise]
#[dtype(promoted)]
op aten.copysign.Tensor(self: tensor, other: tensor)
op aten.corrcoef(self: tensor)
#[elementwise]
op aten.cos(self: tensor)
#[elementwise]
op aten.cosh(self: tensor)
#[dtype(autocast)]
op aten.cosine_embedding_loss(input1: tensor, input2: tensor, target: tensor, margin: float = 0.0,
    reduction: int = 1)
op aten.cosine_similarity(x1: tensor, x2: tensor, dim: int = 1, eps: float = 1e-08)
op aten.count_nonzero(self: tensor, dim: int? = none)
op aten.count_nonzero.dim_IntList(self: tensor, dim: int[])
op aten.cov(self: tensor, correction: int = 1, fweights: tensor? = none, aweights: tensor? = none)
op aten.cross(self: tensor, other: tensor, dim: int? = none)
#[dtype(autocast)]
op aten.cross_entropy_loss(self: tensor, target: tensor, weight: tensor? = none, reduction: int = 1,
    ignore_index: int = -100, label_smoothing: float = 0.0)
#[dtype(autocast)]
op aten.ctc_loss.IntList(log_probs: tensor, targets: tensor, input_lengths: int[],
    target_lengths: int[], blank: int = 0, reduction: int = 1, zero_infinity: bool = false)
#[dtype(autocast)]
op aten.ctc_loss.Tensor(log_probs: tensor, targets: tensor, input_lengths: tensor,
    target_lengths: tensor, blank: int = 0, reduction: int = 1, zero_infinity: bool = false)
op aten.cummax(self: tensor, dim: int) -> tensor[2]
op aten.cummin(self: tensor, dim: int) -> tensor[2]
op aten.cumprod(self: tensor, dim: int, dtype: dtype? = none)
op aten.cumsum(self: tensor, dim: int, dtype: dtype? = none)
op aten.cumulative_trapezoid.dx(y: tensor, dx: scalar = 1, dim: int = -1)
op aten.cumulative_trapezoid.x(y: tensor, x: tensor, dim: int = -1)
#[elementwise]
op aten.deg2rad(self: tensor)
op aten.det(self: tensor)
op aten.detach_copy(self: tensor)
op aten.diag(self: tensor, diagonal: int = 0)
op aten.diag_embed(self: tensor, offset: int = 0, dim1: int = -2, dim2: int = -1)
op aten.diagflat(self: tensor, offset: int = 0)
op aten.diagonal_copy(self: tensor, offset: int = 0, dim1: int = 0, dim2: int = 1)
op aten.diagonal_scatter(self: tensor, src: tensor, offset: int = 0, dim1: int = 0, dim2: int = 1)
op aten.diff(self: tensor, n: int = 1, dim: int = -1, prepend: tensor? = none,
    append: tensor? = none)
#[elementwise]
op aten.digamma(self: tensor)
op aten.dist(self: tensor, other: tensor, p: scalar = 2)
#[elementwise]
op aten.div.Scalar(self: operand, other: scalar)
#[elementwise]
op aten.div.Scalar_mode(self: operand, other: scalar, rounding_mode: str?)
#[elementwise]
#[dtype(promoted)]
#[python(truediv)]
op aten.div.Tensor(self: operand, other: operand)
#[elementwise]
#[dtype(promoted)]
op aten.div.Tensor_mode(self: operand, other: operand, rounding_mode: str?)
op aten.divide.Scalar(self: operand, other: scalar)
op aten.divide.Scalar_mode(self: operand, other: scalar, rounding_mode: str?)
#[dtype(promoted)]
op aten.divide.Tensor(self: operand, other: operand)
#[dtype(promoted)]
op aten.divide.Tensor_mode(self: operand, other: operand, rounding_mode: str?)
op aten.dot(self: tensor, tensor: tensor)
op aten.dstack(tensors: tensor[])
#[elementwise]
op aten.elu(self: tensor, alpha: scalar = 1, scale: scalar = 1, input_scale: scalar = 1)
op aten.embedding(weight: tensor, indices: tensor, padding_idx: int = -1,
    scale_grad_by_freq: bool = false, sparse: bool = false)
op aten.embedding_bag(weight: tensor, indices: tensor, offsets: tensor,
    scale_grad_by_freq: bool = false, mode: int = 0, sparse: bool = false,
    per_sample_weights: tensor? = none, include_last_offset: bool = false) -> tensor[4]
op aten.embedding_bag.padding_idx(weight: tensor, indices: tensor, offsets: tensor,
    scale_grad_by_freq: bool, mode: int, sparse: bool, per_sample_weights: tensor?,
    include_last_offset: bool, padding_idx: int?) -> tensor[4]
op aten.embedding_renorm(self: tensor, indices: tensor, max_norm: float, norm_type: float)
op aten.empty.memory_format(size: int[], dtype: dtype? = none, #[ignore] layout: int? = none,
    #[ignore] device: int? = none, #[ignore] pin_memory: int? = none,
    #[ignore] memory_format: int? = none)
op aten.empty_like(self: tensor, dtype: dtype? = none, #[ignore] layout: int? = none,
    #[ignore] device: int? = none, #[ignore] pin_memory: int? = none,
    #[ignore] memory_format: int? = none)
op aten.empty_permuted(size: int[], physical_layout: int[], dtype: dtype? = none,
    #[ignore] layout: int? = none, #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
op aten.empty_strided(size: int[], stride: int[], dtype: dtype? = none,
    #[ignore] layout: int? = none, #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
#[elementwise]
#[dtype(bool)]
op aten.eq.Scalar(self: tensor, other: scalar)
#[elementwise]
#[dtype(bool)]
#[python(eq)]
op aten.eq.Tensor(self: tensor, other: tensor)
#[elementwise]
op aten.erf(self: tensor)
#[elementwise]
op aten.erfc(self: tensor)
#[elementwise]
op aten.erfinv(self: tensor)
#[elementwise]
op aten.exp(self: tensor)
#[elementwise]
op aten.exp2(self: tensor)
op aten.expand_copy(self: tensor, size: int[], implicit: bool = false)
#[elementwise]
op aten.expm1(self: tensor)
#[import(random)]
op aten.exponential(self: tensor, lambd: float = 1.0, #[ignore] generator: int? = none)
op aten.eye(n: int, dtype: dtype? = none, #[ignore] layout: int? = none,
    #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
op aten.eye.m(n: int, m: int, dtype: dtype? = none, #[ignore] layout: int? = none,
    #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
op aten.fake_quantize_per_channel_affine(self: tensor, scale: tensor, zero_point: tensor, axis: int,
    quant_min: int, quant_max: int)
op aten.fake_quantize_per_channel_affine_cachemask(self: tensor, scale: tensor, zero_point: tensor,
    axis: int, quant_min: int, quant_max: int) -> tensor[2]
#[dtype(autocast)]
op aten.fake_quantize_per_tensor_affine(self: tensor, scale: float, zero_point: int, quant_min: int,
    quant_max: int)
op aten.fake_quantize_per_tensor_affine.tensor_qparams(self: tensor, scale: tensor,
    zero_point: tensor, quant_min: int, quant_max: int)
op aten.fake_quantize_per_tensor_affine_cachemask(self: tensor, scale: float, zero_point: int,
    quant_min: int, quant_max: int) -> tensor[2]
op aten.fill.Scalar(self: tensor, value: scalar)
op aten.fill.Tensor(self: tensor, value: tensor)
op aten.fix(self: tensor)
op aten.flip(self: tensor, dims: int[])
op aten.fliplr(self: tensor)
op aten.flipud(self: tensor)
#[elementwise]
op aten.float_power.Scalar(self: scalar, exponent: tensor)
#[elementwise]
op aten.float_power.Tensor_Scalar(self: tensor, exponent: scalar)
#[elementwise]
op aten.float_power.Tensor_Tensor(self: tensor, exponent: tensor)
#[elementwise]
op aten.floor(self: tensor)
#[dtype(promoted)]
op aten.floor_divide(self: operand, other: operand)
op aten.floor_divide.Scalar(self: operand, other: scalar)
#[elementwise]
op aten.fmax(self: tensor, other: tensor)
#[elementwise]
op aten.fmin(self: tensor, other: tensor)
#[elementwise]
op aten.fmod.Scalar(self: tensor, other: scalar)
#[elementwise]
#[dtype(promoted)]
op aten.fmod.Tensor(self: tensor, other: tensor)
#[elementwise]
op aten.frac(self: tensor)
#[dtype(autocast)]
op aten.fractional_max_pool2d(self: tensor, kernel_size: int[2], output_size: int[2],
    random_samples: tensor) -> tensor[2]
#[dtype(autocast)]
op aten.fractional_max_pool3d(self: tensor, kernel_size: int[3], output_size: int[3],
    random_samples: tensor) -> tensor[2]
#[elementwise]
op aten.frexp.Tensor(self: tensor) -> tensor[2]
op aten.frobenius_norm.dim(self: tensor, dim: int[1], keepdim: bool = false)
op aten.full(size: int[], fill_value: scalar, dtype: dtype? = none, #[ignore] layout: int? = none,
    #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
op aten.full_like(self: tensor, fill_value: scalar, dtype: dtype? = none,
    #[ignore] layout: int? = none, #[ignore] device: int? = none, #[ignore] pin_memory: int? = none,
    #[ignore] memory_format: int? = none)
op aten.gather(self: tensor, dim: int, index: tensor, sparse_grad: bool = false)
#[elementwise]
#[dtype(promoted)]
op aten.gcd(self: tensor, other: tensor)
#[elementwise]
#[dtype(bool)]
op aten.ge.Scalar(self: tensor, other: scalar)
#[elementwise]
#[dtype(bool)]
#[python(ge)]
op aten.ge.Tensor(self: tensor, other: tensor)
#[elementwise]
op aten.gelu(self: tensor, approximate: str = "none")
#[import(random)]
op aten.geometric(self: tensor, p: float, #[ignore] generator: int? = none)
#[dtype(autocast)]
op aten.geqrf(self: tensor) -> tensor[2]
op aten.ger(self: tensor, vec2: tensor)
op aten.glu(self: tensor, dim: int = -1)
op aten.gradient.array(self: tensor, dim: int[], edge_order: int = 1) -> tensor[]
op aten.gradient.scalararray(self: tensor, spacing: scalar, dim: int[],
    edge_order: int = 1) -> tensor[]
op aten.gradient.scalarint(self: tensor, spacing: scalar? = none, dim: int? = none,
    edge_order: int = 1) -> tensor[]
op aten.gradient.scalarrayarray(self: tensor, spacing: scalar[], dim: int[],
    edge_order: int = 1) -> tensor[]
op aten.gradient.scalarrayint(self: tensor, spacing: scalar[], dim: int? = none,
    edge_order: int = 1) -> tensor[]
op aten.gradient.tensorarray(self: tensor, spacing: tensor[], dim: int[],
    edge_order: int = 1) -> tensor[]
op aten.gradient.tensorarrayint(self: tensor, spacing: tensor[], dim: int? = none,
    edge_order: int = 1) -> tensor[]
#[dtype(bool)]
op aten.greater.Scalar(self: tensor, other: scalar)
#[dtype(bool)]
op aten.greater.Tensor(self: tensor, other: tensor)
#[dtype(bool)]
op aten.greater_equal.Scalar(self: tensor, other: scalar)
#[dtype(bool)]
op aten.greater_equal.Tensor(self: tensor, other: tensor)
#[dtype(autocast)]
op aten.grid_sampler(input: tensor, grid: tensor, interpolation_mode: int, padding_mode: int,
    align_corners: bool)
#[dtype(autocast)]
op aten.grid_sampler_2d(input: tensor, grid: tensor, interpolation_mode: int, padding_mode: int,
    align_corners: bool)
#[dtype(autocast)]
op aten.grid_sampler_3d(input: tensor, grid: tensor, interpolation_mode: int, padding_mode: int,
    align_corners: bool)
op aten.group_norm(input: tensor, num_groups: int, weight: tensor? = none, bias: tensor? = none,
    eps: float = 1e-05, cudnn_enabled: bool = true)
op aten.gru.data(data: tensor, batch_sizes: tensor, hx: tensor, params: tensor[], has_biases: bool,
    num_layers: int, dropout: float, train: bool, bidirectional: bool) -> tensor[2]
op aten.gru.input(input: tensor, hx: tensor, params: tensor[], has_biases: bool, num_layers: int,
    dropout: float, train: bool, bidirectional: bool, batch_first: bool) -> tensor[2]
op aten.gru_cell(input: tensor, hx: tensor, w_ih: tensor, w_hh: tensor, b_ih: tensor? = none,
    b_hh: tensor? = none)
#[elementwise]
#[dtype(bool)]
op aten.gt.Scalar(self: tensor, other: scalar)
#[elementwise]
#[dtype(bool)]
#[python(gt)]
op aten.gt.Tensor(self: tensor, other: tensor)
op aten.hamming_window(window_length: int, dtype: dtype? = none, #[ignore] layout: int? = none,
    #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
op aten.hamming_window.periodic(window_length: int, periodic: bool, dtype: dtype? = none,
    #[ignore] layout: int? = none, #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
op aten.hamming_window.periodic_alpha(window_length: int, periodic: bool, alpha: float,
    dtype: dtype? = none, #[ignore] layout: int? = none, #[ignore] device: int? = none,
    #[ignore] pin_memory: int? = none)
op aten.hamming_window.periodic_alpha_beta(window_length: int, periodic: bool, alpha: float,
    beta: float, dtype: dtype? = none, #[ignore] layout: int? = none, #[ignore] device: int? = none,
    #[ignore] pin_memory: int? = none)
op aten.hann_window(window_length: int, dtype: dtype? = none, #[ignore] layout: int? = none,
    #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
op aten.hann_window.periodic(window_length: int, periodic: bool, dtype: dtype? = none,
    #[ignore] layout: int? = none, #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
#[elementwise]
op aten.hardshrink(self: tensor, lambd: scalar = 0.5)
#[elementwise]
op aten.hardsigmoid(self: tensor)
op aten.hardswish(self: tensor)
#[elementwise]
op aten.hardtanh(self: tensor, min_val: scalar = -1, max_val: scalar = 1)
op aten.hash_tensor(self: tensor, dim: int[1] = [], keepdim: bool = false, mode: int = 0)
#[elementwise]
op aten.heaviside(self: tensor, values: tensor)
#[dtype(autocast)]
op aten.hinge_embedding_loss(self: tensor, target: tensor, margin: float = 1.0, reduction: int = 1)
op aten.histc(self: tensor, bins: int = 100, min: scalar = 0, max: scalar = 0)
op aten.histogram.bin_ct(self: tensor, bins: int = 100, range: float[]? = none,
    weight: tensor? = none, density: bool = false) -> tensor[2]
op aten.histogram.bins_tensor(self: tensor, bins: tensor, weight: tensor? = none,
    density: bool = false) -> tensor[2]
op aten.hstack(tensors: tensor[])
#[dtype(autocast)]
op aten.huber_loss(self: tensor, target: tensor, reduction: int = 1, delta: float = 1.0)
#[elementwise]
#[dtype(promoted)]
op aten.hypot(self: tensor, other: tensor)
#[elementwise]
op aten.i0(self: tensor)
#[elementwise]
op aten.igamma(self: tensor, other: tensor)
#[elementwise]
op aten.igammac(self: tensor, other: tensor)
op aten.im2col(self: tensor, kernel_size: int[2], dilation: int[2], padding: int[2], stride: int[2])
op aten.index.Tensor(self: tensor, indices: tensor?[])
op aten.index_add(self: tensor, dim: int, index: tensor, source: tensor, alpha: scalar = 1)
#[dtype(autocast)]
op aten.index_copy(self: tensor, dim: int, index: tensor, source: tensor)
op aten.index_fill.int_Scalar(self: tensor, dim: int, index: tensor, value: scalar)
op aten.index_fill.int_Tensor(self: tensor, dim: int, index: tensor, value: tensor)
op aten.index_put(self: tensor, indices: tensor?[], values: tensor, accumulate: bool = false)
op aten.index_reduce(self: tensor, dim: int, index: tensor, source: tensor, reduce: str,
    include_self: bool = true)
op aten.index_select(self: tensor, dim: int, index: tensor)
#[dtype(autocast)]
op aten.inner(self: tensor, other: tensor)
op aten.instance_norm(input: tensor, weight: tensor?, bias: tensor?, running_mean: tensor?,
    running_var: tensor?, use_input_stats: bool, momentum: float, eps: float, cudnn_enabled: bool)
#[dtype(autocast)]
op aten.inverse(self: tensor)
op aten.isclose(self: tensor, other: tensor, rtol: float = 1e-05, atol: float = 1e-08,
    equal_nan: bool = false)
#[elementwise]
op aten.isfinite(self: tensor)
op aten.isin.Scalar_Tensor(element: scalar, test_elements: tensor, assume_unique: bool = false,
    invert: bool = false)
op aten.isin.Tensor_Scalar(elements: tensor, test_element: scalar, assume_unique: bool = false,
    invert: bool = false)
op aten.isin.Tensor_Tensor(elements: tensor, test_elements: tensor, assume_unique: bool = false,
    invert: bool = false)
#[elementwise]
op aten.isinf(self: tensor)
#[elementwise]
op aten.isnan(self: tensor)
#[elementwise]
op aten.isneginf(self: tensor)
#[elementwise]
op aten.isposinf(self: tensor)
op aten.isreal(self: tensor)
op aten.istft(self: tensor, n_fft: int, hop_length: int? = none, win_length: int? = none,
    window: tensor? = none, center: bool = true, normalized: bool = false, onesided: bool? = none,
    length: int? = none, return_complex: bool = false)
op aten.kaiser_window(window_length: int, dtype: dtype? = none, #[ignore] layout: int? = none,
    #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
op aten.kaiser_window.beta(window_length: int, periodic: bool, beta: float, dtype: dtype? = none,
    #[ignore] layout: int? = none, #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
op aten.kaiser_window.periodic(window_length: int, periodic: bool, dtype: dtype? = none,
    #[ignore] layout: int? = none, #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
#[dtype(autocast)]
op aten.kl_div(self: tensor, target: tensor, reduction: int = 1, log_target: bool = false)
op aten.kron(self: tensor, other: tensor)
op aten.kthvalue(self: tensor, k: int, dim: int = -1, keepdim: bool = false) -> tensor[2]
#[dtype(autocast)]
op aten.l1_loss(self: tensor, target: tensor, reduction: int = 1)
op aten.layer_norm(input: tensor, normalized_shape: int[], weight: tensor? = none,
    bias: tensor? = none, eps: float = 1e-05, cudnn_enable: bool = true)
#[elementwise]
#[dtype(promoted)]
op aten.lcm(self: tensor, other: tensor)
#[elementwise]
#[dtype(promoted)]
op aten.ldexp.Tensor(self: tensor, other: tensor)
#[elementwise]
#[dtype(bool)]
op aten.le.Scalar(self: tensor, other: scalar)
#[elementwise]
#[dtype(bool)]
#[python(le)]
op aten.le.Tensor(self: tensor, other: tensor)
#[elementwise]
op aten.leaky_relu(self: tensor, negative_slope: scalar = 0.01)
#[elementwise]
op aten.lerp.Scalar(self: tensor, end: tensor, weight: scalar)
#[elementwise]
op aten.lerp.Tensor(self: tensor, end: tensor, weight: tensor)
#[dtype(bool)]
op aten.less.Scalar(self: tensor, other: scalar)
#[dtype(bool)]
op aten.less.Tensor(self: tensor, other: tensor)
#[dtype(bool)]
op aten.less_equal.Scalar(self: tensor, other: scalar)
#[dtype(bool)]
op aten.less_equal.Tensor(self: tensor, other: tensor)
#[elementwise]
op aten.lgamma(self: tensor)
op aten.lift_fresh_copy(self: tensor)
#[dtype(autocast)]
op aten.linear(input: tensor, weight: tensor, bias: tensor? = none)
op aten.linspace(start: scalar, end: scalar, steps: int, dtype: dtype? = none,
    #[ignore] layout: int? = none, #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
op aten.linspace.Scalar_Tensor(start: scalar, end: tensor, steps: int, dtype: dtype? = none,
    #[ignore] layout: int? = none, #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
op aten.linspace.Tensor_Scalar(start: tensor, end: scalar, steps: int, dtype: dtype? = none,
    #[ignore] layout: int? = none, #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
op aten.linspace.Tensor_Tensor(start: tensor, end: tensor, steps: int, dtype: dtype? = none,
    #[ignore] layout: int? = none, #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
#[elementwise]
op aten.log(self: tensor)
#[elementwise]
op aten.log10(self: tensor)
#[elementwise]
op aten.log1p(self: tensor)
#[elementwise]
op aten.log2(self: tensor)
#[import(random)]
op aten.log_normal(self: tensor, mean: float = 1.0, std: float = 2.0,
    #[ignore] generator: int? = none)
op aten.log_sigmoid(self: tensor)
op aten.log_sigmoid_forward(self: tensor) -> tensor[2]
op aten.log_softmax.int(self: tensor, dim: int, dtype: dtype? = none)
#[elementwise]
op aten.logaddexp(self: tensor, other: tensor)
#[elementwise]
op aten.logaddexp2(self: tensor, other: tensor)
op aten.logcumsumexp(self: tensor, dim: int)
op aten.logdet(self: tensor)
#[elementwise]
#[dtype(bool)]
op aten.logical_and(self: tensor, other: tensor)
#[elementwise]
#[dtype(bool)]
op aten.logical_not(self: tensor)
#[elementwise]
#[dtype(bool)]
op aten.logical_or(self: tensor, other: tensor)
#[elementwise]
#[dtype(bool)]
op aten.logical_xor(self: tensor, other: tensor)
#[elementwise]
op aten.logit(self: tensor, eps: float? = none)
op aten.logspace(start: scalar, end: scalar, steps: int, base: float = 10.0, dtype: dtype? = none,
    #[ignore] layout: int? = none, #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
op aten.logspace.Scalar_Tensor(start: scalar, end: tensor, steps: int, base: float = 10.0,
    dtype: dtype? = none, #[ignore] layout: int? = none, #[ignore] device: int? = none,
    #[ignore] pin_memory: int? = none)
op aten.logspace.Tensor_Scalar(start: tensor, end: scalar, steps: int, base: float = 10.0,
    dtype: dtype? = none, #[ignore] layout: int? = none, #[ignore] device: int? = none,
    #[ignore] pin_memory: int? = none)
op aten.logspace.Tensor_Tensor(start: tensor, end: tensor, steps: int, base: float = 10.0,
    dtype: dtype? = none, #[ignore] layout: int? = none, #[ignore] device: int? = none,
    #[ignore] pin_memory: int? = none)
op aten.logsumexp(self: tensor, dim: int[1], keepdim: bool = false)
op aten.lstm.data(data: tensor, batch_sizes: tensor, hx: tensor[], params: tensor[],
    has_biases: bool, num_layers: int, dropout: float, train: bool,
    bidirectional: bool) -> tensor[3]
op aten.lstm.input(input: tensor, hx: tensor[], params: tensor[], has_biases: bool, num_layers: int,
    dropout: float, train: bool, bidirectional: bool, batch_first: bool) -> tensor[3]
op aten.lstm_cell(input: tensor, hx: tensor[], w_ih: tensor, w_hh: tensor, b_ih: tensor? = none,
    b_hh: tensor? = none) -> tensor[2]
#[elementwise]
#[dtype(bool)]
op aten.lt.Scalar(self: tensor, other: scalar)
#[elementwise]
#[dtype(bool)]
#[python(lt)]
op aten.lt.Tensor(self: tensor, other: tensor)
#[dtype(autocast)]
op aten.lu_solve(self: tensor, LU_data: tensor, LU_pivots: tensor)
op aten.lu_unpack(LU_data: tensor, LU_pivots: tensor, unpack_data: bool = true,
    unpack_pivots: bool = true) -> tensor[3]
#[dtype(autocast)]
op aten.margin_ranking_loss(input1: tensor, input2: tensor, target: tensor, margin: float = 0.0,
    reduction: int = 1)
#[elementwise]
op aten.masked_fill.Scalar(self: tensor, mask: tensor, value: scalar)
op aten.masked_fill.Tensor(self: tensor, mask: tensor, value: tensor)
op aten.masked_scatter(self: tensor, mask: tensor, source: tensor)
op aten.masked_select(self: tensor, mask: tensor)
#[dtype(autocast)]
op aten.matmul(self: tensor, other: tensor)
op aten.matrix_exp(self: tensor)
op aten.matrix_power(self: tensor, n: int)
op aten.max(self: tensor)
op aten.max.dim(self: tensor, dim: int, keepdim: bool = false) -> tensor[2]
#[elementwise]
op aten.max.other(self: tensor, other: tensor)
op aten.max_pool1d(self: tensor, kernel_size: int[1], stride: int[1] = [], padding: int[1] = [0],
    dilation: int[1] = [1], ceil_mode: bool = false)
op aten.max_pool1d_with_indices(self: tensor, kernel_size: int[1], stride: int[1] = [],
    padding: int[1] = [0], dilation: int[1] = [1], ceil_mode: bool = false) -> tensor[2]
op aten.max_pool2d(self: tensor, kernel_size: int[2], stride: int[2] = [], padding: int[2] = [0, 0],
    dilation: int[2] = [1, 1], ceil_mode: bool = false)
op aten.max_pool2d_with_indices(self: tensor, kernel_size: int[2], stride: int[2] = [],
    padding: int[2] = [0, 0], dilation: int[2] = [1, 1], ceil_mode: bool = false) -> tensor[2]
#[dtype(autocast)]
op aten.max_pool3d(self: tensor, kernel_size: int[3], stride: int[3] = [],
    padding: int[3] = [0, 0, 0], dilation: int[3] = [1, 1, 1], ceil_mode: bool = false)
op aten.max_pool3d_with_indices(self: tensor, kernel_size: int[3], stride: int[3] = [],
    padding: int[3] = [0, 0, 0], dilation: int[3] = [1, 1, 1], ceil_mode: bool = false) -> tensor[2]
#[dtype(autocast)]
op aten.max_unpool2d(self: tensor, indices: tensor, output_size: int[2])
#[dtype(autocast)]
op aten.max_unpool3d(self: tensor, indices: tensor, output_size: int[3], stride: int[3],
    padding: int[3])
#[elementwise]
#[python(sym_max)]
op aten.maximum(self: tensor, other: tensor)
op aten.mean(self: tensor, dtype: dtype? = none)
op aten.mean.dim(self: tensor, dim: int[1]?, keepdim: bool = false, dtype: dtype? = none)
op aten.median(self: tensor)
op aten.median.dim(self: tensor, dim: int, keepdim: bool = false) -> tensor[2]
op aten.min(self: tensor)
op aten.min.dim(self: tensor, dim: int, keepdim: bool = false) -> tensor[2]
#[elementwise]
op aten.min.other(self: tensor, other: tensor)
#[elementwise]
#[python(sym_min)]
op aten.minimum(self: tensor, other: tensor)
#[elementwise]
op aten.mish(self: tensor)
#[dtype(autocast)]
op aten.mm(self: tensor, mat2: tensor)
op aten.mm.dtype(self: tensor, mat2: tensor, out_dtype: dtype)
op aten.mode(self: tensor, dim: int = -1, keepdim: bool = false) -> tensor[2]
#[dtype(autocast)]
op aten.mse_loss(self: tensor, target: tensor, reduction: int = 1)
op aten.msort(self: tensor)
#[elementwise]
op aten.mul.Scalar(self: operand, other: scalar)
#[commutative]
#[elementwise]
#[dtype(promoted)]
#[python(mul)]
op aten.mul.Tensor(self: operand, other: operand)
#[dtype(autocast)]
op aten.multi_margin_loss(self: tensor, target: tensor, p: scalar = 1, margin: scalar = 1,
    weight: tensor? = none, reduction: int = 1)
#[dtype(autocast)]
op aten.multilabel_margin_loss(self: tensor, target: tensor, reduction: int = 1)
#[dtype(autocast)]
op aten.multilabel_margin_loss_forward(self: tensor, target: tensor, reduction: int) -> tensor[2]
#[import(random)]
op aten.multinomial(self: tensor, num_samples: int, replacement: bool = false,
    #[ignore] generator: int? = none)
op aten.multiply.Scalar(self: operand, other: scalar)
#[dtype(promoted)]
op aten.multiply.Tensor(self: operand, other: operand)
op aten.mv(self: tensor, vec: tensor)
#[elementwise]
op aten.mvlgamma(self: tensor, p: int)
#[elementwise]
op aten.nan_to_num(self: tensor, nan: float? = none, posinf: float? = none, neginf: float? = none)
op aten.nanmean(self: tensor, dim: int[1]? = none, keepdim: bool = false, dtype: dtype? = none)
op aten.nanmedian(self: tensor)
op aten.nanmedian.dim(self: tensor, dim: int, keepdim: bool = false) -> tensor[2]
#[dtype(autocast)]
op aten.nanquantile(self: tensor, q: tensor, dim: int? = none, keepdim: bool = false,
    interpolation: str = "linear")
#[dtype(autocast)]
op aten.nanquantile.scalar(self: tensor, q: float, dim: int? = none, keepdim: bool = false,
    interpolation: str = "linear")
op aten.nansum(self: tensor, dim: int[1]? = none, keepdim: bool = false, dtype: dtype? = none)
op aten.narrow_copy(self: tensor, dim: int, start: int, length: int)
op aten.native_batch_norm(input: tensor, weight: tensor?, bias: tensor?, running_mean: tensor?,
    running_var: tensor?, training: bool, momentum: float, eps: float) -> tensor[3]
op aten.native_channel_shuffle(self: tensor, groups: int)
#[import(random)]
op aten.native_dropout(input: tensor, p: float, train: bool?) -> tensor[2]
op aten.native_group_norm(input: tensor, weight: tensor?, bias: tensor?, N: int, C: int, HxW: int,
    group: int, eps: float) -> tensor[3]
op aten.native_layer_norm(input: tensor, normalized_shape: int[], weight: tensor?, bias: tensor?,
    eps: float) -> tensor[3]
#[elementwise]
#[dtype(bool)]
op aten.ne.Scalar(self: tensor, other: scalar)
#[elementwise]
#[dtype(bool)]
#[python(ne)]
op aten.ne.Tensor(self: tensor, other: tensor)
#[elementwise]
#[python(neg)]
op aten.neg(self: tensor)
op aten.negative(self: tensor)
op aten.new_empty(self: tensor, size: int[], dtype: dtype? = none, #[ignore] layout: int? = none,
    #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
op aten.new_empty_strided(self: tensor, size: int[], stride: int[], dtype: dtype? = none,
    #[ignore] layout: int? = none, #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
op aten.new_full(self: tensor, size: int[], fill_value: scalar, dtype: dtype? = none,
    #[ignore] layout: int? = none, #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
op aten.new_ones(self: tensor, size: int[], dtype: dtype? = none, #[ignore] layout: int? = none,
    #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
op aten.new_zeros(self: tensor, size: int[], dtype: dtype? = none, #[ignore] layout: int? = none,
    #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
#[elementwise]
#[dtype(promoted)]
op aten.nextafter(self: tensor, other: tensor)
#[dtype(autocast)]
op aten.nll_loss(self: tensor, target: tensor, weight: tensor? = none, reduction: int = 1,
    ignore_index: int = -100)
#[dtype(autocast)]
op aten.nll_loss2d(self: tensor, target: tensor, weight: tensor? = none, reduction: int = 1,
    ignore_index: int = -100)
op aten.nll_loss2d_forward(self: tensor, target: tensor, weight: tensor?, reduction: int,
    ignore_index: int) -> tensor[2]
op aten.nll_loss_forward(self: tensor, target: tensor, weight: tensor?, reduction: int,
    ignore_index: int) -> tensor[2]
op aten.nll_loss_nd(self: tensor, target: tensor, weight: tensor? = none, reduction: int = 1,
    ignore_index: int = -100)
op aten.nonzero(self: tensor)
op aten.nonzero_numpy(self: tensor) -> tensor[]
op aten.nonzero_static(self: tensor, size: int, fill_value: int = -1)
op aten.norm.Scalar(self: tensor, p: scalar = 2)
op aten.norm.ScalarOpt_dim(self: tensor, p: scalar?, dim: int[1], keepdim: bool = false)
op aten.norm.ScalarOpt_dim_dtype(self: tensor, p: scalar?, dim: int[1], keepdim: bool, dtype: dtype)
op aten.norm.ScalarOpt_dtype(self: tensor, p: scalar?, dtype: dtype)
op aten.norm_except_dim(v: tensor, pow: int = 2, dim: int = 0)
#[import(random)]
op aten.normal.Tensor_Tensor(mean: tensor, std: tensor, #[ignore] generator: int? = none)
#[import(random)]
op aten.normal.Tensor_float(mean: tensor, std: float = 1.0, #[ignore] generator: int? = none)
#[import(random)]
op aten.normal.float_Tensor(mean: float, std: tensor, #[ignore] generator: int? = none)
#[import(random)]
op aten.normal.float_float(mean: float, std: float, size: int[], #[ignore] generator: int? = none,
    dtype: dtype? = none, #[ignore] layout: int? = none, #[ignore] device: int? = none,
    #[ignore] pin_memory: int? = none)
#[import(random)]
op aten.normal_functional(self: tensor, mean: float = 0.0, std: float = 1.0,
    #[ignore] generator: int? = none)
#[dtype(bool)]
op aten.not_equal.Scalar(self: tensor, other: scalar)
#[dtype(bool)]
op aten.not_equal.Tensor(self: tensor, other: tensor)
op aten.nuclear_norm(self: tensor, keepdim: bool = false)
op aten.nuclear_norm.dim(self: tensor, dim: int[2], keepdim: bool = false)
op aten.one_hot(self: tensor, num_classes: int = -1)
op aten.ones(size: int[], dtype: dtype? = none, #[ignore] layout: int? = none,
    #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
op aten.ones_like(self: tensor, dtype: dtype? = none, #[ignore] layout: int? = none,
    #[ignore] device: int? = none, #[ignore] pin_memory: int? = none,
    #[ignore] memory_format: int? = none)
#[dtype(autocast)]
op aten.orgqr(self: tensor, input2: tensor)
#[dtype(autocast)]
op aten.ormqr(self: tensor, input2: tensor, input3: tensor, left: bool = true,
    transpose: bool = false)
op aten.outer(self: tensor, vec2: tensor)
op aten.pad(self: tensor, pad: int[], mode: str = "constant", value: float? = none)
op aten.pad_sequence(sequences: tensor[], batch_first: bool = false, padding_value: float = 0.0,
    padding_side: str = "right")
op aten.pairwise_distance(x1: tensor, x2: tensor, p: float = 2.0, eps: float = 1e-06,
    keepdim: bool = false)
op aten.pdist(self: tensor, p: float = 2.0)
op aten.permute_copy(self: tensor, dims: int[])
#[dtype(autocast)]
op aten.pinverse(self: tensor, rcond: float = 1e-15)
op aten.pixel_shuffle(self: tensor, upscale_factor: int)
op aten.pixel_unshuffle(self: tensor, downscale_factor: int)
#[import(random)]
op aten.poisson(self: tensor, #[ignore] generator: int? = none)
#[dtype(autocast)]
op aten.poisson_nll_loss(input: tensor, target: tensor, log_input: bool, full: bool, eps: float,
    reduction: int)
#[dtype(autocast)]
op aten.polar(abs: tensor, angle: tensor)
#[elementwise]
op aten.polygamma(n: int, self: tensor)
#[elementwise]
op aten.pow.Scalar(self: scalar, exponent: tensor)
#[elementwise]
op aten.pow.Tensor_Scalar(self: tensor, exponent: scalar)
#[elementwise]
#[dtype(promoted)]
#[python(pow)]
op aten.pow.Tensor_Tensor(self: tensor, exponent: tensor)
#[dtype(autocast)]
op aten.prelu(self: tensor, weight: tensor)
#[dtype(autocast)]
op aten.prod(self: tensor, dtype: dtype? = none)
#[dtype(autocast)]
op aten.prod.dim_int(self: tensor, dim: int, keepdim: bool = false, dtype: dtype? = none)
op aten.put(self: tensor, index: tensor, source: tensor, accumulate: bool = false)
#[dtype(autocast)]
op aten.qr(self: tensor, some: bool = true) -> tensor[2]
#[dtype(autocast)]
op aten.quantile(self: tensor, q: tensor, dim: int? = none, keepdim: bool = false,
    interpolation: str = "linear")
#[dtype(autocast)]
op aten.quantile.scalar(self: tensor, q: float, dim: int? = none, keepdim: bool = false,
    interpolation: str = "linear")
#[elementwise]
op aten.rad2deg(self: tensor)
#[import(random)]
op aten.rand(size: int[], dtype: dtype? = none, #[ignore] layout: int? = none,
    #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
#[import(random)]
op aten.rand.generator(size: int[], #[ignore] generator: int? = none, dtype: dtype? = none,
    #[ignore] layout: int? = none, #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
#[import(random)]
op aten.rand_like(self: tensor, dtype: dtype? = none, #[ignore] layout: int? = none,
    #[ignore] device: int? = none, #[ignore] pin_memory: int? = none,
    #[ignore] memory_format: int? = none)
#[import(random)]
op aten.rand_like.generator(self: tensor, #[ignore] generator: int? = none, dtype: dtype? = none,
    #[ignore] layout: int? = none, #[ignore] device: int? = none, #[ignore] pin_memory: int? = none,
    #[ignore] memory_format: int? = none)
#[import(random)]
op aten.randint(high: int, size: int[], dtype: dtype? = i64, #[ignore] layout: int? = none,
    #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
#[import(random)]
op aten.randint.generator(high: int, size: int[], #[ignore] generator: int? = none,
    dtype: dtype? = i64, #[ignore] layout: int? = none, #[ignore] device: int? = none,
    #[ignore] pin_memory: int? = none)
#[import(random)]
op aten.randint.low(low: int, high: int, size: int[], dtype: dtype? = i64,
    #[ignore] layout: int? = none, #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
#[import(random)]
op aten.randint.low_generator(low: int, high: int, size: int[], #[ignore] generator: int? = none,
    dtype: dtype? = i64, #[ignore] layout: int? = none, #[ignore] device: int? = none,
    #[ignore] pin_memory: int? = none)
#[import(random)]
op aten.randint_like(self: tensor, high: int, dtype: dtype? = none, #[ignore] layout: int? = none,
    #[ignore] device: int? = none, #[ignore] pin_memory: int? = none,
    #[ignore] memory_format: int? = none)
#[import(random)]
op aten.randint_like.Tensor(self: tensor, high: tensor, dtype: dtype? = none,
    #[ignore] layout: int? = none, #[ignore] device: int? = none, #[ignore] pin_memory: int? = none,
    #[ignore] memory_format: int? = none)
#[import(random)]
op aten.randint_like.Tensor_generator(self: tensor, high: tensor, #[ignore] generator: int? = none,
    dtype: dtype? = none, #[ignore] layout: int? = none, #[ignore] device: int? = none,
    #[ignore] pin_memory: int? = none, #[ignore] memory_format: int? = none)
#[import(random)]
op aten.randint_like.generator(self: tensor, high: int, #[ignore] generator: int? = none,
    dtype: dtype? = none, #[ignore] layout: int? = none, #[ignore] device: int? = none,
    #[ignore] pin_memory: int? = none, #[ignore] memory_format: int? = none)
#[import(random)]
op aten.randint_like.low_dtype(self: tensor, low: int, high: int, dtype: dtype? = none,
    #[ignore] layout: int? = none, #[ignore] device: int? = none, #[ignore] pin_memory: int? = none,
    #[ignore] memory_format: int? = none)
#[import(random)]
op aten.randint_like.low_generator_dtype(self: tensor, low: int, high: int,
    #[ignore] generator: int? = none, dtype: dtype? = none, #[ignore] layout: int? = none,
    #[ignore] device: int? = none, #[ignore] pin_memory: int? = none,
    #[ignore] memory_format: int? = none)
#[import(random)]
op aten.randn(size: int[], dtype: dtype? = none, #[ignore] layout: int? = none,
    #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
#[import(random)]
op aten.randn.generator(size: int[], #[ignore] generator: int? = none, dtype: dtype? = none,
    #[ignore] layout: int? = none, #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
#[import(random)]
op aten.randn_like(self: tensor, dtype: dtype? = none, #[ignore] layout: int? = none,
    #[ignore] device: int? = none, #[ignore] pin_memory: int? = none,
    #[ignore] memory_format: int? = none)
#[import(random)]
op aten.randn_like.generator(self: tensor, #[ignore] generator: int? = none, dtype: dtype? = none,
    #[ignore] layout: int? = none, #[ignore] device: int? = none, #[ignore] pin_memory: int? = none,
    #[ignore] memory_format: int? = none)
#[import(random)]
op aten.random(self: tensor, #[ignore] generator: int? = none)
#[import(random)]
op aten.random.from(self: tensor, from: int, to: int?, #[ignore] generator: int? = none)
#[import(random)]
op aten.random.to(self: tensor, to: int, #[ignore] generator: int? = none)
#[import(random)]
op aten.randperm(n: int, dtype: dtype? = i64, #[ignore] layout: int? = none,
    #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
#[import(random)]
op aten.randperm.generator(n: int, #[ignore] generator: int? = none, dtype: dtype? = i64,
    #[ignore] layout: int? = none, #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
op aten.range(start: scalar, end: scalar, dtype: dtype? = none, #[ignore] layout: int? = none,
    #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
op aten.range.step(start: scalar, end: scalar, step: scalar = 1, dtype: dtype? = none,
    #[ignore] layout: int? = none, #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
#[elementwise]
op aten.reciprocal(self: tensor)
#[dtype(autocast)]
op aten.reflection_pad1d(self: tensor, padding: int[2])
#[dtype(autocast)]
op aten.reflection_pad2d(self: tensor, padding: int[4])
op aten.reflection_pad3d(self: tensor, padding: int[6])
#[elementwise]
op aten.relu(self: tensor)
#[elementwise]
op aten.relu6(self: tensor)
#[elementwise]
op aten.remainder.Scalar(self: tensor, other: scalar)
#[elementwise]
op aten.remainder.Scalar_Tensor(self: scalar, other: tensor)
#[elementwise]
#[dtype(promoted)]
op aten.remainder.Tensor(self: tensor, other: tensor)
op aten.renorm(self: tensor, p: scalar, dim: int, maxnorm: scalar)
op aten.repeat(self: tensor, repeats: int[])
op aten.repeat_interleave.Tensor(repeats: tensor, output_size: int? = none)
op aten.repeat_interleave.self_Tensor(self: tensor, repeats: tensor, dim: int? = none,
    output_size: int? = none)
op aten.repeat_interleave.self_int(self: tensor, repeats: int, dim: int? = none,
    output_size: int? = none)
#[dtype(autocast)]
op aten.replication_pad1d(self: tensor, padding: int[2])
#[dtype(autocast)]
op aten.replication_pad2d(self: tensor, padding: int[4])
#[dtype(autocast)]
op aten.replication_pad3d(self: tensor, padding: int[6])
op aten.resize(self: tensor, size: int[], #[ignore] memory_format: int? = none)
op aten.resize_as(self: tensor, the_template: tensor, #[ignore] memory_format: int? = none)
op aten.rms_norm(input: tensor, normalized_shape: int[], weight: tensor? = none, eps: float? = none)
op aten.rnn_relu.data(data: tensor, batch_sizes: tensor, hx: tensor, params: tensor[],
    has_biases: bool, num_layers: int, dropout: float, train: bool,
    bidirectional: bool) -> tensor[2]
op aten.rnn_relu.input(input: tensor, hx: tensor, params: tensor[], has_biases: bool,
    num_layers: int, dropout: float, train: bool, bidirectional: bool,
    batch_first: bool) -> tensor[2]
op aten.rnn_relu_cell(input: tensor, hx: tensor, w_ih: tensor, w_hh: tensor, b_ih: tensor? = none,
    b_hh: tensor? = none)
op aten.rnn_tanh.data(data: tensor, batch_sizes: tensor, hx: tensor, params: tensor[],
    has_biases: bool, num_layers: int, dropout: float, train: bool,
    bidirectional: bool) -> tensor[2]
op aten.rnn_tanh.input(input: tensor, hx: tensor, params: tensor[], has_biases: bool,
    num_layers: int, dropout: float, train: bool, bidirectional: bool,
    batch_first: bool) -> tensor[2]
op aten.rnn_tanh_cell(input: tensor, hx: tensor, w_ih: tensor, w_hh: tensor, b_ih: tensor? = none,
    b_hh: tensor? = none)
op aten.roll(self: tensor, shifts: int[1], dims: int[1] = [])
op aten.rot90(self: tensor, k: int = 1, dims: int[] = [0, 1])
#[elementwise]
op aten.round(self: tensor)
#[elementwise]
op aten.round.decimals(self: tensor, decimals: int)
op aten.row_stack(tensors: tensor[])
#[import(random)]
op aten.rrelu(self: tensor, lower: scalar = 0.125, upper: scalar = 0.3333333333333333,
    training: bool = false, #[ignore] generator: int? = none)
#[import(random)]
op aten.rrelu_with_noise_functional(self: tensor, noise: tensor, lower: scalar = 0.125,
    upper: scalar = 0.3333333333333333, training: bool = false,
    #[ignore] generator: int? = none) -> tensor[2]
#[elementwise]
op aten.rsqrt(self: tensor)
#[elementwise]
op aten.rsub.Scalar(self: tensor, other: scalar, alpha: scalar = 1)
op aten.rsub.Tensor(self: tensor, other: operand, alpha: scalar = 1)
op aten.scalar_tensor(s: scalar, dtype: dtype? = none, #[ignore] layout: int? = none,
    #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
#[dtype(autocast)]
op aten.scaled_dot_product_attention(query: tensor, key: tensor, value: tensor,
    attn_mask: tensor? = none, dropout_p: float = 0.0, is_causal: bool = false,
    scale: float? = none, enable_gqa: bool = false)
op aten.scatter.reduce(self: tensor, dim: int, index: tensor, src: tensor, reduce: str)
op aten.scatter.src(self: tensor, dim: int, index: tensor, src: tensor)
op aten.scatter.value(self: tensor, dim: int, index: tensor, value: scalar)
op aten.scatter.value_reduce(self: tensor, dim: int, index: tensor, value: scalar, reduce: str)
op aten.scatter_add(self: tensor, dim: int, index: tensor, src: tensor)
op aten.scatter_reduce.two(self: tensor, dim: int, index: tensor, src: tensor, reduce: str,
    include_self: bool = true)
op aten.searchsorted.Scalar(sorted_sequence: tensor, self: scalar, out_int32: bool = false,
    right: bool = false, side: str? = none, sorter: tensor? = none)
op aten.searchsorted.Tensor(sorted_sequence: tensor, self: tensor, out_int32: bool = false,
    right: bool = false, side: str? = none, sorter: tensor? = none)
op aten.segment_reduce(data: tensor, reduce: str, lengths: tensor? = none, indices: tensor? = none,
    offsets: tensor? = none, axis: int = 0, unsafe: bool = false, initial: scalar? = none)
op aten.select_copy.int(self: tensor, dim: int, index: int)
op aten.select_scatter(self: tensor, src: tensor, dim: int, index: int)
#[elementwise]
op aten.selu(self: tensor)
#[elementwise]
op aten.sgn(self: tensor)
#[elementwise]
op aten.sigmoid(self: tensor)
#[elementwise]
op aten.sign(self: tensor)
#[elementwise]
op aten.signbit(self: tensor)
#[elementwise]
op aten.silu(self: tensor)
#[elementwise]
op aten.sin(self: tensor)
#[elementwise]
op aten.sinc(self: tensor)
#[elementwise]
op aten.sinh(self: tensor)
op aten.slice_copy.Tensor(self: tensor, dim: int = 0, start: int? = none, end: int? = none,
    step: int = 1)
op aten.slice_scatter(self: tensor, src: tensor, dim: int = 0, start: int? = none, end: int? = none,
    step: int = 1)
op aten.slogdet(self: tensor) -> tensor[2]
#[dtype(autocast)]
op aten.smooth_l1_loss(self: tensor, target: tensor, reduction: int = 1, beta: float = 1.0)
#[dtype(autocast)]
op aten.soft_margin_loss(self: tensor, target: tensor, reduction: int = 1)
op aten.softmax.int(self: tensor, dim: int, dtype: dtype? = none)
#[elementwise]
op aten.softplus(self: tensor, beta: scalar = 1, threshold: scalar = 20)
#[elementwise]
op aten.softshrink(self: tensor, lambd: scalar = 0.5)
op aten.sort(self: tensor, dim: int = -1, descending: bool = false) -> tensor[2]
op aten.sort.stable(self: tensor, stable: bool?, dim: int = -1,
    descending: bool = false) -> tensor[2]
op aten.split_copy.Tensor(self: tensor, split_size: int, dim: int = 0) -> tensor[]
op aten.split_with_sizes_copy(self: tensor, split_sizes: int[], dim: int = 0) -> tensor[]
#[elementwise]
#[python(sym_sqrt, _sym_sqrt)]
op aten.sqrt(self: tensor)
#[elementwise]
op aten.square(self: tensor)
op aten.squeeze_copy(self: tensor)
op aten.squeeze_copy.dim(self: tensor, dim: int)
op aten.squeeze_copy.dims(self: tensor, dim: int[])
#[dtype(autocast)]
op aten.stack(tensors: tensor[], dim: int = 0)
op aten.std(self: tensor, unbiased: bool = true)
op aten.std.correction(self: tensor, dim: int[1]? = none, correction: scalar? = none,
    keepdim: bool = false)
op aten.std.dim(self: tensor, dim: int[1]?, unbiased: bool = true, keepdim: bool = false)
op aten.std_mean(self: tensor, unbiased: bool = true) -> tensor[2]
op aten.std_mean.correction(self: tensor, dim: int[1]? = none, correction: scalar? = none,
    keepdim: bool = false) -> tensor[2]
op aten.std_mean.dim(self: tensor, dim: int[1]?, unbiased: bool = true,
    keepdim: bool = false) -> tensor[2]
#[dtype(autocast)]
op aten.stft(self: tensor, n_fft: int, hop_length: int? = none, win_length: int? = none,
    window: tensor? = none, normalized: bool = false, onesided: bool? = none,
    return_complex: bool? = none, align_to_window: bool? = none)
#[dtype(autocast)]
op aten.stft.center(self: tensor, n_fft: int, hop_length: int? = none, win_length: int? = none,
    window: tensor? = none, center: bool = true, pad_mode: str = "reflect",
    normalized: bool = false, onesided: bool? = none, return_complex: bool? = none,
    align_to_window: bool? = none)
#[elementwise]
op aten.sub.Scalar(self: operand, other: scalar, alpha: scalar = 1)
#[elementwise]
#[dtype(promoted)]
#[python(sub)]
op aten.sub.Tensor(self: operand, other: operand, alpha: scalar = 1)
op aten.subtract.Scalar(self: operand, other: scalar, alpha: scalar = 1)
#[dtype(promoted)]
op aten.subtract.Tensor(self: operand, other: operand, alpha: scalar = 1)
op aten.sum(self: tensor, dtype: dtype? = none)
op aten.sum.dim_IntList(self: tensor, dim: int[1]?, keepdim: bool = false, dtype: dtype? = none)
#[dtype(autocast)]
op aten.svd(self: tensor, some: bool = true, compute_uv: bool = true) -> tensor[3]
op aten.t_copy(self: tensor)
op aten.take(self: tensor, index: tensor)
op aten.take_along_dim(self: tensor, indices: tensor, dim: int? = none)
#[elementwise]
op aten.tan(self: tensor)
#[elementwise]
op aten.tanh(self: tensor)
#[dtype(autocast)]
op aten.tensordot(self: tensor, other: tensor, dims_self: int[], dims_other: int[])
#[elementwise]
op aten.threshold(self: tensor, threshold: scalar, value: scalar)
op aten.tile(self: tensor, dims: int[])
op aten.topk(self: tensor, k: int, dim: int = -1, largest: bool = true,
    sorted: bool = true) -> tensor[2]
#[dtype(autocast)]
op aten.trace(self: tensor)
op aten.transpose_copy.int(self: tensor, dim0: int, dim1: int)
op aten.trapezoid.dx(y: tensor, dx: scalar = 1, dim: int = -1)
op aten.trapezoid.x(y: tensor, x: tensor, dim: int = -1)
op aten.trapz.dx(y: tensor, dx: float = 1.0, dim: int = -1)
op aten.trapz.x(y: tensor, x: tensor, dim: int = -1)
#[dtype(autocast)]
op aten.triangular_solve(self: tensor, A: tensor, upper: bool = true, transpose: bool = false,
    unitriangular: bool = false) -> tensor[2]
op aten.tril(self: tensor, diagonal: int = 0)
op aten.tril_indices(row: int, col: int, offset: int = 0, dtype: dtype? = i64,
    #[ignore] layout: int? = none, #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
#[dtype(autocast)]
op aten.triplet_margin_loss(anchor: tensor, positive: tensor, negative: tensor, margin: float = 1.0,
    p: float = 2.0, eps: float = 1e-06, swap: bool = false, reduction: int = 1)
op aten.triu(self: tensor, diagonal: int = 0)
op aten.triu_indices(row: int, col: int, offset: int = 0, dtype: dtype? = i64,
    #[ignore] layout: int? = none, #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
op aten.true_divide.Scalar(self: operand, other: scalar)
#[elementwise]
#[dtype(promoted)]
op aten.true_divide.Tensor(self: operand, other: operand)
#[elementwise]
op aten.trunc(self: tensor)
op aten.unbind_copy.int(self: tensor, dim: int = 0) -> tensor[]
op aten.unfold_copy(self: tensor, dimension: int, size: int, step: int)
#[import(random)]
op aten.uniform(self: tensor, from: float = 0.0, to: float = 1.0, #[ignore] generator: int? = none)
op aten.unique_consecutive(self: tensor, return_inverse: bool = false, return_counts: bool = false,
    dim: int? = none) -> tensor[3]
op aten.unique_dim(self: tensor, dim: int, sorted: bool = true, return_inverse: bool = false,
    return_counts: bool = false) -> tensor[3]
op aten.unique_dim_consecutive(self: tensor, dim: int, return_inverse: bool = false,
    return_counts: bool = false) -> tensor[3]
op aten.unsqueeze_copy(self: tensor, dim: int)
op aten.upsample_bicubic2d(self: tensor, output_size: int[2], align_corners: bool,
    scales_h: float? = none, scales_w: float? = none)
op aten.upsample_bicubic2d.vec(input: tensor, output_size: int[]?, align_corners: bool,
    scale_factors: float[]?)
op aten.upsample_bilinear2d(self: tensor, output_size: int[2], align_corners: bool,
    scales_h: float? = none, scales_w: float? = none)
op aten.upsample_bilinear2d.vec(input: tensor, output_size: int[]?, align_corners: bool,
    scale_factors: float[]?)
op aten.upsample_linear1d(self: tensor, output_size: int[1], align_corners: bool,
    scales: float? = none)
op aten.upsample_linear1d.vec(input: tensor, output_size: int[]?, align_corners: bool,
    scale_factors: float[]?)
op aten.upsample_nearest1d(self: tensor, output_size: int[1], scales: float? = none)
op aten.upsample_nearest1d.vec(input: tensor, output_size: int[]?, scale_factors: float[]?)
op aten.upsample_nearest2d(self: tensor, output_size: int[2], scales_h: float? = none,
    scales_w: float? = none)
op aten.upsample_nearest2d.vec(input: tensor, output_size: int[]?, scale_factors: float[]?)
op aten.upsample_nearest3d(self: tensor, output_size: int[3], scales_d: float? = none,
    scales_h: float? = none, scales_w: float? = none)
op aten.upsample_nearest3d.vec(input: tensor, output_size: int[]?, scale_factors: float[]?)
op aten.upsample_trilinear3d(self: tensor, output_size: int[3], align_corners: bool,
    scales_d: float? = none, scales_h: float? = none, scales_w: float? = none)
op aten.upsample_trilinear3d.vec(input: tensor, output_size: int[]?, align_corners: bool,
    scale_factors: float[]?)
op aten.vander(x: tensor, N: int? = none, increasing: bool = false)
op aten.var(self: tensor, unbiased: bool = true)
op aten.var.correction(self: tensor, dim: int[1]? = none, correction: scalar? = none,
    keepdim: bool = false)
op aten.var.dim(self: tensor, dim: int[1]?, unbiased: bool = true, keepdim: bool = false)
op aten.var_mean(self: tensor, unbiased: bool = true) -> tensor[2]
op aten.var_mean.correction(self: tensor, dim: int[1]? = none, correction: scalar? = none,
    keepdim: bool = false) -> tensor[2]
op aten.var_mean.dim(self: tensor, dim: int[1]?, unbiased: bool = true,
    keepdim: bool = false) -> tensor[2]
op aten.vdot(self: tensor, other: tensor)
op aten.view_as_complex_copy(self: tensor)
op aten.view_as_real_copy(self: tensor)
op aten.view_copy(self: tensor, size: int[])
op aten.view_copy.dtype(self: tensor, dtype: dtype)
op aten.vstack(tensors: tensor[])
op aten.where(condition: tensor) -> tensor[]
op aten.where.Scalar(condition: tensor, self: scalar, other: scalar)
op aten.where.ScalarOther(condition: tensor, self: tensor, other: scalar)
op aten.where.ScalarSelf(condition: tensor, self: scalar, other: tensor)
#[elementwise]
op aten.where.self(condition: tensor, self: tensor, other: tensor)
#[elementwise]
op aten.xlogy.Scalar_Other(self: tensor, other: scalar)
#[elementwise]
op aten.xlogy.Scalar_Self(self: scalar, other: tensor)
#[elementwise]
#[dtype(promoted)]
op aten.xlogy.Tensor(self: tensor, other: tensor)
op aten.zero(self: tensor)
op aten.zeros(size: int[], dtype: dtype? = none, #[ignore] layout: int? = none,
    #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
op aten.zeros_like(self: tensor, dtype: dtype? = none, #[ignore] layout: int? = none,
    #[ignore] device: int? = none, #[ignore] pin_memory: int? = none,
    #[ignore] memory_format: int? = none)
