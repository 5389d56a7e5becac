//! What a rule gives, and whether that can stand for what it matched.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::context::Step;
use super::explain::{Fault, Place};
use super::{Context, Miss, Rule, Stop};
use crate::{Graph, NodeId, Tensor, Value};

/// How many nodes under each root are taken to be plainly older than it.
const NEARBY: usize = 32;

pub type Tensors = SmallVec<[Tensor; 2]>;

pub struct Replacement {
    /// One for each result of the first root.
    pub results: Tensors,
    /// Each later root that changes, and what takes its place.
    pub others: Vec<(Tensor, Tensor)>,
}

impl From<Tensors> for Replacement {
    fn from(results: Tensors) -> Replacement {
        Replacement { results, others: Vec::new() }
    }
}

impl Replacement {
    /// From what a rule with several roots gives: a list of them, and a list of their replacements.
    pub fn of_roots(given: &Value) -> Result<Replacement, String> {
        let (old, new) = (given.items()[0].items(), given.items()[1].items());
        if old.len() != new.len() {
            return Err(format!("it gives {} values for {} roots", new.len(), old.len()));
        }
        let others = old.iter().zip(new).skip(1);
        let others = others.filter_map(|(old, new)| old.as_tensor().zip(new.as_tensor()));
        Ok(Replacement {
            results: new[0].items().iter().filter_map(Value::as_tensor).collect(),
            others: others.filter(|(old, new)| old != new).collect(),
        })
    }

    pub fn tensors(&self) -> Tensors {
        self.results.iter().copied().chain(self.others.iter().map(|(_, new)| *new)).collect()
    }
}

/// Checks a replacement against the node that it is for. False if it changes nothing.
pub fn vet(cx: &mut Context, rule: Option<&Rule>, node: NodeId, new: &Replacement) -> Step<bool> {
    let Replacement { results, others } = new;
    let place = || rule.and_then(Place::of_rule);
    let keeps_root =
        !results.is_empty() && results.iter().zip(0..).all(|(r, i)| *r == node.result(i));
    let is_nested = cx.focus.root() != Some(node);
    let objection = if keeps_root && others.is_empty() {
        Some(("is the node itself", Ok(false)))
    } else if others.is_empty() {
        let is_circular =
            !is_nested && results.iter().any(|r| cx.focus.from_root.contains(&r.node));
        is_circular.then_some(("is built from the node itself", Err(Stop::Miss)))
    } else {
        let first = results.iter().enumerate().map(|(index, new)| (node.result(index), *new));
        let pairs = first.filter(|_| !keeps_root).chain(others.iter().copied()).collect_vec();
        is_circular(cx.graph, &pairs).then_some(("needs a value that it replaces", Err(Stop::Miss)))
    };
    if let Some((detail, outcome)) = objection {
        if cx.mode().recording {
            let detail = format!("its replacement {detail}");
            cx.notes.miss = Some(Miss::new(place(), detail, cx.frame.spent));
        }
        return outcome;
    }
    let retypes = rule.is_some_and(|rule| rule.attributes().retypes);
    let Some(message) = misfit(cx, retypes, node, new) else { return Ok(true) };
    cx.notes.fault = Some(Fault { rule: None, message, place: place() });
    Err(Stop::Fault)
}

/// How the types of a replacement differ from those that it should have.
fn misfit(cx: &mut Context, retypes: bool, node: NodeId, new: &Replacement) -> Option<String> {
    let (graph, Replacement { results, others }) = (&*cx.graph, new);
    let old = graph[node].types();
    let new = results.iter().filter_map(|result| graph.known_type(*result));
    // What only training reads of a result can depend on the device, and is free to differ.
    let is_used = |index| old.len() == 1 || graph.is_used(node.result(index));
    let mut pairs = old.iter().zip(new).enumerate();
    let first = pairs.find(|(index, (old, new))| !new.can_stand_for(old) && is_used(*index));
    if first.is_some() && (retypes || cx.memos.misrecorded.contains(&node)) {
        cx.memos.misrecorded.extend(graph.users(node));
        return None;
    }
    let mut later = others.iter().map(|(old, new)| (graph.ty(*old), graph.ty(*new)));
    match first.map(|(_, pair)| pair).or_else(|| later.find(|(old, new)| !new.can_stand_for(old))) {
        Some((old, new)) => Some(format!("it gives {new} in place of {old}")),
        None if old.is_empty() || old.len() == results.len() => None,
        None => Some(format!("it gives {} results in place of {}", results.len(), old.len())),
    }
}

/// Whether a new tensor is computed from one of those that are replaced, or one is replaced twice.
fn is_circular(graph: &Graph, pairs: &[(Tensor, Tensor)]) -> bool {
    let replaced = pairs.iter().map(|(old, _)| old.node).collect_vec();
    // What every root is computed from cannot depend on one, which keeps the search short.
    let under = replaced.iter().map(|root| nodes_just_under(graph, *root));
    let mut seen = under.reduce(|common, more| &common & &more).unwrap_or_default();
    let mut stack = pairs.iter().map(|(_, new)| new.node).collect_vec();
    while let Some(node) = stack.pop() {
        if replaced.contains(&node) {
            return true;
        }
        if seen.insert(node) {
            stack.extend(graph[node].operands().map(|operand| operand.node));
        }
    }
    !pairs.iter().map(|(old, _)| old).all_unique()
}

fn nodes_just_under(graph: &Graph, root: NodeId) -> FxHashSet<NodeId> {
    let mut found = vec![root];
    for next in 0..NEARBY {
        let Some(&node) = found.get(next) else { break };
        found.extend(graph[node].operands().map(|operand| operand.node).take(NEARBY));
    }
    found.into_iter().skip(1).collect()
}
