// Written by tests/scripts/declare_aten.py from PyTorch's schemas. Do not edit.

op complex._conj(#[pairs] #[view] self: tensor)
op complex._conj_physical(#[pairs] self: tensor)
op complex._fft_c2c(#[pairs] self: tensor, dim: int[], normalization: int, forward: bool)
op complex._fft_c2r(#[pairs] self: tensor, dim: int[], normalization: int, last_dim_size: int)
op complex._fft_r2c(self: tensor, dim: int[], normalization: int, onesided: bool)
op complex._to_copy(#[pairs] self: tensor, dtype: dtype? = none, #[ignore] layout: int? = none,
    #[ignore] device: int? = none, #[ignore] pin_memory: int? = none,
    #[ignore] non_blocking: int? = none, #[ignore] memory_format: int? = none)
op complex._unsafe_view(#[pairs] #[view(inverse: undo.reshape)] self: tensor, size: int[])
op complex.abs(#[pairs] self: tensor)
op complex.add.Tensor(#[pairs] self: tensor, #[pairs] other: tensor, alpha: scalar = 1)
op complex.alias(#[pairs] #[view(inverse: undo.reshape)] self: tensor)
op complex.angle(#[pairs] self: tensor)
op complex.bmm(#[pairs] self: tensor, #[pairs] mat2: tensor)
op complex.cat(#[pairs] tensors: tensor[], dim: int = 0)
op complex.chunk(#[pairs] #[view] self: tensor, chunks: int, dim: int = 0) -> tensor[]
op complex.clone(#[pairs] self: tensor, #[ignore] memory_format: int? = none)
op complex.complex(real: tensor, imag: tensor)
op complex.conj(#[pairs] #[view] self: tensor)
op complex.conj_physical(#[pairs] #[view] self: tensor)
op complex.constant_pad_nd(#[pairs] self: tensor, pad: int[], value: scalar = 0)
op complex.contiguous(#[pairs] #[view(inverse: undo.reshape, when: same_layout)] self: tensor,
    #[ignore] memory_format: int? = none)
op complex.copy(#[pairs] self: tensor, #[pairs] src: tensor, #[ignore] non_blocking: int? = none)
op complex.cumsum(#[pairs] self: tensor, dim: int, dtype: dtype? = none)
op complex.detach(#[pairs] #[view(inverse: undo.reshape)] self: tensor)
op complex.div.Tensor(#[pairs] self: tensor, #[pairs] other: tensor)
op complex.einsum(equation: str, #[pairs] #[view(when: unknown)] tensors: tensor[],
    path: int[]? = none)
op complex.eq.Tensor(#[pairs] self: tensor, #[pairs] other: tensor)
op complex.exp(#[pairs] self: tensor)
op complex.expand(#[pairs] #[view(inverse: undo.reshape)] self: tensor, size: int[],
    implicit: bool = false)
op complex.fft_fft(#[pairs] self: tensor, n: int? = none, dim: int = -1, norm: str? = none)
op complex.fft_fft2(#[pairs] self: tensor, s: int[1]? = none, dim: int[1] = [-2, -1],
    norm: str? = none)
op complex.fft_fftn(#[pairs] self: tensor, s: int[1]? = none, dim: int[1]? = none,
    norm: str? = none)
op complex.fft_fftshift(#[pairs] self: tensor, dim: int[1]? = none)
op complex.fft_hfft(#[pairs] self: tensor, n: int? = none, dim: int = -1, norm: str? = none)
op complex.fft_hfft2(#[pairs] self: tensor, s: int[1]? = none, dim: int[1] = [-2, -1],
    norm: str? = none)
op complex.fft_hfftn(#[pairs] self: tensor, s: int[1]? = none, dim: int[1]? = none,
    norm: str? = none)
op complex.fft_ifft(#[pairs] self: tensor, n: int? = none, dim: int = -1, norm: str? = none)
op complex.fft_ifft2(#[pairs] self: tensor, s: int[1]? = none, dim: int[1] = [-2, -1],
    norm: str? = none)
op complex.fft_ifftn(#[pairs] self: tensor, s: int[1]? = none, dim: int[1]? = none,
    norm: str? = none)
op complex.fft_ifftshift(#[pairs] self: tensor, dim: int[1]? = none)
op complex.fft_ihfft(self: tensor, n: int? = none, dim: int = -1, norm: str? = none)
op complex.fft_ihfft2(self: tensor, s: int[1]? = none, dim: int[1] = [-2, -1], norm: str? = none)
op complex.fft_ihfftn(self: tensor, s: int[1]? = none, dim: int[1]? = none, norm: str? = none)
op complex.fft_irfft(#[pairs] self: tensor, n: int? = none, dim: int = -1, norm: str? = none)
op complex.fft_irfft2(#[pairs] self: tensor, s: int[1]? = none, dim: int[1] = [-2, -1],
    norm: str? = none)
op complex.fft_irfftn(#[pairs] self: tensor, s: int[1]? = none, dim: int[1]? = none,
    norm: str? = none)
op complex.fft_rfft(self: tensor, n: int? = none, dim: int = -1, norm: str? = none)
op complex.fft_rfft2(self: tensor, s: int[1]? = none, dim: int[1] = [-2, -1], norm: str? = none)
op complex.fft_rfftn(self: tensor, s: int[1]? = none, dim: int[1]? = none, norm: str? = none)
op complex.flatten.using_ints(#[pairs] #[view(inverse: undo.reshape, when: same_layout)] self: tensor,
    start_dim: int = 0, end_dim: int = -1)
op complex.flip(#[pairs] self: tensor, dims: int[])
op complex.imag(#[pairs] #[view] self: tensor)
op complex.index.Tensor(#[pairs] self: tensor, indices: tensor?[])
op complex.index_select(#[pairs] self: tensor, dim: int, index: tensor)
op complex.istft(#[pairs] self: tensor, n_fft: int, hop_length: int? = none,
    win_length: int? = none, window: tensor? = none, center: bool = true, normalized: bool = false,
    onesided: bool? = none, length: int? = none, return_complex: bool = false)
op complex.lift_fresh_copy(#[pairs] self: tensor)
op complex.log(#[pairs] self: tensor)
op complex.mT(#[pairs] #[view] self: tensor)
op complex.matmul(#[pairs] self: tensor, #[pairs] other: tensor)
op complex.mean(#[pairs] self: tensor, dtype: dtype? = none)
op complex.mean.dim(#[pairs] self: tensor, dim: int[1]?, keepdim: bool = false,
    dtype: dtype? = none)
op complex.mm(#[pairs] self: tensor, #[pairs] mat2: tensor)
op complex.movedim.int(#[pairs] #[view] self: tensor, source: int, destination: int)
op complex.mul.Tensor(#[pairs] self: tensor, #[pairs] other: tensor)
op complex.narrow(#[pairs] #[view] self: tensor, dim: int, start: int, length: int)
op complex.ne.Tensor(#[pairs] self: tensor, #[pairs] other: tensor)
op complex.neg(#[pairs] self: tensor)
op complex.new_zeros(#[pairs] self: tensor, size: int[], dtype: dtype? = none,
    #[ignore] layout: int? = none, #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
op complex.outer(#[pairs] self: tensor, #[pairs] vec2: tensor)
op complex.pad(#[pairs] self: tensor, pad: int[], mode: str = "constant", value: float? = none)
op complex.permute(#[pairs] #[view] self: tensor, dims: int[])
op complex.polar(abs: tensor, angle: tensor)
op complex.pow.Tensor_Scalar(#[pairs] self: tensor, exponent: scalar)
op complex.real(#[pairs] #[view] self: tensor)
op complex.reciprocal(#[pairs] self: tensor)
op complex.repeat(#[pairs] self: tensor, repeats: int[])
op complex.reshape(#[pairs] #[view(inverse: undo.reshape, when: same_layout)] self: tensor,
    shape: int[])
op complex.resolve_conj(#[pairs] #[view(inverse: undo.reshape)] self: tensor)
op complex.resolve_neg(#[pairs] #[view(inverse: undo.reshape)] self: tensor)
op complex.roll(#[pairs] self: tensor, shifts: int[1], dims: int[1] = [])
op complex.select.int(#[pairs] #[view(inverse: complex.select_scatter)] self: tensor, dim: int,
    index: int)
op complex.select_scatter(#[pairs] self: tensor, #[pairs] src: tensor, dim: int, index: int)
op complex.sgn(#[pairs] self: tensor)
op complex.slice.Tensor(#[pairs] #[view(inverse: complex.slice_scatter)] self: tensor, dim: int = 0,
    start: int? = none, end: int? = none, step: int = 1)
op complex.slice_scatter(#[pairs] self: tensor, #[pairs] src: tensor, dim: int = 0,
    start: int? = none, end: int? = none, step: int = 1)
op complex.split.Tensor(#[pairs] #[view] self: tensor, split_size: int, dim: int = 0) -> tensor[]
op complex.split_with_sizes(#[pairs] #[view] self: tensor, split_sizes: int[],
    dim: int = 0) -> tensor[]
op complex.sqrt(#[pairs] self: tensor)
op complex.square(#[pairs] self: tensor)
op complex.squeeze(#[pairs] #[view(inverse: undo.reshape)] self: tensor)
op complex.squeeze.dim(#[pairs] #[view(inverse: undo.reshape)] self: tensor, dim: int)
op complex.squeeze.dims(#[pairs] #[view(inverse: undo.reshape)] self: tensor, dim: int[])
op complex.stack(#[pairs] tensors: tensor[], dim: int = 0)
op complex.stft(self: tensor, n_fft: int, hop_length: int? = none, win_length: int? = none,
    window: tensor? = none, normalized: bool = false, onesided: bool? = none,
    return_complex: bool? = none, align_to_window: bool? = none)
op complex.sub.Tensor(#[pairs] self: tensor, #[pairs] other: tensor, alpha: scalar = 1)
op complex.sum(#[pairs] self: tensor, dtype: dtype? = none)
op complex.sum.dim_IntList(#[pairs] self: tensor, dim: int[1]?, keepdim: bool = false,
    dtype: dtype? = none)
op complex.t(#[pairs] #[view] self: tensor)
op complex.to.device(#[pairs] #[view(inverse: undo.reshape, when: same_layout, unless: copy)] self: tensor,
    #[ignore] device: int? = none, dtype: dtype, #[ignore] non_blocking: int? = none,
    copy: bool = false, #[ignore] memory_format: int? = none)
op complex.to.dtype(#[pairs] #[view(inverse: undo.reshape, when: same_layout, unless: copy)] self: tensor,
    dtype: dtype, #[ignore] non_blocking: int? = none, copy: bool = false,
    #[ignore] memory_format: int? = none)
op complex.to.dtype_layout(#[pairs] #[view(inverse: undo.reshape, when: same_layout, unless: copy)] self: tensor,
    dtype: dtype? = none, #[ignore] layout: int? = none, #[ignore] device: int? = none,
    #[ignore] pin_memory: int? = none, #[ignore] non_blocking: int? = none, copy: bool = false,
    #[ignore] memory_format: int? = none)
op complex.transpose.int(#[pairs] #[view] self: tensor, dim0: int, dim1: int)
op complex.type_as(#[pairs] #[view(inverse: undo.reshape, when: same_layout)] self: tensor,
    #[pairs] other: tensor)
op complex.unbind.int(#[pairs] #[view(inverse: complex.select_scatter)] self: tensor,
    dim: int = 0) -> tensor[]
op complex.unflatten.int(#[pairs] #[view(inverse: undo.reshape)] self: tensor, dim: int,
    sizes: int[])
op complex.unsqueeze(#[pairs] #[view(inverse: undo.reshape)] self: tensor, dim: int)
op complex.view(#[pairs] #[view(inverse: undo.reshape)] self: tensor, size: int[])
op complex.view_as_complex(#[view] self: tensor)
op complex.view_as_real(#[pairs] #[view] self: tensor)
op complex.where.self(condition: tensor, #[pairs] self: tensor, #[pairs] other: tensor)
op complex.zeros(size: int[], dtype: dtype? = none, #[ignore] layout: int? = none,
    #[ignore] device: int? = none, #[ignore] pin_memory: int? = none)
op complex.zeros_like(#[pairs] self: tensor, dtype: dtype? = none, #[ignore] layout: int? = none,
    #[ignore] device: int? = none, #[ignore] pin_memory: int? = none,
    #[ignore] memory_format: int? = none)
