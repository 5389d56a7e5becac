// Rules as a user of 0.1 wrote them, in every form that the language had. Never edit this folder.

def STEPS = [1, 2]
def SIGNS = [[aten.sin, -1], [aten.cos, 1]]

def scaled(x: tensor, by: float? = none) = if (by ?? 1) == 1 then x else x * (by ?? 1)

def last_axis(x: tensor, dims: int[]) {
    let [.., last] = sorted(dims)
    where last >= 0 and not (last >= x.rank) else "it counts from the end"
    => last
}

#[custom("Halve")]
op mine.halve(x: tensor, mode: "fast" | "exact" = "exact", sizes: int[2] = 1) {
    where is_float(x.dtype)
    => x.dtype[..x.shape]
}

stage aten

for [Op, sign] in SIGNS {
    /// The sine is odd, and the cosine even.
    rule of_negation {
        Op(shared aten.neg(x)) => scaled(Op(x), by: sign)

        example Op(aten.neg(within(f32[$n, 3], -1, 1)))
        reject  Op(f32[2])
    }
}

rule sum_of_one_axis {
    out @ aten.sum.dim_IntList(x, [dim], keepdim: true, ..rest)
    where x.shape[last_axis(x, [dim])] == 1 and out.type == x.type
    => x

    example aten.sum.dim_IntList(f32[2, 1], [1], true)
    reject  aten.sum.dim_IntList(f32[2, 1], [-1], true)
}

stage lower

#[opt_in]
rule cube {
    aten.pow.Tensor_Scalar(x, 3)
    let powers = scan y = x for _ in STEPS then y * x
    => fold last = x for y in powers[1:] then y

    example aten.pow.Tensor_Scalar(f32[2, 3], 3)
}

#[target(onert, mine)]
stage legalize

#[opt_in]
rule sum_with_ones {
    circle.add(x, const c)
    where all_equal(c, 1) and not (x is const _) and c.rank == 0
    => circle.sub(x, constant(-1, c.dtype[n for n in c.shape if n > 1]))

    example circle.add(constant(1, f32[]), f32[2, 3] * weights(f32[3]))
}
