//! Telling a stage that never ends from one that has much to do.

use std::collections::VecDeque;

use itertools::Itertools;

use super::Rule;
use crate::NodeId;

/// A stage may fire this many rules, and so many more for each node that the graph has had.
pub const FUEL: usize = 50_000;
const FUEL_PER_NODE: usize = 20;

/// One node may rightly become very many. From this generation on, each new node burns fuel too.
const SUSPECT: u8 = 8;

/// How many of the last firings are searched for the cycle.
const REMEMBERED: usize = 200;

pub struct Fuel<'a> {
    left: usize,
    /// By node: how many firings, each on what the one before built, led to it.
    generations: Vec<u8>,
    recent: VecDeque<(&'a Rule, u8)>,
}

impl<'a> Fuel<'a> {
    pub fn for_nodes(count: usize, base: usize) -> Fuel<'a> {
        Fuel { left: base + FUEL_PER_NODE * count, generations: vec![], recent: VecDeque::new() }
    }

    /// Pays for replacing `root` by `added`. The error is the rules that have used the fuel up.
    pub fn burn(
        &mut self,
        rule: Option<&'a Rule>,
        root: NodeId,
        added: &[NodeId],
    ) -> Result<(), Vec<String>> {
        let generation = self.generations.get(root.index()).copied().unwrap_or(0);
        for node in added {
            self.generations.resize(self.generations.len().max(node.index() + 1), 0);
            self.generations[node.index()] = generation.saturating_add(1);
        }
        self.recent.extend(rule.map(|rule| (rule, generation)));
        if self.recent.len() > REMEMBERED {
            self.recent.pop_front();
        }
        let cost = if generation >= SUSPECT { 1 + added.len() } else { 1 };
        self.left = self.left.checked_sub(cost).ok_or_else(|| self.culprits())?;
        Ok(())
    }

    fn culprits(&self) -> Vec<String> {
        let latest = self.recent.iter().map(|(_, generation)| *generation).max().unwrap_or(0);
        let late = self.recent.iter().filter(|(_, generation)| *generation >= latest / 2);
        late.map(|(rule, _)| rule.name()).sorted().dedup().map(Into::into).collect()
    }
}
