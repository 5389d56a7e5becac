//! The node that rules are being tried on, and how far that has got.

use std::sync::Arc;

use crate::{Graph, NodeId, Op, Origin};

/// A rule with several roots is tried on at most this many combinations of them.
const MOST_COMBINATIONS: usize = 512;

#[derive(Default)]
pub struct Focus<'a> {
    /// The node being replaced, and those built from it, which therefore cannot replace it.
    pub from_root: Vec<NodeId>,
    /// The rules that are running, each but the first lowering on the spot for the one before.
    pub nesting: Vec<&'a str>,
    /// The custom operators whose definitions are being built.
    pub expanding: Vec<Op>,
    pub search: Search,
}

impl Focus<'_> {
    pub fn turn_to(&mut self, node: NodeId) {
        self.from_root.clear();
        self.from_root.push(node);
    }

    /// What new nodes inherit.
    pub fn origin<'g>(&self, graph: &'g Graph) -> Option<&'g Arc<Origin>> {
        graph[self.root()?].origin()
    }

    pub fn root(&self) -> Option<NodeId> {
        self.from_root.first().copied()
    }
}

/// Finds a rule's later roots by running it again for each combination of candidates.
#[derive(Default)]
pub struct Search {
    /// For each step that chooses: which candidate it takes, and whether there is another.
    choices: Vec<(usize, bool)>,
    /// How many of them this run has made.
    made: usize,
    runs: usize,
}

impl Search {
    pub fn choose<T>(&mut self, mut candidates: impl Iterator<Item = T>) -> Option<T> {
        self.made += 1;
        self.choices.resize(self.choices.len().max(self.made), (0, false));
        let (taken, has_more) = &mut self.choices[self.made - 1];
        let chosen = candidates.nth(*taken);
        *has_more = candidates.next().is_some();
        chosen
    }

    /// Goes on to the next combination, if there is one.
    pub fn advance(&mut self) -> bool {
        let last = self.choices.iter().rposition(|(_, has_more)| *has_more);
        let Some(last) = last.filter(|_| self.runs < MOST_COMBINATIONS) else { return false };
        self.choices.truncate(last + 1);
        self.choices[last] = (self.choices[last].0 + 1, false);
        (self.made, self.runs) = (0, self.runs + 1);
        true
    }
}
