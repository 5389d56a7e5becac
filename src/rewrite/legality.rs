//! The last step: holding a model against the target's table.

use circlet_engine::rewrite::{Rewriter, Target, excess};
use circlet_engine::{Graph, Model};

use crate::rewrite::pipeline::Pipeline;
use crate::rewrite::unsupported::printable;
use crate::{Error, Unsupported};

/// Each input or output that the target does not allow, with the reason.
pub fn illegal_ports(main: &Graph, target: &Target) -> Vec<(String, String)> {
    let inputs = main.inputs().iter().map(|port| ("input", port.clone()));
    let ports = inputs.chain(main.outputs().into_iter().map(|port| ("output", port)));
    let limits = [target.port_limits(), target.tensor_limits()];
    let illegal = ports.filter_map(|(kind, port)| {
        let ty = main.ty(port.tensor);
        let narrowed = target.narrowed_ports().find(|(from, _)| ty.dtype == *from);
        let narrowed = narrowed.map(|(from, to)| format!("takes {to} in place of {from}"));
        let why = narrowed.or_else(|| limits.iter().find_map(|limits| excess(limits, ty)))?;
        Some((
            format!("the {kind} `{}`", printable(&port.name)),
            format!("{} {why}", target.name()),
        ))
    });
    illegal.collect()
}

pub fn hold_against_target(pipeline: &mut Pipeline, model: &mut Model) -> Result<(), Error> {
    if pipeline.tolerant {
        return Ok(());
    }
    let target = pipeline.rules.target();
    let mut illegal = Unsupported::on_target(target.name());
    for (port, why) in illegal_ports(&model.graphs[0], target) {
        illegal.add_at(&port, &why, None);
    }
    for (number, graph) in model.graphs.iter_mut().enumerate() {
        for (node, why) in Rewriter::new(graph, pipeline.rules).illegal_nodes() {
            // A rule's own warning says it better.
            if !(target.is_lenient() && pipeline.flagged.contains(&(number, node))) {
                illegal.add(&graph[node].op().public_name(), &why, &graph[node]);
            }
        }
    }
    if target.is_lenient() || illegal.operators().is_empty() {
        pipeline.warnings.extend(illegal.operators().iter().map(ToString::to_string));
        return Ok(());
    }
    Err(Error::Unsupported(illegal))
}
