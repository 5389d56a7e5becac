//! What an observer of a run is shown.

use circlet_engine::{Array, NodeId, TensorType};

use crate::kernels::{self, Operand};
use crate::operation::Operation;

pub type Observe<'a> = &'a dyn Fn(Seen);

/// A node that has just been computed.
pub struct Seen<'a> {
    /// The number of its graph.
    pub graph: usize,
    pub node: NodeId,
    pub results: &'a [Array],
    pub(super) operation: &'a Operation,
    pub(super) inputs: &'a [Option<Operand>],
    pub(super) types: &'a [TensorType],
}

impl Seen<'_> {
    /// For a layer, a matrix of at most so many of the inputs that it multiplied its weights by. A row has them in
    /// the order of the weights of one filter, or of all filters if each has a channel of its own.
    pub fn rows_met(&self, most: usize) -> Option<Array> {
        kernels::rows_met(self.operation, self.inputs, self.types, most).ok()
    }
}
