//! The operators that change a layout, and what they cost.

use smallvec::SmallVec;

use crate::{Graph, NodeId, Op, Size, Tensor, TensorType, Value};

/// What an operator costs beyond the elements that it moves, in elements.
const OVERHEAD: u64 = 1024;

/// A transpose that moves only axes of size 1 becomes a reshape.
const RESHAPE: u64 = 1;

pub type Permutation = SmallVec<[usize; 6]>;

/// Each takes a tensor and a list of `int`s.
#[derive(Clone, Copy)]
pub struct Moves<'a> {
    pub transpose: &'a Op,
    pub reshape: &'a Op,
}

pub fn inverse(p: &[usize]) -> Permutation {
    let mut axes: Permutation = (0..p.len()).collect();
    axes.sort_unstable_by_key(|axis| p[*axis]);
    axes
}

/// `first`, and then `second`.
pub fn composed(first: &[usize], second: &[usize]) -> Permutation {
    second.iter().map(|axis| first[*axis]).collect()
}

pub fn permuted(shape: &[Size], p: &[usize]) -> SmallVec<[Size; 6]> {
    p.iter().map(|axis| shape[*axis].clone()).collect()
}

pub fn is_only_a_reshape(shape: &[Size], p: &[usize]) -> bool {
    p.iter().filter(|axis| shape[**axis] != Size::Known(1)).is_sorted()
}

/// Of transposing a tensor of this type by `p`.
pub fn cost(ty: &TensorType, p: &[usize]) -> u64 {
    if is_only_a_reshape(&ty.shape, p) {
        return if p.is_sorted() { 0 } else { RESHAPE };
    }
    let elements = ty.shape.iter().product::<Size>().hint().unwrap_or(0);
    OVERHEAD + elements.clamp(0, u32::MAX.into()) as u64
}

/// What a call of `transpose` would give back, if it undoes the one that made its operand.
pub fn undone(graph: &Graph, transpose: &Op, args: &[Value]) -> Option<Tensor> {
    let [Value::Tensor(input), second] = args else { return None };
    let inner = &graph[input.node];
    (inner.op() == transpose).then_some(())?;
    let [Value::Tensor(source), first] = inner.args() else { return None };
    let (first, second) = (first.items(), second.items());
    let (before, between) = (&graph.known_type(*source)?.shape, &graph.ty(*input).shape);
    // A run-time size that is spelt otherwise would no longer compare as it did.
    let returns = |(axis, from): (usize, &Value)| {
        from.as_int().map(|from| from as usize).is_some_and(|from| {
            first.get(from).and_then(Value::as_int) == Some(axis as i64)
                && before.get(axis) == between.get(from)
        })
    };
    (first.len() == second.len() && (0..).zip(second).all(returns)).then_some(*source)
}

impl Moves<'_> {
    pub fn as_transpose(&self, graph: &Graph, node: NodeId) -> Option<(Tensor, Permutation)> {
        (graph[node].op() == self.transpose).then_some(())?;
        let [input, order] = graph[node].args() else { return None };
        let order = order.items().iter().map(|axis| Some(axis.as_int()? as usize)).collect();
        input.as_tensor().zip(order)
    }

    pub fn as_reshape(&self, graph: &Graph, node: NodeId) -> Option<Tensor> {
        (graph[node].op() == self.reshape).then(|| graph[node].operands().next())?
    }
}
