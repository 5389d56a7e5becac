//! What the log says about stages and firings.

use std::sync::OnceLock;
use std::time::Instant;

use anstyle::AnsiColor;
use circlet_engine::Model;
use circlet_engine::rewrite::Firings;
use itertools::Itertools;
use tracing::Level;

use crate::Stage;
use crate::rewrite::history::{Filter, History};

/// The state of a model when a stage began, if anyone is listening.
pub struct StageLog {
    stage: Stage,
    start: Instant,
    before: Option<(usize, usize)>,
}

/// Its operators, and the bytes of its constants.
fn measure(model: &Model) -> (usize, usize) {
    let nodes = model
        .graphs
        .iter()
        .flat_map(|graph| graph.order().into_iter().map(move |node| &graph[node]));
    nodes.fold((0, 0), |(operators, bytes), node| {
        let own = node.constant().and_then(|constant| constant.ty().byte_count());
        (operators + usize::from(node.is_operation()), bytes + own.unwrap_or(0))
    })
}

impl StageLog {
    pub fn start(stage: Stage, model: &Model) -> StageLog {
        let before = tracing::enabled!(Level::INFO).then(|| measure(model));
        StageLog { stage, start: Instant::now(), before }
    }

    pub fn finish(self, model: &Model, firings: &[Firings]) {
        let Some((operators, bytes)) = self.before else { return };
        let (stage, elapsed, after) = (self.stage, self.start.elapsed(), measure(model));
        let growth = after.1 as i128 - bytes as i128;
        tracing::info!(
            "{stage}: {elapsed:.1?}, {operators} -> {} operators, constants {growth:+} bytes",
            after.0
        );
        let counts = firings.iter().flat_map(Firings::iter).into_grouping_map().sum();
        for (rule, count) in
            counts.into_iter().sorted_by_key(|(rule, count)| (std::cmp::Reverse(*count), *rule))
        {
            tracing::info!("{count:>8} {rule}");
        }
    }
}

static FILTER: OnceLock<Filter> = OnceLock::new();

/// Narrows the changes that this process logs. Only the first call has an effect.
pub fn narrow(filter: Filter) {
    FILTER.set(filter).ok();
}

pub fn filter() -> &'static Filter {
    FILTER.get_or_init(Filter::default)
}

pub fn shows_changes() -> bool {
    tracing::enabled!(Level::DEBUG)
}

/// Logs a diff for each step from `first` on.
pub fn changes(history: &History, first: usize) {
    if !shows_changes() {
        return;
    }
    let steps = (first.max(1)..history.steps.len()).map(|number| (number, &history.steps[number]));
    for (number, step) in steps.filter(|(_, step)| filter().takes_step(history, step)) {
        let sides = [
            ('-', AnsiColor::Red, &step.removed, number - 1),
            ('+', AnsiColor::Green, &step.added, number),
        ];
        let lines = sides.into_iter().flat_map(|(sign, colour, own, time)| {
            let colour = colour.on_default();
            let lines = own.iter().chain(&step.rewired).map(move |item| history.line(*item, time));
            lines.map(move |line| format!("{colour}{sign} {line}{colour:#}"))
        });
        tracing::debug!("{}\n{}", step.cause, { lines }.join("\n"));
    }
}
