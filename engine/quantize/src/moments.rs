//! The means and the products of a layer's inputs, which tell what an error in its weights costs.

use std::ops::Range;

use nalgebra::{DMatrix, DMatrixView, DVector};

/// Products are kept only within panels of at most so many columns, so memory grows as a row does.
const WIDEST_PANEL: usize = 1536;

/// So many inputs wait to be multiplied together.
const BATCH: usize = 256;

pub struct Moments {
    width: usize,
    count: usize,
    sums: Vec<f64>,
    waiting: Vec<f32>,
    /// For each panel, once a batch has been multiplied.
    products: Vec<DMatrix<f32>>,
    /// Whether only the means are wanted.
    is_brief: bool,
}

impl Moments {
    pub fn new(width: usize) -> Moments {
        let (waiting, products) = Default::default();
        Moments { width, count: 0, sums: vec![0.0; width], waiting, products, is_brief: false }
    }

    /// For a layer whose rows each meet inputs of their own.
    pub fn of_means(width: usize) -> Moments {
        Moments { is_brief: true, ..Moments::new(width) }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// Takes whole inputs, one after another, and passes over those that are not finite.
    pub fn add(&mut self, inputs: &[f32]) {
        for input in
            inputs.chunks_exact(self.width).filter(|input| input.iter().all(|x| x.abs() < 1e15))
        {
            self.sums.iter_mut().zip(input).for_each(|(sum, x)| *sum += f64::from(*x));
            self.count += 1;
            self.waiting.extend(input.iter().filter(|_| !self.is_brief));
        }
        if self.waiting.len() >= BATCH * self.width {
            self.products =
                self.panels().enumerate().map(|(at, panel)| self.product(at, panel)).collect();
            self.waiting = Vec::new();
        }
    }

    pub fn means(&self) -> Vec<f32> {
        self.sums.iter().map(|sum| (sum / self.count.max(1) as f64) as f32).collect()
    }

    fn panels(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let (width, each) = (self.width, self.width.div_ceil(self.width.div_ceil(WIDEST_PANEL)));
        (0..width).step_by(each).map(move |first| first..width.min(first + each))
    }

    fn product(&self, at: usize, panel: Range<usize>) -> DMatrix<f32> {
        let all =
            DMatrixView::from_slice(&self.waiting, self.width, self.waiting.len() / self.width);
        let part = all.rows_range(panel);
        let new = part * part.transpose();
        if let Some(earlier) = self.products.get(at) { new + earlier } else { new }
    }

    /// For each panel, its columns and the matrix `C` for which errors `e` in a row cost `e' C e`. What a
    /// bias can make up for is left out if there is one.
    pub(crate) fn costs(&self, has_bias: bool) -> Option<Vec<(Range<usize>, DMatrix<f32>)>> {
        let (count, means) = (self.count as f32, DVector::from_vec(self.means()));
        let costs = self.panels().enumerate().map(|(at, panel)| {
            let mut cost = self.product(at, panel.clone()) / count;
            let means = means.rows_range(panel.clone());
            // Not all of it, since other inputs have other means.
            cost.ger(if has_bias { -0.9 } else { 0.0 }, &means, &means, 1.0);
            // Few samples show correlations that are not there, and miss inputs that others would stir.
            let (doubt, floor) = (0.25 * panel.len() as f32 / count, 0.01 * cost.diagonal().mean());
            let diagonal = cost.diagonal().add_scalar(floor.max(1e-20));
            cost /= 1.0 + doubt;
            cost.set_diagonal(&diagonal);
            (panel, cost)
        });
        (self.count > 0 && !self.is_brief).then(|| costs.collect())
    }
}
