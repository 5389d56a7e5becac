//! The stages, in order.

use std::collections::HashMap;
use std::sync::Arc;

use circlet_engine::rewrite::{Firings, Moves, RewriteError, Rewriter, Rule, RuleSet};
use circlet_engine::{Graph, Model, Node, Op, Origin, Scalar, Value};

use crate::api::progress::{Listener, Progress};
use crate::passes::Passes;
use crate::rewrite::explain::Onlooker;
use crate::rewrite::log::{StageLog, diff_logger};
use crate::rewrite::unsupported::place_of;
use crate::rewrite::{ports, precision, state};
use crate::{Error, Options, Stage, Unsupported};

pub struct Pipeline<'a> {
    rules: &'a RuleSet<'a>,
    options: &'a Options,
    passes: &'a [(Stage, Passes)],
    listener: &'a Listener,
    /// Whether to go on to the next stage with operators that were not lowered.
    pub tolerant: bool,
    /// Whether the model was read from a Circle file, whose types and quantisation must stay.
    pub from_circle: bool,
    pub onlooker: Option<&'a mut Onlooker>,
    /// The operator that each origin had before lowering, by which a report names it.
    sources: Vec<(Arc<Origin>, Op)>,
    unsupported: Unsupported,
    warning_rules: Vec<&'a Rule>,
    pub warnings: Vec<String>,
}

/// An operator of the prelude.
pub fn op<'a>(rules: &RuleSet<'a>, name: &str) -> &'a Op {
    rules.book().ops().get(name).expect("the prelude declares it")
}

/// Applies one stage's rules. `simplify` stays active in those after it.
fn apply(stage: Stage, rewriter: &mut Rewriter, rules: &RuleSet) -> Result<(), RewriteError> {
    match stage {
        Stage::Aten | Stage::Lower | Stage::Simplify => rewriter.run(&[stage]),
        Stage::Layout => {
            let (transpose, reshape) = (op(rules, "circle.transpose"), op(rules, "circle.reshape"));
            rewriter.plan_layout(Moves { transpose, reshape })
        }
        Stage::Legalize => {
            rewriter.run(&[stage])?;
            rewriter.follow_up(&[Stage::Simplify], Some(stage))?;
            // Folding and merging can still have given a rule something to match.
            rewriter.follow_up(&[stage], None)?;
            legalize_outputs(rewriter, rules, &[stage])
        }
        Stage::Sizes if is_static(rewriter.graph()) => Ok(()),
        Stage::Sizes => {
            // The target's rules must see each new operator while its sizes are still plain numbers.
            let stages = [Stage::Legalize, stage];
            rewriter.run(&stages)?;
            rewriter.drop_items();
            legalize_outputs(rewriter, rules, &stages)
        }
        _ => rewriter.run_beside(stage, Stage::Simplify),
    }
}

/// Shows the outputs to the target's rules, and runs `stages` on what those build.
fn legalize_outputs(
    rewriter: &mut Rewriter,
    rules: &RuleSet,
    stages: &[Stage],
) -> Result<(), RewriteError> {
    match rewriter.rewrite_outputs(op(rules, "core.output"), Stage::Legalize)? {
        true => rewriter.run(stages),
        false => Ok(()),
    }
}

fn is_static(graph: &Graph) -> bool {
    let mut types = graph.live_nodes().flat_map(|node| graph[node].types());
    !graph.sizes_vary() && types.all(|ty| ty.element_count().is_some())
}

impl<'a> Pipeline<'a> {
    pub fn new(
        rules: &'a RuleSet<'a>,
        options: &'a Options,
        passes: &'a [(Stage, Passes)],
        listener: &'a Listener,
    ) -> Self {
        let (tolerant, from_circle, onlooker, sources, unsupported, warnings) = Default::default();
        Pipeline {
            rules,
            options,
            passes,
            listener,
            tolerant,
            from_circle,
            onlooker,
            sources,
            unsupported,
            warning_rules: rules.iter().filter(|rule| rule.attributes().warn.is_some()).collect(),
            warnings,
        }
    }

    pub fn run(&mut self, model: &mut Model) -> Result<(), Error> {
        let last = self.options.stop_after.unwrap_or(Stage::Sizes);
        let (first_state, skipped) = match self.from_circle {
            true => (Default::default(), &[Stage::Aten, Stage::Lower, Stage::Quantize][..]),
            false => (state::initial_state(model)?, &[][..]),
        };
        for &stage in Stage::ALL.iter().filter(|stage| **stage <= last && !skipped.contains(stage))
        {
            self.listener.tell(Progress::Rewriting(stage));
            let log = StageLog::start(stage, model);
            match stage {
                _ if self.from_circle => {}
                // Before lowering, so that no constant is folded at half precision.
                Stage::Lower => self.compute_in_f32(model, &[Scalar::F16, Scalar::Bf16]),
                // After it, so that constants are folded at full precision.
                Stage::Simplify => {
                    self.compute_in_f32(model, &[Scalar::F64]);
                    let (names, transpose) =
                        (&self.options.channels_last, op(self.rules, "circle.transpose"));
                    ports::make_channels_last(&mut model.graphs[0], names, transpose)?;
                }
                Stage::Layout if self.options.quantized_io => {
                    let (quantize, dequantize) =
                        (op(self.rules, "circle.quantize"), op(self.rules, "circle.dequantize"));
                    ports::make_quantized(&mut model.graphs[0], quantize, dequantize)?;
                    Rewriter::new(&mut model.graphs[0], self.rules).run(&[Stage::Simplify])?;
                }
                Stage::Legalize if model.graphs.iter().any(Graph::sizes_vary) => {
                    model.graphs.iter_mut().for_each(Graph::assume_sizes_vary);
                }
                _ => {}
            }
            self.onlooker.iter_mut().for_each(|onlooker| onlooker.stage_begins(stage, model));
            let firings = model.graphs.iter_mut().map(|graph| self.stage(stage, graph));
            let firings = firings.collect::<Result<Vec<_>, _>>()?;
            log.finish(model, &firings);
            let is_hopeless = stage == Stage::Lower && !self.unsupported.operators().is_empty();
            if !self.tolerant && (is_hopeless || (stage == last && stage >= Stage::Legalize)) {
                self.refuse_leftovers(model, stage)?;
            }
        }
        let transposed =
            if last >= Stage::Simplify { &self.options.channels_last[..] } else { &[] };
        state::follow_inputs(model, first_state, transposed)
    }

    fn compute_in_f32(&mut self, model: &mut Model, from: &[Scalar]) {
        let cast = op(self.rules, "circle.cast");
        self.warnings.extend(precision::compute_in_f32(model, from, cast, self.options.float_io));
    }

    fn stage(&mut self, stage: Stage, graph: &mut Graph) -> Result<Firings, Error> {
        if stage == Stage::Lower {
            let nodes = graph.live_nodes().map(|node| &graph[node]);
            self.sources
                .extend(nodes.filter_map(|node| Some((node.origin()?.clone(), node.op().clone()))));
        }
        let mut logger = diff_logger(graph);
        let mut rewriter = Rewriter::new(graph, self.rules)
            .watched_by(self.onlooker.as_deref_mut().map(|onlooker| &mut onlooker.watch))
            .observed_by(logger.as_mut().map(|logger| logger as _));
        apply(stage, &mut rewriter, self.rules)?;
        for (_, passes) in self.passes.iter().filter(|(after, _)| *after == stage) {
            passes.run(&mut rewriter)?;
            if (Stage::Simplify..Stage::Legalize).contains(&stage) {
                rewriter.run(&[Stage::Simplify])?;
            }
        }
        let firings = rewriter.take_firings();

        let is_lowered = |node: &Node| node.op().is_primitive() || !node.is_operation();
        let graph = rewriter.graph();
        if stage == Stage::Lower && !graph.live_nodes().all(|node| is_lowered(&graph[node])) {
            for node in rewriter.graph().operations() {
                let op = rewriter.graph()[node].op().clone();
                if op.is_declared() && !op.is_primitive() {
                    let reason = rewriter.why_not_lowered(node);
                    self.unsupported.add(op.name(), &reason, &rewriter.graph()[node]);
                } else if !op.is_declared() && !op.doc.is_empty() {
                    self.unsupported.add(op.name(), &op.doc, &rewriter.graph()[node]);
                }
            }
        }
        let warning_rules = self.warning_rules.iter().copied();
        let fired =
            warning_rules.filter(|rule| firings.count_of(rule) > 0).map(|rule| (None, rule));
        let flagged = rewriter.flagged(stage).into_iter().map(|(node, rule)| (Some(node), rule));
        for (node, rule) in fired.chain(flagged) {
            let text = rule.attributes().warn.as_deref().unwrap_or_default();
            if !self.warnings.iter().any(|known| known.starts_with(text)) {
                let place = node.and_then(|node| place_of(rewriter.graph()[node].origin()?));
                self.warnings
                    .push(place.map_or(text.to_owned(), |place| format!("{text} ({place})")));
            }
        }
        Ok(firings)
    }

    fn sources_by_origin(&self) -> HashMap<*const Origin, Op> {
        self.sources.iter().map(|(origin, op)| (Arc::as_ptr(origin), op.clone())).collect()
    }

    /// Fails if anything is unsupported, counting what rules have marked as such.
    fn refuse_leftovers(&mut self, model: &Model, stage: Stage) -> Result<(), Error> {
        let mut sources = None;
        for graph in &model.graphs {
            for node in graph.live_nodes().map(|node| &graph[node]) {
                let is_left = stage >= Stage::Legalize && node.op().attributes.primitive;
                if let Some(why) = marked_unsupported(node) {
                    let source = sources.get_or_insert_with(|| self.sources_by_origin());
                    let op = node.origin().and_then(|origin| source.get(&Arc::as_ptr(origin)));
                    self.unsupported.add(op.unwrap_or(node.op()).name(), why, node);
                } else if is_left {
                    self.unsupported.add(
                        node.op().name(),
                        "no `legalize` rule of this target removes it",
                        node,
                    );
                }
            }
        }
        match self.unsupported.operators() {
            [] => Ok(()),
            _ => Err(Error::Unsupported(std::mem::take(&mut self.unsupported))),
        }
    }
}

fn marked_unsupported(node: &Node) -> Option<&str> {
    node.arg("why").and_then(Value::as_str).filter(|_| node.op().name() == "core.unsupported")
}
