//! Tensors whose values are known at conversion, and computed only when something needs them.

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{Arc, OnceLock};

use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use crate::{
    Array, DType, Element, KernelCall, KernelError, Number, Op, Scalar, Size, TensorType, Value,
};

/// Results up to this many bytes are computed once and kept.
const SMALL: usize = 64 << 10;

/// Evaluating recurses through recipes, so a longer chain is computed and stored instead.
const DEEPEST_RECIPE: usize = 48;

/// Evaluating does not notice what a recipe uses twice, so one that would run more kernels on large
/// operands is computed and stored too.
const COSTLIEST_RECIPE: usize = 128;

/// Constants are equal if their recipes are, which can be told without reading a weight.
#[derive(Clone)]
pub struct Constant(Arc<Inner>);

struct Inner {
    ty: TensorType,
    recipe: Recipe,
    hash: u64,
    depth: usize,
    cost: usize,
    source: Option<Arc<str>>,
    kept: OnceLock<Array>,
}

#[derive(Clone)]
pub enum Recipe {
    /// A model's own data, usually a view into the mapped file.
    Weight { name: Arc<str>, array: Array },
    /// Numbers that a rule wrote or the engine computed.
    Literal(Array),
    /// Another constant in this one's storage type.
    Converted(Constant),
    /// One result of an operator whose tensor arguments are all [`Value::Constant`]s.
    Deferred { op: Op, args: Arc<[Value]>, results: Arc<[TensorType]>, index: usize },
}

impl Constant {
    fn new(ty: TensorType, recipe: Recipe) -> Constant {
        let (hash, depth) = match &recipe {
            // Not the address, which would make the order of hash tables differ between runs.
            Recipe::Weight { name, .. } => (FxBuildHasher.hash_one(name), 0),
            Recipe::Literal(array) => (FxBuildHasher.hash_one(sample(array)), 0),
            Recipe::Converted(source) => (source.0.hash, source.0.depth + 1),
            Recipe::Deferred { op, args, index, .. } => {
                let depth = constants_in(args).map(|arg| arg.0.depth).max().unwrap_or(0);
                (FxBuildHasher.hash_one((op, args, index)), depth + 1)
            }
        };
        let hash = FxBuildHasher.hash_one((hash, &ty));
        let source = match &recipe {
            Recipe::Weight { name, .. } => Some(name),
            Recipe::Literal(_) => None,
            Recipe::Converted(source) => source.source(),
            Recipe::Deferred { args, .. } => constants_in(args).find_map(Constant::source),
        };
        let source = source.cloned();
        let cost = match &recipe {
            Recipe::Weight { .. } | Recipe::Literal(_) => 0,
            Recipe::Converted(source) => source.cost(),
            // Two operands show a doubling, and joining many weights is then not taken for one.
            Recipe::Deferred { args, .. } => {
                1 + constants_in(args).map(Constant::cost).k_largest(2).sum::<usize>()
            }
        };
        Constant(Arc::new(Inner { ty, recipe, hash, depth, cost, source, kept: OnceLock::new() }))
    }

    fn cost(&self) -> usize {
        if self.is_small() { 0 } else { self.0.cost }
    }

    fn type_of(array: &Array, dtype: DType) -> TensorType {
        assert_eq!(array.scalar(), dtype.storage);
        TensorType::new(dtype, array.shape().iter().map(|size| Size::Known(*size as i64)))
    }

    /// `dtype` must be stored as `array` is.
    #[doc(hidden)]
    pub fn weight(name: &str, array: Array, dtype: impl Into<DType>) -> Constant {
        let ty = Constant::type_of(&array, dtype.into());
        Constant::new(ty, Recipe::Weight { name: name.into(), array })
    }

    /// `dtype` must be stored as `array` is.
    pub fn literal(array: Array, dtype: impl Into<DType>) -> Constant {
        Constant::new(Constant::type_of(&array, dtype.into()), Recipe::Literal(array))
    }

    /// Row-major `elements`. `None` unless there are as many as the shape has.
    pub fn from_vec<T: Element>(shape: &[usize], elements: Vec<T>) -> Option<Constant> {
        let count = shape.iter().try_fold(1_usize, |count, size| count.checked_mul(*size));
        (count == Some(elements.len()))
            .then(|| Constant::literal(Array::new(T::NATIVE, shape, elements), T::NATIVE))
    }

    /// Result `index` of `op`, which must have a kernel and results of known size. What is small
    /// and comes from no weight is computed at once, so that equal numbers make equal constants.
    pub(crate) fn deferred(
        op: &Op,
        args: &Arc<[Value]>,
        results: &Arc<[TensorType]>,
        index: usize,
    ) -> Result<Constant, KernelError> {
        let (op, ty) = (op.clone(), results[index].clone());
        let recipe = Recipe::Deferred { op, args: args.clone(), results: results.clone(), index };
        let constant = Constant::new(ty, recipe);
        let from_literals = constants_in(args).all(Constant::is_literal);
        if from_literals || constant.0.depth > DEEPEST_RECIPE || constant.cost() > COSTLIEST_RECIPE
        {
            return Ok(Constant::literal(constant.evaluate()?, constant.ty().dtype.clone()));
        }
        Ok(constant)
    }

    #[doc(hidden)]
    pub fn converted(&self, scalar: Scalar) -> Constant {
        match self.recipe() {
            Recipe::Literal(array) => Constant::literal(array.convert(scalar), scalar),
            _ => Constant::new(self.ty().with_dtype(scalar), Recipe::Converted(self.clone())),
        }
    }

    pub fn ty(&self) -> &TensorType {
        &self.0.ty
    }

    #[doc(hidden)]
    pub fn recipe(&self) -> &Recipe {
        &self.0.recipe
    }

    #[doc(hidden)]
    pub fn is_small(&self) -> bool {
        self.ty().byte_count().is_some_and(|bytes| bytes <= SMALL)
    }

    pub(crate) fn is_literal(&self) -> bool {
        matches!(self.recipe(), Recipe::Literal(_))
    }

    /// The first weight that this constant is made from.
    pub fn source_name(&self) -> Option<&str> {
        self.0.source.as_deref()
    }

    pub(crate) fn source(&self) -> Option<&Arc<str>> {
        self.0.source.as_ref()
    }

    pub fn evaluate(&self) -> Result<Array, KernelError> {
        if let Some(array) = self.0.kept.get() {
            return Ok(array.clone());
        }
        let array = match self.recipe() {
            Recipe::Weight { array, .. } | Recipe::Literal(array) => return Ok(array.clone()),
            Recipe::Converted(source) => source.evaluate()?.convert(self.ty().dtype.storage),
            Recipe::Deferred { op, args, results, index } => {
                let failed =
                    |why: &str| KernelError(format!("cannot compute {}: {why}", op.name()));
                let kernel = op.kernel().ok_or_else(|| failed("it has no kernel"))?;
                let arrays = kernel(&KernelCall { op, args, results }).map_err(|e| failed(&e.0))?;
                arrays.into_iter().nth(*index).ok_or_else(|| failed("a result is missing"))?
            }
        };
        if self.is_small() {
            self.0.kept.get_or_init(|| array.clone());
        }
        Ok(array)
    }

    /// The values, unless they are many and would have to be computed first.
    #[doc(hidden)]
    pub fn cheaply(&self) -> Option<Array> {
        let stored = matches!(self.recipe(), Recipe::Weight { .. } | Recipe::Literal(_));
        (stored || self.is_small()).then(|| self.evaluate().ok())?
    }

    /// Whether every element is known to be `number`. Stops at the first that is not.
    pub fn all_equal(&self, number: Number) -> bool {
        let same = |element: Number| match (element, number) {
            (Number::Int(a), Number::Int(b)) => a == b,
            (a, b) => a.as_f64() == b.as_f64(),
        };
        self.cheaply().is_some_and(|array| array.all(same))
    }
}

fn constants_in(args: &[Value]) -> impl Iterator<Item = &Constant> {
    args.iter().flat_map(Value::items).filter_map(Value::as_constant)
}

fn bits(number: Number) -> u64 {
    match number {
        Number::Int(n) => n as u64,
        Number::Float(x) => x.to_bits(),
    }
}

fn sample(array: &Array) -> u64 {
    array.numbers().take(32).fold(0, |hash, number| FxBuildHasher.hash_one((hash, bits(number))))
}

impl PartialEq for Constant {
    fn eq(&self, other: &Constant) -> bool {
        let same_recipe = || match (self.recipe(), other.recipe()) {
            (Recipe::Weight { array: a, .. }, Recipe::Weight { array: b, .. }) => {
                a.identity() == b.identity()
            }
            (Recipe::Literal(a), Recipe::Literal(b)) => match (a.repeated(), b.repeated()) {
                (Some(a), Some(b)) => bits(a) == bits(b),
                _ => a.to_bytes() == b.to_bytes(),
            },
            (Recipe::Converted(a), Recipe::Converted(b)) => a == b,
            (
                Recipe::Deferred { op, args, index, .. },
                Recipe::Deferred { op: other_op, args: other_args, index: other_index, .. },
            ) => (op, index, args) == (other_op, other_index, other_args),
            _ => false,
        };
        Arc::ptr_eq(&self.0, &other.0)
            || (self.0.hash == other.0.hash && self.ty() == other.ty() && same_recipe())
    }
}

impl Eq for Constant {}

impl Hash for Constant {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}

impl Constant {
    /// The recipe, followed `depth` operators down.
    fn spelt(&self, depth: usize) -> String {
        const SHOWN: usize = 16;
        match self.recipe() {
            Recipe::Weight { name, .. } => name.escape_debug().to_string(),
            Recipe::Literal(array) => {
                let spell = |number: Number| match array.scalar() {
                    Scalar::Bool => (number != Number::Int(0)).to_string(),
                    _ => number.to_string(),
                };
                let more = if array.len() > SHOWN { ", .." } else { "" };
                match array.repeated() {
                    Some(number) => spell(number),
                    None => {
                        format!("[{}{more}]", array.numbers().take(SHOWN).map(spell).join(", "))
                    }
                }
            }
            _ if depth == 0 => "..".into(),
            Recipe::Converted(source) => {
                format!("{}({})", self.ty().dtype, source.spelt(depth - 1))
            }
            Recipe::Deferred { op, args, results, index } => {
                let call = crate::text::call(op, args, &|arg| {
                    arg.as_constant().map(|arg| arg.spelt(depth - 1)).unwrap_or_default()
                });
                if results.len() > 1 { format!("{call}[{index}]") } else { call }
            }
        }
    }
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.spelt(8))
    }
}

impl fmt::Debug for Constant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{self}: {}", self.ty())
    }
}
