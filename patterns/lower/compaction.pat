// Moving the chosen elements to the front, which is what a size that depends on data starts from.

stage lower

/// For each of `n` positions, how many of the rising `marks` it has reached. Many take a binary search.
pub def marks_reached(marks: tensor, n: int) =
    if known(marks.type) and numel(marks) > 1 and proved(n * numel(marks) > 65536)
    then marks_passed_by_halving(marks, n)
    else cast(aten.sum.dim_IntList(marks <= aten.unsqueeze(positions_below(n, marks.dtype), 1), [1], dtype: i32),
              marks.dtype)

def marks_passed_by_halving(marks: tensor, n: int) {
    let steps = reversed(powers_of_two_below(numel(marks) + 1))
    let padded = circle.padv2(cast(marks, i32), [[1, 2 * steps[0] - numel(marks)]], to(n, i32))
    => cast(fold passed = filled(0, i32[n]) for step in steps then
        passed + cast(circle.gather(padded, passed + step, 0) <= positions_below(n), i32) * step, marks.dtype)
}

/// The positions of the ones in a row of `flags`, followed by the last position, and how many there are.
pub def marked_positions(flags: tensor) =
    [aten.clamp_max(marks_reached(circle.cumsum(flags, 0), numel(flags)), numel(flags) - 1),
     circle.sum(flags, [0], false)]

rule zeros_after {
    core.zeros_after(x, count, dim) => filled_after(x, count, dim, 0)
    example core.zeros_after(f32[2, 3], within(i32[], 0, 3), 1)
}
