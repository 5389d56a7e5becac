//! The layout planner: decides which operators work on permuted tensors, so that the fewest
//! elements are transposed.
//!
//! For one permutation `p`, each operator that has a `layout` rule is labelled "as it is" or
//! "permuted". A tensor pays for one transpose unless its producer and all its users agree. The
//! transposes already in the graph pin the labels that would cancel them. That is a minimum cut.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use self::cut::{Agreement, cheapest_labels};
use self::moves::{Permutation, composed, cost, inverse, is_only_a_reshape, permuted};
use super::attempt::{self, Outcome};
use super::replacement::Replacement;
use super::{RewriteError, Rewriter, Rule, Stage};
use crate::{NodeId, Tensor, Value};

mod cut;
mod moves;

pub use moves::Moves;

/// Regions that share a transpose take turns, so a few rounds are needed.
const MOST_ROUNDS: usize = 6;

/// What a node's rule makes of it for the permutation in hand.
struct Probe {
    /// The operands that it would take permuted, and those that it would still take as they are.
    permuted_operands: Vec<Tensor>,
    plain_operands: Vec<Tensor>,
    /// The results that it would give permuted.
    permuted_results: Vec<Tensor>,
    /// Of any other transposes that it would add.
    surcharge: u64,
}

/// Operators that could be permuted and are joined by tensors, with what their labels cost.
#[derive(Default)]
struct Region {
    nodes: Vec<NodeId>,
    numbers: FxHashMap<NodeId, usize>,
    agreements: Vec<Agreement>,
    /// Whether a neighbour has been rewritten since the graph was last simplified.
    is_stale: bool,
}

struct Planner<'r, 'a> {
    rewriter: &'r mut Rewriter<'a>,
    moves: Moves<'r>,
    p: Permutation,
    p_inverse: Permutation,
    probes: FxHashMap<NodeId, Option<Probe>>,
    seen: FxHashSet<Tensor>,
    /// Nodes from here on were made by this planner.
    first_new: usize,
}

impl<'a> Rewriter<'a> {
    /// Moves transposes with the parameterised `layout` rules, and lets the others and `simplify`
    /// cancel them.
    pub fn plan_layout(&mut self, moves: Moves) -> Result<(), RewriteError> {
        let tidy = [Stage::Layout, Stage::Simplify];
        if self
            .cx
            .rules
            .iter()
            .any(|rule| rule.stage() == Stage::Layout && !rule.is_parameterised())
        {
            self.run_beside(Stage::Layout, Stage::Simplify)?;
        }
        // How many changes the graph had seen when each permutation was last tried.
        let mut tried = FxHashMap::default();
        for _ in 0..MOST_ROUNDS {
            let mut changed = false;
            for p in self.permutations_to_try(moves) {
                if tried.insert(p.clone(), self.commits) == Some(self.commits) {
                    continue;
                }
                let (p_inverse, first_new) = (inverse(&p), self.graph().id_limit());
                self.changes = Default::default();
                let (probes, seen) = Default::default();
                if (Planner { rewriter: self, moves, p, p_inverse, probes, seen, first_new })
                    .plan()?
                {
                    self.follow_up(&tidy, None)?;
                    changed = true;
                }
            }
            if !changed {
                break;
            }
        }
        Ok(())
    }

    /// Those that would cancel a transpose from either side, the most promising first.
    fn permutations_to_try(&self, moves: Moves) -> Vec<Permutation> {
        let transposes =
            self.graph().live_nodes().filter_map(|node| moves.as_transpose(self.graph(), node));
        let counts = transposes.flat_map(|(_, q)| [inverse(&q), q]).counts();
        counts
            .into_iter()
            .sorted_by_key(|(p, count)| (Reverse(*count), p.clone()))
            .map(|(p, _)| p)
            .collect()
    }
}

impl<'a> Planner<'_, 'a> {
    /// Whether it changed the graph.
    fn plan(mut self) -> Result<bool, RewriteError> {
        let graph = self.rewriter.graph();
        let seeds = graph.live_nodes().filter_map(|node| {
            let input = match self.moves.as_transpose(graph, node) {
                Some((input, _)) => input,
                None => self.moves.as_reshape(graph, node)?,
            };
            let given =
                Some(node.result(0)).filter(|tensor| self.pin_by_producer(*tensor) == Some(true));
            Some([
                given,
                Some(input).filter(|tensor| self.pin_by_user(*tensor, node) == Some(true)),
            ])
        });
        let mut changed = false;
        for seed in seeds.flatten().flatten().collect_vec() {
            let region = self.region_around(seed)?;
            if region.is_stale || region.nodes.is_empty() {
                continue;
            }
            let labels = cheapest_labels(region.nodes.len(), &region.agreements);
            for (node, _) in region.nodes.into_iter().zip(labels).filter(|(_, permuted)| *permuted)
            {
                let checkpoint = self.rewriter.cx.graph.checkpoint();
                if let Some((rule, results)) = self.rewrite(node)? {
                    self.rewriter.cx.notes.firings.count(rule);
                    attempt::tell(&mut self.rewriter.cx, |watch, graph| {
                        watch.saw_firing(rule, [].into_iter(), [&graph[node]].into_iter())
                    });
                    self.rewriter.commit(checkpoint, node, &results, rule.name());
                    changed = true;
                }
            }
        }
        Ok(changed)
    }

    fn region_around(&mut self, seed: Tensor) -> Result<Region, RewriteError> {
        let mut region = Region::default();
        let mut tensors = vec![seed];
        while let Some(tensor) = tensors.pop() {
            if !self.rewriter.graph()[tensor.node].is_live() || !self.seen.insert(tensor) {
                continue;
            }
            let known = region.nodes.len();
            self.add_agreement(tensor, &mut region)?;
            for (number, node) in region.nodes.iter().enumerate().skip(known) {
                let Some(Some(probe)) = self.probes.get(node) else { continue };
                tensors.extend(probe.permuted_operands.iter().chain(&probe.permuted_results));
                if probe.surcharge > 0 {
                    let weight = probe.surcharge;
                    region.agreements.push(Agreement {
                        members: vec![number],
                        pin: Some(false),
                        weight,
                    });
                }
            }
        }
        Ok(region)
    }

    /// Adds what `tensor` costs, unless it pays whatever the labels are.
    fn add_agreement(&mut self, tensor: Tensor, region: &mut Region) -> Result<(), RewriteError> {
        let graph = self.rewriter.graph();
        let uses_it = |user: &NodeId| {
            graph[tensor.node].types().len() == 1 || graph[*user].operands().contains(&tensor)
        };
        let users = graph.users(tensor.node).unique().filter(uses_it).collect_vec();
        let weight = cost(graph.ty(tensor), &self.p);
        let (mut members, mut pins) = (Vec::new(), Vec::new());
        for (node, is_user) in
            users.into_iter().map(|user| (user, true)).chain([(tensor.node, false)])
        {
            region.is_stale |= self.is_beside_a_change(node);
            self.probe(node)?;
            let Some(Some(probe)) = self.probes.get(&node) else {
                pins.extend(if is_user {
                    self.pin_by_user(tensor, node)
                } else {
                    self.pin_by_producer(tensor)
                });
                continue;
            };
            let follows = if is_user { &probe.permuted_operands } else { &probe.permuted_results };
            let follows = follows.binary_search(&tensor).is_ok();
            if follows {
                let number = *region.numbers.entry(node).or_insert(region.nodes.len());
                region.nodes.extend(Some(node).filter(|_| number == region.nodes.len()));
                members.push(number);
            }
            if !follows || probe.plain_operands.binary_search(&tensor).is_ok() {
                pins.push(false);
            }
        }
        if pins.iter().all_equal() {
            region.agreements.push(Agreement { members, pin: pins.pop(), weight });
        }
        Ok(())
    }

    /// Whether `node` is new, or is a transpose whose other side was planned on its being as it is.
    fn is_beside_a_change(&self, node: NodeId) -> bool {
        let graph = self.rewriter.graph();
        let is_new = |node: NodeId| node.index() >= self.first_new;
        let is_moved =
            |(input, _): (Tensor, _)| is_new(input.node) || graph.users(node).any(is_new);
        is_new(node) || self.moves.as_transpose(graph, node).is_some_and(is_moved)
    }

    /// The layout in which a node that cannot be permuted gives `tensor` for free: permuted, as it is,
    /// or `None` for a move that can give either.
    fn pin_by_producer(&self, tensor: Tensor) -> Option<bool> {
        let graph = self.rewriter.graph();
        let shape = &graph.ty(tensor).shape;
        if shape.len() != self.p.len() {
            return Some(false);
        }
        if let Some((input, q)) = self.moves.as_transpose(graph, tensor.node) {
            return is_only_a_reshape(&graph.ty(input).shape, &composed(&q, &self.p))
                .then_some(true);
        }
        match self
            .moves
            .as_reshape(graph, tensor.node)
            .filter(|_| is_only_a_reshape(shape, &self.p))
        {
            Some(input) => self.reshape_cancels(tensor, input).then_some(true),
            None => Some(false),
        }
    }

    /// The layout in which such a node takes `tensor` for free.
    fn pin_by_user(&self, tensor: Tensor, user: NodeId) -> Option<bool> {
        let graph = self.rewriter.graph();
        let shape = &graph.ty(tensor).shape;
        if shape.len() != self.p.len() {
            return Some(false);
        }
        if let Some((_, q)) = self.moves.as_transpose(graph, user) {
            return is_only_a_reshape(&permuted(shape, &self.p), &composed(&self.p_inverse, &q))
                .then_some(true);
        }
        match self.moves.as_reshape(graph, user).filter(|_| is_only_a_reshape(shape, &self.p)) {
            Some(_) => self.reshape_cancels(tensor, user.result(0)).then_some(true),
            None => Some(false),
        }
    }

    fn reshape_cancels(&self, tensor: Tensor, other_side: Tensor) -> bool {
        let graph = self.rewriter.graph();
        permuted(&graph.ty(tensor).shape, &self.p) == *graph.ty(other_side).shape
    }

    /// The pending replacement that the first matching rule gives.
    fn rewrite(&mut self, node: NodeId) -> Result<Option<(&'a Rule, Replacement)>, RewriteError> {
        let cx = &mut self.rewriter.cx;
        let rules = cx.rules;
        let parameter = Value::list(self.p.iter().map(|axis| *axis as i64));
        for rule in rules
            .rooted_at(cx.graph[node].op(), Stage::Layout)
            .filter(|rule| rule.is_parameterised())
        {
            cx.turn_to(node);
            match attempt::watched_attempt(cx, rule, node, Some(&parameter)) {
                Outcome::Replaced(rule, results) => return Ok(Some((rule, results))),
                Outcome::Fault => return Err(self.rewriter.fault_on(node)),
                Outcome::Missed | Outcome::Unchanged => {}
            }
        }
        Ok(None)
    }

    fn probe(&mut self, node: NodeId) -> Result<(), RewriteError> {
        if !self.probes.contains_key(&node) {
            let checkpoint = self.rewriter.cx.graph.checkpoint();
            let probe = self
                .rewrite(node)?
                .map(|(_, results)| self.read_replacement(node, &results.results));
            self.rewriter.cx.graph.roll_back(checkpoint);
            self.probes.insert(node, probe);
        }
        Ok(())
    }

    /// Walks from a replacement's results back to the node's own operands, sorting its transposes.
    fn read_replacement(&self, node: NodeId, results: &[Tensor]) -> Probe {
        let graph = self.rewriter.graph();
        let operands: FxHashSet<Tensor> = graph[node].operands().collect();
        let (permuted_operands, plain_operands, permuted_results) = Default::default();
        let mut probe = Probe { permuted_operands, plain_operands, permuted_results, surcharge: 0 };
        let mut stack = Vec::new();
        for (index, result) in results.iter().enumerate() {
            match self.moves.as_transpose(graph, result.node) {
                Some((inner, q)) if q == self.p_inverse && !operands.contains(result) => {
                    probe.permuted_results.push(node.result(index));
                    stack.push(inner);
                }
                _ => stack.push(*result),
            }
        }
        let mut seen = FxHashSet::default();
        while let Some(tensor) = stack.pop() {
            match self.moves.as_transpose(graph, tensor.node) {
                _ if !seen.insert(tensor) => {}
                Some((input, q)) if q == self.p && operands.contains(&input) => {
                    probe.permuted_operands.push(input)
                }
                _ if operands.contains(&tensor) => probe.plain_operands.push(tensor),
                transpose => {
                    probe.surcharge += transpose.map_or(0, |(input, q)| cost(graph.ty(input), &q));
                    stack.extend(graph[tensor.node].operands());
                }
            }
        }
        probe.permuted_operands.sort();
        probe.plain_operands.sort();
        probe
    }
}
