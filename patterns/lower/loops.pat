// Loops over the rows of tensors: `scan`, `map` and recurrent layers.

stage lower

test def running_sums(x: tensor) {
    let [step, total] = loop_state([to(0, i32), filled(0, f32[..x.shape[1:]])])
    let next = total + circle.gather(x, step, 0)
    => core.scan(0, x.shape[0], step, [total], [next], [next], [])
}

/// Each round drops the oldest row and appends its own, which takes only copies.
rule scan_as_loop {
    core.scan(name, count, step, state, next, rows, _)
    where maybe(count > 0) else "it has no rounds"
    let stacks = [core.carried(filled(0, rows[i].dtype[count, ..rows[i].shape]), name, 1 + len(state) + i)
                  for i in range(len(rows))]
    let grown = [circle.gather(aten.cat([stack, aten.unsqueeze(row, 0)]), circle.range(1, count + 1, 1), 0)
                 for [stack, row] in zip(stacks, rows)]
    => core.while_loop([step, ..state, ..stacks], step < count, [step + 1, ..next, ..grown])[1:]

    example running_sums(f32[3, 2])
}
