//! A whole program: its graphs, and what travels with them.

use std::collections::BTreeMap;

use bytes::Bytes;

use crate::Graph;

#[derive(Clone)]
#[non_exhaustive]
pub struct Model {
    /// The first is the program itself. The others are bodies that a
    /// [`Value::Graph`](crate::Value::Graph) refers to.
    pub graphs: Vec<Graph>,
    pub metadata: BTreeMap<String, Bytes>,
    /// The graphs that a runtime can call, by name. Without any, a writer names the first graph.
    pub signatures: BTreeMap<String, usize>,
}

impl Model {
    /// There must be at least one graph.
    pub fn new(graphs: Vec<Graph>) -> Model {
        Model { graphs, metadata: BTreeMap::new(), signatures: BTreeMap::new() }
    }

    /// Whether a runtime can call that graph, as opposed to an operator.
    #[doc(hidden)]
    pub fn is_entry(&self, graph: usize) -> bool {
        graph == 0 || self.signatures.values().any(|index| *index == graph)
    }
}

impl From<Graph> for Model {
    fn from(graph: Graph) -> Model {
        Model::new(vec![graph])
    }
}
