//! Learning from a node's `layout` rule which of its tensors it would have permuted.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Layout;
use super::moves::cost;
use crate::graph::Place;
use crate::rewrite::Rule;
use crate::rewrite::replay::Script;
use crate::{Graph, NodeId, Tensor};

/// What a rule makes of a node for the permutation in hand. Nodes of one signature can share it.
pub struct Probe<'a> {
    /// The rule and what it builds, unless it has to run on each node.
    pub script: Option<(&'a Rule, Arc<Script<'a>>)>,
    /// The operands that it would take permuted, and those that it would still take as they are.
    /// Both are sorted.
    pub permuted_operands: Vec<Place>,
    pub plain_operands: Vec<Place>,
    /// The results that it would give permuted, in order.
    pub permuted_results: Vec<u32>,
    /// Of any other transposes that it would add.
    pub surcharge: u64,
}

impl Probe<'_> {
    /// Walks from a replacement's results back to the node's own operands, sorting its transposes.
    pub fn of(graph: &Graph, layout: &Layout, node: NodeId, results: &[Tensor]) -> Self {
        let operands: FxHashSet<Tensor> = graph[node].operands().collect();
        let (mut permuted_results, mut stack) = (Vec::new(), Vec::new());
        for (index, result) in (0..).zip(results) {
            match layout.moves.as_transpose(graph, result.node) {
                Some((inner, q)) if q == layout.p_inverse && !operands.contains(result) => {
                    permuted_results.push(index);
                    stack.push(inner);
                }
                _ => stack.push(*result),
            }
        }
        let [mut seen, mut permuted, mut plain] = <[FxHashSet<Tensor>; 3]>::default();
        let mut surcharge = 0;
        while let Some(tensor) = stack.pop() {
            match layout.moves.as_transpose(graph, tensor.node) {
                _ if !seen.insert(tensor) => {}
                Some((input, q)) if q == layout.p && operands.contains(&input) => {
                    permuted.insert(input);
                }
                _ if operands.contains(&tensor) => {
                    plain.insert(tensor);
                }
                transpose => {
                    surcharge += transpose.map_or(0, |(input, q)| cost(graph.ty(input), &q));
                    stack.extend(graph[tensor.node].operands());
                }
            }
        }
        let [permuted_operands, plain_operands] = [permuted, plain].map(|tensors| {
            let places = graph[node].placed_operands().filter(|(_, t)| tensors.contains(t));
            places.map(|(place, _)| place).collect()
        });
        Probe { script: None, permuted_operands, plain_operands, permuted_results, surcharge }
    }
}
