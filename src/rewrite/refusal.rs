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
        for node in rewriter.graph().operations() {
            let op = rewriter.graph()[node].op().clone();
            if op.is_declared() && !op.is_primitive() {
                let reason = rewriter.why_not_lowered(node);
                self.found.add(op.name(), &reason, &rewriter.graph()[node]);
            } else if !op.is_declared() && !op.doc.is_empty() {
                self.found.add(op.name(), &op.doc, &rewriter.graph()[node]);
            }
        }
    }

    fn sources_by_origin(&self) -> HashMap<*const Origin, Op> {
        self.sources.iter().map(|(origin, op)| (Arc::as_ptr(origin), op.clone())).collect()
    }
}

pub fn remember_sources(pipeline: &mut Pipeline, model: &mut Model) -> Result<(), Error> {
    let nodes = model.graphs.iter().flat_map(|graph| graph.live_nodes().map(|node| &graph[node]));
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
            let source = sources.get_or_insert_with(|| leftovers.sources_by_origin());
            let op = node.origin().and_then(|origin| source.get(&Arc::as_ptr(origin)));
            leftovers.found.add(op.unwrap_or(node.op()).name(), why, node);
        } else if pipeline.stage >= Stage::Legalize && node.op().attributes.primitive {
            let why = "no `legalize` rule of this target removes it";
            leftovers.found.add(node.op().name(), why, node);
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
