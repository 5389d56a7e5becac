//! Gathering the operators whose labels bear on each other, and what those labels cost.

use itertools::Itertools;
use smallvec::SmallVec;

use super::Planner;
use super::cut::{Agreement, Members, cheapest_labels};
use super::moves::cost;
use crate::rewrite::RewriteError;
use crate::{Graph, NodeId, Tensor};

/// Operators that could be permuted and are joined by tensors.
#[derive(Default)]
pub struct Region {
    nodes: Vec<NodeId>,
    agreements: Vec<Agreement>,
    /// Whether a neighbour has been rewritten since the graph was last simplified.
    is_stale: bool,
}

impl Region {
    /// `numbers` is by node, and may hold anything for one that is not in this region.
    fn number_of(&self, node: NodeId, numbers: &[u32]) -> Option<u32> {
        let number = *numbers.get(node.index())?;
        (self.nodes.get(number as usize) == Some(&node)).then_some(number)
    }

    fn admit(&mut self, node: NodeId, numbers: &mut [u32]) -> u32 {
        self.number_of(node, numbers).unwrap_or_else(|| {
            numbers[node.index()] = self.nodes.len() as u32;
            self.nodes.push(node);
            numbers[node.index()]
        })
    }

    /// The nodes that are best permuted, each after those among them that it uses.
    pub fn chosen(&self, graph: &Graph, numbers: &[u32]) -> Vec<NodeId> {
        if self.is_stale || self.nodes.is_empty() {
            return Vec::new();
        }
        let mut is_due = cheapest_labels(self.nodes.len(), &self.agreements);
        let due = self.nodes.iter().zip(&is_due).filter(|(_, is_due)| **is_due);
        let mut stack = due.map(|(node, _)| (*node, false)).collect_vec();
        stack.sort_unstable_by(|a, b| b.cmp(a));
        let mut order = Vec::new();
        while let Some((node, operands_done)) = stack.pop() {
            if operands_done {
                order.push(node);
            } else if let Some(number) = self.number_of(node, numbers)
                && std::mem::take(&mut is_due[number as usize])
            {
                stack.push((node, true));
                stack.extend(graph[node].operands().map(|operand| (operand.node, false)));
            }
        }
        order
    }
}

impl Planner<'_, '_> {
    pub fn region_around(&mut self, seed: Tensor) -> Result<Region, RewriteError> {
        let mut region = Region::default();
        let mut tensors = vec![seed];
        while let Some(tensor) = tensors.pop() {
            if !self.rewriter.graph().is_live(tensor.node) || !self.is_first_sight_of(tensor) {
                continue;
            }
            let known = region.nodes.len();
            self.add_agreement(tensor, &mut region)?;
            for (number, node) in (known as u32..).zip(&region.nodes[known..]) {
                let Some(probe) = self.probe_of(*node) else { continue };
                let operand = |place| self.rewriter.graph()[*node].operand_at(place);
                tensors.extend(probe.permuted_operands.iter().copied().filter_map(operand));
                tensors.extend(probe.permuted_results.iter().map(|i| node.result(*i as usize)));
                if probe.surcharge > 0 {
                    let (members, weight) = (Members::from_elem(number, 1), probe.surcharge);
                    region.agreements.push(Agreement { members, pin: Some(false), weight });
                }
            }
        }
        Ok(region)
    }

    fn is_first_sight_of(&mut self, tensor: Tensor) -> bool {
        match self.seen_first_results.get_mut(tensor.node.index()).filter(|_| tensor.result == 0) {
            Some(seen) => !std::mem::replace(seen, true),
            None => self.seen_others.insert(tensor),
        }
    }

    /// Adds what `tensor` costs, unless it pays whatever the labels are.
    fn add_agreement(&mut self, tensor: Tensor, region: &mut Region) -> Result<(), RewriteError> {
        let uses = self.rewriter.graph().uses_of(tensor).map(|(user, place)| (user, Some(place)));
        let sides: SmallVec<[_; 8]> = uses.chain([(tensor.node, None)]).collect();
        let (mut members, mut pins) = (Members::new(), SmallVec::<[bool; 16]>::new());
        for (node, place) in sides {
            region.is_stale = region.is_stale || self.is_beside_a_change(node);
            self.probe(node)?;
            let graph = self.rewriter.graph();
            let Some(probe) = self.probe_of(node) else {
                pins.extend(match place {
                    Some(_) => self.layout.pin_by_user(graph, tensor, node),
                    None => self.layout.pin_by_producer(graph, tensor),
                });
                continue;
            };
            let follows = match place {
                Some(place) => probe.permuted_operands.binary_search(&place).is_ok(),
                None => probe.permuted_results.binary_search(&tensor.result).is_ok(),
            };
            let is_plain = |place| probe.plain_operands.binary_search(&place).is_ok();
            if !follows || place.is_some_and(is_plain) {
                pins.push(false);
            }
            if follows {
                members.push(region.admit(node, &mut self.numbers));
            }
        }
        if !members.is_empty() && pins.iter().all_equal() {
            let weight = cost(self.rewriter.graph().ty(tensor), &self.layout.p);
            region.agreements.push(Agreement { members, pin: pins.pop(), weight });
        }
        Ok(())
    }

    /// Whether `node` is new, or is a transpose whose other side was planned on its being as it is.
    fn is_beside_a_change(&self, node: NodeId) -> bool {
        let graph = self.rewriter.graph();
        let is_new = |node: NodeId| node.index() >= self.first_new;
        let is_moved = || {
            graph[node].operands().any(|input| is_new(input.node)) || graph.users(node).any(is_new)
        };
        is_new(node) || (graph[node].op() == self.layout.moves.transpose && is_moved())
    }
}
