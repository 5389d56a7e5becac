//! What a rule can learn of a node without looking further: its operator, its settings and its
//! types, and each operand's type and operator.

use std::hash::{Hash, Hasher};

use hashbrown::HashTable;
use rustc_hash::FxHasher;
use smallvec::SmallVec;

use crate::{Graph, Node, NodeId, Op, Tensor, TensorType, Value};

/// Bounds the memory that a graph takes in which no two nodes are alike.
const MOST_SIGNATURES: usize = 4096;

/// Finding which operands are the same tensor is quadratic.
const MOST_OPERANDS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SignatureId(u32);

impl SignatureId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Default)]
pub struct Signatures(HashTable<Signature>);

struct Signature {
    id: SignatureId,
    hash: u64,
    op: Op,
    /// Those of the first such node. Which tensors they hold means nothing.
    args: Box<[Value]>,
    operands: Box<[Operand]>,
    types: Box<[TensorType]>,
}

struct Operand {
    producer: Op,
    result: u32,
    ty: TensorType,
    /// Where the same tensor first is among the operands.
    first: usize,
}

fn first_place(tensor: Tensor, operands: &[Tensor]) -> usize {
    operands.iter().take_while(|other| **other != tensor).count()
}

fn same_but_for_tensors(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Tensor(_), Value::Tensor(_)) => true,
        (Value::List(a), Value::List(b)) => {
            std::sync::Arc::ptr_eq(a, b)
                || (a.len() == b.len()
                    && a.iter().zip(b.iter()).all(|(a, b)| same_but_for_tensors(a, b)))
        }
        _ => a == b,
    }
}

impl Signature {
    fn fits(&self, graph: &Graph, node: &Node, operands: &[Tensor]) -> bool {
        let same_operand = |(kept, tensor): (&Operand, &Tensor)| {
            kept.producer == *graph[tensor.node].op()
                && (kept.result, kept.first) == (tensor.result, first_place(*tensor, operands))
                && kept.ty == *graph.ty(*tensor)
        };
        self.op == *node.op()
            && self.args.len() == node.args().len()
            && self.args.iter().zip(node.args()).all(|(a, b)| same_but_for_tensors(a, b))
            && self.operands.iter().zip(operands).all(same_operand)
            && *self.types == *node.types()
    }
}

impl Signatures {
    pub fn id_of(&mut self, graph: &Graph, node: NodeId) -> Option<SignatureId> {
        let (node, mut hasher) = (&graph[node], FxHasher::default());
        let mut operands = SmallVec::<[Tensor; MOST_OPERANDS]>::new();
        node.op().identity().hash(&mut hasher);
        for arg in node.args() {
            for item in arg.items() {
                match item {
                    Value::Tensor(_) if operands.len() == MOST_OPERANDS => return None,
                    Value::Tensor(tensor) => {
                        let producer = graph[tensor.node].op().identity();
                        (producer, graph.known_type(*tensor)?).hash(&mut hasher);
                        operands.push(*tensor);
                    }
                    setting => setting.hash(&mut hasher),
                }
            }
        }
        let hash = hasher.finish();
        let fits = |known: &Signature| known.hash == hash && known.fits(graph, node, &operands);
        match self.0.find(hash, fits) {
            Some(known) => Some(known.id),
            None => self.add(hash, graph, node, &operands),
        }
    }

    #[cold]
    fn add(
        &mut self,
        hash: u64,
        graph: &Graph,
        node: &Node,
        operands: &[Tensor],
    ) -> Option<SignatureId> {
        let id = (self.0.len() < MOST_SIGNATURES).then_some(SignatureId(self.0.len() as u32))?;
        let operand = |tensor: &Tensor| Operand {
            producer: graph[tensor.node].op().clone(),
            result: tensor.result,
            ty: graph.ty(*tensor).clone(),
            first: first_place(*tensor, operands),
        };
        let signature = Signature {
            id,
            hash,
            op: node.op().clone(),
            args: node.args().into(),
            operands: operands.iter().map(operand).collect(),
            types: node.types().into(),
        };
        self.0.insert_unique(hash, signature, |known| known.hash);
        Some(id)
    }
}
