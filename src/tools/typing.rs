//! Holding the types in a file against the operators' type rules.

use circlet_circle::Call;
use circlet_engine::rewrite::RuleSet;
use circlet_engine::{Graph, Tensor, TensorType, Value};
use itertools::Itertools;

/// The types that the operator's rule gives, or why they are not the file's.
pub fn inferred(call: &Call, rules: &RuleSet) -> Result<Vec<TensorType>, String> {
    let mut scratch = Graph::default();
    let mut stand_in = |leaf: &Value| match leaf.as_tensor() {
        Some(tensor) => scratch.add_input("", call.graph.ty(tensor).clone()).into(),
        None => leaf.clone(),
    };
    let args = call.args.iter().map(|arg| arg.map_leaves(&mut stand_in)).collect_vec();
    let results = rules
        .build_in(&mut scratch, |cx| cx.op_with(call.op.name(), args, []))
        .map_err(|why| why.trim_start_matches("it builds an ").to_owned())?;
    let types = results.into_iter().map(|result| scratch.ty(result).clone()).collect_vec();
    if types.len() == call.types.len() && types.iter().zip(call.types).all(may_agree) {
        return Ok(types);
    }
    let (given, found) = (types.iter().format(", "), call.types.iter().format(", "));
    Err(format!("{} gives {given}, but the file says {found}", call.op.name()))
}

fn may_agree((a, b): (&TensorType, &TensorType)) -> bool {
    (a.dtype.storage, a.rank()) == (b.dtype.storage, b.rank())
        && a.shape.iter().zip(b.shape.iter()).all(|(a, b)| a.equals(b) != Some(false))
}

/// Whether the type rule tells the call's run-time sizes from those of the graph's inputs.
///
/// A file does not say which sizes are equal, so of two that meet on an axis either may broadcast. Nor does
/// it say where those come from that only a result's type tells.
pub fn sizes_are_certain(call: &Call) -> bool {
    let graph = call.graph;
    let operands = call.args.iter().flat_map(Value::items).filter_map(Value::as_tensor);
    let dynamic = operands.filter(|tensor| graph.ty(*tensor).dims().is_none()).collect_vec();
    let is_inferred = |t: &Tensor| graph[t.node].is_input() || graph[t.node].op().is_declared();
    let is_told_a_shape = call.op.params.iter().zip(call.args).any(|(param, arg)| {
        param.attributes.result && !matches!(arg, Value::DType(_) | Value::None)
    });
    let from_the_right = dynamic.iter().flat_map(|t| graph.ty(*t).shape.iter().rev().enumerate());
    let by_axis = from_the_right.filter(|(_, size)| size.known().is_none()).into_group_map();
    !is_told_a_shape
        && dynamic.iter().all(is_inferred)
        && by_axis.values().all(|sizes| sizes.iter().all_equal())
}
