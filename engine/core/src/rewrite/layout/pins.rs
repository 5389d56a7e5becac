//! The layout in which a node that cannot be permuted gives or takes a tensor for free.
//!
//! A pin is `Some(true)` for permuted, `Some(false)` for as it is, and `None` for a move that can
//! do either.

use super::Layout;
use super::moves::{composed, is_only_a_reshape, permuted};
use crate::{Graph, NodeId, Tensor};

impl Layout<'_> {
    pub fn pin_by_producer(&self, graph: &Graph, tensor: Tensor) -> Option<bool> {
        let shape = &graph.ty(tensor).shape;
        if shape.len() != self.p.len() {
            return Some(false);
        }
        if let Some((input, q)) = self.moves.as_transpose(graph, tensor.node) {
            return is_only_a_reshape(&graph.ty(input).shape, &composed(&q, &self.p))
                .then_some(true);
        }
        let input = self.moves.as_reshape(graph, tensor.node);
        match input.filter(|_| is_only_a_reshape(shape, &self.p)) {
            Some(input) => self.reshape_cancels(graph, tensor, input).then_some(true),
            None => Some(false),
        }
    }

    pub fn pin_by_user(&self, graph: &Graph, tensor: Tensor, user: NodeId) -> Option<bool> {
        let shape = &graph.ty(tensor).shape;
        if shape.len() != self.p.len() {
            return Some(false);
        }
        if let Some((_, q)) = self.moves.as_transpose(graph, user) {
            return is_only_a_reshape(&permuted(shape, &self.p), &composed(&self.p_inverse, &q))
                .then_some(true);
        }
        match self.moves.as_reshape(graph, user).filter(|_| is_only_a_reshape(shape, &self.p)) {
            Some(_) => self.reshape_cancels(graph, tensor, user.result(0)).then_some(true),
            None => Some(false),
        }
    }

    /// The tensors that are pinned as permuted. Only around these can anything be gained.
    pub fn seeds(&self, graph: &Graph) -> Vec<Tensor> {
        let seeds = graph.live_nodes().filter_map(|node| {
            let input = match self.moves.as_transpose(graph, node) {
                Some((input, _)) => input,
                None => self.moves.as_reshape(graph, node)?,
            };
            let result = node.result(0);
            let gives = self.pin_by_producer(graph, result) == Some(true);
            let takes = self.pin_by_user(graph, input, node) == Some(true);
            Some([gives.then_some(result), takes.then_some(input)])
        });
        seeds.flatten().flatten().collect()
    }

    fn reshape_cancels(&self, graph: &Graph, tensor: Tensor, other_side: Tensor) -> bool {
        *permuted(&graph.ty(tensor).shape, &self.p) == *graph.ty(other_side).shape
    }
}
