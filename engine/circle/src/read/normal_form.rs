//! Circle spells one computation in many ways, and rules know one: axes are not negative, sizes are
//! not -1, and slices have no masks.

use circlet_engine::attribute::AxisOf;
use circlet_engine::{Op, Size, Value};
use itertools::{Itertools, izip};

use super::declarations::Found;
use crate::kernels::strided_range;

/// `None` if the operator has no normal form.
pub fn normalize(opcode: &str, found: &mut Found) -> Option<()> {
    let Some(first) = found.ty(0).cloned() else { return (opcode == "CUSTOM").then_some(()) };
    match opcode {
        "SPLIT_V" => found.ints(1).is_none_or(|sizes| !sizes.contains(&-1)).then_some(()),
        // No axes would stand for all those of size 1.
        "SQUEEZE" => found.option("squeeze_dims")?.as_list()?.first().map(drop),
        "RESHAPE" => reshape(found, &first.shape),
        "SLICE" => slice(found, &first.shape),
        "STRIDED_SLICE" => strided_slice(found, &first.shape),
        // Neither groups nor an input that is flattened on the way is declared.
        "CONV_2D" | "FULLY_CONNECTED" => {
            (first.shape.last() == found.ty(1)?.shape.last()).then_some(())
        }
        "DEPTHWISE_CONV_2D" => {
            let (channels, filters) = (first.shape.last()?, found.ty(1)?.shape.last()?);
            let multiplier = filters.floor_div(channels)?.known()?;
            found.set("depth_multiplier", multiplier)
        }
        _ => Some(()),
    }
}

/// An input that is computed at run time is left as it is, for a declaration that takes a tensor.
impl Found<'_> {
    fn ints(&self, input: usize) -> Option<Vec<i64>> {
        let constant = self.graph.constant(self.inputs.get(input)?.as_tensor()?)?;
        let array = constant.cheaply().filter(|_| constant.is_small())?;
        array.numbers().map(|number| Value::from(number).as_int()).collect()
    }

    fn option(&self, field: &str) -> Option<&Value> {
        self.options.as_ref()?.get(field)
    }

    fn set(&mut self, field: &str, value: impl Into<Value>) -> Option<()> {
        self.options.as_mut().map(|options| options.set(field, value))
    }

    /// Gives the `#[axis]` argument of a call of `op` its normal form, with no axis twice.
    pub fn count_axes_from_the_front(&self, op: &Op, args: &mut [Value]) -> Option<()> {
        let Some(index) = op.axis_param() else { return Some(()) };
        let first = args.iter().flat_map(Value::items).find_map(Value::as_tensor);
        let rank = match op.params[index].attributes.axis? {
            AxisOf::FirstOperand => self.graph.ty(first?).rank(),
            AxisOf::Result => self.results.first()?.rank(),
        } as i64;
        let axes = args[index].items().iter().map(|axis| {
            axis.as_int().filter(|axis| (-rank..rank).contains(axis)).map(|n| n.rem_euclid(rank))
        });
        let axes: Vec<i64> = axes.collect::<Option<_>>()?;
        args[index] = match args[index] {
            Value::List(_) => Value::list(axes.into_iter().unique()),
            _ => axes[0].into(),
        };
        Some(())
    }
}

fn reshape(found: &mut Found, shape: &[Size]) -> Option<()> {
    if found.inputs.len() == 1 {
        let sizes = found.option("new_shape")?.as_list()?.iter().map(Value::as_int);
        let sizes = inferred(&sizes.collect::<Option<Vec<_>>>()?, shape)?;
        found.inputs.push(sizes);
    } else if let Some(sizes) = found.ints(1) {
        found.inputs[1] = inferred(&sizes, shape)?;
    }
    Some(())
}

/// `sizes`, with a -1 replaced by what makes as many elements as `shape` has.
fn inferred(sizes: &[i64], shape: &[Size]) -> Option<Value> {
    let (unknown, given): (Vec<i64>, Vec<i64>) = sizes.iter().partition(|size| **size < 0);
    let others = match unknown[..] {
        [] => return Some(Value::list(given)),
        [-1] => given.into_iter().try_fold(1, i64::checked_mul)?.into(),
        _ => return None,
    };
    let missing = shape.iter().product::<Size>().floor_div(&others)?;
    Some(Value::list(sizes.iter().map(|n| if *n < 0 { missing.clone() } else { (*n).into() })))
}

fn slice(found: &mut Found, shape: &[Size]) -> Option<()> {
    let Some(sizes) = found.ints(2).filter(|sizes| sizes.contains(&-1)) else { return Some(()) };
    let begin = found.ints(1).filter(|begin| [begin.len(), sizes.len()] == [shape.len(); 2])?;
    let sizes = izip!(shape, begin, sizes).map(|(whole, begin, size)| match size {
        -1 => whole.known()?.checked_sub(begin),
        _ => Some(size),
    });
    found.inputs[2] = Value::list(sizes.collect::<Option<Vec<_>>>()?);
    Some(())
}

fn strided_slice(found: &mut Found, shape: &[Size]) -> Option<()> {
    let [Some(begin), Some(end), Some(strides)] = [1, 2, 3].map(|input| found.ints(input)) else {
        return Some(());
    };
    let full_rank = [&begin, &end, &strides].iter().all(|bounds| bounds.len() == shape.len());
    (full_rank && strides.iter().all(|stride| *stride > 0)).then_some(())?;
    let (begin_mask, end_mask) =
        (found.option("begin_mask")?.as_int()?, found.option("end_mask")?.as_int()?);
    let bounds = izip!(0.., shape, begin, end).map(|(axis, size, begin, end)| {
        let unless = |mask: i64, bound| (mask >> axis & 1 == 0).then_some(bound);
        let (first, count) =
            strided_range(size.known()?, unless(begin_mask, begin), unless(end_mask, end), 1);
        Some((first, first + count))
    });
    let (begin, end): (Vec<i64>, Vec<i64>) = bounds.collect::<Option<_>>()?;
    found.inputs.splice(1..4, [begin, end, strides].map(Value::list));
    found.set("begin_mask", 0).and(found.set("end_mask", 0))
}
