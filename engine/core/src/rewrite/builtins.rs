//! The built-in functions, fields and operators. The checker has settled their arguments' types.

use circlet_dsl::builtin::Builtin;

use crate::{Graph, Size, Value};

mod lists;
pub mod nodes;
mod numbers;
mod sizes;
mod tensors;

pub use sizes::source_of;
pub use tensors::constant;

pub enum Trouble {
    Miss(&'static str),
    /// It needs a number, and has a run-time size.
    Symbolic,
    Fault(String),
}

type Computed<T = Value> = Result<T, Trouble>;

pub fn apply(builtin: Builtin, args: &[&Value], graph: &Graph) -> Computed {
    use Builtin::*;
    let condition = |index: usize| args[index].as_bool();
    Ok(match builtin {
        Equal => truth(equal(args[0], args[1])),
        NotEqual => truth(equal(args[0], args[1]).map(|equal| !equal)),
        Not => truth(condition(0).map(|holds| !holds)),
        And => truth(all(args.iter().map(|arg| arg.as_bool()))),
        Or => truth(any(args.iter().map(|arg| arg.as_bool()))),
        All => truth(all(args[0].items().iter().map(Value::as_bool))),
        Any => truth(any(args[0].items().iter().map(Value::as_bool))),
        Maybe => Value::Bool(condition(0) != Some(false)),
        Proved => Value::Bool(condition(0) == Some(true)),
        Known => Value::Bool(is_known(args[0])),
        IsTensor => Value::Bool(args[0].as_tensor().is_some()),
        SizesVary => Value::Bool(graph.sizes_vary()),
        SharesWeights => Value::Bool(graph.shares_weights),
        Operands | Axes | SameSettings => nodes::apply(builtin, args, graph)?,
        Downstream => nodes::downstream(args, graph)?,
        SomeGraph => Value::Graph(1),
        Parts => sizes::parts(args[0])?,
        SizeIn => sizes::size_in(args[0], args[1], graph)?,
        UpperBound => sizes::upper_bound(args[0])?,
        Len | Range | Reversed | Sorted | Zip | IndexOf | Contains | Characters | List | Item
        | Slice | Widen => lists::apply(builtin, args)?,
        Add | Subtract | Multiply | Divide | Modulo | FloorDiv | Negate | Abs | Min | Max | Sum
        | Prod | Less | LessOrEqual | Greater | GreaterOrEqual | Sqrt | Exp | Log | Pow | Float
        | Floor | Ceil | Int => numbers::apply(builtin, args)?,
        _ => tensors::apply(builtin, args, graph)?,
    })
}

fn truth(known: Option<bool>) -> Value {
    known.map_or(Value::Undecided, Value::Bool)
}

fn all(conditions: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut so_far = Some(true);
    for condition in conditions {
        match condition {
            Some(false) => return condition,
            None => so_far = None,
            Some(true) => {}
        }
    }
    so_far
}

fn any(conditions: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    all(conditions.map(|holds| holds.map(|holds| !holds))).map(|none| !none)
}

/// The language's `==`: numbers compare by value, and run-time sizes may leave it undecided.
#[inline]
pub fn equal(a: &Value, b: &Value) -> Option<bool> {
    match a.as_int().zip(b.as_int()) {
        Some((a, b)) => Some(a == b),
        None => equal_in_general(a, b),
    }
}

fn equal_in_general(a: &Value, b: &Value) -> Option<bool> {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => a.equals(b),
        (Value::Undecided, _) | (_, Value::Undecided) => None,
        (Value::List(a), Value::List(b)) if a.len() == b.len() => {
            all(a.iter().zip(b.iter()).map(|(a, b)| equal(a, b)))
        }
        (Value::Type(a), Value::Type(b)) if a.dtype == b.dtype && a.rank() == b.rank() => {
            all(a.shape.iter().zip(b.shape.iter()).map(|(a, b)| a.equals(b)))
        }
        (
            Value::Int(_) | Value::Float(_) | Value::Bool(_),
            Value::Int(_) | Value::Float(_) | Value::Bool(_),
        ) => a.as_float().zip(b.as_float()).map(|(a, b)| a == b),
        _ => Some(a == b),
    }
}

pub fn is_known(value: &Value) -> bool {
    match value {
        Value::Int(size) => size.known().is_some(),
        Value::Undecided => false,
        Value::Type(ty) => ty.shape.iter().all(|size| size.known().is_some()),
        Value::List(items) => items.iter().all(is_known),
        _ => true,
    }
}

fn size(value: &Value) -> Computed<Size> {
    match value {
        Value::Int(size) => Ok(size.clone()),
        Value::Bool(b) => Ok(Size::Known((*b).into())),
        Value::Undecided => Err(Trouble::Symbolic),
        _ => Err(Trouble::Miss("this needs an int")),
    }
}

fn int(value: &Value) -> Computed<i64> {
    size(value)?.known().ok_or(Trouble::Symbolic)
}

fn float(value: &Value) -> Computed<f64> {
    value.as_float().ok_or(Trouble::Symbolic)
}
