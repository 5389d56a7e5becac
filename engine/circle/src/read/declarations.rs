//! Finds the declaration that an operator of a file is a call of: the inverse of its encoding.

use circlet_engine::declaration::{Base, Param, Results};
use circlet_engine::{Graph, Op, OpTable, Scalar, TensorType, Value};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::normal_form::normalize;
use crate::flex;
use crate::operation::{Encoding, Opcode, Operation, Role, depth, field_name};
use crate::options::{Options, is_quantization_hint};
use crate::schema::Builtin;
use crate::schema::{self, Field, Kind};

/// An opcode, and the code of a custom operator.
type Key = (i32, Option<String>);

pub struct Declarations(FxHashMap<Key, Vec<(Op, Encoding)>>);

/// An operator of a file, on its way to being a node.
pub struct Found<'a> {
    pub graph: &'a Graph,
    pub options: Option<Options>,
    custom_options: Vec<(String, Value)>,
    /// Tensors, `none`, and plain numbers and lists that stand for constants.
    pub inputs: Vec<Value>,
    pub results: &'a [TensorType],
}

fn key(opcode: &Opcode) -> Key {
    (opcode.code, opcode.custom.clone().filter(|_| opcode.builtin_name() == "CUSTOM"))
}

impl Declarations {
    pub fn new(ops: &OpTable) -> Declarations {
        let stored = ops.iter().filter(|op| op.is_in_files());
        let encoded = stored.filter_map(|op| Some((op.clone(), Encoding::of(op).ok()?)));
        // Rules are written for the standard declaration with the most plain operands, and not for a
        // target's twin of it.
        let preferred = encoded.sorted_by_key(|(op, encoding)| {
            let tensors = encoding.roles.iter().filter(|role| **role == Role::Tensor).count();
            (!op.name().starts_with("circle."), tensors, op.attributes.no_fold)
        });
        let mut by_code = FxHashMap::<_, Vec<_>>::default();
        for (op, encoding) in preferred {
            by_code.entry(key(&encoding.opcode)).or_default().push((op, encoding));
        }
        Declarations(by_code)
    }

    pub fn of_blocks(&self) -> Option<&Op> {
        Some(&self.0.get(&(Builtin::named("BLOCKS")?.code, None))?.first()?.0)
    }

    /// An operator and its arguments that say all that `operation` does.
    pub fn fit(
        &self,
        graph: &Graph,
        operation: &Operation,
        inputs: &[Value],
        results: &[TensorType],
    ) -> Option<(Op, Vec<Value>)> {
        let candidates = self
            .0
            .get(&key(&operation.opcode))
            .filter(|_| !Builtin::is_own(operation.opcode.code))?;
        let table = candidates[0].1.table;
        let options = operation.options.clone().or(table.map(Options::defaults));
        let name = options.as_ref().map(|options| options.table.name);
        if name != table.map(|table| table.name) {
            return None;
        }
        let custom_options =
            flex::entries(operation.custom_options.as_deref().unwrap_or_default())?;
        let mut found = Found { graph, options, custom_options, inputs: inputs.to_vec(), results };
        normalize(operation.opcode.builtin_name(), &mut found)?;
        let mut calls = candidates.iter();
        calls.find_map(|(op, encoding)| Some((op.clone(), found.arguments(op, &encoding.roles)?)))
    }
}

impl Found<'_> {
    pub fn ty(&self, input: usize) -> Option<&TensorType> {
        Some(self.graph.ty(self.inputs.get(input)?.as_tensor()?))
    }

    fn arguments(&self, op: &Op, roles: &[Role]) -> Option<Vec<Value>> {
        let results_fit = match op.results {
            Results::One => self.results.len() == 1,
            Results::Tuple(count) => self.results.len() == count,
            Results::List => !self.results.is_empty(),
        };
        let is_declared = |(key, _): &(String, Value)| {
            let mut params = op.params.iter().zip(roles);
            params.any(|(param, role)| *role == Role::CustomOption && field_name(param) == key)
        };
        if !results_fit
            || self.has_options_beyond(roles)
            || !self.custom_options.iter().all(is_declared)
        {
            return None;
        }
        let mut slots =
            roles.iter().filter(|role| matches!(role, Role::Tensor | Role::Operand(_))).count();
        let (mut rest, mut args) = (&self.inputs[..], Vec::new());
        for (role, param) in roles.iter().zip(op.params.iter()) {
            args.push(match *role {
                Role::Tensor if depth(param) == 1 => {
                    slots -= 1;
                    Value::list(rest.split_off(..rest.len().checked_sub(slots)?)?.to_vec())
                }
                Role::Tensor | Role::Operand(_) => {
                    slots -= 1;
                    let input = rest.split_off_first().cloned().unwrap_or_default();
                    match role {
                        Role::Operand(scalar) => self.plain(input, *scalar, param)?,
                        _ => input,
                    }
                }
                Role::Field(index) => {
                    let options = self.options.as_ref()?;
                    self.field(&options.table.fields[index], &options.values[index], param)?
                }
                Role::Result => self.result(param)?,
                Role::CustomOption => self.custom_option(param)?,
            });
        }
        (rest.iter().all(Value::is_none) && op.conform(&mut args).is_ok()).then_some(())?;
        self.count_axes_from_the_front(op, &mut args)?;
        Some(args)
    }

    fn has_options_beyond(&self, roles: &[Role]) -> bool {
        let mut types = (0..self.inputs.len()).filter_map(|input| self.ty(input));
        let quantised = types.any(|ty| ty.dtype.quantization.is_some());
        let significant = self.options.iter().flat_map(Options::significant);
        let mut lost = significant.filter(|(index, _)| !roles.contains(&Role::Field(*index)));
        lost.any(|(_, field)| quantised || !is_quantization_hint(field))
    }

    /// A constant of `scalar` as the number or lists that `param` takes. An axis may be of any integer.
    fn plain(&self, input: Value, scalar: Scalar, param: &Param) -> Option<Value> {
        let Value::Tensor(tensor) = input else { return Some(input) };
        let is_axis = param.attributes.axis.is_some();
        let constant = self.graph.constant(tensor);
        let constant = constant.filter(|c| c.is_small() && (is_axis || c.ty().dtype == scalar))?;
        let array = constant.cheaply()?;
        let mut items: Vec<Value> = array.numbers().map(Value::from).collect();
        match (depth(param), array.shape()) {
            (0, _) => items.pop().filter(|_| items.is_empty()),
            (1, shape) if is_axis || shape.len() <= 1 => Some(Value::list(items)),
            (2, [_, width @ 1..=usize::MAX]) => {
                Some(Value::list(items.chunks(*width).map(|row| Value::list(row.to_vec()))))
            }
            _ => None,
        }
    }

    fn field(&self, field: &Field, value: &Value, param: &Param) -> Option<Value> {
        Some(match (field.kind, &param.ty.base) {
            // Runtimes go by the tensors for these, and some writers leave the fields out.
            _ if field.name == "out_data_type" => self.results[0].dtype.clone().into(),
            _ if field.name == "num_splits" => (self.results.len() as i64).into(),
            (Kind::Enum(_), Base::DType) => schema::scalar_of(value.as_int()?)?.into(),
            (Kind::Enum(members), _) => members.name_of(value.as_int()?)?.into(),
            (_, Base::Graph) => Value::Graph(value.as_int()?.try_into().ok()?),
            _ => value.clone(),
        })
    }

    fn custom_option(&self, param: &Param) -> Option<Value> {
        let Some((_, value)) = self.custom_options.iter().find(|(key, _)| key == field_name(param))
        else {
            return param.default.as_ref().map(Value::from);
        };
        Some(value.map_leaves(&mut |leaf| match (&param.ty.base, leaf) {
            (Base::DType, Value::Str(name)) => {
                Scalar::named(name).map_or(leaf.clone(), Value::from)
            }
            _ => leaf.clone(),
        }))
    }

    /// What a `#[result]` parameter must be for the type rule to give the file's types.
    fn result(&self, param: &Param) -> Option<Value> {
        let first = &self.results[0];
        Some(match (&param.ty.base, depth(param)) {
            (Base::DType, 0) if param.default.is_some() && first.dtype.quantization.is_none() => {
                param.default.as_ref().into()
            }
            (Base::DType, 0) => first.dtype.clone().into(),
            (Base::Int, 0) => first.shape.first()?.clone().into(),
            (Base::Type, 0) => first.clone().into(),
            (Base::Type, 1) => Value::list(self.results.to_vec()),
            _ => return None,
        })
    }
}
