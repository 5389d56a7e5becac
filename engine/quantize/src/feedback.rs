//! Rounding a row one weight at a time, where those that are left make up for the errors so far.
//!
//! This is the method of GPTQ (Frantar and others, 2022). With a cost matrix `C = L L'`, errors `e` cost
//! `|L' e|²`, whose term `j` holds only the errors from `j` on. So going backwards, each weight can be aimed
//! at what makes its own term zero.

use std::ops::Range;

use itertools::Itertools;
use nalgebra::{Cholesky, DMatrix};

use crate::grid::Grid;

/// So many rows are rounded side by side.
const ROWS: usize = 16;

pub struct Feedback {
    /// The columns of a panel, the one that matters most last.
    columns: Vec<usize>,
    lower: DMatrix<f32>,
}

impl Feedback {
    pub fn new(panel: Range<usize>, cost: &DMatrix<f32>) -> Feedback {
        let order = (0..panel.len())
            .sorted_by(|a, b| cost[(*a, *a)].total_cmp(&cost[(*b, *b)]))
            .collect_vec();
        let sorted = cost.select_rows(&order).select_columns(&order);
        let alone = DMatrix::from_diagonal(&sorted.diagonal().map(f32::sqrt));
        let lower = Cholesky::new(sorted).map_or(alone, Cholesky::unpack);
        Feedback { columns: order.iter().map(|at| panel.start + at).collect(), lower }
    }

    /// Moves this panel's `weights` onto the `grid` of their row and column. Gives the cost of that.
    pub fn round(
        &self,
        weights: &mut [f32],
        width: usize,
        grid: impl Fn(usize, usize) -> Grid,
    ) -> f64 {
        let (count, mut cost) = (self.columns.len(), 0.0);
        let mut errors = vec![[0.0; ROWS]; count];
        for (batch, rows) in weights.chunks_mut(ROWS * width).enumerate() {
            for (at, column) in self.columns.iter().enumerate().rev() {
                let (own, later) = self.lower.as_slice()[at * count..][at..count]
                    .split_first()
                    .expect("it is square");
                let mut owed = [0.0_f32; ROWS];
                for (share, errors) in later.iter().zip(&errors[at + 1..]) {
                    (0..ROWS).for_each(|row| owed[row] += share * errors[row]);
                }
                for (row, weight) in rows.iter_mut().skip(*column).step_by(width).enumerate() {
                    let aim = *weight + owed[row] / own;
                    let rounded = grid(batch * ROWS + row, *column).nearest(aim);
                    cost += f64::from(own * (aim - rounded)).powi(2);
                    (errors[at][row], *weight) = (*weight - rounded, rounded);
                }
            }
        }
        cost
    }
}
