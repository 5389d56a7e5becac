// Transposes. In the layout `p`, axis `i` is what axis `p[i]` was.

/// One number for each axis, in the layout `p`.
def reordered(numbers: int[], p: int[]) = [numbers[d] for d in p]

/// Where the axes `dims` are in the layout `p`, in rising order.
def renumbered(dims: int[], p: int[]) = sorted([index(p, d) for d in dims])

/// Whether `p` exchanges the last two axes, and moves no other.
def swaps_last_axes(p: int[]) = p == [..range(len(p) - 2), len(p) - 1, len(p) - 2]

/// `x` with axis 1 moved to the end: `nhwc` for any rank.
def channels_to_back(x: tensor) = circle.transpose(x, [0, ..range(2, x.rank), 1])

/// `x` with its last axis moved to place 1: `nchw` for any rank.
def channels_to_front(x: tensor) = circle.transpose(x, [0, x.rank - 1, ..range(1, x.rank - 1)])

/// The runs of wide axes that `perm` moves as one, in the result's order.
def moved_runs(x: tensor, perm: int[]) {
    let wide = wide_axes(x.shape)
    let order = [d for d in perm if contains(wide, d)]
    => axis_runs(order, [index(wide, order[i]) - i for i in range(len(order))])
}

/// A transpose with as few axes as can be: those that move together merge, and those of size 1 are left out.
def merged_transpose(x: tensor, perm: int[]) {
    let runs = moved_runs(x, perm)
    let firsts = [run[0] for run in runs]
    let order = [index(sorted(firsts), first) for first in firsts]
    let merged = circle.reshape(x, run_sizes(x.shape, [runs[i] for i in inverse(order)]))
    => circle.reshape(circle.transpose(merged, order), [x.shape[d] for d in perm])
}
