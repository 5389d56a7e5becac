//! Changing the layout or type of a model's inputs and outputs.

use circlet_engine::{Graph, Op, Port, Scalar, Tensor, TensorType, Value};
use itertools::Itertools;

use crate::Error;

const EVERY_PORT: &str = "all";
pub const TO_NHWC: [usize; 4] = [0, 2, 3, 1];
pub const TO_NCHW: [usize; 4] = [0, 3, 1, 2];

fn permuted(ty: &TensorType, order: [usize; 4]) -> TensorType {
    TensorType::new(ty.dtype.clone(), order.map(|axis| ty.shape[axis].clone()))
}

pub fn is_among(port: &str, names: &[String]) -> bool {
    names.iter().any(|name| name == port || name == EVERY_PORT)
}

/// Puts a transpose beside each named port, for the layout planner to cancel.
pub fn make_channels_last(
    graph: &mut Graph,
    names: &[String],
    transpose: &Op,
) -> Result<(), Error> {
    if names.is_empty() {
        return Ok(());
    }
    let is_4d = |port: &Port| graph.ty(port.tensor).rank() == 4;
    let images = graph
        .inputs()
        .iter()
        .cloned()
        .chain(graph.outputs())
        .filter(is_4d)
        .map(|port| port.name)
        .collect_vec();
    if let Some(name) = names.iter().find(|name| *name != EVERY_PORT && !images.contains(name)) {
        let known =
            if images.is_empty() { "it has none".into() } else { format!("it has {images:?}") };
        return Err(Error::Options(format!(
            "the model has no 4-D input or output named {name:?}; {known}"
        )));
    }
    let is_chosen = |graph: &Graph, port: &Port| {
        graph.ty(port.tensor).rank() == 4 && is_among(&port.name, names)
    };
    let transposed = |graph: &mut Graph, tensor: Tensor, order: [usize; 4]| {
        let (args, ty) = (
            [tensor.into(), Value::list(order.map(|axis| axis as i64))],
            permuted(graph.ty(tensor), order),
        );
        graph.add_node(transpose, args, [ty], graph[tensor.node].origin().cloned()).result(0)
    };
    for (index, port) in graph.inputs().to_vec().into_iter().enumerate() {
        if is_chosen(graph, &port) {
            let ty = permuted(graph.ty(port.tensor), TO_NHWC);
            graph.replace_input(index, ty, |graph, input| transposed(graph, input, TO_NCHW));
        }
    }
    let mut outputs = graph.outputs();
    for port in &mut outputs {
        if is_chosen(graph, port) {
            port.tensor = transposed(graph, port.tensor, TO_NHWC);
        }
    }
    graph.set_outputs(outputs);
    Ok(())
}

/// Gives each port of the type `from` the type `to`: `widen` follows an input, and `narrow` precedes an output.
pub fn narrow(graph: &mut Graph, from: Scalar, to: Scalar, widen: &Op, narrow: &Op) {
    let converted = |graph: &mut Graph, op: &Op, tensor: Tensor, scalar: Scalar| {
        let (ty, origin) = (graph.ty(tensor).with_dtype(scalar), graph[tensor.node].origin());
        let (args, origin) = ([tensor.into(), ty.dtype.clone().into()], origin.cloned());
        graph.add_node(op, args, [ty], origin).result(0)
    };
    for (index, Port { tensor, .. }) in graph.inputs().to_vec().into_iter().enumerate() {
        if graph.ty(tensor).dtype == from {
            let ty = graph.ty(tensor).with_dtype(to);
            graph.replace_input(index, ty, |graph, input| converted(graph, widen, input, from));
        }
    }
    let mut outputs = graph.outputs();
    for port in &mut outputs {
        if graph.ty(port.tensor).dtype == from {
            port.tensor = converted(graph, narrow, port.tensor, to);
        }
    }
    graph.set_outputs(outputs);
}

/// Moves the ports inside the `quantize` that follows an input and the `dequantize` before an output.
pub fn make_quantized(graph: &mut Graph, quantize: &Op, dequantize: &Op) -> Result<(), Error> {
    let mut changed = false;
    for (index, Port { tensor, .. }) in graph.inputs().to_vec().into_iter().enumerate() {
        let sole_user = graph.users(tensor.node).exactly_one().ok();
        if let Some(user) = sole_user.filter(|user| graph[*user].op() == quantize) {
            let (real, stored) = (graph.ty(tensor).clone(), graph[user].types()[0].clone());
            // `simplify` cancels this against the `quantize`.
            graph.replace_input(index, stored, |graph, input| {
                graph.add_node(dequantize, [input.into()], [real], None).result(0)
            });
            changed = true;
        }
    }
    let mut outputs = graph.outputs();
    for port in outputs.iter_mut().filter(|port| graph[port.tensor.node].op() == dequantize) {
        port.tensor = graph[port.tensor.node].operands().next().unwrap_or(port.tensor);
        changed = true;
    }
    graph.set_outputs(outputs);
    match changed {
        true => Ok(()),
        false => Err(Error::Options(
            "--quantized-io finds no input or output that the model quantises".into(),
        )),
    }
}
