//! The recorded type of each tensor of a graph. Few are distinct, and each of those is kept once.

use std::fmt;

use rustc_hash::FxHashMap;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::Distinct;
use crate::pages;

pub struct TensorValues {
    /// Indices into `types`.
    by_name: FxHashMap<Box<str>, u32>,
    types: Vec<Box<str>>,
}

impl TensorValues {
    /// The JSON of a [`TensorMeta`](super::TensorMeta).
    pub fn get(&self, name: &str) -> Option<&str> {
        self.by_name.get(name).map(|index| &*self.types[*index as usize])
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
        let (mut named, mut types) = (Vec::new(), Distinct::default());
        while let Some((name, json)) = entries.next_entry::<Box<str>, &RawValue>()? {
            pages::parsed_up_to(json.get());
            named.push((name, types.index_of_text(json.get())));
        }
        // A table that grew would hash each name again and again.
        Ok(TensorValues { by_name: named.into_iter().collect(), types: types.into_vec() })
    }
}
