//! Numbers values, so that one which repeats is kept once.

use std::hash::Hash;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

pub struct Distinct<T>(IndexSet<T, FxBuildHasher>);

impl<T> Default for Distinct<T> {
    fn default() -> Distinct<T> {
        Distinct(IndexSet::default())
    }
}

impl<T: Hash + Eq> Distinct<T> {
    pub fn index_of(&mut self, value: T) -> u32 {
        self.0.insert_full(value).0 as u32
    }

    /// Each value at its index.
    pub fn into_vec(self) -> Vec<T> {
        self.0.into_iter().collect()
    }
}

impl Distinct<Box<str>> {
    /// Copies `text` only if it is new.
    pub fn index_of_text(&mut self, text: &str) -> u32 {
        match self.0.get_index_of(text) {
            Some(index) => index as u32,
            None => self.index_of(text.into()),
        }
    }
}
