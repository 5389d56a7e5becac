// Sizes that depend on data. A rule computes all the rows that there could be, and picks the first few.

/// The first `size` items along `axis`, where `count` holds that number.
#[primitive]
op core.first(x: tensor, count: tensor, axis: int, size: int) {
    where count.dtype == i32 and count.rank == 0 else "the count must be one i32"
    => x.dtype[..with(x.shape, axis, size)]
}

/// `x` with zeros after its first `count` items along `axis`.
op core.zeros_after(x: tensor, count: tensor, axis: int)

/// The first `count` items of `x` along `dim`.
def first_rows(x: tensor, count: tensor, dim: int = 0) = core.first(x, count, dim, size_in(count, x.shape[dim]))

/// `x` with `fill` after the first `count` items along `dim`.
def filled_after(x: tensor, count: tensor, dim: int, fill: scalar) =
    select(laid_along(positions_below(x.shape[dim]), dim, x.rank) < count, x, to(fill, x.dtype))

/// `x` lengthened along `dim` with `fill`: to its bound if data decides that size, and else so that it is not empty.
def with_room(x: tensor, dim: int, fill: scalar) {
    let n = x.shape[dim]
    let more = if not known(n) and known(upper_bound(n)) then max(upper_bound(n), 1) - n
               else if proved(n > 0) then 0 else 1
    => if proved(more == 0) then x
       else circle.padv2(x, [[0, if d == dim then more else 0] for d in range(x.rank)], to(fill, x.dtype))
}

/// Undoes `with_room` on a result, which had `n` items along `dim`.
def cut_back(y: tensor, dim: int, n: int) = if proved(y.shape[dim] == n) then y else core.first(y, to(n, i32), dim, n)
