stage simplify

/// A built-in rule turns it back.
rule never_ends_with_built_in {
    circle.relu6(x) where x.dtype == f32 => circle.minimum(circle.relu(x), to(6, f32))
    example circle.relu6(f32[3])
}
