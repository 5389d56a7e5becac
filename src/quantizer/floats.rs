//! What stays float, and why.

use std::collections::HashMap;
use std::sync::Arc;

use circlet_engine::rewrite::is_in_module;
use circlet_engine::{Constant, Graph, Model, Node, NodeId, Origin, Scalar};
use itertools::Itertools;

use crate::{Error, FloatPart};

pub const KEPT: &str = "--keep-float names it";

pub struct Floats {
    /// Patterns of the modules to leave out.
    kept: Vec<String>,
    weights: Vec<FloatPart>,
    /// By origin, which outlasts a node. Holding it keeps its address from being used again.
    reasons: HashMap<*const Origin, (Arc<Origin>, String)>,
}

pub fn computes_floats(node: &Node) -> bool {
    let op = node.op();
    let converts = op.is_internal() || ["circle.dequantize", "circle.blocks"].contains(&op.name());
    node.is_operation()
        && !op.attributes.moves
        && !converts
        && node.types().iter().any(|ty| ty.dtype == Scalar::F32)
}

/// In a Circle file, a module is only a part of a tensor's name.
fn module_of(origin: &Origin) -> &str {
    match &*origin.module {
        "" => origin.name.rsplit_once('/').map_or(&origin.name, |(module, _)| module),
        module => module,
    }
}

pub fn name_of(weights: Option<&Constant>, node: &Node) -> String {
    let own = weights
        .and_then(Constant::source_name)
        .map(|name| name.strip_suffix(".weight").unwrap_or(name));
    own.or(node.origin().map(|origin| module_of(origin))).unwrap_or(node.op().name()).to_owned()
}

/// A fused layer has the module of its last part, so its weights' names count too.
fn is_named_by(pattern: &str, graph: &Graph, node: NodeId) -> bool {
    let weights =
        graph[node].operands().filter_map(|operand| graph.constant(operand)?.source_name());
    let mut names = weights.chain(graph[node].origin().map(|origin| module_of(origin)));
    names.any(|name| is_in_module(name, pattern))
}

impl Floats {
    pub fn new(kept: &[String], model: &Model) -> Result<Floats, Error> {
        let nodes = || {
            model
                .graphs
                .iter()
                .flat_map(|graph| graph.operations().into_iter().map(move |node| (graph, node)))
        };
        let kept = kept.iter().map(|pattern| pattern.trim().to_owned()).collect_vec();
        if let Some(pattern) = kept
            .iter()
            .find(|pattern| !nodes().any(|(graph, node)| is_named_by(pattern, graph, node)))
        {
            let modules = nodes()
                .filter_map(|(graph, node)| graph[node].origin())
                .map(|origin| module_of(origin));
            let (alike, others): (Vec<_>, Vec<_>) =
                modules.unique().partition(|module| module.contains(pattern.as_str()));
            let some = alike.into_iter().chain(others).take(4).collect_vec();
            return Err(Error::Options(format!(
                "--keep-float: no module is called {pattern:?}; some are {some:?}, and * is a wildcard"
            )));
        }
        Ok(Floats { kept, weights: Vec::new(), reasons: HashMap::new() })
    }

    pub fn keeps(&self, graph: &Graph, node: NodeId) -> bool {
        self.kept.iter().any(|pattern| is_named_by(pattern, graph, node))
    }

    pub fn add_weights(&mut self, weights: &Constant, layer: &Node, why: &str) {
        let bytes = weights.ty().byte_count().unwrap_or(0) as u64;
        self.weights.push(FloatPart::new(
            name_of(Some(weights), layer),
            layer.op().public_name().into(),
            bytes,
            why,
        ));
        self.explain(layer, why);
    }

    /// The first reason stands.
    pub fn explain(&mut self, node: &Node, why: &str) {
        if let Some(origin) = node.origin() {
            self.reasons
                .entry(Arc::as_ptr(origin))
                .or_insert_with(|| (origin.clone(), why.to_owned()));
        }
    }

    pub fn into_report(self, model: &Model, with_operators: bool) -> Vec<FloatPart> {
        let nodes = model
            .graphs
            .iter()
            .filter(|_| with_operators)
            .flat_map(|graph| graph.operations().into_iter().map(move |node| &graph[node]));
        let operators = nodes.filter(|node| computes_floats(node)).map(|node| {
            let known = node.origin().and_then(|origin| self.reasons.get(&Arc::as_ptr(origin)));
            let why = known.map_or("no integer kernel takes it in this form", |(_, why)| why);
            FloatPart::new(name_of(None, node), node.op().public_name().into(), 0, why)
        });
        let weights = self.weights.iter().unique_by(|part| (&part.name, part.bytes)).cloned();
        weights.sorted_by_key(|part| std::cmp::Reverse(part.bytes)).chain(operators).collect()
    }
}
