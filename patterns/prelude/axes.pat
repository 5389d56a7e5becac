// Choosing axes, and grouping them into runs that can merge into one.

/// The axes whose size may be other than 1.
def wide_axes(shape: int[]) = [d for d in range(len(shape)) if not proved(shape[d] == 1)]

/// The axes of `x` that are not among `dims`, in order.
def axes_besides(x: tensor, dims: int[]) = [d for d in range(x.rank) if not contains(dims, d)]

/// `axes` cut into runs, wherever the key beside them changes.
def axis_runs(axes: int[], keys: int[]) {
    let starts = [i for i in range(len(axes)) if i == 0 or keys[i] != keys[i - 1]]
    => [axes[a:b] for [a, b] in zip(starts, [..starts, len(axes)][1:])]
}

/// The runs of neighbours among `dims`.
def adjacent_runs(dims: int[]) = axis_runs(sorted(dims), [sorted(dims)[i] - i for i in range(len(dims))])

/// The size of each run of axes of `shape`, once it is merged into one.
def run_sizes(shape: int[], runs: int[][]) = [prod([shape[d] for d in run]) for run in runs]
