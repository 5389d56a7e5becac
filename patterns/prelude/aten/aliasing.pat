// Written by tests/scripts/declare_aten.py from PyTorch's schemas. Do not edit.

op aten._conj(#[view(inverse: undo.reshape)] self: tensor)
op aten._reshape_alias(#[view(inverse: undo.reshape)] self: tensor, size: int[], stride: int[])
op aten._unsafe_view(#[view(inverse: undo.reshape)] self: tensor, size: int[])
op aten.adjoint(#[view(inverse: undo.transpose)] self: tensor)
op aten.alias(#[view(inverse: undo.reshape)] self: tensor)
#[import(random)]
op aten.alpha_dropout(#[view(inverse: undo.reshape, unsure: train)] input: tensor, p: float,
    train: bool)
op aten.as_strided(#[view(inverse: aten.as_strided_scatter)] self: tensor, size: int[],
    stride: int[], storage_offset: int? = none)
op aten.atleast_1d(#[view(inverse: undo.reshape)] self: tensor)
op aten.atleast_1d.Sequence(#[view(inverse: undo.reshape)] tensors: tensor[]) -> tensor[]
op aten.atleast_2d(#[view(inverse: undo.reshape)] self: tensor)
op aten.atleast_2d.Sequence(#[view(inverse: undo.reshape)] tensors: tensor[]) -> tensor[]
op aten.atleast_3d(#[view(inverse: undo.reshape)] self: tensor)
op aten.atleast_3d.Sequence(#[view(inverse: undo.reshape)] tensors: tensor[]) -> tensor[]
op aten.broadcast_tensors(#[view(inverse: undo.reshape)] tensors: tensor[]) -> tensor[]
op aten.broadcast_to(#[view(inverse: undo.reshape)] self: tensor, size: int[])
op aten.cartesian_prod(#[view(inverse: undo.reshape, when: same_layout)] tensors: tensor[])
op aten.chunk(#[view(inverse: undo.chunk)] self: tensor, chunks: int, dim: int = 0) -> tensor[]
op aten.conj(#[view(inverse: undo.reshape)] self: tensor)
#[elementwise]
op aten.conj_physical(#[view(inverse: undo.reshape)] self: tensor)
op aten.contiguous(#[view(inverse: undo.reshape, when: same_layout)] self: tensor,
    #[ignore] memory_format: int? = none)
op aten.data(#[view(inverse: undo.reshape)] self: tensor)
op aten.detach(#[view(inverse: undo.reshape)] self: tensor)
op aten.diagonal(#[view(inverse: aten.diagonal_scatter)] self: tensor, offset: int = 0,
    dim1: int = 0, dim2: int = 1)
#[import(random)]
op aten.dropout(#[view(inverse: undo.reshape, unsure: train)] input: tensor, p: float, train: bool)
op aten.dsplit.array(#[view] self: tensor, indices: int[]) -> tensor[]
op aten.dsplit.int(#[view] self: tensor, sections: int) -> tensor[]
#[dtype(autocast)]
op aten.einsum(equation: str, #[view(when: unknown)] tensors: tensor[], path: int[]? = none)
op aten.expand(#[view(inverse: undo.reshape)] self: tensor, size: int[], implicit: bool = false)
op aten.expand_as(#[view(inverse: undo.reshape)] self: tensor, other: tensor)
#[import(random)]
op aten.feature_alpha_dropout(#[view(inverse: undo.reshape, unsure: train)] input: tensor, p: float,
    train: bool)
#[import(random)]
op aten.feature_dropout(#[view(inverse: undo.reshape, unsure: train)] input: tensor, p: float,
    train: bool)
op aten.flatten.using_ints(#[view(inverse: undo.reshape, when: same_layout)] self: tensor,
    start_dim: int = 0, end_dim: int = -1)
op aten.hsplit.array(#[view] self: tensor, indices: int[]) -> tensor[]
op aten.hsplit.int(#[view] self: tensor, sections: int) -> tensor[]
op aten.imag(#[view] self: tensor)
op aten.lift(#[view(inverse: undo.reshape)] self: tensor)
op aten.lift_fresh(#[view(inverse: undo.reshape)] self: tensor)
op aten.linalg_diagonal(#[view(inverse: aten.diagonal_scatter)] A: tensor, offset: int = 0,
    dim1: int = -2, dim2: int = -1)
op aten.mH(#[view(inverse: undo.transpose)] self: tensor)
op aten.mT(#[view(inverse: undo.transpose)] self: tensor)
op aten.matrix_H(#[view(inverse: undo.reverse_axes)] self: tensor)
op aten.meshgrid(#[view(inverse: undo.reshape)] tensors: tensor[]) -> tensor[]
op aten.meshgrid.indexing(#[view(inverse: undo.reshape)] tensors: tensor[],
    indexing: str) -> tensor[]
op aten.moveaxis.int(#[view(inverse: undo.movedim)] self: tensor, source: int, destination: int)
op aten.moveaxis.intlist(#[view(inverse: undo.movedim)] self: tensor, source: int[],
    destination: int[])
op aten.movedim.int(#[view(inverse: undo.movedim)] self: tensor, source: int, destination: int)
op aten.movedim.intlist(#[view(inverse: undo.movedim)] self: tensor, source: int[],
    destination: int[])
op aten.narrow(#[view(inverse: undo.narrow)] self: tensor, dim: int, start: int, length: int)
op aten.narrow.Tensor(#[view] self: tensor, dim: int, start: tensor, length: int)
op aten.numpy_T(#[view(inverse: undo.reverse_axes)] self: tensor)
op aten.permute(#[view(inverse: undo.permute)] self: tensor, dims: int[])
op aten.pin_memory(#[view(inverse: undo.reshape)] self: tensor, #[ignore] device: int? = none)
#[elementwise]
#[python(pos, sym_float)]
op aten.positive(#[view(inverse: undo.reshape)] self: tensor)
op aten.ravel(#[view(inverse: undo.reshape, when: same_layout)] self: tensor)
op aten.real(#[view(inverse: undo.reshape)] self: tensor)
op aten.reshape(#[view(inverse: undo.reshape, when: same_layout)] self: tensor, shape: int[])
op aten.reshape_as(#[view(inverse: undo.reshape, when: same_layout)] self: tensor, other: tensor)
op aten.resolve_conj(#[view(inverse: undo.reshape)] self: tensor)
op aten.resolve_neg(#[view(inverse: undo.reshape)] self: tensor)
op aten.select.int(#[view(inverse: aten.select_scatter)] self: tensor, dim: int, index: int)
op aten.slice.Tensor(#[view(inverse: aten.slice_scatter)] self: tensor, dim: int = 0,
    start: int? = none, end: int? = none, step: int = 1)
op aten.slice_inverse(#[view] self: tensor, src: tensor, dim: int = 0, start: int? = none,
    end: int? = none, step: int = 1)
op aten.split.Tensor(#[view(inverse: undo.split)] self: tensor, split_size: int,
    dim: int = 0) -> tensor[]
op aten.split.sizes(#[view] self: tensor, split_size: int[], dim: int = 0) -> tensor[]
op aten.split_with_sizes(#[view(inverse: undo.split_with_sizes)] self: tensor, split_sizes: int[],
    dim: int = 0) -> tensor[]
op aten.squeeze(#[view(inverse: undo.reshape)] self: tensor)
op aten.squeeze.dim(#[view(inverse: undo.reshape)] self: tensor, dim: int)
op aten.squeeze.dims(#[view(inverse: undo.reshape)] self: tensor, dim: int[])
op aten.sum_to_size(#[view(inverse: undo.reshape, when: same_layout)] self: tensor, size: int[])
op aten.swapaxes(#[view(inverse: undo.swapaxes)] self: tensor, axis0: int, axis1: int)
op aten.swapdims(#[view(inverse: undo.transpose)] self: tensor, dim0: int, dim1: int)
op aten.t(#[view(inverse: undo.reverse_axes)] self: tensor)
op aten.tensor_split.indices(#[view(inverse: undo.split_at)] self: tensor, indices: int[],
    dim: int = 0) -> tensor[]
op aten.tensor_split.sections(#[view(inverse: undo.sections)] self: tensor, sections: int,
    dim: int = 0) -> tensor[]
op aten.tensor_split.tensor_indices_or_sections(#[view] self: tensor,
    tensor_indices_or_sections: tensor, dim: int = 0) -> tensor[]
op aten.to.device(#[view(inverse: undo.reshape, when: same_layout, unless: copy)] self: tensor,
    #[ignore] device: int? = none, dtype: dtype, #[ignore] non_blocking: int? = none,
    copy: bool = false, #[ignore] memory_format: int? = none)
op aten.to.dtype(#[view(inverse: undo.reshape, when: same_layout, unless: copy)] self: tensor,
    dtype: dtype, #[ignore] non_blocking: int? = none, copy: bool = false,
    #[ignore] memory_format: int? = none)
op aten.to.dtype_layout(#[view(inverse: undo.reshape, when: same_layout, unless: copy)] self: tensor,
    dtype: dtype? = none, #[ignore] layout: int? = none, #[ignore] device: int? = none,
    #[ignore] pin_memory: int? = none, #[ignore] non_blocking: int? = none, copy: bool = false,
    #[ignore] memory_format: int? = none)
op aten.to.other(#[view(inverse: undo.reshape, when: same_layout, unless: copy)] self: tensor,
    other: tensor, #[ignore] non_blocking: int? = none, copy: bool = false,
    #[ignore] memory_format: int? = none)
op aten.to_dense(#[view(inverse: undo.reshape, when: same_layout)] self: tensor,
    dtype: dtype? = none, masked_grad: bool? = none)
op aten.transpose.int(#[view(inverse: undo.transpose)] self: tensor, dim0: int, dim1: int)
op aten.type_as(#[view(inverse: undo.reshape, when: same_layout)] self: tensor, other: tensor)
op aten.unbind.int(#[view(inverse: aten.select_scatter)] self: tensor, dim: int = 0) -> tensor[]
op aten.unflatten.int(#[view(inverse: undo.reshape)] self: tensor, dim: int, sizes: int[])
op aten.unfold(#[view(inverse: undo.unfold)] self: tensor, dimension: int, size: int, step: int)
op aten.unsafe_chunk(#[view(inverse: undo.chunk)] self: tensor, chunks: int,
    dim: int = 0) -> tensor[]
op aten.unsafe_split.Tensor(#[view(inverse: undo.split)] self: tensor, split_size: int,
    dim: int = 0) -> tensor[]
op aten.unsafe_split_with_sizes(#[view(inverse: undo.split_with_sizes)] self: tensor,
    split_sizes: int[], dim: int = 0) -> tensor[]
op aten.unsqueeze(#[view(inverse: undo.reshape)] self: tensor, dim: int)
op aten.view(#[view(inverse: undo.reshape)] self: tensor, size: int[])
op aten.view.dtype(#[view(inverse: undo.view_dtype)] self: tensor, dtype: dtype)
op aten.view_as(#[view(inverse: undo.reshape)] self: tensor, other: tensor)
#[dtype(autocast)]
op aten.view_as_complex(#[view] self: tensor)
op aten.view_as_real(#[view] self: tensor)
op aten.vsplit.array(#[view] self: tensor, indices: int[]) -> tensor[]
op aten.vsplit.int(#[view] self: tensor, sections: int) -> tensor[]
