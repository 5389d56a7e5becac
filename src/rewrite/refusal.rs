//! Stopping at operators that cannot be converted.

use std::collections::HashMap;
use std::sync::Arc;

use circlet_engine::rewrite::Rewriter;
use circlet_engine::{Model, Node, Op, Origin, Value};

use crate::rewrite::pipeline::Pipeline;
use crate::{Error, Stage, Unsupported};

#[derive(Default)]
pub struct Leftovers {
    /// The operator that each origin had before lowering, by which a report names it.
    sources: Vec<(Arc<Origin>, Op)>,
    found: Unsupported,
}

impl Leftovers {
    pub fn note_not_lowered(&mut self, rewriter: &mut Rewriter) {
        let is_lowered = |node: &Node| node.op().is_primitive() || !node.is_operation();
        if rewriter.graph().live_nodes().all(|node| is_lowered(&rewriter.graph()[node])) {
            return;
        }
        let sources = self.sources_by_origin();
        for node in rewriter.graph().operations() {
            let op = rewriter.graph()[node].op().clone();
            if op.is_declared() && !op.is_primitive() {
                let reason = rewriter.why_not_lowered(node);
                let node = &rewriter.graph()[node];
                let is_inner_step = op.name().starts_with("core.");
                let op = if is_inner_step { source_of(node, &sources) } else { &op };
                self.found.add(&op.public_name(), &reason, node);
            } else if !op.is_declared() && !op.doc.is_empty() {
                self.found.add(op.name(), &op.doc, &rewriter.graph()[node]);
            }
        }
    }

    fn sources_by_origin(&self) -> HashMap<*const Origin, Op> {
        self.sources.iter().map(|(origin, op)| (Arc::as_ptr(origin), op.clone())).collect()
    }
}

/// The operator of the model that `node` was made for.
fn source_of<'a>(node: &'a Node, sources: &'a HashMap<*const Origin, Op>) -> &'a Op {
    node.origin().and_then(|origin| sources.get(&Arc::as_ptr(origin))).unwrap_or(node.op())
}

/// A later call has the last word, unless an internal operator has taken the place by then.
pub fn remember_sources(pipeline: &mut Pipeline, model: &mut Model) -> Result<(), Error> {
    let nodes = model.graphs.iter().flat_map(|graph| graph.live_nodes().map(|node| &graph[node]));
    let nodes = nodes.filter(|node| !node.op().is_internal());
    let sources = nodes.filter_map(|node| Some((node.origin()?.clone(), node.op().clone())));
    pipeline.leftovers.sources.extend(sources);
    Ok(())
}

pub fn stop_if_not_lowered(pipeline: &mut Pipeline, model: &mut Model) -> Result<(), Error> {
    match pipeline.leftovers.found.operators() {
        [] => Ok(()),
        _ => stop_if_anything_is_left(pipeline, model),
    }
}

/// Counts what rules have marked as unsupported, too.
pub fn stop_if_anything_is_left(pipeline: &mut Pipeline, model: &mut Model) -> Result<(), Error> {
    if pipeline.tolerant {
        return Ok(());
    }
    let (leftovers, mut sources) = (&mut pipeline.leftovers, None);
    for node in model.graphs.iter().flat_map(|graph| graph.live_nodes().map(|node| &graph[node])) {
        if let Some(why) = marked_unsupported(node) {
            let sources = sources.get_or_insert_with(|| leftovers.sources_by_origin());
            leftovers.found.add(&source_of(node, sources).public_name(), why, node);
        } else if pipeline.stage >= Stage::Legalize && node.op().attributes.primitive {
            let why = "no `legalize` rule of this target removes it";
            let sources = sources.get_or_insert_with(|| leftovers.sources_by_origin());
            let op = if node.op().is_internal() { source_of(node, sources) } else { node.op() };
            leftovers.found.add(&op.public_name(), why, node);
        }
    }
    match leftovers.found.operators() {
        [] => Ok(()),
        _ => Err(Error::Unsupported(std::mem::take(&mut leftovers.found))),
    }
}

fn marked_unsupported(node: &Node) -> Option<&str> {
    let is_marked = node.op().attributes.stands_in;
    is_marked.then(|| node.arg("why").and_then(Value::as_str))?
}
