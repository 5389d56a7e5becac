//! Which elements of its inputs an operator needs for a part of its result.

use circlet_engine::attribute::AxisOf;
use circlet_engine::{Constant, KernelCall, Value};
use itertools::Itertools;

use crate::kernels::arrays;
use crate::operation::Operation;

/// For each axis of an input, the result's axis that it is cut along with. Of the others, all is
/// needed.
pub type Followed = Vec<Option<usize>>;

/// One for each input, or `None` if that is not known.
pub fn of(
    call: &KernelCall,
    operation: &Operation,
    inputs: &[Option<&Constant>],
    result: &[usize],
) -> Option<Vec<Followed>> {
    let traits = &call.op.attributes;
    if traits.moves || call.results.len() != 1 {
        return None;
    }
    let shapes = inputs.iter().map(|input| input.map_or(Some(vec![]), |input| input.ty().dims()));
    let shapes: Vec<Vec<usize>> = shapes.collect::<Option<_>>()?;
    let tensors = call.args.iter().flat_map(Value::items).filter_map(Value::as_constant);
    let tensors = tensors.collect_vec();
    let mut followed = match operation.opcode.builtin_name() {
        "BATCH_MATMUL" => product(operation, &shapes, result)?,
        "FULLY_CONNECTED" => layer(&shapes, result)?,
        "PACK_BLOCKS" => {
            let rows = |shape: &Vec<usize>| lanes(shape, &[result.len().checked_sub(1)?], result);
            shapes.iter().take_while(|shape| !shape.is_empty()).map(rows).collect::<Option<_>>()?
        }
        _ if traits.elementwise && tensors.len() == inputs.len() => {
            shapes.iter().map(|shape| broadcast(shape, result)).collect::<Option<_>>()?
        }
        _ if tensors.len() != 1 || inputs.first() != Some(&Some(tensors[0])) => return None,
        _ if traits.rowwise => vec![lanes(&shapes[0], &[result.len().checked_sub(1)?], result)?],
        _ => vec![lanes(&shapes[0], &named_axes(call)?, result)?],
    };
    followed.extend(shapes.get(followed.len()..)?.iter().map(|shape| vec![None; shape.len()]));
    let fits = |(shape, axes): (&Vec<usize>, &Followed)| {
        let same_size = |(size, axis): (&usize, &Option<usize>)| {
            axis.is_none_or(|axis| result.get(axis) == Some(size))
        };
        shape.len() == axes.len() && shape.iter().zip(axes).all(same_size)
    };
    shapes.iter().zip(&followed).all(fits).then_some(followed)
}

fn broadcast(shape: &[usize], result: &[usize]) -> Option<Followed> {
    let added = result.len().checked_sub(shape.len())?;
    Some((added..).zip(shape).map(|(axis, size)| (*size != 1).then_some(axis)).collect())
}

fn named_axes(call: &KernelCall) -> Option<Vec<usize>> {
    let param = call.op.axis_param()?;
    let of_operand = call.op.params[param].attributes.axis == Some(AxisOf::FirstOperand);
    let axes = of_operand.then(|| call.args[param].items())?;
    axes.iter().map(|axis| axis.as_int()?.try_into().ok()).collect()
}

/// The operator works along `axes`, which its result has or drops.
fn lanes(shape: &[usize], axes: &[usize], result: &[usize]) -> Option<Followed> {
    let others = (0..shape.len()).filter(|axis| !axes.contains(axis)).collect_vec();
    let place = |axis: usize| match result.len() == shape.len() {
        true => others.contains(&axis).then_some(axis),
        false => others.iter().position(|other| *other == axis),
    };
    let fits = result.len() == shape.len() || result.len() == others.len();
    (fits && others.len() + axes.len() == shape.len())
        .then(|| (0..shape.len()).map(place).collect())
}

fn product(
    operation: &Operation,
    shapes: &[Vec<usize>],
    result: &[usize],
) -> Option<Vec<Followed>> {
    let batch = &result[..result.len().checked_sub(2)?];
    let factor = |shape: &[usize], mut matrix: [Option<usize>; 2], adjoint| {
        if operation.int_option(adjoint) != 0 {
            matrix.reverse();
        }
        let leading = broadcast(&shape[..shape.len().checked_sub(2)?], batch)?;
        Some([&leading[..], &matrix].concat())
    };
    let [a, b] = shapes else { return None };
    Some(vec![
        factor(a, [Some(batch.len()), None], "adjoint_lhs")?,
        factor(b, [None, Some(batch.len() + 1)], "adjoint_rhs")?,
    ])
}

fn layer(shapes: &[Vec<usize>], result: &[usize]) -> Option<Vec<Followed>> {
    let ([input, _, bias], units) = (shapes, result.len().checked_sub(1)?) else { return None };
    let rows = arrays::spliced(result, units, &[*shapes[1].last()?]) == *input;
    let input = (0..units).map(Some).chain([None]).collect();
    rows.then(|| vec![input, vec![Some(units), None], vec![Some(units); bias.len()]])
}
