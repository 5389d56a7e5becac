//! Sizes that are the values of tensors, as Python's `tensor.item()` makes them.

use std::sync::{Arc, LazyLock};

use super::{Graph, Origin, Tensor};
use crate::{Op, Size};

static ITEM: LazyLock<Op> =
    LazyLock::new(|| Op::undeclared("item", ["tensor".into(), "size".into()]));

impl Graph {
    /// Says that the one element of `tensor` is `size`. The tensor stays until [`Graph::drop_items`].
    #[doc(hidden)]
    pub fn add_item(&mut self, tensor: Tensor, size: Size, origin: Option<Arc<Origin>>) {
        self.add_node(&ITEM, [tensor.into(), size.into()], [], origin);
    }

    pub(crate) fn items(&self) -> impl Iterator<Item = (Tensor, &Size)> {
        let nodes = self.effects.iter().map(|node| &self[*node]).filter(|node| node.op == *ITEM);
        nodes.filter_map(|node| node.args[0].as_tensor().zip(node.args[1].as_size()))
    }

    /// Drops the items, and whatever only they needed.
    #[doc(hidden)]
    pub fn drop_items(&mut self) {
        self.effects.retain(|node| self.nodes[node.index()].op != *ITEM);
        self.relink();
    }

    /// Says that sizes vary in another graph of the model, which a runtime then assumes of this one too.
    #[doc(hidden)]
    pub fn assume_sizes_vary(&mut self) {
        self.sizes_vary_elsewhere = true;
    }

    /// Whether an input has a run-time size, or an item makes one.
    pub fn sizes_vary(&self) -> bool {
        let mut sizes = self.inputs.iter().flat_map(|port| self.ty(port.tensor).shape.iter());
        self.sizes_vary_elsewhere
            || sizes.any(|size| size.known().is_none())
            || self.items().next().is_some()
    }
}
