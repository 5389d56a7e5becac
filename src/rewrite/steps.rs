//! The way of a model from the graph that was read to the one that is written.

use circlet_engine::rewrite::{Moves, RewriteError, Rewriter, Rule, RuleSet};
use circlet_engine::{Graph, Model, Op, Scalar};
use itertools::Itertools;

use self::Input::{Any, Pt2};
use crate::Stage::{self, Aten, Fuse, Layout, Legalize, Lower, Quantize, Simplify, Sizes, Tidy};
use crate::rewrite::pipeline::{Pipeline, op};
use crate::rewrite::{counts, custom, legality, loops, ports, precision, random, refusal};
use crate::{Error, quantizer};

/// The kinds of file that a step is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Input {
    Pt2,
    /// Also a Circle file, whose float types and quantisation must stay.
    Any,
}

type Done = Result<(), Error>;
pub type Step = fn(&mut Pipeline, &mut Model) -> Done;

pub const STEPS: &[(Stage, Input, Step)] = &[
    (Tidy, Pt2, offer_what_tidy_removes),
    (Tidy, Pt2, tidy),
    (Aten, Pt2, refusal::remember_sources),
    (Aten, Pt2, rules_alone),
    // Before lowering, so that no constant is folded at half precision.
    (Lower, Pt2, |p, model| compute_in_f32(p, model, &[Scalar::F16, Scalar::Bf16])),
    (Lower, Pt2, refusal::remember_sources),
    (Lower, Pt2, rules_alone),
    (Lower, Pt2, random::supply),
    (Lower, Pt2, refusal::stop_if_not_lowered),
    (Lower, Pt2, |p, model| outline_loops(p, model).map(drop)),
    (Lower, Pt2, counts::name_sources),
    // After it, so that constants are folded at full precision.
    (Simplify, Pt2, |p, model| compute_in_f32(p, model, &[Scalar::F64])),
    (Simplify, Any, narrow_ports),
    (Simplify, Pt2, make_ports_channels_last),
    (Simplify, Any, custom::expand_what_target_lacks),
    (Simplify, Any, rules_alone),
    (Simplify, Pt2, counts::settle),
    (Quantize, Pt2, rules_beside_simplify),
    (Layout, Pt2, |p, model| make_ports_quantized(p, model, p.options.activations.is_none())),
    (Layout, Any, plan_layout),
    (Fuse, Any, rules_beside_simplify),
    // Once layers are fused, and before the target's workarounds hide them.
    (Legalize, Any, quantizer::quantize),
    (Legalize, Any, |p, model| make_ports_quantized(p, model, p.options.activations.is_some())),
    (Legalize, Pt2, share_varying_sizes),
    (Legalize, Any, custom::expand_what_target_lacks),
    (Legalize, Any, legalize),
    (Legalize, Any, legalize_new_loops),
    (Sizes, Any, compute_sizes),
    (Sizes, Any, refusal::stop_if_anything_is_left),
    (Sizes, Any, legality::hold_against_target),
];

fn rules_alone(pipeline: &mut Pipeline, model: &mut Model) -> Done {
    let stage = pipeline.stage;
    pipeline.apply(model, |rewriter| rewriter.run(&[stage]))
}

fn rules_beside_simplify(pipeline: &mut Pipeline, model: &mut Model) -> Done {
    let stage = pipeline.stage;
    pipeline.apply(model, |rewriter| rewriter.run_beside(stage, Simplify))
}

fn users_rules<'a>(rules: &RuleSet<'a>, stage: Stage) -> impl Iterator<Item = &'a Rule> {
    rules.iter().filter(move |rule| rule.stage() == stage && !rule.is_built_in())
}

/// A user's `aten` rule that names a dropout, say, gets to see it.
fn offer_what_tidy_removes(pipeline: &mut Pipeline, model: &mut Model) -> Done {
    let is_tidied = |op: &Op| pipeline.rules.rooted_at(op, Tidy).next().is_some();
    let curious = users_rules(pipeline.rules, Aten).filter(|rule| rule.mentions().any(is_tidied));
    let curious = curious.map(Rule::name).collect_vec();
    if curious.is_empty() {
        return Ok(());
    }
    let rules =
        pipeline.rules.filtered(|rule| rule.stage() != Aten || curious.contains(&rule.name()));
    pipeline.rewrite(model, &rules, |rewriter| Ok(rewriter.run(&[Aten])?))
}

/// An operator that a user lowers is left to that rule.
fn tidy(pipeline: &mut Pipeline, model: &mut Model) -> Done {
    let lowered = users_rules(pipeline.rules, Lower).flat_map(Rule::mentions).collect_vec();
    let yields = |rule: &Rule| rule.stage() == Tidy && lowered.contains(&rule.root());
    let rules = pipeline.rules.filtered(|rule| !(rule.is_built_in() && yields(rule)));
    pipeline.apply_with(model, &rules, |rewriter| rewriter.run(&[Tidy]))
}

fn compute_in_f32(pipeline: &mut Pipeline, model: &mut Model, from: &[Scalar]) -> Done {
    let narrows =
        |ty: &Scalar| pipeline.rules.target().narrowed_ports().contains(&(*ty, Scalar::F32));
    let kept = [Scalar::F16, Scalar::F64].into_iter().filter(|ty| !narrows(ty)).collect_vec();
    let kept = (!pipeline.options.float_io).then_some(&kept[..]);
    let warnings = precision::compute_in_f32(model, from, op(pipeline.rules, "circle.cast"), kept);
    pipeline.warnings.extend(warnings);
    pipeline.note(model, "(f32)");
    Ok(())
}

fn narrow_ports(pipeline: &mut Pipeline, model: &mut Model) -> Done {
    let (cast, narrow) = (op(pipeline.rules, "circle.cast"), op(pipeline.rules, "core.narrow"));
    let entries = (0..model.graphs.len()).filter(|index| model.is_entry(*index)).collect_vec();
    for (index, (from, to)) in entries.into_iter().cartesian_product(pipeline.narrowed_ports()) {
        ports::narrow(
            &mut model.graphs[index],
            from,
            to,
            cast,
            if to.is_float() { cast } else { narrow },
        );
    }
    pipeline.note(model, "(ports)");
    Ok(())
}

fn make_ports_channels_last(pipeline: &mut Pipeline, model: &mut Model) -> Done {
    let transpose = op(pipeline.rules, "circle.transpose");
    ports::make_channels_last(&mut model.graphs[0], &pipeline.options.channels_last, transpose)?;
    pipeline.note(model, "(ports)");
    Ok(())
}

fn make_ports_quantized(pipeline: &mut Pipeline, model: &mut Model, is_due: bool) -> Done {
    let (rules, main) = (pipeline.rules, &mut model.graphs[0]);
    if pipeline.options.quantized_io && is_due {
        ports::make_quantized(main, op(rules, "circle.quantize"), op(rules, "circle.dequantize"))?;
        Rewriter::new(main, rules).run(&[Simplify])?;
        pipeline.note(model, "(ports)");
    }
    Ok(())
}

fn plan_layout(pipeline: &mut Pipeline, model: &mut Model) -> Done {
    let [transpose, reshape] =
        ["circle.transpose", "circle.reshape"].map(|name| op(pipeline.rules, name));
    pipeline.apply(model, |rewriter| rewriter.plan_layout(Moves { transpose, reshape }))
}

/// A runtime that resizes one graph resizes those that it calls.
fn share_varying_sizes(_: &mut Pipeline, model: &mut Model) -> Done {
    if model.graphs.iter().any(Graph::sizes_vary) {
        model.graphs.iter_mut().for_each(Graph::assume_sizes_vary);
    }
    Ok(())
}

fn legalize(pipeline: &mut Pipeline, model: &mut Model) -> Done {
    let output = op(pipeline.rules, "core.output");
    pipeline.apply(model, |rewriter| {
        rewriter.run(&[Legalize])?;
        rewriter.follow_up(&[Simplify], Some(Legalize))?;
        // Folding and merging can still have given a rule something to match.
        rewriter.follow_up(&[Legalize], None)?;
        legalize_outputs(rewriter, output, &[Legalize])
    })
}

fn outline_loops(pipeline: &mut Pipeline, model: &mut Model) -> Result<bool, Error> {
    let found_any = loops::outline(&mut model.graphs, pipeline.rules)?;
    pipeline.note(model, "(loops)");
    Ok(found_any)
}

fn legalize_new_loops(pipeline: &mut Pipeline, model: &mut Model) -> Done {
    if outline_loops(pipeline, model)? {
        share_varying_sizes(pipeline, model)?;
        legalize(pipeline, model)?;
    }
    match pipeline.options.stop_after {
        Some(Legalize) => refusal::stop_if_anything_is_left(pipeline, model),
        _ => Ok(()),
    }
}

fn compute_sizes(pipeline: &mut Pipeline, model: &mut Model) -> Done {
    let output = op(pipeline.rules, "core.output");
    pipeline.apply(model, |rewriter| {
        if is_static(rewriter.graph()) {
            return Ok(());
        }
        // The target's rules must see each new operator while its sizes are still plain numbers.
        rewriter.run(&[Legalize, Sizes])?;
        rewriter.drop_items();
        legalize_outputs(rewriter, output, &[Legalize, Sizes])
    })
}

/// Shows the outputs to the target's rules, and runs `stages` on what those build.
fn legalize_outputs(
    rewriter: &mut Rewriter,
    output: &Op,
    stages: &[Stage],
) -> Result<(), RewriteError> {
    match rewriter.rewrite_outputs(output, Legalize)? {
        true => rewriter.run(stages),
        false => Ok(()),
    }
}

fn is_static(graph: &Graph) -> bool {
    let mut types = graph.live_nodes().flat_map(|node| graph[node].types());
    !graph.sizes_vary() && types.all(|ty| ty.element_count().is_some())
}
