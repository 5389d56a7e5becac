//! The weights of programs that were read before, which a later one may share.

use circlet_engine::{Array, Constant, Model, Scalar};
use rustc_hash::FxHashMap;

/// How many elements pick the weights that one is compared with.
const SAMPLE: usize = 16;

type Key = (Scalar, Vec<usize>, Vec<u64>);

#[derive(Clone, Debug, Default)]
pub struct KnownWeights(FxHashMap<Key, Vec<Constant>>);

fn key(array: &Array) -> Key {
    let sample = array.numbers().take(SAMPLE).map(|number| number.as_f64().to_bits());
    (array.scalar(), array.shape().to_vec(), sample.collect())
}

impl KnownWeights {
    /// Adds those of a model that has just been read.
    pub fn learn(&mut self, model: &Model) {
        let constants = model
            .graphs
            .iter()
            .flat_map(|graph| graph.live_nodes().filter_map(|id| graph[id].constant()));
        for weight in constants.filter(|constant| constant.source_name().is_some()) {
            let alike = weight.cheaply().map(|array| self.0.entry(key(&array)).or_default());
            alike
                .filter(|alike| !alike.contains(weight))
                .into_iter()
                .for_each(|alike| alike.push(weight.clone()));
        }
    }

    /// A known weight with these numbers, best of the same name, or else a new one. Whatever rules
    /// make of equal constants is equal too, and so is written once.
    pub(crate) fn constant(&self, name: &str, array: Array) -> Constant {
        let alike = (!self.0.is_empty()).then(|| self.0.get(&key(&array))).flatten();
        let (namesakes, others): (Vec<_>, Vec<_>) =
            alike.into_iter().flatten().partition(|known| known.source_name() == Some(name));
        let is_same = |known: &&Constant| {
            known.cheaply().is_some_and(|own| {
                own.identity() == array.identity() || own.to_bytes() == array.to_bytes()
            })
        };
        let (known, scalar) =
            (namesakes.into_iter().chain(others).find(is_same).cloned(), array.scalar());
        known.unwrap_or_else(|| Constant::weight(name, array, scalar))
    }
}
