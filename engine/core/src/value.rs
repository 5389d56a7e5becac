//! What an operator takes as arguments, and what a rule computes with.

use std::any::Any;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use itertools::Itertools;

use crate::declaration::Literal;
use crate::{Constant, DType, Number, Scalar, Size, Tensor, TensorType};

/// `==` is identity, as merging nodes needs it: floats compare by their bits, and 1, 1.0 and `true`
/// all differ.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Value {
    #[default]
    None,
    Bool(bool),
    /// A condition on run-time sizes that is neither proved nor disproved.
    Undecided,
    Int(Size),
    Float(f64),
    Str(Arc<str>),
    DType(DType),
    Type(Arc<TensorType>),
    Tensor(Tensor),
    /// A tensor outside any graph: the data of a constant node, or an argument of a kernel.
    Constant(Constant),
    /// An index into [`Model::graphs`](crate::Model::graphs).
    Graph(usize),
    List(Arc<Vec<Value>>),
    /// Something that a reader hands to a writer untouched.
    #[doc(hidden)]
    Opaque(Arc<dyn Opaque>),
}

/// It displays as what a listing should say of it.
pub trait Opaque: Any + Send + Sync + fmt::Debug + fmt::Display {}

macro_rules! accessors {
    ($($name:ident: $pattern:pat => $result:expr, $T:ty;)*) => {
        impl Value {$(
            pub fn $name(&self) -> Option<$T> {
                match self {
                    $pattern => Some($result),
                    _ => None,
                }
            }
        )*}
    };
}

accessors! {
    as_bool: Value::Bool(b) => *b, bool;
    as_int: Value::Int(Size::Known(n)) => *n, i64;
    as_size: Value::Int(size) => size, &Size;
    as_str: Value::Str(text) => text, &str;
    as_dtype: Value::DType(dtype) => dtype, &DType;
    as_type: Value::Type(ty) => ty, &TensorType;
    as_tensor: Value::Tensor(tensor) => *tensor, Tensor;
    as_constant: Value::Constant(constant) => constant, &Constant;
    as_list: Value::List(items) => items, &[Value];
}

impl Value {
    pub fn list(items: impl IntoIterator<Item: Into<Value>>) -> Value {
        Value::List(Arc::new(items.into_iter().map(Into::into).collect()))
    }

    pub fn is_none(&self) -> bool {
        matches!(self, Value::None)
    }

    /// A `bool`, a `float` or a known `int`.
    pub fn as_number(&self) -> Option<Number> {
        match self {
            Value::Bool(b) => Some(Number::Int((*b).into())),
            Value::Int(size) => size.known().map(Number::Int),
            Value::Float(x) => Some(Number::Float(*x)),
            _ => None,
        }
    }

    pub fn as_float(&self) -> Option<f64> {
        self.as_number().map(Number::as_f64)
    }

    /// The items of a list, or else the value itself.
    pub fn items(&self) -> &[Value] {
        self.as_list().unwrap_or(std::slice::from_ref(self))
    }

    /// A copy with `change` applied to everything that is not a list, at any depth.
    pub fn map_leaves(&self, change: &mut impl FnMut(&Value) -> Value) -> Value {
        match self {
            Value::List(items) => Value::list(items.iter().map(|item| item.map_leaves(change))),
            leaf => change(leaf),
        }
    }

    /// Everything that is not a list, at any depth and in order.
    pub fn leaves(&self) -> Vec<&Value> {
        match self {
            Value::List(items) => items.iter().flat_map(Value::leaves).collect(),
            leaf => vec![leaf],
        }
    }

    /// The value in `.pat` syntax, with tensors and constants spelt by `tensor`.
    #[doc(hidden)]
    pub fn spelt(&self, tensor: &dyn Fn(&Value) -> String) -> String {
        match self {
            Value::None => "none".into(),
            Value::Bool(b) => b.to_string(),
            Value::Undecided => "undecided".into(),
            Value::Int(size) => size.to_string(),
            Value::Float(x) => Number::Float(*x).to_string(),
            Value::Str(text) => format!("{text:?}"),
            Value::DType(dtype) => dtype.to_string(),
            Value::Type(ty) => ty.to_string(),
            Value::Tensor(_) | Value::Constant(_) => tensor(self),
            Value::Graph(index) => format!("graph{index}"),
            Value::List(items) => format!("[{}]", items.iter().map(|v| v.spelt(tensor)).join(", ")),
            Value::Opaque(value) => value.to_string(),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.spelt(&|tensor| match tensor {
            Value::Constant(constant) => constant.to_string(),
            _ => "a tensor".into(),
        }))
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::None, Value::None) | (Value::Undecided, Value::Undecided) => true,
            (Value::Bool(a), Value::Bool(b)) => a == b,
            (Value::Int(a), Value::Int(b)) => a == b,
            (Value::Float(a), Value::Float(b)) => a.to_bits() == b.to_bits(),
            (Value::Str(a), Value::Str(b)) => a == b,
            (Value::DType(a), Value::DType(b)) => a == b,
            (Value::Type(a), Value::Type(b)) => a == b,
            (Value::Tensor(a), Value::Tensor(b)) => a == b,
            (Value::Constant(a), Value::Constant(b)) => a == b,
            (Value::Graph(a), Value::Graph(b)) => a == b,
            (Value::List(a), Value::List(b)) => a == b,
            (Value::Opaque(a), Value::Opaque(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Value::None | Value::Undecided | Value::Opaque(_) => state.write_u8(2),
            Value::Bool(b) => b.hash(state),
            Value::Int(size) => size.hash(state),
            Value::Float(x) => x.to_bits().hash(state),
            Value::Str(text) => text.hash(state),
            Value::DType(dtype) => dtype.hash(state),
            Value::Type(ty) => ty.hash(state),
            Value::Tensor(tensor) => tensor.hash(state),
            Value::Constant(constant) => constant.hash(state),
            Value::Graph(index) => index.hash(state),
            Value::List(items) => items.hash(state),
        }
    }
}

macro_rules! conversions {
    ($($T:ty => $convert:expr;)*) => {$(
        impl From<$T> for Value {
            fn from(value: $T) -> Value {
                $convert(value)
            }
        }
    )*};
}

conversions! {
    bool => Value::Bool;
    i64 => |n| Value::Int(Size::Known(n));
    Size => Value::Int;
    f64 => Value::Float;
    &str => |text: &str| Value::Str(text.into());
    Scalar => |scalar: Scalar| Value::DType(scalar.into());
    DType => Value::DType;
    TensorType => |ty| Value::Type(Arc::new(ty));
    Tensor => Value::Tensor;
    Constant => Value::Constant;
    Number => |number| match number {
        Number::Int(n) => Value::from(n),
        Number::Float(x) => Value::Float(x),
    };
    &Literal => |literal: &Literal| match literal {
        Literal::None => Value::None,
        Literal::Bool(b) => Value::Bool(*b),
        Literal::Int(n) => Value::from(*n),
        Literal::Float(x) => Value::Float(*x),
        Literal::Str(text) => Value::from(&**text),
        Literal::DType(scalar) => Value::from(*scalar),
        Literal::Ints(items) => Value::list(items.iter().copied()),
    };
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Value {
        value.map_or(Value::None, Into::into)
    }
}
