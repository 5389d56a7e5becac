//! Matrix products.

use circlet_engine::{Array, Scalar};

use super::arrays::{self, Computed, row};
use super::call::Call;
use super::elementwise::{add, common_scalar};
use crate::error::{Fallible, ensure};

/// A row-major `m` by `k` matrix times a `k` by `n` one.
#[derive(Clone, Copy)]
struct Product {
    m: usize,
    k: usize,
    n: usize,
    /// How far apart the rows, and the columns, of the second matrix lie.
    steps: (usize, usize),
}

type Gemm<T> = fn(Product, &[T], &[T], &mut [T]);

macro_rules! gemm {
    ($function:path) => {
        |Product { m, k, n, steps }, a, b, out| {
            assert!(a.len() == m * k && b.len() == k * n && out.len() == m * n);
            assert!(steps == (n, 1) || steps == (1, k));
            let (a, b, out) = (a.as_ptr(), b.as_ptr(), out.as_mut_ptr());
            let [a_row, b_row, b_column, out_row] = [k, steps.0, steps.1, n].map(|s| s as isize);
            // SAFETY: by the assertions, each matrix is dense and fills its slice. `out` was
            // borrowed mutably, so it overlaps neither of the others.
            unsafe {
                $function(m, k, n, 1.0, a, a_row, 1, b, b_row, b_column, 0.0, out, out_row, 1)
            }
        }
    };
}

fn integer_gemm(Product { k, n, steps, .. }: Product, a: &[i64], b: &[i64], out: &mut [i64]) {
    for (index, sum) in out.iter_mut().enumerate() {
        let terms = row(a, index / n, k).iter().enumerate();
        let terms = terms.map(|(i, x)| x.wrapping_mul(b[i * steps.0 + index % n * steps.1]));
        *sum = terms.fold(0, i64::wrapping_add);
    }
}

/// Of a matrix with so many elements, packing takes far longer than multiplying it by one row.
const LARGE: usize = 1 << 16;

fn row_by_row(Product { k, .. }: Product, a: &[f32], b: &[f32], out: &mut [f32]) {
    const LANES: usize = 16;
    for (sum, weights) in out.iter_mut().zip(b.chunks_exact(k)) {
        let ((xs, last_xs), (ws, last_ws)) = (a.as_chunks::<LANES>(), weights.as_chunks::<LANES>());
        let mut sums = [0.0; LANES];
        xs.iter()
            .zip(ws)
            .for_each(|(x, w)| (0..LANES).for_each(|lane| sums[lane] += x[lane] * w[lane]));
        *sum = sums.into_iter().chain(last_xs.iter().zip(last_ws).map(|(x, w)| x * w)).sum();
    }
}

fn batched<T: Computed>(a: &Array, b: &Array, adjoint: bool, gemm: Gemm<T>) -> Fallible<Array> {
    let (Some((a_batch, &[m, k])), Some((b_batch, &[rows, columns]))) =
        (a.shape().split_last_chunk(), b.shape().split_last_chunk())
    else {
        return Err("a matrix needs two axes".into());
    };
    let (depth, n, steps) =
        if adjoint { (columns, rows, (1, columns)) } else { (rows, columns, (columns, 1)) };
    ensure!(depth == k, "the inner sizes {k} and {depth} differ");
    let batch = arrays::broadcast_shape(a_batch, b_batch)?;
    let shape = [&batch[..], &[m, n]].concat();
    let mut out = vec![T::default(); arrays::count(&shape)?];
    let pairs = arrays::offsets(a_batch, &batch).into_iter().zip(arrays::offsets(b_batch, &batch));
    let (a, b) = (a.elements(), b.elements());
    for (matrix, (i, j)) in out.chunks_exact_mut((m * n).max(1)).zip(pairs) {
        gemm(Product { m, k, n, steps }, row(&a, i, m * k), row(&b, j, k * n), matrix);
    }
    Ok(arrays::of(&shape, out))
}

/// The products of the matrices in the last two axes. With `adjoint`, those of `b` are transposed.
pub fn product(a: &Array, b: &Array, adjoint: bool) -> Fallible<Array> {
    match common_scalar(a, b)? {
        Scalar::F32 if adjoint && b.len() >= LARGE && a.shape().iter().rev().nth(1) == Some(&1) => {
            batched(a, b, adjoint, row_by_row)
        }
        Scalar::F32 => batched::<f32>(a, b, adjoint, gemm!(matrixmultiply::sgemm)),
        Scalar::F64 => batched::<f64>(a, b, adjoint, gemm!(matrixmultiply::dgemm)),
        _ => batched(a, b, adjoint, integer_gemm),
    }
}

/// Adds input `bias` along the last axis, if the operator has it.
pub fn with_bias(call: &Call, bias: usize, sums: Array) -> Fallible<Array> {
    if !call.has(bias) {
        return Ok(sums);
    }
    let units = arrays::split_last(&sums)?.0;
    add(&sums, &arrays::reshape(&call.reals(bias)?, &[units])?.convert(sums.scalar()))
}

pub fn batch_matmul(call: &Call) -> Fallible<Array> {
    let mut a = call.numbers(0)?;
    if let (true, rank @ 2..) = (call.flag("adjoint_lhs"), a.shape().len()) {
        a = arrays::move_axis(&a, rank - 2, rank - 1);
    }
    product(&a, &call.numbers(1)?, call.flag("adjoint_rhs"))
}

pub fn fully_connected(call: &Call) -> Fallible<Array> {
    let (input, weights) = (call.reals(0)?, call.reals(1)?);
    let ([units, depth], (_, leading)) = (arrays::dims(&weights)?, arrays::split_last(&input)?);
    let rows = input.len().checked_div(depth).unwrap_or(leading.iter().product());
    let matrix = arrays::reshape(&input, &[rows, depth])?;
    let result = with_bias(call, 2, product(&matrix, &weights.convert(input.scalar()), true)?)?;
    match call.flag("keep_num_dims") {
        true => arrays::reshape(&result, &[leading, &[units]].concat()),
        false => Ok(result),
    }
}
