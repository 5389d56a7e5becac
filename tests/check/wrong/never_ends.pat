stage simplify

rule never_ends {
    circle.add(a, b) => circle.add(b, a)
    example circle.add(f32[3], f32[3])
}
