//! Trying rules on one node. An attempt that fails leaves the graph as it was.

use circlet_dsl::program::Gate;
use smallvec::SmallVec;

use super::explain::{Fault, Place};
use super::rulebook::Body;
use super::{Context, Miss, Rule, Stage, Stop};
use crate::{Node, NodeId, Tensor, Value};

pub(super) type Tensors = SmallVec<[Tensor; 2]>;

pub(super) enum Outcome<'a> {
    /// The replacement is in the graph, but still pending.
    Replaced(&'a Rule, Tensors),
    /// The rule gave its own root back.
    Unchanged,
    Missed,
    Fault,
}

impl<'a> Context<'a> {
    /// Readies the context for attempts on a node of the graph.
    pub(super) fn focus(&mut self, node: NodeId) {
        self.spent = 0;
        self.origin = self.graph[node].origin().cloned();
        self.from_root.clear();
        self.from_root.push(node);
    }

    /// Tries the rules of each stage in turn. When recording, keeps the miss that got furthest.
    pub(super) fn first_match(&mut self, node: NodeId, stages: &[Stage]) -> Outcome<'a> {
        self.first_match_that(node, stages, &mut |_, _| true)
    }

    /// As `first_match`, passing over replacements that `accepts` turns down.
    pub(super) fn first_match_that(
        &mut self,
        node: NodeId,
        stages: &[Stage],
        accepts: &mut dyn FnMut(&mut Self, &[Tensor]) -> bool,
    ) -> Outcome<'a> {
        let (op, rules) = (self.graph[node].op().clone(), self.rules);
        let candidates = || stages.iter().flat_map(|stage| rules.rooted_at(&op, *stage));
        let mut furthest: Option<Miss> = None;
        for rule in candidates().filter(|rule| !rule.is_parameterised()) {
            let checkpoint = self.graph.checkpoint();
            match self.watched_attempt(rule, node, None) {
                Outcome::Replaced(_, results) if !accepts(self, &results) => {
                    self.graph.roll_back(checkpoint)
                }
                Outcome::Missed | Outcome::Unchanged => {}
                outcome => {
                    if let Some(watch) = &mut self.watch {
                        let later = candidates().skip_while(|other| !std::ptr::eq(*other, rule));
                        watch.saw_firing(rule, later.skip(1), &self.graph[node]);
                    }
                    return outcome;
                }
            }
            if self.recording {
                furthest =
                    [self.miss.take(), furthest].into_iter().flatten().max_by_key(Miss::merit);
            }
        }
        self.miss = furthest;
        Outcome::Missed
    }

    pub(super) fn saw_firing(&mut self, rule: &Rule, node: NodeId) {
        if let Some(watch) = &mut self.watch {
            watch.saw_firing(rule, std::iter::empty(), &self.graph[node]);
        }
    }

    pub(super) fn watched_attempt(
        &mut self,
        rule: &'a Rule,
        node: NodeId,
        parameter: Option<&Value>,
    ) -> Outcome<'a> {
        if !self.watch.as_ref().is_some_and(|watch| watch.follows(rule)) {
            return self.attempt(rule, node, parameter);
        }
        let recording = std::mem::replace(&mut self.recording, true);
        let outcome = self.attempt(rule, node, parameter);
        self.recording = recording;
        if let (Outcome::Missed | Outcome::Unchanged, Some(watch), Some(miss)) =
            (&outcome, &mut self.watch, &self.miss)
        {
            watch.saw_miss(miss, &self.graph[node]);
        }
        outcome
    }

    pub(super) fn attempt(
        &mut self,
        rule: &'a Rule,
        node: NodeId,
        parameter: Option<&Value>,
    ) -> Outcome<'a> {
        let mut furthest: Option<Miss> = None;
        let mut outcome = Outcome::Missed;
        for variant in 0..rule.decl.variants.len().max(1) {
            // The rule's own steps are what can say why it missed.
            if !self.recording && !self.passes_gate(rule, variant, node) {
                continue;
            }
            let (checkpoint, from_root, spent) =
                (self.graph.checkpoint(), self.from_root.len(), self.spent);
            self.nesting.push(rule.name());
            let results = self.run_rule(rule, variant, node, parameter);
            self.nesting.pop();
            outcome = match results {
                Ok(results) => match self.vet(Some(rule), node, &results) {
                    Ok(true) => Outcome::Replaced(rule, results),
                    Ok(false) => Outcome::Unchanged,
                    Err(Stop::Fault) => Outcome::Fault,
                    Err(_) => Outcome::Missed,
                },
                Err(Stop::Fault) => Outcome::Fault,
                Err(Stop::Miss | Stop::Undecided) => Outcome::Missed,
            };
            if let Outcome::Replaced(..) = outcome {
                return outcome;
            }
            self.graph.roll_back(checkpoint);
            self.from_root.truncate(from_root);
            if let Outcome::Fault = outcome {
                self.fault.iter_mut().for_each(|fault| fault.blame(rule));
            }
            if self.recording {
                let miss = self.miss.take().map(|miss| miss.of_rule(rule, spent));
                furthest = [miss, furthest].into_iter().flatten().max_by_key(Miss::merit);
            }
            if !matches!(outcome, Outcome::Missed) {
                break;
            }
        }
        self.miss = furthest;
        outcome
    }

    fn passes_gate(&self, rule: &Rule, variant: usize, node: NodeId) -> bool {
        let Body::Pat(module, _) = &rule.body else { return true };
        let producer = |argument: usize| {
            self.graph[node].args()[argument].as_tensor().map(|tensor| &self.graph[tensor.node])
        };
        match rule.decl.variants[variant].gate {
            Gate::Open => true,
            Gate::Producer { argument, op } => {
                producer(argument).is_some_and(|node| *node.op() == module.ops[op])
            }
            Gate::Constant { argument } => producer(argument).and_then(Node::constant).is_some(),
        }
    }

    fn run_rule(
        &mut self,
        rule: &'a Rule,
        variant: usize,
        node: NodeId,
        parameter: Option<&Value>,
    ) -> Result<Tensors, Stop> {
        match &rule.body {
            Body::Pat(module, _) => {
                let args = [node.result(0).into(), parameter.cloned().into()];
                let args = &args[..=usize::from(parameter.is_some())];
                let results = self.run(module, rule.decl.variants[variant].function, args)?;
                Ok(results.items().iter().filter_map(Value::as_tensor).collect())
            }
            Body::Rust(function) => {
                let caller = self.module.take();
                let results = function(self, node);
                self.module = caller;
                results.map(Into::into)
            }
        }
    }

    /// Checks a replacement against the node that it is for. False if it is that very node.
    pub(super) fn vet(
        &mut self,
        rule: Option<&Rule>,
        node: NodeId,
        results: &[Tensor],
    ) -> Result<bool, Stop> {
        let place = || rule.and_then(Place::of_rule);
        let retypes = rule.is_some_and(|rule| rule.attributes().retypes);
        let is_root =
            !results.is_empty() && results.iter().zip(0..).all(|(r, i)| *r == node.result(i));
        let is_nested = self.from_root.first() != Some(&node);
        if is_root
            || (!is_nested && results.iter().any(|result| self.from_root.contains(&result.node)))
        {
            if self.recording {
                let detail =
                    if is_root { "is the node itself" } else { "is built from the node itself" };
                self.miss =
                    Some(Miss::new(place(), format!("its replacement {detail}"), self.spent));
            }
            return if is_root { Ok(false) } else { Err(Stop::Miss) };
        }
        let old = self.graph[node].types();
        let new = results.iter().filter_map(|result| self.graph.known_type(*result));
        // What only training reads of a result can depend on the device, and is free to differ.
        let is_used = |index| {
            old.len() == 1
                || self
                    .graph
                    .users(node)
                    .any(|user| self.graph[user].operands().any(|t| t == node.result(index)))
        };
        let mut pairs = old.iter().zip(new).enumerate();
        let message =
            match pairs.find(|(index, (old, new))| !new.can_stand_for(old) && is_used(*index)) {
                Some(_) if self.misrecorded.contains(&node) || retypes => {
                    self.misrecorded.extend(self.graph.users(node));
                    return Ok(true);
                }
                Some((_, (old, new))) => format!("it gives {new} in place of {old}"),
                None if old.is_empty() || old.len() == results.len() => return Ok(true),
                None => format!("it gives {} results in place of {}", results.len(), old.len()),
            };
        self.fault = Some(Fault { rule: None, message, place: place() });
        Err(Stop::Fault)
    }
}
