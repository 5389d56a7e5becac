//! The operators that change a layout, and what they cost.

use itertools::Itertools;

use crate::{Graph, NodeId, Op, Size, Tensor, TensorType, Value};

/// What an operator costs beyond the elements that it moves, in elements.
const OVERHEAD: u64 = 1024;

/// A transpose that moves only axes of size 1 becomes a reshape.
const RESHAPE: u64 = 1;

pub type Permutation = Vec<usize>;

/// Each takes a tensor and a list of `int`s.
#[derive(Clone, Copy)]
pub struct Moves<'a> {
    pub transpose: &'a Op,
    pub reshape: &'a Op,
}

pub fn inverse(p: &[usize]) -> Permutation {
    (0..p.len()).sorted_by_key(|axis| p[*axis]).collect()
}

/// `first`, and then `second`.
pub fn composed(first: &[usize], second: &[usize]) -> Permutation {
    second.iter().map(|axis| first[*axis]).collect()
}

pub fn permuted(shape: &[Size], p: &[usize]) -> Vec<Size> {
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

impl Moves<'_> {
    pub fn as_transpose(&self, graph: &Graph, node: NodeId) -> Option<(Tensor, Permutation)> {
        let [input, order] = graph[node].args() else { return None };
        let order = || order.items().iter().map(|axis| Some(axis.as_int()? as usize)).collect();
        (graph[node].op() == self.transpose).then(|| input.as_tensor().zip(order()))?
    }

    /// What a call of `op` would give back, if it is a transpose that undoes that of its operand.
    pub fn undone(&self, graph: &Graph, op: &Op, args: &[Value]) -> Option<Tensor> {
        let [Value::Tensor(input), second] = args else { return None };
        let inner = &graph[input.node];
        let [Value::Tensor(source), first] = inner.args() else { return None };
        (op == self.transpose && inner.op() == op).then_some(())?;
        let (first, second) = (first.items(), second.items());
        let returns = |(axis, from): (i64, &Value)| {
            from.as_int().and_then(|from| first.get(from as usize)?.as_int()) == Some(axis)
        };
        (first.len() == second.len() && (0..).zip(second).all(returns)).then_some(*source)
    }

    pub fn as_reshape(&self, graph: &Graph, node: NodeId) -> Option<Tensor> {
        graph[node].operands().next().filter(|_| graph[node].op() == self.reshape)
    }
}
