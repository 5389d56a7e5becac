//! What the file records about a tensor.

use std::collections::hash_map::Entry;
use std::rc::Rc;
use std::sync::Arc;

use circlet_engine::{Scalar, Size, TensorType};

use super::{Context, Scope};
use crate::error::{Error, Result};
use crate::layout::{Layout, MOST_DIMENSIONS};
use crate::schema::{self, Item, Kind, SymValue, TensorMeta};
use crate::symbols::{LARGEST_SIZE, Symbols};

const MOST_ELEMENTS: i64 = 1 << 40;

pub struct Meta {
    /// One type, in the form that nodes share.
    pub types: Arc<[TensorType]>,
    pub layout: Option<Layout>,
    pub may_overlap: bool,
    pub kind: Kind,
    /// Why the type is only a stand-in. No operator on such a tensor is supported.
    pub flaw: Option<&'static str>,
}

impl Meta {
    pub fn new(ty: TensorType, layout: Option<Layout>) -> Meta {
        let may_overlap = layout.as_ref().is_none_or(Layout::may_overlap);
        Meta { types: Arc::new([ty]), layout, may_overlap, kind: Kind::Plain, flaw: None }
    }

    /// A tensor without dimensions, which stands for a Python number.
    pub fn number(scalar: Scalar) -> Rc<Meta> {
        Rc::new(Meta::new(TensorType::new(scalar, [0_i64; 0]), Layout::new(vec![], vec![], 0)))
    }

    pub fn ty(&self) -> &TensorType {
        &self.types[0]
    }

    fn recorded(name: &str, meta: &TensorMeta, symbols: &Symbols) -> Result<Meta> {
        if meta.sizes.len() > MOST_DIMENSIONS {
            return Err(absurd(name, format_args!("{} dimensions", meta.sizes.len())));
        }
        let scalar = schema::scalar(meta.dtype);
        let mut flaw = scalar.err();
        if meta.layout != schema::STRIDED {
            flaw = Some("sparse tensors are not supported");
        }
        let size = |recorded: &SymValue| {
            symbols.size(recorded).unwrap_or_else(|| {
                flaw = Some("a size is a formula that Circlet cannot follow; fix the input's size");
                Size::Known(1)
            })
        };
        let kind = schema::kind(meta.dtype);
        let shape =
            meta.sizes.iter().map(size).chain((kind == Kind::Complex).then_some(Size::Known(2)));
        let ty = TensorType::new(scalar.unwrap_or(Scalar::F32), shape);
        let mut known = ty.shape.iter().filter_map(Size::known);
        let count = known.clone().fold(1, |count: i64, size| count.saturating_mul(size.max(1)));
        if count > MOST_ELEMENTS || known.any(|size| !(0..=LARGEST_SIZE).contains(&size)) {
            return Err(absurd(name, format_args!("the shape {:?}", ty.shape)));
        }
        Ok(Meta { flaw, kind, ..Meta::new(ty, Layout::recorded(meta)) })
    }
}

fn absurd(name: &str, what: std::fmt::Arguments) -> Error {
    Error::Limit(format!(
        "the tensor {name:?} has {what}, but the limits are {MOST_DIMENSIONS} dimensions, sizes \
         from 0 to {LARGEST_SIZE} and 2^40 elements; export the model again, with smaller inputs"
    ))
}

/// An index into the graph's distinct types.
fn type_of(source: &schema::Graph, name: &str) -> Result<usize> {
    let index = source.tensor_values.type_of(name);
    index.ok_or_else(|| Error::Damaged(format!("the tensor {name:?} has no recorded type")))
}

pub fn parse(source: &schema::Graph, name: &str) -> Result<TensorMeta> {
    serde_json::from_str(&source.tensor_values.types[type_of(source, name)?]).map_err(|error| {
        Error::Damaged(format!("cannot read the type of {name:?}: {:?}", error.to_string()))
    })
}

impl<'a> Context<'a> {
    pub(super) fn tensor_meta(&mut self, scope: &Scope<'a>, name: &str) -> Result<Rc<Meta>> {
        let index = type_of(scope.source, name)?;
        if let Some(meta) = scope.metas[index].get() {
            return Ok(meta.clone());
        }
        let meta = match self.metas.entry(&scope.source.tensor_values.types[index]) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Rc::new(Meta::recorded(
                name,
                &parse(scope.source, name)?,
                &self.symbols,
            )?)),
        };
        Ok(scope.metas[index].get_or_init(|| meta.clone()).clone())
    }

    /// Of a tensor, or of the tensor that would stand for a number.
    pub(super) fn meta(&mut self, scope: &Scope<'a>, item: Item) -> Result<Rc<Meta>> {
        let source = scope.source;
        Ok(Meta::number(match item {
            Item::Name(name) if source.sym_int_values.contains_key(name) => Scalar::I64,
            Item::Name(name) if source.sym_bool_values.contains_key(name) => Scalar::Bool,
            Item::Name(name) if source.sym_float_values.contains_key(name) => Scalar::F32,
            Item::Name(name) => return self.tensor_meta(scope, name),
            Item::Literal(schema::Argument::Int(_)) => Scalar::I64,
            Item::Literal(schema::Argument::Bool(_)) => Scalar::Bool,
            Item::Literal(_) => Scalar::F32,
        }))
    }
}
