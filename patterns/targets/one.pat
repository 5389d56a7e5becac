// What ONE's compiler can import, as its source tells.

/// ONE's compiler, and other Circle tools.
target one {
    illegal warn

    /// its compiler has no node for this operator
    deny circle.reduce_all | circle.conv_3d | circle.embedding_lookup | circle.dynamic_update_slice
       | circle.atan2 | circle.bitwise_xor | circle.right_shift
    allow any
}
