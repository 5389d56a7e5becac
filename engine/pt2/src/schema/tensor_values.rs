//! The recorded type of each tensor of a graph. Few are distinct, and each of those is kept once.

use std::cell::Cell;
use std::fmt;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::{Distinct, Raw};
use crate::pages;

pub struct TensorValues {
    /// Indices into `types`.
    by_name: IndexMap<Box<str>, u32, FxBuildHasher>,
    /// The JSON of each [`TensorMeta`](super::TensorMeta).
    pub types: Vec<Box<str>>,
    /// PyTorch lists tensors in program order, and trying the next one spares a search.
    next: Cell<usize>,
}

impl TensorValues {
    /// An index into `types`.
    pub fn type_of(&self, name: &str) -> Option<usize> {
        let next = self.next.get();
        let is_next = self.by_name.get_index(next).is_some_and(|(listed, _)| **listed == *name);
        let place = if is_next { next } else { self.by_name.get_index_of(name)? };
        self.next.set(place + 1);
        Some(self.by_name[place] as usize)
    }

    pub fn contains(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    pub fn count(&self) -> usize {
        self.by_name.len()
    }
}

impl<'de> Deserialize<'de> for TensorValues {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<TensorValues, D::Error> {
        deserializer.deserialize_map(Collector)
    }
}

struct Collector;

impl<'de> Visitor<'de> for Collector {
    type Value = TensorValues;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<TensorValues, A::Error> {
        let (mut by_name, mut types) = (IndexMap::default(), Distinct::default());
        while let Some((name, Raw(json))) = entries.next_entry::<Box<str>, Raw>()? {
            pages::parsed_up_to(json);
            by_name.insert(name, types.index_of_text(json));
        }
        Ok(TensorValues { by_name, types: types.into_vec(), next: Cell::new(0) })
    }
}
