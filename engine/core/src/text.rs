//! The text form of a graph.
//!
//! Values are numbered in the order that they are printed, which depends only on the graph's
//! structure. A constant is printed where it is used, so it takes no number.

use std::fmt;

use itertools::Itertools;

use crate::declaration::Results;
use crate::{Graph, Model, NodeId, Op, Tensor, Value};

/// `op(args)` as a rule would write it: defaults are left out, and optional arguments are named.
pub(crate) fn call(op: &Op, args: &[Value], tensor: &dyn Fn(&Value) -> String) -> String {
    let mut named = false;
    let shown = op.params.iter().zip(args).filter_map(|(param, arg)| {
        named |= param.default.is_some() || !op.is_declared() && !param.name.is_empty();
        match arg.spelt(tensor) {
            _ if param.default.as_ref().is_some_and(|default| *arg == default.into()) => None,
            text if named => Some(format!("{}: {text}", param.name.escape_debug())),
            text => Some(text),
        }
    });
    format!("{}({})", op.name().escape_debug(), { shown }.join(", "))
}

/// What each tensor of a graph is called in its text form.
pub struct Names<'a> {
    graph: &'a Graph,
    by_node: Vec<String>,
}

impl<'a> Names<'a> {
    pub fn new(graph: &'a Graph) -> Names<'a> {
        Names::numbered(graph, |position, _| position)
    }

    /// Numbers that a node keeps while the graph changes around it, for diffs.
    #[doc(hidden)]
    pub fn by_identity(graph: &'a Graph) -> Names<'a> {
        Names::numbered(graph, |_, node| node.index())
    }

    fn numbered(graph: &'a Graph, number: fn(usize, NodeId) -> usize) -> Names<'a> {
        let mut by_node = vec![String::new(); graph.id_limit()];
        for port in graph.inputs() {
            by_node[port.tensor.node.index()] = format!("%{}", port.name.escape_debug());
        }
        for (position, node) in graph.operations().into_iter().enumerate() {
            by_node[node.index()] = format!("%{}", number(position, node));
        }
        Names { graph, by_node }
    }

    pub fn node(&self, node: NodeId) -> &str {
        &self.by_node[node.index()]
    }

    pub fn tensor(&self, tensor: Tensor) -> String {
        let node = &self.graph[tensor.node];
        match node.constant() {
            Some(constant) => format!("{}{{{constant}}}", constant.ty()),
            None if node.types().len() <= 1 => self.node(tensor.node).to_owned(),
            None => format!("{}[{}]", self.node(tensor.node), tensor.result),
        }
    }

    pub fn value(&self, value: &Value) -> String {
        value.spelt(&|leaf| self.leaf(leaf))
    }

    fn leaf(&self, leaf: &Value) -> String {
        leaf.as_tensor().map_or_else(|| leaf.to_string(), |tensor| self.tensor(tensor))
    }

    /// `%3: f32[2, 3] = op(args)`
    pub fn line(&self, id: NodeId) -> String {
        let node = &self.graph[id];
        let call = call(node.op(), node.args(), &|leaf| self.leaf(leaf));
        match (node.types(), node.op().results) {
            ([], _) => format!("{} = {call}", self.node(id)),
            ([ty], Results::One) => format!("{}: {ty} = {call}", self.node(id)),
            (types, _) => format!("{}: [{}] = {call}", self.node(id), types.iter().format(", ")),
        }
    }
}

/// The whole graph.
impl fmt::Display for Names<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for port in self.graph.inputs() {
            writeln!(f, "input {}: {}", self.tensor(port.tensor), self.graph.ty(port.tensor))?;
        }
        for node in self.graph.operations() {
            writeln!(f, "{}", self.line(node))?;
        }
        for port in self.graph.outputs() {
            writeln!(f, "output {} = {}", port.name.escape_debug(), self.tensor(port.tensor))?;
        }
        Ok(())
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        Names::new(self).fmt(f)
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.graphs.iter().enumerate().try_for_each(|(index, graph)| {
            if index > 0 {
                writeln!(f, "\ngraph{index}:")?;
            }
            for (key, _) in self
                .signatures
                .iter()
                .filter(|(_, own)| **own == index && self.signatures.len() > 1)
            {
                writeln!(f, "signature {key:?}")?;
            }
            write!(f, "{graph}")
        })
    }
}
