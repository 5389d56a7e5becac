//! A constant in a form of which any part can be computed alone, from parts of what it is made of.

use circlet_engine::{Array, Constant, KernelCall, Number, Recipe, Scalar};
use itertools::Itertools;

use self::applied::Applied;
use self::indices::{Indices, pick};
use self::joined::Joined;
use crate::error::Fallible;
use crate::operation::Encoding;

mod applied;
mod dependence;
mod indices;
mod joined;
mod moves;
mod reshaped;

/// About how many bytes a piece has.
pub const PIECE: usize = 256 << 10;

/// A transposed view reads whole cache lines only if a piece has this many rows.
const FEWEST_ROWS: usize = 16;

/// A row of more bytes is itself cut into pieces.
const LONGEST_ROW: usize = 1 << 20;

/// A kernel is given an operand of up to this many elements at once.
const MOST_AT_ONCE: usize = 1 << 19;

pub struct Formula {
    scalar: Scalar,
    shape: Vec<usize>,
    form: Form,
}

enum Form {
    View(Array),
    Converted(Box<Formula>),
    /// Axis `i` is axis `order[i]` of the source.
    Permuted(Box<Formula>, Vec<usize>),
    /// Some indices along each axis of the source.
    Picked(Box<Formula>, Vec<Indices>),
    Reshaped(Box<Formula>),
    Joined(Joined),
    Applied(Box<Applied>),
}

impl From<Array> for Formula {
    fn from(view: Array) -> Formula {
        Formula { scalar: view.scalar(), shape: view.shape().to_vec(), form: Form::View(view) }
    }
}

/// Hands over the elements of `constant` in row-major order, with few of them in memory at a time.
pub fn each_piece(constant: &Constant, take: &mut dyn FnMut(&Array)) -> Result<(), String> {
    let mut formula = Formula::of(constant)?;
    match formula.len() {
        0 => Ok(()),
        _ => formula.cut(&mut indices::everything(&formula.shape), 0, &mut |piece| {
            piece.map(|piece| take(&piece))
        }),
    }
}

/// The one result of a call that makes little of a large operand, which is never whole meanwhile.
pub fn condensed(call: &KernelCall) -> Fallible<Option<Array>> {
    let [result] = call.results else { return Ok(None) };
    let operands = call.args.iter().flat_map(|arg| arg.items()).filter_map(|arg| arg.as_constant());
    let largest = operands.filter_map(|operand| operand.ty().element_count()).max().unwrap_or(0);
    if largest <= MOST_AT_ONCE || result.element_count().is_none_or(|count| count > largest / 2) {
        return Ok(None);
    }
    Formula::of_result(call, 0)?.map(|mut formula| formula.whole()).transpose()
}

impl Formula {
    /// The result of an operator that cannot be cut is computed here, whole.
    pub fn of(constant: &Constant) -> Fallible<Formula> {
        let formula = match constant.recipe() {
            _ if constant.is_small() => None,
            Recipe::Converted(source) => {
                Some(Formula::of(source)?.converted(constant.ty().dtype.storage))
            }
            Recipe::Deferred { op, args, results, index } => {
                Formula::of_result(&KernelCall { op, args, results }, *index)?
            }
            _ => None,
        };
        formula.map_or_else(|| Ok(constant.evaluate().map_err(|error| error.0)?.into()), Ok)
    }

    fn of_result(call: &KernelCall, index: usize) -> Fallible<Option<Formula>> {
        let (operation, inputs) = Encoding::of(call.op)?.encode(call.op, call.args)?;
        let inputs = inputs.iter().map(|input| input.as_constant()).collect_vec();
        let result = &call.results[index];
        let Some(shape) = result.dims() else { return Ok(None) };
        let formula = match dependence::of(call, &operation, &inputs, &shape) {
            Some(followed) => {
                let applied = Applied::new(operation, &inputs, followed, result.dtype.clone())?;
                let form = Form::Applied(Box::new(applied));
                Some(Formula { scalar: result.dtype.storage, shape: shape.clone(), form })
            }
            None => moves::formula(&operation, &inputs, call.results, index)?,
        };
        // What does not fit its type is left to the kernel, which says why.
        Ok(formula.filter(|formula| formula.shape == shape))
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn len(&self) -> usize {
        self.shape.iter().product()
    }

    fn converted(self, scalar: Scalar) -> Formula {
        Formula { scalar, shape: self.shape.clone(), form: Form::Converted(Box::new(self)) }
    }

    /// The same formula on a changed view. A move that is done so costs nothing.
    fn on_view(&self, change: &dyn Fn(&Array) -> Option<Array>) -> Option<Formula> {
        match &self.form {
            Form::View(view) => change(view).map(Formula::from),
            Form::Converted(source) => Some(source.on_view(change)?.converted(self.scalar)),
            _ => None,
        }
    }

    fn permuted(self, order: Vec<usize>) -> Formula {
        self.on_view(&|view| Some(view.permute(&order))).unwrap_or_else(|| {
            let shape = order.iter().map(|axis| self.shape[*axis]).collect();
            Formula { scalar: self.scalar, shape, form: Form::Permuted(Box::new(self), order) }
        })
    }

    fn picked(self, picks: Vec<Indices>) -> Formula {
        self.on_view(&|view| indices::view(view, &picks)).unwrap_or_else(|| {
            let shape = indices::shape(&picks);
            Formula { scalar: self.scalar, shape, form: Form::Picked(Box::new(self), picks) }
        })
    }

    /// `shape` must have as many elements.
    fn reshaped(self, shape: &[usize]) -> Formula {
        if self.shape == shape {
            return self;
        }
        self.on_view(&|view| view.view_as(shape)).unwrap_or_else(|| {
            let (scalar, shape) = (self.scalar, shape.to_vec());
            Formula { scalar, shape, form: Form::Reshaped(Box::new(self)) }
        })
    }

    /// The elements at every combination of `wanted`, which has at least one index for each axis.
    fn part(&mut self, wanted: &[Indices]) -> Fallible<Array> {
        let size = self.len();
        match &mut self.form {
            Form::View(view) => pick(view, wanted),
            Form::Converted(source) => Ok(source.part(wanted)?.convert(self.scalar)),
            Form::Permuted(source, order) => {
                let in_source = order.iter().zip(wanted).sorted_by_key(|(axis, _)| **axis);
                let in_source = in_source.map(|(_, indices)| indices.clone()).collect_vec();
                Ok(source.part(&in_source)?.permute(order))
            }
            Form::Picked(source, picks) => {
                source.part(&picks.iter().zip(wanted).map(|(all, some)| all.at(some)).collect_vec())
            }
            Form::Reshaped(source) => reshaped::part(source, &self.shape, wanted),
            Form::Joined(joined) => joined.part(wanted),
            Form::Applied(applied) if applied.is_worth_keeping(size) => {
                applied.stop_counting();
                *self = self.whole()?.into();
                self.part(wanted)
            }
            Form::Applied(applied) => applied.part(&self.shape, wanted),
        }
    }

    /// Hands over all elements in row-major order.
    pub fn each_piece<E>(
        &mut self,
        take: &mut dyn FnMut(Fallible<Array>) -> Result<(), E>,
    ) -> Result<(), E> {
        match &self.form {
            Form::View(view) if view.as_bytes().is_some() => take(Ok(view.clone())),
            _ if self.len() == 0 => Ok(()),
            _ => self.cut(&mut indices::everything(&self.shape), 0, take),
        }
    }

    /// `wanted` has one index on each axis before `axis`, and all of the others.
    fn cut<E>(
        &mut self,
        wanted: &mut [Indices],
        axis: usize,
        take: &mut dyn FnMut(Fallible<Array>) -> Result<(), E>,
    ) -> Result<(), E> {
        let Some((&rows, row)) = self.shape[axis..].split_first() else {
            return take(self.part(wanted));
        };
        let row_bytes = row.iter().product::<usize>() * self.scalar.bytes();
        let is_long = row_bytes > LONGEST_ROW;
        let step = if is_long { 1 } else { (PIECE / row_bytes).max(FEWEST_ROWS) };
        for first in (0..rows).step_by(step) {
            wanted[axis] = Indices::range(first, step.min(rows - first));
            if is_long { self.cut(wanted, axis + 1, take)? } else { take(self.part(wanted))? }
        }
        wanted[axis] = Indices::range(0, rows);
        Ok(())
    }

    fn whole(&mut self) -> Fallible<Array> {
        match &self.form {
            Form::View(view) => return Ok(view.clone()),
            _ if self.len() == 0 => {
                return Ok(Array::filled(self.scalar, &self.shape, Number::Int(0)));
            }
            _ => {}
        }
        let mut bytes = Vec::new();
        let size = self.len() * self.scalar.bytes();
        bytes.try_reserve_exact(size).map_err(|_| format!("{size} bytes do not fit in memory"))?;
        self.each_piece(&mut |piece| {
            piece.map(|piece| bytes.extend_from_slice(&piece.to_bytes()))
        })?;
        Ok(Array::from_bytes(self.scalar, &self.shape, bytes.into()).expect("no piece is missing"))
    }
}
