// ATen operators that give no tensor. The reader deals with them, so no rule sees one.

#[import(dropped)] op aten._assert_async()
#[import(dropped)] op aten._assert_async.msg()
#[import(dropped)] op aten._assert_scalar()
#[import(dropped)] op aten._assert_tensor_metadata()
#[import(dropped)] op aten._linalg_check_errors()
#[import(dropped)] op aten._print()
#[import(dropped)] op aten.sym_constrain_range()
#[import(dropped)] op aten.sym_constrain_range_for_size()

#[import(item)] op aten.item(self: tensor)
#[import(item)] op aten._local_scalar_dense(self: tensor)
