//! What `order` items say: which groups of rules are tried before which.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::declaration::{Table, Text};
use crate::program::Named;

/// For each group, all those that come before it, directly or not.
#[derive(Clone, Default)]
pub struct Precedence(FxHashMap<Text, FxHashSet<Text>>);

impl Precedence {
    /// The error is two neighbours that an earlier order has the other way round.
    pub fn add<'a>(&mut self, orders: &'a [Table<Named>]) -> Result<(), (&'a Named, &'a Named)> {
        for (first, second) in orders.iter().flat_map(|order| order.iter().tuple_windows()) {
            if first.text == second.text || self.puts_before(&second.text, &first.text) {
                return Err((first, second));
            }
            let mut earlier = self.0.get(&first.text).cloned().unwrap_or_default();
            earlier.insert(first.text.clone());
            self.0.entry(second.text.clone()).or_default();
            for (group, before) in &mut self.0 {
                if *group == second.text || before.contains(&second.text) {
                    before.extend(earlier.iter().cloned());
                }
            }
        }
        Ok(())
    }

    pub fn puts_before(&self, first: &str, second: &str) -> bool {
        self.0.get(second).is_some_and(|before| before.contains(first))
    }

    /// Whether the first comes before the second; `None` if nothing says, or one is no group.
    pub fn compare(&self, first: &Option<Text>, second: &Option<Text>) -> Option<bool> {
        let (first, second) = first.as_ref().zip(second.as_ref())?;
        let is_before = self.puts_before(first, second);
        (is_before || self.puts_before(second, first)).then_some(is_before)
    }

    /// The places of `groups` in an order that keeps every declared one. A group that has to wait
    /// moves back, and all else stays as it is.
    pub fn sorted(&self, groups: &[Option<&str>]) -> Vec<usize> {
        let mut waiting = (0..groups.len()).collect_vec();
        let mut sorted = Vec::new();
        while !waiting.is_empty() {
            let is_ready = |place: &usize| {
                let before = groups[*place].and_then(|group| self.0.get(group));
                let mut others = waiting.iter().filter_map(|other| groups[*other]);
                before.is_none_or(|before| !others.any(|other| before.contains(other)))
            };
            let next = waiting.iter().position(is_ready).expect("an order has no circle");
            sorted.push(waiting.remove(next));
        }
        sorted
    }
}
