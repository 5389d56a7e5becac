//! An example's graph, lowered and run on the kernels.

use std::collections::HashMap;

use circlet_engine::rewrite::{Rewriter, RuleSet};
use circlet_engine::{Array, Constant, Graph, Node, Port, Value};
use itertools::Itertools;

use super::compare;
use super::trace::Trace;
use super::trial::Trial;
use crate::Stage;
use crate::rewrite::custom;

/// The outputs of a graph, with `None` for one that a rule has marked as unsupported.
pub type Outputs = Vec<Option<Array>>;

/// A graph of operators that all have kernels.
pub struct Runnable(Graph);

/// Why a graph cannot be run.
pub enum Obstacle {
    NotLowered(String),
    NoKernel(String),
}

fn is_unsupported(node: &Node) -> bool {
    node.op().name() == "core.unsupported"
}

fn run_time_size(node: &Node) -> Option<&Value> {
    node.arg("size").filter(|_| node.op().name() == "core.size")
}

fn marked_output(node: &Node) -> Option<&Value> {
    node.arg("input").filter(|_| node.op().name() == "core.output")
}

impl Runnable {
    pub fn new(graph: &Graph, rules: &RuleSet) -> Result<Runnable, Obstacle> {
        let mut graph = graph.clone();
        let lacks_kernel = |node: &Node| node.op().kernel().is_none();
        let mut rewriter = Rewriter::new(&mut graph, rules);
        let stages = [Stage::Lower, Stage::Aten];
        if rewriter.graph().operations().into_iter().any(|id| lacks_kernel(&rewriter.graph()[id])) {
            rewriter.run(&stages).map_err(|error| Obstacle::NotLowered(error.to_string()))?;
        }
        for id in rewriter.graph().operations() {
            let op = rewriter.graph()[id].op().clone();
            if !op.is_primitive() {
                let why = rewriter.why_not_lowered(id);
                return Err(Obstacle::NotLowered(format!("{} is not lowered: {why}", op.name())));
            }
        }
        let expanded = custom::expand_all(&mut graph, rules);
        expanded.map_err(|e| Obstacle::NotLowered(e.to_string()))?.map_err(Obstacle::NoKernel)?;
        let has_numbers = graph.outputs().iter().any(|p| !is_unsupported(&graph[p.tensor.node]));
        for id in graph.operations() {
            let node = &graph[id];
            if is_unsupported(node) {
                if !has_numbers || graph.users(id).any(|user| graph[user].is_operation()) {
                    return Err(Obstacle::NoKernel("it marks its result as unsupported".into()));
                }
            } else if lacks_kernel(node) && run_time_size(node).or(marked_output(node)).is_none() {
                return Err(Obstacle::NoKernel(format!("{} has no kernel", node.op().name())));
            }
        }
        Ok(Runnable(graph))
    }

    pub fn run(&self, trial: &Trial) -> Result<Outputs, String> {
        let (graph, is_computed) = self.at_sizes_of(trial)?;
        let types = graph.outputs().iter().map(|port| graph.ty(port.tensor).clone()).collect_vec();
        let arrays = circlet_circle::run(&graph.into(), trial.inputs.clone());
        let arrays = arrays.map_err(|error| error.to_string())?;
        for (ty, array) in types.iter().zip(&arrays) {
            if ty.dims().is_some_and(|dims| dims != array.shape()) {
                return Err(format!("a result of type {ty} has the shape {:?}", array.shape()));
            }
        }
        let mut arrays = arrays.into_iter();
        Ok(is_computed.into_iter().map(|yes| yes.then(|| arrays.next()).flatten()).collect())
    }

    pub fn step_of_output(&self, place: usize) -> f64 {
        self.0.outputs().get(place).map_or(0.0, |port| compare::step_of(&self.0, port.tensor))
    }

    /// Every value that the graph has or computes.
    pub fn trace(&self, trial: &Trial) -> Option<Trace> {
        Trace::of(self.at_sizes_of(trial).ok()?.0, trial)
    }

    /// A copy with known sizes and only the outputs that can be computed, and which those are.
    fn at_sizes_of(&self, trial: &Trial) -> Result<(Graph, Vec<bool>), String> {
        let (old, mut new) = (&self.0, Graph::default());
        let mut copies = HashMap::new();
        for Port { name, tensor, .. } in old.inputs() {
            copies.insert(*tensor, new.add_input(name, trial.bind_type(old.ty(*tensor))));
        }
        for id in old.order().into_iter().filter(|id| !old[*id].is_input()) {
            let node = &old[id];
            let mut copy = |leaf: &Value| match leaf.as_tensor() {
                Some(tensor) => copies.get(&tensor).copied().into(),
                None => trial.bind(leaf),
            };
            let results = if let Some(constant) = node.constant() {
                vec![new.add_constant(constant.clone())]
            } else if let Some(size) = run_time_size(node) {
                let size = copy(size).as_number().ok_or("a size depends on the data")?;
                let scalar = node.types()[0].dtype.storage;
                vec![new.add_constant(Constant::literal(Array::filled(scalar, &[], size), scalar))]
            } else if let Some(output) = marked_output(node) {
                copy(output).as_tensor().into_iter().collect()
            } else if is_unsupported(node) {
                vec![]
            } else {
                let args = node.args().iter().map(|arg| arg.map_leaves(&mut copy)).collect_vec();
                let types = node.types().iter().map(|ty| trial.bind_type(ty)).collect_vec();
                let copied = new.add_node(node.op(), args, types, None);
                (0..node.types().len()).map(|index| copied.result(index)).collect()
            };
            copies.extend((0..).map(|index| id.result(index)).zip(results));
        }
        let outputs = old.outputs().into_iter();
        let outputs = outputs.map(|p| Some(Port::new(p.name, *copies.get(&p.tensor)?)));
        let outputs = outputs.collect_vec();
        let is_computed = outputs.iter().map(Option::is_some).collect();
        new.set_outputs(outputs.into_iter().flatten().collect());
        Ok((new, is_computed))
    }
}
