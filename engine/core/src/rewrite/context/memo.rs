//! Answers that are kept, because a model asks the same questions of layer after layer.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use hashbrown::HashTable;
use itertools::Itertools;
use rustc_hash::{FxHashSet, FxHasher};

use crate::{Graph, NodeId, Op, Size, TensorType, Value};

#[derive(Default)]
pub struct Memos {
    /// What type rules gave.
    pub types: CallMemo<Arc<[TensorType]>>,
    pub shapes: ShapeMemo,
    /// Counts the steps that have asked more of a tensor than its type. An answer can be kept only
    /// if this stood still while it was worked out.
    pub looks_past_types: usize,
    /// Nodes whose recorded types follow from ones that a `#[retypes]` rule found to be wrong.
    pub misrecorded: FxHashSet<NodeId>,
}

/// Answers by operator and arguments, where a tensor counts as its type.
pub struct CallMemo<T>(HashTable<Answered<T>>);

impl<T> Default for CallMemo<T> {
    fn default() -> CallMemo<T> {
        CallMemo(HashTable::new())
    }
}

struct Answered<T> {
    hash: u64,
    op: Op,
    args: Box<[Value]>,
    answer: T,
}

/// A call whose arguments say all that a function can learn without looking at the graph.
pub struct Question<'q> {
    hash: u64,
    op: &'q Op,
    args: &'q [Value],
}

fn type_of<'g>(value: &Value, graph: &'g Graph) -> Option<&'g TensorType> {
    graph.known_type(value.as_tensor()?)
}

impl<'q> Question<'q> {
    /// `None` if an operand is repeated, which a rule can tell, or lies in a list.
    pub fn new(op: &'q Op, args: &'q [Value], graph: &Graph) -> Option<Question<'q>> {
        let mut hasher = FxHasher::default();
        op.hash(&mut hasher);
        for (index, arg) in args.iter().enumerate() {
            match arg {
                Value::Tensor(_) if args[..index].contains(arg) => return None,
                Value::Tensor(_) => type_of(arg, graph)?.hash(&mut hasher),
                _ if holds_tensors(arg) => return None,
                _ => arg.hash(&mut hasher),
            }
        }
        Some(Question { hash: hasher.finish(), op, args })
    }
}

fn holds_tensors(value: &Value) -> bool {
    value.as_list().map_or(value.as_tensor().is_some(), |items| items.iter().any(holds_tensors))
}

impl<T> CallMemo<T> {
    pub fn get(&self, question: &Question, graph: &Graph) -> Option<&T> {
        let same = |(kept, arg): (&Value, &Value)| match (kept, type_of(arg, graph)) {
            // No parameter takes both tensors and types.
            (Value::Type(kept), Some(ty)) => **kept == *ty,
            _ => kept == arg,
        };
        let answers = |known: &Answered<T>| {
            known.op == *question.op && known.args.iter().zip_eq(question.args).all(same)
        };
        self.0.find(question.hash, answers).map(|known| &known.answer)
    }

    pub fn insert(&mut self, question: Question, graph: &Graph, answer: T) {
        let Question { hash, op, args } = question;
        let kept = |arg: &Value| type_of(arg, graph).map_or(arg.clone(), |ty| ty.clone().into());
        let answered =
            Answered { hash, op: op.clone(), args: args.iter().map(kept).collect(), answer };
        self.0.insert_unique(hash, answered, |known| known.hash);
    }
}

/// Shapes as the lists that `x.shape` gives. A newer one takes the place of an older.
pub struct ShapeMemo(Vec<Option<(Arc<[Size]>, Value)>>);

impl Default for ShapeMemo {
    fn default() -> ShapeMemo {
        ShapeMemo(vec![None; 127])
    }
}

impl ShapeMemo {
    pub fn list(&mut self, shape: &Arc<[Size]>) -> Value {
        let place = shape.as_ptr().addr() % self.0.len();
        match &mut self.0[place] {
            Some((known, list)) if Arc::ptr_eq(known, shape) => list.clone(),
            other => other.insert((shape.clone(), Value::list(shape.iter().cloned()))).1.clone(),
        }
    }
}
