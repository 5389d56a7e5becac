// Sums of products over labelled axes. A term is the labels of one tensor's axes, as numbers.
#[finite]
stage lower

def labels_among(labels: int[], others: int[]) = [l for l in labels if contains(others, l)]
def labels_besides(labels: int[], others: int[]) = [l for l in labels if not contains(others, l)]
def distinct_labels(term: int[]) = [term[i] for i in range(len(term)) if index(term, term[i]) == i]
def labelled_sizes(x: tensor, term: int[], labels: int[]) = [x.shape[index(term, l)] for l in labels]

/// `x` with the axes `wanted`, in that order. The others are summed.
def arranged(x: tensor, term: int[], wanted: int[]) {
    let others = [index(term, l) for l in labels_besides(term, wanted)]
    let summed = if len(others) == 0 then x else aten.sum.dim_IntList(x, others)
    => circle.transpose(summed, [index(labels_among(term, wanted), l) for l in wanted])
}

/// The labels that a product keeps: those of both operands, of the left alone, of the right alone.
def product_labels(left: int[], right: int[], needed: int[]) {
    let [l, r] = [labels_among(left, needed), labels_among(right, needed)]
    => [labels_among(l, r), labels_besides(l, r), labels_besides(r, l)]
}

def as_matrices(x: tensor, stack: int[], rows: int[], columns: int[]) =
    circle.reshape(x, [..stack, prod(rows), prod(columns)])

/// Two operands as one matrix product, whose axes are their `product_labels`.
def pair_product(a: tensor, left: int[], b: tensor, right: int[], needed: int[]) {
    let [batch, rows, columns] = product_labels(left, right, needed)
    let inner = labels_besides(labels_among(left, right), needed)
    let [stack, height, depth] = [labelled_sizes(a, left, labels) for labels in [batch, rows, inner]]
    let width = labelled_sizes(b, right, columns)
    let x = as_matrices(arranged(a, left, [..batch, ..rows, ..inner]), stack, height, depth)
    let y = as_matrices(arranged(b, right, [..batch, ..inner, ..columns]), stack, depth, width)
    => circle.reshape(if len(inner) == 0 then x * y else aten.matmul(x, y), [..stack, ..height, ..width])
}

/// The diagonal over each label that `term` repeats, in the place of its first use.
def without_repeats(x: tensor, term: int[]) =
    fold y = x for i in reversed(range(len(term))) then
        if index(term, term[i]) == i then y
        else aten.movedim.int(aten.diagonal(y, 0, index(term, term[i]), i), -1, index(term, term[i]))

/// The size that the axes with this label broadcast to.
def label_size(xs: tensor[], terms: int[][], label: int) =
    fold size = 1 for k in [k for k in range(len(xs)) if contains(terms[k], label)] then
        broadcast([size], labelled_sizes(xs[k], terms[k], [label]))[0]

/// Multiplies from left to right, and sums over a label as soon as nothing later needs it.
def sum_of_products(xs: tensor[], written: int[][], output: int[]) {
    let terms = [distinct_labels(term) for term in written]
    let shapes = [[label_size(xs, written, l) for l in term] for term in terms]
    let operands = [circle.broadcast_to(without_repeats(xs[k], written[k]), shapes[k])
                    for k in range(len(xs))]
    let needed = [[..output, ..later for later in terms[k + 1:]] for k in range(len(xs))]
    let held = [terms[0], ..(scan term = terms[0] for k in range(1, len(xs)) then
        [..labels for labels in product_labels(term, terms[k], needed[k])])]
    let product = fold y = operands[0] for k in range(1, len(xs)) then
        pair_product(y, held[k - 1], operands[k], terms[k], needed[k])
    => arranged(product, held[-1], output)
}

def EINSUM_LETTERS = characters("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz")

def einsum_letters(text: str[]) = [index(EINSUM_LETTERS, c) for c in text if contains(EINSUM_LETTERS, c)]

/// The `count` axes that an ellipsis stands for get the labels up to -1, so they align as in broadcasting.
def einsum_term(text: str[], count: int) {
    let dots = index([..text, "."], ".")
    => [..einsum_letters(text[:dots]), ..range(-count, 0) if dots < len(text), ..einsum_letters(text[dots:])]
}

def einsum_inputs(text: str[], xs: tensor[]) {
    let cuts = [-1, i for i in range(len(text)) if text[i] == ",", len(text)]
    let parts = [text[before + 1:after] for [before, after] in zip(cuts[:-1], cuts[1:])]
    => [einsum_term(parts[k], xs[k].rank - len(einsum_letters(parts[k]))) for k in range(len(xs))]
}

/// PyTorch drops the axes of size 1 that a product sums over. That decides the dtype of integers: what is
/// left in one operand alone is summed first, as i64.
def product_of_integers(xs: tensor[], terms: int[][], output: int[]) {
    let kept = [[d for d in range(x.rank) if contains(output, term[d]) or not proved(x.shape[d] == 1)]
                for [x, term] in zip(xs, terms)]
    => sum_of_products([circle.reshape(x, [x.shape[d] for d in dims]) for [x, dims] in zip(xs, kept)],
                       [[term[d] for d in dims] for [term, dims] in zip(terms, kept)], output)
}

/// Without an arrow, the result has the ellipsis and then the letters that occur once.
rule einsum {
    aten.einsum(equation, xs, ..)
    let text = characters(equation)
    let arrow = index([..text, "-"], "-")
    let terms = einsum_inputs(text[:arrow], xs)
    let used = [..term for term in terms]
    let lone = [l for l in distinct_labels(used) if l < 0 or len(labels_among(used, [l])) == 1]
    let output = if arrow == len(text) then sorted(lone) else einsum_term(text[arrow:], -min([0, ..used]))
    => if len(xs) == 1 or is_float(promote(xs)) then sum_of_products(xs, terms, output)
       else product_of_integers(xs, terms, output)

    example aten.einsum("bhqd,bhkd->bhqk", [f32[$n, 2, 3, 4], f32[$n, 2, 5, 4]])
    example aten.einsum("...ij, j, ...k", [f32[2, 3, 4], f32[4], f32[1, 2]])
    example aten.einsum("iji->j", [f32[3, 2, 3]])
    example aten.einsum("ij,kj->ki", [u8[2, 3], u8[2, 1]])
    example aten.einsum("ij,k->ki", [u8[2, 1], u8[2]])
}

rule tensordot {
    aten.tensordot(a, b, a_dims, b_dims)
    let [left, right] = [[axis(a, d) for d in a_dims], [axis(b, d) for d in b_dims]]
    let term = [if contains(right, d) then left[index(right, d)] else a.rank + d for d in range(b.rank)]
    => sum_of_products([a, b], [range(a.rank), term], labels_besides([..range(a.rank), ..term], left))

    example aten.tensordot(f32[2, 3, 4], f32[4, 5, 2], [0, -1], [2, 0])
}

rule bilinear {
    aten.bilinear(x, y, w, b) => aten.einsum("...i,oij,...j->...o", [x, w, y]) + (b ?? 0)
    example aten.bilinear(f32[2, 3], f32[2, 4], weights(f32[5, 3, 4]), weights(f32[5]))
}

/// What core ATen makes of `bilinear`. Each operand names the axes that it lacks.
rule trilinear {
    aten._trilinear(a, b, c, a_lacks, b_lacks, c_lacks, summed, ..)
    where is_float(a.dtype)
    let rank = a.rank + len(a_lacks)
    let labels = [labels_besides(range(rank), [d % rank for d in dims])
                  for dims in [a_lacks, b_lacks, c_lacks, summed]]
    => sum_of_products([a, b, c], labels[:3], labels[3])

    example aten._trilinear(f32[2, 3], f32[5, 3, 4], f32[2, 4], [1, 3], [0], [1, 2], [2, 3])
}
