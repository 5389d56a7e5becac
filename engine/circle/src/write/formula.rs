//! A constant as arithmetic on views that all have its shape, so that any part of it can be computed
//! alone. Moves are done on the views, where they cost nothing.

use circlet_engine::{
    Array, Constant, DType, KernelCall, KernelError, Op, Recipe, Scalar, TensorType, Value,
};
use itertools::Itertools;

type Computed<T> = Result<T, KernelError>;

pub enum Formula<'a> {
    View(Array),
    Converted(Box<Formula<'a>>, Scalar),
    /// `operands` has a formula for each tensor among `args`.
    Elementwise {
        op: &'a Op,
        args: &'a [Value],
        result: &'a DType,
        operands: Vec<Formula<'a>>,
    },
}

impl<'a> Formula<'a> {
    /// What is neither elementwise nor a move is computed here, whole.
    pub fn of(constant: &'a Constant) -> Computed<Formula<'a>> {
        let whole = || constant.evaluate().map(Formula::View);
        let (op, args) = match constant.recipe() {
            _ if constant.is_small() => return whole(),
            Recipe::Converted(source) => {
                let source = Box::new(Formula::of(source)?);
                return Ok(Formula::Converted(source, constant.ty().dtype.storage));
            }
            Recipe::Deferred { op, args, .. } => (op, &args[..]),
            _ => return whole(),
        };
        let (ty, tensors) = (constant.ty(), args.iter().filter_map(Value::as_constant));
        if tensors.clone().chain([constant]).any(has_scales_along_an_axis) {
            return whole();
        }
        match args.first().and_then(Value::as_constant) {
            Some(input) if op.attributes.moves && input.ty().dtype == ty.dtype => {
                Formula::of(input)?.with_views(&|view| {
                    let mut args = args.to_vec();
                    args[0] = Constant::literal(view.clone(), view.scalar()).into();
                    compute(op, &args, ty.with_dtype(view.scalar()))
                })
            }
            // A list would be an operand too, and one that is not cut.
            _ if op.attributes.elementwise && !args.iter().any(is_list) => {
                let shape = ty.dims().unwrap_or_default();
                let operands = tensors.map(|operand| Formula::broadcast(operand, &shape));
                let operands = operands.try_collect()?;
                Ok(Formula::Elementwise { op, args, result: &ty.dtype, operands })
            }
            _ => whole(),
        }
    }

    fn broadcast(operand: &'a Constant, shape: &[usize]) -> Computed<Formula<'a>> {
        let count = operand.ty().dims().unwrap_or_default().iter().product::<usize>();
        // What is repeated should not be computed again for each piece.
        let formula = match count < shape.iter().product() {
            true => Formula::View(operand.evaluate()?),
            false => Formula::of(operand)?,
        };
        formula.with_views(&|view| Ok(view.broadcast(shape)))
    }

    fn with_views(&self, change: &dyn Fn(&Array) -> Computed<Array>) -> Computed<Formula<'a>> {
        Ok(match self {
            Formula::View(view) => Formula::View(change(view)?),
            Formula::Converted(source, scalar) => {
                Formula::Converted(Box::new(source.with_views(change)?), *scalar)
            }
            Formula::Elementwise { op, args, result, operands } => {
                let operands = operands.iter().map(|operand| operand.with_views(change));
                Formula::Elementwise { op, args, result, operands: operands.try_collect()? }
            }
        })
    }

    pub fn shape(&self) -> &[usize] {
        match self {
            Formula::View(view) => view.shape(),
            Formula::Converted(source, _) => source.shape(),
            Formula::Elementwise { operands, .. } => operands[0].shape(),
        }
    }

    /// `count` indices along `axis`, from `first`.
    pub fn part(&self, axis: usize, first: usize, count: usize) -> Computed<Formula<'a>> {
        self.with_views(&|view| Ok(view.slice(axis, first, count, 1)))
    }

    pub fn evaluate(&self) -> Computed<Array> {
        match self {
            Formula::View(view) => Ok(view.clone()),
            Formula::Converted(source, scalar) => Ok(source.evaluate()?.convert(*scalar)),
            Formula::Elementwise { op, args, result, operands } => {
                let mut args = args.to_vec();
                let tensors = args.iter_mut().filter_map(|arg| match arg {
                    Value::Constant(constant) => Some(constant),
                    _ => None,
                });
                for (tensor, operand) in tensors.zip(operands) {
                    *tensor = Constant::literal(operand.evaluate()?, tensor.ty().dtype.clone());
                }
                let sizes = self.shape().iter().map(|size| *size as i64);
                compute(op, &args, TensorType::new((*result).clone(), sizes))
            }
        }
    }
}

fn is_list(value: &Value) -> bool {
    matches!(value, Value::List(_))
}

fn has_scales_along_an_axis(constant: &Constant) -> bool {
    constant.ty().dtype.quantization.as_ref().is_some_and(|scales| scales.axis.is_some())
}

fn compute(op: &Op, args: &[Value], result: TensorType) -> Computed<Array> {
    let kernel = op.kernel().expect("only an operator with a kernel is deferred");
    Ok(kernel(&KernelCall { op, args, results: &[result] })?.remove(0))
}
