//! Takes a model through the steps, and holds what they share.

use std::collections::{BTreeMap, HashSet};
use std::ops::RangeInclusive;

use circlet_engine::rewrite::{Change, Firings, RewriteError, Rewriter, Rule, RuleSet};
use circlet_engine::{Graph, Model, NodeId, Op, Scalar};
use itertools::Itertools;

use crate::api::progress::Progress;
use crate::rewrite::explain::Onlooker;
use crate::rewrite::history::History;
use crate::rewrite::log::{self, StageLog};
use crate::rewrite::refusal::Leftovers;
use crate::rewrite::state;
use crate::rewrite::steps::{Input, STEPS};
use crate::rewrite::unsupported::place_of;
use crate::{Converter, Error, Options, QuantizationReport, Report, Stage};

pub struct Pipeline<'a> {
    pub converter: &'a Converter,
    pub rules: &'a RuleSet<'a>,
    pub options: &'a Options,
    /// Whether to go on with operators that were not lowered, or that the target does not allow.
    pub tolerant: bool,
    pub from_circle: bool,
    pub onlooker: Option<&'a mut Onlooker>,
    /// Kept for the log, or if it is put here.
    pub history: Option<History>,
    /// That of the step in hand.
    pub stage: Stage,
    /// Since that stage began.
    firings: Vec<Firings>,
    rule_counts: BTreeMap<String, usize>,
    pub leftovers: Leftovers,
    /// The nodes that a rule warned of in `legalize`, each with the number of its graph.
    pub flagged: HashSet<(usize, NodeId)>,
    pub warnings: Vec<String>,
    pub quantization: Option<QuantizationReport>,
}

/// An operator of the prelude.
pub fn op<'a>(rules: &RuleSet<'a>, name: &str) -> &'a Op {
    rules.book().ops().get(name).expect("the prelude declares it")
}

impl<'a> Pipeline<'a> {
    pub fn new(converter: &'a Converter, rules: &'a RuleSet<'a>, options: &'a Options) -> Self {
        let (tolerant, from_circle, onlooker, firings, rule_counts, leftovers, flagged) =
            Default::default();
        Pipeline {
            converter,
            rules,
            options,
            tolerant,
            from_circle,
            onlooker,
            history: log::shows_changes().then(History::default),
            stage: Stage::Tidy,
            firings,
            rule_counts,
            leftovers,
            flagged,
            warnings: converter.warnings(),
            quantization: None,
        }
    }

    pub fn into_report(self) -> Report {
        let Pipeline { warnings, quantization, rule_counts, .. } = self;
        Report { warnings, quantization, rule_counts, ..Report::default() }
    }

    pub fn run(&mut self, model: &mut Model) -> Result<(), Error> {
        self.run_stages(model, Stage::Tidy..=Stage::Fuse)?;
        self.run_stages(model, Stage::Legalize..=Stage::Sizes)
    }

    /// Leaves the model ready to run, with its state in the types of its ports.
    pub fn run_stages(
        &mut self,
        model: &mut Model,
        stages: RangeInclusive<Stage>,
    ) -> Result<(), Error> {
        let (last, from_circle) =
            (self.options.stop_after.unwrap_or(Stage::Sizes), self.from_circle);
        let (first_state, is_due) =
            (state::initial_state(model)?, |stage| stages.contains(&stage) && stage <= last);
        self.note(model, "(read)");
        let steps = STEPS
            .iter()
            .filter(|(stage, input, _)| is_due(*stage) && (*input == Input::Any || !from_circle));
        for (stage, steps) in &steps.chunk_by(|(stage, ..)| *stage) {
            self.stage = stage;
            // Tidying is quick, and to a listener it is the end of reading.
            if stage != Stage::Tidy {
                self.converter.listener.tell(Progress::Rewriting(stage));
            }
            let log = StageLog::start(stage, model);
            steps.into_iter().try_for_each(|(.., step)| step(self, model))?;
            self.note(model, "(other)");
            let firings = std::mem::take(&mut self.firings);
            for (rule, count) in firings.iter().flat_map(Firings::iter) {
                *self.rule_counts.entry(rule.to_owned()).or_default() += count;
            }
            log.finish(model, &firings);
        }
        let is_transposed = is_due(Stage::Simplify) && !from_circle;
        let transposed = if is_transposed { &self.options.channels_last[..] } else { &[] };
        state::follow_inputs(model, first_state, transposed)
    }

    /// Puts down to `cause` whatever has changed out of the rewriter's sight.
    pub fn note(&mut self, model: &Model, cause: &str) {
        let Some(history) = &mut self.history else { return };
        let known = history.steps.len();
        history.follow_model(model, self.stage, cause);
        log::changes(history, known);
    }

    /// Each type that no port keeps, and the one that takes its place.
    pub fn narrowed_ports(&self) -> Vec<(Scalar, Scalar)> {
        let asked = self.options.i32_io.then_some((Scalar::I64, Scalar::I32));
        asked.into_iter().chain(self.rules.target().narrowed_ports()).collect()
    }

    /// Does a stage's own work on each graph, and then what users have added to the stage.
    pub fn apply(
        &mut self,
        model: &mut Model,
        work: impl Fn(&mut Rewriter) -> Result<(), RewriteError>,
    ) -> Result<(), Error> {
        self.apply_with(model, self.rules, work)
    }

    pub fn apply_with(
        &mut self,
        model: &mut Model,
        rules: &RuleSet,
        work: impl Fn(&mut Rewriter) -> Result<(), RewriteError>,
    ) -> Result<(), Error> {
        let (stage, converter) = (self.stage, self.converter);
        self.onlooker.iter_mut().for_each(|onlooker| onlooker.stage_begins(stage, model));
        let mut leftovers = std::mem::take(&mut self.leftovers);
        self.rewrite(model, rules, |rewriter| {
            work(rewriter)?;
            for (_, passes) in converter.passes.iter().filter(|(after, _)| *after == stage) {
                passes.run(rewriter)?;
                if (Stage::Simplify..Stage::Legalize).contains(&stage) {
                    rewriter.run(&[Stage::Simplify])?;
                }
            }
            if stage == Stage::Lower {
                leftovers.note_not_lowered(rewriter);
            }
            Ok(())
        })?;
        self.leftovers = leftovers;
        Ok(())
    }

    /// Has `work` rewrite each graph, in sight of the log and of `explain`, and takes the rules' warnings.
    pub fn rewrite(
        &mut self,
        model: &mut Model,
        rules: &RuleSet,
        mut work: impl FnMut(&mut Rewriter) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let warning_rules = rules.iter().filter(|rule| rule.attributes().warn.is_some());
        let warning_rules = warning_rules.collect_vec();
        self.note(model, "(other)");
        for (number, graph) in model.graphs.iter_mut().enumerate() {
            let stage = self.stage;
            let mut observer = self.history.as_mut().map(|history| {
                move |change: Change, graph: &Graph| {
                    let known = history.steps.len();
                    history.follow(number, graph, stage, change);
                    log::changes(history, known);
                }
            });
            let mut rewriter = Rewriter::new(graph, rules)
                .watched_by(self.onlooker.as_deref_mut().map(|onlooker| &mut onlooker.watch))
                .observed_by(observer.as_mut().map(|observer| observer as _));
            work(&mut rewriter)?;
            let firings = rewriter.take_firings();
            for rule in warning_rules.iter().filter(|rule| firings.count_of(rule) > 0) {
                warn_once(&mut self.warnings, rule, None);
            }
            for (node, rule) in rewriter.flagged(self.stage) {
                self.flagged.insert((number, node));
                let place = rewriter.graph()[node].origin().and_then(place_of);
                warn_once(&mut self.warnings, rule, place);
            }
            self.firings.push(firings);
        }
        Ok(())
    }
}

fn warn_once(warnings: &mut Vec<String>, rule: &Rule, place: Option<String>) {
    let text = rule.attributes().warn.as_deref().unwrap_or_default();
    if !warnings.iter().any(|known| known.starts_with(text)) {
        warnings.push(place.map_or(text.to_owned(), |place| format!("{text} ({place})")));
    }
}
